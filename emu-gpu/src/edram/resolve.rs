//! A resolve, as the registers and the corners of its rectangle describe it.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::{CopyError, DEPTH_SLOT, Destination, GuestRect, Storage, View, scissor};
use crate::registers::{
    PaScWindowOffset, PaSuScModeCntl, PaSuVtxCntl, RbCopyControl, RbCopyDestInfo, RbDepthInfo,
    RbSurfaceInfo, RegisterFile, index,
};
use crate::texture::TextureFormat;
use crate::types::{CopyCommand, CopySampleSelect, MsaaSamples, NumberFormat, PixelCenter};
use crate::warnings::{Warning, Warnings};

/// A resolve works on whole blocks of this many pixels a side.
const BLOCK: u32 = 8;
/// The tallest resolve.
const TALLEST: u32 = 8192;

/// A copy from EDRAM to guest memory, and then clears of the same pixels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resolve {
    /// The pixels: never empty, and inside the pitch of every view.
    pub rect: GuestRect,
    /// The copy, if there is one that can be made.
    pub copy: Option<ResolveCopy>,
    /// The clear of depth, then that of colour.
    pub clears: [Option<Clear>; 2],
}

/// How a resolve turns samples into texels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResolveCopy {
    /// How EDRAM is read.
    pub source: View,
    /// The samples that are averaged. Depth has only one.
    pub samples: Range<u32>,
    /// The power of two that scales colour.
    pub exponent_bias: i32,
    /// Whether red and blue change places; for the format `8`, whether it takes alpha.
    pub swap: bool,
    /// What the bits of a fixed-point destination mean.
    pub number: NumberFormat,
    /// Whether the left and the top edge are the screen's, and Direct3D 9's pixel centres are in
    /// use. Geometry then stops half a pixel short of them, which shows at a larger scale.
    pub half_covered_edges: [bool; 2],
    /// What makes a bit of each component, if the destination has one-bit texels.
    pub comparison: Comparison,
    /// Where the texels go.
    pub destination: Destination,
}

/// For each component as a byte, red lowest: is `reference` `function` of `byte & mask`?
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Comparison {
    /// A [`CompareFunction`](crate::types::CompareFunction) in each of four nibbles.
    pub functions: u32,
    /// Four bytes.
    pub references: u32,
    /// Four bytes.
    pub masks: u32,
}

/// A value for every sample of a resolve's pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clear {
    /// The target.
    pub view: View,
    /// The sample, low word first.
    pub words: [u32; 2],
}

impl Resolve {
    /// The resolve of the pixels among `corners`, which have been through the viewport; `None` if
    /// there are none.
    pub fn of(registers: &RegisterFile, corners: &[[f32; 2]], warnings: &Warnings) -> Option<Self> {
        let [left, top, right, bottom] = pixel_bounds(registers, corners)?;
        // A resolve moves even where the offset is switched off for vertices.
        let offset: PaScWindowOffset = registers.get();
        let [x, y] = [offset.window_x_offset(), offset.window_y_offset()];
        let rect = GuestRect::from_signed(left + x, top + y, right + x, bottom + y);
        let rect = whole_blocks(registers, rect.intersection(scissor(registers)))?;
        let at_screen_edge = [rect.left as i32 <= x, rect.top as i32 <= y];
        let copy = ResolveCopy::of(registers, rect, at_screen_edge).unwrap_or_else(|cause| {
            warnings.raise(Warning::BadResolve, || format!("skipped a resolve's copy: {cause}"));
            None
        });
        Some(Self { rect, copy, clears: clears(registers) })
    }
}

impl ResolveCopy {
    fn of(
        registers: &RegisterFile,
        rect: GuestRect,
        at_screen_edge: [bool; 2],
    ) -> Result<Option<Self>, CopyError> {
        let control: RbCopyControl = registers.get();
        if control.copy_command() == CopyCommand::Null {
            return Ok(None);
        }
        let source = bound_view(registers, control.copy_src_select() as usize);
        let destination = Destination::of(registers, source.storage, rect)?;
        let info: RbCopyDestInfo = registers.get();
        let is_direct3d9 = registers.get::<PaSuVtxCntl>().pix_center() == PixelCenter::Zero;
        let has_blue =
            source.storage.has_four_components() || destination.format.info().components() >= 3;
        let copy = Self {
            source,
            samples: selected_samples(control.copy_sample_select(), source),
            exponent_bias: if source.storage.is_depth() { 0 } else { info.copy_dest_exp_bias() },
            swap: info.copy_dest_swap() && has_blue && !source.storage.is_depth(),
            number: info.copy_dest_number(),
            half_covered_edges: at_screen_edge.map(|edge| edge && is_direct3d9),
            comparison: Comparison {
                functions: registers.word(index::RB_COPY_FUNC),
                references: registers.word(index::RB_COPY_REF),
                masks: registers.word(index::RB_COPY_MASK),
            },
            destination,
        };
        Ok(Some(if control.copy_command() == CopyCommand::Raw {
            copy.keeping_bits()
        } else {
            copy
        }))
    }

    /// The copy that reads each sample as the destination's format, and so converts nothing. One
    /// that must average, scale or change the size of a sample is left as it is.
    fn keeping_bits(self) -> Self {
        use NumberFormat::{SignedInteger, UnsignedFraction};
        let (storage, number, exponent_bias) = match self.destination.format {
            TextureFormat::K8_8_8_8 => (Storage::Rgba8, UnsignedFraction, 0),
            TextureFormat::K2_10_10_10 => (Storage::Rgb10A2, UnsignedFraction, 0),
            TextureFormat::K16_16 => (Storage::Fixed16x2, SignedInteger, 10),
            TextureFormat::K16_16_16_16 => (Storage::Fixed16x4, SignedInteger, 10),
            TextureFormat::K16_16Float => (Storage::Float16x2, self.number, 0),
            TextureFormat::K16_16_16_16Float => (Storage::Float16x4, self.number, 0),
            TextureFormat::K32Float => (Storage::Float32, self.number, 0),
            TextureFormat::K32_32Float => (Storage::Float32x2, self.number, 0),
            _ => return self,
        };
        let mut source = self.source;
        if source.storage.words() != storage.words()
            || self.samples.len() > 1
            || self.exponent_bias != 0
        {
            return self;
        }
        source.storage = storage;
        let swap = self.swap && storage.has_four_components();
        Self { source, number, exponent_bias, swap, ..self }
    }
}

/// The view that the registers give to colour target `slot`, or from [`DEPTH_SLOT`] on to depth.
pub fn bound_view(registers: &RegisterFile, slot: usize) -> View {
    let (base, storage) = if slot < DEPTH_SLOT {
        let color = registers.color_info(slot);
        (color.color_base(), Storage::of_color(color.color_format()))
    } else {
        let depth: RbDepthInfo = registers.get();
        (depth.depth_base(), Storage::of_depth(depth.depth_format()))
    };
    let surface: RbSurfaceInfo = registers.get();
    View::new(base, surface.surface_pitch(), surface.msaa_samples(), storage)
}

/// The left, top, right and bottom of the pixels whose centres lie among the corners. Only their
/// bounds count, since libxenon's are not those of a rectangle.
fn pixel_bounds(registers: &RegisterFile, corners: &[[f32; 2]]) -> Option<[i32; 4]> {
    let centre = match registers.get::<PaSuVtxCntl>().pix_center() {
        PixelCenter::Zero => 0.5,
        PixelCenter::Half => 0.0,
    };
    // The rasterizer keeps 8 fraction bits, and a centre on a left or top edge is inside.
    let snapped = |at: f32| {
        (((at + centre).clamp(-32768.0, 32767.0) * 256.0).round_ties_even() as i32 + 127) >> 8
    };
    let along = |axis: usize| corners.iter().map(move |corner| snapped(corner[axis]));
    Some([along(0).min()?, along(1).min()?, along(0).max()?, along(1).max()?])
}

/// What is added to the positions of vertices.
pub fn window_offset(registers: &RegisterFile) -> [i32; 2] {
    let offset: PaScWindowOffset = registers.get();
    let is_enabled = registers.get::<PaSuScModeCntl>().vtx_window_offset_enable();
    if is_enabled { [offset.window_x_offset(), offset.window_y_offset()] } else { [0, 0] }
}

/// The blocks that `rect` touches inside the surface, if any.
fn whole_blocks(registers: &RegisterFile, rect: GuestRect) -> Option<GuestRect> {
    let pitch = registers.get::<RbSurfaceInfo>().surface_pitch();
    let top = rect.top - rect.top % BLOCK;
    let blocks = GuestRect::new(
        rect.left - rect.left % BLOCK,
        top,
        rect.right.next_multiple_of(BLOCK).min(pitch - pitch % BLOCK),
        rect.bottom.next_multiple_of(BLOCK).min(top + TALLEST),
    );
    (!rect.is_empty() && !blocks.is_empty()).then_some(blocks)
}

fn selected_samples(select: CopySampleSelect, source: View) -> Range<u32> {
    use CopySampleSelect::{S0, S01, S1, S2, S3, S23, S0123};
    let (first, count) = match (source.samples, select) {
        (MsaaSamples::X1, _) | (_, S0) | (MsaaSamples::X2, S2) => (0, 1),
        (_, S1) | (MsaaSamples::X2, S3) => (1, 1),
        (MsaaSamples::X2, _) | (_, S01) => (0, 2),
        (_, S2) => (2, 1),
        (_, S3) => (3, 1),
        (_, S23) => (2, 2),
        (_, S0123) => (0, 4),
    };
    first..first + if source.storage.is_depth() { 1 } else { count }
}

fn clears(registers: &RegisterFile) -> [Option<Clear>; 2] {
    let control: RbCopyControl = registers.get();
    let depth = control.depth_clear_enable().then(|| Clear {
        view: bound_view(registers, DEPTH_SLOT),
        words: [registers.word(index::RB_DEPTH_CLEAR), 0],
    });
    // The colour target that is cleared is the one that was copied.
    let slot = control.copy_src_select() as usize;
    let color = (control.color_clear_enable() && slot < DEPTH_SLOT).then(|| {
        let view = bound_view(registers, slot);
        let [low, high] =
            [index::RB_COLOR_CLEAR_LO, index::RB_COLOR_CLEAR].map(|at| registers.word(at));
        Clear { view, words: if view.storage.words() == 2 { [low, high] } else { [high, 0] } }
    });
    [depth, color]
}

#[cfg(test)]
mod tests;
