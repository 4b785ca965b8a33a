//! `cases.toml`: the cases that need settings of their own, and those that cannot pass yet.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::rules::{by_name, nearest, read};
use crate::failure::{Failure, Result};
use crate::session::Setting;

#[derive(Default)]
pub struct Manifest(BTreeMap<String, Entry>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ManifestFile {
    version: u32,
    #[serde(default)]
    cases: BTreeMap<String, Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    #[serde(default)]
    set: Vec<Setting>,
    /// What the renderer lacks.
    unfinished: Option<String>,
}

impl Manifest {
    pub fn load(path: &Path) -> Result<Self> {
        match read(path)? {
            ManifestFile { version: 1, cases } => Ok(Self(by_name(cases))),
            ManifestFile { version, .. } => {
                Err(Failure::file(path, format!("version {version} is not 1")))
            }
        }
    }

    pub fn settings(&self, case: &str) -> &[Setting] {
        nearest(&self.0, case).map_or(&[], |entry| &entry.set)
    }

    /// Why the case cannot pass yet, if it cannot.
    pub fn unfinished(&self, case: &str) -> Option<&str> {
        nearest(&self.0, case)?.unfinished.as_deref()
    }
}
