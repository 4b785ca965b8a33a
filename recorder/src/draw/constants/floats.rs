//! A shader's blocks of float constants.

use xenos_emu_gpu::registers::RegisterFile;
use xenos_emu_gpu::types::ShaderStage;
use xenos_shader_xlate::abi::{FACTOR_LIMIT, FloatBlock};

use super::window::{ConstantWindow, Place, VECTOR_BYTES};
use crate::gpu::Gpu;

/// A block's place, and the mask of its constants, which many shaders share.
pub(super) type FloatPlace = (Place, [u64; 4]);

/// The floats of a stage, at one draw.
pub(super) struct Floats<'a> {
    pub registers: &'a RegisterFile,
    pub stage: ShaderStage,
    /// Those that have changed since the stage last ran.
    pub dirty: [u64; 4],
    pub is_same_shader: bool,
    pub are_clamped: bool,
}

impl Floats<'_> {
    #[inline(always)]
    pub fn have_changed(&self, block: &FloatBlock) -> bool {
        intersect(block.mask(), &self.dirty)
    }

    /// Brings a block up to date, and gives its start.
    #[inline(always)]
    pub fn place(
        &self,
        gpu: &mut Gpu,
        window: &mut ConstantWindow,
        block: &FloatBlock,
        (place, mask): &mut FloatPlace,
    ) -> u32 {
        if block.vectors() == 0 {
            place.take_if(|_| intersect(mask, &self.dirty));
            return 0;
        }
        if self.have_changed(block) {
            *place = None;
        }
        if !self.is_same_shader && mask != block.mask() {
            (*place, *mask) = (None, *block.mask());
        }
        let vectors = (0..=u8::MAX).filter_map(|index| block.place(index));
        let read = vectors.flat_map(|n| n * VECTOR_BYTES..(n + 1) * VECTOR_BYTES);
        window.place(
            gpu,
            place,
            block.vectors() * VECTOR_BYTES,
            read,
            #[inline(always)]
            |bytes| {
                pack_floats(bytes, self.registers.float_constants(self.stage), block);
                if self.are_clamped {
                    clamp_floats(bytes);
                }
            },
        )
    }
}

#[inline]
fn intersect(left: &[u64; 4], right: &[u64; 4]) -> bool {
    left.iter().zip(right).fold(0, |shared, (left, right)| shared | left & right) != 0
}

#[inline(always)]
fn pack_floats(mut bytes: &mut [u8], constants: &[[u32; 4]; 256], block: &FloatBlock) {
    for run in block.runs() {
        let values: &[u8] = bytemuck::cast_slice(&constants[run]);
        let (packed, rest) = bytes.split_at_mut(values.len());
        packed.copy_from_slice(values);
        bytes = rest;
    }
    if let Some(zeros) = bytes.first_chunk_mut() {
        *zeros = [0; VECTOR_BYTES];
    }
}

/// A NaN becomes the limit too.
#[inline(never)]
fn clamp_floats(bytes: &mut [u8]) {
    const SIGN: u32 = 1 << 31;
    for word in bytes.as_chunks_mut().0 {
        let bits = u32::from_ne_bytes(*word);
        *word = (bits & SIGN | (bits & !SIGN).min(FACTOR_LIMIT.to_bits())).to_ne_bytes();
    }
}
