//! Builds Xenos microcode and command streams for the tests and the demo of xenos-vk.
//!
//! This crate is internal: its interface may change in any release.
//!
//! ```
//! use xenos_tools::prelude::*;
//!
//! let mut guest = Guest::new(64, 32);
//! guest.clear(0xFF000000, FAR);
//! guest.fill([0, 0, 32, 32], [1.0, 0.0, 0.0, 1.0]);
//! let ramp = guest.upload_rgba(32, 32, |x, y| [x as u8 * 8, y as u8 * 8, 0, 255]);
//! guest.show([32, 0, 32, 32], ramp);
//! guest.present();
//! let trace = xenos_emu_gpu::trace::Trace::read(&guest.stream().to_trace()[..]).unwrap();
//! assert_eq!(trace.frame_count(), 1);
//! ```

pub mod assembler;
mod busy;
pub mod guest;
pub mod mutation;
pub mod random_program;
pub mod random_scene;
mod seeds;
pub mod stream;

pub use assembler::{AssembleError, Microcode, assemble};
pub use busy::{busy_frame, frame_of};
pub use guest::Guest;
pub use seeds::seeds;
pub use stream::{Step, Stream};

/// Everything that a test needs to write a stream.
pub mod prelude {
    pub use xenos_emu_gpu::pm4::Opcode;
    pub use xenos_emu_gpu::registers::*;
    pub use xenos_emu_gpu::texture::{
        Anisotropy, BorderColor, Clamp, Dimension, Filter, Sign, Swizzle, TextureFetch,
        TextureFormat,
    };
    pub use xenos_emu_gpu::types::*;

    pub use crate::guest::*;
    pub use crate::stream::{Step, Stream};
}
