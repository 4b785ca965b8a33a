// The write watch beside a handler that was there before it, and the hooks, from C.

#undef NDEBUG
#define _DEFAULT_SOURCE
#include <arpa/inet.h>
#include <assert.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "xenos.h"

enum { RING = 0x10000, FENCE = 0x20000, FRONT = 0x30000, TRAP = 0x100000, BLOCK = 0x10000, SIDE = 64 };

static uint8_t *memory, *elsewhere;
static XenosBackend *gpu;
static atomic_uint foreign_faults, fences, draws;

static void ok(XenosStatus status) {
    if (status != XENOS_STATUS_OK) puts(xenos_last_error());
    assert(status == XENOS_STATUS_OK);
}

static void earlier_handler(int number, siginfo_t *info, void *context) {
    (void)number, (void)context;
    mprotect(info->si_addr, 1, PROT_READ | PROT_WRITE);
    foreign_faults++;
}

static void on_fence(void *user, uint32_t address, uint32_t length) {
    (void)user;
    fences += address == FENCE && length == 4 && xenos_finish(gpu) == XENOS_STATUS_INPUT;
}

static XenosDrawAction on_draw(void *user, const XenosDrawInfo *draw) {
    (void)user;
    draws += draw->indices == 3;
    return XENOS_DRAW_ACTION_SKIP;
}

// Sends a draw, a swap of a linear front buffer, and a fence. Returns the first pixel's red.
static uint8_t show(void) {
    static uint32_t write_pointer;
    const uint32_t front[6] = {SIDE / 32 << 22 | 2, FRONT | 6, (SIDE - 1) << 13 | (SIDE - 1), 0xA88 << 1, 0, 1 << 9};
    const uint32_t words[] = {0xC0003600, 3 << 16 | 2 << 6 | 4, 0xC0025800, 4, FENCE | 2, 1};
    uint32_t *ring = (uint32_t *)(memory + RING), seen = fences, width, height;
    ok(xenos_write_swap((uint8_t *)&ring[write_pointer], front, SIDE, SIDE));
    write_pointer += XENOS_SWAP_BYTES / 4;
    for (size_t i = 0; i < sizeof words / 4; i++) ring[write_pointer++] = htonl(words[i]);
    ok(xenos_write_register(gpu, XENOS_WRITE_POINTER, write_pointer));
    while (fences == seen) sched_yield();
    XenosData *picture;
    ok(xenos_screenshot(gpu, &width, &height, &picture));
    uint8_t red = xenos_data_bytes(picture)[0];
    xenos_data_destroy(picture);
    return red;
}

int main(void) {
    alarm(300); // Ends any wait that is never met.
    // cppcheck-suppress invalidFunctionArg ; an anonymous mapping does take -1 for its file
    memory = mmap(NULL, XENOS_MEMORY_SIZE + BLOCK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    elsewhere = memory + XENOS_MEMORY_SIZE;
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = earlier_handler, .sa_flags = SA_SIGINFO}, NULL);

    XenosHost host = {.size = sizeof host, .fence_written = on_fence};
    ok(xenos_create(&(XenosCreateInfo){.size = sizeof(XenosCreateInfo), .memory = memory, .host = &host}, &gpu));
    ok(xenos_watch_writes(gpu, &(XenosMemoryView){memory, 0, XENOS_MEMORY_SIZE}, 1, BLOCK));
    ok(xenos_set_observer(gpu, &(XenosObserver){.size = sizeof(XenosObserver), .draw = on_draw}));
    ok(xenos_set_ring(gpu, RING, 10));
    for (uint8_t red = 10; red < 13; red++) {
        memory[FRONT] = red;
        assert(show() == red);
    }
    assert(foreign_faults == 0 && draws == 3);

    int ends[2];
    const int piped = pipe(ends) == 0 && write(ends[1], "A", 1) == 1;
    ok(xenos_begin_write(gpu, FRONT, 1));
    const uint8_t before = show();
    const ssize_t count = read(ends[0], memory + FRONT, 1);
    ok(xenos_end_write(gpu, FRONT, 1, 1));
    assert(piped && before == 12 && count == 1 && show() == 'A');

    // Outside guest memory, and in a page of it that the watch has not protected.
    mprotect(elsewhere, BLOCK, PROT_NONE);
    mprotect(memory + TRAP, BLOCK, PROT_NONE);
    *(volatile uint8_t *)elsewhere = 1;
    *(volatile uint8_t *)(memory + TRAP) = 1;
    assert(foreign_faults == 2);
    xenos_destroy(gpu);
    puts("the write watch and the hooks work");
    return 0;
}
