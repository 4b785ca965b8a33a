// The SDK's Vulkan instance and device, made with what xenos-vk needs, and a display on them.
#pragma once

#include <rex/ui/graphics_provider.h>
#include <rex/ui/vulkan/device.h>
#include <rex/ui/vulkan/instance.h>
#include <rex/ui/vulkan/ui_samplers.h>

#include <memory>
#include <mutex>

#include "xenos.h"

namespace xenos_vk {

class Provider final : public rex::ui::GraphicsProvider {
public:
    // Null if no device will do; the log says why. A process has one at a time.
    static std::unique_ptr<Provider> create(bool with_presentation);
    ~Provider() override;

    const XenosDisplay *display() const { return display_; }

    std::unique_ptr<rex::ui::Presenter> CreatePresenter(rex::ui::Presenter::HostGpuLossCallback on_loss) override;
    std::unique_ptr<rex::ui::ImmediateDrawer> CreateImmediateDrawer() override;

private:
    Provider() = default;
    bool open_device(bool with_presentation);
    bool make_display(VkPhysicalDevice physical, const VkDeviceCreateInfo &info, VkDevice device);
    std::recursive_mutex &queue_mutex();

    static VKAPI_ATTR VkResult VKAPI_CALL create_device(VkPhysicalDevice, const VkDeviceCreateInfo *,
                                                        const VkAllocationCallbacks *, VkDevice *);
    static VKAPI_ATTR void VKAPI_CALL destroy_device(VkDevice, const VkAllocationCallbacks *);

    std::recursive_mutex unshared_mutex_;
    std::unique_ptr<rex::ui::vulkan::VulkanInstance> instance_;
    // As the loader gave them.
    rex::ui::vulkan::VulkanInstance::Functions vk_;
    std::unique_ptr<rex::ui::vulkan::VulkanDevice> device_;
    std::unique_ptr<rex::ui::vulkan::UISamplers> samplers_;
    XenosDisplay *display_ = nullptr;
    uint32_t queue_family_ = 0;
};

} // namespace xenos_vk
