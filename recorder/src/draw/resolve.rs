//! A resolve is a draw. Its vertex shader runs on the CPU, and gives the rectangles to copy.

use xenos_emu_gpu::edram::Resolve;
use xenos_emu_gpu::memory::{GuestMemory, GuestRange};
use xenos_emu_gpu::record::{Batch, Draw, Indices};
use xenos_emu_gpu::registers::{PaClVteCntl, RegisterFile, VertexFetch};
use xenos_emu_gpu::types::FetchConstantType;
use xenos_emu_gpu::warnings::{Warning, Warnings};
use xenos_shader_xlate::Shader;

use super::indices::IndexBuffer;
use super::positions::{Positions, VertexRun};
use super::unclipped_extent::{Point, divide_by_w};
use super::viewport::enabled_viewport;

/// Three pairs of floats.
const CORNER_BYTES: u32 = 24;

/// A draw in EDRAM's copy mode.
#[derive(Clone, Copy)]
pub struct ResolveDraw<'a> {
    /// Its record.
    pub draw: &'a Draw,
    /// The batch of the record.
    pub batch: &'a Batch,
    /// The registers at the draw.
    pub registers: &'a RegisterFile,
    /// Guest RAM.
    pub memory: &'a GuestMemory,
    /// The vertex shader, if one is loaded and parses.
    pub shader: Option<&'a Shader>,
}

impl<'a> ResolveDraw<'a> {
    /// The resolve of each rectangle that covers a pixel, in order.
    pub fn resolves(self, warnings: &'a Warnings) -> impl Iterator<Item = Resolve> {
        self.resolves_by(warnings, |run| run.positions())
    }

    /// The same, with the caller's way to run vertices.
    pub(crate) fn resolves_by(
        self,
        warnings: &'a Warnings,
        positions: impl FnMut(VertexRun<'_>) -> Option<Positions>,
    ) -> impl Iterator<Item = Resolve> {
        let rectangles = self.rectangles(warnings, positions);
        rectangles.filter_map(move |corners| Resolve::of(self.registers, &corners, warnings))
    }

    /// One resolve that encloses them all.
    pub fn enclosing(self, warnings: &'a Warnings) -> Option<Resolve> {
        let corners: Vec<_> = self.rectangles(warnings, |run| run.positions()).flatten().collect();
        Resolve::of(self.registers, &corners, warnings)
    }

    /// The memory that its vertices are read from.
    pub fn vertex_ranges(self) -> impl Iterator<Item = GuestRange> {
        let bare = self.bare_corners();
        let shader = self.shader.filter(|_| bare.is_none());
        let slots = shader.into_iter().flat_map(|shader| shader.vertex_slots());
        let fetched = slots.map(move |&slot| self.registers.vertex_fetch(slot.into()).range());
        fetched.chain(bare.map(|it| GuestRange::clamped(it.address(), CORNER_BYTES.into())))
    }

    /// Stops at the first whose corners cannot be found, which is reported.
    fn rectangles(
        self,
        warnings: &'a Warnings,
        mut positions: impl FnMut(VertexRun<'_>) -> Option<Positions>,
    ) -> impl Iterator<Item = [Point; 3]> {
        (0..self.vertex_count() / 3).map_while(move |rectangle| {
            let corners = self.corners(3 * rectangle, &mut positions);
            if corners.is_none() {
                warnings.raise(Warning::BadResolve, || {
                    "skipped a resolve: its vertex shader is missing, samples a texture, runs for \
                     too long or gives a vertex behind the eye"
                        .into()
                });
            }
            corners
        })
    }

    /// Fetch constant 0, if it holds the only rectangle and the shader knows nothing of it. Hosts
    /// that make their own resolves leave the last draw's shader loaded, as Xenia allows.
    fn bare_corners(self) -> Option<VertexFetch> {
        use FetchConstantType::{InvalidVertex, Vertex};
        let fetch = self.registers.vertex_fetch(0);
        let holds_corners = matches!(fetch.kind(), Vertex | InvalidVertex)
            && 4 * fetch.size_words() >= CORNER_BYTES;
        let is_fetched = self.shader.is_some_and(|shader| shader.vertex_slots().contains(&0));
        (holds_corners && !is_fetched && self.vertex_count() == 3).then_some(fetch)
    }

    fn vertex_count(self) -> u32 {
        let initiator = self.draw.initiator;
        match self.draw.indices {
            Indices::Guest { size, .. } => {
                initiator.num_indices().min(size / initiator.index_size().bytes())
            }
            _ => initiator.num_indices(),
        }
    }

    /// Where the three vertices from `first` lie after the viewport.
    fn corners(
        self,
        first: u32,
        positions: impl FnOnce(VertexRun<'_>) -> Option<Positions>,
    ) -> Option<[Point; 3]> {
        let Self { registers, memory, .. } = self;
        if let Some(fetch) = self.bare_corners() {
            let mut words = [[0u32; 2]; 3];
            memory.read(fetch.address(), bytemuck::bytes_of_mut(&mut words));
            let float = |word| f32::from_bits(fetch.endian().swap(u32::from_le(word)));
            return Some(words.map(|corner| corner.map(float)));
        }
        let indices = &[self.index(first)?, self.index(first + 1)?, self.index(first + 2)?];
        let positions = positions(VertexRun { shader: self.shader?, registers, memory, indices })?;
        let viewport = enabled_viewport(registers);
        let corner = |n: usize| {
            let position = match registers.get::<PaClVteCntl>().vtx_xy_fmt() {
                true => positions.get(n),
                false => divide_by_w(registers, positions.get(n))?,
            };
            Some([0, 1].map(|axis| position[axis] * viewport.scale[axis] + viewport.offset[axis]))
        };
        Some([corner(0)?, corner(1)?, corner(2)?])
    }

    fn index(self, n: u32) -> Option<u32> {
        match self.draw.indices {
            Indices::Auto => Some(n),
            Indices::Inline(span) => self.batch.inline_indices(span).get(n as usize).copied(),
            Indices::Guest { address, size, endian } => {
                let range = GuestRange::clamped(address, size.into());
                let format = self.draw.initiator.index_size();
                Some(IndexBuffer { range, format, endian }.get(self.memory, n))
            }
        }
    }
}
