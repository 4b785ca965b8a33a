// This example ends at the first error.
#pragma once

#include <vulkan/vulkan.h>
#include <xenos.h>

#include <cstdio>
#include <cstdlib>
#include <string>

[[noreturn]] inline void fail(const std::string &message) {
    std::fprintf(stderr, "imgui_host: %s\n", message.c_str());
    std::_Exit(1);
}

inline void check(XenosStatus status) {
    if (status != XENOS_STATUS_OK) fail(xenos_last_error());
}

inline void check(VkResult result) {
    if (result < VK_SUCCESS) fail("Vulkan failed with " + std::to_string(result));
}
