//! A parsed shader, and what the draw path needs to know about it.

use std::fmt;

use xenos_emu_gpu::memory::GuestRange;
use xenos_emu_gpu::registers::{RegisterFile, SqProgramCntl};
use xenos_emu_gpu::types::ShaderStage;
use xxhash_rust::xxh3::xxh3_64;

use crate::ShaderError;
use crate::analysis::Usage;
use crate::export_stream::ExportStream;
use crate::float_block::FloatBlock;
use crate::footprint::Footprint;
use crate::liveness::needed_for_position;
use crate::microcode::{Program, excerpt};
use crate::reachable::reachable_targets;
use crate::structure::has_plain_flow;
use crate::texture_binding::TextureBinding;

/// Xenia's hash of a shader: the XXH3-64 of every byte that was loaded, in the guest's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ShaderHash(pub u64);

impl ShaderHash {
    /// The hash of microcode that is given as native words.
    pub fn of(words: &[u32]) -> Self {
        Self(xxh3_64(&Vec::from_iter(words.iter().flat_map(|word| word.to_be_bytes()))))
    }
}

impl fmt::Display for ShaderHash {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:016x}", self.0)
    }
}

/// A vertex or pixel shader, parsed and analysed.
#[derive(Clone, Debug)]
pub struct Shader {
    stage: ShaderStage,
    words: Vec<u32>,
    hash: ShaderHash,
    program_hash: u64,
    floats: [FloatBlock; 2],
    footprint: Footprint,
    pub(crate) program: Program,
    pub(crate) usage: Usage,
}

impl Shader {
    /// Parses microcode, given as native words.
    pub fn parse(stage: ShaderStage, words: &[u32]) -> Result<Self, ShaderError> {
        let program = Program::parse(stage, words)?;
        let usage = Usage::of(stage, &program)?;
        Ok(Self {
            stage,
            words: words.to_vec(),
            hash: ShaderHash::of(words),
            program_hash: ShaderHash::of(&words[..program.length]).0,
            floats: FloatBlock::pair(&usage.floats, usage.relative_floats.as_ref()),
            footprint: Footprint::of(stage, &program),
            program,
            usage,
        })
    }

    /// A pixel shader that does nothing.
    pub fn empty_pixel() -> Self {
        const EXEC_END_OF_NOTHING: [u32; 3] = [1, 0x2000, 0];
        Self::parse(ShaderStage::Pixel, &EXEC_END_OF_NOTHING).expect("it is well formed")
    }

    /// This vertex shader without what only a pixel shader would see. It keeps the
    /// [`hash`](Self::hash) that people know, and has its own program hash.
    ///
    /// `None` if it would read all the same floats, as a shader that was written for depth does,
    /// or might give another position.
    pub fn depth_only(&self) -> Option<Self> {
        // How far a relative register can reach depends on every instruction.
        if self.stage != ShaderStage::Vertex
            || self.exports_memory()
            || self.usage.relative_registers
            || !has_plain_flow(&self.program)
        {
            return None;
        }
        let words = excerpt(&self.program, &self.words, &needed_for_position(&self.program)?)?;
        let trimmed = Self { hash: self.hash, ..Self::parse(self.stage, &words).ok()? };
        let floats = |it: &Self| (it.usage.floats, it.usage.relative_floats.is_some());
        (floats(&trimmed) != floats(self) && has_plain_flow(&trimmed.program)).then_some(trimmed)
    }

    /// Whether this is a vertex or a pixel shader.
    #[inline]
    pub fn stage(&self) -> ShaderStage {
        self.stage
    }

    /// The microcode as it was loaded, with whatever follows its last instruction.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// What people call it.
    pub fn hash(&self) -> ShaderHash {
        self.hash
    }

    /// The hash of the microcode up to its last instruction, which is all that a translation
    /// depends on. Keys and stores go by this, and the first release showed it to users.
    #[inline]
    pub fn program_hash(&self) -> u64 {
        self.program_hash
    }

    /// The float constants that it can read: its two [`crate::abi::BlockId::Floats`].
    #[inline]
    pub fn float_blocks(&self) -> &[FloatBlock; 2] {
        &self.floats
    }

    /// Whether it reads a boolean or a loop constant.
    #[inline]
    pub fn reads_flow_constants(&self) -> bool {
        self.usage.flow_constants
    }

    /// The vertex fetch constants that it reads, in the order of its block: two words each.
    #[inline]
    pub fn vertex_slots(&self) -> &[u8] {
        &self.usage.vertex_slots
    }

    /// How the memory that it reads and writes follows from the vertex index.
    #[inline]
    pub fn footprint(&self) -> &Footprint {
        &self.footprint
    }

    /// The textures that it samples, in the order of their descriptors and parameters.
    #[inline]
    pub fn textures(&self) -> &[TextureBinding] {
        &self.usage.textures
    }

    /// A bit for each interpolator that it writes.
    #[inline]
    pub fn interpolators(&self) -> u16 {
        self.usage.interpolators
    }

    /// A bit for each of the first 16 registers whose value at the start may be read.
    #[inline]
    pub fn inputs(&self) -> u16 {
        self.usage.inputs as u16
    }

    /// A bit for each colour target that it writes.
    #[inline]
    pub fn color_targets(&self) -> u8 {
        self.usage.colors
    }

    /// Whether some path leaves one of its colour targets alone.
    #[inline]
    pub fn may_skip_targets(&self) -> bool {
        self.usage.colors & !self.usage.certain_colors != 0
    }

    /// Those of its colour targets that the present boolean constants let it write.
    pub fn reachable_targets(&self, registers: &RegisterFile) -> u8 {
        self.usage.colors & reachable_targets(&self.program, registers.bool_constants())
    }

    /// Whether an instruction needs a texture's size, whatever the texture.
    #[inline]
    pub fn measures_textures(&self) -> bool {
        self.usage.measures_textures
    }

    /// Whether it replaces the pixel's depth.
    #[inline]
    pub fn writes_depth(&self) -> bool {
        self.usage.depth
    }

    /// Whether it can kill a pixel.
    #[inline]
    pub fn kills(&self) -> bool {
        self.usage.kills
    }

    /// Whether it gives a point its size.
    #[inline]
    pub fn writes_point_size(&self) -> bool {
        self.usage.misc.has(0)
    }

    /// Whether it writes guest memory.
    #[inline]
    pub fn exports_memory(&self) -> bool {
        self.usage.export_elements != 0
    }

    /// How many registers its relative addressing can reach; 0 if it has none.
    pub(crate) fn relative_reach(&self, registers: &RegisterFile) -> u8 {
        let control = registers.get::<SqProgramCntl>();
        match (self.usage.relative_registers, self.stage) {
            (false, _) => 0,
            (true, ShaderStage::Vertex) => self.usage.registers.max(control.vs_num_reg() as u8 + 1),
            (true, ShaderStage::Pixel) => self.usage.registers.max(control.ps_num_reg() as u8 + 1),
        }
    }

    /// The guest memory that its exports can write, given the present constants. The ranges may
    /// repeat or overlap.
    pub fn export_ranges<'a>(
        &'a self,
        registers: &'a RegisterFile,
    ) -> impl Iterator<Item = GuestRange> + 'a {
        let constants = registers.float_constants(self.stage);
        let streams = self.usage.stream_constants.iter();
        streams
            .filter_map(|&index| ExportStream::decode(constants[usize::from(index)]))
            .map(|stream| stream.range())
            .filter(|range| !range.is_empty())
    }
}
