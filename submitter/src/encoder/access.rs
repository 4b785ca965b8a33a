//! What a piece of work reads and writes.

use ash::vk::{self, AccessFlags2 as Flags, ImageLayout as Layout, PipelineStageFlags2 as Stage};

use super::ranges::Bytes;
use crate::resource::ImageKey;
use crate::{Binding, BufferRange, GraphicsStage, Image, ImageView};

/// Whether work changes a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// It only reads.
    Read,
    /// It writes, and may read.
    Write,
}

/// One side of a barrier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Scope {
    pub stages: Stage,
    pub access: Flags,
}

/// What an image is used for. Each use has its own layout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum ImageUse {
    #[default]
    Undefined,
    /// By fragment and compute shaders, so that no vertex waits for it.
    Sampled,
    /// By any stage.
    SampledByVertices,
    Storage,
    ColorTarget,
    DepthTarget,
    CopySource,
    CopyDestination,
}

impl ImageUse {
    pub fn writes(self) -> bool {
        !matches!(self, Self::Sampled | Self::SampledByVertices | Self::CopySource)
    }

    /// Whether an image that is ready for this use is ready for `other` too.
    pub fn includes(self, other: Self) -> bool {
        self == other || (self, other) == (Self::SampledByVertices, Self::Sampled)
    }

    pub fn layout(self) -> Layout {
        match self {
            Self::Undefined => Layout::UNDEFINED,
            Self::Sampled | Self::SampledByVertices => Layout::SHADER_READ_ONLY_OPTIMAL,
            Self::Storage => Layout::GENERAL,
            Self::ColorTarget => Layout::COLOR_ATTACHMENT_OPTIMAL,
            Self::DepthTarget => Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
            Self::CopySource => Layout::TRANSFER_SRC_OPTIMAL,
            Self::CopyDestination => Layout::TRANSFER_DST_OPTIMAL,
        }
    }

    pub fn scope(self) -> Scope {
        let (stages, access) = match self {
            Self::Undefined => (Stage::NONE, Flags::NONE),
            Self::Sampled => (Stage::FRAGMENT_SHADER | Stage::COMPUTE_SHADER, Flags::SHADER_READ),
            Self::SampledByVertices => {
                (GraphicsStage::all_pipeline_flags() | Stage::COMPUTE_SHADER, Flags::SHADER_READ)
            }
            Self::Storage => (
                Stage::FRAGMENT_SHADER | Stage::COMPUTE_SHADER,
                Flags::SHADER_READ | Flags::SHADER_WRITE,
            ),
            Self::ColorTarget => (
                Stage::COLOR_ATTACHMENT_OUTPUT,
                Flags::COLOR_ATTACHMENT_READ | Flags::COLOR_ATTACHMENT_WRITE,
            ),
            Self::DepthTarget => (
                Stage::EARLY_FRAGMENT_TESTS | Stage::LATE_FRAGMENT_TESTS,
                Flags::DEPTH_STENCIL_ATTACHMENT_READ | Flags::DEPTH_STENCIL_ATTACHMENT_WRITE,
            ),
            Self::CopySource => (Stage::TRANSFER, Flags::TRANSFER_READ),
            Self::CopyDestination => (Stage::TRANSFER, Flags::TRANSFER_WRITE),
        };
        Scope { stages, access }
    }
}

/// Levels and layers of an image, a bit for each. Layers past 64 share bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Parts {
    levels: u64,
    layers: u64,
}

impl Parts {
    pub const ALL: Self = Self { levels: u64::MAX, layers: u64::MAX };

    pub fn new(first_level: u32, levels: u32, first_layer: u32, layers: u32) -> Self {
        let bits = |first, count| (!u64::MAX.unbounded_shl(count)).rotate_left(first);
        Self { levels: bits(first_level, levels), layers: bits(first_layer, layers) }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.levels & other.levels != 0 && self.layers & other.layers != 0
    }

    pub fn union(self, other: Self) -> Self {
        Self { levels: self.levels | other.levels, layers: self.layers | other.layers }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct ImageAccess {
    pub image: ImageKey,
    pub usage: ImageUse,
    pub parts: Parts,
}

impl ImageAccess {
    pub fn whole(image: &Image, usage: ImageUse) -> Self {
        Self { image: image.key, usage, parts: Parts::ALL }
    }

    pub fn view(view: &ImageView, usage: ImageUse) -> Self {
        let desc = view.desc();
        let parts = Parts::new(desc.first_level, desc.levels, desc.first_layer, desc.layers);
        Self { image: view.image().key, usage, parts }
    }

    pub fn target(view: &ImageView) -> Self {
        let is_color = view.image().key.aspects == vk::ImageAspectFlags::COLOR;
        Self::view(view, if is_color { ImageUse::ColorTarget } else { ImageUse::DepthTarget })
    }
}

/// The kinds of work that use buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum User {
    Copy,
    Dispatch,
    Draw,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct BufferAccess {
    pub bytes: Bytes,
    pub access: Access,
    pub user: User,
}

impl BufferAccess {
    #[inline]
    pub fn new(range: BufferRange<'_>, access: Access, user: User) -> Self {
        let (start, end) = (range.offset, range.offset + range.size);
        Self { bytes: Bytes { buffer: range.buffer.id(), start, end }, access, user }
    }

    pub fn conflicts(&self, other: &Self) -> bool {
        self.bytes.overlaps(other.bytes) && [self.access, other.access].contains(&Access::Write)
    }

    pub fn is_written_by_draw(&self) -> bool {
        (self.user, self.access) == (User::Draw, Access::Write)
    }
}

impl User {
    pub fn stages(self) -> Stage {
        match self {
            Self::Copy => Stage::TRANSFER,
            Self::Dispatch => Stage::COMPUTE_SHADER,
            Self::Draw => Stage::INDEX_INPUT | GraphicsStage::all_pipeline_flags(),
        }
    }
}

/// The stages in which some work has used buffers.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct BufferScopes {
    pub reads: Stage,
    pub writes: Scope,
}

impl BufferScopes {
    pub fn add(&mut self, &BufferAccess { access, user, .. }: &BufferAccess) {
        if access == Access::Read {
            return self.reads |= user.stages();
        }
        self.writes.stages |= user.stages();
        self.writes.access |=
            if user == User::Copy { Flags::TRANSFER_WRITE } else { Flags::SHADER_WRITE };
    }
}

/// Everything that one piece of work uses. It uses each image in one way.
#[derive(Default)]
pub(super) struct Accesses {
    pub images: Vec<ImageAccess>,
    pub buffers: Vec<BufferAccess>,
}

impl Accesses {
    pub fn clear(&mut self) {
        self.images.clear();
        self.buffers.clear();
    }

    pub fn add_binding(&mut self, binding: &Binding<'_>, user: User) {
        let mut buffer = |range, access| self.buffers.push(BufferAccess::new(range, access, user));
        match *binding {
            Binding::SampledImage(view) => {
                self.images.push(ImageAccess::view(view, ImageUse::Sampled));
            }
            Binding::StorageImage(view) => {
                self.images.push(ImageAccess::view(view, ImageUse::Storage));
            }
            Binding::ReadBuffer(range) | Binding::DynamicUniformBuffer(range) => {
                buffer(range, Access::Read)
            }
            Binding::WriteBuffer(range) => buffer(range, Access::Write),
            Binding::UniformTexelBuffer(view) => buffer(view.range(), Access::Read),
            Binding::StorageTexelBuffer(view) => buffer(view.range(), Access::Write),
        }
    }
}
