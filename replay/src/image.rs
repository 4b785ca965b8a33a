//! Pictures: PNG files, scaling down and differences.

use std::error::Error;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use png::{BitDepth, ColorType, Compression, Decoder, Encoder, Transformations};

use crate::failure::{Failure, Result};
use crate::output;

/// The largest front buffer that a guest can describe is this wide and high.
const LARGEST_SIDE: u32 = 8192;

/// An opaque picture.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    pub width: u32,
    pub height: u32,
    pub pixels: Vec<[u8; 3]>,
}

impl Image {
    pub fn from_rgba(width: u32, height: u32, rgba: &[u8]) -> Self {
        let pixels = rgba.as_chunks().0.iter().map(|&[r, g, b, _]| [r, g, b]).collect();
        Self { width, height, pixels }
    }

    /// Components are cut to the range from 0 to 1.
    pub fn of_colors([width, height]: [u32; 2], colors: impl Iterator<Item = [f32; 3]>) -> Self {
        let level = |value: f32| (value * 255.0).round() as u8;
        Self { width, height, pixels: colors.map(|color| color.map(level)).collect() }
    }

    /// Values as grey, from the least to the greatest.
    pub fn stretched(size: [u32; 2], values: &[f32]) -> Self {
        let least = values.iter().copied().fold(f32::INFINITY, f32::min);
        let greatest = values.iter().copied().fold(0.0, f32::max);
        let least = if least < greatest { least } else { 0.0 };
        Self::of_colors(size, values.iter().map(|it| [(it - least) / (greatest - least); 3]))
    }

    pub fn load(path: &Path) -> Result<Self> {
        Self::decode(path).map_err(|error| Failure::file(path, error))
    }

    fn decode(path: &Path) -> Result<Self, Box<dyn Error>> {
        let mut decoder = Decoder::new(BufReader::new(File::open(path)?));
        decoder.set_transformations(Transformations::normalize_to_color8());
        let mut reader = decoder.read_info()?;
        let (width, height) = reader.info().size();
        if width.max(height) > LARGEST_SIDE {
            return Err(format!("{width}x{height} is larger than any guest's picture").into());
        }
        let mut bytes = vec![0; reader.output_buffer_size().ok_or("the picture is too large")?];
        let samples = reader.next_frame(&mut bytes)?.color_type.samples();
        let rgb = |pixel: &[u8]| match *pixel {
            [r, g, b, ..] => [r, g, b],
            _ => [pixel[0]; 3],
        };
        Ok(Self { width, height, pixels: bytes.chunks_exact(samples).map(rgb).collect() })
    }

    pub fn save(&self, path: &Path) -> Result {
        output::write_file(path, self.to_png())
    }

    pub fn to_png(&self) -> Vec<u8> {
        let mut png = Vec::new();
        let mut encoder = Encoder::new(&mut png, self.width, self.height);
        encoder.set_color(ColorType::Rgb);
        encoder.set_depth(BitDepth::Eight);
        encoder.set_compression(Compression::Fast);
        encoder
            .write_header()
            .and_then(|mut writer| writer.write_image_data(self.pixels.as_flattened()))
            .expect("a picture has a size, and a pixel for each place");
        png
    }

    /// Averages each square of `factor` by `factor` pixels.
    pub fn shrunk(&self, factor: u32) -> Self {
        if factor == 1 {
            return self.clone();
        }
        let (width, height) = (self.width.div_ceil(factor), self.height.div_ceil(factor));
        let mut sums = vec![([0u32; 3], 0); width as usize * height as usize];
        for ([x, y], pixel) in self.positions().zip(&self.pixels) {
            let (sum, count) = &mut sums[(y / factor * width + x / factor) as usize];
            *sum = [0, 1, 2].map(|c| sum[c] + u32::from(pixel[c]));
            *count += 1;
        }
        let average = |(sum, count): ([u32; 3], u32)| sum.map(|c| ((c + count / 2) / count) as u8);
        Self { width, height, pixels: sums.into_iter().map(average).collect() }
    }

    /// Averaged down to the size of `other`, if this is a whole multiple of that.
    pub fn shrunk_to(&self, other: &Self) -> Option<Self> {
        let factor = self.width / other.width;
        let fits = (other.width * factor, other.height * factor) == (self.width, self.height);
        fits.then(|| self.shrunk(factor))
    }

    /// The x and y of each pixel, in order.
    pub fn positions(&self) -> impl Iterator<Item = [u32; 2]> {
        let width = self.width;
        (0..self.height).flat_map(move |y| (0..width).map(move |x| [x, y]))
    }

    /// For each pixel, how far its furthest component is from that of a picture of equal size.
    pub fn distances(&self, other: &Self) -> Vec<u8> {
        let distance = |(a, b): (&[u8; 3], &[u8; 3])| {
            a[0].abs_diff(b[0]).max(a[1].abs_diff(b[1])).max(a[2].abs_diff(b[2]))
        };
        self.pixels.iter().zip(&other.pixels).map(distance).collect()
    }

    /// The mean distance of a component from that of a picture of equal size, of 255.
    pub fn mean_distance(&self, other: &Self) -> f64 {
        let (ours, theirs) = (self.pixels.as_flattened(), other.pixels.as_flattened());
        let total: u64 = ours.iter().zip(theirs).map(|(a, b)| u64::from(a.abs_diff(*b))).sum();
        total as f64 / ours.len() as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grays(width: u32, levels: &[u8]) -> Image {
        let pixels: Vec<_> = levels.iter().map(|&level| [level; 3]).collect();
        Image { width, height: levels.len() as u32 / width, pixels }
    }

    #[test]
    fn a_scaled_picture_is_averaged_down_and_another_size_is_not() {
        let large = grays(4, &[0, 10, 255, 255, 20, 32, 255, 255]);
        assert_eq!(large.shrunk_to(&grays(2, &[0, 0])), Some(grays(2, &[16, 255])));
        assert_eq!(large.shrunk_to(&grays(2, &[0; 4])), None);
        assert_eq!(large.shrunk_to(&grays(8, &[0; 32])), None);
    }
}
