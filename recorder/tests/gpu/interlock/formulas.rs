//! The console report's formulas for colour, in wide arithmetic on the CPU.
//!
//! Where the report is silent, they are what docs/accuracy.md says.

use xenos_emu_gpu::edram::Storage;

use crate::common::ColorTargetFormat::*;
use crate::common::*;

/// A NaN counts as the infinity of its sign.
fn number(value: f32) -> f64 {
    f64::from(if value.is_nan() { f32::INFINITY.copysign(value) } else { value })
}

fn unorm(value: f32, bits: u32) -> i64 {
    let q23 = (number(value).clamp(0.0, 1.0) * f64::from(1 << 23)) as i64;
    (q23 * ((1 << bits) - 1) + (1 << 22)) >> 23
}

fn fixed(value: f32) -> i64 {
    (number(value) * 1024.0 + 0.5).floor().clamp(-32768.0, 32767.0) as i64
}

/// `half` is 0.5 to round half up, and 0 to truncate.
pub fn small_float(value: f64, mantissa: i32, bias: i32, largest: i64, half: f64) -> i64 {
    let value = value.clamp(0.0, 1e9);
    let exponent =
        (1 - bias..40).take_while(|&it| 2f64.powi(it) <= value).last().unwrap_or(1 - bias);
    let steps = (value / 2f64.powi(exponent - mantissa) + half).floor() as i64;
    ((i64::from(exponent + bias - 1) << mantissa) + steps).min(largest)
}

fn half_float(value: f32) -> i64 {
    small_float(number(value).abs(), 10, 15, 0x7FFF, 0.5)
        | i64::from(value.is_sign_negative()) << 15
}

fn gamma(linear: i64) -> i64 {
    match linear {
        ..64 => linear,
        64..128 => linear / 2 + 32,
        128..512 => linear / 4 + 64,
        _ => linear / 8 + 128,
    }
}

fn factor(q: i64) -> i64 {
    q + (q >> 9)
}

/// The first bit and the mask of each component of a 64-bit sample, low word first.
fn fields(format: ColorTargetFormat) -> impl Iterator<Item = (u32, u64)> {
    let widths: &[u32] = match format.storage() {
        Rgba8 | Rgba8Gamma => &[8; 4],
        Rgb10A2 | Rgb10A2Float => &[10, 10, 10, 2],
        R32Float | Rg32Float => &[32; 2],
        _ => &[16; 4],
    };
    let place = |lane: usize| (widths[..lane].iter().sum(), (1 << widths[lane]) - 1);
    (0..format.component_count() as usize).map(place)
}

/// `cwround`
fn written(format: ColorTargetFormat, lane: usize, value: f32) -> i64 {
    match (format, lane) {
        (Rgba8, _) | (Rgba8Gamma, 3) => unorm(value, 8),
        (Rgba8Gamma, _) => gamma(unorm(value, 10)),
        (Rgb10A2 | Rgb10A2Float, 3) => unorm(value, 2),
        (Rgb10A2AsRgba10, 3) => unorm(value, 10) >> 8,
        (Rgb10A2 | Rgb10A2AsRgba10, _) => unorm(value, 10),
        (Rgb10A2Float, _) => small_float(number(value), 7, 3, 1023, 0.5),
        (Rgb10A2FloatAsRgba16, 3) => (fixed(value) >> 8).clamp(0, 3),
        (Rgb10A2FloatAsRgba16, _) => small_float(fixed(value) as f64 / 1024.0, 7, 3, 1023, 0.0),
        (Rg16 | Rgba16, _) => fixed(value) & 0xFFFF,
        (Rg16Float | Rgba16Float, _) => half_float(value),
        (R32Float | Rg32Float, _) => value.to_bits().into(),
    }
}

/// What the blender makes of stored bits: 10-bit fractions, 1,024ths or floats.
fn expanded(format: ColorTargetFormat, lane: usize, bits: i64) -> f64 {
    let value = f64::from(Storage::of_color(format).decode([bits as u32, 0])[0]);
    match (format.storage(), lane) {
        (Rgba8, _) | (Rgba8Gamma, 3) => (bits << 2 | bits >> 6) as f64,
        (Rgb10A2, 3) => (bits * 341) as f64,
        (Rgb10A2Float, 3) => factor(bits * 341) as f64,
        (Rgba8Gamma | Rgb10A2, _) => (value * 1023.0).round(),
        (Rgb10A2Float | Rg16 | Rgba16, _) => value * 1024.0,
        _ => value,
    }
}

fn source_operand(format: ColorTargetFormat, lane: usize, value: f32) -> f64 {
    match (format, lane) {
        (Rgba8Gamma, ..3) | (Rgb10A2 | Rgb10A2AsRgba10, _) => unorm(value, 10) as f64,
        (Rgb10A2Float, 3) => factor(unorm(value, 10)) as f64,
        (Rgb10A2FloatAsRgba16, 3) => fixed(value).clamp(0, 1024) as f64,
        (Rgb10A2FloatAsRgba16, _) => fixed(value).clamp(0, 32640) as f64,
        _ => expanded(format, lane, written(format, lane, value)),
    }
}

/// The state of a draw to one target.
#[derive(Clone, Copy, Debug)]
pub struct Merger {
    pub format: ColorTargetFormat,
    pub blend: RbBlendControl,
    pub constant: [f32; 4],
    pub mask: u32,
}

impl Merger {
    /// The sample that a colour leaves in place of `old`.
    pub fn merge(&self, color: [f32; 4], old: u64) -> u64 {
        let format = self.format;
        let source = [0, 1, 2, 3].map(|lane| source_operand(format, lane, color[lane]));
        let mut destination = [if self.is_float() { 1.0 } else { 1024.0 }; 4];
        for (lane, (first, mask)) in fields(format).enumerate() {
            destination[lane] = expanded(format, lane, (old >> first & mask) as i64);
        }
        let lanes = fields(format).enumerate().filter(|(lane, _)| self.mask >> lane & 1 != 0);
        lanes.fold(old, |sample, (lane, (first, mask))| {
            let bits = match self.equation(lane) {
                (BlendFactor::One, BlendOp::Add, BlendFactor::Zero) => {
                    written(format, lane, color[lane])
                }
                _ => self.stored(lane, self.blended(lane, source, destination)),
            };
            sample & !(mask << first) | (bits as u64) << first
        })
    }

    fn is_float(&self) -> bool {
        matches!(self.format, Rg16Float | Rgba16Float | R32Float | Rg32Float)
    }

    fn equation(&self, lane: usize) -> (BlendFactor, BlendOp, BlendFactor) {
        let it = self.blend;
        match lane {
            3 => (it.alpha_srcblend(), it.alpha_comb_fcn(), it.alpha_destblend()),
            _ => (it.color_srcblend(), it.color_comb_fcn(), it.color_destblend()),
        }
    }

    /// `sprite10` and `blendk`
    fn blended(&self, lane: usize, source: [f64; 4], destination: [f64; 4]) -> f64 {
        let rounded = |it: f64| if self.is_float() { f64::from(it as f32) } else { it };
        let weight = |operand: f64| match self.format.storage() {
            Rgba8 | Rgba8Gamma | Rgb10A2 => factor(operand as i64) as f64 / 1024.0,
            _ if self.is_float() => operand,
            _ => operand / 1024.0,
        };
        let constant = self.constant.map(|it| match self.format {
            Rgba16Float => 0.0,
            _ if self.is_float() => it.into(),
            Rg16 | Rgba16 => fixed(it) as f64 / 1024.0,
            _ => factor(unorm(it, 10)) as f64 / 1024.0,
        });
        let weights = [source.map(weight), destination.map(weight), constant];
        let term = |operand: f64, kind: BlendFactor| {
            // From 4 on: colour, one minus it, alpha and one minus it, of each in turn.
            let weight = match kind as usize {
                0 => return 0.0,
                1 => 1.0,
                16 if lane == 3 => 1.0,
                16 => weights[0][3].min(rounded(1.0 - weights[1][3])),
                n => {
                    let weight = weights[n / 4 - 1][if n & 2 == 0 { lane } else { 3 }];
                    if n & 1 == 0 { weight } else { rounded(1.0 - weight) }
                }
            };
            rounded(operand * weight)
        };
        let (source_factor, operation, destination_factor) = self.equation(lane);
        let (first, second) =
            (term(source[lane], source_factor), term(destination[lane], destination_factor));
        match operation {
            BlendOp::Add => first + second,
            BlendOp::Subtract => first - second,
            BlendOp::RevSubtract => second - first,
            BlendOp::Min => source[lane].min(destination[lane]),
            BlendOp::Max => source[lane].max(destination[lane]),
        }
    }

    fn stored(&self, lane: usize, sum: f64) -> i64 {
        let floored = |step: f64, largest: i64| ((sum / step).floor() as i64).clamp(0, largest);
        match (self.format.storage(), lane) {
            (Rgba8, _) | (Rgba8Gamma, 3) => floored(4.0, 255),
            (Rgba8Gamma, _) => gamma(floored(1.0, 1023)),
            (Rgb10A2 | Rgb10A2Float, 3) => floored(256.0, 3),
            (Rgb10A2, _) => floored(1.0, 1023),
            _ if self.is_float() => written(self.format, lane, sum as f32),
            _ => written(self.format, lane, (sum.floor() / 1024.0) as f32),
        }
    }
}
