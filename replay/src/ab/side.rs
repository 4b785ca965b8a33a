//! One side of a comparison. Each run is a process of its own, so that what a process keeps for
//! life, such as its memory layout, is noise between runs and not a difference between sides.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use super::Args;
use crate::failure::{Failure, Result};
use crate::frames::Frames;
use crate::image::Image;
use crate::output;
use crate::session::Setting;

pub struct Side {
    /// What the side is, in words.
    pub name: String,
    program: PathBuf,
    arguments: Vec<OsString>,
    /// Those after `bench`'s own warm-up.
    replays: u32,
    scratch: TempDir,
}

impl Side {
    pub fn new(args: &Args, settings: &[Setting], build: &Option<PathBuf>) -> Result<Self> {
        let own =
            || env::current_exe().map_err(|error| Failure::file("xenos-replay".as_ref(), error));
        let mut arguments = args.render.device_arguments();
        let replays = args.repeat.saturating_add(1);
        arguments.push(format!("--repeat={replays}").into());
        let mut words: Vec<String> = build.iter().map(|path| path.display().to_string()).collect();
        for setting in args.render.set.iter().chain(settings) {
            arguments.push(format!("--set={setting}").into());
            words.push(setting.to_string());
        }
        arguments.extend(["--".into(), args.input.clone().into()]);
        Ok(Self {
            name: if words.is_empty() { "the defaults".into() } else { words.join(" ") },
            program: build.clone().map_or_else(own, Ok)?,
            arguments,
            replays,
            scratch: TempDir::new().map_err(|error| Failure::file(&env::temp_dir(), error))?,
        })
    }

    /// A run that is not timed, which fills the caches and gives the picture and the warnings.
    pub fn warm_up(&self) -> Result<Image> {
        let (path, warnings) = self.bench("--output", "picture.png")?;
        warnings.lines().for_each(output::note);
        Image::load(&path)
    }

    /// Leaves out one more replay than `bench` does. It is the first to inherit EDRAM, so it can
    /// need new pipelines, which a median shrugs off and a mean does not.
    pub fn time(&self) -> Result<Frames> {
        Ok(Frames::load(&self.bench("--csv", "frames.csv")?.0)?.after_first_of(self.replays))
    }

    /// Returns the file that `flag` asked for, and what the run said on standard error.
    fn bench(&self, flag: &str, file: &str) -> Result<(PathBuf, String)> {
        let path = self.scratch.path().join(file);
        let mut command = Command::new(&self.program);
        command.args(["bench", flag]).arg(&path).args(&self.arguments);
        let run = command.output().map_err(|error| Failure::file(&self.program, error))?;
        let said = String::from_utf8_lossy(&run.stderr).into_owned();
        if run.status.success() {
            return Ok((path, said));
        }
        said.lines().filter(|line| !line.starts_with("error: ")).for_each(output::note);
        let error = said.lines().find_map(|line| line.strip_prefix("error: "));
        let cause = error.map_or_else(|| format!("{}: {}", self.name, run.status), String::from);
        match run.status.code() {
            Some(2) => Err(Failure::Input(cause)),
            Some(3) => Err(Failure::Vulkan(cause)),
            _ => Err(Failure::Check(cause)),
        }
    }
}
