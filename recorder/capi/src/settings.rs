//! Settings, by key and value.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use xenos_recorder::Settings;

use crate::arguments::{c_string, required, text};
use crate::status::{destroy, guard, XenosStatus};

/// How a backend renders. One thread at a time may change it.
pub struct XenosSettings(pub(crate) Settings);

/// Makes the default settings. Any thread.
#[no_mangle]
pub extern "C" fn xenos_settings_create(
    settings: Option<&mut MaybeUninit<Box<XenosSettings>>>,
) -> XenosStatus {
    guard(|| {
        required(settings, "settings")?.write(Box::new(XenosSettings(Settings::default())));
        Ok(())
    })
}

/// Frees settings, which may be null. A backend has its own copy. Any thread.
#[no_mangle]
pub extern "C" fn xenos_settings_destroy(settings: Option<Box<XenosSettings>>) {
    destroy(settings);
}

/// Sets one of the keys that `xenos-replay settings` lists, as in "scale", "2". Any thread.
#[no_mangle]
pub unsafe extern "C" fn xenos_settings_set(
    settings: Option<&mut XenosSettings>,
    key: *const c_char,
    value: *const c_char,
) -> XenosStatus {
    guard(|| {
        // SAFETY: both are strings or null.
        let (key, value) = unsafe { (text(key, "key")?, text(value, "value")?) };
        Ok(required(settings, "settings")?.0.set(key, value)?)
    })
}

/// A setting, for a host's menu. Its strings are valid during the callback.
#[repr(C)]
pub struct XenosSettingInfo {
    /// How many bytes of this struct the library has filled.
    pub size: usize,
    /// What xenos_settings_set() calls it.
    pub key: *const c_char,
    /// The values that it takes: "on|off", "1..4".
    pub values: *const c_char,
    /// Its value in the settings that are being listed.
    pub value: *const c_char,
    /// Its value in new settings.
    pub default_value: *const c_char,
    /// What it does.
    pub meaning: *const c_char,
    /// Whether xenos_apply_settings() can change it.
    pub is_live: bool,
}

/// Calls `callback` with each setting. With null `settings`, the values are the defaults. Any thread.
#[no_mangle]
pub unsafe extern "C" fn xenos_list_settings(
    settings: *const XenosSettings,
    callback: Option<unsafe extern "C" fn(user: *mut c_void, item: *const XenosSettingInfo)>,
    user: *mut c_void,
) -> XenosStatus {
    guard(|| {
        // SAFETY: they are settings or null. They are copied, since a menu's callback may change them.
        let settings =
            unsafe { settings.as_ref() }.map_or_else(Settings::default, |it| it.0.clone());
        let callback = required(callback, "callback")?;
        for info in Settings::describe() {
            let value = settings.get(info.key).unwrap_or_default();
            let texts = [info.key, &info.values, &value, &info.default, info.meaning].map(c_string);
            let [key, values, value, default_value, meaning] =
                texts.each_ref().map(|it| it.as_ptr());
            let (size, is_live) = (size_of::<XenosSettingInfo>(), info.live);
            let item =
                XenosSettingInfo { size, key, values, value, default_value, meaning, is_live };
            // SAFETY: the host vouches for its callback, and the strings outlive the call.
            unsafe { callback(user, &item) };
        }
        Ok(())
    })
}
