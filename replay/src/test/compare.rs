//! Judges a picture against its reference.

use std::fmt::{self, Display};

use super::rules::{KnownDifference, Tolerance};
use crate::image::Image;

pub struct Comparison {
    tolerance: Tolerance,
    /// Each pixel's distance from the reference; `None` where it is masked.
    distances: Vec<Option<u8>>,
    mean: f64,
}

impl Comparison {
    /// Compares pictures of equal size.
    pub fn new(
        result: &Image,
        reference: &Image,
        tolerance: Tolerance,
        known: &[&KnownDifference],
    ) -> Self {
        let judged = |(position, distance)| {
            (!known.iter().any(|difference| difference.masks(position))).then_some(distance)
        };
        let distances =
            reference.positions().zip(result.distances(reference)).map(judged).collect();
        Self { tolerance, distances, mean: result.mean_distance(reference) }
    }

    pub fn passes(&self) -> bool {
        self.share_off() <= self.tolerance.share
    }

    fn judged(&self) -> impl Iterator<Item = u8> {
        self.distances.iter().flatten().copied()
    }

    fn share_off(&self) -> f64 {
        let off = self.judged().filter(|&distance| distance > self.tolerance.level).count();
        off as f64 / self.judged().count().max(1) as f64
    }

    /// The reference in dim gray. Pixels that are off run from red to yellow with their
    /// distance, and masked ones are blue.
    pub fn difference(&self, reference: &Image) -> Image {
        let paint = |(distance, &[r, g, b]): (&Option<u8>, &[u8; 3])| {
            let gray = r / 12 + g / 6 + b / 24;
            match *distance {
                None => [gray, gray, 160],
                Some(distance) if distance > self.tolerance.level => [255, distance, 0],
                Some(_) => [gray; 3],
            }
        };
        Image {
            pixels: self.distances.iter().zip(&reference.pixels).map(paint).collect(),
            ..*reference
        }
    }
}

impl Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{:.3}% off by more than {} (limit {:.3}%), worst {}, mean {:.2}",
            100.0 * self.share_off(),
            self.tolerance.level,
            100.0 * self.tolerance.share,
            self.judged().max().unwrap_or(0),
            self.mean,
        )
    }
}
