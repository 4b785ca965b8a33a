//! Finds the traces of a folder, and picks those to run.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use walkdir::WalkDir;

use crate::failure::{Failure, Result};
use crate::kind::has_extension;

pub struct Case {
    /// The path from the corpus's root, with slashes and without an extension.
    pub name: String,
    pub trace: PathBuf,
    /// What the last swap must show; `None` for a trace that must be refused.
    pub reference: Option<PathBuf>,
}

/// Every `count`th case, starting with the `number`th.
#[derive(Clone, Copy)]
pub struct Shard {
    number: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(k, n): (&str, &str)| Some((k.parse().ok()?, n.parse().ok()?));
        match text.split_once('/').and_then(parse) {
            Some((number, count)) if (1..=count).contains(&number) => Ok(Self { number, count }),
            _ => Err("a shard is K/N, with K from 1 to N"),
        }
    }
}

impl Shard {
    pub fn take(self, cases: Vec<Case>) -> Vec<Case> {
        cases.into_iter().skip(self.number - 1).step_by(self.count).collect()
    }
}

/// The cases in `folder` and below it, in the order of their names. `root` is at or above it.
pub fn find(folder: &Path, root: &Path) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name() {
        let entry = entry.map_err(|error| Failure::Input(error.to_string()))?;
        if !entry.file_type().is_dir() {
            cases.extend(case(entry.into_path(), root));
        }
    }
    if cases.is_empty() {
        return Err(Failure::file(folder, "there is no .xtr or .xtr.zst file here"));
    }
    Ok(cases)
}

fn case(trace: PathBuf, root: &Path) -> Option<Case> {
    let plain =
        if has_extension(&trace, &["zst"]) { trace.with_extension("") } else { trace.clone() };
    if !has_extension(&plain, &["xtr"]) {
        return None;
    }
    let (stem, picture) = (plain.with_extension(""), plain.with_extension("png"));
    let parts = stem.strip_prefix(root).ok()?.iter().map(|part| part.to_string_lossy());
    let must_be_refused = trace.parent()?.ends_with("refused") && !picture.exists();
    let reference = (!must_be_refused).then_some(picture);
    Some(Case { name: parts.collect::<Vec<_>>().join("/"), trace, reference })
}
