// Reductions by teams of 1, 8, 32 or 256 threads.
#pragma once

#include "device.cuh"

#include <type_traits>

// A comparison with NaN fails, so extremes skip it, as fmax and fmin do.
template <typename Wide> GENNC_DEVICE Wide gennc_combine(gennc_fold fold, Wide total, Wide value) {
    if (fold == GENNC_SUM) return total + value;
    return (fold == GENNC_MAX ? value > total : value < total) ? value : total;
}

// Any number of threads may do this at once. Extremes are swapped in as bits, whatever their type.
template <typename Value>
GENNC_DEVICE void gennc_fold_at(gennc_fold fold, Value *place, Value value) {
    using Bits = std::conditional_t<sizeof(Value) == 4, unsigned, unsigned long long>;
    if (fold == GENNC_SUM) {
        using Sum = std::conditional_t<std::is_floating_point_v<Value>, Value, Bits>;
        atomicAdd((Sum *)place, (Sum)value);
        return;
    }
    Bits offered, expected, seen = __ldcg((const Bits *)place);
    memcpy(&offered, &value, sizeof offered);
    do {
        Value held;
        memcpy(&held, &seen, sizeof held);
        if (!(fold == GENNC_MAX ? value > held : value < held)) return;
        expected = seen;
        seen = atomicCAS((Bits *)place, expected, offered);
    } while (seen != expected);
}

template <unsigned lanes, typename Wide>
GENNC_DEVICE Wide gennc_fold_lanes(gennc_fold fold, Wide value) {
    const unsigned mask = (0xffffffffu >> (32 - lanes)) << (threadIdx.x % 32 / lanes * lanes);
    for (unsigned distance = lanes / 2; distance > 0; distance /= 2)
        value = gennc_combine(fold, value, __shfl_xor_sync(mask, value, distance, lanes));
    return value;
}

// The team's first thread gets the result.
template <unsigned team, typename Wide>
GENNC_DEVICE Wide gennc_fold_team(gennc_fold fold, Wide value) {
    if constexpr (team <= 32) {
        return gennc_fold_lanes<team>(fold, value);
    } else {
        __shared__ Wide of_warps[team / 32];
        value = gennc_fold_lanes<32>(fold, value);
        if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = value;
        __syncthreads();
        if (threadIdx.x < team / 32)
            value = gennc_fold_lanes<team / 32>(fold, of_warps[threadIdx.x]);
        __syncthreads();
        return value;
    }
}

// A thread's share of a pass: some batch instances, and the elements from `first` on, `stride`
// apart.
struct gennc_share {
    uint32_t lane, chunk, batch, batch_end;
    uint64_t part, first, stride;
};

template <unsigned team>
GENNC_DEVICE gennc_share gennc_share_of(const gennc_job &job, uint64_t item) {
    const uint32_t lane = item % team;
    item /= team;
    const uint64_t part = gennc_take_digit(item, job.parts);
    const uint32_t chunk = (uint32_t)item, batch = chunk * job.chunk_size;
    return {lane,
            chunk,
            batch,
            u32_min(batch + job.chunk_size, job.batches),
            part,
            part * team + lane,
            job.parts * team};
}

template <typename Wide>
GENNC_DEVICE Wide *gennc_partials(const gennc_job &job, unsigned reduction) {
    return (Wide *)(job.partials + reduction * job.partial_stride);
}

template <unsigned team, typename Wide>
GENNC_DEVICE void gennc_fold_result(const gennc_job &job, uint64_t item) {
    const uint64_t result = item / team, lane = item % team;
    const Wide *partials = gennc_partials<Wide>(job, 0) + result * job.elements;
    Wide total = job.fold == GENNC_SUM ? 0 : partials[0];
    for (uint64_t i = lane; i < job.elements; i += team)
        total = gennc_combine(job.fold, total, partials[i]);
    total = gennc_fold_team<team>(job.fold, total);
    if (lane != 0) return;
    switch (job.type) {
    case GENNC_FLOAT: ((float *)job.out)[result] = (float)total; break;
    case GENNC_INT8:
    case GENNC_UINT8: ((uint8_t *)job.out)[result] = (uint8_t)total; break;
    case GENNC_INT16:
    case GENNC_UINT16: ((uint16_t *)job.out)[result] = (uint16_t)total; break;
    case GENNC_INT32:
    case GENNC_UINT32: ((uint32_t *)job.out)[result] = (uint32_t)total; break;
    default: ((Wide *)job.out)[result] = total;
    }
}

template <unsigned team> GENNC_DEVICE void gennc_fold_by_type(const gennc_job &job, uint64_t item) {
    if (job.type == GENNC_FLOAT || job.type == GENNC_DOUBLE)
        gennc_fold_result<team, double>(job, item);
    else if (job.type == GENNC_UINT64)
        gennc_fold_result<team, uint64_t>(job, item);
    else
        gennc_fold_result<team, int64_t>(job, item);
}

// The second stage: a team of job.lanes folds job.elements partial results into each of `out`.
GENNC_KERNEL(gennc_fold_partials) {
    if (job.lanes == GENNC_BLOCK_THREADS)
        gennc_fold_by_type<GENNC_BLOCK_THREADS>(job, item);
    else
        gennc_fold_by_type<8>(job, item);
}
