// What every kernel receives, on any back end.
#ifndef GENNC_KERNEL_H
#define GENNC_KERNEL_H

#include <stdint.h>

// Like groups share a kernel; each brings its own array of these.
typedef union {
    void *pointer;
    int64_t i;
    uint64_t u;
    double f;
} gennc_arg;

// A kernel that finds a fault fills this in and gives up.
typedef struct {
    uint32_t site; // 1 + an index into the model's faults; 0 while all is well
    int64_t values[2];
    uint64_t steps; // that had been taken
} gennc_fault;

typedef enum { GENNC_SUM, GENNC_MAX, GENNC_MIN } gennc_fold;

// A sparse group's synapses by postsynaptic neuron, and on the CPU within that by source.
typedef struct {
    uint64_t *start; // of each column, and the end of the last
    uint32_t *pre, *synapse;
} gennc_columns;

// A model's `printf` on the host. It writes a decimal point whatever the locale.
void gennc_printf(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
