//! The Xenos GPU's registers, packets, formats and traces, without Vulkan.
pub mod edram;
