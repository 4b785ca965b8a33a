//! Where a pixel's samples lie.

use std::sync::Arc;

use crate::common::*;

/// In sixteenths from a pixel's top left corner.
const CONSOLE: [&[[u32; 2]]; 2] = [&[[12, 4], [4, 12]], &[[14, 2], [6, 6], [10, 10], [2, 14]]];
const STANDARD_FOUR: [[u32; 2]; 4] = [[6, 2], [14, 6], [2, 10], [10, 14]];

/// Finds each sample by the edges that pass it: those in row n end n + 1/2 sixteenths into the
/// first column, and likewise for columns. Depth carries them through a transfer and back.
fn positions(msaa: MsaaSamples, changes: &[&str]) -> Vec<[u32; 2]> {
    const MESH_VS: &str =
        "vfetch r1.xy01, r0.x, vf94, format=37, stride=2; alloc position; mov oPos, r1";
    let mut g = Guest::new(32, 32);
    g.target(Target::new(32, 32).msaa(msaa));
    g.clear(0, FAR);
    g.set(PaSuVtxCntl::new().with_pix_center(PixelCenter::Half));
    let corners = (0..16).flat_map(|n| {
        let (edge, line) = ((n as f32 + 0.5) / 16.0, 8.0 + n as f32);
        let across = [[0.0, line], [edge, line], [edge, line + 1.0], [0.0, line + 1.0]];
        across.into_iter().chain(across.map(|[x, y]| [y, x]))
    });
    g.vertices(94, &Vec::from_iter(corners.map(|[x, y]| [x / 16.0 - 1.0, 1.0 - y / 16.0])));
    g.shaders(MESH_VS, FLAT_PS);
    g.set(depth_test(CompareFunction::Less));
    g.with(RbColorMask::new(), |g| g.draw(PrimitiveType::QuadList, 128));
    g.set(PaSuVtxCntl::new());
    g.set(depth_test(CompareFunction::Greater).with_z_write_enable(false));
    g.target(Target::new(80, 64).color(512, ColorTargetFormat::Rgba8));
    g.fill(g.whole(), [1.0; 4]);
    g.target(Target::new(32, 32).msaa(msaa));
    g.fill(g.whole(), [1.0; 4]);
    let of_sample = |sample| {
        let (mut g, samples) = (g.clone(), Some(CopySampleSelect::from_bits(sample)));
        g.resolve(g.front, Resolve { samples, ..Resolve::default() });
        g.swap();
        let frame = render_with(&g, changes);
        let missed =
            |[x, y]: [u32; 2]| (8..24).filter(|n| frame.pixel(n * x, n * y)[0] == 0).count();
        [[0, 1], [1, 0]].map(|along| missed(along) as u32)
    };
    (0..msaa.count()).map(of_sample).collect()
}

#[test]
fn samples_lie_at_the_consoles_places_where_the_device_can_put_them_there() {
    assert_eq!(positions(MsaaSamples::X4, &["without=sample_locations"]), STANDARD_FOUR);
    let backend = Backend::headless(&settings(&[]), &options(), Arc::new(Witness::default()));
    if backend.unwrap().describe_device().iter().any(|it| it.1.contains("sample_locations")) {
        return;
    }
    for mode in ["edram=targets"].into_iter().chain(has_interlock().then_some("edram=interlock")) {
        assert_eq!([MsaaSamples::X2, MsaaSamples::X4].map(|it| positions(it, &[mode])), CONSOLE);
    }
}
