//! The Vulkan device and what it owns.

mod build_counts;
mod capabilities;
mod context;
mod description;
mod features;
mod garbage;
mod heaps;
mod host;
mod instance;
mod layouts;
mod limits;
mod memory;
mod pipeline_reports;
mod properties;
mod request;
mod requirements;
mod selection;
mod workarounds;

use std::ffi::{CStr, CString};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use ash::{ext, khr, vk};

pub use build_counts::{BuildCounts, declare_build_thread};
pub use capabilities::{BINDLESS_TEXTURES, Capabilities, Fallback, MAX_STAGE_TEXTURES};
pub(crate) use garbage::{Garbage, Owned};
pub use host::{HostDevice, QueueLock, VulkanLoader};
pub use instance::MessageSink;
pub use layouts::MAX_PUSH_BYTES;
pub(crate) use layouts::{SetBinding, SetUpdate};
pub(crate) use memory::Backing;
pub(crate) use pipeline_reports::{DrawCount, ReportLog};
pub use pipeline_reports::{Executable, PipelineReport};
pub use request::Additions;
pub use requirements::VulkanRequirement;
pub use selection::DeviceInfo;
pub use workarounds::Workarounds;

use crate::timeline::{Timeline, lock};
use crate::{Error, Probe, Result, Serial};
use context::Context;

/// How to open a [`Device`].
#[derive(Clone, Default)]
pub struct DeviceOptions {
    /// A device's index, or part of its name. Without one, the best GPU is taken.
    pub device: Option<String>,
    /// Where Vulkan's functions come from, if not from the system's loader.
    pub loader: Option<VulkanLoader>,
    /// Whether windows will be attached. Drivers may then connect to the window system.
    pub windows: bool,
    /// Whether to run under the validation layer, with its synchronization checks.
    pub validate: bool,
    /// Receives each validation error and warning, on the thread that caused it.
    pub messages: Option<MessageSink>,
    /// Capabilities to do without, even where the device has them.
    pub fallbacks: Vec<Fallback>,
    #[doc(hidden)]
    pub probe: Probe,
}

/// A Vulkan 1.3 device with one queue. Every method may be called from any thread.
///
/// [Siblings](Self::sibling) share the Vulkan device and its queue. Each has its own objects, memory
/// and submissions, and stops by itself.
pub struct Device {
    raw: ash::Device,
    capabilities: Capabilities,
    workarounds: Workarounds,
    allocator: Mutex<gpu_allocator::vulkan::Allocator>,
    accounts: memory::Accounts,
    graveyard: garbage::Graveyard,
    pub(crate) push_descriptor: khr::push_descriptor::Device,
    pub(crate) multi_draw: ash::ext::multi_draw::Device,
    pub(crate) debug_utils: Option<ext::debug_utils::Device>,
    pub(crate) timeline: Timeline,
    layouts: Mutex<layouts::Layouts>,
    pub(crate) build_counts: BuildCounts,
    pub(crate) reports: std::sync::OnceLock<ReportLog>,
    pub(crate) image_indices: Mutex<garbage::Indices>,
    pub(crate) has_encoder: AtomicBool,
    /// Whether the queue may hold work of its own.
    pub(crate) has_work: AtomicBool,
    pub(crate) probe: Probe,
    /// Last, so that the allocator goes before the device.
    context: Arc<Context>,
}

impl Device {
    /// Opens a device.
    pub fn new(options: &DeviceOptions) -> Result<Arc<Self>> {
        Self::over(Arc::new(Context::open(options)?), &options.fallbacks)
    }

    /// Uses a host's device, and destroys none of it.
    ///
    /// # Safety
    /// Each field of `host` is zero or as its comment says, its instance came from the options'
    /// loader, and its objects outlive everything that is made from this.
    pub unsafe fn borrow(host: &HostDevice, options: &DeviceOptions) -> Result<Arc<Self>> {
        // SAFETY: the caller's promise.
        Self::over(Arc::new(unsafe { Context::borrow(host, options) }?), &options.fallbacks)
    }

    /// Another user of the same Vulkan device, which does without `fallbacks`.
    pub fn sibling(&self, fallbacks: &[Fallback]) -> Result<Arc<Self>> {
        Self::over(self.context.clone(), fallbacks)
    }

    /// Every device, and what it lacks if it cannot be used.
    pub fn list(options: &DeviceOptions) -> Result<Vec<(DeviceInfo, Option<String>)>> {
        selection::list(&instance::Instance::new(options)?.raw)
    }

    fn over(context: Arc<Context>, fallbacks: &[Fallback]) -> Result<Arc<Self>> {
        let (instance, raw) = (&context.instance.raw, &context.raw);
        let allocator = memory::allocator(instance, raw, context.adapter.raw)?;
        let mut capabilities = context.capabilities;
        fallbacks.iter().for_each(|fallback| fallback.force(&mut capabilities));
        Ok(Arc::new(Self {
            push_descriptor: khr::push_descriptor::Device::new(instance, raw),
            multi_draw: ash::ext::multi_draw::Device::new(instance, raw),
            debug_utils: context
                .names_objects
                .then(|| ext::debug_utils::Device::new(instance, raw)),
            raw: raw.clone(),
            capabilities,
            workarounds: context.adapter.workarounds(),
            allocator: Mutex::new(allocator),
            accounts: Default::default(),
            graveyard: Default::default(),
            timeline: Timeline::default(),
            layouts: Mutex::default(),
            build_counts: BuildCounts::default(),
            reports: Default::default(),
            image_indices: Mutex::default(),
            has_encoder: AtomicBool::new(false),
            has_work: AtomicBool::new(false),
            probe: context.probe.clone(),
            context,
        }))
    }

    /// The device's functions.
    #[inline]
    pub fn raw(&self) -> &ash::Device {
        &self.raw
    }

    /// The loader's functions.
    pub fn entry(&self) -> &ash::Entry {
        &self.context.instance.entry
    }

    /// The instance's functions.
    pub fn instance(&self) -> &ash::Instance {
        &self.context.instance.raw
    }

    /// The physical device.
    pub fn physical(&self) -> vk::PhysicalDevice {
        self.context.adapter.raw
    }

    /// The family of the one queue.
    pub fn queue_family(&self) -> u32 {
        self.context.adapter.queue_family
    }

    /// The names of the device and its driver.
    pub fn info(&self) -> &DeviceInfo {
        &self.context.adapter.info
    }

    /// What is enabled beyond the base of Vulkan 1.3.
    #[inline]
    pub fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    /// What is avoided on this driver.
    pub fn workarounds(&self) -> &Workarounds {
        &self.workarounds
    }

    /// The device's limits.
    #[inline]
    pub fn limits(&self) -> &vk::PhysicalDeviceLimits {
        &self.context.adapter.properties.limits
    }

    pub(crate) fn properties(&self) -> &vk::PhysicalDeviceProperties {
        &self.context.adapter.properties
    }

    /// What an optimally tiled image of `format` can do.
    pub fn format_features(&self, format: vk::Format) -> vk::FormatFeatureFlags {
        if crate::format::is_compressed(format) && !self.capabilities.block_compression {
            return vk::FormatFeatureFlags::empty();
        }
        // SAFETY: the physical device is the instance's.
        let features = unsafe {
            self.instance().get_physical_device_format_properties(self.physical(), format)
        }
        .optimal_tiling_features;
        match format {
            vk::Format::R32_SFLOAT
            | vk::Format::R32G32_SFLOAT
            | vk::Format::R32G32B32A32_SFLOAT
                if !self.capabilities.float_filtering =>
            {
                features & !vk::FormatFeatureFlags::SAMPLED_IMAGE_FILTER_LINEAR
            }
            _ => features,
        }
    }

    /// What has been built on it.
    pub fn build_counts(&self) -> &BuildCounts {
        &self.build_counts
    }

    /// The validation errors and warnings so far.
    pub fn validation_messages(&self) -> u64 {
        self.probe.validation_messages()
    }

    /// The last submission that reached the queue.
    pub fn submitted(&self) -> Serial {
        self.timeline.submitted()
    }

    /// The last submission that the GPU has finished and whose callbacks have run.
    pub fn completed(&self) -> Serial {
        self.timeline.completed()
    }

    /// The error that stopped the device's threads, if one has.
    pub fn check(&self) -> Result<()> {
        self.timeline.check()
    }

    /// Ends every wait with [`Error::ShutDown`], and drops the work that is not yet submitted.
    pub fn shut_down(&self) {
        self.timeline.stop(Error::ShutDown);
    }

    pub(crate) fn has_instance_extension(&self, name: &CStr) -> bool {
        self.context.instance.has_extension(name)
    }

    /// Runs `work` while no other thread uses the queue.
    pub fn with_queue<T>(&self, work: impl FnOnce(vk::Queue) -> T) -> T {
        self.context.with_queue(work)
    }

    /// Sleeps until the queue has finished what it has, presents included. A lost device has.
    pub(crate) fn wait_idle(&self) {
        // SAFETY: the queue is locked.
        let _ = self.with_queue(|queue| unsafe { self.raw.queue_wait_idle(queue) });
    }

    /// Names an object for validation messages and graphics debuggers.
    pub(crate) fn set_name(&self, object: impl vk::Handle, name: &str) {
        let (Some(debug_utils), Ok(name)) = (&self.debug_utils, CString::new(name)) else { return };
        let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(object);
        // SAFETY: callers name objects that they have just made. A name is not worth an error.
        let _ = unsafe { debug_utils.set_debug_utils_object_name(&info.object_name(&name)) };
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // A host may drop a guest's last picture, and so its device, while it holds the queue.
        if *self.has_work.get_mut() {
            self.wait_idle();
        }
        lock(&self.layouts).retire(self);
        self.collect_garbage(Serial(u64::MAX));
    }
}
