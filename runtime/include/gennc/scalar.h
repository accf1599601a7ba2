// Arithmetic and random numbers for generated code, one value at a time, in C, C++ or CUDA.
#ifndef GENNC_SCALAR_H
#define GENNC_SCALAR_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// GENNC_INLINE is for a few instructions, GENNC_OUTLINE for what is not worth compiling twice.
#ifdef __CUDACC__
#define GENNC_INLINE __host__ __device__ __forceinline__
#define GENNC_OUTLINE __host__ __device__ inline
#else
#define GENNC_INLINE static inline __attribute__((always_inline, unused))
#define GENNC_OUTLINE static __attribute__((noinline, unused))
#endif

#define GENNC_PRAGMA(text) _Pragma(#text)
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define GENNC_UNROLL GENNC_PRAGMA(unroll)
#elif defined(__CUDACC__)
#define GENNC_UNROLL
#else
#define GENNC_UNROLL GENNC_PRAGMA(GCC unroll 16)
#endif

// The name of an operation on a type that is itself a macro.
#define GENNC_OP(type, name) GENNC_PASTE(type, _##name)
#define GENNC_PASTE(a, b) a##b

typedef float f32;
typedef double f64;
typedef int32_t i32;
typedef uint32_t u32;
typedef int64_t i64;
typedef uint64_t u64;

// Division never traps: by zero it gives 0, and the least integer over -1 wraps.
#define GENNC_INTEGER(T, Unsigned, is_signed)                                                      \
    GENNC_INLINE T T##_div(T a, T b) {                                                             \
        return b == 0 ? 0 : is_signed && b == (T)-1 ? (T)(0 - (Unsigned)a) : a / b;                \
    }                                                                                              \
    GENNC_INLINE T T##_rem(T a, T b) {                                                             \
        return b == 0 || (is_signed && b == (T)-1) ? 0 : a % b;                                    \
    }                                                                                              \
    GENNC_INLINE T T##_min(T a, T b) {                                                             \
        return a < b ? a : b;                                                                      \
    }                                                                                              \
    GENNC_INLINE T T##_max(T a, T b) {                                                             \
        return a > b ? a : b;                                                                      \
    }
GENNC_INTEGER(i32, u32, true)
GENNC_INTEGER(u32, u32, false)
GENNC_INTEGER(i64, u64, true)
GENNC_INTEGER(u64, u64, false)

GENNC_INLINE i32 i32_abs(i32 x) {
    return x < 0 ? (i32)(0 - (u32)x) : x;
}

GENNC_INLINE i64 i64_abs(i64 x) {
    return x < 0 ? (i64)(0 - (u64)x) : x;
}

GENNC_INLINE bool gennc_has_bit(const u32 *bits, u64 index) {
    return bits[index / 32] >> index % 32 & 1;
}

GENNC_INLINE u32 u32_clz(u32 x) {
#ifdef __CUDA_ARCH__
    return (u32)__clz((int)x);
#else
    return x ? (u32)__builtin_clz(x) : 32;
#endif
}

// Code is compiled without contraction, so the only fused multiply-adds are those of `madd`. It
// fuses where the includer defines GENNC_FAST_MADD, giving up the same bits on every machine for
// speed.
#if defined(GENNC_FAST_MADD) && (defined(__FMA__) || defined(__CUDA_ARCH__))
#define GENNC_FUSES 1
#else
#define GENNC_FUSES 0
#endif

GENNC_INLINE f32 f32_madd(f32 a, f32 b, f32 c) {
    return GENNC_FUSES ? fmaf(a, b, c) : a * b + c;
}

GENNC_INLINE f64 f64_madd(f64 a, f64 b, f64 c) {
    return GENNC_FUSES ? fma(a, b, c) : a * b + c;
}

// A GPU's own division branches to a slow path, which keeps neighbouring divisions from
// overlapping. This one does not. It is within an ulp, and exact where the quotient is a float.
GENNC_INLINE f32 f32_quotient(f32 a, f32 b) {
#ifdef __CUDA_ARCH__
    // A quarter where |b| >= 2, which keeps the reciprocal normal.
    const f32 scale = fmaf(__uint_as_float(__float_as_uint(b) & 0x40000000u), -0.375f, 1);
    a *= scale;
    b *= scale;
    const f32 reciprocal = __fdividef(1.0f, b), rough = a * reciprocal;
    const f32 refined = fmaf(fmaf(-b, rough, a), reciprocal, rough);
    // Where `rough` is 0, infinite or NaN it is right, and `refined` is 0 or NaN.
    return fabsf(refined) > 0 ? refined : rough;
#else
    return a / b;
#endif
}

// The vector operations that lanes/shared.h needs, on a single lane.
// `lesser` and `greater` give b when either operand is NaN.
#define GENNC_ONE_LANE(T, Bits, square_root)                                                       \
    GENNC_INLINE T T##_splat(T x) {                                                                \
        return x;                                                                                  \
    }                                                                                              \
    GENNC_INLINE bool T##_eq(T a, T b) {                                                           \
        return a == b;                                                                             \
    }                                                                                              \
    GENNC_INLINE bool T##_lt(T a, T b) {                                                           \
        return a < b;                                                                              \
    }                                                                                              \
    GENNC_INLINE bool T##_any_lt(T a, T b) {                                                       \
        return a < b;                                                                              \
    }                                                                                              \
    GENNC_INLINE T T##_select(bool mask, T a, T b) {                                               \
        return mask ? a : b;                                                                       \
    }                                                                                              \
    GENNC_INLINE T T##_lesser(T a, T b) {                                                          \
        return a < b ? a : b;                                                                      \
    }                                                                                              \
    GENNC_INLINE T T##_greater(T a, T b) {                                                         \
        return a > b ? a : b;                                                                      \
    }                                                                                              \
    GENNC_INLINE T T##_sqrt(T x) {                                                                 \
        return square_root(x);                                                                     \
    }                                                                                              \
    GENNC_INLINE Bits T##_bits(T x) {                                                              \
        Bits bits;                                                                                 \
        memcpy(&bits, &x, sizeof bits);                                                            \
        return bits;                                                                               \
    }                                                                                              \
    GENNC_INLINE T T##_with_bits(Bits bits) {                                                      \
        T x;                                                                                       \
        memcpy(&x, &bits, sizeof x);                                                               \
        return x;                                                                                  \
    }
GENNC_ONE_LANE(f32, u32, sqrtf)
GENNC_ONE_LANE(f64, u64, sqrt)

GENNC_INLINE f32 f32_from_u31(u32 x) {
    return (f32)(i32)x;
}

GENNC_INLINE u64 u64_multiply_low(u64 a, u32 b) {
    return (u64)(u32)a * b;
}

#define F32 f32
#define F64 f64
#define U32 u32
#define U64 u64
#include "lanes/shared.h"

// A real becomes an integer after clamping to the reals that fit; NaN counts as the lowest.
#define GENNC_TRUNCATIONS(X)                                                                       \
    X(f32, i32, -0x1p31f, 0x1.fffffep30f)                                                          \
    X(f32, u32, 0, 0x1.fffffep31f)                                                                 \
    X(f32, i64, -0x1p63f, 0x1.fffffep62f)                                                          \
    X(f32, u64, 0, 0x1.fffffep63f)                                                                 \
    X(f64, i32, -0x1p31, 0x1p31 - 1)                                                               \
    X(f64, u32, 0, 0x1p32 - 1)                                                                     \
    X(f64, i64, -0x1p63, 0x1.fffffffffffffp62)                                                     \
    X(f64, u64, 0, 0x1.fffffffffffffp63)
#define GENNC_TRUNCATE(T, To, lowest, highest)                                                     \
    GENNC_INLINE To T##_to_##To(T x) {                                                             \
        return (To)T##_lesser(T##_greater(x, lowest), highest);                                    \
    }
GENNC_TRUNCATIONS(GENNC_TRUNCATE)

GENNC_INLINE f32 f32_exact_pow(f32 x, f32 y) {
    return (f32)f64_pow_for_floats(x, y);
}

#include "lanes/scalar_random.h"

#endif
