//! Constants under `memo=off` and `memo=verify`.

use super::window::Place;
use super::{ConstantRing, Places, Sources};
use crate::draw::current::CurrentDraw;
use crate::gpu::Gpu;
use crate::memo::{HasMemos, MemoKind};

impl ConstantRing {
    /// Writes every block. Under `verify` the draw gets the blocks that it would have had anyway,
    /// and the new ones are only compared with those.
    #[cold]
    pub(super) fn write_afresh(&mut self, draw: &mut CurrentDraw<'_>, sources: Sources<'_>) {
        let held = draw.memos().verifies(MemoKind::Constants).then(|| {
            self.write_changed(draw, sources);
            let Gpu { memos, stats, .. } = &draw.resources.gpu;
            (self.places, self.parameters, memos.counts, stats.clone())
        });
        self.forget_places(&mut draw.resources.gpu);
        self.write_changed(draw, sources);
        let (Some(held), Gpu { memos, stats, .. }) = (held, &mut draw.resources.gpu) else {
            return;
        };
        if !self.has_same_bytes(&held.0) {
            memos.stale.get_or_insert(MemoKind::Constants);
        }
        (self.places, self.parameters, memos.counts, *stats) = held;
    }

    /// Whether each block that has just been written is in `held` too.
    fn has_same_bytes(&mut self, held: &Places) -> bool {
        let (fresh, bytes) = (&self.places, self.window.bytes());
        let of = |place: Place| place.map(|block| &bytes[block.range()]);
        let is_held = |fresh: Place, held: Place| fresh.is_none() || of(fresh) == of(held);
        is_held(fresh.flow, held.flow)
            && is_held(fresh.system, held.system)
            && fresh.stages.iter().zip(&held.stages).all(|(fresh, held)| {
                is_held(fresh.fetches, held.fetches)
                    && is_held(fresh.textures, held.textures)
                    && fresh.floats.is_read_alike(&held.floats, bytes)
            })
    }
}
