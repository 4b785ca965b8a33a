//! Random scenes of predicated tiling, whose bands mostly repeat each other and sometimes do not.

use super::materials::Material;
use super::targets::Targets;
use super::{Builder, Dice, FRAMES, Pass, RandomScene, SCREEN};
use crate::prelude::*;

const PASSES: u32 = 4;

/// The tiled scene of a seed. It resolves only colours, to bytes.
pub fn random_tiled_scene(seed: u64) -> RandomScene {
    let mut dice = Dice::new(seed);
    let mut builder = Builder::new(&mut dice);
    let passes = Vec::from_iter((0..PASSES).map(|_| {
        let mut targets = Targets::new(&mut dice);
        targets.size = dice.pick(&[[SCREEN[0], 16], [SCREEN[0], 32], [80, 32]]);
        targets.colors.resize(targets.colors.len().max(1), ColorTargetFormat::Rgba8);
        Pass { targets, materials: [(); 3].map(|()| Material::new(&mut dice)), seed: dice.bits() }
    }));
    for _ in 0..FRAMES {
        builder.change_all_constants();
        passes.iter().for_each(|pass| builder.tiled_pass(pass));
        builder.present_textures();
    }
    builder.finish()
}

impl Builder {
    fn tiled_pass(&mut self, pass: &Pass) {
        let (targets, [width, height]) = (&pass.targets, pass.targets.size);
        self.plan = Dice::new(pass.seed);
        targets.bind(&mut self.guest);
        let to = self.guest.reserve(texture(SCREEN[0], SCREEN[1], TextureFormat::K8_8_8_8));
        let color = self.values.bits() & 0x3333_3333_3333_3333;
        self.resolve_band(targets, to, [0, 0], color);
        let scene = self.scene(pass);

        let rows = (0..SCREEN[1]).step_by(height as usize);
        let origins =
            rows.flat_map(|y| (0..SCREEN[0]).step_by(width as usize).map(move |x| [x, y]));
        for (band, [x, y]) in origins.enumerate() {
            self.guest.command(Opcode::SetBinSelectLo, &[3 << (2 * band)]);
            let offset = PaScWindowOffset::new().with_window_x_offset(-(x as i32));
            self.guest.set(offset.with_window_y_offset(-(y as i32)));
            self.guest
                .set(PaScScreenScissorBr::new().with_br_x(width as i32).with_br_y(height as i32));
            let odd_step = self.values.within(0..6 * scene.steps.len() as u32);
            for (n, step) in (0..).zip(&scene.steps) {
                match step {
                    Step::Packet(words) => self.guest.packet(words),
                    Step::Memory { address, bytes } => self.guest.write(*address, bytes),
                    Step::Indirect { .. } => unreachable!("a scene calls no buffer"),
                }
                if n == odd_step {
                    self.deviate(targets);
                }
            }
            let next_color = if self.values.one_in(12) { !color & 0x3333_3333 } else { color };
            self.resolve_band(targets, to, [x, y], next_color);
        }
        self.guest.command(Opcode::SetBinSelectLo, &[u32::MAX]);
        self.guest.set(PaScScreenScissorBr::new().with_br_x(8192).with_br_y(8192));
        self.textures.note_resolved(to);
    }

    /// What each band sends. It sets all the state that it changes, as Direct3D's does.
    fn scene(&mut self, pass: &Pass) -> Stream {
        let mut whole = pass.targets.clone();
        whole.size = SCREEN;
        let before = self.guest.take_stream();
        self.guest.viewport(whole.whole());
        self.guest.scissor(whole.whole());
        self.guest.set(VgtMultiPrimIbResetIndx::new());
        self.guest.set_floats(index::RB_BLEND_RED, &[0.5; 4]);
        self.change_all_constants();
        self.change_tints();
        self.reset_draw_state(&whole);
        for _ in 0..self.plan.within(1..4) {
            let material = self.plan.choose(&pass.materials);
            material.bind(&mut self.guest, &whole, false);
            // Random indices draw a triangle twice. On a slope, the winner would depend on the place.
            material.flatten_depth(&mut self.guest, &mut self.values);
            for _ in 0..self.plan.within(1..3) {
                self.draw(material.primitive);
                self.change_state(&whole);
            }
            if self.plan.one_in(2) {
                self.draw_series(material.primitive);
            }
        }
        self.guest.replace_stream(before)
    }

    fn deviate(&mut self, targets: &Targets) {
        match self.values.within(0..4) {
            0 => self.change_all_constants(),
            1 => self.overwrite_texels(),
            2 => self.guest.draw(PrimitiveType::TriangleList, 3),
            _ => self.guest.scissor(self.values.rect(targets.size, [1, 1])),
        }
    }

    /// Copies the first target to its place in `to`, and clears them all.
    fn resolve_band(&mut self, targets: &Targets, to: TextureFetch, [x, y]: [u32; 2], color: u64) {
        let copy = self.guest.reserve(texture(targets.size[0], targets.size[1], to.format()));
        // A destination can start only at a tile of the texture.
        let is_in_place = x % 32 == 0 && y % 32 == 0;
        let address = is_in_place.then_some(to.base_address() + 4 * (y * to.pitch() + 32 * x));
        self.guest.preserving_registers(|guest| {
            guest.set(PaScWindowOffset::new());
            guest.set(VgtIndxOffset::new());
            guest.viewport(targets.whole());
            guest.scissor(targets.whole());
            for source in (0..targets.colors.len() as u32).rev() {
                let clear_depth = (source == 0).then_some(FAR);
                let how =
                    Resolve { source, clear_color: Some(color), clear_depth, ..Resolve::default() };
                match address.filter(|_| source == 0) {
                    Some(_) => guest.resolve(to, Resolve { address, ..how }),
                    None => guest.resolve(copy, how),
                }
            }
        });
    }
}
