//! The views and samplers that draws can name by number.

use std::collections::VecDeque;
use std::sync::Arc;

use ash::vk::{self, DescriptorType as Type};

use super::binding::{allocate_set, sampled_image};
use crate::device::Owned;
use crate::{BINDLESS_TEXTURES, Device, Error, Fault, ImageView, Result, Sampler, Serial};

/// A view and a sampler, as their place in a [`TextureTable`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TextureHandle(pub u32);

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

    fn remove(&mut self, device: &Device, place: u32) -> Option<T> {
        let object = self.objects[place as usize].take()?;
        self.vacant.push_back((device.timeline.recording(), place));
        Some(object)
    }

    #[inline]
    fn get(&self, place: u32) -> &T {
        self.objects[place as usize].as_ref().expect("a number is not used after its removal")
    }
}

/// Set 1 of a draw's layout.
///
/// With [`bindless_textures`](crate::Capabilities::bindless_textures), binding 0 is an array of
/// combined image samplers, which shaders index with a [`TextureHandle`]. Separate arrays would
/// cost them two look-ups, which on NVK are ten instructions each.
/// Without, each stage has [`MAX_STAGE_TEXTURES`](crate::MAX_STAGE_TEXTURES) binding numbers in
/// turn, for the combined image samplers that `Encoder::bind_textures` puts there.
pub struct TextureTable {
    device: Arc<Device>,
    /// Each with the samplers that it has been combined with.
    views: Places<(ImageView, Vec<(u32, TextureHandle)>)>,
    samplers: Vec<Sampler>,
    /// The view and the sampler of each handle.
    textures: Places<[u32; 2]>,
    bindless: Option<(vk::DescriptorSet, Owned<vk::DescriptorPool>)>,
}

impl TextureTable {
    /// An empty table.
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let bindless = device.capabilities().bindless_textures.then(|| bindless_set(device));
        Ok(Self {
            device: device.clone(),
            views: Places::new(BINDLESS_TEXTURES),
            samplers: Vec::new(),
            textures: Places::new(BINDLESS_TEXTURES),
            bindless: bindless.transpose()?,
        })
    }

    /// Keeps a view that can be sampled, and returns its number. A full table is out of memory.
    pub fn add_view(&mut self, view: ImageView) -> Result<u32> {
        self.views.add(&self.device, (view, Vec::new()))
    }

    /// Keeps a sampler, and returns its number.
    pub fn add_sampler(&mut self, sampler: Sampler) -> u32 {
        self.samplers.push(sampler);
        self.samplers.len() as u32 - 1
    }

    /// The handle of a view with a sampler. It lasts until either is removed.
    pub fn combine(&mut self, view: u32, sampler: u32) -> Result<TextureHandle> {
        if let Some(&(_, handle)) = self.views.get(view).1.iter().find(|it| it.0 == sampler) {
            return Ok(handle);
        }
        let handle = TextureHandle(self.textures.add(&self.device, [view, sampler])?);
        self.views.objects[view as usize].iter_mut().for_each(|it| it.1.push((sampler, handle)));
        self.write(handle);
        Ok(handle)
    }

    /// Lets go of a view. The draws recorded so far can still use it.
    pub fn remove_view(&mut self, place: u32) {
        for (_, handle) in self.views.remove(&self.device, place).into_iter().flat_map(|it| it.1) {
            self.textures.remove(&self.device, handle.0);
        }
    }

    /// The same for every sampler.
    pub fn remove_samplers(&mut self) {
        for (_, handle) in self.views.objects.iter_mut().flatten().flat_map(|it| it.1.drain(..)) {
            self.textures.remove(&self.device, handle.0);
        }
        self.samplers.clear();
    }

    /// The view of a handle.
    #[inline]
    pub fn view(&self, texture: TextureHandle) -> &ImageView {
        &self.views.get(self.textures.get(texture.0)[0]).0
    }

    #[inline]
    pub(crate) fn bindless_set(&self) -> Option<vk::DescriptorSet> {
        self.bindless.as_ref().map(|(set, _)| *set)
    }

    #[inline]
    pub(crate) fn descriptor(&self, texture: TextureHandle) -> vk::DescriptorImageInfo {
        let sampler = &self.samplers[self.textures.get(texture.0)[1] as usize];
        sampled_image(self.view(texture).raw(), sampler.raw())
    }

    fn write(&self, texture: TextureHandle) {
        let Some(set) = self.bindless_set() else { return };
        let info = self.descriptor(texture);
        let write = vk::WriteDescriptorSet::default().dst_set(set).dst_array_element(texture.0);
        let write = write.descriptor_type(Type::COMBINED_IMAGE_SAMPLER);
        // SAFETY: the binding may be updated while it is bound, and no draw in flight uses this place.
        unsafe { self.device.raw().update_descriptor_sets(&[write.image_info(&[info])], &[]) };
    }
}

fn bindless_set(device: &Arc<Device>) -> Result<(vk::DescriptorSet, Owned<vk::DescriptorPool>)> {
    let (ty, descriptor_count) = (Type::COMBINED_IMAGE_SAMPLER, BINDLESS_TEXTURES);
    let sizes = [vk::DescriptorPoolSize { ty, descriptor_count }];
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
