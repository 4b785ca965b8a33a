//! Scalar values, and the arithmetic on them.

use std::marker::PhantomData;
use std::ops;

use rspirv::spirv::{Capability, Word};

use super::Builder;
use crate::ir::{Id, Op, Type};

/// A Rust type that stands for a scalar type of the IR.
pub trait Scalar: Copy {
    const TYPE: Type;

    /// The value's bits.
    fn bits(self) -> u32;
}

impl Scalar for f32 {
    const TYPE: Type = Type::Float;

    fn bits(self) -> u32 {
        self.to_bits()
    }
}

impl Scalar for u32 {
    const TYPE: Type = Type::Int;

    fn bits(self) -> u32 {
        self
    }
}

impl Scalar for bool {
    const TYPE: Type = Type::Bool;

    fn bits(self) -> u32 {
        self.into()
    }
}

/// A scalar in the shader that is being built.
#[derive(Clone, Copy)]
pub struct Value<'b, T> {
    builder: &'b Builder,
    pub(super) id: Id,
    kind: PhantomData<T>,
}

/// A 32-bit float.
pub type Float<'b> = Value<'b, f32>;
/// A 32-bit integer; each operation says whether it takes it as signed.
pub type Uint<'b> = Value<'b, u32>;
/// A condition.
pub type Bool<'b> = Value<'b, bool>;

/// A value, or a literal that becomes a constant.
pub trait Argument<'b, T>: Copy {
    /// The value.
    fn value(self, builder: &'b Builder) -> Value<'b, T>;
}

impl<'b, T: Scalar> Argument<'b, T> for Value<'b, T> {
    fn value(self, _: &'b Builder) -> Self {
        self
    }
}

macro_rules! literal_arguments {
    ($($type:ty),*) => {$(
        impl<'b> Argument<'b, $type> for $type {
            fn value(self, builder: &'b Builder) -> Value<'b, $type> {
                builder.constant(self)
            }
        }
    )*};
}
literal_arguments!(f32, u32, bool);

impl<'b, T: Scalar> Value<'b, T> {
    pub(super) fn new(builder: &'b Builder, id: Id) -> Self {
        Self { builder, id, kind: PhantomData }
    }

    /// Its id, as an operand of a SPIR-V instruction.
    pub fn id(self) -> Word {
        self.id.number()
    }

    /// The bits, if this is a constant.
    pub(super) fn known(self) -> Option<u32> {
        self.builder.0.borrow().function.known(self.id)
    }

    fn unary<R: Scalar>(self, op: Op) -> Value<'b, R> {
        self.builder.operation(op, &[self.id])
    }

    fn binary<R: Scalar>(self, op: Op, other: impl Argument<'b, T>) -> Value<'b, R> {
        self.builder.operation(op, &[self.id, other.value(self.builder).id])
    }

    fn ternary(self, op: Op, second: impl Argument<'b, T>, third: impl Argument<'b, T>) -> Self {
        let [second, third] = [second.value(self.builder), third.value(self.builder)];
        self.builder.operation(op, &[self.id, second.id, third.id])
    }
}

/// Defines methods that are one instruction each.
macro_rules! instructions {
    ($type:ty: $($form:ident $name:ident -> $result:ty = $op:ident;)*) => {
        impl<'b> Value<'b, $type> {
            $(instructions!(@$form $type, $name, $op, $result);)*
        }
    };
    (@unary $type:ty, $name:ident, $op:ident, $result:ty) => {
        pub fn $name(self) -> Value<'b, $result> {
            self.unary(Op::$op)
        }
    };
    (@binary $type:ty, $name:ident, $op:ident, $result:ty) => {
        pub fn $name(self, other: impl Argument<'b, $type>) -> Value<'b, $result> {
            self.binary(Op::$op, other)
        }
    };
    (@ternary $type:ty, $name:ident, $op:ident, $result:ty) => {
        pub fn $name(self, b: impl Argument<'b, $type>, c: impl Argument<'b, $type>) -> Self {
            self.ternary(Op::$op, b, c)
        }
    };
}

instructions! { f32:
    unary bits -> u32 = Bitcast;
    unary truncated -> u32 = FloatToSigned;
    unary abs -> f32 = Abs;
    unary floor -> f32 = Floor;
    unary trunc -> f32 = Trunc;
    unary round_even -> f32 = RoundEven;
    unary fract -> f32 = Fract;
    unary exp2 -> f32 = Exp2;
    unary log2 -> f32 = Log2;
    unary sqrt -> f32 = Sqrt;
    unary inverse_sqrt -> f32 = InverseSqrt;
    unary sin -> f32 = Sin;
    unary cos -> f32 = Cos;
    unary precise -> f32 = Precise;
    unary as_position -> f32 = Position;
    unary signed -> f32 = Signed;
    binary or_unrounded -> f32 = Rounded;
    binary eq -> bool = Equal;
    binary ne -> bool = NotEqual;
    binary lt -> bool = Less;
    binary le -> bool = LessEqual;
    binary gt -> bool = Greater;
    binary ge -> bool = GreaterEqual;
    binary min -> f32 = Min;
    binary max -> f32 = Max;
    binary legacy_mul -> f32 = LegacyMul;
    ternary clamp -> f32 = Clamp;
    ternary mul_add -> f32 = Fma;
    ternary within -> f32 = Within;
}

instructions! { u32:
    unary float_from_bits -> f32 = Bitcast;
    unary float -> f32 = UnsignedToFloat;
    unary signed_float -> f32 = SignedToFloat;
    binary eq -> bool = IntEqual;
    binary ne -> bool = IntNotEqual;
    binary lt -> bool = UnsignedLess;
    binary min -> u32 = UnsignedMin;
    binary max -> u32 = UnsignedMax;
    binary signed_min -> u32 = SignedMin;
    binary signed_max -> u32 = SignedMax;
    ternary within -> u32 = Within;
}

macro_rules! operators {
    ($type:ty: $($trait:ident $method:ident = $op:ident;)*) => {$(
        impl<'b, A: Argument<'b, $type>> ops::$trait<A> for Value<'b, $type> {
            type Output = Self;

            fn $method(self, other: A) -> Self {
                self.binary(Op::$op, other)
            }
        }
    )*};
}

operators! { f32:
    Add add = Add;
    Sub sub = Sub;
    Mul mul = Mul;
    Div div = Div;
}

operators! { u32:
    Add add = IntAdd;
    Sub sub = IntSub;
    Mul mul = IntMul;
    Div div = UnsignedDiv;
    Rem rem = UnsignedRem;
    BitAnd bitand = BitAnd;
    BitOr bitor = BitOr;
    BitXor bitxor = BitXor;
    Shl shl = ShiftLeft;
    Shr shr = ShiftRight;
}

impl ops::Neg for Float<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(Op::Neg)
    }
}

impl<'b> Float<'b> {
    /// Clamps to 0..1, a NaN to 0.
    pub fn saturate(self) -> Self {
        self.clamp(0.0, 1.0)
    }

    /// `1 / self`
    pub fn recip(self) -> Self {
        self.builder.constant(1.0) / self
    }

    /// 0 in place of a NaN.
    pub fn or_zero(self) -> Self {
        self.unary::<bool>(Op::IsNan).select(0.0, self)
    }

    /// The changes from one pixel to the next, across and down; the same in all of a quad.
    pub fn gradients(self) -> [Self; 2] {
        self.builder.require(Capability::DerivativeControl);
        [Op::CoarseDx, Op::CoarseDy].map(|op| self.unary(op))
    }
}

impl<'b> Uint<'b> {
    /// `width` bits from bit `first` up.
    pub fn field(self, first: u32, width: u32) -> Self {
        match first + width {
            32 => self >> first,
            _ => self >> first & ((1 << width) - 1),
        }
    }

    /// The same, extended by its top bit.
    pub fn signed_field(self, first: u32, width: u32) -> Self {
        (self << (32 - first - width)).binary(Op::SignedShiftRight, 32 - width)
    }

    /// Whether a bit is set.
    pub fn bit(self, bit: u32) -> Bool<'b> {
        (self & (1 << bit)).ne(0)
    }

    /// Reorders the bytes as the `Endian` in `endian` says.
    pub fn swap_bytes(self, endian: Self) -> Self {
        // Every order takes its odd bytes from one rotation and its even ones from another, and
        // the two are the same for a whole draw. These are their counts, a byte for each order.
        let rotated = |counts: [u8; 4]| {
            let count = self.builder.constant(u32::from_le_bytes(counts)) >> (endian << 3);
            self >> (count & 31) | self << ((self.builder.constant(32) - count) & 31)
        };
        rotated([0, 24, 8, 16]) & 0xFF00_FF00 | rotated([0, 8, 24, 16]) & 0x00FF_00FF
    }
}

impl<'b> Bool<'b> {
    /// `yes` if this holds, else `no`.
    pub fn select<T: Scalar>(
        self,
        yes: impl Argument<'b, T>,
        no: impl Argument<'b, T>,
    ) -> Value<'b, T> {
        let (yes, no) = (yes.value(self.builder), no.value(self.builder));
        match self.known() {
            Some(0) => no,
            Some(_) => yes,
            None if yes.id == no.id => yes,
            None => self.builder.operation(Op::Select, &[self.id, yes.id, no.id]),
        }
    }

    /// 1 if this holds, else 0.
    pub fn float(self) -> Float<'b> {
        self.select(1.0, 0.0)
    }

    /// Whether this has the value `wanted`.
    pub fn is(self, wanted: bool) -> Self {
        if wanted { self } else { !self }
    }

    /// Whether this holds for any pixel of the quad, all of which must be running.
    pub fn in_any_of_quad(self) -> Self {
        self.builder.require(Capability::DerivativeControl);
        let spread = |own: Self, op| own | own.float().unary::<f32>(op).ne(0.0);
        spread(spread(self, Op::FineDx), Op::FineDy)
    }

    /// `decisive` is the constant that alone settles the result.
    fn combine(self, op: Op, decisive: u32, other: Self) -> Self {
        match (self.known(), other.known()) {
            (Some(known), _) if known == decisive => self,
            (_, Some(known)) if known != decisive => self,
            (None, None) if self.id != other.id => self.binary(op, other),
            _ => other,
        }
    }
}

impl ops::Not for Bool<'_> {
    type Output = Self;

    fn not(self) -> Self {
        match self.known() {
            Some(known) => self.builder.constant(known == 0),
            None => self.unary(Op::Not),
        }
    }
}

impl ops::BitAnd for Bool<'_> {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.combine(Op::And, 0, other)
    }
}

impl ops::BitOr for Bool<'_> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.combine(Op::Or, 1, other)
    }
}
