//! The passes over the IR. [`ORDER`] is the whole compiler.

mod dead_code;
mod factor;
mod fuse;
mod merge;
mod predicates;
mod products;
mod simplify;
mod texel_rounding;
mod toward_zero;

use crate::abi::{Features, Pass};
use crate::ir::Function;

/// `Fuse` comes before `Predicates`, whose result depends on all the uses of a value.
const ORDER: [Pass; 15] = [
    Pass::DeadCode,
    Pass::Merge,
    Pass::Simplify,
    Pass::DeadCode,
    Pass::TexelRounding,
    Pass::TowardZero,
    Pass::Factor,
    Pass::DeadCode,
    Pass::RelaxProducts,
    Pass::Fuse,
    Pass::ExpandProducts,
    Pass::Fuse,
    Pass::Merge,
    Pass::Predicates,
    Pass::DeadCode,
];

/// Runs the passes that `features` leaves on, and shows `observe` the result of each.
pub fn run(function: &mut Function, features: Features, mut observe: impl FnMut(Pass, &Function)) {
    for pass in ORDER.into_iter().filter(|&pass| features.runs(pass)) {
        match pass {
            Pass::DeadCode => dead_code::run(function),
            Pass::Merge => merge::run(function),
            Pass::Simplify => simplify::run(function),
            Pass::TexelRounding => texel_rounding::run(function),
            Pass::TowardZero => toward_zero::run(function),
            Pass::Factor => factor::run(function),
            Pass::RelaxProducts => products::relax(function, features),
            Pass::ExpandProducts => products::expand(function, features),
            Pass::Fuse => fuse::run(function, features),
            Pass::Predicates => predicates::run(function),
        }
        observe(pass, function);
    }
}
