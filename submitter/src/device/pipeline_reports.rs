//! What the driver's compiler made of each pipeline, and how many draws used it.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use ash::vk;

use super::Device;
use crate::timeline::lock;

/// One program that the driver compiled for a pipeline.
#[derive(Clone, Debug)]
pub struct Executable {
    /// The stages that it runs.
    pub stages: vk::ShaderStageFlags,
    /// Each with the driver's name for it.
    pub statistics: Vec<(String, f64)>,
    /// The driver's forms of it that are text, in the order in which it compiles.
    pub listings: Vec<String>,
}

/// A pipeline that was built whole.
#[derive(Clone, Debug)]
pub struct PipelineReport {
    /// Its name in debuggers.
    pub name: String,
    /// The stages that it has shaders for.
    pub stages: vk::ShaderStageFlags,
    /// The draws or dispatches that have been submitted with it.
    pub draws: u64,
    /// None on a device without [`pipeline_executables`](crate::Capabilities::pipeline_executables).
    pub executables: Vec<Executable>,
}

#[derive(Default)]
pub(crate) struct ReportLog(pub Mutex<Vec<(DrawCount, PipelineReport)>>);

/// Counted only while reports are kept.
pub(crate) type DrawCount = Arc<AtomicU64>;

impl Device {
    /// Keeps a report of every pipeline that is built whole from now on.
    pub fn keep_pipeline_reports(&self) {
        self.reports.get_or_init(ReportLog::default);
    }

    /// The reports of the pipelines that have been used.
    pub fn pipeline_reports(&self) -> Vec<PipelineReport> {
        let Some(ReportLog(pipelines)) = self.reports.get() else { return Vec::new() };
        let counted = |(draws, report): &(DrawCount, PipelineReport)| PipelineReport {
            draws: draws.load(Relaxed),
            ..report.clone()
        };
        lock(pipelines).iter().map(counted).filter(|report| report.draws > 0).collect()
    }
}
