//! The C interface of xenos-vk. `include/xenos.h` is made from this crate, and states the rules that
//! every function shares: they are also the safety contract of each.
#![allow(clippy::missing_safety_doc, reason = "the header's opening comment is the contract")]

mod arguments;
mod backend;
mod display;
mod files;
mod flags;
mod frames;
mod guest;
mod host;
mod observer;
mod settings;
mod status;
mod version;
mod vulkan;
mod window;
mod window_calls;
