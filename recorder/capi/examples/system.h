// What host.c needs of the operating system, for Windows and for POSIX.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The host defines it.
static void run_guest(void);

#ifdef _WIN32

#include <winsock2.h> // for htonl

#include <windows.h>

#ifndef CREATE_WAITABLE_TIMER_HIGH_RESOLUTION // Older headers lack it.
#define CREATE_WAITABLE_TIMER_HIGH_RESOLUTION 2
#endif

typedef HANDLE Thread;

static uint8_t *map_memory(size_t length) {
    return VirtualAlloc(NULL, length, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

static DWORD WINAPI guest_thread(void *unused) {
    (void)unused;
    run_guest();
    return 0;
}

static bool start_guest_thread(Thread *thread) {
    *thread = CreateThread(NULL, 0, guest_thread, NULL, 0, NULL);
    return *thread != NULL;
}

static void join_thread(Thread thread) {
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
}

// Sleep would round up to the system's tick of 15.6 ms. That can halve the rate of the vertical blank.
static void sleep_us(long time) {
    HANDLE timer = CreateWaitableTimerExW(NULL, NULL, CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, TIMER_ALL_ACCESS);
    SetWaitableTimer(timer, &(LARGE_INTEGER){.QuadPart = -10LL * time}, 0, NULL, NULL, FALSE);
    WaitForSingleObject(timer, INFINITE);
    CloseHandle(timer);
}

#else

#include <arpa/inet.h> // for htonl
#include <pthread.h>
#include <sys/mman.h>
#include <time.h>

typedef pthread_t Thread;

static uint8_t *map_memory(size_t length) {
    // cppcheck-suppress invalidFunctionArg ; an anonymous mapping does take -1 for its file
    void *start = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    // cppcheck-suppress memleak ; a mapping that failed holds nothing
    return start == MAP_FAILED ? NULL : start;
}

static void *guest_thread(void *unused) {
    run_guest();
    return unused;
}

static bool start_guest_thread(Thread *thread) { return pthread_create(thread, NULL, guest_thread, NULL) == 0; }
static void join_thread(Thread thread) { pthread_join(thread, NULL); }
static void sleep_us(long time) { nanosleep(&(struct timespec){.tv_nsec = 1000 * time}, NULL); }

#endif
