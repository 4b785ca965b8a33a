//! EDRAM, kept in one of two ways: as [host images](images) or as [one buffer](buffer).

mod bind;
mod buffer;
mod clears;
mod fill;
mod formats;
mod images;
mod merger;
mod pairs;
mod postponed;
mod recipes;
mod resolve;
mod screen;
mod side_by_side;
mod snapshot;
mod source;
mod spans;
mod targets;
mod transfer;

use std::sync::Arc;

pub(crate) use bind::BoundTargets;
pub(crate) use fill::Fill;
pub(crate) use formats::TargetLayout;
pub(crate) use merger::{
    HostTargetMerger, InterlockMerger, MergerState, OutputKey, OutputMerger, TargetWrites,
};
pub(crate) use screen::ScreenLayout;
use xenos_emu_gpu::edram::{Clear, GuestRect, TargetUse};
use xenos_submitter::ImageView;

use self::buffer::EdramBuffer;
use self::images::EdramImages;
use crate::Result;
use crate::gpu::Gpu;
use crate::helpers::Helpers;
use crate::pipeline_store::Entry;
use crate::settings::EdramMode;

#[allow(clippy::large_enum_variant, reason = "there is one, and every draw reads it")]
pub(crate) enum Edram {
    Images(EdramImages),
    Buffer(EdramBuffer),
}

/// Calls a method that both ways have.
macro_rules! either {
    ($edram:expr, $method:ident($($argument:expr),*)) => {
        match $edram {
            Edram::Images(it) => it.$method($($argument),*),
            Edram::Buffer(it) => it.$method($($argument),*),
        }
    };
}
use either;

impl Edram {
    pub fn new(gpu: &mut Gpu) -> Result<Self> {
        Ok(match gpu.settings.edram {
            EdramMode::Targets => Self::Images(EdramImages::new(gpu)),
            EdramMode::Interlock => Self::Buffer(EdramBuffer::new(gpu)?),
        })
    }

    /// How draws reach it.
    pub fn output_merger(&self) -> Arc<dyn OutputMerger> {
        match self {
            Self::Images(images) => images.output_merger(),
            Self::Buffer(buffer) => Arc::new(buffer.merger),
        }
    }

    /// Starts to build the helpers of a store.
    pub fn build_stored(helpers: &mut Helpers, entries: &[Entry]) {
        helpers.build_stored::<transfer::TransferKey>(entries);
        helpers.build_stored::<resolve::ResolveKey>(entries);
        helpers.build_stored::<snapshot::SnapshotKey>(entries);
        helpers.build_stored::<buffer::ClearKey>(entries);
    }

    /// Leaves a rendering open in which a draw within `area` reaches its targets.
    ///
    /// `None` means that the draw cannot be made, which has been reported.
    #[inline]
    pub fn prepare(
        &mut self,
        gpu: &mut Gpu,
        targets: &TargetUse,
        area: GuestRect,
    ) -> Result<Option<BoundTargets>> {
        either!(self, prepare(gpu, targets, area))
    }

    /// Whether the last [`Edram::prepare`] holds for as long as its rendering is open.
    #[inline]
    pub fn keeps_last_claims(&self) -> bool {
        either!(self, keeps_last_claims())
    }

    /// Whether a draw anywhere in `area` would move no tiles.
    #[inline]
    pub fn is_prepared(&self, targets: &TargetUse, area: GuestRect) -> bool {
        either!(self, is_prepared(targets, area))
    }

    /// The clear of a resolve.
    pub fn clear(&mut self, gpu: &mut Gpu, rect: GuestRect, clear: &Clear) -> Result<()> {
        either!(self, clear(gpu, rect, clear))
    }

    /// The colour images and then the depth image of the rendering that the last draw was given.
    pub fn attachments(&self) -> [Option<ImageView>; 5] {
        match self {
            Self::Images(images) => images.attachments(),
            Self::Buffer(_) => Default::default(),
        }
    }

    pub fn end_frame(&mut self, gpu: &mut Gpu) {
        either!(self, end_frame(gpu))
    }

    /// Frees the memory that holds no tile.
    pub fn drop_ownerless(&mut self) {
        self.images().into_iter().for_each(EdramImages::drop_ownerless);
    }

    /// For what only host targets can do.
    pub fn images(&mut self) -> Option<&mut EdramImages> {
        match self {
            Self::Images(images) => Some(images),
            Self::Buffer(_) => None,
        }
    }
}

#[cfg(test)]
mod tests;
