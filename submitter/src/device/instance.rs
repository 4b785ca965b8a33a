//! The Vulkan instance and its validation.

use std::ffi::{CStr, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use ash::{ext, khr, vk};

use super::features::strings;
use crate::error::During;
use crate::{DeviceOptions, Error, Probe, Result, VulkanLoader};

/// Receives lines of text.
pub type MessageSink = Arc<dyn Fn(&str) + Send + Sync>;

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

const OPTIONAL_EXTENSIONS: &[&CStr] = &[ext::debug_utils::NAME, khr::portability_enumeration::NAME];

/// For every window system, since the window comes later.
const SURFACE_EXTENSIONS: &[&CStr] = &[
    khr::surface::NAME,
    khr::win32_surface::NAME,
    khr::xlib_surface::NAME,
    khr::xcb_surface::NAME,
    khr::wayland_surface::NAME,
    khr::android_surface::NAME,
    ext::metal_surface::NAME,
    ext::headless_surface::NAME,
];

pub(super) struct Instance {
    pub raw: ash::Instance,
    extensions: Vec<&'static CStr>,
    /// Otherwise the host destroys it, and its device.
    is_ours: bool,
    messenger: Option<vk::DebugUtilsMessengerEXT>,
    listener: Box<Listener>,
    pub entry: ash::Entry,
}

struct Listener {
    sink: Option<MessageSink>,
    probe: Probe,
}

impl Instance {
    pub fn new(options: &DeviceOptions) -> Result<Self> {
        let entry = VulkanLoader::entry(options.loader)?;
        // SAFETY: the call has no preconditions.
        let offered = unsafe { entry.enumerate_instance_extension_properties(None) }
            .during("listing instance extensions")?;
        let has = |name| offered.iter().any(|it| it.extension_name_as_c_str() == Ok(name));
        let extensions: Vec<_> = wanted_extensions(options).filter(|it| has(it)).collect();
        let raw = create(&entry, &extensions, options.validate)?;
        options.probe.count_objects(1);
        Self::adopt(entry, raw, extensions, true, options)
    }

    /// # Safety
    /// The instance came from the options' loader and `info`, and outlives this.
    pub unsafe fn borrow(
        handle: vk::Instance,
        info: &vk::InstanceCreateInfo<'_>,
        options: &DeviceOptions,
    ) -> Result<Self> {
        let entry = VulkanLoader::entry(options.loader)?;
        // SAFETY: the caller's promise.
        let (raw, application, enabled) = unsafe {
            let enabled = strings(info.pp_enabled_extension_names, info.enabled_extension_count);
            let application = info.p_application_info.as_ref();
            (Self::functions(&entry, handle), application, enabled.collect::<Vec<_>>())
        };
        if application.is_none_or(|it| it.api_version < vk::API_VERSION_1_3) {
            return Err(Error::HostVulkan("its instance must ask for Vulkan 1.3".into()));
        }
        if options.validate && !enabled.contains(&ext::debug_utils::NAME) {
            let cause = "its instance must enable VK_EXT_debug_utils to report validation";
            return Err(Error::HostVulkan(cause.into()));
        }
        let extensions = wanted_extensions(options).filter(|it| enabled.contains(it)).collect();
        Self::adopt(entry, raw, extensions, false, options)
    }

    /// # Safety
    /// The instance came from `entry`.
    pub unsafe fn functions(entry: &ash::Entry, handle: vk::Instance) -> ash::Instance {
        // SAFETY: the caller's promise.
        unsafe { ash::Instance::load(entry.static_fn(), handle) }
    }

    fn adopt(
        entry: ash::Entry,
        raw: ash::Instance,
        extensions: Vec<&'static CStr>,
        is_ours: bool,
        options: &DeviceOptions,
    ) -> Result<Self> {
        let listener = Listener { sink: options.messages.clone(), probe: options.probe.clone() };
        let mut instance =
            Self { raw, extensions, is_ours, messenger: None, listener: Box::new(listener), entry };
        if options.validate {
            instance.listen()?;
        }
        Ok(instance)
    }

    pub fn is_ours(&self) -> bool {
        self.is_ours
    }

    pub fn has_extension(&self, name: &CStr) -> bool {
        self.extensions.contains(&name)
    }

    fn debug_utils(&self) -> ext::debug_utils::Instance {
        ext::debug_utils::Instance::new(&self.entry, &self.raw)
    }

    fn listen(&mut self) -> Result<()> {
        use vk::DebugUtilsMessageSeverityFlagsEXT as Severity;
        if !self.has_extension(ext::debug_utils::NAME) {
            return Err(Error::NoValidationLayer);
        }
        let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::ERROR | Severity::WARNING)
            .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
            .pfn_user_callback(Some(on_message))
            .user_data((&raw const *self.listener).cast_mut().cast());
        // SAFETY: the boxed listener outlives the messenger.
        let messenger = unsafe { self.debug_utils().create_debug_utils_messenger(&info, None) };
        self.messenger = Some(messenger.during("starting validation")?);
        Ok(())
    }
}

fn wanted_extensions(options: &DeviceOptions) -> impl Iterator<Item = &'static CStr> {
    let surfaces = if options.windows { SURFACE_EXTENSIONS } else { &[] };
    OPTIONAL_EXTENSIONS.iter().chain(surfaces).copied()
}

fn create(entry: &ash::Entry, extensions: &[&CStr], validate: bool) -> Result<ash::Instance> {
    let application =
        vk::ApplicationInfo::default().engine_name(c"xenos-vk").api_version(vk::API_VERSION_1_3);
    let mut names: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
    let layers = [VALIDATION_LAYER.as_ptr()];
    let checks = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
    let mut validation = vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
    // Without the second, the layer sees no hazard in what shaders read and write.
    let settings = [c"validate_sync", c"syncval_shader_accesses_heuristic"].map(switch_on);
    let mut settings = vk::LayerSettingsCreateInfoEXT::default().settings(&settings);
    let mut info = vk::InstanceCreateInfo::default().application_info(&application);
    if extensions.contains(&khr::portability_enumeration::NAME) {
        info = info.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
    }
    if validate && layer_takes_settings(entry) {
        // The extension is not named: older loaders refuse it, and the layer does not ask for it.
        info = info.enabled_layer_names(&layers).push_next(&mut settings);
    } else if validate {
        names.push(ext::validation_features::NAME.as_ptr());
        info = info.enabled_layer_names(&layers).push_next(&mut validation);
    }
    // SAFETY: everything that `info` points to lives through the call.
    match unsafe { entry.create_instance(&info.enabled_extension_names(&names), None) } {
        Err(vk::Result::ERROR_LAYER_NOT_PRESENT) => Err(Error::NoValidationLayer),
        Err(vk::Result::ERROR_INCOMPATIBLE_DRIVER | vk::Result::ERROR_INITIALIZATION_FAILED) => {
            Err(Error::NoDriver("the loader found none".into()))
        }
        result => result.during("creating the instance"),
    }
}

fn layer_takes_settings(entry: &ash::Entry) -> bool {
    // SAFETY: the call has no preconditions.
    let offered = unsafe { entry.enumerate_instance_extension_properties(Some(VALIDATION_LAYER)) };
    offered.iter().flatten().any(|it| it.extension_name_as_c_str() == Ok(ext::layer_settings::NAME))
}

fn switch_on(name: &'static CStr) -> vk::LayerSettingEXT<'static> {
    vk::LayerSettingEXT {
        value_count: 1,
        p_values: std::ptr::from_ref(&vk::TRUE).cast(),
        ..vk::LayerSettingEXT::default()
            .layer_name(VALIDATION_LAYER)
            .setting_name(name)
            .ty(vk::LayerSettingTypeEXT::BOOL32)
    }
}

unsafe extern "system" fn on_message(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    listener: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes a valid message, and the listener that was registered.
    let (text, listener) = unsafe { ((*data).message_as_c_str(), &*listener.cast::<Listener>()) };
    listener.probe.count_validation_message();
    if let (Some(sink), Some(text)) = (&listener.sink, text) {
        // A panic must not unwind into the driver.
        let _ = catch_unwind(AssertUnwindSafe(|| sink(&text.to_string_lossy())));
    }
    vk::FALSE
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: the messenger is ours. So was the device of an instance of ours, which is gone.
        unsafe {
            if let Some(messenger) = self.messenger {
                self.debug_utils().destroy_debug_utils_messenger(messenger, None);
            }
            if self.is_ours {
                self.raw.destroy_instance(None);
                self.listener.probe.count_objects(-1);
            }
        }
    }
}
