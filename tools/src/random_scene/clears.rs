//! Direct3D's clears in each of their forms, and draws that are almost clears.

use super::dice::Dice;
use super::targets::Targets;
use super::{Builder, exact};
use crate::prelude::*;

impl Builder {
    /// Clears some of the pass's targets, or nearly does. The shaders are replaced.
    pub(super) fn clear(&mut self, targets: &Targets, is_partial: bool) {
        let steps = self.plan.pick(&[[2, 2], [8, 8], [80, 16]]);
        let rect = if is_partial { self.values.rect(targets.size, steps) } else { targets.whole() };
        if self.plan.one_in(5) {
            return self.resolve_and_clear(targets, rect);
        }
        let clear = self.clear_values(targets, rect);
        let Self { guest, plan, values, is_exact, .. } = self;
        // A near miss blends, slopes, or has colours that a host must round.
        let draw = |guest: &mut Guest, plan: &mut Dice, clear| match plan.one_in(3) && !*is_exact {
            true => guest.preserving_registers(|guest| near_miss(guest, plan, clear)),
            false => guest.clear_draw(clear),
        };
        guest.preserving_registers(|guest| {
            if targets.colors.len() > 1 && plan.one_in(3) {
                guest.color_target(0, targets.color_base(1), targets.colors[1]);
            }
            let is_32_bit = !guest.registers().color_info(0).color_format().is_64bpp();
            match (targets.msaa, plan.within(0..6)) {
                (MsaaSamples::X1, 0 | 1) if clear.color.is_some() && is_32_bit => {
                    let clear = color_as_depth(guest, rect, values.bits() as u32);
                    let clear = as_4x(guest, clear);
                    draw(guest, plan, clear);
                }
                (MsaaSamples::X1, 2) => {
                    // The whole tiles go at 4x, and what is left of each row at 1x.
                    let [x, y, width, height] = rect;
                    let fast = ((x + width - 1) / 80 * 80).saturating_sub(x);
                    draw(
                        guest,
                        plan,
                        ClearDraw { rect: [x + fast, y, width - fast, height], ..clear },
                    );
                    if fast > 0 {
                        let clear = as_4x(guest, ClearDraw { rect: [x, y, fast, height], ..clear });
                        draw(guest, plan, clear);
                    }
                }
                (MsaaSamples::X1, ..5) => {
                    let clear = as_4x(guest, clear);
                    draw(guest, plan, clear);
                }
                _ => draw(guest, plan, clear),
            }
        });
    }

    fn clear_values(&mut self, targets: &Targets, rect: Rect) -> ClearDraw {
        let Self { plan, values, is_exact, .. } = self;
        let (color, depth) = (values.vector(-0.2..1.5), values.float(0.0..1.0));
        let color = plan.pick(&[color, color, [0.0; 4], [0.5, 0.5, 0.5, 1.0]]);
        let depth = plan.pick(&[depth, 1.0, 1.0, 0.0]);
        let (color, depth) = match is_exact {
            true => (color.map(f32::round), exact::depth(values)),
            false => (color, depth),
        };
        let [has_color, has_depth, has_stencil] = match plan.within(0..8) {
            0 => [false, true, false],
            1 => [false, false, true],
            _ if targets.colors.is_empty() => [false, true, true],
            2 => [false, true, true],
            3 => [true, false, false],
            _ => [true; 3],
        };
        ClearDraw {
            rect,
            color: has_color.then_some(color),
            depth: has_depth.then_some(depth),
            stencil: has_stencil.then_some(values.bits() as u8),
        }
    }
}

/// The clear of a 1x target as one of a 4x target of half the pitch, which it binds.
fn as_4x(guest: &mut Guest, clear: ClearDraw) -> ClearDraw {
    guest.update(|surface: RbSurfaceInfo| {
        surface.with_surface_pitch(surface.surface_pitch() / 2).with_msaa_samples(MsaaSamples::X4)
    });
    ClearDraw { rect: clear.rect.map(|value| value / 2), ..clear }
}

/// The clear of colour target 0 to these bits as one of depth, which it binds at the same base.
fn color_as_depth(guest: &mut Guest, rect: Rect, bits: u32) -> ClearDraw {
    guest.set(RbDepthInfo::new().with_depth_base(guest.registers().color_info(0).color_base()));
    let depth = Some((bits >> 8) as f32 / 0xFF_FFFF as f32);
    ClearDraw { rect, color: None, depth, stencil: Some(bits as u8) }
}

/// Draws the clear with one thing changed, so that it no longer fills its rectangle evenly.
fn near_miss(guest: &mut Guest, plan: &mut Dice, clear: ClearDraw) {
    guest.prepare_clear_draw(clear);
    let (mut primitive, mut vertices) = (PrimitiveType::RectangleList, clear.vertices().to_vec());
    let [x, y, width, height] = clear.rect;
    match plan.within(0..17) {
        0 => guest.set(blend(BlendFactor::SrcAlpha, BlendFactor::One)),
        1 => guest.update(|mask: RbColorMask| mask.with_target0(mask.target0() & 0b1011)),
        2 => guest.update(|it: RbDepthControl| it.with_zfunc(CompareFunction::Less)),
        3 => guest.update(|it: RbDepthControl| it.with_z_write_enable(false)),
        4 => guest.update(|it: RbDepthControl| it.with_stencilfunc(CompareFunction::Less)),
        5 => guest.update(|it: RbDepthControl| it.with_stencilzpass(StencilOp::IncrementWrap)),
        6 => guest.update(|it: RbStencilRefMask| it.with_stencilwritemask(0x3C)),
        7 => guest.update(|it: RbColorControl| {
            it.with_alpha_test_enable(true).with_alpha_func(CompareFunction::Less)
        }),
        8 => guest.update(|it: PaSuScModeCntl| it.with_cull_back(true).with_face(plan.one_in(2))),
        9 => guest.update(|it: PaSuScModeCntl| {
            it.with_poly_offset_front_enable(true).with_poly_offset_back_enable(true)
        }),
        10 => guest.scissor([x + 1, y, width - 1, height]),
        11 => guest.immediate_shaders(CLEAR_VS, "alloc colors; mul oC0, r0.zyxw, c0"),
        12 => vertices[0][2] = 0.3,
        13 => vertices[0][4] += 0.25,
        // An edge that passes between the samples of a pixel.
        14 => vertices[2][1] -= 0.4,
        15 => primitive = PrimitiveType::TriangleList,
        _ => {
            let rect = [x, y, width.div_ceil(2), height];
            let second = ClearDraw { rect, color: Some([0.25; 4]), depth: Some(0.25), ..clear };
            vertices.extend(second.vertices());
        }
    }
    guest.vertices(0, &vertices);
    guest.draw(primitive, vertices.len() as u32);
}
