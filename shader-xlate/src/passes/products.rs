//! The guest's rule that zero times anything is +0: where it can go, and how the rest is spelt.

use crate::abi::{FACTOR_LIMIT, Features, ZeroRule};
use crate::ir::{Function, Id, Op, Table, Type};

/// Drops the rule, or half of it, where the operands or the use of a product allow.
pub fn relax(function: &mut Function, features: Features) {
    let shown = shown_zero_signs(function, features);
    let saturated = only_saturated(function);
    function.rewrite(|function, id| {
        let [a, b] = function.args_of(id, Op::LegacyMul)?;
        if a == b {
            return Some(function.push(Op::Mul, Type::Float, &[a, a]));
        }
        // A driver's own legacy multiply costs no more than a plain one, but the driver does not
        // recognise the rule around a constant.
        let has_constant = function.known(a).or(function.known(b)).is_some();
        if features.zero_rule() == ZeroRule::Minimum && !has_constant {
            return None;
        }
        if shown[id] && features.folds_sums_with_zero() {
            return None;
        }
        let [a, b] = match [spoils(function, a, b), spoils(function, b, a)] {
            // Zero times an infinity is a NaN, which saturates to zero.
            _ if saturated[id] => [a, b],
            [false, false] => [a, b],
            _ if features.zero_rule() == ZeroRule::Clamp => [a, b].map(|it| clamped(function, it)),
            [true, false] => [zero_if_zero(function, b, a), b],
            [false, true] => [a, zero_if_zero(function, a, b)],
            [true, true] => return None,
        };
        let (product, zero) = (function.push(Op::Mul, Type::Float, &[a, b]), function.float(0.0));
        // -0 + 0 is +0.
        Some(if shown[id] {
            function.push(Op::Add, Type::Float, &[product, zero])
        } else {
            product
        })
    });
}

/// Spells out the legacy multiplies that are left.
pub fn expand(function: &mut Function, features: Features) {
    let shown = shown_zero_signs(function, features);
    function.rewrite(|function, id| {
        let [a, b] = function.args_of(id, Op::LegacyMul)?;
        let zero = function.float(0.0);
        let has_zero = match features.zero_rule() {
            ZeroRule::Minimum => {
                let sizes = [a, b].map(|factor| function.push(Op::Abs, Type::Float, &[factor]));
                let least = function.push(Op::Min, Type::Float, &sizes);
                function.push(Op::Equal, Type::Bool, &[least, zero])
            }
            ZeroRule::Factors | ZeroRule::Clamp if !shown[id] => {
                let factors = [zero_if_zero(function, b, a), zero_if_zero(function, a, b)];
                return Some(function.push(Op::Mul, Type::Float, &factors));
            }
            _ => {
                let tests = [a, b].map(|it| function.push(Op::Equal, Type::Bool, &[it, zero]));
                function.push(Op::Or, Type::Bool, &tests)
            }
        };
        let unless_zero = |function: &mut Function, it| {
            function.push(Op::Select, Type::Float, &[has_zero, zero, it])
        };
        Some(if matches!(features.zero_rule(), ZeroRule::Factors | ZeroRule::Clamp) {
            let factors = [a, b].map(|factor| unless_zero(function, factor));
            function.push(Op::Mul, Type::Float, &factors)
        } else {
            let product = function.push(Op::Mul, Type::Float, &[a, b]);
            unless_zero(function, product)
        })
    });
}

/// Whether `factor` can make a NaN of a product that `other` should make zero.
fn spoils(function: &Function, factor: Id, other: Id) -> bool {
    !function.range(factor).is_finite() && function.range(other).may_be_zero()
}

/// `value`, or zero where `test` is zero.
pub(super) fn zero_if_zero(function: &mut Function, test: Id, value: Id) -> Id {
    let zero = function.float(0.0);
    let is_zero = function.push(Op::Equal, Type::Bool, &[test, zero]);
    function.push(Op::Select, Type::Float, &[is_zero, zero, value])
}

fn clamped(function: &mut Function, factor: Id) -> Id {
    let range = function.range(factor);
    let [low, high] = [-FACTOR_LIMIT, FACTOR_LIMIT].map(|limit| function.float(limit));
    match range.low >= 0.0 {
        _ if range.is_finite() => factor,
        true => function.push(Op::Min, Type::Float, &[factor, high]),
        false => function.push(Op::Clamp, Type::Float, &[factor, low, high]),
    }
}

/// The values of which nothing is used but their saturation.
fn only_saturated(function: &Function) -> Table<bool> {
    let mut saturated = function.table(true);
    for instruction in function.body().iter().map(|&id| &function[id]) {
        let saturates =
            instruction.op == Op::Clamp && function.known(instruction.args[1]) == Some(0);
        instruction.args.iter().skip(saturates.into()).for_each(|&arg| saturated[arg] = false);
    }
    saturated
}

/// The values for which it may show whether a zero is +0 or -0.
fn shown_zero_signs(function: &Function, features: Features) -> Table<bool> {
    let shows = |op| matches!(op, Op::Div | Op::InverseSqrt | Op::Bitcast | Op::Signed);
    let roots = function.args_of_all(|op| shows(op) && !features.fast_math());
    // Only two negative zeros add up to one, so a single term that is never one settles a sum.
    let mut settled = function.table(false);
    let settles =
        |settled: &Table<bool>, term: Id| settled[term] || function.known(term) == Some(0);
    for &id in function.body() {
        settled[id] = match function[id].op {
            Op::LegacyMul => true,
            Op::Add => function[id].args.iter().any(|&term| settles(&settled, term)),
            _ => false,
        };
    }
    function.slice(roots, |id, shown| {
        let args = function[id].args.iter().copied();
        match function[id].op {
            Op::Add if settled[id] => shown.extend(args.clone().find(|&it| settles(&settled, it))),
            Op::LegacyMul | Op::Abs | Op::Fract | Op::Exp2 | Op::Log2 | Op::Cos => {}
            _ if function[id].kind == Type::Float => shown.extend(args),
            _ => {}
        }
    })
}
