//! What the device and the settings let translated shaders do.

use xenos_shader_xlate::abi::Features;

use crate::gpu::Gpu;

pub(crate) fn shader_features(gpu: &Gpu) -> Features {
    let (can, settings) = (gpu.device.capabilities(), &gpu.settings);
    Features::new()
        .with_preserve_special_floats(can.signed_zero_inf_nan)
        .with_flush_denormals(can.flush_denormals)
        .with_cull_distance(can.cull_distance)
        .with_vertex_stores(can.vertex_stores)
        .with_pixel_stores(can.fragment_stores)
        .with_split_memory(!can.large_texel_buffers)
        .with_zeroes_factors(gpu.device.workarounds().avoid_selected_products)
        .with_bindless_textures(can.bindless_textures)
        .with_general_flow(!settings.structured_flow)
}
