//! A colour target: what each format stores of a colour, and what its blender sees.

use std::array;
use std::mem::offset_of;

use xenos_emu_gpu::types::ColorTargetFormat;

use super::blend::{Equation, Factors};
use super::numbers::{self, FLOAT_7E3, ONE, Rounding, fixed_from_fraction, fraction};
use super::words::{PixelWords, Sample, SampleWords};
use crate::abi::{ColorOutput, EdramConstants, SystemConstants};
use crate::builder::{Bool, Builder, Float, Uint};
use crate::microcode::Export;
use crate::translate::half;
use crate::translate::interface::Block;
use crate::translate::machine::{Machine, Vector};

/// One component of a format. A *field* is what EDRAM holds of it, and an *operand* is what the
/// blender takes: a 10-bit fraction, fixed point, or the bits of a float.
///
/// A source is blended as the field that it would be stored as, but for gamma and a 2-bit alpha,
/// which keep 10 bits. One that `is_wide`, as in the `_AS_` formats, comes with all the bits of an
/// operand, and is stored by cutting them off.
#[derive(Clone, Copy)]
enum Component {
    Fraction {
        width: u32,
        is_wide: bool,
    },
    Gamma,
    Float7e3 {
        is_wide: bool,
    },
    /// The two bits beside those, whose operand is in fixed point too.
    Alpha7e3 {
        is_wide: bool,
    },
    Fixed,
    Half,
    Single,
}

/// The largest 7e3, in fixed point.
const LARGEST_7E3: u32 = 255 << 7;

impl Component {
    /// Those that a format lacks are given too, since a source's alpha can be a factor.
    fn of(format: ColorTargetFormat) -> [Self; 4] {
        use ColorTargetFormat::*;
        let is_wide = format != format.storage();
        let fraction = |width| Self::Fraction { width, is_wide };
        let (color, alpha) = match format {
            Rgba8 => (fraction(8), fraction(8)),
            Rgba8Gamma => (Self::Gamma, fraction(8)),
            Rgb10A2 | Rgb10A2AsRgba10 => (fraction(10), fraction(2)),
            Rgb10A2Float | Rgb10A2FloatAsRgba16 => {
                (Self::Float7e3 { is_wide }, Self::Alpha7e3 { is_wide })
            }
            Rg16 | Rgba16 => (Self::Fixed, Self::Fixed),
            Rg16Float | Rgba16Float => (Self::Half, Self::Half),
            R32Float | Rg32Float => (Self::Single, Self::Single),
        };
        [color, color, color, alpha]
    }

    fn width(self) -> u32 {
        match self {
            Self::Fraction { width, .. } => width,
            Self::Gamma => 8,
            Self::Float7e3 { .. } => 10,
            Self::Alpha7e3 { .. } => 2,
            Self::Fixed | Self::Half => 16,
            Self::Single => 32,
        }
    }

    /// A shader's result as a field, and as an operand.
    fn source(self, value: Float) -> [Uint; 2] {
        let field = |field| [field, self.operand(field)];
        let operand = |operand| [self.field(operand), operand];
        let fixed_up_to = |most: u32| numbers::fixed(value).signed_max(0).signed_min(most);
        match self {
            Self::Fraction { is_wide: true, .. } | Self::Gamma => operand(fraction(value, 10)),
            Self::Float7e3 { is_wide: true } => operand(fixed_up_to(LARGEST_7E3)),
            Self::Alpha7e3 { is_wide: true } => operand(fixed_up_to(ONE)),
            Self::Fraction { width: 2, .. } => [fraction(value, 2), fraction(value, 10)],
            Self::Alpha7e3 { .. } => [fraction(value, 2), fixed_from_fraction(fraction(value, 10))],
            Self::Fraction { width, .. } => field(fraction(value, width)),
            Self::Float7e3 { .. } => field(FLOAT_7E3.encode(value, Rounding::HalfUp)),
            Self::Fixed => operand(numbers::fixed(value)),
            Self::Half => field(numbers::half(value)),
            Self::Single => field(value.bits()),
        }
    }

    fn operand(self, field: Uint) -> Uint {
        match self {
            Self::Fraction { width: 8, .. } => field << 2 | field >> 6,
            Self::Fraction { width: 2, .. } => field * 0x155,
            Self::Fraction { .. } | Self::Single => field,
            Self::Gamma => numbers::linear_from_gamma(field),
            Self::Float7e3 { .. } => numbers::fixed_from_7e3(field),
            Self::Alpha7e3 { .. } => fixed_from_fraction(field * 0x155),
            Self::Fixed => field.signed_field(0, 16),
            Self::Half => half::decode(field).bits(),
        }
    }

    /// It clamps.
    fn field(self, operand: Uint) -> Uint {
        let ten = || operand.signed_max(0).signed_min(ONE - 1);
        match self {
            Self::Fraction { .. } | Self::Alpha7e3 { .. } => ten() >> (10 - self.width()),
            Self::Gamma => numbers::gamma_from_linear(ten()),
            Self::Float7e3 { is_wide } => {
                let rounding = if is_wide { Rounding::Down } else { Rounding::HalfUp };
                FLOAT_7E3.encode(numbers::float_from_fixed(operand), rounding)
            }
            Self::Fixed => numbers::clamped_fixed(operand) & 0xFFFF,
            Self::Half => numbers::half(operand.float_from_bits()),
            Self::Single => operand,
        }
    }

    fn factor(self, operand: Uint) -> Uint {
        match self {
            Self::Fraction { .. } | Self::Gamma => fixed_from_fraction(operand),
            _ => operand,
        }
    }

    fn constant_factor(self, value: Float) -> Uint {
        match self {
            Self::Fixed => numbers::fixed(value),
            Self::Half | Self::Single => value.bits(),
            _ => fixed_from_fraction(fraction(value, 10)),
        }
    }

    fn is_float(self) -> bool {
        matches!(self, Self::Half | Self::Single)
    }
}

pub struct ColorTarget<'b> {
    builder: &'b Builder,
    output: ColorOutput,
    components: [Component; 4],
    words: Vec<SampleWords<'b>>,
    /// Whether the path that the shader took has exported to it.
    is_exported: Bool<'b>,
    /// Each component as a field, and as an operand.
    source: [[Uint<'b>; 2]; 4],
    constant_factors: [Uint<'b>; 4],
}

impl<'b> ColorTarget<'b> {
    pub fn new(
        machine: &Machine<'b>,
        output: ColorOutput,
        words: &PixelWords<'b>,
        constants: Block<'b>,
    ) -> Self {
        let (builder, export) = (machine.builder, Export::Color(output.slot));
        let (components, entry) = (Component::of(output.format), 4 * usize::from(output.slot));
        let scale =
            machine.resources.system().float(offset_of!(SystemConstants, color_scale) + entry);
        let color =
            machine.exported(export).map(|it| if output.is_biased { it * scale } else { it });
        let constant: Vector = match output.format {
            ColorTargetFormat::Rgba16Float => [machine.zero(); 4],
            _ => constants.floats(offset_of!(EdramConstants, blend_color)),
        };
        let base = constants.word(offset_of!(EdramConstants, color_bases) + entry);
        Self {
            builder,
            output,
            components,
            words: words.color(base, output.format.is_64bpp()),
            is_exported: machine
                .output(export)
                .map_or(builder.constant(false), |it| it.written.get()),
            source: array::from_fn(|lane| components[lane].source(color[lane])),
            constant_factors: array::from_fn(|lane| {
                components[lane].constant_factor(constant[lane])
            }),
        }
    }

    /// Blends and stores a sample. What it reads and does not need is dead code.
    pub fn write(&self, sample: Sample<'b>) {
        self.builder.when(self.is_exported, || {
            let old = Vec::from_iter(self.words.iter().map(|words| words.read(sample)));
            let fields = self.blended(&old);
            for (n, words) in self.words.iter().enumerate() {
                let (mut word, mut kept) = (self.builder.constant(0), u32::MAX);
                for lane in (0..4).filter(|lane| self.output.mask >> lane & 1 != 0) {
                    if let Some((_, shift)) = self.place(lane).filter(|place| place.0 == n) {
                        word = word | fields[lane] << shift;
                        kept &= !(u32::MAX >> (32 - self.components[lane].width()) << shift);
                    }
                }
                match kept {
                    0 => words.write(sample, word),
                    u32::MAX => {}
                    _ => words.write(sample, word | old[n] & kept),
                }
            }
        });
    }

    /// The word and the first bit of a component, if the format has it.
    fn place(&self, lane: usize) -> Option<(usize, u32)> {
        let first: u32 = self.components[..lane].iter().map(|it| it.width()).sum();
        (lane < self.output.format.component_count() as usize)
            .then_some((first as usize / 32, first % 32))
    }

    /// The fields that a sample with these words gets.
    fn blended(&self, old: &[Uint<'b>]) -> [Uint<'b>; 4] {
        let (components, is_float) = (self.components, self.components[0].is_float());
        let zero = self.builder.constant(0);
        let one = self.builder.constant(if is_float { 1f32.to_bits() } else { ONE });
        let source = self.source.map(|[_, operand]| operand);
        let destination: [Uint; 4] = array::from_fn(|lane| {
            let field =
                |(word, shift): (usize, u32)| old[word].field(shift, components[lane].width());
            self.place(lane).map_or(one, |place| components[lane].operand(field(place)))
        });
        let factors_of = |operands: [Uint<'b>; 4]| -> [Uint<'b>; 4] {
            array::from_fn(|lane| components[lane].factor(operands[lane]))
        };
        let fixed = Factors {
            zero,
            one,
            source: factors_of(source),
            destination: factors_of(destination),
            constant: self.constant_factors,
        };
        let floats = Factors {
            zero: self.builder.constant(0.0),
            one: self.builder.constant(1.0),
            source: source.map(Uint::float_from_bits),
            destination: destination.map(Uint::float_from_bits),
            constant: self.constant_factors.map(Uint::float_from_bits),
        };
        array::from_fn(|lane| match Equation::of(self.output.blend, lane) {
            equation if equation.overwrites() => self.source[lane][0],
            equation => components[lane].field(match is_float {
                true => floats
                    .blend(equation, lane, floats.source[lane], floats.destination[lane])
                    .bits(),
                false => fixed.blend(equation, lane, source[lane], destination[lane]),
            }),
        })
    }
}
