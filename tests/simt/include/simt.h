// The executor's entry points, onto which the headers beside this one map CUDA's language.
#ifndef SIMT_H
#define SIMT_H

#include "cuda_runtime_api.h"

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct simt_index {
    unsigned x;
};

extern struct simt_index threadIdx, blockIdx, blockDim, gridDim;

// Every thread calls run(closure); the closure holds the kernel and its arguments.
struct simt_kernel {
    void (*run)(const void *closure);
    const void *closure;
    size_t closure_size;
    unsigned blocks, threads;
    bool cooperative, flush_denormals;
};

enum simt_collective {
    SIMT_SYNCWARP,
    SIMT_BALLOT,
    SIMT_ANY,
    SIMT_SHFL,
    SIMT_SHFL_UP,
    SIMT_SHFL_DOWN,
    SIMT_SHFL_XOR
};

cudaError_t simt_launch(const struct simt_kernel *kernel, size_t dynamic_shared,
                        cudaStream_t stream);

void simt_sync_block(const char *file, int line);
void simt_sync_grid(void);
unsigned simt_vote(enum simt_collective kind, unsigned mask, bool vote);
uint64_t simt_shuffle(enum simt_collective kind, unsigned mask, uint64_t bits, unsigned operand,
                      unsigned width);
void simt_yield(void);

// Precedes an access that other threads may make at the same time: checks it and sometimes yields.
void simt_concurrent_access(const void *address, size_t size);

#ifdef __cplusplus
}
#endif

#endif
