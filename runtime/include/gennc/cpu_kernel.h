// Everything that generated C kernels use.
#ifndef GENNC_CPU_KERNEL_H
#define GENNC_CPU_KERNEL_H

#include "cpu.h"
#include "vector.h"

#include <stdio.h>

#define UNROLL_BY_4 GENNC_PRAGMA(GCC unroll 4)

GENNC_INLINE int first_lane(vmask lanes) {
    return __builtin_ctz(vmask_bits(lanes));
}

// Stretches lie far apart, so each is fetched while earlier ones are delivered. Past its first
// lines, the processor's own prefetcher takes over.
enum { STRETCHES_AHEAD = 4, CACHE_LINE = 64, MOST_PREFETCHED_BYTES = 16 * CACHE_LINE };

// The first stretch that has not been fetched yet.
GENNC_INLINE const gennc_stretch *first_ahead(const gennc_work *work,
                                              const gennc_stretch *stretch) {
    return stretch == work->stretches ? stretch : stretch + STRETCHES_AHEAD;
}

GENNC_INLINE void prefetch_bytes(const void *first, size_t bytes) {
    const uintptr_t end = (uintptr_t)first + u64_min(bytes, MOST_PREFETCHED_BYTES);
    for (uintptr_t line = (uintptr_t)first & -(uintptr_t)CACHE_LINE; line < end; line += CACHE_LINE)
        __builtin_prefetch((const void *)line);
}

#define PREFETCH_STRETCH(array, stretch)                                                           \
    prefetch_bytes((array) + (stretch)->first, (stretch)->count * sizeof *(array))

GENNC_INLINE void add_synapses(uint32_t *others, vu32 *cursors, vu32 neurons, vmask lanes) {
    if (others) GENNC_EACH_LANE(lane, lanes) others[(*cursors)[lane]] = neurons[lane];
    *cursors = vu32_select(lanes, *cursors + 1, *cursors);
}

#endif
