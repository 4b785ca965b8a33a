//! A command buffer that puts a picture into an image: a window's, or a screenshot's.

use std::sync::Arc;

use ash::vk::{self, AccessFlags2 as Access, ImageLayout as Layout, PipelineStageFlags2 as Stage};

use super::scaler::ScalePlan;
use super::size_of_view;
use crate::device::Owned;
use crate::error::During;
use crate::format::all_color;
use crate::pipeline::descriptor_pool;
use crate::queue::{CommandBuffer, TimelineSemaphore};
use crate::{Binding, BindingKind, Device, ImageView, PipelineSlot, Rect, Result};

/// How an image is used.
pub(super) type Use = (Layout, Stage, Access);

/// The stage is the one that waits for a swapchain's image.
pub(super) const UNUSED: Use = (Layout::UNDEFINED, Stage::TRANSFER, Access::NONE);
pub(super) const PAINTED: Use =
    (Layout::TRANSFER_DST_OPTIMAL, Stage::TRANSFER, Access::TRANSFER_WRITE);
/// By the passes and copies that take a picture to its place.
pub(super) const SCALED: Use = (
    Layout::GENERAL,
    Stage::from_raw(Stage::TRANSFER.as_raw() | Stage::COMPUTE_SHADER.as_raw()),
    Access::from_raw(Access::MEMORY_READ.as_raw() | Access::MEMORY_WRITE.as_raw()),
);

const GROUP_SIDE: u32 = 8;
const MAX_PASSES: u32 = 2;

pub(super) struct Canvas {
    pub commands: CommandBuffer,
    /// For a device that cannot push descriptors.
    sets: Owned<vk::DescriptorPool>,
    semaphore: TimelineSemaphore,
    uses: u64,
}

impl Canvas {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        Ok(Self {
            commands: CommandBuffer::new(device)?,
            sets: descriptor_pool(
                device,
                MAX_PASSES,
                &[BindingKind::StorageImage],
                2 * MAX_PASSES,
            )?,
            semaphore: TimelineSemaphore::new(device)?,
            uses: 0,
        })
    }

    fn raw(&self) -> &ash::Device {
        self.sets.device.raw()
    }

    /// Waits until the GPU has finished its last use.
    pub fn wait(&self) -> Result<()> {
        self.semaphore.wait(self.uses)
    }

    /// Starts recording, after [`wait`](Self::wait), and fills `target`: with the picture in its
    /// place, and black around it. It leaves the target [`PAINTED`].
    pub fn paint(
        &mut self,
        plan: Option<&ScalePlan<'_>>,
        target: vk::Image,
        extent: vk::Extent2D,
    ) -> Result<()> {
        self.commands.begin()?;
        self.transition(target, UNUSED, PAINTED);
        if plan.is_none_or(|plan| plan.place != Rect::new(0, 0, extent.width, extent.height)) {
            self.blacken(target);
            self.transition(target, PAINTED, PAINTED);
        }
        plan.map_or(Ok(()), |plan| self.scale(plan, target))
    }

    fn scale(&self, plan: &ScalePlan<'_>, target: vk::Image) -> Result<()> {
        // SAFETY: the GPU has finished with the sets, and no other thread has the pool.
        unsafe { self.raw().reset_descriptor_pool(self.sets.raw, Default::default()) }
            .during("resetting a descriptor pool")?;
        let (mut source, filter) = (plan.picture, plan.scaling.filter);
        self.transition(source.image().raw(), SCALED, SCALED);
        for &(pass, next) in &plan.steps {
            let image = next.image().raw();
            self.transition(image, (Layout::UNDEFINED, SCALED.1, SCALED.2), SCALED);
            match pass {
                Some(pass) => self.dispatch(pass, [source, next], plan.scaling.sharpness)?,
                None => self.blit(source, (image, SCALED.0), next.bounds(), filter),
            }
            self.transition(image, SCALED, SCALED);
            source = next;
        }
        self.blit(source, (target, PAINTED.0), plan.place, filter);
        // The encoder knows nothing of these reads, and may write the picture next.
        self.transition(plan.picture.image().raw(), SCALED, SCALED);
        Ok(())
    }

    pub fn transition(&self, image: vk::Image, from: Use, to: Use) {
        let barriers = [vk::ImageMemoryBarrier2::default()
            .old_layout(from.0)
            .src_stage_mask(from.1)
            .src_access_mask(from.2)
            .new_layout(to.0)
            .dst_stage_mask(to.1)
            .dst_access_mask(to.2)
            .image(image)
            .subresource_range(all_color())];
        let info = vk::DependencyInfo::default().image_memory_barriers(&barriers);
        // SAFETY: the buffer is recording, and the image lives until it has run.
        unsafe { self.raw().cmd_pipeline_barrier2(self.commands.raw, &info) };
    }

    fn blacken(&self, target: vk::Image) {
        let (black, all) = (vk::ClearColorValue { float32: [0.0, 0.0, 0.0, 1.0] }, [all_color()]);
        // SAFETY: the buffer is recording, and the image is in this layout.
        unsafe {
            self.raw().cmd_clear_color_image(self.commands.raw, target, PAINTED.0, &black, &all)
        };
    }

    fn blit(&self, from: &ImageView, to: (vk::Image, Layout), place: Rect, filter: vk::Filter) {
        let corners =
            |rect: Rect| {
                [(rect.left, rect.top, 0), (rect.right, rect.bottom, 1)]
                    .map(|(x, y, z)| vk::Offset3D { x: x as i32, y: y as i32, z })
            };
        let layer = vk::ImageSubresourceLayers::default()
            .aspect_mask(vk::ImageAspectFlags::COLOR)
            .layer_count(1);
        let regions = [vk::ImageBlit {
            src_subresource: layer,
            src_offsets: corners(from.bounds()),
            dst_subresource: layer,
            dst_offsets: corners(place),
        }];
        let is_copy = size_of_view(from) == [place.width(), place.height()];
        let filter = if is_copy { vk::Filter::NEAREST } else { filter };
        let (commands, from) = (self.commands.raw, from.image().raw());
        // SAFETY: the images are in these layouts, and both formats can be blitted.
        unsafe {
            self.raw().cmd_blit_image(commands, from, SCALED.0, to.0, to.1, &regions, filter)
        };
    }

    fn dispatch(&self, pass: &PipelineSlot, images: [&ImageView; 2], sharpness: f32) -> Result<()> {
        const POINT: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;
        let (raw, commands, layout) = (self.raw(), self.commands.raw, pass.layout());
        let descriptors = images.map(|view| Binding::StorageImage(view).descriptor());
        let writes = |set| [0, 1].map(|binding| descriptors[binding].write(set, binding));
        let [x, y] = size_of_view(images[1]).map(|side| side.div_ceil(GROUP_SIDE));
        // SAFETY: the buffer is recording. The pipeline is built, with a layout of two storage
        // images, and the pool has room for each pass.
        unsafe {
            if layout.pushed {
                let (extension, writes) =
                    (&self.sets.device.push_descriptor, writes(Default::default()));
                extension.cmd_push_descriptor_set(commands, POINT, layout.raw, 0, &writes);
            } else {
                let layouts = [layout.last_set_layout];
                let info = vk::DescriptorSetAllocateInfo::default().set_layouts(&layouts);
                let sets = raw.allocate_descriptor_sets(&info.descriptor_pool(self.sets.raw));
                let sets = sets.during("allocating a descriptor set")?;
                raw.update_descriptor_sets(&writes(sets[0]), &[]);
                raw.cmd_bind_descriptor_sets(commands, POINT, layout.raw, 0, &sets, &[]);
            }
            let pipeline = pass.reference().get().pipeline().expect("a plan has only built passes");
            raw.cmd_bind_pipeline(commands, POINT, pipeline);
            raw.cmd_push_constants(
                commands,
                layout.raw,
                layout.stages,
                0,
                &sharpness.to_ne_bytes(),
            );
            raw.cmd_dispatch(commands, x, y, 1);
        }
        Ok(())
    }

    /// Ends the recording, and submits it. A swapchain's image comes with two semaphores: one to
    /// wait for, and one to signal.
    pub fn submit(&mut self, semaphores: Option<[vk::Semaphore; 2]>) -> Result<()> {
        self.commands.end()?;
        let done = self.semaphore.signal(self.uses + 1);
        let at = |semaphore, stage| {
            vk::SemaphoreSubmitInfo::default().semaphore(semaphore).stage_mask(stage)
        };
        match semaphores {
            Some([acquired, drawn]) => {
                let signals = [at(drawn, Stage::ALL_COMMANDS), done];
                self.commands.submit(&[at(acquired, UNUSED.1)], &signals)?;
            }
            None => self.commands.submit(&[], &[done])?,
        }
        self.uses += 1;
        Ok(())
    }
}
