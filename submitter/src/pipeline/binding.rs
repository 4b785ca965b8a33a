//! What shaders are given, and the descriptors that say so.

use std::slice;
use std::sync::Arc;

use ash::vk::{self, DescriptorType as Type};

use crate::device::Owned;
use crate::error::During;
use crate::{BufferRange, BufferView, Device, Fault, ImageView, Result};

/// The type of one binding in a layout. Bindings are numbered from 0, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BindingKind {
    /// For [`Binding::SampledImage`].
    SampledImage,
    /// For [`Binding::StorageImage`].
    StorageImage,
    /// For a texture of a draw, where textures are not bindless.
    Texture,
    /// For [`Binding::ReadBuffer`] and [`Binding::WriteBuffer`].
    StorageBuffer,
    /// For [`Binding::DynamicUniformBuffer`].
    DynamicUniformBuffer,
    /// For [`Binding::UniformTexelBuffer`].
    UniformTexelBuffer,
    /// For [`Binding::StorageTexelBuffer`].
    StorageTexelBuffer,
}

impl BindingKind {
    pub(crate) fn descriptor_type(self) -> Type {
        match self {
            Self::SampledImage => Type::SAMPLED_IMAGE,
            Self::StorageImage => Type::STORAGE_IMAGE,
            Self::Texture => Type::COMBINED_IMAGE_SAMPLER,
            Self::StorageBuffer => Type::STORAGE_BUFFER,
            Self::DynamicUniformBuffer => Type::UNIFORM_BUFFER_DYNAMIC,
            Self::UniformTexelBuffer => Type::UNIFORM_TEXEL_BUFFER,
            Self::StorageTexelBuffer => Type::STORAGE_TEXEL_BUFFER,
        }
    }
}

/// A resource and how a shader uses it: both its descriptor and its hazard.
#[derive(Clone, Copy)]
pub enum Binding<'a> {
    /// An image that is read.
    SampledImage(&'a ImageView),
    /// An image that is written, and perhaps read.
    StorageImage(&'a ImageView),
    /// A storage buffer that is only read.
    ReadBuffer(BufferRange<'a>),
    /// A storage buffer that is written, and perhaps read.
    WriteBuffer(BufferRange<'a>),
    /// A window that `Encoder::bind_set` moves. Only a [`DescriptorSet`] can have one.
    DynamicUniformBuffer(BufferRange<'a>),
    /// Texels that are read.
    UniformTexelBuffer(&'a BufferView),
    /// Texels that are written, and perhaps read.
    StorageTexelBuffer(&'a BufferView),
}

impl Binding<'_> {
    /// The type of binding that takes it.
    pub fn kind(&self) -> BindingKind {
        match self {
            Self::SampledImage(_) => BindingKind::SampledImage,
            Self::StorageImage(_) => BindingKind::StorageImage,
            Self::ReadBuffer(_) | Self::WriteBuffer(_) => BindingKind::StorageBuffer,
            Self::DynamicUniformBuffer(_) => BindingKind::DynamicUniformBuffer,
            Self::UniformTexelBuffer(_) => BindingKind::UniformTexelBuffer,
            Self::StorageTexelBuffer(_) => BindingKind::StorageTexelBuffer,
        }
    }

    /// A reference that keeps the resource from being destroyed.
    fn keep(&self) -> Box<dyn Send + Sync> {
        match *self {
            Self::SampledImage(view) | Self::StorageImage(view) => Box::new(view.clone()),
            Self::ReadBuffer(range)
            | Self::WriteBuffer(range)
            | Self::DynamicUniformBuffer(range) => Box::new(range.buffer.clone()),
            Self::UniformTexelBuffer(view) | Self::StorageTexelBuffer(view) => {
                Box::new(view.clone())
            }
        }
    }

    pub(crate) fn descriptor(&self) -> Descriptor {
        let resource = match *self {
            Self::SampledImage(view) => {
                Resource::Image(sampled_image(view.raw(), vk::Sampler::null()))
            }
            Self::StorageImage(view) => Resource::Image(vk::DescriptorImageInfo {
                sampler: vk::Sampler::null(),
                image_view: view.raw(),
                image_layout: vk::ImageLayout::GENERAL,
            }),
            Self::ReadBuffer(range)
            | Self::WriteBuffer(range)
            | Self::DynamicUniformBuffer(range) => Resource::Buffer(vk::DescriptorBufferInfo {
                buffer: range.buffer.raw(),
                offset: range.offset,
                range: range.size,
            }),
            Self::UniformTexelBuffer(view) | Self::StorageTexelBuffer(view) => {
                Resource::Texels(view.raw())
            }
        };
        Descriptor { kind: self.kind().descriptor_type(), resource }
    }
}

#[inline]
pub(super) fn sampled_image(
    image_view: vk::ImageView,
    sampler: vk::Sampler,
) -> vk::DescriptorImageInfo {
    let image_layout = vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL;
    vk::DescriptorImageInfo { sampler, image_view, image_layout }
}

/// A binding as a stream keeps it.
pub(crate) struct Descriptor {
    kind: Type,
    resource: Resource,
}

enum Resource {
    Image(vk::DescriptorImageInfo),
    Buffer(vk::DescriptorBufferInfo),
    Texels(vk::BufferView),
}

impl Descriptor {
    pub fn write(&self, set: vk::DescriptorSet, binding: usize) -> vk::WriteDescriptorSet<'_> {
        let write = vk::WriteDescriptorSet::default().dst_set(set).dst_binding(binding as u32);
        let write = write.descriptor_type(self.kind);
        match &self.resource {
            Resource::Image(image) => write.image_info(slice::from_ref(image)),
            Resource::Buffer(buffer) => write.buffer_info(slice::from_ref(buffer)),
            Resource::Texels(view) => write.texel_buffer_view(slice::from_ref(view)),
        }
    }
}

/// Makes a pool for `sets` sets, with `each` descriptors for each entry of `kinds`.
pub(crate) fn descriptor_pool(
    device: &Arc<Device>,
    sets: u32,
    kinds: &[BindingKind],
    each: u32,
) -> Result<Owned<vk::DescriptorPool>> {
    let size = |kind: &BindingKind| vk::DescriptorPoolSize {
        ty: kind.descriptor_type(),
        descriptor_count: each,
    };
    let sizes: Vec<_> = kinds.iter().map(size).collect();
    let info = vk::DescriptorPoolCreateInfo::default().max_sets(sets).pool_sizes(&sizes);
    Owned::create(device, Fault::DescriptorMemory, "creating a descriptor pool", |raw| {
        // SAFETY: no count is zero.
        unsafe { raw.create_descriptor_pool(&info, None) }
    })
}

/// Takes the one set that `pool` was sized for.
pub(super) fn allocate_set(
    pool: &Owned<vk::DescriptorPool>,
    layout: vk::DescriptorSetLayout,
) -> Result<vk::DescriptorSet> {
    let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool.raw);
    // SAFETY: the layout is the device's, and no other thread has the pool.
    let sets = unsafe { pool.device.raw().allocate_descriptor_sets(&info.set_layouts(&[layout])) };
    Ok(sets.during("allocating a descriptor set")?[0])
}

/// The set that all draws share, written once. It keeps its resources, whose hazards are declared
/// with `Encoder::use_buffer`.
pub struct DescriptorSet {
    pub(crate) raw: vk::DescriptorSet,
    pub(crate) is_dynamic: bool,
    _pool: Owned<vk::DescriptorPool>,
    _resources: Vec<Box<dyn Send + Sync>>,
}

impl DescriptorSet {
    /// Makes set 0 of the `Device::draw_layout` whose shared kinds are those of `bindings`.
    pub fn new(device: &Arc<Device>, bindings: &[Binding<'_>]) -> Result<Self> {
        let kinds: Vec<_> = bindings.iter().map(Binding::kind).collect();
        let pool = descriptor_pool(device, 1, &kinds, 1)?;
        let raw = allocate_set(&pool, device.shared_set_layout(&kinds)?)?;
        let descriptors: Vec<_> = bindings.iter().map(Binding::descriptor).collect();
        let writes: Vec<_> =
            descriptors.iter().enumerate().map(|(binding, it)| it.write(raw, binding)).collect();
        // SAFETY: the set is not in use, and its layout was made from these bindings.
        unsafe { device.raw().update_descriptor_sets(&writes, &[]) };
        Ok(Self {
            raw,
            is_dynamic: kinds.contains(&BindingKind::DynamicUniformBuffer),
            _pool: pool,
            _resources: bindings.iter().map(Binding::keep).collect(),
        })
    }
}
