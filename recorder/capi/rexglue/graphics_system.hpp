// xenos-vk as a ReXGlue project's GPU. docs/rexglue.md says how to switch to it.
#pragma once

#include <rex/graphics/graphics_system.h>

#include <map>
#include <memory>
#include <string>

#include "frame_copier.hpp"
#include "frame_thread.hpp"
#include "interrupt_thread.hpp"
#include "xenos.h"

namespace xenos_vk {

// The SDK's kernel and application cast their graphics system to this base class. It has no command
// processor here, so use the backend in place of the base's Pause, Save, ClearCaches and tracing.
class GraphicsSystem final : public rex::graphics::GraphicsSystem {
public:
    // Keys and values as docs/settings.md lists them.
    explicit GraphicsSystem(std::map<std::string, std::string> settings = {});
    ~GraphicsSystem() override;

    // Null until the runtime has been set up.
    const XenosBackend *backend() const { return gpu_; }

    std::string name() const override { return "xenos-vk"; }
    rex::X_STATUS SetupGuestGpu(rex::runtime::FunctionDispatcher *dispatcher, rex::system::KernelState *kernel) override;
    void Shutdown() override;
    void InitializeRingBuffer(uint32_t address, uint32_t size_log2) override;
    void EnableReadPointerWriteBack(uint32_t address, uint32_t block_size_log2) override;
    void ClearCaches() override { InvalidateGpuMemory(); }
    void InvalidateGpuMemory() override;

protected:
    void CreateProvider(bool with_presentation) override;
    std::unique_ptr<rex::graphics::CommandProcessor> CreateCommandProcessor() override;

private:
    const XenosDisplay *display() const;
    bool create_backend();
    void connect_memory();
    bool start_interrupts(double refresh_rate);
    void show(const XenosFrame &frame);

    std::map<std::string, std::string> settings_;
    XenosBackend *gpu_ = nullptr;
    void *write_callback_ = nullptr;
    bool has_cache_ = false;
    InterruptThread interrupts_;
    rex::system::object_ref<rex::system::XHostThread> interrupt_thread_;
    std::unique_ptr<FrameCopier> copier_;
    std::unique_ptr<FrameThread> frames_;
};

} // namespace xenos_vk
