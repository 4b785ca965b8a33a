//! What the device and the settings let translated shaders do.

use xenos_shader_xlate::abi::{Features, ZeroRule};

use crate::gpu::Gpu;
use crate::settings::{ShaderMath, ShaderMultiply};

pub(crate) fn shader_features(gpu: &Gpu) -> Features {
    let (can, settings) = (gpu.device.capabilities(), &gpu.settings);
    let features = Features::new()
        .with_preserve_special_floats(can.signed_zero_inf_nan)
        .with_flush_denormals(can.flush_denormals)
        .with_rounds_toward_zero(can.round_toward_zero)
        .with_cull_distance(can.cull_distance)
        .with_pixels_clip(!can.clip_distance)
        .with_vertex_stores(can.vertex_stores)
        .with_pixel_stores(can.fragment_stores)
        .with_split_memory(!can.large_texel_buffers)
        .with_memory_in_storage_buffers(!can.texel_buffers)
        .with_robust_buffers(can.robust_buffers)
        .with_bindless_textures(can.bindless_textures)
        .with_multi_draw(gpu.joins_draws())
        .with_float_controls2(can.float_controls2)
        .with_bound_blocks(gpu.binds_constant_blocks())
        .with_measures_extents(gpu.measures_extents())
        .with_zero_rule(zero_rule(gpu))
        .with_fast_math(settings.shader_math == ShaderMath::Fast)
        .with_sparse_no_contraction(gpu.device.workarounds().avoid_no_contraction)
        .with_folds_sums_with_zero(gpu.device.workarounds().folds_sums_with_zero)
        .with_general_flow(!settings.structured_flow);
    settings.without_shader_passes.iter().fold(features, |features, &pass| features.without(pass))
}

fn zero_rule(gpu: &Gpu) -> ZeroRule {
    let (driver, is_fast) =
        (gpu.device.workarounds(), gpu.settings.shader_math == ShaderMath::Fast);
    match gpu.settings.shader_multiply {
        ShaderMultiply::Auto if driver.clamp_factors_in_fast_math && is_fast => ZeroRule::Clamp,
        ShaderMultiply::Auto if driver.spell_legacy_multiply_with_minimum => ZeroRule::Minimum,
        ShaderMultiply::Auto if driver.avoid_selected_products => ZeroRule::Factors,
        ShaderMultiply::Auto | ShaderMultiply::Compare => ZeroRule::Compare,
        ShaderMultiply::Minimum => ZeroRule::Minimum,
        ShaderMultiply::Factors => ZeroRule::Factors,
        ShaderMultiply::Clamp => ZeroRule::Clamp,
    }
}
