// The two ways to launch time steps: a kernel for each phase, or one that stays for many steps.
#pragma once

#include "reduce.cuh"
#include "rows.cuh"

#include <cooperative_groups.h>

static __global__ void gennc_set_clock(const gennc_launch launch) {
    if (threadIdx.x == 0) *launch.clock = launch.now;
}

template <gennc_tile_function deliver, gennc_tile_function advance, gennc_tile_function update>
static int gennc_launch_phase(gennc_launch_kind kind, gennc_launch launch, unsigned blocks,
                              void *stream) {
    if (kind == GENNC_LAUNCH_SET_CLOCK)
        return gennc_launch_kernel(gennc_set_clock, launch, blocks, stream, false);
    return gennc_launch_kernel(kind == GENNC_LAUNCH_DELIVERY  ? gennc_run_phase<deliver>
                               : kind == GENNC_LAUNCH_NEURONS ? gennc_run_phase<advance>
                                                              : gennc_run_phase<update>,
                               launch, blocks, stream);
}

template <void kernel(gennc_launch)> static int gennc_count_resident_blocks(int *count) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(count, kernel, GENNC_BLOCK_THREADS, 0);
}

template <gennc_tile_function deliver, gennc_tile_function advance, gennc_tile_function update>
static constexpr gennc_gpu_code gennc_graph_code() {
    return {gennc_launch_phase<deliver, advance, update>,
            gennc_count_resident_blocks<gennc_run_phase<deliver>>};
}

GENNC_DEVICE void gennc_wait_for_grid() {
    if (gridDim.x == 1)
        __syncthreads();
    else
        cooperative_groups::this_grid().sync();
}

template <gennc_tile_function run_tile>
GENNC_DEVICE void gennc_run_phases(const gennc_phase *phases, uint32_t count,
                                   const gennc_clock &now) {
    for (; count > 0; phases++, count--) {
        const gennc_phase phase = *phases;
        for (uint32_t i = blockIdx.x; i < phase.count; i += gridDim.x)
            run_tile(phase.tiles[i], now);
        gennc_wait_for_grid();
    }
}

// No spike reaches a neuron within the window in which it was emitted. So all that arrives in a
// window is delivered at once, and then each neuron takes the window's steps without waiting.
template <gennc_tile_function deliver, gennc_tile_function advance, gennc_tile_function update>
static __global__ void GENNC_LAUNCH_BOUNDS gennc_run_steps(const gennc_launch launch) {
    __shared__ gennc_kept_tile first_delivery, first_neurons;
    const gennc_phase delivery = launch.delivery, neurons = launch.phase;
    if (delivery.count > 0)
        gennc_keep_tile(delivery.tiles[blockIdx.x % delivery.count], first_delivery);
    if (blockIdx.x < neurons.count) gennc_keep_tile(neurons.tiles[blockIdx.x], first_neurons);
    __syncthreads();

    for (uint32_t done = 0; done < launch.steps; done += launch.window) {
        const uint32_t steps = u32_min(launch.window, launch.steps - done);
        const gennc_clock now = gennc_later(launch.now, done);
        for (uint32_t i = blockIdx.x; i < delivery.count * steps; i += gridDim.x)
            deliver(i == blockIdx.x ? first_delivery.tile : delivery.tiles[i % delivery.count],
                    gennc_later(now, i / delivery.count));
        if (delivery.count > 0) gennc_wait_for_grid();
        gennc_run_phases<deliver>(launch.later_stages, launch.later_stage_count, now);

        for (uint32_t i = blockIdx.x; i < neurons.count; i += gridDim.x)
            for (uint32_t step = 0; step < steps; step++)
                advance(i == blockIdx.x ? first_neurons.tile : neurons.tiles[i],
                        gennc_later(now, step));
        if (delivery.count > 0 || launch.after_step_count > 0) gennc_wait_for_grid();

        gennc_run_phases<update>(launch.after_step, launch.after_step_count,
                                 {now.step + 1, now.tick + 1, now.update_tick, now.record_row});
    }
}

template <gennc_tile_function deliver, gennc_tile_function advance, gennc_tile_function update>
static int gennc_launch_steps(gennc_launch_kind kind, gennc_launch launch, unsigned blocks,
                              void *stream) {
    if (kind == GENNC_LAUNCH_UPDATE)
        return gennc_launch_kernel(gennc_run_phase<update>, launch, blocks, stream);
    void *arguments[] = {&launch};
    return cudaLaunchCooperativeKernel(gennc_run_steps<deliver, advance, update>, dim3(blocks),
                                       dim3(GENNC_BLOCK_THREADS), arguments, 0,
                                       (cudaStream_t)stream);
}

template <gennc_tile_function deliver, gennc_tile_function advance, gennc_tile_function update>
static constexpr gennc_gpu_code gennc_persistent_code() {
    return {gennc_launch_steps<deliver, advance, update>,
            gennc_count_resident_blocks<gennc_run_steps<deliver, advance, update>>};
}
