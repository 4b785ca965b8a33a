//! The IR as text.

use std::fmt::{self, Display, Formatter};

use super::{Effect, Function, Id, Op, Type};

impl Function {
    fn operand(&self, id: Id) -> String {
        match (self[id].op, self[id].kind) {
            (Op::Constant(bits), Type::Float) => format!("{:?}", f32::from_bits(bits)),
            (Op::Constant(bits), Type::Bool) => (bits != 0).to_string(),
            (Op::Constant(bits @ ..=0xFFF), _) => bits.to_string(),
            (Op::Constant(bits), _) => format!("{bits:#X}"),
            (Op::Declared, _) => format!("@{}", id.number()),
            _ => format!("%{}", id.number()),
        }
    }
}

impl Display for Function {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let mut depth = 0;
        for &id in self.body() {
            let (op, kind) = (self[id].op, self[id].kind);
            depth -= usize::from(matches!(op, Op::Else | Op::EndIf | Op::EndLoop));
            let result = if kind == Type::Void { String::new() } else { self.operand(id) + " =" };
            write!(out, "{result:>9} {}", "  ".repeat(depth))?;
            match op {
                Op::Host(host) if host.effect == Effect::Pure => write!(out, "Op{:?}", host.opcode),
                Op::Host(host) => write!(out, "[{:?}] Op{:?}", host.effect, host.opcode),
                _ => write!(out, "{op:?}"),
            }?;
            self[id].args.iter().try_for_each(|&arg| write!(out, " {}", self.operand(arg)))?;
            writeln!(out)?;
            depth += usize::from(matches!(op, Op::If | Op::Else | Op::Loop));
        }
        Ok(())
    }
}
