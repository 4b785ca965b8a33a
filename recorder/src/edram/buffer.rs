//! EDRAM as one buffer of the guest's own words: a snapshot for each plane.
//!
//! Every view reads and writes the words where they lie, so nothing is ever transferred. Draws
//! have no attachments. Their pixel shaders take turns at a pixel, which orders them as long as
//! the same pixel means the same words; other targets get another rendering, and so a barrier.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use xenos_emu_gpu::edram::{
    Claims, Clear, EDRAM_BYTES, GuestRect, TILE_BYTES, TILE_COUNT, TargetUse, View, WideLayout,
};
use xenos_emu_gpu::types::MsaaSamples;
use xenos_submitter::vk::{BufferUsageFlags as Usage, Format};
use xenos_submitter::{
    Access, Attachments, BarrierReason, Binding, Buffer, BufferRange, BufferView, Dispatch, Memory,
    RenderingEnd, RenderingId,
};

use super::formats::{HostFormats, host_rect, largest_target};
use super::resolve::GROUP_SIDE;
use super::side_by_side::SideBySideTiles;
use super::source::{TileSource, TileSourceConstants, TileSourceKey};
use super::{BoundTargets, InterlockMerger, TargetLayout};
use crate::gpu::Gpu;
use crate::{Error, ErrorKind, Result};

const PLANE_BYTES: u64 = EDRAM_BYTES as u64;
/// Helpers see the planes as two storage buffers, since one may stop at 128 MiB. The first has
/// this many.
pub(super) const LOWER_PLANES: u32 = 9;

pub(crate) struct EdramBuffer {
    /// All of it, as draws see it.
    pub texels: BufferView,
    pub merger: InterlockMerger,
    buffer: Buffer,
    /// The most guest pixels that a rendering can have.
    largest: GuestRect,
    /// The last draw's rendering, if another draw may join it.
    open: Option<OpenRendering>,
    side_by_side: Option<SideBySideTiles>,
}

#[derive(Clone, Copy)]
struct OpenRendering {
    id: RenderingId,
    msaa: MsaaSamples,
    views: [Option<View>; 5],
}

/// What specializes a clear.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ClearKey(pub TileSourceKey);

/// `Clear` in buffer_clear.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ClearConstants {
    tile_source: TileSourceConstants,
    start: [u32; 2],
    end: [u32; 2],
    words: [u32; 2],
}

/// Fails with the names of what the device lacks.
fn check_device(gpu: &Gpu, words: u64) -> Result<()> {
    let (can, limits) = (gpu.device.capabilities(), gpu.device.limits());
    let texels = format!("maxTexelBufferElements of {words} at this scale");
    let needs = [
        (can.pixel_interlock, "fragmentShaderPixelInterlock of VK_EXT_fragment_shader_interlock"),
        (can.fragment_stores, "fragmentStoresAndAtomics"),
        (u64::from(limits.max_texel_buffer_elements) >= words, &texels),
    ];
    let lacking = Vec::from_iter(needs.iter().filter(|need| !need.0).map(|need| need.1));
    if lacking.is_empty() {
        return Ok(());
    }
    let (device, lacking) = (&gpu.device.info().name, lacking.join(" and "));
    let message = format!(
        "edram=interlock needs {lacking}, which {device} lacks or has disabled; use edram=targets"
    );
    Err(Error::new(ErrorKind::Vulkan, message))
}

impl EdramBuffer {
    /// It starts with zeros.
    pub fn new(gpu: &mut Gpu) -> Result<Self> {
        let size = PLANE_BYTES * u64::from(gpu.scale().planes());
        check_device(gpu, size / 4)?;
        let usage = Usage::STORAGE_BUFFER | Usage::STORAGE_TEXEL_BUFFER;
        let buffer = Buffer::new(&gpu.device, "EDRAM", size, usage, Memory::Device)?;
        let formats = HostFormats::new(&gpu.device, &gpu.settings);
        let mut edram = Self {
            texels: BufferView::new(buffer.whole(), Format::R32_UINT)?,
            merger: InterlockMerger { formats, scale: gpu.scale() },
            buffer,
            largest: largest_target(gpu),
            open: None,
            side_by_side: None,
        };
        edram.load_snapshot(gpu, &[], WideLayout::TilePairs)?;
        Ok(edram)
    }

    pub fn end_frame(&self, gpu: &mut Gpu) {
        gpu.stats.target_memory_bytes = self.buffer.size();
    }

    #[inline(never)]
    pub fn prepare(
        &mut self,
        gpu: &mut Gpu,
        targets: &TargetUse,
        area: GuestRect,
    ) -> Result<Option<BoundTargets>> {
        let claims = targets.claims(area);
        for claim in claims.slots.iter().flatten() {
            self.settle_layout(gpu, claim.view, claim.spans())?;
        }
        self.continue_or_begin(gpu, targets.msaa, &claims);
        let views = claims.views();
        // Further down, a target would wrap onto itself.
        let extents = views.iter().flatten().map(|view| view.extent(TILE_COUNT));
        let extent = extents.fold(self.largest, GuestRect::intersection);
        gpu.encoder.cover(host_rect(gpu.scale(), area.intersection(extent)));
        let layout = TargetLayout::new(views.map(|view| Some(view?.storage)), targets.msaa);
        Ok(Some(BoundTargets { layout, extent: gpu.scale().to_host(extent) }))
    }

    fn continue_or_begin(&mut self, gpu: &mut Gpu, msaa: MsaaSamples, claims: &Claims) {
        let views = claims.views();
        let will_do = |open: &OpenRendering| {
            gpu.encoder.rendering() == Some(open.id)
                && open.msaa == msaa
                && views.iter().zip(open.views).all(|(&new, old)| new.is_none() || new == old)
        };
        if self.open.filter(will_do).is_none() {
            let reason = RenderingEnd::TargetsChanged;
            let id = gpu.encoder.begin_rendering(&Attachments::default(), reason);
            gpu.encoder.use_buffer(&self.buffer, Access::Write);
            // One pixel's colour is then another's depth, which the interlock does not order.
            self.open = (!claims.depth_is_shared()).then_some(OpenRendering { id, msaa, views });
        }
    }

    #[inline]
    pub fn keeps_last_claims(&self) -> bool {
        self.open.is_some()
    }

    pub fn is_prepared(&self, _: &TargetUse, _: GuestRect) -> bool {
        self.side_by_side.is_none()
    }

    pub fn clear(&mut self, gpu: &mut Gpu, rect: GuestRect, clear: &Clear) -> Result<()> {
        let Clear { view, words } = *clear;
        let rect = rect.intersection(view.extent(TILE_COUNT));
        self.settle_layout(gpu, view, view.spans(rect, TILE_COUNT))?;
        let TileSource { key, constants: tile_source, .. } = self.source(view);
        let pipeline = gpu.helpers.get(ClearKey(key))?;
        let (start, end) = ([rect.left, rect.top], [rect.right, rect.bottom]);
        let constants = ClearConstants { tile_source, start, end, words };
        let [across, down] = [rect.width(), rect.height()].map(|it| it.div_ceil(GROUP_SIDE));
        gpu.encoder.end_rendering(RenderingEnd::Clear);
        for plane in 0..gpu.scale().planes() {
            gpu.encoder.dispatch(Dispatch {
                pipeline: &pipeline,
                bindings: &[Binding::WriteBuffer(self.tiles(plane, 0..TILE_COUNT))],
                push: bytemuck::bytes_of(&constants),
                groups: [across, down, view.samples.count()],
                reason: BarrierReason::Clear,
            });
        }
        Ok(())
    }

    /// Has `read` run a helper over `rect` of a view.
    pub(super) fn read_parts(
        &mut self,
        gpu: &mut Gpu,
        view: View,
        rect: GuestRect,
        mut read: impl FnMut(&mut Gpu, &TileSource<'_>, GuestRect) -> Result<()>,
    ) -> Result<()> {
        if view.storage.words() == 2 {
            self.settle_layout(gpu, view, view.spans(rect, TILE_COUNT))?;
        }
        gpu.encoder.end_rendering(RenderingEnd::Resolve);
        read(gpu, &self.source(view), rect)
    }

    pub fn load_snapshot(
        &mut self,
        gpu: &mut Gpu,
        snapshot: &[u8],
        layout: WideLayout,
    ) -> Result<()> {
        self.upload(gpu, 0..TILE_COUNT, snapshot)?;
        self.side_by_side = SideBySideTiles::of(snapshot, layout);
        Ok(())
    }

    pub fn copy_tiles(
        &mut self,
        gpu: &mut Gpu,
        tiles: Range<u32>,
        [x, y]: [u32; 2],
        to: &Buffer,
    ) -> Result<()> {
        let (scale, offset) = (gpu.scale().get(), u64::from(tiles.start * TILE_BYTES));
        let from = self.tiles(y.min(scale - 1) * scale + x.min(scale - 1), tiles);
        gpu.encoder.end_rendering(RenderingEnd::Readback);
        gpu.encoder.copy_buffer(from, to, offset, BarrierReason::Readback);
        Ok(())
    }

    /// Puts the words of an older snapshot where a view that uses these tiles expects them.
    fn settle_layout(
        &mut self,
        gpu: &mut Gpu,
        view: View,
        spans: impl Iterator<Item = Range<u32>>,
    ) -> Result<()> {
        for span in spans {
            let Some(older) = &self.side_by_side else { break };
            for (tile, bytes) in older.rearranged(view, span.clone()) {
                self.upload(gpu, tile..tile + 1, &bytes)?;
            }
            self.side_by_side = self.side_by_side.take().and_then(|it| it.without(view, span));
        }
        Ok(())
    }

    /// Replaces some tiles in every plane. Where `bytes` are too few, they become zero.
    fn upload(&self, gpu: &mut Gpu, tiles: Range<u32>, bytes: &[u8]) -> Result<()> {
        gpu.encoder.end_rendering(RenderingEnd::Upload);
        let first = self.tiles(0, tiles.clone());
        let staged = gpu.encoder.upload(first)?;
        let (given, rest) = staged.split_at_mut(bytes.len().min(staged.len()));
        given.copy_from_slice(&bytes[..given.len()]);
        rest.fill(0);
        for plane in 1..gpu.scale().planes() {
            let offset = offset_of_tile(plane, tiles.start);
            gpu.encoder.copy_buffer(first, &self.buffer, offset, BarrierReason::Upload);
        }
        Ok(())
    }

    fn tiles(&self, plane: u32, tiles: Range<u32>) -> BufferRange<'_> {
        let size = tiles.len() as u64 * u64::from(TILE_BYTES);
        self.buffer.range(offset_of_tile(plane, tiles.start), size)
    }

    fn source(&self, view: View) -> TileSource<'_> {
        let (size, split) = (self.buffer.size(), offset_of_tile(LOWER_PLANES, 0));
        let lower = self.buffer.range(0, size.min(split));
        let upper = if size > split { self.buffer.range(split, size - split) } else { lower };
        TileSource::in_buffer(view, [lower, upper])
    }
}

fn offset_of_tile(plane: u32, tile: u32) -> u64 {
    u64::from(plane) * PLANE_BYTES + u64::from(tile * TILE_BYTES)
}
