//! Finds the textures that draws sample, and names them for their contents.

use std::collections::{BTreeSet, HashMap};
use std::ops::{ControlFlow, Range};

use xenos_emu_gpu::memory::{GuestMemory, GuestRange, PAGE_COUNT};
use xenos_emu_gpu::record::Record;
use xenos_emu_gpu::texture::file::TextureName;
use xenos_emu_gpu::texture::{TextureFetch, TextureLayout};
use xenos_emu_gpu::trace::Visit;
use xenos_emu_gpu::types::ShaderStage;
use xenos_emu_gpu::warnings::Warnings;
use xenos_recorder::Trace;
use xenos_recorder::inspect::ResolveDraw;
use xenos_shader_xlate::Shader;

use crate::failure::{Failure, Result};
use crate::outline::Outline;
use crate::{midframe, output};

pub struct Texture<'a> {
    pub fetch: TextureFetch,
    pub layout: TextureLayout,
    pub memory: &'a GuestMemory,
    pub name: TextureName,
}

/// A texture, or why it has no name.
pub type Named<'a> = Result<Texture<'a>, String>;

impl Texture<'_> {
    /// The name of its dump, without an extension.
    pub fn stem(&self) -> String {
        self.name.stem(&self.fetch)
    }
}

/// Shows `visit` each texture when it is first sampled, and again after each change.
pub fn in_trace(trace: &Trace, mut visit: impl FnMut(&Texture<'_>) -> Result) -> Result {
    let progress = output::progress("frames", trace.frame_count());
    let warnings = Warnings::new(|text| output::note(format!("warning: {text}")));
    let (mut writes, mut outcome) = (Writes::new(), Ok(()));
    // By stage, the fetch constants that the shader samples.
    let mut constants: [BTreeSet<u32>; 2] = Default::default();
    let walked = trace.parsed().walk(&warnings, |seen| {
        writes.follow(&seen);
        match seen.record {
            Record::LoadShader(load) => {
                let shader = Shader::parse(load.stage, &seen.batch.microcode(load));
                constants[load.stage as usize] = shader.iter().flat_map(constants_of).collect();
            }
            Record::Draw(_) => {
                outcome = constants.iter().flatten().try_for_each(|&constant| {
                    let fetch = fetch_constant(&seen, constant);
                    let texture =
                        writes.has_changed(&fetch).then(|| writes.name(fetch, seen.memory));
                    texture.iter().flatten().try_for_each(&mut visit)
                });
            }
            Record::Swap(_) => progress.inc(1),
            _ => {}
        }
        if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    walked.map_err(Failure::no_guest_memory)?;
    outcome
}

/// Shows `visit` each slot that one draw samples, by a name such as `ps.tf0`.
pub fn by_draw(
    outline: &Outline,
    frame: usize,
    draw: usize,
    mut visit: impl FnMut(String, Named<'_>) -> Result,
) -> Result {
    let (mut writes, shaders) = (Writes::new(), outline.frames[frame].draw(draw)?.shaders());
    let slots: Vec<_> =
        shaders.flat_map(|it| constants_of(it).into_iter().map(|n| (it.stage(), n))).collect();
    midframe::walk_to_draw(outline, frame, draw, |seen, is_there| {
        writes.follow(seen);
        slots.iter().filter(|_| is_there).try_for_each(|&(stage, constant)| {
            let slot = format!("{}.tf{constant}", ["vs", "ps"][stage as usize]);
            visit(slot, writes.name(fetch_constant(seen, constant), seen.memory))
        })
    })
}

fn constants_of(shader: &Shader) -> BTreeSet<u32> {
    shader.textures().iter().map(|binding| binding.constant()).collect()
}

fn fetch_constant(seen: &Visit<'_>, constant: u32) -> TextureFetch {
    TextureFetch::from_words(seen.state.registers.texture_fetch_words(constant))
}

/// The last write to a page of guest memory.
#[derive(Clone, Copy, Default)]
struct Page {
    /// How many writes there had been by then.
    write: u64,
    /// What a resolve writes is not in the trace, and differs from frame to frame.
    resolved: bool,
}

/// Who wrote guest memory, and when.
struct Writes {
    pages: Vec<Page>,
    count: u64,
    /// How many writes there had been when each texture was last looked at.
    seen: HashMap<TextureFetch, u64>,
    /// The microcode that a resolve runs.
    vertex_shader: Option<Vec<u32>>,
}

impl Writes {
    fn new() -> Self {
        Self {
            pages: vec![Page::default(); PAGE_COUNT as usize],
            count: 0,
            seen: HashMap::new(),
            vertex_shader: None,
        }
    }

    fn follow(&mut self, seen: &Visit<'_>) {
        match seen.record {
            Record::Store(store) => self.note(store.range, false),
            Record::LoadShader(load) if load.stage == ShaderStage::Vertex => {
                self.vertex_shader = Some(seen.batch.microcode(load).to_vec());
            }
            Record::Resolve(draw) => {
                let (batch, registers, memory) = (seen.batch, &seen.state.registers, seen.memory);
                let words = self.vertex_shader.as_ref();
                let shader = words.and_then(|words| Shader::parse(ShaderStage::Vertex, words).ok());
                let draw = ResolveDraw { draw, batch, registers, memory, shader: shader.as_ref() };
                for copy in draw.resolves(&Warnings::default()).filter_map(|it| it.copy) {
                    self.note(copy.destination.range, true);
                }
            }
            _ => {}
        }
    }

    fn note(&mut self, range: GuestRange, resolved: bool) {
        self.count += 1;
        self.pages[page_indices(range)].fill(Page { write: self.count, resolved });
    }

    fn base_pages(&self, layout: &TextureLayout) -> &[Page] {
        &self.pages[page_indices(layout.levels[0].range())]
    }

    /// Whether the texture is new, or has been written since this was last asked.
    fn has_changed(&mut self, fetch: &TextureFetch) -> bool {
        TextureLayout::of(fetch).is_ok_and(|layout| {
            let last_seen = self.seen.insert(layout.storage, self.count);
            last_seen.is_none_or(|seen| self.base_pages(&layout).iter().any(|it| it.write > seen))
        })
    }

    fn name<'a>(&self, fetch: TextureFetch, memory: &'a GuestMemory) -> Named<'a> {
        let layout = TextureLayout::of(&fetch).map_err(|error| error.to_string())?;
        if self.base_pages(&layout).iter().any(|page| page.resolved) {
            return Err("a resolve wrote it".into());
        }
        let name = TextureName::of(&fetch, &layout, memory);
        let name = name.ok_or("its base level is missing or too large")?;
        Ok(Texture { fetch, layout, memory, name })
    }
}

fn page_indices(range: GuestRange) -> Range<usize> {
    range.pages().start as usize..range.pages().end as usize
}
