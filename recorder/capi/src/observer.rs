//! A C host's hooks on draws and resolves.

use std::ffi::c_void;
use std::sync::Arc;

use xenos_recorder::{DrawAction, DrawInfo, Observer, PassImage, PassInfo, ResolveInfo};

use crate::arguments::{read_struct, Extensible};
use crate::backend::{on, XenosBackend};
use crate::host::call;
use crate::status::XenosStatus;

/// What to do with a draw: a XENOS_DRAW_ACTION_ constant.
pub type XenosDrawAction = u32;
/// Draw it.
pub const XENOS_DRAW_ACTION_DRAW: u32 = 0;
/// Leave it out.
pub const XENOS_DRAW_ACTION_SKIP: u32 = 1;
/// Draw it, and call `after_pass` when its pass ends.
pub const XENOS_DRAW_ACTION_DRAW_AND_HOOK_PASS: u32 = 2;

/// A draw.
#[repr(C)]
pub struct XenosDrawInfo {
    /// How many bytes of this struct the library has filled.
    pub size: usize,
    /// The XXH3-64 of every byte that the vertex shader was loaded from, as Xenia computes it.
    pub vertex_shader: u64,
    /// The same for the pixel shader, or 0 if the draw has none.
    pub pixel_shader: u64,
    /// The primitive type, as VGT_DRAW_INITIATOR numbers it.
    pub primitive: u32,
    /// How many indices it has.
    pub indices: u32,
}

/// A copy from EDRAM to guest memory.
#[repr(C)]
pub struct XenosResolveInfo {
    /// How many bytes of this struct the library has filled.
    pub size: usize,
    /// The start of the physical memory that encloses its texels.
    pub address: u32,
    /// The length of that.
    pub length: u32,
    /// Its width in guest pixels.
    pub width: u32,
    /// Its height.
    pub height: u32,
    /// The texels' format, as a fetch constant numbers it.
    pub format: u32,
}

/// An image that a pass has drawn to, or zeros.
#[derive(Default)]
#[repr(C)]
pub struct XenosPassImage {
    /// The VkImage.
    pub image: u64,
    /// A VkImageView to attach.
    pub image_view: u64,
    /// Its VkFormat.
    pub format: i32,
    /// Its samples in a pixel.
    pub samples: u32,
    /// Its width, which includes the scale and may exceed the guest's target.
    pub width: u32,
    /// Its height.
    pub height: u32,
}

/// The end of a pass.
#[repr(C)]
pub struct XenosPassInfo {
    /// How many bytes of this struct the library has filled.
    pub size: usize,
    /// A VkCommandBuffer that is recording, outside any rendering, and must be left so. Anything may
    /// be bound in it.
    pub command_buffer: *mut c_void,
    /// The colour targets. They are ready in COLOR_ATTACHMENT_OPTIMAL, and must be left so.
    pub colors: [XenosPassImage; 4],
    /// The depth target, likewise in DEPTH_STENCIL_ATTACHMENT_OPTIMAL.
    pub depth: XenosPassImage,
    /// The frame's number. The commands are complete when `frame_completed` reports it.
    pub frame: u64,
}

/// Callbacks that see each draw and resolve, of which any may be null. Their structs are valid during
/// the call.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct XenosObserver {
    /// sizeof(XenosObserver).
    pub size: usize,
    /// The first argument of each callback.
    pub user: *mut c_void,
    /// A draw is about to be recorded.
    pub draw: Option<
        unsafe extern "C" fn(user: *mut c_void, draw: *const XenosDrawInfo) -> XenosDrawAction,
    >,
    /// A resolve has been recorded.
    pub resolved: Option<unsafe extern "C" fn(user: *mut c_void, resolve: *const XenosResolveInfo)>,
    /// Records the host's commands after a pass in which a draw asked for that. A pass ends when the
    /// guest changes its targets, resolves or swaps. This comes later than `draw`, on another thread.
    pub after_pass: Option<unsafe extern "C" fn(user: *mut c_void, pass: *const XenosPassInfo)>,
}

// SAFETY: every field is a word that may be zero.
unsafe impl Extensible for XenosObserver {
    const NAME: &'static str = "XenosObserver";
}
// SAFETY: the header tells the host that the backend's threads call it.
unsafe impl Send for XenosObserver {}
// SAFETY: and that several may at once.
unsafe impl Sync for XenosObserver {}

fn pass_image(image: Option<PassImage>) -> XenosPassImage {
    let Some(PassImage { image, image_view, format, samples, size: [width, height], .. }) = image
    else {
        return XenosPassImage::default();
    };
    XenosPassImage { image, image_view, format, samples, width, height }
}

impl Observer for XenosObserver {
    fn draw(&self, draw: &DrawInfo) -> DrawAction {
        let DrawInfo { vertex_shader, pixel_shader, primitive, indices, .. } = *draw;
        let size = size_of::<XenosDrawInfo>();
        let info = XenosDrawInfo { size, vertex_shader, pixel_shader, primitive, indices };
        // SAFETY: the host vouches for its callbacks, and the struct outlives the call.
        let action = self.draw.map(|callback| unsafe { callback(self.user, &info) });
        match action.unwrap_or(XENOS_DRAW_ACTION_DRAW) {
            XENOS_DRAW_ACTION_SKIP => DrawAction::Skip,
            XENOS_DRAW_ACTION_DRAW_AND_HOOK_PASS => DrawAction::DrawAndHookPass,
            _ => DrawAction::Draw,
        }
    }

    fn resolved(&self, resolve: &ResolveInfo) {
        let ResolveInfo { ref bytes, size: [width, height], format, .. } = *resolve;
        let (size, address, length) =
            (size_of::<XenosResolveInfo>(), bytes.start, bytes.end - bytes.start);
        call!(self.resolved(&XenosResolveInfo { size, address, length, width, height, format }));
    }

    fn after_pass(&self, pass: &PassInfo) {
        call!(self.after_pass(&XenosPassInfo {
            size: size_of::<XenosPassInfo>(),
            command_buffer: pass.command_buffer as _,
            colors: pass.colors.map(pass_image),
            depth: pass_image(pass.depth),
            frame: pass.frame,
        }));
    }
}

/// Replaces the observer, or removes it if `observer` is null. The old one then gets no more calls,
/// and the GPU has finished its commands. Host threads.
#[no_mangle]
pub unsafe extern "C" fn xenos_set_observer(
    backend: Option<&XenosBackend>,
    observer: *const XenosObserver,
) -> XenosStatus {
    on(backend, |backend| {
        // SAFETY: the struct is as the header says.
        let observer =
            (!observer.is_null()).then(|| unsafe { read_struct(observer) }).transpose()?;
        Ok(backend.set_observer(observer.map(|it| Arc::new(it) as _))?)
    })
}
