//! Shows draws and resolves to the host's [`Observer`].

use std::sync::Arc;

use xenos_emu_gpu::edram::ResolveCopy;
use xenos_emu_gpu::record::Draw;
use xenos_emu_gpu::registers::{RbModeControl, RegisterFile, index};
use xenos_emu_gpu::types::EdramMode;
use xenos_submitter::vk::Handle;
use xenos_submitter::{Attachments, ImageView};

use super::Recorder;
use crate::Result;
use crate::draw::Outcome;
use crate::observer::{DrawAction, DrawInfo, Observer, PassImage, PassInfo, ResolveInfo};

/// The surface, the four colour targets and the depth target.
const TARGET_REGISTERS: usize = 6;

/// A pass after which the host records commands.
pub(super) struct HookedPass {
    targets: [u32; TARGET_REGISTERS],
    /// The colour images, then depth, as of its last draw.
    images: [Option<ImageView>; 5],
}

fn targets_of(registers: &RegisterFile) -> [u32; TARGET_REGISTERS] {
    std::array::from_fn(|n| registers.word(index::RB_SURFACE_INFO + n as u32))
}

fn describe(view: &ImageView) -> PassImage {
    let desc = view.image().desc();
    PassImage {
        image: view.image().raw().as_raw(),
        image_view: view.raw().as_raw(),
        format: desc.format.as_raw(),
        samples: desc.samples.as_raw(),
        size: [view.bounds().width(), view.bounds().height()],
    }
}

impl Recorder {
    /// Returns once the old observer gets no more calls, and the GPU has finished its commands.
    pub fn set_observer(&mut self, observer: Option<Arc<dyn Observer>>) -> Result<()> {
        self.hooked_pass = None;
        match std::mem::replace(&mut self.observer, observer) {
            Some(_) => self.finish(),
            None => Ok(()),
        }
    }

    /// Tells whether to make the draw.
    #[cold]
    pub(super) fn observe_draw(&mut self, draw: &Draw) -> bool {
        let targets = targets_of(&self.state.registers);
        if self.hooked_pass.as_ref().is_some_and(|pass| pass.targets != targets) {
            self.end_hooked_pass();
        }
        let [vertex_shader, pixel_shader] = self.shader_hashes;
        let mode = self.state.registers.get::<RbModeControl>().edram_mode();
        let info = DrawInfo {
            vertex_shader,
            pixel_shader: if mode == EdramMode::ColorDepth { pixel_shader } else { 0 },
            primitive: draw.initiator.prim_type() as u32,
            indices: draw.initiator.num_indices(),
        };
        let action = self.observer.as_ref().map_or(DrawAction::Draw, |it| it.draw(&info));
        if action == DrawAction::DrawAndHookPass && self.hooked_pass.is_none() {
            self.hooked_pass = Some(HookedPass { targets, images: Default::default() });
            // Under a postponed claim, the host would get an image that holds only part of its tiles.
            self.resources.edram.images().into_iter().for_each(|it| it.forget_last_claims());
        }
        self.resources.gpu.stats.skipped_draws += u64::from(action == DrawAction::Skip);
        action != DrawAction::Skip
    }

    /// A draw of a hooked pass must not become a clear, which has no rendering. Returns the setting.
    #[cold]
    pub(super) fn begin_hooked_draw(&mut self) -> bool {
        std::mem::take(&mut self.resources.gpu.settings.fast_clears)
    }

    #[cold]
    pub(super) fn end_hooked_draw(&mut self, fast_clears: bool, outcome: Outcome) {
        self.resources.gpu.settings.fast_clears = fast_clears;
        if let (Outcome::Drawn, Some(pass)) = (outcome, &mut self.hooked_pass) {
            pass.images = self.resources.edram.attachments();
        }
    }

    #[inline]
    pub(super) fn end_hooked_pass(&mut self) {
        let Some((HookedPass { images, .. }, observer)) =
            self.hooked_pass.take().zip(self.observer.as_ref())
        else {
            return;
        };
        let (gpu, observer) = (&mut self.resources.gpu, observer.clone());
        let [colors @ .., depth] = images.each_ref().map(|view| view.as_ref().map(describe));
        let pass = PassInfo { command_buffer: 0, colors, depth, frame: gpu.stats.frame };
        let [colors @ .., depth] = images.each_ref().map(Option::as_ref);
        gpu.encoder.record_foreign(&Attachments { colors, depth }, move |commands| {
            observer.after_pass(&PassInfo { command_buffer: commands.as_raw(), ..pass });
        });
    }

    #[inline]
    pub(super) fn observe_resolve(&self, ResolveCopy { destination: to, .. }: &ResolveCopy) {
        if let Some(observer) = &self.observer {
            observer.resolved(&ResolveInfo {
                bytes: to.range.start..to.range.end,
                size: [to.rect.width(), to.rect.height()],
                format: to.format.into_bits().into(),
            });
        }
    }
}
