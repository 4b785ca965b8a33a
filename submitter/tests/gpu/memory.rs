//! The memory budget, and memory that is not the device's own.

use crate::common::*;

#[test]
fn what_is_spare_falls_with_each_allocation_and_rises_with_its_drop() -> Result<()> {
    let options = DeviceOptions { fallbacks: vec![Fallback::MemoryBudget], ..device_options() };
    let device = Device::new(&options)?;
    let before = device.spare_bytes();
    let buffer = Buffer::new(&device, "test", 1 << 20, Default::default(), Memory::Device)?;
    assert_eq!(device.spare_bytes(), before - (1 << 20));
    drop(buffer);
    assert_eq!(device.spare_bytes(), before);
    // The driver's own figure changes as other programs run.
    assert!(Device::new(&device_options())?.spare_bytes() > 0);
    Ok(())
}

#[test]
fn a_full_device_falls_back_to_system_memory_if_it_has_any() -> Result<()> {
    let gpu = Gpu::new(&device_options(), &Default::default())?;
    // SAFETY: the physical device is the instance's.
    let memory = unsafe {
        gpu.device.instance().get_physical_device_memory_properties(gpu.device.physical())
    };
    let is_system = |heap: &vk::MemoryHeap| !heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL);
    let expected = match memory.memory_heaps_as_slice().iter().any(is_system) {
        true => Ok(()),
        false => Err(Error::OutOfMemory("allocating a buffer")),
    };
    gpu.audit.0.inject(Fault::DeviceHeap, 0);
    let buffer = Buffer::new(&gpu.device, "test", 4096, Default::default(), Memory::Device);
    assert_eq!(buffer.map(drop), expected);
    Ok(())
}

#[test]
fn an_allocation_can_be_read_again_until_its_chunk_is_handed_out() -> Result<()> {
    let mut gpu = Gpu::new(&device_options(), &EncoderOptions::default())?;
    let mut ring =
        Ring::new(&gpu.device, "ring", 8192, vk::BufferUsageFlags::empty(), Memory::Cached)?;
    let (first, age) = (ring.push(&mut gpu.encoder, &[7; 256], 4)?, ring.age());
    // Each fills a chunk. They go round the first for as long as the GPU may read it.
    for _ in 0..31 {
        ring.push(&mut gpu.encoder, &[0; 256], 4)?;
        assert!(ring.read_again(first, 256, age));
    }
    assert_eq!(ring.bytes(first, 256), [7; 256]);
    while ring.push(&mut gpu.encoder, &[0; 256], 4)? != first {}
    assert!(!ring.read_again(first, 256, age));
    Ok(())
}
