//! Uploads, copies, dispatches and read-backs.

use std::sync::mpsc::channel;

use crate::common::*;

fn add(gpu: &mut Gpu, pipeline: &PipelineSlot, from: &Buffer, to: &Buffer) {
    gpu.encoder.dispatch(Dispatch {
        pipeline,
        bindings: &[Binding::ReadBuffer(from.whole()), Binding::WriteBuffer(to.whole())],
        push: &[],
        groups: [to.size() as u32 / 4, 1, 1],
        reason: BarrierReason::Resolve,
    });
}

#[test]
fn random_work_on_buffers_matches_a_model() {
    both_ways(|gpu| {
        let pipeline = gpu.compute("add", &[BindingKind::StorageBuffer; 2])?;
        let mut model = [[0_u32; 8]; 4];
        let buffers: Vec<_> = model.iter().map(|words| gpu.buffer(words)).collect::<Result<_>>()?;
        let mut random = fastrand::Rng::with_seed(2);
        // Enough dispatches in one submission to fill a descriptor pool.
        for step in 0..2400 {
            let (from, word, value) = (random.usize(0..4), random.usize(0..8), random.u32(..));
            let to = (from + random.usize(1..4)) % 4;
            let range = |buffer: usize| buffers[buffer].range(word as u64 * 4, 4);
            match random.u32(0..5) {
                0 => {
                    gpu.encoder.upload(range(to))?.copy_from_slice(&value.to_ne_bytes());
                    model[to][word] = value;
                }
                1 => {
                    gpu.encoder.copy_buffer(range(from), &buffers[to], 0, BarrierReason::Copy);
                    model[to][0] = model[from][word];
                }
                _ => {
                    add(gpu, &pipeline, &buffers[from], &buffers[to]);
                    model[to] =
                        std::array::from_fn(|it| model[to][it].wrapping_add(model[from][it]));
                }
            }
            if step % 1200 == 5 {
                gpu.encoder.submit()?;
            }
        }
        for (buffer, words) in buffers.iter().zip(model) {
            assert_eq!(gpu.words(buffer)?, words);
        }
        Ok(())
    });
}

#[test]
fn uploads_outlast_the_staging_ring() {
    both_ways(|gpu| {
        const PIECE: u64 = 3 << 20;
        let buffer =
            Buffer::new(&gpu.device, "test", 4 * PIECE, Default::default(), Memory::Device)?;
        let (sender, seen) = channel();
        for round in 0..30 {
            let size = if round == 7 { 4 * PIECE } else { PIECE };
            gpu.encoder.upload(buffer.range(0, size))?.fill(round);
            let sender = sender.clone();
            gpu.encoder
                .read_buffer(buffer.range(size - 1, 1), move |it| sender.send(it[0]).unwrap())?;
        }
        gpu.encoder.finish()?;
        assert!(seen.try_iter().eq(0..30));
        Ok(())
    });
}

#[test]
fn images_are_filled_and_uploaded() {
    both_ways(|gpu| {
        let view = gpu.image(COLOR)?;
        let extent = vk::Extent3D { width: 2, height: 1, depth: 1 };
        let corner = ImageRegion { extent, ..ImageRegion::level(view.image(), 0) };
        let moved = ImageRegion { offset: vk::Offset3D { x: 1, y: 0, z: 0 }, ..corner };
        gpu.encoder.fill_image(view.image(), paint(BLUE), BarrierReason::Clear);
        gpu.encoder
            .upload_image(view.image(), &moved)?
            .copy_from_slice([RED, GREEN].as_flattened());
        assert_eq!(gpu.row(&view)?[..4], [BLUE, RED, GREEN, BLUE]);
        Ok(())
    });
}

#[test]
fn a_compressed_image_is_written_through_a_view_of_its_blocks() {
    both_ways(|gpu| {
        use vk::ImageUsageFlags as Usage;
        let (format, usage) = (vk::Format::R32G32_UINT, Usage::STORAGE);
        let compressed = vk::Format::BC1_RGBA_UNORM_BLOCK;
        let desc = ImageDesc::new("test", compressed, 4, 4, usage | Usage::TRANSFER_SRC);
        let image = Image::new(&gpu.device, &ImageDesc { view_formats: &[format], ..desc })?;
        let blocks = image.view(&ViewDesc { format, usage, ..image.view_desc() })?;
        let source = gpu.buffer(&[0x0403_0201, 0x0807_0605])?;
        let bindings = [Binding::ReadBuffer(source.whole()), Binding::StorageImage(&blocks)];
        let pipeline = &gpu.compute("store_block", &bindings.map(|it| it.kind()))?;
        let reason = BarrierReason::TextureLoad;
        gpu.encoder.dispatch(Dispatch {
            pipeline,
            bindings: &bindings,
            push: &[],
            groups: [1; 3],
            reason,
        });
        let bytes = gpu.encoder.download_image(&image, &ImageRegion::level(&image, 0))?;
        assert_eq!(bytes, [1, 2, 3, 4, 5, 6, 7, 8]);
        Ok(())
    });
}

#[test]
#[ignore = "needs the validation layer"]
fn validation_catches_a_missing_barrier() -> Result<()> {
    let (sender, messages) = channel();
    let sink: MessageSink = std::sync::Arc::new(move |it| sender.send(it.to_owned()).unwrap());
    let options = DeviceOptions { validate: true, messages: Some(sink), ..Default::default() };
    let device = Device::new(&options)?;
    let mut encoder = Encoder::new(&device, &Default::default())?;
    // Copies that go opposite ways cannot merge into one command.
    let there = Buffer::new(&device, "there", 4, Default::default(), Memory::Device)?;
    let back = Buffer::new(&device, "back", 8, Default::default(), Memory::Device)?;
    for leave_out in [false, true] {
        assert_eq!(device.validation_messages(), 0);
        encoder.copy_buffer(back.range(0, 4), &there, 0, BarrierReason::Copy);
        if leave_out {
            options.probe.inject(Fault::MissingBarrier, 0);
        }
        encoder.copy_buffer(there.whole(), &back, 4, BarrierReason::Copy);
        encoder.finish()?;
    }
    assert!(device.validation_messages() > 0);
    assert!(messages.try_iter().any(|it| it.contains("READ_AFTER_WRITE")));
    Ok(())
}

#[test]
fn a_write_to_an_image_that_was_sampled_again_follows_that_rendering() {
    both_ways(|gpu| {
        let (target, texture) = (gpu.image(COLOR)?, gpu.image(COLOR)?);
        let (solid, black) = (gpu.solid(vk::Format::UNDEFINED)?, ClearValue::Float([0.0; 4]));
        for is_a_clear in [false, true] {
            gpu.begin(&target, None);
            let sampled = gpu.encoder.sample(texture.image());
            gpu.column(&solid, 0, RED, 0.0);
            gpu.begin(&target, None);
            assert!(gpu.encoder.sample_again(sampled));
            gpu.column(&solid, 1, RED, 0.0);
            match is_a_clear {
                true => gpu.encoder.clear(&texture, texture.bounds(), black),
                false => gpu.encoder.fill_image(texture.image(), black, BarrierReason::Clear),
            }
            assert!(gpu.encoder.rendering().is_none());
            gpu.begin(&target, None);
            assert!(!gpu.encoder.sample_again(sampled));
        }
        gpu.encoder.finish()
    });
}
