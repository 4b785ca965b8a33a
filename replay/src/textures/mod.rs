//! `textures`: the textures that a trace's draws sample, as files that a texture pack can replace.

mod check;
mod sampled;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use sampled::Texture;
use xenos_emu_gpu::texture::file::{FileError, TextureFile, png_sheet};
use xenos_recorder::Trace;

use crate::failure::{Failure, Result};
use crate::outline::Outline;
use crate::output;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("job").required(true))]
pub struct Args {
    trace: PathBuf,
    /// The folder for the files
    #[arg(short, long, value_name = "DIR", group = "job")]
    output: Option<PathBuf>,
    /// The kind of file. `--set texture_pack=DIR` reads any of them back
    #[arg(long, value_enum, default_value_t = Format::Png)]
    format: Format,
    /// Save only the textures of this draw, counted from 0 with the resolves
    #[arg(long, value_name = "N")]
    draw: Option<usize>,
    /// The frame of that draw, counted from 0 [default: the last]
    #[arg(long, value_name = "N", requires = "draw")]
    frame: Option<usize>,
    /// Save nothing, and say of each file in this texture pack whether it replaces a texture
    #[arg(long, value_name = "DIR", group = "job", conflicts_with_all = ["format", "draw"])]
    check_pack: Option<PathBuf>,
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
    let trace = Trace::open(&args.trace)?;
    let Some(folder) = &args.output else {
        return args.check_pack.iter().try_for_each(|pack| check::run(&trace, pack));
    };
    let mut dump = Dump { folder, format: args.format, saved: HashMap::new() };
    // The files matter even when nobody reads their names.
    let say = |line: String| output::even_if_unread(output::say(line));
    let Some(draw) = args.draw else {
        output::create_folder(folder)?;
        return sampled::in_trace(&trace, |texture| {
            let is_new = !dump.saved.contains_key(&texture.name.hash);
            let path = dump.save(texture)?;
            if is_new { say(path.display().to_string()) } else { Ok(()) }
        });
    };
    let outline = Outline::of(&trace)?;
    let (number, frame) = outline.frame(args.frame)?;
    if frame.draw(draw)?.textures.is_empty() {
        return Err(Failure::Input(format!("draw {draw} of frame {number} samples no texture")));
    }
    output::create_folder(folder)?;
    sampled::by_draw(&outline, number, draw, |slot, texture| match texture {
        Ok(texture) => say(format!("{slot}  {}", dump.save(&texture)?.display())),
        Err(cause) => say(format!("{slot}  not saved: {cause}")),
    })
}

/// For each slot that a draw samples, such as `ps.tf0`, its dump's name or why it has none.
pub fn dump_names(outline: &Outline, frame: usize, draw: usize) -> Result<Vec<(String, String)>> {
    let mut names = Vec::new();
    sampled::by_draw(outline, frame, draw, |slot, texture| {
        names.push((slot, texture.map_or_else(|cause| format!("none: {cause}"), |it| it.stem())));
        Ok(())
    })?;
    Ok(names)
}

struct Dump<'a> {
    folder: &'a Path,
    format: Format,
    /// Each file and how many levels it holds, by hash.
    saved: HashMap<u64, (PathBuf, usize)>,
}

impl Dump<'_> {
    /// Saves a texture unless a file already holds as many of its levels.
    fn save(&mut self, texture: &Texture<'_>) -> Result<&Path> {
        let (path, levels) = self.saved.entry(texture.name.hash).or_default();
        if *levels < texture.layout.levels.len() {
            let (extension, contents) = encode(texture, self.format);
            *path = self.folder.join(texture.stem()).with_extension(extension);
            output::write_file(path, contents.map_err(|error| Failure::file(path, error))?)?;
            *levels = texture.layout.levels.len();
        }
        Ok(path)
    }
}

fn encode(texture: &Texture<'_>, format: Format) -> (&'static str, Result<Vec<u8>, FileError>) {
    let Texture { fetch, layout, memory, name } = texture;
    let file = || TextureFile::of_guest(fetch, layout, memory, *name);
    match format {
        Format::Png => ("png", png_sheet(fetch, layout, memory, *name)),
        Format::Dds => ("dds", file().to_dds()),
        Format::Ktx2 => ("ktx2", file().to_ktx2()),
    }
}
