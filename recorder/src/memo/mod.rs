//! How derived state is skipped, counted and verified.
//!
//! [`MemoKind::refresh`] is the mechanism; constants and series are too hot for it, and only count.
//! A [`Step`] of the draw path uses it with the inputs that it declares, and a [`Table`] of earlier
//! results through [`MemoKind::get`].

mod step;
mod table;

use step::ChangedInputs;
pub(crate) use step::{Input, Inputs, Step};
pub(crate) use table::{Key, Table, pair};

macro_rules! memo_kinds {
    ($($(#[$doc:meta])* $kind:ident = $name:literal,)+) => {
        /// What a memo holds. Each kind has its own hit and miss columns.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum MemoKind {
            $($(#[$doc])* $kind,)+
        }

        impl MemoKind {
            pub const NAMES: &[&str] = &[$($name),+];

            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$kind),)+
                    _ => None,
                }
            }
        }
    };
}

memo_kinds! {
    Plan = "plan",
    Targets = "targets",
    Rendering = "rendering",
    TileClaims = "tile_claims",
    Viewport = "viewport",
    DynamicState = "dynamic_state",
    Pipeline = "pipeline",
    Material = "material",
    SystemConstants = "system_constants",
    Constants = "constants",
    StageTextures = "stage_textures",
    TextureBinding = "texture_binding",
    IndexScan = "index_scan",
    PipelineState = "pipeline_state",
    Setup = "setup",
    HostState = "host_state",
    Sampling = "sampling",
    Series = "series",
    Positions = "positions",
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MemoMode {
    On,
    Off,
    Verify,
}

/// Hits and misses, by [`MemoKind`].
pub(crate) type MemoCounts = [[u64; 2]; MemoKind::NAMES.len()];

/// What all memos share: their modes, their counts, and the inputs that have changed.
pub(crate) struct MemoControl {
    /// Since the last draw that was recorded. A draw that stops early leaves them for the next.
    changed: ChangedInputs,
    /// For each kind, so that one can be knocked out.
    modes: [MemoMode; MemoKind::NAMES.len()],
    pub counts: MemoCounts,
    /// The first memo that `verify` caught holding a stale value.
    pub stale: Option<MemoKind>,
}

impl Default for MemoControl {
    fn default() -> Self {
        let (changed, modes) = (ChangedInputs::all(), [MemoMode::On; _]);
        Self { changed, modes, counts: Default::default(), stale: None }
    }
}

impl MemoControl {
    pub fn set_mode(&mut self, mode: MemoMode, knocked_out: Option<MemoKind>) {
        self.modes.fill(mode);
        if let Some(kind) = knocked_out {
            self.modes[kind as usize] = MemoMode::Off;
            // A series relies on these without asking.
            if matches!(kind, MemoKind::Constants | MemoKind::TextureBinding) {
                self.modes[MemoKind::Series as usize] = MemoMode::Off;
            }
        }
    }

    #[inline]
    pub fn is_on(&self, kind: MemoKind) -> bool {
        self.modes[kind as usize] == MemoMode::On
    }

    /// For a memo that does not go through [`MemoKind::refresh`].
    #[inline(always)]
    pub fn count(&mut self, kind: MemoKind, is_hit: bool) {
        self.counts[kind as usize][usize::from(!is_hit)] += 1;
    }

    pub fn verifies(&self, kind: MemoKind) -> bool {
        self.modes[kind as usize] == MemoMode::Verify
    }
}

/// Whatever a derivation works on, which also leads to the [`MemoControl`].
pub(crate) trait HasMemos {
    fn memos(&mut self) -> &mut MemoControl;
}

impl HasMemos for MemoControl {
    #[inline(always)]
    fn memos(&mut self) -> &mut MemoControl {
        self
    }
}

impl MemoKind {
    /// Runs `derive`, unless what it derived last time `holds` and may be used. It tells whether
    /// its result differs from that, which is a failure of `verify` if that held.
    #[inline(always)]
    pub fn refresh<C: HasMemos, E>(
        self,
        context: &mut C,
        holds: bool,
        derive: impl FnOnce(&mut C) -> Result<bool, E>,
    ) -> Result<(), E> {
        let MemoControl { modes, counts, .. } = context.memos();
        let (mode, [hits, misses]) = (modes[self as usize], &mut counts[self as usize]);
        if holds && mode == MemoMode::On {
            *hits += 1;
            return Ok(());
        }
        let verifies = holds && mode == MemoMode::Verify;
        *(if verifies { hits } else { misses }) += 1;
        if derive(context)? && verifies {
            context.memos().stale.get_or_insert(self);
        }
        Ok(())
    }

    /// What a table `held`, if it had anything that may be used; otherwise what `derive` gives.
    #[inline(always)]
    pub fn get<C: HasMemos, V: Copy + PartialEq, E>(
        self,
        context: &mut C,
        mut held: Option<V>,
        derive: impl FnOnce(&mut C) -> Result<V, E>,
    ) -> Result<V, E> {
        self.refresh(context, held.is_some(), |context| {
            let value = derive(context)?;
            Ok(held.replace(value) != Some(value))
        })?;
        Ok(held.expect("it was held, or has been derived"))
    }
}

#[cfg(test)]
mod tests {
    use xenos_emu_gpu::registers::Group;

    use super::*;

    const VIEWPORT: Step = Step {
        memo: MemoKind::Viewport,
        reads: Inputs::of(&[Group::Viewport], &[]),
        result: Input::Viewport,
    };

    /// Runs a step for two draws, while its value changes behind its back.
    fn run_twice(mode: MemoMode, off: Option<MemoKind>) -> (u32, [u64; 2], Option<MemoKind>) {
        let (mut memos, mut value) = (MemoControl::default(), 0);
        memos.set_mode(mode, off);
        for derived in [1, 2] {
            VIEWPORT.run(&mut memos, &mut value, || derived);
            memos.take_changes();
        }
        (value, memos.counts[MemoKind::Viewport as usize], memos.stale)
    }

    #[test]
    fn on_reuses_off_derives_and_verify_catches_a_stale_value() {
        assert_eq!(run_twice(MemoMode::On, None), (1, [1, 1], None));
        assert_eq!(run_twice(MemoMode::Off, None), (2, [0, 2], None));
        assert_eq!(run_twice(MemoMode::Verify, None), (2, [1, 1], Some(MemoKind::Viewport)));
    }

    #[test]
    fn a_knock_out_switches_off_only_its_memo() {
        assert_eq!(run_twice(MemoMode::On, Some(MemoKind::Viewport)), (2, [0, 2], None));
        assert_eq!(run_twice(MemoMode::On, Some(MemoKind::Plan)), (1, [1, 1], None));
    }

    #[test]
    fn a_result_that_comes_out_the_same_is_no_change_to_later_steps() {
        let (mut memos, mut value) = (MemoControl::default(), 0);
        let changes = [0, 1].map(|derived| {
            memos.take_changes();
            memos.mark(VIEWPORT.reads);
            VIEWPORT.run(&mut memos, &mut value, || derived);
            memos.has_changed(Input::Viewport)
        });
        assert_eq!(changes, [false, true]);
    }
}
