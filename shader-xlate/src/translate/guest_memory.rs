//! Reads and writes of guest memory, in whichever buffers the device can span it with.

use rspirv::spirv::{
    Capability, Decoration, Dim, ImageFormat, MemorySemantics, Op, Scope, StorageClass, Word,
};
use xenos_emu_gpu::memory::MEMORY_SIZE;

use super::interface::{descriptor, element, image_type, words_type};
use crate::abi::{self, Features};
use crate::builder::{Builder, Uint, ids};
use crate::ir::Effect;

/// Guest memory as equal parts, each in a buffer of its own. Addresses count words.
pub struct MemoryBuffers<'b> {
    builder: &'b Builder,
    kind: Kind,
    /// Whether the shader writes it. It then reads it through the same buffers.
    is_written: bool,
    is_robust: bool,
    parts: Vec<Word>,
}

#[derive(Clone, Copy)]
enum Kind {
    UniformTexels,
    StorageTexels,
    Storage,
}

impl<'b> MemoryBuffers<'b> {
    pub fn declare(builder: &'b Builder, features: Features, is_written: bool) -> Self {
        let texel_buffers = if features.split_memory() { 2 } else { 1 };
        let (kind, bindings) = match (features.memory_in_storage_buffers(), is_written) {
            (true, _) => (Kind::Storage, &abi::MEMORY_QUARTER_BINDINGS[..]),
            (false, true) => (
                Kind::StorageTexels,
                &[abi::EXPORT_BINDING, abi::UPPER_EXPORT_BINDING][..texel_buffers],
            ),
            (false, false) => (
                Kind::UniformTexels,
                &[abi::MEMORY_BINDING, abi::UPPER_MEMORY_BINDING][..texel_buffers],
            ),
        };
        let mut memory = Self {
            builder,
            kind,
            is_written,
            is_robust: features.robust_buffers(),
            parts: Vec::new(),
        };
        memory.parts = bindings.iter().map(|&binding| memory.declare_part(binding)).collect();
        memory
    }

    fn declare_part(&self, binding: u32) -> Word {
        let builder = self.builder;
        let Kind::Storage = self.kind else {
            let class = StorageClass::UniformConstant;
            return descriptor(builder, class, self.texel_type(), abi::SHARED_SET, binding);
        };
        let class = StorageClass::StorageBuffer;
        let variable = descriptor(builder, class, words_type(builder), abi::SHARED_SET, binding);
        if !self.is_written {
            builder.decorate(variable, Decoration::NonWritable, None);
        }
        variable
    }

    fn texel_type(&self) -> Word {
        let format = if self.is_written { ImageFormat::R32ui } else { ImageFormat::Unknown };
        image_type::<u32>(self.builder, Dim::DimBuffer, false, format)
    }

    fn texel_buffer(&self, part: Word) -> Word {
        let capability =
            if self.is_written { Capability::ImageBuffer } else { Capability::SampledBuffer };
        self.builder.require(capability);
        self.builder.compute(Op::Load, self.texel_type(), ids([part]))
    }

    fn pointer(&self, part: Word, index: Uint<'b>) -> Word {
        let (builder, word) = (self.builder, self.builder.vector_type::<u32>(1));
        if let Kind::Storage = self.kind {
            return element(builder, StorageClass::StorageBuffer, part, word, index);
        }
        builder.require(Capability::ImageBuffer);
        let place = ids([part, index.id(), builder.constant(0u32).id()]);
        builder.compute(
            Op::ImageTexelPointer,
            builder.pointer_type(StorageClass::Image, word),
            place,
        )
    }

    fn words_in_part(&self) -> u32 {
        MEMORY_SIZE / 4 / self.parts.len() as u32
    }

    /// The bit of an address that says in which half of `parts` it lies.
    fn halving_bit(&self, parts: &[Word]) -> u32 {
        (self.words_in_part() * parts.len() as u32 / 2).ilog2()
    }

    /// A word, as it lies. Past the end of memory it is any word.
    pub fn read(&self, address: Uint<'b>) -> Uint<'b> {
        let wraps = self.parts.len() > 1 || !self.is_robust;
        let index = if wraps { address & (self.words_in_part() - 1) } else { address };
        self.read_among(&self.parts, address, index)
    }

    /// It reads every part and keeps one word, so that fetches stay free of branches.
    fn read_among(&self, parts: &[Word], address: Uint<'b>, index: Uint<'b>) -> Uint<'b> {
        let &[part] = parts else {
            let (lower, upper) = parts.split_at(parts.len() / 2);
            let [lower, upper] = [lower, upper].map(|half| self.read_among(half, address, index));
            return address.bit(self.halving_bit(parts)).select(upper, lower);
        };
        let effect = if self.is_written { Effect::Read } else { Effect::Pure };
        let texel = |op| {
            self.builder.lanes::<u32, 4>(effect, op, ids([self.texel_buffer(part), index.id()]))[0]
        };
        match self.kind {
            Kind::UniformTexels => texel(Op::ImageFetch),
            Kind::StorageTexels => texel(Op::ImageRead),
            Kind::Storage => {
                self.builder.lanes::<u32, 1>(effect, Op::Load, ids([self.pointer(part, index)]))[0]
            }
        }
    }

    /// Gives `write` the one of `parts` that holds a word, and the word's index there.
    fn write_among(&self, parts: &[Word], address: Uint<'b>, write: &dyn Fn(Word, Uint<'b>)) {
        if let &[part] = parts {
            return write(part, address & (self.words_in_part() - 1));
        }
        let (lower, upper) = parts.split_at(parts.len() / 2);
        let within = |half| move || self.write_among(half, address, write);
        self.builder.branch(address.bit(self.halving_bit(parts)), within(upper), within(lower));
    }

    pub fn write(&self, address: Uint<'b>, word: Uint<'b>) {
        let builder = self.builder;
        self.write_among(&self.parts, address, &|part, index| match self.kind {
            Kind::Storage => {
                builder.effect(Op::Store, None, ids([self.pointer(part, index), word.id()]))
            }
            _ => {
                let operands = ids([self.texel_buffer(part), index.id(), builder.join(&[word; 4])]);
                builder.effect(Op::ImageWrite, None, operands);
            }
        });
    }

    /// Writes the bits in `mask` of a word whose other bits other invocations may be writing.
    pub fn write_bits(&self, address: Uint<'b>, mask: Uint<'b>, bits: Uint<'b>) {
        let (builder, word) = (self.builder, self.builder.vector_type::<u32>(1));
        let scope = builder.constant(Scope::Device as u32).id();
        let relaxed = builder.constant(MemorySemantics::RELAXED.bits()).id();
        self.write_among(&self.parts, address, &|part, index| {
            let pointer = self.pointer(part, index);
            for (op, operand) in [(Op::AtomicAnd, mask ^ u32::MAX), (Op::AtomicOr, bits)] {
                builder.effect(op, Some(word), ids([pointer, scope, relaxed, operand.id()]));
            }
        });
    }
}
