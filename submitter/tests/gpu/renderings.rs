//! Renderings: what joins them, what ends them, and what they count.

use std::sync::mpsc::channel;

use crate::common::*;

fn renderings(gpu: &mut Gpu) -> Vec<(RenderingEnd, u64)> {
    let counts = gpu.encoder.take_counts().renderings;
    RenderingEnd::ALL.into_iter().zip(counts).filter(|&(_, count)| count > 0).collect()
}

fn columns(first: u32, count: u32) -> Rect {
    Rect::new(first, 0, count, SIDE)
}

#[test]
fn a_clear_folds_into_the_next_rendering() {
    both_ways(|gpu| {
        let (target, solid) = (gpu.image(COLOR)?, gpu.solid(vk::Format::UNDEFINED)?);
        gpu.encoder.clear(&target, ALL, paint(BLUE));
        gpu.encoder.clear(&target, columns(2, 1), paint(GREEN));
        gpu.encoder.submit()?;
        gpu.begin(&target, None);
        gpu.column(&solid, 1, RED, 0.0);
        assert_eq!(gpu.row(&target)?[..4], [BLUE, RED, GREEN, BLUE]);
        let counts = gpu.encoder.take_counts();
        assert_eq!((counts.folded_clears, counts.renderings.iter().sum()), (1, 1));
        Ok(())
    });
}

#[test]
fn random_clears_and_draws_match_a_model() {
    both_ways(|gpu| {
        let solid = gpu.solid(vk::Format::UNDEFINED)?;
        let targets = [gpu.image(COLOR)?, gpu.image(COLOR)?];
        targets.iter().for_each(|target| gpu.encoder.clear(target, ALL, paint(RED)));
        let mut model = [[RED; SIDE as usize]; 2];
        let mut random = fastrand::Rng::with_seed(3);
        let mut open = None;
        for step in 0..1000 {
            let (which, x) = (random.usize(0..2), random.u32(0..SIDE));
            let (color, width) = (random.u32(..).to_le_bytes(), random.u32(1..=SIDE - x));
            match random.u32(0..10) {
                0..5 => {
                    gpu.encoder.clear(&targets[which], columns(x, width), paint(color));
                    model[which][x as usize..][..width as usize].fill(color);
                }
                5..9 => {
                    if open != Some((which, gpu.encoder.rendering())) {
                        gpu.begin(&targets[which], None);
                        open = Some((which, gpu.encoder.rendering()));
                    }
                    gpu.column(&solid, x, color, 0.0);
                    model[which][x as usize] = color;
                }
                _ => assert_eq!(gpu.row(&targets[which])?, model[which], "step {step}"),
            }
        }
        Ok(())
    });
}

#[test]
fn depth_and_stencil_are_cleared_apart() {
    both_ways(|gpu| {
        let depth = gpu.image(DEPTH)?;
        let value = |depth, stencil| ClearValue::DepthStencil { depth, stencil };
        gpu.encoder.clear(&depth, columns(1, 1), value(Some(0.25), Some(9)));
        gpu.encoder.clear(&depth, ALL, value(Some(7.0), None));
        gpu.encoder.clear(&depth, columns(2, 1), value(Some(0.5), Some(3)));
        let region = ImageRegion::level(depth.image(), 0);
        let depths = gpu.encoder.download_image(depth.image(), &region)?;
        assert_eq!(bytemuck::pod_collect_to_vec::<u8, f32>(&depths)[..3], [1.0, 1.0, 0.5]);
        let region = ImageRegion { aspect: vk::ImageAspectFlags::STENCIL, ..region };
        assert_eq!(gpu.encoder.download_image(depth.image(), &region)?[1..3], [9, 3]);
        assert_eq!(renderings(gpu), [(RenderingEnd::Clear, 1)]);
        Ok(())
    });
}

#[test]
fn dynamic_state_survives_a_rendering_without_depth() {
    both_ways(|gpu| {
        let (target, depth) = (gpu.image(COLOR)?, gpu.image(DEPTH)?);
        let (tested, plain) = (gpu.solid(DEPTH)?, gpu.solid(vk::Format::UNDEFINED)?);
        let less = DepthStencil {
            depth_compare: vk::CompareOp::LESS,
            ..DepthStencil::overwrite(true, 0, 0)
        };
        gpu.encoder.clear(&target, ALL, paint(BLUE));
        gpu.encoder.clear(
            &depth,
            ALL,
            ClearValue::DepthStencil { depth: Some(0.5), stencil: Some(0) },
        );
        for (x, depth, z) in [(0, Some(&depth), 0.25), (1, None, 0.75), (2, Some(&depth), 0.75)] {
            gpu.begin(&target, depth);
            gpu.encoder.set_depth_stencil(&less);
            gpu.column(if depth.is_some() { &tested } else { &plain }, x, RED, z);
        }
        assert_eq!(gpu.row(&target)?[..3], [RED, RED, BLUE]);
        Ok(())
    });
}

#[test]
fn a_pass_writes_stencil_and_renews_the_rendering() {
    both_ways(|gpu| {
        let (target, depth) = (gpu.image(COLOR)?, gpu.image(DEPTH)?);
        let (pipeline, promise) = PipelineSlot::new(&gpu.device, gpu.device.helper_layout(&[])?);
        gpu.build(promise, "solid", DEPTH)?;
        gpu.encoder.clear(&depth, ALL, ClearValue::DepthStencil { depth: None, stencil: Some(1) });
        gpu.begin(&target, Some(&depth));
        let before = gpu.encoder.rendering();
        gpu.encoder.draw_pass(&Pass {
            pipeline: &pipeline,
            bindings: &[],
            push: &parameters(GREEN, 0.0),
            rect: columns(1, 1),
            depth_stencil: DepthStencil::overwrite(false, 0xF0, 0xFF),
        });
        assert!(gpu.encoder.rendering().is_some() && gpu.encoder.rendering() != before);
        assert_eq!(gpu.row(&target)?[1], GREEN);
        let aspect = vk::ImageAspectFlags::STENCIL;
        let region = ImageRegion { aspect, ..ImageRegion::level(depth.image(), 0) };
        assert_eq!(gpu.encoder.download_image(depth.image(), &region)?[..3], [1, 0xF1, 1]);
        Ok(())
    });
}

#[test]
fn outside_work_ends_a_rendering_only_for_an_image_that_it_used() {
    both_ways(|gpu| {
        let mut textured = Textured::new(gpu)?;
        let (target, first, second) = (gpu.image(COLOR)?, gpu.image(COLOR)?, gpu.image(COLOR)?);
        let load = |gpu: &mut Gpu, view: &ImageView, red| {
            gpu.encoder.fill_image(view.image(), paint([red; 4]), BarrierReason::TextureLoad);
        };
        load(gpu, &first, 10);
        textured.column(gpu, &target, 0, [&first, &first], 1)?;
        load(gpu, &second, 20);
        textured.column(gpu, &target, 1, [&first, &second], 2)?;
        assert_eq!(renderings(gpu), []);
        load(gpu, &first, 30);
        textured.column(gpu, &target, 2, [&first, &second], 3)?;
        gpu.encoder.clear(&second, ALL, paint([40; 4]));
        textured.column(gpu, &target, 3, [&first, &second], 4)?;
        let expected = [[10, 10, 1, 255], [10, 20, 2, 255], [30, 20, 3, 255], [30, 40, 4, 255]];
        assert_eq!(gpu.row(&target)?[..4], expected);
        let ends =
            [(RenderingEnd::TextureLoad, 1), (RenderingEnd::Clear, 2), (RenderingEnd::Readback, 1)];
        assert_eq!(renderings(gpu), ends);
        Ok(())
    });
}

#[test]
fn an_upload_moves_ahead_of_the_open_rendering() {
    both_ways(|gpu| {
        let (target, solid) = (gpu.image(COLOR)?, gpu.solid(vk::Format::UNDEFINED)?);
        let indices = gpu.buffer(&[0; 6])?;
        gpu.encoder.clear(&target, ALL, paint(BLUE));
        gpu.begin(&target, None);
        gpu.column(&solid, 0, RED, 0.0);
        gpu.encoder.upload(indices.range(12, 12))?.copy_from_slice(bytemuck::bytes_of(&[0, 1, 2]));
        gpu.encoder.use_buffer(&indices, Access::Read);
        gpu.encoder.bind_index_buffer(&indices, 0, vk::IndexType::UINT32);
        gpu.encoder.set_scissor(columns(1, 1));
        gpu.encoder.draw_indexed(3, 3, 0);
        assert_eq!(gpu.row(&target)?[..3], [RED, RED, BLUE]);
        assert_eq!(renderings(gpu), [(RenderingEnd::Readback, 1)]);
        Ok(())
    });
}

#[test]
fn a_full_ring_keeps_every_draws_constants() {
    both_ways(|gpu| {
        let mut textured = Textured::new(gpu)?;
        let (target, texture) = (gpu.image(COLOR)?, gpu.image(COLOR)?);
        gpu.encoder.clear(&texture, ALL, paint([0; 4]));
        // The ring holds 32 draws, and each column keeps the last of its 25.
        for draw in 0..200 {
            textured.column(gpu, &target, u32::from(draw) / 25, [&texture; 2], draw)?;
        }
        assert!(gpu.row(&target)?.iter().map(|pixel| pixel[2]).eq((24..200).step_by(25)));
        assert!(gpu.encoder.take_counts().renderings[RenderingEnd::Full as usize] >= 5);
        Ok(())
    });
}

#[test]
fn samples_are_counted_across_renderings_and_submissions() {
    both_ways(|gpu| {
        let (target, solid) = (gpu.image(COLOR)?, gpu.solid(vk::Format::UNDEFINED)?);
        let (sender, reports) = channel();
        let report = |gpu: &mut Gpu| {
            let sender = sender.clone();
            gpu.encoder.read_queries(move |results| sender.send(results.to_vec()).unwrap());
        };
        for round in 0..3 {
            gpu.begin(&target, None);
            gpu.column(&solid, 0, RED, 0.0);
            // More queries than one pool holds.
            for draw in 0..100 * round {
                gpu.encoder.begin_query(draw % 2);
                gpu.column(&solid, 0, RED, 0.0);
            }
            if round == 0 {
                gpu.encoder.begin_query(0);
                gpu.column(&solid, 0, RED, 0.0);
                gpu.encoder.submit()?;
            }
        }
        report(gpu);
        report(gpu);
        gpu.encoder.begin_query(5);
        gpu.column(&solid, 0, RED, 0.0);
        report(gpu);
        gpu.encoder.finish()?;
        let result = |tag, draws: u64| QueryResult { tag, samples: draws * u64::from(SIDE) };
        let expected = [vec![result(0, 151), result(1, 150)], vec![], vec![result(5, 1)]];
        assert_eq!(reports.try_iter().collect::<Vec<_>>(), expected);
        Ok(())
    });
}

#[test]
fn totals_tell_time_and_work() -> Result<()> {
    let options = EncoderOptions { pipeline_statistics: true, ..Default::default() };
    let mut gpu = Gpu::new(&device_options(), &options)?;
    let (target, solid) = (gpu.image(COLOR)?, gpu.solid(vk::Format::UNDEFINED)?);
    gpu.begin(&target, None);
    (0..5).for_each(|x| gpu.column(&solid, x, RED, 0.0));
    let totals = gpu.totals()?;
    assert!(totals.cpu_ns > 0 && totals.gpu_ns > 0, "{totals:?}");
    assert_eq!((totals.statistics.primitives, totals.statistics.vertex_invocations), (5, 15));
    Ok(())
}
