//! The host command stream: one submission as plain data.
//!
//! Work outside renderings and commands inside them are kept in two lists, and a rendering joins
//! the first only when it ends. So whatever is recorded outside while it is open runs before it,
//! and its area, its clears and its barrier can be settled last.

use std::sync::Arc;

use ash::vk;

use crate::pipeline::{Descriptor, SlotRef};
use crate::present::Picture;
use crate::results::Callback;
use crate::skipping::SkipPermit;
use crate::{
    DepthStencil, GraphicsStage, MAX_COLOR_TARGETS, Raster, Rect, RenderingEnd, Serial, Topology,
};

/// A run of one of a stream's lists.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    start: u32,
    end: u32,
}

impl Span {
    /// From `start` to the end of `list`.
    #[inline]
    pub fn since<T>(start: usize, list: &[T]) -> Self {
        Self { start: start as u32, end: list.len() as u32 }
    }

    /// Appends `items` to `list`.
    #[inline]
    pub fn append<T>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Self {
        let start = list.len();
        list.extend(items);
        Self::since(start, list)
    }

    /// The same for a fixed few, which the compiler may otherwise pass through memory to a call.
    #[inline(always)]
    pub fn push_all<T, const N: usize>(list: &mut Vec<T>, items: [T; N]) -> Self {
        let start = list.len();
        list.reserve(N);
        // SAFETY: there is room for them, and they are written before they count.
        unsafe {
            list.as_mut_ptr().add(start).cast::<[T; N]>().write(items);
            list.set_len(start + N);
        }
        Self::since(start, list)
    }

    /// Appends the whole words of `bytes` to `list`.
    #[inline]
    pub fn copy(list: &mut Vec<u32>, bytes: &[u8]) -> Self {
        Self::append(list, bytes.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word)))
    }

    /// Appends `item` to a span that ends `list`.
    #[inline]
    pub fn grow<T>(&mut self, list: &mut Vec<T>, item: T) {
        debug_assert_eq!(self.end as usize, list.len());
        list.push(item);
        self.end += 1;
    }

    /// The same for a copy, which joins the last one if it continues it.
    pub fn grow_copies(&mut self, list: &mut Vec<vk::BufferCopy>, copy: vk::BufferCopy) {
        let ends = |it: &vk::BufferCopy| (it.src_offset + it.size, it.dst_offset + it.size);
        match list[self.start as usize..].last_mut() {
            Some(last) if ends(last) == (copy.src_offset, copy.dst_offset) => {
                last.size += copy.size
            }
            _ => self.grow(list, copy),
        }
    }

    #[inline]
    pub fn start(self) -> usize {
        self.start as usize
    }

    #[inline]
    pub fn count(self) -> usize {
        (self.end - self.start) as usize
    }

    #[inline]
    pub fn of<T>(self, list: &[T]) -> &[T] {
        &list[self.start as usize..self.end as usize]
    }
}

/// A command inside a rendering.
#[derive(Clone, Copy)]
pub(crate) enum Command {
    BindPipeline(SlotRef),
    BindSet {
        set: vk::DescriptorSet,
        number: u8,
        is_dynamic: bool,
        offset: u32,
    },
    /// Set 0, with its dynamic offsets at this place of the stream's.
    BindSetAt {
        set: vk::DescriptorSet,
        first: u32,
        count: u8,
    },
    BindIndexBuffer {
        buffer: vk::Buffer,
        is_wide: bool,
        offset: u32,
    },
    PushConstants(Span),
    /// The textures of one stage after another, and how many each has.
    BindTextures {
        textures: Span,
        counts: [u8; GraphicsStage::COUNT],
    },
    PushDescriptors(Span),
    SetTopology(Topology),
    SetStates(Span),
    /// One draw, or under `multi_draw` several with nothing between them.
    Draws {
        draws: Span,
        is_indexed: bool,
    },
    Clear(Span),
    BeginQuery(u32),
    EndQuery(u32),
}

const _: () = assert!(size_of::<Command>() == 16);

#[derive(Clone, Copy)]
pub(crate) enum State {
    Viewport(vk::Viewport),
    Scissor(Rect),
    BlendConstants([f32; 4]),
    Raster(Raster),
    DepthStencil(DepthStencil),
}

/// Work outside a rendering, or a whole rendering.
pub(crate) enum Work {
    /// An index into the stream's barriers.
    Barrier(usize),
    Render(Rendering),
    /// Commands that someone else records.
    Foreign(Box<dyn Fn(vk::CommandBuffer) + Send>),
    Dispatch {
        pipeline: SlotRef,
        descriptors: Span,
        push: Span,
        groups: [u32; 3],
    },
    CopyBuffer {
        from: vk::Buffer,
        to: vk::Buffer,
        regions: Span,
    },
    BufferToImage {
        from: vk::Buffer,
        to: vk::Image,
        regions: Span,
    },
    ImageToBuffer {
        from: vk::Image,
        to: vk::Buffer,
        region: vk::BufferImageCopy,
    },
    ClearImage {
        image: vk::Image,
        color: vk::ClearColorValue,
    },
}

pub(crate) struct Barrier {
    /// The source and the target of `uploads`.
    pub upload_buffers: Option<[vk::Buffer; 2]>,
    /// Early copies, which run just before it.
    pub uploads: Span,
    /// What waits for the reads of buffers, and what for the writes.
    pub after_reads: Option<vk::MemoryBarrier2<'static>>,
    pub after_writes: Option<vk::MemoryBarrier2<'static>>,
    pub images: Span,
}

/// One aspect of one image in a rendering. The default is none.
#[derive(Clone, Copy, Default)]
pub(crate) struct Attachment {
    pub view: vk::ImageView,
    /// Without a value, the contents are loaded.
    pub clear: Option<vk::ClearValue>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Targets {
    pub colors: [Attachment; MAX_COLOR_TARGETS],
    pub depth: Attachment,
    pub stencil: Attachment,
}

pub(crate) struct Rendering {
    pub targets: Targets,
    pub area: Rect,
    /// The clears that come first, but could not be loads.
    pub clears: Span,
    pub body: Span,
    pub end: RenderingEnd,
}

#[derive(Clone, Copy)]
pub(crate) struct AttachmentClear {
    pub attachment: vk::ClearAttachment,
    pub rect: Rect,
}

#[derive(Default)]
pub(crate) struct Stream {
    pub serial: Serial,
    pub work: Vec<Work>,
    pub commands: Vec<Command>,
    /// The pipelines that `commands` bind.
    pub pipelines: Vec<SlotRef>,
    /// Without indices, the first index and the count are those of vertices.
    pub draws: Vec<vk::MultiDrawIndexedInfoEXT>,
    /// How many of those have no command of their own.
    pub joined_draws: usize,
    /// Those of push constants.
    pub words: Vec<u32>,
    pub offsets: Vec<u32>,
    pub textures: Vec<vk::DescriptorImageInfo>,
    pub descriptors: Vec<Descriptor>,
    pub states: Vec<State>,
    pub clears: Vec<AttachmentClear>,
    pub copies: Vec<vk::BufferCopy>,
    pub early_copies: Vec<vk::BufferCopy>,
    pub image_copies: Vec<vk::BufferImageCopy>,
    pub barriers: Vec<Barrier>,
    pub image_barriers: Vec<vk::ImageMemoryBarrier2<'static>>,
    /// The tag of each occlusion query.
    pub queries: Vec<u32>,
    pub callbacks: Vec<Callback>,
    /// That of its frame.
    pub skip_permit: Arc<SkipPermit>,
    /// What the window shows after it.
    pub picture: Option<Picture>,
}

impl Stream {
    /// Empties it, and keeps its memory.
    pub fn clear(&mut self) {
        self.work.clear();
        self.commands.clear();
        self.pipelines.clear();
        self.draws.clear();
        self.joined_draws = 0;
        self.words.clear();
        self.offsets.clear();
        self.textures.clear();
        self.descriptors.clear();
        self.states.clear();
        self.clears.clear();
        self.copies.clear();
        self.early_copies.clear();
        self.image_copies.clear();
        self.barriers.clear();
        self.image_barriers.clear();
        self.queries.clear();
        self.callbacks.clear();
        self.picture = None;
    }

    /// Roughly how much work it is for the driver.
    #[inline]
    pub fn weight(&self) -> usize {
        let copies = self.copies.len() + self.early_copies.len() + self.image_copies.len();
        self.commands.len() + self.joined_draws + self.work.len() + copies + self.callbacks.len()
    }
}
