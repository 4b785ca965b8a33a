//! The Vulkan device, host command stream and submission thread of xenos-vk.
