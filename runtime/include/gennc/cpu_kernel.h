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

// Each synapse of a column lies in another cache line, so it is fetched well before its turn.
GENNC_INLINE void prefetch_column(const void *array, size_t bytes, const gennc_work *work,
                                  const gennc_stretch *column, size_t at, size_t count) {
    enum { AHEAD = 64 };
    const uint32_t *const synapses = work->columns->synapse;
    const size_t end = column->first + column->count;
    for (size_t i = at + AHEAD; i < at + AHEAD + count && i < end; i++) {
        const size_t element = synapses ? synapses[i] : i * work->row_length + column->neuron;
        __builtin_prefetch((const char *)array + element * bytes, 0, 2);
    }
}

#define GENNC_SCATTER(base, places, values, lanes)                                                 \
    do {                                                                                           \
        const __auto_type scattered = (values);                                                    \
        GENNC_EACH_LANE(lane, lanes)(base)[(places)[lane]] = scattered[lane];                      \
    } while (0)

// `first` is a multiple of LANES.
GENNC_INLINE vmask load_bits(const uint32_t *bits, size_t first) {
    return vmask_of_bits(bits[first / 32] >> first % 32);
}

#endif
