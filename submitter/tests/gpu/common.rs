//! A device, an encoder and a few pipelines. `XENOS_VALIDATE` turns validation on.

use std::sync::Arc;

use naga::back::spv;
use naga::valid::{self, ValidationFlags, Validator};
pub use xenos_submitter::*;

pub const SIDE: u32 = 8;
pub const ALL: Rect = Rect::new(0, 0, SIDE, SIDE);
pub const COLOR: vk::Format = vk::Format::R8G8B8A8_UNORM;
pub const DEPTH: vk::Format = vk::Format::D32_SFLOAT_S8_UINT;
pub const RED: [u8; 4] = [255, 0, 0, 255];
pub const GREEN: [u8; 4] = [0, 255, 0, 255];
pub const BLUE: [u8; 4] = [0, 0, 255, 255];
pub const SHARED: &[BindingKind] = &[BindingKind::DynamicUniformBuffer];

pub fn device_options() -> DeviceOptions {
    DeviceOptions {
        validate: std::env::var_os("XENOS_VALIDATE").is_some(),
        messages: Some(Arc::new(|message| eprintln!("{message}"))),
        ..DeviceOptions::default()
    }
}

/// A module from [`compile`].
pub fn code(words: &[u32]) -> ShaderCode<'_> {
    // SAFETY: naga has validated it, and its bindings are those of the tests' layouts.
    unsafe { ShaderCode::new(words) }
}

pub fn output(depth_format: vk::Format) -> OutputDesc {
    let mut output = OutputDesc { depth_format, ..OutputDesc::default() };
    output.colors[0] = ColorTarget::opaque(COLOR);
    output
}

pub fn compile(stage: naga::ShaderStage, entry: &str) -> Vec<u32> {
    let mut module = naga::front::wgsl::parse_str(include_str!("shaders.wgsl")).unwrap();
    module.entry_points.retain(|it| it.name == entry);
    module.entry_points[0].name = "main".into();
    let checks = ValidationFlags::all() - ValidationFlags::BINDINGS;
    let info = Validator::new(checks, valid::Capabilities::all()).validate(&module).unwrap();
    let options = spv::Options { flags: spv::WriterFlags::empty(), ..Default::default() };
    let only = spv::PipelineOptions { shader_stage: stage, entry_point: "main".into() };
    spv::write_vec(&module, &info, &options, Some(&only)).unwrap()
}

pub fn float(color: [u8; 4]) -> [f32; 4] {
    color.map(|it| f32::from(it) / 255.0)
}

pub fn paint(color: [u8; 4]) -> ClearValue {
    ClearValue::Float(float(color))
}

/// The push constants of the graphics shaders.
pub fn parameters(color: [u8; 4], depth: f32) -> [u8; 32] {
    bytemuck::cast([float(color), [depth; 4]])
}

/// Checks, once everything else is dropped, that nothing leaked and validation was silent.
pub struct Audit(pub Probe);

impl Drop for Audit {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            assert_eq!(self.0.live_objects(), 0, "objects leaked");
            assert_eq!(self.0.validation_messages(), 0, "validation complained");
        }
    }
}

pub struct Gpu {
    pub encoder: Encoder,
    pub cache: PipelineCache,
    pub device: Arc<Device>,
    pub audit: Audit,
}

/// Runs a test threaded with every capability, and in line with descriptor sets.
pub fn both_ways(test: impl Fn(&mut Gpu) -> Result<()>) {
    for inline in [false, true] {
        let fallbacks = if inline {
            vec![Fallback::PushDescriptors, Fallback::BindlessTextures]
        } else {
            Vec::new()
        };
        let device = DeviceOptions { fallbacks, ..device_options() };
        test(&mut Gpu::new(&device, &EncoderOptions { inline, ..Default::default() }).unwrap())
            .unwrap();
    }
}

impl Gpu {
    pub fn new(options: &DeviceOptions, encoder: &EncoderOptions) -> Result<Self> {
        let audit = Audit(options.probe.clone());
        let device = Device::new(options)?;
        let (encoder, cache) = (Encoder::new(&device, encoder)?, PipelineCache::new(&device)?);
        Ok(Self { encoder, cache, device, audit })
    }

    pub fn image(&self, format: vk::Format) -> Result<ImageView> {
        use vk::ImageUsageFlags as Usage;
        let usage = match format {
            DEPTH => Usage::DEPTH_STENCIL_ATTACHMENT,
            _ => Usage::COLOR_ATTACHMENT | Usage::SAMPLED,
        };
        let usage = usage | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        Image::new(&self.device, &ImageDesc::new("test", format, SIDE, SIDE, usage))?.whole_view()
    }

    pub fn buffer(&mut self, words: &[u32]) -> Result<Buffer> {
        let usage = vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::INDEX_BUFFER;
        let buffer =
            Buffer::new(&self.device, "test", size_of_val(words) as u64, usage, Memory::Device)?;
        self.encoder.upload(buffer.whole())?.copy_from_slice(bytemuck::cast_slice(words));
        Ok(buffer)
    }

    pub fn words(&mut self, buffer: &Buffer) -> Result<Vec<u32>> {
        Ok(bytemuck::pod_collect_to_vec(&self.encoder.download_buffer(buffer.whole())?))
    }

    /// The pixels of the first row.
    pub fn row(&mut self, view: &ImageView) -> Result<Vec<[u8; 4]>> {
        let bytes =
            self.encoder.download_image(view.image(), &ImageRegion::level(view.image(), 0))?;
        Ok(bytemuck::pod_collect_to_vec(&bytes[..SIDE as usize * 4]))
    }

    pub fn build(&self, promise: PipelinePromise, fragment: &str, depth: vk::Format) -> Result<()> {
        let vertex = compile(naga::ShaderStage::Vertex, "cover");
        let fragment = compile(naga::ShaderStage::Fragment, fragment);
        let desc = GraphicsDesc::new(code(&vertex), code(&fragment), output(depth));
        promise.build_graphics(&self.cache, "test", &desc)
    }

    pub fn slot(&self) -> Result<(PipelineSlot, PipelinePromise)> {
        Ok(PipelineSlot::new(&self.device, self.device.draw_layout(SHARED)?))
    }

    pub fn solid(&self, depth: vk::Format) -> Result<PipelineSlot> {
        let (slot, promise) = self.slot()?;
        self.build(promise, "solid", depth).map(|()| slot)
    }

    pub fn compute(&self, entry: &str, bindings: &[BindingKind]) -> Result<PipelineSlot> {
        let (slot, promise) = PipelineSlot::new(&self.device, self.device.helper_layout(bindings)?);
        let words = compile(naga::ShaderStage::Compute, entry);
        promise.build_compute(&self.cache, entry, code(&words)).map(|()| slot)
    }

    pub fn begin(&mut self, color: &ImageView, depth: Option<&ImageView>) {
        let attachments = Attachments { depth, ..Attachments::only(color) };
        self.encoder.begin_rendering(&attachments, RenderingEnd::TargetsChanged);
        self.encoder.set_viewport(ALL.viewport());
    }

    /// Draws one column of pixels.
    pub fn column(&mut self, pipeline: &PipelineSlot, x: u32, color: [u8; 4], depth: f32) {
        let rect = Rect::new(x, 0, 1, SIDE);
        self.encoder.cover(rect);
        self.encoder.set_scissor(rect);
        self.encoder.bind_pipeline(pipeline);
        self.encoder.push_constants(&parameters(color, depth));
        self.encoder.draw(3, 0);
    }

    /// Submits, waits, and returns the totals.
    pub fn totals(&mut self) -> Result<Totals> {
        let (sender, receiver) = std::sync::mpsc::channel();
        self.encoder.on_complete(move |totals| sender.send(*totals).unwrap());
        self.encoder.finish().map(|()| receiver.try_recv().unwrap())
    }
}

/// What a textured draw needs.
pub struct Textured {
    pub pipeline: PipelineSlot,
    pub table: TextureTable,
    pub ring: Ring,
    pub set: DescriptorSet,
}

impl Textured {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let (pipeline, promise) = gpu.slot()?;
        let is_bindless = gpu.device.capabilities().bindless_textures;
        gpu.build(
            promise,
            if is_bindless { "bindless" } else { "textured" },
            vk::Format::UNDEFINED,
        )?;
        let usage = vk::BufferUsageFlags::UNIFORM_BUFFER;
        let ring = Ring::new(&gpu.device, "constants", 8192, usage, Memory::Cached)?;
        let window = Binding::DynamicUniformBuffer(ring.buffer().range(0, 16));
        let set = DescriptorSet::new(&gpu.device, &[window])?;
        let mut table = TextureTable::new(&gpu.device)?;
        table.add_sampler(Sampler::new(&gpu.device, &Default::default())?);
        Ok(Self { pipeline, table, ring, set })
    }

    /// The view's number, and its handle.
    pub fn texture(&mut self, view: &ImageView) -> Result<(u32, TextureHandle)> {
        let view = self.table.add_view(view.clone())?;
        Ok((view, self.table.combine(view, 0)?))
    }

    /// Draws a column whose red and green are the textures' red.
    pub fn column(
        &mut self,
        gpu: &mut Gpu,
        target: &ImageView,
        x: u32,
        views: [&ImageView; 2],
        blue: u8,
    ) -> Result<()> {
        let added = [self.texture(views[0])?, self.texture(views[1])?];
        let textures = added.map(|(_, handle)| handle);
        let tint = [textures[0].0 as f32, textures[1].0 as f32, f32::from(blue) / 255.0, 0.0];
        let offset = self.ring.push(&mut gpu.encoder, bytemuck::bytes_of(&tint), 256)?;
        if gpu.encoder.rendering().is_none() {
            gpu.begin(target, None);
        }
        gpu.encoder.bind_pipeline(&self.pipeline);
        gpu.encoder.bind_set(&self.set, offset as u32);
        views.iter().for_each(|view| _ = gpu.encoder.sample(view.image()));
        gpu.encoder.bind_textures(&self.table, [&[], &textures]);
        gpu.column(&self.pipeline, x, RED, 0.0);
        added.iter().for_each(|&(view, _)| self.table.remove_view(view));
        Ok(())
    }
}
