//! What the driver's compiler made of each pipeline, and how many draws used it.

use std::ffi::CStr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use ash::khr::pipeline_executable_properties::Device as Executables;
use ash::vk::{self, PipelineExecutableStatisticFormatKHR as Format};

use super::Slot;
use crate::error::During;
use crate::timeline::lock;
use crate::{Device, Result};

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
pub(crate) struct Census(Mutex<Vec<(Arc<Slot>, PipelineReport)>>);

impl Device {
    /// Keeps a report of every pipeline that is built whole from now on.
    pub fn start_census(&self) {
        self.census.get_or_init(Census::default);
    }

    /// The reports of the pipelines that have been used.
    pub fn pipeline_reports(&self) -> Vec<PipelineReport> {
        let Some(Census(pipelines)) = self.census.get() else { return Vec::new() };
        let counted = |(slot, report): &(Arc<Slot>, PipelineReport)| PipelineReport {
            draws: slot.draws.load(Relaxed),
            ..report.clone()
        };
        lock(pipelines).iter().map(counted).filter(|report| report.draws > 0).collect()
    }

    /// The flags that a whole pipeline needs to be reported.
    pub(super) fn census_flags(&self) -> vk::PipelineCreateFlags {
        use vk::PipelineCreateFlags as Flags;
        match self.census.get().is_some() && self.capabilities().pipeline_executables {
            true => Flags::CAPTURE_STATISTICS_KHR | Flags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR,
            false => Flags::empty(),
        }
    }

    /// `pipeline` was built with [`Self::census_flags`].
    pub(super) fn add_to_census(
        &self,
        slot: &Arc<Slot>,
        name: &str,
        stages: vk::ShaderStageFlags,
        pipeline: vk::Pipeline,
    ) -> Result<()> {
        let Some(Census(pipelines)) = self.census.get() else { return Ok(()) };
        let executables = match self.capabilities().pipeline_executables {
            true => executables(&Executables::new(self.instance(), self.raw()), pipeline)
                .during("asking what a pipeline was compiled to")?,
            false => Vec::new(),
        };
        let report = PipelineReport { name: name.into(), stages, draws: 0, executables };
        let mut pipelines = lock(pipelines);
        // A stored pipeline is built twice if a draw cannot wait for its turn.
        pipelines.retain(|(other, _)| !Arc::ptr_eq(other, slot));
        pipelines.push((slot.clone(), report));
        Ok(())
    }
}

fn executables(
    driver: &Executables,
    pipeline: vk::Pipeline,
) -> Result<Vec<Executable>, vk::Result> {
    let info = vk::PipelineInfoKHR::default().pipeline(pipeline);
    // SAFETY: the pipeline is the device's, and the extension is enabled.
    let all = unsafe { driver.get_pipeline_executable_properties(&info) }?;
    let describe = |(index, properties): (u32, vk::PipelineExecutablePropertiesKHR)| {
        let info =
            vk::PipelineExecutableInfoKHR::default().pipeline(pipeline).executable_index(index);
        // SAFETY: the pipeline has this executable, and was built to capture its statistics.
        let statistics = unsafe { driver.get_pipeline_executable_statistics(&info) }?;
        let statistics = statistics.iter().map(statistic).collect();
        Ok(Executable { stages: properties.stages, statistics, listings: listings(driver, &info)? })
    };
    (0..).zip(all).map(describe).collect()
}

fn statistic(statistic: &vk::PipelineExecutableStatisticKHR) -> (String, f64) {
    // SAFETY: the format says which member the driver has written.
    let value = unsafe {
        match statistic.format {
            Format::BOOL32 => statistic.value.b32.into(),
            Format::INT64 => statistic.value.i64 as f64,
            Format::UINT64 => statistic.value.u64 as f64,
            _ => statistic.value.f64,
        }
    };
    (statistic.name_as_c_str().unwrap_or_default().to_string_lossy().into(), value)
}

fn listings(
    driver: &Executables,
    info: &vk::PipelineExecutableInfoKHR,
) -> Result<Vec<String>, vk::Result> {
    // SAFETY: the pipeline was built to capture these. This call gives only their sizes.
    let mut forms = unsafe { driver.get_pipeline_executable_internal_representations(info) }?;
    let mut buffers = Vec::from_iter(forms.iter().map(|form| vec![0u8; form.data_size]));
    for (form, buffer) in forms.iter_mut().zip(&mut buffers) {
        form.p_data = buffer.as_mut_ptr().cast();
    }
    let (fill, mut count) =
        (driver.fp().get_pipeline_executable_internal_representations_khr, forms.len() as u32);
    // SAFETY: there are `count` forms, and each points to a buffer of its `data_size`.
    unsafe { fill(driver.device(), info, &mut count, forms.as_mut_ptr()) }.result()?;
    let texts = forms.iter().zip(&buffers).filter(|(form, _)| form.is_text == vk::TRUE);
    let text = |buffer: &[u8]| {
        CStr::from_bytes_until_nul(buffer).unwrap_or_default().to_string_lossy().into()
    };
    Ok(texts.map(|(_, buffer)| text(buffer)).collect())
}
