//! Vertices and indices, in each of the places where titles keep them.

use super::Builder;
use super::dice::Dice;
use super::state::PALETTE;
use crate::prelude::*;
use crate::stream::big_endian;

/// A position, the number of a constant of the palette, and a colour.
pub type Vertex = [f32; 8];

const VERTEX_BYTES: u32 = size_of::<Vertex>() as u32;
/// The vertices in each buffer. The ring is small, so that it wraps within a frame.
const BUFFER_VERTICES: u32 = 256;
const BUFFER_BYTES: u32 = BUFFER_VERTICES * VERTEX_BYTES;
const TINT_BYTES: u32 = 4 * BUFFER_VERTICES;
/// The most vertices and indices in a draw.
const LONGEST_DRAW: u32 = 24;

pub struct Buffers {
    /// Vertices that never change.
    meshes: u32,
    /// Vertices that the CPU appends to.
    ring: u32,
    next_in_ring: u32,
    /// Indices that the CPU writes over, in the page where the ring ends.
    indices: u32,
    tints: u32,
}

impl Buffers {
    pub fn new(guest: &mut Guest, dice: &mut Dice) -> Self {
        let meshes = guest.put(&vertices(dice, BUFFER_VERTICES));
        let tints = guest.put(&dice.bytes(TINT_BYTES));
        guest.bind_vertices(94, tints, TINT_BYTES);
        let ring = guest.allocate_packed(BUFFER_BYTES);
        let indices = guest.allocate_packed(8 * LONGEST_DRAW);
        Self { meshes, ring, next_in_ring: 0, indices, tints }
    }
}

fn vertices(dice: &mut Dice, count: u32) -> Vec<u8> {
    let vertex = |_| -> Vertex {
        let ([x, y, ..], [r, g, b, a]) = (dice.vector(-1.2..1.2), dice.vector(0.0..1.0));
        [x, y, dice.float(0.0..0.9), dice.within(0..PALETTE.len() as u32) as f32, r, g, b, a]
    };
    big_endian(bytemuck::cast_slice(&(0..count).map(vertex).collect::<Vec<_>>()))
}

impl Builder {
    /// Takes the vertices' tints from their own buffer, or from memory that is resolved to.
    pub(super) fn change_tints(&mut self) {
        let resolved = self.textures.shared_address(&mut self.plan);
        let address = self.plan.pick(&[self.buffers.tints, resolved]);
        self.guest.bind_vertices(94, address, TINT_BYTES);
    }

    pub(super) fn draw(&mut self, primitive: PrimitiveType) {
        let count = match primitive {
            PrimitiveType::TriangleList | PrimitiveType::RectangleList => {
                3 * self.plan.within(1..4)
            }
            PrimitiveType::QuadList => 4 * self.plan.within(1..4),
            _ => self.plan.within(4..LONGEST_DRAW / 2),
        };
        self.place_vertices(count);
        if self.plan.one_in(3) {
            self.guest.draw(primitive, count);
        } else {
            self.draw_indexed(primitive, count);
        }
    }

    /// Has indices from 0 to `count - 1` find some vertices.
    fn place_vertices(&mut self, count: u32) {
        match self.plan.one_in(2) {
            true => self.place_stored_vertices(count),
            false => self.append_vertices(count),
        }
    }

    /// The same with new ones, which the CPU writes to the ring.
    pub(super) fn append_vertices(&mut self, count: u32) {
        let Buffers { ring, next_in_ring: next, .. } = &mut self.buffers;
        let (ring, first) = (*ring, if *next + count > BUFFER_VERTICES { 0 } else { *next });
        // Now and then the next draw overwrites these very vertices.
        *next = first + if self.plan.one_in(5) { 0 } else { count };
        self.guest.write(ring + first * VERTEX_BYTES, &vertices(&mut self.values, count));
        self.point_at(ring, first, count);
    }

    /// The same among those that never change.
    pub(super) fn place_stored_vertices(&mut self, count: u32) {
        let first = self.plan.within(0..BUFFER_VERTICES - count);
        self.point_at(self.buffers.meshes, first, count);
    }

    fn point_at(&mut self, buffer: u32, first: u32, count: u32) {
        let (address, size, base_vertex) = match self.plan.one_in(3) {
            true => (buffer + first * VERTEX_BYTES, count * VERTEX_BYTES, 0),
            false => (buffer, BUFFER_BYTES, first),
        };
        self.guest.bind_vertices(95, address, size);
        self.guest.set(VgtIndxOffset::new().with_indx_offset(base_vertex));
    }

    fn draw_indexed(&mut self, primitive: PrimitiveType, count: u32) {
        use PrimitiveType::{LineStrip, TriangleFan, TriangleStrip};
        let format = self.plan.pick(&[IndexFormat::U16, IndexFormat::U16, IndexFormat::U32]);
        let mut indices: Vec<u32> = (0..count).map(|_| self.values.within(0..count)).collect();
        let has_resets =
            matches!(primitive, TriangleStrip | TriangleFan | LineStrip) && !self.plan.one_in(3);
        if has_resets {
            let greatest = if format == IndexFormat::U16 { 0xFFFF } else { 0xFF_FFFF };
            let reset = self.plan.pick(&[greatest, greatest, 0xFFFF, count]);
            self.guest.set(VgtMultiPrimIbResetIndx::new().with_reset_indx(reset));
            indices.push(reset);
            indices.extend((0..count).rev());
        }
        self.guest.update(|mode: PaSuScModeCntl| mode.with_multi_prim_ib_ena(has_resets));
        let bytes = match format {
            IndexFormat::U16 => indices.iter().flat_map(|&it| (it as u16).to_be_bytes()).collect(),
            IndexFormat::U32 => big_endian(&indices),
        };
        let address = match self.plan.one_in(2) {
            true => self.buffers.indices + 4 * self.plan.within(0..2),
            false => self.guest.allocate_packed(bytes.len() as u32),
        };
        self.guest.write(address, &bytes);
        self.guest.draw_indexed(primitive, format, address, indices.len() as u32);
    }
}
