//! Draws that replace all that a rectangle held: they need no transfer, and a constant one is a clear.

use xenos_emu_gpu::edram::DEPTH_SLOT;
use xenos_emu_gpu::registers::*;
use xenos_emu_gpu::types::{BlendFactor, BlendOp, CompareFunction, StencilOp};
use xenos_shader_xlate::{Shader, run_vertex, run_with_inputs};

use super::buffer_reads::BufferReads;
use super::coverage::Coverage;
use super::current::{CurrentDraw, Dropped};
use super::indices::Vertices;
use super::plan::Plan;
use super::positions::{KnownPositions, MAX_VERTICES, VertexRun};
use crate::edram::{Edram, Fill};
use crate::memo::Input;
use crate::resources::Resources;

/// What a draw does to some aspect of a target, wherever it covers a sample.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Write {
    Nothing,
    /// What it writes does not depend on what was there.
    Replaces,
    Merges,
}

/// Its vertices run on the CPU, so a draw is looked at only if it changes what is written, or its
/// targets' claims have lapsed, as they do at a clear.
#[inline(always)]
pub(super) fn is_candidate(
    draw: &CurrentDraw<'_>,
    plan: &Plan,
    vertices: &Vertices,
    reads: &BufferReads,
) -> bool {
    let Resources { gpu, mirror, edram, .. } = &*draw.resources;
    vertices.count as usize <= MAX_VERTICES
        && (gpu.memos.has_changed(Input::Outputs) || !edram.keeps_last_claims())
        && gpu.settings.fast_clears
        && !(plan.is_on_screen || vertices.restarts || vertices.primitive.is_tessellated())
        && !reads.ranges.iter().any(|&range| mirror.is_gpu_written(range))
}

#[inline(never)]
pub(super) fn take_shortcuts(
    draw: &mut CurrentDraw<'_>,
    plan: &Plan,
    indices: &[u32],
    known: &mut KnownPositions,
) -> Result<(), Dropped> {
    let (Resources { gpu, mirror, edram, .. }, registers) =
        (&mut *draw.resources, &draw.state.registers);
    // In the buffer, no draw needs a transfer.
    let Edram::Images(edram) = edram else { return Ok(()) };
    let (targets, pixel) = (&plan.outputs.targets, draw.shaders.pixel.map(|it| &*it.shader));
    let is_plain = !plan.outputs.rejects_samples && targets.first_row == 0;
    let Some([depth, stencil]) = depth_stencil_writes(registers, plan).filter(|_| is_plain) else {
        return Ok(());
    };
    let colors = [0, 1, 2, 3].map(|target| color_write(registers, plan, target));
    let overwritten: [bool; 5] = std::array::from_fn(|slot| match colors.get(slot) {
        Some(&color) => color == Write::Replaces,
        None => [depth, stencil] == [Write::Replaces; 2],
    });
    let has_other_effects = plan.exports || plan.outputs.exports_depth || draw.extent_slot != 0;
    let merges = colors.contains(&Write::Merges) || stencil == Write::Merges;
    let is_textured = pixel.is_some_and(|pixel| !pixel.textures().is_empty());
    let may_be_a_clear = !(has_other_effects || merges || is_textured);
    // A draw to tiles that its targets own costs nothing more than a clear, unless it is Direct3D's.
    let owns_tiles = edram.is_prepared(targets, plan.area);
    let may_save_work =
        overwritten.contains(&true) && (!owns_tiles || edram.is_clear_waiting(gpu, targets));
    let is_worth_a_look = match may_be_a_clear {
        true => !(plan.is_clipped && owns_tiles),
        false => may_save_work,
    };
    if !is_worth_a_look {
        return Ok(());
    }
    let vertex = draw.shaders.vertex;
    let run = VertexRun { shader: &vertex.shader, registers, memory: mirror.guest(), indices };
    let trimmed = if gpu.settings.trims_shaders() { vertex.for_depth_only() } else { vertex };
    let positions = || known.of(&mut gpu.memos, VertexRun { shader: &trimmed.shader, ..run });
    let Some(coverage) = Coverage::of(registers, indices.len(), positions, plan.area) else {
        return Ok(());
    };

    let is_small = coverage.rect.width() < 40 || coverage.rect.height() < 8;
    if may_be_a_clear
        && coverage.is_exact
        && !(is_small && owns_tiles)
        && let Some(fills) = fills(run, plan, pixel, &coverage, [depth, stencil])
        && edram.clear_in_place_of_draw(gpu, targets, coverage.rect, fills)?
    {
        let pixels = coverage.rect.width() * coverage.rect.height();
        return Err(Dropped::Cleared { samples: pixels * plan.sample_counts()[0] });
    }
    if may_save_work {
        let area = if plan.is_clipped { plan.area } else { coverage.rect };
        edram.discard_under_draw(gpu, targets, area, coverage.rect, overwritten)?;
    }
    Ok(())
}

fn color_write(registers: &RegisterFile, plan: &Plan, target: usize) -> Write {
    const REPLACE: (BlendFactor, BlendOp, BlendFactor) =
        (BlendFactor::One, BlendOp::Add, BlendFactor::Zero);
    let blend = registers.blend_control(target);
    let color = (blend.color_srcblend(), blend.color_comb_fcn(), blend.color_destblend());
    let alpha = (blend.alpha_srcblend(), blend.alpha_comb_fcn(), blend.alpha_destblend());
    match plan.outputs.color_masks[target] {
        0 => Write::Nothing,
        0xF if [color, alpha] == [REPLACE; 2] => Write::Replaces,
        _ => Write::Merges,
    }
}

/// `None` if a sample can fail a test.
fn depth_stencil_writes(registers: &RegisterFile, plan: &Plan) -> Option<[Write; 2]> {
    let tests = plan.outputs.tests;
    let depth = match tests.z_enable() {
        false => Write::Nothing,
        true if tests.zfunc() == CompareFunction::Always => Write::Replaces,
        true => return None,
    };
    let stencil =
        match (tests.stencilzpass(), registers.get::<RbStencilRefMask>().stencilwritemask()) {
            _ if !tests.stencil_enable() => Write::Nothing,
            _ if tests.stencilfunc() != CompareFunction::Always => return None,
            _ if tests.backface_enable() && plan.primitive.has_faces() => return None,
            (StencilOp::Keep, _) | (_, 0) => Write::Nothing,
            (StencilOp::Replace | StencilOp::Zero, 0xFF) => Write::Replaces,
            _ => Write::Merges,
        };
    Some([depth, stencil])
}

/// What the draw writes to each slot, if that is the same for every sample.
fn fills(
    run @ VertexRun { registers, memory, .. }: VertexRun<'_>,
    plan: &Plan,
    pixel: Option<&Shader>,
    coverage: &Coverage,
    [depth, stencil]: [Write; 2],
) -> Option<[Option<Fill>; 5]> {
    let mut fills = [None; 5];
    if let Some(pixel) = pixel {
        if coverage.has_perspective || registers.get::<SqProgramCntl>().param_gen() {
            return None;
        }
        let colors =
            run_with_inputs(pixel, registers, memory, &constant_inputs(run, pixel)?)?.colors;
        for target in (0..4).filter(|&target| plan.outputs.color_masks[target] != 0) {
            let factor = 2f32.powi(registers.color_info(target).color_exp_bias());
            fills[target] = Some(Fill::Color(colors[target].map(|lane| lane * factor)));
        }
    }
    if [depth, stencil].contains(&Write::Replaces) {
        let mode = registers.get::<PaSuScModeCntl>();
        let is_offset = mode.poly_offset_front_enable()
            || mode.poly_offset_back_enable()
            || mode.poly_offset_para_enable();
        let reference = match plan.outputs.tests.stencilzpass() {
            StencilOp::Zero => 0,
            _ => registers.get::<RbStencilRefMask>().stencilref() as u8,
        };
        fills[DEPTH_SLOT] = Some(Fill::DepthStencil {
            depth: if depth == Write::Replaces {
                Some(coverage.depth.filter(|_| !is_offset)?)
            } else {
                None
            },
            stencil: (stencil == Write::Replaces).then_some(reference),
        });
    }
    Some(fills)
}

/// The interpolators that `pixel` reads, if every vertex gives it the same.
fn constant_inputs(run: VertexRun<'_>, pixel: &Shader) -> Option<[[f32; 4]; 16]> {
    if pixel.inputs() == 0 {
        return Some(Default::default());
    }
    let outputs = |&index| run_vertex(run.shader, run.registers, run.memory, index);
    let (first, others) = run.indices.split_first()?;
    let first = outputs(first)?.interpolators;
    let read = || (0..16).filter(|n| pixel.inputs() >> n & 1 != 0);
    let is_finite = read().flat_map(|n| first[n]).all(f32::is_finite);
    let agrees =
        |index| outputs(index).is_some_and(|it| read().all(|n| it.interpolators[n] == first[n]));
    (is_finite && others.iter().all(agrees)).then_some(first)
}
