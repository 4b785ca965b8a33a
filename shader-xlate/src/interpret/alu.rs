//! The two ALUs.

use std::array;

use super::{Interpreter, Vector};
use crate::microcode::{Alu, Comparison, Infinity, ScalarOp, VectorOp, Write};

impl Interpreter<'_> {
    pub(super) fn alu(&mut self, alu: &Alu) {
        let (sources, operands) = (alu.vector_sources(), alu.scalar_sources());
        let vectors =
            array::from_fn(|n| sources.get(n).map_or([0.0; 4], |source| self.read(source)));
        let [a, b] = array::from_fn(|n| operands.get(n).map_or(0.0, |source| self.read(source)[0]));
        self.watch_rounding(alu, vectors, [a, b]);
        let vector = self.vector(alu.vector, vectors);
        self.previous = self.scalar(alu.scalar, a, b);
        self.store(alu.vector_write, vector);
        self.store(alu.scalar_write, [self.previous; 4]);
        self.store(Write { lanes: alu.zeros, ..alu.vector_write }, [0.0; 4]);
        self.store(Write { lanes: alu.ones, ..alu.vector_write }, [1.0; 4]);
    }

    /// Products here round to the nearest. Notes when that may have lifted a value onto a step.
    fn watch_rounding(&mut self, alu: &Alu, [a, b, _]: [Vector; 3], [x, y]: [f32; 2]) {
        use ScalarOp as S;
        use VectorOp as V;
        let is_whole = |value: f32| value != 0.0 && value.fract() == 0.0;
        let cuts = match alu.vector {
            V::Floor | V::Truncate | V::Fraction => a.into_iter().any(is_whole),
            V::MaxAddress => is_whole(a[3] + 0.5),
            _ => false,
        } || match alu.scalar {
            S::Floor | S::Truncate | S::Fraction | S::MaxAddressFloor => is_whole(x),
            S::MaxAddress => is_whole(x + 0.5),
            _ => false,
        };
        self.outputs.is_on_a_step |= cuts && self.has_rounded_up;
        let rounds_up =
            |a: f32, b: f32| f64::from(a * b).abs() > (f64::from(a) * f64::from(b)).abs();
        self.has_rounded_up |=
            matches!(alu.vector, V::Mul | V::MulAdd | V::Dot4 | V::Dot3 | V::Dot2Add)
                && (0..4).any(|n| rounds_up(a[n], b[n]))
                || alu.scalar == S::Mul && rounds_up(x, y)
                || alu.scalar == S::MulPrevious && rounds_up(x, self.previous);
    }

    fn store(&mut self, write: Write, result: Vector) {
        for lane in write.lanes.iter() {
            let value = result[lane];
            let saturated = if value > 0.0 { value.min(1.0) } else { 0.0 };
            self.write(write.target, lane, if write.saturate { saturated } else { value });
        }
    }

    fn vector(&mut self, op: VectorOp, [a, b, c]: [Vector; 3]) -> Vector {
        let products: Vector = array::from_fn(|n| multiply(a[n], b[n]));
        let pairs = |operation: fn(f32, f32) -> f32| array::from_fn(|n| operation(a[n], b[n]));
        match op {
            VectorOp::Add => pairs(|a, b| a + b),
            VectorOp::Mul => products,
            VectorOp::Max => pairs(greater),
            VectorOp::Min => pairs(lesser),
            VectorOp::Set(test) => array::from_fn(|n| passes(test, a[n], b[n]).into()),
            VectorOp::Fraction => a.map(|a| a - a.floor()),
            VectorOp::Truncate => a.map(f32::trunc),
            VectorOp::Floor => a.map(f32::floor),
            VectorOp::MulAdd => array::from_fn(|n| products[n] + c[n]),
            VectorOp::Select(test) => {
                array::from_fn(|n| if passes(test, a[n], 0.0) { b[n] } else { c[n] })
            }
            VectorOp::Dot4 => [products[0] + products[1] + products[2] + products[3]; 4],
            VectorOp::Dot3 => [products[0] + products[1] + products[2]; 4],
            VectorOp::Dot2Add => [products[0] + products[1] + c[0]; 4],
            VectorOp::Cube => cube(a[2], a[3], a[0]),
            VectorOp::Max4 => [greater(a[0], greater(a[1], greater(a[2], a[3]))); 4],
            VectorOp::PredicatePush(test) => {
                self.predicate = a[3] == 0.0 && passes(test, b[3], 0.0);
                [if a[0] == 0.0 && passes(test, b[0], 0.0) { 0.0 } else { a[0] + 1.0 }; 4]
            }
            VectorOp::Kill(test) => [self.kill((0..4).any(|n| passes(test, a[n], b[n]))); 4],
            VectorOp::Distance => [1.0, products[1], a[2], b[3]],
            VectorOp::MaxAddress => {
                self.address = address(a[3] + 0.5);
                pairs(greater)
            }
        }
    }

    fn scalar(&mut self, op: ScalarOp, a: f32, b: f32) -> f32 {
        let previous = self.previous;
        match op {
            ScalarOp::Add => a + b,
            ScalarOp::AddPrevious => a + previous,
            ScalarOp::Sub => a - b,
            ScalarOp::SubPrevious => a - previous,
            ScalarOp::Mul => multiply(a, b),
            ScalarOp::MulPrevious => multiply(a, previous),
            ScalarOp::MulPreviousLit if previous > f32::MIN && b > 0.0 => multiply(a, previous),
            ScalarOp::MulPreviousLit => f32::MIN,
            ScalarOp::Max => greater(a, b),
            ScalarOp::Min => lesser(a, b),
            ScalarOp::Set(test) => passes(test, a, 0.0).into(),
            ScalarOp::Fraction => a - a.floor(),
            ScalarOp::Truncate => a.trunc(),
            ScalarOp::Floor => a.floor(),
            ScalarOp::Exp => a.exp2(),
            ScalarOp::Log(infinity) if a == 0.0 => finite(f32::NEG_INFINITY, infinity),
            ScalarOp::Log(_) => a.log2(),
            ScalarOp::Reciprocal(infinity) => finite(a.recip(), infinity),
            ScalarOp::ReciprocalSqrt(infinity) => finite(a.sqrt().recip(), infinity),
            ScalarOp::MaxAddress => {
                self.address = address(a + 0.5);
                greater(a, b)
            }
            ScalarOp::MaxAddressFloor => {
                self.address = address(a);
                greater(a, b)
            }
            ScalarOp::Predicate(test) => self.set_predicate(passes(test, a, 0.0), 1.0),
            ScalarOp::PredicateInvert => {
                self.set_predicate(a == 1.0, if a == 0.0 { 1.0 } else { a })
            }
            ScalarOp::PredicatePop => self.set_predicate(a - 1.0 <= 0.0, a - 1.0),
            ScalarOp::PredicateClear => self.set_predicate(false, f32::MAX),
            ScalarOp::PredicateRestore => self.set_predicate(a == 0.0, a),
            ScalarOp::Kill(test) => self.kill(passes(test, a, 0.0)),
            ScalarOp::KillOne => self.kill(a == 1.0),
            ScalarOp::Sqrt => a.sqrt(),
            ScalarOp::Sin => a.sin(),
            ScalarOp::Cos => a.cos(),
            ScalarOp::Retain => previous,
        }
    }

    fn set_predicate(&mut self, holds: bool, depth: f32) -> f32 {
        self.predicate = holds;
        if holds { 0.0 } else { depth }
    }

    fn kill(&mut self, hit: bool) -> f32 {
        self.outputs.killed |= hit && self.shader.kills();
        hit.into()
    }
}

fn multiply(a: f32, b: f32) -> f32 {
    if a == 0.0 || b == 0.0 { 0.0 } else { a * b }
}

fn greater(a: f32, b: f32) -> f32 {
    if a >= b { a } else { b }
}

fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

fn passes(test: Comparison, a: f32, b: f32) -> bool {
    match test {
        Comparison::Equal => a == b,
        Comparison::Greater => a > b,
        Comparison::GreaterEqual => a >= b,
        Comparison::NotEqual => a != b,
    }
}

fn address(value: f32) -> i32 {
    if value >= -256.0 { value.floor().min(255.0) as i32 } else { -256 }
}

fn finite(value: f32, infinity: Infinity) -> f32 {
    match infinity {
        Infinity::Clamped if value.is_infinite() => f32::MAX.copysign(value),
        Infinity::Zeroed if value.is_infinite() => 0f32.copysign(value),
        _ => value,
    }
}

fn cube(x: f32, y: f32, z: f32) -> Vector {
    if z.abs() >= x.abs() && z.abs() >= y.abs() {
        if z < 0.0 { [-y, -x, 2.0 * z, 5.0] } else { [-y, x, 2.0 * z, 4.0] }
    } else if y.abs() >= x.abs() {
        if y < 0.0 { [-z, x, 2.0 * y, 3.0] } else { [z, x, 2.0 * y, 2.0] }
    } else if x < 0.0 {
        [-y, z, 2.0 * x, 1.0]
    } else {
        [-y, -z, 2.0 * x, 0.0]
    }
}
