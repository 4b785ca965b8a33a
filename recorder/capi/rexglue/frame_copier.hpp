// Copies a frame into a presenter's 10-bit image, on the GPU. It does not depend on the SDK.
#pragma once

#include <vulkan/vulkan_core.h>

#include <memory>

#include "xenos.h"

namespace xenos_vk {

class FrameCopier {
public:
    // Null if Vulkan fails. The display outlives it.
    static std::unique_ptr<FrameCopier> create(const XenosDisplay *display);
    FrameCopier(const FrameCopier &) = delete;
    FrameCopier &operator=(const FrameCopier &) = delete;
    ~FrameCopier();

    // Submits the copy, and tells whether it could. `image` is an A2B10G10R10 storage image of the
    // frame's size, and is left ready for fragment shaders to sample.
    bool submit(const XenosFrame &frame, VkImage image, VkImageView view);

    // Waits for the copy that was last submitted. Call it before the next.
    void wait();

private:
    struct Functions;

    FrameCopier(const XenosDisplay *display, const XenosVulkan &vulkan);
    bool make_pipeline();
    bool make_commands(uint32_t queue_family);
    bool record(const XenosFrame &frame, VkImage image, VkImageView view);

    const XenosDisplay *display_;
    VkDevice device_;
    std::unique_ptr<Functions> vk_;
    VkDescriptorSetLayout set_layout_ = VK_NULL_HANDLE;
    VkPipelineLayout layout_ = VK_NULL_HANDLE;
    VkPipeline pipeline_ = VK_NULL_HANDLE;
    VkDescriptorPool set_pool_ = VK_NULL_HANDLE;
    VkDescriptorSet set_ = VK_NULL_HANDLE;
    VkCommandPool command_pool_ = VK_NULL_HANDLE;
    VkCommandBuffer commands_ = VK_NULL_HANDLE;
    VkFence fence_ = VK_NULL_HANDLE;
    bool is_running_ = false;
};

} // namespace xenos_vk
