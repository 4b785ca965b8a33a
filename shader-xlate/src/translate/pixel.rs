//! A pixel shader around its program: its first registers, and the tests that drop a pixel.

use std::cell::OnceCell;
use std::mem::offset_of;

use rspirv::spirv::{BuiltIn, ExecutionMode};
use xenos_emu_gpu::types::CompareFunction;

use super::attachments;
use super::interface::{Block, Port, Resources, set_bits};
use super::interlock::{self, Fragment};
use super::machine::{Machine, Variant, Vector};
use crate::Shader;
use crate::abi::{
    EdramOutput, PLANE_DISTANCES_LOCATION, POINT_COORDINATES_LOCATION, PixelKey, PrimitiveClass,
    SystemConstants,
};
use crate::builder::{Bool, Builder, Float, Uint};
use crate::microcode::{Destination, Export, Register};

/// The pixel shader that is being built.
struct PixelEmitter<'b> {
    builder: &'b Builder,
    machine: Machine<'b>,
    key: &'b PixelKey,
    system: Block<'b>,
    /// An input can be declared only once.
    is_front: OnceCell<Bool<'b>>,
}

/// With `edram`, the results go there and not to attachments.
pub fn emit(builder: &Builder, shader: &Shader, key: &PixelKey, edram: Option<&EdramOutput>) {
    builder.mode(ExecutionMode::OriginUpperLeft, None);
    let (state, resources) = (key.state, Resources::declare(builder, shader, key.features));
    let variant =
        Variant { features: key.features, textures: &key.textures, registers: state.registers() };
    let (mut pixel, mut depth) = ([builder.constant(0); 2], builder.constant(0.0));
    let has_sprites = key.textures.iter().any(|it| it.shortcuts().at_guest_pixels());
    let has_coverage = state.alpha_to_coverage() || key.masked_samples != 0;
    let writes_memory = shader.exports_memory() || edram.is_some();
    if state.has_parameters() || has_coverage || has_sprites || writes_memory {
        let [x, y, z, _]: Vector = Port::BuiltIn(BuiltIn::FragCoord).read(builder);
        (pixel, depth) = ([x.truncated(), y.truncated()], z);
    }
    let mut machine = Machine::new(builder, &resources, shader, variant);
    machine.host_pixel = pixel;
    let system = resources.system();
    let mut stage = PixelEmitter { builder, machine, key, system, is_front: OnceCell::new() };
    stage.load_registers();
    let is_clipped = stage.is_clipped();
    stage.choose_exporter(is_clipped);
    stage.machine.run();
    let (is_rejected, coverage) = stage.rejections(is_clipped);
    if let Some(output) = edram {
        let fragment = Fragment { depth, is_front: stage.is_front(), is_rejected, coverage };
        let passed = interlock::merge(&stage.machine, output, &fragment);
        // The host's occlusion queries count what is left.
        stage.drop_samples(builder.constant(false), Some(passed));
    } else {
        stage.drop_samples(is_rejected, coverage);
        attachments::write(&stage.machine, key.output);
    }
}

impl<'b> PixelEmitter<'b> {
    fn load_registers(&mut self) {
        let state = self.key.state;
        for n in set_bits(state.interpolators()) {
            let is_in = |mask: u16| mask >> n & 1 != 0;
            let port = match n.into() {
                location if is_in(self.key.flat) => Port::Flat(location),
                location => Port::Smooth {
                    location,
                    at_centroid: is_in(state.centroid()),
                    lacks_perspective: state.lacks_perspective(),
                },
            };
            let value: Vector = port.read(self.builder);
            self.machine.interpolated.extend(value.map(Float::id));
            self.load(n, value);
        }
        if state.has_parameters() {
            self.load(state.parameter_register() as u8, self.parameters());
        }
    }

    fn load(&self, index: u8, value: Vector<'b>) {
        let register = Destination::Register(Register { index, relative: false });
        self.machine.write(self.builder.constant(true), register, value.map(Some));
    }

    fn is_front(&self) -> Bool<'b> {
        let read = || Port::BuiltIn(BuiltIn::FrontFacing).read::<bool, 1>(self.builder)[0];
        *self.is_front.get_or_init(read)
    }

    /// The pixel's position and its place within a point. The signs of the first three tell a back
    /// face, a point and a line.
    fn parameters(&self) -> Vector<'b> {
        let (builder, state) = (self.builder, self.key.state);
        let is = |class| builder.constant(state.primitive() == class);
        let inverse_scale = self.system.float(offset_of!(SystemConstants, inverse_scale));
        let first_row = self.system.word(offset_of!(SystemConstants, first_row));
        let [x, y] = self.machine.host_pixel;
        let [x, y] = [x, y - first_row].map(|host| host.float() * inverse_scale);
        let [s, t] = match state.primitive() {
            PrimitiveClass::Points => {
                Port::Location(POINT_COORDINATES_LOCATION).read(builder).map(Float::saturate)
            }
            _ => [self.machine.zero(); 2],
        };
        let back = match state.primitive() {
            PrimitiveClass::Polygons => !self.is_front(),
            _ => builder.constant(false),
        };
        // Through the bits, since a zero must take the sign too.
        let signed = |value: Float<'b>, negative: Bool<'b>| {
            (value.bits() | negative.select::<u32>(1 << 31, 0)).float_from_bits()
        };
        [
            signed(x, back),
            signed(y, is(PrimitiveClass::Points)),
            signed(s, is(PrimitiveClass::Lines)),
            t,
        ]
    }

    /// Whether the pixel is behind a user clip plane that the device does not apply.
    fn is_clipped(&self) -> Bool<'b> {
        let (builder, planes) = (self.builder, self.key.state.clip_planes());
        let locations = (PLANE_DISTANCES_LOCATION..).take(planes.div_ceil(4));
        let distances = locations.flat_map(|it| Port::Location(it).read::<f32, 4>(builder));
        distances.take(planes).fold(builder.constant(false), |any, distance| any | distance.lt(0.0))
    }

    /// Of the host pixels in a guest pixel, the middle one exports memory.
    fn choose_exporter(&self, is_clipped: Bool<'b>) {
        let scale = self.system.word(offset_of!(SystemConstants, scale));
        let [x, y] = self.machine.host_pixel.map(|host| (host % scale).eq(scale >> 1));
        self.machine.may_export.set(x & y & !is_clipped);
    }

    /// Whether a kill or the alpha test drops the pixel, and the host samples that alpha to
    /// coverage and the sample mask leave. All come before the exponent bias.
    fn rejections(&self, is_clipped: Bool<'b>) -> (Bool<'b>, Option<Uint<'b>>) {
        let (builder, key) = (self.builder, self.key);
        let alpha = self.machine.exported(Export::Color(0))[3];
        let mut rejected =
            self.machine.killed.get() | is_clipped | self.is_written(0) & !self.passes(alpha);
        if key.output.drops_unwritten() {
            let written = key.output.colors().map(|(target, _)| self.is_written(target));
            rejected = rejected | !written.fold(builder.constant(false), |any, it| any | it);
        }
        let masks = [
            key.state.alpha_to_coverage().then(|| self.coverage(alpha.saturate())),
            (key.masked_samples != 0).then(|| self.enabled_samples()),
        ];
        (rejected, masks.into_iter().flatten().reduce(|a, b| a & b))
    }

    fn drop_samples(&self, mut rejected: Bool<'b>, coverage: Option<Uint<'b>>) {
        if let Some(coverage) = coverage {
            Port::BuiltIn(BuiltIn::SampleMask).write_array(self.builder, &[coverage]);
            rejected = rejected | coverage.eq(0);
        }
        self.builder.kill_when(rejected);
    }

    fn is_written(&self, target: u8) -> Bool<'b> {
        let output = self.machine.output(Export::Color(target));
        output.map_or(self.builder.constant(true), |output| output.written.get())
    }

    fn passes(&self, alpha: Float<'b>) -> Bool<'b> {
        let reference = self.system.float(offset_of!(SystemConstants, alpha_reference));
        // Of two negative numbers that differ, the alpha counts as the smaller.
        let are_negative = !(alpha.bits() & reference.bits()).lt(1 << 31);
        let greater = alpha.gt(reference) & !are_negative;
        let less = alpha.lt(reference) | alpha.gt(reference) & are_negative;
        match CompareFunction::from_bits(self.key.state.alpha_test()) {
            CompareFunction::Never => self.builder.constant(false),
            CompareFunction::Less => less,
            CompareFunction::Equal => alpha.eq(reference),
            CompareFunction::LessEqual => less | alpha.eq(reference),
            CompareFunction::Greater => greater,
            CompareFunction::NotEqual => alpha.ne(reference),
            CompareFunction::GreaterEqual => greater | alpha.eq(reference),
            CompareFunction::Always => self.builder.constant(true),
        }
    }

    fn enabled_samples(&self) -> Uint<'b> {
        let scale = self.system.word(offset_of!(SystemConstants, scale));
        let [x, y] = self.machine.host_pixel.map(|host| (host / scale) & 1);
        self.builder.constant(u32::from(!self.key.masked_samples)) >> (x << 2 | y << 3) & 0xF
    }

    fn coverage(&self, alpha: Float<'b>) -> Uint<'b> {
        let thresholds: Vector =
            self.system.floats(offset_of!(SystemConstants, coverage_thresholds));
        let dither: Vector = self.system.floats(offset_of!(SystemConstants, coverage_dither));
        let [right, lower] = self.machine.host_pixel.map(|host| host.bit(0));
        let in_row = |first: usize| right.select(dither[first + 1], dither[first]);
        let dither: Float = lower.select(in_row(2), in_row(0));
        let covered = |n: usize| alpha.ge(thresholds[n] - dither).select::<u32>(1 << n, 0);
        covered(0) | covered(1) | covered(2) | covered(3)
    }
}
