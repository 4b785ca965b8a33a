//! Copies from EDRAM to guest memory.

use bitfield_struct::bitfield;
use bytemuck::{Pod, Zeroable};
use xenos_emu_gpu::edram::{Comparison, Destination, GuestRect, ResolveCopy, Storage};
use xenos_emu_gpu::texture::{Encoding, TextureFormat};
use xenos_emu_gpu::types::{Endian128, NumberFormat};
use xenos_submitter::{BarrierReason, Binding, Dispatch};

use super::source::{TileSource, TileSourceConstants, TileSourceKey};
use super::{Edram, either};
use crate::Result;
use crate::gpu::Gpu;
use crate::memory::{Mirror, ScaledRange};
use crate::textures::{Conversion, DirectWrite, StorageView, Textures};

/// The invocations along each side of a workgroup.
pub(super) const GROUP_SIDE: u32 = 16;

/// What specializes a resolve.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ResolveKey {
    pub source: TileSourceKey,
    pub copy: CopyKey,
    /// That of the texture which is written too; zero without one.
    pub conversion: Conversion,
}

#[bitfield(u32)]
#[derive(Pod, Zeroable)]
pub(super) struct CopyKey {
    #[bits(8)]
    pub format: TextureFormat,
    /// For a fixed-point format; never `Float`.
    #[bits(3)]
    pub number: NumberFormat,
    #[bits(3)]
    pub endian: Endian128,
    pub volume: bool,
    #[bits(2)]
    pub first_sample: u32,
    #[bits(3)]
    pub sample_count: u32,
    pub swap: bool,
    pub biased: bool,
    pub is_scaled: bool,
    #[bits(5)]
    __: u32,
    /// That of the texture which is written too.
    #[bits(4)]
    pub written_as: StorageView,
}

impl CopyKey {
    fn of(copy: &ResolveCopy) -> Self {
        let Destination { format, endian, surface, .. } = copy.destination;
        let is_fixed =
            format.info().encoding == Encoding::Fixed && copy.number != NumberFormat::Float;
        Self::new()
            .with_format(format)
            .with_number(if is_fixed { copy.number } else { NumberFormat::UnsignedFraction })
            .with_endian(endian)
            .with_volume(surface.volume)
            .with_first_sample(copy.samples.start)
            .with_sample_count(copy.samples.len() as u32)
            .with_swap(copy.swap)
            .with_biased(copy.exponent_bias != 0)
    }
}

/// `Resolve` in resolve.wgsl.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ResolveConstants {
    tile_source: TileSourceConstants,
    start: [u32; 2],
    end: [u32; 2],
    origin: [u32; 2],
    destination: [u32; 2],
    texture_origin: [u32; 2],
    texture_size: [u32; 2],
    texture_layer: u32,
    /// A bit for x and one for y.
    half_covered_edges: u32,
    slice: u32,
    pitch: u32,
    rows: u32,
    range_start: u32,
    range_length: u32,
    memory_start: u32,
    scaled_start: u32,
    plane_stride: u32,
    comparison: Comparison,
    factor: f32,
}

impl ResolveConstants {
    /// Those that are the same whichever image is read.
    fn new(
        rect: GuestRect,
        copy: &ResolveCopy,
        memory_offset: u32,
        scaled: Option<&ScaledRange>,
        texture: Option<&DirectWrite>,
    ) -> Self {
        let to = &copy.destination;
        let [texture_x, texture_y, texture_layer] = texture.map_or([0; 3], |it| it.origin);
        let [left_edge, top_edge] = copy.half_covered_edges.map(u32::from);
        Self {
            factor: 2f32.powi(copy.exponent_bias),
            origin: [rect.left, rect.top],
            destination: [to.rect.left, to.rect.top],
            texture_origin: [texture_x, texture_y],
            texture_size: texture.map_or([0; 2], |it| it.size),
            texture_layer,
            half_covered_edges: left_edge | top_edge << 1,
            slice: to.slice,
            pitch: to.surface.pitch,
            rows: to.surface.rows,
            range_start: (to.range.start - to.base) / 4,
            range_length: to.range.len() / 4,
            memory_start: memory_offset / 4,
            scaled_start: scaled.map_or(0, |it| it.offset / 4),
            plane_stride: scaled.map_or(0, |it| it.plane_stride / 4),
            comparison: copy.comparison,
            ..Self::zeroed()
        }
    }
}

/// Whether a 16-bit float of the copy may be one that the host takes for infinity or NaN.
fn may_exceed_half(copy: &ResolveCopy) -> bool {
    use Storage::{Float16x2, Float16x4, Float32, Float32x2};
    // Every other format stays within 32.
    matches!(copy.source.storage, Float16x2 | Float16x4 | Float32 | Float32x2)
        || copy.exponent_bias > 10
}

impl Edram {
    /// Copies `rect` to guest memory.
    pub fn copy(
        &mut self,
        gpu: &mut Gpu,
        mirror: &mut Mirror,
        textures: &mut Textures,
        rect: GuestRect,
        copy: &ResolveCopy,
    ) -> Result<()> {
        let texture =
            textures.begin_resolve(gpu, mirror, &copy.destination, may_exceed_half(copy))?;
        let texture = texture.as_ref();
        let (view, range) = (copy.source, copy.destination.range);
        let scaled = mirror.scaled_range(gpu, range)?;
        let (memory, memory_offset) = mirror.window(range);
        let outputs = [
            Some(Binding::WriteBuffer(memory)),
            scaled.as_ref().map(|it| Binding::WriteBuffer(it.buffer.whole())),
            texture.map(|it| Binding::StorageImage(&it.view)),
        ];
        let copy_key = CopyKey::of(copy)
            .with_is_scaled(scaled.is_some())
            .with_written_as(texture.map(|it| it.written_as).unwrap_or_default());
        let conversion = texture.map_or(Conversion::new(), |it| it.conversion);
        let mut constants =
            ResolveConstants::new(rect, copy, memory_offset, scaled.as_ref(), texture);
        let info = copy.destination.format.info();
        let [across, down] = [(4 / info.block_bytes).max(info.block_width), info.block_height];
        let scale = gpu.scale().get();
        let groups = |invocations: u32| (invocations * scale).div_ceil(GROUP_SIDE);

        let copy_part = |gpu: &mut Gpu, source: &TileSource<'_>, part: GuestRect| {
            constants.tile_source = source.constants;
            constants.start = [part.left, part.top];
            constants.end = [part.right, part.bottom];
            let key = ResolveKey { source: source.key, copy: copy_key, conversion };
            let pipeline = gpu.helpers.get(key)?;
            gpu.encoder.dispatch(Dispatch {
                pipeline: &pipeline,
                bindings: source.bindings(outputs).as_slice(),
                push: bytemuck::bytes_of(&constants),
                groups: [groups(part.width() / across), groups(part.height() / down), 1],
                reason: BarrierReason::Resolve,
            });
            Ok(())
        };
        either!(self, read_parts(gpu, view, rect, copy_part))
    }
}
