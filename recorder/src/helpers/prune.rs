//! Takes the branches that a helper's constants decide.
//!
//! A driver inlines every call before it folds anything, so what a recipe has switched off would
//! otherwise be most of its time.

use naga::compact::{KeepUnused, compact};
use naga::{Arena, Block, Expression, Handle, Literal, Module, Statement, SwitchCase, SwitchValue};

/// The module must be valid.
pub(super) fn prune(module: &mut Module) {
    let Module { functions, entry_points, constants, global_expressions, .. } = module;
    let entries = entry_points.iter_mut().map(|entry| &mut entry.function);
    for function in functions.iter_mut().map(|it| it.1).chain(entries) {
        let expressions: &Arena<Expression> = &function.expressions;
        let value_of = |expression: Handle<Expression>| {
            let known = match &expressions[expression] {
                Expression::Constant(constant) => &global_expressions[constants[*constant].init],
                other => other,
            };
            if let Expression::Literal(literal) = known { Some(*literal) } else { None }
        };
        function.body = pruned(std::mem::take(&mut function.body), &value_of);
        // A name would keep the expressions of a dead branch.
        function.named_expressions.clear();
    }
    compact(module, KeepUnused::No);
}

fn pruned(block: Block, value_of: &dyn Fn(Handle<Expression>) -> Option<Literal>) -> Block {
    let mut kept = Block::new();
    for (statement, span) in block.span_into_iter() {
        let inner = |block| pruned(block, value_of);
        match statement {
            Statement::Block(block) => kept.extend_block(inner(block)),
            Statement::If { condition, accept, reject } => match value_of(condition) {
                Some(Literal::Bool(is_met)) => {
                    kept.extend_block(inner(if is_met { accept } else { reject }))
                }
                _ => {
                    let (accept, reject) = (inner(accept), inner(reject));
                    kept.push(Statement::If { condition, accept, reject }, span)
                }
            },
            Statement::Switch { selector, mut cases } => {
                if let Some(Literal::U32(number)) = value_of(selector) {
                    keep_case(&mut cases, number);
                }
                cases.iter_mut().for_each(|it| it.body = inner(std::mem::take(&mut it.body)));
                kept.push(Statement::Switch { selector, cases }, span)
            }
            Statement::Loop { body, continuing, break_if } => {
                kept.push(Statement::Loop { body: inner(body), continuing, break_if }, span)
            }
            other => kept.push(other, span),
        }
        if matches!(kept.last(), Some(Statement::Return { .. })) {
            break;
        }
    }
    kept
}

/// Leaves only the case for `number`, as the default. It stays a case, since it may break.
fn keep_case(cases: &mut Vec<SwitchCase>, number: u32) {
    let place = |value| cases.iter().position(|case| case.value == value);
    let first = place(SwitchValue::U32(number)).or(place(SwitchValue::Default));
    // Cases with one body are empty ones that fall through to the last.
    let taken = cases.drain(..).skip(first.unwrap_or(0)).find(|case| !case.fall_through);
    cases.extend(taken.map(|case| SwitchCase { value: SwitchValue::Default, ..case }));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_functions_of_the_branches_that_are_taken_stay() {
        let source = "
            const MODE = 2u;
            @group(0) @binding(0) var<storage, read_write> word: u32;
            fn one() { word = 1u; }
            fn two() { word = 2u; }
            fn three() -> u32 { return word; }
            fn four() { word = 4u; }
            @compute @workgroup_size(1) fn main() {
                if word == 0u { four(); }
                switch MODE { case 1u: { one(); } case 2u, 5u: { two(); } default: { one(); } }
                if MODE > 1u { return; }
                let late = three();
                word = late;
            }";
        let mut module = naga::front::wgsl::parse_str(source).unwrap();
        prune(&mut module);
        let names = module.functions.iter().filter_map(|(_, function)| function.name.as_deref());
        assert_eq!(Vec::from_iter(names), ["two", "four"]);
    }
}
