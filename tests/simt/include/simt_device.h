// CUDA's qualifiers and device intrinsics, in plain C++.
#ifndef SIMT_DEVICE_H
#define SIMT_DEVICE_H

#include "simt.h"
#include "simt_math.h"

#include <stdio.h>
#include <string.h>

#define __global__
#define __device__
#define __host__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __noinline__ // Empty, as system headers write __attribute__((__noinline__)).

// The tag ends up in the name of the variable's section, by which layout.ld gathers it. GCC 12
// ignores a section attribute inside templates.
#define __shared__ __attribute__((abi_tag("simt_shared"), used)) static

constexpr int warpSize = 32;

// Barriers and votes

inline void __syncthreads(const char *file = __builtin_FILE(), int line = __builtin_LINE()) {
    simt_sync_block(file, line);
}

inline void __syncwarp(unsigned mask = ~0u) {
    simt_vote(SIMT_SYNCWARP, mask, false);
}

inline unsigned __ballot_sync(unsigned mask, int predicate) {
    return simt_vote(SIMT_BALLOT, mask, predicate);
}

inline int __any_sync(unsigned mask, int predicate) {
    return simt_vote(SIMT_ANY, mask, predicate) != 0;
}

// Threads take turns on one processor, so their writes are always in order.
inline void __threadfence() {
}

inline void __nanosleep(unsigned) {
    simt_yield();
}

// Shuffles; as in CUDA's overloads, a type narrower than int is promoted.

#define SIMT_SHUFFLE(name, kind, Operand)                                                          \
    template <class T> auto name(unsigned mask, T value, Operand operand, int width = warpSize) {  \
        union {                                                                                    \
            uint64_t bits;                                                                         \
            decltype(+value) number;                                                               \
        } word = {0};                                                                              \
        word.number = value;                                                                       \
        word.bits = simt_shuffle(kind, mask, word.bits, operand, width);                           \
        return word.number;                                                                        \
    }

SIMT_SHUFFLE(__shfl_sync, SIMT_SHFL, int)
SIMT_SHUFFLE(__shfl_up_sync, SIMT_SHFL_UP, unsigned)
SIMT_SHUFFLE(__shfl_down_sync, SIMT_SHFL_DOWN, unsigned)
SIMT_SHUFFLE(__shfl_xor_sync, SIMT_SHFL_XOR, int)

// Bits

inline int __popc(unsigned bits) {
    return __builtin_popcount(bits);
}

inline int __ffs(int bits) {
    return __builtin_ffs(bits);
}

inline int __clz(int bits) {
    return bits ? __builtin_clz(bits) : 32;
}

inline unsigned __umulhi(unsigned a, unsigned b) {
    return uint64_t{a} * b >> 32;
}

// Loads and atomics

template <class T> T __ldg(const T *address) {
    return *address;
}

// Without instrumentation nothing can yield between the read and the write.
#define SIMT_INDIVISIBLE __attribute__((no_sanitize_address, noinline)) inline

template <class T> SIMT_INDIVISIBLE T __ldcg(const T *address) {
    simt_concurrent_access(address, sizeof *address);
    return *address;
}

#define SIMT_ATOMIC(T, name, result, ...)                                                          \
    SIMT_INDIVISIBLE T name(T *address, __VA_ARGS__) {                                             \
        simt_concurrent_access(address, sizeof *address);                                          \
        T old = *address;                                                                          \
        *address = result;                                                                         \
        return old;                                                                                \
    }

#define SIMT_INTEGER_ATOMICS(T)                                                                    \
    SIMT_ATOMIC(T, atomicAdd, old + value, T value)                                                \
    SIMT_ATOMIC(T, atomicMax, old > value ? old : value, T value)                                  \
    SIMT_ATOMIC(T, atomicMin, old < value ? old : value, T value)                                  \
    SIMT_ATOMIC(T, atomicOr, old | value, T value)                                                 \
    SIMT_ATOMIC(T, atomicExch, value, T value)                                                     \
    SIMT_ATOMIC(T, atomicCAS, old == expected ? value : old, T expected, T value)

SIMT_INTEGER_ATOMICS(int)
SIMT_INTEGER_ATOMICS(unsigned)
SIMT_INTEGER_ATOMICS(unsigned long long)
SIMT_ATOMIC(float, atomicAdd, old + value, float value)
SIMT_ATOMIC(double, atomicAdd, old + value, double value)

#endif
