//! Why renderings end and barriers are written, and how often.

/// Declares an enum of reasons that are counted and reported by name.
#[macro_export]
macro_rules! reasons {
    ($(#[$doc:meta])* $name:ident { $($(#[$each:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($(#[$each])* $variant,)*
        }

        impl $name {
            /// How many reasons there are.
            pub const COUNT: usize = [$($text),*].len();
            /// Every reason, each at the index that it casts to.
            pub const ALL: [Self; Self::COUNT] = [$(Self::$variant),*];

            /// Its name in reports.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }
    };
}

reasons! {
    /// Why a rendering ended.
    RenderingEnd {
        /// The next draw has other targets.
        TargetsChanged = "targets_changed",
        /// A resolve needed a target or a texture.
        Resolve = "resolve",
        /// Tiles had to move between targets.
        Transfer = "transfer",
        /// A texture that it sampled was loaded again.
        TextureLoad = "texture_load",
        /// Memory that it read was uploaded again.
        Upload = "upload",
        /// The GPU wrote memory that it read, or read memory that it wrote.
        MemoryWrite = "memory_write",
        /// It only cleared, or a clear needed an image that it sampled.
        Clear = "clear",
        /// A copy needed one of its images.
        Copy = "copy",
        /// The CPU asked for one of its results.
        Readback = "readback",
        /// The frame ended.
        Swap = "swap",
        /// Its work was submitted.
        Submit = "submit",
        /// The stream or a ring had no more room.
        Full = "full",
    }
}

reasons! {
    /// The work that had to wait for a barrier.
    BarrierReason {
        /// A rendering.
        Rendering = "rendering",
        /// An upload.
        Upload = "upload",
        /// A texture load.
        TextureLoad = "texture_load",
        /// A resolve.
        Resolve = "resolve",
        /// A move of tiles between targets.
        Transfer = "transfer",
        /// A clear on its own.
        Clear = "clear",
        /// Any other copy.
        Copy = "copy",
        /// A read by the CPU, as at the end of every submission.
        Readback = "readback",
        /// The output of a frame.
        Swap = "swap",
    }
}

impl BarrierReason {
    /// Why a rendering ends when this work cannot move ahead of it.
    pub(crate) fn rendering_end(self) -> RenderingEnd {
        match self {
            Self::Rendering => RenderingEnd::TargetsChanged,
            Self::Upload => RenderingEnd::Upload,
            Self::TextureLoad => RenderingEnd::TextureLoad,
            Self::Resolve => RenderingEnd::Resolve,
            Self::Transfer => RenderingEnd::Transfer,
            Self::Clear => RenderingEnd::Clear,
            Self::Copy => RenderingEnd::Copy,
            Self::Readback => RenderingEnd::Readback,
            Self::Swap => RenderingEnd::Swap,
        }
    }
}

/// What an encoder has done since its counts were last taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Renderings, by [`RenderingEnd`].
    pub renderings: [u64; RenderingEnd::COUNT],
    /// Barrier commands, by [`BarrierReason`].
    pub barriers: [u64; BarrierReason::COUNT],
    /// Clears that became a rendering's load.
    pub folded_clears: u64,
    /// Draws that shared a call into the driver with the one before.
    pub joined_draws: u64,
    /// Compute dispatches.
    pub dispatches: u64,
    /// Bytes sent through the staging ring.
    pub uploaded_bytes: u64,
    /// Streams handed to the submitter.
    pub submissions: u64,
    /// Nanoseconds spent waiting for the submitter or the GPU.
    pub wait_ns: u64,
    /// CPU nanoseconds of the calling thread that were the in-line submitter's.
    pub inline_cpu_ns: u64,
}
