// The host's own Vulkan, and the display through which it lends that to xenos-vk.
#pragma once

#include <GLFW/glfw3.h>

#include <mutex>
#include <vector>

#include "check.hpp"

struct Device {
    VkInstance instance{};
    VkSurfaceKHR surface{};
    VkPhysicalDevice physical{};
    uint32_t family = 0;
    VkDevice device{};
    VkQueue queue{};
    // Whoever uses the queue holds it, on either side.
    std::mutex queue_mutex;
    XenosDisplay *display = nullptr;

    explicit Device(GLFWwindow *window) {
        const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                            .apiVersion = VK_API_VERSION_1_3};
        const char *const validation = "VK_LAYER_KHRONOS_validation";
        VkInstanceCreateInfo instance_info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                           .pApplicationInfo = &application,
                                           .enabledLayerCount = std::getenv("XENOS_VALIDATE") ? 1u : 0u,
                                           .ppEnabledLayerNames = &validation};
        instance_info.ppEnabledExtensionNames =
            glfwGetRequiredInstanceExtensions(&instance_info.enabledExtensionCount);
        check(vkCreateInstance(&instance_info, nullptr, &instance));
        check(glfwCreateWindowSurface(instance, window, nullptr, &surface));
        choose_queue_family();

        // The host describes the device that it wants, and xenos-vk adds what it wants.
        const float priority = 1;
        const VkDeviceQueueCreateInfo queue_info{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                                 .queueFamilyIndex = family,
                                                 .queueCount = 1,
                                                 .pQueuePriorities = &priority};
        const char *const swapchain = VK_KHR_SWAPCHAIN_EXTENSION_NAME;
        VkDeviceCreateInfo device_info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                       .queueCreateInfoCount = 1,
                                       .pQueueCreateInfos = &queue_info,
                                       .enabledExtensionCount = 1,
                                       .ppEnabledExtensionNames = &swapchain};
        const auto loader = reinterpret_cast<XenosFunction>(vkGetInstanceProcAddr);
        XenosDeviceRequest *request;
        check(xenos_device_request_create(loader, instance, physical, 0, &device_info, &request));
        check(vkCreateDevice(physical, &device_info, nullptr, &device));
        vkGetDeviceQueue(device, family, 0, &queue);

        const XenosHostDevice lent{
            .size = sizeof lent,
            .instance = instance,
            .instance_info = &instance_info,
            .physical_device = physical,
            .device = device,
            .device_info = &device_info,
            .queue = queue,
            .queue_family = family,
            .user = &queue_mutex,
            .lock_queue = [](void *mutex) { static_cast<std::mutex *>(mutex)->lock(); },
            .unlock_queue = [](void *mutex) { static_cast<std::mutex *>(mutex)->unlock(); }};
        const XenosDisplayInfo info{.size = sizeof info, .get_instance_proc_addr = loader, .host_device = &lent};
        check(xenos_display_create(&info, &display));
        xenos_device_request_destroy(request);
    }

    ~Device() {
        xenos_display_destroy(display);
        vkDestroyDevice(device, nullptr);
        vkDestroySurfaceKHR(instance, surface, nullptr);
        vkDestroyInstance(instance, nullptr);
    }

    void wait_idle() {
        const std::lock_guard lock(queue_mutex);
        check(vkQueueWaitIdle(queue));
    }

private:
    void choose_queue_family() {
        uint32_t count = 0;
        check(vkEnumeratePhysicalDevices(instance, &count, nullptr));
        std::vector<VkPhysicalDevice> devices(count);
        check(vkEnumeratePhysicalDevices(instance, &count, devices.data()));
        for (VkPhysicalDevice candidate : devices) {
            physical = candidate;
            vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, nullptr);
            std::vector<VkQueueFamilyProperties> families(count);
            vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families.data());
            for (family = 0; family < count; family++) {
                const VkQueueFlags work = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
                VkBool32 presents = VK_FALSE;
                check(vkGetPhysicalDeviceSurfaceSupportKHR(physical, family, surface, &presents));
                if (presents && (families[family].queueFlags & work) == work) return;
            }
        }
        fail("no Vulkan device can draw in the window");
    }
};
