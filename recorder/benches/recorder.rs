//! The recorder's CPU time alone, and how the whole cost of a draw grows with a frame.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use criterion::{Criterion, SamplingMode, Throughput};
use xenos_recorder::{Backend, FrameStats, Host, Options, Settings, Trace};

/// Sums one figure over frames.
struct Meter {
    figure: fn(&FrameStats) -> u64,
    sum_ns: AtomicU64,
}

impl Host for Meter {
    fn frame_completed(&self, stats: &FrameStats) {
        self.sum_ns.fetch_add((self.figure)(stats), Relaxed);
    }
}

/// Each case is the draws, textures and pipelines of a frame.
fn measure(
    criterion: &mut Criterion,
    name: &str,
    figure: fn(&FrameStats) -> u64,
    cases: &[[u32; 3]],
) {
    let mut group = criterion.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat).sample_size(10);
    group.warm_up_time(Duration::from_millis(500)).measurement_time(Duration::from_secs(2));
    for &[draws, textures, pipelines] in cases {
        let stream = xenos_tools::frame_of(draws, textures, pipelines).stream().to_trace();
        let trace = Trace::read(&stream[..]).expect("our own trace");
        let meter = Arc::new(Meter { figure, sum_ns: AtomicU64::new(0) });
        let backend = Backend::headless(&Settings::default(), &Options::default(), meter.clone())
            .expect("a device");
        backend.play(&trace, 0..1).and_then(|()| backend.finish()).expect("a first frame");
        group.throughput(Throughput::Elements(draws.into()));
        group.bench_function(
            format!("{draws} draws, {textures} textures, {pipelines} pipelines"),
            |bencher| {
                bencher.iter_custom(|frames| {
                    meter.sum_ns.store(0, Relaxed);
                    for _ in 0..frames {
                        backend.repeat(&trace).and_then(|()| backend.finish()).expect("a frame");
                    }
                    Duration::from_nanos(meter.sum_ns.load(Relaxed))
                });
            },
        );
    }
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    measure(
        &mut criterion,
        "recorder",
        |stats| stats.recorder_cpu_ns,
        &[[5000, 1, 1], [5000, 64, 1], [5000, 1, 32]],
    );
    let total =
        |stats: &FrameStats| stats.decoder_cpu_ns + stats.recorder_cpu_ns + stats.submitter_cpu_ns;
    measure(
        &mut criterion,
        "growth",
        total,
        &[[5000, 64, 32], [50_000, 64, 32], [5000, 640, 32], [5000, 64, 320]],
    );
    criterion.final_summary();
}
