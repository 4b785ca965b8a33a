//! The one shape of a memo: it counts its hits, can be switched off, and can verify itself.

use crate::settings::{MemoMode, Settings, Skip};

macro_rules! memo_kinds {
    ($($kind:ident = $name:literal,)+) => {
        /// What a memo holds. Each kind has its own hit and miss columns.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum MemoKind {
            $($kind,)+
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
}

/// Hits and misses, by [`MemoKind`].
pub(crate) type MemoCounts = [[u64; 2]; MemoKind::NAMES.len()];

/// The modes that the memos obey, and what they have counted since the last frame.
pub(crate) struct MemoControl {
    /// For each kind, so that one can be knocked out.
    modes: [MemoMode; MemoKind::NAMES.len()],
    pub counts: MemoCounts,
    /// The first memo that `verify` caught holding a stale value.
    pub stale: Option<MemoKind>,
}

impl MemoControl {
    pub fn new(settings: &Settings) -> Self {
        let mut ledger = Self { modes: [MemoMode::On; _], counts: Default::default(), stale: None };
        ledger.obey(settings);
        ledger
    }

    pub fn obey(&mut self, settings: &Settings) {
        self.modes.fill(settings.memo);
        if let Skip::Memo(kind) = settings.skip {
            self.modes[kind as usize] = MemoMode::Off;
        }
    }

    #[inline]
    pub fn verifies(&self, kind: MemoKind) -> bool {
        self.modes[kind as usize] == MemoMode::Verify
    }

    /// Counts one look-up, and says whether the held value may be used without deriving it.
    #[inline]
    pub fn reuses(&mut self, kind: MemoKind, inputs_hold: bool) -> bool {
        let (mode, [hits, misses]) = (self.modes[kind as usize], &mut self.counts[kind as usize]);
        if inputs_hold && mode == MemoMode::On {
            *hits += 1;
            return true;
        }
        *(if inputs_hold && mode == MemoMode::Verify { hits } else { misses }) += 1;
        false
    }

    /// Reports a value derived afresh. If its inputs held, it must be the one that was kept.
    #[inline]
    pub fn derived(&mut self, kind: MemoKind, inputs_hold: bool, unchanged: bool) {
        if inputs_hold && !unchanged && self.verifies(kind) {
            self.stale.get_or_insert(kind);
        }
    }
}

/// The last value derived, and the inputs that it came from.
pub(crate) struct Memo<K, V> {
    kind: MemoKind,
    held: Option<(K, V)>,
    version: u64,
}

/// A memo's value, with a number that stands for it: from 1, and rising when it changes.
pub(crate) struct Versioned<'a, V> {
    pub value: &'a V,
    pub version: u64,
}

impl<K: PartialEq, V: PartialEq> Memo<K, V> {
    pub fn new(kind: MemoKind) -> Self {
        Self { kind, held: None, version: 0 }
    }

    /// The value for `inputs`, which must stand for everything that `derive` reads.
    #[inline(always)]
    pub fn get(
        &mut self,
        ledger: &mut MemoControl,
        inputs: K,
        derive: impl FnOnce(&mut MemoControl) -> V,
    ) -> Versioned<'_, V> {
        let inputs_hold = self.held.as_ref().is_some_and(|held| held.0 == inputs);
        if !ledger.reuses(self.kind, inputs_hold) {
            self.refresh(ledger, (inputs, inputs_hold), derive);
        }
        self.last()
    }

    #[inline(never)]
    fn refresh(
        &mut self,
        ledger: &mut MemoControl,
        (inputs, inputs_hold): (K, bool),
        derive: impl FnOnce(&mut MemoControl) -> V,
    ) {
        let value = derive(ledger);
        let unchanged = self.held.as_ref().is_some_and(|held| held.1 == value);
        ledger.derived(self.kind, inputs_hold, unchanged);
        self.version += u64::from(!unchanged);
        self.held = Some((inputs, value));
    }

    /// What the last call of [`Memo::get`] gave.
    #[inline]
    pub fn last(&self) -> Versioned<'_, V> {
        let value = &self.held.as_ref().expect("it has been asked before").1;
        Versioned { value, version: self.version }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Looks up one key twice while the derived value changes behind the memo's back.
    fn look_up_twice(key: &str, value: &str) -> (u32, [u64; 2], Option<MemoKind>) {
        let mut settings = Settings::default();
        settings.set(key, value).unwrap();
        let (mut ledger, mut memo) = (MemoControl::new(&settings), Memo::new(MemoKind::Viewport));
        memo.get(&mut ledger, 7, |_| 1);
        let second = *memo.get(&mut ledger, 7, |_| 2).value;
        (second, ledger.counts[MemoKind::Viewport as usize], ledger.stale)
    }

    #[test]
    fn on_reuses_off_derives_and_verify_catches_a_stale_value() {
        assert_eq!(look_up_twice("memo", "on"), (1, [1, 1], None));
        assert_eq!(look_up_twice("memo", "off"), (2, [0, 2], None));
        assert_eq!(look_up_twice("memo", "verify"), (2, [1, 1], Some(MemoKind::Viewport)));
    }

    #[test]
    fn a_knock_out_switches_off_only_its_memo() {
        assert_eq!(look_up_twice("skip", "memo:viewport"), (2, [0, 2], None));
        assert_eq!(look_up_twice("skip", "memo:plan"), (1, [1, 1], None));
    }
}
