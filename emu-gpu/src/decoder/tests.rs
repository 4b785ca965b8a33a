//! The decoder against hand-written streams, and against itself on random ones.

use proptest::prelude::*;

use super::*;
use crate::gamma::GammaRamp;
use crate::memory::{GuestMemory, MEMORY_SIZE};
use crate::pm4::{self, Opcode, Opcode::*};
use crate::record::Indices;
use crate::registers::index::*;
use crate::registers::{Group, Groups};
use crate::state::GpuState;
use crate::types::{Endian, ShaderStage};
use crate::warnings::Warning;

const AUTO_TRIANGLE: u32 = 3 << 16 | 2 << 6 | 4;
/// In an address: the words there are big-endian.
const BIG: u32 = 2;

fn command(opcode: Opcode, body: &[u32]) -> Vec<u32> {
    [&[Header::command(opcode, body.len()).0], body].concat()
}

fn write(first: u32, values: &[u32]) -> Vec<u32> {
    [&[Header::registers(first, values.len()).0], values].concat()
}

fn raw(packets: &[Vec<u32>]) -> Vec<u32> {
    packets.iter().flatten().map(|word| word.to_be()).collect()
}

/// A decoder whose batches pile up until the test plays the recorder.
struct Rig {
    decoder: Decoder,
    port: StorePort,
    batches: Vec<Batch>,
    state: GpuState,
}

impl Rig {
    fn new() -> Self {
        let port = StorePort::new(GuestMemory::allocate().unwrap());
        let decoder = Decoder::new(port.clone(), Warnings::default());
        Self { decoder, port, batches: Vec::new(), state: GpuState::new() }
    }

    fn put(&self, address: u32, packets: &[Vec<u32>]) {
        self.port.memory().write(address, bytemuck::cast_slice(&raw(packets)));
    }

    fn word(&self, address: u32) -> u32 {
        self.port.memory().read_word(address).swap_bytes()
    }

    fn run(&mut self, packets: &[Vec<u32>]) -> Stop {
        self.run_raw(&mut &raw(packets)[..])
    }

    fn run_raw(&mut self, words: &mut &[u32]) -> Stop {
        loop {
            let stop = self.decoder.decode(words);
            let mut batch = Batch::default();
            self.decoder.take_batch(&mut batch);
            self.batches.push(batch);
            if stop != Stop::BatchReady {
                return stop;
            }
        }
    }

    fn record(&mut self) -> Vec<Record> {
        let mut records = Vec::new();
        for batch in self.batches.drain(..) {
            self.port.commit_all(&batch);
            batch.records().iter().for_each(|record| self.state.apply_record(&batch, record));
            records.extend(batch.records);
        }
        records
    }

    fn register(&self, register: u32) -> u32 {
        self.decoder.registers().word(register)
    }

    fn warnings(&self) -> Vec<(Warning, u64)> {
        self.decoder.warnings().totals()
    }
}

#[test]
fn a_write_that_changes_nothing_is_dropped() {
    let mut rig = Rig::new();
    rig.run(&[write(RB_DEPTHCONTROL, &[7, 1]), command(DrawIndx2, &[AUTO_TRIANGLE])]);
    rig.record();
    rig.state.take_dirty_groups();

    rig.run(&[write(RB_DEPTHCONTROL, &[7, 1])]);
    assert_eq!(rig.record(), []);
    rig.run(&[write(RB_DEPTHCONTROL, &[7, 2])]);
    rig.record();
    assert_eq!(rig.state.take_dirty_groups(), Groups::of(&[Group::Blend]));
}

#[test]
fn reads_see_stores_that_have_not_landed() {
    let mut rig = Rig::new();
    rig.put(0x1FF8, &[vec![1, 2, 3, 4]]);
    let stop = rig.run(&[
        command(MemWrite, &[0x1FFC | BIG, 20]),
        command(MemWrite, &[0x2000 | BIG, 30]),
        command(EventWriteShd, &[3, 0x2000 | BIG, 31]),
        command(WaitRegMem, &[0x13, 0x2000 | BIG, 31, u32::MAX, 0]),
        command(LoadAluConstant, &[0x1FF8, 0, 4]),
    ]);
    assert_eq!(stop, Stop::Starved);
    assert_eq!(rig.word(0x2000), 3);
    rig.record();
    assert_eq!(rig.state.registers.float_constants(ShaderStage::Vertex)[0], [1, 20, 31, 4]);

    // Once it is committed, a store no longer hides what the guest writes.
    rig.put(0x2000, &[vec![99]]);
    rig.run(&[command(LoadAluConstant, &[0x2000, 0, 1])]);
    assert_eq!(rig.register(FLOAT_CONSTANTS), 99);
}

#[test]
fn a_memory_write_stores_one_word_and_the_rest_are_packets() {
    let mut rig = Rig::new();
    let rest = [vec![Header::FILLER.0], write(FLOAT_CONSTANTS, &[9])].concat();
    rig.run(&[command(MemWrite, &[&[0x100 | BIG, 5], &rest[..]].concat())]);
    rig.record();
    assert_eq!([rig.word(0x100), rig.word(0x104), rig.register(FLOAT_CONSTANTS)], [5, 0, 9]);
    assert_eq!(rig.warnings(), []);
    rig.run(&[command(MemWrite, &[0x100 | BIG, 5, 0x5566_7788])]);
    assert_eq!(rig.warnings(), [(Warning::MalformedPacket, 1)]);
}

#[test]
fn a_wait_inside_a_call_resumes_and_survives_a_restore() {
    let mut rig = Rig::new();
    let wait = command(WaitRegMem, &[0x15, 0x100 | BIG, 5, 0xFF, 0]);
    rig.put(0x4000, &[write(SCRATCH_REG0, &[1]), wait, write(SCRATCH_REG1, &[2])]);
    assert_eq!(rig.run(&[command(IndirectBuffer, &[0x4000, 10])]), Stop::WaitingForMemory);
    assert_eq!((rig.register(SCRATCH_REG0), rig.register(SCRATCH_REG1)), (1, 0));

    let saved = rig.decoder.state().clone();
    rig.decoder = Decoder::new(rig.port.clone(), Warnings::default());
    rig.decoder.restore(&saved);
    assert_eq!(rig.run(&[]), Stop::WaitingForMemory);
    rig.put(0x100, &[vec![0x106]]);
    assert_eq!(rig.run(&[]), Stop::Starved);
    assert_eq!((rig.register(SCRATCH_REG0), rig.register(SCRATCH_REG1)), (1, 2));
    assert!(!rig.decoder.is_in_indirect_buffer());
}

#[test]
fn an_abandoned_wait_warns_and_the_next_one_waits_again() {
    let mut rig = Rig::new();
    let wait = command(WaitRegMem, &[3, SCRATCH_REG0, 1, 1, 0]);
    let words = raw(&[wait.clone(), wait]);
    let mut words = &words[..];
    assert_eq!((rig.run_raw(&mut words), words.len()), (Stop::WaitingForRegister, 12));
    rig.decoder.abandon_wait();
    assert_eq!((rig.run_raw(&mut words), words.len()), (Stop::WaitingForRegister, 6));
    rig.decoder.write_from_cpu(SCRATCH_REG0, 1);
    assert_eq!(rig.run_raw(&mut words), Stop::Starved);
    assert_eq!(rig.warnings(), [(Warning::AbandonedWait, 1)]);
}

#[test]
fn calls_are_bounded_in_depth_and_in_work() {
    let mut rig = Rig::new();
    rig.put(0x4000, &vec![command(IndirectBuffer, &[0x4000, 6]); 2]);
    rig.run(&[command(IndirectBuffer, &[0x4000, 6])]);
    assert_eq!(rig.warnings(), [(Warning::IndirectBuffer, 1 << MAX_INDIRECT_DEPTH)]);

    let mut rig = Rig::new();
    rig.put(0, &vec![command(Nop, &[0; 0x3FFF]); 32]);
    rig.put(0x40_0000, &vec![command(IndirectBuffer, &[0, 32 * 0x4000]); 1000]);
    rig.run(&[command(IndirectBuffer, &[0x40_0000, 3000]), write(SCRATCH_REG0, &[1])]);
    assert_eq!(rig.warnings(), [(Warning::IndirectBuffer, 1)]);
    assert_eq!(rig.register(SCRATCH_REG0), 1);
}

#[test]
fn a_call_is_bounded_in_what_it_loads() {
    let mut rig = Rig::new();
    rig.put(0x40_0000, &vec![command(LoadAluConstant, &[0, 0, 0x800]); 200_000]);
    rig.run(&[command(IndirectBuffer, &[0x40_0000, 800_000]), write(SCRATCH_REG0, &[1])]);
    assert_eq!(rig.warnings(), [(Warning::IndirectBuffer, 1)]);
    assert_eq!(rig.register(SCRATCH_REG0), 1);
}

#[test]
fn padding_hides_no_packet() {
    let mut rig = Rig::new();
    rig.run(&[vec![0, 0x0BAD_F00D], write(SCRATCH_REG0, &[1])]);
    assert_eq!((rig.register(SCRATCH_REG0), rig.warnings()), (1, vec![]));
}

#[test]
fn the_last_write_of_a_scratch_register_is_reported_before_an_interrupt() {
    let mut rig = Rig::new();
    let scratch = |value| write(SCRATCH_REG4, &[value]);
    rig.run(&[scratch(4), scratch(5), command(Interrupt, &[1]), scratch(5)]);
    let report = Record::Report { register: SCRATCH_REG4, value: 5 };
    assert_eq!(rig.record(), [report, Record::Interrupt { cpus: 1 }, report]);
}

#[test]
fn predicated_packets_need_a_common_bin() {
    let predicated = |value| {
        let mut packet = command(SetConstant, &[0, value]);
        packet[0] |= 1;
        packet
    };
    let mut rig = Rig::new();
    rig.run(&[predicated(1), command(SetBinMask, &[0, 4]), predicated(2)]);
    assert_eq!(rig.register(FLOAT_CONSTANTS), 1);
    rig.run(&[command(SetBinSelectHi, &[6]), predicated(3)]);
    assert_eq!(rig.register(FLOAT_CONSTANTS), 3);
}

#[test]
fn registers_reach_memory() {
    let mut rig = Rig::new();
    rig.run(&[
        write(SCRATCH_UMSK, &[1 << 2, 0x100]),
        write(SCRATCH_REG1, &[0xF0F0, 7]),
        command(RegRmw, &[1 << 30 | SCRATCH_REG1, 0xFF00, SCRATCH_REG2]),
        command(RegToMem, &[SCRATCH_REG1, 0x200 | BIG]),
        command(CondWrite, &[0x113, 0x108 | BIG, 7, 0xF, 0x204 | BIG, 11]),
        command(CondWrite, &[0x114, 0x108 | BIG, 7, 0xF, 0x208 | BIG, 12]),
        command(EventWriteExt, &[0x1A, 0x300 | 1]),
        command(VizQuery, &[0x100 | 33]),
        write(COHER_STATUS_HOST, &[0x0300_0100]),
        command(WaitRegMem, &[3, COHER_STATUS_HOST, 0, 1 << 31, 8]),
        write(RB_SAMPLE_COUNT_ADDR, &[0xE000_0400]),
        command(EventWriteZpd, &[21]),
    ]);
    assert!(rig.record().contains(&Record::SampleCount { address: 0x400 }));
    let words = [0x104, 0x108, 0x200, 0x204, 0x208, 0x300, 0x304, 0x308].map(|at| rig.word(at));
    assert_eq!(words, [0, 7, 0xF007, 11, 0, 1024, 1024, 1]);
    assert_eq!(rig.register(PA_SC_VIZ_QUERY_STATUS_1), 2);
}

#[test]
fn draws_carry_their_indices() {
    let mut rig = Rig::new();
    rig.run(&[
        command(DrawIndx2, &[3 << 16 | 1 << 6 | 4, 0x0002_0001, 0x0009_0003]),
        command(DrawIndx, &[0, 9 << 16 | 1 << 11 | 4, MEMORY_SIZE - 7, 2 << 30 | 9]),
        write(RB_MODECONTROL, &[6]),
        command(DrawIndx2, &[AUTO_TRIANGLE]),
    ]);
    let batch = &rig.batches[0];
    let [Record::Draw(inline), Record::Draw(guest), Record::Resolve(_)] = batch.records() else {
        panic!("{:?}", batch.records());
    };
    assert!(matches!(inline.indices, Indices::Inline(at) if batch.inline_indices(at) == [1, 2, 3]));
    let cut = Indices::Guest { address: MEMORY_SIZE - 8, size: 8, endian: Endian::Swap8In32 };
    assert_eq!(guest.indices, cut);
}

#[test]
fn a_shader_is_loaded_only_when_its_words_differ() {
    let mut rig = Rig::new();
    rig.put(0x100, &[vec![1, 2, 3]]);
    rig.run(&[
        command(ImLoad, &[0x101, 3]),
        command(ImLoadImmediate, &[1, 3, 1, 2, 3]),
        command(MemWrite, &[0x104 | BIG, 5]),
        command(ImLoad, &[0x101, 3]),
    ]);
    let batch = &rig.batches[0];
    let loads = batch.records().iter().filter_map(|record| match record {
        Record::LoadShader(load) => Some(batch.microcode(load)),
        _ => None,
    });
    assert_eq!(loads.collect::<Vec<_>>(), [[1, 2, 3], [1, 5, 3]]);
    assert_eq!(rig.decoder.state().microcode, [vec![], raw(&[vec![1, 5, 3]])]);
}

#[test]
fn what_the_cpu_changes_in_place_is_loaded_anew() {
    let (mut rig, mut literals) = (Rig::new(), vec![7; 16]);
    let loads = [command(ImLoad, &[0x100, 3]), command(LoadAluConstant, &[0x200, 0, 16])];
    for (shader, literal, is_new) in [(3, 7, true), (3, 7, false), (4, 8, true), (3, 7, true)] {
        literals[15] = literal;
        rig.put(0x100, &[vec![1, 2, shader]]);
        rig.put(0x200, std::slice::from_ref(&literals));
        rig.run(&loads);
        let batch = rig.batches.last().unwrap();
        let loaded = Vec::from_iter(batch.first_loads().iter().map(|load| batch.microcode(load)));
        assert_eq!(loaded, Vec::from_iter(is_new.then(|| vec![1, 2, shader])));
        assert_eq!(rig.decoder.registers().word(FLOAT_CONSTANTS + 15), literal);
    }
}

#[test]
fn the_gamma_ports_fill_the_ramp_of_the_next_swap() {
    let mut rig = Rig::new();
    let mut packets = vec![write(DC_LUT_RW_INDEX, &[255]), write(DC_LUT_30_COLOR, &[0x123])];
    packets.extend([1, 2, 3].map(|level| write(DC_LUT_SEQ_COLOR, &[level << 6])));
    packets.push(write(DC_LUT_WRITE_EN_MASK, &[0b010]));
    packets.extend([0; 3].map(|_| write(DC_LUT_PWL_DATA, &[u32::MAX])));
    packets.push(pm4::swap_packets([0; 6], 8, 8).to_vec());
    rig.run(&packets);

    let mut expected = GammaRamp::default();
    expected.table[255] = 0x123.into();
    expected.table[0] = (1 << 20 | 2 << 10 | 3).into();
    expected.piecewise[1][1] = 0xFFC0_FFC0.into();
    let records = rig.batches[0].records().iter().filter(|it| !matches!(it, Record::Report { .. }));
    let [Record::GammaRamp(ramp), swap @ Record::Swap(_)] = records.collect::<Vec<_>>()[..] else {
        panic!()
    };
    assert_eq!(rig.batches[0].records().last(), Some(swap));
    assert_eq!(rig.batches[0].gamma_ramp(*ramp), expected);
}

fn register_run() -> impl Strategy<Value = (u32, Vec<u32>)> {
    let borders = vec![0x2000, 0x2100, 0x2200, 0x4100, 0x4400, 0x4800, 0x48C0, 0x4900, COUNT];
    let first = (prop::sample::select(borders), 0..48u32).prop_map(|(at, by)| at + by - 32);
    (first, prop::collection::vec((0..3u32).prop_map(|n| n * 0x0102_0304), 1..30))
}

fn any_packet() -> impl Strategy<Value = Vec<u32>> {
    let word = prop_oneof![0..64u32, any::<u32>(), (0..64u32).prop_map(|n| MEMORY_SIZE - n)];
    let command = (0x10..0x66u32, any::<bool>(), prop::collection::vec(word, 1..8)).prop_map(
        |(code, predicated, mut body)| {
            // Calls stay short, or most of the time would go on running a million zeros.
            if let (0x37 | 0x3F, [_, words, ..]) = (code, &mut body[..]) {
                *words %= 64;
            }
            let header = 3 << 30 | (body.len() as u32 - 1) << 16 | code << 8;
            [vec![header | u32::from(predicated)], body].concat()
        },
    );
    prop_oneof![
        4 => command,
        2 => register_run().prop_map(|(first, values)| write(first, &values)),
        1 => (any::<u16>(), any::<u32>()).prop_map(|(first, value)| write(first.into(), &[value])),
        1 => any::<[u32; 3]>().prop_map(|[header, a, b]| vec![header >> 2 | 1 << 30, a, b]),
    ]
}

/// Feeds `words` as a ring would, `step` more at a time.
fn run_in_pieces(rig: &mut Rig, words: &[u32], step: usize) {
    let (mut start, mut end) = (0, 0);
    while end < words.len() {
        end = words.len().min(end + step);
        let mut piece = &words[start..end];
        while rig.run_raw(&mut piece) != Stop::Starved {
            rig.decoder.abandon_wait();
        }
        start = end - piece.len();
    }
}

proptest! {
    #![proptest_config(crate::seeded(128))]

    #[test]
    fn both_bulk_paths_report_exactly_what_changed(runs in prop::collection::vec(register_run(), 1..24)) {
        let (mut fast, mut plain) = (Rig::new(), Rig::new());
        plain.decoder = plain.decoder.with_bulk(Bulk::PORTABLE);
        let mut model = fast.decoder.registers().words().to_vec();
        let stages = [ShaderStage::Vertex, ShaderStage::Pixel];
        for (first, values) in runs {
            let (mut floats, mut fetches, mut groups) = ([0u64; 8], 0u128, Vec::new());
            for (register, &value) in (first..COUNT).zip(&values) {
                if std::mem::replace(&mut model[register as usize], value) == value {
                    continue;
                }
                let constant = register.wrapping_sub(FLOAT_CONSTANTS) as usize / 4;
                match register {
                    FLOAT_CONSTANTS..FETCH_CONSTANTS => floats[constant / 64] |= 1 << (constant % 64),
                    FETCH_CONSTANTS..FETCH_CONSTANTS_END => fetches |= 1 << (register % 256 / 2),
                    _ => groups.extend(Group::of(register)),
                }
            }
            fast.run(&[write(first, &values)]);
            plain.run(&[command(SetConstant2, &[&[first], &values[..]].concat())]);
            prop_assert_eq!(&fast.batches[0].changes, &plain.batches[0].changes);
            plain.record();

            let _ = (stages.map(|s| fast.state.take_dirty_floats(s)), fast.state.take_dirty_fetch_slots());
            fast.state.take_dirty_groups();
            fast.record();
            let dirty = stages.map(|stage| fast.state.take_dirty_floats(stage));
            prop_assert_eq!(dirty.as_flattened(), floats);
            prop_assert_eq!(fast.state.take_dirty_fetch_slots(), fetches);
            prop_assert_eq!(fast.state.take_dirty_groups(), Groups::of(&groups));
        }
        prop_assert!(fast.decoder.registers().words() == model);
        prop_assert!(fast.state.registers.words()[0x2000..] == model[0x2000..]);
    }

    #[test]
    fn any_stream_decodes_the_same_however_it_arrives(
        packets in prop::collection::vec(any_packet(), 1..60),
        step in 1..20usize,
    ) {
        let words = raw(&packets);
        let (mut whole, mut pieces) = (Rig::new(), Rig::new());
        pieces.decoder = pieces.decoder.with_bulk(Bulk::PORTABLE);
        for (rig, step) in [(&mut whole, words.len()), (&mut pieces, step)] {
            rig.put(0, &packets[..packets.len().min(2)]);
            run_in_pieces(rig, &words, step);
            rig.record();
        }
        prop_assert_eq!(whole.decoder.state(), pieces.decoder.state());
        prop_assert_eq!(whole.warnings(), pieces.warnings());
        prop_assert!((0..64).all(|at| whole.word(4 * at) == pieces.word(4 * at)));
    }

    #[test]
    fn the_overlay_reads_as_if_every_store_had_landed(
        steps in prop::collection::vec((0..3u8, 1008..1040usize, 1..12usize, any::<u32>()), 1..60),
    ) {
        let (mut rig, mut model) = (Rig::new(), vec![0; 1100]);
        for (action, word, count, value) in steps {
            let address = 4 * word as u32;
            if action == 0 {
                rig.record();
                continue;
            }
            if action == 1 {
                model[word..word + count].fill(value);
                let store = |n: usize| command(MemWrite, &[(address + 4 * n as u32) | BIG, value]);
                rig.run(&Vec::from_iter((0..count).map(store)));
            }
            rig.run(&[command(LoadAluConstant, &[address - 8, 0, count as u32])]);
            let loaded = &rig.decoder.registers().words()[FLOAT_CONSTANTS as usize..][..count];
            prop_assert_eq!(loaded, &model[word - 2..][..count]);
        }
    }
}
