//! A pipeline as the store holds it: the guest's state, from which any device derives its own key.
//!
//! | words | hold |
//! | --- | --- |
//! | 2 and 2 | the program hashes of the vertex and pixel shaders, low word first; 0 for no pixel shader |
//! | 1 | the colour masks, a byte for each target |
//! | 1 and 1 | the places of the primitive class in [`CLASSES`] and the expansion in [`EXPANSIONS`] |
//! | 2 | the [`TargetLayout`] |
//! | one a texture | the [`TextureVariant`]s of the vertex shader, then of the pixel shader |
//! | two a register | the number and value of each register that the key may read, unless it is as in [`unstored`] |

use std::ops::Range;
use std::sync::Arc;

use ahash::AHashMap;
use xenos_emu_gpu::registers::{Group, PaScAaMask, RegisterFile, SqInterpolatorCntl};
use xenos_emu_gpu::types::ShaderStage;
use xenos_shader_xlate::Shader;
use xenos_shader_xlate::abi::{Expansion, PrimitiveClass, TextureVariant};

use super::{KeyContext, PipelineRequest, ShaderUse};
use crate::edram::{TargetLayout, TargetWrites};
use crate::pipeline_store::{Entry, kind};

const DRAWING_REGISTERS: Range<u32> = 0x2000..0x2400;
const CLASSES: [PrimitiveClass; 4] = {
    use PrimitiveClass::*;
    [Polygons, Rectangles, Lines, Points]
};
const EXPANSIONS: [Expansion; 15] = {
    use Expansion::*;
    [
        None,
        Points,
        Rectangles,
        Quads,
        LineLoop,
        Fan,
        QuadOutlines,
        DividedLines,
        DividedTriangles,
        DividedQuads,
        LinePatches,
        TrianglePatches,
        QuadPatches,
        WrappedLines,
        WrappedTriangles,
    ]
};

/// The shaders of a store, by stage and hash.
pub(super) type StoredShaders = AHashMap<(ShaderStage, u64), Arc<Shader>>;

/// The registers that an entry leaves out. The first release left out every zero, and drew as if
/// these two were all ones.
pub(super) fn unstored() -> RegisterFile {
    let mut registers = RegisterFile::new();
    registers.set(SqInterpolatorCntl::new().with_param_shade(0xFFFF));
    registers.set(PaScAaMask::new().with_mask(0xFFFF));
    registers
}

fn place<T: PartialEq>(table: &[T], value: T) -> u32 {
    table.iter().take_while(|other| **other != value).count() as u32
}

/// The entries of a pipeline's shaders, and then its own.
pub(super) fn entries(request: &PipelineRequest<'_>) -> Vec<Entry> {
    let stages = || std::iter::once(request.vertex).chain(request.pixel);
    let hashes = [
        request.vertex.shader.program_hash(),
        request.pixel.map_or(0, |pixel| pixel.shader.program_hash()),
    ];
    let mut words: Vec<u32> =
        hashes.iter().flat_map(|&hash| [hash as u32, (hash >> 32) as u32]).collect();
    words.push(u32::from_le_bytes(request.writes.color_masks));
    words.extend([place(&CLASSES, request.class), place(&EXPANSIONS, request.expansion)]);
    words.extend(bytemuck::cast::<_, [[u8; 4]; 2]>(request.writes.layout).map(u32::from_le_bytes));
    words.extend(
        stages().flat_map(|stage| stage.textures).map(|variant| u32::from(variant.into_bits())),
    );
    let groups = [KeyContext::STATE_READS, &[Group::Program]].concat();
    let is_read = |&index: &u32| Group::of(index).is_some_and(|it| groups.contains(&it));
    let values =
        DRAWING_REGISTERS.filter(is_read).map(|index| [index, request.registers.word(index)]);
    let unstored = unstored();
    words.extend(values.filter(|&[index, value]| value != unstored.word(index)).flatten());

    let kinds = [kind::VERTEX_SHADER, kind::PIXEL_SHADER].into_iter();
    let shaders = stages()
        .zip(kinds)
        .map(|(stage, kind)| Entry { kind, words: stage.shader.words().to_vec() });
    shaders.chain([Entry { kind: kind::PIPELINE, words }]).collect()
}

/// The shaders among `entries`, where `kinds` are those of a vertex and of a pixel shader.
pub(super) fn parse(entries: &[Entry], kinds: [u32; 2]) -> impl Iterator<Item = Arc<Shader>> {
    entries.iter().filter_map(move |entry| {
        let place = kinds.iter().position(|&kind| kind == entry.kind)?;
        let stage = [ShaderStage::Vertex, ShaderStage::Pixel][place];
        Shader::parse(stage, &entry.words).ok().map(Arc::new)
    })
}

pub(super) fn shaders(entries: &[Entry]) -> StoredShaders {
    let parsed = parse(entries, [kind::VERTEX_SHADER, kind::PIXEL_SHADER]);
    parsed.map(|shader| ((shader.stage(), shader.program_hash()), shader)).collect()
}

/// Gives `use_request` the request that a pipeline's entry holds, if it is whole.
pub(super) fn read<T>(
    words: &[u32],
    shaders: &StoredShaders,
    use_request: impl FnOnce(&PipelineRequest<'_>) -> T,
) -> Option<T> {
    let (
        &[vertex_low, vertex_high, pixel_low, pixel_high, masks, class, expansion, layout @ ..],
        mut rest,
    ) = words.split_first_chunk::<9>()?;
    let mut stage = |stage, low: u32, high: u32| {
        let shader = shaders.get(&(stage, u64::from(high) << 32 | u64::from(low)))?;
        let variants = rest.split_off(..shader.textures().len())?.iter();
        Some((
            shader,
            variants.map(|&bits| TextureVariant::from_bits(bits as u16)).collect::<Vec<_>>(),
        ))
    };
    let vertex = stage(ShaderStage::Vertex, vertex_low, vertex_high)?;
    let pixel = match (pixel_low, pixel_high) {
        (0, 0) => None,
        _ => Some(stage(ShaderStage::Pixel, pixel_low, pixel_high)?),
    };
    let mut registers = unstored();
    rest.as_chunks().0.iter().for_each(|&[index, value]| registers.set_word(index, value));
    Some(use_request(&PipelineRequest {
        registers: &registers,
        vertex: ShaderUse { shader: vertex.0, textures: &vertex.1 },
        pixel: pixel.as_ref().map(|(shader, textures)| ShaderUse { shader, textures }),
        class: *CLASSES.get(class as usize)?,
        expansion: *EXPANSIONS.get(expansion as usize)?,
        writes: TargetWrites::new(
            bytemuck::cast::<_, TargetLayout>(layout.map(u32::to_le_bytes)),
            masks.to_le_bytes(),
        ),
    }))
}
