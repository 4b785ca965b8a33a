//! A shader's blocks of float constants.

use xenos_emu_gpu::registers::RegisterFile;
use xenos_emu_gpu::state::GpuState;
use xenos_emu_gpu::types::ShaderStage;
use xenos_shader_xlate::Shader;
use xenos_shader_xlate::abi::{FACTOR_LIMIT, FloatBlock};

use super::window::{ConstantWindow, Place, VECTOR_BYTES};
use crate::gpu::Gpu;

/// The two blocks of a stage.
#[derive(Clone, Copy, Default)]
pub(super) struct StageFloats([HeldBlock; 2]);

/// A block, which many shaders share, and where it was last written.
#[derive(Clone, Copy, Default)]
struct HeldBlock {
    block: FloatBlock,
    place: Place,
    /// Whether the stage's present shader has it.
    is_read: bool,
    is_clamped: bool,
}

impl StageFloats {
    /// Takes on the blocks of the stage's new shader.
    #[inline(always)]
    pub fn adopt(&mut self, shader: &Shader, is_clamped: bool) {
        let ([first, second], blocks) = (&mut self.0, shader.float_blocks());
        first.adopt(&blocks[0], is_clamped);
        second.adopt(&blocks[1], is_clamped);
    }

    /// Brings the blocks and their `starts` up to date. Tells whether a float that the shader reads
    /// has changed since the stage last ran.
    #[inline(always)]
    pub fn write(
        &mut self,
        (gpu, state): (&mut Gpu, &mut GpuState),
        stage: ShaderStage,
        window: &mut ConstantWindow,
        starts: &mut [u32; 2],
    ) -> bool {
        let (dirty, [first, second]) = (state.take_dirty_floats(stage), &mut self.0);
        let changed = first.expire(&dirty) | second.expire(&dirty);
        if first.is_read {
            if first.place.is_none() {
                window.align();
            }
            starts[0] = first.place(gpu, window, &state.registers, stage);
        }
        if second.is_read {
            starts[1] = second.place(gpu, window, &state.registers, stage);
        }
        changed
    }

    /// Whether the shader would find the same floats in the `other` blocks of a `window`.
    pub fn is_read_alike(&self, other: &Self, window: &[u8]) -> bool {
        self.0.iter().zip(&other.0).filter(|(own, _)| own.is_read).all(|(own, other)| {
            (0..=u8::MAX).all(|index| own.float(index, window) == other.float(index, window))
        })
    }
}

impl HeldBlock {
    #[inline(always)]
    fn adopt(&mut self, block: &FloatBlock, is_clamped: bool) {
        self.is_read = block.vectors() != 0;
        if self.is_read && (self.block.mask() != block.mask() || self.is_clamped != is_clamped) {
            (self.block, self.place, self.is_clamped) = (*block, None, is_clamped);
        }
    }

    /// Forgets its place if any of its floats is `dirty`, and tells whether the shader minds.
    #[inline(always)]
    fn expire(&mut self, dirty: &[u64; 4]) -> bool {
        let masks = self.block.mask().iter().zip(dirty);
        if (self.is_read || self.place.is_some())
            && masks.fold(0, |shared, (mask, dirty)| shared | mask & dirty) != 0
        {
            self.place = None;
            return self.is_read;
        }
        false
    }

    #[inline(always)]
    fn place(
        &mut self,
        gpu: &mut Gpu,
        window: &mut ConstantWindow,
        registers: &RegisterFile,
        stage: ShaderStage,
    ) -> u32 {
        let Self { block, place, is_clamped, .. } = self;
        window.place(
            gpu,
            place,
            block.vectors() * VECTOR_BYTES,
            #[inline(always)]
            |bytes| pack(bytes, registers.padded_float_constants(stage), block, *is_clamped),
        )
    }

    fn float<'a>(&self, index: u8, window: &'a [u8]) -> Option<&'a [u8]> {
        window[self.place?.range()].chunks(VECTOR_BYTES).nth(self.block.place(index)?)
    }
}

#[inline(always)]
fn pack(bytes: &mut [u8], floats: &[[u32; 4]; 512], block: &FloatBlock, is_clamped: bool) {
    let mut rest = &mut *bytes;
    for run in block.runs() {
        let values: &[u8] = bytemuck::cast_slice(&floats[run]);
        let packed;
        (packed, rest) = rest.split_at_mut(values.len());
        packed.copy_from_slice(values);
    }
    if let Some(zeros) = rest.first_chunk_mut() {
        *zeros = [0; VECTOR_BYTES];
    }
    if is_clamped {
        clamp_floats(bytes);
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
