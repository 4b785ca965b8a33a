//! The resources, inputs and outputs of a module, as [`crate::abi`] lays them out.

use std::array;
use std::cell::RefCell;
use std::mem::offset_of;

use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, Capability, Decoration, Dim, ImageFormat, Op, StorageClass, Word};
use xenos_emu_gpu::types::ShaderStage;

use super::guest_memory::MemoryBuffers;
use crate::Shader;
use crate::abi::{self, BlockId, DrawParameters, Features, StageBlocks, VertexHeader};
use crate::builder::{Bool, Builder, Float, Scalar, Uint, Value, ids};

/// The push constants and the descriptors.
pub struct Resources<'b> {
    builder: &'b Builder,
    parameters: Word,
    window: Word,
    /// The uniform buffer of each block that has its own.
    bound_blocks: Vec<(BlockId, Word)>,
    /// What the host has added to each vertex's index, if it may have.
    pub base_vertex: Option<Uint<'b>>,
    pub memory: MemoryBuffers<'b>,
    /// Whether the shader writes guest memory.
    pub exports: bool,
    staged_indices: Word,
    /// The variables of the set of textures, by binding and type.
    textures: RefCell<Vec<((u32, Word), Word)>>,
}

/// A block of the constant window.
#[derive(Clone, Copy)]
pub struct Block<'b> {
    builder: &'b Builder,
    window: Word,
    start: Uint<'b>,
}

impl<'b> Block<'b> {
    /// The block that starts `vectors` further on.
    pub fn skip(self, vectors: Uint<'b>) -> Self {
        Self { start: self.start + vectors, ..self }
    }

    /// This block where `condition` holds, and otherwise `other`.
    pub fn or_else(self, condition: Bool<'b>, other: Self) -> Self {
        Self { start: condition.select(self.start, other.start), ..self }
    }

    /// The word at a byte offset.
    pub fn word(self, offset: usize) -> Uint<'b> {
        self.vector(offset / 16)[offset / 4 % 4]
    }

    /// The float at a byte offset.
    pub fn float(self, offset: usize) -> Float<'b> {
        self.word(offset).float_from_bits()
    }

    /// The floats from a byte offset on, which lie in one vector.
    pub fn floats<const N: usize>(self, offset: usize) -> [Float<'b>; N] {
        let words = self.vector(offset / 16);
        array::from_fn(|n| words[offset / 4 % 4 + n].float_from_bits())
    }

    fn vector(self, place: usize) -> [Uint<'b>; 4] {
        let (builder, index) = (self.builder, self.start + place as u32);
        let kind = builder.vector_type::<u32>(4);
        let pointer = element(builder, StorageClass::Uniform, self.window, kind, index);
        builder.split(Op::Load, ids([pointer]))
    }
}

/// A pointer into the array that is a block's only member.
pub fn element(
    builder: &Builder,
    class: StorageClass,
    block: Word,
    kind: Word,
    index: Uint,
) -> Word {
    let path = ids([block, builder.constant(0u32).id(), index.id()]);
    builder.compute(Op::AccessChain, builder.pointer_type(class, kind), path)
}

pub fn descriptor(
    builder: &Builder,
    class: StorageClass,
    kind: Word,
    set: u32,
    binding: u32,
) -> Word {
    let variable = builder.interface(class, kind);
    builder.decorate(variable, Decoration::DescriptorSet, Some(set.into()));
    builder.decorate(variable, Decoration::Binding, Some(binding.into()));
    variable
}

/// A block that is an array of words, of any length.
pub fn words_type(builder: &Builder) -> Word {
    let word = builder.vector_type::<u32>(1);
    builder.block_type(builder.distinct_global(Op::TypeRuntimeArray, None, ids([word])), 4)
}

pub fn image_type<T: Scalar>(
    builder: &Builder,
    dim: Dim,
    arrayed: bool,
    format: ImageFormat,
) -> Word {
    let usage: u32 = if format == ImageFormat::Unknown { 1 } else { 2 };
    let mut operands = vec![Operand::IdRef(builder.vector_type::<T>(1)), dim.into()];
    operands.extend([0, arrayed.into(), 0, usage].map(Operand::LiteralBit32));
    operands.push(format.into());
    builder.global(Op::TypeImage, None, operands)
}

impl<'b> Resources<'b> {
    /// Declares them all; those that end up unused are dropped.
    pub fn declare(builder: &'b Builder, shader: &Shader, features: Features) -> Self {
        let (word, vector) = (builder.vector_type::<u32>(1), builder.vector_type::<u32>(4));
        let shared =
            |class, kind, binding| descriptor(builder, class, kind, abi::SHARED_SET, binding);
        let exports = shader.exports_memory()
            && match shader.stage() {
                ShaderStage::Vertex => features.vertex_stores(),
                ShaderStage::Pixel => features.pixel_stores(),
            };
        let pushed_words = match features.bound_blocks() {
            true => DrawParameters::WORDS,
            false => DrawParameters::LEAST_WORDS,
        };
        let parameters = builder.array_type(word, pushed_words as u32);
        let uniforms = |vectors, binding| {
            let kind = builder.block_type(builder.array_type(vector, vectors), 16);
            shared(StorageClass::Uniform, kind, binding)
        };
        let bound = BlockId::BOUND.into_iter().filter(|_| features.bound_blocks());
        let staged_indices =
            shared(StorageClass::StorageBuffer, words_type(builder), abi::STAGED_INDICES_BINDING);
        builder.decorate(staged_indices, Decoration::NonWritable, None);
        let has_base_vertex = features.multi_draw() && shader.stage() == ShaderStage::Vertex;
        Self {
            builder,
            parameters: builder
                .interface(StorageClass::PushConstant, builder.block_type(parameters, 4)),
            window: uniforms(abi::WINDOW_VECTORS, abi::CONSTANTS_BINDING),
            bound_blocks: bound
                .zip(abi::BOUND_BLOCKS_BINDING..)
                .map(|((id, bytes), binding)| (id, uniforms(bytes as u32 / 16, binding)))
                .collect(),
            base_vertex: has_base_vertex.then(|| {
                builder.require(Capability::DrawParameters);
                Port::BuiltIn(BuiltIn::BaseVertex).read::<u32, 1>(builder)[0]
            }),
            memory: MemoryBuffers::declare(builder, features, exports),
            exports,
            staged_indices,
            textures: RefCell::default(),
        }
    }

    fn load_word(&self, class: StorageClass, block: Word, index: Uint) -> Uint<'b> {
        let pointer =
            element(self.builder, class, block, self.builder.vector_type::<u32>(1), index);
        self.builder.scalar(Op::Load, ids([pointer]))
    }

    /// The word at a byte offset of the [`DrawParameters`].
    pub fn parameter(&self, offset: usize) -> Uint<'b> {
        let index = self.builder.constant(offset as u32 / 4);
        self.load_word(StorageClass::PushConstant, self.parameters, index)
    }

    /// The word at a byte offset of the [`VertexHeader`].
    pub fn header_word(&self, offset: usize) -> Uint<'b> {
        match self.pushes_all() {
            true => self.parameter(offset_of!(DrawParameters, header) + offset),
            false => self.block_at(self.vertex_start(1)).word(offset),
        }
    }

    fn pushes_all(&self) -> bool {
        !self.bound_blocks.is_empty()
    }

    pub fn block(&self, id: BlockId) -> Block<'b> {
        match self.bound_blocks.iter().find(|bound| bound.0 == id) {
            Some(&(_, window)) => Block { window, ..self.block_at(self.builder.constant(0)) },
            None => self.block_in_window(id),
        }
    }

    /// The same, as a part of the whole window.
    pub fn block_in_window(&self, id: BlockId) -> Block<'b> {
        use {BlockId::*, ShaderStage::*};
        const HEADER_VECTORS: u32 = size_of::<VertexHeader>() as u32 / 16;
        let bytes = match id {
            Floats(Vertex, 0) => return self.block_at(self.vertex_start(0)),
            Fetches(Vertex) => return self.block_at(self.vertex_start(1) + HEADER_VECTORS),
            Floats(Vertex, _) => self.header_word(offset_of!(VertexHeader, upper_floats)),
            Textures(Vertex) => self.parameter(offset_of!(DrawParameters, vertex_textures)),
            Floats(Pixel, n) => self.parameter(offset_of!(DrawParameters, pixel.floats) + 4 * n),
            Fetches(Pixel) => self.parameter(offset_of!(DrawParameters, pixel.fetches)),
            Textures(Pixel) => self.parameter(offset_of!(DrawParameters, pixel.textures)),
            Flow => self.parameter(offset_of!(DrawParameters, flow)),
            System => self.parameter(offset_of!(DrawParameters, system)),
        };
        self.block_at(start_in_vectors(bytes))
    }

    fn block_at(&self, start: Uint<'b>) -> Block<'b> {
        Block { builder: self.builder, window: self.window, start }
    }

    /// One of the two in [`DrawParameters::vertex_word`], or the same where it is pushed apart.
    fn vertex_start(&self, n: u32) -> Uint<'b> {
        if self.pushes_all() {
            let places = [
                offset_of!(DrawParameters, vertex.floats),
                offset_of!(DrawParameters, vertex.fetches),
            ];
            return start_in_vectors(self.parameter(places[n as usize]));
        }
        let pushed = self.parameter(offset_of!(DrawParameters, vertex_word));
        let word = self.base_vertex.map_or(pushed, |base| pushed + base);
        word.field(n * StageBlocks::START_BITS, StageBlocks::START_BITS)
    }

    /// The [`abi::SystemConstants`].
    pub fn system(&self) -> Block<'b> {
        self.block(BlockId::System)
    }

    /// One of the staged indices.
    pub fn staged_index(&self, index: Uint) -> Uint<'b> {
        self.load_word(StorageClass::StorageBuffer, self.staged_indices, index)
    }
}

/// Where a shader finds a view and a sampler.
#[derive(Clone, Copy)]
pub enum TextureSource<'b> {
    /// At this binding.
    Binding(u32),
    /// At this place in the array of all textures.
    Bindless(Uint<'b>),
}

impl<'b> Resources<'b> {
    /// The sampled image of a texture.
    pub fn sampled_image(&self, source: TextureSource<'b>, shape: abi::TextureShape) -> Word {
        let builder = self.builder;
        let dim = match shape {
            abi::TextureShape::Volume => Dim::Dim3D,
            abi::TextureShape::Cube => Dim::DimCube,
            _ => Dim::Dim2D,
        };
        let arrayed = shape == abi::TextureShape::Layered;
        let image = image_type::<f32>(builder, dim, arrayed, ImageFormat::Unknown);
        let kind = builder.global(Op::TypeSampledImage, None, ids([image]));
        match source {
            TextureSource::Binding(binding) => {
                builder.compute(Op::Load, kind, ids([self.texture_variable(binding, kind)]))
            }
            TextureSource::Bindless(place) => self.texture_element(kind, place),
        }
    }

    fn texture_element(&self, kind: Word, index: Uint<'b>) -> Word {
        let builder = self.builder;
        builder.require(Capability::RuntimeDescriptorArray);
        builder.require(Capability::SampledImageArrayDynamicIndexing);
        let array = builder.global(Op::TypeRuntimeArray, None, ids([kind]));
        let path = ids([self.texture_variable(abi::ALL_TEXTURES_BINDING, array), index.id()]);
        let pointer_type = builder.pointer_type(StorageClass::UniformConstant, kind);
        builder.compute(Op::Load, kind, ids([builder.compute(Op::AccessChain, pointer_type, path)]))
    }

    fn texture_variable(&self, binding: u32, kind: Word) -> Word {
        let mut declared = self.textures.borrow_mut();
        if let Some(&(_, variable)) = declared.iter().find(|it| it.0 == (binding, kind)) {
            return variable;
        }
        let class = StorageClass::UniformConstant;
        let variable = descriptor(self.builder, class, kind, abi::TEXTURE_SET, binding);
        declared.push(((binding, kind), variable));
        variable
    }
}

/// What an input or output is connected to.
#[derive(Clone, Copy)]
pub enum Port {
    /// The other stage, or a colour attachment.
    Location(u32),
    /// The vertex shader, interpolated.
    Smooth {
        location: u32,
        /// Whether it is sampled within the covered part of the pixel.
        at_centroid: bool,
        lacks_perspective: bool,
    },
    /// The vertex shader, at the primitive's first vertex.
    Flat(u32),
    /// The fixed-function pipeline.
    BuiltIn(BuiltIn),
}

impl Port {
    fn declare(self, builder: &Builder, class: StorageClass, kind: Word) -> Word {
        let variable = builder.interface(class, kind);
        let (decoration, argument) = match self {
            Self::Location(location) | Self::Smooth { location, .. } | Self::Flat(location) => {
                (Decoration::Location, location.into())
            }
            Self::BuiltIn(built_in) => (Decoration::BuiltIn, built_in.into()),
        };
        builder.decorate(variable, decoration, Some(argument));
        match self {
            Self::Flat(_) => builder.decorate(variable, Decoration::Flat, None),
            Self::Smooth { at_centroid, lacks_perspective, .. } => {
                if at_centroid {
                    builder.decorate(variable, Decoration::Centroid, None);
                }
                if lacks_perspective {
                    builder.decorate(variable, Decoration::NoPerspective, None);
                }
            }
            Self::BuiltIn(BuiltIn::Position) => {
                builder.decorate(variable, Decoration::Invariant, None)
            }
            _ => {}
        }
        variable
    }

    /// Declares an input of `N` components, and reads it.
    pub fn read<T: Scalar, const N: usize>(self, builder: &Builder) -> [Value<'_, T>; N] {
        let variable = self.declare(builder, StorageClass::Input, builder.vector_type::<T>(N));
        builder.split(Op::Load, ids([variable]))
    }

    /// Declares a scalar or vector output, and writes it.
    pub fn write<T: Scalar>(self, builder: &Builder, lanes: &[Value<T>]) {
        let kind = builder.vector_type::<T>(lanes.len());
        let variable = self.declare(builder, StorageClass::Output, kind);
        builder.effect(Op::Store, None, ids([variable, builder.join(lanes)]));
    }

    /// Declares an output that is an array, and writes it.
    pub fn write_array<T: Scalar>(self, builder: &Builder, elements: &[Value<T>]) {
        let scalar = builder.vector_type::<T>(1);
        let kind = builder.array_type(scalar, elements.len() as u32);
        let variable = self.declare(builder, StorageClass::Output, kind);
        let pointer_type = builder.pointer_type(StorageClass::Output, scalar);
        for (index, value) in (0u32..).zip(elements) {
            let path = ids([variable, builder.constant(index).id()]);
            let pointer = builder.compute(Op::AccessChain, pointer_type, path);
            builder.effect(Op::Store, None, ids([pointer, value.id()]));
        }
    }
}

/// The numbers of the set bits, from the lowest.
pub fn set_bits(mask: impl Into<u32>) -> impl Iterator<Item = u8> {
    let mask = mask.into();
    (0..16).filter(move |bit| mask >> bit & 1 != 0)
}

/// The mask shows the driver that no offset wraps, so that it folds them into its loads.
fn start_in_vectors(bytes: Uint<'_>) -> Uint<'_> {
    (bytes & ((abi::WINDOW_VECTORS - 1) << 4)) >> 4
}
