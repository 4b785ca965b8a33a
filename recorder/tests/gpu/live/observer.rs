//! The host's hooks on draws and resolves.

use std::sync::{Arc, Mutex};

use xenos_recorder::{DrawAction, DrawInfo, Observer, PassInfo, ResolveInfo};
use xenos_submitter::vk::{self, Handle};

use super::cpu_writes::{GREEN, RED, SIDE, present};
use super::machine::Machine;
use crate::common::*;

const SKIPPED_PS: &str = "alloc colors; mov oC0, c0.wwww";

/// Skips one shader, and clears the first pixel to blue after each pass.
struct Patch {
    skipped: u64,
    begin: vk::PFN_vkCmdBeginRendering,
    end: vk::PFN_vkCmdEndRendering,
    resolves: Mutex<Vec<(u32, [u32; 2])>>,
}

impl Observer for Patch {
    fn draw(&self, draw: &DrawInfo) -> DrawAction {
        if draw.pixel_shader == self.skipped {
            DrawAction::Skip
        } else {
            DrawAction::DrawAndHookPass
        }
    }

    fn resolved(&self, resolve: &ResolveInfo) {
        self.resolves.lock().unwrap().push((resolve.bytes.start, resolve.size));
    }

    fn after_pass(&self, pass: &PassInfo) {
        let target = [vk::RenderingAttachmentInfo::default()
            .image_view(vk::ImageView::from_raw(pass.colors[0].unwrap().image_view))
            .image_layout(vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL)
            .load_op(vk::AttachmentLoadOp::CLEAR)
            .clear_value(vk::ClearValue {
                color: vk::ClearColorValue { float32: [0.0, 0.0, 1.0, 1.0] },
            })];
        let pixel = vk::Extent2D { width: 1, height: 1 }.into();
        let info = vk::RenderingInfo::default()
            .render_area(pixel)
            .layer_count(1)
            .color_attachments(&target);
        let commands = vk::CommandBuffer::from_raw(pass.command_buffer);
        // SAFETY: the buffer is recording, and the view is in that layout.
        unsafe {
            (self.begin)(commands, &info);
            (self.end)(commands);
        }
    }
}

#[test]
fn an_observer_skips_by_hash_hears_of_resolves_and_draws_after_a_pass() {
    let (mut machine, mut guest) = (Machine::new(&[]), Guest::new(SIDE, SIDE));
    let (vulkan, code) = (machine.backend.vulkan(), xenos_tools::assemble(SKIPPED_PS).unwrap());
    // SAFETY: these are the types that Vulkan gives the functions.
    let (begin, end) = unsafe {
        let load: vk::PFN_vkGetInstanceProcAddr =
            std::mem::transmute(vulkan.get_instance_proc_addr);
        let find =
            |name: &std::ffi::CStr| load(vk::Instance::from_raw(vulkan.instance), name.as_ptr());
        (
            std::mem::transmute::<vk::PFN_vkVoidFunction, vk::PFN_vkCmdBeginRendering>(find(
                c"vkCmdBeginRendering",
            )),
            std::mem::transmute::<vk::PFN_vkVoidFunction, vk::PFN_vkCmdEndRendering>(find(
                c"vkCmdEndRendering",
            )),
        )
    };
    let skipped = xxhash_rust::xxh3::xxh3_64(&xenos_tools::stream::big_endian(&code.words));
    let patch = Arc::new(Patch { skipped, begin, end, resolves: Mutex::default() });
    let mut frame = |machine: &mut Machine| {
        guest.fill(guest.whole(), RED);
        guest.fill([0, 0, 2, 1], GREEN);
        guest.quad([2, 0, 1, 1], SKIPPED_PS, &[RED]);
        present(machine, &mut guest)[..3].to_vec()
    };

    machine.backend.set_observer(Some(patch.clone())).unwrap();
    assert_eq!(frame(&mut machine), [[0, 0, 255], [0, 255, 0], [255, 0, 0]]);
    machine.backend.set_observer(None).unwrap();
    assert_eq!(frame(&mut machine), [[0, 255, 0], [0, 255, 0], [255; 3]]);
    assert_eq!(*patch.resolves.lock().unwrap(), [(guest.front.base_address(), [SIDE; 2])]);
}
