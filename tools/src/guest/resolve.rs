//! Resolves, clears and swaps.

use xenos_emu_gpu::pm4::{Opcode, SWAP_SIGNATURE};
use xenos_emu_gpu::registers::*;
use xenos_emu_gpu::texture::{Encoding, TextureFetch, TextureFormat};
use xenos_emu_gpu::types::*;

use super::{FLAT_PS, Guest, Rect, texture};

/// The 24_8 clear value for the greatest depth and a stencil of 0.
pub const FAR: u32 = 0xFFFF_FF00;

const RESOLVE_VS: &str =
    "vfetch r1.xy01, r0.x, vf0, format=37, stride=2; alloc position; mov oPos, r1";

/// How to resolve. The default copies the whole of colour target 0 and clears nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Resolve {
    /// The pixels to copy and clear; the whole target if `None`.
    pub rect: Option<Rect>,
    /// A colour target, 0 to 3, or [`Resolve::DEPTH`].
    pub source: u32,
    /// The samples to average; all of a colour's, or the first of depth, if `None`.
    pub samples: Option<CopySampleSelect>,
    /// Raw EDRAM bits for the colour target; a 32-bit format takes the low half.
    pub clear_color: Option<u64>,
    /// Raw EDRAM bits for depth and stencil.
    pub clear_depth: Option<u32>,
    /// What the destination's components are; floats or unsigned fractions if `None`.
    pub number: Option<NumberFormat>,
    /// Colours are multiplied by two to this power.
    pub exponent_bias: i32,
    /// Whether red and blue change places.
    pub swap_red_blue: bool,
    /// The destination's address, if it is not the texture's base.
    pub address: Option<u32>,
    /// The slice of a volume to write, 0 to 7.
    pub slice: Option<u32>,
}

impl Resolve {
    /// The [`Resolve::source`] that is depth and stencil.
    pub const DEPTH: u32 = 4;

    fn control(&self, surface: RbSurfaceInfo) -> RbCopyControl {
        let is_depth = self.source == Self::DEPTH;
        let samples = self.samples.unwrap_or(match surface.msaa_samples() {
            MsaaSamples::X2 if !is_depth => CopySampleSelect::S01,
            MsaaSamples::X4 if !is_depth => CopySampleSelect::S0123,
            _ => CopySampleSelect::S0,
        });
        RbCopyControl::new()
            .with_copy_src_select(self.source)
            .with_copy_sample_select(samples)
            .with_color_clear_enable(self.clear_color.is_some())
            .with_depth_clear_enable(self.clear_depth.is_some())
            .with_copy_command(if is_depth { CopyCommand::Raw } else { CopyCommand::Convert })
    }

    fn destination(&self, texture: TextureFetch) -> RbCopyDestInfo {
        let is_depth = self.source == Self::DEPTH;
        let format = if is_depth { TextureFormat::K8_8_8_8 } else { texture.format() };
        let is_float = format.info().encoding == Encoding::Float;
        let natural = if is_float { NumberFormat::Float } else { NumberFormat::UnsignedFraction };
        RbCopyDestInfo::new()
            .with_copy_dest_endian(Endian128::from_bits(texture.endian().into_bits()))
            .with_copy_dest_array(self.slice.is_some())
            .with_copy_dest_slice(self.slice.unwrap_or(0))
            .with_copy_dest_format(format.into_bits().into())
            .with_copy_dest_number(self.number.unwrap_or(natural))
            .with_copy_dest_exp_bias(self.exponent_bias)
            .with_copy_dest_swap(self.swap_red_blue)
    }
}

impl Guest {
    /// Copies EDRAM to a reserved texture. It replaces the shaders, and keeps all other state.
    pub fn resolve(&mut self, to: TextureFetch, how: Resolve) {
        let shared_with_tf0 = self.registers.vertex_fetch(0).0;
        self.shaders(RESOLVE_VS, FLAT_PS);
        let corners = self.corners(how.rect.unwrap_or(self.whole()));
        self.bind_vertices(0, corners, 24);

        self.set(how.control(self.registers.get()));
        self.set(how.destination(to));
        self.set_words(index::RB_COPY_DEST_BASE, &[how.address.unwrap_or(to.base_address())]);
        let pitch = RbCopyDestPitch::new().with_copy_dest_pitch(to.pitch());
        self.set(pitch.with_copy_dest_height(to.size()[1]));
        let color = how.clear_color.unwrap_or(0);
        let is_wide = self.registers.color_info(how.source as usize % 4).color_format().is_64bpp();
        let high = if is_wide { color >> 32 } else { color } as u32;
        self.set_words(index::RB_DEPTH_CLEAR, &[how.clear_depth.unwrap_or(0), high, color as u32]);

        self.with(RbModeControl::new().with_edram_mode(EdramMode::Copy), |guest| {
            guest.with(PaClVteCntl::new().with_vtx_xy_fmt(true).with_vtx_z_fmt(true), |guest| {
                guest.with(PaClClipCntl::new().with_clip_disable(true), |guest| {
                    guest.draw(PrimitiveType::RectangleList, 3);
                });
            });
        });
        self.set_words(index::FETCH_CONSTANTS, &shared_with_tf0);
    }

    fn corners(&mut self, rect: Rect) -> u32 {
        if let Some(&address) = self.rectangles.get(&rect) {
            return address;
        }
        let [x, y, width, height] = rect.map(|value| value as f32);
        let (left, top) = (x - 0.5, y - 0.5);
        let address = self.put_floats(&[left, top, left + width, top, left + width, top + height]);
        self.rectangles.insert(rect, address);
        address
    }

    /// Resolves the whole target to a new texture: depth for a depth format, else colour.
    pub fn resolve_new(&mut self, format: TextureFormat) -> TextureFetch {
        let to = self.reserve(texture(self.size[0], self.size[1], format));
        let is_depth = matches!(format.info().encoding, Encoding::Depth | Encoding::DepthFloat);
        let source = if is_depth { Resolve::DEPTH } else { 0 };
        self.resolve(to, Resolve { source, ..Resolve::default() });
        to
    }

    /// Clears the bound targets to raw EDRAM bits (0xAABBGGRR for 8_8_8_8) as the hardware does:
    /// on the back of a resolve.
    pub fn clear(&mut self, color: u64, depth: u32) {
        let scratch = self.reserve(texture(self.size[0], self.size[1], TextureFormat::K8_8_8_8));
        let (clear_color, clear_depth) = (Some(color), Some(depth));
        self.resolve(scratch, Resolve { clear_color, clear_depth, ..Resolve::default() });
    }

    /// Resolves the bound target to the front buffer, and shows that.
    pub fn present(&mut self) {
        self.resolve(self.front, Resolve { swap_red_blue: true, ..Resolve::default() });
        self.swap();
    }

    /// Shows the front buffer, which ends a frame. It replaces `tf0`.
    pub fn swap(&mut self) {
        let [width, height, _] = self.front.size();
        self.bind_texture(0, self.front);
        self.command(Opcode::Swap, &[SWAP_SIGNATURE, self.front.base_address(), width, height]);
    }
}
