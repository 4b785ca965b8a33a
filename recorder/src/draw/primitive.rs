//! What the host draws for each of the guest's primitive types.

use xenos_emu_gpu::registers::RegisterFile;
use xenos_emu_gpu::types::{PolygonType, PrimitiveType};
use xenos_shader_xlate::abi::{Expansion, PrimitiveClass, Tessellator};
use xenos_submitter::vk::PrimitiveTopology as Topology;

use crate::pipelines::polygon_type;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub(super) struct Primitive {
    pub class: PrimitiveClass,
    pub expansion: Expansion,
    /// The vertices of each primitive, if it is a list.
    pub list_size: Option<u8>,
    pub topology: Topology,
    /// The indices of a patch, and the host's vertices for it, if it is tessellated; or zeros.
    patch_size: [u16; 2],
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
        Some(Self { class, expansion, topology, list_size, patch_size: [0; 2] })
    }

    /// The same through the tessellator, which takes lists and patches.
    pub fn tessellated(guest: PrimitiveType, registers: &RegisterFile) -> Option<Self> {
        use PrimitiveType::*;
        let (list, expansion) = match guest {
            LineList => (LineList, Expansion::DividedLines),
            TriangleList => (TriangleList, Expansion::DividedTriangles),
            QuadList => (TriangleList, Expansion::DividedQuads),
            LinePatch => (LineList, Expansion::LinePatches),
            TrianglePatch => (TriangleList, Expansion::TrianglePatches),
            QuadPatch => (TriangleList, Expansion::QuadPatches),
            _ => return Option::None,
        };
        let patch_size = Tessellator::new(registers).patch_size(expansion).unwrap_or_default();
        Some(Self { expansion, patch_size, ..Self::of(list, true)? })
    }

    /// The same in the polygon mode of `registers`. The host would outline both halves of a quad.
    pub fn in_polygon_mode(self, registers: &RegisterFile) -> Self {
        match self.expansion == Expansion::Quads
            && polygon_type(registers, self.class) == PolygonType::Lines
        {
            true => {
                Self { expansion: Expansion::QuadOutlines, topology: Topology::LINE_LIST, ..self }
            }
            false => self,
        }
    }

    #[inline]
    pub fn is_tessellated(self) -> bool {
        self.patch_size[0] != 0
    }

    /// How many vertices the host draws for `count` of the guest's indices.
    #[inline]
    pub fn host_vertices(self, count: u32) -> u32 {
        match self.patch_size {
            [0, _] => self.expansion.host_vertices(count),
            [indices, vertices] => (count / u32::from(indices)).saturating_mul(vertices.into()),
        }
    }

    /// Whether it has a front and a back, and so can be culled or drawn as an outline.
    pub fn has_faces(self) -> bool {
        self.class == PrimitiveClass::Polygons
    }
}
