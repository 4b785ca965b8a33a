//! A guest on a device of the host's.

use std::ptr::{NonNull, from_ref};
use std::sync::Arc;

use xenos_recorder::{DeviceRequest, Display, HostDevice};
use xenos_submitter::vk::Handle;
use xenos_submitter::{Device, DeviceOptions, ash, vk};

use crate::common::*;

#[test]
fn a_guest_draws_on_the_hosts_device_and_leaves_it_working() {
    let mut guest = Guest::new(16, 8);
    guest.clear(0xFF00_00FF, FAR);
    let blue = guest.upload_rgba(4, 4, |_, _| [0, 0, 255, 255]);
    guest.show([0, 0, 8, 8], blue);
    guest.present();

    // The host takes its instance, with the validation layer, from a device of ours.
    let (mut options, witness) = (options(), Arc::new(Witness::default()));
    let lender =
        Device::new(&DeviceOptions { validate: options.validate, ..Default::default() }).unwrap();
    let (instance, physical, family) =
        (lender.instance(), lender.physical(), lender.queue_family());
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
    let extensions = [ash::ext::debug_utils::NAME.as_ptr()];
    let instance_info = vk::InstanceCreateInfo::default()
        .application_info(&application)
        .enabled_extension_names(&extensions);
    let queues =
        [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
    let mut info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
    let mut host = HostDevice::default();
    (host.instance, host.physical_device) = (instance.handle().as_raw(), physical.as_raw());
    // SAFETY: the handles and descriptions are valid, and the device outlives the display.
    unsafe {
        let place = NonNull::from(&mut info).cast();
        let _request =
            DeviceRequest::add_to(place, host.instance, host.physical_device, &options).unwrap();
        let device = instance.create_device(physical, &info, None).unwrap();
        (host.instance_info, host.device_info) =
            (from_ref(&instance_info).cast(), from_ref(&info).cast());
        (host.device, host.queue_family) = (device.handle().as_raw(), family);
        host.queue = device.get_device_queue(family, 0).as_raw();
        options.display = Some(Display::on_host_device(&host, &options, witness.clone()).unwrap());

        let backend = Backend::headless(&settings(&[]), &options, witness.clone()).unwrap();
        backend.play(&trace(&guest), 0..1).unwrap();
        let rgba = backend.screenshot().unwrap().rgba;
        assert_eq!([&rgba[..3], &rgba[4 * 12..][..3]], [[0, 0, 255], [255, 0, 0]]);
        assert_eq!(backend.vulkan().device, host.device);
        drop((backend, options));
        device.device_wait_idle().unwrap();
        device.destroy_device(None);
    }
    assert_eq!(lender.validation_messages(), 0, "nothing of ours was left on the device");
}
