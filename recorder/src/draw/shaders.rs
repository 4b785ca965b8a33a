//! The microcode that the guest has loaded, parsed once.

use std::cell::OnceCell;
use std::sync::Arc;

use ahash::AHashMap;
use xenos_emu_gpu::prefetch::prefetch_whole;
use xenos_emu_gpu::record::{Batch, ShaderLoad};
use xenos_emu_gpu::registers::{RbModeControl, RegisterFile};
use xenos_emu_gpu::types::{EdramMode, ShaderStage};
use xenos_emu_gpu::warnings::{Warning, Warnings};
use xenos_shader_xlate::abi::TextureBinding;
use xenos_shader_xlate::{Shader, ShaderError};

use super::outputs::ShaderEffects;
use super::series::BufferSlots;
use crate::pipelines::report_bad_shader;

/// The shaders, or their words, at which the table starts afresh. No title comes near, but a guest
/// that loads noise must not fill the host's memory.
const MAX_LOADS: usize = 1 << 16;
const MAX_WORDS: usize = 16 << 20;

/// A parsed shader, with the masks that a draw tests.
pub(crate) struct ParsedShader {
    pub shader: Arc<Shader>,
    hash: u64,
    /// A bit for each two-word fetch slot that its textures are described by.
    pub texture_slots: u128,
    /// The same for its vertex buffers.
    pub vertex_slots: u128,
    /// The same in the order of its block.
    pub(super) buffers: BufferSlots,
    pub reads_flow_constants: bool,
    pub(super) effects: ShaderEffects,
    depth_only: OnceCell<Option<Box<Self>>>,
}

/// The shaders of one draw.
#[derive(Clone, Copy)]
pub(crate) struct DrawShaders<'a> {
    pub vertex: &'a ParsedShader,
    /// Absent if the draw needs none.
    pub pixel: Option<&'a ParsedShader>,
}

impl<'a> DrawShaders<'a> {
    /// In depth-only mode the loaded pixel shader is a leftover, and need not even be valid.
    #[inline]
    pub fn shade_pixels(registers: &RegisterFile) -> bool {
        registers.get::<RbModeControl>().edram_mode() == EdramMode::ColorDepth
    }

    /// 0 stands for no pixel shader.
    #[inline]
    pub fn hashes(self) -> [u64; 2] {
        [self.vertex.hash, self.pixel.map_or(0, |it| it.hash)]
    }

    #[inline(always)]
    pub fn iter(self) -> impl Iterator<Item = &'a ParsedShader> {
        std::iter::once(self.vertex).chain(self.pixel)
    }
}

/// What each stage had loaded. It holds until a load that [`ShaderCache::knows`] not.
#[derive(Clone, Copy)]
pub(crate) struct LoadedShaders([Option<usize>; 2]);

struct RefusedShader {
    hash: u64,
    cause: ShaderError,
    reported: std::cell::Cell<bool>,
}

#[derive(Default)]
pub(crate) struct ShaderCache {
    parsed: Vec<Result<ParsedShader, RefusedShader>>,
    parsed_words: usize,
    /// For each stage, from the hash of a load to its place in `parsed`.
    places: [AHashMap<u64, usize>; 2],
    /// For each stage and number of a load, the hash that it last had and that place.
    by_number: [Vec<Option<(u64, u32)>>; 2],
    loaded: [Option<usize>; 2],
    loads: u64,
}

impl ShaderCache {
    #[inline]
    pub fn load(&mut self, batch: &Batch, load: &ShaderLoad) {
        let place = self.known_place(load).unwrap_or_else(|| self.find_or_parse(batch, load));
        self.loaded[load.stage as usize] = Some(place);
        self.loads += 1;
    }

    /// A number that rises whenever a stage may have got another shader.
    #[inline]
    pub fn loads(&self) -> u64 {
        self.loads
    }

    /// Whether it has parsed this microcode before.
    #[inline]
    pub fn knows(&self, load: &ShaderLoad) -> bool {
        self.known_place(load).is_some()
            || self.places[load.stage as usize].contains_key(&load.hash)
    }

    #[inline]
    pub fn loaded(&self) -> LoadedShaders {
        LoadedShaders(self.loaded)
    }

    pub fn load_again(&mut self, shaders: LoadedShaders) {
        self.loaded = shaders.0;
        self.loads += 1;
    }

    #[inline]
    fn known_place(&self, load: &ShaderLoad) -> Option<usize> {
        let (hash, place) =
            (*self.by_number[load.stage as usize].get(usize::from(load.number))?)?;
        (hash == load.hash).then_some(place as usize)
    }

    #[cold]
    fn find_or_parse(&mut self, batch: &Batch, load: &ShaderLoad) -> usize {
        if self.parsed.len() == MAX_LOADS || self.parsed_words >= MAX_WORDS {
            self.forget_all_but_the_loaded();
        }
        let stage = load.stage as usize;
        let place = *self.places[stage].entry(load.hash).or_insert_with(|| {
            let _span = tracing::trace_span!("parse a shader").entered();
            let words = batch.microcode(load);
            self.parsed_words += words.len();
            let parsed = Shader::parse(load.stage, &words).map(Arc::new).map(ParsedShader::new);
            let refusal = |cause| RefusedShader { hash: load.hash, cause, reported: false.into() };
            self.parsed.push(parsed.map_err(refusal));
            self.parsed.len() - 1
        });
        let (by_number, number) = (&mut self.by_number[stage], usize::from(load.number));
        by_number.resize(by_number.len().max(number + 1), None);
        by_number[number] = Some((load.hash, place as u32));
        place
    }

    /// Fetches the shaders that a batch loads. Together, their cache misses overlap.
    pub fn prefetch(&self, batch: &Batch) {
        for load in batch.first_loads() {
            if let Some(place) = self.known_place(load)
                && let Ok(parsed) = &self.parsed[place]
            {
                prefetch_whole(&*parsed.shader);
            }
        }
    }

    fn forget_all_but_the_loaded(&mut self) {
        let mut old: Vec<_> = self.parsed.drain(..).map(Some).collect();
        (self.places, self.by_number, self.parsed_words) = Default::default();
        for place in self.loaded.iter_mut().flatten() {
            self.parsed.extend(old[*place].take());
            *place = self.parsed.len() - 1;
        }
    }

    /// The vertex shader, if one is loaded and parses.
    pub fn vertex_shader(&self) -> Option<&Shader> {
        let parsed = &self.parsed[self.loaded[ShaderStage::Vertex as usize]?];
        Some(&parsed.as_ref().ok()?.shader)
    }

    /// A draw's shaders, unless one that it needs is missing or does not parse, which is reported.
    #[inline(always)]
    pub fn for_draw(
        &self,
        registers: &RegisterFile,
        warnings: &Warnings,
    ) -> Option<DrawShaders<'_>> {
        let vertex = self.get(ShaderStage::Vertex, warnings)?;
        let pixel = match DrawShaders::shade_pixels(registers)
            && self.loaded[ShaderStage::Pixel as usize].is_some()
        {
            true => Some(self.get(ShaderStage::Pixel, warnings)?),
            false => None,
        };
        Some(DrawShaders { vertex, pixel })
    }

    #[inline(always)]
    fn get(&self, stage: ShaderStage, warnings: &Warnings) -> Option<&ParsedShader> {
        match self.loaded[stage as usize].map(|place| &self.parsed[place]) {
            Some(Ok(parsed)) => return Some(parsed),
            Some(Err(refusal)) => refusal.report(stage, warnings),
            None => report_no_shader(stage, warnings),
        }
        None
    }
}

#[cold]
fn report_no_shader(stage: ShaderStage, warnings: &Warnings) {
    warnings.raise(Warning::BadDraw, || format!("a draw has no {stage:?} shader"));
}

/// The three fetch slots that make up a texture's constant.
#[inline]
pub(super) fn slots_of(binding: TextureBinding) -> u128 {
    0b111 << (3 * binding.constant())
}

impl ParsedShader {
    pub fn new(shader: Arc<Shader>) -> Self {
        let textures = shader.textures().iter().copied().map(slots_of);
        let buffers = shader.vertex_slots().iter().map(|&slot| 1 << slot);
        Self {
            texture_slots: textures.fold(0, |all, slots: u128| all | slots),
            vertex_slots: buffers.fold(0, |all, slot: u128| all | slot),
            buffers: BufferSlots::of(&shader),
            reads_flow_constants: shader.reads_flow_constants(),
            hash: shader.hash().0,
            effects: ShaderEffects::of(&shader),
            depth_only: OnceCell::new(),
            shader,
        }
    }

    /// What serves for this vertex shader in a draw without a pixel shader.
    #[inline]
    pub fn for_depth_only(&self) -> &Self {
        let trim = || {
            let shader = Arc::new(self.shader.depth_only()?);
            Some(Box::new(Self { hash: shader.program_hash(), ..Self::new(shader) }))
        };
        self.depth_only.get_or_init(trim).as_deref().unwrap_or(self)
    }
}

impl RefusedShader {
    #[cold]
    fn report(&self, stage: ShaderStage, warnings: &Warnings) {
        if !self.reported.replace(true) {
            report_bad_shader(warnings, stage, self.hash, &self.cause);
        }
    }
}
