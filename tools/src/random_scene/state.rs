//! The state that changes from draw to draw. Most of it stays, so that stale state would show.

use super::Builder;
use super::targets::Targets;
use crate::prelude::*;

/// The constants that a vertex may index.
pub const PALETTE: std::ops::Range<u32> = 16..256;

/// Makes draws overwrite the first colour target, and touch no other.
pub fn set_plain_state(guest: &mut Guest) {
    guest.set(PaScWindowOffset::new());
    guest.set(PaSuScModeCntl::new());
    guest.set(VgtIndxOffset::new());
    guest.set(RbDepthControl::new());
    guest.set(RbColorControl::new());
    guest.set(RbColorMask::new().with_target0(0xF));
    guest.set(blend(BlendFactor::One, BlendFactor::Zero));
}

impl Builder {
    /// Sets every constant that a shader reads, as Direct3D does at the start of a frame.
    pub(super) fn change_all_constants(&mut self) {
        let palette: Vec<_> = PALETTE.map(|_| self.values.vector(-0.5..0.5)).collect();
        self.guest.vs_constants(PALETTE.start, &palette);
        (0..7).for_each(|n| self.change_vertex_constant(n));
        (0..6).for_each(|n| self.change_pixel_constant(n));
        self.guest.set_floats(index::RB_ALPHA_REF, &[self.values.float(0.1..0.4)]);
    }

    fn change_vertex_constant(&mut self, number: u32) {
        let value = match number {
            0 => self.values.vector(0.7..1.1),
            1 => self.values.vector(0.0..0.1),
            _ => self.values.vector(0.1..0.6),
        };
        self.guest.vs_constants(number, &[value]);
    }

    fn change_pixel_constant(&mut self, number: u32) {
        let range = if number == 0 { 0.4..0.9 } else { -0.1..0.3 };
        self.guest.ps_constants(number, &[self.values.vector(range)]);
    }

    pub(super) fn reset_state(&mut self, targets: &Targets) {
        // As in a later band of a tiled frame.
        let rows = if self.plan.one_in(8) { -16 } else { 0 };
        self.guest.set(PaScWindowOffset::new().with_window_y_offset(rows));
        self.reset_draw_state(targets);
    }

    pub(super) fn reset_draw_state(&mut self, targets: &Targets) {
        self.change_depth_and_stencil(targets);
        self.change_rasterizer();
        (0..3).for_each(|slot| self.bind_some_texture(slot));
    }

    /// Changes only what the vertex shader reads.
    pub(super) fn move_object(&mut self) {
        if self.plan.one_in(3) {
            let bones = [(); 48].map(|()| self.values.vector(-0.5..0.5));
            let first = self.values.within(PALETTE.start..PALETTE.end - 47);
            self.guest.vs_constants(first, &bones);
        } else {
            let number = self.plan.within(0..7);
            self.change_vertex_constant(number);
        }
    }

    /// Changes only what the pixel shader reads.
    pub(super) fn change_material_constant(&mut self) {
        let number = self.plan.within(0..6);
        self.change_pixel_constant(number);
    }

    pub(super) fn change_state(&mut self, targets: &Targets) {
        for _ in 0..self.plan.within(0..4) {
            match self.plan.within(0..15) {
                0 | 1 | 4 => self.move_object(),
                2 | 3 => self.change_material_constant(),
                5..8 => {
                    let slot = self.plan.within(0..2);
                    self.bind_some_texture(slot);
                }
                8 | 9 => self.change_depth_and_stencil(targets),
                10 => self.change_rasterizer(),
                11 => self.guest.set_floats(index::RB_BLEND_RED, &self.values.vector(0.0..1.0)),
                12 => self.change_tints(),
                choice => {
                    let part = self.values.rect(targets.size, [1, 1]);
                    let rect = if self.plan.one_in(2) { part } else { targets.whole() };
                    if choice == 13 { self.guest.scissor(rect) } else { self.guest.viewport(rect) }
                }
            }
        }
    }

    fn change_depth_and_stencil(&mut self, targets: &Targets) {
        use CompareFunction::*;
        let plan = &mut self.plan;
        let has_depth = targets.colors.is_empty() || !plan.one_in(3);
        let control = depth_test(plan.pick(&[Less, LessEqual, GreaterEqual, NotEqual, Always]))
            .with_z_enable(has_depth)
            .with_z_write_enable(!plan.one_in(4))
            .with_stencil_enable(plan.one_in(3))
            .with_stencilfunc(plan.pick(&[Always, Always, NotEqual, LessEqual, Equal]))
            .with_backface_enable(plan.one_in(3))
            .with_stencilfunc_bf(plan.pick(&[Always, Greater]));
        let mut operation = || StencilOp::from_bits(plan.within(0..8));
        self.guest.set(
            control
                .with_stencilfail(operation())
                .with_stencilzpass(operation())
                .with_stencilzfail(operation())
                .with_stencilzpass_bf(operation()),
        );
        for register in [index::RB_STENCILREFMASK, index::RB_STENCILREFMASK_BF] {
            let masks = RbStencilRefMask::new()
                .with_stencilref(self.values.within(0..256))
                .with_stencilmask(plan.pick(&[0xFF, 1, 3]))
                .with_stencilwritemask(plan.pick(&[0xFF, 0xFF, 0x0F, 0]));
            self.guest.set_words(register, &[masks.into()]);
        }
    }

    fn change_rasterizer(&mut self) {
        let is_offset = self.plan.one_in(4);
        self.guest.set(
            PaSuScModeCntl::new()
                .with_vtx_window_offset_enable(true)
                .with_cull_back(self.plan.one_in(4))
                .with_face(self.plan.one_in(2))
                .with_poly_offset_front_enable(is_offset)
                .with_poly_offset_back_enable(is_offset),
        );
        let offset = [self.values.float(-16.0..16.0), self.values.float(-0.01..0.01)];
        self.guest.set_floats(index::PA_SU_POLY_OFFSET_FRONT_SCALE, [offset; 2].as_flattened());
        let [width, height] = [(); 2].map(|()| self.values.within(8..160));
        self.guest.set(PaSuPointSize::new().with_width(width).with_height(height));
    }
}
