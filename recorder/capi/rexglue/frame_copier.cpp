#include "frame_copier.hpp"

#include <cstdint>
#include <functional>

#include "copy_frame.comp.h"

// The SDK loads Vulkan at run time, so there is nothing to link against.
#define DEVICE_FUNCTIONS(X)                                                                                  \
    X(AllocateCommandBuffers) X(AllocateDescriptorSets) X(BeginCommandBuffer) X(CmdBindDescriptorSets)       \
    X(CmdBindPipeline) X(CmdDispatch) X(CmdPipelineBarrier2) X(CreateCommandPool) X(CreateComputePipelines)  \
    X(CreateDescriptorPool) X(CreateDescriptorSetLayout) X(CreateFence) X(CreatePipelineLayout)              \
    X(CreateShaderModule) X(DestroyCommandPool) X(DestroyDescriptorPool) X(DestroyDescriptorSetLayout)       \
    X(DestroyFence) X(DestroyPipeline) X(DestroyPipelineLayout) X(DestroyShaderModule) X(EndCommandBuffer)   \
    X(QueueSubmit2) X(ResetCommandPool) X(ResetFences) X(UpdateDescriptorSets) X(WaitForFences)

namespace xenos_vk {

namespace {

constexpr uint32_t GROUP_SIDE = 8;
constexpr VkDescriptorType BINDINGS[] = {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE};

} // namespace

struct FrameCopier::Functions {
#define DECLARE(name) PFN_vk##name name = nullptr;
    DEVICE_FUNCTIONS(DECLARE)
};

FrameCopier::FrameCopier(const XenosDisplay *display, const XenosVulkan &vulkan)
    : display_(display), device_(static_cast<VkDevice>(vulkan.device)), vk_(std::make_unique<Functions>()) {
    const auto from_instance = reinterpret_cast<PFN_vkGetInstanceProcAddr>(const_cast<void *>(vulkan.get_instance_proc_addr));
    const auto from_device = reinterpret_cast<PFN_vkGetDeviceProcAddr>(
        from_instance(static_cast<VkInstance>(vulkan.instance), "vkGetDeviceProcAddr"));
#define LOAD(name) vk_->name = reinterpret_cast<PFN_vk##name>(from_device(device_, "vk" #name));
    DEVICE_FUNCTIONS(LOAD)
}

std::unique_ptr<FrameCopier> FrameCopier::create(const XenosDisplay *display) {
    XenosVulkan vulkan{.size = sizeof vulkan};
    if (xenos_display_vulkan(display, &vulkan) != XENOS_STATUS_OK) return nullptr;
    std::unique_ptr<FrameCopier> copier(new FrameCopier(display, vulkan));
    if (!copier->make_pipeline() || !copier->make_commands(static_cast<uint32_t>(vulkan.queue_family))) return nullptr;
    return copier;
}

FrameCopier::~FrameCopier() {
    wait();
    vk_->DestroyFence(device_, fence_, nullptr);
    vk_->DestroyCommandPool(device_, command_pool_, nullptr);
    vk_->DestroyDescriptorPool(device_, set_pool_, nullptr);
    vk_->DestroyPipeline(device_, pipeline_, nullptr);
    vk_->DestroyPipelineLayout(device_, layout_, nullptr);
    vk_->DestroyDescriptorSetLayout(device_, set_layout_, nullptr);
}

bool FrameCopier::make_pipeline() {
    const VkDescriptorSetLayoutBinding bindings[] = {{0, BINDINGS[0], 1, VK_SHADER_STAGE_COMPUTE_BIT},
                                                     {1, BINDINGS[1], 1, VK_SHADER_STAGE_COMPUTE_BIT}};
    const VkDescriptorSetLayoutCreateInfo set{
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 2, .pBindings = bindings};
    const VkPipelineLayoutCreateInfo layout{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1, .pSetLayouts = &set_layout_};
    const VkShaderModuleCreateInfo code{
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = sizeof COPY_FRAME, .pCode = COPY_FRAME};
    VkShaderModule shader = VK_NULL_HANDLE;
    if (vk_->CreateDescriptorSetLayout(device_, &set, nullptr, &set_layout_) != VK_SUCCESS ||
        vk_->CreatePipelineLayout(device_, &layout, nullptr, &layout_) != VK_SUCCESS ||
        vk_->CreateShaderModule(device_, &code, nullptr, &shader) != VK_SUCCESS)
        return false;
    const VkComputePipelineCreateInfo pipeline{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                               .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                         .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                         .module = shader,
                                                         .pName = "main"},
                                               .layout = layout_};
    const VkResult result = vk_->CreateComputePipelines(device_, VK_NULL_HANDLE, 1, &pipeline, nullptr, &pipeline_);
    vk_->DestroyShaderModule(device_, shader, nullptr);
    return result == VK_SUCCESS;
}

bool FrameCopier::make_commands(uint32_t queue_family) {
    const VkDescriptorPoolSize sizes[] = {{BINDINGS[0], 1}, {BINDINGS[1], 1}};
    const VkDescriptorPoolCreateInfo set_pool{
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1, .poolSizeCount = 2, .pPoolSizes = sizes};
    const VkCommandPoolCreateInfo command_pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                               .queueFamilyIndex = queue_family};
    const VkFenceCreateInfo fence{.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    if (vk_->CreateDescriptorPool(device_, &set_pool, nullptr, &set_pool_) != VK_SUCCESS ||
        vk_->CreateCommandPool(device_, &command_pool, nullptr, &command_pool_) != VK_SUCCESS ||
        vk_->CreateFence(device_, &fence, nullptr, &fence_) != VK_SUCCESS)
        return false;
    const VkDescriptorSetAllocateInfo set{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                          .descriptorPool = set_pool_,
                                          .descriptorSetCount = 1,
                                          .pSetLayouts = &set_layout_};
    const VkCommandBufferAllocateInfo commands{
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = command_pool_, .commandBufferCount = 1};
    return vk_->AllocateDescriptorSets(device_, &set, &set_) == VK_SUCCESS &&
           vk_->AllocateCommandBuffers(device_, &commands, &commands_) == VK_SUCCESS;
}

bool FrameCopier::record(const XenosFrame &frame, VkImage image, VkImageView view) {
    const VkDescriptorImageInfo images[] = {
        {VK_NULL_HANDLE, reinterpret_cast<VkImageView>(frame.image_view), static_cast<VkImageLayout>(frame.layout)},
        {VK_NULL_HANDLE, view, VK_IMAGE_LAYOUT_GENERAL}};
    for (uint32_t binding = 0; binding < 2; binding++) {
        const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                         .dstSet = set_,
                                         .dstBinding = binding,
                                         .descriptorCount = 1,
                                         .descriptorType = BINDINGS[binding],
                                         .pImageInfo = &images[binding]};
        vk_->UpdateDescriptorSets(device_, 1, &write, 0, nullptr);
    }
    const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                         .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    if (vk_->ResetCommandPool(device_, command_pool_, 0) != VK_SUCCESS ||
        vk_->BeginCommandBuffer(commands_, &begin) != VK_SUCCESS)
        return false;

    struct Use {
        VkPipelineStageFlags2 stage;
        VkAccessFlags2 access;
        VkImageLayout layout;
    };
    const auto transition = [&](Use from, Use to) {
        const VkImageMemoryBarrier2 barrier{VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2, nullptr, from.stage, from.access,
                                            to.stage, to.access, from.layout, to.layout, VK_QUEUE_FAMILY_IGNORED,
                                            VK_QUEUE_FAMILY_IGNORED, image, {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
        const VkDependencyInfo dependency{
            .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .imageMemoryBarrierCount = 1, .pImageMemoryBarriers = &barrier};
        vk_->CmdPipelineBarrier2(commands_, &dependency);
    };
    const Use written{VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT, VK_ACCESS_2_SHADER_WRITE_BIT, VK_IMAGE_LAYOUT_GENERAL};
    transition({VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT, VK_ACCESS_2_NONE, VK_IMAGE_LAYOUT_UNDEFINED}, written);
    vk_->CmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_);
    vk_->CmdBindDescriptorSets(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, 1, &set_, 0, nullptr);
    vk_->CmdDispatch(commands_, (frame.width + GROUP_SIDE - 1) / GROUP_SIDE, (frame.height + GROUP_SIDE - 1) / GROUP_SIDE, 1);
    transition(written, {VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT, VK_ACCESS_2_SHADER_READ_BIT,
                         VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL});
    return vk_->EndCommandBuffer(commands_) == VK_SUCCESS;
}

bool FrameCopier::submit(const XenosFrame &frame, VkImage image, VkImageView view) {
    if (!record(frame, image, view)) return false;
    const VkSemaphoreSubmitInfo complete{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO,
                                         .semaphore = reinterpret_cast<VkSemaphore>(frame.semaphore),
                                         .value = frame.value,
                                         .stageMask = VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT};
    const VkCommandBufferSubmitInfo commands{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, .commandBuffer = commands_};
    const VkSubmitInfo2 work{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO_2,
                             .waitSemaphoreInfoCount = 1,
                             .pWaitSemaphoreInfos = &complete,
                             .commandBufferInfoCount = 1,
                             .pCommandBufferInfos = &commands};
    std::function<void(void *)> on_queue = [&](void *queue) {
        is_running_ = vk_->QueueSubmit2(static_cast<VkQueue>(queue), 1, &work, fence_) == VK_SUCCESS;
    };
    xenos_display_with_queue(
        display_, [](void *call, void *queue) { (*static_cast<decltype(on_queue) *>(call))(queue); }, &on_queue);
    return is_running_;
}

void FrameCopier::wait() {
    if (!is_running_) return;
    vk_->WaitForFences(device_, 1, &fence_, VK_TRUE, UINT64_MAX);
    vk_->ResetFences(device_, 1, &fence_);
    is_running_ = false;
}

} // namespace xenos_vk
