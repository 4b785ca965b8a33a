//! The blend equations, in fixed point and in floats.

use std::ops::{Mul, Sub};

use xenos_emu_gpu::registers::RbBlendControl;
use xenos_emu_gpu::types::{BlendFactor, BlendOp};

use super::numbers::POINT;
use crate::builder::{Float, Uint};

const ALPHA: usize = 3;

/// How one component blends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Equation {
    source: BlendFactor,
    operation: BlendOp,
    destination: BlendFactor,
}

impl Equation {
    pub fn of(it: RbBlendControl, lane: usize) -> Self {
        let (source, operation, destination) = match lane {
            ALPHA => (it.alpha_srcblend(), it.alpha_comb_fcn(), it.alpha_destblend()),
            _ => (it.color_srcblend(), it.color_comb_fcn(), it.color_destblend()),
        };
        Self { source, operation, destination }
    }

    /// Whether its result is the source.
    pub fn overwrites(self) -> bool {
        (self.source, self.operation, self.destination)
            == (BlendFactor::One, BlendOp::Add, BlendFactor::Zero)
    }
}

/// What a blender computes in.
pub trait Number: Copy + Sub<Output = Self> + Mul<Output = Self> {
    fn least(self, other: Self) -> Self;
    fn greatest(self, other: Self) -> Self;
    /// The sum of two products of an operand and a factor, as an operand.
    fn sum(self, other: Self) -> Self;
}

/// Signed, with factors in fixed point.
impl Number for Uint<'_> {
    fn least(self, other: Self) -> Self {
        self.signed_min(other)
    }

    fn greatest(self, other: Self) -> Self {
        self.signed_max(other)
    }

    /// Rounded down. Each is halved first, since two 16-bit products can overflow.
    fn sum(self, other: Self) -> Self {
        let half = self.signed_field(1, 31) + other.signed_field(1, 31) + (self & other & 1);
        half.signed_field(POINT - 1, 33 - POINT)
    }
}

impl Number for Float<'_> {
    fn least(self, other: Self) -> Self {
        self.min(other)
    }

    fn greatest(self, other: Self) -> Self {
        self.max(other)
    }

    fn sum(self, other: Self) -> Self {
        self + other
    }
}

/// The values that factors are made of.
pub struct Factors<T> {
    pub zero: T,
    pub one: T,
    pub source: [T; 4],
    pub destination: [T; 4],
    pub constant: [T; 4],
}

impl<T: Number> Factors<T> {
    /// One component of the result, before it is clamped.
    pub fn blend(&self, equation: Equation, lane: usize, source: T, destination: T) -> T {
        let term = |operand: T, factor| self.get(factor, lane).map_or(self.zero, |it| operand * it);
        let (first, second) =
            (term(source, equation.source), term(destination, equation.destination));
        match equation.operation {
            BlendOp::Add => first.sum(second),
            BlendOp::Subtract => first.sum(self.zero - second),
            BlendOp::RevSubtract => second.sum(self.zero - first),
            BlendOp::Min => source.least(destination),
            BlendOp::Max => source.greatest(destination),
        }
    }

    /// `None` for zero, whose product is zero whatever the operand.
    fn get(&self, factor: BlendFactor, lane: usize) -> Option<T> {
        use BlendFactor::*;
        let Self { one, source, destination, constant, .. } = *self;
        Some(match factor {
            Zero => return None,
            One => one,
            SrcColor => source[lane],
            OneMinusSrcColor => one - source[lane],
            SrcAlpha => source[ALPHA],
            OneMinusSrcAlpha => one - source[ALPHA],
            DstColor => destination[lane],
            OneMinusDstColor => one - destination[lane],
            DstAlpha => destination[ALPHA],
            OneMinusDstAlpha => one - destination[ALPHA],
            ConstantColor => constant[lane],
            OneMinusConstantColor => one - constant[lane],
            ConstantAlpha => constant[ALPHA],
            OneMinusConstantAlpha => one - constant[ALPHA],
            SrcAlphaSaturate if lane == ALPHA => one,
            SrcAlphaSaturate => source[ALPHA].least(one - destination[ALPHA]),
        })
    }
}
