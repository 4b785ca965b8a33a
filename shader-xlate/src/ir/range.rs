//! What is known of a value before the shader runs.

use super::{Function, Instruction, Op, Type};

/// Every whole number up to this is a float.
const EXACT_INTEGERS: f64 = (1 << 24) as f64;

/// The bounds of a float, or of an integer that is taken as signed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub low: f64,
    pub high: f64,
    /// Whether it may be a NaN besides.
    pub nan: bool,
    /// Whether it has no fraction.
    pub whole: bool,
}

impl Range {
    const FLOAT: Self = Self { low: -f64::INFINITY, high: f64::INFINITY, nan: true, whole: false };
    const INT: Self = Self::whole(i32::MIN as f64, i32::MAX as f64);

    const fn whole(low: f64, high: f64) -> Self {
        Self { low, high, nan: false, whole: true }
    }

    /// Whether it is surely a number from `low` to `high`.
    pub fn is_within(self, low: f64, high: f64) -> bool {
        !self.nan && low <= self.low && self.high <= high
    }

    pub fn is_finite(self) -> bool {
        self.is_within(f32::MIN.into(), f32::MAX.into())
    }

    /// A denormal counts as zero.
    pub fn may_be_zero(self) -> bool {
        let least = f64::from(f32::MIN_POSITIVE);
        self.low < least && self.high > -least
    }

    /// Whether it is a whole number that a float and an integer hold alike.
    pub fn is_small_integer(self) -> bool {
        self.whole && self.is_within(-EXACT_INTEGERS, EXACT_INTEGERS)
    }

    pub(super) fn of(function: &Function, Instruction { op, kind, args }: &Instruction) -> Self {
        let arg = |n: usize| function.range(args[n]);
        let known = match (op, kind) {
            (Op::Select, _) => Some(arg(1).union(arg(2))),
            (Op::Phi, _) => Some(arg(0).union(arg(1))),
            (Op::Precise | Op::Position | Op::Signed | Op::Rounded, _) => Some(arg(0)),
            (Op::Within, _) => {
                Some(Self { low: arg(1).low, high: arg(2).high, nan: false, ..arg(0) })
            }
            (_, Type::Float) => Self::of_float(*op, arg),
            (_, Type::Int) => {
                Self::of_int(*op, arg).filter(|it| it.is_within(Self::INT.low, Self::INT.high))
            }
            _ => None,
        };
        known.unwrap_or(if *kind == Type::Int { Self::INT } else { Self::FLOAT })
    }

    fn of_float(op: Op, arg: impl Fn(usize) -> Self) -> Option<Self> {
        let finite = |n| Some(arg(n)).filter(|range| range.is_finite());
        let stepped = |step: fn(f64) -> f64| {
            let Self { low, high, nan, .. } = arg(0);
            Self { low: step(low), high: step(high), nan, whole: true }
        };
        Some(match op {
            Op::Constant(bits) => {
                let value = Some(f64::from(f32::from_bits(bits))).filter(|it| !it.is_nan())?;
                Self { low: value, high: value, nan: false, whole: value.fract() == 0.0 }
            }
            Op::Add => finite(0)?.plus(finite(1)?).rounded(),
            Op::Sub => finite(0)?.plus(finite(1)?.negated()).rounded(),
            Op::Mul | Op::LegacyMul => finite(0)?.times(finite(1)?).rounded(),
            Op::Fma => {
                let product = Some(finite(0)?.times(finite(1)?).rounded());
                product.filter(|it| it.is_finite())?.plus(finite(2)?).rounded()
            }
            Op::Neg => arg(0).negated(),
            Op::Abs => Self { low: 0.0, high: arg(0).high.max(-arg(0).low), ..arg(0) },
            Op::Floor => stepped(f64::floor),
            Op::Trunc => stepped(f64::trunc),
            Op::Fract => Self { low: 0.0, high: 1.0, whole: false, ..finite(0)? },
            // With a margin, since devices approximate these.
            Op::Exp2 => {
                let high = (arg(0).high + 1.0).exp2();
                Self { low: 0.0, high, whole: false, ..arg(0) }.rounded()
            }
            Op::Sqrt if arg(0).low >= 0.0 => {
                Self { low: 0.0, high: arg(0).high.sqrt() * 2.0, whole: false, ..arg(0) }
            }
            Op::Min => arg(0).lesser(arg(1)),
            Op::Max => arg(0).greater(arg(1)),
            Op::Clamp => arg(0).greater(arg(1)).lesser(arg(2)),
            Op::SignedToFloat => arg(0).rounded(),
            Op::UnsignedToFloat if arg(0).low >= 0.0 => arg(0).rounded(),
            Op::UnsignedToFloat => Self::whole(0.0, f64::from(u32::MAX) + 1.0),
            _ => return None,
        })
    }

    fn of_int(op: Op, arg: impl Fn(usize) -> Self) -> Option<Self> {
        let natural = |n| Some(arg(n)).filter(|range| range.low >= 0.0);
        let step = || natural(1).filter(|it| it.low == it.high).map(|shift| shift.low.exp2());
        let divided =
            |it: Self, by: f64| Self::whole((it.low / by).floor(), (it.high / by).floor());
        let least_high =
            || [0, 1].into_iter().filter_map(natural).map(|it| it.high).reduce(f64::min);
        Some(match op {
            Op::Constant(bits) => Self::whole((bits as i32).into(), (bits as i32).into()),
            Op::IntAdd => arg(0).plus(arg(1)),
            Op::IntSub => arg(0).plus(arg(1).negated()),
            Op::IntMul => arg(0).times(arg(1)),
            Op::ShiftLeft => arg(0).times(Self::whole(step()?, step()?)),
            Op::ShiftRight => {
                divided(natural(0).unwrap_or(Self::whole(0.0, u32::MAX.into())), step()?)
            }
            Op::SignedShiftRight => divided(arg(0), step()?),
            Op::UnsignedMin if arg(0).union(arg(1)).low >= 0.0 => arg(0).lesser(arg(1)),
            Op::BitAnd | Op::UnsignedMin => Self::whole(0.0, least_high()?),
            Op::UnsignedMax => natural(0)?.greater(natural(1)?),
            Op::FloatToSigned if !arg(0).nan => {
                Self::whole(arg(0).low.trunc(), arg(0).high.trunc())
            }
            _ => return None,
        })
    }

    fn union(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            nan: self.nan || other.nan,
            whole: self.whole && other.whole,
        }
    }

    fn negated(self) -> Self {
        Self { low: -self.high, high: -self.low, ..self }
    }

    fn plus(self, other: Self) -> Self {
        Self { low: self.low + other.low, high: self.high + other.high, ..self.union(other) }
    }

    fn times(self, other: Self) -> Self {
        let [a, b] = [self.low, self.high].map(|end| [end * other.low, end * other.high]);
        let (low, high) = (a[0].min(a[1]).min(b[0].min(b[1])), a[0].max(a[1]).max(b[0].max(b[1])));
        Self { low, high, ..self.union(other) }
    }

    /// The range of a maximum that ignores a NaN.
    fn greater(self, other: Self) -> Self {
        let floor = |it: Self| if it.nan { -f64::INFINITY } else { it.low };
        let either = self.union(other);
        Self {
            low: floor(self).max(floor(other)).max(either.low),
            nan: self.nan && other.nan,
            ..either
        }
    }

    fn lesser(self, other: Self) -> Self {
        self.negated().greater(other.negated()).negated()
    }

    /// Widened to floats, however the device rounds, and to zero where it may flush a denormal.
    fn rounded(self) -> Self {
        let down = |end: f64| match end as f32 {
            near if near.is_subnormal() => -f32::MIN_POSITIVE,
            near if f64::from(near) > end => near.next_down(),
            near => near,
        };
        Self { low: down(self.low).into(), high: (-down(-self.high)).into(), ..self }
    }
}
