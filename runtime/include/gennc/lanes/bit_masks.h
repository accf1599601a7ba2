// Masks as AVX-512 has them, a bit a lane, with comparison and selection. Part of vector.h.

#if LANES == 16
typedef uint16_t vmask;
#define GENNC_NARROW_BITS 512
#else
typedef uint8_t vmask;
#define GENNC_NARROW_BITS 256
#endif
typedef uint8_t rmask;

GENNC_INLINE unsigned vmask_bits(vmask m) {
    return m;
}

GENNC_INLINE vmask vmask_of_bits(unsigned bits) {
    return (vmask)bits;
}

GENNC_INLINE bool rmask_any(rmask m) {
    return m;
}

GENNC_INLINE vmask vmask_splat(bool set) {
    return set ? GENNC_ALL_LANES : 0;
}

GENNC_INLINE vmask vmask_first(size_t n) {
#ifdef __BMI2__
    return (vmask)__builtin_ia32_bzhi_si(~0U, n < LANES ? n : LANES);
#else
    return n < LANES ? (1u << n) - 1 : GENNC_ALL_LANES;
#endif
}

GENNC_INLINE rmask vmask_part(vmask m, int part) {
    return m >> 8 * part;
}

#if GENNC_PARTS == 2
GENNC_INLINE vmask vmask_join(rmask low, rmask high) {
    return __builtin_ia32_kunpckhi(high, low);
}
#endif

// Builtins rather than assembly here, so that constants fold and masks merge into instructions.
// They take signed lanes, and spell 64 bits `long long`.
typedef long long gennc_quadwords __attribute__((vector_size(64)));

#define GENNC_COMPARE_ps512(a, b, real, integer) __builtin_ia32_cmpps512_mask(a, b, real, -1, 4)
#define GENNC_COMPARE_pd512(a, b, real, integer) __builtin_ia32_cmppd512_mask(a, b, real, -1, 4)
#define GENNC_COMPARE_ps256(a, b, real, integer) __builtin_ia32_cmpps256_mask(a, b, real, -1)
#define GENNC_COMPARE_d512(a, b, real, integer) __builtin_ia32_cmpd512_mask(a, b, integer, -1)
#define GENNC_COMPARE_d256(a, b, real, integer) __builtin_ia32_cmpd256_mask(a, b, integer, -1)
#define GENNC_COMPARE_q512(a, b, real, integer) __builtin_ia32_cmpq512_mask(a, b, integer, -1)
#define GENNC_COMPARE_ud512(a, b, real, integer) __builtin_ia32_ucmpd512_mask(a, b, integer, -1)
#define GENNC_COMPARE_ud256(a, b, real, integer) __builtin_ia32_ucmpd256_mask(a, b, integer, -1)
#define GENNC_COMPARE_uq512(a, b, real, integer) __builtin_ia32_ucmpq512_mask(a, b, integer, -1)

#ifdef __clang__
#define GENNC_BLEND(kind, bits, m, a, b) __builtin_ia32_select##kind##_##bits(m, a, b)
#else
#define GENNC_BLEND(kind, bits, m, a, b) __builtin_ia32_blendm##kind##_##bits##_mask(b, a, m)
#endif

#define GENNC_COMPARISON(name, operator, real, integer, V, Mask, As, compare)                      \
    GENNC_INLINE Mask V##_##name(V a, V b) {                                                       \
        return compare((As)a, (As)b, real, integer);                                               \
    }
#define GENNC_MASKED_TYPE(V, Mask, As, sign, kind, bits)                                           \
    GENNC_COMPARISONS(GENNC_COMPARISON, V, Mask, As, GENNC_COMPARE_##sign##kind##bits)             \
    GENNC_INLINE V V##_select(Mask m, V a, V b) {                                                  \
        return (V)GENNC_BLEND(kind, bits, m, (As)a, (As)b);                                        \
    }
#define GENNC_NARROW_MASKED_TYPES(bits)                                                            \
    GENNC_MASKED_TYPE(vf32, vmask, vf32, , ps, bits)                                               \
    GENNC_MASKED_TYPE(vi32, vmask, vi32, , d, bits)                                                \
    GENNC_MASKED_TYPE(vu32, vmask, vi32, u, d, bits)
GENNC_NARROW_MASKED_TYPES(GENNC_NARROW_BITS)
GENNC_MASKED_TYPE(rf64, rmask, rf64, , pd, 512)
GENNC_MASKED_TYPE(ri64, rmask, gennc_quadwords, , q, 512)
GENNC_MASKED_TYPE(ru64, rmask, gennc_quadwords, u, q, 512)
