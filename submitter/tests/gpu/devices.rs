//! Opening devices, and their limits.

use crate::common::*;

#[test]
fn a_device_is_chosen_by_index_or_name() {
    let open = |wanted: &str| {
        Device::new(&DeviceOptions { device: Some(wanted.into()), ..device_options() })
    };
    let best = Device::new(&device_options()).unwrap().info().clone();
    assert_eq!(*open(&best.index.to_string()).unwrap().info(), best);
    assert_eq!(open(&best.name.to_uppercase()).unwrap().info().name, best.name);
    let error = open("voodoo").err().unwrap().to_string();
    assert!(error.contains("voodoo") && error.contains(&best.name), "{error}");
}

#[test]
fn drawing_needs_no_optional_capability() -> Result<()> {
    let options = DeviceOptions { fallbacks: Fallback::ALL.to_vec(), ..device_options() };
    let mut gpu =
        Gpu::new(&options, &EncoderOptions { pipeline_statistics: true, ..Default::default() })?;
    let on = gpu.device.capabilities();
    assert!(!on.push_descriptors && !on.anisotropy && !on.timestamps);
    assert!(gpu.device.format_features(vk::Format::BC1_RGBA_UNORM_BLOCK).is_empty());
    let sampler = vk::SamplerCreateInfo::default()
        .anisotropy_enable(true)
        .max_anisotropy(1000.0)
        .address_mode_u(vk::SamplerAddressMode::MIRROR_CLAMP_TO_EDGE);
    Sampler::new(&gpu.device, &sampler)?;

    let (target, solid) = (gpu.image(COLOR)?, gpu.solid(vk::Format::UNDEFINED)?);
    gpu.begin(&target, None);
    let depth_bias = Some(DepthBias { constant: 1.0, slope: 1.0 });
    gpu.encoder.set_raster(&Raster { depth_bias, ..Raster::default() });
    gpu.encoder.begin_query(0);
    gpu.column(&solid, 0, RED, 0.0);
    assert_eq!(gpu.row(&target)?[0], RED);
    assert_eq!(gpu.totals()?.gpu_ns, 0);
    Ok(())
}

#[test]
fn fallbacks_are_found_by_name() {
    assert!(Fallback::ALL.iter().all(|it| it.to_string().parse() == Ok(*it)));
    assert!("push".parse::<Fallback>().is_err());
}

#[test]
fn requests_past_a_limit_are_refused() -> Result<()> {
    let mut gpu = Gpu::new(&device_options(), &Default::default())?;
    let refused = |error| matches!(error, Some(Error::Unsupported(_)));
    let plain = ImageDesc::new("test", COLOR, 4, 4, vk::ImageUsageFlags::SAMPLED);
    let sized = |width| ImageDesc::new("test", COLOR, width, 4, plain.usage);
    for desc in [
        sized(0),
        sized(1 << 20),
        ImageDesc { levels: 4, ..plain },
        ImageDesc { cube: true, ..plain },
    ] {
        assert!(refused(Image::new(&gpu.device, &desc).err()), "{desc:?}");
    }
    assert!(refused(Buffer::new(&gpu.device, "test", 0, Default::default(), Memory::Device).err()));
    assert!(refused(Encoder::new(&gpu.device, &Default::default()).err()));
    let mut ring = Ring::new(&gpu.device, "test", 1024, Default::default(), Memory::Upload)?;
    assert!(refused(ring.allocate(&mut gpu.encoder, 257, 4).err()));
    Ok(())
}

#[test]
fn a_dropped_resource_outlives_the_work_that_uses_it() {
    both_ways(|gpu| {
        let kept = gpu.buffer(&[0])?;
        gpu.encoder.finish()?;
        let dropped = gpu.buffer(&[7])?;
        gpu.encoder.copy_buffer(dropped.whole(), &kept, 0, BarrierReason::Copy);
        let before = gpu.audit.0.live_objects();
        drop(dropped);
        assert_eq!(gpu.audit.0.live_objects(), before);
        gpu.encoder.finish()?;
        assert_eq!(gpu.audit.0.live_objects(), before - 2, "the buffer and its memory");
        assert_eq!(gpu.words(&kept)?, [7]);
        Ok(())
    });
}
