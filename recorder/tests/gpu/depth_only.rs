//! Draws without a pixel shader, whose vertex shaders are trimmed.

use std::sync::Arc;

use crate::common::*;

const MATERIALS: u32 = 4;
const PASSED_PS: &str = "alloc colors; mov oC0, r1";

/// Draws a sloping column with each material, whose colour is in a constant of its own.
fn draw_columns(guest: &mut Guest) {
    for n in 0..MATERIALS {
        let text = format!(
            "vfetch r1.xy01, r0.x, vf95, format=37, stride=2
            mad r2, r1, c0, c1; dp3 r2.z, r1.xyw, c8
            alloc position; mov oPos, r2
            alloc interpolators; mov o0, r1; mov o1, c{}",
            20 + n
        );
        guest.shaders(&text, PASSED_PS);
        guest.vs_constants(0, &[[0.5, 2.0, 0.0, 0.0], [n as f32 / 2.0 - 1.0, -1.0, 0.0, 1.0]]);
        guest.draw(PrimitiveType::TriangleStrip, 4);
    }
}

fn prepass_then_colors() -> Guest {
    let mut guest = Guest::new(16 * MATERIALS, 16);
    guest.clear(0xFF00_0000, FAR);
    guest.vertices(95, &[[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]]);
    guest.vs_constants(8, &[[0.137, 0.291, 0.303, 0.0]]);
    guest.vs_constants(20, &[[1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 1.0]].repeat(2));
    guest.set(depth_test(CompareFunction::Less));
    guest.with(RbColorMask::new(), draw_columns);
    guest.set(depth_test(CompareFunction::Equal));
    draw_columns(&mut guest);
    guest.present();
    guest
}

/// Checks the picture, and tells how many pipelines it took.
fn pipelines_with(change: &str) -> u64 {
    let frame = render_with(&prepass_then_colors(), &[change, "without=pipeline_libraries"]);
    for n in 0..MATERIALS {
        frame.assert_rect([16 * n, 0, 16, 16], [[255, 0, 0], [0, 255, 0]][n as usize % 2], 0);
    }
    assert_eq!(frame.stats[0].draws_changing_shaders, 2 * u64::from(MATERIALS));
    frame.stats[0].pipelines_built
}

#[test]
fn a_depth_prepass_takes_one_pipeline_and_gives_the_depths_of_the_whole_shaders() {
    let whole = pipelines_with("depth_only_shaders=off");
    for change in ["memo=on", "memo=verify", "shader_math=fast"] {
        assert_eq!(pipelines_with(change), whole + 1 - u64::from(MATERIALS), "with {change}");
    }
    assert_eq!(pipelines_with("shader_statistics=on"), whole);
}

#[test]
fn a_store_serves_it_whether_it_has_the_whole_shaders_or_their_form() {
    for first in ["depth_only_shaders=off", "depth_only_shaders=on"] {
        let (root, mut options) = (tempfile::tempdir().unwrap(), options());
        options.cache_dir = Some(root.path().into());
        let [cold, warm] = [first, "depth_only_shaders=on"].map(|change| {
            let witness = Arc::new(Witness::default());
            let settings = settings(&[change, "without=pipeline_libraries"]);
            let backend = Backend::headless(&settings, &options, witness.clone()).unwrap();
            let stored = built(backend.open_cache(1).unwrap());
            backend.play(&trace(&prepass_then_colors()), 0..1).unwrap();
            backend.finish().unwrap();
            witness.frames.lock().unwrap()[0].pipelines_built - stored
        });
        assert!(cold > 0 && warm == 0, "after {first}: {cold} and {warm} were built for draws");
    }
}
