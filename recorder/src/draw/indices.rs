//! A draw's indices. Nearly all are read where they lie; the CPU rewrites the rest.

mod assembly;

use std::convert::Infallible;
use std::hash::{Hash, Hasher};

use xenos_emu_gpu::memory::{GuestMemory, GuestRange};
use xenos_emu_gpu::record::{Draw, Indices};
use xenos_emu_gpu::registers::{PaSuScModeCntl, RegisterFile, VgtMultiPrimIbResetIndx};
use xenos_emu_gpu::types::{Endian, IndexFormat, PrimitiveType};
use xenos_shader_xlate::abi::{DrawParameters, Expansion, IndexSource, PrimitiveClass};
use xenos_submitter::Buffer;

use assembly::Assembly;

use super::current::{CurrentDraw, Dropped};
use super::primitive::Primitive;
use super::staging::IndexStaging;
use crate::Result;
use crate::gpu::Gpu;
use crate::memo::{HasMemos, Input, MemoKind, Table, pair};
use crate::resources::Resources;

/// The guest ignores an index's top byte.
const INDEX_MASK: u32 = 0xFF_FFFF;
/// What restarts a strip of staged indices.
const RESTART: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct IndexBuffer {
    pub range: GuestRange,
    pub format: IndexFormat,
    pub endian: Endian,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum IndexOrigin {
    #[default]
    Auto,
    Guest(IndexBuffer),
    /// The CPU has rewritten them, as native 32-bit words.
    Staged,
}

/// The vertices of a draw, in a form that the host can draw.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Vertices {
    pub primitive: Primitive,
    pub origin: IndexOrigin,
    /// How many indices the origin holds.
    pub count: u32,
    /// Whether an index of all ones restarts the strip.
    pub restarts: bool,
    /// How many the host draws.
    pub host_count: u32,
    /// Where the indices are, in guest memory or in the staging buffer; or 0.
    pub address: u32,
}

impl Vertices {
    /// Those of the indices, if the vertex shader reads them itself; otherwise zeros.
    #[inline(always)]
    pub fn address_and_count(&self) -> [u32; 2] {
        match self.primitive.expansion {
            Expansion::None => [0; 2],
            _ => [self.address, self.count],
        }
    }

    /// Whether the host's indices may use all 32 bits, as the guest's do with their bytes swapped.
    #[inline(always)]
    pub fn have_large_indices(&self) -> bool {
        matches!(self.origin, IndexOrigin::Guest(IndexBuffer { format: IndexFormat::U32, .. }))
            && self.primitive.expansion == Expansion::None
    }

    /// Tells the vertex shader what form they have.
    #[inline(always)]
    pub fn describe_indices(&self, parameters: &mut DrawParameters) {
        let (source, endian) = match self.origin {
            IndexOrigin::Auto => (IndexSource::Auto, Endian::None),
            IndexOrigin::Staged => (IndexSource::Staged, Endian::None),
            IndexOrigin::Guest(buffer) => match buffer.format {
                IndexFormat::U16 => (IndexSource::Guest16, buffer.endian),
                IndexFormat::U32 => (IndexSource::Guest32, buffer.endian),
            },
        };
        parameters.set_indices(source, endian);
    }

    #[inline(always)]
    fn set(&mut self, primitive: &Primitive, origin: IndexOrigin, count: u32, restarts: bool) {
        (self.primitive, self.origin, self.count, self.restarts) =
            (*primitive, origin, count, restarts);
        self.address = if let IndexOrigin::Guest(buffer) = origin { buffer.range.start } else { 0 };
    }

    /// Tells whether the host draws anything.
    #[inline(always)]
    fn count_for_host(&mut self) -> bool {
        self.host_count = self.primitive.host_vertices(self.count);
        self.host_count != 0
    }
}

/// How a buffer's resets relate to the host's, whose index is always all ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Resets {
    None,
    AllOnes,
    Other,
}

/// What the CPU makes of a draw's indices.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Rewriting {
    primitive: Primitive,
    reset: Option<u32>,
    assembly: Option<Assembly>,
}

// A buffer is rarely drawn in more than one way, so it tells its lists apart well enough.
impl Hash for Rewriting {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.reset.hash(hasher);
    }
}

pub(super) struct IndexStep {
    /// Whether the device takes any 32-bit index, as one with its bytes still swapped is.
    takes_any_index: bool,
    /// What a scan of a buffer for a reset index found, and the memory's stamp then.
    scans: Table<2, (u64, Resets)>,
    decoded: Vec<u32>,
    staging: IndexStaging<(IndexBuffer, Rewriting), Vertices>,
    /// What the draw in hand rewrote, if a write to that would go unnoticed.
    unwatched: Option<GuestRange>,
    /// The last draw's reset index and what was found of it, if that depended on its buffer.
    searched: Option<(u32, Resets)>,
    /// What a pipeline took from the last draw's primitive.
    host_primitive: Option<(PrimitiveClass, Expansion)>,
}

impl IndexStep {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            takes_any_index: gpu.device.capabilities().full_index_range,
            scans: Table::default(),
            decoded: Vec::new(),
            staging: IndexStaging::new(gpu)?,
            unwatched: None,
            searched: None,
            host_primitive: None,
        })
    }

    pub fn staging_buffer(&self) -> &Buffer {
        self.staging.buffer()
    }

    /// Sends the GPU the indices that were rewritten, if any were. It may end the open rendering.
    #[inline(always)]
    pub fn place(&mut self, draw: &mut CurrentDraw<'_>, vertices: &mut Vertices) -> Result<()> {
        if matches!(vertices.origin, IndexOrigin::Staged) {
            let Resources { gpu, mirror, .. } = &mut *draw.resources;
            // Only what is resident is watched, and can have its rewriting kept.
            self.unwatched.take().map_or(Ok(()), |range| mirror.require(gpu, range))?;
            vertices.address = self.staging.place(gpu)?;
        }
        Ok(())
    }

    /// The indices of the draw in hand, in the host's byte order.
    pub fn list(&mut self, memory: &GuestMemory, vertices: &Vertices) -> &[u32] {
        match vertices.origin {
            IndexOrigin::Staged => return self.staging.indices(),
            IndexOrigin::Guest(buffer) => buffer.decode(memory, &mut self.decoded),
            IndexOrigin::Auto => {
                self.decoded.clear();
                self.decoded.extend(0..vertices.count);
            }
        }
        &self.decoded
    }

    /// Fills in `vertices`. A copy of what has just been written in pieces would stall.
    #[inline(always)]
    pub fn prepare(
        &mut self,
        draw: &mut CurrentDraw<'_>,
        primitive: &Primitive,
        vertices: &mut Vertices,
    ) -> Result<(), Dropped> {
        match primitive.may_be_assembled {
            false => self.find_vertices(draw, primitive, None, vertices),
            true => self.assemble(draw, *primitive, vertices),
        }
        let Primitive { class, expansion, .. } = vertices.primitive;
        draw.memos().observe(
            Input::HostPrimitive,
            &mut self.host_primitive,
            Some((class, expansion)),
        );
        if vertices.count_for_host() { Ok(()) } else { Err(Dropped::Empty) }
    }

    /// The same for a draw with the last one's state and index size, whose primitive is not
    /// assembled. It gives up unless there are indices to draw, in the same form, that need no
    /// rewriting.
    #[inline(always)]
    pub fn follow(
        &mut self,
        resources: &mut Resources,
        draw: &Draw,
        vertices: &mut Vertices,
    ) -> bool {
        let initiator = draw.initiator;
        match (draw.indices, &mut vertices.origin) {
            (Indices::Auto, IndexOrigin::Auto) => vertices.count = initiator.num_indices(),
            (Indices::Guest { address, size, endian }, IndexOrigin::Guest(buffer))
                if endian == buffer.endian =>
            {
                let (range, count) =
                    held_indices(address, size, buffer.format, initiator.num_indices());
                (buffer.range, vertices.address, vertices.count) = (range, range.start, count);
                if let Some((reset, found)) = self.searched
                    && (resources.mirror.is_gpu_written(range)
                        || self.scan(resources, buffer, reset) != found)
                {
                    return false;
                }
            }
            _ => return false,
        }
        vertices.count_for_host()
    }

    #[inline(never)]
    fn assemble(
        &mut self,
        draw: &mut CurrentDraw<'_>,
        planned: Primitive,
        vertices: &mut Vertices,
    ) {
        let (primitive, assembly) = Assembly::of(draw, planned);
        self.find_vertices(draw, &primitive, assembly, vertices);
    }

    #[inline(always)]
    fn find_vertices(
        &mut self,
        current: &mut CurrentDraw<'_>,
        primitive: &Primitive,
        assembly: Option<Assembly>,
        vertices: &mut Vertices,
    ) {
        let (draw, batch, registers) = (current.record, current.batch, &current.state.registers);
        let resources = &mut *current.resources;
        let format = draw.initiator.index_size();
        let mut count = draw.initiator.num_indices();
        let reset =
            reset_index(registers, format).filter(|_| !primitive.expansion.numbers_patches());
        let rewriting = || Rewriting { primitive: *primitive, reset, assembly };
        if draw.initiator.prim_type() == PrimitiveType::QuadStrip && reset.is_none() {
            count &= !1;
        }
        let ((range, count), endian) = match draw.indices {
            Indices::Auto if assembly.is_some() => {
                self.decoded.clear();
                self.decoded.extend(0..count);
                return *vertices = self.stage(Rewriting { reset: None, ..rewriting() });
            }
            Indices::Auto => {
                return vertices.set(primitive, IndexOrigin::Auto, count, false);
            }
            Indices::Inline(span) => {
                self.decoded.clear();
                self.decoded.extend(batch.inline_indices(span).iter().take(count as usize));
                return *vertices = self.stage(rewriting());
            }
            Indices::Guest { address, size, endian } => {
                (held_indices(address, size, format, count), endian)
            }
        };
        // Made for each use, so that the usual one is not a copy from the stack.
        let buffer = || IndexBuffer { range, format, endian };

        let expands = primitive.expansion != Expansion::None;
        let host_restarts = primitive.list_size.is_none() && !expands;
        self.searched = None;
        let resets = match reset {
            _ if assembly.is_some() => Resets::Other,
            None => Resets::None,
            Some(0xFFFF) if format == IndexFormat::U16 && host_restarts => Resets::AllOnes,
            Some(reset) => {
                // RAM does not hold what the GPU wrote, so assume what Direct3D does.
                let found = match resources.mirror.is_gpu_written(range) {
                    true if host_restarts => Resets::AllOnes,
                    true if primitive.list_size.is_some() => Resets::None,
                    _ => self.scan(resources, &buffer(), reset),
                };
                self.searched = Some((reset, found));
                found
            }
        };
        let readable = expands || format == IndexFormat::U16 || self.takes_any_index;
        if readable && (resets == Resets::None || resets == Resets::AllOnes && host_restarts) {
            let restarts = resets == Resets::AllOnes;
            return vertices.set(primitive, IndexOrigin::Guest(buffer()), count, restarts);
        }
        *vertices = self.stage_buffer(resources, buffer(), rewriting());
    }

    #[inline(never)]
    fn stage_buffer(
        &mut self,
        Resources { gpu, mirror, .. }: &mut Resources,
        buffer: IndexBuffer,
        rewriting: Rewriting,
    ) -> Vertices {
        let stamp = mirror.stamp(buffer.range);
        self.unwatched = stamp.is_none().then_some(buffer.range);
        let rewrite = |staged: &mut Vec<u32>| {
            buffer.decode(mirror.guest(), &mut self.decoded);
            rewrite(&mut self.decoded, staged, rewriting)
        };
        match stamp {
            Some(stamp) => self.staging.stage_once(gpu, (buffer, rewriting), stamp, rewrite),
            None => self.staging.stage(rewrite),
        }
    }

    #[inline(never)]
    fn scan(
        &mut self,
        Resources { gpu, mirror, .. }: &mut Resources,
        buffer: &IndexBuffer,
        reset: u32,
    ) -> Resets {
        let stamp = mirror.stamp(buffer.range);
        let key = [buffer.bytes(), pair(reset, buffer.layout())];
        let known = self.scans.get(key).filter(|scan| Some(scan.0) == stamp);
        let Ok(resets) = MemoKind::IndexScan.get(gpu, known.map(|scan| scan.1), |_| {
            buffer.decode(mirror.guest(), &mut self.decoded);
            let resets = find_resets(&self.decoded, buffer.format, reset);
            if self.scans.is_full() {
                self.scans = Table::default();
            }
            stamp.into_iter().for_each(|stamp| self.scans.insert(key, (stamp, resets)));
            Ok::<_, Infallible>(resets)
        });
        resets
    }

    fn stage(&mut self, rewriting: Rewriting) -> Vertices {
        self.staging.stage(|staged| rewrite(&mut self.decoded, staged, rewriting))
    }
}

/// Turns `decoded` into indices that the host can draw.
fn rewrite(
    decoded: &mut [u32],
    staged: &mut Vec<u32>,
    Rewriting { mut primitive, reset, assembly }: Rewriting,
) -> Vertices {
    decoded.iter_mut().for_each(|index| *index &= INDEX_MASK);
    staged.clear();
    let restarts =
        reset.is_some() && primitive.list_size.is_none() && primitive.expansion != Expansion::Fan;
    if let Some(assembly) = assembly {
        decoded.split(|&index| Some(index) == reset).for_each(|run| assembly.append(staged, run));
    } else if let Some((reset, size)) = reset.zip(primitive.list_size) {
        // A reset drops the primitive that it cuts short.
        let runs = decoded.split(|&index| index == reset);
        staged.extend(runs.flat_map(|run| run.chunks_exact(size.into())).flatten());
    } else if let Some(reset) = reset {
        // A shader cannot find where a run began, so loops and fans are expanded here.
        for run in decoded.split(|&index| index == reset) {
            append_run(staged, run, primitive.expansion);
        }
        primitive.expansion = Expansion::None;
    } else {
        staged.extend(&*decoded);
    }
    let (origin, count) = (IndexOrigin::Staged, staged.len() as u32);
    Vertices { primitive, origin, count, restarts, ..Vertices::default() }
}

/// The memory and the number of as many of `count` indices as a buffer of `size` bytes holds.
#[inline(always)]
fn held_indices(address: u32, size: u32, format: IndexFormat, count: u32) -> (GuestRange, u32) {
    let count = count.min(size / format.bytes());
    (GuestRange::clamped(address, (count * format.bytes()).into()), count)
}

fn reset_index(registers: &RegisterFile, format: IndexFormat) -> Option<u32> {
    let index = registers.get::<VgtMultiPrimIbResetIndx>().reset_indx();
    let can_match = format == IndexFormat::U32 || index <= 0xFFFF;
    (registers.get::<PaSuScModeCntl>().multi_prim_ib_ena() && can_match).then_some(index)
}

fn find_resets(indices: &[u32], format: IndexFormat, reset: u32) -> Resets {
    let all_ones = u32::MAX >> (32 - 8 * format.bytes());
    let is_reset = |index: &u32| index & INDEX_MASK == reset;
    if !indices.iter().any(is_reset) {
        Resets::None
    } else if indices.iter().all(|index| is_reset(index) == (*index == all_ones)) {
        Resets::AllOnes
    } else {
        Resets::Other
    }
}

fn append_run(staged: &mut Vec<u32>, run: &[u32], expansion: Expansion) {
    let [first, rest @ ..] = run else { return };
    if expansion == Expansion::Fan {
        staged.extend(rest.windows(2).flat_map(|edge| [edge[0], edge[1], *first]));
        return;
    }
    staged.extend(run);
    if expansion == Expansion::LineLoop && !rest.is_empty() {
        staged.push(*first);
    }
    staged.push(RESTART);
}

impl Hash for IndexBuffer {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(self.bytes());
    }
}

impl IndexBuffer {
    #[inline]
    fn bytes(self) -> u64 {
        pair(self.range.start, self.range.end)
    }

    #[inline]
    fn layout(self) -> u32 {
        (self.format as u32) << 8 | self.endian as u32
    }

    /// Replaces `indices` with the buffer's, in the host's byte order.
    fn decode(self, memory: &GuestMemory, indices: &mut Vec<u32>) {
        indices.clear();
        indices.extend((0..self.range.len() / self.format.bytes()).map(|n| self.get(memory, n)));
    }

    /// Index `n`, in the host's byte order.
    #[inline]
    pub fn get(self, memory: &GuestMemory, n: u32) -> u32 {
        let address = self.range.start + n * self.format.bytes();
        match self.format {
            IndexFormat::U32 => self.endian.swap(memory.read_word(address)),
            IndexFormat::U16 => {
                let index = (memory.read_word(address) >> (address % 4 * 8)) as u16;
                let swaps = matches!(self.endian, Endian::Swap8In16 | Endian::Swap8In32);
                u32::from(if swaps { index.swap_bytes() } else { index })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn staged(guest: PrimitiveType, indices: &[u32]) -> Vec<u32> {
        let mut staged = Vec::new();
        let primitive = Primitive::of(guest, false).unwrap();
        let rewriting = Rewriting { primitive, reset: Some(9), assembly: None };
        rewrite(&mut indices.to_vec(), &mut staged, rewriting);
        staged
    }

    #[test]
    fn each_run_of_a_loop_closes_on_its_own_first_vertex() {
        let loops = staged(PrimitiveType::LineLoop, &[0, 1, 2, 9, 9, 3, 4]);
        assert_eq!(loops, [0, 1, 2, 0, RESTART, 3, 4, 3, RESTART]);
    }

    #[test]
    fn each_run_of_a_fan_turns_about_its_own_first_vertex() {
        let fans = staged(PrimitiveType::TriangleFan, &[0, 1, 2, 3, 0x5A00_0009, 4, 5, 6]);
        assert_eq!(fans, [1, 2, 0, 2, 3, 0, 5, 6, 4]);
    }

    #[test]
    fn only_resets_of_all_ones_can_be_left_to_the_host() {
        let found = |indices: &[u32]| find_resets(indices, IndexFormat::U32, INDEX_MASK);
        assert_eq!(found(&[0, 1, 2]), Resets::None);
        assert_eq!(found(&[0, u32::MAX, 2]), Resets::AllOnes);
        assert_eq!(found(&[0, u32::MAX, INDEX_MASK]), Resets::Other);
        assert_eq!(find_resets(&[5, 0xFFFF], IndexFormat::U16, 5), Resets::Other);
    }
}
