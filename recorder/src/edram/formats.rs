//! The host's formats and sample counts for the guest's.

use bytemuck::{Pod, Zeroable};
use xenos_emu_gpu::edram::{DEPTH_SLOT, GuestRect, HostRect, Scale, Storage};
use xenos_emu_gpu::types::MsaaSamples;
use xenos_submitter::vk::{self, Format, FormatFeatureFlags as Features};
use xenos_submitter::{Device, OutputDesc, Rect, SamplePattern};

use crate::gpu::Gpu;
use crate::settings::{EdramMode, Msaa, Settings, TargetFormats, Targets16Bit};

/// A rendering's attachments in the guest's terms, so that it can be part of a stored key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct TargetLayout {
    /// The number of each slot's [`Storage`], or 0.
    slots: [u8; 5],
    msaa: u8,
    unused: [u8; 2],
}

impl TargetLayout {
    pub fn new(slots: [Option<Storage>; 5], msaa: MsaaSamples) -> Self {
        let slots = slots.map(|storage| storage.map_or(0, |storage| storage as u8));
        Self { slots, msaa: msaa as u8, unused: [0; 2] }
    }

    pub fn color(self, slot: usize) -> Option<Storage> {
        Storage::from_number(self.slots[slot]).filter(|storage| !storage.is_depth())
    }

    pub fn depth(self) -> Option<Storage> {
        Storage::from_number(self.slots[DEPTH_SLOT]).filter(|storage| storage.is_depth())
    }

    pub fn msaa(self) -> MsaaSamples {
        MsaaSamples::from_bits(self.msaa.into())
    }
}

/// The most guest pixels that an image or a rendering can hold.
pub(super) fn largest_target(gpu: &Gpu) -> GuestRect {
    let limits = gpu.device.limits();
    let [width, height] = [limits.max_framebuffer_width, limits.max_framebuffer_height]
        .map(|side| side.min(limits.max_image_dimension2_d) / gpu.scale().get() / 16 * 16);
    GuestRect::of_size(width, height)
}

pub(super) fn host_rect(scale: Scale, rect: GuestRect) -> Rect {
    let HostRect { left, top, right, bottom, .. } = scale.to_host(rect);
    Rect { left, top, right, bottom }
}

/// A place in a pixel, in eighths from its centre.
const fn place(x: i8, y: i8) -> vk::SampleLocationEXT {
    vk::SampleLocationEXT { x: 0.5 + x as f32 / 8.0, y: 0.5 + y as f32 / 8.0 }
}

// The console's places, in the order of the host samples that hold them.
const UPPER: vk::SampleLocationEXT = place(2, -2);
const LOWER: vk::SampleLocationEXT = place(-2, 2);
static TWO: SamplePattern = SamplePattern::new(&[LOWER, UPPER]);
static TWO_OF_FOUR: SamplePattern = SamplePattern::new(&[UPPER, place(-2, -2), place(2, 2), LOWER]);
static FOUR: SamplePattern =
    SamplePattern::new(&[place(3, -3), place(-1, -1), place(1, 1), place(-3, 3)]);

/// How the samples of a host image stand for the guest's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct HostSamples {
    /// The samples that the image has.
    pub count: u32,
    /// Those that draws write.
    pub mask: u32,
    /// The host sample that holds each guest sample.
    pub(super) host_of: [u8; 4],
    /// The guest sample that each host sample is filled from.
    pub(super) guest_of: [u8; 4],
    /// The console's places, if the device can have them.
    pub(super) pattern: Option<&'static SamplePattern>,
}

impl HostSamples {
    /// `used` samples, in an image that has `count`, for the guest's.
    fn new(guest: MsaaSamples, used: u32, count: u32) -> Self {
        // Of Vulkan's two standard samples the second is the upper one; of four, the first is.
        let (upper, lower) = if count == 2 { (1, 0) } else { (0, 3) };
        let is_four = guest == MsaaSamples::X4;
        let guest_lower = if is_four { 3 } else { 1 };
        let (host_of, guest_of) = match (used, count) {
            (1, _) => ([0; 4], [0; 4]),
            (4, _) => ([0, 1, 2, 3], [0, 1, 2, 3]),
            _ => (
                [upper, if is_four { upper } else { lower }, lower, lower],
                if count == 2 { [guest_lower, 0, 0, 0] } else { [0, 0, guest_lower, guest_lower] },
            ),
        };
        let mask = host_of.iter().fold(0, |mask, sample| mask | 1 << sample);
        Self { count, mask, host_of, guest_of, pattern: None }
    }

    fn at_console_places(self) -> Self {
        let pattern = match (self.mask.count_ones(), self.count) {
            (1, _) => None,
            (2, 2) => Some(&TWO),
            (2, _) => Some(&TWO_OF_FOUR),
            _ => Some(&FOUR),
        };
        Self { pattern, ..self }
    }

    /// Where a host sample lies, in sixteenths of a pixel.
    pub(super) fn position(self, host: u8) -> [u8; 2] {
        let host = usize::from(host);
        match (self.pattern.map(|it| it.locations()[host]), self.count) {
            (Some(at), _) => [at.x, at.y].map(|it| (it * 16.0) as u8),
            (_, 1) => [8, 8],
            (_, 2) => [[12, 12], [4, 4]][host],
            _ => [[6, 2], [14, 6], [2, 10], [10, 14]][host],
        }
    }

    /// A pipeline's output with these samples, and no attachment.
    pub(super) fn output(self) -> OutputDesc {
        OutputDesc {
            samples: self.flags(),
            sample_mask: self.mask,
            sample_pattern: self.pattern,
            ..OutputDesc::default()
        }
    }

    pub fn flags(self) -> vk::SampleCountFlags {
        vk::SampleCountFlags::from_raw(self.count)
    }
}

/// What one device, with one set of settings, keeps each kind of target in.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HostFormats {
    /// In the order of [`Storage::ALL`].
    formats: [Format; Storage::ALL.len()],
    samples: [HostSamples; 3],
    doubles_depth24_bias: bool,
}

/// The format that keeps every value, and the one to make do with where that cannot be blended,
/// or be a depth attachment.
fn candidates(storage: Storage) -> [Format; 2] {
    match storage {
        Storage::Rgba8 => [Format::R8G8B8A8_UNORM; 2],
        // Linear values, so that blending is right. Both keep the curve's ten bits.
        Storage::Gamma8 => [Format::R16G16B16A16_UNORM, Format::R16G16B16A16_SFLOAT],
        Storage::Rgb10A2 => [Format::A2B10G10R10_UNORM_PACK32; 2],
        Storage::Float7e3 => [Format::R16G16B16A16_SFLOAT; 2],
        Storage::Fixed16x2 | Storage::Float16x2 => [Format::R32G32_SFLOAT, Format::R16G16_SFLOAT],
        Storage::Fixed16x4 | Storage::Float16x4 => {
            [Format::R32G32B32A32_SFLOAT, Format::R16G16B16A16_SFLOAT]
        }
        // These hold depths and distances: precision matters more than blending.
        Storage::Float32 => [Format::R32_SFLOAT; 2],
        Storage::Float32x2 => [Format::R32G32_SFLOAT; 2],
        Storage::Depth24 => [Format::D24_UNORM_S8_UINT, Format::D32_SFLOAT_S8_UINT],
        Storage::Depth20e4 => [Format::D32_SFLOAT_S8_UINT, Format::D24_UNORM_S8_UINT],
    }
}

/// The guest's depth where the host's is 1, which is as far as the host's goes; 0 for colour.
pub(super) fn depth_range(storage: Storage) -> u32 {
    u32::from(storage.is_depth()) + u32::from(storage == Storage::Depth20e4)
}

impl Default for HostFormats {
    /// Those of a device that lacks nothing.
    fn default() -> Self {
        let samples = |guest: MsaaSamples| HostSamples::new(guest, guest.count(), guest.count());
        Self {
            formats: Storage::ALL.map(|storage| candidates(storage)[0]),
            samples: [MsaaSamples::X1, MsaaSamples::X2, MsaaSamples::X4].map(samples),
            doubles_depth24_bias: false,
        }
    }
}

impl HostFormats {
    pub fn new(device: &Device, settings: &Settings) -> Self {
        let formats = Storage::ALL.map(|storage| {
            let draws = if storage.is_depth() {
                Features::DEPTH_STENCIL_ATTACHMENT
            } else {
                Features::COLOR_ATTACHMENT_BLEND
            };
            let works =
                |format| device.format_features(format).contains(draws | Features::SAMPLED_IMAGE);
            let [exact, fallback] = candidates(storage);
            let is_16_bit = matches!(exact, Format::R32G32_SFLOAT | Format::R32G32B32A32_SFLOAT)
                && exact != fallback;
            let is_forced = settings.target_formats == TargetFormats::Fallback
                || is_16_bit && settings.targets_16_bit == Targets16Bit::Half;
            if works(exact) && !(is_forced && works(fallback)) { exact } else { fallback }
        });
        let limits = device.limits();
        let counts = limits.framebuffer_color_sample_counts
            & limits.framebuffer_depth_sample_counts
            & limits.framebuffer_stencil_sample_counts
            & limits.framebuffer_no_attachments_sample_counts
            & limits.sampled_image_color_sample_counts
            & limits.sampled_image_depth_sample_counts
            & limits.sampled_image_stencil_sample_counts;
        let most = match settings.msaa {
            // A transfer writes each sample apart.
            _ if settings.edram == EdramMode::Targets
                && !device.capabilities().sample_rate_shading =>
            {
                1
            }
            Msaa::Guest => 4,
            Msaa::Two => 2,
            Msaa::Off => 1,
        };
        let samples = [MsaaSamples::X1, MsaaSamples::X2, MsaaSamples::X4].map(|guest| {
            let used = guest.count().min(most);
            let has_it = counts.contains(vk::SampleCountFlags::from_raw(used));
            let samples = HostSamples::new(guest, used, if has_it { used } else { 4 });
            if device.capabilities().sample_locations {
                samples.at_console_places()
            } else {
                samples
            }
        });
        Self { formats, samples, doubles_depth24_bias: device.workarounds().doubles_depth24_bias }
    }

    pub fn format(&self, storage: Storage) -> Format {
        self.formats[storage as usize - 1]
    }

    pub fn color_formats(&self, layout: TargetLayout) -> [Format; 4] {
        [0, 1, 2, 3].map(|slot| layout.color(slot).map_or(Format::UNDEFINED, |it| self.format(it)))
    }

    pub fn depth_format(&self, layout: TargetLayout) -> Format {
        layout.depth().map_or(Format::UNDEFINED, |storage| self.format(storage))
    }

    pub fn samples(&self, guest: MsaaSamples) -> HostSamples {
        self.samples[guest as usize]
    }

    /// The units of Vulkan's depth bias in a depth of 1. For floats, those of the coarsest step.
    pub(super) fn depth_bias_units(&self, storage: Storage) -> f32 {
        let steps = ((1 << 24) - u32::from(storage == Storage::Depth24)) as f32;
        if self.doubles_depth24_bias && !self.has_finer_depth(storage) {
            steps / 2.0
        } else {
            steps
        }
    }

    /// Whether the host's depth has bits that the guest's lacks.
    pub(super) fn has_finer_depth(&self, storage: Storage) -> bool {
        self.format(storage) == Format::D32_SFLOAT_S8_UINT
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_sample_is_filled_from_a_guest_sample_that_it_holds() {
        use MsaaSamples::{X1, X2, X4};
        for (guest, used, count, mask) in [
            (X1, 1, 1, 1),
            (X2, 2, 2, 3),
            (X2, 2, 4, 9),
            (X4, 1, 1, 1),
            (X4, 2, 2, 3),
            (X4, 2, 4, 9),
            (X4, 4, 4, 15),
        ] {
            let samples = HostSamples::new(guest, used, count);
            assert_eq!(samples.mask, mask);
            for host in (0..4).filter(|host| mask >> host & 1 != 0) {
                let held = samples.guest_of[usize::from(host)];
                assert!(u32::from(held) < guest.count());
                assert_eq!(samples.host_of[usize::from(held)], host);
            }
        }
        assert_eq!(HostSamples::new(X2, 2, 2).host_of[..2], [1, 0]);
    }
}
