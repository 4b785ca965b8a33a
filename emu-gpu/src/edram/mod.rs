//! The 10 MiB of EDRAM that hold every render target, as 2,048 tiles of 80x16 words that wrap.

mod coordinates;

pub use coordinates::{Guest, GuestRect, Host, HostRect, Rect, Scale};
