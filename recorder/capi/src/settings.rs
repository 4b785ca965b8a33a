//! Settings, by key and value.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use xenos_recorder::Settings;

use crate::arguments::{frame_count, required, text};
use crate::backend::{on, XenosBackend};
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

/// Changes the live settings. Fails if any other differs from the backend's. Host threads.
#[no_mangle]
pub extern "C" fn xenos_apply_settings(
    backend: Option<&XenosBackend>,
    settings: Option<&XenosSettings>,
) -> XenosStatus {
    on(backend, |backend| Ok(backend.apply_settings(&required(settings, "settings")?.0)?))
}

/// Starts an in-run A/B: the live settings of `a` and `b` take turns of `frames` frames, until
/// xenos_apply_settings(). The figure "ab_side" marks each frame. Host threads.
#[no_mangle]
pub extern "C" fn xenos_alternate_settings(
    backend: Option<&XenosBackend>,
    a: Option<&XenosSettings>,
    b: Option<&XenosSettings>,
    frames: u32,
) -> XenosStatus {
    on(backend, |backend| {
        let (a, b) = (required(a, "a")?, required(b, "b")?);
        Ok(backend.alternate_settings(&a.0, &b.0, frame_count(frames)?)?)
    })
}
