//! The host's side of a cached texture: the choice of an image, and its views.

use xenos_emu_gpu::texture::{Dimension, Swizzle};
use xenos_shader_xlate::abi::TextureShape;
use xenos_submitter::vk::{self, FormatFeatureFlags as Features, ImageUsageFlags as Usage};
use xenos_submitter::{
    BarrierReason, ClearValue, Device, Image, ImageDesc, ImageView, TexelBlock, TextureTable,
    ViewDesc,
};

use super::StorageView;
use super::host_format::{HostFormat, Needs};
use super::source::Source;
use crate::Result;
use crate::gpu::Gpu;

/// The most that one level of a texture may take on the host.
pub(super) const MAX_IMAGE_BYTES: u64 = 1 << 30;

/// How texels reach an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Filling {
    /// Compute writes them through a view.
    View(StorageView),
    /// Compute writes them to a buffer, which is copied: for formats that have no such view.
    Copy,
    /// They are not the guest's, and are written once.
    Once,
}

/// An image, before it is made.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    pub host: HostFormat,
    pub dimension: Dimension,
    /// Host texels across and down, and slices or layers.
    pub size: [u32; 3],
    pub levels: u32,
    /// Host texels for each of the guest's, across and down.
    pub scale: u32,
    pub filling: Filling,
    pub filterable: bool,
}

impl Plan {
    /// An image whose texels are not the guest's.
    pub fn filled_once(
        device: &Device,
        host: HostFormat,
        dimension: Dimension,
        size: [u32; 3],
        levels: u32,
    ) -> Self {
        let features = device.format_features(host.format);
        let filterable = features.contains(Features::SAMPLED_IMAGE_FILTER_LINEAR);
        Self { host, dimension, size, levels, scale: 1, filling: Filling::Once, filterable }
    }

    /// The best image that the device can make for a guest texture. One that would be too large
    /// when scaled keeps the guest's resolution.
    pub fn choose(gpu: &Gpu, source: &Source) -> Option<Self> {
        let scaled = source.contents.scaled.then_some(gpu.scale().get());
        scaled.into_iter().chain([1]).find_map(|scale| Self::at_scale(&gpu.device, source, scale))
    }

    fn at_scale(device: &Device, source: &Source, scale: u32) -> Option<Self> {
        let [width, height, depth] = source.size();
        let size = [width * scale, height * scale, depth];
        let levels = source.levels.last()?.level.index + 1;
        let exact = source.key.needs.exact || source.contents.beyond_half;
        let needs = Needs { exact, ..source.key.needs };
        let plans = || {
            HostFormat::candidates(source.key.storage.format(), needs).filter_map(|host| {
                let plan = Self::filled_once(device, host, source.dimension(), size, levels);
                let fillings = storage_view(device, host)
                    .map(Filling::View)
                    .into_iter()
                    .chain([Filling::Copy]);
                fillings.map(|filling| Self { scale, filling, ..plan }).find(|it| it.fits(device))
            })
        };
        plans().find(|plan| plan.filterable).or_else(|| plans().next())
    }

    /// Whether the device can make the image, and fill it in the planned way.
    pub fn fits(&self, device: &Device) -> bool {
        let [width, height, depth] = self.size;
        let block = TexelBlock::of(self.host.format);
        block.is_some_and(|b| b.size_of(vk::Extent3D { width, height, depth }) <= MAX_IMAGE_BYTES)
            && device.format_features(self.host.format).contains(Features::SAMPLED_IMAGE)
            && device.supports_image(&self.desc("", &[self.written_format()]))
    }

    /// The view that compute writes through, if it does.
    pub fn storage_view(&self) -> Option<StorageView> {
        match self.filling {
            Filling::View(view) => Some(view),
            Filling::Copy | Filling::Once => None,
        }
    }

    fn written_format(&self) -> vk::Format {
        self.storage_view().map_or(self.host.format, |it| it.format(self.host.conversion.bytes()))
    }

    pub fn is_volume(&self) -> bool {
        self.dimension == Dimension::D3
    }

    fn desc<'a>(&self, name: &'a str, written: &'a [vk::Format]) -> ImageDesc<'a> {
        let [width, height, depth] = self.size;
        let (kind, depth, layers) = match self.is_volume() {
            true => (vk::ImageType::TYPE_3D, depth, 1),
            false => (vk::ImageType::TYPE_2D, 1, depth),
        };
        let (writes, view_formats) = match self.filling {
            Filling::View(_) => (Usage::STORAGE, written),
            Filling::Copy | Filling::Once => (Usage::TRANSFER_DST, &[][..]),
        };
        ImageDesc {
            kind,
            extent: vk::Extent3D { width, height, depth },
            levels: self.levels,
            layers,
            cube: self.dimension == Dimension::Cube,
            view_formats,
            ..ImageDesc::new(name, self.host.format, width, height, Usage::SAMPLED | writes)
        }
    }
}

/// One of raw bits needs the fewest pipelines, so it is taken wherever it costs nothing.
fn storage_view(device: &Device, host: HostFormat) -> Option<StorageView> {
    use vk::Format as F;
    let can = device.capabilities();
    let view = match can.view_reinterpretation {
        true => StorageView::RAW,
        false => StorageView::of_own(host.format)?,
    };
    let format = view.format(host.conversion.bytes());
    let is_basic =
        [F::R32_UINT, F::R32G32B32A32_UINT, F::R8G8B8A8_UNORM, F::R32_SFLOAT].contains(&format);
    let is_writable = device.format_features(format).contains(Features::STORAGE_IMAGE);
    (!host.compressed && is_writable && (is_basic || can.extended_storage_formats)).then_some(view)
}

pub(super) struct HostImage {
    pub plan: Plan,
    image: Image,
    /// Each with its number in the table.
    sampled: Vec<((TextureShape, [Swizzle; 4]), u32)>,
    /// By level.
    storage: Vec<Option<ImageView>>,
}

impl HostImage {
    pub fn new(gpu: &Gpu, plan: Plan, name: &str) -> Result<Self> {
        let image = Image::new(&gpu.device, &plan.desc(name, &[plan.written_format()]))?;
        Ok(Self { plan, image, sampled: Vec::new(), storage: vec![None; plan.levels as usize] })
    }

    /// One texel of zeros and ones: a volume, or a cube, whose layers serve every other shape.
    pub fn null(gpu: &mut Gpu, volume: bool, ones: [bool; 4]) -> Result<Self> {
        let (dimension, depth) = if volume { (Dimension::D3, 1) } else { (Dimension::Cube, 6) };
        let host = HostFormat::plain(vk::Format::R8G8B8A8_UNORM, [0, 1, 2, 3]);
        let plan = Plan::filled_once(&gpu.device, host, dimension, [1, 1, depth], 1);
        let null = Self::new(gpu, plan, "null texture")?;
        let value = ClearValue::Float(ones.map(f32::from));
        gpu.encoder.fill_image(&null.image, value, BarrierReason::TextureLoad);
        Ok(null)
    }

    #[inline]
    pub fn image(&self) -> &Image {
        &self.image
    }

    pub fn sampled_views(&self) -> impl Iterator<Item = u32> {
        self.sampled.iter().map(|view| view.1)
    }

    pub fn sampled_view(
        &mut self,
        table: &mut TextureTable,
        shape: TextureShape,
        swizzle: [Swizzle; 4],
    ) -> Result<u32> {
        if let Some(&(_, view)) = self.sampled.iter().find(|view| view.0 == (shape, swizzle)) {
            return Ok(view);
        }
        use vk::ComponentSwizzle as From;
        let [r, g, b, a] = swizzle.map(|source| match source.component() {
            Some(c) => [From::R, From::G, From::B, From::A][self.plan.host.channels[c] as usize],
            None if source.is_one() => From::ONE,
            None => From::ZERO,
        });
        let whole = self.image.view_desc();
        let (kind, layers) = match shape {
            TextureShape::Flat | TextureShape::Folded => (vk::ImageViewType::TYPE_2D, 1),
            TextureShape::Layered => (vk::ImageViewType::TYPE_2D_ARRAY, whole.layers),
            TextureShape::Volume | TextureShape::Cube => (whole.kind, whole.layers),
        };
        let (mapping, usage) = (vk::ComponentMapping { r, g, b, a }, Usage::SAMPLED);
        let view = self.image.view(&ViewDesc { kind, layers, swizzle: mapping, usage, ..whole })?;
        let view = table.add_view(view)?;
        self.sampled.push(((shape, swizzle), view));
        Ok(view)
    }

    /// Every layer of one level, to write. The plan must be [`Filling::View`].
    pub fn storage_view(&mut self, level: u32) -> Result<&ImageView> {
        let desc = ViewDesc {
            kind: match self.plan.is_volume() {
                true => vk::ImageViewType::TYPE_3D,
                false => vk::ImageViewType::TYPE_2D_ARRAY,
            },
            format: self.plan.written_format(),
            first_level: level,
            levels: 1,
            usage: Usage::STORAGE,
            ..self.image.view_desc()
        };
        match &mut self.storage[level as usize] {
            Some(view) => Ok(view),
            vacant => Ok(vacant.insert(self.image.view(&desc)?)),
        }
    }
}
