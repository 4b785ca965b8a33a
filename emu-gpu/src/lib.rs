//! The Xenos GPU's registers, packets, formats and traces, without Vulkan.
//!
//! This crate is internal to xenos-vk and may change in any release. Hosts use `xenos-recorder`.

pub mod bits;
pub mod decoder;
mod decoder_state;
pub mod edram;
pub mod float;
pub mod gamma;
pub mod memory;
pub mod pm4;
pub mod prefetch;
pub mod record;
pub mod registers;
pub mod ring;
pub mod save;
pub mod state;
pub mod store;
pub mod texture;
pub mod trace;
pub mod types;
pub mod warnings;

pub use registers::RegisterFile;

/// Property tests that try the same `cases` on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(360), failure_persistence: None, ..Config::default() }
}
