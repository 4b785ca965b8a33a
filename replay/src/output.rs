//! Where things go: results to standard output, notes and progress to standard error, and files
//! that are either complete or absent.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use crate::failure::{Failure, Result};

/// Every bar, so that a line of text can get past them. They show only on a terminal.
static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Prints one line of the results.
pub fn say(line: impl Display) -> Result {
    Ok(BARS.suspend(|| writeln!(io::stdout(), "{line}"))?)
}

/// Prints the results as JSON.
pub fn say_json(value: &impl Serialize) -> Result {
    say(serde_json::to_string_pretty(value).map_err(io::Error::from)?)
}

/// For a verdict or a file that must not be lost because nobody reads the lines before it.
pub fn even_if_unread(said: Result) -> Result {
    if matches!(said, Err(Failure::ClosedPipe)) { Ok(()) } else { said }
}

/// Prints a warning or an error. With standard error closed, there is nobody left to tell.
pub fn note(line: impl Display) {
    BARS.suspend(|| writeln!(io::stderr(), "{line}")).ok();
}

/// A bar over `length` steps, which leaves nothing behind.
pub fn progress(what: &'static str, length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} {wide_bar} {pos}/{len} {elapsed}");
    let bar = ProgressBar::new(length as u64).with_style(style.expect("a valid template"));
    let bar = BARS.add(bar.with_prefix(what).with_finish(ProgressFinish::AndClear));
    bar.enable_steady_tick(Duration::from_millis(250));
    bar
}

/// Writes a whole file. Until that has succeeded, whatever was at `path` stays.
pub fn write_file(path: &Path, contents: impl AsRef<[u8]>) -> Result {
    replace(path, contents.as_ref()).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
        _ => Failure::file(path, error),
    })
}

/// Refuses, before any work and any loss, an output that has no folder, is one itself, or is
/// another of the command's files.
pub fn check_paths<const N: usize>(inputs: &[&Path], outputs: [Option<&Path>; N]) -> Result {
    let mut taken: Vec<_> = inputs.iter().filter_map(|path| path.canonicalize().ok()).collect();
    for path in outputs.into_iter().flatten().filter(|path| !is_stream(path)) {
        let place = place_of(path).map_err(|error| Failure::file(path, error))?;
        if taken.contains(&place) {
            return Err(Failure::file(path, "this command already reads or writes that file"));
        }
        taken.push(place);
    }
    Ok(())
}

/// A device or a pipe is written to, not replaced.
fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|existing| !existing.is_file() && !existing.is_dir())
}

/// Where a file is or will be. A link stays a link: it is the file behind it that is replaced.
fn place_of(path: &Path) -> io::Result<PathBuf> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if !path.is_dir() => Ok(folder.canonicalize()?.join(name)),
        _ => Err(io::ErrorKind::IsADirectory.into()),
    }
}

fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    if is_stream(path) {
        return fs::write(path, contents);
    }
    let path = &place_of(path)?;
    let folder = path.parent().unwrap_or(path);
    let mut draft = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    draft.as_file_mut().write_all(contents)?;
    draft.persist(path)?;
    Ok(())
}

/// Creates a folder for output, with those above it.
pub fn create_folder(path: &Path) -> Result {
    fs::create_dir_all(path).map_err(|error| Failure::file(path, error))
}
