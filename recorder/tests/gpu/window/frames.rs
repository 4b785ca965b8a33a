//! A display that the host makes, and the frames that it hands over.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use xenos_recorder::{Display, ErrorKind, Frame};
use xenos_submitter::vk::Handle;
use xenos_submitter::{ash, vk};

use crate::common::{Backend, FAR, Guest, Options, Trace, Witness, options, settings, trace};

/// Frames whose red is their number.
fn numbered(frames: u64) -> Trace {
    let mut guest = Guest::new(32, 16);
    for number in 0..frames {
        guest.clear(0xFF00_0000 | number, FAR);
        guest.present();
    }
    trace(&guest)
}

struct FrameTaker {
    frames: Receiver<Frame>,
    options: Options,
    display: Display,
    witness: Arc<Witness>,
}

impl FrameTaker {
    fn new() -> Self {
        let (mut options, witness) = (options(), Arc::new(Witness::default()));
        let display = Display::new(&options, witness.clone()).unwrap();
        let (sender, frames) = channel();
        display.set_frame_callback(Some(Box::new(move |frame| drop(sender.send(frame)))));
        options.display = Some(display.clone());
        Self { frames, options, display, witness }
    }

    fn backend(&self, changes: &[&str]) -> xenos_recorder::Result<Backend> {
        Backend::headless(&settings(changes), &self.options, self.witness.clone())
    }

    /// The red of a frame's first pixel, read with a submission of the host's own.
    fn red_of(&self, frame: &Frame) -> u8 {
        let handles = self.display.vulkan();
        // SAFETY: the handles live as long as the display, and all that is made here is destroyed
        // after the queue has finished with it.
        unsafe {
            let get_instance_proc_addr = std::mem::transmute::<
                *const std::ffi::c_void,
                vk::PFN_vkGetInstanceProcAddr,
            >(handles.get_instance_proc_addr);
            let loader = ash::StaticFn { get_instance_proc_addr };
            let instance = ash::Instance::load(&loader, Handle::from_raw(handles.instance));
            let device = ash::Device::load(instance.fp_v1_0(), Handle::from_raw(handles.device));
            let info = vk::BufferCreateInfo::default().usage(vk::BufferUsageFlags::TRANSFER_DST);
            let buffer = device.create_buffer(&info.size(4), None).unwrap();
            let types = instance
                .get_physical_device_memory_properties(Handle::from_raw(handles.physical_device));
            let coherent = vk::MemoryPropertyFlags::HOST_COHERENT;
            let kind =
                types.memory_types.iter().position(|it| it.property_flags.contains(coherent));
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(device.get_buffer_memory_requirements(buffer).size)
                .memory_type_index(kind.unwrap() as u32);
            let memory = device.allocate_memory(&info, None).unwrap();
            device.bind_buffer_memory(buffer, memory, 0).unwrap();

            let info =
                vk::CommandPoolCreateInfo::default().queue_family_index(handles.queue_family);
            let pool = device.create_command_pool(&info, None).unwrap();
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool);
            let commands =
                device.allocate_command_buffers(&info.command_buffer_count(1)).unwrap()[0];
            device.begin_command_buffer(commands, &Default::default()).unwrap();
            let layer =
                vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR);
            let pixel = vk::BufferImageCopy::default()
                .image_subresource(layer.layer_count(1))
                .image_extent(vk::Extent3D { width: 1, height: 1, depth: 1 });
            let (image, layout) =
                (Handle::from_raw(frame.image), vk::ImageLayout::from_raw(frame.layout));
            device.cmd_copy_image_to_buffer(commands, image, layout, buffer, &[pixel]);
            device.end_command_buffer(commands).unwrap();

            let ready = [vk::SemaphoreSubmitInfo::default()
                .semaphore(Handle::from_raw(frame.semaphore))
                .value(frame.value)
                .stage_mask(vk::PipelineStageFlags2::TRANSFER)];
            let commands = [vk::CommandBufferSubmitInfo::default().command_buffer(commands)];
            let submit = vk::SubmitInfo2::default().wait_semaphore_infos(&ready);
            self.display.with_queue(|queue| {
                let (queue, submits) =
                    (Handle::from_raw(queue), [submit.command_buffer_infos(&commands)]);
                device.queue_submit2(queue, &submits, vk::Fence::null()).unwrap();
                device.queue_wait_idle(queue).unwrap();
            });
            let red = *device.map_memory(memory, 0, 4, Default::default()).unwrap().cast::<u8>();
            device.destroy_command_pool(pool, None);
            device.destroy_buffer(buffer, None);
            device.free_memory(memory, None);
            red
        }
    }
}

#[test]
fn a_prompt_host_gets_every_frame_in_few_images() {
    for threads in ["threads=on", "threads=off"] {
        let (host, trace) = (FrameTaker::new(), numbered(24));
        let backend = host.backend(&[threads, "display_aspect=4:3"]).unwrap();
        let mut images = std::collections::HashSet::new();
        for first in (0..24).step_by(3) {
            backend.play(&trace, first..first + 3).unwrap();
            for number in first..first + 3 {
                let frame = host.frames.recv().unwrap();
                assert_eq!((frame.size, frame.aspect), ([32, 16], [4, 3]));
                assert_eq!(usize::from(host.red_of(&frame)), number);
                images.insert(frame.image);
            }
        }
        assert!(images.len() <= 3, "{images:?}");
    }
}

#[test]
fn a_host_that_returns_no_frame_holds_nothing_back_and_keeps_them_whole() {
    let (host, trace) = (FrameTaker::new(), numbered(41));
    let backend = host.backend(&[]).unwrap();
    backend.play(&trace, 0..40).unwrap();
    assert_eq!(backend.screenshot().unwrap().rgba[0], 39);
    let mut held: Vec<Frame> = host.frames.try_iter().collect();
    assert_eq!(held.len(), Frame::MAX_HELD);

    held.remove(0);
    backend.play(&trace, 40..41).unwrap();
    held.push(host.frames.recv().unwrap());
    drop(backend);
    let reds: Vec<_> = held.iter().map(|frame| host.red_of(frame)).collect();
    assert_eq!(reds, [1, 2, 3, 4, 5, 6, 7, 40]);

    let (probe, witness) = (host.options.probe.clone(), host.witness.clone());
    drop(host);
    drop(held);
    assert_eq!((probe.live_objects(), Arc::strong_count(&witness)), (0, 1));
}

#[test]
fn a_display_serves_one_backend_after_another() {
    let host = FrameTaker::new();
    let idle = host.options.probe.live_objects();
    for (scale, width) in [("scale=1", 32), ("scale=2", 64)] {
        let backend = host.backend(&[scale]).unwrap();
        assert_eq!(backend.vulkan().device, host.display.vulkan().device);
        assert_eq!(host.backend(&[]).err().unwrap().kind(), ErrorKind::Input);
        backend.play(&numbered(1), 0..1).unwrap();
        let frame = host.frames.recv().unwrap();
        assert_eq!(frame.size[0], width);
        backend.finish().unwrap();
        drop(backend);
        // Not even the last frame of a backend needs the queue to be freed.
        host.display.with_queue(|_| drop(frame));
        assert_eq!(host.options.probe.live_objects(), idle, "a backend leaves nothing behind");
    }
}

#[test]
fn the_devices_are_listed_as_the_options_name_them() {
    let mut options = options();
    let devices = options.list_devices().unwrap();
    let usable = devices.iter().find(|device| device.lacks.is_none()).unwrap();
    options.device = Some(usable.index.to_string());
    assert_eq!(Display::new(&options, Arc::new(())).unwrap().device_name(), usable.name);
}
