//! Joins a product and a sum, under `shader_math=fast`.
//!
//! It goes by the expression alone, never by what else uses a product, so that two shaders which
//! compute a position in the same way still get the same bits.

use super::products::zero_if_zero;
use crate::abi::Features;
use crate::ir::{Function, Op, Type};

pub fn run(function: &mut Function, features: Features) {
    // The driver fuses the other legacy products by itself.
    let precise = function.precise_values();
    function.rewrite(|function, id| {
        let [left, right] = function.args_of(id, Op::Add)?;
        let fuses = |op| {
            op == Op::Mul || op == Op::LegacyMul && precise[id] && features.fuses_legacy_products()
        };
        let (product, term) =
            [(right, left), (left, right)].into_iter().find(|it| fuses(function[it.0].op))?;
        let [mut a, mut b] = function.args_of(product, function[product].op)?;
        if function[product].op == Op::LegacyMul {
            [a, b] = [zero_if_zero(function, b, a), zero_if_zero(function, a, b)];
        }
        Some(function.push(Op::Fma, Type::Float, &[a, b, term]))
    });
}
