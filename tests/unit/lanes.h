// What the tests of gennc/vector.h share. They pass for any -march and either scalar size.
#ifndef TESTS_LANES_H
#define TESTS_LANES_H

#ifndef GENNC_SCALAR_BYTES
#define GENNC_SCALAR_BYTES 4
#endif

#include <check.h>
#include <float.h>
#include <gennc/vector.h>

#define EVERY_LANE for (int lane = 0; lane < LANES; lane++)
#define REPEAT(count) for (int repeat = 0; repeat < (count); repeat++)
#define LENGTH_OF(array) (sizeof(array) / sizeof *(array))

// Check's own assertions make a system call each time that they hold.
#define REQUIRE(condition, ...)                                                                    \
    do {                                                                                           \
        if (!(condition)) ck_abort_msg(__VA_ARGS__);                                               \
    } while (0)

// Tells -0 from 0, and takes all NaNs as one.
static inline bool same(long double a, long double b) {
    return a == b ? !signbit(a) == !signbit(b) : a != a && b != b;
}

#define REQUIRE_SAME(a, b)                                                                         \
    REQUIRE(same(a, b), "%s is %La, not %La", #a, (long double)(a), (long double)(b))

// A linear congruential generator, with its weak low bits stirred.
static inline u64 any_bits(u64 *seed) {
    *seed = *seed * 6364136223846793005u + 1442695040888963407u;
    return *seed ^ *seed >> 32;
}

static inline f64 any_between(u64 *seed, f64 low, f64 high) {
    return low + (high - low) * (any_bits(seed) >> 11) * 0x1p-53;
}

// Of any size, and often at the edge of a type.
static inline u64 any_integer(u64 *seed) {
    static const u64 edges[] = {0, 1, -1, INT32_MAX, INT32_MIN, UINT32_MAX, INT64_MAX, INT64_MIN};
    u64 choice = any_bits(seed), x = any_bits(seed) >> choice % 64;
    return choice / 64 % 4 == 0 ? edges[x % LENGTH_OF(edges)] : choice & 256 ? x : -x;
}

static inline f64 any_real(u64 *seed) {
    static const f64 edges[] = {
        0,       0.5,      1,          2,      3,      2.5,   0x1.fffffep-2, 0x1.fffffffffffffp-2,
        0x1p31,  0x1p32,   0x1p52 + 1, 0x1p63, 0x1p64, 1e-42, 1e-320,        FLT_MAX,
        DBL_MAX, INFINITY, NAN};
    u64 choice = any_bits(seed);
    f64 sign = choice & 4 ? 1 : -1;
    switch (choice % 4) {
    case 0: return sign * edges[any_bits(seed) % LENGTH_OF(edges)];
    case 1: return sign * exp2(any_between(seed, -140, 140));
    case 2: return sign * any_between(seed, 0, 2);
    default: return sign * any_between(seed, 0, 100);
    }
}

#define ANY_VECTOR(V, source)                                                                      \
    static __attribute__((noinline, unused)) V any_##V(u64 *seed) {                                \
        return GENNC_BY_LANES(V, source(seed));                                                    \
    }
ANY_VECTOR(vf32, any_real)
ANY_VECTOR(vf64, any_real)
ANY_VECTOR(vi32, any_integer)
ANY_VECTOR(vu32, any_integer)
ANY_VECTOR(vi64, any_integer)
ANY_VECTOR(vu64, any_integer)

static inline vmask any_mask(u64 *seed) {
    u64 choice = any_bits(seed);
    if (choice % 4 == 0) return vmask_splat(choice & 4);
    return vu32_eq(any_vu32(seed) & 1, vu32_splat(0));
}

static inline bool is_set(vmask m, int lane) {
    return vmask_bits(m) >> lane & 1;
}

#endif
