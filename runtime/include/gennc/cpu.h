// What the CPU runtime hands to a generated kernel. Not a public interface.
#ifndef GENNC_CPU_H
#define GENNC_CPU_H

#include "kernel.h"

#include <stdbool.h>
#include <stddef.h>

// Consecutive synapses of one neuron's row, or entries of its column.
typedef struct {
    uint64_t first;
    uint32_t count, neuron;
} gennc_stretch;

// Stretches lie far apart, so the first piece of each is fetched while this many before it are
// delivered, and any others later. The runtime fetches those of a call's first stretches.
enum { GENNC_STRETCHES_AHEAD = 4, GENNC_PIECE = 64 };

// At most, in each part of a pass that is cut into columns.
enum { GENNC_COLUMNS_IN_PART = 2048 };

// Up to a piece. Asking for the last line several times is cheaper than a branch that cannot be
// predicted.
static inline __attribute__((always_inline)) void gennc_prefetch(const void *first, size_t count,
                                                                 size_t size) {
    enum { LINE = 64 };
    const size_t last = count * size - 1;
    _Pragma("GCC unroll 9") for (size_t at = 0; at <= GENNC_PIECE * size; at += LINE)
        __builtin_prefetch((const char *)first + (at < last ? at : last));
}

// Each kind of kernel reads its own part. Kernels may load up to a vector past the end of any
// array.
typedef struct {
    uint64_t step, tick;
    uint64_t steps_taken; // the same as the tick, except in a pass, whose tick counts its calls
    uint32_t batch, batch_end; // passes and neurons take several instances
    size_t begin, end;         // elements; where code draws, `begin` is a multiple of 64
    gennc_fault fault;

    // Neurons list their spikes and events: a count, and then that many neurons.
    uint32_t *lists;
    size_t list_stride, lists_apart; // to the next kind of list, and to the next instance's

    // Delivery. A sparse synapse reaches first_post plus its target; a dense stretch starts there.
    // A sweep over dense rows gets none, but the rows from `begin` to `end`.
    const gennc_stretch *stretches;
    // Rows that are not cut come whole, and the kernel picks its `post_count` targets from there
    // on.
    size_t stretch_count, first_post;
    uint32_t post_count, part;
    const void *targets; // or bits
    const gennc_columns *columns;
    uint32_t row_length;

    // A pass that sees only some of an instance's elements leaves a partial result for each
    // reduction; the next instance's are `partial_stride` further on. Otherwise they are NULL.
    gennc_arg *partials;
    size_t partial_stride;
    gennc_arg *totals; // room for reductions along the batch
    bool ends_step;    // it is fused with the step before it

    // An initialiser fills `out`; in a row of `row_length`, `others` are the postsynaptic neurons.
    void *out;
    uint32_t pre;

    // Wiring puts the neurons of each of `lines` into `others`, and any places in the kernel into
    // `entries`, at the line's cursor. Without `others` it only counts.
    const uint32_t *lines;
    uint32_t *others, *entries, *cursors;
} gennc_work;

static inline uint32_t *gennc_list_of(const gennc_work *work, unsigned list, uint32_t batch) {
    return work->lists + list * work->list_stride + (batch - work->batch) * work->lists_apart;
}

static inline gennc_arg *gennc_partials_of(const gennc_work *work, uint32_t batch) {
    return work->partials + (batch - work->batch) * work->partial_stride;
}

static inline const uint32_t *gennc_bits_of(const gennc_work *work, uint32_t pre) {
    return (const uint32_t *)work->targets + (size_t)pre * ((work->row_length + 31) / 32);
}

typedef void gennc_kernel(const gennc_arg *args, gennc_work *work);

#endif
