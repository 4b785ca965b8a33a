//! Reuses a value that has been computed on every path to where it is computed again.

use std::collections::hash_map::Entry;

use ahash::AHashMap;

use crate::ir::{Effect, Function, Op};

pub fn run(function: &mut Function) {
    let mut available = AHashMap::with_capacity(function.body().len());
    // What each open arm or loop has added. After a loop, a pixel's neighbours may have left it in
    // another round, so nothing from inside is reused.
    let mut scopes: Vec<Vec<_>> = Vec::new();
    function.rewrite(|function, id| {
        let op = function[id].op;
        if matches!(op, Op::Else | Op::EndIf | Op::EndLoop) {
            for instruction in scopes.pop().into_iter().flatten() {
                available.remove(&instruction);
            }
        }
        if matches!(op, Op::If | Op::Else | Op::Loop) {
            scopes.push(Vec::new());
        }
        if matches!(op.effect(), Effect::Pure | Effect::Quad) {
            match available.entry(function[id].clone()) {
                Entry::Occupied(earlier) => return Some(*earlier.get()),
                Entry::Vacant(place) => {
                    scopes.last_mut().into_iter().for_each(|it| it.push(place.key().clone()));
                    place.insert(id);
                }
            }
        }
        None
    });
}
