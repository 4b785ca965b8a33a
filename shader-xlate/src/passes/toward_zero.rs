//! Rounds toward zero the products that are then cut to a whole number.
//!
//! The guest rounds every product so. It shows where `n` times a float just under `1 / n` picks a
//! bone: to the nearest, that product is 1.

use super::dead_code::needed_by;
use crate::ir::{Function, Id, Op, Table, Type};

const SIGN: u32 = 1 << 31;
/// The sign, the exponent and the upper 12 bits of the significand.
const UPPER_HALF: u32 = 0xFFFF_F000;

pub fn run(function: &mut Function) {
    // A position must not depend on what else its shader does with a product.
    let places = needed_by(function, |op| op == Op::Position);
    let (for_position, for_all) =
        (only_cut(function, |id| places[id]), only_cut(function, |_| true));
    function.rewrite(|function, id| {
        let is_cut = if places[id] { for_position[id] } else { for_all[id] };
        let factors = function.args_of(id, Op::LegacyMul).filter(|_| is_cut)?;
        let is_exact = function.range(id).is_small_integer();
        (!is_exact).then(|| product(function, factors))
    });
}

/// The values that are cut to a whole number and reach nothing precise uncut, going by the
/// instructions that `counts` takes.
fn only_cut(function: &Function, counts: impl Fn(Id) -> bool) -> Table<bool> {
    let args_of = |picks: fn(Op) -> bool| {
        let picked = function.body().iter().filter(|&&id| counts(id) && picks(function[id].op));
        Vec::from_iter(picked.flat_map(|&id| function[id].args.iter().copied()))
    };
    let mut cut = function.slice(args_of(Op::is_step), |id, more| {
        let args = function[id].args.iter().copied();
        match function[id].op {
            // Further back lie whole transforms, whose sums round in the host's way in any case.
            Op::LegacyMul => more.extend(args.filter(|&arg| function[arg].op == Op::LegacyMul)),
            Op::Add | Op::Sub | Op::Neg | Op::Abs | Op::Clamp => more.extend(args),
            Op::Select | Op::Phi | Op::LoopPhi => {
                more.extend(args.filter(|&arg| function[arg].kind == Type::Float))
            }
            _ => {}
        }
    });
    let precise = function.slice(args_of(Op::is_precise), |id, more| {
        more.extend(function[id].args.iter().filter(|_| !function[id].op.is_step()));
    });
    function.body().iter().for_each(|&id| cut[id] &= !precise[id]);
    cut
}

fn product(function: &mut Function, factors: [Id; 2]) -> Id {
    let nearest = function.push(Op::LegacyMul, Type::Float, &factors);
    let [a, b] = factors.map(|factor| halves(function, factor));
    // Each of these products and sums is exact, so no fused multiply-add is needed.
    let mut error = function.push(Op::Neg, Type::Float, &[nearest]);
    for pair in [[a[0], b[0]], [a[0], b[1]], [a[1], b[0]], [a[1], b[1]]] {
        let part = function.push(Op::Mul, Type::Float, &pair);
        error = function.push(Op::Add, Type::Float, &[error, part]);
    }
    let [sign, one] = [SIGN, 1].map(|bits| function.constant(Type::Int, bits));
    let [bits, error] = [nearest, error].map(|it| function.push(Op::Bitcast, Type::Int, &[it]));
    let sign = function.push(Op::BitAnd, Type::Int, &[bits, sign]);
    let outwards = function.push(Op::BitXor, Type::Int, &[error, sign]);
    let (outwards, zero) =
        (function.push(Op::Bitcast, Type::Float, &[outwards]), function.float(0.0));
    let went_up = function.push(Op::Less, Type::Bool, &[outwards, zero]);
    let (size, infinity) =
        (function.push(Op::Abs, Type::Float, &[nearest]), function.float(f32::INFINITY));
    let went_up = [[zero, size], [size, infinity]].iter().fold(went_up, |all, pair| {
        let is_less = function.push(Op::Less, Type::Bool, pair);
        function.push(Op::And, Type::Bool, &[all, is_less])
    });
    let smaller = function.push(Op::IntSub, Type::Int, &[bits, one]);
    let smaller = function.push(Op::Bitcast, Type::Float, &[smaller]);
    function.push(Op::Select, Type::Float, &[went_up, smaller, nearest])
}

/// Two floats of 12 bits each that add up to `value`.
fn halves(function: &mut Function, value: Id) -> [Id; 2] {
    let (bits, mask) =
        (function.push(Op::Bitcast, Type::Int, &[value]), function.constant(Type::Int, UPPER_HALF));
    let upper = function.push(Op::BitAnd, Type::Int, &[bits, mask]);
    let upper = function.push(Op::Bitcast, Type::Float, &[upper]);
    [upper, function.push(Op::Sub, Type::Float, &[value, upper])]
}
