//! What a backend keeps or hands over: the cache, screenshots, save states and captures.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use xenos_recorder::{CacheProgress, Capture};

use crate::arguments::{frame_count, required, text};
use crate::backend::{on, XenosBackend};
use crate::status::{destroy, guard, XenosStatus};

/// Bytes that the library has allocated. They may outlive their backend.
pub struct XenosData(Vec<u8>);

/// How far a title's stored pipelines have been built. It may outlive its backend.
pub struct XenosCacheProgress(CacheProgress);

/// A capture in progress. It may outlive its backend.
pub struct XenosCapture(Capture);

/// The first byte, valid until the data is destroyed; null for null. Any thread.
#[no_mangle]
pub extern "C" fn xenos_data_bytes(data: Option<&XenosData>) -> *const u8 {
    data.map_or(std::ptr::null(), |data| data.0.as_ptr())
}

/// How many bytes there are; 0 for null. Any thread.
#[no_mangle]
pub extern "C" fn xenos_data_length(data: Option<&XenosData>) -> usize {
    data.map_or(0, |data| data.0.len())
}

/// Frees data, which may be null. Any thread.
#[no_mangle]
pub extern "C" fn xenos_data_destroy(data: Option<Box<XenosData>>) {
    destroy(data);
}

/// Opens a title's store in `cache_dir`, and starts to build its pipelines. The guest may run
/// meanwhile; to block instead, wait until `done` reaches `total`. `progress` may be null. Host
/// threads.
#[no_mangle]
pub extern "C" fn xenos_open_cache(
    backend: Option<&XenosBackend>,
    title_id: u32,
    progress: Option<&mut MaybeUninit<Box<XenosCacheProgress>>>,
) -> XenosStatus {
    on(backend, |backend| {
        let opened = backend.open_cache(title_id)?;
        if let Some(progress) = progress {
            progress.write(Box::new(XenosCacheProgress(opened)));
        }
        Ok(())
    })
}

/// Adds `length` bytes, the contents of Xenia's TITLE.xsh, to the store that xenos_open_cache() has
/// opened, and starts to build the stages of its new shaders. A damaged file gives the shaders that
/// are whole, and a warning. `progress` may be null. Host threads.
#[no_mangle]
pub unsafe extern "C" fn xenos_import_shaders(
    backend: Option<&XenosBackend>,
    bytes: *const u8,
    length: usize,
    progress: Option<&mut MaybeUninit<Box<XenosCacheProgress>>>,
) -> XenosStatus {
    on(backend, |backend| {
        let start = required(NonNull::new(bytes.cast_mut()), "bytes")?;
        // SAFETY: the host passes that many bytes.
        let imported = backend
            .import_shaders(unsafe { NonNull::slice_from_raw_parts(start, length).as_ref() })?;
        if let Some(progress) = progress {
            progress.write(Box::new(XenosCacheProgress(imported)));
        }
        Ok(())
    })
}

/// Tells how many pipelines are done, and how many the store held. Any thread.
#[no_mangle]
pub extern "C" fn xenos_cache_progress_get(
    progress: Option<&XenosCacheProgress>,
    done: Option<&mut MaybeUninit<u64>>,
    total: Option<&mut MaybeUninit<u64>>,
) -> XenosStatus {
    guard(|| {
        let progress = &required(progress, "progress")?.0;
        let (done, total) = (required(done, "done")?, required(total, "total")?);
        done.write(progress.done());
        total.write(progress.total());
        Ok(())
    })
}

/// Frees a progress, which may be null. Building goes on. Any thread.
#[no_mangle]
pub extern "C" fn xenos_cache_progress_destroy(progress: Option<Box<XenosCacheProgress>>) {
    destroy(progress);
}

/// Gives the picture of the last swap that has been decoded: red, green, blue and alpha of each
/// pixel, row by row from the top. Fails if there has been none. Host threads.
#[no_mangle]
pub extern "C" fn xenos_screenshot(
    backend: Option<&XenosBackend>,
    width: Option<&mut MaybeUninit<u32>>,
    height: Option<&mut MaybeUninit<u32>>,
    rgba: Option<&mut MaybeUninit<Box<XenosData>>>,
) -> XenosStatus {
    on(backend, |backend| {
        let (width, height) = (required(width, "width")?, required(height, "height")?);
        let (rgba, picture) = (required(rgba, "rgba")?, backend.screenshot()?);
        width.write(picture.width);
        height.write(picture.height);
        rgba.write(Box::new(XenosData(picture.rgba)));
        Ok(())
    })
}

/// Gives that picture as a window of this size would show it: in the display's shape, through the
/// setting `present_filter`, and with black bars. Host threads.
#[no_mangle]
pub extern "C" fn xenos_screenshot_at(
    backend: Option<&XenosBackend>,
    width: u32,
    height: u32,
    rgba: Option<&mut MaybeUninit<Box<XenosData>>>,
) -> XenosStatus {
    on(backend, |backend| {
        let rgba = required(rgba, "rgba")?;
        rgba.write(Box::new(XenosData(backend.screenshot_at([width, height])?.rgba)));
        Ok(())
    })
}

/// Gives everything that the GPU holds beside guest RAM, for any device to restore. Stop the guest
/// and call xenos_pause() first, and save its RAM afterwards. Host threads.
#[no_mangle]
pub extern "C" fn xenos_save(
    backend: Option<&XenosBackend>,
    state: Option<&mut MaybeUninit<Box<XenosData>>>,
) -> XenosStatus {
    on(backend, |backend| {
        required(state, "state")?.write(Box::new(XenosData(backend.save()?)));
        Ok(())
    })
}

/// Goes on from a saved state. A damaged one is refused, and nothing changes. Put the guest's RAM
/// back first, while the backend is new or paused. Host threads.
#[no_mangle]
pub unsafe extern "C" fn xenos_restore(
    backend: Option<&XenosBackend>,
    state: *const u8,
    length: usize,
) -> XenosStatus {
    on(backend, |backend| {
        let state = required(NonNull::new(state.cast_mut()), "state")?;
        // SAFETY: the host passes that many bytes.
        Ok(backend.restore(unsafe { NonNull::slice_from_raw_parts(state, length).as_ref() })?)
    })
}

/// Starts to write the next whole `frames` to a .xtr file, with all that they inherit. `title_id`
/// goes in its header. `capture` may be null. Host threads.
#[no_mangle]
pub unsafe extern "C" fn xenos_capture(
    backend: Option<&XenosBackend>,
    path: *const c_char,
    title_id: u32,
    frames: u32,
    capture: Option<&mut MaybeUninit<Box<XenosCapture>>>,
) -> XenosStatus {
    on(backend, |backend| {
        // SAFETY: it is a string or null.
        let path = unsafe { text(path, "path") }?;
        let started = backend.capture(path, title_id, frame_count(frames)?)?;
        if let Some(capture) = capture {
            capture.write(Box::new(XenosCapture(started)));
        }
        Ok(())
    })
}

/// Whether xenos_capture_wait() would return at once. Any thread.
#[no_mangle]
pub extern "C" fn xenos_capture_is_finished(capture: Option<&XenosCapture>) -> bool {
    capture.is_none_or(|capture| capture.0.is_finished())
}

/// Ends a capture with an error and without a file, unless it is complete already. It must still be
/// waited for or destroyed. Any thread.
#[no_mangle]
pub extern "C" fn xenos_capture_cancel(capture: Option<&XenosCapture>) -> XenosStatus {
    guard(|| required(capture, "capture").map(|capture| capture.0.cancel()))
}

/// Waits until the file is complete, and frees the capture whatever the outcome. After a failure
/// there is no new file. Host threads that the guest does not need to send its frames.
#[no_mangle]
pub extern "C" fn xenos_capture_wait(capture: Option<Box<XenosCapture>>) -> XenosStatus {
    guard(|| Ok(required(capture, "capture")?.0.wait()?))
}

/// Frees a capture without waiting, in place of xenos_capture_wait(). That does not stop it.
/// `capture` may be null. Any thread.
#[no_mangle]
pub extern "C" fn xenos_capture_destroy(capture: Option<Box<XenosCapture>>) {
    drop(capture);
}
