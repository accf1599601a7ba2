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

GENNC_DEVICE uint64_t gennc_spike_list(const gennc_job &job, const gennc_spike_ring &ring,
                                       uint32_t list, uint64_t tick, uint32_t batch) {
    return ((uint64_t)list * (ring.slot_mask + 1) + (tick & ring.slot_mask)) * job.batches + batch;
}

// Empties lists that are far enough ahead that nothing reads or writes them meanwhile.
GENNC_DEVICE void gennc_prepare_spikes(const gennc_job &job, const gennc_clock &now, gennc_place at,
                                       uint32_t lists) {
    const gennc_spike_ring &ring = job.spikes;
    if (at.element > 0 || !ring.counts) return;
    for (uint32_t list = 0; list < lists; list++)
        ring.counts[gennc_spike_list(job, ring, list, now.tick + ring.delay, at.batch)] = 0;
}

// List 0 is for spikes, and any others for events.
GENNC_DEVICE void gennc_emit_spike(const gennc_job &job, const gennc_clock &now, gennc_place at,
                                   uint32_t list) {
    const gennc_spike_ring &ring = job.spikes;
    const uint32_t neuron = (uint32_t)at.element;
    uint32_t *const record = job.records ? job.records[list] : nullptr;
    if (record)
        atomicOr(
            &record[(now.record_row * job.batches + at.batch) * job.record_words + neuron / 32],
            1u << neuron % 32);
    if (!ring.counts) return;
    const uint64_t own = gennc_spike_list(job, ring, list, now.tick, at.batch);
    ring.ids[own * ring.neurons + atomicAdd(&ring.counts[own], 1u)] = neuron;
}

// An item is a batch instance.
GENNC_KERNEL(gennc_count_spikes) {
    uint32_t none = 0, &given = ((uint32_t *)job.out)[item];
    uint32_t &count =
        job.spikes.counts
            ? job.spikes.counts[gennc_spike_list(job, job.spikes, 0, now.tick - 1, (uint32_t)item)]
            : none;
    if (!job.site)
        given = count;
    else if (given <= count)
        count = given;
    else
        gennc_report_fault(job, now, job.site, given, count);
}

struct gennc_arrivals {
    const uint32_t *pre;
    uint32_t count;
};

GENNC_DEVICE gennc_arrivals gennc_arriving(const gennc_job &job, const gennc_spike_ring &ring,
                                           const gennc_clock &now, uint32_t batch) {
    const uint64_t list = gennc_spike_list(job, ring, 0, now.tick - 1 - ring.delay, batch);
    return {ring.ids + list * ring.neurons, ring.counts[list]};
}

// Delivery by source. A thread takes the synapses of one row from `lane` on, job.lanes apart.
struct gennc_row_share {
    uint32_t batch, neuron, lane;
};

#define GENNC_ROW_KERNEL(name)                                                                     \
    GENNC_DEVICE void name(const gennc_job &job, const gennc_arg *args, gennc_row_share spike,     \
                           const gennc_clock &now)
#define GENNC_ROW_PHASE(name)                                                                      \
    GENNC_DEVICE void name(const gennc_tile &tile, gennc_row_share spike, const gennc_clock &now)

typedef void gennc_row_function(const gennc_job &, const gennc_arg *, gennc_row_share,
                                const gennc_clock &);
typedef void gennc_piece_function(const gennc_tile &, gennc_row_share, const gennc_clock &);

template <gennc_row_function kernel> GENNC_ROW_PHASE(gennc_run_piece) {
    const gennc_job job = *tile.job;
    if (spike.lane < job.lanes) kernel(job, tile.args, spike, now);
}

template <typename Value> GENNC_DEVICE Value gennc_of_lane(Value value, int lane) {
    return (Value)__shfl_sync(0xffffffffu, (uint64_t)value, lane);
}

// Which populations fire, and how much, changes from step to step. So the pieces of all arriving
// spikes are numbered anew in each, and dealt out to the warps in turn.
template <gennc_piece_function deliver> GENNC_KERNEL(gennc_share_spikes) {
    const uint32_t lane = item % GENNC_WARP;
    item /= GENNC_WARP;
    uint64_t turn = gennc_take_digit(item, job.teams);
    const uint32_t batch = (uint32_t)item;
    for (uint32_t first = 0; first < job.axon_count; first += GENNC_WARP) {
        // Each lane looks at one axon.
        const bool has_axon = first + lane < job.axon_count;
        const gennc_axon axon = ((const gennc_axon *)args)[has_axon ? first + lane : first];
        const gennc_arrivals arrivals = gennc_arriving(job, axon.spikes, now, batch);
        const uint64_t pieces = has_axon ? (uint64_t)arrivals.count * axon.piece_count : 0;
        uint64_t end = pieces;
        for (uint32_t distance = 1; distance < GENNC_WARP; distance *= 2) {
            const uint64_t before = __shfl_up_sync(0xffffffffu, end, distance);
            if (lane >= distance) end += before;
        }
        const uint64_t total = gennc_of_lane(end, GENNC_WARP - 1);
        for (; turn < total; turn += job.teams) {
            const int owner = __ffs((int)__ballot_sync(0xffffffffu, turn < end)) - 1;
            uint64_t spike = turn - gennc_of_lane(end - pieces, owner);
            const uint64_t place =
                gennc_take_digit(spike, __shfl_sync(0xffffffffu, axon.piece_count, owner));
            const gennc_tile piece = gennc_of_lane(axon.pieces, owner)[place];
            deliver(
                piece,
                {batch, gennc_of_lane(arrivals.pre, owner)[spike], piece.index * GENNC_WARP + lane},
                now);
        }
        turn -= total;
    }
}

// Asks for the lines that the team's later turns along the row will need, so that only its first
// turn waits for device memory.
template <typename Value>
GENNC_DEVICE void gennc_prefetch_row(const gennc_job &job, const Value *values, gennc_span row,
                                     uint32_t lane) {
#ifdef __CUDA_ARCH__
    const uint64_t at = row.begin + job.lanes + lane * (32 / sizeof(Value));
    if (at < row.end) asm volatile("prefetch.global.L2 [%0];" ::"l"(values + at));
#endif
}

// Delivery by target, if dense. A thread has one target and its team's run of the spikes.
struct gennc_target_share {
    uint32_t batch, post;
    gennc_arrivals arrivals;
};

GENNC_DEVICE gennc_target_share gennc_target_share_of(const gennc_job &job, uint64_t item,
                                                      const gennc_clock &now) {
    const uint32_t post = (uint32_t)gennc_take_digit(item, job.targets);
    const uint32_t team = (uint32_t)gennc_take_digit(item, job.teams);
    const gennc_arrivals all = gennc_arriving(job, job.spikes, now, (uint32_t)item);
    const uint32_t each = all.count / job.teams, spare = all.count % job.teams;
    return {(uint32_t)item,
            post,
            {all.pre + team * each + u32_min(team, spare), each + (team < spare)}};
}

// Delivery by target, if sparse. A block has a range of targets, and each team of job.lanes in it
// takes the spikes from `first` on, `stride` apart.
struct gennc_range {
    uint32_t batch, first, stride, lane, first_post, end_post;
};

GENNC_DEVICE gennc_range gennc_range_of(const gennc_job &job, uint64_t item) {
    const uint32_t teams = GENNC_BLOCK_THREADS / job.lanes;
    item /= GENNC_BLOCK_THREADS;
    const uint32_t first_post = (uint32_t)gennc_take_digit(item, job.parts) * GENNC_TARGET_RANGE;
    const uint32_t block = (uint32_t)gennc_take_digit(item, job.teams);
    return {(uint32_t)item,    block * teams + threadIdx.x / job.lanes,
            job.teams * teams, threadIdx.x % job.lanes,
            first_post,        u32_min(first_post + GENNC_TARGET_RANGE, job.targets)};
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

GENNC_DEVICE gennc_span gennc_sparse_part(const gennc_job &job, const gennc_range &range,
                                          uint32_t pre) {
    const gennc_span row = gennc_sparse_row(job, pre);
    return {gennc_first_reaching(job, row, range.first_post),
            gennc_first_reaching(job, row, range.end_post)};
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
GENNC_DEVICE void gennc_flush_sums(const gennc_range &range, const Real *sums, Real *input) {
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < GENNC_TARGET_RANGE; i += GENNC_BLOCK_THREADS)
        if (sums[i] != 0) atomicAdd(&input[range.first_post + i], sums[i]);
}
