//! The operations, and their effects.

/// What an instruction does. Floats follow IEEE 754, apart from [`Op::LegacyMul`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// These bits.
    Constant(u32),
    /// A type or a variable of the module.
    Declared,

    Add,
    Sub,
    Mul,
    /// The guest's product: zero times anything, even an infinity or a NaN, is +0.
    LegacyMul,
    /// `a * b + c`, which the device may round once.
    Fma,
    Div,
    Neg,
    Abs,
    Floor,
    Trunc,
    RoundEven,
    Fract,
    Exp2,
    Log2,
    Sqrt,
    InverseSqrt,
    Sin,
    Cos,
    /// The three limits ignore a NaN, so that `Clamp` turns one into its lower bound.
    Min,
    Max,
    Clamp,
    Equal,
    /// The only comparison that holds for a NaN.
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    IsNan,
    CoarseDx,
    CoarseDy,
    FineDx,
    FineDy,

    Bitcast,
    /// Towards zero.
    FloatToSigned,
    UnsignedToFloat,
    SignedToFloat,

    IntAdd,
    IntSub,
    IntMul,
    UnsignedDiv,
    UnsignedRem,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    SignedShiftRight,
    UnsignedMin,
    UnsignedMax,
    SignedMin,
    SignedMax,
    IntEqual,
    IntNotEqual,
    UnsignedLess,

    Not,
    And,
    Or,
    Select,

    /// Its first argument, which is known to lie between the other two.
    Within,
    /// Its argument, which must be computed just as it is written, in any mode and on any driver.
    Precise,
    /// The same for a lane of the position, which must not depend on the rest of its shader.
    Position,
    /// Its argument, whose sign shows even if it is a zero.
    Signed,
    /// Its first argument, which is the second rounded. The second will do unless a last bit shows.
    Rounded,
    /// A vector of its arguments.
    Construct,
    /// One component of a vector.
    Extract(u8),
    /// An access to a resource, an input or an output.
    Host(HostOp),

    /// Runs to the `Else` if its argument holds, and else from there to the `EndIf`.
    If,
    Else,
    EndIf,
    /// Straight after an `EndIf`: the value from the first arm, or that from the second.
    Phi,
    /// Runs to the `EndLoop`, and again while its argument, which the body computes, holds.
    Loop,
    /// Straight after a `Loop`: the value from before it, or that from the end of the last round.
    LoopPhi,
    EndLoop,
    /// Ends the pixel if its argument holds.
    KillIf,
}

/// A SPIR-V instruction that passes need not understand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HostOp {
    pub opcode: rspirv::spirv::Op,
    pub effect: Effect,
    /// An operand that is no id, and how many arguments come before it.
    pub literal: Option<(u8, u32)>,
}

/// What a pass must respect of an instruction. No pass changes the order of instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    /// The result depends on the arguments alone. A load is pure if nothing changes what it reads
    /// while the shader needs it.
    Pure,
    /// The result also depends on the arguments in the other pixels of the quad.
    Quad,
    /// It reads memory that can change, so two with equal arguments are not the same. It goes if
    /// nothing uses it.
    Read,
    /// It is there for what it does: a store, an atomic, a barrier, an interlock or a kill.
    Write,
    /// It is part of the control flow.
    Control,
}

impl Op {
    pub fn effect(self) -> Effect {
        match self {
            Self::Host(host) => host.effect,
            Self::CoarseDx | Self::CoarseDy | Self::FineDx | Self::FineDy => Effect::Quad,
            Self::KillIf => Effect::Write,
            Self::If | Self::Else | Self::EndIf | Self::Phi => Effect::Control,
            Self::Loop | Self::LoopPhi | Self::EndLoop => Effect::Control,
            _ => Effect::Pure,
        }
    }

    /// Whether it only says something about its first argument, and is that value.
    pub fn is_annotation(self) -> bool {
        self.is_precise() || matches!(self, Self::Within | Self::Signed | Self::Rounded)
    }

    pub fn is_precise(self) -> bool {
        matches!(self, Self::Precise | Self::Position)
    }

    /// Whether the last bit of its argument can change its result by a whole step.
    pub fn is_step(self) -> bool {
        matches!(self, Self::Floor | Self::Trunc | Self::Fract | Self::FloatToSigned)
    }
}
