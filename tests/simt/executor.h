// What the parts of the executor offer one another. As CUDA's API names no context, the one device
// lives in static variables, under a lock that every API call holds.
#ifndef SIMT_EXECUTOR_H
#define SIMT_EXECUTOR_H

#include "include/simt.h"

enum { SIMT_MULTIPROCESSORS = 3, SIMT_MAX_THREADS = 1024, SIMT_WARP = 32 };

// A quiet NaN as a float and as a double, and a wild index as an integer.
#define SIMT_POISON UINT64_C(0x7ffa5a5a7ffa5a5a)

static inline bool simt_within(const void *address, const void *start, size_t size) {
    return (uintptr_t)address - (uintptr_t)start < size;
}

// device.c

// Opens an API function: holds the lock until it returns, and fails if the device is absent.
#define SIMT_API_CALL                                                                              \
    __attribute__((cleanup(simt_leave))) cudaError_t absent = simt_enter();                        \
    if (absent) return absent

cudaError_t simt_enter(void);
void simt_leave(cudaError_t *unused);
cudaError_t simt_error(cudaError_t error); // Also keeps it for cudaGetLastError.
uint64_t simt_setting(const char *variable, uint64_t otherwise);
void *simt_allocate(size_t size);
void *simt_reserve(size_t size);
void simt_protect(void *start, size_t size, bool accessible);
__attribute__((noreturn, format(printf, 1, 2))) void simt_fail(const char *format, ...);

// memory.c

enum simt_space { SIMT_PAGEABLE, SIMT_PINNED, SIMT_DEVICE, SIMT_OUT_OF_BOUNDS };

enum simt_space simt_space_of(const void *start, size_t size);
bool simt_in_device_memory(const void *address);
void simt_expose_device_memory(bool exposed);
void simt_poison(void *start, size_t size);

// stream.c

cudaError_t simt_check_not_capturing(void);
void simt_finish_all_streams(void);

// fiber.c

struct simt_fiber {
    void *jump[5];
    char *stack;
};

// Runs the fiber until it suspends. The first time, it starts at `entry`, which never returns.
void simt_fiber_resume(struct simt_fiber *fiber, void (*entry)(void));
void simt_fiber_suspend(struct simt_fiber *fiber);
void simt_fiber_release(struct simt_fiber *fiber); // It then starts afresh.
bool simt_on_fiber_stack(const struct simt_fiber *fiber, const void *address);

// shared.c

bool simt_in_shared_memory(const void *address);
void simt_shared_reset(unsigned multiprocessor);
void simt_shared_select(unsigned multiprocessor);

// grid.c

enum simt_state { SIMT_READY, SIMT_AT_WARP, SIMT_AT_BLOCK, SIMT_AT_GRID, SIMT_EXITED };

struct simt_thread {
    struct simt_fiber fiber;
    enum simt_state state;
    // The warp collective that it waits at.
    enum simt_collective kind;
    unsigned mask, source;
    uint64_t offered, received;
};

struct simt_block {
    unsigned index;
    unsigned ready_count, ready[SIMT_MAX_THREADS];  // A stack: the last runs next.
    unsigned at_warp[SIMT_MAX_THREADS / SIMT_WARP]; // Masks of waiting lanes.
    unsigned at_barrier;
    int barrier_line;
    const char *barrier_file;
    struct simt_thread threads[SIMT_MAX_THREADS];
};

struct simt_grid {
    const struct simt_kernel *kernel;
    struct simt_block *block; // The running one.
    bool find_races;
    unsigned at_barrier, resident_count;
    struct simt_block resident[SIMT_MULTIPROCESSORS];
};

extern struct simt_grid simt_grid;

// The running thread; null in host code, also while another host thread is running a grid.
extern _Thread_local struct simt_thread *simt_self;

void simt_run(const struct simt_kernel *kernel);
void simt_release_threads(void); // Between grids.
unsigned simt_random(unsigned bound);
void simt_suspend(void);
void simt_wake(struct simt_block *block, unsigned first, unsigned lanes);
void simt_wake_all(struct simt_block *block);

// collective.c

// Called on a thread that waits for what can no longer happen.
__attribute__((noreturn)) void simt_explain_deadlock(void);

#endif
