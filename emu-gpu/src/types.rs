//! The hardware's enumerations. Any bits decode: reserved values become the first variant.

/// Declares an enumeration that a register field can hold.
macro_rules! hardware_enum {
    ($(#[$doc:meta])* $name:ident {
        $(#[$first_doc:meta])* $first:ident = $first_bits:literal,
        $($(#[$variant_doc:meta])* $variant:ident = $bits:literal,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(bytemuck::NoUninit)]
        #[repr(u8)]
        #[allow(missing_docs, reason = "the variants carry the hardware's names")]
        pub enum $name {
            $(#[$first_doc])*
            #[default]
            $first = $first_bits,
            $($(#[$variant_doc])* $variant = $bits,)*
        }

        impl $name {
            /// Decodes a field. A reserved value gives the default.
            #[inline]
            pub const fn from_bits(bits: u32) -> Self {
                match bits {
                    $($bits => Self::$variant,)*
                    _ => Self::$first,
                }
            }

            /// The field's encoding.
            #[inline]
            pub const fn into_bits(self) -> u32 {
                self as u32
            }
        }
    };
}

hardware_enum! {
    /// A programmable stage.
    ShaderStage { Vertex = 0, Pixel = 1, }
}

hardware_enum! {
    /// How the GPU reorders the bytes of a little-endian word of memory.
    Endian { None = 0, Swap8In16 = 1, Swap8In32 = 2, Swap16In32 = 3, }
}

impl Endian {
    /// Reorders a word. Doing it twice gives the word back.
    #[inline]
    pub const fn swap(self, word: u32) -> u32 {
        match self {
            Self::None => word,
            Self::Swap8In16 => word.swap_bytes().rotate_left(16),
            Self::Swap8In32 => word.swap_bytes(),
            Self::Swap16In32 => word.rotate_left(16),
        }
    }
}

hardware_enum! {
    /// The byte orders of resolves and memory exports, which may reach across words.
    Endian128 {
        None = 0, Swap8In16 = 1, Swap8In32 = 2, Swap16In32 = 3, Swap8In64 = 4, Swap8In128 = 5,
    }
}

hardware_enum! {
    /// What a draw's vertices form.
    PrimitiveType {
        /// Nothing; also every reserved type and the 2D engine's.
        None = 0,
        PointList = 1, LineList = 2, LineStrip = 3,
        TriangleList = 4, TriangleFan = 5, TriangleStrip = 6, TriangleWithWFlags = 7,
        RectangleList = 8, LineLoop = 12, QuadList = 13, QuadStrip = 14, Polygon = 15,
        LinePatch = 16, TrianglePatch = 17, QuadPatch = 18,
    }
}

hardware_enum! {
    /// Where a draw's indices come from.
    SourceSelect { Dma = 0, Immediate = 1, AutoIndex = 2, Reserved = 3, }
}

hardware_enum! {
    /// The width of an index.
    IndexFormat { U16 = 0, U32 = 1, }
}

impl IndexFormat {
    /// Bytes in one index.
    pub const fn bytes(self) -> u32 {
        match self {
            Self::U16 => 2,
            Self::U32 => 4,
        }
    }
}

hardware_enum! {
    /// A depth, stencil or alpha test. The encoding is also Vulkan's.
    CompareFunction {
        Never = 0, Less = 1, Equal = 2, LessEqual = 3,
        Greater = 4, NotEqual = 5, GreaterEqual = 6, Always = 7,
    }
}

hardware_enum! {
    /// What happens to a stencil value. The encoding is also Vulkan's.
    StencilOp {
        Keep = 0, Zero = 1, Replace = 2, IncrementClamp = 3,
        DecrementClamp = 4, Invert = 5, IncrementWrap = 6, DecrementWrap = 7,
    }
}

hardware_enum! {
    /// A factor of the blend equation.
    BlendFactor {
        Zero = 0, One = 1,
        SrcColor = 4, OneMinusSrcColor = 5, SrcAlpha = 6, OneMinusSrcAlpha = 7,
        DstColor = 8, OneMinusDstColor = 9, DstAlpha = 10, OneMinusDstAlpha = 11,
        ConstantColor = 12, OneMinusConstantColor = 13,
        ConstantAlpha = 14, OneMinusConstantAlpha = 15,
        SrcAlphaSaturate = 16,
    }
}

hardware_enum! {
    /// The operation of the blend equation.
    BlendOp { Add = 0, Subtract = 1, Min = 2, Max = 3, RevSubtract = 4, }
}

/// Samples in a pixel of an EDRAM surface.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, bytemuck::NoUninit)]
#[repr(u8)]
pub enum MsaaSamples {
    /// One.
    #[default]
    X1 = 0,
    /// Two, one above the other.
    X2 = 1,
    /// Four, in a square.
    X4 = 2,
}

impl MsaaSamples {
    /// Decodes a field. The reserved value lays samples out as 4x does.
    #[inline]
    pub const fn from_bits(bits: u32) -> Self {
        match bits {
            0 => Self::X1,
            1 => Self::X2,
            _ => Self::X4,
        }
    }

    /// The field's encoding, which is also the logarithm of the count.
    #[inline]
    pub const fn into_bits(self) -> u32 {
        self as u32
    }

    /// 1, 2 or 4.
    pub const fn count(self) -> u32 {
        1 << self as u32
    }
}

hardware_enum! {
    /// The format of a colour target in EDRAM.
    ColorTargetFormat {
        Rgba8 = 0, Rgba8Gamma = 1, Rgb10A2 = 2,
        /// 7e3 colour.
        Rgb10A2Float = 3,
        /// Signed, with 10 fraction bits.
        Rg16 = 4,
        /// Signed, with 10 fraction bits.
        Rgba16 = 5,
        Rg16Float = 6, Rgba16Float = 7,
        /// Stored as `Rgb10A2`, blended with more precision.
        Rgb10A2AsRgba10 = 10,
        /// Stored as `Rgb10A2Float`, blended with more precision.
        Rgb10A2FloatAsRgba16 = 12,
        R32Float = 14, Rg32Float = 15,
    }
}

impl ColorTargetFormat {
    /// Whether a sample takes two EDRAM words.
    pub const fn is_64bpp(self) -> bool {
        matches!(self, Self::Rgba16 | Self::Rgba16Float | Self::Rg32Float)
    }

    /// How many components are stored.
    pub const fn component_count(self) -> u32 {
        match self {
            Self::R32Float => 1,
            Self::Rg16 | Self::Rg16Float | Self::Rg32Float => 2,
            _ => 4,
        }
    }

    /// The format without its blending precision, which does not change what is stored.
    pub const fn storage(self) -> Self {
        match self {
            Self::Rgb10A2AsRgba10 => Self::Rgb10A2,
            Self::Rgb10A2FloatAsRgba16 => Self::Rgb10A2Float,
            other => other,
        }
    }
}

hardware_enum! {
    /// The format of a depth target in EDRAM.
    DepthTargetFormat {
        D24S8 = 0,
        /// 20e4 depth.
        D24FS8 = 1,
    }
}

hardware_enum! {
    /// What a draw does with EDRAM.
    EdramMode { NoOperation = 0, ColorDepth = 4, DepthOnly = 5, Copy = 6, }
}

hardware_enum! {
    /// How a resolve treats its source.
    CopyCommand { Raw = 0, Convert = 1, Compare = 2, Null = 3, }
}

hardware_enum! {
    /// The samples that a resolve averages.
    CopySampleSelect { S0123 = 6, S0 = 0, S1 = 1, S2 = 2, S3 = 3, S01 = 4, S23 = 5, }
}

hardware_enum! {
    /// What the bits written by a resolve or a memory export mean.
    NumberFormat {
        UnsignedFraction = 0, SignedFraction = 1, UnsignedInteger = 2, SignedInteger = 3, Float = 7,
    }
}

hardware_enum! {
    /// The format of a vertex element. Widths are listed from x, in the lowest bits.
    VertexFormat {
        Undefined = 0,
        Rgba8 = 6, Rgb10A2 = 7,
        /// The hardware's `10_11_11`.
        Rg11B10 = 16,
        /// The hardware's `11_11_10`.
        R10Gb11 = 17,
        Rg16 = 25, Rgba16 = 26, Rg16Float = 31, Rgba16Float = 32,
        R32 = 33, Rg32 = 34, Rgba32 = 35,
        R32Float = 36, Rg32Float = 37, Rgba32Float = 38, Rgb32Float = 57,
    }
}

hardware_enum! {
    /// What a fetch constant says that it describes.
    FetchConstantType { InvalidTexture = 0, InvalidVertex = 1, Texture = 2, Vertex = 3, }
}

hardware_enum! {
    /// What a vertex shader exports beside its position.
    VertexExportMode {
        Position = 0, Sprite = 2, Edge = 3, Kill = 4, SpriteKill = 5, EdgeKill = 6, Multipass = 7,
    }
}

hardware_enum! {
    /// Where in a multisampled pixel the interpolators are evaluated.
    SampleControl { CentroidsOnly = 0, CentersOnly = 1, CentroidsAndCenters = 2, }
}

hardware_enum! {
    /// The way that vertices take to the shader.
    OutputPath { VertexReuse = 0, Tessellation = 1, Passthrough = 2, }
}

hardware_enum! {
    /// Whether polygons may be drawn as points or lines.
    PolygonMode { Disabled = 0, Dual = 1, }
}

hardware_enum! {
    /// How one side of a polygon is drawn.
    PolygonType { Triangles = 2, Points = 0, Lines = 1, }
}

hardware_enum! {
    /// Where a pixel's centre is.
    PixelCenter {
        /// At whole coordinates, as in Direct3D 9.
        Zero = 0,
        /// Half a pixel further, as in OpenGL and Vulkan.
        Half = 1,
    }
}
