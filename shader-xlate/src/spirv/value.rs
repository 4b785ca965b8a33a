//! Scalar values, and the arithmetic on them.

use std::marker::PhantomData;
use std::ops;

use rspirv::dr::Operand;
use rspirv::spirv::{Capability, GlslStd450Op as Glsl, Op, Word};

use super::{Builder, GLSL, id_ref, ids};

/// A Rust type that stands for a SPIR-V scalar type.
pub trait Scalar: Copy {
    /// The instruction that declares the type.
    fn declaration() -> (Op, Vec<Operand>);

    /// The value's bits.
    fn bits(self) -> u32;

    /// The instruction that declares the value as a constant.
    fn literal(self) -> (Op, Vec<Operand>) {
        (Op::Constant, vec![self.bits().into()])
    }
}

impl Scalar for f32 {
    fn declaration() -> (Op, Vec<Operand>) {
        (Op::TypeFloat, vec![32u32.into()])
    }

    fn bits(self) -> u32 {
        self.to_bits()
    }
}

impl Scalar for u32 {
    fn declaration() -> (Op, Vec<Operand>) {
        (Op::TypeInt, vec![32u32.into(), 0u32.into()])
    }

    fn bits(self) -> u32 {
        self
    }
}

impl Scalar for bool {
    fn declaration() -> (Op, Vec<Operand>) {
        (Op::TypeBool, Vec::new())
    }

    fn bits(self) -> u32 {
        self.into()
    }

    fn literal(self) -> (Op, Vec<Operand>) {
        (if self { Op::ConstantTrue } else { Op::ConstantFalse }, Vec::new())
    }
}

/// A scalar in the shader that is being built.
#[derive(Clone, Copy)]
pub struct Value<'b, T> {
    builder: &'b Builder,
    id: Word,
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
    pub(super) fn new(builder: &'b Builder, id: Word) -> Self {
        Self { builder, id, kind: PhantomData }
    }

    /// The result id.
    pub fn id(self) -> Word {
        self.id
    }

    /// The bits, if this is a constant.
    pub(super) fn known(self) -> Option<u32> {
        self.builder.0.borrow().constants.get(&self.id).copied()
    }

    fn unary<R: Scalar>(self, op: Op) -> Value<'b, R> {
        self.builder.scalar(op, ids([self.id]))
    }

    fn binary<R: Scalar>(self, op: Op, other: impl Argument<'b, T>) -> Value<'b, R> {
        self.builder.scalar(op, ids([self.id, other.value(self.builder).id]))
    }

    fn glsl(self, function: Glsl, others: &[Self]) -> Self {
        let call = [id_ref(GLSL), Operand::LiteralExtInstInteger(function as u32), id_ref(self.id)];
        let operands = call.into_iter().chain(others.iter().map(|other| id_ref(other.id)));
        self.builder.scalar(Op::ExtInst, operands.collect())
    }
}

/// Defines methods that are one instruction each.
macro_rules! instructions {
    ($type:ty: $($form:ident $name:ident $(-> $result:ty)? = $op:ident;)*) => {
        impl<'b> Value<'b, $type> {
            $(instructions!(@$form $type, $name, $op $(, $result)?);)*
        }
    };
    (@unary $type:ty, $name:ident, $op:ident, $result:ty) => {
        pub fn $name(self) -> Value<'b, $result> {
            self.unary(Op::$op)
        }
    };
    (@compare $type:ty, $name:ident, $op:ident) => {
        pub fn $name(self, other: impl Argument<'b, $type>) -> Bool<'b> {
            self.binary(Op::$op, other)
        }
    };
    (@function $type:ty, $name:ident, $op:ident) => {
        pub fn $name(self) -> Self {
            self.glsl(Glsl::$op, &[])
        }
    };
    (@limit $type:ty, $name:ident, $op:ident) => {
        pub fn $name(self, other: impl Argument<'b, $type>) -> Self {
            self.glsl(Glsl::$op, &[other.value(self.builder)])
        }
    };
    (@clamp $type:ty, $name:ident, $op:ident) => {
        pub fn $name(self, low: impl Argument<'b, $type>, high: impl Argument<'b, $type>) -> Self {
            self.glsl(Glsl::$op, &[low.value(self.builder), high.value(self.builder)])
        }
    };
}

// The limits ignore a NaN, so that `clamp` turns one into its lower bound.
instructions! { f32:
    unary bits -> u32 = Bitcast;
    unary truncated -> u32 = ConvertFToS;
    compare eq = FOrdEqual;
    compare ne = FUnordNotEqual;
    compare lt = FOrdLessThan;
    compare le = FOrdLessThanEqual;
    compare gt = FOrdGreaterThan;
    compare ge = FOrdGreaterThanEqual;
    function abs = FAbs;
    function floor = Floor;
    function trunc = Trunc;
    function round_even = RoundEven;
    function fract = Fract;
    function exp2 = Exp2;
    function log2 = Log2;
    function sqrt = Sqrt;
    function inverse_sqrt = InverseSqrt;
    function sin = Sin;
    function cos = Cos;
    limit min = NMin;
    limit max = NMax;
    clamp clamp = NClamp;
}

instructions! { u32:
    unary float_from_bits -> f32 = Bitcast;
    unary float -> f32 = ConvertUToF;
    unary signed_float -> f32 = ConvertSToF;
    compare eq = IEqual;
    compare ne = INotEqual;
    compare lt = ULessThan;
    limit min = UMin;
    limit max = UMax;
    limit signed_min = SMin;
    limit signed_max = SMax;
}

/// Defines operators. For integers, the last term is the right operand that changes nothing.
macro_rules! operators {
    ($type:ty: $($trait:ident $method:ident = $op:ident $(, $identity:expr)?;)*) => {$(
        impl<'b, A: Argument<'b, $type>> ops::$trait<A> for Value<'b, $type> {
            type Output = Self;

            fn $method(self, other: A) -> Self {
                let other = other.value(self.builder);
                $(if other.known() == Some($identity) {
                    return self;
                })?
                self.binary(Op::$op, other)
            }
        }
    )*};
}

operators! { f32:
    Add add = FAdd;
    Sub sub = FSub;
    Mul mul = FMul, 1f32.to_bits();
    Div div = FDiv;
}

operators! { u32:
    Add add = IAdd, 0;
    Sub sub = ISub, 0;
    Mul mul = IMul, 1;
    Div div = UDiv, 1;
    Rem rem = UMod;
    BitAnd bitand = BitwiseAnd, u32::MAX;
    BitOr bitor = BitwiseOr, 0;
    BitXor bitxor = BitwiseXor, 0;
    Shl shl = ShiftLeftLogical, 0;
    Shr shr = ShiftRightLogical, 0;
}

impl ops::Neg for Float<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(Op::FNegate)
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
        [Op::DPdxCoarse, Op::DPdyCoarse].map(|op| self.unary(op))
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
        (self << (32 - first - width)).binary(Op::ShiftRightArithmetic, 32 - width)
    }

    /// Whether a bit is set.
    pub fn bit(self, bit: u32) -> Bool<'b> {
        (self & (1 << bit)).ne(0)
    }

    /// Reorders the bytes as the `Endian` in `endian` says.
    pub fn swap_bytes(self, endian: Self) -> Self {
        // A shift by zero leaves its step out, and the shifts are the same for a whole draw.
        let in_halves = ((endian ^ endian >> 1) & 1) << 3;
        let of_halves = (endian & 2) << 3;
        let word = (self & 0x00FF_00FF) << in_halves | (self & 0xFF00_FF00) >> in_halves;
        word << of_halves | word >> of_halves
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
            None => self.builder.scalar(Op::Select, ids([self.id, yes.id, no.id])),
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
        spread(spread(self, Op::DPdxFine), Op::DPdyFine)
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
            None => self.unary(Op::LogicalNot),
        }
    }
}

impl ops::BitAnd for Bool<'_> {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.combine(Op::LogicalAnd, 0, other)
    }
}

impl ops::BitOr for Bool<'_> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.combine(Op::LogicalOr, 1, other)
    }
}
