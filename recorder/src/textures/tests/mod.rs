//! The cache on a device, without the rest of the recorder. Texels are read back through the views
//! that a draw would get, and compared with the CPU's decoding of guest memory.

mod cache;
mod loads;

use std::sync::Arc;

use xenos_emu_gpu::memory::GuestMemory;
use xenos_emu_gpu::store::StorePort;
use xenos_emu_gpu::texture::{Dimension, Sign, Swizzle, TextureFormat, TextureLayout};
use xenos_emu_gpu::warnings::Warnings;
use xenos_shader_xlate::microcode;
use xenos_submitter::{
    BarrierReason, Binding, BindingKind, Buffer, Device, DeviceOptions, Dispatch, Encoder,
    EncoderOptions, Memory, PipelineCache, PipelineSlot, vk,
};

use super::*;
use crate::Settings;
use crate::helpers::{Recipe, RecipeKind};
use crate::memory::Invalidations;

const BASE: u32 = 0x10_0000;
const MIPS: u32 = 0x60_0000;

const READ_TEXELS: &str = "
    var<immediate> level: u32;
    @group(0) @binding(1) var<storage, read_write> texels: array<vec4<f32>>;
    @compute @workgroup_size(1)
    fn main(@builtin(global_invocation_id) at: vec3<u32>, @builtin(num_workgroups) size: vec3<u32>) {
        texels[(at.z * size.y + at.y) * size.x + at.x] = read(at);
    }";

/// For 2D images, stacks and volumes.
const READERS: [&str; 3] = [
    "@group(0) @binding(0) var image: texture_2d<f32>;
    fn read(at: vec3<u32>) -> vec4<f32> { return textureLoad(image, at.xy, level); }",
    "@group(0) @binding(0) var image: texture_2d_array<f32>;
    fn read(at: vec3<u32>) -> vec4<f32> { return textureLoad(image, at.xy, at.z, level); }",
    "@group(0) @binding(0) var image: texture_3d<f32>;
    fn read(at: vec3<u32>) -> vec4<f32> { return textureLoad(image, at, level); }",
];

struct Rig {
    textures: Textures,
    mirror: Mirror,
    invalidations: Arc<Invalidations>,
    readers: [PipelineSlot; 3],
    gpu: Gpu,
}

impl Rig {
    /// Starts with noise in the first 16 MiB of memory.
    fn new(changes: &[(&str, &str)]) -> Self {
        let mut settings = Settings::default();
        changes.iter().for_each(|(key, value)| settings.set(key, value).unwrap());
        let options = DeviceOptions {
            validate: std::env::var_os("XENOS_VALIDATE").is_some(),
            messages: Some(Arc::new(|message| eprintln!("{message}"))),
            fallbacks: settings.without.clone(),
            ..DeviceOptions::default()
        };
        let device = Device::new(&options).unwrap();
        let encoder = Encoder::new(&device, &EncoderOptions::default()).unwrap();
        let gpu = Gpu::new(encoder, &settings, Warnings::default()).unwrap();
        let (port, invalidations) =
            (StorePort::new(GuestMemory::allocate().unwrap()), Arc::default());
        let mut rig = Self {
            textures: Textures::new(&gpu).unwrap(),
            mirror: Mirror::new(&gpu, port, Arc::clone(&invalidations), Box::new(|_| {})).unwrap(),
            invalidations,
            readers: READERS.map(|source| reader(&device, source)),
            gpu,
        };
        rig.scribble(0, 16 << 20);
        rig
    }

    /// Writes fresh noise, as the guest's CPU would.
    fn scribble(&mut self, address: u32, length: usize) {
        let mut noise = vec![0; length];
        fastrand::Rng::with_seed(u64::from(address) + self.textures.generation()).fill(&mut noise);
        self.mirror.guest().write(address, &noise);
        self.invalidations.add(GuestRange::clamped(address, length as u64));
        self.mirror.notice_cpu_writes();
        self.mirror.take_changes().for_each(|range| self.textures.memory_changed(range));
    }

    fn bind(&mut self, fetch: TextureFetch) -> BoundTexture {
        let binding = TextureBinding::plain(microcode::Dimension::Three);
        self.textures.bind(&mut self.gpu, &mut self.mirror, fetch.words(), binding).unwrap()
    }

    /// Every texel of one level, as a 3D instruction sees it before it filters.
    fn read(&mut self, fetch: TextureFetch, level: u32) -> Vec<[f32; 4]> {
        self.read_as(microcode::Dimension::Three, fetch, level)
    }

    fn read_as(
        &mut self,
        dimension: microcode::Dimension,
        fetch: TextureFetch,
        level: u32,
    ) -> Vec<[f32; 4]> {
        let binding = TextureBinding::plain(dimension);
        let (view, _) =
            self.textures.bind_view(&mut self.gpu, &mut self.mirror, fetch, binding).unwrap();
        let extent = view.image().extent(level);
        let groups = [extent.width, extent.height, extent.depth * view.desc().layers];
        let (bytes, usage) =
            (groups.iter().product::<u32>() * 16, vk::BufferUsageFlags::STORAGE_BUFFER);
        let texels =
            Buffer::new(&self.gpu.device, "texels", bytes.into(), usage, Memory::Device).unwrap();
        self.gpu.encoder.dispatch(Dispatch {
            pipeline: &self.readers[match view.desc().kind {
                vk::ImageViewType::TYPE_2D => 0,
                vk::ImageViewType::TYPE_2D_ARRAY => 1,
                _ => 2,
            }],
            bindings: &[Binding::SampledImage(&view), Binding::WriteBuffer(texels.whole())],
            push: &level.to_ne_bytes(),
            groups,
            reason: BarrierReason::Readback,
        });
        let bytes = self.gpu.encoder.download_buffer(texels.whole()).unwrap();
        assert_eq!(self.gpu.device.validation_messages(), 0);
        bytemuck::pod_collect_to_vec(&bytes)
    }

    /// What each level must hold, by the CPU.
    fn expected(&self, fetch: TextureFetch) -> Vec<(u32, Vec<[f32; 4]>)> {
        let layout = TextureLayout::of(&fetch).unwrap();
        let signed = fetch.signs().map(|sign| sign == Sign::Signed);
        let swizzled = |texel: [f32; 4]| {
            fetch.swizzle().map(|s| s.component().map_or(f32::from(s.is_one()), |c| texel[c]))
        };
        let levels = layout.levels.iter().map(|level| {
            let blocks = layout.read_blocks(level, self.mirror.guest());
            (
                level.index,
                fetch.format().info().texels(level, &blocks, signed).map(swizzled).collect(),
            )
        });
        levels.collect()
    }

    /// Compares every level with the CPU's.
    #[track_caller]
    fn check(&mut self, fetch: TextureFetch) {
        let id = self.bind(fetch).id;
        let host = self.textures.cache.get(id).image.plan.host;
        let tolerance = match host.conversion.store() {
            // Devices round the colours between a block's ends as they like.
            _ if host.compressed => 0.02,
            conversion::ComponentType::Unorm16 | conversion::ComponentType::Snorm16 => 2e-5,
            conversion::ComponentType::Float16 => 5e-4,
            _ => 2e-7,
        };
        for (level, mut expected) in self.expected(fetch) {
            if host.conversion.store() == conversion::ComponentType::FiniteHalves {
                expected
                    .as_flattened_mut()
                    .iter_mut()
                    .for_each(|v| *v = v.clamp(-65504.0, 65504.0));
            }
            assert_close(&self.read(fetch, level), &expected, tolerance, &(level, fetch.fields()));
        }
    }
}

#[track_caller]
fn assert_close(
    read: &[[f32; 4]],
    expected: &[[f32; 4]],
    tolerance: f32,
    what: &dyn std::fmt::Debug,
) {
    assert_eq!(read.len(), expected.len(), "{what:?}");
    let close = |a: f32, b: f32| (a - b).abs() <= tolerance || a == b || (a.is_nan() && b.is_nan());
    for (index, (a, b)) in read.iter().zip(expected).enumerate() {
        assert!((0..4).all(|c| close(a[c], b[c])), "texel {index} is {a:?}, not {b:?}: {what:?}");
    }
}

fn reader(device: &Arc<Device>, source: &'static str) -> PipelineSlot {
    let bindings = vec![BindingKind::SampledImage, BindingKind::StorageBuffer];
    let (slot, promise) = PipelineSlot::new(device, device.helper_layout(&bindings).unwrap());
    let sources = vec![source, READ_TEXELS];
    let recipe =
        Recipe { name: "read", sources, constants: vec![], bindings, kind: RecipeKind::Compute };
    recipe.build(&promise, &PipelineCache::new(device).unwrap()).unwrap();
    slot
}

/// A tiled texture of one level at [`BASE`].
fn texture(format: TextureFormat, dimension: Dimension, size: [u32; 3]) -> TextureFetch {
    TextureFetch::default()
        .with_kind(TextureFetch::TEXTURE)
        .with_format(format)
        .with_dimension(dimension)
        .with_size(size)
        .with_pitch_tiles(size[0].div_ceil(32))
        .with_tiled(true)
        .with_swizzle(Swizzle::IDENTITY)
        .with_base_page(BASE >> 12)
        .with_mip_page(MIPS >> 12)
}

fn image(format: TextureFormat, width: u32, height: u32) -> TextureFetch {
    texture(format, Dimension::D2, [width, height, 1])
}
