//! Drops what no effect depends on, whole branches and loops included.

use crate::ir::{Effect, Function, Op, Table};

pub fn run(function: &mut Function) {
    let live = needed_by(function, |op| op.effect() == Effect::Write);
    function.retain(|&id| live[id]);
}

/// The instructions whose operation `picks` takes, and all that they depend on.
pub(super) fn needed_by(function: &Function, picks: impl Fn(Op) -> bool) -> Table<bool> {
    // The `If` or `Loop` that an instruction lies in or belongs to. Every loop ends, so one that
    // nothing needs can go.
    let mut construct = function.table(None);
    let (mut open, mut closed) = (Vec::new(), None);
    for &id in function.body() {
        construct[id] = open.last().copied();
        match function[id].op {
            Op::If | Op::Loop => open.push(id),
            Op::EndIf | Op::EndLoop => closed = open.pop(),
            Op::Phi => construct[id] = closed,
            _ => {}
        }
    }
    let roots = function.body().iter().copied().filter(|&id| picks(function[id].op));
    let mut live = function.slice(roots, |id, needed| {
        needed.extend(function[id].args.iter().copied().chain(construct[id]));
    });
    for &id in function.body() {
        if matches!(function[id].op, Op::Else | Op::EndIf | Op::EndLoop) {
            live[id] = construct[id].is_some_and(|opener| live[opener]);
        }
    }
    live
}
