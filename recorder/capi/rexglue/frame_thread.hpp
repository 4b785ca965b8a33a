// Takes a display's frames to a thread that may wait for a presenter. It does not depend on the SDK.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "xenos.h"

namespace xenos_vk {

class FrameThread {
public:
    // `show` gets the newest frame, and returns once the GPU has finished reading it.
    FrameThread(const XenosDisplay *display, std::function<void(const XenosFrame &)> show)
        : display_(display), show_(std::move(show)), thread_([this] { run(); }) {
        xenos_display_set_frame_callback(
            display, [](void *self, const XenosFrame *frame) { static_cast<FrameThread *>(self)->offer(*frame); }, this);
    }

    FrameThread(const FrameThread &) = delete;
    FrameThread &operator=(const FrameThread &) = delete;

    // Shows a frame that is still waiting.
    ~FrameThread() {
        xenos_display_set_frame_callback(display_, nullptr, nullptr);
        {
            const std::lock_guard lock(mutex_);
            is_stopped_ = true;
        }
        changed_.notify_one();
        thread_.join();
    }

private:
    void offer(const XenosFrame &frame) {
        const std::lock_guard lock(mutex_);
        if (const auto skipped = std::exchange(newest_, frame)) xenos_display_release_frame(display_, skipped->id);
        changed_.notify_one();
    }

    std::optional<XenosFrame> take() {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [this] { return newest_ || is_stopped_; });
        return std::exchange(newest_, std::nullopt);
    }

    void run() {
        while (const auto frame = take()) {
            show_(*frame);
            xenos_display_release_frame(display_, frame->id);
        }
    }

    const XenosDisplay *display_;
    std::function<void(const XenosFrame &)> show_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::optional<XenosFrame> newest_;
    bool is_stopped_ = false;
    std::thread thread_;
};

} // namespace xenos_vk
