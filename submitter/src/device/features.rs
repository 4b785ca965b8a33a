//! One feature of Vulkan, wherever a chain of structures keeps it.

use std::ffi::CStr;
use std::mem::offset_of;

use ash::vk;

use super::selection::Adapter;

/// A `VkBool32` in a structure of features.
#[derive(Clone, Copy)]
pub(super) struct FeatureField {
    pub kind: vk::StructureType,
    pub structure_size: usize,
    pub offset: usize,
}

/// How a feature is enabled by itself.
#[derive(Clone, Copy)]
pub(super) enum Switch {
    Field(FeatureField),
    Extension(&'static CStr),
}

pub(super) struct Feature {
    /// As the specification spells it.
    pub name: &'static str,
    pub own: Switch,
    /// Its place among all the features of a Vulkan version. A chain that has that structure must
    /// not have the feature's own.
    pub merged: Option<FeatureField>,
}

macro_rules! field {
    ($structure:ident.$($field:ident).+) => {
        $crate::device::features::FeatureField {
            kind: <vk::$structure<'_> as vk::TaggedStructure>::STRUCTURE_TYPE,
            structure_size: size_of::<vk::$structure<'_>>(),
            offset: std::mem::offset_of!(vk::$structure<'_>, $($field).+),
        }
    };
}
pub(super) use field;

/// A feature of Vulkan 1.0, one in the structure that is named, or one that a version has merged.
macro_rules! vk_feature {
    ($name:literal, $field:ident) => {
        vk_feature!($name, PhysicalDeviceFeatures2.features.$field)
    };
    ($name:literal, $structure:ident.$($field:ident).+) => {
        Feature { name: $name, own: Switch::Field(field!($structure.$($field).+)), merged: None }
    };
    ($name:literal, $structure:ident.$field:ident, $merged:ident) => {
        Feature { merged: Some(field!($merged.$field)), ..vk_feature!($name, $structure.$field) }
    };
}
pub(super) use vk_feature;

/// A structure of features, of any type.
pub(super) struct Structure(Vec<u64>);

impl Structure {
    /// The structure that has `field`, with nothing enabled and nothing after it.
    pub fn with(field: FeatureField) -> Self {
        let mut structure = Self(vec![0; field.structure_size.div_ceil(size_of::<u64>())]);
        // SAFETY: every structure starts with its type.
        unsafe { (*structure.as_ptr()).s_type = field.kind };
        structure
    }

    pub fn as_ptr(&mut self) -> *mut vk::BaseOutStructure<'static> {
        self.0.as_mut_ptr().cast()
    }
}

impl FeatureField {
    /// # Safety
    /// `chain` is null, or a valid chain of structures.
    pub unsafe fn find(self, mut chain: *mut vk::BaseOutStructure<'_>) -> Option<*mut vk::Bool32> {
        // SAFETY: the caller's promise; a structure of this type has the field.
        unsafe {
            while !chain.is_null() && (*chain).s_type != self.kind {
                chain = (*chain).p_next;
            }
            (!chain.is_null()).then(|| chain.byte_add(self.offset).cast())
        }
    }

    /// # Safety
    /// `info` is valid.
    unsafe fn is_set_in(self, info: &vk::DeviceCreateInfo<'_>) -> bool {
        let is_core = self.kind == vk::StructureType::PHYSICAL_DEVICE_FEATURES_2;
        // SAFETY: the caller's promise. The features of Vulkan 1.0 may also come without a header.
        unsafe {
            if is_core && !info.p_enabled_features.is_null() {
                let offset = self.offset - offset_of!(vk::PhysicalDeviceFeatures2<'_>, features);
                return *info.p_enabled_features.byte_add(offset).cast::<vk::Bool32>() == vk::TRUE;
            }
            self.find(info.p_next.cast_mut().cast()).is_some_and(|value| *value == vk::TRUE)
        }
    }
}

impl Feature {
    /// Whether the device has it. The device must know the feature's structure.
    pub fn is_offered(&self, instance: &ash::Instance, adapter: &Adapter) -> bool {
        let field = match self.own {
            Switch::Field(field) => field,
            Switch::Extension(name) => return adapter.has_extension(name),
        };
        let (mut head, mut structure) =
            (vk::PhysicalDeviceFeatures2::default(), Structure::with(field));
        if field.kind != head.s_type {
            head.p_next = structure.as_ptr().cast();
        }
        // SAFETY: the chain is valid, and holds only structures that the device knows.
        unsafe {
            instance.get_physical_device_features2(adapter.raw, &mut head);
            field.find((&raw mut head).cast()).is_some_and(|value| *value == vk::TRUE)
        }
    }

    /// # Safety
    /// `info` is valid.
    pub unsafe fn is_enabled_in(&self, info: &vk::DeviceCreateInfo<'_>) -> bool {
        // SAFETY: the caller's promise.
        unsafe {
            self.merged.is_some_and(|field| field.is_set_in(info))
                || match self.own {
                    Switch::Field(field) => field.is_set_in(info),
                    Switch::Extension(name) => device_extensions(info).any(|it| it == name),
                }
        }
    }
}

/// # Safety
/// `names` points to `count` strings that outlive `'a`, unless there are none.
pub(super) unsafe fn strings<'a>(
    names: *const *const std::ffi::c_char,
    count: u32,
) -> impl Iterator<Item = &'a CStr> {
    // SAFETY: the caller's promise.
    (0..count as usize).map(move |index| unsafe { CStr::from_ptr(*names.add(index)) })
}

/// # Safety
/// `info` is valid, and its strings outlive `'a`.
pub(super) unsafe fn device_extensions<'a>(
    info: &vk::DeviceCreateInfo<'_>,
) -> impl Iterator<Item = &'a CStr> + use<'a> {
    // SAFETY: the caller's promise.
    unsafe { strings(info.pp_enabled_extension_names, info.enabled_extension_count) }
}
