// Barriers, votes and shuffles. The last thread to arrive completes each and wakes the rest.
#include "executor.h"

#include <string.h>

static const char *const names[] = {
    [SIMT_SYNCWARP] = "__syncwarp",      [SIMT_BALLOT] = "__ballot_sync",
    [SIMT_ANY] = "__any_sync",           [SIMT_SHFL] = "__shfl_sync",
    [SIMT_SHFL_UP] = "__shfl_up_sync",   [SIMT_SHFL_DOWN] = "__shfl_down_sync",
    [SIMT_SHFL_XOR] = "__shfl_xor_sync",
};

void simt_sync_block(const char *file, int line) {
    struct simt_block *block = simt_grid.block;
    if (block->at_barrier && (line != block->barrier_line ||
                              (file != block->barrier_file && strcmp(file, block->barrier_file))))
        simt_fail("divergent __syncthreads: reached %s:%d while others wait at %s:%d", file, line,
                  block->barrier_file, block->barrier_line);
    block->barrier_file = file;
    block->barrier_line = line;
    simt_self->state = SIMT_AT_BLOCK;
    if (++block->at_barrier == blockDim.x) {
        block->at_barrier = 0;
        simt_wake_all(block);
    }
    simt_suspend();
}

void simt_sync_grid(void) {
    if (!simt_grid.kernel->cooperative) simt_fail("grid sync outside a cooperative launch");
    simt_self->state = SIMT_AT_GRID;
    if (++simt_grid.at_barrier == gridDim.x * blockDim.x) {
        simt_grid.at_barrier = 0;
        for (unsigned i = 0; i < gridDim.x; i++)
            simt_wake_all(&simt_grid.resident[i]);
    }
    simt_suspend();
}

static unsigned own_lane(void) {
    return threadIdx.x % SIMT_WARP;
}

static struct simt_thread *own_warp(void) {
    return simt_self - own_lane();
}

static bool has_lane(unsigned mask, unsigned lane) {
    return mask >> lane & 1;
}

// The first lane in the running thread's mask that has not joined it, or SIMT_WARP. Lanes meet when
// they call the same intrinsic with the same mask, from any place in the code.
static unsigned missing_lane(void) {
    const struct simt_thread *self = simt_self, *warp = own_warp();
    for (unsigned lane = 0; lane < SIMT_WARP; lane++)
        if (has_lane(self->mask, lane) &&
            (warp[lane].state != SIMT_AT_WARP || warp[lane].kind != self->kind ||
             warp[lane].mask != self->mask))
            return lane;
    return SIMT_WARP;
}

static void exchange(struct simt_thread *warp, enum simt_collective kind, unsigned mask) {
    unsigned votes = 0;
    for (unsigned lane = 0; lane < SIMT_WARP; lane++)
        if (has_lane(mask, lane) && warp[lane].offered) votes |= 1u << lane;
    for (unsigned lane = 0; lane < SIMT_WARP; lane++) {
        if (!has_lane(mask, lane)) continue;
        unsigned source = warp[lane].source;
        warp[lane].received = kind < SIMT_SHFL         ? votes
                              : has_lane(mask, source) ? warp[source].offered
                                                       : SIMT_POISON;
    }
}

static uint64_t meet(enum simt_collective kind, unsigned mask, uint64_t offered, unsigned source) {
    if (!has_lane(mask, own_lane()))
        simt_fail("%s: the caller is not in mask 0x%08x", names[kind], mask);
    struct simt_thread *self = simt_self;
    self->state = SIMT_AT_WARP;
    self->kind = kind;
    self->mask = mask;
    self->offered = offered;
    self->source = source;

    unsigned *waiting = &simt_grid.block->at_warp[threadIdx.x / SIMT_WARP];
    *waiting |= 1u << own_lane();
    if ((*waiting & mask) == mask && missing_lane() == SIMT_WARP) {
        *waiting &= ~mask;
        exchange(own_warp(), kind, mask);
        simt_wake(simt_grid.block, threadIdx.x - own_lane(), mask);
    }
    simt_suspend();
    return self->received;
}

unsigned simt_vote(enum simt_collective kind, unsigned mask, bool vote) {
    return meet(kind, mask, vote, own_lane());
}

// A lane keeps its own value where the source lies beyond its group of `width` lanes, except that
// xor may reach into earlier groups.
static unsigned source_lane(enum simt_collective kind, unsigned operand, unsigned width) {
    unsigned lane = own_lane(), first = lane & ~(width - 1), end = first + width;
    switch (kind) {
    case SIMT_SHFL_UP: return lane >= first + operand ? lane - operand : lane;
    case SIMT_SHFL_DOWN: return lane + operand < end ? lane + operand : lane;
    case SIMT_SHFL_XOR: return (lane ^ operand) < end ? lane ^ operand : lane;
    default: return first + operand % width;
    }
}

uint64_t simt_shuffle(enum simt_collective kind, unsigned mask, uint64_t bits, unsigned operand,
                      unsigned width) {
    if (width == 0 || width > SIMT_WARP || (width & (width - 1)))
        simt_fail("%s: width %u is not a power of two up to 32", names[kind], width);
    return meet(kind, mask, bits, source_lane(kind, operand % SIMT_WARP, width));
}

static const char *whereabouts(unsigned thread) {
    if (thread >= blockDim.x) return "does not exist";
    switch (simt_grid.block->threads[thread].state) {
    case SIMT_AT_WARP: return "waits at a different collective or with a different mask";
    case SIMT_AT_BLOCK: return "waits at __syncthreads";
    case SIMT_AT_GRID: return "waits at a grid sync";
    default: return "has exited";
    }
}

void simt_explain_deadlock(void) {
    const struct simt_thread *self = simt_self;
    if (self->state == SIMT_AT_WARP) {
        unsigned lane = missing_lane();
        simt_fail("deadlock: %s with mask 0x%08x names lane %u, which %s", names[self->kind],
                  self->mask, lane, whereabouts(threadIdx.x - own_lane() + lane));
    }
    if (self->state == SIMT_AT_BLOCK) {
        unsigned thread = 0;
        while (simt_grid.block->threads[thread].state == SIMT_AT_BLOCK)
            thread++;
        simt_fail("divergent __syncthreads: thread %u %s", thread, whereabouts(thread));
    }
    simt_fail("deadlock: only %u of %u threads reached a grid sync", simt_grid.at_barrier,
              gridDim.x * blockDim.x);
}
