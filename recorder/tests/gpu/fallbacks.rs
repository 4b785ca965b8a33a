//! Every capability can be done without, on a frame that reaches for all of them.

use crate::common::*;

/// Without these, something in the frame cannot be drawn as the guest asks. It must still be a
/// valid frame, with the rest of its picture.
const LOSSY: &[&str] = &[
    "clip_distance",
    "fill_mode",
    "sample_rate_shading",
    "sample_locations",
    "mirror_clamp",
    "vertex_stores",
];

/// The left half uses nothing in [`LOSSY`].
pub fn frame_of_everything() -> Guest {
    let mut guest = Guest::new(128, 32);
    guest.target(Target::new(128, 32).msaa(MsaaSamples::X4));
    guest.clear(0xFF40_2010, FAR | 7);
    let ramp = guest.upload_rgba(8, 8, |x, y| [x as u8 * 32, y as u8 * 32, 128, 255]);
    guest.show([0, 0, 8, 8], ramp.with_swizzle(swizzle("zx1y")));
    let red_blocks = |_, _| [0x00, 0xF8, 0, 0, 0, 0, 0, 0];
    let compressed = guest.upload(texture(8, 8, TextureFormat::Dxt1), red_blocks);
    guest.show([8, 0, 8, 8], compressed);

    guest.set_floats(index::RB_BLEND_RED, &[0.5; 4]);
    guest.with(blend(BlendFactor::ConstantAlpha, BlendFactor::One), |guest| {
        guest.fill([16, 0, 8, 8], [0.0, 0.4, 0.0, 1.0]);
    });
    let kill = "kill_gt r1, r0.x, c1.x; alloc colors; mov oC0, c0";
    guest.with(depth_test(CompareFunction::Less), |guest| {
        guest.quad([24, 0, 8, 8], kill, &[[1.0; 4], [0.5; 4]]);
    });
    guest.shaders(QUAD_VS, FLAT_PS);
    guest.place([32, 0, 8, 8], 0.5);
    guest.draw_wide_indices(PrimitiveType::TriangleFan, &[0, 1, 3, 2]);

    guest.show([64, 0, 8, 8], ramp.with_clamps([Clamp::MirrorOnceEdge; 3]));
    let outlined = PaSuScModeCntl::new().with_poly_mode(PolygonMode::Dual);
    guest.with(
        outlined
            .with_polymode_front_ptype(PolygonType::Lines)
            .with_polymode_back_ptype(PolygonType::Lines),
        |guest| {
            guest.fill([80, 4, 12, 12], [1.0; 4]);
        },
    );
    guest.set_floats(index::PA_CL_UCP_0_X, &[0.0, 1.0, 0.0, 0.0]);
    let planes = guest.registers().get::<PaClClipCntl>().with_ucp_ena(1);
    guest.with(planes, |guest| guest.fill([100, 0, 8, 32], [1.0; 4]));
    let scene = guest.resolve_new(TextureFormat::K8_8_8_8);

    // The same tiles under another sample count, so that depth and stencil are transferred.
    guest.target(Target::new(128, 32));
    guest.show(guest.whole(), scene);
    let stencil_is_7 =
        RbDepthControl::new().with_stencil_enable(true).with_stencilfunc(CompareFunction::Equal);
    guest.set(RbStencilRefMask::new().with_stencilref(7).with_stencilmask(0xFF));
    guest.with(stencil_is_7, |guest| guest.fill([0, 16, 64, 16], [0.0, 0.0, 1.0, 1.0]));
    guest.present();
    guest
}

#[test]
fn each_capability_has_a_fallback() {
    let guest = frame_of_everything();
    let full = render(&guest);
    for (x, color) in
        [(10, [255, 0, 0]), (18, [16, 83, 64]), (25, [255; 3]), (30, [16, 32, 64]), (34, [255; 3])]
    {
        full.assert_pixel(x, 4, color);
    }
    full.assert_rect([0, 16, 64, 16], [0, 0, 255], 0);

    let without =
        Settings::describe().into_iter().find(|setting| setting.key == "without").unwrap();
    for capability in without.values.split('|') {
        let frame = render_warned(&guest, &[&format!("without={capability}")]);
        let width = if LOSSY.contains(&capability) { 64 } else { 128 };
        for (x, y) in (0..32).flat_map(|y| (0..width).map(move |x| (x, y))) {
            assert_eq!(frame.pixel(x, y), full.pixel(x, y), "at {x}, {y} without {capability}");
        }
    }
}

#[test]
fn floats_are_point_sampled_where_they_cannot_be_filtered() {
    let mut guest = Guest::new(8, 8);
    let step =
        guest.upload(texture(2, 1, TextureFormat::K32Float), |_, [x, ..]| (x as f32).to_le_bytes());
    guest.show(guest.whole(), filtered(step));
    guest.present();
    assert!((64..128).contains(&render(&guest).pixel(3, 4)[0]));
    assert_eq!(render_with(&guest, &["without=float_filtering"]).pixel(3, 4)[0], 0);
}
