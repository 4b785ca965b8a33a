//! What every part of the recorder records through.

use std::sync::Arc;

use xenos_emu_gpu::edram::Scale;
use xenos_emu_gpu::warnings::Warnings;
use xenos_submitter::{Device, Encoder};

use crate::builds::Builds;
use crate::helpers::Helpers;
use crate::memo::{HasMemos, MemoControl};
use crate::settings::Skip;
use crate::settings::{ScreenExtents, ShaderConstants};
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
        if settings.shader_statistics {
            device.keep_pipeline_reports();
        }
        let builds = Builds::new(&device)?;
        let mut gpu = Self {
            helpers: Helpers::new(builds.clone(), settings),
            builds,
            device,
            encoder,
            settings: settings.clone(),
            memos: MemoControl::default(),
            stats: FrameStats::default(),
            warnings,
        };
        gpu.apply_settings(settings);
        Ok(gpu)
    }

    /// Takes over the settings that can change between frames.
    pub fn apply_settings(&mut self, settings: &Settings) {
        self.settings.take_live(settings);
        let knocked_out = if let Skip::Memo(kind) = settings.skip { Some(kind) } else { None };
        self.memos.set_mode(settings.memo, knocked_out);
    }

    /// Whether the blocks of constants that are read most have bindings of their own.
    pub fn binds_constant_blocks(&self) -> bool {
        match self.settings.shader_constants {
            ShaderConstants::Auto => self.device.workarounds().bind_constant_blocks,
            choice => choice == ShaderConstants::Bound,
        }
    }

    /// Whether draws with other vertex constants can share a call.
    pub fn joins_draws(&self) -> bool {
        self.device.capabilities().multi_draw && !self.binds_constant_blocks()
    }

    /// Whether vertex shaders find the screen extents of their draws.
    pub fn measures_extents(&self) -> bool {
        self.settings.screen_extents == ScreenExtents::Measured
            && self.device.capabilities().vertex_stores
    }

    #[inline]
    pub fn scale(&self) -> Scale {
        self.settings.scale()
    }
}

impl HasMemos for Gpu {
    #[inline(always)]
    fn memos(&mut self) -> &mut MemoControl {
        &mut self.memos
    }
}
