// The vector types, and how 64-bit ones divide into registers. Part of vector.h.

typedef f32 vf32 __attribute__((vector_size(4 * LANES)));
typedef i32 vi32 __attribute__((vector_size(4 * LANES)));
typedef u32 vu32 __attribute__((vector_size(4 * LANES)));
typedef f64 vf64 __attribute__((vector_size(8 * LANES)));
typedef i64 vi64 __attribute__((vector_size(8 * LANES)));
typedef u64 vu64 __attribute__((vector_size(8 * LANES)));

// In a float model a 64-bit vector has two parts, a register each. GCC takes anything beyond
// arithmetic on such a vector lane by lane, so the work is done on these types, part by part.
typedef f64 rf64 __attribute__((vector_size(GENNC_REGISTER_BYTES)));
typedef i64 ri64 __attribute__((vector_size(GENNC_REGISTER_BYTES)));
typedef u64 ru64 __attribute__((vector_size(GENNC_REGISTER_BYTES)));

#define GENNC_PARTS (8 / GENNC_SCALAR_BYTES)
#define GENNC_PART_LANES (LANES / GENNC_PARTS)
#define GENNC_ALL_LANES ((1u << LANES) - 1)

// GENNC_BY_PARTS joins the values that an expression has for each `part`.
#define GENNC_IN_PART(index, expression)                                                           \
    ({                                                                                             \
        enum { part = index };                                                                     \
        expression;                                                                                \
    })
#if GENNC_PARTS == 2
#define GENNC_BY_PARTS(V, expression)                                                              \
    V##_join(GENNC_IN_PART(0, expression), GENNC_IN_PART(1, expression))
#else
#define GENNC_BY_PARTS(V, expression) GENNC_IN_PART(0, expression)
#endif

// The vector of the values that an expression has for each `lane`.
#define GENNC_BY_LANES(V, expression)                                                              \
    ({                                                                                             \
        V by_lanes = {0};                                                                          \
        for (unsigned lane = 0; lane < sizeof(V) / sizeof by_lanes[0]; lane++)                     \
            by_lanes[lane] = expression;                                                           \
        by_lanes;                                                                                  \
    })

// Loops over the set bits of a mask, lowest first.
#define GENNC_EACH_LANE(lane, mask)                                                                \
    for (unsigned left = vmask_bits(mask), lane; left && (lane = __builtin_ctz(left), true);       \
         left &= left - 1)

// Subtracting zero is the one operation that spreads a scalar and keeps the sign of -0.
#define GENNC_SPLAT(V, T)                                                                          \
    GENNC_INLINE V V##_splat(T x) {                                                                \
        return x - (V){0};                                                                         \
    }
GENNC_SPLAT(vf32, f32)
GENNC_SPLAT(vi32, i32)
GENNC_SPLAT(vu32, u32)

#define GENNC_WIDE_TYPE(T)                                                                         \
    GENNC_SPLAT(r##T, T)                                                                           \
    typedef union {                                                                                \
        v##T whole;                                                                                \
        r##T part[GENNC_PARTS];                                                                    \
    } v##T##_parts;                                                                                \
    GENNC_INLINE r##T v##T##_part(v##T x, int part) {                                              \
        return (v##T##_parts){x}.part[part];                                                       \
    }                                                                                              \
    GENNC_INLINE v##T v##T##_join(r##T low, r##T high) {                                           \
        v##T##_parts parts;                                                                        \
        parts.part[GENNC_PARTS - 1] = high;                                                        \
        parts.part[0] = low;                                                                       \
        return parts.whole;                                                                        \
    }                                                                                              \
    GENNC_INLINE v##T v##T##_splat(T x) {                                                          \
        return GENNC_BY_PARTS(v##T, r##T##_splat(x));                                              \
    }
GENNC_WIDE_TYPE(f64)
GENNC_WIDE_TYPE(i64)
GENNC_WIDE_TYPE(u64)

GENNC_INLINE vu32 vu32_iota(u32 first) {
    static const union {
        u32 each[16];
        vu32 lanes;
    } count = {{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}};
    return count.lanes + first;
}

GENNC_INLINE ru64 ru64_iota(u64 first) {
    static const union {
        u64 each[8];
        ru64 lanes;
    } count = {{0, 1, 2, 3, 4, 5, 6, 7}};
    return count.lanes + first;
}

GENNC_INLINE vu64 vu64_iota(u64 first) {
    return GENNC_BY_PARTS(vu64, ru64_iota(first + part * GENNC_PART_LANES));
}

// The comparisons: name, operator, and AVX-512's predicates for reals and for integers.
#define GENNC_COMPARISONS(X, ...)                                                                  \
    X(eq, ==, 0x00, 0, __VA_ARGS__)                                                                \
    X(ne, !=, 0x04, 4, __VA_ARGS__)                                                                \
    X(lt, <, 0x11, 1, __VA_ARGS__)                                                                 \
    X(le, <=, 0x12, 2, __VA_ARGS__)                                                                \
    X(gt, >, 0x1e, 6, __VA_ARGS__)                                                                 \
    X(ge, >=, 0x1d, 5, __VA_ARGS__)
