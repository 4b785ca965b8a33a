//! Targets, shaders, constants and bindings.

use xenos_emu_gpu::pm4::Opcode;
use xenos_emu_gpu::registers::*;
use xenos_emu_gpu::texture::TextureFetch;
use xenos_emu_gpu::types::*;

use super::{Guest, Rect};
use crate::stream::big_endian;
use crate::{Microcode, assemble};

/// A colour and a depth target in EDRAM.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    size: [u32; 2],
    msaa: MsaaSamples,
    color: RbColorInfo,
    depth: RbDepthInfo,
}

impl Target {
    /// 8_8_8_8 colour at tile 0 and 24_8 depth at tile 1024, without multisampling.
    pub fn new(width: u32, height: u32) -> Self {
        let depth = RbDepthInfo::new().with_depth_base(1024);
        Self { size: [width, height], msaa: MsaaSamples::X1, color: RbColorInfo::new(), depth }
    }

    /// With colour at another tile, in another format.
    pub fn color(self, tile: u32, format: ColorTargetFormat) -> Self {
        Self { color: self.color.with_color_base(tile).with_color_format(format), ..self }
    }

    /// With depth at another tile, in another format.
    pub fn depth(self, tile: u32, format: DepthTargetFormat) -> Self {
        Self { depth: self.depth.with_depth_base(tile).with_depth_format(format), ..self }
    }

    /// With multisampling.
    pub fn msaa(self, msaa: MsaaSamples) -> Self {
        Self { msaa, ..self }
    }

    /// With colours multiplied by two to this power.
    pub fn exponent_bias(self, bias: i32) -> Self {
        Self { color: self.color.with_color_exp_bias(bias), ..self }
    }
}

/// Adds the source and the destination under these factors, in colour and in alpha.
pub fn blend(source: BlendFactor, destination: BlendFactor) -> RbBlendControl {
    RbBlendControl::new()
        .with_color_srcblend(source)
        .with_color_destblend(destination)
        .with_alpha_srcblend(source)
        .with_alpha_destblend(destination)
}

/// Tests depth with `function`, and writes it.
pub fn depth_test(function: CompareFunction) -> RbDepthControl {
    RbDepthControl::new().with_z_enable(true).with_z_write_enable(true).with_zfunc(function)
}

#[track_caller]
fn assembled(stage: ShaderStage, text: &str) -> Microcode {
    match assemble(text) {
        Ok(microcode) => microcode,
        Err(error) => panic!("{stage:?} shader, {error}"),
    }
}

impl Guest {
    pub(super) fn set_defaults(&mut self) {
        let opaque = blend(BlendFactor::One, BlendFactor::Zero);
        self.set(opaque);
        self.set_words(index::RB_BLENDCONTROL1, &[opaque.into(); 3]);
        self.set(RbColorMask::new().with_target0(0xF));
        self.set(RbColorControl::new().with_alpha_func(CompareFunction::Always));
        self.set(RbModeControl::new().with_edram_mode(EdramMode::ColorDepth));
        self.set(PaScScreenScissorBr::new().with_br_x(8192).with_br_y(8192));
        self.set(PaScAaMask::new().with_mask(0xFFFF));
        self.set(VgtMaxVtxIndx::new().with_max_indx(0xFF_FFFF));
        self.set(VgtMultiPrimIbResetIndx::new().with_reset_indx(0xFFFF));
        self.set(PaClClipCntl::new().with_dx_clip_space_def(true));
        self.set(PaSuScModeCntl::new().with_vtx_window_offset_enable(true));
        self.set(PaSuVtxCntl::new().with_round_mode(2));
        self.set(PaSuLineCntl::new().with_width(8));
        self.set(PaSuPointSize::new().with_width(8).with_height(8));
        self.set(PaSuPointMinMax::new().with_max_size(0x800));
        self.set(SqContextMisc::new().with_sc_sample_cntl(SampleControl::CentersOnly));
        self.set_words(index::SQ_VS_CONST, &[0xFF000, 0xFF100]);
        self.set_words(index::DC_LUT_WRITE_EN_MASK, &[7]);
        self.set(
            PaClVteCntl::new()
                .with_vport_x_scale_ena(true)
                .with_vport_x_offset_ena(true)
                .with_vport_y_scale_ena(true)
                .with_vport_y_offset_ena(true)
                .with_vport_z_scale_ena(true)
                .with_vport_z_offset_ena(true)
                .with_vtx_w0_fmt(true),
        );
    }

    /// Binds a target, with a viewport and a scissor that cover it.
    pub fn target(&mut self, target: Target) {
        let [width, height] = target.size;
        let tile_width = if target.msaa == MsaaSamples::X4 { 40 } else { 80 };
        let surface = RbSurfaceInfo::new()
            .with_surface_pitch(width.next_multiple_of(tile_width))
            .with_msaa_samples(target.msaa);
        self.size = target.size;
        self.set(surface);
        self.set(target.color);
        self.set(target.depth);
        self.viewport([0, 0, width, height]);
        self.scissor([0, 0, width, height]);
    }

    /// Binds colour target `slot`, 0 to 3, and enables writes to it.
    pub fn color_target(&mut self, slot: usize, tile: u32, format: ColorTargetFormat) {
        use index::{RB_COLOR_INFO, RB_COLOR1_INFO, RB_COLOR2_INFO, RB_COLOR3_INFO};
        let register = [RB_COLOR_INFO, RB_COLOR1_INFO, RB_COLOR2_INFO, RB_COLOR3_INFO][slot];
        let info = RbColorInfo::new().with_color_base(tile).with_color_format(format);
        self.set_words(register, &[info.into()]);
        self.update(|mask: RbColorMask| (mask.into_bits() | 0xF << (4 * slot)).into());
    }

    /// The whole of the bound target.
    pub fn whole(&self) -> Rect {
        [0, 0, self.size[0], self.size[1]]
    }

    /// Sets the viewport, with depth from 0 to 1.
    pub fn viewport(&mut self, rect: Rect) {
        let [x, y, width, height] = rect.map(|value| value as f32);
        let (across, down) = (width / 2.0, height / 2.0);
        self.set_floats(
            index::PA_CL_VPORT_XSCALE,
            &[across, x + across, -down, y + down, 1.0, 0.0],
        );
    }

    /// Sets the window scissor.
    pub fn scissor(&mut self, [x, y, width, height]: Rect) {
        self.set(PaScWindowScissorTl::new().with_tl_x(x).with_tl_y(y));
        self.set(PaScWindowScissorBr::new().with_br_x(x + width).with_br_y(y + height));
    }

    /// Assembles and loads a vertex and a pixel shader, and sets `SQ_PROGRAM_CNTL` to suit them.
    #[track_caller]
    pub fn shaders(&mut self, vertex: &str, pixel: &str) {
        let vertex = self.load_shader(ShaderStage::Vertex, vertex);
        let pixel = self.load_shader(ShaderStage::Pixel, pixel);
        self.describe_program(&vertex, &pixel);
    }

    /// The same, with the microcode in the packets and not in memory.
    #[track_caller]
    pub fn immediate_shaders(&mut self, vertex: &str, pixel: &str) {
        let vertex = self.load_immediate(ShaderStage::Vertex, vertex);
        let pixel = self.load_immediate(ShaderStage::Pixel, pixel);
        self.describe_program(&vertex, &pixel);
    }

    fn describe_program(&mut self, vertex: &Microcode, pixel: &Microcode) {
        let exports =
            if vertex.point_size { VertexExportMode::Sprite } else { VertexExportMode::Position };
        self.update(|control: SqProgramCntl| {
            control
                .with_vs_num_reg(vertex.registers - 1)
                .with_ps_num_reg(pixel.registers.max(vertex.interpolators) - 1)
                .with_vs_export_count(vertex.interpolators.saturating_sub(1))
                .with_vs_export_mode(exports)
                .with_ps_export_mode(2 | u32::from(pixel.depth))
        });
    }

    #[track_caller]
    fn load_shader(&mut self, stage: ShaderStage, text: &str) -> Microcode {
        if !self.shaders.contains_key(text) {
            let microcode = assembled(stage, text);
            let address = self.put(&big_endian(&microcode.words));
            self.shaders.insert(text.into(), (address, microcode));
        }
        let (address, microcode) = self.shaders[text].clone();
        if self.loaded[stage as usize] != address {
            self.loaded[stage as usize] = address;
            self.command(Opcode::ImLoad, &[address | stage as u32, microcode.words.len() as u32]);
        }
        microcode
    }

    #[track_caller]
    fn load_immediate(&mut self, stage: ShaderStage, text: &str) -> Microcode {
        let microcode = assembled(stage, text);
        let header = [stage as u32, microcode.words.len() as u32];
        self.command(Opcode::ImLoadImmediate, &[&header, &microcode.words[..]].concat());
        self.loaded[stage as usize] = 0;
        microcode
    }

    /// Gives pixel shaders their position in this register, or stops doing so.
    pub fn pixel_position(&mut self, register: Option<u32>) {
        self.update(|control: SqProgramCntl| control.with_param_gen(register.is_some()));
        self.update(|misc: SqContextMisc| misc.with_param_gen_pos(register.unwrap_or(0)));
    }

    /// Sets the vertex shader's float constants from `c[first]` on.
    pub fn vs_constants(&mut self, first: u32, rows: &[[f32; 4]]) {
        self.set_floats(index::FLOAT_CONSTANTS + 4 * first, rows.as_flattened());
    }

    /// Sets the pixel shader's float constants from `c[first]` on.
    pub fn ps_constants(&mut self, first: u32, rows: &[[f32; 4]]) {
        self.vs_constants(256 + first, rows);
    }

    /// Sets `b[number]`.
    pub fn bool_constant(&mut self, number: u32, value: bool) {
        let (register, bit) = (index::BOOL_CONSTANTS + number / 32, number % 32);
        let others = self.registers.word(register) & !(1 << bit);
        self.set_words(register, &[others | u32::from(value) << bit]);
    }

    /// Sets `i[number]`.
    pub fn loop_constant(&mut self, number: u32, count: u32, start: u32, step: i32) {
        let constant = LoopConstant::new().with_count(count).with_start(start).with_step(step);
        self.set_words(index::LOOP_CONSTANTS + number, &[constant.into()]);
    }

    /// Sets `tf[slot]`, which overlaps three vertex slots.
    pub fn bind_texture(&mut self, slot: u32, texture: TextureFetch) {
        self.set_words(index::FETCH_CONSTANTS + 6 * slot, &texture.words());
    }

    /// Points `vf[slot]` at `size` bytes of big-endian words.
    pub fn bind_vertices(&mut self, slot: u32, address: u32, size: u32) {
        let words = [address | FetchConstantType::Vertex as u32, size | Endian::Swap8In32 as u32];
        self.set_words(index::FETCH_CONSTANTS + 2 * slot, &words);
    }

    /// Stores vertices of `N` floats, points `vf[slot]` at them, and returns their address.
    pub fn vertices<const N: usize>(&mut self, slot: u32, rows: &[[f32; N]]) -> u32 {
        let address = self.put_floats(rows.as_flattened());
        self.bind_vertices(slot, address, size_of_val(rows) as u32);
        address
    }
}
