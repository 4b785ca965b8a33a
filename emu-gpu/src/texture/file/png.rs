//! PNG files. One holds its layers from top to bottom. A *sheet* also holds its levels, from left
//! to right.

use std::io::Cursor;

use png::{ColorType, Compression, Decoder, Encoder, Transformations};

use super::{FileError, FileShape, TextureFile, TextureName, formats};
use crate::memory::GuestMemory;
use crate::texture::layout::{positions, shrink};
use crate::texture::{Dimension, Encoding, Sign, TextureFetch, TextureLayout};

pub(super) const MAGIC: &[u8] = b"\x89PNG";

type Texel = [u8; 4];

/// The components that a PNG holds moved from -1..1 into 0..1.
fn signed_components(fetch: &TextureFetch) -> [bool; 4] {
    let info = fetch.format().info();
    let has_signs = info.is_fixed_point() && info.encoding != Encoding::Depth;
    fetch.signs().map(|sign| has_signs && sign == Sign::Signed)
}

/// The sheet of a guest texture, at 8 bits a component.
pub fn png_sheet(
    fetch: &TextureFetch,
    layout: &TextureLayout,
    memory: &GuestMemory,
    name: TextureName,
) -> Result<Vec<u8>, FileError> {
    let (info, levels, signed) = (fetch.format().info(), &layout.levels, signed_components(fetch));
    let width: usize = levels.iter().map(|level| level.size[0] as usize).sum();
    let height = levels[0].size[1] * levels[0].size[2];
    let (mut sheet, mut left) = (vec![Texel::default(); width * height as usize], 0);
    for level in levels {
        let (blocks, across) = (layout.read_blocks(level, memory), level.size[0] as usize);
        for (index, texel) in info.texels(level, &blocks, signed).enumerate() {
            let shown = [0, 1, 2, 3].map(|c| match c {
                3 if info.components() < 4 => 1.0,
                _ if signed[c] => texel[c] / 2.0 + 0.5,
                _ => texel[c],
            });
            sheet[index / across * width + left + index % across] =
                name.reorder(shown).map(|value| (value * 255.0).round() as u8);
        }
        left += across;
    }
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, width as u32, height);
    encoder.set_color(ColorType::Rgba);
    encoder.set_compression(Compression::Fast);
    encoder.write_header()?.write_image_data(sheet.as_flattened())?;
    Ok(bytes)
}

/// A PNG does not say what its parts are, so the texture that it replaces does.
pub(super) fn parse(bytes: &[u8], original: &TextureFetch) -> Result<TextureFile, FileError> {
    let (texels, [width, height]) = decode(bytes)?;
    let (dimension, layers) = (original.dimension().max(Dimension::D2), original.size()[2]);
    if !height.is_multiple_of(layers) {
        return Err(FileError::Shape);
    }
    let signed = signed_components(original);
    let format = if signed.contains(&true) { formats::SIGNED_BYTES } else { formats::BYTES };
    let mut shape = FileShape { format, dimension, size: [width, height / layers, layers] };
    let mut levels = match Sheet::recognize(original, shape.size) {
        Some(sheet) => {
            shape.size[0] = sheet.base_width();
            let count = sheet.levels.min(shape.most_levels());
            (0..count).map(|level| sheet.cut(&texels, level, shape.level_size(level))).collect()
        }
        None => {
            let count = if original.max_level() > 0 { shape.most_levels() } else { 1 };
            shape.check(count)?;
            with_mips(texels, &shape, count)
        }
    };
    if format == formats::SIGNED_BYTES {
        levels.iter_mut().flatten().for_each(|texel| *texel = to_signed(*texel, signed));
    }
    Ok(TextureFile { shape, levels: levels.into_iter().map(Vec::into_flattened).collect() })
}

fn decode(bytes: &[u8]) -> Result<(Vec<Texel>, [u32; 2]), FileError> {
    let mut decoder = Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(Transformations::normalize_to_color8());
    let mut reader = decoder.read_info()?;
    let (width, height) = reader.info().size();
    FileShape { format: formats::BYTES, dimension: Dimension::D2, size: [width, height, 1] }
        .check(1)?;
    let mut samples = vec![0; reader.output_buffer_size().ok_or(FileError::TooLarge)?];
    let count = reader.next_frame(&mut samples)?.color_type.samples();
    let texels = samples.chunks_exact(count).map(|texel| match *texel {
        [r, g, b, a] => [r, g, b, a],
        [r, g, b] => [r, g, b, 255],
        [gray, a] => [gray, gray, gray, a],
        _ => [texel[0], texel[0], texel[0], 255],
    });
    Ok((texels.collect(), [width, height]))
}

fn to_signed(texel: Texel, signed: [bool; 4]) -> Texel {
    [0, 1, 2, 3].map(|c| {
        let value = f32::from(texel[c]) / 255.0;
        (if signed[c] { value * 2.0 - 1.0 } else { value } * 127.0).round() as i8 as u8
    })
}

/// Each texel of a mip is the mean of those that it covers in the level before.
fn with_mips(base: Vec<Texel>, shape: &FileShape, count: u32) -> Vec<Vec<Texel>> {
    let mut levels = vec![base];
    for level in 1..count {
        let (from, to) = (shape.level_size(level - 1), shape.level_size(level));
        let (larger, span) = (&levels[level as usize - 1], [0, 1, 2].map(|n| from[n] / to[n]));
        let mean = |position: [u32; 3]| {
            let sum = positions(span).fold([0; 4], |sum, offset| {
                let [x, y, z] = [0, 1, 2].map(|n| position[n] * span[n] + offset[n]);
                let texel = larger[((z * from[1] + y) * from[0] + x) as usize];
                [0, 1, 2, 3].map(|c| sum[c] + u32::from(texel[c]))
            });
            let count: u32 = span.iter().product();
            sum.map(|sum| ((sum + count / 2) / count) as u8)
        };
        levels.push(positions(to).map(mean).collect());
    }
    levels
}

/// A picture with the proportions of the original's sheet, at any magnification.
struct Sheet<'a> {
    original: &'a TextureFetch,
    levels: u32,
    /// The picture's width, the height of one layer, and the layers.
    size: [u32; 3],
}

impl<'a> Sheet<'a> {
    fn recognize(original: &'a TextureFetch, size: [u32; 3]) -> Option<Self> {
        let shape = FileShape {
            format: formats::BYTES,
            dimension: original.dimension(),
            size: original.size(),
        };
        // Two levels are as 3 to 2, as an ordinary picture may be.
        let counts = (1..=shape.most_levels()).filter(|&n| n != 2 || original.max_level() > 0);
        let sheets = counts.map(|levels| Self { original, levels, size });
        let nearest = sheets.min_by(|a, b| a.misfit().total_cmp(&b.misfit()));
        nearest.filter(|sheet| sheet.levels > 1 && sheet.misfit() < 1.0)
    }

    /// The pixels by which the picture is too wide or too narrow.
    fn misfit(&self) -> f64 {
        (self.left(self.levels) * self.magnification() - f64::from(self.size[0])).abs()
    }

    fn magnification(&self) -> f64 {
        f64::from(self.size[1]) / f64::from(self.original.size()[1])
    }

    fn original_size(&self, level: u32) -> [f64; 3] {
        shrink(self.original.dimension(), self.original.size(), level).map(f64::from)
    }

    /// Where a level starts in the original's sheet.
    fn left(&self, level: u32) -> f64 {
        (0..level).map(|before| self.original_size(before)[0]).sum()
    }

    fn base_width(&self) -> u32 {
        ((self.left(1) * self.magnification()).round() as u32).max(1)
    }

    /// A level at `size`. Halving rounds down, so its part of the picture may have another.
    fn cut(&self, texels: &[Texel], level: u32, size: [u32; 3]) -> Vec<Texel> {
        let (left, [width, height, _]) = (self.left(level), self.original_size(level));
        let centre = |at: u32, count: u32| (f64::from(at) + 0.5) / f64::from(count);
        let place = |at: f64, end: u32| ((at * self.magnification()) as u32).min(end - 1);
        let nearest = |[x, y, z]: [u32; 3]| {
            let column = place(left + centre(x, size[0]) * width, self.size[0]);
            let row =
                place((f64::from(z) + centre(y, size[1])) * height, self.size[1] * self.size[2]);
            texels[(row * self.size[0] + column) as usize]
        };
        positions(size).map(nearest).collect()
    }
}
