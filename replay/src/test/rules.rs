//! How close is close enough: `tolerances.toml`, and the file of known differences.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::manifest::Manifest;
use crate::failure::{Failure, Result};

const BUILT_IN_DIFFERENCES: &str = include_str!("../../known-differences.toml");

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tolerance {
    /// A pixel is off when a component differs by more than this, of 255.
    pub level: u8,
    /// A case passes when at most this share of its pixels are off.
    pub share: f64,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownDifference {
    case: String,
    /// Left, top, width and height.
    pub rectangles: Vec<[u32; 4]>,
    pub evidence: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct KnownFile {
    version: u32,
    #[serde(default)]
    difference: Vec<KnownDifference>,
}

pub struct Rules {
    /// The folder that cases are named from: that of `tolerances.toml`.
    pub root: PathBuf,
    pub manifest: Manifest,
    tolerances: BTreeMap<String, Tolerance>,
    known: Vec<KnownDifference>,
}

impl Tolerance {
    /// For a case that `tolerances.toml` does not cover.
    const DEFAULT: Self = Self { level: 4, share: 0.001 };
}

impl KnownDifference {
    pub fn masks(&self, [x, y]: [u32; 2]) -> bool {
        let within = |at: u32, start, length| at.checked_sub(start).is_some_and(|n| n < length);
        self.rectangles
            .iter()
            .any(|&[left, top, width, height]| within(x, left, width) && within(y, top, height))
    }
}

impl Rules {
    /// Reads `tolerances.toml` from the absolute `folder` or the nearest one above it, and by default
    /// any `cases.toml` beside that.
    pub fn load(folder: &Path, known_file: Option<&Path>, manifest: Option<&Path>) -> Result<Self> {
        let root = folder.ancestors().find(|above| above.join("tolerances.toml").is_file());
        let tolerances = root.map(|root| read_tolerances(&root.join("tolerances.toml")));
        let known_path = known_file.unwrap_or(Path::new("known-differences.toml"));
        let known: KnownFile = match known_file {
            Some(path) => read(path)?,
            None => parse(known_path, BUILT_IN_DIFFERENCES)?,
        };
        if known.version != 1 {
            return Err(Failure::file(known_path, format!("version {} is not 1", known.version)));
        }
        let root = root.unwrap_or(folder);
        let beside = Some(root.join("cases.toml")).filter(|path| path.exists());
        Ok(Self {
            root: root.into(),
            manifest: manifest
                .or(beside.as_deref())
                .map(Manifest::load)
                .transpose()?
                .unwrap_or_default(),
            tolerances: tolerances.transpose()?.unwrap_or_default(),
            known: known.difference,
        })
    }

    pub fn tolerance(&self, case: &str) -> Tolerance {
        nearest(&self.tolerances, case).copied().unwrap_or(Tolerance::DEFAULT)
    }

    pub fn known_differences(&self, case: &str) -> Vec<&KnownDifference> {
        self.known.iter().filter(|known| known.case == case).collect()
    }
}

/// The entry of the case itself, or else of the nearest folder above it, or else `default`.
pub fn nearest<'a, T>(entries: &'a BTreeMap<String, T>, case: &str) -> Option<&'a T> {
    let folders = case.rmatch_indices('/').map(|(slash, _)| &case[..slash]);
    [case].into_iter().chain(folders).chain(["default"]).find_map(|key| entries.get(key))
}

/// Spells each key as cases are named.
pub fn by_name<T>(written: BTreeMap<String, T>) -> BTreeMap<String, T> {
    let name = |key: String| key.replace('\\', "/").trim_matches('/').to_owned();
    written.into_iter().map(|(key, entry)| (name(key), entry)).collect()
}

fn read_tolerances(path: &Path) -> Result<BTreeMap<String, Tolerance>> {
    let written: BTreeMap<String, Tolerance> = read(path)?;
    match written.iter().find(|(_, tolerance)| !(0.0..=1.0).contains(&tolerance.share)) {
        Some((key, _)) => {
            Err(Failure::file(path, format!("the share of {key:?} is not from 0 to 1")))
        }
        None => Ok(by_name(written)),
    }
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    parse(path, &fs::read_to_string(path).map_err(|error| Failure::file(path, error))?)
}

fn parse<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T> {
    toml::from_str(text).map_err(|error| {
        let before = error.span().map_or(0, |span| span.start);
        let line = 1 + text.bytes().take(before).filter(|&byte| byte == b'\n').count();
        Failure::file(path, format!("line {line}: {}", error.message()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_whole_name_wins() {
        let folder = tempfile::tempdir().unwrap();
        let text = "default = { level = 1, share = 0 }
            real = { level = 2, share = 0.5 }
            'real/quake' = { level = 3, share = 1 }";
        fs::write(folder.path().join("tolerances.toml"), text).unwrap();
        let rules = Rules::load(&folder.path().join("real"), None, None).unwrap();
        let levels = ["really/a", "real/quake2", "real/quake"].map(|c| rules.tolerance(c).level);
        assert_eq!((levels, rules.root.as_path()), ([1, 2, 3], folder.path()));
    }
}
