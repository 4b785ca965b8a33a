//! Descriptor sets for one submission, where descriptors are neither pushed nor bindless.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use ahash::AHashMap;
use ash::vk;

use crate::device::Owned;
use crate::error::During;
use crate::pipeline::{descriptor_pool, first_texture_binding};
use crate::stream::Span;
use crate::{BindingKind, Device, GraphicsStage, MAX_STAGE_TEXTURES, Result};

const SETS_IN_POOL: u32 = 512;
const DESCRIPTORS_IN_POOL: u32 = 8192;

const KINDS: &[BindingKind] = &[
    BindingKind::SampledImage,
    BindingKind::StorageImage,
    BindingKind::Texture,
    BindingKind::StorageBuffer,
    BindingKind::UniformTexelBuffer,
    BindingKind::StorageTexelBuffer,
];

/// A set of textures that has been written in this submission.
struct Written {
    set: vk::DescriptorSet,
    textures: Span,
}

pub(super) struct SetAllocator {
    device: Arc<Device>,
    pools: Vec<Owned<vk::DescriptorPool>>,
    /// The first pool that may have room.
    current: usize,
    written: AHashMap<(vk::DescriptorSetLayout, [u8; GraphicsStage::COUNT], u64), Written>,
}

impl SetAllocator {
    pub fn new(device: &Arc<Device>) -> Self {
        Self { device: device.clone(), pools: Vec::new(), current: 0, written: AHashMap::new() }
    }

    /// Frees every set. The submission that used them is complete.
    pub fn reset(&mut self) -> Result<()> {
        for pool in self.pools.iter().take(self.current + 1) {
            // SAFETY: the GPU has finished with the sets, and no other thread has the pool.
            unsafe { self.device.raw().reset_descriptor_pool(pool.raw, Default::default()) }
                .during("resetting a descriptor pool")?;
        }
        self.current = 0;
        self.written.clear();
        Ok(())
    }

    pub fn allocate(&mut self, layout: vk::DescriptorSetLayout) -> Result<vk::DescriptorSet> {
        let (device, layouts) = (self.device.raw(), [layout]);
        loop {
            let is_new = self.current == self.pools.len();
            if is_new {
                self.pools.push(descriptor_pool(
                    &self.device,
                    SETS_IN_POOL,
                    KINDS,
                    DESCRIPTORS_IN_POOL,
                )?);
            }
            let info = vk::DescriptorSetAllocateInfo::default().set_layouts(&layouts);
            let info = info.descriptor_pool(self.pools[self.current].raw);
            let mut set = vk::DescriptorSet::null();
            // SAFETY: one layout gives one set. The wrapper in ash would allocate a vector for it.
            let result = unsafe {
                (device.fp_v1_0().allocate_descriptor_sets)(device.handle(), &info, &mut set)
            };
            match result {
                vk::Result::ERROR_OUT_OF_POOL_MEMORY | vk::Result::ERROR_FRAGMENTED_POOL
                    if !is_new =>
                {
                    self.current += 1;
                }
                result => {
                    return result.result_with_success(set).during("allocating a descriptor set");
                }
            }
        }
    }

    /// A set that holds a span of the stream's textures, `counts` for each stage. Equal spans share one.
    pub fn textures(
        &mut self,
        layout: vk::DescriptorSetLayout,
        textures: Span,
        counts: [u8; GraphicsStage::COUNT],
        all: &[vk::DescriptorImageInfo],
    ) -> Result<vk::DescriptorSet> {
        let handles = |span: Span| span.of(all).iter().map(|it| (it.image_view, it.sampler));
        let mut hasher = self.written.hasher().build_hasher();
        handles(textures).for_each(|it| it.hash(&mut hasher));
        let key = (layout, counts, hasher.finish());
        if let Some(known) = self.written.get(&key)
            && handles(known.textures).eq(handles(textures))
        {
            return Ok(known.set);
        }
        let set = self.allocate(layout)?;
        let (mut rest, mut padded) =
            (textures.of(all), [textures.of(all)[0]; MAX_STAGE_TEXTURES as usize]);
        for (stage, count) in GraphicsStage::ALL.into_iter().zip(counts) {
            let mut own;
            (own, rest) = rest.split_at(count.into());
            if self.device.workarounds().write_unused_textures {
                padded[..own.len()].copy_from_slice(own);
                own = &padded[..self.device.capabilities().max_textures as usize];
            }
            if own.is_empty() {
                continue;
            }
            // A write runs on into the next bindings.
            let write = vk::WriteDescriptorSet::default()
                .dst_set(set)
                .dst_binding(first_texture_binding(stage))
                .descriptor_type(vk::DescriptorType::COMBINED_IMAGE_SAMPLER)
                .image_info(own);
            // SAFETY: the set is new, and its layout has a binding for each texture.
            unsafe { self.device.raw().update_descriptor_sets(&[write], &[]) };
        }
        self.written.insert(key, Written { set, textures });
        Ok(set)
    }
}
