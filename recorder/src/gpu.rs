//! What every part of the recorder records through.

use std::sync::Arc;

use xenos_emu_gpu::edram::Scale;
use xenos_emu_gpu::warnings::Warnings;
use xenos_submitter::{Device, Encoder};

use crate::builds::Builds;
use crate::helpers::Helpers;
use crate::memo::MemoControl;
use crate::{FrameStats, Result, Settings};

pub(crate) struct Gpu {
    pub device: Arc<Device>,
    pub encoder: Encoder,
    pub helpers: Helpers,
    pub builds: Builds,
    pub settings: Settings,
    pub memos: MemoControl,
    /// The counts of the frame that is being recorded.
    pub stats: FrameStats,
    pub warnings: Warnings,
}

impl Gpu {
    pub fn new(encoder: Encoder, settings: &Settings, warnings: Warnings) -> Result<Self> {
        let device = encoder.device().clone();
        let builds = Builds::new(&device)?;
        Ok(Self {
            helpers: Helpers::new(builds.clone(), settings),
            builds,
            device,
            encoder,
            settings: settings.clone(),
            memos: MemoControl::new(settings),
            stats: FrameStats::default(),
            warnings,
        })
    }

    #[inline]
    pub fn scale(&self) -> Scale {
        self.settings.scale()
    }
}
