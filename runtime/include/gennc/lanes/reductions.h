// Sums and extremes across lanes. Part of vector.h.

// Each lane of x paired with the one whose number differs in the bit given.
#ifdef __clang__
#define GENNC_PARTNERS(V, x, bit, numbers)                                                         \
    ({                                                                                             \
        V partners = x;                                                                            \
        GENNC_UNROLL                                                                               \
        for (unsigned lane = 0; lane < sizeof x / sizeof x[0]; lane++)                             \
            partners[lane] = x[lane ^ bit];                                                        \
        partners;                                                                                  \
    })
#else
#define GENNC_PARTNERS(V, x, bit, numbers) __builtin_shuffle(x, numbers(0) ^ bit)
#endif

#define GENNC_REGISTER_FOLD(T, V, name, combine, numbers)                                          \
    GENNC_INLINE T V##_##name(V x) {                                                               \
        GENNC_UNROLL                                                                               \
        for (unsigned bit = sizeof x / sizeof(T) / 2; bit; bit /= 2)                               \
            x = V##_##combine(x, GENNC_PARTNERS(V, x, bit, numbers));                              \
        return x[0];                                                                               \
    }
#define GENNC_NARROW_FOLD(T, name, combine) GENNC_REGISTER_FOLD(T, v##T, name, combine, vu32_iota)
#define GENNC_WIDE_FOLD(T, name, combine)                                                          \
    GENNC_REGISTER_FOLD(T, r##T, name, combine, ru64_iota)                                         \
    GENNC_INLINE T v##T##_##name(v##T x) {                                                         \
        r##T low = v##T##_part(x, 0), high = v##T##_part(x, GENNC_PARTS - 1);                      \
        return r##T##_##name(GENNC_PARTS == 2 ? r##T##_##combine(low, high) : low);                \
    }

#define GENNC_SUM_FOLD(T, Wrapping)                                                                \
    GENNC_INLINE r##T r##T##_add(r##T a, r##T b) {                                                 \
        return (r##T)((Wrapping)a + (Wrapping)b);                                                  \
    }                                                                                              \
    GENNC_WIDE_FOLD(T, fold_sum, add)
GENNC_SUM_FOLD(f64, rf64)
GENNC_SUM_FOLD(i64, ru64)
GENNC_SUM_FOLD(u64, ru64)

GENNC_EXTREMES(ri64)
GENNC_EXTREMES(ru64)
GENNC_INLINE vf32 vf32_add(vf32 a, vf32 b) {
    return a + b;
}

GENNC_NARROW_FOLD(f32, fold_sum, add)
GENNC_NARROW_FOLD(f32, fold_min, fmin)
GENNC_NARROW_FOLD(f32, fold_max, fmax)
GENNC_NARROW_FOLD(i32, fold_min, min)
GENNC_NARROW_FOLD(i32, fold_max, max)
GENNC_NARROW_FOLD(u32, fold_min, min)
GENNC_NARROW_FOLD(u32, fold_max, max)
GENNC_WIDE_FOLD(f64, fold_min, fmin)
GENNC_WIDE_FOLD(f64, fold_max, fmax)
GENNC_WIDE_FOLD(i64, fold_min, min)
GENNC_WIDE_FOLD(i64, fold_max, max)
GENNC_WIDE_FOLD(u64, fold_min, min)
GENNC_WIDE_FOLD(u64, fold_max, max)

// A running sum in each lane. GCC would keep a vf64 in memory from one iteration to the next.
typedef struct {
    rf64 part[GENNC_PARTS];
} vsum;

GENNC_INLINE vsum vsum_of(vf64 x) {
    vsum sum;
    sum.part[0] = vf64_part(x, 0);
    sum.part[GENNC_PARTS - 1] = vf64_part(x, GENNC_PARTS - 1);
    return sum;
}

GENNC_INLINE vsum vsum_add_f64(vsum sum, vf64 x) {
    sum.part[0] += vf64_part(x, 0);
    if (GENNC_PARTS == 2) sum.part[GENNC_PARTS - 1] += vf64_part(x, GENNC_PARTS - 1);
    return sum;
}

GENNC_INLINE vsum vsum_add_f32(vsum sum, vf32 x) {
    return vsum_add_f64(sum, vf64_from_vf32(x));
}

GENNC_INLINE vf64 vsum_lanes(vsum sum) {
    return GENNC_BY_PARTS(vf64, sum.part[part]);
}
