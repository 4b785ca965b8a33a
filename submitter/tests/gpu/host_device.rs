//! Running on a host's instance, device and queue.

use std::ffi::CStr;
use std::ptr::{NonNull, from_ref};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use xenos_submitter::vk::Handle;

use crate::common::*;

const DEBUG_UTILS: &CStr = ash::ext::debug_utils::NAME;

/// A host with an instance. It borrows one from a device of ours, for its validation layer.
struct Host {
    lender: Arc<Device>,
    options: DeviceOptions,
    _audit: Audit,
}

impl Host {
    fn new() -> Result<Self> {
        let mut options = device_options();
        let lender = Device::new(&options)?;
        let loader = lender.entry().static_fn().get_instance_proc_addr;
        // SAFETY: the lender keeps the loader open.
        options.loader = NonNull::new(loader as _).map(|it| unsafe { VulkanLoader::new(it) });
        Ok(Self { lender, _audit: Audit(options.probe.clone()), options })
    }

    /// Makes a device from `info`, lends it to `test`, and destroys it.
    fn lend(&self, info: vk::DeviceCreateInfo<'_>, test: impl FnOnce(HostDevice)) {
        let (instance, family) = (self.lender.instance(), self.lender.queue_family());
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(family)
            .queue_priorities(&[1.0])];
        let info = info.queue_create_infos(&queues);
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let extensions = [DEBUG_UTILS.as_ptr()];
        let instance_info = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_extension_names(&extensions);
        // SAFETY: the tests enable only what is offered, and drop what they make of the device.
        unsafe {
            let device = instance.create_device(self.lender.physical(), &info, None).unwrap();
            let mut host = HostDevice::default();
            host.instance = instance.handle().as_raw();
            host.instance_info = from_ref(&instance_info).cast();
            host.physical_device = self.lender.physical().as_raw();
            host.device = device.handle().as_raw();
            host.device_info = from_ref(&info).cast();
            host.queue = device.get_device_queue(family, 0).as_raw();
            host.queue_family = family;
            test(host);
            device.device_wait_idle().unwrap();
            device.destroy_device(None);
        }
    }

    fn borrow(&self, host: &HostDevice) -> Result<Arc<Device>> {
        // SAFETY: the objects are those of `lend`.
        unsafe { Device::borrow(host, &self.options) }
    }

    /// Draws on the host's device, and tells what of it could be used.
    fn draw_on(&self, host: &HostDevice) -> Result<Capabilities> {
        let device = self.borrow(host)?;
        let encoder = Encoder::new(&device, &Default::default())?;
        let cache = PipelineCache::new(&device)?;
        let mut gpu = Gpu { encoder, cache, device, audit: Audit(Probe::default()) };
        let (target, solid) = (gpu.image(COLOR)?, gpu.solid(vk::Format::UNDEFINED)?);
        gpu.begin(&target, None);
        gpu.column(&solid, 0, RED, 0.0);
        assert_eq!(gpu.row(&target)?[0], RED);
        Ok(*gpu.device.capabilities())
    }

    fn add_to(&self, info: &mut vk::DeviceCreateInfo<'_>) -> Result<Additions> {
        let (instance, physical) = (self.lender.instance().handle(), self.lender.physical());
        // SAFETY: the handles are the lender's, and the tests' chains can be written.
        unsafe { Additions::for_host(&self.options, instance, physical, info) }
    }
}

#[test]
fn additions_give_every_capability_to_any_description() -> Result<()> {
    let host = Host::new()?;
    let core = vk::PhysicalDeviceFeatures::default().logic_op(true);
    let mut v12 = vk::PhysicalDeviceVulkan12Features::default();
    let mut v13 = vk::PhysicalDeviceVulkan13Features::default();
    let mut rendering = vk::PhysicalDeviceDynamicRenderingFeatures::default();
    let empty = vk::DeviceCreateInfo::default;
    for mut info in [
        empty(),
        empty().enabled_features(&core).push_next(&mut rendering),
        empty().push_next(&mut v12).push_next(&mut v13),
    ] {
        let _additions = host.add_to(&mut info)?;
        host.lend(info, |device| {
            assert_eq!(host.draw_on(&device).unwrap(), *host.lender.capabilities());
        });
    }
    assert_eq!([rendering.dynamic_rendering, v13.dynamic_rendering], [vk::TRUE; 2]);
    Ok(())
}

#[test]
fn only_what_the_host_enabled_is_used_and_its_lock_is_held() -> Result<()> {
    let host = Host::new()?;
    // SAFETY: the physical device is the instance's.
    let offered =
        unsafe { host.lender.instance().get_physical_device_features(host.lender.physical()) };
    let core = vk::PhysicalDeviceFeatures {
        variable_multisample_rate: offered.variable_multisample_rate,
        ..Default::default()
    };
    let core = core.independent_blend(true).shader_clip_distance(true).robust_buffer_access(true);
    let core = core.depth_clamp(true);
    let mut v12 = vk::PhysicalDeviceVulkan12Features::default().timeline_semaphore(true);
    let mut v13 = vk::PhysicalDeviceVulkan13Features::default()
        .dynamic_rendering(true)
        .synchronization2(true)
        .maintenance4(true)
        .robust_image_access(true)
        .shader_terminate_invocation(true)
        .shader_zero_initialize_workgroup_memory(true)
        .shader_demote_to_helper_invocation(true);
    let info = vk::DeviceCreateInfo::default().enabled_features(&core);
    host.lend(info.push_next(&mut v12).push_next(&mut v13), |mut device| {
        let locks = Arc::new(AtomicU32::new(0));
        let counter = locks.clone();
        device.queue_lock = Some(Arc::new(move |work| {
            counter.fetch_add(1, Relaxed);
            work();
        }));
        let on = host.draw_on(&device).unwrap();
        assert!(on.depth_clamp && on.triangle_fans, "{on:?}");
        assert!(!(on.push_descriptors || on.mirror_clamp || on.bindless_textures), "{on:?}");
        assert!(locks.load(Relaxed) >= 2, "a submission and the last wait");
    });
    Ok(())
}

#[test]
fn a_device_that_will_not_do_is_refused_with_the_cause() -> Result<()> {
    let host = Host::new()?;
    let refusal = |device: &HostDevice| host.borrow(device).err().unwrap().to_string();
    host.lend(vk::DeviceCreateInfo::default(), |device| {
        let cause = refusal(&device);
        assert!(cause.contains("dynamicRendering") && !cause.contains("depthClamp"), "{cause}");
        let mut other = device.clone();
        other.queue_family = 99;
        assert!(refusal(&other).contains("queue family 99"));
        let old = vk::InstanceCreateInfo::default();
        other.instance_info = from_ref(&old).cast();
        assert!(refusal(&other).contains("Vulkan 1.3"));
        other.queue = 0;
        assert!(refusal(&other).contains("queue is null"));
    });
    Ok(())
}
