//! Moves tiles to a new owner, by drawing them into its image.

use std::ops::Range;

use bitfield_struct::bitfield;
use bytemuck::{Pod, Zeroable};
use xenos_emu_gpu::edram::{DEPTH_SLOT, GuestRect};
use xenos_submitter::{DepthStencil, Pass, RenderingEnd};

use super::bind::{OpenRendering, Slots};
use super::images::EdramImages;
use super::pairs::Words;
use super::source::{TileSource, TileSourceConstants, TileSourceKey};
use super::targets::{Role, TargetId};
use crate::Result;
use crate::gpu::Gpu;
use crate::settings::Skip;

/// Some tiles on their way to a new owner.
#[derive(Clone)]
pub(super) struct Move {
    span: Range<u32>,
    source: TargetId,
    /// The pixels of the new owner that must stay as they are.
    kept: GuestRect,
    /// Whether the new owner still has the depth that it had before it lost these tiles.
    has_earlier_depth: bool,
}

/// What one pass of a transfer writes. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Output {
    Color,
    DepthAndStencil,
    Depth,
    StencilBit,
}

impl Output {
    const fn from_bits(bits: u8) -> Self {
        [Self::Color, Self::DepthAndStencil, Self::Depth, Self::StencilBit][bits as usize % 4]
    }

    const fn into_bits(self) -> u8 {
        self as u8
    }
}

/// What specializes a transfer.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct TransferKey {
    pub source: TileSourceKey,
    pub pass: TransferPass,
}

#[bitfield(u32)]
#[derive(Pod, Zeroable)]
pub(super) struct TransferPass {
    #[bits(2)]
    pub output: Output,
    pub has_earlier_depth: bool,
    #[bits(2)]
    pub words: Words,
    #[bits(27)]
    __: u32,
}

/// `Transfer` in transfer.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct TransferConstants {
    tile_source: TileSourceConstants,
    stencil_bit: u32,
}

impl EdramImages {
    /// Gives `spans` to a target, with their contents. If that fails, no tile has changed hands.
    pub(super) fn claim(
        &mut self,
        gpu: &mut Gpu,
        id: TargetId,
        spans: impl Iterator<Item = Range<u32>> + Clone,
    ) -> Result<()> {
        self.claim_around(gpu, id, spans, GuestRect::default())
    }

    /// The same for a target that has the present contents of `kept` already.
    pub(super) fn claim_around(
        &mut self,
        gpu: &mut Gpu,
        id: TargetId,
        spans: impl Iterator<Item = Range<u32>> + Clone,
        kept: GuestRect,
    ) -> Result<()> {
        let (mut moves, base) = (std::mem::take(&mut self.moves), self.targets[id].view.base());
        spans.clone().for_each(|span| self.find_moves(id, span, kept, &mut moves));
        if !moves.is_empty() && gpu.settings.skip != Skip::Transfers {
            self.transfer(gpu, id, &moves)?;
        }
        moves.clear();
        self.moves = moves;
        for span in spans {
            if !self.owners.owns(id, base, span.clone()) {
                self.take(id, span);
            }
        }
        Ok(())
    }

    /// Gives `span` to a target, without its contents.
    pub(super) fn take(&mut self, id: TargetId, span: Range<u32>) {
        let view = self.targets[id].view;
        if self.targets.formats.has_finer_depth(view.storage) {
            self.last_fine_depth.assign(id, view.base(), span.clone());
        }
        self.owners.assign(id, view.base(), span);
        self.prepared = None;
    }

    fn find_moves(&self, id: TargetId, span: Range<u32>, kept: GuestRect, moves: &mut Vec<Move>) {
        let view = self.targets[id].view;
        for (span, owner) in self.owners.runs(view.base(), span) {
            let Some(source) = owner.filter(|&owner| owner != id) else { continue };
            if self.targets[source].view.storage == view.storage {
                moves.push(Move { span, source, kept, has_earlier_depth: false });
                continue;
            }
            let parts = self.last_fine_depth.runs(view.base(), span);
            moves.extend(parts.map(|(span, last)| Move {
                span,
                source,
                kept,
                has_earlier_depth: last == Some(id),
            }));
        }
    }

    /// Leaves its rendering open, since a draw to this target alone often follows.
    fn transfer(&mut self, gpu: &mut Gpu, id: TargetId, moves: &[Move]) -> Result<()> {
        let _span = tracing::trace_span!("transfer tiles").entered();
        gpu.stats.transfers += moves.len() as u64;
        let earlier = self.set_depth_aside(gpu, id, moves)?;
        let open = self.begin_transfer(gpu, id);
        let is_depth = self.targets[id].view.storage.is_depth();
        let exports_stencil = gpu.device.capabilities().stencil_export;
        for tiles in moves {
            let earlier = earlier.filter(|_| tiles.has_earlier_depth);
            let mut pass =
                |earlier, output, state| self.draw(gpu, id, tiles, earlier, output, state);
            let overwrite = DepthStencil::overwrite;
            if !is_depth {
                pass(None, Output::Color, DepthStencil::default())?;
            } else if exports_stencil {
                pass(earlier, Output::DepthAndStencil, overwrite(true, u8::MAX, 0))?;
            } else {
                pass(earlier, Output::Depth, overwrite(true, u8::MAX, 0))?;
                for bit in 0..u8::BITS {
                    pass(None, Output::StencilBit, overwrite(false, 1 << bit, u8::MAX))?;
                }
            }
        }
        // Each pass gives the rendering a new id.
        self.attached = gpu.encoder.rendering().map(|rendering| open.renamed(rendering));
        Ok(())
    }

    /// Copies the depth that `moves` may restore to an image of its own, if there is any.
    fn set_depth_aside(
        &mut self,
        gpu: &mut Gpu,
        id: TargetId,
        moves: &[Move],
    ) -> Result<Option<TargetId>> {
        let mut restored = moves.iter().filter(|tiles| tiles.has_earlier_depth).peekable();
        if restored.peek().is_none() {
            return Ok(None);
        }
        let (view, rows) = (self.targets[id].view, self.targets[id].extent.bottom);
        let aside = self.targets.obtain(gpu, view, Role::EarlierDepth, rows)?;
        self.begin_transfer(gpu, aside);
        for tiles in restored {
            let tiles = Move { source: id, ..tiles.clone() };
            self.draw(
                gpu,
                aside,
                &tiles,
                None,
                Output::Depth,
                DepthStencil::overwrite(true, 0, 0),
            )?;
        }
        Ok(Some(aside))
    }

    fn begin_transfer(&mut self, gpu: &mut Gpu, id: TargetId) -> OpenRendering {
        let view = self.targets[id].view;
        let mut slots = Slots::default();
        slots[if view.storage.is_depth() { DEPTH_SLOT } else { 0 }] = Some(id);
        self.begin(gpu, slots, view.samples, RenderingEnd::Transfer)
    }

    fn draw(
        &self,
        gpu: &mut Gpu,
        id: TargetId,
        tiles: &Move,
        earlier: Option<TargetId>,
        output: Output,
        depth_stencil: DepthStencil,
    ) -> Result<()> {
        let view = self.targets[id].view;
        let tile_source = TileSource::new(view, &tiles.span, &self.targets[tiles.source]);
        let pass =
            TransferPass::new().with_output(output).with_has_earlier_depth(earlier.is_some());
        let bindings = tile_source.bindings([earlier.map(|id| self.targets[id].values())]);
        let stencil_bit = depth_stencil.front.write_mask.into();
        let constants = TransferConstants { tile_source: tile_source.constants, stencil_bit };
        for (span, words) in Words::split(view, tiles.span.clone()) {
            let key = TransferKey { source: tile_source.key, pass: pass.with_words(words) };
            let pipeline = gpu.helpers.get(key)?;
            for rect in view.rects(span).flat_map(|rect| rect.around(tiles.kept)) {
                gpu.encoder.draw_pass(&Pass {
                    pipeline: &pipeline,
                    bindings: bindings.as_slice(),
                    push: bytemuck::bytes_of(&constants),
                    rect: self.host_rect(rect),
                    depth_stencil,
                });
            }
        }
        Ok(())
    }
}
