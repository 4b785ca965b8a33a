//! The Xbox 360's GPU on Vulkan, for emulators and static recompilations.
