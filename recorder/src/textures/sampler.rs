//! Host samplers: one for each distinct way of filtering and wrapping.

use ahash::HashMap;
use xenos_emu_gpu::texture::{Clamp, Dimension, Filter, TextureFetch};
use xenos_submitter::vk::{self, SamplerAddressMode as Mode};
use xenos_submitter::{Device, Sampler, TextureTable};

use crate::Result;
use crate::gpu::Gpu;

/// Every device with custom border colours allows this many samplers that have one.
const MAX_CUSTOM_BORDERS: usize = 32;

/// A border colour, each component in halves.
pub(super) type Border = [u8; 4];

/// What a sampler does. Fields that cannot matter are zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct SamplerKey {
    modes: [Mode; 3],
    magnify_linear: bool,
    minify_linear: bool,
    mip_linear: bool,
    one_level: bool,
    min_level: u8,
    /// 0 where it is off.
    anisotropy: u8,
    border: Border,
}

/// The border's colour before the swizzle, if any axis reaches it.
pub(super) fn border_of(fetch: &TextureFetch) -> Option<Border> {
    modes_of(fetch).contains(&Mode::CLAMP_TO_BORDER).then(|| fetch.border_halves())
}

/// Shaders find the layers of a stack, and move coordinates for the modes that Vulkan lacks.
fn modes_of(fetch: &TextureFetch) -> [Mode; 3] {
    let clamps = fetch.host_clamps();
    std::array::from_fn(|axis| match clamps[axis] {
        _ if axis == 2 && fetch.dimension() != Dimension::D3 => Mode::CLAMP_TO_EDGE,
        Clamp::Repeat => Mode::REPEAT,
        Clamp::MirroredRepeat => Mode::MIRRORED_REPEAT,
        Clamp::Edge => Mode::CLAMP_TO_EDGE,
        Clamp::MirrorOnceEdge => Mode::MIRROR_CLAMP_TO_EDGE,
        Clamp::Halfway | Clamp::MirrorOnceHalfway | Clamp::Border | Clamp::MirrorOnceBorder => {
            Mode::CLAMP_TO_BORDER
        }
    })
}

impl SamplerKey {
    /// The sampler for a constant that already has its instruction's filters.
    pub fn of(fetch: &TextureFetch, border: Border, forced_anisotropy: u32) -> Self {
        let levels = fetch.levels();
        let one_level = fetch.mip_filter() == Filter::BaseMap;
        let [magnify, minify, mip] = [fetch.mag_filter(), fetch.min_filter(), fetch.mip_filter()]
            .map(|filter| filter == Filter::Linear);
        let can_be_forced = magnify && minify && !one_level && levels.max > levels.min;
        let anisotropy = match forced_anisotropy {
            1.. if can_be_forced => forced_anisotropy,
            _ => fetch.anisotropy().ratio().unwrap_or(0),
        };
        Self {
            modes: modes_of(fetch),
            magnify_linear: magnify || anisotropy > 0,
            minify_linear: minify || anisotropy > 0,
            mip_linear: mip,
            one_level,
            // The base map is level 0 wherever that exists, whatever the least level is.
            min_level: if one_level && levels.first == 0 { 0 } else { levels.min as u8 },
            anisotropy: anisotropy as u8,
            border,
        }
    }

    /// The same for a format that the device cannot filter.
    pub fn unfiltered(self) -> Self {
        Self {
            magnify_linear: false,
            minify_linear: false,
            mip_linear: false,
            anisotropy: 0,
            ..self
        }
    }

    fn create(&self, device: &std::sync::Arc<Device>, custom_border: bool) -> Result<Sampler> {
        let filter = |linear| if linear { vk::Filter::LINEAR } else { vk::Filter::NEAREST };
        let min_lod = f32::from(self.min_level);
        let mut info = vk::SamplerCreateInfo::default()
            // Direct3D 9 does not filter across the faces of a cube.
            .flags(vk::SamplerCreateFlags::NON_SEAMLESS_CUBE_MAP_EXT)
            .mag_filter(filter(self.magnify_linear))
            .min_filter(filter(self.minify_linear))
            .mipmap_mode(match self.mip_linear {
                true => vk::SamplerMipmapMode::LINEAR,
                false => vk::SamplerMipmapMode::NEAREST,
            })
            .address_mode_u(self.modes[0])
            .address_mode_v(self.modes[1])
            .address_mode_w(self.modes[2])
            .anisotropy_enable(self.anisotropy > 0)
            .max_anisotropy(self.anisotropy.into())
            .min_lod(min_lod)
            // A quarter of a level still rounds to the first, yet lets the texture be minified.
            .max_lod(if self.one_level { min_lod + 0.25 } else { vk::LOD_CLAMP_NONE })
            .border_color(self.nearest_border().1);
        let color = vk::ClearColorValue { float32: self.border.map(|n| f32::from(n) / 2.0) };
        let mut custom =
            vk::SamplerCustomBorderColorCreateInfoEXT::default().custom_border_color(color);
        if custom_border {
            info = info.border_color(vk::BorderColor::FLOAT_CUSTOM_EXT).push_next(&mut custom);
        }
        Ok(Sampler::new(device, &info)?)
    }

    fn nearest_border(&self) -> (Border, vk::BorderColor) {
        match self.border {
            [2, 2, 2, _] => ([2; 4], vk::BorderColor::FLOAT_OPAQUE_WHITE),
            [.., 2] => ([0, 0, 0, 2], vk::BorderColor::FLOAT_OPAQUE_BLACK),
            _ => ([0; 4], vk::BorderColor::FLOAT_TRANSPARENT_BLACK),
        }
    }
}

#[derive(Default)]
pub(super) struct Samplers {
    /// Their numbers in the table.
    samplers: HashMap<SamplerKey, u32>,
    custom_borders: usize,
}

impl Samplers {
    pub fn has_room_for(&self, gpu: &Gpu, key: SamplerKey) -> bool {
        self.samplers.len() < gpu.device.capabilities().max_samplers as usize
            || self.samplers.contains_key(&key)
    }

    pub fn clear(&mut self, table: &mut TextureTable) {
        *self = Self::default();
        table.remove_samplers();
    }

    pub fn get(&mut self, gpu: &Gpu, table: &mut TextureTable, key: SamplerKey) -> Result<u32> {
        if let Some(&sampler) = self.samplers.get(&key) {
            return Ok(sampler);
        }
        let custom_border = key.nearest_border().0 != key.border
            && gpu.device.capabilities().custom_border
            && self.custom_borders < MAX_CUSTOM_BORDERS;
        let sampler = table.add_sampler(key.create(&gpu.device, custom_border)?);
        self.custom_borders += usize::from(custom_border);
        self.samplers.insert(key, sampler);
        Ok(sampler)
    }
}
