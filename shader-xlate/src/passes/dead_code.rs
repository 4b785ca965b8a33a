//! Drops what no effect depends on, whole branches and loops included.

use crate::ir::{Effect, Function, Op};

pub fn run(function: &mut Function) {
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
    let body = function.body().iter().copied();
    let effects = body.filter(|&id| function[id].op.effect() == Effect::Write);
    let mut live = function.slice(effects, |id, needed| {
        needed.extend(function[id].args.iter().copied().chain(construct[id]));
    });
    for &id in function.body() {
        if matches!(function[id].op, Op::Else | Op::EndIf | Op::EndLoop) {
            live[id] = construct[id].is_some_and(|opener| live[opener]);
        }
    }
    function.retain(|&id| live[id]);
}
