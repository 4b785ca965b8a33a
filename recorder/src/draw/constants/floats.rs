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
        for (held, block) in self.0.iter_mut().zip(shader.float_blocks()) {
            held.is_read = block.vectors() != 0;
            if held.is_read && (held.block.mask() != block.mask() || held.is_clamped != is_clamped)
            {
                (held.block, held.place, held.is_clamped) = (*block, None, is_clamped);
            }
        }
    }

    /// Brings the blocks up to date, and gives their `starts`. Tells whether a float that the
    /// shader reads has changed since the stage last ran.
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
            window.align();
        }
        starts[0] = first.place(gpu, window, &state.registers, stage);
        starts[1] = second.place(gpu, window, &state.registers, stage);
        changed
    }

    /// The same when the last draw has left the blocks and their starts up to date.
    #[inline(always)]
    pub fn rewrite(
        &mut self,
        (gpu, state): (&mut Gpu, &mut GpuState),
        stage: ShaderStage,
        window: &mut ConstantWindow,
        starts: &mut [u32; 2],
    ) -> bool {
        let (dirty, [first, second]) = (state.take_dirty_floats(stage), &mut self.0);
        let (is_first_stale, is_second_stale) = (first.expire(&dirty), second.expire(&dirty));
        if is_first_stale {
            window.align();
            starts[0] = first.append(gpu, window, &state.registers, stage);
        }
        if is_second_stale {
            starts[1] = second.append(gpu, window, &state.registers, stage);
        }
        is_first_stale | is_second_stale
    }
}

impl HeldBlock {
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
        let Self { block, place, is_read: true, is_clamped } = self else { return 0 };
        let vectors = (0..=u8::MAX).filter_map(|index| block.place(index));
        let read = vectors.flat_map(|n| n * VECTOR_BYTES..(n + 1) * VECTOR_BYTES);
        window.place(
            gpu,
            place,
            block.vectors() * VECTOR_BYTES,
            read,
            #[inline(always)]
            |bytes| pack(bytes, registers.padded_float_constants(stage), block, *is_clamped),
        )
    }

    #[inline(always)]
    fn append(
        &mut self,
        gpu: &mut Gpu,
        window: &mut ConstantWindow,
        registers: &RegisterFile,
        stage: ShaderStage,
    ) -> u32 {
        let (floats, len) =
            (registers.padded_float_constants(stage), self.block.vectors() * VECTOR_BYTES);
        let start = window.append(
            gpu,
            len,
            #[inline(always)]
            |bytes| pack(bytes, floats, &self.block, self.is_clamped),
        );
        *self.place.insert(start)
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
