// What generated construction kernels use, and the runtime's own kernels for construction.
#pragma once

#include "wiring.cuh"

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
