//! A resolve is a draw. Its vertex shader runs on the CPU, and gives the rectangles to copy.

use xenos_emu_gpu::edram::Resolve;
use xenos_emu_gpu::memory::{GuestMemory, GuestRange};
use xenos_emu_gpu::record::{Batch, Draw, Indices};
use xenos_emu_gpu::registers::{PaClVteCntl, RegisterFile, VertexFetch};
use xenos_emu_gpu::types::FetchConstantType;
use xenos_emu_gpu::warnings::{Warning, Warnings};
use xenos_shader_xlate::{Shader, run_vertex};

use super::indices::IndexBuffer;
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
        let rectangles = self.rectangles(warnings);
        rectangles.filter_map(move |corners| Resolve::of(self.registers, &corners, warnings))
    }

    /// One resolve that encloses them all.
    pub fn enclosing(self, warnings: &'a Warnings) -> Option<Resolve> {
        let corners: Vec<_> = self.rectangles(warnings).flatten().collect();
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
    fn rectangles(self, warnings: &'a Warnings) -> impl Iterator<Item = [Point; 3]> {
        (0..self.vertex_count() / 3).map_while(move |rectangle| {
            let corner = |n: u32| self.corner(3 * rectangle + n);
            let corners = (|| Some([corner(0)?, corner(1)?, corner(2)?]))();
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

    /// Where vertex `n` lies after the viewport.
    fn corner(self, n: u32) -> Option<Point> {
        let Self { registers, memory, .. } = self;
        if let Some(fetch) = self.bare_corners() {
            let mut words = [[0; 4]; 2];
            memory.read(fetch.address() + 8 * n, words.as_flattened_mut());
            return Some(
                words.map(|it| f32::from_bits(fetch.endian().swap(u32::from_le_bytes(it)))),
            );
        }
        let index = match self.draw.indices {
            Indices::Auto => n,
            Indices::Inline(span) => *self.batch.inline_indices(span).get(n as usize)?,
            Indices::Guest { address, size, endian } => {
                let range = GuestRange::clamped(address, size.into());
                IndexBuffer { range, format: self.draw.initiator.index_size(), endian }
                    .get(memory, n)
            }
        };
        let mut position = run_vertex(self.shader?, registers, memory, index)?.position;
        if !registers.get::<PaClVteCntl>().vtx_xy_fmt() {
            position = divide_by_w(registers, position)?;
        }
        let viewport = enabled_viewport(registers);
        Some([0, 1].map(|axis| position[axis] * viewport.scale[axis] + viewport.offset[axis]))
    }
}
