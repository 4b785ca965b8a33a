//! Runs of draws under one state, which are most of a title's frame.

use super::Builder;
use super::dice::Dice;
use crate::prelude::*;
use crate::stream::big_endian;

/// A multiple of every list's vertices for each primitive.
const COUNT: u32 = 12;
const POOL_INDICES: u32 = 8 * COUNT;
const RESET: u32 = 0xFFFF;

/// The same indices in two sizes. Only the second half has resets.
pub struct IndexPools {
    narrow: u32,
    wide: u32,
}

impl IndexPools {
    pub fn new(guest: &mut Guest, dice: &mut Dice) -> Self {
        let is_reset = |n: u32| n >= POOL_INDICES / 2 && n.is_multiple_of(17);
        let index = |n| if is_reset(n) { RESET } else { dice.within(0..COUNT) };
        let indices: Vec<_> = (0..POOL_INDICES).map(index).collect();
        let narrow: Vec<_> = indices.iter().flat_map(|&it| (it as u16).to_be_bytes()).collect();
        Self { narrow: guest.put(&narrow), wide: guest.put(&big_endian(&indices)) }
    }
}

impl Builder {
    /// Now and then something happens between the draws that a short way must not miss.
    pub(super) fn draw_series(&mut self, primitive: PrimitiveType) {
        let formats =
            [None, Some(IndexFormat::U16), Some(IndexFormat::U16), Some(IndexFormat::U32)];
        let (mut format, has_resets) = (self.plan.pick(&formats), self.plan.one_in(2));
        self.guest.set(VgtMultiPrimIbResetIndx::new().with_reset_indx(RESET));
        self.guest.update(|mode: PaSuScModeCntl| mode.with_multi_prim_ib_ena(has_resets));
        let appends = self.plan.one_in(3);
        for _ in 0..self.plan.within(0..10) {
            match self.plan.within(0..16) {
                0..4 => self.move_object(),
                4..7 => self.change_material_constant(),
                7..11 => {
                    let slot = self.plan.pick(&[0, 0, 1, 1, 2]);
                    self.bind_some_texture(slot);
                }
                11 => self.overwrite_texels(),
                12 => self.change_tints(),
                13 => format = self.plan.pick(&formats),
                _ => {}
            }
            match appends {
                true => self.append_vertices(COUNT),
                false => self.place_stored_vertices(COUNT),
            }
            let end = if has_resets { POOL_INDICES } else { POOL_INDICES / 2 };
            let first = self.plan.within(0..end - COUNT);
            let IndexPools { narrow, wide } = self.index_pools;
            match format {
                None => self.guest.draw(primitive, COUNT),
                Some(format) => {
                    let pool = if format == IndexFormat::U16 { narrow } else { wide };
                    self.guest.draw_indexed(primitive, format, pool + first * format.bytes(), COUNT)
                }
            }
        }
    }
}
