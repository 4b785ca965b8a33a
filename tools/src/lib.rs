//! Builds Xenos command streams and microcode for the tests and the demo of xenos-vk.
