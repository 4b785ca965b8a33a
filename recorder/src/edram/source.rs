//! What every helper needs to read one view's samples: from the image that owns their tiles, or
//! from the buffer.

use std::ops::Range;

use arrayvec::ArrayVec;
use bitfield_struct::bitfield;
use bytemuck::{Pod, Zeroable};
use xenos_emu_gpu::edram::{GuestRect, TILE_COUNT, View, WideLayout};
use xenos_emu_gpu::types::MsaaSamples;
use xenos_submitter::{Binding, BufferRange};

use super::images::{EdramImages, all_tiles};
use super::targets::{RenderTarget, Role, TargetId};
use crate::Result;
use crate::gpu::Gpu;

/// What specializes source.wgsl. It is part of stored keys.
#[bitfield(u32)]
#[derive(Pod, Zeroable)]
pub(super) struct TileSourceKey {
    #[bits(4)]
    pub view_storage: u32,
    #[bits(2)]
    pub view_samples: MsaaSamples,
    #[bits(4)]
    pub source_storage: u32,
    #[bits(2)]
    pub source_samples: MsaaSamples,
    /// Whether a pixel of the view is the same pixel of the source.
    pub same_view: bool,
    /// Whether both have 64-bit samples, but each pair of tiles of one straddles two of the other.
    pub straddles_pairs: bool,
    /// Whether 64-bit samples are read from a snapshot in [`WideLayout::SideBySide`].
    pub side_by_side: bool,
    /// Whether the source is the buffer of EDRAM, of which the fields above say nothing.
    pub in_buffer: bool,
    #[bits(16)]
    __: u32,
}

/// `TileSource` in view.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct TileSourceConstants {
    view_base: u32,
    view_pitch: u32,
    source_base: u32,
    source_pitch: u32,
    source_scale: u32,
    source_origin: u32,
}

/// A span of a view, and what it is read from.
pub(super) struct TileSource<'a> {
    pub key: TileSourceKey,
    pub constants: TileSourceConstants,
    bindings: [Option<Binding<'a>>; 2],
}

impl<'a> TileSource<'a> {
    pub fn new(view: View, span: &Range<u32>, source: &'a RenderTarget) -> Self {
        let is_target = !matches!(source.role, Role::Snapshot(_) | Role::Blank);
        let [is_wide, is_source_wide] = [view, source.view].map(|it| it.storage.words() == 2);
        let is_odd = (view.base() ^ source.view.base()) % 2 == 1;
        let key = TileSourceKey::new()
            .with_view_storage(view.storage as u32)
            .with_view_samples(view.samples)
            .with_source_storage(source.view.storage as u32)
            .with_source_samples(source.view.samples)
            .with_same_view(is_target && view == source.view && span.end <= TILE_COUNT)
            .with_straddles_pairs(is_wide && is_source_wide && is_odd)
            .with_side_by_side(is_wide && source.role == Role::Snapshot(WideLayout::SideBySide));
        let constants = TileSourceConstants {
            view_base: view.base(),
            view_pitch: view.pitch(),
            source_base: source.view.base(),
            source_pitch: source.view.pitch(),
            source_scale: source.scale,
            source_origin: source.origin[0] | source.origin[1] << 16,
        };
        Self { key, constants, bindings: [Some(source.values()), source.stencil()] }
    }

    /// Any span of a view, in the two parts of the buffer.
    pub fn in_buffer(view: View, parts: [BufferRange<'a>; 2]) -> Self {
        let key = TileSourceKey::new()
            .with_view_storage(view.storage as u32)
            .with_view_samples(view.samples)
            .with_in_buffer(true);
        let constants = TileSourceConstants {
            view_base: view.base(),
            view_pitch: view.pitch(),
            ..TileSourceConstants::zeroed()
        };
        Self { key, constants, bindings: parts.map(|part| Some(Binding::ReadBuffer(part))) }
    }

    /// The source's bindings, then those of `others` that are there.
    pub fn bindings<const N: usize>(
        &self,
        others: [Option<Binding<'a>>; N],
    ) -> ArrayVec<Binding<'a>, 5> {
        self.bindings.into_iter().chain(others).flatten().collect()
    }
}

impl EdramImages {
    /// Has `read` run a helper over each part of `rect` that one image holds.
    pub(super) fn read_parts(
        &mut self,
        gpu: &mut Gpu,
        view: View,
        rect: GuestRect,
        mut read: impl FnMut(&mut Gpu, &TileSource<'_>, GuestRect) -> Result<()>,
    ) -> Result<()> {
        // Whole rows of tiles, so that one owner means one dispatch.
        let rows = GuestRect::new(0, rect.top, view.extent(1).right, rect.bottom);
        let mut rest = view.spans(rows, u32::MAX).next().unwrap_or_default();
        self.run_clears_under(gpu, &[(view, rest.clone())])?;
        if let Some(holder) = self.holder(view, rect) {
            return read(gpu, &TileSource::new(view, &rest, &self.targets[holder.id]), rect);
        }
        self.settle_claims_under(gpu, &[(view, rest.clone())])?;
        if view.storage.words() == 2 {
            self.join_pairs(gpu, view, rect)?;
        }
        while let Some((run, source)) = self.next_run(gpu, view.base(), &mut rest)? {
            let source = TileSource::new(view, &run, &self.targets[source]);
            let parts = view.rects(run).map(|part| part.intersection(rect));
            parts.filter(|part| !part.is_empty()).try_for_each(|part| read(gpu, &source, part))?;
        }
        Ok(())
    }

    /// Takes from the start of `span` the tiles that one image holds, and tells which image.
    pub(super) fn next_run(
        &mut self,
        gpu: &mut Gpu,
        base: u32,
        span: &mut Range<u32>,
    ) -> Result<Option<(Range<u32>, TargetId)>> {
        let Some((run, owner)) = self.owners.runs(base, span.clone()).next() else {
            return Ok(None);
        };
        span.start = run.end;
        let source = match owner {
            Some(owner) => owner,
            None => self.targets.obtain(gpu, all_tiles(), Role::Blank, 1)?,
        };
        Ok(Some((run, source)))
    }
}
