//! How long a pixel shader of 200 instructions takes to translate.

use criterion::Criterion;
use xenos_shader_xlate::abi::*;
use xenos_shader_xlate::{Shader, translate_pixel};
use xenos_tools::prelude::*;

/// Ten instructions, which all reach the result.
fn light(n: u32) -> String {
    format!(
        "tfetch2D r3, r0.xy, tf{}; add r4, c{n}, -r2; dp3 r5.x, r4, r4; rsq r5.y, r5.x
        mul r4, r4, r5.y; dp3_sat r5.z, r4, r1; setp_gt r5.w, r5.z; (p0) mul r3, r3, r5.z
        mad r6, r3, c{}, r6; mad r0, r6, c{n}, r0\n",
        n % 8,
        n + 20
    )
}

fn main() {
    let text = (0..20).map(light).collect::<String>() + "alloc colors; mov oC0, r0";
    let words = xenos_tools::assemble(&text).expect("valid assembly").words;
    let shader = Shader::parse(ShaderStage::Pixel, &words).expect("valid microcode");
    let registers = Guest::new(64, 64).registers().clone();
    let (features, primitive) = (Features::FULL, PrimitiveClass::Polygons);
    let setup = DrawSetup { features, expansion: Expansion::None, primitive };
    let output = AttachmentOutput::new(&registers, &shader, 1, false);
    let key = PixelKey::new(&registers, &shader, u16::MAX, &setup, output);
    let mut criterion = Criterion::default().configure_from_args();
    criterion.bench_function("translate 200 instructions", |b| {
        b.iter(|| translate_pixel(&shader, &key))
    });
    criterion.final_summary();
}
