use proptest::prelude::*;
use proptest::sample::Index;

use super::*;

const SAMPLE: &[u8] = include_bytes!("../../tests/data/version-1.state");
const SAMPLE_2: &[u8] = include_bytes!("../../tests/data/version-2.state");

/// What the stored sample holds.
fn sample() -> SaveState {
    let mut decoder = DecoderState {
        registers: crate::RegisterFile::new(),
        bin_mask: 0x1_0000_0002,
        bin_select: 3,
        microcode: [vec![0x0102_0304_u32.to_be(); 3], vec![0x0506_0708_u32.to_be(); 6]],
        counter: 60,
        indirect_buffers: vec![IndirectBuffer { address: 0x8000, words: 12 }],
        ..DecoderState::default()
    };
    decoder.registers.set_word(index::FLOAT_CONSTANTS, 0x3F80_0000);
    decoder.registers.set_word(index::DC_LUT_WRITE_EN_MASK, 0b111);
    decoder.gamma.component = 2;
    SaveState {
        decoder,
        ring: RingState {
            buffer: RingBuffer::new(0x1000, 7).ok(),
            write_back: Some(WriteBack { address: 0x2000, block_size_log2: 4 }),
            read_pointer: 5,
            write_pointer: 9,
        },
        mmio: vec![0, 7],
        queries: QueryCounter { is_counting: true, passed: 1234 },
        edram: vec![0, 1, 2, 3],
        wide_layout: WideLayout::SideBySide,
        memory: vec![(GuestRange::clamped(0x3000, 4096), vec![9; 4096])],
    }
}

#[test]
fn the_stored_sample_and_a_fresh_one_read_back() {
    let mut migrated = sample();
    migrated.decoder.registers.set_word(index::PA_SC_AA_MASK, 0xFFFF);
    migrated.decoder.registers.set_word(index::SQ_INTERPOLATOR_CNTL, 0xFFFF);
    assert_eq!(SaveState::from_bytes(SAMPLE), Ok(migrated));
    let newer = SaveState { wide_layout: WideLayout::TilePairs, ..sample() };
    assert_eq!(SaveState::from_bytes(SAMPLE_2).as_ref(), Ok(&newer));
    assert_eq!(SaveState::from_bytes(&newer.to_bytes()), Ok(newer));
}

#[test]
fn a_refusal_names_its_cause() {
    let cause = |bytes: &[u8]| SaveState::from_bytes(bytes).unwrap_err();
    assert_eq!(cause(b""), SaveError::Foreign);
    assert_eq!(cause(b"\x89PNG\r\n\x1A\n...."), SaveError::Foreign);
    assert_eq!(cause(b"XVKSTATE\x03\0\0\0"), SaveError::Version(3));
    assert_eq!(cause(&SAMPLE[..100]), SaveError::CutShort);
    assert_eq!(cause(&[SAMPLE, &[0]].concat()), SaveError::Damaged("length"));

    let mut state = sample();
    state.memory.push(state.memory[0].clone());
    assert_eq!(cause(&state.to_bytes()), SaveError::Damaged("guest memory"));
    state.decoder.indirect_buffers[0].address = MEMORY_SIZE - 4;
    assert_eq!(cause(&state.to_bytes()), SaveError::Damaged("indirect buffers"));

    let claims_256_mib = [0x80, 0x80, 0x80, 0x80, 0x01];
    let mut file = Writer(SAMPLE[..12].to_vec());
    file.wide(checksum_of(&claims_256_mib, 1));
    file.bytes(&claims_256_mib);
    assert_eq!(cause(&file.0), SaveError::Damaged("compressed data"));
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn any_change_to_the_stored_form_is_refused(at: Index, flip in 1..=255u8, cut: bool) {
        let (mut bytes, at) = (SAMPLE.to_vec(), at.index(SAMPLE.len()));
        if cut { bytes.truncate(at) } else { bytes[at] ^= flip }
        prop_assert!(SaveState::from_bytes(&bytes).is_err());
    }

    /// With the checksum right, the fields' own checks are all that is left.
    #[test]
    fn a_changed_body_is_refused_or_sound(
        changes in prop::collection::vec((0..64usize, prop_oneof![0..9u32, any::<u32>()]), 1..4),
    ) {
        let (mut body, layout) = unseal(SAMPLE).unwrap();
        let words = body.as_chunks_mut().0;
        // The lengths, pointers and addresses lie just before the sample's page of memory.
        let last = words.len() - 1024 - 1;
        changes.into_iter().for_each(|(back, word)| words[last - back] = word.to_le_bytes());
        if let Ok(state) = SaveState::from_bytes(&seal(&body, layout)) {
            prop_assert!(state.decoder.indirect_buffers.len() <= MAX_INDIRECT_DEPTH);
            for (range, bytes) in state.memory {
                prop_assert!(range.end <= MEMORY_SIZE && range.len() as usize == bytes.len());
            }
        }
    }
}
