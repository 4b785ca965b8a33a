//! What a pixel shader does with its results, which the recorder's output merger decides.

use bytemuck::{Pod, Zeroable};
use xenos_emu_gpu::registers::{RbDepthInfo, RegisterFile};
use xenos_emu_gpu::types::{ColorTargetFormat, DepthTargetFormat};

use super::keys::key_enum;
use crate::Shader;

/// Marks the lack of a depth attachment, for a shader whose pixels may write no colour.
const NO_DEPTH: u8 = u8::MAX;

key_enum! {
    /// The values that a target can hold, where its host format holds more.
    pub ColorRange {
        /// The host's are the same.
        Host,
        /// 7e3 colour and a fraction for alpha.
        Float7e3,
        /// 16 signed bits, 10 of them a fraction.
        Fixed16,
        /// Half floats without infinity.
        Half,
        /// From 0 to 1.
        Fraction,
        /// Any float.
        Float,
    }
}

impl ColorRange {
    fn of(format: ColorTargetFormat) -> Self {
        match format.storage() {
            ColorTargetFormat::Rgb10A2Float => Self::Float7e3,
            ColorTargetFormat::Rg16 | ColorTargetFormat::Rgba16 => Self::Fixed16,
            ColorTargetFormat::Rg16Float | ColorTargetFormat::Rgba16Float => Self::Half,
            ColorTargetFormat::Rgba8Gamma => Self::Fraction,
            ColorTargetFormat::R32Float | ColorTargetFormat::Rg32Float => Self::Float,
            _ => Self::Host,
        }
    }
}

/// The results go to the attachments of a rendering, and the host tests and blends them. The
/// default writes nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub struct AttachmentOutput {
    /// A bit for each colour attachment that is written.
    color_targets: u8,
    /// What an exported depth is divided by; 0 if it is dropped, and [`NO_DEPTH`] if there is none.
    depth_divisor: u8,
    color_ranges: [u8; 4],
    /// 1 if any of them has an exponent bias.
    is_biased: u8,
}

impl AttachmentOutput {
    /// Reads the target registers. `color_targets` has a bit for each colour attachment that the
    /// draw writes.
    pub fn new(
        registers: &RegisterFile,
        pixel: &Shader,
        color_targets: u8,
        has_depth: bool,
    ) -> Self {
        let color_targets = color_targets & pixel.color_targets();
        let depth_divisor = match registers.get::<RbDepthInfo>().depth_format() {
            _ if !has_depth && color_targets != 0 && pixel.may_skip_targets() => NO_DEPTH,
            _ if !(has_depth && pixel.writes_depth()) => 0,
            DepthTargetFormat::D24S8 => 1,
            // It runs up to 2, and the host's to 1.
            DepthTargetFormat::D24FS8 => 2,
        };
        let color_ranges = std::array::from_fn(|n| match color_targets >> n & 1 {
            0 => ColorRange::Host.into_bits(),
            _ => ColorRange::of(registers.color_info(n).color_format()).into_bits(),
        });
        let has_bias =
            |n| color_targets >> n & 1 != 0 && registers.color_info(n).color_exp_bias() != 0;
        Self { color_targets, depth_divisor, color_ranges, is_biased: (0..4).any(has_bias).into() }
    }

    /// Each colour attachment that is written, with the values that it can hold.
    pub(crate) fn colors(self) -> impl Iterator<Item = (u8, ColorRange)> {
        let written = (0..4).filter(move |n| self.color_targets >> n & 1 != 0);
        written.map(move |n| (n, ColorRange::from_bits(self.color_ranges[usize::from(n)])))
    }

    /// Whether a pixel that exports to none of the attachments has no effect, and can be dropped.
    pub(crate) fn drops_unwritten(self) -> bool {
        self.depth_divisor == NO_DEPTH
    }

    /// Whether colours must be scaled by their targets' exponent biases.
    pub(crate) fn is_biased(self) -> bool {
        self.is_biased != 0
    }

    /// From an exported depth to the attachment's, if it is written.
    pub(crate) fn depth_scale(self) -> Option<f32> {
        (![0, NO_DEPTH].contains(&self.depth_divisor))
            .then(|| f32::from(self.depth_divisor).recip())
    }
}
