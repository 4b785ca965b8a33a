//! Any packets decode, and to the same state with and without SIMD.

#![no_main]

use xenos_emu_gpu::decoder::Bulk;
use xenos_fuzz::{Rig, words};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let packets = words(bytes);
    let [mut fast, mut plain] = [Bulk::detect(), Bulk::PORTABLE].map(|bulk| {
        let mut rig = Rig::default();
        rig.decoder = rig.decoder.with_bulk(bulk);
        // So that calls, loads and waits find something.
        rig.port.memory().write(0, bytes);
        let mut rest = &packets[..];
        rig.run(|decoder| decoder.decode(&mut rest));
        rig
    });
    assert!(fast.decoder.state() == plain.decoder.state());
    assert!(fast.state.registers == plain.state.registers);
});
