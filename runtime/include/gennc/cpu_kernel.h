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

#define PREFETCH_STRETCH(array, stretch)                                                           \
    gennc_prefetch((array) + (stretch)->first, (stretch)->count * sizeof *(array))

GENNC_INLINE void add_synapses(uint32_t *others, vu32 *cursors, vu32 neurons, vmask lanes) {
    if (others) GENNC_EACH_LANE(lane, lanes) others[(*cursors)[lane]] = neurons[lane];
    *cursors = vu32_select(lanes, *cursors + 1, *cursors);
}

#endif
