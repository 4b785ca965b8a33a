//! Everything besides its microcode that a translated shader depends on.
//!
//! The constructors leave out whatever cannot change the code, to keep variants few. Any bits make
//! a key that translates, so keys can be read from a file.

use bitfield_struct::bitfield;
use bytemuck::{Pod, Zeroable};
use xenos_emu_gpu::registers::{
    PaClClipCntl, PaClVteCntl, PaScAaMask, PaSuScModeCntl, RbColorControl, RbSurfaceInfo,
    RegisterFile, SqContextMisc, SqInterpolatorCntl, SqProgramCntl,
};
use xenos_emu_gpu::types::{CompareFunction, MsaaSamples, PolygonMode, SampleControl};

use super::{AttachmentOutput, Domain, Features, MAX_TEXTURES, TextureVariant};
use crate::Shader;

macro_rules! key_enum {
    ($(#[$doc:meta])* $vis:vis $name:ident { $($(#[$variant_doc:meta])* $variant:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        $vis enum $name { $($(#[$variant_doc])* $variant,)* }

        impl $name {
            pub(super) const fn from_bits(bits: u8) -> Self {
                let all = &[$(Self::$variant,)*];
                all[bits as usize % all.len()]
            }

            pub(super) const fn into_bits(self) -> u8 {
                self as u8
            }
        }
    };
}

pub(super) use key_enum;

key_enum! {
    /// How the host's vertices stand for the guest's. Every expansion numbers its vertices
    /// from 0, and the shader loads the guest's indices itself.
    pub Expansion {
        /// One for one.
        None,
        /// A triangle list with six vertices for each point.
        Points,
        /// A triangle list with six vertices for each three.
        Rectangles,
        /// A triangle list with six vertices for each four.
        Quads,
        /// A line strip that ends on its first vertex.
        LineLoop,
        /// A triangle fan as a list.
        Fan,
        /// A line list with eight vertices for each four.
        QuadOutlines,
        /// Tessellated lines, whose shader gets the indices of their control points.
        DividedLines,
        /// The same for triangles.
        DividedTriangles,
        /// The same for quads.
        DividedQuads,
        /// Tessellated lines, whose shader gets the index of the patch.
        LinePatches,
        /// The same for triangles.
        TrianglePatches,
        /// The same for quads.
        QuadPatches,
        /// A line list in which each vertex sees the other end, for cylindrical wrapping.
        WrappedLines,
        /// The same for a triangle list.
        WrappedTriangles,
    }
}

impl Expansion {
    /// How many vertices the host draws for `count` of the guest's. For tessellation, see
    /// [`super::Tessellator::patch_size`].
    #[inline]
    pub fn host_vertices(self, count: u32) -> u32 {
        match self {
            Self::Points => count.saturating_mul(6),
            Self::Rectangles => (count / 3).saturating_mul(6),
            Self::Quads => (count / 4).saturating_mul(6),
            Self::LineLoop if count < 2 => 0,
            Self::LineLoop => count.saturating_add(1),
            Self::Fan => count.saturating_sub(2).saturating_mul(3),
            Self::QuadOutlines => (count / 4).saturating_mul(8),
            Self::WrappedLines => count - count % 2,
            Self::WrappedTriangles => count - count % 3,
            _ => count,
        }
    }

    /// Whether it may be drawn with the indices of [`super::SHARED_CORNERS`].
    #[inline]
    pub fn has_four_corners(self) -> bool {
        matches!(self, Self::Points | Self::Rectangles | Self::Quads)
    }

    /// The shape of its patches, if it tessellates.
    #[inline]
    pub fn domain(self) -> Option<Domain> {
        match self {
            Self::DividedLines | Self::LinePatches => Some(Domain::Line),
            Self::DividedTriangles | Self::TrianglePatches => Some(Domain::Triangle),
            Self::DividedQuads | Self::QuadPatches => Some(Domain::Quad),
            _ => None,
        }
    }

    /// Whether the draw's indices stand for whole patches, and not for vertices.
    #[inline]
    pub fn numbers_patches(self) -> bool {
        matches!(self, Self::LinePatches | Self::TrianglePatches | Self::QuadPatches)
    }

    /// Whether each host vertex runs the program for all of the guest's in its primitive.
    pub(crate) fn sees_whole_primitives(self) -> bool {
        matches!(self, Self::Rectangles | Self::WrappedLines | Self::WrappedTriangles)
    }
}

key_enum! {
    /// What the guest draws, whatever the host makes of it.
    pub PrimitiveClass {
        /// Triangles, quads and polygons: the primitives that have two faces.
        Polygons,
        /// Rectangles.
        Rectangles,
        /// Lines.
        Lines,
        /// Points.
        Points,
    }
}

key_enum! {
    /// What the kill flag in `oPts.z` does.
    pub VertexKill {
        /// The shader has none.
        Never,
        /// A primitive is dropped if any of its vertices has it.
        Any,
        /// A primitive is dropped if all of its vertices have it.
        All,
    }
}

/// What the recorder has decided about a draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DrawSetup {
    /// The device's features.
    pub features: Features,
    /// How its vertices are expanded.
    pub expansion: Expansion,
    /// What the guest draws.
    pub primitive: PrimitiveClass,
}

#[bitfield(u64)]
#[derive(PartialEq, Eq, Hash, Pod, Zeroable)]
pub struct VertexState {
    #[bits(4)]
    pub expansion: Expansion,
    /// How many registers relative addressing can reach; 0 without it.
    #[bits(7)]
    pub registers: u8,
    /// Whether x and y come divided by w.
    pub xy_divided: bool,
    /// Whether z does.
    pub z_divided: bool,
    /// Whether w comes as its reciprocal.
    pub w_reciprocal: bool,
    #[bits(3)]
    pub clip_planes: usize,
    /// Whether the planes only drop primitives that are wholly outside.
    pub planes_cull: bool,
    #[bits(2)]
    pub kill: VertexKill,
    /// Whether polygons may be drawn as their corners, which needs a point size.
    pub has_polygon_mode: bool,
    /// Whether outlines are dropped that run clockwise on the screen.
    pub culls_clockwise: bool,
    /// The same for the others.
    pub culls_counter_clockwise: bool,
    /// The low half of [`VertexKey::wrapped_lanes`].
    wrapped_low: u32,
    #[bits(9)]
    __: u16,
}

/// A variant of a vertex shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub struct VertexKey {
    pub(crate) state: VertexState,
    /// The variant of each of [`Shader::textures`], for the caller to fill in.
    pub textures: [TextureVariant; MAX_TEXTURES],
    /// The only part that depends on the device.
    pub features: Features,
    wrapped_high: u32,
}

impl VertexKey {
    /// Reads the program, clip, polygon-mode, wrapping and viewport-control registers.
    pub fn new(registers: &RegisterFile, vertex: &Shader, setup: &DrawSetup) -> Self {
        let (clip, transform) = (registers.get::<PaClClipCntl>(), registers.get::<PaClVteCntl>());
        let planes = user_planes(clip);
        let kill = match (vertex.usage.misc.has(2), clip.vtx_kill_or()) {
            (false, _) => VertexKill::Never,
            (true, true) => VertexKill::Any,
            (true, false) => VertexKill::All,
        };
        let mode = registers.get::<PaSuScModeCntl>();
        let culls = |clockwise| {
            let is_culled =
                if mode.face() == clockwise { mode.cull_front() } else { mode.cull_back() };
            is_culled && setup.expansion == Expansion::QuadOutlines
        };
        let wrapped = match setup.expansion.sees_whole_primitives() {
            true => registers.wrapped_lanes(vertex.interpolators()),
            false => 0,
        };
        let state = VertexState::new()
            .with_wrapped_low(wrapped as u32)
            .with_culls_clockwise(culls(true))
            .with_culls_counter_clockwise(culls(false))
            .with_expansion(setup.expansion)
            .with_registers(vertex.relative_reach(registers))
            .with_xy_divided(transform.vtx_xy_fmt())
            .with_z_divided(transform.vtx_z_fmt())
            .with_w_reciprocal(!transform.vtx_w0_fmt())
            .with_clip_planes(planes)
            .with_planes_cull(planes > 0 && clip.ucp_cull_only_ena())
            .with_has_polygon_mode(mode.poly_mode() == PolygonMode::Dual)
            .with_kill(kill);
        let wrapped_high = (wrapped >> 32) as u32;
        Self { state, wrapped_high, features: setup.features, ..Self::zeroed() }
    }

    /// Four bits for each interpolator: the lanes that wrap cylindrically.
    pub(crate) fn wrapped_lanes(&self) -> u64 {
        u64::from(self.wrapped_high) << 32 | u64::from(self.state.wrapped_low())
    }

    /// The same variant for another device.
    #[must_use]
    pub fn with_features(self, features: Features) -> Self {
        Self { features, ..self }
    }
}

#[bitfield(u64)]
#[derive(PartialEq, Eq, Hash, Pod, Zeroable)]
pub struct PixelState {
    /// The interpolators that it reads and that are written. The others read as zero.
    pub interpolators: u16,
    /// Those of them that are sampled at the centroid.
    pub centroid: u16,
    /// Whether a register starts with the pixel's position and the primitive's kind.
    pub has_parameters: bool,
    #[bits(4)]
    pub parameter_register: usize,
    #[bits(2)]
    pub primitive: PrimitiveClass,
    /// How many registers relative addressing can reach; 0 without it.
    #[bits(7)]
    pub registers: u8,
    /// The alpha test's `CompareFunction`.
    #[bits(3)]
    pub alpha_test: u32,
    pub alpha_to_coverage: bool,
    /// How many user clip planes it tests.
    #[bits(3)]
    pub clip_planes: usize,
    /// Whether interpolators are linear on the screen.
    pub lacks_perspective: bool,
    #[bits(10)]
    __: u16,
}

/// A variant of a pixel shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub struct PixelKey {
    pub(crate) state: PixelState,
    /// The variant of each of [`Shader::textures`], for the caller to fill in.
    pub textures: [TextureVariant; MAX_TEXTURES],
    /// The only part that depends on the device.
    pub features: Features,
    /// The interpolators that keep the first vertex's value.
    pub(crate) flat: u16,
    /// Four bits for each pixel of a quad, row by row: the host samples that are masked out.
    pub(crate) masked_samples: u16,
    pub(crate) output: AttachmentOutput,
    padding: u8,
}

impl PixelKey {
    /// Reads the program, clip, colour-control and surface registers. `interpolators` has a bit for each
    /// that the stage before writes.
    pub fn new(
        registers: &RegisterFile,
        pixel: &Shader,
        interpolators: u16,
        setup: &DrawSetup,
        output: AttachmentOutput,
    ) -> Self {
        let link = Link::new(registers, pixel, interpolators);
        let control = registers.get::<RbColorControl>();
        let has_alpha = pixel.color_targets() & 1 != 0;
        let alpha_test = match has_alpha && control.alpha_test_enable() {
            true => control.alpha_func(),
            false => CompareFunction::Always,
        };
        let flat = link.interpolators & !registers.get::<SqInterpolatorCntl>().param_shade() as u16;
        let state = PixelState::new()
            .with_interpolators(link.interpolators)
            .with_centroid(link.interpolators & !flat & centroid_mask(registers))
            .with_lacks_perspective(
                link.interpolators != flat && registers.get::<PaSuScModeCntl>().persp_corr_dis(),
            )
            .with_has_parameters(link.parameters.is_some())
            .with_parameter_register(link.parameters.unwrap_or(0))
            .with_primitive(link.parameters.map_or(PrimitiveClass::Polygons, |_| setup.primitive))
            .with_registers(pixel.relative_reach(registers))
            .with_alpha_test(alpha_test.into_bits())
            .with_alpha_to_coverage(has_alpha && control.alpha_to_mask_enable())
            .with_clip_planes(Self::planes_tested(registers, setup.features));
        Self { state, flat, output, features: setup.features, ..Self::zeroed() }
    }

    /// Whether `PA_SC_AA_MASK` leaves out any of the samples that the surface has.
    #[inline]
    pub fn masks_samples(registers: &RegisterFile) -> bool {
        let samples = registers.get::<RbSurfaceInfo>().msaa_samples().count();
        !registers.get::<PaScAaMask>().mask() & (0x1111 * ((1 << samples) - 1)) != 0
    }

    /// Applies `PA_SC_AA_MASK`. `host_samples` is as in [`super::HostView::sample_mask`].
    pub fn mask_samples(&mut self, registers: &RegisterFile, host_samples: u32) {
        let last = registers.get::<RbSurfaceInfo>().msaa_samples().count() - 1;
        // Each host sample, with the guest's that it stands for.
        let pairs: &[(u32, u32)] = match host_samples {
            0b1111 => &[(0, 0), (1, 1), (2, 2), (3, 3)],
            0b1001 => &[(0, 0), (3, last)],
            0b0011 => &[(1, 0), (0, last)],
            _ => &[(0, 0)],
        };
        let masked = !registers.get::<PaScAaMask>().mask();
        self.masked_samples =
            pairs.iter().map(|(host, guest)| (masked >> guest & 0x1111) << host).sum::<u32>()
                as u16;
    }

    /// How many user clip planes the pixel shader must test, because the device cannot.
    #[inline]
    pub fn planes_tested(registers: &RegisterFile, features: Features) -> usize {
        let clip = registers.get::<PaClClipCntl>();
        let is_culled = clip.ucp_cull_only_ena() && features.cull_distance();
        if features.pixels_clip() && !is_culled { user_planes(clip) } else { 0 }
    }

    /// The same variant for another device.
    #[must_use]
    pub fn with_features(self, features: Features) -> Self {
        Self { features, ..self }
    }
}

/// What a pixel shader's first registers start with.
struct Link {
    interpolators: u16,
    /// The register that takes the generated parameters in place of its interpolator.
    parameters: Option<usize>,
}

impl Link {
    fn new(registers: &RegisterFile, pixel: &Shader, written: u16) -> Self {
        let read = pixel.usage.inputs as u16;
        let place = registers.get::<SqContextMisc>().param_gen_pos() as usize;
        let generated = registers.get::<SqProgramCntl>().param_gen() && place < 16;
        let parameters = (generated && read >> place & 1 != 0).then_some(place);
        let replaced = parameters.map_or(0, |place| 1 << place);
        Self { interpolators: written & read & !replaced, parameters }
    }
}

fn user_planes(clip: PaClClipCntl) -> usize {
    if clip.clip_disable() { 0 } else { clip.ucp_ena().count_ones() as usize }
}

fn centroid_mask(registers: &RegisterFile) -> u16 {
    let samples = registers.get::<RbSurfaceInfo>().msaa_samples();
    match (samples, registers.get::<SqContextMisc>().sc_sample_cntl()) {
        (MsaaSamples::X1, _) | (_, SampleControl::CentersOnly) => 0,
        (_, SampleControl::CentroidsOnly) => u16::MAX,
        _ => !(registers.get::<SqInterpolatorCntl>().sampling_pattern() as u16),
    }
}
