//! Takes a common factor out of a sum of products, under `shader_math=fast`.
//!
//! The dot product of a normalised vector then scales once, and not once for each component.

use ahash::AHashMap;

use crate::ir::{Function, Id, Op, Type};

/// Longer products are not taken apart.
const MAX_DEPTH: u32 = 2;

pub fn run(function: &mut Function) {
    let precise = function.precise_values();
    let mut uses = AHashMap::<Id, u32>::new();
    function.args_of_all(|_| true).for_each(|arg| *uses.entry(arg).or_default() += 1);
    function.rewrite(|function, id| {
        let terms: [Id; 2] = function.args_of(id, Op::Add).filter(|_| !precise[id])?;
        let [mut left, mut right] = terms.map(|term| factors(function, &uses, term, MAX_DEPTH));
        // With two factors each, a fused sum is as short.
        (left.len().min(right.len()) > 1 && left.len().max(right.len()) > 2).then_some(())?;
        let common = left.remove(left.iter().position(|factor| right.contains(factor))?);
        right.remove(right.iter().position(|&factor| factor == common)?);
        let mut multiply = |a, b| function.push(Op::LegacyMul, Type::Float, &[a, b]);
        let terms =
            [left.into_iter().reduce(&mut multiply)?, right.into_iter().reduce(&mut multiply)?];
        let sum = function.push(Op::Add, Type::Float, &terms);
        let product = function.push(Op::LegacyMul, Type::Float, &[sum, common]);
        uses.insert(product, uses.get(&id).copied().unwrap_or(0));
        Some(product)
    });
}

/// What `value` is the product of, going only through products that nothing else uses.
fn factors(function: &Function, uses: &AHashMap<Id, u32>, value: Id, depth: u32) -> Vec<Id> {
    match function.args_of::<2>(value, Op::LegacyMul) {
        Some(args) if depth > 0 && uses.get(&value) == Some(&1) => {
            args.into_iter().flat_map(|arg| factors(function, uses, arg, depth - 1)).collect()
        }
        _ => vec![value],
    }
}
