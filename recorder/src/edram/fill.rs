//! The constant that a clear writes, and how another format of the same tiles holds it.

use xenos_emu_gpu::edram::Storage;
use xenos_submitter::ClearValue;
use xenos_submitter::vk::Format;

use super::formats::{HostFormats, depth_range};

/// What a draw writes to every sample of a target, in the guest's terms.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fill {
    /// The pixel shader's result, with its exponent bias.
    Color([f32; 4]),
    /// An aspect without a value is kept.
    DepthStencil { depth: Option<f32>, stencil: Option<u8> },
}

const DEPTH_STEPS: u32 = (1 << 24) - 1;

/// What a clear writes to the host image for a sample of these words.
pub(super) fn clear_value(storage: Storage, words: [u32; 2]) -> ClearValue {
    let value @ [depth, stencil, ..] = storage.decode(words);
    if !storage.is_depth() {
        return ClearValue::Float(value);
    }
    let depth = depth / depth_range(storage) as f32;
    ClearValue::DepthStencil { depth: Some(depth), stencil: Some(stencil as u8) }
}

/// Whether a clear leaves nothing of the samples that it touches.
pub(super) fn overwrites(value: ClearValue) -> bool {
    !matches!(
        value,
        ClearValue::DepthStencil { depth: None, .. }
            | ClearValue::DepthStencil { stencil: None, .. }
    )
}

/// The nearest of `steps` steps from 0 to 1, unless two are about as near.
fn nearest_step(value: f32, steps: u32) -> Option<u32> {
    let scaled = f64::from(value) * f64::from(steps);
    ((scaled - scaled.round()).abs() < 0.48).then_some(scaled.round() as u32)
}

/// The 24-bit fraction of which `depth` is the value.
fn exact_depth(depth: f32) -> Option<u32> {
    let step = (f64::from(depth) * f64::from(DEPTH_STEPS)).round() as u32;
    (Storage::Depth24.decode([step << 8, 0])[0] == depth).then_some(step)
}

/// Whether a 16-bit float holds `value`, as zero or a normal number.
fn is_half(value: f32) -> bool {
    value == 0.0
        || (2f32.powi(-14)..=65504.0).contains(&value.abs())
            && value.to_bits().trailing_zeros() >= 13
}

impl HostFormats {
    /// The clear that leaves the same bits as a draw of `fill`. There is none where the host would
    /// have to round, since drivers round a draw's result and a clear's value differently.
    pub(super) fn clear_for(&self, storage: Storage, fill: Fill) -> Option<ClearValue> {
        let format = self.format(storage);
        let color = match fill {
            Fill::Color(color) => color,
            Fill::DepthStencil { depth, stencil } => {
                let depth = depth.map(|depth| depth / depth_range(storage) as f32);
                let is_exact =
                    |depth| format != Format::D24_UNORM_S8_UINT || exact_depth(depth).is_some();
                return depth
                    .is_none_or(is_exact)
                    .then_some(ClearValue::DepthStencil { depth, stencil });
            }
        };
        let color: [f32; 4] = std::array::from_fn(|lane| match storage {
            Storage::Float7e3 if lane < 3 => color[lane].clamp(0.0, 31.875),
            Storage::Fixed16x2 | Storage::Fixed16x4 => color[lane].clamp(-32.0, 32767.0 / 1024.0),
            Storage::Float16x2 | Storage::Float16x4 => color[lane].clamp(-131_008.0, 131_008.0),
            Storage::Float32 | Storage::Float32x2 => color[lane],
            _ => color[lane].clamp(0.0, 1.0),
        });
        let is_exact = |lane: usize| match format {
            Format::R8G8B8A8_UNORM => nearest_step(color[lane], 255).is_some(),
            // Lavapipe's draws take the step below, however near the next is.
            Format::A2B10G10R10_UNORM_PACK32 => {
                let steps = if lane < 3 { 1023.0 } else { 3.0 };
                (color[lane] * steps).round() / steps == color[lane]
            }
            Format::R16G16B16A16_UNORM => nearest_step(color[lane], 65535).is_some(),
            Format::R16G16_SFLOAT | Format::R16G16B16A16_SFLOAT => is_half(color[lane]),
            _ => color[lane].is_normal() || color[lane].to_bits() == 0,
        };
        (0..4).all(is_exact).then_some(ClearValue::Float(color))
    }
}

/// The word that a clear of `storage` writes, for the formats that Direct3D clears others as.
pub(super) fn word_of(storage: Storage, value: ClearValue) -> Option<u32> {
    match (storage, value) {
        (Storage::Depth24, ClearValue::DepthStencil { depth, stencil }) => {
            Some(exact_depth(depth?)? << 8 | u32::from(stencil?))
        }
        (Storage::Rgba8, ClearValue::Float(color)) => {
            color.iter().rev().try_fold(0, |word, &lane| Some(word << 8 | nearest_step(lane, 255)?))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clear_is_refused_where_the_host_would_round() {
        let clear = |storage, red| {
            HostFormats::default().clear_for(storage, Fill::Color([red, 0.0, 0.0, 9.0]))
        };
        assert_eq!(clear(Storage::Rgba8, 0.56), Some(ClearValue::Float([0.56, 0.0, 0.0, 1.0])));
        assert_eq!(
            clear(Storage::Float7e3, 40.0),
            Some(ClearValue::Float([31.875, 0.0, 0.0, 1.0]))
        );
        for (storage, red) in
            [(Storage::Rgba8, 0.5), (Storage::Float7e3, 0.3), (Storage::Float32, f32::NAN)]
        {
            assert_eq!(clear(storage, red), None, "{storage:?}");
        }
    }

    #[test]
    fn words_come_back_from_their_clear_values() {
        for word in [0, 0x8080_8080, 0x1234_5678, 0xFEDC_BA98, u32::MAX] {
            for storage in [Storage::Rgba8, Storage::Depth24] {
                assert_eq!(word_of(storage, clear_value(storage, [word, 0])), Some(word));
            }
        }
    }
}
