//! Images and their views.

use std::sync::Arc;

use ash::vk;

use crate::device::{Backing, Garbage, Owned};
use crate::error::During;
use crate::timeline::lock;
use crate::{Device, Error, Fault, Rect, Result, SamplePattern, format};

/// What an [`Image`] is to be.
#[derive(Clone, Copy, Debug)]
pub struct ImageDesc<'a> {
    /// Its name in debuggers.
    pub name: &'a str,
    /// 2D or 3D.
    pub kind: vk::ImageType,
    /// Its format.
    pub format: vk::Format,
    /// The size of level 0.
    pub extent: vk::Extent3D,
    /// The number of mip levels.
    pub levels: u32,
    /// The number of layers; 6 for a cube.
    pub layers: u32,
    /// The samples of a pixel.
    pub samples: vk::SampleCountFlags,
    /// That of every draw to a depth image, if it has one. Its compression may depend on it.
    pub sample_pattern: Option<&'static SamplePattern>,
    /// Every use of the image and of its views. Copies need the transfer uses.
    pub usage: vk::ImageUsageFlags,
    /// Whether it will have cube views.
    pub cube: bool,
    /// The other formats that its views will have. With any, a use needs only one of the formats
    /// to support it, and a plain format shows a compressed image's blocks as texels.
    pub view_formats: &'a [vk::Format],
}

impl<'a> ImageDesc<'a> {
    /// A 2D image with one level, layer and sample.
    pub fn new(
        name: &'a str,
        format: vk::Format,
        width: u32,
        height: u32,
        usage: vk::ImageUsageFlags,
    ) -> Self {
        Self {
            name,
            kind: vk::ImageType::TYPE_2D,
            format,
            extent: vk::Extent3D { width, height, depth: 1 },
            levels: 1,
            layers: 1,
            samples: vk::SampleCountFlags::TYPE_1,
            sample_pattern: None,
            usage,
            cube: false,
            view_formats: &[],
        }
    }

    fn flags(&self) -> vk::ImageCreateFlags {
        use vk::ImageCreateFlags as Flags;
        let mut flags = if self.cube { Flags::CUBE_COMPATIBLE } else { Flags::empty() };
        if self.view_formats.iter().any(|&other| other != self.format) {
            flags |= Flags::MUTABLE_FORMAT | Flags::EXTENDED_USAGE;
        }
        if self.sample_pattern.is_some() {
            flags |= Flags::SAMPLE_LOCATIONS_COMPATIBLE_DEPTH_EXT;
        }
        let plain_view = self.view_formats.iter().any(|&other| !format::is_compressed(other));
        if format::is_compressed(self.format) && plain_view {
            flags |= Flags::BLOCK_TEXEL_VIEW_COMPATIBLE;
        }
        flags
    }

    /// Whether the shape is one that Vulkan allows on any device.
    fn is_well_formed(&self) -> bool {
        let vk::Extent3D { width, height, depth } = self.extent;
        width.min(height).min(depth).min(self.levels).min(self.layers) > 0
            && self.levels <= width.max(height).max(depth).ilog2() + 1
            && (!self.cube || (width == height && self.layers >= 6))
    }
}

impl Device {
    /// Whether such an image can be made, memory permitting.
    pub fn supports_image(&self, desc: &ImageDesc<'_>) -> bool {
        if !desc.is_well_formed() || self.format_features(desc.format).is_empty() {
            return false;
        }
        // SAFETY: the physical device is the instance's.
        let limits = unsafe {
            self.instance().get_physical_device_image_format_properties(
                self.physical(),
                desc.format,
                desc.kind,
                vk::ImageTiling::OPTIMAL,
                desc.usage,
                desc.flags(),
            )
        };
        limits.is_ok_and(|limits| {
            desc.extent.width <= limits.max_extent.width
                && desc.extent.height <= limits.max_extent.height
                && desc.extent.depth <= limits.max_extent.depth
                && desc.levels <= limits.max_mip_levels
                && desc.layers <= limits.max_array_layers
                && limits.sample_counts.contains(desc.samples)
        })
    }
}

/// What hazard tracking knows of an image.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ImageKey {
    pub raw: vk::Image,
    pub id: u64,
    /// Small, and used again once the image is destroyed.
    pub index: u32,
    pub aspects: vk::ImageAspectFlags,
    pub sample_pattern: Option<&'static SamplePattern>,
}

/// An image. The encoder keeps its layout.
#[derive(Clone)]
pub struct Image {
    pub(crate) key: ImageKey,
    parts: Arc<Parts>,
}

struct Parts {
    image: Owned<vk::Image>,
    backing: Backing,
    index: u32,
    desc: ImageDesc<'static>,
    /// Its views are named after it.
    name: Box<str>,
}

impl Drop for Parts {
    fn drop(&mut self) {
        self.image.device.retire(Garbage::ImageIndex(self.index));
    }
}

impl Image {
    /// Makes an image whose contents are undefined, or answers [`Error::Unsupported`].
    pub fn new(device: &Arc<Device>, desc: &ImageDesc<'_>) -> Result<Self> {
        if !device.supports_image(desc) {
            return Err(Error::Unsupported(format!("the image {desc:?}")));
        }
        let image = Self::create(device, desc)?;
        device.set_name(image.raw, desc.name);
        let backing = Backing::for_image(device, image.raw)?;
        let (block, offset) = backing.place();
        // SAFETY: the memory meets the image's requirements.
        unsafe { device.raw().bind_image_memory(image.raw, block, offset) }
            .during("binding an image's memory")?;
        let index = lock(&device.image_indices).take();
        let aspects = format::aspects(desc.format);
        let (id, sample_pattern) = (super::unique_id(), desc.sample_pattern);
        let key = ImageKey { raw: image.raw, id, index, aspects, sample_pattern };
        let name = desc.name.into();
        let desc = ImageDesc { name: "", view_formats: &[], ..*desc };
        Ok(Self { key, parts: Arc::new(Parts { image, backing, index, desc, name }) })
    }

    fn create(device: &Arc<Device>, desc: &ImageDesc<'_>) -> Result<Owned<vk::Image>> {
        // Naming the formats lets a driver keep the image compressed.
        let mut formats = vec![desc.format];
        formats.extend(desc.view_formats.iter().filter(|&&other| other != desc.format));
        let mut list = vk::ImageFormatListCreateInfo::default().view_formats(&formats);
        let info = vk::ImageCreateInfo::default()
            .flags(desc.flags())
            .image_type(desc.kind)
            .format(desc.format)
            .extent(desc.extent)
            .mip_levels(desc.levels)
            .array_layers(desc.layers)
            .samples(desc.samples)
            .usage(desc.usage)
            .push_next(&mut list);
        Owned::create(device, Fault::ObjectMemory, "creating an image", |raw| {
            // SAFETY: the device supports the description.
            unsafe { raw.create_image(&info, None) }
        })
    }

    /// Its handle.
    pub fn raw(&self) -> vk::Image {
        self.key.raw
    }

    /// What it was made from, without the name and the view formats.
    pub fn desc(&self) -> &ImageDesc<'static> {
        &self.parts.desc
    }

    /// The size of a mip level.
    pub fn extent(&self, level: u32) -> vk::Extent3D {
        let vk::Extent3D { width, height, depth } = self.desc().extent;
        let [width, height, depth] = [width, height, depth].map(|side| (side >> level).max(1));
        vk::Extent3D { width, height, depth }
    }

    /// The bytes of memory that it takes.
    pub fn memory_size(&self) -> u64 {
        self.parts.backing.size()
    }

    /// The description of a view of all of it, to use as it is or to change.
    pub fn view_desc(&self) -> ViewDesc {
        let desc = self.desc();
        let kind = match desc.kind {
            vk::ImageType::TYPE_3D => vk::ImageViewType::TYPE_3D,
            _ if desc.cube => vk::ImageViewType::CUBE,
            _ if desc.layers > 1 => vk::ImageViewType::TYPE_2D_ARRAY,
            _ => vk::ImageViewType::TYPE_2D,
        };
        ViewDesc {
            kind,
            format: desc.format,
            aspects: self.key.aspects,
            swizzle: vk::ComponentMapping::default(),
            first_level: 0,
            levels: desc.levels,
            first_layer: 0,
            layers: desc.layers,
            usage: desc.usage,
        }
    }

    /// Makes a view, which keeps the image alive.
    pub fn view(&self, desc: &ViewDesc) -> Result<ImageView> {
        let mut usage = vk::ImageViewUsageCreateInfo::default().usage(desc.usage);
        let info = vk::ImageViewCreateInfo::default()
            .image(self.raw())
            .view_type(desc.kind)
            .format(desc.format)
            .components(desc.swizzle)
            .subresource_range(vk::ImageSubresourceRange {
                aspect_mask: desc.aspects,
                base_mip_level: desc.first_level,
                level_count: desc.levels,
                base_array_layer: desc.first_layer,
                layer_count: desc.layers,
            })
            .push_next(&mut usage);
        let device = &self.parts.image.device;
        let view = Owned::create(device, Fault::ObjectMemory, "creating an image view", |raw| {
            // SAFETY: the image is the device's, and the description is derived from it.
            unsafe { raw.create_image_view(&info, None) }
        })?;
        device.set_name(view.raw, &self.parts.name);
        Ok(ImageView { raw: view.raw, _owner: Arc::new(view), image: self.clone(), desc: *desc })
    }

    /// Makes a view of all of it.
    pub fn whole_view(&self) -> Result<ImageView> {
        self.view(&self.view_desc())
    }
}

/// What an [`ImageView`] shows. Start from [`Image::view_desc`].
#[derive(Clone, Copy, Debug)]
pub struct ViewDesc {
    /// Its dimensions.
    pub kind: vk::ImageViewType,
    /// The image's format, or one of its view formats.
    pub format: vk::Format,
    /// A shader reads one aspect of a depth image at a time.
    pub aspects: vk::ImageAspectFlags,
    /// Only views that are sampled may swizzle.
    pub swizzle: vk::ComponentMapping,
    /// The first mip level.
    pub first_level: u32,
    /// The number of levels.
    pub levels: u32,
    /// The first layer.
    pub first_layer: u32,
    /// The number of layers.
    pub layers: u32,
    /// The uses of this view, all of which its format must support.
    pub usage: vk::ImageUsageFlags,
}

/// A view of an image.
#[derive(Clone)]
pub struct ImageView {
    raw: vk::ImageView,
    _owner: Arc<Owned<vk::ImageView>>,
    image: Image,
    desc: ViewDesc,
}

impl ImageView {
    /// Its handle.
    #[inline]
    pub fn raw(&self) -> vk::ImageView {
        self.raw
    }

    /// The image that it shows.
    #[inline]
    pub fn image(&self) -> &Image {
        &self.image
    }

    /// What it was made from.
    pub fn desc(&self) -> &ViewDesc {
        &self.desc
    }

    /// The pixels of its first level.
    pub fn bounds(&self) -> Rect {
        let extent = self.image.extent(self.desc.first_level);
        Rect::new(0, 0, extent.width, extent.height)
    }
}
