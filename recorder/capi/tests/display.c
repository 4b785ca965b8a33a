// Drives a display, and the lists for a host's menus, from C. It needs an X display.

#define _DEFAULT_SOURCE
#undef NDEBUG
#include <X11/Xlib.h>
#include <assert.h>
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "xenos.h"

enum { SIDE = 32, RING = 0x1000, FRONT = 0x10000 };

static atomic_uint lookups, blank_overlays, overlays, presents, frames;
static XenosFrame last_frame;

static void ok(XenosStatus status) {
    if (status) fprintf(stderr, "%s\n", xenos_last_error()), abort();
}

static void await(const atomic_uint *count, unsigned least) {
    while (*count < least) nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

// A loader of the host's own.
typedef XenosFunction (*GetInstanceProcAddr)(void *instance, const char *name);
static GetInstanceProcAddr system_loader;

static XenosFunction counting_loader(void *instance, const char *name) {
    lookups++;
    // cppcheck-suppress CastIntegerToAddressAtReturn ; it does return a pointer
    return system_loader(instance, name);
}

static XenosFunction empty_loader(void *instance, const char *name) {
    (void)instance, (void)name;
    return NULL;
}

static void on_device(void *index, const XenosDeviceDescription *device) {
    assert(device->size == sizeof *device && *device->name);
    if (!device->lacks) snprintf(index, 4, "%u", device->index);
}

static void on_setting(void *found, const XenosSettingInfo *setting) {
    if (strcmp(setting->key, "anisotropy")) return;
    assert(!strcmp(setting->values, "0..16") && !strcmp(setting->default_value, "0") && *setting->meaning);
    *(bool *)found = setting->is_live && !strcmp(setting->value, "8");
}

static void on_requirement(void *count, const XenosRequirement *it) {
    if (!strcmp(it->name, "dynamicRendering")) *(int *)count += it->is_required && !it->is_extension;
    if (!strcmp(it->purpose, "stencil_export")) *(int *)count += !it->is_required && it->is_extension;
}

static void test_lists(void) {
    char version[32];
    snprintf(version, sizeof version, "%d.%d.%d", XENOS_VERSION_MAJOR, XENOS_VERSION_MINOR, XENOS_VERSION_PATCH);
    XenosSettings *settings;
    bool found = false;
    int requirements = 0;
    ok(xenos_settings_create(&settings));
    ok(xenos_settings_set(settings, "anisotropy", "8"));
    ok(xenos_list_settings(settings, on_setting, &found));
    ok(xenos_list_requirements(on_requirement, &requirements));
    xenos_settings_destroy(settings);
    const char *running = xenos_version();
    assert(found && requirements == 2 && !strcmp(version, running));
}

static void on_log(void *user, XenosLogLevel level, const char *message) {
    (void)user, (void)level;
    fprintf(stderr, "%s\n", message), abort();
}

static void on_presented(void *user, bool shown) {
    (void)user, (void)shown;
    presents++;
}

static void on_overlay(void *user, const XenosOverlayFrame *frame) {
    (void)user;
    atomic_fetch_add(frame->picture[2] ? &overlays : &blank_overlays, 1);
}

static void on_frame(void *user, const XenosFrame *frame) {
    (void)user;
    last_frame = *frame;
    frames++;
}

static void on_queue(void *out, void *queue) { *(void **)out = queue; }

static const XenosHost HOST = {.size = sizeof HOST, .presented = on_presented, .log = on_log};

static XenosDisplay *open_display(void) {
    void *symbol = dlsym(dlopen("libvulkan.so.1", RTLD_NOW), "vkGetInstanceProcAddr");
    memcpy(&system_loader, &symbol, sizeof symbol);
    char index[4] = "";
    ok(xenos_list_devices(NULL, on_device, index));

    XenosDisplay *display;
    XenosDisplayInfo info = {.size = sizeof info, .host = &HOST, .device = index};
    info.flags = XENOS_CREATE_WINDOW | (getenv("XENOS_VALIDATE") ? XENOS_CREATE_VALIDATE : 0);
    info.get_instance_proc_addr = (XenosFunction)empty_loader;
    const XenosStatus refused = xenos_display_create(&info, &display);
    info.get_instance_proc_addr = (XenosFunction)counting_loader;
    ok(xenos_display_create(&info, &display));
    XenosVulkan vulkan = {.size = sizeof vulkan};
    void *queue = NULL;
    ok(xenos_display_vulkan(display, &vulkan));
    ok(xenos_display_with_queue(display, on_queue, &queue));
    assert(refused == XENOS_STATUS_VULKAN && lookups > 0 && vulkan.device && queue);
    return display;
}

// Swaps a white front buffer more often than frames can be held, and gives back only the last.
static void run_guest(const XenosDisplay *display) {
    uint8_t *memory = calloc(1, XENOS_MEMORY_SIZE);
    assert(memory);
    memset(memory + FRONT, 0xFF, SIDE * SIDE * 4);
    XenosBackend *gpu;
    XenosCreateInfo info = {.size = sizeof info, .memory = memory, .host = &HOST, .display = display};
    ok(xenos_create(&info, &gpu));
    ok(xenos_set_ring(gpu, RING, 10));
    ok(xenos_display_set_frame_callback(display, on_frame, NULL));
    const uint32_t fetch[6] = {1u << 31 | 1 << 22 | 2, FRONT | 6, (SIDE - 1) << 13 | (SIDE - 1), 0xD10, 0, 1 << 9};
    const unsigned swaps = 2 * XENOS_MAX_HELD_FRAMES;
    for (unsigned i = 0; i < swaps; i++) ok(xenos_write_swap(memory + RING + i * XENOS_SWAP_BYTES, fetch, SIDE, SIDE));
    ok(xenos_write_register(gpu, XENOS_WRITE_POINTER, swaps * XENOS_SWAP_BYTES / 4));
    await(&presents, swaps);
    assert(frames == XENOS_MAX_HELD_FRAMES && overlays > 0);
    assert(last_frame.width == SIDE && last_frame.aspect[0] == last_frame.aspect[1] && last_frame.semaphore);
    ok(xenos_display_release_frame(display, last_frame.id));
    const XenosStatus twice = xenos_display_release_frame(display, last_frame.id);

    XenosData *wide;
    ok(xenos_screenshot_at(gpu, 6, 2, &wide));
    const uint8_t *rgba = xenos_data_bytes(wide);
    assert(twice == XENOS_STATUS_INPUT && rgba[4 * 1] == 0 && rgba[4 * 2] == 0xFF);
    xenos_data_destroy(wide);
    xenos_destroy(gpu);
    free(memory);
}

static void await_blank_overlay(const XenosDisplay *display) {
    const unsigned before = blank_overlays;
    ok(xenos_display_redraw_window(display));
    await(&blank_overlays, before + 1);
}

int main(void) {
    alarm(300); // Ends any wait that is never met.
    XInitThreads();
    test_lists();

    Display *server = XOpenDisplay(NULL);
    assert(server);
    const Window id = XCreateSimpleWindow(server, DefaultRootWindow(server), 0, 0, SIDE, SIDE, 0, 0, 0);
    XMapWindow(server, id);
    XSync(server, False);
    XenosDisplay *display = open_display();
    const XenosWindow window = {sizeof window, XENOS_WINDOW_XLIB, server, id, SIDE, SIDE};
    const XenosOverlay overlay = {.size = sizeof overlay, .draw = on_overlay};
    ok(xenos_display_set_overlay(display, &overlay));
    ok(xenos_display_attach_window(display, &window));
    ok(xenos_display_resize_window(display, SIDE, SIDE));

    await_blank_overlay(display);
    run_guest(display);
    await_blank_overlay(display);
    ok(xenos_display_detach_window(display));
    xenos_display_destroy(display);
    XCloseDisplay(server);
    puts("a display works before, with and after a guest");
    return 0;
}
