//! Shortens runs of predicated instructions.
//!
//! Each is computed in any case, and a select keeps or drops its result. But what is needed only
//! where a condition holds can look through earlier selects on that condition. So only the last
//! write to a register that outlives the run keeps its select.

use crate::ir::{Effect, Function, Id, Op};

/// Where a value is needed.
#[derive(Clone, Copy, PartialEq)]
enum Demand {
    Nowhere,
    /// Only where this condition has this value.
    When(Id, bool),
    Always,
}

impl Demand {
    fn or(self, other: Self) -> Self {
        if self == Self::Nowhere || self == other { other } else { Self::Always }
    }
}

pub fn run(function: &mut Function) {
    let mut demands = function.table(Demand::Nowhere);
    // These are used before they are computed.
    for id in function.args_of_all(|op| matches!(op, Op::Loop | Op::LoopPhi)) {
        demands[id] = Demand::Always;
    }
    for id in function.body().to_vec().into_iter().rev() {
        let op = function[id].op;
        // An address or a coordinate that is never used must still be a valid one.
        let is_plain = op.effect() == Effect::Pure && !matches!(op, Op::Host(_));
        let own = if is_plain { demands[id] } else { Demand::Always };
        for n in (0..function[id].args.len()).filter(|_| own != Demand::Nowhere) {
            let mut arg = look_through(function, function[id].args[n], own);
            let mut demand = own;
            if op == Op::Select && n > 0 {
                let chosen = Demand::When(function[id].args[0], n == 1);
                arg = look_through(function, arg, chosen);
                demand = if own == Demand::Always { chosen } else { own };
            }
            function[id].args[n] = arg;
            demands[arg] = demands[arg].or(demand);
        }
    }
}

/// What `value` is where it is needed.
fn look_through(function: &Function, mut value: Id, demand: Demand) -> Id {
    while let Demand::When(condition, holds) = demand
        && let Some([test, yes, no]) = function.args_of(value, Op::Select)
        && test == condition
    {
        value = if holds { yes } else { no };
    }
    value
}
