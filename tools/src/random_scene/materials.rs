//! The state that makes a pipeline. A pass has few materials, since pipelines are slow to build.

use super::dice::Dice;
use super::exact;
use super::targets::Targets;
use crate::prelude::*;

/// Reads a [`Vertex`](super::geometry::Vertex) from `vf95`, and a tint from `vf94`.
macro_rules! mesh_shader {
    ($place:literal) => {
        concat!(
            "vfetch r1, r0.x, vf95, format=38, stride=8
            vfetch_mini r2, r0.x, vf95, format=38, stride=8, offset=4
            vfetch r3, r0.x, vf94, format=6, stride=1
            mad r4, r1, c0, c1
            mad r3, r3, c6.x, r2;",
            $place,
            ";alloc position
            mov oPos.xyz, r4
            sge oPos.w, c0, c0
            alloc interpolators
            mov o0, r3
            mad o1, r1.xyyx, c6.yyzz, c6.w"
        )
    };
}

/// Each leaves a gap between the constants that it reads. The second indexes a palette.
const VERTEX_SHADERS: [&str; 3] = [
    mesh_shader!(""),
    mesh_shader!("maxas r5.x, r1.ww; mad r4, c[16+a0], c6.x, r4"),
    mesh_shader!("tfetch2D r5, r1.xy, tf2, computed_lod=0; mad r3, r5, c6.y, r3"),
];

const PIXEL_SHADERS: [&str; 6] = [
    COLORED_PS,
    COLORED_PS,
    TEXTURED_PS,
    TEXTURED_PS,
    "tfetch2D r2, r1.xy, tf1; kill_gt r3, r2.x, c0.x; alloc colors; mad oC0, r2, c5, r0",
    "alloc colors; mul oC0, r0, c0; mul oDepth.x, r0.w, c0.w",
];
const COLORED_PS: &str = "alloc colors; mad oC0, r0, c0, c5; mul oC1, r0.wzyx, c0";
const TEXTURED_PS: &str = "
    tfetch2D r2, r1.xy, tf0
    tfetch2D r3, r1.zw, tf1
    mad r2, r2, c0, r0
    alloc colors
    mul oC0, r2, c0
    mad oC1, r3, c0, c5
";

const PRIMITIVES: [PrimitiveType; 11] = {
    use PrimitiveType::*;
    [
        TriangleList,
        TriangleList,
        TriangleStrip,
        TriangleStrip,
        TriangleFan,
        QuadList,
        QuadList,
        RectangleList,
        PointList,
        LineStrip,
        LineLoop,
    ]
};

pub struct Material {
    pub primitive: PrimitiveType,
    shaders: [&'static str; 2],
    blends: [RbBlendControl; 2],
    masks: [u32; 2],
    control: RbColorControl,
}

impl Material {
    pub fn new(dice: &mut Dice) -> Self {
        let control = RbColorControl::new()
            .with_alpha_func(CompareFunction::Greater)
            .with_alpha_test_enable(dice.one_in(6))
            .with_alpha_to_mask_enable(dice.one_in(10));
        Self {
            primitive: dice.pick(&PRIMITIVES),
            shaders: [dice.pick(&VERTEX_SHADERS), dice.pick(&PIXEL_SHADERS)],
            blends: [(); 2].map(|()| random_blend(dice)),
            masks: [(); 2].map(|()| if dice.one_in(4) { dice.pick(&[0, 7, 8, 5]) } else { 0xF }),
            control,
        }
    }

    /// Replaces the shaders that [`Self::bind`] has loaded with ones that put a draw at one depth.
    pub fn flatten_depth(&self, guest: &mut Guest, dice: &mut Dice) {
        guest.shaders(&exact::vertex_shader(self.shaders[0]), self.shaders[1]);
        guest.vs_constants(7, &[[exact::depth(dice); 4]]);
    }

    pub fn bind(&self, guest: &mut Guest, targets: &Targets, is_exact: bool) {
        let mask = |slot: usize| if slot < targets.colors.len() { self.masks[slot] } else { 0 };
        match self.shaders {
            [vertex, pixel] if is_exact => {
                guest.shaders(&exact::vertex_shader(vertex), &exact::pixel_shader(pixel))
            }
            [vertex, pixel] => guest.shaders(vertex, pixel),
        }
        guest.set(RbColorMask::new().with_target0(mask(0)).with_target1(mask(1)));
        guest.set(self.blends[0]);
        guest.set_words(index::RB_BLENDCONTROL1, &[self.blends[1].into()]);
        guest.set(self.control);
    }
}

fn random_blend(dice: &mut Dice) -> RbBlendControl {
    use BlendFactor::*;
    match dice.within(0..10) {
        0 | 1 => blend(SrcAlpha, OneMinusSrcAlpha),
        2 => blend(One, One).with_alpha_comb_fcn(BlendOp::Max),
        3 => blend(ConstantColor, OneMinusDstAlpha),
        4 => blend(DstColor, One).with_color_comb_fcn(BlendOp::RevSubtract),
        _ => blend(One, Zero),
    }
}
