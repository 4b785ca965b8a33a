//! Adding what we need, and what we would like, to the description of a device.

use std::ffi::{CStr, c_char};

use ash::vk;

use super::features::{Feature, FeatureField, Structure, Switch, device_extensions, field};
use super::instance::Instance;
use super::requirements::{Demand, rows};
use super::selection::Adapter;
use crate::{Capabilities, DeviceOptions, Result, VulkanLoader};

/// What has been added to a `VkDeviceCreateInfo`, which points into it.
#[derive(Default)]
pub struct Additions {
    extensions: Vec<*const c_char>,
    structures: Vec<Structure>,
}

impl Additions {
    /// Adds to a host's `info` everything that `physical` offers and we can use.
    ///
    /// # Safety
    /// The handles and `info` are valid, the instance has Vulkan 1.3 and came from the options'
    /// loader, and the structures in the chain of `info` can be written.
    pub unsafe fn for_host(
        options: &DeviceOptions,
        instance: vk::Instance,
        physical: vk::PhysicalDevice,
        info: &mut vk::DeviceCreateInfo<'_>,
    ) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe {
            let instance = Instance::functions(&VulkanLoader::entry(options.loader)?, instance);
            let adapter = Adapter::of(&instance, physical)?;
            let mut on = Capabilities::offered(&instance, &adapter);
            on.swapchain &= options.windows;
            Ok(Self::new(&instance, &adapter, &on, info))
        }
    }

    /// Adds no more than `on` needs, so that validation checks each fallback.
    ///
    /// # Safety
    /// `info` is valid, and the structures in its chain can be written.
    pub(super) unsafe fn new(
        instance: &ash::Instance,
        adapter: &Adapter,
        on: &Capabilities,
        info: &mut vk::DeviceCreateInfo<'_>,
    ) -> Self {
        let wanted = rows(adapter).filter(|row| match row.demand {
            Demand::Always => true,
            Demand::WhereOffered => row.not_offered(instance, adapter).is_empty(),
            Demand::For(fallback) => !fallback.is_taken(on),
            Demand::Windows => on.swapchain,
        });
        let mut additions = Self::default();
        // SAFETY: the caller's promise.
        unsafe {
            additions.extensions.extend(device_extensions(info).map(CStr::as_ptr));
            additions.chain_core_features(info);
            for row in wanted {
                row.extensions.iter().for_each(|name| additions.add_extension(name));
                row.features.iter().for_each(|feature| additions.enable(feature, info));
            }
        }
        info.enabled_extension_count = additions.extensions.len() as u32;
        info.pp_enabled_extension_names = additions.extensions.as_ptr();
        additions
    }

    fn add_extension(&mut self, name: &'static CStr) {
        // SAFETY: each is a string, of ours or of the description that is being changed.
        if !self.extensions.iter().any(|&known| unsafe { CStr::from_ptr(known) } == name) {
            self.extensions.push(name.as_ptr());
        }
    }

    /// Moves `pEnabledFeatures`, which is constant, into the chain.
    ///
    /// # Safety
    /// As for [`Self::new`].
    unsafe fn chain_core_features(&mut self, info: &mut vk::DeviceCreateInfo<'_>) {
        let given = std::mem::take(&mut info.p_enabled_features);
        // SAFETY: the caller's promise. With these features given, the chain cannot have them too.
        unsafe {
            if let Some(&features) = given.as_ref() {
                *self.place(field!(PhysicalDeviceFeatures2.features), info).cast() = features;
            }
        }
    }

    /// # Safety
    /// As for [`Self::new`].
    unsafe fn enable(&mut self, feature: &Feature, info: &mut vk::DeviceCreateInfo<'_>) {
        let chain = info.p_next.cast_mut().cast();
        // SAFETY: the caller's promise.
        unsafe {
            match (feature.merged.and_then(|field| field.find(chain)), feature.own) {
                (Some(value), _) => *value = vk::TRUE,
                (None, Switch::Field(field)) => *self.place(field, info) = vk::TRUE,
                (None, Switch::Extension(name)) => self.add_extension(name),
            }
        }
    }

    /// Finds a field in the chain, after adding its structure if need be.
    ///
    /// # Safety
    /// As for [`Self::new`].
    unsafe fn place(
        &mut self,
        field: FeatureField,
        info: &mut vk::DeviceCreateInfo<'_>,
    ) -> *mut vk::Bool32 {
        let chain = info.p_next.cast_mut().cast();
        // SAFETY: the caller's promise. The new structure has the field, and its memory never moves.
        unsafe {
            field.find(chain).unwrap_or_else(|| {
                let mut structure = Structure::with(field);
                let head = structure.as_ptr();
                self.structures.push(structure);
                (*head).p_next = chain;
                info.p_next = head.cast();
                head.byte_add(field.offset).cast()
            })
        }
    }
}
