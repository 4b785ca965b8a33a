//! The flags of every command that renders.

use std::ffi::OsString;
use std::fmt::{self, Display};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use xenos_recorder::{Options, Settings};

use super::CsvFile;
use crate::failure::{Failure, Result};

#[derive(clap::Args)]
#[command(next_help_heading = "Rendering")]
pub struct RenderArgs {
    /// Change a setting (repeatable); `settings` lists them
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<Setting>,
    /// Write what each frame cost, one row a frame
    #[arg(long, value_name = "FILE")]
    pub csv: Option<PathBuf>,
    /// Keep shaders and pipelines here between runs
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
    /// The Vulkan device: its number, or part of its name
    #[arg(long)]
    device: Option<String>,
    /// Run under the Vulkan validation layer, and fail on any error or warning
    #[arg(long)]
    validate: bool,
    /// In-run A/B: turn this setting on and off as the frames go by, for `ab` to read the CSV
    #[arg(long, value_name = "KEY=VALUE")]
    flip: Vec<Setting>,
    /// How many frames go by between flips
    #[arg(long, value_name = "N", default_value = "60", requires = "flip", value_parser = turn)]
    flip_every: NonZeroU32,
}

/// A `KEY=VALUE`.
#[derive(Clone, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Setting {
    key: String,
    value: String,
}

/// What a session is made from.
#[derive(Clone)]
pub struct Setup {
    pub settings: Settings,
    pub options: Options,
    pub(super) csv: Option<Arc<CsvFile>>,
    /// Side B of an in-run A/B, and the frames in a turn.
    pub(super) flip: Option<(Settings, NonZeroU32)>,
}

impl RenderArgs {
    pub fn setup(&self) -> Result<Setup> {
        let mut options = Options::default();
        options.device = self.device.clone();
        options.cache_dir = self.cache_dir.clone();
        options.validate = self.validate;
        let csv = self.csv.clone().map(|path| Arc::new(CsvFile::new(path)));
        let settings = changed(Settings::default(), &self.set)?;
        let side_b = changed(settings.clone(), &self.flip)?;
        let flip = (!self.flip.is_empty()).then_some((side_b, self.flip_every));
        Ok(Setup { settings, options, csv, flip })
    }

    /// For an input that is only read, where these flags would do nothing.
    pub fn refuse_any(&self) -> Result {
        if self.set.is_empty()
            && self.flip.is_empty()
            && self.csv.is_none()
            && self.device_arguments().is_empty()
        {
            return Ok(());
        }
        Err(Failure::Input("--set, --csv and the other flags of rendering need a trace".into()))
    }

    /// The flags that give another process the same device, cache and validation.
    pub fn device_arguments(&self) -> Vec<OsString> {
        let device = self.device.iter().map(|device| format!("--device={device}").into());
        let cache = self.cache_dir.iter().flat_map(|path| ["--cache-dir".into(), path.into()]);
        device.chain(cache).chain(self.validate.then(|| "--validate".into())).collect()
    }
}

impl Setup {
    pub fn scale(&self) -> u32 {
        self.settings.get("scale").and_then(|text| text.parse().ok()).expect("a number")
    }

    /// The same with more settings, for a second rendering that the CSV leaves out.
    pub fn with(&self, more: &[Setting]) -> Result<Self> {
        let settings = changed(self.settings.clone(), more)?;
        Ok(Self { settings, options: self.options.clone(), csv: None, flip: None })
    }
}

/// Two frames settle after a flip, and the analysis needs one more in each half of the rest.
fn turn(text: &str) -> Result<NonZeroU32, &'static str> {
    text.parse()
        .ok()
        .filter(|frames: &NonZeroU32| frames.get() >= 4)
        .ok_or("a turn is at least 4 frames")
}

fn changed(mut settings: Settings, changes: &[Setting]) -> Result<Settings> {
    changes.iter().try_for_each(|Setting { key, value }| settings.set(key, value))?;
    Ok(settings)
}

impl FromStr for Setting {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (key, value) = text.split_once('=').ok_or("a setting is KEY=VALUE")?;
        Ok(Self { key: key.trim().into(), value: value.trim().into() })
    }
}

impl TryFrom<String> for Setting {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}={}", self.key, self.value)
    }
}
