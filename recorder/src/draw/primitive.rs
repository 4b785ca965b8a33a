//! What the host draws for each of the guest's primitive types.

use xenos_emu_gpu::types::PrimitiveType;
use xenos_shader_xlate::abi::{Expansion, PrimitiveClass};
use xenos_submitter::vk::PrimitiveTopology as Topology;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Primitive {
    pub class: PrimitiveClass,
    pub expansion: Expansion,
    pub topology: Topology,
    /// Whether the reset index applies. It does not to lists.
    pub resets: bool,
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
        let (class, expansion, topology, resets) = match guest {
            Guest::PointList => (Points, Expansion::Points, Topology::TRIANGLE_LIST, false),
            Guest::LineList => (Lines, Expansion::None, Topology::LINE_LIST, false),
            Guest::LineStrip => (Lines, Expansion::None, Topology::LINE_STRIP, true),
            Guest::LineLoop => (Lines, Expansion::LineLoop, Topology::LINE_STRIP, true),
            Guest::TriangleList | Guest::TriangleWithWFlags => {
                (Polygons, Expansion::None, Topology::TRIANGLE_LIST, false)
            }
            Guest::TriangleStrip | Guest::QuadStrip => {
                (Polygons, Expansion::None, Topology::TRIANGLE_STRIP, true)
            }
            Guest::TriangleFan | Guest::Polygon if native_fans => {
                (Polygons, Expansion::None, Topology::TRIANGLE_FAN, true)
            }
            Guest::TriangleFan | Guest::Polygon => {
                (Polygons, Expansion::Fan, Topology::TRIANGLE_LIST, true)
            }
            Guest::QuadList => (Polygons, Expansion::Quads, Topology::TRIANGLE_LIST, false),
            Guest::RectangleList => {
                (Rectangles, Expansion::Rectangles, Topology::TRIANGLE_LIST, false)
            }
            Guest::None | Guest::LinePatch | Guest::TrianglePatch | Guest::QuadPatch => {
                return None;
            }
        };
        Some(Self { class, expansion, topology, resets })
    }

    /// Whether it has a front and a back, and so can be culled or drawn as an outline.
    pub fn has_faces(self) -> bool {
        self.class == PrimitiveClass::Polygons
    }
}
