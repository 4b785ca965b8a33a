// Takes the guest's frames from xenos-vk, and gives each back when the host's GPU work is done with it.
#pragma once

#include <mutex>
#include <utility>

#include "check.hpp"

class Frames {
    XenosDisplay *display;
    std::mutex mutex;
    // The newest that has come, and the one that is being shown. An id of zero is none.
    XenosFrame waiting{}, shown{};

    void release(const XenosFrame &frame) {
        if (frame.id) check(xenos_display_release_frame(display, frame.id));
    }

    // On a thread of xenos-vk's. A frame that was never shown can go back at once.
    static void on_frame(void *user, const XenosFrame *frame) {
        Frames &self = *static_cast<Frames *>(user);
        const std::lock_guard lock(self.mutex);
        self.release(std::exchange(self.waiting, *frame));
    }

public:
    explicit Frames(XenosDisplay *source) : display(source) {
        check(xenos_display_set_frame_callback(display, on_frame, this));
    }

    // Destroying the display frees whatever is still held.
    ~Frames() { check(xenos_display_set_frame_callback(display, nullptr, nullptr)); }

    // The frame to show, if there has been one. The GPU must have finished with the last.
    const XenosFrame *next() {
        const std::lock_guard lock(mutex);
        if (waiting.id) release(std::exchange(shown, std::exchange(waiting, {})));
        return shown.id ? &shown : nullptr;
    }
};
