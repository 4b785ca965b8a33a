// A whole host: guest memory under the write watch, a guest thread, and a vertical blank.
//
// The guest draws one stripe a frame, always from the same vertex buffer. The last picture has every
// stripe only if each rewrite of that buffer reached the GPU, and none reached it too early.

#define _DEFAULT_SOURCE
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "system.h"
#include "xenos.h"

enum { SIDE = 64, FRAMES = 32, STRIPE = SIDE / FRAMES };

// ---- The machine ----

static uint8_t *memory;
static XenosBackend *gpu;
static atomic_uint faults, vblanks, stream_interrupts;

static void fail(const char *message) {
    fprintf(stderr, "host: %s\n", message);
    exit(1);
}

static void check(XenosStatus status) {
    if (status != XENOS_STATUS_OK) fail(xenos_last_error());
}

static void add_faults(void *user, const char *name, uint64_t value) {
    (void)user;
    if (!strcmp(name, "invalidations")) faults += (unsigned)value;
}

static void on_frame(void *user, const XenosFrameStats *stats) {
    check(xenos_frame_stats_list(stats, add_faults, user));
}

// An emulator runs the guest's handler here.
static void on_interrupt(void *user, uint32_t source, uint32_t cpu) {
    (void)user, (void)cpu;
    atomic_fetch_add(source == 0 ? &vblanks : &stream_interrupts, 1);
}

static void on_log(void *user, XenosLogLevel level, const char *message) {
    (void)user, (void)level;
    fail(message); // This guest gives no cause for a warning.
}

static void power_on(void) {
    memory = map_memory(XENOS_MEMORY_SIZE);
    if (!memory) fail("no room for guest memory");

    XenosSettings *settings;
    check(xenos_settings_create(&settings));
    // A game would rather skip a draw than wait for its pipeline, but we check every pixel.
    check(xenos_settings_set(settings, "pipeline_wait_ms", "600000"));
    XenosHost host = {.size = sizeof host, .interrupt = on_interrupt, .frame_completed = on_frame, .log = on_log};
    XenosCreateInfo info = {.size = sizeof info, .memory = memory, .host = &host, .settings = settings};
    if (getenv("XENOS_VALIDATE")) info.flags = XENOS_CREATE_VALIDATE;
    check(xenos_create(&info, &gpu));
    xenos_settings_destroy(settings);

    XenosMemoryView view = {.base = memory, .length = XENOS_MEMORY_SIZE};
    check(xenos_watch_writes(gpu, &view, 1, 0));
}

// ---- The guest: what a title and its Direct3D would do ----

enum { RING = 0x10000, RING_SIZE_LOG2 = 7, RING_WORDS = 2 << RING_SIZE_LOG2 };
enum { READ_POINTER = 0x20000, FENCE = 0x20004, CORNERS = 0x30000, VERTICES = 0x40000, FRONT = 0x50000 };
enum { IM_LOAD_IMMEDIATE = 0x2B, DRAW_INDX_2 = 0x36, INTERRUPT = 0x54, EVENT_WRITE_SHD = 0x58 };
enum { BIG_ENDIAN_WORDS = 2, THREE_CORNER_RECTANGLE = 3 << 16 | 2 << 6 | 8 };

// Passes on a position and a colour from vertex buffer 95.
static const uint32_t VERTEX_SHADER[] = {
    0x00052003, 0x00001000, 0xC2000000, 0x00001005, 0x00001000, 0xC4000000,
    0x00001006, 0x00002000, 0x00000000, 0x05F81000, 0x00250B08, 0x00000005,
    0x05F82000, 0x00390A88, 0x00000205, 0xC80F803E, 0x00000000, 0xE2010100,
    0xC80F8000, 0x00000000, 0xE2020200,
};
// Shows the colour.
static const uint32_t PIXEL_SHADER[] = {
    0x00000000, 0x1001C400, 0x20000000, 0xC80F8000, 0x00000000, 0xE2000000,
};

static const uint32_t REGISTERS[][2] = {
    {0x2000, 80},                     // RB_SURFACE_INFO: the pitch
    {0x200F, SIDE << 16 | SIDE},      // PA_SC_SCREEN_SCISSOR_BR
    {0x2082, SIDE << 16 | SIDE},      // PA_SC_WINDOW_SCISSOR_BR
    {0x2100, 0xFFFF},                 // VGT_MAX_VTX_INDX
    {0x2104, 0xF},                    // RB_COLOR_MASK
    {0x2180, 2 << 27 | 2},            // SQ_PROGRAM_CNTL: one colour; three vertex registers
    {0x2201, 0x10001},                // RB_BLENDCONTROL0: opaque
    {0x2204, 1 << 16},                // PA_CL_CLIP_CNTL: no clipping
    {0x2206, 3 << 8},                 // PA_CL_VTE_CNTL: positions are in pixels
    {0x2302, 1},                      // PA_SU_VTX_CNTL: pixel centres are at halves
    {0x2312, 0xFFFF},                 // PA_SC_AA_MASK
    {0x2318, 1 << 20},                // RB_COPY_CONTROL: convert colour 0
    {0x2319, FRONT},                  // RB_COPY_DEST_BASE
    {0x231A, SIDE << 16 | SIDE},      // RB_COPY_DEST_PITCH
    {0x231B, 6 << 7},                 // RB_COPY_DEST_INFO: 8_8_8_8
    {0x48BE, VERTICES | 3},           // vertex buffer 95
    {0x48BF, 60 | BIG_ENDIAN_WORDS},  // and its size
};
enum { RB_MODECONTROL = 0x2208, MODE_DRAW = 4, MODE_RESOLVE = 6, FETCH_CONSTANT_0 = 0x4800 };

static uint32_t write_pointer;
static atomic_bool finished;

static uint32_t load(uint32_t address) { return ntohl(atomic_load((atomic_uint *)(memory + address))); }
static void store(uint32_t address, uint32_t word) { *(uint32_t *)(memory + address) = htonl(word); }
static void kick(void) { check(xenos_write_register(gpu, XENOS_WRITE_POINTER, write_pointer)); }

static void spin(void) {
    check(xenos_check(gpu));
    sleep_us(100);
}

static void put(uint32_t word) {
    uint32_t next = (write_pointer + 1) % RING_WORDS;
    for (; next == load(READ_POINTER); spin()) kick();
    store(RING + 4 * write_pointer, word);
    write_pointer = next;
}

static void set(uint32_t index, uint32_t value) { put(index), put(value); }
static void command(uint32_t opcode, uint32_t words) { put(3u << 30 | (words - 1) << 16 | opcode << 8); }

static void load_shader(uint32_t stage, const uint32_t *code, uint32_t words) {
    command(IM_LOAD_IMMEDIATE, 2 + words), put(stage), put(words);
    for (uint32_t i = 0; i < words; i++) put(code[i]);
}

static void store_floats(uint32_t address, const float *values, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        store(address + 4 * i, bits);
    }
}

static void draw(uint32_t mode) {
    set(RB_MODECONTROL, mode);
    command(DRAW_INDX_2, 1), put(THREE_CORNER_RECTANGLE);
}

static void present(void) {
    set(FETCH_CONSTANT_0, CORNERS | 3), set(FETCH_CONSTANT_0 + 1, 24 | BIG_ENDIAN_WORDS);
    draw(MODE_RESOLVE);
    // A tiled 2D texture of 8_8_8_8. The kernel's VdSwap does the rest.
    const uint32_t front[6] = {
        1u << 31 | SIDE / 32 << 22 | 2, FRONT | 6, (SIDE - 1) << 13 | (SIDE - 1), 0xA88 << 1, 0, 1 << 9};
    uint32_t packets[XENOS_SWAP_BYTES / 4];
    check(xenos_write_swap((uint8_t *)packets, front, SIDE, SIDE));
    for (size_t i = 0; i < XENOS_SWAP_BYTES / 4; i++) put(ntohl(packets[i]));
}

static void run_guest(void) {
    check(xenos_set_ring(gpu, RING, RING_SIZE_LOG2));
    check(xenos_enable_read_pointer_write_back(gpu, READ_POINTER, 3));
    for (size_t i = 0; i < sizeof REGISTERS / sizeof *REGISTERS; i++) set(REGISTERS[i][0], REGISTERS[i][1]);
    load_shader(0, VERTEX_SHADER, sizeof VERTEX_SHADER / 4);
    load_shader(1, PIXEL_SHADER, sizeof PIXEL_SHADER / 4);
    store_floats(CORNERS, (const float[]){0, 0, SIDE, 0, SIDE, SIDE}, 6);

    for (uint32_t frame = 0; frame < FRAMES; frame++) {
        float left = (float)(frame * STRIPE), right = left + STRIPE, red = (float)(8 * frame) / 255;
        const float vertices[] = {left, 0, red, 1, 0, right, 0, red, 1, 0, right, SIDE, red, 1, 0};
        store_floats(VERTICES, vertices, 15);
        draw(MODE_DRAW);
        present();
        command(INTERRUPT, 1), put(1 << 2);
        command(EVENT_WRITE_SHD, 3), put(4), put(FENCE | BIG_ENDIAN_WORDS), put(frame + 1);
        kick();
        // Only the fence says that the vertices may be overwritten.
        for (unsigned seen = vblanks; load(FENCE) <= frame || vblanks == seen;) spin();
    }
    finished = true;
}

// ---- The host's own thread ----

static void check_picture(void) {
    uint32_t width, height;
    XenosData *picture;
    check(xenos_screenshot(gpu, &width, &height, &picture));
    if (width != SIDE || height != SIDE) fail("the picture has the wrong size");
    for (size_t i = 0; i < SIDE * SIDE; i++) {
        const uint8_t expected[] = {(uint8_t)(i % SIDE / STRIPE * 8), 255, 0};
        if (memcmp(xenos_data_bytes(picture) + 4 * i, expected, 3)) fail("the picture is wrong");
    }
    xenos_data_destroy(picture);
}

int main(void) {
    power_on();
    Thread guest;
    if (!start_guest_thread(&guest)) fail("the guest's thread cannot start");
    for (; !finished; sleep_us(1000000 / 60)) check(xenos_vblank(gpu));
    join_thread(guest);

    check_picture();
    check(xenos_finish(gpu));
    xenos_destroy(gpu);
    if (stream_interrupts != FRAMES || faults < FRAMES - 1) fail("an interrupt or a fault is missing");
    printf("%d frames and %u write faults; the picture is right\n", FRAMES, faults);
    return 0;
}
