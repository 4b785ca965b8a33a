// Runs a guest's interrupts on one thread of the host's choosing. It does not depend on the SDK.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>

namespace xenos_vk {

class InterruptThread {
public:
    using Clock = std::chrono::steady_clock;

    // The thread's body, until stop(). It calls `vblank` once an interval, and drops those that it
    // is too late for: a burst of them would make the guest's clock jump.
    void run(Clock::duration interval, const std::function<void()> &vblank,
             const std::function<void(uint32_t cpu)> &stream_interrupt) {
        auto next_vblank = Clock::now() + interval;
        std::unique_lock lock(mutex_);
        while (!is_stopped_) {
            if (const auto now = Clock::now(); now >= next_vblank) {
                next_vblank += interval * (1 + (now - next_vblank) / interval);
                lock.unlock();
                vblank();
                lock.lock();
            }
            if (const auto cpu = raised_) {
                lock.unlock();
                stream_interrupt(*cpu);
                lock.lock();
                raised_.reset();
                changed_.notify_all();
            }
            changed_.wait_until(lock, next_vblank, [this] { return raised_ || is_stopped_; });
        }
    }

    // Returns when the handler has run, so that the guest sees no later fence before that.
    void raise(uint32_t cpu) {
        std::unique_lock lock(mutex_);
        raised_ = cpu;
        changed_.notify_all();
        changed_.wait(lock, [this] { return !raised_ || is_stopped_; });
    }

    // Ends run(), and every raise() from now on.
    void stop() {
        const std::lock_guard lock(mutex_);
        is_stopped_ = true;
        changed_.notify_all();
    }

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    std::optional<uint32_t> raised_;
    bool is_stopped_ = false;
};

} // namespace xenos_vk
