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

// Left to guess how many blocks should fit, ptxas spills registers to make room for more.
#define GENNC_LAUNCH_BOUNDS __launch_bounds__(GENNC_BLOCK_THREADS, 1)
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
GENNC_DEVICE void gennc_report_fault(const gennc_job &job, const gennc_clock &now, uint32_t site,
                                     int64_t first, int64_t second) {
    if (atomicCAS(&job.fault->site, 0u, site) != 0) return;
    job.fault->values[0] = first;
    job.fault->values[1] = second;
    job.fault->steps = now.tick;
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

GENNC_DEVICE gennc_span gennc_padded_row(const gennc_job &job, uint32_t pre) {
    const uint64_t begin = (uint64_t)pre * job.row_stride;
    return {begin, begin + job.lengths[pre]};
}

GENNC_DEVICE gennc_span gennc_diagonal_row(const gennc_job &job, uint32_t) {
    return {0, job.row_stride};
}

GENNC_DEVICE bool gennc_has_synapse(const gennc_job &job, uint32_t pre, uint64_t post) {
    return gennc_has_bit(job.bits + (uint64_t)pre * ((job.targets + 31) / 32), post);
}

GENNC_DEVICE gennc_clock gennc_later(gennc_clock now, uint64_t steps) {
    return {now.step + steps, now.tick + steps, now.update_tick + steps, now.record_row + steps};
}

// Waiting for other blocks empties the first-level cache, so a block keeps the tables of its first
// tile in shared memory.
struct gennc_kept_tile {
    gennc_tile tile;
    gennc_job job;
    gennc_arg args[GENNC_BLOCK_THREADS];
};

// Each thread copies a word. The block must synchronise before it uses them.
GENNC_DEVICE void gennc_keep_tile(gennc_tile tile, gennc_kept_tile &kept) {
    const bool keeps_args = tile.arg_count <= GENNC_BLOCK_THREADS;
    const bool has_arg = keeps_args && threadIdx.x < tile.arg_count;
    const bool has_word = threadIdx.x < sizeof(gennc_job) / sizeof(uint64_t);
    const uint64_t arg = has_arg ? __ldg(&tile.args[threadIdx.x].u) : 0;
    const uint64_t word = has_word ? __ldg((const uint64_t *)tile.job + threadIdx.x) : 0;
    if (has_arg) kept.args[threadIdx.x].u = arg;
    if (has_word) ((uint64_t *)&kept.job)[threadIdx.x] = word;
    if (threadIdx.x == 0)
        kept.tile = {&kept.job, keeps_args ? kept.args : tile.args, tile.kernel, tile.index,
                     tile.arg_count};
}

// From sm_90 on, a kernel can start, and fetch its tables, while the one before it still runs.
#if defined(__CUDA_ARCH_LIST__) && CUDART_VERSION >= 12030
#define GENNC_OVERLAPS_LAUNCHES
static constexpr int gennc_architectures[] = {__CUDA_ARCH_LIST__};
#endif

template <gennc_tile_function run_tile>
static __global__ void GENNC_LAUNCH_BOUNDS gennc_run_phase(const gennc_launch launch) {
    const gennc_clock base = launch.clock ? *launch.clock : gennc_clock{}, offset = launch.now;
    const gennc_clock now = {base.step + offset.step, base.tick + offset.tick,
                             base.update_tick + offset.update_tick,
                             base.record_row + offset.record_row};
    gennc_tile tile = launch.phase.tiles[blockIdx.x];
#if defined(GENNC_OVERLAPS_LAUNCHES) && __CUDA_ARCH__ >= 900
    __shared__ gennc_kept_tile kept;
    gennc_keep_tile(tile, kept);
    __syncthreads();
    tile = kept.tile;
    cudaGridDependencySynchronize();
    cudaTriggerProgrammaticLaunchCompletion();
#endif
    run_tile(tile, now);
}

// Only gennc_run_phase knows to wait for the kernel before it.
static cudaError_t gennc_launch_kernel(void (*kernel)(gennc_launch), gennc_launch launch,
                                       unsigned blocks, void *stream, bool may_overlap = true) {
#ifdef GENNC_OVERLAPS_LAUNCHES
    cudaLaunchAttribute overlap = {cudaLaunchAttributeProgrammaticStreamSerialization};
    overlap.val.programmaticStreamSerializationAllowed =
        may_overlap && gennc_architectures[0] >= 900;
    const cudaLaunchConfig_t config = {
        dim3(blocks), dim3(GENNC_BLOCK_THREADS), 0, (cudaStream_t)stream, &overlap, 1};
    return cudaLaunchKernelEx(&config, kernel, launch);
#else
    void *arguments[] = {&launch};
    return cudaLaunchKernel(kernel, dim3(blocks), dim3(GENNC_BLOCK_THREADS), arguments, 0,
                            (cudaStream_t)stream);
#endif
}
