//! The end of a frame: the front buffer goes through the gamma ramp into the output image.

use std::time::Duration;

use bytemuck::{Pod, Zeroable};
use xenos_emu_gpu::gamma::GammaRamp;
use xenos_emu_gpu::registers::RegisterFile;
use xenos_emu_gpu::texture::{TextureFetch, TextureFormat};
use xenos_emu_gpu::warnings::Warning;
use xenos_shader_xlate::abi::TextureBinding;
use xenos_shader_xlate::microcode::Dimension;
use xenos_submitter::{
    BarrierReason, Binding, BindingKind, Buffer, Dispatch, Image, ImageDesc, ImageRegion,
    ImageView, Memory, PresentOptions, RenderingEnd, vk,
};

use crate::Result;
use crate::gpu::Gpu;
use crate::helpers::{HelperContext, HelperKey, HelperKind, Recipe, RecipeKind};
use crate::resources::Resources;
use crate::settings::PresentFilter;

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

/// The pass that applies the gamma ramp.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct GammaKey {
    piecewise: u32,
}

impl HelperKey for GammaKey {
    const KIND: HelperKind = HelperKind::Gamma;

    fn recipe(self, _: &HelperContext<'_>) -> Option<Recipe> {
        Some(Recipe {
            name: "gamma ramp",
            sources: vec![include_str!("gamma.wgsl")],
            constants: vec![("PIECEWISE", self.piecewise)],
            bindings: vec![
                BindingKind::SampledImage,
                BindingKind::StorageBuffer,
                BindingKind::StorageImage,
            ],
            kind: RecipeKind::Compute,
        })
    }
}

pub(crate) struct Display {
    ramp: Buffer,
    /// The last frame, once there has been one.
    output: Option<ImageView>,
}

impl Display {
    pub fn new(gpu: &mut Gpu) -> Result<Self> {
        let usage = vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::TRANSFER_DST;
        let size = size_of::<GammaRamp>() as u64;
        let ramp = Buffer::new(&gpu.device, "gamma ramp", size, usage, Memory::Device)?;
        let display = Self { ramp, output: None };
        display.set_ramp(gpu, &GammaRamp::default())?;
        Ok(display)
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
        let output = self.output_of_size(gpu, width, height)?;

        let piecewise = fetch.format().base() == TextureFormat::K2_10_10_10;
        let key = GammaKey { piecewise: piecewise.into() };
        gpu.encoder.dispatch(Dispatch {
            pipeline: &gpu.helpers.get(key)?,
            bindings: &[
                Binding::SampledImage(&front),
                Binding::ReadBuffer(self.ramp.whole()),
                Binding::StorageImage(&output),
            ],
            push: bytemuck::bytes_of(&(scale / front_scale).max(1)),
            groups: [width.div_ceil(GROUP_SIDE), height.div_ceil(GROUP_SIDE), 1],
            reason: BarrierReason::Swap,
        });
        Ok(())
    }

    /// Submits the frame, and sends its picture to the window.
    pub fn present(&self, gpu: &mut Gpu) -> Result<()> {
        let settings = &gpu.settings;
        let options = PresentOptions {
            mode: settings.present_mode,
            filter: match settings.present_filter {
                PresentFilter::Nearest => vk::Filter::NEAREST,
                PresentFilter::Bilinear => vk::Filter::LINEAR,
            },
            interval: Duration::from_secs(1)
                .checked_div(settings.frame_limit.0)
                .unwrap_or_default(),
        };
        match &self.output {
            Some(output) => gpu.encoder.present(output.image(), &options)?,
            None => gpu.encoder.submit()?,
        };
        Ok(())
    }

    fn output_of_size(&mut self, gpu: &Gpu, width: u32, height: u32) -> Result<ImageView> {
        let fits =
            |view: &ImageView| (view.bounds().width(), view.bounds().height()) == (width, height);
        if let Some(output) = self.output.clone().filter(fits) {
            return Ok(output);
        }
        use vk::ImageUsageFlags as Usage;
        let usage = Usage::STORAGE | Usage::SAMPLED | Usage::TRANSFER_SRC;
        let desc = ImageDesc::new("output", vk::Format::R8G8B8A8_UNORM, width, height, usage);
        Ok(self.output.insert(Image::new(&gpu.device, &desc)?.whole_view()?).clone())
    }

    /// Waits for the last frame, and reads it.
    pub fn screenshot(&self, gpu: &mut Gpu) -> Result<Option<Picture>> {
        let Some(output) = &self.output else { return Ok(None) };
        let (image, bounds) = (output.image(), output.bounds());
        let rgba = gpu.encoder.download_image(image, &ImageRegion::level(image, 0))?;
        Ok(Some(Picture { width: bounds.width(), height: bounds.height(), rgba }))
    }
}
