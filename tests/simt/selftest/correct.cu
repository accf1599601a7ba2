// Correct CUDA, which must give right answers in every order of threads, and on a GPU.
#include "launch.h"

#include <cooperative_groups.h>
#include <math.h>

// Kernels keep the line of a failed check in *failed.
#define CHECK(condition) ((condition) ? 0u : atomicMax(failed, unsigned{__LINE__}))

static void expect_no_failure(unsigned *failed) {
    unsigned line = fetch(failed);
    if (line) fprintf(stderr, "the check on line %u failed\n", line);
    EXPECT(line == 0);
}

template <class T> __device__ __forceinline__ T warp_sum(T value) {
    for (int distance = warpSize / 2; distance; distance /= 2)
        value += __shfl_down_sync(ALL_LANES, value, distance);
    return value;
}

template <class T> __device__ __noinline__ T block_sum(T value) {
    __shared__ T partial[32];
    value = warp_sum(value);
    if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = value;
    __syncthreads();
    if (threadIdx.x >= 32) return 0;
    return warp_sum(threadIdx.x < blockDim.x / 32 ? partial[threadIdx.x] : 0);
}

template <class T> struct Sum {
    T *total;
    unsigned count;
};

template <class T> __global__ void __launch_bounds__(256) sum(const __grid_constant__ Sum<T> job) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    T value = block_sum<T>(i < job.count ? i % 100 : 0);
    if (threadIdx.x == 0) atomicAdd(job.total, value);
}

template <class T> static void test_sum(unsigned hundreds) {
    Sum<T> job = {zeros<T>(1), hundreds * 100};
    launch(sum<T>, (job.count + 255) / 256, 256, job);
    EXPECT(fetch(job.total) == T(hundreds * 4950));
}

__global__ void collectives(unsigned *failed) {
    int lane = threadIdx.x % 32;
    long long wide = (long long)lane << 40;
    CHECK(__shfl_sync(ALL_LANES, wide, 3) == 3ll << 40);
    CHECK(__shfl_sync(ALL_LANES, lane, 9, 8) == lane / 8 * 8 + 1);
    CHECK(__shfl_sync(ALL_LANES, lane, lane - 1) == (lane + 31) % 32);
    CHECK(__shfl_up_sync(ALL_LANES, lane, 2, 8) == (lane % 8 < 2 ? lane : lane - 2));
    CHECK(__shfl_down_sync(ALL_LANES, lane, 3, 16) == (lane % 16 > 12 ? lane : lane + 3));
    CHECK(__shfl_xor_sync(ALL_LANES, lane + 0.5, 5) == (lane ^ 5) + 0.5);
    CHECK(__shfl_xor_sync(ALL_LANES, lane, 16, 16) == lane % 16);

    unsigned odd = __ballot_sync(ALL_LANES, lane % 2);
    CHECK(odd == 0xaaaaaaaa);
    if (lane % 2) {
        CHECK(__ballot_sync(odd, lane < 4) == 0xa);
        CHECK(!__any_sync(odd, lane == 2));
    }
    CHECK(__any_sync(ALL_LANES, lane == 2));

    __shared__ int mailbox[64];
    mailbox[threadIdx.x] = lane;
    __syncwarp();
    CHECK(mailbox[threadIdx.x ^ 1] == (lane ^ 1));
}

__global__ void scalars(const unsigned *__restrict__ zero, unsigned *failed) {
    CHECK(__popc(0xf0f) == 8 && __ffs(0) == 0 && __ffs(8) == 4);
    CHECK(__clz(__ldg(zero)) == 32 && __clz(1) == 31 && __umulhi(1u << 31, 6) == 3);
    static_assert(sizeof exp(1.0f) == 4 && sizeof pow(2.0f, 2.0f) == 4 && sizeof exp(1.0) == 8);
    CHECK(sqrtf(4) == 2 && abs(-1.5f) == 1.5f && !isnan(log(1.0)));
    volatile float least_normal = 0x1p-126f;
    CHECK(least_normal / 2 == 0); // Built with -ftz=true.
    printf("%s from the device\n", "hello");
}

struct Tally {
    unsigned long long most, swapped;
    unsigned least, bits, exchanged, returned;
};

__global__ void tally(Tally *t) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    atomicMax(&t->most, (unsigned long long)i << 32);
    atomicMin(&t->least, i + 7);
    atomicOr(&t->bits, 1u << i % 8);
    atomicAdd(&t->returned, atomicExch(&t->exchanged, i));
    for (unsigned long long seen = 0, old; (old = atomicCAS(&t->swapped, seen, seen + 1)) != seen;)
        seen = old;
}

static void test_atomics() {
    Tally *device = zeros<Tally>(1);
    OK(cudaMemsetAsync(&device->least, 0xff, sizeof(unsigned), 0));
    launch(tally, 4, 25, device);
    Tally t = fetch(device);
    EXPECT(t.most == 99ull << 32 && t.least == 7 && t.bits == 0xff);
    EXPECT(t.returned + t.exchanged == 4950 && t.swapped == 100);
}

// Passes values round the blocks, while each block keeps a count in its shared memory.
template <int ROUNDS> __global__ void rotate(unsigned *ring, unsigned *failed) {
    __shared__ unsigned count;
    unsigned size = gridDim.x * blockDim.x, i = blockIdx.x * blockDim.x + threadIdx.x, value = i;
    if (threadIdx.x == 0) count = blockIdx.x;
    for (int round = 0; round < ROUNDS; round++) {
        unsigned *half = ring + round % 2 * size;
        half[i] = value;
        if (threadIdx.x == 0) count += gridDim.x;
        cooperative_groups::this_grid().sync();
        value = half[(i + blockDim.x) % size];
    }
    CHECK(value == (i + ROUNDS * blockDim.x) % size);
    CHECK(count == blockIdx.x + ROUNDS * gridDim.x);
}

__global__ void relay(unsigned *turn) {
    if (threadIdx.x == 0) {
        while (__ldcg(turn) != blockIdx.x)
            __nanosleep(20);
        __threadfence();
        atomicAdd(turn, 1u);
    }
    __syncthreads();
}

static void test_cooperation(unsigned *failed) {
    int per_multiprocessor;
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_multiprocessor, relay, 64, 0));
    EXPECT(per_multiprocessor >= 1);
    launch_together(rotate<500>, 3, 256, uninitialised<unsigned>(2 * 3 * 256), failed);
    unsigned *turn = zeros<unsigned>(1);
    launch_together(relay, 3, 64, turn);
    EXPECT(fetch(turn) == 3);

    void *args[] = {&turn};
    EXPECT(cudaLaunchCooperativeKernel(relay, 1 << 20, 64, args, 0, 0) ==
           cudaErrorCooperativeLaunchTooLarge);
    EXPECT(cudaLaunchKernel(relay, 0, 64, args, 0, 0) != cudaSuccess);
    EXPECT(cudaLaunchKernel(relay, 1, 1025, args, 0, 0) != cudaSuccess);
}

__global__ void append_digit(int *number, int digit) {
    *number = *number * 10 + digit;
}

static void test_graph() {
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    int *pinned, digit;
    void *args[] = {&pinned, &digit};
    OK(cudaMallocHost(&pinned, sizeof *pinned));
    OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    for (digit = 1; digit <= 2; digit++)
        OK(cudaLaunchKernel(append_digit, 1, 1, args, 0, stream));
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiateWithFlags(&exec, graph, 0));
    OK(cudaGraphDestroy(graph));

    *pinned = 0;
    OK(cudaGraphLaunch(exec, stream));
    OK(cudaGraphLaunch(exec, stream));
    OK(cudaGraphExecDestroy(exec));
    OK(cudaStreamSynchronize(stream));
    EXPECT(*pinned == 1212);
    OK(cudaStreamDestroy(stream));
    OK(cudaFreeHost(pinned));
}

#ifdef GENNC_SIMT
static int count_mappings() {
    FILE *maps = fopen("/proc/self/maps", "r");
    int lines = 0;
    for (int c; (c = fgetc(maps)) != EOF;)
        lines += c == '\n';
    fclose(maps);
    return lines;
}

__global__ void count_threads(unsigned *count) {
    atomicAdd(count, 1u);
}

// While nothing else is allocated.
static void test_an_idle_device_keeps_no_stacks() {
    const int before = count_mappings();
    for (int round = 0; round < 2; round++) {
        unsigned *count = zeros<unsigned>(1);
        launch(count_threads, 1, 256, count);
        EXPECT(fetch(count) == 256);
        OK(cudaFree(count));
        EXPECT(count_mappings() < before + 256);
    }
}
#endif

int main() {
#ifdef GENNC_SIMT
    test_an_idle_device_keeps_no_stacks();
#endif
    test_sum<float>(1000);
    test_sum<double>(11);
    test_sum<int>(3);
    test_sum<unsigned long long>(1);
    test_atomics();
    test_graph();

    unsigned *failed = zeros<unsigned>(1);
    launch(collectives, 2, 64, failed);
    launch(scalars, 1, 1, (const unsigned *)zeros<unsigned>(1), failed);
    test_cooperation(failed);
    expect_no_failure(failed);
}
