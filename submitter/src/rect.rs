//! Rectangles of host pixels.

use ash::vk;

/// A rectangle of host pixels; `right` and `bottom` are outside it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the fields are the four edges")]
pub struct Rect {
    pub left: u32,
    pub top: u32,
    pub right: u32,
    pub bottom: u32,
}

impl Rect {
    /// The rectangle with this corner and size.
    #[inline]
    pub const fn new(x: u32, y: u32, width: u32, height: u32) -> Self {
        Self { left: x, top: y, right: x.saturating_add(width), bottom: y.saturating_add(height) }
    }

    /// Its width.
    #[inline]
    pub const fn width(self) -> u32 {
        self.right.saturating_sub(self.left)
    }

    /// Its height.
    #[inline]
    pub const fn height(self) -> u32 {
        self.bottom.saturating_sub(self.top)
    }

    /// Whether it holds no pixel.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.right <= self.left || self.bottom <= self.top
    }

    /// Whether it holds every pixel of `other`.
    #[inline]
    pub fn contains(self, other: Self) -> bool {
        other.is_empty() || self.intersection(other) == other
    }

    /// The pixels in both.
    #[inline]
    pub fn intersection(self, other: Self) -> Self {
        Self {
            left: self.left.max(other.left),
            top: self.top.max(other.top),
            right: self.right.min(other.right),
            bottom: self.bottom.min(other.bottom),
        }
    }

    /// The smallest rectangle that holds both.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        if self.is_empty() {
            return other;
        }
        if other.is_empty() {
            return self;
        }
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    /// The viewport that fills it, with depths from 0 to 1.
    pub fn viewport(self) -> vk::Viewport {
        vk::Viewport {
            x: self.left as f32,
            y: self.top as f32,
            width: self.width() as f32,
            height: self.height() as f32,
            min_depth: 0.0,
            max_depth: 1.0,
        }
    }
}

impl From<Rect> for vk::Rect2D {
    #[inline]
    fn from(rect: Rect) -> Self {
        // Vulkan adds the offset and the extent as signed numbers.
        let limit = i32::MAX as u32;
        let rect = Rect { right: rect.right.min(limit), bottom: rect.bottom.min(limit), ..rect };
        Self {
            offset: vk::Offset2D { x: rect.left.min(limit) as i32, y: rect.top.min(limit) as i32 },
            extent: vk::Extent2D { width: rect.width(), height: rect.height() },
        }
    }
}
