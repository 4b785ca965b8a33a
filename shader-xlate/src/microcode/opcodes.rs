//! The operations of the vector and the scalar ALU.

/// The test in a compare, select, predicate or kill operation. Only `NotEqual` holds for a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    /// `==`
    Equal,
    /// `>`
    Greater,
    /// `>=`
    GreaterEqual,
    /// `!=`
    NotEqual,
}

use Comparison::{Equal, Greater, GreaterEqual, NotEqual};

/// An operation of the vector ALU on sources `a`, `b` and `c`. In every product, zero times
/// anything is +0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VectorOp {
    /// `a + b`
    Add,
    /// `a * b`
    Mul,
    /// `a >= b ? a : b`
    Max,
    /// `a < b ? a : b`
    Min,
    /// 1 where `a` passes the test against `b`, else 0.
    Set(Comparison),
    /// `a - floor(a)`
    Fraction,
    /// `a` rounded towards zero.
    Truncate,
    /// `a` rounded down.
    Floor,
    /// `a * b + c`, not fused.
    MulAdd,
    /// `b` where `a` passes the test against 0, else `c`.
    Select(Comparison),
    /// The dot product of four components.
    Dot4,
    /// The dot product of three components.
    Dot3,
    /// The dot product of two components, plus `c.x`.
    Dot2Add,
    /// For the direction `a.zwx`: t, s, twice the major axis, and the face.
    Cube,
    /// The largest component of `a`.
    Max4,
    /// Enters a nested `if`, whose depth is counted in `a`, and sets `p0`.
    PredicatePush(Comparison),
    /// Kills the pixel if any component of `a` passes the test against `b`.
    Kill(Comparison),
    /// `(1, a.y * b.y, a.z, b.w)`
    Distance,
    /// `Max`, which also rounds `a.w` into `a0`.
    MaxAddress,
}

/// Each vector opcode's operation, mnemonic and number of sources.
const VECTOR: [(VectorOp, &str, usize); 30] = [
    (VectorOp::Add, "add", 2),
    (VectorOp::Mul, "mul", 2),
    (VectorOp::Max, "max", 2),
    (VectorOp::Min, "min", 2),
    (VectorOp::Set(Equal), "seq", 2),
    (VectorOp::Set(Greater), "sgt", 2),
    (VectorOp::Set(GreaterEqual), "sge", 2),
    (VectorOp::Set(NotEqual), "sne", 2),
    (VectorOp::Fraction, "frc", 1),
    (VectorOp::Truncate, "trunc", 1),
    (VectorOp::Floor, "floor", 1),
    (VectorOp::MulAdd, "mad", 3),
    (VectorOp::Select(Equal), "cndeq", 3),
    (VectorOp::Select(GreaterEqual), "cndge", 3),
    (VectorOp::Select(Greater), "cndgt", 3),
    (VectorOp::Dot4, "dp4", 2),
    (VectorOp::Dot3, "dp3", 2),
    (VectorOp::Dot2Add, "dp2add", 3),
    (VectorOp::Cube, "cube", 2),
    (VectorOp::Max4, "max4", 1),
    (VectorOp::PredicatePush(Equal), "setp_eq_push", 2),
    (VectorOp::PredicatePush(NotEqual), "setp_ne_push", 2),
    (VectorOp::PredicatePush(Greater), "setp_gt_push", 2),
    (VectorOp::PredicatePush(GreaterEqual), "setp_ge_push", 2),
    (VectorOp::Kill(Equal), "kill_eq", 2),
    (VectorOp::Kill(Greater), "kill_gt", 2),
    (VectorOp::Kill(GreaterEqual), "kill_ge", 2),
    (VectorOp::Kill(NotEqual), "kill_ne", 2),
    (VectorOp::Distance, "dst", 2),
    (VectorOp::MaxAddress, "maxa", 2),
];

impl VectorOp {
    /// The operation, its mnemonic and how many sources it reads.
    pub(super) fn decode(opcode: u8) -> Option<(Self, &'static str, usize)> {
        VECTOR.get(usize::from(opcode)).copied()
    }

    /// Whether it changes `p0` or `a0`, or kills.
    pub fn has_side_effect(self) -> bool {
        matches!(self, Self::PredicatePush(_) | Self::Kill(_) | Self::MaxAddress)
    }

    /// Whether each component of the result depends only on the same one of the sources.
    pub fn is_lanewise(self) -> bool {
        use VectorOp::{Cube, Dot2Add, Dot3, Dot4, Max4};
        !self.has_side_effect() && !matches!(self, Dot4 | Dot3 | Dot2Add | Cube | Max4)
    }
}

/// An operation of the scalar ALU on `a`, `b` and its own previous result `ps`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScalarOp {
    /// `a + b`
    Add,
    /// `a + ps`
    AddPrevious,
    /// `a - b`
    Sub,
    /// `a - ps`
    SubPrevious,
    /// `a * b`
    Mul,
    /// `a * ps`
    MulPrevious,
    /// The step of Direct3D's `lit` that scales a logarithm: `a * ps`, or `-MAX` if unlit by `b`.
    MulPreviousLit,
    /// `a >= b ? a : b`
    Max,
    /// `a < b ? a : b`
    Min,
    /// 1 if `a` passes the test against 0, else 0.
    Set(Comparison),
    /// `a - floor(a)`
    Fraction,
    /// `a` rounded towards zero.
    Truncate,
    /// `a` rounded down.
    Floor,
    /// 2 to the power `a`.
    Exp,
    /// The logarithm of `a` to base 2.
    Log(Infinity),
    /// `1 / a`
    Reciprocal(Infinity),
    /// `1 / sqrt(a)`
    ReciprocalSqrt(Infinity),
    /// `Max`, which also rounds `a` into `a0`.
    MaxAddress,
    /// `Max`, which also floors `a` into `a0`.
    MaxAddressFloor,
    /// Sets `p0` to the test of `a` against 0; gives 0 if it passed, else 1.
    Predicate(Comparison),
    /// The `else` of a nested `if` whose depth is `a`.
    PredicateInvert,
    /// The end of a nested `if` whose depth is `a`.
    PredicatePop,
    /// Clears `p0` and gives the largest float.
    PredicateClear,
    /// Sets `p0` from the saved depth `a`.
    PredicateRestore,
    /// Kills the pixel if `a` passes the test against 0.
    Kill(Comparison),
    /// Kills the pixel if `a` is 1.
    KillOne,
    /// The square root of `a`.
    Sqrt,
    /// The sine of `a`.
    Sin,
    /// The cosine of `a`.
    Cos,
    /// `ps`
    Retain,
}

/// What an operation gives in place of an infinite result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Infinity {
    /// The infinity itself.
    Kept,
    /// The largest float of that sign. A logarithm keeps its positive infinity.
    Clamped,
    /// The zero of that sign.
    Zeroed,
}

/// Where a scalar operation finds `a` and `b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScalarOperands {
    /// It has neither.
    None,
    /// `a` is a component of the third source.
    One,
    /// Both are components of the third source.
    Two,
    /// `a` is of a constant, and `b` of a register whose number is spread over spare bits.
    ConstantAndRegister,
}

impl ScalarOp {
    /// The operation, its mnemonic and its operands.
    pub(super) fn decode(opcode: u8) -> Option<(Self, &'static str, ScalarOperands)> {
        use Infinity::{Clamped, Kept, Zeroed};
        use ScalarOperands::{ConstantAndRegister, One, Two};
        Some(match opcode {
            0 => (Self::Add, "adds", Two),
            1 => (Self::AddPrevious, "adds_prev", One),
            2 => (Self::Mul, "muls", Two),
            3 => (Self::MulPrevious, "muls_prev", One),
            4 => (Self::MulPreviousLit, "muls_prev2", Two),
            5 => (Self::Max, "maxs", Two),
            6 => (Self::Min, "mins", Two),
            7 => (Self::Set(Equal), "seqs", One),
            8 => (Self::Set(Greater), "sgts", One),
            9 => (Self::Set(GreaterEqual), "sges", One),
            10 => (Self::Set(NotEqual), "snes", One),
            11 => (Self::Fraction, "frcs", One),
            12 => (Self::Truncate, "truncs", One),
            13 => (Self::Floor, "floors", One),
            14 => (Self::Exp, "exp", One),
            15 => (Self::Log(Clamped), "logc", One),
            16 => (Self::Log(Kept), "log", One),
            17 => (Self::Reciprocal(Clamped), "rcpc", One),
            18 => (Self::Reciprocal(Zeroed), "rcpf", One),
            19 => (Self::Reciprocal(Kept), "rcp", One),
            20 => (Self::ReciprocalSqrt(Clamped), "rsqc", One),
            21 => (Self::ReciprocalSqrt(Zeroed), "rsqf", One),
            22 => (Self::ReciprocalSqrt(Kept), "rsq", One),
            23 => (Self::MaxAddress, "maxas", Two),
            24 => (Self::MaxAddressFloor, "maxasf", Two),
            25 => (Self::Sub, "subs", Two),
            26 => (Self::SubPrevious, "subs_prev", One),
            27 => (Self::Predicate(Equal), "setp_eq", One),
            28 => (Self::Predicate(NotEqual), "setp_ne", One),
            29 => (Self::Predicate(Greater), "setp_gt", One),
            30 => (Self::Predicate(GreaterEqual), "setp_ge", One),
            31 => (Self::PredicateInvert, "setp_inv", One),
            32 => (Self::PredicatePop, "setp_pop", One),
            33 => (Self::PredicateClear, "setp_clr", ScalarOperands::None),
            34 => (Self::PredicateRestore, "setp_rstr", One),
            35 => (Self::Kill(Equal), "kills_eq", One),
            36 => (Self::Kill(Greater), "kills_gt", One),
            37 => (Self::Kill(GreaterEqual), "kills_ge", One),
            38 => (Self::Kill(NotEqual), "kills_ne", One),
            39 => (Self::KillOne, "kills_one", One),
            40 => (Self::Sqrt, "sqrt", One),
            42 | 43 => (Self::Mul, "mulsc", ConstantAndRegister),
            44 | 45 => (Self::Add, "addsc", ConstantAndRegister),
            46 | 47 => (Self::Sub, "subsc", ConstantAndRegister),
            48 => (Self::Sin, "sin", One),
            49 => (Self::Cos, "cos", One),
            50 => (Self::Retain, "retain_prev", ScalarOperands::None),
            _ => return None,
        })
    }
}
