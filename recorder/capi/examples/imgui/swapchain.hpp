// The host's own swapchain. Nothing here knows of xenos-vk.
#pragma once

#include <algorithm>
#include <vector>

#include "device.hpp"

// Frames are already encoded for the display, so an sRGB format would encode them twice.
constexpr VkFormat WINDOW_FORMAT = VK_FORMAT_B8G8R8A8_UNORM;
constexpr VkImageSubresourceRange ALL_COLOR{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};

// Draws over what copies have put in an image, and leaves that ready to present.
inline VkRenderPass create_render_pass(VkDevice device) {
    const VkAttachmentDescription attachment{.format = WINDOW_FORMAT,
                                             .samples = VK_SAMPLE_COUNT_1_BIT,
                                             .loadOp = VK_ATTACHMENT_LOAD_OP_LOAD,
                                             .storeOp = VK_ATTACHMENT_STORE_OP_STORE,
                                             .initialLayout = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL,
                                             .finalLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR};
    const VkAttachmentReference color{0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
    const VkSubpassDescription subpass{.colorAttachmentCount = 1, .pColorAttachments = &color};
    const VkSubpassDependency after_copies{
        .srcSubpass = VK_SUBPASS_EXTERNAL,
        .srcStageMask = VK_PIPELINE_STAGE_TRANSFER_BIT,
        .dstStageMask = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT,
        .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_COLOR_ATTACHMENT_READ_BIT | VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT};
    const VkRenderPassCreateInfo info{.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                      .attachmentCount = 1,
                                      .pAttachments = &attachment,
                                      .subpassCount = 1,
                                      .pSubpasses = &subpass,
                                      .dependencyCount = 1,
                                      .pDependencies = &after_copies};
    VkRenderPass pass;
    check(vkCreateRenderPass(device, &info, nullptr, &pass));
    return pass;
}

inline VkSemaphore create_semaphore(VkDevice device) {
    const VkSemaphoreCreateInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
    VkSemaphore semaphore;
    check(vkCreateSemaphore(device, &info, nullptr, &semaphore));
    return semaphore;
}

struct Swapchain {
    struct Target {
        VkImage image;
        VkImageView view;
        VkFramebuffer framebuffer;
        VkSemaphore drawn;
    };

    Device &gpu;
    // The window's size when it was made, and its own.
    VkExtent2D window, extent{};
    VkSwapchainKHR swapchain{};
    std::vector<Target> targets;

    Swapchain(Device &device, VkRenderPass pass, VkExtent2D size) : gpu(device), window(size) {
        VkSurfaceCapabilitiesKHR limits;
        check(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(gpu.physical, gpu.surface, &limits));
        extent = {std::clamp(size.width, limits.minImageExtent.width, limits.maxImageExtent.width),
                  std::clamp(size.height, limits.minImageExtent.height, limits.maxImageExtent.height)};
        const VkSwapchainCreateInfoKHR info{
            .sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
            .surface = gpu.surface,
            .minImageCount = limits.minImageCount,
            .imageFormat = WINDOW_FORMAT,
            .imageExtent = extent,
            .imageArrayLayers = 1,
            .imageUsage = VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
            .preTransform = limits.currentTransform,
            .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
            .presentMode = VK_PRESENT_MODE_FIFO_KHR};
        check(vkCreateSwapchainKHR(gpu.device, &info, nullptr, &swapchain));
        uint32_t count = 0;
        check(vkGetSwapchainImagesKHR(gpu.device, swapchain, &count, nullptr));
        std::vector<VkImage> images(count);
        check(vkGetSwapchainImagesKHR(gpu.device, swapchain, &count, images.data()));
        for (VkImage image : images) add_target(image, pass);
    }

    Swapchain(const Swapchain &) = delete;
    Swapchain &operator=(const Swapchain &) = delete;

    ~Swapchain() {
        gpu.wait_idle();
        for (const Target &target : targets) {
            vkDestroySemaphore(gpu.device, target.drawn, nullptr);
            vkDestroyFramebuffer(gpu.device, target.framebuffer, nullptr);
            vkDestroyImageView(gpu.device, target.view, nullptr);
        }
        vkDestroySwapchainKHR(gpu.device, swapchain, nullptr);
    }

private:
    void add_target(VkImage image, VkRenderPass pass) {
        Target &target = targets.emplace_back(Target{.image = image, .drawn = create_semaphore(gpu.device)});
        const VkImageViewCreateInfo view{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                         .image = image,
                                         .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                         .format = WINDOW_FORMAT,
                                         .subresourceRange = ALL_COLOR};
        check(vkCreateImageView(gpu.device, &view, nullptr, &target.view));
        const VkFramebufferCreateInfo framebuffer{.sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                                  .renderPass = pass,
                                                  .attachmentCount = 1,
                                                  .pAttachments = &target.view,
                                                  .width = extent.width,
                                                  .height = extent.height,
                                                  .layers = 1};
        check(vkCreateFramebuffer(gpu.device, &framebuffer, nullptr, &target.framebuffer));
    }
};
