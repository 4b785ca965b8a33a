//! The file of `--csv`.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use xenos_recorder::{CsvWriter, FrameStats};

use crate::failure::{Failure, Result};

/// Created with its first row, so that a command that fails sooner leaves an older file alone.
pub struct CsvFile {
    path: PathBuf,
    /// The first error takes the writer's place.
    writer: Mutex<Option<io::Result<CsvWriter<File>>>>,
}

impl CsvFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, writer: Mutex::new(None) }
    }

    pub fn append(&self, stats: &FrameStats) {
        let mut slot = self.writer.lock().unwrap_or_else(PoisonError::into_inner);
        let writer = slot.take().unwrap_or_else(|| File::create(&self.path).map(CsvWriter::new));
        *slot = Some(writer.and_then(|mut writer| writer.write(stats).map(|()| writer)));
    }

    /// Fails if a row could not be written.
    pub fn check(&self) -> Result {
        match &*self.writer.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(Err(error)) => Err(Failure::file(&self.path, error)),
            _ => Ok(()),
        }
    }
}
