//! The views and samplers that draws can name by number.

use std::collections::VecDeque;
use std::sync::Arc;

use ash::vk::{self, DescriptorType as Type};

use super::binding::{allocate_set, sampled_image};
use super::layout::{IMAGES_BINDING, SAMPLERS_BINDING};
use crate::device::Owned;
use crate::{
    BINDLESS_IMAGES, BINDLESS_SAMPLERS, Device, Error, Fault, ImageView, Result, Sampler, Serial,
};

/// A texture of a draw, as places in a [`TextureTable`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TextureHandle {
    /// From [`TextureTable::add_view`].
    pub view: u32,
    /// From [`TextureTable::add_sampler`].
    pub sampler: u32,
}

/// Numbered objects. A number is given out again only when the GPU has finished with it.
struct Places<T> {
    objects: Vec<Option<T>>,
    /// Each with the last submission that may use it, oldest first.
    vacant: VecDeque<(Serial, u32)>,
    capacity: u32,
}

impl<T> Places<T> {
    fn new(capacity: u32) -> Self {
        Self { objects: Vec::new(), vacant: VecDeque::new(), capacity }
    }

    fn add(&mut self, device: &Device, object: T) -> Result<u32> {
        let place = match self.vacant.front() {
            Some(&(used, place)) if used <= device.completed() => {
                self.vacant.pop_front();
                place
            }
            _ if self.objects.len() < self.capacity as usize => {
                self.objects.push(None);
                self.objects.len() as u32 - 1
            }
            _ => return Err(Error::OutOfMemory("adding to the table of textures")),
        };
        self.objects[place as usize] = Some(object);
        Ok(place)
    }

    fn remove(&mut self, device: &Device, place: u32) {
        if self.objects[place as usize].take().is_some() {
            self.vacant.push_back((device.timeline.recording(), place));
        }
    }

    #[inline]
    fn get(&self, place: u32) -> &T {
        self.objects[place as usize].as_ref().expect("a number is not used after its removal")
    }
}

/// Set 1 of a draw's layout.
///
/// With [`bindless_textures`](crate::Capabilities::bindless_textures), binding 0 is an array of
/// the views and binding 1 an array of the samplers, which shaders index with a [`TextureHandle`].
/// Without, each stage has [`MAX_STAGE_TEXTURES`](crate::MAX_STAGE_TEXTURES) binding numbers in
/// turn, for the combined image samplers that `Encoder::bind_textures` puts there.
pub struct TextureTable {
    device: Arc<Device>,
    views: Places<ImageView>,
    samplers: Places<Sampler>,
    bindless: Option<(vk::DescriptorSet, Owned<vk::DescriptorPool>)>,
}

impl TextureTable {
    /// An empty table.
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let bindless = device.capabilities().bindless_textures.then(|| bindless_set(device));
        Ok(Self {
            device: device.clone(),
            views: Places::new(BINDLESS_IMAGES),
            samplers: Places::new(BINDLESS_SAMPLERS),
            bindless: bindless.transpose()?,
        })
    }

    /// Keeps a view that can be sampled, and returns its number. A full table is out of memory.
    pub fn add_view(&mut self, view: ImageView) -> Result<u32> {
        let info = sampled_image(view.raw(), vk::Sampler::null());
        let place = self.views.add(&self.device, view)?;
        self.write(IMAGES_BINDING, Type::SAMPLED_IMAGE, place, info);
        Ok(place)
    }

    /// The same for a sampler.
    pub fn add_sampler(&mut self, sampler: Sampler) -> Result<u32> {
        let info = vk::DescriptorImageInfo::default().sampler(sampler.raw());
        let place = self.samplers.add(&self.device, sampler)?;
        self.write(SAMPLERS_BINDING, Type::SAMPLER, place, info);
        Ok(place)
    }

    /// Lets go of a view. The draws recorded so far can still use it.
    pub fn remove_view(&mut self, place: u32) {
        self.views.remove(&self.device, place);
    }

    /// The same for a sampler.
    pub fn remove_sampler(&mut self, place: u32) {
        self.samplers.remove(&self.device, place);
    }

    /// The view with this number.
    pub fn view(&self, place: u32) -> &ImageView {
        self.views.get(place)
    }

    #[inline]
    pub(crate) fn bindless_set(&self) -> Option<vk::DescriptorSet> {
        self.bindless.as_ref().map(|(set, _)| *set)
    }

    #[inline]
    pub(crate) fn descriptor(&self, texture: TextureHandle) -> vk::DescriptorImageInfo {
        sampled_image(self.views.get(texture.view).raw(), self.samplers.get(texture.sampler).raw())
    }

    fn write(&self, binding: u32, kind: Type, place: u32, info: vk::DescriptorImageInfo) {
        let Some(set) = self.bindless_set() else { return };
        let write = vk::WriteDescriptorSet::default().dst_set(set).dst_binding(binding);
        let write = write.dst_array_element(place).descriptor_type(kind);
        // SAFETY: the binding may be updated while it is bound, and no draw in flight uses `place`.
        unsafe { self.device.raw().update_descriptor_sets(&[write.image_info(&[info])], &[]) };
    }
}

fn bindless_set(device: &Arc<Device>) -> Result<(vk::DescriptorSet, Owned<vk::DescriptorPool>)> {
    let sizes = [(Type::SAMPLED_IMAGE, BINDLESS_IMAGES), (Type::SAMPLER, BINDLESS_SAMPLERS)]
        .map(|(ty, descriptor_count)| vk::DescriptorPoolSize { ty, descriptor_count });
    let info = vk::DescriptorPoolCreateInfo::default()
        .flags(vk::DescriptorPoolCreateFlags::UPDATE_AFTER_BIND)
        .max_sets(1)
        .pool_sizes(&sizes);
    let pool =
        Owned::create(device, Fault::DescriptorMemory, "creating a descriptor pool", |raw| {
            // SAFETY: the capability vouches for the counts.
            unsafe { raw.create_descriptor_pool(&info, None) }
        })?;
    Ok((allocate_set(&pool, device.texture_set_layout()?)?, pool))
}
