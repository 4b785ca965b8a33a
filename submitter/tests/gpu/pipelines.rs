//! Pipelines that are late or never come, and the driver's cache.

use std::time::Duration;

use crate::common::*;

#[test]
fn the_encoder_runs_ahead_of_a_missing_pipeline() -> Result<()> {
    let mut gpu = Gpu::new(&device_options(), &Default::default())?;
    let (target, (slot, promise)) = (gpu.image(COLOR)?, gpu.slot(0)?);
    for x in 0..SIDE {
        gpu.begin(&target, None);
        gpu.column(&slot, x, RED, 0.0);
        gpu.encoder.submit()?;
    }
    drop(slot);
    assert_eq!(gpu.device.submitted(), Serial::default());
    gpu.build(promise, "solid", vk::Format::UNDEFINED)?;
    assert_eq!(gpu.row(&target)?, [RED; SIDE as usize]);
    assert_eq!(gpu.totals()?.skipped_draws, 0);
    Ok(())
}

#[test]
fn a_late_pipeline_is_waited_for_once_and_used_when_it_comes() -> Result<()> {
    let options =
        EncoderOptions { pipeline_wait: Some(Duration::from_millis(10)), ..Default::default() };
    let mut gpu = Gpu::new(&device_options(), &options)?;
    let (target, (slot, promise)) = (gpu.image(COLOR)?, gpu.slot(0)?);
    gpu.encoder.clear(&target, ALL, paint(BLUE));
    for x in 0..2 {
        gpu.begin(&target, None);
        gpu.column(&slot, x, RED, 0.0);
    }
    let totals = gpu.totals()?;
    assert_eq!((totals.pipelines_waited_for, totals.skipped_draws), (1, 2));
    gpu.build(promise, "solid", vk::Format::UNDEFINED)?;
    gpu.begin(&target, None);
    gpu.column(&slot, 2, RED, 0.0);
    assert_eq!(gpu.row(&target)?[..3], [BLUE, BLUE, RED]);
    Ok(())
}

#[test]
fn a_submission_may_begin_with_a_skipped_draw_in_a_query() {
    both_ways(|gpu| {
        let (target, solid) = (gpu.image(COLOR)?, gpu.solid(vk::Format::UNDEFINED)?);
        let ((failed, _), (sender, results)) = (gpu.slot(0)?, std::sync::mpsc::channel());
        gpu.begin(&target, None);
        for (tag, pipeline) in [(0, &failed), (1, &failed), (2, &failed), (2, &solid), (3, &solid)]
        {
            gpu.encoder.begin_query(tag);
            gpu.column(pipeline, 0, RED, 0.0);
        }
        gpu.encoder.read_queries(move |results| sender.send(results.to_vec()).unwrap());
        assert_eq!(gpu.totals()?.skipped_draws, 3);
        let samples = Vec::from_iter(results.recv().unwrap().iter().map(|it| it.samples as u32));
        assert_eq!(samples, [0, 0, SIDE, SIDE]);
        Ok(())
    });
}

#[test]
fn a_broken_promise_skips_only_its_draws() {
    both_ways(|gpu| {
        let (target, solid) = (gpu.image(COLOR)?, gpu.solid(vk::Format::UNDEFINED)?);
        let (failed, _) = gpu.slot(0)?;
        assert!(!failed.wait()?);
        gpu.encoder.clear(&target, ALL, paint(BLUE));
        gpu.begin(&target, None);
        for (x, pipeline) in [(0, &solid), (1, &failed), (2, &solid)] {
            gpu.column(pipeline, x, RED, 0.0);
        }
        assert_eq!(gpu.row(&target)?[..3], [RED, BLUE, RED]);
        assert_eq!(gpu.totals()?.skipped_draws, 1);
        Ok(())
    });
}

#[test]
fn a_blob_loads_only_on_the_device_that_wrote_it() -> Result<()> {
    let gpu = Gpu::new(&device_options(), &Default::default())?;
    let blob = gpu.cache.blob()?;
    assert!(PipelineCache::load(&gpu.device, &blob)?.is_some());
    for place in [0, 4, 8, 12, 31] {
        let mut other = blob.clone();
        other[place] ^= 1;
        assert!(PipelineCache::load(&gpu.device, &other)?.is_none(), "byte {place}");
    }
    assert!(PipelineCache::load(&gpu.device, &blob[..20])?.is_none());
    Ok(())
}
