//! The guest memory that a vertex shader reads and writes for a range of vertex indices.
//!
//! Titles bind a whole buffer to draw a few vertices of it. Where an address follows from the index
//! that the shader starts with in `r0.x`, the bytes that a draw really uses can be worked out.

use std::ops::RangeInclusive;

use xenos_emu_gpu::memory::GuestRange;
use xenos_emu_gpu::registers::RegisterFile;
use xenos_emu_gpu::types::{Endian128, ShaderStage};

use crate::export_stream::{COUNT_BITS, ElementFormat, ExportStream};
use crate::microcode::{
    Addressing, Alu, Condition, Destination, Export, Flow, Instruction, Lanes, Operation, Program,
    Register, Source, Storage, VectorOp, VertexInstruction,
};

const INDEX_REGISTER: Register = Register { index: 0, relative: false };

/// One vertex fetch: `words` words from `index * stride + offset`.
#[derive(Clone, Copy, Debug)]
struct Fetch {
    slot: u8,
    /// `None` if the shader computes the index.
    stride: Option<u8>,
    offset: i32,
    words: u32,
}

/// An `eA` whose element is `index * scale + y`, with the y of the constant `stream`.
#[derive(Clone, Copy, Debug)]
struct ExportAddress {
    stream: u8,
    /// A constant, and its component.
    scale: (u8, u8),
}

/// How a shader's addresses follow from the vertex index.
#[derive(Clone, Debug, Default)]
pub struct Footprint {
    /// `None` if a mini fetch may follow any of several full ones.
    fetches: Option<Vec<Fetch>>,
    /// `None` if any is computed in another way.
    exports: Option<Vec<ExportAddress>>,
    /// One more than the highest `eM` that is written.
    elements: u32,
}

impl Footprint {
    pub(crate) fn of(stage: ShaderStage, program: &Program) -> Self {
        if stage != ShaderStage::Vertex {
            return Self::default();
        }
        let mut footprint =
            Self { fetches: Some(Vec::new()), exports: Some(Vec::new()), elements: 0 };
        let steps = || program.flow.iter().enumerate();
        // From here on, later instructions may have run already.
        let first_repeated = steps()
            .filter_map(|(place, step)| match step {
                Flow::Call(_, target) => Some(place.min(*target)),
                _ => step.target().filter(|&target| target <= place),
            })
            .min();
        let is_ever_replaced = program.flow.iter().flat_map(Flow::instructions).any(replaces_index);
        let (mut holds_index, mut is_straight) = (true, true);
        // The last full fetch, and the predicate under which it ran.
        let mut full: Option<(Fetch, Option<bool>)> = None;
        for (place, step) in steps() {
            holds_index &= !(is_ever_replaced && first_repeated == Some(place));
            is_straight &= step.target().is_none() && first_repeated != Some(place);
            let runs_once = is_straight
                && !matches!(step, Flow::Exec(exec) if exec.condition != Condition::Always);
            full = full.filter(|_| is_straight);
            for instruction in step.instructions() {
                match &instruction.operation {
                    Operation::Vertex(fetch) => {
                        if let Some(address) = fetch.address {
                            let is_index =
                                (address.register, address.component) == (INDEX_REGISTER, 0);
                            let stride = (holds_index && is_index).then_some(address.stride);
                            let first = Fetch { slot: address.slot, stride, offset: 0, words: 0 };
                            full = Some((first, instruction.predicate));
                        }
                        let known =
                            full.filter(|it| it.1.is_none_or(|p| Some(p) == instruction.predicate));
                        footprint.add_fetch(known.map(|it| it.0), fetch);
                    }
                    Operation::Alu(alu) => {
                        // It may change the predicate.
                        full = full.filter(|it| it.1.is_none());
                        footprint.add_exports(alu, holds_index);
                    }
                    Operation::Texture(_) => {}
                }
                holds_index &= !replaces_index(instruction);
            }
            full = full.filter(|_| runs_once);
        }
        footprint
    }

    fn add_fetch(&mut self, full: Option<Fetch>, fetch: &VertexInstruction) {
        let words = fetch.layout().map_or(0, |layout| layout.block_bytes.div_ceil(4));
        match (full, &mut self.fetches) {
            (Some(full), Some(list)) => list.push(Fetch { offset: fetch.offset, words, ..full }),
            _ => self.fetches = None,
        }
    }

    fn add_exports(&mut self, alu: &Alu, holds_index: bool) {
        match alu.vector_write.target {
            Destination::Export(Export::Data(n)) => {
                self.elements = self.elements.max(u32::from(n) + 1);
            }
            Destination::Export(Export::Address) => {
                match (export_address(alu).filter(|_| holds_index), &mut self.exports) {
                    (Some(address), Some(list)) => list.push(address),
                    _ => self.exports = None,
                }
            }
            _ => {}
        }
    }

    /// The part of `buffer`, the range of fetch constant `slot`, that these vertices read.
    pub fn read_range(
        &self,
        slot: u8,
        buffer: GuestRange,
        indices: &RangeInclusive<u32>,
    ) -> GuestRange {
        let Some(fetches) = &self.fetches else { return buffer };
        let (mut first, mut end) = (i64::MAX, 0);
        for fetch in fetches.iter().filter(|fetch| fetch.slot == slot) {
            let Some(stride) = fetch.stride else { return buffer };
            let word = |index: u32| i64::from(index) * i64::from(stride) + i64::from(fetch.offset);
            first = first.min(word(*indices.start()));
            // A fetch that rounds may take the next vertex, where a float has no bit for the half.
            let last = indices.end() + u32::from(*indices.end() >= 1 << 23);
            end = end.max(word(last) + i64::from(fetch.words));
        }
        let address =
            |word: i64| buffer.start + 4 * word.clamp(0, (buffer.len() / 4).into()) as u32;
        GuestRange { start: address(first.min(end)), end: address(end) }
    }

    /// Calls `each` with the ranges that these vertices export to. If that cannot be known, it may
    /// have done so for some, and returns `None`.
    pub fn export_ranges(
        &self,
        registers: &RegisterFile,
        indices: &RangeInclusive<u32>,
        mut each: impl FnMut(GuestRange),
    ) -> Option<()> {
        const WHOLE_FLOATS: RangeInclusive<f64> = 8_388_608.0..=16_777_215.0;
        let constants = registers.float_constants(ShaderStage::Vertex);
        for address in self.exports.as_ref()? {
            let words = constants[usize::from(address.stream)];
            let Some(stream) = ExportStream::decode(words) else { continue };
            let scale = constants[usize::from(address.scale.0)][usize::from(address.scale.1)];
            let [scale, base] = [scale, words[1]].map(|bits| f64::from(f32::from_bits(bits)));
            let ends = [indices.start(), indices.end()].map(|&at| f64::from(at) * scale + base);
            let is_exact = scale >= 0.0 && scale.fract() == 0.0 && WHOLE_FLOATS.contains(&base);
            (is_exact && WHOLE_FLOATS.contains(&ends[1])).then_some(())?;
            let [first, last] = ends.map(|element| element as u32 % (1 << COUNT_BITS));
            // The widest byte orders move an element within its 16 bytes.
            let order = ElementFormat::from_bits(words[2]).endian();
            let unit = if order < Endian128::Swap8In64.into_bits() { 4 } else { 16 };
            let bytes = stream.format.info().block_bytes;
            let start = first * bytes / unit * unit;
            let end = ((last + self.elements) * bytes).next_multiple_of(unit);
            let range = GuestRange { start: stream.address + start, end: stream.address + end };
            each(range.intersection(stream.range()));
        }
        Some(())
    }
}

fn replaces_index(instruction: &Instruction) -> bool {
    let hits = |register: Register, lanes: Lanes| {
        (register.relative || register.index == 0) && lanes.has(0)
    };
    match &instruction.operation {
        Operation::Alu(alu) => [alu.vector_write, alu.scalar_write].iter().any(
            |write| matches!(write.target, Destination::Register(it) if hits(it, write.lanes)),
        ),
        Operation::Vertex(fetch) => hits(fetch.result.register, fetch.result.written()),
        Operation::Texture(fetch) => hits(fetch.result.register, fetch.result.written()),
    }
}

/// The compiler's `mad eA, r0.x, scale, stream`.
fn export_address(alu: &Alu) -> Option<ExportAddress> {
    let y_of = |source: &Source| {
        (!source.negate && !source.absolute).then_some((source.storage, source.swizzle[1]))
    };
    let constant = |source: &Source| match y_of(source)? {
        (Storage::Constant(index, Addressing::Absolute), component) => Some((index, component)),
        _ => None,
    };
    let (VectorOp::MulAdd, [a, b, sum]) = (alu.vector, alu.vector_sources()) else { return None };
    let is_index = |source| y_of(source) == Some((Storage::Register(INDEX_REGISTER), 0));
    let factor = if is_index(a) { b } else { Some(a).filter(|_| is_index(b))? };
    let is_plain = alu.vector_write.lanes == Lanes::ALL
        && alu.scalar_write.lanes.is_empty()
        && !alu.vector_write.saturate
        && sum.swizzle == [0, 1, 2, 3];
    is_plain.then_some(ExportAddress { stream: constant(sum)?.0, scale: constant(factor)? })
}
