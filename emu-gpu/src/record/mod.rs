//! What the decoder hands to the recorder: plain records, in recycled batches.

mod journal;

use std::ops::Range;
use std::sync::Arc;

pub use journal::{Event, JournalEntry};

use crate::bits::set_bits;
use crate::gamma::GammaRamp;
use crate::memory::GuestRange;
use crate::registers::VgtDrawInitiator;
use crate::types::{Endian, ShaderStage};

/// One step of the command stream. Records take effect in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Record {
    /// A draw.
    Draw(Draw),
    /// A draw in EDRAM's copy mode.
    Resolve(Draw),
    /// A stage gets other microcode than it had.
    LoadShader(ShaderLoad),
    /// Register changes that found no draw to travel with before their batch ended.
    Registers(Changes),
    /// The stream has selected other bins, as it does before each band of predicated tiling.
    BinSelect {
        /// False if it selects them all.
        is_band: bool,
    },
    /// A write to guest RAM, for [`StorePort::commit`](crate::store::StorePort::commit).
    Store(Store),
    /// A new value for the guest's CPU to read from a register below the draw state.
    Report {
        /// The register's index.
        register: u32,
        /// What the stream last wrote to it.
        value: u32,
    },
    /// Interrupt source 1, for each guest CPU that has its bit set.
    Interrupt {
        /// Bits 0 to 5.
        cpus: u8,
    },
    /// An occlusion event: the running sample counters go to these 32 bytes.
    SampleCount {
        /// A physical address, aligned to a word.
        address: u32,
    },
    /// The screen extents start afresh. Like the next two, it comes only if it is
    /// [measured](crate::decoder::Measurements).
    ResetExtents,
    /// The screen extents go to these 12 bytes.
    ReportExtents {
        /// A physical address, aligned to a word.
        address: u32,
        /// The byte order.
        endian: Endian,
    },
    /// A step of a visibility query.
    Visibility(Visibility),
    /// The ramps of the swaps that follow; see [`Batch::gamma_ramp`].
    GammaRamp(Payload),
    /// New contents for all of EDRAM, 10 MiB; see [`Batch::bytes`].
    EdramSnapshot(Payload, crate::edram::WideLayout),
    /// The end of a frame. It is always the last record of its batch.
    Swap(Swap),
}

/// A draw or a resolve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Draw {
    /// What to apply first.
    pub changes: Changes,
    /// The primitive type, and the number and width of the indices.
    pub initiator: VgtDrawInitiator,
    /// Where the indices are.
    pub indices: Indices,
}

impl Draw {
    /// The guest memory of the indices that it draws; empty if they are elsewhere.
    #[inline]
    pub fn index_range(&self) -> GuestRange {
        let Indices::Guest { address, size, .. } = self.indices else { return GuestRange::EMPTY };
        let drawn = self.initiator.num_indices() * self.initiator.index_size().bytes();
        GuestRange::clamped(address, size.min(drawn).into())
    }
}

/// A step of the visibility query with this number, which is below 64.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    /// It starts, and has seen nothing.
    Begin(u8),
    /// The next record is a draw whose samples count for a query alone.
    BeforeSurvey,
    /// The query has seen something if any of them passed.
    AfterSurvey(u8),
    /// The query has seen something.
    AssumeVisible(u8),
    /// It has its answer.
    End(u8),
    /// The next draw or resolve is left out if the query's answer is that it saw nothing.
    OnlyIfVisible(u8),
}

/// The source of a draw's indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Indices {
    /// They count up from zero.
    Auto,
    /// A buffer in guest memory. It may hold fewer or more indices than the draw asks for.
    Guest {
        /// The physical address, aligned to an index.
        address: u32,
        /// The length in bytes, cut at the end of memory.
        size: u32,
        /// The byte order.
        endian: Endian,
    },
    /// They came in the packet; see [`Batch::inline_indices`].
    Inline(Span),
}

/// New microcode for a stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShaderLoad {
    /// The stage.
    pub stage: ShaderStage,
    /// XXH3 of the microcode's bytes in the guest's order.
    pub hash: u64,
    /// A small number that is nearly always the same for the same hash, for a cheaper look-up.
    pub number: u16,
    /// See [`Batch::microcode`].
    pub(crate) microcode: u32,
}

/// A write to guest RAM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Store {
    /// Where it goes.
    pub range: GuestRange,
    /// What it writes; see [`Batch::bytes`].
    pub bytes: Payload,
    /// Who wrote it.
    pub origin: Origin,
    /// Its place among all stores, from 1.
    pub(crate) serial: u64,
}

/// The author of a [`Store`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The command processor: a fence, `MEM_WRITE`, a scratch register, screen extents.
    Gpu,
    /// The guest's CPU, as a trace's memory record tells it.
    Trace,
}

/// The end of a frame. Texture fetch constant 0 describes the picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Swap {
    /// What to apply first.
    pub changes: Changes,
    /// The width that the packet gives, unchecked.
    pub width: u32,
    /// The height that the packet gives, unchecked.
    pub height: u32,
}

/// Part of one of a batch's arrays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    #[inline]
    pub(crate) fn new(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }

    #[inline]
    pub(crate) fn of<T>(self, items: &[T]) -> &[T] {
        &items[self.start as usize..self.end as usize]
    }

    /// Appends its items of `from` to `to`, and becomes their place there.
    #[inline(always)]
    fn copy<T: Copy>(&mut self, from: &[T], to: &mut Vec<T>) {
        let start = to.len();
        to.extend_from_slice(self.of(from));
        *self = Self::new(start..to.len());
    }
}

/// The register changes since the record that last carried any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Changes(pub(crate) Span);

/// Bytes of a trace, which batches refer to without copying them.
pub type SharedBytes = Arc<Vec<u8>>;

/// Bytes that a batch holds or shares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Payload {
    /// Words of the batch.
    Words(Span),
    /// One of the blocks that the batch shares with a trace.
    Shared(u32),
}

/// Some registers in a row, of which at least one has changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct RegisterChange {
    /// The values of them all.
    pub values: [u32; RegisterChange::REGISTERS],
    /// The number of the first.
    pub first: u16,
    /// A bit for each one that changed.
    pub changed: u16,
}

impl RegisterChange {
    /// As many as Direct3D's block of floats, which it sends whole.
    pub const REGISTERS: usize = 16;

    /// The numbers of the registers that changed.
    #[inline]
    pub fn changed_registers(&self) -> impl Iterator<Item = u32> + use<> {
        let first = u32::from(self.first);
        set_bits(self.changed.into()).map(move |lane| first + lane)
    }
}

/// Records, and the data that they point to. Clearing one keeps its memory.
#[derive(Debug, Default)]
pub struct Batch {
    pub(crate) records: Vec<Record>,
    pub(crate) changes: Vec<RegisterChange>,
    pub(crate) words: Vec<u32>,
    pub(crate) shared: Vec<SharedBytes>,
    pub(crate) microcode: Vec<Arc<[u32]>>,
    pub(crate) first_loads: Vec<ShaderLoad>,
    pub(crate) journal: Vec<JournalEntry>,
}

impl Batch {
    /// The records, in order.
    #[inline]
    pub fn records(&self) -> &[Record] {
        &self.records
    }

    /// The first of the decoder's loads of each shader.
    pub fn first_loads(&self) -> &[ShaderLoad] {
        &self.first_loads
    }

    /// The packets behind the records, while a capture is wanted.
    pub fn journal(&self) -> &[JournalEntry] {
        &self.journal
    }

    /// Whether it holds no record.
    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    /// Empties it for reuse.
    pub fn clear(&mut self) {
        self.records.clear();
        self.changes.clear();
        self.words.clear();
        self.shared.clear();
        self.microcode.clear();
        self.first_loads.clear();
        self.journal.clear();
    }

    /// Adds a copy of a record of `from`, with the data that it points to.
    #[inline]
    pub fn append(&mut self, from: &Self, record: &Record) {
        let mut record = *record;
        match &mut record {
            Record::Draw(draw) | Record::Resolve(draw) => *draw = self.adopt(from, draw),
            Record::Registers(changes) | Record::Swap(Swap { changes, .. }) => {
                changes.0.copy(&from.changes, &mut self.changes)
            }
            Record::LoadShader(load) => {
                self.microcode.push(from.microcode[load.microcode as usize].clone());
                load.microcode = self.microcode.len() as u32 - 1;
            }
            Record::Store(Store { bytes: payload, .. })
            | Record::GammaRamp(payload)
            | Record::EdramSnapshot(payload, _) => match payload {
                Payload::Words(span) => span.copy(&from.words, &mut self.words),
                Payload::Shared(block) => {
                    self.shared.push(from.shared[*block as usize].clone());
                    *block = self.shared.len() as u32 - 1;
                }
            },
            _ => {}
        }
        self.records.push(record);
    }

    /// The same for a draw.
    #[inline(always)]
    pub fn append_draw(&mut self, from: &Self, draw: &Draw) {
        let draw = self.adopt(from, draw);
        self.records.push(Record::Draw(draw));
    }

    #[inline(always)]
    fn adopt(&mut self, from: &Self, draw: &Draw) -> Draw {
        let mut changes = draw.changes;
        changes.0.copy(&from.changes, &mut self.changes);
        let indices = match draw.indices {
            Indices::Inline(mut span) => {
                span.copy(&from.words, &mut self.words);
                Indices::Inline(span)
            }
            others => others,
        };
        Draw { changes, initiator: draw.initiator, indices }
    }

    /// How much it holds, in records, register changes and words together.
    pub fn weight(&self) -> usize {
        self.records.len() + self.changes.len() + self.words.len()
    }

    /// A record's register changes, oldest first.
    #[inline]
    pub fn changes(&self, changes: Changes) -> &[RegisterChange] {
        changes.0.of(&self.changes)
    }

    /// A draw's indices, one in each word, as many as its initiator says.
    pub fn inline_indices(&self, indices: Span) -> &[u32] {
        indices.of(&self.words)
    }

    /// A copy of a shader's microcode, in the host's byte order.
    pub fn microcode(&self, load: &ShaderLoad) -> Vec<u32> {
        self.microcode[load.microcode as usize].iter().map(|&word| u32::from_be(word)).collect()
    }

    /// The bytes of a store or an EDRAM snapshot.
    #[inline]
    pub fn bytes(&self, payload: Payload) -> &[u8] {
        match payload {
            Payload::Words(span) => bytemuck::cast_slice(span.of(&self.words)),
            Payload::Shared(block) => &self.shared[block as usize],
        }
    }

    /// The ramps of a [`Record::GammaRamp`].
    pub fn gamma_ramp(&self, payload: Payload) -> GammaRamp {
        bytemuck::pod_read_unaligned(self.bytes(payload))
    }
}
