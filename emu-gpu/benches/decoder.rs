//! The decoder alone. An element is a draw.
//!
//! It plays the trace that `XENOS_BENCH_TRACE` names, or else a built-in frame in which, as in a
//! title's, most register writes repeat the value that is already there.

use std::ops::ControlFlow;

use criterion::{Criterion, Throughput};
use xenos_emu_gpu::decoder::{Bulk, Decoder};
use xenos_emu_gpu::memory::GuestMemory;
use xenos_emu_gpu::pm4::{self, Header, Opcode};
use xenos_emu_gpu::record::Record;
use xenos_emu_gpu::registers::index;
use xenos_emu_gpu::store::StorePort;
use xenos_emu_gpu::trace::{Stores, Trace, TraceWriter};
use xenos_emu_gpu::warnings::Warnings;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn built_in_trace() -> Result<Trace> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut writer = TraceWriter::new(Vec::new(), 0)?;
    writer
        .memory(0, &std::iter::repeat_with(|| random.u8(..)).take(1 << 16).collect::<Vec<_>>())?;
    let mut words = Vec::new();
    for draw in 0..5000 {
        let (material, matrix) = (draw / 3, random.u32(..1000) * 64);
        words.extend([Header::command(Opcode::ImLoad, 2).0, material % 100 * 256, 60]);
        words.extend([Header::command(Opcode::LoadAluConstant, 3).0, matrix, 64, 16]);
        for run in 0..14 {
            words.push(Header::registers(index::FLOAT_CONSTANTS + 128 + 24 * run, 14).0);
            words.extend([if run < 4 { material } else { run }; 14]);
        }
        words.extend([Header::command(Opcode::DrawIndx2, 1).0, 0x0003_0084]);
    }
    words.extend(pm4::swap_packets([0; 6], 1, 1));
    let words: Vec<u32> = words.into_iter().map(u32::to_be).collect();
    pm4::packets(&words).try_for_each(|(_, packet)| writer.packet(0, packet))?;
    Ok(Trace::read(&writer.finish()?[..])?)
}

fn main() -> Result<()> {
    let trace = match std::env::var_os("XENOS_BENCH_TRACE") {
        Some(path) => Trace::open(path.as_ref())?,
        None => built_in_trace()?,
    };
    trace.prepare_repeats()?;
    let mut draws = 0;
    trace.walk(&Warnings::default(), |visit| {
        draws += u64::from(matches!(visit.record, Record::Draw(_) | Record::Resolve(_)));
        ControlFlow::Continue(())
    })?;

    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("decoder");
    group.throughput(Throughput::Elements(draws));
    for (name, bulk) in [("detected", Bulk::detect()), ("portable", Bulk::PORTABLE)] {
        let port = StorePort::new(GuestMemory::allocate()?);
        let mut decoder = Decoder::new(port.clone(), Warnings::default()).with_bulk(bulk);
        let mut consumer = Stores::new(port);
        trace.play(0..trace.frame_count(), &mut decoder, &mut consumer)?;
        group.bench_function(name, |bencher| {
            bencher.iter(|| trace.repeat(&mut decoder, &mut consumer));
        });
    }
    // The least that any decoder must do.
    let read = |words: &[u32]| words.iter().fold(0, |sum, word| sum ^ word.swap_bytes());
    group.bench_function("read_only", |bencher| {
        bencher.iter(|| read(std::hint::black_box(trace.words())))
    });
    group.finish();
    Ok(())
}
