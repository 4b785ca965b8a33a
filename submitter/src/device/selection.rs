//! Choosing a physical device.

use std::cmp::Reverse;
use std::ffi::{CStr, FromBytesUntilNulError};

use ash::vk;

use crate::error::During;
use crate::{Error, Result, Workarounds};

/// What a device is called.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceInfo {
    /// Its place in the loader's list.
    pub index: usize,
    /// The device's name.
    pub name: String,
    /// Whether it is a discrete GPU, an integrated one or the CPU.
    pub kind: vk::PhysicalDeviceType,
}

pub(super) struct Adapter {
    pub raw: vk::PhysicalDevice,
    pub info: DeviceInfo,
    pub properties: vk::PhysicalDeviceProperties,
    pub driver: vk::DriverId,
    pub queue_family: u32,
    pub timestamp_bits: u32,
    /// Whether a debugger or a profiler is attached.
    pub has_tool: bool,
    extensions: Vec<vk::ExtensionProperties>,
}

/// A device by name, and why it cannot be used if it cannot.
struct Candidate {
    info: DeviceInfo,
    adapter: Result<Adapter, String>,
}

const WORK: vk::QueueFlags =
    vk::QueueFlags::from_raw(vk::QueueFlags::GRAPHICS.as_raw() | vk::QueueFlags::COMPUTE.as_raw());

impl Candidate {
    fn accept(self) -> Result<Adapter> {
        self.adapter.map_err(|lack| Error::NoDriver(format!("{} lacks {lack}", self.info.name)))
    }
}

impl Adapter {
    pub fn workarounds(&self) -> Workarounds {
        Workarounds::of(self.driver, self.properties.driver_version)
    }

    /// The device that a host has chosen.
    pub fn of(instance: &ash::Instance, raw: vk::PhysicalDevice) -> Result<Self> {
        let index = physical_devices(instance)?.iter().position(|&it| it == raw);
        let stranger = || Error::HostVulkan("its physical device is not its instance's".into());
        examine(instance, index.ok_or_else(stranger)?, raw).accept()
    }

    /// Takes the family of a host's queue.
    pub fn use_queue_family(&mut self, instance: &ash::Instance, index: u32) -> Result<()> {
        // SAFETY: the device came from this instance.
        let families = unsafe { instance.get_physical_device_queue_family_properties(self.raw) };
        let Some(family) = families.get(index as usize).filter(|it| it.queue_flags.contains(WORK))
        else {
            let cause = format!("queue family {index} is not one for graphics and compute");
            return Err(Error::HostVulkan(cause));
        };
        (self.queue_family, self.timestamp_bits) = (index, family.timestamp_valid_bits);
        Ok(())
    }

    pub fn has_extension(&self, name: &CStr) -> bool {
        self.extensions.iter().any(|it| it.extension_name_as_c_str() == Ok(name))
    }
}

fn physical_devices(instance: &ash::Instance) -> Result<Vec<vk::PhysicalDevice>> {
    // SAFETY: the instance is alive.
    match unsafe { instance.enumerate_physical_devices() } {
        Err(vk::Result::ERROR_INITIALIZATION_FAILED) => Ok(Vec::new()),
        result => result.during("listing devices"),
    }
}

fn candidates(instance: &ash::Instance) -> Result<Vec<Candidate>> {
    let devices = physical_devices(instance)?.into_iter().enumerate();
    Ok(devices.map(|(index, raw)| examine(instance, index, raw)).collect())
}

/// Every device, and what it lacks if it cannot be used.
pub(super) fn list(instance: &ash::Instance) -> Result<Vec<(DeviceInfo, Option<String>)>> {
    Ok(candidates(instance)?.into_iter().map(|it| (it.info, it.adapter.err())).collect())
}

pub(super) fn choose(instance: &ash::Instance, wanted: Option<&str>) -> Result<Adapter> {
    let candidates = candidates(instance)?;
    let names: Vec<_> =
        candidates.iter().map(|it| format!("{}: {}", it.info.index, it.info.name)).collect();
    let best = candidates
        .into_iter()
        .filter(|it| wanted.is_none_or(|wanted| it.info.matches(wanted)))
        .min_by_key(|it| (it.adapter.is_err(), Reverse(it.info.rank())));
    match (best, wanted) {
        (Some(candidate), _) => candidate.accept(),
        (None, Some(wanted)) if !names.is_empty() => {
            Err(Error::NoSuchDevice { wanted: wanted.into(), found: names.join(", ") })
        }
        (None, _) => Err(Error::NoDriver("no driver has a device".into())),
    }
}

impl DeviceInfo {
    fn matches(&self, wanted: &str) -> bool {
        match wanted.parse::<usize>() {
            // Longer numbers are parts of names, such as 4080.
            Ok(index) if wanted.len() <= 2 => index == self.index,
            _ => self.name.to_lowercase().contains(&wanted.to_lowercase()),
        }
    }

    fn rank(&self) -> u32 {
        match self.kind {
            vk::PhysicalDeviceType::DISCRETE_GPU => 3,
            vk::PhysicalDeviceType::INTEGRATED_GPU => 2,
            vk::PhysicalDeviceType::CPU => 0,
            _ => 1,
        }
    }
}

fn text(name: Result<&CStr, FromBytesUntilNulError>) -> String {
    name.unwrap_or_default().to_string_lossy().into_owned()
}

fn examine(instance: &ash::Instance, index: usize, raw: vk::PhysicalDevice) -> Candidate {
    // SAFETY: the device came from this instance.
    let properties = unsafe { instance.get_physical_device_properties(raw) };
    let name = text(properties.device_name_as_c_str());
    let info = DeviceInfo { index, name, kind: properties.device_type };
    Candidate { adapter: adapt(instance, raw, properties, info.clone()), info }
}

fn adapt(
    instance: &ash::Instance,
    raw: vk::PhysicalDevice,
    properties: vk::PhysicalDeviceProperties,
    info: DeviceInfo,
) -> Result<Adapter, String> {
    if properties.api_version < vk::API_VERSION_1_3 {
        return Err("Vulkan 1.3".into());
    }
    // SAFETY: the device came from this instance.
    let features = unsafe { instance.get_physical_device_features(raw) };
    // Without it a picture would be wrong, not just slower or coarser.
    let missing = (features.independent_blend != vk::TRUE).then(|| "independentBlend".into());
    let lacks =
        Vec::from_iter(missing.into_iter().chain(super::limits::shortfalls(&properties.limits)));
    if !lacks.is_empty() {
        return Err(lacks.join(", "));
    }
    let mut driver = vk::PhysicalDeviceDriverProperties::default();
    let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut driver);
    // SAFETY: the device came from this instance, and has Vulkan 1.3.
    let (families, extensions, tools) = unsafe {
        instance.get_physical_device_properties2(raw, &mut chain);
        (
            instance.get_physical_device_queue_family_properties(raw),
            instance.enumerate_device_extension_properties(raw),
            instance.get_physical_device_tool_properties_len(raw),
        )
    };
    let family = families.iter().position(|family| family.queue_flags.contains(WORK));
    let family = family.ok_or("a queue for graphics")?;
    Ok(Adapter {
        raw,
        info,
        properties,
        driver: driver.driver_id,
        queue_family: family as u32,
        timestamp_bits: families[family].timestamp_valid_bits,
        has_tool: tools.is_ok_and(|count| count > 0),
        extensions: extensions.map_err(|_| "a list of extensions")?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_is_found_by_index_or_by_part_of_its_name() {
        let info = DeviceInfo {
            index: 1,
            name: "NVIDIA GeForce RTX 4080".into(),
            kind: vk::PhysicalDeviceType::DISCRETE_GPU,
        };
        assert!(["1", "geforce", "4080"].iter().all(|wanted| info.matches(wanted)));
        assert!(!["0", "4", "radeon"].iter().any(|wanted| info.matches(wanted)));
    }
}
