//! `textures`: the textures that a trace's draws sample, as files that a texture pack can replace.

use std::collections::HashMap;
use std::error::Error;
use std::ops::{ControlFlow, Range};
use std::path::PathBuf;

use xenos_emu_gpu::edram::Resolve;
use xenos_emu_gpu::memory::{GuestMemory, GuestRange, PAGE_COUNT};
use xenos_emu_gpu::record::Record;
use xenos_emu_gpu::texture::file::{TextureFile, TextureName};
use xenos_emu_gpu::texture::{Sign, TextureFetch, TextureLayout};
use xenos_emu_gpu::trace::{Trace, Visit};
use xenos_emu_gpu::warnings::Warnings;
use xenos_shader_xlate::Shader;

use crate::failure::{Failure, Result};
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    trace: PathBuf,
    /// The folder for the files
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The kind of file. `--set texture_pack=DIR` reads DDS and KTX2 files back
    #[arg(long, value_enum, default_value_t = Format::Png)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// 8 bits a component: levels from left to right, and layers or faces from top to bottom
    Png,
    /// Without loss
    Dds,
    /// Without loss
    Ktx2,
}

pub fn run(args: Args) -> Result {
    let trace = Trace::open(&args.trace).map_err(|error| Failure::Input(error.to_string()))?;
    output::create_folder(&args.output)?;
    let progress = output::progress("frames", trace.frame_count());
    let (mut dump, mut outcome) = (Dump::new(&args), Ok(()));
    let warnings = Warnings::new(|text| output::note(format!("warning: {text}")));
    let walked = trace.walk(&warnings, |visit| {
        progress.inc(matches!(visit.record, Record::Swap(_)).into());
        outcome = dump.visit(&visit);
        if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    walked.map_err(Failure::no_guest_memory)?;
    outcome
}

/// The last write to a page of guest memory.
#[derive(Clone, Copy, Default)]
struct Page {
    /// How many writes there had been by then.
    write: u64,
    /// What a resolve writes is not in the trace, and differs from frame to frame.
    resolved: bool,
}

struct Dump<'a> {
    args: &'a Args,
    /// By stage, the fetch constants that the shader samples.
    constants: [Vec<u32>; 2],
    pages: Vec<Page>,
    writes: u64,
    /// How many writes there had been when each texture was last looked at.
    seen: HashMap<TextureFetch, u64>,
    /// How many levels each file holds, by hash.
    saved: HashMap<u64, usize>,
}

impl<'a> Dump<'a> {
    fn new(args: &'a Args) -> Self {
        Self {
            args,
            constants: Default::default(),
            pages: vec![Page::default(); PAGE_COUNT as usize],
            writes: 0,
            seen: HashMap::new(),
            saved: HashMap::new(),
        }
    }

    fn visit(&mut self, visit: &Visit<'_>) -> Result {
        let registers = &visit.state.registers;
        match visit.record {
            Record::LoadShader(load) => {
                let shader = Shader::parse(load.stage, &visit.batch.microcode(load));
                let bindings = shader.iter().flat_map(Shader::textures);
                self.constants[load.stage as usize] = bindings.map(|it| it.constant()).collect();
            }
            Record::Store(store) => self.note_write(store.range, false),
            Record::Resolve(_) => {
                let resolve = Resolve::of(registers, visit.memory, &Warnings::default());
                if let Some(copy) = resolve.and_then(|resolve| resolve.copy) {
                    self.note_write(copy.destination.range, true);
                }
            }
            Record::Draw(_) => {
                for constant in self.constants.concat() {
                    let words = registers.texture_fetch_words(constant);
                    self.look_at(TextureFetch::from_words(words), visit.memory)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn note_write(&mut self, range: GuestRange, resolved: bool) {
        self.writes += 1;
        self.pages[page_indices(range)].fill(Page { write: self.writes, resolved });
    }

    fn look_at(&mut self, fetch: TextureFetch, memory: &GuestMemory) -> Result {
        let Ok(layout) = TextureLayout::of(&fetch) else {
            return Ok(());
        };
        let pages = &self.pages[page_indices(layout.levels[0].range())];
        let last_seen = self.seen.insert(layout.storage, self.writes);
        let unchanged = last_seen.is_some_and(|seen| pages.iter().all(|page| page.write <= seen));
        if unchanged || pages.iter().any(|page| page.resolved) {
            return Ok(());
        }
        match TextureName::of(&fetch, &layout, memory) {
            Some(name) => self.save(&Texture { fetch, layout, memory, name }),
            None => Ok(()),
        }
    }

    /// Saves a texture unless a file already holds as many of its levels.
    fn save(&mut self, texture: &Texture<'_>) -> Result {
        let levels = self.saved.entry(texture.name.hash).or_default();
        if *levels >= texture.layout.levels.len() {
            return Ok(());
        }
        let is_new = std::mem::replace(levels, texture.layout.levels.len()) == 0;
        let (extension, contents) = match self.args.format {
            Format::Png => ("png", texture.to_png()),
            Format::Dds => ("dds", texture.to_file().to_dds().map_err(Into::into)),
            Format::Ktx2 => ("ktx2", texture.to_file().to_ktx2().map_err(Into::into)),
        };
        let path =
            self.args.output.join(texture.name.stem(&texture.fetch)).with_extension(extension);
        output::write_file(&path, contents.map_err(|error| Failure::file(&path, error))?)?;
        if is_new { output::say(path.display()) } else { Ok(()) }
    }
}

fn page_indices(range: GuestRange) -> Range<usize> {
    range.pages().start as usize..range.pages().end as usize
}

struct Texture<'a> {
    fetch: TextureFetch,
    layout: TextureLayout,
    memory: &'a GuestMemory,
    name: TextureName,
}

impl Texture<'_> {
    fn to_file(&self) -> TextureFile {
        TextureFile::of_guest(&self.fetch, &self.layout, self.memory, self.name)
    }

    /// One sheet: each level is a column of its layers.
    fn to_png(&self) -> Result<Vec<u8>, Box<dyn Error>> {
        let (info, levels) = (self.fetch.format().info(), &self.layout.levels);
        let signed = self.fetch.signs().map(|sign| sign == Sign::Signed);
        let width: usize = levels.iter().map(|level| level.size[0] as usize).sum();
        let height = levels[0].size[1] * levels[0].size[2];
        let (mut sheet, mut left) = (vec![[0u8; 4]; width * height as usize], 0);
        for level in levels {
            let (blocks, across) =
                (self.layout.read_blocks(level, self.memory), level.size[0] as usize);
            for (index, texel) in info.texels(level, &blocks, signed).enumerate() {
                let shown = [0, 1, 2, 3].map(|c| match c {
                    3 if info.components() < 4 => 1.0,
                    _ if signed[c] => texel[c] / 2.0 + 0.5,
                    _ => texel[c],
                });
                sheet[index / across * width + left + index % across] =
                    self.name.reorder(shown).map(|value| (value * 255.0).round() as u8);
            }
            left += across;
        }
        let mut png = Vec::new();
        let mut encoder = png::Encoder::new(&mut png, width as u32, height);
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_compression(png::Compression::Fast);
        encoder.write_header()?.write_image_data(sheet.as_flattened())?;
        Ok(png)
    }
}
