//! A file is refused in one line, or plays.

#![no_main]

use std::ops::ControlFlow;

use xenos_emu_gpu::trace::Trace;
use xenos_emu_gpu::warnings::Warnings;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match Trace::read(bytes) {
        Ok(trace) => trace.walk(&Warnings::default(), |_| ControlFlow::Continue(())).unwrap(),
        Err(error) => assert!(!error.to_string().contains('\n')),
    }
});
