//! Handing frames to a C host, which names them by number.

use std::collections::HashMap;
use std::ffi::c_void;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use xenos_recorder::Frame;

use crate::status::{Failure, Outcome};

/// A host that holds this many frames gets no more until it releases one.
pub const XENOS_MAX_HELD_FRAMES: usize = 8;
const _: () = assert!(XENOS_MAX_HELD_FRAMES == Frame::MAX_HELD);

/// A frame of the guest's, after the gamma ramp. Its image stays as it is until it is released.
#[repr(C)]
pub struct XenosFrame {
    /// How many bytes of this struct the library has filled.
    pub size: usize,
    /// What xenos_display_release_frame() takes. It is never zero, and never used again.
    pub id: u64,
    /// The VkImage. It can be sampled, copied and blitted from, on any queue of the display's
    /// family, and must be neither written nor put in another layout.
    pub image: u64,
    /// A VkImageView of the image.
    pub image_view: u64,
    /// A timeline VkSemaphore, for which work that reads the image must wait.
    pub semaphore: u64,
    /// The semaphore's value when the image is complete. The work has already been submitted.
    pub value: u64,
    /// The image's VkFormat: a UNORM one, whose values are already encoded for a display.
    pub format: i32,
    /// The image's VkImageLayout.
    pub layout: i32,
    /// The image's width.
    pub width: u32,
    /// The image's height.
    pub height: u32,
    /// The shape in which to show it, as a width and a height. Its pixels need not be square.
    pub aspect: [u32; 2],
}

/// Takes a frame. The struct is valid during the call, and what it names until it is released.
pub type XenosFrameCallback =
    Option<unsafe extern "C" fn(user: *mut c_void, frame: *const XenosFrame)>;

#[derive(Default)]
pub(crate) struct HeldFrames {
    frames: Mutex<HashMap<u64, Frame>>,
    last_id: AtomicU64,
}

impl HeldFrames {
    fn lock(&self) -> MutexGuard<'_, HashMap<u64, Frame>> {
        self.frames.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What holds each frame, and tells `callback` of it.
    pub fn sink(
        self: &Arc<Self>,
        callback: XenosFrameCallback,
        user: *mut c_void,
    ) -> Option<Box<dyn FnMut(Frame) + Send>> {
        let sink = FrameSink { callback: callback?, user, held: self.clone() };
        Some(Box::new(move |frame| sink.put(frame)))
    }

    pub fn release(&self, id: u64) -> Outcome {
        let frame = self.lock().remove(&id);
        frame.map(drop).ok_or_else(|| Failure::input(format!("the host holds no frame {id}")))
    }

    fn hold(&self, frame: Frame) -> XenosFrame {
        let described = XenosFrame {
            size: size_of::<XenosFrame>(),
            id: self.last_id.fetch_add(1, Ordering::Relaxed) + 1,
            image: frame.image,
            image_view: frame.image_view,
            semaphore: frame.semaphore,
            value: frame.value,
            format: frame.format,
            layout: frame.layout,
            width: frame.size[0],
            height: frame.size[1],
            aspect: frame.aspect,
        };
        self.lock().insert(described.id, frame);
        described
    }
}

struct FrameSink {
    callback: unsafe extern "C" fn(user: *mut c_void, frame: *const XenosFrame),
    user: *mut c_void,
    held: Arc<HeldFrames>,
}

// SAFETY: the header tells the host that the backend's threads call it.
unsafe impl Send for FrameSink {}

impl FrameSink {
    fn put(&self, frame: Frame) {
        // SAFETY: the host vouches for its callback, and the struct outlives the call.
        unsafe { (self.callback)(self.user, &self.held.hold(frame)) }
    }
}
