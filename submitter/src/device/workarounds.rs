//! The one table of driver problems. No other file looks at a vendor or a driver.
//!
//! Some known problems need no entry, because they cannot occur on any driver:
//!
//! | problem | why not |
//! | --- | --- |
//! | AMD loses the device in a wait for work not yet submitted | the driver is asked to wait only for values that the submitter has put on the queue |
//! | Adreno 830 returns at once from a wait without a time limit | every wait for a semaphore goes a second at a time, and there are no fences |
//! | a query outlives its rendering | the encoder ends it with the rendering |
//! | swapchain images share a present semaphore | each image owns one |
//! | lavapipe 22.3 crashes if a query begins before any pipeline is bound | such a query starts with the first pipeline, or counts nothing |
//! | a query is read before it was reset | each submission resets those that it uses |
//!
//! Others are mistakes that the tests would show: a resolve's write that is declared as a read and
//! a storage view of the wrong type fail validation, and 10-bit targets that keep 8 bits fail
//! `each_format_has_its_own_range_and_precision`.

use ash::vk::{DriverId, make_api_version};

/// What is avoided on a driver, although the driver offers it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Workarounds {
    /// Qualcomm's driver reads pushed descriptors as null in some draws.
    pub avoid_push_descriptors: bool,
    /// MoltenVK draws a fan as a list if the topology is dynamic state.
    pub avoid_triangle_fans: bool,
    /// Turnip stops compressing an image that has a view with other components.
    pub avoid_view_reinterpretation: bool,
    /// Lavapipe samples 24-bit depth up to one step too high, since it multiplies by a rounded
    /// reciprocal. A shader that wants the stored bits must take the excess off.
    pub depth24_reads_high: bool,
    /// Up to Mesa 25.0 at least, a unit of lavapipe's depth bias is two steps of 24-bit depth.
    pub doubles_depth24_bias: bool,
    /// Turnip turns a product that is replaced by zero into an `fmadz`, which it then cannot
    /// compile, and crashes. A shader must replace the factors instead.
    pub avoid_selected_products: bool,
    /// RADV and NVK have a multiply in which zero times anything is zero. They find it reliably
    /// only in a test of the smaller magnitude, which makes other drivers' code longer.
    pub spell_legacy_multiply_with_minimum: bool,
    /// Adreno and Intel have no such multiply, and its selects are half of a pixel shader. Fast
    /// math clamps the factors instead.
    pub clamp_factors_in_fast_math: bool,
    /// NVK and Intel's Mesa driver make an operand of a constant at a fixed offset, and load any
    /// other. That is worth binding the constants anew for most draws.
    pub bind_constant_blocks: bool,
    /// MoltenVK makes each `NoContraction` operation a call that is not optimized.
    pub avoid_no_contraction: bool,
    /// Lavapipe 22.3 drops a sum with +0, which a -0 then survives.
    pub folds_sums_with_zero: bool,
    /// After a pipeline that names no colour attachment, lavapipe 26 gives every attachment the
    /// first one's write mask and blend. Naming an unused one avoids that.
    pub always_name_a_color_attachment: bool,
    /// Lavapipe 22.3 crashes on a binding that was never written, even if no shader uses it.
    pub write_unused_textures: bool,
    /// Lavapipe compiles each stage alone in any case, so a whole pipeline is no better than a
    /// linked one, and would be compiled again at its first draw.
    pub keep_linked_pipelines: bool,
    /// A pipeline takes nearly a megabyte on lavapipe, so no more than this many are kept there.
    pub most_pipelines: Option<u32>,
}

impl Workarounds {
    pub(super) fn of(driver: DriverId, version: u32) -> Self {
        Self {
            avoid_push_descriptors: driver == DriverId::QUALCOMM_PROPRIETARY,
            avoid_triangle_fans: driver == DriverId::MOLTENVK,
            avoid_view_reinterpretation: driver == DriverId::MESA_TURNIP,
            depth24_reads_high: driver == DriverId::MESA_LLVMPIPE,
            doubles_depth24_bias: driver == DriverId::MESA_LLVMPIPE
                && version < make_api_version(0, 25, 1, 0),
            avoid_selected_products: driver == DriverId::MESA_TURNIP,
            spell_legacy_multiply_with_minimum: [DriverId::MESA_RADV, DriverId::MESA_NVK]
                .contains(&driver),
            clamp_factors_in_fast_math: [
                DriverId::MESA_TURNIP,
                DriverId::QUALCOMM_PROPRIETARY,
                DriverId::INTEL_OPEN_SOURCE_MESA,
                DriverId::INTEL_PROPRIETARY_WINDOWS,
            ]
            .contains(&driver),
            bind_constant_blocks: [DriverId::MESA_NVK, DriverId::INTEL_OPEN_SOURCE_MESA]
                .contains(&driver),
            avoid_no_contraction: driver == DriverId::MOLTENVK,
            folds_sums_with_zero: driver == DriverId::MESA_LLVMPIPE,
            always_name_a_color_attachment: driver == DriverId::MESA_LLVMPIPE,
            write_unused_textures: driver == DriverId::MESA_LLVMPIPE,
            keep_linked_pipelines: driver == DriverId::MESA_LLVMPIPE,
            most_pipelines: (driver == DriverId::MESA_LLVMPIPE).then_some(512),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_workaround_goes_by_the_driver_and_not_the_vendor() {
        assert!(Workarounds::of(DriverId::QUALCOMM_PROPRIETARY, 0).avoid_push_descriptors);
        assert!(Workarounds::of(DriverId::MOLTENVK, 0).avoid_triangle_fans);
        let turnip = Workarounds::of(DriverId::MESA_TURNIP, 0);
        assert!(turnip.avoid_selected_products && !turnip.avoid_push_descriptors);
    }
}
