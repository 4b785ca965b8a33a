//! Traces from our writer, from other writers, and from nobody.

use std::ops::ControlFlow;

use proptest::prelude::*;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use super::format::record::*;
use super::*;
use crate::pm4::{self, Opcode};
use crate::record::Record;
use crate::warnings::{Warning, Warnings};

/// What [`sample`] wrote in format version 1.
const STORED_SAMPLE: &[u8] = include_bytes!("../../tests/data/version-1.xtr");

fn le(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn packet_record(words: &[u32]) -> Vec<u8> {
    let body = words.iter().flat_map(|word| word.to_be_bytes()).collect();
    [le(&[PACKET_START, 0, words.len() as u32]), body].concat()
}

fn header() -> Vec<u8> {
    TraceWriter::new(Vec::new(), 0).unwrap().finish().unwrap()
}

/// A trace of `records` and then a swap.
fn frame_with(records: &[Vec<u8>]) -> Vec<u8> {
    let swap = packet_record(&pm4::swap_packets([0; 6], 1, 1)[7..12]);
    [header(), records.concat(), swap, le(&[PACKET_END, EVENT, 0])].concat()
}

/// Two frames. Each rewrites one block of memory, and repeats another.
fn sample() -> std::io::Result<Vec<u8>> {
    let mut writer = TraceWriter::new(Vec::new(), 0x4D53_0001)?;
    writer.registers(0x2000, &[7; 300])?;
    writer.gamma(&GammaPort::default())?;
    for frame in 0..2 {
        writer.memory(0x1000, &[9; 2000])?;
        writer.memory(0x3000, &[frame; 4])?;
        writer.begin_indirect_buffer(0x100, 0x8000)?;
        let draw = [Header::command(Opcode::DrawIndx2, 1).0, 0x0003_0084];
        writer.packet(0x8000, &draw.map(u32::to_be))?;
        writer.end_indirect_buffer()?;
        let swap = pm4::swap_packets([0; 6], 1, 1).map(u32::to_be);
        pm4::packets(&swap[..12]).try_for_each(|(_, packet)| writer.packet(0x10C, packet))?;
    }
    writer.finish()
}

fn records(trace: &Trace, warnings: &Warnings) -> Vec<Record> {
    let mut records = Vec::new();
    let collect = |visit: Visit<'_>| {
        records.push(*visit.record);
        ControlFlow::Continue(())
    };
    trace.walk(warnings, collect).unwrap();
    records
}

fn refusal(bytes: &[u8]) -> String {
    Trace::read(bytes).unwrap_err().to_string()
}

#[test]
fn the_stored_sample_reads_as_it_was_written() {
    let (stored, fresh) = (Trace::read(STORED_SAMPLE).unwrap(), sample().unwrap());
    assert_eq!(stored.steps, Trace::read(&fresh[..]).unwrap().steps);
    assert_eq!((stored.title_id(), stored.frame_count()), (0x4D53_0001, 2));
    assert_eq!(
        stored.inline_indirect_buffers()[1],
        InlineIndirectBuffer { address: 0x8000, words: 14..16 }
    );
    assert!(matches!(stored.steps(1..9), [Step::Memory { .. }, _, Step::Packets(_)]));
    let records = records(&stored, &Warnings::default());
    assert_eq!(records.iter().filter(|record| matches!(record, Record::Draw(_))).count(), 2);
}

#[test]
fn zstd_frames_are_joined_and_may_be_cut_short() {
    let (first, second) = STORED_SAMPLE.split_at(STORED_SAMPLE.len() - 40);
    let pack = |bytes| compress_to_vec(bytes, CompressionLevel::Fastest);
    let packed = [le(&[0x184D_2A50, 4, 0]), pack(first), pack(second)].concat();
    assert_eq!(Trace::read(&packed[..]).unwrap().frame_count(), 2);
    let cut = Trace::read(&packed[..packed.len() - 12]).unwrap();
    assert!(cut.cut_short && cut.frame_count() == 1);

    let mut damaged = pack(STORED_SAMPLE);
    *damaged.last_mut().unwrap() ^= 1;
    assert!(refusal(&damaged).contains("checksum"));
}

#[test]
fn a_capture_cut_short_keeps_its_whole_frames() {
    let trace = Trace::read(&STORED_SAMPLE[..STORED_SAMPLE.len() - 14]).unwrap();
    let warnings = Warnings::default();
    assert!(matches!(records(&trace, &warnings).last(), Some(Record::Swap(_))));
    assert_eq!((trace.frame_count(), warnings.totals()), (1, vec![(Warning::TraceCutShort, 1)]));
    assert!(refusal(&STORED_SAMPLE[..100]).contains("cut short"));
}

#[test]
fn a_repeat_leaves_out_memory_that_is_in_ram_already() {
    let trace = Trace::read(STORED_SAMPLE).unwrap();
    trace.prepare_repeats().unwrap();
    let addresses = trace.repeat_steps.get().unwrap().iter().filter_map(|step| match step {
        Step::Memory { address, .. } => Some(*address),
        _ => None,
    });
    assert_eq!(addresses.collect::<Vec<_>>(), [0x3000, 0x3000]);
}

#[test]
fn a_repeat_keeps_memory_that_a_fence_overwrote() {
    let fence = packet_record(&[Header::command(Opcode::EventWriteShd, 3).0, 3, 0x100, 1]);
    let bytes = frame_with(&[le(&[MEMORY_READ, 0x100, 0, 4, 4, 0]), fence, le(&[PACKET_END])]);
    let trace = Trace::read(&bytes[..]).unwrap();
    trace.prepare_repeats().unwrap();
    assert_eq!(trace.repeat_steps.get(), Some(&trace.steps));
}

#[test]
fn other_writers_are_read() {
    let zlib = miniz_oxide::deflate::compress_to_vec_zlib(&[5; 64], 6);
    let mut bytes = frame_with(&[
        le(&[REGISTERS, 0x578, 1, 0xCCCC_CC00, 0, 4, 9]),
        [le(&[MEMORY_READ, 0xA000_0040, 2, zlib.len() as u32, 64]), zlib].concat(),
        packet_record(&[Header::command(Opcode::IndirectBufferPfd, 2).0, 0x8000, 1]),
        le(&[INDIRECT_START, 0x8000, 0]),
        packet_record(&[Header::FILLER.0]),
        le(&[PACKET_END, INDIRECT_END, PACKET_END]),
    ]);
    bytes[4..44].fill(0xFF);
    let expected = [
        Step::Registers { first: 0x578, values: [9].into(), as_writes: false },
        Step::Memory { address: 0x40, bytes: vec![5; 64].into() },
        Step::Packets(0..6),
    ];
    assert_eq!(Trace::read(&bytes[..]).unwrap().steps, expected);
}

#[test]
fn each_refusal_names_its_cause() {
    let record = |words: &[u32]| [header(), le(words)].concat();
    let versioned = |version, rest: &[u32]| [&le(&[version]), &header()[4..], &le(rest)].concat();
    for (bytes, cause) in [
        (Vec::new(), "empty"),
        (header()[..20].to_vec(), "header"),
        (header(), "no frames"),
        (b"version https://".to_vec(), "Git LFS"),
        (b"\x89PNG\r\n".to_vec(), "PNG"),
        (b"hello".to_vec(), "not an .xtr"),
        (le(&[0x5254_5852]), "ReXGlue"),
        (versioned(2, &[0x4D52_4445]), "goldeneye-metal"),
        (versioned(7, &[]), "version 7"),
        (record(&[99]), "byte 48 has the unknown type 99"),
        (record(&[MEMORY_READ, 0x1FFF_FFFC, 0, 16, 16]), "past the end"),
        (record(&[MEMORY_READ, 0, 0, 16, 1 << 20]), "holds 16 bytes but claims"),
        (record(&[MEMORY_READ, 0, 5, 16, 16]), "unknown encoding 5"),
        (record(&[MEMORY_READ, 0, 1, 8, 4096, u32::MAX, 0xF]), "claims 4294967295 bytes"),
        (record(&[MEMORY_READ, 0, 1, 8, 4096, 0xFFFF_2080, u32::MAX]), "corrupt snappy"),
        (record(&[MEMORY_READ, 0, 2, 4, 64, 0]), "corrupt zlib"),
        (record(&[REGISTERS, 0x5000, 1 << 30, 0, 1, 4]), "registers"),
        (record(&[PACKET_START, 0, u32::MAX]), "packet of 4294967295 words"),
        (record(&[PRIMARY_END].repeat(1 << 21)), "hold nothing"),
        (record(&[PRIMARY_START, 0, u32::MAX]), "limit of 2 GiB"),
    ] {
        let message = refusal(&bytes);
        assert!(message.contains(cause) && !message.contains('\n'), "{cause}: {message}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(512))]

    #[test]
    fn a_damaged_trace_is_refused_in_one_line_or_plays(
        edits in prop::collection::vec((0..STORED_SAMPLE.len(), any::<u8>()), 1..4),
        cut in 0..64usize,
    ) {
        let mut bytes = STORED_SAMPLE.to_vec();
        edits.into_iter().for_each(|(at, value)| bytes[at] = value);
        match Trace::read(&bytes[..bytes.len() - cut]) {
            Ok(trace) => prop_assert!(!records(&trace, &Warnings::default()).is_empty()),
            Err(error) => prop_assert!(!error.to_string().contains('\n')),
        }
    }
}

#[test]
fn the_bins_of_a_capture_by_the_first_release_are_put_low_word_first() {
    let bins = [Opcode::SetBinMask, Opcode::SetBinSelect, Opcode::SetBinMask];
    let packets = bins.map(|opcode| [Header::command(opcode, 2).0, 0, 7].map(u32::to_be));
    let mut writer = TraceWriter::new(Vec::new(), 0).unwrap();
    writer.gamma(&GammaPort::default()).unwrap();
    packets.iter().for_each(|packet| writer.packet(0, packet).unwrap());
    let swap = [Header::command(Opcode::Swap, 4).0, crate::pm4::SWAP_SIGNATURE, 0, 8, 8];
    writer.packet(0, &swap.map(u32::to_be)).unwrap();
    let mut bytes = writer.finish().unwrap();
    let low_words = |bytes: &[u8]| {
        let trace = Trace::read(bytes).unwrap();
        [1, 4, 7].map(|at| u32::from_be(trace.words()[at]))
    };
    assert_eq!(low_words(&bytes), [0, 0, 0]);
    bytes[4..44].fill(b'0');
    // The third is the guest's own.
    assert_eq!(low_words(&bytes), [7, 7, 0]);
}

#[test]
fn a_capture_by_the_first_release_gets_the_sample_mask_that_its_guest_never_wrote() {
    let mut writer = TraceWriter::new(Vec::new(), 0).unwrap();
    writer.registers(crate::registers::index::PA_SC_AA_MASK, &[0, 0]).unwrap();
    let swap = [Header::command(Opcode::Swap, 4).0, pm4::SWAP_SIGNATURE, 0, 8, 8];
    writer.packet(0, &swap.map(u32::to_be)).unwrap();
    let mut bytes = writer.finish().unwrap();
    let values = |bytes: &[u8]| match &Trace::read(bytes).unwrap().steps(0..1)[0] {
        Step::Registers { values, .. } => values.to_vec(),
        other => panic!("{other:?}"),
    };
    assert_eq!(values(&bytes), [0, 0]);
    bytes[4..44].fill(b'0');
    assert_eq!(values(&bytes), [0xFFFF, 0]);
}
