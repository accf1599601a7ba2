// Work on all of a group's rows, and on rows that must first be made.
#pragma once

#include "spikes.cuh"
#include "wiring.cuh"

// A pass gives each row of each batch instance a team of job.lanes.
template <gennc_row_function kernel> GENNC_KERNEL(gennc_each_row) {
    const uint32_t lane = (uint32_t)gennc_take_digit(item, job.lanes);
    const uint32_t pre = (uint32_t)gennc_take_digit(item, job.sources);
    kernel(job, args, {(uint32_t)item, pre, lane}, now);
}

// The first thread of a warp makes the row. The job that comes back has it where it would be if all
// rows were stored.
template <gennc_item_function make>
GENNC_DEVICE gennc_job gennc_with_row(gennc_job job, gennc_row_share spike) {
    const gennc_workshop workshop = *job.workshop;
    const uint64_t warp = ((uint64_t)blockIdx.x * GENNC_BLOCK_THREADS + threadIdx.x) / GENNC_WARP;
    job.post =
        (uint32_t *)((uintptr_t)workshop.memory +
                     (2 * warp * workshop.stride - job.row_start[spike.neuron]) * sizeof(uint32_t));
    job.entries = job.has_kernel
                      ? (uint32_t *)((uintptr_t)job.post + workshop.stride * sizeof(uint32_t))
                      : nullptr;
    const unsigned team = job.lanes == 1 ? 1u : 0xffffffffu;
    __syncwarp(team);
    if (spike.lane == 0) {
        make(job, job.maker_args, spike.neuron, {});
        gennc_sort_row(job, nullptr, spike.neuron, {});
    }
    __syncwarp(team);
    return job;
}

// One block turns the lengths of the columns into running totals.
GENNC_DEVICE void gennc_place_columns(uint64_t *lengths, uint32_t count) {
    __shared__ uint64_t of_threads[GENNC_BLOCK_THREADS];
    const uint32_t each = count / GENNC_BLOCK_THREADS + 1;
    const uint32_t begin = u32_min(threadIdx.x * each, count), end = u32_min(begin + each, count);
    uint64_t total = 0;
    for (uint32_t i = begin; i < end; i++)
        total += lengths[i];
    of_threads[threadIdx.x] = total;
    __syncthreads();
    total = 0;
    for (uint32_t thread = 0; thread < threadIdx.x; thread++)
        total += of_threads[thread];
    for (uint32_t i = begin; i < end; i++)
        lengths[i] = total += lengths[i];
    __syncthreads();
}

// Counted two places on, each entry of `start` is first its column's cursor, and then the next
// start.
GENNC_KERNEL(gennc_index_columns) {
    uint64_t *const start = job.columns.start;
    if (job.has_changed && !*job.has_changed) return;
    if (job.stage == GENNC_CLEAR_COLUMNS) {
        start[item] = 0;
    } else if (job.stage == GENNC_PLACE_COLUMNS) {
        gennc_place_columns(start + 2, job.targets);
    } else {
        const uint32_t pre = (uint32_t)(item / GENNC_WARP);
        const gennc_span row =
            job.lengths ? gennc_padded_row(job, pre) : gennc_sparse_row(job, pre);
        const bool is_filling = job.stage == GENNC_FILL_COLUMNS;
        for (uint64_t synapse = row.begin + item % GENNC_WARP; synapse < row.end;
             synapse += GENNC_WARP) {
            const uint64_t at =
                atomicAdd((unsigned long long *)&start[job.post[synapse] + 2 - is_filling], 1ull);
            if (!is_filling) continue;
            job.columns.pre[at] = pre;
            job.columns.synapse[at] = (uint32_t)synapse;
        }
    }
}
