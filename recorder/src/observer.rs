//! A host's hooks on draws and resolves.

use std::ops::Range;

/// Sees each draw and resolve. Its methods are callbacks, with the rules of a [`Host`](crate::Host)'s.
#[allow(unused_variables, reason = "the defaults name the parameters that hosts receive")]
pub trait Observer: Send + Sync {
    /// A draw is about to be recorded.
    fn draw(&self, draw: &DrawInfo) -> DrawAction {
        DrawAction::Draw
    }

    /// A resolve has been recorded.
    fn resolved(&self, resolve: &ResolveInfo) {}

    /// Records the host's commands after a pass in which a draw asked for that. A pass ends when the
    /// guest changes its targets, resolves or swaps. This comes later than `draw`, on another thread.
    fn after_pass(&self, pass: &PassInfo) {}
}

/// What to do with a draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DrawAction {
    /// Draw it.
    Draw,
    /// Leave it out.
    Skip,
    /// Draw it, and call [`Observer::after_pass`] when its pass ends.
    DrawAndHookPass,
}

/// A draw.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct DrawInfo {
    /// The XXH3-64 of every byte that the vertex shader was loaded from, as Xenia computes it.
    pub vertex_shader: u64,
    /// The same for the pixel shader, or 0 if the draw has none.
    pub pixel_shader: u64,
    /// The primitive type, as `VGT_DRAW_INITIATOR` numbers it.
    pub primitive: u32,
    /// How many indices it has.
    pub indices: u32,
}

/// A copy from EDRAM to guest memory.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ResolveInfo {
    /// The physical memory that encloses its texels.
    pub bytes: Range<u32>,
    /// Its width and height in guest pixels.
    pub size: [u32; 2],
    /// The texels' format, as a fetch constant numbers it.
    pub format: u32,
}

/// An image that a pass has drawn to.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PassImage {
    /// The `VkImage`.
    pub image: u64,
    /// A `VkImageView` to attach.
    pub image_view: u64,
    /// Its `VkFormat`.
    pub format: i32,
    /// Its samples in a pixel.
    pub samples: u32,
    /// Its width and height, which include the scale and may exceed the guest's target.
    pub size: [u32; 2],
}

/// The end of a pass.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PassInfo {
    /// A `VkCommandBuffer` that is recording, outside any rendering, and must be left so. Anything may
    /// be bound in it.
    pub command_buffer: u64,
    /// The colour targets. They are ready in `COLOR_ATTACHMENT_OPTIMAL`, and must be left so.
    pub colors: [Option<PassImage>; 4],
    /// The depth target, likewise in `DEPTH_STENCIL_ATTACHMENT_OPTIMAL`.
    pub depth: Option<PassImage>,
    /// The frame's [number](crate::FrameStats::frame). The commands are complete when it is reported.
    pub frame: u64,
}
