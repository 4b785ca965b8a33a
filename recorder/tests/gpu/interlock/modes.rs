//! What passes between the two ways of keeping EDRAM, and what a device must have.

use xenos_recorder::ErrorKind;

use super::*;
use crate::fallbacks::frame_of_everything;

#[test]
fn a_device_without_interlock_is_refused_by_name() {
    for (capability, name) in [
        ("without=pixel_interlock", "fragmentShaderPixelInterlock"),
        ("without=fragment_stores", "fragmentStoresAndAtomics"),
    ] {
        let host = Arc::new(Witness::default());
        let error =
            Backend::headless(&settings(&[INTERLOCK, capability]), &options(), host).err().unwrap();
        assert_eq!(error.kind(), ErrorKind::Vulkan);
        let message = error.to_string();
        assert!(message.contains(name) && message.contains(TARGETS), "{message}");
    }
}

#[test]
fn a_frame_of_everything_needs_no_transfer_and_survives_the_fallbacks() {
    if !has_interlock() {
        return;
    }
    let guest = frame_of_everything();
    let host = render(&guest);
    assert!(host.stats[0].transfers > 0);
    let fallbacks = "without=texel_buffers,bindless_textures,pipeline_libraries,push_descriptors,sample_rate_shading";
    for changes in ["memo=verify", "shading_rate=2x2", fallbacks] {
        let own = render_with(&guest, &[INTERLOCK, changes]);
        assert_eq!(own.stats[0].transfers, 0);
        for (x, y) in (0..32).flat_map(|y| (0..128).map(move |x| (x, y))) {
            own.assert_pixel(x, y, host.pixel(x, y));
        }
    }
}

#[test]
fn a_state_that_one_mode_saves_goes_on_in_the_other() {
    if !has_interlock() {
        return;
    }
    let wide = Target::new(80, 32).color(0, ColorTargetFormat::Rgba16).msaa(MsaaSamples::X4);
    let [mut first, mut second] = [Guest::new(8, 8), Guest::new(8, 8)];
    for (guest, rect, depth) in
        [(&mut first, [8, 8, 40, 16], 0.25), (&mut second, [24, 4, 48, 24], 0.125)]
    {
        guest.target(wide.depth(1024, DepthTargetFormat::D24FS8));
        guest.set(depth_test(CompareFunction::Greater));
        guest.fill_at(rect, depth, [depth, -3.0, 17.5, 1.0]);
    }
    let results =
        [[TARGETS, INTERLOCK], [INTERLOCK, TARGETS], [TARGETS, TARGETS]].map(|[from, to]| {
            let saved = edram_after(&mut first.clone(), &[], &[from]);
            edram_after(&mut second.clone(), &saved, &[to, "scale=2"])
        });
    let drawn = results[2].iter().filter(|&&word| word != 0).count();
    assert_eq!(drawn, (48 * 24 + 16 * 16) * 4 * 3);
    assert!(results[0] == results[2] && results[1] == results[2]);
}
