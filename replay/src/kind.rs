//! What a file's name says that it holds.

use std::path::Path;

pub fn has_extension(path: &Path, wanted: &[&str]) -> bool {
    path.extension().is_some_and(|found| wanted.iter().any(|e| found.eq_ignore_ascii_case(e)))
}

/// A CSV, also as a spreadsheet may have saved it.
pub fn is_table(path: &Path) -> bool {
    has_extension(path, &["csv", "tsv", "txt"])
}
