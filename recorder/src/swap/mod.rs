//! The end of a frame: the front buffer goes through the gamma ramp into the output image.

mod passes;

use std::time::Duration;

use xenos_emu_gpu::gamma::GammaRamp;
use xenos_emu_gpu::registers::RegisterFile;
use xenos_emu_gpu::texture::{TextureFetch, TextureFormat};
use xenos_emu_gpu::warnings::Warning;
use xenos_shader_xlate::abi::TextureBinding;
use xenos_shader_xlate::microcode::Dimension;
use xenos_submitter::{
    BarrierReason, Binding, Buffer, Dispatch, ImageView, Memory, PresentOptions, RenderingEnd,
    Scaling, vk,
};

pub(crate) use passes::SwapKey;

use crate::Result;
use crate::gpu::Gpu;
use crate::resources::Resources;
use crate::settings::PresentFilter;
use passes::SwapPass;

const GROUP_SIDE: u32 = 16;
/// The console's scaler reads at most 1920x1080; this leaves room for homebrew and hacks.
const MAX_SIDE: u32 = 4096;

/// A frame as the display would show it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Picture {
    /// Its width in pixels.
    pub width: u32,
    /// Its height in pixels.
    pub height: u32,
    /// Red, green, blue and alpha of each pixel, row by row from the top.
    pub rgba: Vec<u8>,
}

pub(crate) struct Scanout {
    ramp: Buffer,
    /// The last frame, once there has been one.
    output: Option<ImageView>,
}

impl Scanout {
    pub fn new(gpu: &mut Gpu) -> Result<Self> {
        let usage = vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::TRANSFER_DST;
        let size = size_of::<GammaRamp>() as u64;
        let ramp = Buffer::new(&gpu.device, "gamma ramp", size, usage, Memory::Device)?;
        let scanout = Self { ramp, output: None };
        scanout.set_ramp(gpu, &GammaRamp::default())?;
        Ok(scanout)
    }

    pub fn set_ramp(&self, gpu: &mut Gpu, ramp: &GammaRamp) -> Result<()> {
        gpu.encoder.upload(self.ramp.whole())?.copy_from_slice(bytemuck::bytes_of(ramp));
        Ok(())
    }

    /// Shows the texture of fetch constant 0. Without a usable one, the last picture stays.
    pub fn swap(&mut self, resources: &mut Resources, registers: &RegisterFile) -> Result<()> {
        let _span = tracing::trace_span!("swap").entered();
        let Resources { gpu, mirror, textures, .. } = resources;
        gpu.encoder.end_rendering(RenderingEnd::Swap);
        let fetch = TextureFetch::from_words(registers.texture_fetch_words(0));
        let [width, height, _] = fetch.size();
        if !fetch.is_texture() || width.max(height) > MAX_SIDE {
            let text = || format!("a swap has no usable front buffer: {:08X?}", fetch.words());
            gpu.warnings.raise(Warning::BadSwap, text);
            return Ok(());
        }
        let (front, front_scale) =
            textures.bind_view(gpu, mirror, fetch, TextureBinding::plain(Dimension::Two))?;
        let scale = gpu.scale().get();
        let (width, height) = (width * scale, height * scale);
        let output = gpu.encoder.next_picture([width, height])?;

        let piecewise = fetch.format().base() == TextureFormat::K2_10_10_10;
        let pass = if piecewise { SwapPass::PiecewiseRamp } else { SwapPass::TableRamp };
        gpu.encoder.dispatch(Dispatch {
            pipeline: &gpu.helpers.get(pass.key())?,
            bindings: &[
                Binding::SampledImage(&front),
                Binding::ReadBuffer(self.ramp.whole()),
                Binding::StorageImage(&output),
            ],
            push: bytemuck::bytes_of(&(scale / front_scale).max(1)),
            groups: [width.div_ceil(GROUP_SIDE), height.div_ceil(GROUP_SIDE), 1],
            reason: BarrierReason::Swap,
        });
        self.output = Some(output);
        Ok(())
    }

    /// Submits the frame, and sends its picture to the window and the host.
    pub fn present(&self, gpu: &mut Gpu) -> Result<()> {
        let Some(output) = &self.output else { return Ok(gpu.encoder.submit().map(drop)?) };
        let options = PresentOptions {
            mode: gpu.settings.present_mode,
            scaling: scaling(gpu, output)?,
            interval: Duration::from_secs(1)
                .checked_div(gpu.settings.frame_limit.0)
                .unwrap_or_default(),
        };
        gpu.encoder.present(output, options)?;
        Ok(())
    }

    /// Waits for the last frame, and reads it: as it is, or as a window of this size shows it.
    pub fn screenshot(&self, gpu: &mut Gpu, window: Option<[u32; 2]>) -> Result<Option<Picture>> {
        let Some(output) = &self.output else { return Ok(None) };
        let [width, height] = window.unwrap_or([output.bounds().width(), output.bounds().height()]);
        let scaling = window.map(|_| scaling(gpu, output)).transpose()?;
        let rgba = gpu.encoder.screenshot(output, scaling.as_ref().zip(window))?;
        Ok(Some(Picture { width, height, rgba }))
    }
}

/// How the settings would have `output` scaled to a window.
fn scaling(gpu: &mut Gpu, output: &ImageView) -> Result<Scaling> {
    let (filter, passes) = match gpu.settings.present_filter {
        PresentFilter::Nearest => (vk::Filter::NEAREST, [None, None]),
        PresentFilter::Bilinear => (vk::Filter::LINEAR, [None, None]),
        PresentFilter::Fsr => (vk::Filter::LINEAR, [Some(SwapPass::Easu), Some(SwapPass::Rcas)]),
        PresentFilter::Cas => (vk::Filter::LINEAR, [None, Some(SwapPass::Cas)]),
    };
    let [upscale, sharpen] =
        passes.map(|pass| pass.map(|it| gpu.helpers.get(it.key())).transpose());
    let (settings, bounds) = (&gpu.settings, output.bounds());
    let front = [bounds.width(), bounds.height()].map(|side| side / gpu.scale().get());
    Ok(Scaling {
        aspect: Some(settings.display_aspect.of(front, settings.display_size)),
        filter,
        upscale: upscale?,
        sharpen: sharpen?,
        sharpness: settings.present_sharpness.0 as f32 / 100.0,
    })
}
