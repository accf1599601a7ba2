// Runs a grid, with its blocks and threads in a seeded random order. The threads woken last run
// first, so a warp gets as far ahead of the others as barriers allow.
#include "executor.h"

#include <fenv.h>
#include <stdlib.h>
#include <sys/param.h>
#ifdef __x86_64__
#include <pmmintrin.h>
#endif

struct simt_index threadIdx, blockIdx, blockDim, gridDim;
struct simt_grid simt_grid;
_Thread_local struct simt_thread *simt_self;

static struct {
    uint64_t launches, random;
    bool leave_block, deadlocked;
} scheduler;

// Knuth's linear congruential generator, of which only the high bits are used.
unsigned simt_random(unsigned bound) {
    scheduler.random = scheduler.random * 6364136223846793005u + 1442695040888963407u;
    return (scheduler.random >> 32) * bound >> 32;
}

// Appends the item, then swaps it with one from `floor` up: a step of Fisher and Yates's shuffle.
static void insert_randomly(unsigned *items, unsigned floor, unsigned count, unsigned item) {
    unsigned place = floor + simt_random(count - floor + 1);
    items[count] = items[place];
    items[place] = item;
}

static void make_ready(struct simt_block *block, unsigned floor, unsigned thread) {
    block->threads[thread].state = SIMT_READY;
    insert_randomly(block->ready, floor, block->ready_count++, thread);
}

void simt_wake(struct simt_block *block, unsigned first, unsigned lanes) {
    for (unsigned floor = block->ready_count; lanes; lanes &= lanes - 1)
        make_ready(block, floor, first + __builtin_ctz(lanes));
}

void simt_wake_all(struct simt_block *block) {
    for (unsigned thread = 0; thread < blockDim.x; thread++)
        make_ready(block, 0, thread);
}

void simt_suspend(void) {
    simt_fiber_suspend(&simt_self->fiber);
    if (scheduler.deadlocked) simt_explain_deadlock();
}

void simt_yield(void) {
    // Changing blocks swaps shared memory, which is too dear to do at every yield.
    scheduler.leave_block = simt_random(16) == 0;
    make_ready(simt_grid.block, 0, threadIdx.x);
    simt_suspend();
}

// A fiber serves the same thread number of one block after another.
static void thread_main(void) {
    for (;;) {
        simt_grid.kernel->run(simt_grid.kernel->closure);
        simt_self->state = SIMT_EXITED;
        simt_suspend();
    }
}

static void select_block(unsigned multiprocessor) {
    simt_shared_select(multiprocessor);
    simt_grid.block = &simt_grid.resident[multiprocessor];
    blockIdx.x = simt_grid.block->index;
}

static void run_thread(unsigned thread) {
    threadIdx.x = thread;
    simt_self = &simt_grid.block->threads[thread];
    simt_fiber_resume(&simt_self->fiber, thread_main);
    simt_self = NULL;
}

static bool select_ready_block(void) {
    unsigned count = simt_grid.resident_count, first = simt_random(count);
    for (unsigned i = 0; i < count; i++) {
        unsigned multiprocessor = (first + i) % count;
        if (!simt_grid.resident[multiprocessor].ready_count) continue;
        select_block(multiprocessor);
        return true;
    }
    return false;
}

// Resumes a thread left in this state, so that the report comes with its stack trace.
static void report_any_thread(enum simt_state state) {
    for (unsigned multiprocessor = 0; multiprocessor < simt_grid.resident_count; multiprocessor++)
        for (unsigned thread = 0; thread < blockDim.x; thread++) {
            if (simt_grid.resident[multiprocessor].threads[thread].state != state) continue;
            scheduler.deadlocked = true;
            select_block(multiprocessor);
            run_thread(thread);
        }
}

static void run_together(const unsigned *blocks, unsigned count) {
    simt_grid.resident_count = count;
    for (unsigned multiprocessor = 0; multiprocessor < count; multiprocessor++) {
        simt_grid.resident[multiprocessor].index = blocks[multiprocessor];
        simt_shared_reset(multiprocessor);
        simt_wake_all(&simt_grid.resident[multiprocessor]);
    }
    while (select_ready_block()) {
        struct simt_block *block = simt_grid.block;
        for (scheduler.leave_block = false; block->ready_count && !scheduler.leave_block;)
            run_thread(block->ready[--block->ready_count]);
    }
    // The narrowest wait is the likeliest cause of the others.
    for (enum simt_state state = SIMT_AT_WARP; state <= SIMT_AT_GRID; state++)
        report_any_thread(state);
}

static void run_blocks(const struct simt_kernel *kernel) {
    unsigned *order = simt_allocate(kernel->blocks * sizeof *order);
    for (unsigned block = 0; block < kernel->blocks; block++)
        insert_randomly(order, 0, block, block);
    // One block at a time is faster, where nothing calls for more.
    unsigned at_once = kernel->cooperative || simt_grid.find_races ? SIMT_MULTIPROCESSORS : 1;
    for (unsigned done = 0; done < kernel->blocks; done += at_once)
        run_together(order + done, MIN(at_once, kernel->blocks - done));
    free(order);
}

void simt_run(const struct simt_kernel *kernel) {
    if (scheduler.launches++ == 0) scheduler.random = simt_setting("GENNC_SIMT_SEED", 1);
    simt_grid.find_races = simt_setting("GENNC_SIMT_RACES", 0);
    simt_grid.kernel = kernel;
    gridDim.x = kernel->blocks;
    blockDim.x = kernel->threads;

    fenv_t host_environment;
    fegetenv(&host_environment);
    fesetenv(FE_DFL_ENV);
#ifdef __x86_64__
    if (kernel->flush_denormals)
        _mm_setcsr(_mm_getcsr() | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
#endif
    run_blocks(kernel);
    fesetenv(&host_environment);
}

void simt_release_threads(void) {
    for (unsigned multiprocessor = 0; multiprocessor < SIMT_MULTIPROCESSORS; multiprocessor++)
        for (unsigned thread = 0; thread < SIMT_MAX_THREADS; thread++)
            simt_fiber_release(&simt_grid.resident[multiprocessor].threads[thread].fiber);
}
