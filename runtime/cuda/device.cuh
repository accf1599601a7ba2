// What all device code shares: tiles, faults, rows and the launch of one phase.
#pragma once

#include "gennc.h"
#include "gennc/gpu.h"
#include "gennc/scalar.h"

#include <cuda_runtime.h>

// A model's own code may compare an unsigned value with 0, or end in a fault; and no kernel uses
// all that it is given.
#ifdef __CUDACC__
#pragma nv_diag_suppress 111, 128, 177, 186, 550
#endif

#define GENNC_DEVICE static __device__ __forceinline__
#define GENNC_KERNEL(name)                                                                         \
    GENNC_DEVICE void name(const gennc_job &job, const gennc_arg *args, uint64_t item,             \
                           const gennc_clock &now)
#define GENNC_PHASE(name) GENNC_DEVICE void name(const gennc_tile &tile, const gennc_clock &now)

typedef void gennc_item_function(const gennc_job &, const gennc_arg *, uint64_t,
                                 const gennc_clock &);
typedef void gennc_tile_function(const gennc_tile &, const gennc_clock &);

enum gennc_order { GENNC_PARALLEL, GENNC_SERIAL };

template <gennc_item_function kernel, gennc_order order>
GENNC_DEVICE void gennc_run_tile(const gennc_tile &tile, const gennc_clock &now) {
    // As a copy, its fields load together and stay in registers.
    const gennc_job job = *tile.job;
    const uint32_t width = order == GENNC_SERIAL ? 1 : job.tile_width;
    if (threadIdx.x >= width) return;
    const uint64_t stride = (uint64_t)job.tiles * width;
    for (uint64_t item = (uint64_t)tile.index * width + threadIdx.x; item < job.items;
         item += stride)
        kernel(job, tile.args, item, now);
}

// Takes the last digit, in base `radix`, off a number. Dividing 64 bits is many times slower
// than 32.
GENNC_DEVICE uint64_t gennc_take_digit(uint64_t &number, uint64_t radix) {
    const uint64_t rest = number < radix      ? 0
                          : number >> 32 == 0 ? (uint32_t)number / (uint32_t)radix
                                              : number / radix;
    const uint64_t digit = number - rest * radix;
    number = rest;
    return digit;
}

// The first fault to arrive is the one reported.
GENNC_DEVICE void gennc_report_fault(const gennc_job &job, uint32_t site, int64_t first,
                                     int64_t second) {
    if (atomicCAS(&job.fault->site, 0u, site) != 0) return;
    job.fault->values[0] = first;
    job.fault->values[1] = second;
}

struct gennc_span {
    uint64_t begin, end;
};

GENNC_DEVICE gennc_span gennc_dense_row(const gennc_job &job, uint32_t pre) {
    return {(uint64_t)pre * job.targets, ((uint64_t)pre + 1) * job.targets};
}

GENNC_DEVICE gennc_span gennc_sparse_row(const gennc_job &job, uint32_t pre) {
    return {job.row_start[pre], job.row_start[pre + 1]};
}

GENNC_DEVICE gennc_clock gennc_later(gennc_clock now, uint64_t steps) {
    return {now.step + steps, now.tick + steps, now.update_tick + steps, now.record_row + steps};
}

template <gennc_tile_function run_tile>
static __global__ void __launch_bounds__(GENNC_BLOCK_THREADS)
    gennc_run_phase(const gennc_launch launch) {
    gennc_clock now = launch.now;
    if (launch.clock) {
        const gennc_clock base = *launch.clock;
        now = {base.step + now.step, base.tick + now.tick, base.update_tick + now.update_tick,
               base.record_row + now.record_row};
    }
    run_tile(launch.phase.tiles[blockIdx.x], now);
}

static cudaError_t gennc_launch_kernel(void (*kernel)(gennc_launch), gennc_launch launch,
                                       unsigned blocks, void *stream) {
    void *arguments[] = {&launch};
    return cudaLaunchKernel(kernel, dim3(blocks), dim3(GENNC_BLOCK_THREADS), arguments, 0,
                            (cudaStream_t)stream);
}
