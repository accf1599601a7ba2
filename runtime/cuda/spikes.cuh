// Emitting spikes, and sharing out those that arrive.
#pragma once

#include "device.cuh"

struct gennc_place {
    uint32_t batch;
    uint64_t element;
};

GENNC_DEVICE gennc_place gennc_place_of(const gennc_job &job, uint64_t item) {
    const uint64_t element = gennc_take_digit(item, job.elements);
    return {(uint32_t)item, element};
}

GENNC_DEVICE uint64_t gennc_spike_list(const gennc_job &job, uint64_t tick, uint32_t batch) {
    return (tick & job.slot_mask) * job.batches + batch;
}

// Empties the list for a tick that is `delay` ahead, which nothing reads or writes meanwhile.
GENNC_DEVICE void gennc_prepare_spikes(const gennc_job &job, const gennc_clock &now,
                                       gennc_place at) {
    if (at.element == 0 && job.spike_counts)
        job.spike_counts[gennc_spike_list(job, now.tick + job.delay, at.batch)] = 0;
}

GENNC_DEVICE void gennc_emit_spike(const gennc_job &job, const gennc_clock &now, gennc_place at) {
    const uint32_t neuron = (uint32_t)at.element;
    if (job.record)
        atomicOr(
            &job.record[(now.record_row * job.batches + at.batch) * job.record_words + neuron / 32],
            1u << neuron % 32);
    if (!job.spike_counts) return;
    const uint64_t list = gennc_spike_list(job, now.tick, at.batch);
    job.spike_ids[list * job.neurons + atomicAdd(&job.spike_counts[list], 1u)] = neuron;
}

// A thread's share of the spikes that arrive: from `first` on, `stride` apart, and in each row the
// synapses from `lane` on, `lanes` apart.
struct gennc_arrivals {
    uint32_t batch, first, stride, lane, lanes;
    uint32_t first_post, end_post;
    uint32_t count, first_pre;
    const uint32_t *pre;
};

// The first spike is loaded beside the count, not after it, which saves a trip to memory.
GENNC_DEVICE gennc_arrivals gennc_with_spikes(const gennc_job &job, const gennc_clock &now,
                                              gennc_arrivals share) {
    const uint64_t list = gennc_spike_list(job, now.tick - 1 - job.delay, share.batch);
    share.pre = job.spike_ids + list * job.neurons;
    share.count = job.spike_counts[list];
    share.first_pre = share.first < job.neurons ? share.pre[share.first] : 0;
    return share;
}

GENNC_DEVICE uint32_t gennc_spike_at(const gennc_arrivals &share, uint32_t spike) {
    return spike == share.first ? share.first_pre : share.pre[spike];
}

GENNC_DEVICE gennc_arrivals gennc_arrivals_by_source(const gennc_job &job, const gennc_clock &now,
                                                     uint64_t item) {
    const uint32_t lane = (uint32_t)item & (job.lanes - 1);
    item >>= __ffs((int)job.lanes) - 1;
    const uint32_t team = (uint32_t)gennc_take_digit(item, job.teams);
    return gennc_with_spikes(job, now,
                             {(uint32_t)item, team, job.teams, lane, job.lanes, 0, job.targets});
}

// A block has a range of targets, and each of its warps takes one spike at a time.
GENNC_DEVICE gennc_arrivals gennc_arrivals_by_target(const gennc_job &job, const gennc_clock &now,
                                                     uint64_t item) {
    const uint32_t warps = GENNC_BLOCK_THREADS / 32;
    item /= GENNC_BLOCK_THREADS;
    const uint32_t first_post = (uint32_t)gennc_take_digit(item, job.parts) * GENNC_TARGET_RANGE;
    const uint32_t team = (uint32_t)gennc_take_digit(item, job.teams);
    return gennc_with_spikes(job, now,
                             {(uint32_t)item, team * warps + threadIdx.x / 32, job.teams * warps,
                              threadIdx.x % 32, 32, first_post,
                              u32_min(first_post + GENNC_TARGET_RANGE, job.targets)});
}

GENNC_DEVICE gennc_span gennc_dense_part(const gennc_job &job, const gennc_arrivals &share,
                                         uint32_t pre) {
    const uint64_t begin = gennc_dense_row(job, pre).begin;
    return {begin + share.first_post, begin + share.end_post};
}

GENNC_DEVICE uint64_t gennc_first_reaching(const gennc_job &job, gennc_span row, uint32_t post) {
    if (post == 0 || post == job.targets) return post == 0 ? row.begin : row.end;
    while (row.begin < row.end) {
        const uint64_t middle = row.begin + (row.end - row.begin) / 2;
        if (__ldg(&job.post[middle]) < post)
            row.begin = middle + 1;
        else
            row.end = middle;
    }
    return row.begin;
}

GENNC_DEVICE gennc_span gennc_sparse_part(const gennc_job &job, const gennc_arrivals &share,
                                          uint32_t pre) {
    const gennc_span row = gennc_sparse_row(job, pre);
    return {gennc_first_reaching(job, row, share.first_post),
            gennc_first_reaching(job, row, share.end_post)};
}

// Each thread clears the sums that it flushed last, so one barrier serves both.
template <typename Real> GENNC_DEVICE Real *gennc_clear_sums() {
    __shared__ Real sums[GENNC_TARGET_RANGE];
    for (uint32_t i = threadIdx.x; i < GENNC_TARGET_RANGE; i += GENNC_BLOCK_THREADS)
        sums[i] = 0;
    __syncthreads();
    return sums;
}

// Other groups, and other blocks with the same range, add to the same input.
template <typename Real>
GENNC_DEVICE void gennc_flush_sums(const gennc_arrivals &share, const Real *sums, Real *input) {
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < GENNC_TARGET_RANGE; i += GENNC_BLOCK_THREADS)
        if (sums[i] != 0) atomicAdd(&input[share.first_post + i], sums[i]);
}
