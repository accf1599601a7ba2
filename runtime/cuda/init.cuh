// What generated construction kernels use, and the runtime's own kernels for construction.
#pragma once

#include "device.cuh"

// A row or a column in the making. Without job.post its synapses are only counted.
struct gennc_new_row {
    uint32_t neuron;
    uint64_t cursor;
};

GENNC_DEVICE gennc_new_row gennc_begin_row(const gennc_job &job, uint64_t neuron) {
    return {(uint32_t)neuron, job.post && !job.by_column ? job.row_start[neuron] : 0};
}

// Columns count in, and then advance, the entry after each row's own.
GENNC_DEVICE void gennc_add_synapse(const gennc_job &job, gennc_new_row &row, uint32_t other) {
    const uint64_t at = job.by_column
                            ? atomicAdd((unsigned long long *)&job.row_start[other + 1], 1ull)
                            : row.cursor++;
    if (job.post) job.post[at] = job.by_column ? row.neuron : other;
}

GENNC_DEVICE void gennc_end_row(const gennc_job &job, const gennc_new_row &row) {
    if (!job.post && !job.by_column) job.row_start[row.neuron + 1] = row.cursor;
}

GENNC_DEVICE void gennc_sift_down(uint32_t *heap, uint64_t parent, uint64_t count) {
    const uint32_t value = heap[parent];
    for (uint64_t child; (child = 2 * parent + 1) < count; parent = child) {
        child += child + 1 < count && heap[child + 1] > heap[child];
        if (heap[child] <= value) break;
        heap[parent] = heap[child];
    }
    heap[parent] = value;
}

// Heapsort needs no memory, and most rows are in order already.
GENNC_KERNEL(gennc_sort_row) {
    const gennc_span span = gennc_sparse_row(job, (uint32_t)item);
    uint32_t *row = job.post + span.begin;
    uint64_t count = span.end - span.begin, sorted = 1;
    while (sorted < count && row[sorted - 1] <= row[sorted])
        sorted++;
    if (sorted >= count) return;
    for (uint64_t parent = count / 2; parent-- > 0;)
        gennc_sift_down(row, parent, count);
    while (--count > 0) {
        const uint32_t greatest = row[0];
        row[0] = row[count];
        row[count] = greatest;
        gennc_sift_down(row, 0, count);
    }
}

GENNC_DEVICE double gennc_value_at(const void *values, uint32_t type, uint64_t i) {
    switch (type) {
    case GENNC_INT8: return ((const int8_t *)values)[i];
    case GENNC_INT16: return ((const int16_t *)values)[i];
    case GENNC_UINT16: return ((const uint16_t *)values)[i];
    case GENNC_INT32: return ((const int32_t *)values)[i];
    case GENNC_UINT32: return ((const uint32_t *)values)[i];
    case GENNC_INT64: return (double)((const int64_t *)values)[i];
    case GENNC_UINT64: return (double)((const uint64_t *)values)[i];
    case GENNC_FLOAT: return ((const float *)values)[i];
    case GENNC_DOUBLE: return ((const double *)values)[i];
    default: return ((const uint8_t *)values)[i];
    }
}

// Each item leaves the least and the greatest of its share of `out`, or NaN, in `partials`.
GENNC_KERNEL(gennc_find_extremes) {
    double least = INFINITY, greatest = -INFINITY;
    for (uint64_t i = item; i < job.elements && least == least; i += job.items) {
        const double value = gennc_value_at(job.out, job.type, i);
        if (!(value >= least)) least = value;
        if (!(value <= greatest)) greatest = value;
    }
    job.partials[2 * item].f = least;
    job.partials[2 * item + 1].f = greatest;
}

template <gennc_tile_function construct> GENNC_PHASE(gennc_construct) {
    if (tile.kernel == GENNC_SORT_ROWS)
        gennc_run_tile<gennc_sort_row, GENNC_PARALLEL>(tile, now);
    else if (tile.kernel == GENNC_FIND_EXTREMES)
        gennc_run_tile<gennc_find_extremes, GENNC_PARALLEL>(tile, now);
    else
        construct(tile, now);
}

template <gennc_tile_function construct>
static int gennc_launch_construction(gennc_launch_kind, gennc_launch launch, unsigned blocks,
                                     void *stream) {
    return gennc_launch_kernel(gennc_run_phase<gennc_construct<construct>>, launch, blocks, stream);
}

template <gennc_tile_function construct> static constexpr gennc_gpu_code gennc_construction_code() {
    return {gennc_launch_construction<construct>, nullptr};
}
