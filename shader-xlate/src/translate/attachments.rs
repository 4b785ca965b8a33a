//! A pixel shader's results, written to the attachments of a rendering.

use std::array;
use std::mem::offset_of;

use rspirv::spirv::{BuiltIn, ExecutionMode};

use super::half;
use super::interface::Port;
use super::machine::{Machine, Vector};
use crate::abi::{AttachmentOutput, ColorRange, SystemConstants};
use crate::microcode::Export;

pub fn write(machine: &Machine<'_>, output: AttachmentOutput) {
    let (builder, system) = (machine.builder, machine.resources.system());
    let scales: Vector = system.floats(offset_of!(SystemConstants, color_scale));
    for (target, range) in output.colors() {
        let color = machine.exported(Export::Color(target));
        let stored: Vector = array::from_fn(|lane| {
            let scale = scales[usize::from(target)];
            let value = if output.is_biased() { color[lane] * scale } else { color[lane] };
            match range {
                ColorRange::Host => value,
                ColorRange::Fraction => value.saturate(),
                ColorRange::Float7e3 => value.clamp(0.0, if lane == 3 { 1.0 } else { 31.875 }),
                ColorRange::Fixed16 => value.or_zero().clamp(-32.0, 32767.0 / 1024.0),
                ColorRange::Half => value.or_zero().clamp(-half::MAX, half::MAX).signed(),
                ColorRange::Float => value.signed(),
            }
        });
        Port::Location(target.into()).write(builder, &stored);
    }
    if let Some(scale) = output.depth_scale() {
        let depth = machine.exported(Export::Depth)[0].saturate() * scale;
        builder.mode(ExecutionMode::DepthReplacing, None);
        Port::BuiltIn(BuiltIn::FragDepth).write(builder, &[depth.precise()]);
    }
}
