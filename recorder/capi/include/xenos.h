// xenos-vk: the Xbox 360's GPU on Vulkan. docs/embedding.md walks through this interface.
//
// Errors.   A function that can fail returns a XenosStatus, and xenos_last_error() has the message.
//           It leaves its outputs alone then. A null pointer is an error, unless a comment allows it.
// Structs.  Zero each one, and set `size` to its sizeof. A program built with an older or newer
//           header then works, unless it sets a field that this library does not know.
// Strings.  UTF-8, ended by a zero. Nothing that a pointer argument points to is kept after the call,
//           except guest memory, windows, Vulkan objects and `user`.
// Threads.  "Any thread" never blocks, and may be called from inside a callback. "Host threads"
//           waits for the backend's threads, so any thread may call it, but not from a callback.
//           Callbacks must return: no exception or longjmp may leave one.

#ifndef XENOS_H
#define XENOS_H

// Made by cbindgen: edit the Rust source, and run `tools/check-hosts.sh write_header`.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The bytes of the guest's physical memory: 512 MiB.
#define XENOS_MEMORY_SIZE 536870912

// A flag of XenosCreateInfo and XenosDisplayInfo: a window can be attached.
#define XENOS_CREATE_WINDOW 1

// A flag of both: run under the Vulkan validation layer, or pass on what a host's own reports.
#define XENOS_CREATE_VALIDATE 2

// A host that holds this many frames gets no more until it releases one.
#define XENOS_MAX_HELD_FRAMES 8

// The register that holds the ring's write pointer, in words.
#define XENOS_WRITE_POINTER 453

// The bytes that xenos_write_swap() fills.
#define XENOS_SWAP_BYTES 256

// Draw it.
#define XENOS_DRAW_ACTION_DRAW 0

// Leave it out.
#define XENOS_DRAW_ACTION_SKIP 1

// Draw it, and call `after_pass` when its pass ends.
#define XENOS_DRAW_ACTION_DRAW_AND_HOOK_PASS 2

// The version of this header.
#define XENOS_VERSION_MAJOR 0

// Its second number.
#define XENOS_VERSION_MINOR 1

// Its third number.
#define XENOS_VERSION_PATCH 0

// A window system: `display` is the HINSTANCE, and `handle` the HWND.
#define XENOS_WINDOW_WIN32 1

// A window system: `display` is the Display, and `handle` the Window.
#define XENOS_WINDOW_XLIB 2

// A window system: `display` is the xcb_connection_t, and `handle` the xcb_window_t.
#define XENOS_WINDOW_XCB 3

// A window system: `display` is the wl_display, and `handle` points to the wl_surface.
#define XENOS_WINDOW_WAYLAND 4

// A window system: Metal on macOS. `handle` points to an NSView, which gets a CAMetalLayer.
#define XENOS_WINDOW_APPKIT 5

// A window system: Metal on iOS. `handle` points to a UIView, which gets a CAMetalLayer.
#define XENOS_WINDOW_UIKIT 6

// A window system: `handle` points to the ANativeWindow.
#define XENOS_WINDOW_ANDROID 7

// How many frames of an overlay can be on their way at once.
#define XENOS_OVERLAY_SLOTS 3

// What a Vulkan device is. Later versions may add kinds.
enum XenosDeviceKind
#ifdef __cplusplus
  : uint32_t
#endif // __cplusplus
 {
    // Anything else, such as a virtual GPU.
    XENOS_DEVICE_KIND_OTHER = 0,
    // A GPU that shares the CPU's memory.
    XENOS_DEVICE_KIND_INTEGRATED = 1,
    // A GPU with its own.
    XENOS_DEVICE_KIND_DISCRETE = 2,
    // A driver that draws on the CPU.
    XENOS_DEVICE_KIND_CPU = 3,
};
#ifndef __cplusplus
typedef uint32_t XenosDeviceKind;
#endif // __cplusplus

// What a line of the log is about. Later versions may add levels.
enum XenosLogLevel
#ifdef __cplusplus
  : uint32_t
#endif // __cplusplus
 {
    // Something was skipped, mostly because the guest got it wrong. Repeats are only counted.
    XENOS_LOG_LEVEL_WARNING = 0,
    // A message of the Vulkan validation layer, which is a bug in this library.
    XENOS_LOG_LEVEL_VALIDATION = 1,
};
#ifndef __cplusplus
typedef uint32_t XenosLogLevel;
#endif // __cplusplus

// How a call went. Later versions may add failures.
enum XenosStatus
#ifdef __cplusplus
  : uint32_t
#endif // __cplusplus
 {
    // It succeeded.
    XENOS_STATUS_OK = 0,
    // A file, setting or argument was refused, or a capture failed. The backend is as it was.
    XENOS_STATUS_INPUT = 1,
    // There is no usable driver, or a Vulkan call failed.
    XENOS_STATUS_VULKAN = 2,
    // The host or the device ran out of memory.
    XENOS_STATUS_OUT_OF_MEMORY = 3,
    // The device was lost. The backend must be created again.
    XENOS_STATUS_DEVICE_LOST = 4,
    // A bug in this library.
    XENOS_STATUS_INTERNAL = 5,
};
#ifndef __cplusplus
typedef uint32_t XenosStatus;
#endif // __cplusplus

// The kind of GPU work that has written guest memory. Later versions may add kinds.
enum XenosWriter
#ifdef __cplusplus
  : uint32_t
#endif // __cplusplus
 {
    // A copy from EDRAM.
    XENOS_WRITER_RESOLVE = 0,
    // A shader's memory export.
    XENOS_WRITER_EXPORT = 1,
};
#ifndef __cplusplus
typedef uint32_t XenosWriter;
#endif // __cplusplus

// The GPU of one guest.
typedef struct XenosBackend XenosBackend;

// How far a title's stored pipelines have been built. It may outlive its backend.
typedef struct XenosCacheProgress XenosCacheProgress;

// A capture in progress. It may outlive its backend.
typedef struct XenosCapture XenosCapture;

// Bytes that the library has allocated. They may outlive their backend.
typedef struct XenosData XenosData;

// What has been added to a host's VkDeviceCreateInfo.
typedef struct XenosDeviceRequest XenosDeviceRequest;

// A Vulkan device, and where frames go. It serves one backend at a time, and can exist before and
// between them.
typedef struct XenosDisplay XenosDisplay;

// The figures of one frame, valid during the callback that gets them.
typedef struct XenosFrameStats XenosFrameStats;

// How a backend renders. One thread at a time may change it.
typedef struct XenosSettings XenosSettings;

// The host's callbacks, of which any may be null. They come from the backend's own threads,
// several at once, until xenos_destroy() returns. Their strings are valid during the call.
typedef struct {
    // sizeof(XenosHost).
    size_t size;
    // The first argument of each callback.
    void *user;
    // One of the backend's threads has started. A host that runs guest code in `interrupt`
    // prepares the thread for that here. Those that build pipelines call only `log`, unannounced.
    void (*thread_started)(void *user, const char *name);
    // Runs the guest's interrupt handler on guest CPU 0 to 5. Source 0 is the vertical blank, on
    // the thread that called xenos_vblank(). Source 1 comes from the command stream, after every
    // earlier write to guest memory can be seen.
    void (*interrupt)(void *user, uint32_t source, uint32_t cpu);
    // Arms one-shot write protection on whole 4 KiB pages, unless xenos_watch_writes() does that.
    // When the guest next writes one, the host calls xenos_invalidate() and then lifts the
    // protection. It holds one lock over those two steps, and takes the same lock here.
    void (*watch)(void *user, uint32_t address, uint32_t length);
    // The GPU has finished a frame. Frames are reported in order.
    void (*frame_completed)(void *user, const XenosFrameStats *stats);
    // A frame has gone to the window, or has not been `shown`: there is no window, or it is
    // minimized, or newer frames came first.
    void (*presented)(void *user, bool shown);
    // The window has stopped working, and has been detached. Rendering goes on.
    void (*window_lost)(void *user, const char *message);
    // The backend has stopped, as when the device is lost. It is called once.
    void (*failed)(void *user, XenosStatus status, const char *message);
    // One line for the host's log.
    void (*log)(void *user, XenosLogLevel level, const char *message);
    // The command stream has written these bytes of physical memory: a fence, a query's counters,
    // or another packet's write. A guest thread can sleep on this instead of polling.
    void (*fence_written)(void *user, uint32_t address, uint32_t length);
    // Whether to copy these bytes to RAM. It is asked for each resolve and memory export that the
    // `readback` settings select.
    bool (*wants_readback)(void *user, XenosWriter writer, uint32_t address, uint32_t length);
} XenosHost;

// A function of any type, such as a vkGetInstanceProcAddr, after a cast. Its library must stay
// loaded as long as anything that is made with it.
typedef void (*XenosFunction)(void);

// What a backend is made from. Only `size` and `memory` must be set.
typedef struct {
    // sizeof(XenosCreateInfo).
    size_t size;
    // XENOS_MEMORY_SIZE bytes of big-endian physical memory, aligned to four, which the backend's
    // threads read and write until xenos_destroy() returns. A host that protects pages either
    // passes a second, unprotected view, or handles those threads' faults as it does the guest's.
    void *memory;
    // The callbacks.
    const XenosHost *host;
    // The settings, if not the defaults.
    const XenosSettings *settings;
    // A Vulkan device's index, or part of its name. Without one, the best GPU is taken.
    const char *device;
    // The folder that keeps each title's shaders and pipelines between runs.
    const char *cache_dir;
    // XENOS_CREATE_ flags.
    size_t flags;
    // A vkGetInstanceProcAddr, to use in place of the system's loader.
    XenosFunction get_instance_proc_addr;
    // The display to run on, in place of one of the backend's own. `device`, `flags` and
    // `get_instance_proc_addr` are then those that it was made with.
    const XenosDisplay *display;
} XenosCreateInfo;

// Takes one named number. The name is valid during the call.
typedef void (*XenosFigureCallback)(void *user, const char *name, uint64_t value);

// A device that the host has made, and destroys after the display and its backends.
typedef struct {
    // sizeof(XenosHostDevice).
    size_t size;
    // The VkInstance, for Vulkan 1.3 or later.
    void *instance;
    // The VkInstanceCreateInfo that it was made from, or one with the same version and extensions.
    const void *instance_info;
    // The VkPhysicalDevice.
    void *physical_device;
    // The VkDevice.
    void *device;
    // The VkDeviceCreateInfo that it was made from, or one with the same extensions and features.
    // Nothing is used that it leaves out.
    const void *device_info;
    // A VkQueue for graphics and compute.
    void *queue;
    // The queue's family.
    size_t queue_family;
    // The first argument of each callback.
    void *user;
    // Called before each use of the queue, on any thread. A host that leaves the queue alone needs
    // neither callback.
    void (*lock_queue)(void *user);
    // Called after it, on the same thread.
    void (*unlock_queue)(void *user);
} XenosHostDevice;

// What a display is made from. Only `size` must be set.
typedef struct {
    // sizeof(XenosDisplayInfo).
    size_t size;
    // The callbacks, of which it calls `thread_started`, `window_lost`, and `log` for validation.
    const XenosHost *host;
    // A Vulkan device's index, or part of its name. Without one, the best GPU is taken.
    const char *device;
    // XENOS_CREATE_ flags.
    size_t flags;
    // A vkGetInstanceProcAddr, to use in place of the system's loader.
    XenosFunction get_instance_proc_addr;
    // A device of the host's, to use in place of opening one.
    const XenosHostDevice *host_device;
} XenosDisplayInfo;

// A frame of the guest's, after the gamma ramp. Its image stays as it is until it is released.
typedef struct {
    // How many bytes of this struct the library has filled.
    size_t size;
    // What xenos_display_release_frame() takes. It is never zero, and never used again.
    uint64_t id;
    // The VkImage. It can be sampled, copied and blitted from, on any queue of the display's
    // family, and must be neither written nor put in another layout.
    uint64_t image;
    // A VkImageView of the image.
    uint64_t image_view;
    // A timeline VkSemaphore, for which work that reads the image must wait.
    uint64_t semaphore;
    // The semaphore's value when the image is complete. The work has already been submitted.
    uint64_t value;
    // The image's VkFormat: a UNORM one, whose values are already encoded for a display.
    int32_t format;
    // The image's VkImageLayout.
    int32_t layout;
    // The image's width.
    uint32_t width;
    // The image's height.
    uint32_t height;
    // The shape in which to show it, as a width and a height. Its pixels need not be square.
    uint32_t aspect[2];
} XenosFrame;

// Takes a frame. The struct is valid during the call, and what it names until it is released.
typedef void (*XenosFrameCallback)(void *user, const XenosFrame *frame);

// A mapping through which the guest writes physical memory. It is whole pages of the system's.
typedef struct {
    // Where its first byte is mapped.
    void *base;
    // That byte's physical address.
    uint32_t address;
    // How many bytes it has.
    uint32_t length;
} XenosMemoryView;

// What to do with a draw: a XENOS_DRAW_ACTION_ constant.
typedef uint32_t XenosDrawAction;

// A draw.
typedef struct {
    // How many bytes of this struct the library has filled.
    size_t size;
    // The XXH3-64 of every byte that the vertex shader was loaded from, as Xenia computes it.
    uint64_t vertex_shader;
    // The same for the pixel shader, or 0 if the draw has none.
    uint64_t pixel_shader;
    // The primitive type, as VGT_DRAW_INITIATOR numbers it.
    uint32_t primitive;
    // How many indices it has.
    uint32_t indices;
} XenosDrawInfo;

// A copy from EDRAM to guest memory.
typedef struct {
    // How many bytes of this struct the library has filled.
    size_t size;
    // The start of the physical memory that encloses its texels.
    uint32_t address;
    // The length of that.
    uint32_t length;
    // Its width in guest pixels.
    uint32_t width;
    // Its height.
    uint32_t height;
    // The texels' format, as a fetch constant numbers it.
    uint32_t format;
} XenosResolveInfo;

// An image that a pass has drawn to, or zeros.
typedef struct {
    // The VkImage.
    uint64_t image;
    // A VkImageView to attach.
    uint64_t image_view;
    // Its VkFormat.
    int32_t format;
    // Its samples in a pixel.
    uint32_t samples;
    // Its width, which includes the scale and may exceed the guest's target.
    uint32_t width;
    // Its height.
    uint32_t height;
} XenosPassImage;

// The end of a pass.
typedef struct {
    // How many bytes of this struct the library has filled.
    size_t size;
    // A VkCommandBuffer that is recording, outside any rendering, and must be left so. Anything may
    // be bound in it.
    void *command_buffer;
    // The colour targets. They are ready in COLOR_ATTACHMENT_OPTIMAL, and must be left so.
    XenosPassImage colors[4];
    // The depth target, likewise in DEPTH_STENCIL_ATTACHMENT_OPTIMAL.
    XenosPassImage depth;
    // The frame's number. The commands are complete when `frame_completed` reports it.
    uint64_t frame;
} XenosPassInfo;

// Callbacks that see each draw and resolve, of which any may be null. Their structs are valid during
// the call.
typedef struct {
    // sizeof(XenosObserver).
    size_t size;
    // The first argument of each callback.
    void *user;
    // A draw is about to be recorded.
    XenosDrawAction (*draw)(void *user, const XenosDrawInfo *draw);
    // A resolve has been recorded.
    void (*resolved)(void *user, const XenosResolveInfo *resolve);
    // Records the host's commands after a pass in which a draw asked for that. A pass ends when the
    // guest changes its targets, resolves or swaps. This comes later than `draw`, on another thread.
    void (*after_pass)(void *user, const XenosPassInfo *pass);
} XenosObserver;

// A setting, for a host's menu. Its strings are valid during the callback.
typedef struct {
    // How many bytes of this struct the library has filled.
    size_t size;
    // What xenos_settings_set() calls it.
    const char *key;
    // The values that it takes: "on|off", "1..4".
    const char *values;
    // Its value in the settings that are being listed.
    const char *value;
    // Its value in new settings.
    const char *default_value;
    // What it does.
    const char *meaning;
    // Whether xenos_apply_settings() can change it.
    bool is_live;
} XenosSettingInfo;

// A device extension or feature that a backend uses. Its strings are valid during the callback.
typedef struct {
    // How many bytes of this struct the library has filled.
    size_t size;
    // As the specification spells it: "VK_KHR_push_descriptor", "depthClamp".
    const char *name;
    // What a wish is for: "windows", or a capability as the setting `without` names it.
    const char *purpose;
    // Whether it is an extension, and not a feature.
    bool is_extension;
    // Whether a device that offers it must have it enabled. The others are only wished for.
    bool is_required;
} XenosRequirement;

// A Vulkan device, for a host's menu. Its strings are valid during the callback.
typedef struct {
    // How many bytes of this struct the library has filled.
    size_t size;
    // Its name.
    const char *name;
    // What it lacks if a backend cannot run on it, and otherwise null.
    const char *lacks;
    // What XenosCreateInfo.device calls it, as a decimal number.
    uint32_t index;
    // What it is.
    XenosDeviceKind kind;
} XenosDeviceDescription;

// A window of the host's.
typedef struct {
    // sizeof(XenosWindow).
    size_t size;
    // A XENOS_WINDOW_ constant, which says what the next two are.
    size_t system;
    // The connection to the window system, where it has one.
    void *display;
    // The window.
    size_t handle;
    // Its width in pixels.
    uint32_t width;
    // Its height in pixels.
    uint32_t height;
} XenosWindow;

// One image of the window, with the guest's picture in it if there is one.
typedef struct {
    // How many bytes of this struct the library has filled.
    size_t size;
    // A VkCommandBuffer that is recording, outside any rendering, and must be left so. None of the
    // guest's work shares it, so anything may be bound in it.
    void *command_buffer;
    // The VkImage. It is in COLOR_ATTACHMENT_OPTIMAL, and must be left so.
    uint64_t image;
    // A VkImageView of the image.
    uint64_t image_view;
    // The image's VkFormat: a UNORM one, which may change when a window is attached.
    int32_t format;
    // Less than XENOS_OVERLAY_SLOTS. The GPU has finished the last frame that had this slot.
    uint32_t slot;
    // The image's width.
    uint32_t width;
    // The image's height.
    uint32_t height;
    // The x, y, width and height of the picture in the image; zero while there is none.
    uint32_t picture[4];
} XenosOverlayFrame;

// Draws the host's own interface over the picture. It shows in the window, not in screenshots.
typedef struct {
    // sizeof(XenosOverlay).
    size_t size;
    // The first argument of each callback.
    void *user;
    // Records commands for one image, on a thread of the backend's or the display's.
    void (*draw)(void *user, const XenosOverlayFrame *frame);
    // Frees the overlay's Vulkan objects, once it has been replaced or its display has ended.
    // The GPU has finished with them, and the device still exists. It may be null.
    void (*destroy)(void *user);
} XenosOverlay;

// A display's Vulkan objects, from which a host makes its own. The device has Vulkan 1.3 with
// dynamic rendering and synchronization2. xenos_display_with_queue() gives its queue.
typedef struct {
    // sizeof(XenosVulkan).
    size_t size;
    // The loader's vkGetInstanceProcAddr.
    const void *get_instance_proc_addr;
    // The VkInstance.
    void *instance;
    // The VkPhysicalDevice.
    void *physical_device;
    // The VkDevice.
    void *device;
    // The family of the queue that runs the overlay's commands.
    size_t queue_family;
} XenosVulkan;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Opens a Vulkan device and starts the backend's threads. Host threads.
XenosStatus xenos_create(const XenosCreateInfo *info, XenosBackend **backend);

// Shuts a backend down, and frees it: every wait ends, and its threads are joined. It may be null.
// Host threads, once no other is using it.
void xenos_destroy(XenosBackend *backend);

// Returns the error that has stopped the backend, if one has. Any thread.
XenosStatus xenos_check(const XenosBackend *backend);

// Gives the name of the Vulkan device, which is valid as long as the backend. Any thread.
XenosStatus xenos_device_name(const XenosBackend *backend, const char **name);

// Calls `callback` with each kind of warning so far, and how often it came. Any thread.
XenosStatus xenos_list_warnings(const XenosBackend *backend,
                                XenosFigureCallback callback,
                                void *user);

// Waits until the GPU has completed all that has been decoded, and its frames have been reported.
// The ring may hold more; a fence tells when that is decoded. Host threads.
XenosStatus xenos_finish(const XenosBackend *backend);

// Stops following the ring, and returns once everything before that is complete. Host threads.
XenosStatus xenos_pause(const XenosBackend *backend);

// Follows the ring again. Any thread.
XenosStatus xenos_resume(const XenosBackend *backend);

// Changes the live settings. Fails if any other differs from the backend's. Host threads.
XenosStatus xenos_apply_settings(const XenosBackend *backend, const XenosSettings *settings);

// Starts an in-run A/B: the live settings of `a` and `b` take turns of `frames` frames, until
// xenos_apply_settings(). The figure "ab_side" marks each frame. Host threads.
XenosStatus xenos_alternate_settings(const XenosBackend *backend,
                                     const XenosSettings *a,
                                     const XenosSettings *b,
                                     uint32_t frames);

// Opens a Vulkan device, or takes the host's. It needs no guest memory. Host threads.
XenosStatus xenos_display_create(const XenosDisplayInfo *info, XenosDisplay **display);

// Frees a display, which may be null, and every frame that has not been released: the GPU must have
// finished with those. A backend that still runs on it keeps the device and the window until it is
// destroyed too. Host threads, once no other is using it.
void xenos_display_destroy(XenosDisplay *display);

// Calls `callback` with the VkQueue, which no other thread uses meanwhile. It must not call the
// display or its backend, except to release frames. Host threads.
XenosStatus xenos_display_with_queue(const XenosDisplay *display,
                                     void (*callback)(void *user, void *queue),
                                     void *user);

// Has `callback` take each frame that follows, in order, or ends that if it is null. It runs on one
// of the backend's threads as soon as the frame is submitted, and should put the frame somewhere
// and return. The old callback is not called after this returns. Host threads.
XenosStatus xenos_display_set_frame_callback(const XenosDisplay *display,
                                             XenosFrameCallback callback,
                                             void *user);

// Gives a frame back, once the GPU has finished the host's work that reads it. Any thread.
XenosStatus xenos_display_release_frame(const XenosDisplay *display, uint64_t id);

// The first byte, valid until the data is destroyed; null for null. Any thread.
const uint8_t *xenos_data_bytes(const XenosData *data);

// How many bytes there are; 0 for null. Any thread.
size_t xenos_data_length(const XenosData *data);

// Frees data, which may be null. Any thread.
void xenos_data_destroy(XenosData *data);

// Opens a title's store in `cache_dir`, and starts to build its pipelines. The guest may run
// meanwhile; to block instead, wait until `done` reaches `total`. `progress` may be null. Host
// threads.
XenosStatus xenos_open_cache(const XenosBackend *backend,
                             uint32_t title_id,
                             XenosCacheProgress **progress);

// Adds `length` bytes, the contents of Xenia's TITLE.xsh, to the store that xenos_open_cache() has
// opened, and starts to build the stages of its new shaders. A damaged file gives the shaders that
// are whole, and a warning. `progress` may be null. Host threads.
XenosStatus xenos_import_shaders(const XenosBackend *backend,
                                 const uint8_t *bytes,
                                 size_t length,
                                 XenosCacheProgress **progress);

// Tells how many pipelines are done, and how many the store held. Any thread.
XenosStatus xenos_cache_progress_get(const XenosCacheProgress *progress,
                                     uint64_t *done,
                                     uint64_t *total);

// Frees a progress, which may be null. Building goes on. Any thread.
void xenos_cache_progress_destroy(XenosCacheProgress *progress);

// Gives the picture of the last swap that has been decoded: red, green, blue and alpha of each
// pixel, row by row from the top. Fails if there has been none. Host threads.
XenosStatus xenos_screenshot(const XenosBackend *backend,
                             uint32_t *width,
                             uint32_t *height,
                             XenosData **rgba);

// Gives that picture as a window of this size would show it: in the display's shape, through the
// setting `present_filter`, and with black bars. Host threads.
XenosStatus xenos_screenshot_at(const XenosBackend *backend,
                                uint32_t width,
                                uint32_t height,
                                XenosData **rgba);

// Gives everything that the GPU holds beside guest RAM, for any device to restore. Stop the guest
// and call xenos_pause() first, and save its RAM afterwards. Host threads.
XenosStatus xenos_save(const XenosBackend *backend, XenosData **state);

// Goes on from a saved state. A damaged one is refused, and nothing changes. Put the guest's RAM
// back first, while the backend is new or paused. Host threads.
XenosStatus xenos_restore(const XenosBackend *backend, const uint8_t *state, size_t length);

// Starts to write the next whole `frames` to a .xtr file, with all that they inherit. `title_id`
// goes in its header. `capture` may be null. Host threads.
XenosStatus xenos_capture(const XenosBackend *backend,
                          const char *path,
                          uint32_t title_id,
                          uint32_t frames,
                          XenosCapture **capture);

// Whether xenos_capture_wait() would return at once. Any thread.
bool xenos_capture_is_finished(const XenosCapture *capture);

// Ends a capture with an error and without a file, unless it is complete already. It must still be
// waited for or destroyed. Any thread.
XenosStatus xenos_capture_cancel(const XenosCapture *capture);

// Waits until the file is complete, and frees the capture whatever the outcome. After a failure
// there is no new file. Host threads that the guest does not need to send its frames.
XenosStatus xenos_capture_wait(XenosCapture *capture);

// Frees a capture without waiting, in place of xenos_capture_wait(). That does not stop it.
// `capture` may be null. Any thread.
void xenos_capture_destroy(XenosCapture *capture);

// Starts following a ring of `1 << (size_log2 + 3)` bytes at a physical address, with both
// pointers at zero. Any thread.
XenosStatus xenos_set_ring(const XenosBackend *backend, uint32_t address, uint32_t size_log2);

// Has the read pointer written, big-endian, to a physical address: after each
// `1 << block_size_log2` quadwords, and whenever the ring is empty or a packet waits. Any thread.
XenosStatus xenos_enable_read_pointer_write_back(const XenosBackend *backend,
                                                 uint32_t address,
                                                 uint32_t block_size_log2);

// Writes a register, whose index is its offset in the MMIO window divided by four. Writing
// XENOS_WRITE_POINTER runs the ring up to there. Any thread.
XenosStatus xenos_write_register(const XenosBackend *backend, uint32_t index, uint32_t value);

// Reads a register, as the guest's CPU sees it. Any thread.
XenosStatus xenos_read_register(const XenosBackend *backend, uint32_t index, uint32_t *value);

// Counts a vertical blank, and calls `interrupt` with source 0 on this thread. Host threads: the
// command stream may be waiting for what the handler does.
XenosStatus xenos_vblank(const XenosBackend *backend);

// Fills XENOS_SWAP_BYTES at `packets`, the ring space that a guest hands to VdSwap, with what shows
// a front buffer. `fetch` is its texture fetch constant: six native words, with a physical
// address. Any thread.
XenosStatus xenos_write_swap(uint8_t *packets,
                             const uint32_t *fetch,
                             uint32_t width,
                             uint32_t height);

// Turns on the library's write watch, in place of the callback `watch`. `views` are all the mappings
// through which the guest writes. They are readable and writable, and until xenos_destroy() returns
// they stay mapped and nothing else changes their protection. `page_size` is the unit of
// protection: 0 for the system's page, or a larger power of two.
//
// Faults that are not the watch's go on to the handler that was installed before it. A handler that
// is installed later must pass on the faults that it does not know. Host threads, once.
XenosStatus xenos_watch_writes(const XenosBackend *backend,
                               const XenosMemoryView *views,
                               size_t count,
                               uint32_t page_size);

// Keeps these bytes writable under the library's watch until xenos_end_write(). A system call that
// writes a protected page fails and does not fault, so a file read needs this. Any thread.
XenosStatus xenos_begin_write(const XenosBackend *backend, uint32_t address, uint32_t length);

// Ends a xenos_begin_write() of the same bytes, of which the first `written` have been written. Any
// thread.
XenosStatus xenos_end_write(const XenosBackend *backend,
                            uint32_t address,
                            uint32_t length,
                            uint32_t written);

// Gives the 4 KiB pages that a host's own fault handler should invalidate and unprotect for a write
// to a physical address. They are more than one while the guest is filling a buffer. Any thread, and
// a signal handler.
XenosStatus xenos_writable_around(const XenosBackend *backend,
                                  uint32_t address,
                                  uint32_t *start,
                                  uint32_t *length);

// Reports that the guest writes physical memory, for a host without the library's watch. In whole
// pages, only the bytes that turn out to have changed replace what the GPU has written. Any other
// range replaces it exactly, and so does all of memory. Any thread. It takes no lock and allocates
// nothing, so a signal handler may call it.
XenosStatus xenos_invalidate(const XenosBackend *backend, uint32_t address, uint32_t length);

// Calls `callback` with each figure of a frame, named and ordered as the columns of the CSV are.
// Later versions may add figures anywhere. Any thread.
XenosStatus xenos_frame_stats_list(const XenosFrameStats *stats,
                                   XenosFigureCallback callback,
                                   void *user);

// Replaces the observer, or removes it if `observer` is null. The old one then gets no more calls,
// and the GPU has finished its commands. Host threads.
XenosStatus xenos_set_observer(const XenosBackend *backend, const XenosObserver *observer);

// Makes the default settings. Any thread.
XenosStatus xenos_settings_create(XenosSettings **settings);

// Frees settings, which may be null. A backend has its own copy. Any thread.
void xenos_settings_destroy(XenosSettings *settings);

// Sets one of the keys that `xenos-replay settings` lists, as in "scale", "2". Any thread.
XenosStatus xenos_settings_set(XenosSettings *settings, const char *key, const char *value);

// Calls `callback` with each setting. With null `settings`, the values are the defaults. Any thread.
XenosStatus xenos_list_settings(const XenosSettings *settings,
                                void (*callback)(void *user, const XenosSettingInfo *item),
                                void *user);

// The message of this thread's last failed call, valid until its next. Never null. Any thread.
const char *xenos_last_error(void);

// The version of the library that is running, as in "1.2.3". Never null. Any thread.
const char *xenos_version(void);

// Calls `callback` with everything that a backend needs or would like of a Vulkan 1.3 device. Any
// thread.
XenosStatus xenos_list_requirements(void (*callback)(void *user, const XenosRequirement *item),
                                    void *user);

// Adds to `device_info`, a VkDeviceCreateInfo, each of those that `physical_device` offers. What the
// host has enabled stays enabled. Features are set in the host's own structures where its chain has
// them, and otherwise in new ones. The description then points into `request`, so destroy that
// after xenos_display_create(). `get_instance_proc_addr` may be null; `flags` are XENOS_CREATE_
// flags. Any thread.
XenosStatus xenos_device_request_create(XenosFunction get_instance_proc_addr,
                                        void *instance,
                                        void *physical_device,
                                        size_t flags,
                                        void *device_info,
                                        XenosDeviceRequest **request);

// Frees a request, which may be null. Any thread.
void xenos_device_request_destroy(XenosDeviceRequest *request);

// Calls `callback` with each device that `get_instance_proc_addr` finds, or the system's loader if
// that is null. Host threads.
XenosStatus xenos_list_devices(XenosFunction get_instance_proc_addr,
                               void (*callback)(void *user, const XenosDeviceDescription *item),
                               void *user);

// Shows frames in a window, in place of any other. It needs XENOS_CREATE_WINDOW, and the window
// must exist until it is detached or replaced. Host threads that may use the window.
XenosStatus xenos_attach_window(const XenosBackend *backend, const XenosWindow *window);

// Tells the window's new size in pixels, or zero while it is minimized. Any thread.
XenosStatus xenos_resize_window(const XenosBackend *backend, uint32_t width, uint32_t height);

// Draws the overlay again, over the last frame or, while there is none, over black. Any thread.
XenosStatus xenos_redraw_window(const XenosBackend *backend);

// Lets go of the window, which may then be destroyed. Rendering goes on. Host threads.
XenosStatus xenos_detach_window(const XenosBackend *backend);

// Replaces the overlay, or removes it if `overlay` is null. Host threads.
XenosStatus xenos_set_overlay(const XenosBackend *backend, const XenosOverlay *overlay);

// Fills `vulkan`, whose `size` the host has set. The objects live as long as the backend. Any
// thread.
XenosStatus xenos_vulkan(const XenosBackend *backend, XenosVulkan *vulkan);

// As xenos_attach_window(), with or without a backend.
XenosStatus xenos_display_attach_window(const XenosDisplay *display, const XenosWindow *window);

// As xenos_resize_window(), with or without a backend.
XenosStatus xenos_display_resize_window(const XenosDisplay *display,
                                        uint32_t width,
                                        uint32_t height);

// As xenos_redraw_window(), with or without a backend.
XenosStatus xenos_display_redraw_window(const XenosDisplay *display);

// As xenos_detach_window(), with or without a backend.
XenosStatus xenos_display_detach_window(const XenosDisplay *display);

// As xenos_set_overlay(), with or without a backend.
XenosStatus xenos_display_set_overlay(const XenosDisplay *display, const XenosOverlay *overlay);

// As xenos_vulkan(), with or without a backend. The objects live as long as the display.
XenosStatus xenos_display_vulkan(const XenosDisplay *display, XenosVulkan *vulkan);

#ifdef __cplusplus
} // extern "C"
#endif // __cplusplus

#endif /* XENOS_H */
