//! Our own arithmetic, where it must give the same results however the shader rounds.

use std::ops::{Add, Mul};

use crate::abi::Features;

/// Half the last bit of a snap, which is 1.5 times a power of two, as a part of that snap.
const HALF_STEP: f32 = 1.0 / (3 << 23) as f32;

/// How a shader's operations round.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RoundingMode {
    Nearest,
    TowardZero,
}

impl RoundingMode {
    pub fn of(features: Features) -> Self {
        if features.rounds_toward_zero() { Self::TowardZero } else { Self::Nearest }
    }

    /// The factor that makes exactly 1 of `steps`.
    pub fn reciprocal(self, steps: f32) -> f32 {
        let nearest = steps.recip();
        let falls_short = f64::from(nearest) * f64::from(steps) < 1.0;
        if self == Self::TowardZero && falls_short { nearest.next_up() } else { nearest }
    }

    /// The factor for a product that is then cut to a whole number, and must not fall short of one.
    pub fn generous(self, factor: f32) -> f32 {
        if self == Self::TowardZero { factor * (1.0 + 1.0 / 65536.0) } else { factor }
    }

    /// `value + snap`, rounded to the nearest multiple of the last bit of `snap`, which is the
    /// larger and positive. A snap of 0 rounds nothing.
    pub fn snapped<V, S>(self, value: V, snap: S) -> V
    where
        V: Add<S, Output = V>,
        S: Copy + Mul<f32, Output = S>,
    {
        match self {
            Self::Nearest => value + snap,
            Self::TowardZero => value + snap * HALF_STEP + snap,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::abi::TexelClass;

    /// A float on a device that rounds toward zero, which no software driver does.
    #[derive(Clone, Copy)]
    struct Cut(f32);

    impl Cut {
        fn of(exact: f64) -> Self {
            let nearest = exact as f32;
            Self(f32::from_bits(
                nearest.to_bits() - u32::from(f64::from(nearest.abs()) > exact.abs()),
            ))
        }
    }

    impl Add<f32> for Cut {
        type Output = Self;

        fn add(self, other: f32) -> Self {
            Self::of(f64::from(self.0) + f64::from(other))
        }
    }

    impl Mul<f32> for Cut {
        type Output = Self;

        fn mul(self, other: f32) -> Self {
            Self::of(f64::from(self.0) * f64::from(other))
        }
    }

    #[test]
    fn the_greatest_fraction_of_every_width_is_1() {
        for steps in (1..=32).map(|width| ((1u64 << width) - 1) as f32) {
            assert_eq!((Cut(steps) * RoundingMode::TowardZero.reciprocal(steps)).0, 1.0, "{steps}");
        }
    }

    #[test]
    fn texels_snap_as_they_do_to_the_nearest() {
        const WHOLE: f32 = (3 << 22) as f32;
        let snapped =
            |value: Cut, snap: f32| (RoundingMode::TowardZero.snapped(value, snap) + -snap).0;
        for byte in 0..256 {
            let found = snapped(Cut(byte as f32 / 255.0), TexelClass::SNAP);
            assert_eq!(found, (257 * byte + (byte >> 7)) as f32 / 65536.0);
        }
        for number in (-32767..32768).map(|it| it as f32) {
            assert_eq!(snapped(Cut(number / 32767.0) * 32767.0, WHOLE), number);
        }
        assert_eq!(snapped(Cut(0.3), 0.0), 0.3);
    }

    #[test]
    fn the_gamma_curve_keeps_its_steps() {
        for (gamma, slope, start) in
            (96..256).map(|it| if it < 192 { (it, 4, 256) } else { (it, 8, 1024) })
        {
            let linear = Cut(gamma as f32 / 255.0) * 255.0 * slope as f32 + -start as f32;
            let carry = linear * slope as f32 * RoundingMode::TowardZero.generous(1.0 / 1024.0);
            assert_eq!(carry.0 as i32, (gamma * slope - start) * slope / 1024, "{gamma}");
        }
    }
}
