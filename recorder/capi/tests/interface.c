// Drives, from C, what the example host leaves out. It needs an X display and an empty folder.

#define _DEFAULT_SOURCE
#undef NDEBUG
#include <X11/Xlib.h>
#include <X11/Xutil.h>
#include <arpa/inet.h>
#include <assert.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "xenos.h"

enum { SIDE = 32, RING = 0x1000, READ_POINTER = 0x8000, FRONT = 0x10000 };

static uint8_t *memory;
static uint32_t write_pointer;
static atomic_uint threads, frames, overlays_drawn, overlays_destroyed;

static void sleep_us(long time) { nanosleep(&(struct timespec){.tv_nsec = 1000 * time}, NULL); }

static void expect(XenosStatus status, const char *refusal, int line) {
    if (refusal ? status == XENOS_STATUS_INPUT && strstr(xenos_last_error(), refusal) : !status) return;
    fprintf(stderr, "line %d: status %d; the last error is: %s\n", line, (int)status, xenos_last_error());
    exit(1);
}
#define OK(call) expect(call, NULL, __LINE__)
#define REFUSED(call, refusal) expect(call, refusal, __LINE__)
#define EVENTUALLY(condition) \
    while (!(condition)) sleep_us(1000)

static void on_thread(void *user, const char *name) {
    if (*name) atomic_fetch_add((atomic_uint *)user, 1);
}

static void on_figure(void *user, const char *name, uint64_t value) {
    (void)user;
    if (!strcmp(name, "frame")) frames = (unsigned)value + 1;
}

static void on_frame(void *user, const XenosFrameStats *stats) {
    OK(xenos_frame_stats_list(stats, on_figure, user));
}

static void on_log(void *user, XenosLogLevel level, const char *message) {
    (void)user;
    if (level != XENOS_LOG_LEVEL_WARNING) fprintf(stderr, "%s\n", message), exit(1);
}

static void on_warning(void *user, const char *name, uint64_t count) {
    if (strstr(name, "ring")) *(uint64_t *)user = count;
}

static void on_overlay(void *user, const XenosOverlayFrame *frame) {
    (void)user;
    assert(frame->size == sizeof *frame && frame->command_buffer && frame->image_view);
    assert(frame->width == 2 * SIDE && frame->picture[0] == SIDE / 2 && frame->picture[2] == SIDE);
    overlays_drawn++;
}

static void on_overlay_destroyed(void *user) {
    (void)user;
    overlays_destroyed++;
}

static XenosBackend *create(const char *cache_dir) {
    XenosHost host = {.size = sizeof host, .user = &threads, .thread_started = on_thread};
    host.frame_completed = on_frame, host.log = on_log;
    XenosCreateInfo info = {.size = sizeof info, .memory = memory, .host = &host, .cache_dir = cache_dir};
    info.flags = XENOS_CREATE_WINDOW | (getenv("XENOS_VALIDATE") ? XENOS_CREATE_VALIDATE : 0);
    XenosBackend *gpu;
    OK(xenos_create(&info, &gpu));
    return gpu;
}

// Shows a grey front buffer that the CPU has written.
static void show(const XenosBackend *gpu, uint8_t grey) {
    memset(memory + FRONT, grey, SIDE * SIDE * 4);
    OK(xenos_invalidate(gpu, FRONT, SIDE * SIDE * 4));
    const uint32_t fetch[6] = {1u << 31 | 1 << 22 | 2, FRONT | 6, (SIDE - 1) << 13 | (SIDE - 1), 0xD10, 0, 1 << 9};
    OK(xenos_write_swap(memory + RING + 4 * write_pointer, fetch, SIDE, SIDE));
    write_pointer += XENOS_SWAP_BYTES / 4;
    OK(xenos_write_register(gpu, XENOS_WRITE_POINTER, write_pointer));
    EVENTUALLY(ntohl(atomic_load((atomic_uint *)(memory + READ_POINTER))) == write_pointer);
    OK(xenos_finish(gpu));

    uint32_t width, height;
    XenosData *picture;
    OK(xenos_screenshot(gpu, &width, &height, &picture));
    assert(width == SIDE && height == SIDE && xenos_data_length(picture) == SIDE * SIDE * 4);
    assert(xenos_data_bytes(picture)[0] == grey);
    xenos_data_destroy(picture);
}

static void test_structs_of_other_versions(void) {
    XenosBackend *gpu = NULL;
    struct {
        XenosCreateInfo info;
        size_t future;
    } newer = {{.memory = memory}, 1};
    REFUSED(xenos_create(NULL, &gpu), "XenosCreateInfo is null");
    REFUSED(xenos_create(&newer.info, &gpu), "XenosCreateInfo.size is 0");
    newer.info.size = sizeof newer;
    REFUSED(xenos_create(&newer.info, &gpu), "newer");
    newer.future = 0, newer.info.device = "no such device";
    REFUSED(xenos_create(&newer.info, &gpu), "no such device");
    assert(!gpu);
    // An older struct ends before the bad device.
    newer.info.size = offsetof(XenosCreateInfo, device);
    OK(xenos_create(&newer.info, &gpu));

    XenosVulkan older = {.size = offsetof(XenosVulkan, device), .device = &older};
    OK(xenos_vulkan(gpu, &older));
    assert(older.instance && older.device == &older && older.size == offsetof(XenosVulkan, device));
    struct {
        XenosVulkan vulkan;
        size_t future;
    } longer = {{.size = sizeof longer}, 1};
    OK(xenos_vulkan(gpu, &longer.vulkan));
    assert(longer.vulkan.device && !longer.future);
    xenos_destroy(gpu);
}

static void test_refusals_and_settings(const XenosBackend *gpu) {
    XenosSettings *settings;
    OK(xenos_settings_create(&settings));
    REFUSED(xenos_vblank(NULL), "backend is null");
    REFUSED(xenos_set_ring(gpu, 0, 40), "does not fit");
    REFUSED(xenos_settings_set(settings, "scal", "2"), "scale");
    REFUSED(xenos_settings_set(settings, "\xFF", "2"), "UTF-8");
    REFUSED(xenos_alternate_settings(gpu, settings, settings, 0), "frames");
    OK(xenos_alternate_settings(gpu, settings, settings, 10));
    OK(xenos_apply_settings(gpu, settings));
    OK(xenos_settings_set(settings, "scale", "2"));
    REFUSED(xenos_apply_settings(gpu, settings), "scale");
    xenos_settings_destroy(settings);

    const char *name;
    uint64_t bad_pointers = 0;
    OK(xenos_device_name(gpu, &name));
    OK(xenos_write_register(gpu, XENOS_WRITE_POINTER, UINT32_MAX));
    OK(xenos_finish(gpu));
    OK(xenos_list_warnings(gpu, on_warning, &bad_pointers));
    assert(*name && bad_pointers == 1);
}

static void test_window(const XenosBackend *gpu) {
    Display *display = XOpenDisplay(NULL);
    assert(display);
    Window id = XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, 2 * SIDE, SIDE, 0, 0, 0);
    XMapWindow(display, id);
    XSync(display, False);
    XenosWindow window = {sizeof window, 99, display, id, 2 * SIDE, SIDE};
    REFUSED(xenos_attach_window(gpu, &window), "window system");
    window.system = XENOS_WINDOW_XLIB;
    XenosOverlay overlay = {.size = sizeof overlay, .draw = on_overlay, .destroy = on_overlay_destroyed};
    OK(xenos_set_overlay(gpu, &overlay));
    OK(xenos_attach_window(gpu, &window));
    OK(xenos_resize_window(gpu, 2 * SIDE, SIDE));
    show(gpu, 0x40);
    for (unsigned long seen = 0; seen != 0x404040; sleep_us(1000)) {
        XImage *image = XGetImage(display, id, SIDE, 1, 1, 1, AllPlanes, ZPixmap);
        seen = XGetPixel(image, 0, 0) & 0xFFFFFF;
        XDestroyImage(image);
    }
    unsigned drawn = overlays_drawn;
    OK(xenos_redraw_window(gpu));
    EVENTUALLY(overlays_drawn > drawn);
    OK(xenos_detach_window(gpu));
    XCloseDisplay(display);
}

static void test_capture(const XenosBackend *gpu) {
    XenosCapture *capture;
    REFUSED(xenos_capture(gpu, "missing/frame.xtr", 1, 1, NULL), "missing/frame.xtr");
    OK(xenos_capture(gpu, "frame.xtr", 1, 1, &capture));
    bool was_finished = xenos_capture_is_finished(capture);
    show(gpu, 0x80);
    OK(xenos_capture_wait(capture));
    OK(xenos_capture(gpu, "unfinished.xtr", 1, 1, &capture));
    xenos_capture_destroy(capture);
    assert(!was_finished && !access("frame.xtr", R_OK));
}

// Saves and destroys `gpu`, and goes on in another, with the pipelines that it stored.
static void test_restore(XenosBackend *gpu) {
    XenosData *state;
    OK(xenos_pause(gpu));
    OK(xenos_save(gpu, &state));
    OK(xenos_resume(gpu));
    xenos_destroy(gpu);

    gpu = create("cache");
    XenosCacheProgress *progress;
    uint64_t done = 0, total = 1;
    OK(xenos_open_cache(gpu, 1, &progress));
    for (; done < total; sleep_us(1000)) OK(xenos_cache_progress_get(progress, &done, &total));
    xenos_cache_progress_destroy(progress);

    static const uint8_t no_shaders[] = {'X', 'E', 'S', 'H', 0x20, 0x20, 0x12, 0x19};
    REFUSED(xenos_import_shaders(gpu, no_shaders, sizeof no_shaders - 1, NULL), "XESH");
    OK(xenos_import_shaders(gpu, no_shaders, sizeof no_shaders, NULL));

    uint32_t restored_pointer;
    REFUSED(xenos_restore(gpu, xenos_data_bytes(state), xenos_data_length(state) - 1), "cut short");
    OK(xenos_restore(gpu, xenos_data_bytes(state), xenos_data_length(state)));
    OK(xenos_read_register(gpu, XENOS_WRITE_POINTER, &restored_pointer));
    assert(total > 0 && restored_pointer == write_pointer);
    show(gpu, 0xC0);
    xenos_data_destroy(state);
    xenos_destroy(gpu);
}

int main(void) {
    alarm(300); // Ends any wait that is never met.
    XInitThreads();
    memory = calloc(1, XENOS_MEMORY_SIZE);
    assert(memory);
    test_structs_of_other_versions();

    XenosBackend *gpu = create("cache");
    OK(xenos_open_cache(gpu, 1, NULL));
    OK(xenos_set_ring(gpu, RING, 10));
    OK(xenos_enable_read_pointer_write_back(gpu, READ_POINTER, 3));
    test_refusals_and_settings(gpu);
    test_window(gpu);
    test_capture(gpu);
    assert(threads >= 3 && frames == 2);
    test_restore(gpu);
    assert(overlays_destroyed == 1);
    puts("the C interface works");
    return 0;
}
