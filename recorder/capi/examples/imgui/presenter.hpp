// The host's own presenter: the guest's frame in its shape, and Dear ImGui over it.
#pragma once

#include <imgui.h>
#include <imgui_impl_vulkan.h>

#include <optional>

#include "swapchain.hpp"

// To stay short, it has one image on its way at a time.
class Presenter {
    Device &gpu;
    VkRenderPass pass = create_render_pass(gpu.device);
    VkSemaphore acquired = create_semaphore(gpu.device);
    VkFence finished{};
    VkCommandPool command_pool{};
    VkCommandBuffer commands{};
    VkDescriptorPool descriptors{};
    std::optional<Swapchain> swapchain;
    bool has_font = false;

    // Orders what is copied into the image next after what came before.
    void prepare_copy(VkImage image, VkImageLayout layout) {
        const VkImageMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                           .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                           .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                           .oldLayout = layout,
                                           .newLayout = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL,
                                           .image = image,
                                           .subresourceRange = ALL_COLOR};
        const VkPipelineStageFlags copies = VK_PIPELINE_STAGE_TRANSFER_BIT;
        vkCmdPipelineBarrier(commands, copies, copies, 0, 0, nullptr, 0, nullptr, 1, &barrier);
    }

    void blit(const XenosFrame &frame, VkImage target) {
        const auto [across, down] = swapchain->extent;
        const uint32_t width = std::clamp(down * frame.aspect[0] / frame.aspect[1], 1u, across);
        const uint32_t height = std::clamp(across * frame.aspect[1] / frame.aspect[0], 1u, down);
        const uint32_t left = (across - width) / 2, top = (down - height) / 2;
        const auto at = [](uint32_t x, uint32_t y, int32_t z) {
            return VkOffset3D{static_cast<int32_t>(x), static_cast<int32_t>(y), z};
        };
        const VkImageSubresourceLayers color{VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
        const VkImageBlit region{color, {at(0, 0, 0), at(frame.width, frame.height, 1)},
                                 color, {at(left, top, 0), at(left + width, top + height, 1)}};
        prepare_copy(target, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
        vkCmdBlitImage(commands, reinterpret_cast<VkImage>(frame.image), static_cast<VkImageLayout>(frame.layout),
                       target, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, 1, &region, VK_FILTER_LINEAR);
    }

    void record(const Swapchain::Target &target, const XenosFrame *frame) {
        const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
        check(vkResetCommandPool(gpu.device, command_pool, 0));
        check(vkBeginCommandBuffer(commands, &begin));
        if (!has_font) has_font = ImGui_ImplVulkan_CreateFontsTexture(commands);
        const VkClearColorValue black{.float32 = {0, 0, 0, 1}};
        prepare_copy(target.image, VK_IMAGE_LAYOUT_UNDEFINED);
        vkCmdClearColorImage(commands, target.image, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, &black, 1, &ALL_COLOR);
        if (frame) blit(*frame, target.image);

        const VkRenderPassBeginInfo over{.sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                         .renderPass = pass,
                                         .framebuffer = target.framebuffer,
                                         .renderArea = {{0, 0}, swapchain->extent}};
        vkCmdBeginRenderPass(commands, &over, VK_SUBPASS_CONTENTS_INLINE);
        ImGui_ImplVulkan_RenderDrawData(ImGui::GetDrawData(), commands);
        vkCmdEndRenderPass(commands);
        check(vkEndCommandBuffer(commands));
    }

    VkResult submit(uint32_t index, const XenosFrame *frame) {
        const auto at = [](VkSemaphore semaphore, uint64_t value, VkPipelineStageFlags2 stage) {
            return VkSemaphoreSubmitInfo{VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, nullptr, semaphore, value, stage};
        };
        const VkSemaphore drawn = swapchain->targets[index].drawn;
        const VkSemaphoreSubmitInfo signal = at(drawn, 0, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT);
        VkSemaphoreSubmitInfo waits[2] = {at(acquired, 0, VK_PIPELINE_STAGE_2_TRANSFER_BIT)};
        // The GPU waits for the guest's frame; no thread does.
        if (frame) waits[1] = at(reinterpret_cast<VkSemaphore>(frame->semaphore), frame->value, waits[0].stageMask);
        const VkCommandBufferSubmitInfo buffer{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
                                               .commandBuffer = commands};
        const VkSubmitInfo2 work{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO_2,
                                 .waitSemaphoreInfoCount = frame ? 2u : 1u,
                                 .pWaitSemaphoreInfos = waits,
                                 .commandBufferInfoCount = 1,
                                 .pCommandBufferInfos = &buffer,
                                 .signalSemaphoreInfoCount = 1,
                                 .pSignalSemaphoreInfos = &signal};
        const VkPresentInfoKHR display{.sType = VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
                                       .waitSemaphoreCount = 1,
                                       .pWaitSemaphores = &drawn,
                                       .swapchainCount = 1,
                                       .pSwapchains = &swapchain->swapchain,
                                       .pImageIndices = &index};
        check(vkResetFences(gpu.device, 1, &finished));
        const std::lock_guard lock(gpu.queue_mutex);
        check(vkQueueSubmit2(gpu.queue, 1, &work, finished));
        return vkQueuePresentKHR(gpu.queue, &display);
    }

public:
    explicit Presenter(Device &device) : gpu(device) {
        const VkFenceCreateInfo fence{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO, nullptr, VK_FENCE_CREATE_SIGNALED_BIT};
        check(vkCreateFence(gpu.device, &fence, nullptr, &finished));
        const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                           .queueFamilyIndex = gpu.family};
        check(vkCreateCommandPool(gpu.device, &pool, nullptr, &command_pool));
        const VkCommandBufferAllocateInfo buffer{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                 .commandPool = command_pool,
                                                 .commandBufferCount = 1};
        check(vkAllocateCommandBuffers(gpu.device, &buffer, &commands));
        const VkDescriptorPoolSize font{VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1};
        const VkDescriptorPoolCreateInfo sets{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                              .maxSets = 1,
                                              .poolSizeCount = 1,
                                              .pPoolSizes = &font};
        check(vkCreateDescriptorPool(gpu.device, &sets, nullptr, &descriptors));
        ImGui_ImplVulkan_InitInfo info{.Instance = gpu.instance,
                                       .PhysicalDevice = gpu.physical,
                                       .Device = gpu.device,
                                       .QueueFamily = gpu.family,
                                       .Queue = gpu.queue,
                                       .DescriptorPool = descriptors,
                                       .MinImageCount = 2,
                                       .ImageCount = 2,
                                       .MSAASamples = VK_SAMPLE_COUNT_1_BIT,
                                       .CheckVkResultFn = check};
        ImGui_ImplVulkan_Init(&info, pass);
    }

    ~Presenter() {
        swapchain.reset();
        ImGui_ImplVulkan_Shutdown();
        vkDestroyDescriptorPool(gpu.device, descriptors, nullptr);
        vkDestroyCommandPool(gpu.device, command_pool, nullptr);
        vkDestroyFence(gpu.device, finished, nullptr);
        vkDestroySemaphore(gpu.device, acquired, nullptr);
        vkDestroyRenderPass(gpu.device, pass, nullptr);
    }

    // Waits until the GPU has finished the last `present`, and so with its frame.
    void wait() { check(vkWaitForFences(gpu.device, 1, &finished, VK_TRUE, UINT64_MAX)); }

    // Shows a frame, which may be null, under what Dear ImGui has just rendered.
    void present(VkExtent2D window, const XenosFrame *frame) {
        if (!swapchain || swapchain->window.width != window.width || swapchain->window.height != window.height) {
            swapchain.emplace(gpu, pass, window);
        }
        uint32_t index;
        VkResult result =
            vkAcquireNextImageKHR(gpu.device, swapchain->swapchain, UINT64_MAX, acquired, VK_NULL_HANDLE, &index);
        if (result >= VK_SUCCESS) {
            record(swapchain->targets[index], frame);
            result = submit(index, frame);
        }
        if (result == VK_ERROR_OUT_OF_DATE_KHR) return swapchain.reset();
        check(result);
    }
};
