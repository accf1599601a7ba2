// Checks each load and store against who makes it. The compiler is told to call ASan for every
// access, and the linker routes those calls through here.
#include "executor.h"

#include <string.h>

enum { ATOMIC_YIELD_ODDS = 8, RACE_WATCH_ODDS = 32 };

// The bounds of this program or library, from the linker.
extern const char __ehdr_start[] __attribute__((visibility("hidden"))), simt_image_end[];

static bool is_device_readable(const void *address, size_t size) {
    const struct simt_kernel *kernel = simt_grid.kernel;
    return simt_on_fiber_stack(&simt_self->fiber, address) ||
           simt_within(address, __ehdr_start,
                       (uintptr_t)simt_image_end - (uintptr_t)__ehdr_start) ||
           simt_within(address, kernel->closure, kernel->closure_size) ||
           simt_space_of(address, size) == SIMT_PINNED;
}

// Lets others run just before a plain access. As this thread passes no barrier meanwhile, nothing
// orders the access against a write that they make.
static void watch_for_race(const void *address, size_t size) {
    char before[16];
    if (size > sizeof before || simt_random(RACE_WATCH_ODDS)) return;
    memcpy(before, address, size);
    simt_yield();
    if (memcmp(before, address, size))
        simt_fail("data race: another thread wrote to %p during a plain access", address);
}

static void check(const void *address, size_t size, bool plain) {
    bool on_device = simt_in_device_memory(address);
    if (!simt_self) {
        if (on_device) simt_fail("host code touches device memory at %p", address);
    } else if (on_device || simt_in_shared_memory(address)) {
        if (plain && simt_grid.find_races) watch_for_race(address, size);
    } else if (!is_device_readable(address, size)) {
        simt_fail("device code touches %p, which is host memory or none", address);
    }
}

// Not hidden, or the linker would refuse to join a program to a library that was linked likewise.
#define WRAP(name, size, parameters, arguments)                                                    \
    void __real___asan_##name parameters;                                                          \
    __attribute__((visibility("protected"))) void __wrap___asan_##name parameters;                 \
    void __wrap___asan_##name parameters {                                                         \
        check(address, size, true);                                                                \
        __real___asan_##name arguments;                                                            \
    }

#define WRAP_SIZE(size)                                                                            \
    WRAP(load##size, size, (const void *address), (address))                                       \
    WRAP(store##size, size, (const void *address), (address))

WRAP_SIZE(1)
WRAP_SIZE(2)
WRAP_SIZE(4)
WRAP_SIZE(8)
WRAP_SIZE(16)
WRAP(loadN, size, (const void *address, size_t size), (address, size))
WRAP(storeN, size, (const void *address, size_t size), (address, size))

void simt_concurrent_access(const void *address, size_t size) {
    check(address, size, false);
    __real___asan_storeN(address, size);
    if (simt_random(ATOMIC_YIELD_ODDS) == 0) simt_yield();
}
