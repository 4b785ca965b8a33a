//! Asks the driver what it made of a pipeline.

use std::ffi::CStr;
use std::sync::Arc;

use ash::khr::pipeline_executable_properties::Device as Executables;
use ash::vk::{self, PipelineExecutableStatisticFormatKHR as Format};

use crate::device::{DrawCount, Executable, PipelineReport, ReportLog};
use crate::error::During;
use crate::timeline::lock;
use crate::{Device, Result};

impl Device {
    /// The flags that a whole pipeline needs to be reported.
    pub(super) fn statistics_flags(&self) -> vk::PipelineCreateFlags {
        use vk::PipelineCreateFlags as Flags;
        match self.reports.get().is_some() && self.capabilities().pipeline_executables {
            true => Flags::CAPTURE_STATISTICS_KHR | Flags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR,
            false => Flags::empty(),
        }
    }

    /// `pipeline` was built with [`Self::statistics_flags`].
    pub(super) fn report_pipeline(
        &self,
        draws: &DrawCount,
        name: &str,
        stages: vk::ShaderStageFlags,
        pipeline: vk::Pipeline,
    ) -> Result<()> {
        let Some(ReportLog(pipelines)) = self.reports.get() else { return Ok(()) };
        let executables = match self.capabilities().pipeline_executables {
            true => executables(&Executables::new(self.instance(), self.raw()), pipeline)
                .during("asking what a pipeline was compiled to")?,
            false => Vec::new(),
        };
        let report = PipelineReport { name: name.into(), stages, draws: 0, executables };
        let mut pipelines = lock(pipelines);
        // A stored pipeline is built twice if a draw cannot wait for its turn.
        pipelines.retain(|(other, _)| !Arc::ptr_eq(other, draws));
        pipelines.push((draws.clone(), report));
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
