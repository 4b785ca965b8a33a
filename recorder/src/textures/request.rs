//! What a fetch constant and an instruction ask of the cache.

use xenos_emu_gpu::texture::{Dimension, Sign, Swizzle, TextureFetch};
use xenos_shader_xlate::abi::{TextureBinding, TextureShape};

use super::host_format::Needs;
use super::image::Plan;
use super::sampler::{SamplerKey, border_of};
use crate::gpu::Gpu;
use crate::settings::TextureGamma;

/// Bindings with the same key share an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Guest(GuestKey),
    /// One texel that holds only the zeros and ones of a swizzle.
    Null {
        volume: bool,
        ones: [bool; 4],
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct GuestKey {
    pub storage: TextureFetch,
    pub needs: Needs,
    pub form: Form,
}

/// How the guest's texels are arranged in the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Form {
    /// As the guest has them.
    Whole,
    /// Only the first slice of a volume, for a 2D instruction.
    FirstSlice,
    /// The base level of a long 1D texture, cut into rows.
    Folded,
}

pub(super) struct Request {
    pub key: Key,
    pub shape: TextureShape,
    pub view_swizzle: [Swizzle; 4],
    sampler: SamplerKey,
    fetch: TextureFetch,
}

impl Request {
    pub fn of(gpu: &Gpu, fetch: TextureFetch, binding: TextureBinding) -> Self {
        let (storage, shape) = (fetch.storage(), TextureShape::of(&fetch, binding));
        // Titles bind these on purpose, so they are not worth a warning.
        let is_absent = storage.base_page() == 0 && storage.mip_page() == 0;
        if is_absent || (shape == TextureShape::Cube && fetch.dimension() != Dimension::Cube) {
            return Self::null(fetch, binding);
        }
        let form = match (shape, fetch.dimension()) {
            (TextureShape::Folded, _) => Form::Folded,
            (TextureShape::Flat, Dimension::D3) => Form::FirstSlice,
            _ => Form::Whole,
        };
        let filtered = binding.override_filters(fetch);
        let (swizzle, border) = (fetch.swizzle(), border_of(&filtered).unwrap_or_default());
        // Vulkan swizzles only a border that is all 0 or all 1, and has no border component that
        // the format lacks. For any other, the texels and the border are swizzled beforehand.
        let read = || swizzle.iter().filter_map(|source| Some(border[source.component()?]));
        let plain_border = [0, 2].into_iter().find(|&plain| read().all(|value| value == plain));
        let plain_border = plain_border.filter(|_| gpu.device.capabilities().view_swizzle);
        let (view_swizzle, border) = match plain_border {
            Some(plain) => (swizzle, [plain; 4]),
            None => {
                let lane =
                    |s: Swizzle| s.component().map_or(2 * u8::from(s.is_one()), |c| border[c]);
                (Swizzle::IDENTITY, swizzle.map(lane))
            }
        };
        let needs = Needs {
            swizzle: plain_border.is_none().then_some(swizzle),
            decompressed: form == Form::Folded,
            srgb: gpu.settings.texture_gamma == TextureGamma::Fast
                && plain_border.is_some()
                && has_gamma_as_srgb_does(&fetch),
            ..Needs::of(&fetch)
        };
        let sampler = SamplerKey::of(&filtered, border, gpu.settings.anisotropy.0);
        let key = Key::Guest(GuestKey { storage, needs, form });
        Self { key, shape, view_swizzle, sampler, fetch }
    }

    /// A texture that reads as zero, except for the ones of the swizzle.
    pub fn null(fetch: TextureFetch, binding: TextureBinding) -> Self {
        let shape = TextureShape::of(&fetch, binding);
        let ones = fetch.swizzle().map(|source| source.is_one() && fetch.is_texture());
        Self {
            key: Key::Null { volume: shape == TextureShape::Volume, ones },
            shape,
            view_swizzle: Swizzle::IDENTITY,
            sampler: SamplerKey::default(),
            fetch: fetch.with_signs([Sign::Unsigned; 4]),
        }
    }

    pub fn sampler_for(&self, plan: &Plan) -> SamplerKey {
        if plan.filterable { self.sampler } else { self.sampler.unfiltered() }
    }

    /// The constant without what the image already does for the shader.
    pub fn as_the_shader_sees(&self, plan: &Plan) -> TextureFetch {
        if plan.host.srgb { self.fetch.with_signs([Sign::Unsigned; 4]) } else { self.fetch }
    }
}

/// An sRGB format takes the curve in x, y and z, and never in w.
fn has_gamma_as_srgb_does(fetch: &TextureFetch) -> bool {
    let [x, y, z, w] = fetch.signs();
    let reads_w = fetch.swizzle().contains(&Swizzle::W);
    let w_is_linear = w == Sign::Unsigned && fetch.format().info().components() == 4;
    [x, y, z] == [Sign::Gamma; 3] && (w_is_linear || !reads_w) && !fetch.integer()
}
