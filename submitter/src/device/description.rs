//! A device in words, for a report of a fault.

use std::ffi::{CStr, FromBytesUntilNulError};

use ash::vk;

use super::{Device, Fallback};

impl Device {
    /// Its name, its driver, and what it lacks, each under a heading.
    pub fn describe(&self) -> Vec<(&'static str, String)> {
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut driver);
        // SAFETY: the device came from this instance, and has Vulkan 1.3.
        unsafe { self.instance().get_physical_device_properties2(self.physical(), &mut chain) };
        let text = |text: Result<&CStr, FromBytesUntilNulError>| {
            text.unwrap_or_default().to_string_lossy().into_owned()
        };
        let (driver, release) =
            (text(driver.driver_name_as_c_str()), text(driver.driver_info_as_c_str()));
        let vk::PhysicalDeviceProperties { vendor_id, device_id, api_version, .. } =
            *self.properties();
        let [major, minor, patch] =
            [vk::api_version_major, vk::api_version_minor, vk::api_version_patch]
                .map(|part| part(api_version));
        let is_lacking = |fallback: &&Fallback| {
            let mut without = self.capabilities;
            fallback.force(&mut without);
            without == self.capabilities
        };
        let lacking: Vec<_> = Fallback::ALL.iter().filter(is_lacking).map(|it| it.name()).collect();
        vec![
            ("Device", format!("{} ({vendor_id:04x}:{device_id:04x})", self.info().name)),
            ("Driver", format!("{driver}, {release}, Vulkan {major}.{minor}.{patch}")),
            ("Without", if lacking.is_empty() { "nothing".into() } else { lacking.join(", ") }),
        ]
    }
}
