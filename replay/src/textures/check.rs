//! `textures --check-pack`: what becomes of each file of a texture pack in a trace.

use std::collections::BTreeMap;
use std::path::Path;

use xenos_emu_gpu::texture::file::{PackFile, PackListing};
use xenos_recorder::Trace;

use super::sampled::{self, Texture};
use crate::failure::{Failure, Result};
use crate::output;

pub fn run(trace: &Trace, folder: &Path) -> Result {
    let PackListing { mut files, left_out } =
        PackListing::of(folder).map_err(|error| Failure::file(folder, error))?;
    let faults = left_out.into_iter().map(|(path, cause)| (path, Err(cause.to_string())));
    let mut verdicts: BTreeMap<_, Result<_, String>> = faults.collect();
    sampled::in_trace(trace, |texture| {
        if let Some(file) = files.remove(&texture.name.hash) {
            let verdict =
                check(&file, texture).map(|()| ("ok", format!("replaces {}", texture.stem())));
            verdicts.insert(file.path, verdict);
        }
        Ok(())
    })?;
    let unused = || Ok(("unused", "no texture in this trace has its hash".into()));
    verdicts.extend(files.into_values().map(|file| (file.path, unused())));

    let (count, bad) = (verdicts.len(), verdicts.values().filter(|it| it.is_err()).count());
    for (path, verdict) in verdicts {
        let (word, text) = verdict.unwrap_or_else(|cause| ("BAD", cause));
        output::even_if_unread(output::say(format!("{word:<8}{}: {text}", path.display())))?;
    }
    match bad {
        0 => Ok(()),
        _ => Err(Failure::Check(format!("{bad} of {count} files cannot be used"))),
    }
}

fn check(file: &PackFile, texture: &Texture<'_>) -> Result<(), String> {
    let [width, height] = texture.name.size;
    if file.name.size != [width, height] {
        return Err(format!("its name must give the original's size, {width}x{height}"));
    }
    if texture.name.bgr && !file.name.bgr {
        output::note(format!("warning: {} lacks its dump's ending -bgr", file.path.display()));
    }
    file.read(&texture.fetch).map(drop).map_err(|error| error.to_string())
}
