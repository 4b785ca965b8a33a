//! Pipelines that are late or never come, and the driver's cache.

use std::time::{Duration, Instant};

use crate::common::*;

#[test]
fn the_encoder_runs_ahead_of_a_missing_pipeline() -> Result<()> {
    let mut gpu = Gpu::new(&device_options(), &Default::default())?;
    let (target, (slot, promise)) = (gpu.image(COLOR)?, gpu.slot()?);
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
    let (target, (slot, promise)) = (gpu.image(COLOR)?, gpu.slot()?);
    gpu.encoder.clear(&target, ALL, paint(BLUE));
    for x in 0..2 {
        gpu.begin(&target, None);
        gpu.column(&slot, x, RED, 0.0);
    }
    gpu.encoder.allow_skipping_from(StreamPosition::default());
    let totals = gpu.totals()?;
    assert_eq!((totals.pipelines_waited_for, totals.skipped_draws), (1, 2));
    gpu.build(promise, "solid", vk::Format::UNDEFINED)?;
    gpu.begin(&target, None);
    gpu.column(&slot, 2, RED, 0.0);
    assert_eq!(gpu.row(&target)?[..3], [BLUE, BLUE, RED]);
    Ok(())
}

#[test]
fn late_pipelines_share_their_frame_s_budget_and_earlier_draws_are_waited_for() -> Result<()> {
    let options =
        EncoderOptions { pipeline_wait: Some(Duration::from_millis(50)), ..Default::default() };
    let mut gpu = Gpu::new(&device_options(), &options)?;
    let (target, (needed, promise)) = (gpu.image(COLOR)?, gpu.slot()?);
    let never_built = (0..200).map(|_| gpu.slot()).collect::<Result<Vec<_>>>()?;
    gpu.begin(&target, None);
    gpu.column(&needed, 0, RED, 0.0);
    let start = Instant::now();
    gpu.encoder.submit()?;
    let first = gpu.encoder.position();
    gpu.begin(&target, None);
    never_built.iter().for_each(|(slot, _)| gpu.column(slot, 0, BLUE, 0.0));
    gpu.encoder.allow_skipping_from(first);
    gpu.encoder.submit()?;
    std::thread::sleep(Duration::from_millis(100));
    gpu.build(promise, "solid", vk::Format::UNDEFINED)?;
    let held = start.elapsed();
    assert_eq!(gpu.row(&target)?[0], RED);
    let totals = gpu.totals()?;
    assert_eq!(totals.skipped_draws, 200);
    // The first pipeline has spent the budget. Waits of their own would add ten seconds.
    assert!(Duration::from_nanos(totals.pipeline_wait_ns) < held + Duration::from_secs(9));
    Ok(())
}

#[test]
fn a_submission_may_begin_with_a_skipped_draw_in_a_query() {
    both_ways(|gpu| {
        let (target, solid) = (gpu.image(COLOR)?, gpu.solid(vk::Format::UNDEFINED)?);
        let ((failed, _), (sender, results)) = (gpu.slot()?, std::sync::mpsc::channel());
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
        let (failed, _) = gpu.slot()?;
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
fn a_whole_pipeline_replaces_a_linked_one_and_never_the_reverse() -> Result<()> {
    let mut gpu = Gpu::new(&device_options(), &Default::default())?;
    let (target, (slot, promise)) = (gpu.image(COLOR)?, gpu.slot()?);
    let Ok(builder) = LibraryBuilder::new(&gpu.device, &gpu.cache, slot.layout()) else {
        assert!(!gpu.device.capabilities().pipeline_libraries);
        return Ok(());
    };
    let vertex = compile(naga::ShaderStage::Vertex, "cover");
    let fragment = compile(naga::ShaderStage::Fragment, "solid");
    let desc = GraphicsDesc::new(code(&vertex), code(&fragment), output(vk::Format::UNDEFINED));
    // The linked one leaves red alone, so that the two can be told apart.
    let mut without_red = desc.output;
    without_red.colors[0].write_mask &= !vk::ColorComponentFlags::R;
    let libraries = [
        builder.vertex(desc.vertex)?,
        builder.fragment(desc.fragment)?,
        builder.output(without_red)?,
    ];

    gpu.encoder.clear(&target, ALL, paint(BLUE));
    for x in 0..3 {
        match x {
            1 => slot.promise().build_graphics(&gpu.cache, "whole", &desc)?,
            _ => promise.link("linked", libraries.clone())?,
        }
        gpu.begin(&target, None);
        gpu.column(&slot, x, RED, 0.0);
        gpu.encoder.finish()?;
    }
    assert_eq!(gpu.row(&target)?[..3], [[0, 0, 0, 255], RED, RED]);
    assert_eq!(gpu.device.build_counts().take_pipelines(), 1);
    Ok(())
}

#[test]
fn a_build_is_counted_against_any_thread_but_a_build_thread() -> Result<()> {
    let gpu = Gpu::new(&device_options(), &Default::default())?;
    let counts = gpu.device.build_counts();
    gpu.solid(vk::Format::UNDEFINED)?;
    assert_eq!((counts.take_pipelines(), counts.take_off_build_threads()), (1, 1));
    declare_build_thread();
    gpu.solid(vk::Format::UNDEFINED)?;
    assert_eq!((counts.take_pipelines(), counts.take_off_build_threads()), (1, 0));
    Ok(())
}

#[test]
fn a_texture_s_number_is_given_out_again_only_when_the_gpu_is_done_with_it() -> Result<()> {
    let mut gpu = Gpu::new(&device_options(), &Default::default())?;
    let (mut table, view) = (TextureTable::new(&gpu.device)?, gpu.image(COLOR)?);
    let first = table.add_view(view.clone())?;
    table.remove_view(first);
    assert_ne!(table.add_view(view.clone())?, first);
    gpu.encoder.finish()?;
    assert_eq!(table.add_view(view)?, first);
    Ok(())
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
