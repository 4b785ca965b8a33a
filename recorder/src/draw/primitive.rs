//! What the host draws for each of the guest's primitive types.

use xenos_emu_gpu::types::PrimitiveType;
use xenos_shader_xlate::abi::{Expansion, PrimitiveClass};
use xenos_submitter::vk::PrimitiveTopology as Topology;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Primitive {
    pub class: PrimitiveClass,
    pub expansion: Expansion,
    pub topology: Topology,
    /// The vertices of each primitive, if it is a list.
    pub list_size: Option<u8>,
}

impl Default for Primitive {
    fn default() -> Self {
        Self::of(PrimitiveType::TriangleList, true).expect("every device draws triangles")
    }
}

impl Primitive {
    /// Patches have no form without tessellation.
    #[inline]
    pub fn of(guest: PrimitiveType, native_fans: bool) -> Option<Self> {
        use PrimitiveClass::*;
        use PrimitiveType as Guest;
        let (class, expansion, topology, list_size) = match guest {
            Guest::PointList => (Points, Expansion::Points, Topology::TRIANGLE_LIST, Some(1)),
            Guest::LineList => (Lines, Expansion::None, Topology::LINE_LIST, Some(2)),
            Guest::LineStrip => (Lines, Expansion::None, Topology::LINE_STRIP, None),
            Guest::LineLoop => (Lines, Expansion::LineLoop, Topology::LINE_STRIP, None),
            Guest::TriangleList | Guest::TriangleWithWFlags => {
                (Polygons, Expansion::None, Topology::TRIANGLE_LIST, Some(3))
            }
            Guest::TriangleStrip | Guest::QuadStrip => {
                (Polygons, Expansion::None, Topology::TRIANGLE_STRIP, None)
            }
            Guest::TriangleFan | Guest::Polygon if native_fans => {
                (Polygons, Expansion::None, Topology::TRIANGLE_FAN, None)
            }
            Guest::TriangleFan | Guest::Polygon => {
                (Polygons, Expansion::Fan, Topology::TRIANGLE_LIST, None)
            }
            Guest::QuadList => (Polygons, Expansion::Quads, Topology::TRIANGLE_LIST, Some(4)),
            Guest::RectangleList => {
                (Rectangles, Expansion::Rectangles, Topology::TRIANGLE_LIST, Some(3))
            }
            Guest::None | Guest::LinePatch | Guest::TrianglePatch | Guest::QuadPatch => {
                return None;
            }
        };
        Some(Self { class, expansion, topology, list_size })
    }

    /// Whether it has a front and a back, and so can be culled or drawn as an outline.
    pub fn has_faces(self) -> bool {
        self.class == PrimitiveClass::Polygons
    }
}
