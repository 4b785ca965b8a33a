//! Rectangles in the guest's pixels and in the host's, which a [`Scale`] converts between.

use std::fmt;
use std::marker::PhantomData;

/// Marks the pixels that the guest's registers count.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Guest;

/// Marks the pixels of a host image.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Host;

/// A rectangle of guest pixels.
pub type GuestRect = Rect<Guest>;

/// A rectangle of host pixels.
pub type HostRect = Rect<Host>;

/// A rectangle in one space. It is never inside out: an empty one has no width or no height.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Rect<Space> {
    /// The first column.
    pub left: u32,
    /// The first row.
    pub top: u32,
    /// One past the last column.
    pub right: u32,
    /// One past the last row.
    pub bottom: u32,
    space: PhantomData<Space>,
}

impl<Space: Copy> Rect<Space> {
    /// The rectangle with these edges; empty if they cross.
    pub fn new(left: u32, top: u32, right: u32, bottom: u32) -> Self {
        Self { left, top, right: right.max(left), bottom: bottom.max(top), space: PhantomData }
    }

    /// The part of the rectangle with these edges that lies right of and below the origin.
    pub fn from_signed(left: i32, top: i32, right: i32, bottom: i32) -> Self {
        let [left, top, right, bottom] = [left, top, right, bottom].map(|edge| edge.max(0) as u32);
        Self::new(left, top, right, bottom)
    }

    /// A rectangle at the origin.
    pub fn of_size(width: u32, height: u32) -> Self {
        Self::new(0, 0, width, height)
    }

    /// The number of columns.
    pub fn width(self) -> u32 {
        self.right - self.left
    }

    /// The number of rows.
    pub fn height(self) -> u32 {
        self.bottom - self.top
    }

    /// Whether it holds no pixel.
    pub fn is_empty(self) -> bool {
        self.left == self.right || self.top == self.bottom
    }

    /// Whether no edge of `other` lies outside this rectangle.
    #[inline]
    pub fn contains(self, other: Self) -> bool {
        (self.left <= other.left)
            & (self.top <= other.top)
            & (self.right >= other.right)
            & (self.bottom >= other.bottom)
    }

    /// The same pixels `rows` further down, without those that go above the first row.
    pub fn moved_down(self, rows: i32) -> Self {
        let [top, bottom] = [self.top, self.bottom].map(|edge| edge.saturating_add_signed(rows));
        Self { top, bottom, ..self }
    }

    /// The least rectangle that contains both.
    pub fn hull(self, other: Self) -> Self {
        let (left, top) = (self.left.min(other.left), self.top.min(other.top));
        Self::new(left, top, self.right.max(other.right), self.bottom.max(other.bottom))
    }

    /// The pixels that `hole` lacks, as the rectangles above, beside and below it.
    pub fn around(self, hole: Self) -> impl Iterator<Item = Self> {
        let Self { left, top, right, bottom, .. } = self;
        let shared = Some(self.intersection(hole)).filter(|it| !it.is_empty());
        let hole = shared.unwrap_or(Self::new(left, top, left, top));
        let parts = [
            Self::new(left, top, right, hole.top),
            Self::new(left, hole.top, hole.left, hole.bottom),
            Self::new(hole.right, hole.top, right, hole.bottom),
            Self::new(left, hole.bottom, right, bottom),
        ];
        parts.into_iter().filter(|part| !part.is_empty())
    }

    /// The pixels that are in both.
    pub fn intersection(self, other: Self) -> Self {
        Self::new(
            self.left.max(other.left),
            self.top.max(other.top),
            self.right.min(other.right),
            self.bottom.min(other.bottom),
        )
    }
}

impl<Space> fmt::Debug for Rect<Space> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}..{}, {}..{})", self.left, self.right, self.top, self.bottom)
    }
}

/// How many host pixels stand for a guest pixel along each axis: 1 to 4.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scale(u32);

impl Scale {
    /// The guest's own resolution.
    pub const ONE: Self = Self(1);

    /// `None` unless `factor` is from 1 to 4.
    pub fn new(factor: u32) -> Option<Self> {
        (1..=4).contains(&factor).then_some(Self(factor))
    }

    /// Host pixels along one side of a guest pixel.
    pub fn get(self) -> u32 {
        self.0
    }

    /// Host pixels in a guest pixel. Each is a plane of EDRAM of its own.
    pub fn planes(self) -> u32 {
        self.0 * self.0
    }

    /// The host pixels that stand for `rect`.
    pub fn to_host(self, rect: GuestRect) -> HostRect {
        let [left, top, right, bottom] =
            [rect.left, rect.top, rect.right, rect.bottom].map(|edge| edge.saturating_mul(self.0));
        HostRect::new(left, top, right, bottom)
    }
}

impl Default for Scale {
    fn default() -> Self {
        Self::ONE
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn crossed_edges_make_an_empty_rectangle() {
        let apart = GuestRect::new(0, 0, 8, 8).intersection(GuestRect::new(16, 4, 24, 12));
        assert!(apart.is_empty());
        assert_eq!((apart.width(), apart.height()), (0, 4));
        assert!(GuestRect::from_signed(-9, 0, -1, 8).is_empty());
    }

    #[test]
    fn the_parts_around_a_hole_have_each_other_pixel_once() {
        let (rect, pixel) = (GuestRect::new(2, 2, 6, 6), |x, y| GuestRect::new(x, y, x + 1, y + 1));
        let holes = [[3, 3, 5, 4], [0, 0, 4, 9], [5, 5, 9, 9], [0, 3, 2, 4], [0, 0, 9, 9], [0; 4]];
        for hole in holes.map(|[left, top, right, bottom]| GuestRect::new(left, top, right, bottom))
        {
            for pixel in (0..64).map(|n| pixel(n % 8, n / 8)) {
                let parts = rect.around(hole).filter(|part| part.contains(pixel)).count();
                assert_eq!(parts, usize::from(rect.contains(pixel) && !hole.contains(pixel)));
            }
        }
    }

    #[test]
    fn scaling_multiplies_every_edge() {
        let scale = Scale::new(3).unwrap();
        assert_eq!(scale.to_host(GuestRect::new(1, 2, 3, 4)), HostRect::new(3, 6, 9, 12));
        assert_eq!((Scale::new(0), Scale::new(5)), (None, None));
    }
}
