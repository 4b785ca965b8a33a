//! Each register as a type with named fields, and the file that holds them all.

mod control;
mod describe;
mod file;
mod geometry;
mod group;
pub mod index;
mod raster;
mod render_backend;
mod reset;
mod sequencer;

pub use control::*;
pub use describe::{describe, name};
pub use file::{PolygonOffset, RegisterFile, VertexFetch, Viewport};
pub use geometry::*;
pub use group::{Group, Groups};
pub use raster::*;
pub use render_backend::*;
pub(crate) use reset::from_first_release;
pub use sequencer::*;

/// A register with named fields. Any bits are valid.
pub trait Register: Copy + From<u32> + Into<u32> {
    /// Its number; for one of several alike, the first one's.
    const INDEX: u32;
}

/// Declares a word of bit fields, and with `at`, the register that holds it.
macro_rules! register {
    ($(#[$doc:meta])* $name:ident $(at $index:ident)? { $($fields:tt)* }) => {
        $(#[$doc])*
        #[bitfield_struct::bitfield(u32)]
        #[derive(PartialEq, Eq, Hash, bytemuck::Pod, bytemuck::Zeroable)]
        pub struct $name { $($fields)* }

        $(impl $crate::registers::Register for $name {
            const INDEX: u32 = $crate::registers::index::$index;
        })?
    };
}
pub(crate) use register;
