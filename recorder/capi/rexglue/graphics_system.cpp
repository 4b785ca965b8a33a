#include "graphics_system.hpp"

#include <rex/cvar.h>
#include <rex/graphics/command_processor.h>
#include <rex/kernel/xboxkrnl/video.h>
#include <rex/logging.h>
#include <rex/runtime.h>
#include <rex/system/kernel_state.h>
#include <rex/system/user_module.h>
#include <rex/ui/vulkan/presenter.h>

#include <algorithm>
#include <utility>

#include "provider.hpp"
#include "write_reports.hpp"

namespace xenos_vk {

using rex::X_STATUS;

namespace {

constexpr uint32_t MMIO_BASE = 0x7FC80000, MMIO_MASK = 0xFFFF0000, MMIO_SIZE = 0xFFFF;
constexpr uint32_t INTERRUPT_STACK_BYTES = 128 << 10;
constexpr uint32_t STREAM_INTERRUPT = 1;

bool succeeded(XenosStatus status) {
    if (status != XENOS_STATUS_OK) REXGPU_ERROR("xenos-vk: {}", xenos_last_error());
    return status == XENOS_STATUS_OK;
}

GraphicsSystem &from(void *user) { return *static_cast<GraphicsSystem *>(user); }

} // namespace

GraphicsSystem::GraphicsSystem(std::map<std::string, std::string> settings) : settings_(std::move(settings)) {}

GraphicsSystem::~GraphicsSystem() { GraphicsSystem::Shutdown(); }

void GraphicsSystem::CreateProvider(bool with_presentation) { provider_ = Provider::create(with_presentation); }

std::unique_ptr<rex::graphics::CommandProcessor> GraphicsSystem::CreateCommandProcessor() { return nullptr; }

const XenosDisplay *GraphicsSystem::display() const { return static_cast<const Provider &>(*provider_).display(); }

X_STATUS GraphicsSystem::SetupGuestGpu(rex::runtime::FunctionDispatcher *dispatcher, rex::system::KernelState *kernel) {
    memory_ = dispatcher->memory();
    function_dispatcher_ = dispatcher;
    kernel_state_ = kernel;
    // The SDK's shader storage calls into its own command processor.
    rex::cvar::SetFlagByName("store_shaders", "false");
    rex::system::X_VIDEO_MODE mode{};
    rex::kernel::xboxkrnl::VdQueryVideoMode(&mode);
    settings_.try_emplace("display_size", fmt::format("{}x{}", uint32_t(mode.display_width), uint32_t(mode.display_height)));

    if (!provider_) CreateProvider(false);
    if (!provider_ || !create_backend()) return X_STATUS_UNSUCCESSFUL;
    connect_memory();
    if (presenter()) {
        copier_ = FrameCopier::create(display());
        if (!copier_) return X_STATUS_UNSUCCESSFUL;
        frames_ = std::make_unique<FrameThread>(display(), [this](const XenosFrame &frame) { show(frame); });
    }
    return start_interrupts(float(mode.refresh_rate)) ? X_STATUS_SUCCESS : X_STATUS_UNSUCCESSFUL;
}

bool GraphicsSystem::create_backend() {
    XenosSettings *made = nullptr;
    if (!succeeded(xenos_settings_create(&made))) return false;
    const std::unique_ptr<XenosSettings, decltype(&xenos_settings_destroy)> settings(made, xenos_settings_destroy);
    const auto set = [&](const auto &it) { return succeeded(xenos_settings_set(made, it.first.c_str(), it.second.c_str())); };
    if (!std::ranges::all_of(settings_, set)) return false;

    const XenosHost host{
        .size = sizeof host,
        .user = this,
        // Guest code runs only on the SDK's threads. The vertical blank comes from one already.
        .interrupt = [](void *user, uint32_t source, uint32_t cpu) {
            source == STREAM_INTERRUPT ? from(user).interrupts_.raise(cpu) : from(user).DispatchInterruptCallback(source, cpu);
        },
        .watch = [](void *user, uint32_t address, uint32_t length) {
            from(user).memory_->EnablePhysicalMemoryAccessCallbacks(address, length, true, false);
        },
        .failed = [](void *user, XenosStatus, const char *message) {
            REXGPU_ERROR("xenos-vk: {}", message);
            from(user).OnHostGpuLossFromAnyThread(true);
        },
        .log = [](void *, XenosLogLevel, const char *message) { REXGPU_WARN("xenos-vk: {}", message); }};
    const auto &root = kernel_state_->emulator()->cache_root();
    const auto cache = (root / "xenos-vk").u8string();
    // The SDK never protects this view.
    const XenosCreateInfo info{.size = sizeof info,
                               .memory = memory_->physical_membase(),
                               .host = &host,
                               .settings = made,
                               .cache_dir = root.empty() ? nullptr : reinterpret_cast<const char *>(cache.c_str()),
                               .display = display()};
    return succeeded(xenos_create(&info, &gpu_));
}

void GraphicsSystem::connect_memory() {
    // The SDK invalidates and then unprotects under the lock that its watches take, which is safe.
    write_callback_ = memory_->RegisterPhysicalMemoryInvalidationCallback(
        [](void *user, uint32_t start, uint32_t length, bool is_exact) { return report_write(from(user).gpu_, start, length, is_exact); },
        this);
    memory_->AddVirtualMappedRange(
        MMIO_BASE, MMIO_MASK, MMIO_SIZE, this,
        [](void *, void *user, uint32_t address) {
            uint32_t value = 0;
            xenos_read_register(from(user).gpu_, (address & MMIO_SIZE) / 4, &value);
            return value;
        },
        [](void *, void *user, uint32_t address, uint32_t value) {
            xenos_write_register(from(user).gpu_, (address & MMIO_SIZE) / 4, value);
        });
}

bool GraphicsSystem::start_interrupts(double refresh_rate) {
    const std::chrono::duration<double> interval(1 / std::max(refresh_rate, 1.0));
    const auto body = [this, interval] {
        interrupts_.run(std::chrono::duration_cast<InterruptThread::Clock::duration>(interval), [this] { xenos_vblank(gpu_); },
                        [this](uint32_t cpu) { DispatchInterruptCallback(STREAM_INTERRUPT, cpu); });
        return 0;
    };
    rex::system::object_ref thread(new rex::system::XHostThread(kernel_state_, INTERRUPT_STACK_BYTES, 0, body));
    thread->set_name("GPU interrupts");
    if (XFAILED(thread->Create())) return false;
    interrupt_thread_ = std::move(thread);
    return true;
}

void GraphicsSystem::show(const XenosFrame &frame) {
    using Context = rex::ui::vulkan::VulkanPresenter::VulkanGuestOutputRefreshContext;
    presenter()->RefreshGuestOutput(frame.width, frame.height, frame.aspect[0], frame.aspect[1], [&](auto &context) {
        const auto &target = static_cast<const Context &>(context);
        context.SetIs8bpc(true);
        return copier_->submit(frame, target.image(), target.image_view());
    });
    copier_->wait();
}

void GraphicsSystem::InitializeRingBuffer(uint32_t address, uint32_t size_log2) {
    // The title is known by now. Its stored pipelines are built while it loads.
    if (!kernel_state_->emulator()->cache_root().empty() && !std::exchange(has_cache_, true))
        succeeded(xenos_open_cache(gpu_, kernel_state_->GetExecutableModule() ? kernel_state_->title_id() : 0, nullptr));
    succeeded(xenos_set_ring(gpu_, address, size_log2));
}

void GraphicsSystem::EnableReadPointerWriteBack(uint32_t address, uint32_t block_size_log2) {
    succeeded(xenos_enable_read_pointer_write_back(gpu_, address, block_size_log2));
}

void GraphicsSystem::InvalidateGpuMemory() { xenos_invalidate(gpu_, 0, XENOS_MEMORY_SIZE); }

void GraphicsSystem::Shutdown() {
    interrupts_.stop();
    if (interrupt_thread_) interrupt_thread_->Wait(0, 0, 0, nullptr);
    interrupt_thread_.reset();
    frames_.reset();
    copier_.reset();
    if (write_callback_) memory_->UnregisterPhysicalMemoryInvalidationCallback(std::exchange(write_callback_, nullptr));
    xenos_destroy(std::exchange(gpu_, nullptr));
    rex::graphics::GraphicsSystem::Shutdown();
}

} // namespace xenos_vk
