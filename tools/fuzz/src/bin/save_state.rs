//! A save state is refused, or is written back the same and can be gone on from.

#![no_main]

use xenos_emu_gpu::ring::Ring;
use xenos_emu_gpu::save::SaveState;
use xenos_fuzz::Rig;

/// A file around `body`, since no fuzzer guesses a checksum.
fn sealed(body: &[u8]) -> Vec<u8> {
    let packed = snap::raw::Encoder::new().compress_vec(body).unwrap();
    let (checksum, len) = (xxhash_rust::xxh3::xxh3_64(&packed), packed.len() as u32);
    [&b"XVKSTATE\x01\0\0\0"[..], &checksum.to_le_bytes(), &len.to_le_bytes(), &packed].concat()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = SaveState::from_bytes(bytes);
    let Ok(state) = SaveState::from_bytes(&sealed(bytes)) else { return };
    let written = state.to_bytes();
    assert!(SaveState::from_bytes(&written).unwrap().to_bytes() == written);

    let (mut rig, mut ring) = (Rig::default(), Ring::default());
    let memory = rig.port.memory().clone();
    memory.write(0, bytes);
    rig.decoder.restore(&state.decoder);
    ring.state = state.ring;
    rig.run(|decoder| ring.decode(decoder, &memory));
});
