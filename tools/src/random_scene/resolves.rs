//! Resolves, and the textures that draws sample.

use xenos_emu_gpu::memory::PAGE_SIZE;

use super::dice::Dice;
use super::state::set_plain_state;
use super::targets::Targets;
use super::{Builder, SCREEN, exact};
use crate::prelude::*;

/// Where destinations start in the shared memory, in pages. Most of them reach into the next.
const SHARED_PAGES: [u32; 5] = [0, 0, 3, 12, 24];
/// The largest destination, at 8 bytes a texel, after the last of those.
const SHARED_BYTES: u32 = 24 * PAGE_SIZE + SCREEN[0] * SCREEN[1] * 8;
const COLOR_FORMATS: [TextureFormat; 10] = {
    use TextureFormat::*;
    [
        K8_8_8_8,
        K8_8_8_8,
        K8_8_8_8,
        K8,
        K5_6_5,
        K2_10_10_10,
        K16_16,
        K16_16Float,
        K16_16_16_16Float,
        K32Float,
    ]
};

pub struct Textures {
    /// Memory that resolves and the CPU write over and over, under many formats and pitches.
    shared: u32,
    /// Those that only the CPU writes.
    uploaded: [TextureFetch; 3],
    /// The latest destinations, with the newest last. Others may have overwritten them since.
    resolved: Vec<TextureFetch>,
}

impl Textures {
    pub fn new(guest: &mut Guest, dice: &mut Dice) -> Self {
        let uploaded = [
            texture(16, 16, TextureFormat::K8_8_8_8).with_max_level(2),
            texture(32, 8, TextureFormat::Dxt1),
            texture(8, 8, TextureFormat::K5_6_5).with_tiled(false),
        ]
        .map(|it| guest.upload(it, |_, _| dice.bytes(it.format().info().block_bytes)));
        Self { shared: guest.allocate(SHARED_BYTES), uploaded, resolved: Vec::new() }
    }

    pub fn shared_address(&self, dice: &mut Dice) -> u32 {
        self.shared + PAGE_SIZE * dice.pick(&SHARED_PAGES)
    }

    pub fn note_resolved(&mut self, to: TextureFetch) {
        self.resolved.push(to);
    }

    /// The destination of the resolve that came this many before the latest.
    fn recent(&self, age: u32) -> TextureFetch {
        *self.resolved.iter().rev().nth(age as usize).unwrap_or(&self.uploaded[0])
    }
}

impl Builder {
    pub(super) fn bind_some_texture(&mut self, slot: u32) {
        let Self { plan, textures, .. } = self;
        let (resolved, uploaded) =
            (textures.recent(plan.within(0..4)), plan.pick(&textures.uploaded));
        let texture = match plan.within(0..8) {
            0 | 1 => uploaded,
            2 => resolved.with_format(TextureFormat::K8_8_8_8),
            3 => resolved.with_size([24, 24, 1]).with_swizzle(swizzle("zyx1")),
            _ => resolved,
        };
        let texture = texture.with_clamps([plan.pick(&[Clamp::Edge, Clamp::Repeat]); 3]);
        self.guest.bind_texture(slot, if plan.one_in(3) { filtered(texture) } else { texture });
    }

    /// The CPU writes into a texture, which may be one that was resolved to.
    pub(super) fn overwrite_texels(&mut self) {
        let uploaded = self.plan.pick(&self.textures.uploaded).base_address();
        let shared = self.textures.shared_address(&mut self.plan);
        let (address, count) = (self.plan.pick(&[uploaded, shared]), self.plan.pick(&[64, 4096]));
        self.guest.write(address, &self.values.bytes(count));
    }

    /// Copies a whole target to memory that nothing overwrites, so that a difference lasts.
    pub(super) fn resolve_for_keeps(&mut self, targets: &Targets) {
        let (texture, how) = self.choose_resolve(targets);
        let to = self.guest.reserve(texture);
        self.resolve(targets, to, how);
    }

    pub(super) fn resolve_to_shared_memory(&mut self, targets: &Targets) {
        let part = self.values.rect(targets.size, [8, 8]);
        let rect = self.plan.pick(&[part, targets.whole()]);
        if self.plan.one_in(3) {
            return self.resolve_and_clear(targets, rect);
        }
        let (to, how) = self.choose_shared_resolve(targets, rect);
        self.resolve(targets, to, how);
    }

    pub(super) fn resolve_and_clear(&mut self, targets: &Targets, rect: Rect) {
        let (to, how) = self.choose_shared_resolve(targets, rect);
        let clears_color = how.source != Resolve::DEPTH && !self.plan.one_in(4);
        let clears_depth = !clears_color || !self.plan.one_in(3);
        let [color, depth] = [(); 2].map(|()| self.values.bits());
        let clear_color = clears_color.then_some(self.plan.pick(&[0, color]));
        let clear_depth = clears_depth.then_some(self.plan.pick(&[FAR, depth as u32]));
        self.resolve(targets, to, Resolve { clear_color, clear_depth, ..how });
    }

    /// Copies all of the first colour target for keeps, and clears it.
    pub(super) fn resolve_and_clear_color(&mut self, targets: &Targets) {
        let to =
            self.guest.reserve(texture(targets.size[0], targets.size[1], TextureFormat::K8_8_8_8));
        let clear_color = Some(self.values.bits());
        self.resolve(targets, to, Resolve { clear_color, ..Resolve::default() });
    }

    fn choose_shared_resolve(&mut self, targets: &Targets, rect: Rect) -> (TextureFetch, Resolve) {
        let (texture, how) = self.choose_resolve(targets);
        let page = self.textures.shared_address(&mut self.plan) / PAGE_SIZE;
        let to = texture.with_pitch_tiles(targets.size[0].div_ceil(32)).with_base_page(page);
        (to, Resolve { rect: Some(rect), ..how })
    }

    /// One of the targets, and a texture for it that has no memory yet.
    fn choose_resolve(&mut self, targets: &Targets) -> (TextureFetch, Resolve) {
        let (plan, [width, height]) = (&mut self.plan, targets.size);
        if targets.colors.is_empty() || plan.one_in(4) {
            let format = match targets.depth {
                DepthTargetFormat::D24S8 => TextureFormat::K24_8,
                DepthTargetFormat::D24FS8 => TextureFormat::K24_8Float,
            };
            let how = Resolve { source: Resolve::DEPTH, ..Resolve::default() };
            return (texture(width, height, format), how);
        }
        let how = Resolve {
            source: plan.within(0..targets.colors.len() as u32),
            samples: plan.one_in(4).then_some(CopySampleSelect::S1),
            exponent_bias: plan.pick(&[0, 0, 0, -1]),
            swap_red_blue: plan.one_in(3),
            ..Resolve::default()
        };
        (texture(width, height, plan.pick(&COLOR_FORMATS)), how)
    }

    fn resolve(&mut self, targets: &Targets, to: TextureFetch, how: Resolve) {
        self.guest.preserving_registers(|guest| {
            guest.set(PaScWindowOffset::new());
            guest.set(PaSuScModeCntl::new());
            guest.set(VgtIndxOffset::new());
            guest.scissor(targets.whole());
            guest.resolve(to, how);
        });
        self.textures.note_resolved(to);
    }

    /// A pixel shader that shows a texture in targets of these formats.
    pub(super) fn texture_shader(&mut self, colors: &[ColorTargetFormat]) -> String {
        if !self.is_exact {
            return TEXTURE_PS.into();
        }
        exact::set_grids(&mut self.guest, colors);
        exact::pixel_shader(TEXTURE_PS)
    }

    /// Ends a frame with a picture of the latest destinations, side by side.
    pub(super) fn present_textures(&mut self) {
        let [width, height] = [SCREEN[0] / 4, SCREEN[1] / 2];
        let shader = self.texture_shader(&[ColorTargetFormat::Rgba8]);
        let textures = &self.textures;
        self.guest.preserving_registers(|guest| {
            guest.target(Target::new(SCREEN[0], SCREEN[1]));
            set_plain_state(guest);
            for age in 0..8 {
                let rect = [age % 4 * width, age / 4 * height, width, height];
                guest.bind_texture(0, textures.recent(age));
                guest.quad(rect, &shader, &[[1.0; 4], [0.0; 4]]);
            }
            guest.present();
        });
    }
}
