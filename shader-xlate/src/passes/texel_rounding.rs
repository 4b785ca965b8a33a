//! Leaves a filtered texel unrounded where its last bits cannot decide anything.
//!
//! The guest rounds a fraction to 16 bits, and titles compare against that. But where a filtered
//! sample only flows smoothly into a colour, the host's filter already differs by more.

use crate::ir::{Effect, Function, Op};

pub fn run(function: &mut Function) {
    let decides = |op: Op| match op {
        Op::Host(host) => host.effect != Effect::Write,
        Op::Equal | Op::NotEqual | Op::Less | Op::LessEqual | Op::Greater | Op::GreaterEqual => {
            true
        }
        Op::Bitcast | Op::Div | Op::Precise | Op::Position => true,
        _ => op.is_step() || op.effect() == Effect::Quad,
    };
    let decisive = function.slice(function.args_of_all(decides), |id, more| {
        more.extend(function[id].args.iter().copied());
    });
    function.rewrite(|function, id| {
        let [_, unrounded] = function.args_of(id, Op::Rounded)?;
        (!decisive[id]).then_some(unrounded)
    });
}
