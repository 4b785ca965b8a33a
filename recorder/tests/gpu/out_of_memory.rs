//! Memory runs out at each kind of allocation: the picture is right, or the host gets one error.

use std::sync::{Arc, Mutex};

use xenos_recorder::{Error, ErrorKind};
use xenos_submitter::Fault;

use crate::common::*;

const TITLE: u32 = 1;

#[derive(Default)]
struct FailureLog {
    witness: Witness,
    failures: Mutex<Vec<String>>,
}

impl Host for FailureLog {
    fn failed(&self, error: &Error) {
        self.failures.lock().unwrap().push(error.to_string());
    }

    fn log(&self, level: LogLevel, message: &str) {
        self.witness.log(level, message);
    }
}

/// A blue texture on red, inside an occlusion query.
fn scene() -> Trace {
    let mut guest = Guest::new(16, 8);
    guest.clear(0xFF00_00FF, FAR);
    let (blue, counters) = (guest.upload_rgba(4, 4, |_, _| [0, 0, 255, 255]), guest.allocate(32));
    guest.set_words(index::RB_SAMPLE_COUNT_ADDR, &[counters]);
    guest.command(Opcode::EventWriteZpd, &[21]);
    guest.show([0, 0, 8, 8], blue);
    guest.command(Opcode::EventWriteZpd, &[21]);
    guest.present();
    trace(&guest)
}

fn draw(backend: &Backend, trace: &Trace) -> Result<(), Error> {
    backend.open_cache(TITLE)?;
    backend.play(trace, 0..1)?;
    backend.finish()?;
    let rgba = backend.screenshot()?.rgba;
    assert_eq!([&rgba[..3], &rgba[4 * 12..][..3]], [[0, 0, 255], [255, 0, 0]]);
    Ok(())
}

/// Fails each allocation of a kind in turn. Returns how many there were, and how many of them the
/// running backend got over.
fn fail_each(fault: Fault, changes: &[&str]) -> (u32, u32) {
    let (trace, store, mut survived) = (scene(), tempfile::tempdir().unwrap(), 0);
    for spared in 0.. {
        let (mut options, host) = (options(), Arc::new(FailureLog::default()));
        options.cache_dir = Some(store.path().into());
        options.probe.inject(fault, spared);
        let backend = Backend::headless(&settings(changes), &options, host.clone());
        let has_started = backend.is_ok();
        let outcome = backend.and_then(|backend| draw(&backend, &trace));
        let case = format!("{fault:?} number {spared}");
        assert_eq!(options.probe.live_objects(), 0, "{case}");
        assert_eq!(*host.witness.warnings.lock().unwrap(), [""; 0], "{case}");
        if options.probe.is_pending(fault) {
            outcome.unwrap();
            return (spared, survived);
        }
        let failures = host.failures.lock().unwrap();
        match outcome {
            Ok(()) => survived += 1,
            Err(error) => {
                assert_eq!(error.kind(), ErrorKind::OutOfMemory, "{case}: {error}");
                assert!(!has_started || *failures == [error.to_string()], "{case}: {failures:?}");
            }
        }
    }
    unreachable!("a frame makes few allocations")
}

#[test]
fn buffers_and_images_are_tried_again_after_eviction() {
    let (images, survived) = fail_each(Fault::ImageMemory, &[]);
    assert!(images >= 3 && survived == images, "{survived} of {images}");
    assert!(fail_each(Fault::BufferMemory, &[]).0 > 0);
}

#[test]
fn views_samplers_and_pipelines() {
    for fault in [Fault::ObjectMemory, Fault::PipelineMemory] {
        assert!(fail_each(fault, &[]).0 > 0, "{fault:?}");
    }
}

#[test]
fn commands_descriptors_and_queries() {
    for fault in [Fault::CommandMemory, Fault::DescriptorMemory, Fault::QueryMemory] {
        assert!(fail_each(fault, &["without=push_descriptors"]).0 > 0, "{fault:?}");
    }
}
