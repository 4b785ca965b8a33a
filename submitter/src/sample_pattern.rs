//! Where a pixel's samples lie, on a device that lets that be chosen.

use std::marker::PhantomData;

use ash::vk::{self, TaggedStructure};

/// The places of two or four samples, the same in every pixel. Pipelines and barriers point into
/// it, so it lives in a static. Using one needs
/// [`sample_locations`](crate::Capabilities::sample_locations).
#[derive(Debug)]
pub struct SamplePattern {
    pub(crate) info: vk::SampleLocationsInfoEXT<'static>,
    locations: &'static [vk::SampleLocationEXT],
}

impl SamplePattern {
    /// `locations` are in eighths of a pixel at the finest, from 0 to 7/8.
    pub const fn new(locations: &'static [vk::SampleLocationEXT]) -> Self {
        let info = vk::SampleLocationsInfoEXT {
            s_type: vk::SampleLocationsInfoEXT::STRUCTURE_TYPE,
            p_next: std::ptr::null(),
            sample_locations_per_pixel: vk::SampleCountFlags::from_raw(locations.len() as u32),
            sample_location_grid_size: vk::Extent2D { width: 1, height: 1 },
            sample_locations_count: locations.len() as u32,
            p_sample_locations: locations.as_ptr(),
            _marker: PhantomData,
        };
        Self { info, locations }
    }

    /// The place of each sample, from the pixel's top left corner.
    pub fn locations(&self) -> &'static [vk::SampleLocationEXT] {
        self.locations
    }
}

impl PartialEq for SamplePattern {
    fn eq(&self, other: &Self) -> bool {
        let bits = |it: &vk::SampleLocationEXT| [it.x, it.y].map(f32::to_bits);
        self.locations.iter().map(bits).eq(other.locations.iter().map(bits))
    }
}

impl Eq for SamplePattern {}
