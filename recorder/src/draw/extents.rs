//! Screen extents: the pixels that the draws since a reset reach, as their vertex shaders find them.
//!
//! Each draw has a slot in a buffer, which is read back when the guest may be waiting for a report.
//! Whatever is not measured reaches the whole surface, so extents are never too small.

use std::collections::VecDeque;

use crossbeam_channel::{Receiver, Sender, unbounded};
use xenos_emu_gpu::edram::GuestRect;
use xenos_emu_gpu::registers::*;
use xenos_emu_gpu::types::{EdramMode, MsaaSamples, PolygonMode, VertexExportMode};
use xenos_shader_xlate::abi::{ExtentSlot, PrimitiveClass};
use xenos_submitter::{Access, Buffer, Encoder, Memory, RenderingEnd, vk};

use super::plan::Plan;
use super::primitive::Primitive;
use crate::Result;
use crate::gpu::Gpu;

const SLOTS: u32 = 1 << 14;
const SLOT_BYTES: u64 = size_of::<ExtentSlot>() as u64;
/// Extents count blocks of this many pixels.
const BLOCK: f32 = 8.0;
const LAST_BLOCK: u32 = 0x3FF;
/// The least and the greatest depth, which the console was not seen to change.
const DEPTHS: u32 = 0x7FF;

/// For x and y, the first and the last block.
type Blocks = [[u32; 2]; 2];
const NOTHING: Blocks = [[LAST_BLOCK, 0]; 2];
const EVERYTHING: Blocks = [[0, LAST_BLOCK]; 2];

/// From a draw's slot to the guest's pixels.
#[derive(Clone, Copy)]
struct Placement {
    viewport: GuestRect,
    first_row: u16,
    /// How far from a vertex a pixel that it touches can have its centre.
    margin: f32,
}

impl Placement {
    fn blocks(self, slot: ExtentSlot) -> Blocks {
        let Some(bounds) = slot.bounds() else { return NOTHING };
        let Self { viewport, first_row, margin } = self;
        let starts = [viewport.left as f32, viewport.top as f32 - f32::from(first_row)];
        let halves = [viewport.width(), viewport.height()].map(|side| side as f32 / 2.0);
        [0, 1].map(|axis| {
            // With the pixels' centres on whole numbers.
            let [low, high] = bounds[axis].map(|it| starts[axis] + halves[axis] * (1.0 + it) - 0.5);
            // The console snaps vertices to the first grid, and most hosts to the second.
            let next_centres =
                |edge: f32| [16.0, 256.0].map(|grid| ((edge * grid).round() / grid).ceil());
            let ([a, b], [c, d]) = (next_centres(low - margin), next_centres(high + margin));
            [a.min(b), c.max(d) - 1.0].map(|pixel| ((pixel / BLOCK) as u32).min(LAST_BLOCK))
        })
    }
}

#[derive(Clone, Copy)]
enum Event {
    /// The extents become these.
    Set(Blocks),
    /// A draw that has a slot, and how to read that, if the draw has filled it.
    Draw(Option<Placement>),
    Report,
}

pub(crate) struct Extents {
    /// Absent unless extents are measured.
    slots: Option<Buffer>,
    is_measuring: bool,
    /// The slots that have been given out since they were last read. The first is never used.
    used: u32,
    /// How many from the start may hold something of earlier draws.
    stale: u32,
    /// That of the draw in hand, or 0.
    current: u32,
    /// Those that `blocks` does not include yet.
    events: VecDeque<Event>,
    blocks: Blocks,
    sender: Sender<ExtentSlot>,
    /// The slot of each [`Event::Draw`], in order.
    measured: Receiver<ExtentSlot>,
}

impl Extents {
    pub(super) fn new(gpu: &Gpu) -> Result<Self> {
        let (size, usage) = (u64::from(SLOTS) * SLOT_BYTES, vk::BufferUsageFlags::STORAGE_BUFFER);
        let buffer = || Buffer::new(&gpu.device, "screen extents", size, usage, Memory::Device);
        let (sender, measured) = unbounded();
        Ok(Self {
            slots: gpu.measures_extents().then(buffer).transpose()?,
            is_measuring: false,
            used: 0,
            stale: SLOTS,
            current: 0,
            events: VecDeque::new(),
            blocks: EVERYTHING,
            sender,
            measured,
        })
    }

    pub(super) fn buffer(&self) -> Option<&Buffer> {
        self.slots.as_ref()
    }

    #[inline]
    pub fn is_measuring(&self) -> bool {
        self.is_measuring
    }

    /// The slot of the draw in hand, or 0.
    #[inline]
    pub(super) fn current_slot(&self) -> u32 {
        self.current
    }

    /// Empties the extents, and measures the draws that follow.
    pub fn reset(&mut self) {
        self.is_measuring = true;
        self.push(Event::Set(NOTHING));
    }

    /// Measures nothing more until the next reset.
    pub fn stop(&mut self) {
        if std::mem::take(&mut self.is_measuring) {
            self.current = 0;
            self.push(Event::Set(EVERYTHING));
        }
    }

    fn push(&mut self, event: Event) {
        self.catch_up();
        self.events.push_back(event);
    }

    /// Whether the slots must be [read](Self::read) before the next draw.
    pub fn is_full(&self) -> bool {
        self.used == SLOTS - 1
    }

    /// Gives a slot to the draw that `registers` hold. It reaches everything unless it is drawn.
    pub fn begin_draw(&mut self, encoder: &mut Encoder, registers: &RegisterFile) -> Result<()> {
        self.current = 0;
        let Some(slots) = self.slots.as_ref().filter(|_| has_primitives(registers)) else {
            return Ok(());
        };
        if self.used == 0 {
            encoder.upload(slots.range(0, u64::from(self.stale) * SLOT_BYTES))?.fill(0);
        }
        self.used += 1;
        self.current = self.used;
        self.push(Event::Draw(None));
        Ok(())
    }

    /// Notes that the draw in hand has been encoded.
    #[cold]
    pub(super) fn end_draw(&mut self, gpu: &mut Gpu, registers: &RegisterFile, plan: &Plan) {
        let (Some(slots), Some(Event::Draw(placement))) = (&self.slots, self.events.back_mut())
        else {
            return;
        };
        gpu.encoder.use_buffer(slots, Access::Write);
        let has_lines = plan.primitive.class == PrimitiveClass::Lines
            || plan.primitive.has_faces()
                && registers.get::<PaSuScModeCntl>().poly_mode() == PolygonMode::Dual;
        let width = if has_lines { registers.get::<PaSuLineCntl>().pixels() } else { 0.0 };
        let has_samples_off_centre =
            plan.outputs.targets.msaa != MsaaSamples::X1 || gpu.scale().get() > 1;
        *placement = (!plan.viewport.rect.is_empty()).then_some(Placement {
            viewport: plan.viewport.rect,
            first_row: plan.outputs.targets.first_row,
            margin: (width + f32::from(has_samples_off_centre)) / 2.0,
        });
    }

    /// Asks for a report, which [`next_report`](Self::next_report) gives.
    pub fn report(&mut self) {
        self.push(Event::Report);
    }

    /// Starts to read the slots back, and tells whether any was in use.
    pub fn read(&mut self, encoder: &mut Encoder) -> Result<bool> {
        let Some(slots) = self.slots.as_ref().filter(|_| self.used != 0) else { return Ok(false) };
        encoder.end_rendering(RenderingEnd::Readback);
        let (range, sender) =
            (slots.range(SLOT_BYTES, u64::from(self.used) * SLOT_BYTES), self.sender.clone());
        encoder.read_buffer(range, move |bytes| {
            for slot in bytes.chunks_exact(SLOT_BYTES as usize) {
                let _ = sender.send(bytemuck::pod_read_unaligned(slot));
            }
        })?;
        (self.stale, self.used) = (self.used + 1, 0);
        Ok(true)
    }

    /// Includes the events up to the next report, as far as the GPU has come.
    fn catch_up(&mut self) {
        while let Some(&event) = self.events.front() {
            match event {
                Event::Report => return,
                Event::Set(blocks) => self.blocks = blocks,
                Event::Draw(placement) => {
                    let Ok(slot) = self.measured.try_recv() else { return };
                    let drawn = placement.map_or(EVERYTHING, |it| it.blocks(slot));
                    for ([first, last], [low, high]) in self.blocks.iter_mut().zip(drawn) {
                        (*first, *last) = (low.min(*first), high.max(*last));
                    }
                }
            }
            self.events.pop_front();
        }
    }

    /// The words of the oldest report, if the GPU has come that far.
    pub fn next_report(&mut self) -> Option<[u32; 3]> {
        self.catch_up();
        self.events.front().filter(|event| matches!(event, Event::Report))?;
        self.events.pop_front();
        let [x, y] = self.blocks.map(|[first, last]| last << 16 | first);
        Some([x, y, DEPTHS])
    }
}

/// Whether any primitive of a draw can pass culling.
fn has_primitives(registers: &RegisterFile) -> bool {
    let (initiator, mode) =
        (registers.get::<VgtDrawInitiator>(), registers.get::<PaSuScModeCntl>());
    let has_faces = Primitive::of(initiator.prim_type(), true).is_some_and(Primitive::has_faces);
    initiator.num_indices() != 0
        && registers.get::<RbModeControl>().edram_mode() != EdramMode::NoOperation
        && registers.get::<SqProgramCntl>().vs_export_mode() != VertexExportMode::Multipass
        && !(has_faces && mode.cull_front() && mode.cull_back())
}
