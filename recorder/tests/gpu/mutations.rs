//! Valid streams with a few things wrong, through the whole backend.
//!
//! `XENOS_MUTATIONS=FIRST..END` runs those seeds in place of the first few.

use std::ops::Range;
use std::sync::Arc;

use xenos_tools::mutation::{mutated, stream_of};

use crate::common::*;
use crate::fallbacks::frame_of_everything;

fn seeds(default_count: u64) -> Range<u64> {
    xenos_tools::seeds("XENOS_MUTATIONS", default_count)
}

/// One backend takes them all, so each also inherits what the one before has left.
fn survives(name: &str, stream: &Stream, seeds: Range<u64>, mode: &str) {
    let witness = Arc::new(Witness::default());
    let scale = format!("scale={}", 1 + seeds.start % 2);
    let settings = settings(&["memo=verify", &scale, mode]);
    let backend = Backend::headless(&settings, &options(), witness.clone()).unwrap();
    for seed in seeds {
        let faults = (stream.steps.len() / 16).min(200);
        let damaged = mutated(stream, faults, &mut fastrand::Rng::with_seed(seed));
        let trace = Trace::read(&damaged.to_trace()[..]).unwrap();
        let played = backend.play(&trace, 0..trace.frame_count()).and_then(|()| backend.finish());
        played.unwrap_or_else(|error| panic!("{name}, seed {seed}: {error}"));
        let complaints = std::mem::take(&mut *witness.validation.lock().unwrap());
        assert!(complaints.is_empty(), "{name}, seed {seed}: {complaints:#?}");
        let frames = std::mem::take(&mut *witness.frames.lock().unwrap());
        assert_eq!(frames.len(), trace.frame_count(), "{name}, seed {seed}");
    }
}

#[test]
fn a_damaged_frame_ends_without_an_error() {
    survives("everything", frame_of_everything().stream(), seeds(24), "edram=targets");
    if has_interlock() {
        survives("interlocked", frame_of_everything().stream(), seeds(12), "edram=interlock");
    }
}

#[test]
#[ignore = "needs the corpus, in XENOS_CORPUS"]
fn the_damaged_corpus_ends_without_an_error() {
    for path in corpus_traces(&["core", "shader", "texture", "edram", "extended", "reported"]) {
        let stream = stream_of(Trace::open(&path).unwrap().parsed());
        survives(&path.display().to_string(), &stream, seeds(1), "edram=targets");
    }
}
