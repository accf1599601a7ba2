// Comparison, selection, conversion and integer arithmetic on whole vectors. Part of vector.h.

GENNC_INLINE vmask vmask_not(vmask m) {
    return ~m;
}

GENNC_INLINE vmask vmask_select(vmask m, vmask a, vmask b) {
    return (m & a) | (~m & b);
}

GENNC_INLINE vi32 vi32_from_vmask(vmask m) {
    return vi32_select(m, vi32_splat(1), vi32_splat(0));
}

// A function on registers of T, extended to whole vectors.
#define GENNC_WIDE_UNARY(T, name)                                                                  \
    GENNC_INLINE v##T v##T##_##name(v##T x) {                                                      \
        return GENNC_BY_PARTS(v##T, r##T##_##name(v##T##_part(x, part)));                          \
    }
#define GENNC_WIDE_BINARY(T, name, Result)                                                         \
    GENNC_INLINE Result v##T##_##name(v##T a, v##T b) {                                            \
        return GENNC_BY_PARTS(Result, r##T##_##name(v##T##_part(a, part), v##T##_part(b, part)));  \
    }

#define GENNC_WIDE_COMPARISON(name, operator, real, integer, T) GENNC_WIDE_BINARY(T, name, vmask)
#define GENNC_WIDE_MASKED_TYPE(T)                                                                  \
    GENNC_COMPARISONS(GENNC_WIDE_COMPARISON, T)                                                    \
    GENNC_INLINE v##T v##T##_select(vmask m, v##T a, v##T b) {                                     \
        return GENNC_BY_PARTS(                                                                     \
            v##T, r##T##_select(vmask_part(m, part), v##T##_part(a, part), v##T##_part(b, part))); \
    }
GENNC_WIDE_MASKED_TYPE(f64)
GENNC_WIDE_MASKED_TYPE(i64)
GENNC_WIDE_MASKED_TYPE(u64)
GENNC_WIDE_BINARY(f64, lesser, vf64)
GENNC_WIDE_BINARY(f64, greater, vf64)

#define GENNC_CONVERSION(To, From)                                                                 \
    GENNC_INLINE To To##_from_##From(From x) {                                                     \
        return __builtin_convertvector(x, To);                                                     \
    }
#define GENNC_CONVERSIONS_FROM(From, a, b, c)                                                      \
    GENNC_CONVERSION(vf32, From)                                                                   \
    GENNC_CONVERSION(a, From)                                                                      \
    GENNC_CONVERSION(b, From)                                                                      \
    GENNC_CONVERSION(c, From)
GENNC_CONVERSIONS_FROM(vi32, vu32, vi64, vu64)
GENNC_CONVERSIONS_FROM(vu32, vi32, vi64, vu64)
GENNC_CONVERSIONS_FROM(vi64, vi32, vu32, vu64)
GENNC_CONVERSIONS_FROM(vu64, vi32, vu32, vi64)
GENNC_CONVERSION(vf32, vf64)
GENNC_CONVERSION(vf64, vf32)
GENNC_CONVERSION(vf64, vi64)
GENNC_CONVERSION(vf64, vu64)

#if LANES == 16
// Left to do these itself, GCC 12 crashes when the operand is in memory.
#define GENNC_TO_DOUBLES(V, instruction)                                                           \
    GENNC_INLINE vf64 vf64_from_##V(V x) {                                                         \
        union {                                                                                    \
            V whole;                                                                               \
            i32 __attribute__((vector_size(32))) half[2];                                          \
        } halves = {x};                                                                            \
        return GENNC_BY_PARTS(vf64,                                                                \
                              GENNC_ASM(rf64, instruction " %1, %0", "v"(halves.half[part])));     \
    }
GENNC_TO_DOUBLES(vi32, "vcvtdq2pd")
GENNC_TO_DOUBLES(vu32, "vcvtudq2pd")
#else
GENNC_CONVERSION(vf64, vi32)
GENNC_CONVERSION(vf64, vu32)
#endif

#define GENNC_VECTOR_TRUNCATE(T, To, lowest, highest)                                              \
    GENNC_INLINE v##To v##To##_from_v##T(v##T x) {                                                 \
        x = v##T##_lesser(v##T##_greater(x, v##T##_splat(lowest)), v##T##_splat(highest));         \
        return __builtin_convertvector(x, v##To);                                                  \
    }
GENNC_TRUNCATIONS(GENNC_VECTOR_TRUNCATE)

#define GENNC_EXTREMES(V)                                                                          \
    GENNC_INLINE V V##_min(V a, V b) {                                                             \
        return V##_select(V##_lt(a, b), a, b);                                                     \
    }                                                                                              \
    GENNC_INLINE V V##_max(V a, V b) {                                                             \
        return V##_select(V##_gt(a, b), a, b);                                                     \
    }
GENNC_EXTREMES(vi32)
GENNC_EXTREMES(vu32)
GENNC_EXTREMES(vi64)
GENNC_EXTREMES(vu64)

GENNC_INLINE vi32 vi32_abs(vi32 x) {
    return vi32_max(x, (vi32)(-(vu32)x));
}

GENNC_INLINE vi64 vi64_abs(vi64 x) {
    return vi64_max(x, (vi64)(-(vu64)x));
}

// Whether the compiler knows all lanes to hold one value, and so can multiply instead of dividing.
GENNC_INLINE bool vu32_is_constant(vu32 x) {
    u32 differences = 0;
    GENNC_UNROLL
    for (int lane = 0; lane < LANES; lane++)
        differences |= x[lane] ^ x[0];
    return __builtin_constant_p(x[0]) && __builtin_constant_p(differences) && !differences;
}

// A quotient of 32-bit integers never rounds up to the next integer as a double. The divisors
// that could trap, 0 and -1, are applied as masks on -a instead.
#define GENNC_NARROW_DIVISION(V, is_signed)                                                        \
    GENNC_INLINE V V##_div(V a, V b) {                                                             \
        if (vu32_is_constant((vu32)b) && b[0] > 0) return a / b[0];                                \
        vmask traps = vu32_le((vu32)b + is_signed, vu32_splat(is_signed));                         \
        vf64 quotient = vf64_from_##V(a) / vf64_from_##V(V##_select(traps, V##_splat(1), b));      \
        return V##_select(traps, (V)((vu32)b & -(vu32)a), __builtin_convertvector(quotient, V));   \
    }                                                                                              \
    GENNC_INLINE V V##_rem(V a, V b) {                                                             \
        vu32 rest = (vu32)a - (vu32)V##_div(a, b) * (vu32)b;                                       \
        return V##_select(V##_eq(b, V##_splat(0)), b, (V)rest);                                    \
    }
GENNC_NARROW_DIVISION(vi32, 1)
GENNC_NARROW_DIVISION(vu32, 0)

#define GENNC_WIDE_DIVISION(T, name)                                                               \
    GENNC_INLINE v##T v##T##_##name(v##T a, v##T b) {                                              \
        return GENNC_BY_LANES(v##T, T##_##name(a[lane], b[lane]));                                 \
    }
GENNC_WIDE_DIVISION(i64, div)
GENNC_WIDE_DIVISION(i64, rem)
GENNC_WIDE_DIVISION(u64, div)
GENNC_WIDE_DIVISION(u64, rem)
