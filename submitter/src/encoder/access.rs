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
    Sampled,
    Storage,
    ColorTarget,
    DepthTarget,
    CopySource,
    CopyDestination,
}

impl ImageUse {
    pub fn writes(self) -> bool {
        !matches!(self, Self::Sampled | Self::CopySource)
    }

    pub fn layout(self) -> Layout {
        match self {
            Self::Undefined => Layout::UNDEFINED,
            Self::Sampled => Layout::SHADER_READ_ONLY_OPTIMAL,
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
            Self::Sampled => {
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

    /// What later work must wait for.
    pub fn scope(&self) -> Scope {
        let (stages, writes) = match self.user {
            User::Copy => (Stage::TRANSFER, Flags::TRANSFER_WRITE),
            User::Dispatch => (Stage::COMPUTE_SHADER, Flags::SHADER_WRITE),
            User::Draw => {
                (Stage::INDEX_INPUT | GraphicsStage::all_pipeline_flags(), Flags::SHADER_WRITE)
            }
        };
        Scope { stages, access: if self.access == Access::Write { writes } else { Flags::NONE } }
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
