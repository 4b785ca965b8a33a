//! Turning a stream into driver calls.
//!
//! Each call here is safe for the same reasons: the command buffer is recording and belongs to
//! this thread; every handle in the stream is kept alive until the stream is complete; and the
//! encoder has put each image in the layout of its use. The comments say "see above".

use std::ptr::null;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use arrayvec::ArrayVec;
use ash::vk::{self, ImageLayout, PipelineBindPoint as Point};

use super::dynamic::DynamicState;
use super::labels::Label;
use super::submission::Submission;
use crate::pipeline::{Slot, SlotRef, color_attachment_count};
use crate::prefetch::prefetch_after;
use crate::stream::{Attachment, Barrier, Command, Rendering, Span, Stream, Work};
use crate::{Device, GraphicsStage, Layout, Result, StreamPosition, Totals};

pub(super) struct Replay<'a> {
    device: &'a Device,
    raw: &'a ash::Device,
    commands: vk::CommandBuffer,
    stream: &'a Stream,
    submission: &'a mut Submission,
    totals: &'a mut Totals,
    pipeline_wait: Option<Duration>,
    dynamic: DynamicState<'a>,
    /// The pipeline that each bind point has, graphics first.
    bound: [vk::Pipeline; 2],
    /// How many of the stream's graphics pipelines have been reached.
    binds: usize,
    indices: (vk::Buffer, u32, bool),
    writes: Vec<vk::WriteDescriptorSet<'a>>,
}

impl<'a> Replay<'a> {
    pub fn new(
        device: &'a Device,
        stream: &'a Stream,
        submission: &'a mut Submission,
        totals: &'a mut Totals,
        pipeline_wait: Option<Duration>,
    ) -> Self {
        Self {
            device,
            raw: device.raw(),
            commands: submission.commands.raw,
            dynamic: DynamicState::new(device, submission.commands.raw),
            stream,
            submission,
            totals,
            pipeline_wait,
            bound: Default::default(),
            binds: 0,
            indices: Default::default(),
            writes: Vec::new(),
        }
    }

    pub fn run(&mut self) -> Result<()> {
        let (raw, commands, stream) = (self.raw, self.commands, self.stream);
        let (source, target) =
            (ImageLayout::TRANSFER_SRC_OPTIMAL, ImageLayout::TRANSFER_DST_OPTIMAL);
        for work in &stream.work {
            let _label = Label::begin(self.device, commands, work, stream);
            // SAFETY: see above.
            unsafe {
                match *work {
                    Work::Barrier(index) => self.barrier(&stream.barriers[index]),
                    Work::Render(ref rendering) => self.render(rendering)?,
                    Work::Foreign(ref record) => {
                        record(commands);
                        self.dynamic = DynamicState::new(self.device, commands);
                        (self.bound, self.indices) = Default::default();
                    }
                    Work::Dispatch { pipeline, descriptors, push, groups } => {
                        self.dispatch(pipeline, descriptors, push, groups)?;
                    }
                    Work::CopyBuffer { from, to, regions } => {
                        raw.cmd_copy_buffer(commands, from, to, regions.of(&stream.copies));
                    }
                    Work::BufferToImage { from, to, regions } => {
                        let regions = regions.of(&stream.image_copies);
                        raw.cmd_copy_buffer_to_image(commands, from, to, target, regions);
                    }
                    Work::ImageToBuffer { from, to, region } => {
                        raw.cmd_copy_image_to_buffer(commands, from, source, to, &[region]);
                    }
                    Work::ClearImage { image, color } => {
                        let all = [crate::format::all_color()];
                        raw.cmd_clear_color_image(commands, image, target, &color, &all);
                    }
                }
            }
        }
        Ok(())
    }

    fn barrier(&self, barrier: &Barrier) {
        if let Some([from, to]) = barrier.upload_buffers {
            let regions = barrier.uploads.of(&self.stream.early_copies);
            // SAFETY: see above.
            unsafe { self.raw.cmd_copy_buffer(self.commands, from, to, regions) };
        }
        let memory: ArrayVec<_, 2> =
            barrier.after_reads.into_iter().chain(barrier.after_writes).collect();
        let info = vk::DependencyInfo::default()
            .memory_barriers(&memory)
            .image_memory_barriers(barrier.images.of(&self.stream.image_barriers));
        // SAFETY: see above.
        unsafe { self.raw.cmd_pipeline_barrier2(self.commands, &info) };
    }

    fn dispatch(
        &mut self,
        slot: SlotRef,
        descriptors: Span,
        push: Span,
        [x, y, z]: [u32; 3],
    ) -> Result<()> {
        // SAFETY: the stream has not even been submitted.
        let slot = unsafe { slot.get() };
        if !self.bind_pipeline(Point::COMPUTE, slot, 0)? {
            self.totals.skipped_draws += 1;
            return Ok(());
        }
        self.push_descriptors(Point::COMPUTE, &slot.layout, descriptors)?;
        if !push.of(&self.stream.words).is_empty() {
            self.push_constants(&slot.layout, push);
        }
        // SAFETY: see above.
        unsafe { self.raw.cmd_dispatch(self.commands, x, y, z) };
        Ok(())
    }

    fn render(&mut self, rendering: &Rendering) -> Result<()> {
        let targets = &rendering.targets;
        let colors = targets.colors.map(|it| attachment(it, ImageLayout::COLOR_ATTACHMENT_OPTIMAL));
        let last = colors.iter().rposition(|it| it.image_view != vk::ImageView::null());
        let [depth, stencil] = [targets.depth, targets.stencil]
            .map(|it| attachment(it, ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL));
        let mut info = vk::RenderingInfo::default()
            .render_area(rendering.area.into())
            .layer_count(1)
            .color_attachments(&colors[..color_attachment_count(self.device, last)]);
        if depth.image_view != vk::ImageView::null() {
            info = info.depth_attachment(&depth);
        }
        if stencil.image_view != vk::ImageView::null() {
            info = info.stencil_attachment(&stencil);
        }
        // SAFETY: see above.
        unsafe { self.raw.cmd_begin_rendering(self.commands, &info) };
        self.clear(rendering.clears);
        self.body(rendering.body)?;
        // SAFETY: see above.
        unsafe { self.raw.cmd_end_rendering(self.commands) };
        Ok(())
    }

    fn body(&mut self, body: Span) -> Result<()> {
        let (raw, commands, stream) = (self.raw, self.commands, self.stream);
        let mut layout = &Layout::NONE;
        // No query begins before the command buffer has had a pipeline to draw with.
        let (mut can_draw, mut held_query) = (false, None);
        for (place, command) in (body.start()..).zip(body.of(&stream.commands)) {
            prefetch_after(command);
            // SAFETY: see above; the stream has not even been submitted.
            unsafe {
                match *command {
                    Command::BindPipeline(slot) => {
                        self.binds += 1;
                        if let Some(later) = stream.pipelines.get(self.binds + 1) {
                            later.prefetch();
                        }
                        layout = &slot.get().layout;
                        can_draw = self.bind_pipeline(Point::GRAPHICS, slot.get(), place)?;
                        if let Some(query) = held_query.take_if(|_| can_draw) {
                            self.begin_query(query);
                        }
                    }
                    Command::PushConstants(words) => self.push_constants(layout, words),
                    Command::BindTextures { textures, counts } => {
                        self.bind_textures(layout, textures, counts)?
                    }
                    Command::Draws { draws, is_indexed } if can_draw => {
                        self.draw(draws.of(&stream.draws), is_indexed)
                    }
                    Command::Draws { draws, .. } => {
                        self.totals.skipped_draws += draws.count() as u64
                    }
                    Command::SetTopology(topology) => self.dynamic.set_topology(topology),
                    Command::SetStates(states) => {
                        for state in states.of(&stream.states) {
                            prefetch_after(state);
                            self.dynamic.set(state);
                        }
                    }
                    Command::BindSet { set, number, is_dynamic, offset } => {
                        let offsets = &[offset][..usize::from(is_dynamic)];
                        raw.cmd_bind_descriptor_sets(
                            commands,
                            Point::GRAPHICS,
                            layout.raw,
                            number.into(),
                            &[set],
                            offsets,
                        );
                    }
                    Command::BindSetAt { set, first, count } => {
                        let offsets = &stream.offsets[first as usize..][..count.into()];
                        raw.cmd_bind_descriptor_sets(
                            commands,
                            Point::GRAPHICS,
                            layout.raw,
                            0,
                            &[set],
                            offsets,
                        );
                    }
                    Command::BindIndexBuffer { buffer, is_wide, offset } => {
                        self.bind_indices(buffer, offset, is_wide)
                    }
                    Command::PushDescriptors(span) => {
                        self.push_descriptors(Point::GRAPHICS, layout, span)?
                    }
                    Command::Clear(clears) => self.clear(clears),
                    Command::BeginQuery(query) if self.bound[0] == vk::Pipeline::null() => {
                        held_query = Some(query)
                    }
                    Command::BeginQuery(query) => self.begin_query(query),
                    Command::EndQuery(_) if held_query.take().is_some() => {
                        self.submission.queries.leave_out_the_next()
                    }
                    Command::EndQuery(query) => {
                        let (pool, query) = self.submission.queries.place(query);
                        raw.cmd_end_query(commands, pool, query);
                    }
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn draw(&self, draws: &[vk::MultiDrawIndexedInfoEXT], is_indexed: bool) {
        const STRIDE: u32 = size_of::<vk::MultiDrawIndexedInfoEXT>() as u32;
        let (raw, commands, multi) = (self.raw, self.commands, self.device.multi_draw.fp());
        let (all, count) = (draws.as_ptr(), draws.len() as u32);
        prefetch_after(draws);
        // SAFETY: see above. A draw without indices is described by the first two words.
        unsafe {
            match *draws {
                [it] if is_indexed => raw.cmd_draw_indexed(
                    commands,
                    it.index_count,
                    1,
                    it.first_index,
                    it.vertex_offset,
                    0,
                ),
                [it] => raw.cmd_draw(commands, it.index_count, 1, it.first_index, 0),
                _ if is_indexed => {
                    (multi.cmd_draw_multi_indexed_ext)(commands, count, all, 1, 0, STRIDE, null())
                }
                _ => (multi.cmd_draw_multi_ext)(commands, count, all.cast(), 1, 0, STRIDE),
            }
        }
    }

    /// Binds a slot's pipeline for the stream's `command`, and tells whether it has one.
    #[inline]
    fn bind_pipeline(&mut self, point: Point, slot: &Slot, command: usize) -> Result<bool> {
        if !slot.is_settled() {
            self.wait_for(slot, command)?;
        }
        let Some(pipeline) = slot.pipeline() else { return Ok(false) };
        let bound = &mut self.bound[usize::from(point == Point::COMPUTE)];
        if std::mem::replace(bound, pipeline) != pipeline {
            // SAFETY: see above.
            unsafe { self.raw.cmd_bind_pipeline(self.commands, point, pipeline) };
        }
        Ok(true)
    }

    #[cold]
    fn wait_for(&mut self, slot: &Slot, command: usize) -> Result<()> {
        let _span = tracing::trace_span!("wait for a pipeline").entered();
        self.totals.pipelines_waited_for += u64::from(!slot.late.load(Relaxed));
        let (Stream { serial, skip_permit, .. }, timeline) = (self.stream, &self.device.timeline);
        let position = StreamPosition { serial: *serial, command };
        let waited = skip_permit.wait_for(timeline, slot, position, self.pipeline_wait)?;
        self.totals.pipeline_wait_ns += waited;
        self.totals.wait_ns += waited;
        Ok(())
    }

    #[inline]
    fn push_constants(&self, layout: &Layout, words: Span) {
        let bytes: &[u8] = bytemuck::cast_slice(words.of(&self.stream.words));
        prefetch_after(bytes);
        // SAFETY: see above.
        unsafe { self.raw.cmd_push_constants(self.commands, layout.raw, layout.stages, 0, bytes) };
    }

    fn bind_textures(
        &mut self,
        layout: &Layout,
        textures: Span,
        counts: [u8; GraphicsStage::COUNT],
    ) -> Result<()> {
        let (sets, all) = (&mut self.submission.sets, &self.stream.textures);
        let set = sets.textures(layout.last_set_layout, textures, counts, all)?;
        self.bind_last_set(Point::GRAPHICS, layout, set);
        Ok(())
    }

    fn push_descriptors(&mut self, point: Point, layout: &Layout, descriptors: Span) -> Result<()> {
        let descriptors = descriptors.of(&self.stream.descriptors);
        if descriptors.is_empty() {
            return Ok(());
        }
        let set = match layout.pushed {
            true => vk::DescriptorSet::null(),
            false => self.submission.sets.allocate(layout.last_set_layout)?,
        };
        self.writes.clear();
        self.writes
            .extend(descriptors.iter().enumerate().map(|(binding, it)| it.write(set, binding)));
        if layout.pushed {
            self.push(point, layout, &self.writes);
        } else {
            // SAFETY: the set is new, and its layout has these bindings.
            unsafe { self.raw.update_descriptor_sets(&self.writes, &[]) };
            self.bind_last_set(point, layout, set);
        }
        Ok(())
    }

    #[inline]
    fn push(&self, point: Point, layout: &Layout, writes: &[vk::WriteDescriptorSet<'_>]) {
        let extension = &self.device.push_descriptor;
        // SAFETY: see above; only a device with the extension has pushed layouts.
        unsafe {
            extension.cmd_push_descriptor_set(
                self.commands,
                point,
                layout.raw,
                layout.last_set,
                writes,
            )
        };
    }

    fn bind_last_set(&self, point: Point, layout: &Layout, set: vk::DescriptorSet) {
        // SAFETY: see above.
        unsafe {
            self.raw.cmd_bind_descriptor_sets(
                self.commands,
                point,
                layout.raw,
                layout.last_set,
                &[set],
                &[],
            )
        };
    }

    fn bind_indices(&mut self, buffer: vk::Buffer, offset: u32, is_wide: bool) {
        if std::mem::replace(&mut self.indices, (buffer, offset, is_wide)) != self.indices {
            let kind = if is_wide { vk::IndexType::UINT32 } else { vk::IndexType::UINT16 };
            // SAFETY: see above.
            unsafe { self.raw.cmd_bind_index_buffer(self.commands, buffer, offset.into(), kind) };
        }
    }

    fn clear(&self, clears: Span) {
        for clear in clears.of(&self.stream.clears) {
            let rect =
                vk::ClearRect { rect: clear.rect.into(), base_array_layer: 0, layer_count: 1 };
            // SAFETY: see above; the rectangle is inside the render area.
            unsafe { self.raw.cmd_clear_attachments(self.commands, &[clear.attachment], &[rect]) };
        }
    }

    fn begin_query(&self, query: u32) {
        let (pool, query) = self.submission.queries.place(query);
        let flags = match self.device.capabilities().precise_occlusion {
            true => vk::QueryControlFlags::PRECISE,
            false => vk::QueryControlFlags::empty(),
        };
        // SAFETY: see above; the query was reset when the submission began.
        unsafe { self.raw.cmd_begin_query(self.commands, pool, query, flags) };
    }
}

fn attachment(attachment: Attachment, layout: ImageLayout) -> vk::RenderingAttachmentInfo<'static> {
    let load = attachment.clear.map_or(vk::AttachmentLoadOp::LOAD, |_| vk::AttachmentLoadOp::CLEAR);
    vk::RenderingAttachmentInfo::default()
        .image_view(attachment.view)
        .image_layout(layout)
        .load_op(load)
        .store_op(vk::AttachmentStoreOp::STORE)
        .clear_value(attachment.clear.unwrap_or_default())
}
