//! Replaces an instruction that changes nothing, or whose result is known.
//!
//! Most rules need the ranges of values. They keep a vertex index or a bone's number an integer,
//! where the guest takes it through a float.

use crate::ir::{Function, Id, Op, Type};

pub fn run(function: &mut Function) {
    function.rewrite(|function, id| {
        let kind = function[id].kind;
        let constant = known_result(function, id).map(|bits| function.constant(kind, bits));
        constant.or_else(|| existing_value(function, id))
    });
}

fn known_result(function: &Function, id: Id) -> Option<u32> {
    let (instruction, result) = (&function[id], function.range(id));
    let known = |n: usize| function.known(instruction.args[n]);
    let range = |n: usize| function.range(instruction.args[n]);
    let are_apart = || range(0).high < range(1).low || range(1).high < range(0).low;
    let are_natural = || range(0).low >= 0.0 && range(1).low >= 0.0;
    match instruction.op {
        _ if instruction.kind == Type::Int && result.low == result.high => {
            Some(result.low as i32 as u32)
        }
        Op::LegacyMul if known(0) == Some(0) || known(1) == Some(0) => Some(0),
        Op::IntEqual if are_apart() => Some(0),
        Op::IntEqual => Some((known(0)? == known(1)?).into()),
        Op::IntNotEqual if are_apart() => Some(1),
        Op::IntNotEqual => Some((known(0)? != known(1)?).into()),
        Op::UnsignedLess if are_natural() && are_apart() => {
            Some((range(0).high < range(1).low).into())
        }
        Op::Not => Some(known(0)? ^ 1),
        _ => None,
    }
}

fn existing_value(function: &Function, id: Id) -> Option<Id> {
    let (op, args) = (function[id].op, &function[id].args[..]);
    let is = |id: Id, bits: u32| function.known(id) == Some(bits);
    let undone = |id: Id| function.args_of(id, op).map(|[inner]| inner);
    match (op, args) {
        (Op::Phi | Op::LoopPhi, &[a, b]) | (Op::Select, &[_, a, b]) if a == b => Some(a),
        (Op::Select, &[test, yes, no]) => Some(if function.known(test)? != 0 { yes } else { no }),
        (Op::And, &[a, b] | &[b, a]) if is(a, 0) || is(b, 1) => Some(a),
        (Op::Or, &[a, b] | &[b, a]) if is(a, 1) || is(b, 0) => Some(a),
        (Op::Not | Op::Neg | Op::Bitcast, &[a]) => undone(a),
        (Op::Mul, &[a, b] | &[b, a]) if is(b, 1f32.to_bits()) => Some(a),
        (Op::IntAdd | Op::BitOr | Op::BitXor, &[a, b] | &[b, a]) if is(b, 0) => Some(a),
        (Op::IntSub | Op::ShiftLeft | Op::ShiftRight, &[a, b]) if is(b, 0) => Some(a),
        (Op::IntMul | Op::UnsignedDiv, &[a, b]) if is(b, 1) => Some(a),
        _ => by_range(function, op, args),
    }
}

fn by_range(function: &Function, op: Op, args: &[Id]) -> Option<Id> {
    let range = |id: Id| function.range(id);
    match (op, args) {
        (Op::Floor | Op::Trunc, &[a]) if range(a).whole => Some(a),
        // How the guest rounds to the nearest. Above 2^22 the sum itself is rounded.
        (Op::Floor, &[a]) => {
            let [number, half] = function.args_of(a, Op::Add)?;
            let fits = range(number).whole && range(number).is_within(0.0, f64::from(1 << 22));
            (fits && function.known(half) == Some(0.5f32.to_bits())).then_some(number)
        }
        // At a bound of zero, it settles the sign of a zero too.
        (Op::Clamp, &[a, low, high]) if !range(low).may_be_zero() => {
            range(a).is_within(range(low).high, range(high).low).then_some(a)
        }
        (Op::FloatToSigned, &[a]) if range(a).is_small_integer() => {
            let from = |op| function.args_of(a, op).map(|[integer]| integer);
            from(Op::UnsignedToFloat).or(from(Op::SignedToFloat))
        }
        (Op::BitAnd, &[a, mask]) => {
            let kept = (1u64 << function.known(mask)?.trailing_ones()) - 1;
            (kept == u32::MAX.into() || range(a).is_within(0.0, kept as f64)).then_some(a)
        }
        (Op::UnsignedMin, &[a, limit]) => range(a).is_within(0.0, range(limit).low).then_some(a),
        _ => None,
    }
}
