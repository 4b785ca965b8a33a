//! What the host draws for each of the guest's primitive types.

use xenos_emu_gpu::registers::{PaSuScModeCntl, RegisterFile};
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
    /// The host's vertices for a patch, if it is tessellated; or 0.
    patch_vertices: u16,
    /// The same for the guest's indices.
    patch_indices: u8,
    /// Whether the draw may have to become a list of another kind, which its shaders can decide.
    pub may_be_assembled: bool,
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
        Some(Self {
            class,
            expansion,
            topology,
            list_size,
            patch_vertices: 0,
            patch_indices: 0,
            may_be_assembled: false,
        })
    }

    /// The same through the tessellator, which takes everything but points and rectangles.
    pub fn tessellated(guest: PrimitiveType, registers: &RegisterFile) -> Option<Self> {
        use PrimitiveType::*;
        let (list, expansion) = match guest {
            LineList | LineStrip | LineLoop => (LineList, Expansion::DividedLines),
            TriangleList | TriangleWithWFlags | TriangleStrip | TriangleFan | Polygon => {
                (TriangleList, Expansion::DividedTriangles)
            }
            QuadList | QuadStrip => (TriangleList, Expansion::DividedQuads),
            LinePatch => (LineList, Expansion::LinePatches),
            TrianglePatch => (TriangleList, Expansion::TrianglePatches),
            QuadPatch => (TriangleList, Expansion::QuadPatches),
            None | PointList | RectangleList => return Option::None,
        };
        let [indices, patch_vertices] = Tessellator::new(registers).patch_size(expansion)?;
        Some(Self {
            expansion,
            list_size: Some(indices as u8),
            patch_vertices,
            patch_indices: indices as u8,
            may_be_assembled: Self::of(guest, true).is_some_and(|plain| plain.list_size.is_none()),
            ..Self::of(list, true)?
        })
    }

    /// The same under the rasterizer's state, for a draw of `guest`.
    pub fn rasterized(self, guest: PrimitiveType, registers: &RegisterFile) -> Self {
        use PrimitiveType::*;
        // The host would outline both halves of a quad.
        if matches!(guest, QuadList | QuadStrip)
            && polygon_type(registers, self.class) == PolygonType::Lines
        {
            return Self {
                expansion: Expansion::QuadOutlines,
                topology: Topology::LINE_LIST,
                list_size: Some(4),
                may_be_assembled: guest == QuadStrip,
                ..self
            };
        }
        let is_unusual = registers.get::<PaSuScModeCntl>().provoking_vtx_last()
            || registers.wrapping() != 0
            || matches!(guest, QuadStrip | Polygon);
        Self { may_be_assembled: is_unusual && !matches!(guest, PointList | RectangleList), ..self }
    }

    #[inline]
    pub fn is_tessellated(self) -> bool {
        self.patch_indices != 0
    }

    /// How many vertices the host draws for `count` of the guest's indices.
    #[inline(always)]
    pub fn host_vertices(self, count: u32) -> u32 {
        match self.patch_indices {
            _ if self.expansion == Expansion::None => count,
            0 => self.expansion.host_vertices(count),
            indices => (count / u32::from(indices)).saturating_mul(self.patch_vertices.into()),
        }
    }

    /// Whether it has a front and a back, and so can be culled or drawn as an outline.
    pub fn has_faces(self) -> bool {
        self.class == PrimitiveClass::Polygons
    }
}
