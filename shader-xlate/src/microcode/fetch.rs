//! Vertex and texture fetch instructions.

use xenos_emu_gpu::texture::{Anisotropy, Filter, FormatInfo, TextureFormat};
use xenos_emu_gpu::types::VertexFormat;

use super::{Bits, Instruction, Lanes, Operation, Register};
use crate::ShaderError;

/// What a fetch writes to one component of its destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FetchSelect {
    /// A component of what was fetched.
    Component(u8),
    /// 0.
    Zero,
    /// 1.
    One,
    /// Nothing.
    Keep,
}

/// Where a fetch puts what it read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FetchResult {
    /// The destination.
    pub register: Register,
    /// What each of its components gets.
    pub select: [FetchSelect; 4],
}

impl FetchResult {
    /// The components of the destination that change.
    pub fn written(&self) -> Lanes {
        (0..4).filter(|&lane| self.select[lane] != FetchSelect::Keep).collect()
    }

    /// Whether anything that was fetched reaches the destination.
    pub fn takes_data(&self) -> bool {
        self.select.iter().any(|select| matches!(select, FetchSelect::Component(_)))
    }
}

/// How a full vertex fetch finds its vertex.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VertexAddress {
    /// The two-word fetch constant, 0 to 95.
    pub slot: u8,
    /// The register that holds the index.
    pub register: Register,
    /// Its component.
    pub component: u8,
    /// Whether the index is rounded to the nearest integer rather than down.
    pub rounded: bool,
    /// Words from one vertex to the next.
    pub stride: u8,
}

/// A read from a vertex buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VertexInstruction {
    /// Absent in a mini fetch, which reads the vertex of the last full one.
    pub address: Option<VertexAddress>,
    /// Words from the start of the vertex.
    pub offset: i32,
    /// How the components are stored.
    pub format: VertexFormat,
    /// Whether fixed-point components are two's complement.
    pub signed: bool,
    /// Whether they are integers rather than fractions.
    pub integer: bool,
    /// Whether signed fractions are spread evenly over -1..1, which leaves out 0.
    pub no_zero: bool,
    /// The power of two that scales the result.
    pub exponent: i32,
    /// Where the result goes.
    pub result: FetchResult,
}

impl VertexInstruction {
    /// The components, which lie as in the texture format of the same number. An undefined format
    /// has none.
    pub fn layout(&self) -> Option<&'static FormatInfo> {
        let defined = self.format != VertexFormat::Undefined;
        defined.then(|| TextureFormat::from_bits(self.format as u8).info())
    }
}

/// What a texture instruction does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextureOp {
    /// Samples the texture.
    Sample,
    /// Gives the share of border colour in a sample.
    BorderFraction,
    /// Gives the level of detail that the coordinates' gradients ask for.
    ComputedLod,
    /// Gives the screen-space gradients of two values.
    Gradients,
    /// Gives the weights of a linear filter.
    Weights,
    /// Sets the level of detail for later samples.
    SetLod,
    /// Sets the horizontal gradient for later samples.
    SetGradientH,
    /// Sets the vertical gradient for later samples.
    SetGradientV,
}

/// How an instruction understands its coordinates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dimension {
    /// `tfetch1D`
    One,
    /// `tfetch2D`
    Two,
    /// `tfetch3D`, for a volume or a stack of layers.
    Three,
    /// `tfetchCube`: s and t from 1 to 2, and the face.
    Cube,
}

impl Dimension {
    pub(crate) const fn from_bits(bits: u8) -> Self {
        [Self::One, Self::Two, Self::Three, Self::Cube][bits as usize % 4]
    }

    pub(crate) const fn into_bits(self) -> u8 {
        self as u8
    }
}

/// Work for the texture unit. The filter fields override the fetch constant's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TextureInstruction {
    /// What it does.
    pub op: TextureOp,
    /// The six-word fetch constant, 0 to 31.
    pub constant: u8,
    /// How the coordinates are understood.
    pub dimension: Dimension,
    /// The register that holds the coordinates.
    pub source: Register,
    /// The component that each coordinate takes.
    pub swizzle: [u8; 3],
    /// Whether the coordinates count texels.
    pub unnormalized: bool,
    /// Texels added to each coordinate.
    pub offset: [f32; 3],
    /// The magnification filter.
    pub mag_filter: Filter,
    /// The minification filter.
    pub min_filter: Filter,
    /// The filter between levels.
    pub mip_filter: Filter,
    /// The anisotropic filter.
    pub aniso_filter: Anisotropy,
    /// The magnification filter between slices.
    pub volume_mag_filter: Filter,
    /// The minification filter between slices.
    pub volume_min_filter: Filter,
    /// Whether gradients contribute to the level of detail.
    pub computed_lod: bool,
    /// Whether the value of `setTexLOD` does.
    pub register_lod: bool,
    /// Whether the gradients are those of `setGradientH` and `setGradientV`.
    pub register_gradients: bool,
    /// Levels added to the level of detail.
    pub lod_bias: f32,
    /// Where the result goes.
    pub result: FetchResult,
}

impl TextureInstruction {
    /// Whether it needs its fetch constant's texture.
    pub fn reads_texture(&self) -> bool {
        use TextureOp::{BorderFraction, ComputedLod, Sample, Weights};
        matches!(self.op, Sample | BorderFraction | ComputedLod | Weights)
            && self.result.takes_data()
    }

    /// Whether, in a pixel shader, it looks at the coordinates of neighbouring pixels.
    pub fn takes_derivatives(&self) -> bool {
        let implicit = self.computed_lod && !self.register_gradients;
        self.result.takes_data()
            && match self.op {
                TextureOp::Sample => implicit,
                TextureOp::Weights => {
                    implicit && self.result.select.contains(&FetchSelect::Component(3))
                }
                TextureOp::ComputedLod | TextureOp::Gradients => true,
                _ => false,
            }
    }
}

pub(super) fn decode(address: usize, words: [Bits; 3]) -> Result<Instruction, ShaderError> {
    let [w0, w1, w2] = words;
    let texture = |op| Operation::Texture(texture(op, words));
    let operation = match w0.field(0, 5) {
        0 => Operation::Vertex(vertex(words)),
        1 => texture(TextureOp::Sample),
        16 => texture(TextureOp::BorderFraction),
        17 => texture(TextureOp::ComputedLod),
        18 => texture(TextureOp::Gradients),
        19 => texture(TextureOp::Weights),
        24 => texture(TextureOp::SetLod),
        25 => texture(TextureOp::SetGradientH),
        26 => texture(TextureOp::SetGradientV),
        opcode => return Err(ShaderError::UnknownOpcode { address, unit: "fetch", opcode }),
    };
    Ok(Instruction { predicate: w1.flag(31).then_some(w2.flag(31)), operation })
}

fn result([w0, w1, _]: [Bits; 3]) -> FetchResult {
    let select = [0, 3, 6, 9].map(|first| match w1.field(first, 3) {
        component @ 0..=3 => FetchSelect::Component(component),
        5 => FetchSelect::One,
        7 => FetchSelect::Keep,
        _ => FetchSelect::Zero,
    });
    FetchResult { register: w0.register(12), select }
}

fn vertex(words: [Bits; 3]) -> VertexInstruction {
    let [w0, w1, w2] = words;
    let address = VertexAddress {
        slot: (w0.field(20, 5) * 3 + w0.field(25, 2)) % 96,
        register: w0.register(5),
        component: w0.field(30, 2),
        rounded: w1.flag(15),
        stride: w2.field(0, 8),
    };
    VertexInstruction {
        address: (!w1.flag(30)).then_some(address),
        offset: w2.signed(8, 23),
        format: VertexFormat::from_bits(w1.field(16, 6).into()),
        signed: w1.flag(12),
        integer: w1.flag(13),
        no_zero: w1.flag(14),
        exponent: w1.signed(24, 6),
        result: result(words),
    }
}

fn texture(op: TextureOp, words: [Bits; 3]) -> TextureInstruction {
    let [w0, w1, w2] = words;
    let mut result = result(words);
    if matches!(op, TextureOp::SetLod | TextureOp::SetGradientH | TextureOp::SetGradientV) {
        result.select = [FetchSelect::Keep; 4];
    }
    TextureInstruction {
        op,
        constant: w0.field(20, 5),
        dimension: Dimension::from_bits(w2.field(14, 2)),
        source: w0.register(5),
        swizzle: [26, 28, 30].map(|first| w0.field(first, 2)),
        unnormalized: w0.flag(25),
        offset: [16, 21, 26].map(|first| w2.signed(first, 5) as f32 / 2.0),
        mag_filter: Filter::from_bits(w1.field(12, 2)),
        min_filter: Filter::from_bits(w1.field(14, 2)),
        mip_filter: Filter::from_bits(w1.field(16, 2)),
        aniso_filter: Anisotropy::from_bits(w1.field(18, 3)),
        volume_mag_filter: Filter::from_bits(w1.field(24, 2)),
        volume_min_filter: Filter::from_bits(w1.field(26, 2)),
        computed_lod: w1.flag(28),
        register_lod: w1.flag(29),
        register_gradients: w2.flag(0),
        lod_bias: w2.signed(2, 7) as f32 / 16.0,
        result,
    }
}
