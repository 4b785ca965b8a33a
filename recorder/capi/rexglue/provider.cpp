#include "provider.hpp"

#include <rex/cvar.h>
#include <rex/logging.h>
#include <rex/ui/vulkan/immediate_drawer.h>
#include <rex/ui/vulkan/presenter.h>

#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

namespace xenos_vk {

using namespace rex::ui::vulkan;

namespace {

// Vulkan's functions take no pointer of ours.
Provider *current = nullptr;

} // namespace

std::unique_ptr<Provider> Provider::create(bool with_presentation) {
    std::unique_ptr<Provider> provider(current = new Provider);
    const bool validate = rex::cvar::GetFlagByName("vulkan_validation_enabled") == "true";
    provider->instance_ = VulkanInstance::Create(with_presentation, validate);
    if (!provider->instance_ || !provider->open_device(with_presentation)) return nullptr;
    provider->samplers_ = UISamplers::Create(provider->device_.get());
    return provider->samplers_ ? std::move(provider) : nullptr;
}

Provider::~Provider() {
    samplers_.reset();
    xenos_display_destroy(std::exchange(display_, nullptr));
    device_.reset();
}

bool Provider::open_device(bool with_presentation) {
    // The SDK has no way to ask for more features, but it makes its device through this table.
    auto &functions = const_cast<VulkanInstance::Functions &>(instance_->functions());
    vk_ = functions;
    functions.vkCreateDevice = create_device;
    functions.vkDestroyDevice = destroy_device;

    std::vector<VkPhysicalDevice> devices;
    instance_->EnumeratePhysicalDevices(devices);
    const std::string chosen = rex::cvar::GetFlagByName("vulkan_device");
    if (const int index = chosen.empty() ? -1 : std::atoi(chosen.c_str()); index >= 0 && index < std::ssize(devices))
        std::rotate(devices.begin(), devices.begin() + index, devices.begin() + index + 1);
    for (const VkPhysicalDevice physical : devices) {
        device_ = VulkanDevice::CreateIfSupported(instance_.get(), physical, false, with_presentation);
        if (device_ && device_->queue_family_graphics_compute() == queue_family_) return true;
        device_.reset();
    }
    REXGPU_ERROR("xenos-vk: no Vulkan device can be used");
    return false;
}

VkResult Provider::create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *asked,
                                 const VkAllocationCallbacks *allocator, VkDevice *device) {
    const auto loader = reinterpret_cast<XenosFunction>(current->vk_.vkGetInstanceProcAddr);
    VkDeviceCreateInfo info = *asked;
    XenosDeviceRequest *request = nullptr;
    if (xenos_device_request_create(loader, current->instance_->instance(), physical, 0, &info, &request) != XENOS_STATUS_OK) {
        REXGPU_ERROR("xenos-vk: {}", xenos_last_error());
        return VK_ERROR_FEATURE_NOT_PRESENT;
    }
    VkResult result = current->vk_.vkCreateDevice(physical, &info, allocator, device);
    // The description lives only as long as this call.
    if (result == VK_SUCCESS && !current->make_display(physical, info, *device)) {
        REXGPU_ERROR("xenos-vk: {}", xenos_last_error());
        current->vk_.vkDestroyDevice(std::exchange(*device, VK_NULL_HANDLE), allocator);
        result = VK_ERROR_FEATURE_NOT_PRESENT;
    }
    xenos_device_request_destroy(request);
    return result;
}

void Provider::destroy_device(VkDevice device, const VkAllocationCallbacks *allocator) {
    xenos_display_destroy(std::exchange(current->display_, nullptr));
    current->vk_.vkDestroyDevice(device, allocator);
}

bool Provider::make_display(VkPhysicalDevice physical, const VkDeviceCreateInfo &info, VkDevice device) {
    // The SDK presents from the first family that can draw and compute.
    uint32_t count = 0;
    vk_.vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, nullptr);
    std::vector<VkQueueFamilyProperties> families(count);
    vk_.vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families.data());
    constexpr VkQueueFlags NEEDED = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
    const auto family = std::ranges::find(families, NEEDED, [](const auto &it) { return it.queueFlags & NEEDED; });
    queue_family_ = static_cast<uint32_t>(family - families.begin());
    VkQueue queue = VK_NULL_HANDLE;
    reinterpret_cast<PFN_vkGetDeviceQueue>(vk_.vkGetDeviceProcAddr(device, "vkGetDeviceQueue"))(device, queue_family_, 0, &queue);

    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                        .apiVersion = std::min(instance_->api_version(), VulkanDevice::kHighestUsedApiMinorVersion)};
    const VkInstanceCreateInfo instance{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
    const XenosHostDevice host{
        .size = sizeof host,
        .instance = instance_->instance(),
        .instance_info = &instance,
        .physical_device = physical,
        .device = device,
        .device_info = &info,
        .queue = queue,
        .queue_family = queue_family_,
        .user = this,
        .lock_queue = [](void *self) { static_cast<Provider *>(self)->queue_mutex().lock(); },
        .unlock_queue = [](void *self) { static_cast<Provider *>(self)->queue_mutex().unlock(); }};
    const XenosDisplayInfo display{.size = sizeof display,
                                   .get_instance_proc_addr = reinterpret_cast<XenosFunction>(vk_.vkGetInstanceProcAddr),
                                   .host_device = &host};
    return xenos_display_create(&display, &display_) == XENOS_STATUS_OK;
}

// While the SDK is making or destroying its device, nobody else has the queue.
std::recursive_mutex &Provider::queue_mutex() {
    return device_ ? device_->queue_families()[queue_family_].queues[0]->mutex : unshared_mutex_;
}

std::unique_ptr<rex::ui::Presenter> Provider::CreatePresenter(rex::ui::Presenter::HostGpuLossCallback on_loss) {
    return VulkanPresenter::Create(std::move(on_loss), device_.get(), samplers_.get());
}

std::unique_ptr<rex::ui::ImmediateDrawer> Provider::CreateImmediateDrawer() {
    return VulkanImmediateDrawer::Create(device_.get(), samplers_.get());
}

} // namespace xenos_vk
