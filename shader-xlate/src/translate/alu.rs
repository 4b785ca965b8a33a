//! The vector and the scalar ALU, with Direct3D 9's arithmetic.

use std::array;

use super::machine::{Machine, Vector};
use crate::builder::{Bool, Float};
use crate::microcode::{Alu, Comparison, Infinity, ScalarOp, VectorOp, Write};

const SIGN: u32 = 1 << 31;
const INFINITY: u32 = f32::INFINITY.to_bits();

impl<'b> Machine<'b> {
    pub fn alu(&self, guard: Bool<'b>, alu: &Alu) {
        let zero = self.zero();
        let (mut vectors, mut scalars) = ([[zero; 4]; 3], [zero; 2]);
        for (value, source) in vectors.iter_mut().zip(alu.vector_sources()) {
            *value = self.read(source);
        }
        for (value, source) in scalars.iter_mut().zip(alu.scalar_sources()) {
            *value = self.read(source)[0];
        }
        if !alu.vector_sources().is_empty() {
            self.store(guard, alu.vector_write, self.vector(guard, alu.vector, vectors));
        }
        let scalar = self.scalar(guard, alu.scalar, scalars);
        self.previous.set_if(guard, scalar);
        self.store(guard, alu.scalar_write, [scalar; 4]);
        let literals = array::from_fn(|lane| {
            let one = alu.ones.has(lane);
            (one || alu.zeros.has(lane)).then(|| self.builder.constant(f32::from(one)))
        });
        self.write(guard, alu.vector_write.target, literals);
    }

    fn store(&self, guard: Bool<'b>, write: Write, result: Vector<'b>) {
        let finish = |value: Float<'b>| if write.saturate { value.saturate() } else { value };
        let values = array::from_fn(|lane| write.lanes.has(lane).then(|| finish(result[lane])));
        self.write(guard, write.target, values);
    }

    fn vector(&self, guard: Bool<'b>, op: VectorOp, [a, b, c]: [Vector<'b>; 3]) -> Vector<'b> {
        let zero = self.zero();
        let product = Float::legacy_mul;
        let dot = |count| (1..count).fold(product(a[0], b[0]), |sum, n| sum + product(a[n], b[n]));
        match op {
            VectorOp::Add => array::from_fn(|n| a[n] + b[n]),
            VectorOp::Mul => array::from_fn(|n| product(a[n], b[n])),
            VectorOp::MulAdd => array::from_fn(|n| product(a[n], b[n]) + c[n]),
            VectorOp::Max => array::from_fn(|n| max(a[n], b[n])),
            VectorOp::Min => array::from_fn(|n| min(a[n], b[n])),
            VectorOp::Set(test) => array::from_fn(|n| compare(test, a[n], b[n]).float()),
            VectorOp::Select(test) => {
                array::from_fn(|n| compare(test, a[n], zero).select(b[n], c[n]))
            }
            VectorOp::Fraction => a.map(Float::fract),
            VectorOp::Truncate => a.map(Float::trunc),
            VectorOp::Floor => a.map(Float::floor),
            VectorOp::Dot4 => [dot(4); 4],
            VectorOp::Dot3 => [dot(3); 4],
            VectorOp::Dot2Add => [dot(2) + c[0]; 4],
            VectorOp::Cube => cube(a[2], a[3], a[0]),
            VectorOp::Max4 => [max(a[0], max(a[1], max(a[2], a[3]))); 4],
            VectorOp::Distance => [self.builder.constant(1.0), product(a[1], b[1]), a[2], b[3]],
            VectorOp::PredicatePush(test) => {
                let enters = |n: usize| a[n].eq(0.0) & compare(test, b[n], zero);
                self.predicate.set_if(guard, enters(3));
                [enters(0).select(0.0, a[0] + 1.0); 4]
            }
            VectorOp::Kill(test) => {
                let hit = |n: usize| compare(test, a[n], b[n]);
                [self.kill(guard, hit(0) | hit(1) | hit(2) | hit(3)); 4]
            }
            VectorOp::MaxAddress => {
                self.set_address(guard, a[3] + 0.5);
                array::from_fn(|n| max(a[n], b[n]))
            }
        }
    }

    fn scalar(&self, guard: Bool<'b>, op: ScalarOp, [a, b]: [Float<'b>; 2]) -> Float<'b> {
        let (zero, previous) = (self.zero(), || self.previous.get());
        let product = Float::legacy_mul;
        // Every predicate operation gives 0 when it sets `p0`.
        let predicate = |holds: Bool<'b>, otherwise: Float<'b>| {
            self.predicate.set_if(guard, holds);
            holds.select(0.0, otherwise)
        };
        let constant = |value: f32| self.builder.constant(value);
        match op {
            ScalarOp::Add => a + b,
            ScalarOp::AddPrevious => a + previous(),
            ScalarOp::Sub => a - b,
            ScalarOp::SubPrevious => a - previous(),
            ScalarOp::Mul => product(a, b),
            ScalarOp::MulPrevious => product(a, previous()),
            ScalarOp::MulPreviousLit => {
                (previous().gt(f32::MIN) & b.gt(0.0)).select(product(a, previous()), f32::MIN)
            }
            ScalarOp::Max => max(a, b),
            ScalarOp::Min => min(a, b),
            ScalarOp::Set(test) => compare(test, a, zero).float(),
            ScalarOp::Fraction => a.fract(),
            ScalarOp::Truncate => a.trunc(),
            ScalarOp::Floor => a.floor(),
            ScalarOp::Exp => a.exp2(),
            ScalarOp::Log(Infinity::Kept) => a.log2(),
            ScalarOp::Log(_) => a.log2().bits().eq(SIGN | INFINITY).select(f32::MIN, a.log2()),
            ScalarOp::Reciprocal(infinity) => replace_infinity(a.recip(), infinity),
            ScalarOp::ReciprocalSqrt(infinity) => replace_infinity(a.inverse_sqrt(), infinity),
            ScalarOp::Sqrt => a.sqrt(),
            ScalarOp::Sin => a.sin(),
            ScalarOp::Cos => a.cos(),
            ScalarOp::MaxAddress | ScalarOp::MaxAddressFloor => {
                self.set_address(guard, if op == ScalarOp::MaxAddress { a + 0.5 } else { a });
                max(a, b)
            }
            ScalarOp::Predicate(test) => predicate(compare(test, a, zero), constant(1.0)),
            ScalarOp::PredicateInvert => predicate(a.eq(1.0), a.eq(0.0).select(1.0, a)),
            ScalarOp::PredicatePop => predicate((a - 1.0).le(0.0), a - 1.0),
            ScalarOp::PredicateClear => predicate(self.builder.constant(false), constant(f32::MAX)),
            ScalarOp::PredicateRestore => predicate(a.eq(0.0), a),
            ScalarOp::Kill(test) => self.kill(guard, compare(test, a, zero)),
            ScalarOp::KillOne => self.kill(guard, a.eq(1.0)),
            ScalarOp::Retain => previous(),
        }
    }

    fn set_address(&self, guard: Bool<'b>, value: Float<'b>) {
        self.address.set_if(guard, value.floor().clamp(-256.0, 255.0).truncated());
    }

    fn kill(&self, guard: Bool<'b>, hit: Bool<'b>) -> Float<'b> {
        if self.is_pixel() {
            self.killed.set(self.killed.get() | guard & hit);
        }
        hit.float()
    }
}

/// With equal operands this is the compiler's `mov`, and emits nothing.
fn max<'b>(a: Float<'b>, b: Float<'b>) -> Float<'b> {
    a.ge(b).select(a, b)
}

fn min<'b>(a: Float<'b>, b: Float<'b>) -> Float<'b> {
    a.lt(b).select(a, b)
}

fn compare<'b>(test: Comparison, a: Float<'b>, b: Float<'b>) -> Bool<'b> {
    match test {
        Comparison::Equal => a.eq(b),
        Comparison::Greater => a.gt(b),
        Comparison::GreaterEqual => a.ge(b),
        Comparison::NotEqual => a.ne(b),
    }
}

/// Works on the bits, because a driver may assume that no float is infinite.
fn replace_infinity(value: Float, infinity: Infinity) -> Float {
    let bits = value.bits();
    let replacement = match infinity {
        Infinity::Kept => return value,
        Infinity::Clamped => bits - 1,
        Infinity::Zeroed => bits & SIGN,
    };
    (bits & !SIGN).eq(INFINITY).select(replacement, bits).float_from_bits()
}

fn cube<'b>(x: Float<'b>, y: Float<'b>, z: Float<'b>) -> Vector<'b> {
    let z_major = z.abs().ge(x.abs()) & z.abs().ge(y.abs());
    let y_major = y.abs().ge(x.abs());
    let by_axis = |on_x: Float<'b>, on_y: Float<'b>, on_z: Float<'b>| -> Float<'b> {
        z_major.select(on_z, y_major.select(on_y, on_x))
    };
    let major = by_axis(x, y, z);
    let negative = major.lt(0.0);
    let signed_z: Float = negative.select(-z, z);
    let first_face: Float = z_major.select(4.0, y_major.select::<f32>(2.0, 0.0));
    [
        by_axis(-y, signed_z, -y),
        by_axis(-signed_z, x, negative.select(-x, x)),
        major * 2.0,
        first_face + negative.float(),
    ]
}
