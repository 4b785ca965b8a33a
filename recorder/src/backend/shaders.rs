//! A title's shaders: those that it ships, and what the driver made of them.

use xenos_shader_xlate::Xsh;
use xenos_submitter::PipelineReport;

use super::Backend;
use crate::{CacheProgress, Error, Result};

impl Backend {
    /// Adds the contents of a `TITLE.xsh`, Xenia's shader storage, to the store that
    /// [`open_cache`](Self::open_cache) has opened, and starts to build the stages of the shaders
    /// that are new to it. From then on, opening the store builds them too.
    ///
    /// A damaged file gives the shaders that are whole, and a warning. Any thread of the host's.
    pub fn import_shaders(&self, xsh: &[u8]) -> Result<CacheProgress> {
        let storage = Xsh::read(xsh)
            .map_err(|error| Error::input(format!("no shader was imported: {error}")))?;
        let progress = self.on_recorder(move |recorder| Ok(recorder.import_shaders(&storage)))?;
        progress.ok_or_else(|| Error::input("no title's cache is open"))
    }

    /// Under `shader_statistics=on`, the pipelines that have been submitted.
    #[doc(hidden)]
    pub fn pipeline_reports(&self) -> Result<Vec<PipelineReport>> {
        self.on_recorder(|recorder| Ok(recorder.resources().gpu.device.pipeline_reports()))
    }
}
