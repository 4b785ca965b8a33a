//! Commands inside the open rendering. Sets, textures and constants follow the bound pipeline's
//! layout, so bind the pipeline first.

use ash::vk;

use super::Encoder;
use super::access::User;
use crate::prefetch::prefetch_after;
use crate::results::Callback;
use crate::stream::{Command, Span, State};
use crate::{
    Binding, Buffer, DepthStencil, DescriptorSet, GraphicsStage, MAX_PUSH_BYTES, PipelineSlot,
    QueryResult, Raster, Rect, TextureHandle, TextureTable, Topology,
};

/// A call must have fewer than `maxMultiDrawCount`, which is at least 1,024.
const MAX_MULTI_DRAWS: usize = 1023;

/// A helper's draw of three vertices over a rectangle, which is its viewport and its scissor.
#[derive(Clone, Copy)]
pub struct Pass<'a> {
    /// A pipeline with a helper's layout.
    pub pipeline: &'a PipelineSlot,
    /// Its bindings, in order.
    pub bindings: &'a [Binding<'a>],
    /// Its push constants, in whole words.
    pub push: &'a [u8],
    /// The pixels to draw.
    pub rect: Rect,
    /// How it writes depth and stencil.
    pub depth_stencil: DepthStencil,
}

impl Encoder {
    #[inline(always)]
    fn command(&mut self, command: Command) {
        debug_assert!(self.rendering.id.is_some(), "no rendering is open");
        self.stream.commands.push(command);
    }

    #[inline]
    fn set_state(&mut self, state: State) {
        let states = Span::push_all(&mut self.stream.states, [state]);
        self.command(Command::SetStates(states));
    }

    /// Binds a graphics pipeline, built or not. Binding the same one again is free.
    #[inline(always)]
    pub fn bind_pipeline(&mut self, pipeline: &PipelineSlot) {
        let slot = pipeline.reference();
        if self.rendering.pipeline.replace(slot) != Some(slot) {
            self.stream.pipelines.push(slot);
            self.command(Command::BindPipeline(slot));
        }
    }

    /// Sets the viewport, which must be within the device's limits. Like all dynamic state, it
    /// reaches the driver only if it has changed.
    #[inline]
    pub fn set_viewport(&mut self, viewport: vk::Viewport) {
        self.set_state(State::Viewport(viewport));
    }

    /// Sets the scissor, cut to the attachments.
    #[inline]
    pub fn set_scissor(&mut self, rect: Rect) {
        self.set_state(State::Scissor(rect.intersection(self.rendering.bounds)));
    }

    /// Sets the blend colour.
    #[inline]
    pub fn set_blend_constants(&mut self, color: [f32; 4]) {
        self.set_state(State::BlendConstants(color));
    }

    /// Sets the kind of primitive.
    #[inline]
    pub fn set_topology(&mut self, topology: Topology) {
        self.command(Command::SetTopology(topology));
    }

    /// Sets the culling and the polygon offset.
    #[inline]
    pub fn set_raster(&mut self, raster: &Raster) {
        self.set_state(State::Raster(*raster));
    }

    /// Sets the depth and stencil tests.
    #[inline]
    pub fn set_depth_stencil(&mut self, depth_stencil: &DepthStencil) {
        self.set_state(State::DepthStencil(*depth_stencil));
    }

    /// Binds set 0 of a draw's layout, with its dynamic uniform buffer at `offset`.
    #[inline]
    pub fn bind_set(&mut self, set: &DescriptorSet, offset: u32) {
        debug_assert!(self.rendering.pipeline.is_some(), "no pipeline is bound");
        self.command(Command::BindSet {
            set: set.raw,
            number: 0,
            is_dynamic: set.is_dynamic,
            offset,
        });
    }

    /// The same for a set with several dynamic uniform buffers.
    #[inline]
    pub fn bind_set_at(&mut self, set: &DescriptorSet, offsets: &[u32]) {
        debug_assert!(self.rendering.pipeline.is_some(), "no pipeline is bound");
        let (first, count) = (self.stream.offsets.len() as u32, offsets.len() as u8);
        self.stream.offsets.extend_from_slice(offsets);
        self.command(Command::BindSetAt { set: set.raw, first, count });
    }

    /// Binds indices of 16 or 32 bits. Declare the buffer with [`Encoder::use_buffer`].
    #[inline]
    pub fn bind_index_buffer(&mut self, buffer: &Buffer, offset: u32, kind: vk::IndexType) {
        let is_wide = kind == vk::IndexType::UINT32;
        self.command(Command::BindIndexBuffer { buffer: buffer.raw(), is_wide, offset });
    }

    /// Sets the push constants from their start, in whole words.
    #[inline]
    pub fn push_constants(&mut self, bytes: &[u8]) {
        debug_assert!(self.rendering.pipeline.is_some(), "no pipeline is bound");
        debug_assert!(bytes.len() <= MAX_PUSH_BYTES && bytes.len().is_multiple_of(4));
        if !bytes.is_empty() {
            self.rendering.constants = Span::copy(&mut self.stream.words, bytes);
            self.command(Command::PushConstants(self.rendering.constants));
        }
    }

    /// The same for words that have just been written one by one. They are read in the same way,
    /// since a wider load would wait until every earlier store has reached the cache.
    ///
    /// The same words as the last are free, and let the next draw share a call with the one before.
    #[inline(always)]
    pub fn push_fresh_constants<const N: usize>(&mut self, words: &[u32; N]) {
        const { assert!(4 * N <= MAX_PUSH_BYTES) };
        let (all, mut fresh) = (&mut self.stream.words, [0; N]);
        for (copy, word) in fresh.iter_mut().zip(words) {
            // SAFETY: it is a reference.
            *copy = unsafe { std::ptr::read_volatile(word) };
        }
        if let Ok(last) = <&[u32; N]>::try_from(self.rendering.constants.of(all)) {
            // The last words are the likeliest to differ.
            let mut same = N;
            while same > 0 && fresh[same - 1] == last[same - 1] {
                same -= 1;
            }
            if same == 0 {
                return;
            }
        }
        prefetch_after(&all[all.len()..]);
        prefetch_after(&self.stream.commands[self.stream.commands.len()..]);
        self.rendering.constants = Span::push_all(all, fresh);
        self.command(Command::PushConstants(self.rendering.constants));
    }

    /// Binds set 1 of a draw's layout, with these textures for each [`GraphicsStage`]. Where
    /// textures are bindless it binds the whole table, and is needed once for a rendering.
    /// Declare each image with [`Encoder::sample`].
    #[inline]
    pub fn bind_textures(
        &mut self,
        table: &TextureTable,
        stages: [&[TextureHandle]; GraphicsStage::COUNT],
    ) {
        debug_assert!(self.rendering.pipeline.is_some(), "no pipeline is bound");
        if let Some(set) = table.bindless_set() {
            return self.command(Command::BindSet { set, number: 1, is_dynamic: false, offset: 0 });
        }
        let most = self.device.capabilities().max_textures as usize;
        assert!(stages.iter().all(|textures| textures.len() <= most), "too many textures");
        if stages.iter().any(|textures| !textures.is_empty()) {
            let all = stages.into_iter().flatten().map(|&texture| table.descriptor(texture));
            let textures = Span::append(&mut self.stream.textures, all);
            let counts = stages.map(|textures| textures.len() as u8);
            self.command(Command::BindTextures { textures, counts });
        }
    }

    /// Fills the last set of the bound layout, and declares what it uses.
    pub fn push_bindings(&mut self, bindings: &[Binding<'_>]) {
        let mut accesses = std::mem::take(&mut self.accesses);
        bindings.iter().for_each(|binding| accesses.add_binding(binding, User::Draw));
        accesses.images.drain(..).for_each(|access| self.use_image(access));
        accesses.buffers.drain(..).for_each(|access| self.rendering.add_buffer(access));
        self.accesses = accesses;
        if !bindings.is_empty() {
            let descriptors = bindings.iter().map(Binding::descriptor);
            let descriptors = Span::append(&mut self.stream.descriptors, descriptors);
            self.command(Command::PushDescriptors(descriptors));
        }
    }

    /// Draws `count` vertices, numbered from `first`.
    #[inline]
    pub fn draw(&mut self, count: u32, first: u32) {
        self.add_draw(false, count, first, 0);
    }

    /// Draws `count` indices from index `first` of the bound buffer.
    #[inline]
    pub fn draw_indexed(&mut self, count: u32, first: u32, vertex_offset: i32) {
        self.add_draw(true, count, first, vertex_offset);
    }

    #[inline(always)]
    fn add_draw(
        &mut self,
        is_indexed: bool,
        index_count: u32,
        first_index: u32,
        vertex_offset: i32,
    ) {
        let draw = vk::MultiDrawIndexedInfoEXT { first_index, index_count, vertex_offset };
        let all = &mut self.stream.draws;
        prefetch_after(&all[all.len()..]);
        match self.stream.commands.last_mut() {
            Some(Command::Draws { draws, is_indexed: was_indexed })
                if *was_indexed == is_indexed
                    && draws.count() < MAX_MULTI_DRAWS
                    && self.device.capabilities().multi_draw =>
            {
                self.stream.joined_draws += 1;
                draws.grow(all, draw)
            }
            _ => {
                let draws = Span::push_all(all, [draw]);
                self.command(Command::Draws { draws, is_indexed })
            }
        }
    }

    /// Draws a helper's pass in the open rendering. It ends the query and replaces all state, so
    /// the rendering gets a new id.
    pub fn draw_pass(&mut self, pass: &Pass<'_>) {
        let rect = pass.rect.intersection(self.rendering.bounds);
        if rect.is_empty() || self.rendering.id.is_none() {
            return;
        }
        self.end_query();
        self.cover(rect);
        self.bind_pipeline(pass.pipeline);
        let states = [
            State::Viewport(rect.viewport()),
            State::Scissor(rect),
            State::Raster(Raster::default()),
            State::DepthStencil(pass.depth_stencil),
        ];
        let states = Span::append(&mut self.stream.states, states);
        self.command(Command::SetStates(states));
        self.set_topology(Topology::default());
        self.push_bindings(pass.bindings);
        self.push_constants(pass.push);
        self.draw(3, 0);
        self.rendering.renew_id();
    }

    /// Counts the samples that the next draws pass, under a `tag` of the caller's.
    ///
    /// Counting stops with the rendering, so call it before each draw: it is free while a query
    /// with the same tag is counting.
    #[inline(always)]
    pub fn begin_query(&mut self, tag: u32) {
        if self.rendering.query != Some(tag) {
            self.replace_query(tag);
        }
    }

    #[inline(never)]
    fn replace_query(&mut self, tag: u32) {
        self.end_query();
        self.command(Command::BeginQuery(self.stream.queries.len() as u32));
        self.stream.queries.push(tag);
        self.rendering.query = Some(tag);
    }

    /// Stops counting samples. It may be called at any time.
    #[inline]
    pub fn end_query(&mut self) {
        if self.rendering.query.take().is_some() {
            self.command(Command::EndQuery(self.stream.queries.len() as u32 - 1));
        }
    }

    /// Stops counting, and has the completion thread give `callback` the samples counted since the
    /// last call, summed for each tag. It does not end the rendering, submit or wait.
    pub fn read_queries(&mut self, callback: impl FnOnce(&[QueryResult]) + Send + 'static) {
        self.end_query();
        let before = self.stream.queries.len();
        self.stream.callbacks.push(Callback::Queries { before, run: Box::new(callback) });
    }
}
