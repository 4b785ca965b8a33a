// The adapter's parts that do not depend on the SDK, under a guest that shows a linear front buffer.

#include <arpa/inet.h>
#include <vulkan/vulkan.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

#include "frame_copier.hpp"
#include "frame_thread.hpp"
#include "interrupt_thread.hpp"
#include "write_reports.hpp"

namespace {

constexpr uint32_t RING = 0x10000, RING_SIZE_LOG2 = 10, FENCE = 0x20000, FRONT = 0x30000, SIDE = 64, FRAMES = 3;

void require(bool holds, const char *what) {
    if (holds) return;
    std::fprintf(stderr, "adapter test: %s (%s)\n", what, xenos_last_error());
    std::exit(1);
}

#define REQUIRE(condition) require(condition, #condition)

// What stands in for the presenter's image: a linear one that the CPU can read.
struct Target {
    VkDevice device;
    VkImage image = VK_NULL_HANDLE;
    VkImageView view = VK_NULL_HANDLE;
    VkDeviceMemory memory = VK_NULL_HANDLE;
    void *texels = nullptr;

    explicit Target(const XenosVulkan &vulkan) : device(static_cast<VkDevice>(vulkan.device)) {
        const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                     .imageType = VK_IMAGE_TYPE_2D,
                                     .format = VK_FORMAT_A2B10G10R10_UNORM_PACK32,
                                     .extent = {SIDE, SIDE, 1},
                                     .mipLevels = 1,
                                     .arrayLayers = 1,
                                     .samples = VK_SAMPLE_COUNT_1_BIT,
                                     .tiling = VK_IMAGE_TILING_LINEAR,
                                     .usage = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_SAMPLED_BIT};
        REQUIRE(vkCreateImage(device, &info, nullptr, &image) == VK_SUCCESS);
        VkMemoryRequirements needs;
        vkGetImageMemoryRequirements(device, image, &needs);
        // The test runs on lavapipe, whose only type of memory is the CPU's.
        const VkMemoryAllocateInfo allocation{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size};
        const VkImageViewCreateInfo whole{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                          .image = image,
                                          .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                          .format = info.format,
                                          .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
        REQUIRE(vkAllocateMemory(device, &allocation, nullptr, &memory) == VK_SUCCESS);
        REQUIRE(vkBindImageMemory(device, image, memory, 0) == VK_SUCCESS);
        REQUIRE(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &texels) == VK_SUCCESS);
        REQUIRE(vkCreateImageView(device, &whole, nullptr, &view) == VK_SUCCESS);
    }

    Target(const Target &) = delete;
    Target &operator=(const Target &) = delete;

    ~Target() {
        vkDestroyImageView(device, view, nullptr);
        vkDestroyImage(device, image, nullptr);
        vkFreeMemory(device, memory, nullptr);
    }
};

xenos_vk::InterruptThread interrupts;
std::atomic_uint vblanks, stream_interrupts, shown_texel;

template <typename Done> void wait_until(const XenosBackend *gpu, Done done) {
    for (; !done(); std::this_thread::sleep_for(std::chrono::milliseconds(1))) REQUIRE(xenos_check(gpu) == XENOS_STATUS_OK);
}

void run_guest(const XenosBackend *gpu, uint32_t *memory) {
    uint32_t write_pointer = 0;
    REQUIRE(xenos_set_ring(gpu, RING, RING_SIZE_LOG2) == XENOS_STATUS_OK);
    for (uint32_t frame = 0; frame < FRAMES; frame++) {
        // Red, green and then blue.
        for (uint32_t at = FRONT, end = at + 4 * SIDE * SIDE; at < end;) {
            const auto [start, length] = xenos_vk::report_write(gpu, at, 4096, false);
            REQUIRE(start <= at && at < start + length);
            for (; at < std::min(end, start + length); at += 4) memory[at / 4] = 0xFFu << 8 * frame;
        }
        const uint32_t front[6] = {SIDE / 32 << 22 | 2, FRONT | 6, (SIDE - 1) << 13 | (SIDE - 1), 0xA88 << 1, 0, 1 << 9};
        xenos_write_swap(reinterpret_cast<uint8_t *>(&memory[RING / 4 + write_pointer]), front, SIDE, SIDE);
        write_pointer += XENOS_SWAP_BYTES / 4;
        // An interrupt for CPU 3, and a fence.
        for (const uint32_t word : {0xC0005400u, 1u << 3, 0xC0025800u, 4u, FENCE | 2, frame + 1})
            memory[RING / 4 + write_pointer++] = htonl(word);
        xenos_write_register(gpu, XENOS_WRITE_POINTER, write_pointer);

        wait_until(gpu, [&] { return ntohl(std::atomic_ref(memory[FENCE / 4]).load()) > frame; });
        REQUIRE(stream_interrupts == frame + 1);
        wait_until(gpu, [&, seen = vblanks.load()] { return shown_texel == (3u << 30 | 1023u << 10 * frame) && vblanks > seen; });
    }
}

} // namespace

int main() {
    const XenosHost host{.size = sizeof host,
                         .interrupt = [](void *, uint32_t source, uint32_t cpu) { source ? interrupts.raise(cpu) : void(vblanks++); },
                         .log = [](void *, XenosLogLevel, const char *message) { require(false, message); }};
    const size_t flags = std::getenv("XENOS_VALIDATE") ? XENOS_CREATE_VALIDATE : 0;
    const XenosDisplayInfo display_info{.size = sizeof display_info, .host = &host, .flags = flags};
    XenosDisplay *display = nullptr;
    XenosVulkan vulkan{.size = sizeof vulkan};
    REQUIRE(xenos_display_create(&display_info, &display) == XENOS_STATUS_OK);
    REQUIRE(xenos_display_vulkan(display, &vulkan) == XENOS_STATUS_OK);
    auto *memory = static_cast<uint32_t *>(std::calloc(XENOS_MEMORY_SIZE, 1));
    const XenosCreateInfo info{.size = sizeof info, .memory = memory, .host = &host, .display = display};
    XenosBackend *gpu = nullptr;
    REQUIRE(xenos_create(&info, &gpu) == XENOS_STATUS_OK);
    {
        const Target target(vulkan);
        const auto copier = xenos_vk::FrameCopier::create(display);
        REQUIRE(copier != nullptr);
        const xenos_vk::FrameThread frames(display, [&](const XenosFrame &frame) {
            REQUIRE(copier->submit(frame, target.image, target.view));
            copier->wait();
            shown_texel = *static_cast<const uint32_t *>(target.texels);
        });
        const std::jthread guest_code([gpu] {
            interrupts.run(std::chrono::milliseconds(5), [gpu] { xenos_vblank(gpu); },
                           [](uint32_t cpu) { stream_interrupts += cpu == 3; });
        });
        run_guest(gpu, memory);
        interrupts.stop();
    }
    xenos_destroy(gpu);
    xenos_display_destroy(display);
    std::free(memory);
    std::puts("the adapter's frames, interrupts and write reports are right");
}
