//! The instance, the device and the queue: our own, or a host's.

use std::sync::Mutex;

use ash::khr;
use ash::vk::{self, Handle};

use super::instance::Instance;
use super::selection::{self, Adapter};
use super::{Additions, HostDevice, QueueLock};
use crate::error::During;
use crate::timeline::lock;
use crate::{Capabilities, DeviceOptions, Error, Probe, Result};

pub(super) struct Context {
    pub raw: ash::Device,
    pub adapter: Adapter,
    /// What the device has enabled.
    pub capabilities: Capabilities,
    /// Whether objects get names, for validation or a debugger.
    pub names_objects: bool,
    pub probe: Probe,
    queue: Mutex<vk::Queue>,
    queue_lock: Option<QueueLock>,
    pub instance: Instance,
}

impl Context {
    pub fn open(options: &DeviceOptions) -> Result<Self> {
        let instance = Instance::new(options)?;
        let adapter = selection::choose(&instance.raw, options.device.as_deref())?;
        let mut on = Capabilities::offered(&instance.raw, &adapter);
        on.swapchain &= instance.has_extension(khr::surface::NAME);
        options.fallbacks.iter().for_each(|fallback| fallback.force(&mut on));
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(adapter.queue_family)
            .queue_priorities(&[1.0])];
        let mut info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
        // SAFETY: the additions are what the device offers, and outlive the call that reads them.
        // The device is made with this queue.
        let (queue, raw) = unsafe {
            let _additions = Additions::new(&instance.raw, &adapter, &on, &mut info);
            let raw = instance.raw.create_device(adapter.raw, &info, None);
            let raw = raw.during("creating the device")?;
            (raw.get_device_queue(adapter.queue_family, 0), raw)
        };
        options.probe.count_objects(1);
        Ok(Self::new(instance, adapter, raw, queue, on, options))
    }

    /// # Safety
    /// Each field of `host` is zero or as its comment says, and its objects outlive the context.
    pub unsafe fn borrow(host: &HostDevice, options: &DeviceOptions) -> Result<Self> {
        let fields = [
            ("instance", host.instance),
            ("instance_info", host.instance_info.addr() as u64),
            ("physical_device", host.physical_device),
            ("device", host.device),
            ("device_info", host.device_info.addr() as u64),
            ("queue", host.queue),
        ];
        if let Some((name, _)) = fields.iter().find(|(_, value)| *value == 0) {
            return Err(Error::HostVulkan(format!("{name} is null")));
        }
        // SAFETY: the caller's promise, and nothing is null.
        unsafe {
            let instance_info = &*host.instance_info.cast();
            let instance =
                Instance::borrow(Handle::from_raw(host.instance), instance_info, options)?;
            let mut adapter = Adapter::of(&instance.raw, Handle::from_raw(host.physical_device))?;
            adapter.use_queue_family(&instance.raw, host.queue_family)?;
            let mut on = Capabilities::enabled(&instance.raw, &adapter, &*host.device_info.cast())?;
            on.swapchain &= instance.has_extension(khr::surface::NAME);
            let raw = ash::Device::load(instance.raw.fp_v1_0(), Handle::from_raw(host.device));
            let mut context =
                Self::new(instance, adapter, raw, Handle::from_raw(host.queue), on, options);
            context.queue_lock = host.queue_lock.clone();
            Ok(context)
        }
    }

    fn new(
        instance: Instance,
        adapter: Adapter,
        raw: ash::Device,
        queue: vk::Queue,
        capabilities: Capabilities,
        options: &DeviceOptions,
    ) -> Self {
        Self {
            names_objects: instance.has_extension(ash::ext::debug_utils::NAME)
                && (options.validate || adapter.has_tool),
            raw,
            adapter,
            capabilities,
            probe: options.probe.clone(),
            queue: Mutex::new(queue),
            queue_lock: None,
            instance,
        }
    }

    pub fn with_queue<T>(&self, work: impl FnOnce(vk::Queue) -> T) -> T {
        let Some(queue_lock) = &self.queue_lock else { return work(*lock(&self.queue)) };
        // The host's lock comes first, as it does on a thread of the host's that holds it.
        let (mut work, mut outcome) = (Some(work), None);
        queue_lock(&mut || {
            if let Some(work) = work.take() {
                outcome = Some(work(*lock(&self.queue)));
            }
        });
        outcome.expect("the host's queue lock calls its argument")
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if self.instance.is_ours() {
            // SAFETY: every `Device` over it has waited for the queue and destroyed its objects.
            unsafe { self.raw.destroy_device(None) };
            self.probe.count_objects(-1);
        }
    }
}
