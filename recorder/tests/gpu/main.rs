//! Every test that needs a Vulkan device, in one binary to keep linking short.
//!
//! With `XENOS_VALIDATE=1`, each runs under the validation layer, which must stay silent.

mod bands;
mod clears;
mod common;
mod console;
mod depth_only;
mod draws;
mod edram;
mod fallbacks;
mod guest_memory;
mod interlock;
mod joined_draws;
mod live;
mod mutations;
mod out_of_memory;
mod pictures;
mod random_scenes;
mod series;
mod shaders;
mod small_passes;
mod store;
mod textures;
mod window;
