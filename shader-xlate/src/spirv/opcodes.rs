//! The SPIR-V instruction for each operation that is one.

use rspirv::spirv::{GlslStd450Op as Glsl, Op as Core};

use crate::ir::Op;

pub enum Opcode {
    /// With the operand that is no id, as in [`crate::ir::HostOp`].
    Core(Core, Option<(u8, u32)>),
    Glsl(Glsl),
}

pub fn of(op: Op) -> Opcode {
    let core = |opcode| Opcode::Core(opcode, None);
    match op {
        Op::Host(host) => Opcode::Core(host.opcode, host.literal),
        Op::Extract(lane) => Opcode::Core(Core::CompositeExtract, Some((1, lane.into()))),
        Op::Construct => core(Core::CompositeConstruct),
        Op::Add => core(Core::FAdd),
        Op::Sub => core(Core::FSub),
        Op::Mul => core(Core::FMul),
        Op::Div => core(Core::FDiv),
        Op::Neg => core(Core::FNegate),
        Op::Equal => core(Core::FOrdEqual),
        Op::NotEqual => core(Core::FUnordNotEqual),
        Op::Less => core(Core::FOrdLessThan),
        Op::LessEqual => core(Core::FOrdLessThanEqual),
        Op::Greater => core(Core::FOrdGreaterThan),
        Op::GreaterEqual => core(Core::FOrdGreaterThanEqual),
        Op::IsNan => core(Core::IsNan),
        Op::CoarseDx => core(Core::DPdxCoarse),
        Op::CoarseDy => core(Core::DPdyCoarse),
        Op::FineDx => core(Core::DPdxFine),
        Op::FineDy => core(Core::DPdyFine),
        Op::Bitcast => core(Core::Bitcast),
        Op::FloatToSigned => core(Core::ConvertFToS),
        Op::UnsignedToFloat => core(Core::ConvertUToF),
        Op::SignedToFloat => core(Core::ConvertSToF),
        Op::IntAdd => core(Core::IAdd),
        Op::IntSub => core(Core::ISub),
        Op::IntMul => core(Core::IMul),
        Op::UnsignedDiv => core(Core::UDiv),
        Op::UnsignedRem => core(Core::UMod),
        Op::BitAnd => core(Core::BitwiseAnd),
        Op::BitOr => core(Core::BitwiseOr),
        Op::BitXor => core(Core::BitwiseXor),
        Op::ShiftLeft => core(Core::ShiftLeftLogical),
        Op::ShiftRight => core(Core::ShiftRightLogical),
        Op::SignedShiftRight => core(Core::ShiftRightArithmetic),
        Op::IntEqual => core(Core::IEqual),
        Op::IntNotEqual => core(Core::INotEqual),
        Op::UnsignedLess => core(Core::ULessThan),
        Op::Not => core(Core::LogicalNot),
        Op::And => core(Core::LogicalAnd),
        Op::Or => core(Core::LogicalOr),
        Op::Select => core(Core::Select),
        Op::Fma => Opcode::Glsl(Glsl::Fma),
        Op::Abs => Opcode::Glsl(Glsl::FAbs),
        Op::Floor => Opcode::Glsl(Glsl::Floor),
        Op::Trunc => Opcode::Glsl(Glsl::Trunc),
        Op::RoundEven => Opcode::Glsl(Glsl::RoundEven),
        Op::Fract => Opcode::Glsl(Glsl::Fract),
        Op::Exp2 => Opcode::Glsl(Glsl::Exp2),
        Op::Log2 => Opcode::Glsl(Glsl::Log2),
        Op::Sqrt => Opcode::Glsl(Glsl::Sqrt),
        Op::InverseSqrt => Opcode::Glsl(Glsl::InverseSqrt),
        Op::Sin => Opcode::Glsl(Glsl::Sin),
        Op::Cos => Opcode::Glsl(Glsl::Cos),
        Op::Min => Opcode::Glsl(Glsl::NMin),
        Op::Max => Opcode::Glsl(Glsl::NMax),
        Op::Clamp => Opcode::Glsl(Glsl::NClamp),
        Op::UnsignedMin => Opcode::Glsl(Glsl::UMin),
        Op::UnsignedMax => Opcode::Glsl(Glsl::UMax),
        Op::SignedMin => Opcode::Glsl(Glsl::SMin),
        Op::SignedMax => Opcode::Glsl(Glsl::SMax),
        _ => unreachable!("{op:?} is no single instruction"),
    }
}
