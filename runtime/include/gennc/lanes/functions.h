// The functions of <math.h> on vectors. Part of vector.h.

// Those that are a few instructions. Adding the greatest value below a half makes `round` right
// even for that value itself.
#define GENNC_SHORT_FUNCTIONS(V, nearly_half)                                                      \
    GENNC_INLINE V V##_nearbyint(V x) {                                                            \
        return V##_rint(x);                                                                        \
    }                                                                                              \
    GENNC_INLINE V V##_round(V x) {                                                                \
        return V##_trunc(x + V##_copysign(V##_splat(nearly_half), x));                             \
    }                                                                                              \
    GENNC_INLINE V V##_fmin(V a, V b) {                                                            \
        return V##_select(V##_eq(b, b), V##_lesser(a, b), a);                                      \
    }                                                                                              \
    GENNC_INLINE V V##_fmax(V a, V b) {                                                            \
        return V##_select(V##_eq(b, b), V##_greater(a, b), a);                                     \
    }                                                                                              \
    GENNC_INLINE V V##_fdim(V a, V b) {                                                            \
        return V##_select(V##_le(a, b), V##_splat(0), a - b);                                      \
    }
GENNC_SHORT_FUNCTIONS(vf32, 0x1.fffffep-2f)
GENNC_SHORT_FUNCTIONS(rf64, 0x1.fffffffffffffp-2)

#if LANES == 16
// With the 32nd roots of 2 in two registers, a parabola covers the rest, to within 2 ulp.
GENNC_INLINE vf32 vf32_exp(vf32 x) {
    const vf32 low_roots = {1,           1.0218972f,  1.04427373f, 1.06714046f,
                            1.09050775f, 1.1143868f,  1.13878858f, 1.1637249f,
                            1.18920708f, 1.21524739f, 1.24185777f, 1.26905096f,
                            1.29683959f, 1.32523668f, 1.35425556f, 1.38390994f};
    const vf32 high_roots = {1.41421354f, 1.44518077f, 1.47682619f, 1.50916445f,
                             1.54221082f, 1.5759809f,  1.61049032f, 1.64575553f,
                             1.68179286f, 1.71861935f, 1.75625217f, 1.79470909f,
                             1.8340081f,  1.87416768f, 1.91520655f, 1.95714414f};
    x = vf32_within(x, vf32_splat(110));
    vf32 index = vf32_madd(x, vf32_splat(1.44269504f), vf32_splat(0x1.8p18f));
    vf32 n = index - 0x1.8p18f, r = vf32_less_ln2_times(x, n);
    vf32 root =
        GENNC_ASM(vf32, "vpermi2ps %2, %1, %0", "v"(low_roots), "v"(high_roots), "0"(index));
    vf32 slope = vf32_madd(r, vf32_splat(0.5000049f), vf32_splat(1.00001466f));
    return vf32_scale(vf32_madd(root * r, slope, root), n);
}
#elif LANES == 8
// The same with eight roots and a cubic. Where the result is a normal number, its exponent can
// simply be added.
GENNC_INLINE vf32 vf32_exp(vf32 x) {
    const vf32 roots = {1,           1.09050775f, 1.18920708f, 1.29683959f,
                        1.41421354f, 1.54221082f, 1.68179286f, 1.8340081f};
    const bool is_normal = vmask_bits(vf32_lt(vf32_fabs(x), vf32_splat(87))) == GENNC_ALL_LANES;
    if (__builtin_expect(!is_normal, 0)) x = vf32_within(x, vf32_splat(110));
    vf32 index = vf32_madd(x, vf32_splat(1.44269504f), vf32_splat(0x1.8p20f));
    vf32 n = index - 0x1.8p20f, r = vf32_less_ln2_times(x, n);
    vf32 root = (vf32)vu32_permute((vu32)roots, (vu32)index);
    vf32 bend = vf32_madd(r, vf32_splat(0.16667968f), vf32_splat(0.50006473f));
    vf32 mantissa = vf32_madd(root, vf32_madd(bend, r * r, r), root);
    if (__builtin_expect(!is_normal, 0)) return vf32_times_two_to(mantissa, vf32_floor(n));
    return (vf32)((vu32)mantissa + ((vu32)index >> 3 << 23));
}
#else
GENNC_INLINE vf32 vf32_exp(vf32 x) {
    return vf32_exact_exp(x);
}
#endif

GENNC_INLINE rf64 rf64_exp(rf64 x) {
    return rf64_exact_exp(x);
}

#if GENNC_AVX512
// These instructions give an infinite exponent or a NaN mantissa just where the result is such.
#define GENNC_LOG(V, kind)                                                                         \
    GENNC_INLINE V V##_log(V x) {                                                                  \
        V mantissa = GENNC_ASM(V, "vgetmant" kind " $12, %1, %0", "v"(x));                         \
        V exponent = GENNC_ASM(V, "vgetexp" kind " %1, %0", "v"(x));                               \
        __auto_type large = V##_gt(mantissa, V##_splat(1.4142135623730951));                       \
        return V##_log_factored((V##_factored){V##_select(large, mantissa / 2, mantissa),          \
                                               V##_select(large, exponent + 1, exponent)});        \
    }
#else
#define GENNC_LOG(V, kind)                                                                         \
    GENNC_INLINE V V##_log(V x) {                                                                  \
        return V##_exact_log(x);                                                                   \
    }
#endif
GENNC_LOG(vf32, "ps")
GENNC_LOG(rf64, "pd")

// Those that are calls: to glibc's libmvec if it has them, or else to libm for each lane.
#define GENNC_LIBM_UNARY(V, name, f, abi)                                                          \
    GENNC_INLINE V V##_##name(V x) {                                                               \
        return GENNC_BY_LANES(V, name##f(x[lane]));                                                \
    }
#define GENNC_LIBM_BINARY(V, name, f, abi)                                                         \
    GENNC_INLINE V V##_##name(V a, V b) {                                                          \
        return GENNC_BY_LANES(V, name##f(a[lane], b[lane]));                                       \
    }
#define GENNC_LIBMVEC_UNARY(V, name, f, abi)                                                       \
    __attribute__((const)) V V##_##name(V x) __asm__(abi "v_" #name #f);
#define GENNC_LIBMVEC_BINARY(V, name, f, abi)                                                      \
    __attribute__((const)) V V##_##name(V a, V b) __asm__(abi "vv_" #name #f);

#if GENNC_AVX512
#define GENNC_DOUBLE_ABI "_ZGVeN8"
#else
#define GENNC_DOUBLE_ABI "_ZGVdN4"
#endif
#if LANES == 16
#define GENNC_FLOAT_ABI "_ZGVeN16"
#elif LANES == 8
#define GENNC_FLOAT_ABI "_ZGVdN8"
#else
#define GENNC_FLOAT_ABI "_ZGVbN4"
#endif

#if GENNC_AVX2 && __GLIBC__ == 2 && __GLIBC_MINOR__ >= 22
#define GENNC_GLIBC_2_22 GENNC_LIBMVEC
#else
#define GENNC_GLIBC_2_22 GENNC_LIBM
#endif
#if GENNC_AVX2 && __GLIBC__ == 2 && __GLIBC_MINOR__ >= 35
#define GENNC_GLIBC_2_35 GENNC_LIBMVEC
#else
#define GENNC_GLIBC_2_35 GENNC_LIBM
#endif

#define GENNC_UNARY_CALL(library, name)                                                            \
    GENNC_OP(library, UNARY)                                                                       \
    (vf32, name, f, GENNC_FLOAT_ABI) GENNC_OP(library, UNARY)(rf64, name, , GENNC_DOUBLE_ABI)      \
        GENNC_WIDE_UNARY(f64, name)
#define GENNC_BINARY_CALL(library, name)                                                           \
    GENNC_OP(library, BINARY)                                                                      \
    (vf32, name, f, GENNC_FLOAT_ABI) GENNC_OP(library, BINARY)(rf64, name, , GENNC_DOUBLE_ABI)     \
        GENNC_WIDE_BINARY(f64, name, vf64)

GENNC_UNARY_CALL(GENNC_GLIBC_2_22, sin)
GENNC_UNARY_CALL(GENNC_GLIBC_2_22, cos)
GENNC_UNARY_CALL(GENNC_GLIBC_2_35, tan)
GENNC_UNARY_CALL(GENNC_GLIBC_2_35, asin)
GENNC_UNARY_CALL(GENNC_GLIBC_2_35, acos)
GENNC_UNARY_CALL(GENNC_GLIBC_2_35, atan)
GENNC_UNARY_CALL(GENNC_GLIBC_2_35, sinh)
GENNC_UNARY_CALL(GENNC_GLIBC_2_35, cosh)
GENNC_UNARY_CALL(GENNC_GLIBC_2_35, tanh)
GENNC_UNARY_CALL(GENNC_GLIBC_2_35, asinh)
GENNC_UNARY_CALL(GENNC_GLIBC_2_35, acosh)
GENNC_UNARY_CALL(GENNC_GLIBC_2_35, atanh)
GENNC_UNARY_CALL(GENNC_GLIBC_2_35, expm1)
GENNC_UNARY_CALL(GENNC_GLIBC_2_35, exp2)
GENNC_UNARY_CALL(GENNC_GLIBC_2_35, log1p)
GENNC_UNARY_CALL(GENNC_GLIBC_2_35, log2)
GENNC_UNARY_CALL(GENNC_GLIBC_2_35, log10)
GENNC_UNARY_CALL(GENNC_GLIBC_2_35, cbrt)
GENNC_UNARY_CALL(GENNC_GLIBC_2_35, erf)
GENNC_UNARY_CALL(GENNC_GLIBC_2_35, erfc)
GENNC_BINARY_CALL(GENNC_GLIBC_2_35, atan2)
GENNC_BINARY_CALL(GENNC_GLIBC_2_35, hypot)
GENNC_UNARY_CALL(GENNC_LIBM, tgamma)
GENNC_UNARY_CALL(GENNC_LIBM, lgamma)
GENNC_BINARY_CALL(GENNC_LIBM, fmod)
GENNC_BINARY_CALL(GENNC_LIBM, remainder)
GENNC_BINARY_CALL(GENNC_LIBM, nextafter)

GENNC_WIDE_UNARY(f64, sqrt)
GENNC_WIDE_UNARY(f64, ceil)
GENNC_WIDE_UNARY(f64, floor)
GENNC_WIDE_UNARY(f64, round)
GENNC_WIDE_UNARY(f64, rint)
GENNC_WIDE_UNARY(f64, trunc)
GENNC_WIDE_UNARY(f64, nearbyint)
GENNC_WIDE_UNARY(f64, fabs)
GENNC_WIDE_UNARY(f64, exp)
GENNC_WIDE_UNARY(f64, log)
GENNC_WIDE_UNARY(f64, exact_exp)
GENNC_WIDE_UNARY(f64, exact_log)
GENNC_WIDE_BINARY(f64, fmin, vf64)
GENNC_WIDE_BINARY(f64, fmax, vf64)
GENNC_WIDE_BINARY(f64, fdim, vf64)
GENNC_WIDE_BINARY(f64, copysign, vf64)
GENNC_WIDE_BINARY(f64, exact_pow, vf64)
GENNC_WIDE_BINARY(f64, pow_for_floats, vf64)

GENNC_INLINE vf64 vf64_fma(vf64 a, vf64 b, vf64 c) {
    return GENNC_BY_PARTS(vf64,
                          rf64_fma(vf64_part(a, part), vf64_part(b, part), vf64_part(c, part)));
}

GENNC_INLINE vf64 vf64_madd(vf64 a, vf64 b, vf64 c) {
    return GENNC_BY_PARTS(vf64,
                          rf64_madd(vf64_part(a, part), vf64_part(b, part), vf64_part(c, part)));
}

GENNC_INLINE vf32 vf32_exact_pow(vf32 x, vf32 y) {
    return vf32_from_vf64(vf64_pow_for_floats(vf64_from_vf32(x), vf64_from_vf32(y)));
}

#define GENNC_EXPONENT_FUNCTIONS(V, f)                                                             \
    GENNC_INLINE V V##_pow(V x, V y) {                                                             \
        return V##_exact_pow(x, y);                                                                \
    }                                                                                              \
    GENNC_INLINE V V##_ldexp(V x, vi32 n) {                                                        \
        return GENNC_BY_LANES(V, ldexp##f(x[lane], n[lane]));                                      \
    }                                                                                              \
    GENNC_INLINE V V##_scalbn(V x, vi32 n) {                                                       \
        return V##_ldexp(x, n);                                                                    \
    }                                                                                              \
    GENNC_INLINE vi32 V##_ilogb(V x) {                                                             \
        return GENNC_BY_LANES(vi32, ilogb##f(x[lane]));                                            \
    }
GENNC_EXPONENT_FUNCTIONS(vf32, f)
GENNC_EXPONENT_FUNCTIONS(vf64, )
