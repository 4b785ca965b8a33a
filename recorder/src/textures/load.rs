//! Loads the stale parts of a texture by compute: untiled, in host byte order, and converted.

use bytemuck::{Pod, Zeroable};
use xenos_emu_gpu::memory::GuestRange;
use xenos_submitter::vk;
use xenos_submitter::{BarrierReason, Binding, BindingKind, Buffer, Dispatch, ImageRegion, Memory};

use super::StorageView;
use super::conversion::{Conversion, FLOATS_WGSL, TILING_WGSL};
use super::image::{Filling, HostImage, Plan};
use super::request::Form;
use super::source::Source;
use super::stale::{Piece, TrackedLevel};
use crate::Result;
use crate::gpu::Gpu;
use crate::helpers::{HelperContext, HelperKey, HelperKind, Recipe, RecipeKind};
use crate::memory::{MAX_WINDOW, Mirror};
use crate::settings::Skip;

const REASON: BarrierReason = BarrierReason::TextureLoad;
/// The workgroups of load_to_view.wgsl and load_to_buffer.wgsl.
const VIEW_GROUP: [u32; 2] = [16, 8];
const BUFFER_GROUP: u32 = 128;
const SCRATCH_BYTES: u64 = 16 << 20;
/// Enough for any texel block, and for a storage binding on any device.
const SCRATCH_ALIGNMENT: u64 = 256;

/// Where a load writes. The numbers are stored.
const TO_LAYERS: u8 = 0;
const TO_VOLUME: u8 = 1;
const TO_BUFFER: u8 = 2;

/// What specializes a load. Tiling, byte order and scale are push constants, which keeps the
/// pipelines few.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct LoadKey {
    conversion: Conversion,
    /// Where it writes.
    target: u8,
    /// A [`StorageView`].
    view: u8,
    unused: [u8; 2],
}

impl HelperKey for LoadKey {
    const KIND: HelperKind = HelperKind::TextureLoad;

    fn recipe(self, _: &HelperContext<'_>) -> Option<Recipe> {
        let (conversion, target) = (self.conversion.checked()?, self.target);
        let ((mut sources, constants), main, output) = match target {
            TO_LAYERS | TO_VOLUME => (
                conversion.wgsl_with_image(
                    StorageView::from_bits(self.view),
                    target == TO_VOLUME,
                    1,
                )?,
                include_str!("load_to_view.wgsl"),
                BindingKind::StorageImage,
            ),
            TO_BUFFER => {
                (conversion.wgsl(), include_str!("load_to_buffer.wgsl"), BindingKind::StorageBuffer)
            }
            _ => return None,
        };
        sources.extend([TILING_WGSL, FLOATS_WGSL, include_str!("load.wgsl"), main]);
        let bindings = vec![BindingKind::StorageBuffer, output];
        Some(Recipe {
            name: "texture load",
            sources,
            constants,
            bindings,
            kind: RecipeKind::Compute,
        })
    }
}

/// `Load` in load.wgsl, which explains the fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct LoadParameters {
    first: [u32; 3],
    scale: u32,
    end: [u32; 3],
    plane_stride: u32,
    origin: [u32; 3],
    surface_offset: u32,
    valid_offset: u32,
    valid_bytes: u32,
    last_guest_element: [u32; 2],
    elements_per_block_log2: [u32; 2],
    pitch: u32,
    rows: u32,
    layer_stride: u32,
    tiled: u32,
    volume: u32,
    endian: u32,
}

/// One dispatch.
struct Job {
    level: u32,
    range: GuestRange,
    parameters: LoadParameters,
}

impl Job {
    /// The job without the place of its source.
    fn new(source: &Source, plan: &Plan, tracked: &TrackedLevel, piece: &Piece) -> Self {
        let (level, info) = (&tracked.level, source.key.storage.format().info());
        let keeps_blocks = plan.host.conversion.store().keeps_blocks();
        let (guest, per_block) = match source.key.form {
            _ if keeps_blocks => (level.blocks, [1, 1]),
            Form::Folded => (level.size, [info.block_width, 1]),
            _ => (level.size, [info.block_width, info.block_height]),
        };
        let host = match plan.host.compressed {
            true => [guest[0], guest[1]],
            false => [plan.size[0], plan.size[1]].map(|side| (side >> level.index).max(1)),
        };
        let host_row = |row: u32| match row < level.blocks[1] {
            true => host[1].min(row * per_block[1] * plan.scale),
            false => host[1],
        };
        let range = tracked.range_of(piece);
        let parameters = LoadParameters {
            first: [0, host_row(piece.rows.start), piece.layers.start],
            scale: plan.scale,
            end: [host[0], host_row(piece.rows.end), piece.layers.end],
            plane_stride: 0,
            origin: level.origin,
            surface_offset: level.address.wrapping_sub(range.start),
            valid_offset: 0,
            valid_bytes: range.len(),
            last_guest_element: [guest[0] - 1, guest[1] - 1],
            elements_per_block_log2: per_block.map(u32::ilog2),
            pitch: level.surface.pitch,
            rows: level.surface.rows,
            layer_stride: level.layer_stride,
            tiled: level.surface.tiled.into(),
            volume: level.surface.volume.into(),
            endian: source.key.storage.endian().into_bits(),
        };
        Self { level: level.index, range, parameters }
    }

    /// Host elements along each axis.
    fn size(&self) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.parameters.end[axis] - self.parameters.first[axis])
    }

    fn host_bytes(&self, plan: &Plan) -> u64 {
        let elements: u64 = self.size().map(u64::from).iter().product();
        (elements * u64::from(plan.host.conversion.bytes())).next_multiple_of(4)
    }

    /// Whether its source can be bound, with every plane, and its output fits the scratch buffer.
    fn is_small_enough(&self, plan: &Plan) -> bool {
        self.range.len() <= MAX_WINDOW / 2 / (plan.scale * plan.scale)
            && (plan.storage_view().is_some() || self.host_bytes(plan) <= SCRATCH_BYTES)
    }

    fn region(&self, image: &HostImage) -> ImageRegion {
        let mut region = ImageRegion::level(image.image(), self.level);
        let (LoadParameters { first, .. }, size) = (self.parameters, self.size());
        let side = if image.plan.host.compressed { 4 } else { 1 };
        region.offset.y = (first[1] * side) as i32;
        region.extent.height = (region.extent.height - first[1] * side).min(size[1] * side);
        if image.plan.is_volume() {
            (region.offset.z, region.extent.depth) = (first[2] as i32, size[2]);
        } else {
            (region.first_layer, region.layers) = (first[2], size[2]);
        }
        region
    }

    fn dispatch(
        &self,
        gpu: &mut Gpu,
        mirror: &mut Mirror,
        plan: &Plan,
        output: Binding<'_>,
    ) -> Result<()> {
        let is_scaled = plan.scale > 1 && mirror.has_scaled_resolve(self.range);
        let scaled = if is_scaled { mirror.scaled_range(gpu, self.range)? } else { None };
        let mut parameters = self.parameters;
        let (input, offset) = match &scaled {
            Some(scaled) => (scaled.buffer.whole(), scaled.offset),
            None => mirror.window(self.range),
        };
        parameters.plane_stride = scaled.as_ref().map_or(0, |scaled| scaled.plane_stride);
        parameters.surface_offset = parameters.surface_offset.wrapping_add(offset);
        parameters.valid_offset = offset;

        let [width, height, depth] = self.size();
        let (target, groups) = if plan.storage_view().is_some() {
            let groups = [width.div_ceil(VIEW_GROUP[0]), height.div_ceil(VIEW_GROUP[1]), depth];
            (if plan.is_volume() { TO_VOLUME } else { TO_LAYERS }, groups)
        } else {
            let invocations = self.host_bytes(plan) as u32 / plan.host.conversion.bytes().max(4);
            (TO_BUFFER, [invocations.div_ceil(BUFFER_GROUP), 1, 1])
        };
        let view = plan.storage_view().unwrap_or_default().into_bits();
        let key = LoadKey { conversion: plan.host.conversion, target, view, unused: [0; 2] };
        let pipeline = gpu.helpers.get(key)?;
        gpu.encoder.dispatch(Dispatch {
            pipeline: &pipeline,
            bindings: &[Binding::ReadBuffer(input), output],
            push: bytemuck::bytes_of(&parameters),
            groups,
            reason: REASON,
        });
        Ok(())
    }
}

#[derive(Default)]
pub(super) struct Loader {
    jobs: Vec<Job>,
    /// Used round and round; the encoder orders its reuse.
    scratch: Option<Buffer>,
    scratch_head: u64,
}

impl Loader {
    /// Brings `image` up to date. Every upload comes before the first dispatch, and every dispatch
    /// before the first copy, so that the levels share their barriers.
    pub fn load(
        &mut self,
        gpu: &mut Gpu,
        mirror: &mut Mirror,
        source: &mut Source,
        image: &mut HostImage,
    ) -> Result<()> {
        let _span = tracing::trace_span!("texture load").entered();
        self.jobs.clear();
        for level in &source.levels {
            level.stale_pieces(|piece| self.plan(source, &image.plan, level, &piece));
        }
        self.jobs.iter().try_for_each(|job| mirror.require(gpu, job.range))?;
        gpu.stats.texture_loads += u64::from(!self.jobs.is_empty());
        match image.plan.filling {
            _ if gpu.settings.skip == Skip::TextureLoads => {}
            Filling::View(_) => self.write_through_views(gpu, mirror, image)?,
            Filling::Copy => self.write_through_scratch(gpu, mirror, image)?,
            Filling::Once => {}
        }
        source.mark_fresh();
        Ok(())
    }

    fn plan(&mut self, source: &Source, plan: &Plan, level: &TrackedLevel, piece: &Piece) {
        if plan.filling == Filling::Once {
            return;
        }
        let job = Job::new(source, plan, level, piece);
        match piece.halves().filter(|_| !job.is_small_enough(plan)) {
            Some(halves) => halves.iter().for_each(|half| self.plan(source, plan, level, half)),
            None => self.jobs.push(job),
        }
    }

    fn write_through_views(
        &self,
        gpu: &mut Gpu,
        mirror: &mut Mirror,
        image: &mut HostImage,
    ) -> Result<()> {
        let plan = image.plan;
        self.jobs.iter().try_for_each(|job| {
            job.dispatch(gpu, mirror, &plan, Binding::StorageImage(image.storage_view(job.level)?))
        })
    }

    fn write_through_scratch(
        &mut self,
        gpu: &mut Gpu,
        mirror: &mut Mirror,
        image: &HostImage,
    ) -> Result<()> {
        let scratch = match &mut self.scratch {
            Some(scratch) => scratch,
            none => {
                let (name, usage) = ("texture scratch", vk::BufferUsageFlags::STORAGE_BUFFER);
                none.insert(Buffer::new(&gpu.device, name, SCRATCH_BYTES, usage, Memory::Device)?)
            }
        };
        let mut rest = &self.jobs[..];
        while !rest.is_empty() {
            let places = rest.iter().scan(self.scratch_head, |head, job| {
                let (start, bytes) = (*head, job.host_bytes(&image.plan));
                *head = (start + bytes).next_multiple_of(SCRATCH_ALIGNMENT);
                (*head <= SCRATCH_BYTES).then(|| (job, scratch.range(start, bytes), *head))
            });
            for (job, place, _) in places.clone() {
                job.dispatch(gpu, mirror, &image.plan, Binding::WriteBuffer(place))?;
            }
            self.scratch_head = 0;
            for (job, place, head) in places {
                gpu.encoder.copy_buffer_to_image(place, image.image(), &job.region(image), REASON);
                (rest, self.scratch_head) = (&rest[1..], head);
            }
        }
        Ok(())
    }
}
