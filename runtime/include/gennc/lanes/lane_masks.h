// Masks as lanes of all zeros or all ones, with comparison and selection. Part of vector.h.

typedef ri64 rmask;

#if GENNC_PARTS == 2
typedef vi32 vmask;

GENNC_INLINE rmask vmask_part(vmask m, int part) {
    return vi64_part(__builtin_convertvector(m, vi64), part);
}

GENNC_INLINE vmask vmask_join(rmask low, rmask high) {
    return __builtin_convertvector(vi64_join(low, high), vmask);
}
#else
typedef vi64 vmask;

GENNC_INLINE rmask vmask_part(vmask m, int part) {
    return vi64_part(m, part);
}
#endif

#if GENNC_AVX2
#define GENNC_SIGNS(kind, x) __builtin_ia32_movmsk##kind##256(x)
#elif __SSE2__
#define GENNC_SIGNS(kind, x) __builtin_ia32_movmsk##kind(x)
#else
#define GENNC_SIGNS(kind, x)                                                                       \
    ({                                                                                             \
        unsigned signs = 0;                                                                        \
        for (unsigned lane = 0; lane < sizeof(x) / sizeof(x)[0]; lane++)                           \
            signs |= (signbit((x)[lane]) != 0) << lane;                                            \
        signs;                                                                                     \
    })
#endif

GENNC_INLINE bool rmask_any(rmask m) {
    return GENNC_SIGNS(pd, (rf64)m);
}

GENNC_INLINE unsigned vmask_bits(vmask m) {
#if GENNC_PARTS == 2
    return GENNC_SIGNS(ps, (vf32)m);
#else
    return GENNC_SIGNS(pd, (rf64)m);
#endif
}

GENNC_INLINE vmask vmask_of_bits(unsigned bits) {
    return __builtin_convertvector((vi32)((vu32_splat(1) << vu32_iota(0)) & bits) != 0, vmask);
}

GENNC_INLINE vmask vmask_splat(bool set) {
    return (vmask){0} - (int)set;
}

GENNC_INLINE vmask vmask_first(size_t n) {
    return __builtin_convertvector((vi32)vu32_iota(0) < (i32)u64_min(n, LANES), vmask);
}

#define GENNC_COMPARISON(name, operator, real, integer, V, Mask)                                   \
    GENNC_INLINE Mask V##_##name(V a, V b) {                                                       \
        return __builtin_convertvector(a operator b, Mask);                                        \
    }
#define GENNC_MASKED_TYPE(V, Mask, Bits)                                                           \
    GENNC_COMPARISONS(GENNC_COMPARISON, V, Mask)                                                   \
    GENNC_INLINE V V##_select(Mask m, V a, V b) {                                                  \
        Bits chosen = __builtin_convertvector(m, Bits);                                            \
        return (V)((chosen & (Bits)a) | (~chosen & (Bits)b));                                      \
    }
GENNC_MASKED_TYPE(vf32, vmask, vi32)
GENNC_MASKED_TYPE(vi32, vmask, vi32)
GENNC_MASKED_TYPE(vu32, vmask, vi32)
GENNC_MASKED_TYPE(rf64, rmask, ri64)
GENNC_MASKED_TYPE(ri64, rmask, ri64)
GENNC_MASKED_TYPE(ru64, rmask, ri64)
