//! What the recorder does around each draw and each resolve.

use xenos_emu_gpu::edram::Resolve;
use xenos_emu_gpu::memory::GuestRange;
use xenos_emu_gpu::record::{Batch, Draw, Record};
use xenos_emu_gpu::state::GpuState;

use super::Recorder;
use crate::Result;
use crate::draw::{Outcome, ResolveDraw, ShaderCache};
use crate::gpu::Gpu;
use crate::memory::Mirror;
use crate::resources::Resources;
use crate::settings::Skip;

impl Recorder {
    /// What the CPU may read for a record, without an upload.
    pub(super) fn read_from_ram<'a>(
        &'a self,
        batch: &'a Batch,
        record: &'a Record,
    ) -> impl Iterator<Item = GuestRange> {
        let Self { state, shaders, resources, .. } = self;
        let (draw, resolve) = match record {
            Record::Draw(draw) => (Some(draw), None),
            Record::Resolve(draw) => {
                (Some(draw), Some(resolve_draw(state, shaders, &resources.mirror, batch, draw)))
            }
            _ => (None, None),
        };
        let indices = draw.map(Draw::index_range);
        indices.into_iter().chain(resolve.into_iter().flat_map(ResolveDraw::vertex_ranges))
    }

    /// Lets RAM catch up, in the rare case that a record reads there what is waiting for the GPU.
    #[cold]
    fn wait_for_ram(&mut self) -> Result<()> {
        self.wait_for_signals()?;
        self.resources.notice_writes();
        Ok(())
    }

    /// What draws and resolves begin with.
    #[inline(always)]
    fn catch_up(&mut self, batch: &Batch, draw: &Draw) {
        self.state.apply_draw(batch, draw);
        self.resources.notice_writes();
    }

    /// Counts a draw or a resolve, and tells whether it is to be carried out.
    #[inline(always)]
    fn admit(&mut self) -> bool {
        let Gpu { stats, settings, .. } = &mut self.resources.gpu;
        let knocked_out =
            matches!(&settings.skip, Skip::Draws(draws) if draws.contains(&stats.draws));
        stats.draws += 1;
        stats.skipped_draws += u64::from(knocked_out);
        if self.visibility.hides_next_draw {
            self.visibility.hides_next_draw = false;
            stats.empty_draws += u64::from(!knocked_out);
            return false;
        }
        !knocked_out
    }

    #[inline(never)]
    fn begin_measured_draw(&mut self) -> Result<()> {
        if self.draws.extents.is_full() {
            self.read_extents()?;
        }
        self.draws.extents.begin_draw(&mut self.resources.gpu.encoder, &self.state.registers)
    }

    #[inline(always)]
    pub(super) fn draw(&mut self, batch: &Batch, draw: &Draw) -> Result<Outcome> {
        match self.continue_series(batch, draw) {
            true => Ok(Outcome::Drawn),
            false => self.draw_alone(batch, draw),
        }
    }

    #[inline(never)]
    fn continue_series(&mut self, batch: &Batch, draw: &Draw) -> bool {
        self.catch_up(batch, draw);
        let Self { draws, resources, state, shaders, .. } = self;
        let is_recorded = !self.visibility.hides_next_draw
            && self.observer.is_none()
            && !matches!(resources.gpu.settings.skip, Skip::Draws(_))
            && draws.continue_series(resources, state, shaders, draw);
        resources.gpu.stats.draws += u64::from(is_recorded);
        is_recorded
    }

    #[inline(never)]
    fn draw_alone(&mut self, batch: &Batch, draw: &Draw) -> Result<Outcome> {
        if !self.admit() || (self.observer.is_some() && !self.observe_draw(draw)) {
            self.draws.extents.stop();
            return Ok(Outcome::Skipped);
        }
        let fast_clears = self.hooked_pass.is_some().then(|| self.begin_hooked_draw());
        if !self.signals.is_empty() && self.resources.mirror.is_due_in_ram(draw.index_range()) {
            self.wait_for_ram()?;
        }
        if self.draws.extents.is_measuring() {
            self.begin_measured_draw()?;
        }
        let outcome = self.resources.evicting_if_needed(
            #[inline(always)]
            |resources| self.draws.draw(resources, &mut self.state, &self.shaders, batch, draw),
        )?;
        if let Some(fast_clears) = fast_clears {
            self.end_hooked_draw(fast_clears, outcome);
        }
        let stats = &mut self.resources.gpu.stats;
        match outcome {
            Outcome::Drawn => {}
            Outcome::Empty => stats.empty_draws += 1,
            Outcome::Skipped => stats.skipped_draws += 1,
            Outcome::Cleared => stats.clear_draws += 1,
        }
        Ok(outcome)
    }

    pub(super) fn resolve(&mut self, batch: &Batch, draw: &Draw) -> Result<()> {
        // Direct3D asks for extents in the first band only, so the rest of a frame need not pay.
        self.draws.extents.stop();
        self.catch_up(batch, draw);
        if !self.admit() {
            return Ok(());
        }
        self.end_hooked_pass();
        let is_due = |range| self.resources.mirror.is_due_in_ram(range);
        if !self.signals.is_empty()
            && self.read_from_ram(batch, &Record::Resolve(*draw)).any(is_due)
        {
            self.wait_for_ram()?;
        }
        let gpu = &mut self.resources.gpu;
        if gpu.settings.skip == Skip::Resolves {
            gpu.stats.skipped_draws += 1;
            return Ok(());
        }
        let _span = tracing::trace_span!("resolve").entered();
        gpu.stats.resolves += 1;
        let mut resolves = std::mem::take(&mut self.resolves);
        let Resources { gpu: Gpu { warnings, memos, .. }, mirror, .. } = &mut self.resources;
        let resolve = resolve_draw(&self.state, &self.shaders, mirror, batch, draw);
        resolves.extend(resolve.resolves_by(warnings, |run| self.draws.positions().of(memos, run)));
        let outcome = resolves.drain(..).try_for_each(|it| self.resolve_rectangle(it));
        self.resolves = resolves;
        outcome
    }

    fn resolve_rectangle(&mut self, Resolve { rect, copy, clears }: Resolve) -> Result<()> {
        // Each part recovers alone: a copy that ran again would read what has been cleared.
        if let Some(copy) = &copy {
            self.resources.evicting_if_needed(|Resources { gpu, mirror, textures, edram }| {
                edram.copy(gpu, mirror, textures, rect, copy)
            })?;
            self.observe_resolve(copy);
            if !self.resources.mirror.is_repeated_resolve(copy.destination.range) {
                self.one_offs.add(copy.destination.range, &self.resources.gpu.encoder);
            }
        }
        clears.iter().flatten().try_for_each(|clear| {
            self.resources.evicting_if_needed(|it| it.edram.clear(&mut it.gpu, rect, clear))
        })
    }
}

fn resolve_draw<'a>(
    state: &'a GpuState,
    shaders: &'a ShaderCache,
    mirror: &'a Mirror,
    batch: &'a Batch,
    draw: &'a Draw,
) -> ResolveDraw<'a> {
    let (registers, memory) = (&state.registers, mirror.guest());
    ResolveDraw { draw, batch, registers, memory, shader: shaders.vertex_shader() }
}
