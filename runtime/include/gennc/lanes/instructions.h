// Operations on one register that are single instructions where the machine has them.
// Part of vector.h.

GENNC_INLINE bool vmask_any(vmask m) {
    return vmask_bits(m);
}

// The value of an instruction on registers. Its operands follow the result, %0.
#define GENNC_ASM(V, instruction, ...)                                                             \
    ({                                                                                             \
        V result;                                                                                  \
        __asm__(instruction : "=v"(result) : __VA_ARGS__);                                         \
        result;                                                                                    \
    })

#if GENNC_AVX512
#define GENNC_ROUNDING "vrndscale"
#else
#define GENNC_ROUNDING "vround"
#endif

// `kind` is the instructions' suffix, and `f` that of the C library's functions.
#if GENNC_AVX2
#define GENNC_REAL_INSTRUCTIONS(V, kind, f)                                                        \
    GENNC_INLINE V V##_lesser(V a, V b) {                                                          \
        return GENNC_ASM(V, "vmin" kind " %2, %1, %0", "v"(a), "v"(b));                            \
    }                                                                                              \
    GENNC_INLINE V V##_greater(V a, V b) {                                                         \
        return GENNC_ASM(V, "vmax" kind " %2, %1, %0", "v"(a), "v"(b));                            \
    }                                                                                              \
    GENNC_INLINE V V##_sqrt(V x) {                                                                 \
        return GENNC_ASM(V, "vsqrt" kind " %1, %0", "v"(x));                                       \
    }                                                                                              \
    GENNC_INLINE V V##_rint(V x) {                                                                 \
        return GENNC_ASM(V, GENNC_ROUNDING kind " $8, %1, %0", "v"(x));                            \
    }                                                                                              \
    GENNC_INLINE V V##_floor(V x) {                                                                \
        return GENNC_ASM(V, GENNC_ROUNDING kind " $9, %1, %0", "v"(x));                            \
    }                                                                                              \
    GENNC_INLINE V V##_ceil(V x) {                                                                 \
        return GENNC_ASM(V, GENNC_ROUNDING kind " $10, %1, %0", "v"(x));                           \
    }                                                                                              \
    GENNC_INLINE V V##_trunc(V x) {                                                                \
        return GENNC_ASM(V, GENNC_ROUNDING kind " $11, %1, %0", "v"(x));                           \
    }                                                                                              \
    GENNC_INLINE V V##_fma(V a, V b, V c) {                                                        \
        return GENNC_ASM(V, "vfmadd231" kind " %2, %1, %0", "v"(a), "v"(b), "0"(c));               \
    }
#else
#define GENNC_REAL_INSTRUCTIONS(V, kind, f)                                                        \
    GENNC_INLINE V V##_lesser(V a, V b) {                                                          \
        return V##_select(V##_lt(a, b), a, b);                                                     \
    }                                                                                              \
    GENNC_INLINE V V##_greater(V a, V b) {                                                         \
        return V##_select(V##_gt(a, b), a, b);                                                     \
    }                                                                                              \
    GENNC_INLINE V V##_sqrt(V x) {                                                                 \
        return GENNC_BY_LANES(V, sqrt##f(x[lane]));                                                \
    }                                                                                              \
    GENNC_INLINE V V##_rint(V x) {                                                                 \
        return GENNC_BY_LANES(V, rint##f(x[lane]));                                                \
    }                                                                                              \
    GENNC_INLINE V V##_floor(V x) {                                                                \
        return GENNC_BY_LANES(V, floor##f(x[lane]));                                               \
    }                                                                                              \
    GENNC_INLINE V V##_ceil(V x) {                                                                 \
        return GENNC_BY_LANES(V, ceil##f(x[lane]));                                                \
    }                                                                                              \
    GENNC_INLINE V V##_trunc(V x) {                                                                \
        return GENNC_BY_LANES(V, trunc##f(x[lane]));                                               \
    }                                                                                              \
    GENNC_INLINE V V##_fma(V a, V b, V c) {                                                        \
        return GENNC_BY_LANES(V, fma##f(a[lane], b[lane], c[lane]));                               \
    }
#endif
GENNC_REAL_INSTRUCTIONS(vf32, "ps", f)
GENNC_REAL_INSTRUCTIONS(rf64, "pd", )

// Unlike assembly, these forms let the compiler fold a negation or a load into the instruction.
#if !GENNC_FUSES || !GENNC_AVX2
#define GENNC_MADD(kind, bytes) return a * b + c
#elif defined(__clang__)
#define GENNC_MADD(kind, bytes) GENNC_PRAGMA(clang fp contract(on)) return a * b + c
#else
#define GENNC_MADD(kind, bytes) return GENNC_OP(GENNC_MADD, bytes)(kind)
#define GENNC_MADD_16(kind) __builtin_ia32_vfmadd##kind(a, b, c)
#define GENNC_MADD_32(kind) __builtin_ia32_vfmadd##kind##256(a, b, c)
#define GENNC_MADD_64(kind) __builtin_ia32_vfmadd##kind##512_mask(a, b, c, -1, 4)
#endif

GENNC_INLINE vf32 vf32_madd(vf32 a, vf32 b, vf32 c) {
#if LANES == 16
    GENNC_MADD(ps, 64);
#elif LANES == 8
    GENNC_MADD(ps, 32);
#else
    GENNC_MADD(ps, 16);
#endif
}

GENNC_INLINE rf64 rf64_madd(rf64 a, rf64 b, rf64 c) {
#if GENNC_AVX512
    GENNC_MADD(pd, 64);
#else
    GENNC_MADD(pd, 32);
#endif
}

#define GENNC_REAL_REGISTER(V, Bits, Mask)                                                         \
    GENNC_INLINE Bits V##_bits(V x) {                                                              \
        return (Bits)x;                                                                            \
    }                                                                                              \
    GENNC_INLINE V V##_with_bits(Bits bits) {                                                      \
        return (V)bits;                                                                            \
    }                                                                                              \
    GENNC_INLINE bool V##_any_lt(V a, V b) {                                                       \
        return Mask##_any(V##_lt(a, b));                                                           \
    }
GENNC_REAL_REGISTER(vf32, vu32, vmask)
GENNC_REAL_REGISTER(rf64, ru64, rmask)

#if GENNC_AVX512
#define GENNC_SCALE_INSTRUCTION

GENNC_INLINE vf32 vf32_scale(vf32 x, vf32 n) {
    return GENNC_ASM(vf32, "vscalefps %2, %1, %0", "v"(x), "v"(n));
}

GENNC_INLINE rf64 rf64_scale(rf64 x, rf64 n) {
    return GENNC_ASM(rf64, "vscalefpd %2, %1, %0", "v"(x), "v"(n));
}
#endif

GENNC_INLINE vf32 vf32_from_u31(vu32 x) {
    return __builtin_convertvector((vi32)x, vf32);
}

// The full product of each lane's low half.
GENNC_INLINE ru64 ru64_multiply_low(ru64 a, u32 b) {
#if GENNC_AVX2
    return GENNC_ASM(ru64, "vpmuludq %2, %1, %0", "v"(a), "v"(ru64_splat(b)));
#elif __SSE2__
    typedef int words __attribute__((vector_size(16)));
    return (ru64)__builtin_ia32_pmuludq128((words)a, (words)ru64_splat(b));
#else
    return (a & UINT32_MAX) * b;
#endif
}

GENNC_INLINE vu32 vu32_clz(vu32 x) {
#if GENNC_AVX512
    return GENNC_ASM(vu32, "vplzcntd %1, %0", "v"(x));
#else
    return GENNC_BY_LANES(vu32, u32_clz(x[lane]));
#endif
}

// The lanes of x in the order given.
GENNC_INLINE vu32 vu32_permute(vu32 x, vu32 order) {
#if LANES >= 8
    return GENNC_ASM(vu32, "vpermd %1, %2, %0", "v"(x), "v"(order));
#elif defined(__clang__)
    return GENNC_BY_LANES(vu32, x[order[lane]]);
#else
    return __builtin_shuffle(x, order);
#endif
}
