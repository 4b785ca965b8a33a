//! The 10 MiB of EDRAM that hold every render target, as 2,048 tiles of 80x16 words that wrap.

mod claims;
mod coordinates;
mod destination;
mod ownership;
mod resolve;
mod scissor;
mod storage;
mod view;

pub use claims::{Claim, Claims, DEPTH_SLOT, TargetUse};
pub use coordinates::{Guest, GuestRect, Host, HostRect, Rect, Scale};
pub use destination::{CopyError, Destination};
pub use ownership::Ownership;
pub use resolve::{Clear, Comparison, Resolve, ResolveCopy, bound_view, window_offset};
pub use scissor::scissor;
pub use storage::Storage;
pub use view::{
    EDRAM_BYTES, LOW_WORD_SHIFT, TILE_BYTES, TILE_COUNT, TILE_HEIGHT, TILE_WIDTH, View, WideLayout,
};
