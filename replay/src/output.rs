//! Where things go: results to standard output, notes and progress to standard error, and files
//! that are either complete or absent.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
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
    replace(path, contents.as_ref()).map_err(|error| Failure::file(path, error))
}

fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    // A device or a pipe, such as /dev/stdout, is written to, not replaced.
    if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return fs::write(path, contents);
    }
    // A link stays a link: it is the file behind it that is replaced.
    let path = &path.canonicalize().unwrap_or_else(|_| path.into());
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
