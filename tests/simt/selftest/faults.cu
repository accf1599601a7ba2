// Kernels with one fault each. Those that the executor does not stop set data[0] on a wrong result.
#include "launch.h"

#include <cooperative_groups.h>
#include <string.h>

enum { BLOCKS = 3, THREADS = 64, SIZE = BLOCKS * THREADS };

#define FAULT(name) extern "C" __global__ void name(int *data)

__device__ void require(int *data, bool condition) {
    if (!condition) atomicExch(data, 1);
}

FAULT(missing_barrier) {
    __shared__ int first;
    if (threadIdx.x == 0) first = 7;
    require(data, first == 7);
}

FAULT(missing_barrier_after_shuffle) {
    __shared__ int flags[THREADS];
    flags[threadIdx.x] = 7;
    __syncwarp();
    require(data, flags[threadIdx.x ^ 32] == 7);
}

FAULT(missing_atomic) {
    for (int i = 0; i < 8; i++)
        data[1 + i] += 1;
}

FAULT(missing_atomic_between_blocks) {
    for (int i = 0; threadIdx.x == 0 && i < 10000; i++)
        data[1 + i % 8] += 1;
}

FAULT(block_order) {
    if (threadIdx.x == 0) require(data, atomicAdd(&data[1], 1) == int(blockIdx.x));
}

FAULT(caller_not_in_mask) {
    __syncwarp(0xffff);
}

FAULT(exited_lane) {
    if (threadIdx.x != 5) __ballot_sync(ALL_LANES, 1);
}

FAULT(different_collectives) {
    threadIdx.x % 2 ? __shfl_up_sync(ALL_LANES, 1, 1) : __shfl_down_sync(ALL_LANES, 1, 1);
}

FAULT(source_outside_mask) {
    if (threadIdx.x < 16) require(data, __shfl_down_sync(0xffff, 1.0f, 8) == 1);
}

FAULT(bad_width) {
    __shfl_sync(ALL_LANES, 1, 0, 3);
}

FAULT(two_barriers) {
    if (threadIdx.x < 32)
        __syncthreads();
    else
        __syncthreads();
}

FAULT(skipped_barrier) {
    if (threadIdx.x != 9) __syncthreads();
}

FAULT(skipped_grid_sync) {
    if (blockIdx.x != 1) cooperative_groups::this_grid().sync();
}

FAULT(past_the_end) {
    data[SIZE] = 1;
}

FAULT(atomic_before_the_start) {
    atomicAdd(data - 1, 1);
}

__device__ __noinline__ void clear(int *array, unsigned i) {
    array[i] = 0;
}

FAULT(past_shared) {
    __shared__ int array[THREADS];
    clear(array, threadIdx.x + 1);
}

template <class T> __device__ T left_by_earlier_block() {
    __shared__ T value;
    T old = value;
    value = 0;
    return old;
}

// Fails only if every block found poison, not just the first.
FAULT(uninitialised_shared) {
    if (threadIdx.x == 0) atomicAdd(&data[1], isnan(left_by_earlier_block<double>()) != 0);
    __syncthreads();
    if (threadIdx.x == 0) require(data, data[1] != BLOCKS);
}

FAULT(increment) {
    atomicAdd(data, 1);
}

int main(int, char **argv) {
    int *data = zeros<int>(SIZE);
#define CASE(name) if (!strcmp(argv[1], #name))
#define KERNEL(name) CASE(name) launch(name, BLOCKS, THREADS, data)
    KERNEL(missing_barrier);
    KERNEL(missing_barrier_after_shuffle);
    KERNEL(missing_atomic);
    KERNEL(missing_atomic_between_blocks);
    KERNEL(caller_not_in_mask);
    KERNEL(exited_lane);
    KERNEL(different_collectives);
    KERNEL(source_outside_mask);
    KERNEL(bad_width);
    KERNEL(two_barriers);
    KERNEL(skipped_barrier);
    KERNEL(past_the_end);
    KERNEL(atomic_before_the_start);
    KERNEL(past_shared);
    KERNEL(uninitialised_shared);
    CASE(block_order) launch(block_order, 16, THREADS, data);
    CASE(partial_warp) launch(missing_barrier_after_shuffle, 1, 48, data);
    CASE(skipped_grid_sync) launch_together(skipped_grid_sync, BLOCKS, THREADS, data);
    CASE(not_cooperative) launch(skipped_grid_sync, BLOCKS, THREADS, data);
    CASE(uninitialised_global) EXPECT(!isnan(fetch(uninitialised<float>(1))));
    CASE(host_dereference) EXPECT(data[1] == 0);
    CASE(host_library_call) puts((char *)data);
    CASE(host_pointer) launch(increment, 1, 1, (int *)calloc(1, sizeof(int)));
    CASE(use_after_free) {
        OK(cudaFree(data));
        launch(increment, 1, 1, data);
        OK(cudaStreamSynchronize(0));
    }
    EXPECT(fetch(data) == 0);
}
