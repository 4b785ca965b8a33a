// A stand-in for a title: its CPU paints a 960x720 front buffer that is meant for a 16:9 display.
// ../host.c has a guest that draws, and the write watches that a real one needs.
#pragma once

#include <atomic>
#include <chrono>
#include <cmath>
#include <memory>
#include <thread>

#include "check.hpp"

class Guest {
    static constexpr uint32_t WIDTH = 960, HEIGHT = 720, PITCH = 1024;
    static constexpr uint32_t RING = 0x1000, RING_SIZE_LOG2 = 9, RING_WORDS = 2 << RING_SIZE_LOG2, FRONT = 0x10000;

    std::unique_ptr<uint8_t, decltype(&std::free)> memory{static_cast<uint8_t *>(std::calloc(1, XENOS_MEMORY_SIZE)),
                                                          std::free};
    XenosBackend *gpu = nullptr;
    std::atomic<uint32_t> completed = 0;
    std::jthread thread;

    // An orange ball that bounces on blue. It is round only when the frame has the display's shape.
    void paint(uint32_t frame) {
        const float ball = 440 - 240 * std::abs(std::sin(static_cast<float>(frame) / 20));
        for (uint32_t y = 0; y < HEIGHT; y++) {
            auto *row = reinterpret_cast<uint32_t *>(memory.get() + FRONT) + y * PITCH;
            for (uint32_t x = 0; x < WIDTH; x++) {
                const float across = (static_cast<float>(x) - 600) * 4 / 3, down = static_cast<float>(y) - ball;
                const bool is_ball = across * across + down * down < 160 * 160;
                row[x] = is_ball ? 0xFF2080FF : y < 600 ? 0xFF804020 : 0xFF306030;
            }
        }
        check(xenos_invalidate(gpu, FRONT, 4 * PITCH * HEIGHT));
    }

    void run(const std::stop_token &stop) {
        using namespace std::chrono_literals;
        // A linear 2D texture of 8_8_8_8.
        const uint32_t front[6] = {PITCH / 32 << 22 | 2, FRONT | 6, (HEIGHT - 1) << 13 | (WIDTH - 1), 0xD10, 0, 1 << 9};
        check(xenos_set_ring(gpu, RING, RING_SIZE_LOG2));
        for (uint32_t frame = 0, pointer = 0; !stop.stop_requested(); std::this_thread::sleep_for(16ms)) {
            check(xenos_check(gpu));
            if (completed < frame) continue;
            paint(frame++);
            check(xenos_write_swap(memory.get() + RING + 4 * pointer, front, WIDTH, HEIGHT));
            pointer = (pointer + XENOS_SWAP_BYTES / 4) % RING_WORDS;
            check(xenos_write_register(gpu, XENOS_WRITE_POINTER, pointer));
        }
    }

public:
    Guest(const XenosDisplay *display, const XenosSettings *settings) {
        const XenosHost host{
            .size = sizeof host,
            .user = this,
            .frame_completed = [](void *self, const XenosFrameStats *) { static_cast<Guest *>(self)->completed++; },
            .log = [](void *, XenosLogLevel, const char *message) { fail(message); }};
        const XenosCreateInfo info{
            .size = sizeof info, .memory = memory.get(), .host = &host, .settings = settings, .display = display};
        check(xenos_create(&info, &gpu));
        thread = std::jthread([this](const std::stop_token &stop) { run(stop); });
    }

    ~Guest() {
        thread = {};
        xenos_destroy(gpu);
    }

    void apply(const XenosSettings *settings) { check(xenos_apply_settings(gpu, settings)); }
};
