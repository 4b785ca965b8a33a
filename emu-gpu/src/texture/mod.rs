//! Textures as the guest stores them: the fetch constant, the formats, tiling and mip layout.

mod decode;
mod fetch;
pub mod file;
mod format;
mod layout;
mod sampling;
mod tiling;

pub use fetch::{Dimension, Levels, TextureFetch};
pub use format::{Encoding, FormatInfo, TextureFormat};
pub use layout::{LayoutError, Level, TextureLayout};
pub use sampling::{Anisotropy, BorderColor, Clamp, Filter, Sign, Swizzle};
pub use tiling::{Surface, TILE_BLOCKS};

/// An enum with a variant for every value of a field, so that any bits decode.
macro_rules! field_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[repr(u8)]
        pub enum $name { $($(#[$variant_doc])* $variant,)* }

        impl $name {
            /// Every value, in the order of its encoding.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// Decodes the low bits of `bits`.
            pub const fn from_bits(bits: u8) -> Self {
                Self::ALL[bits as usize % Self::ALL.len()]
            }

            /// The encoding.
            pub const fn into_bits(self) -> u8 {
                self as u8
            }
        }
    };
}
use field_enum;
