// Vector operators, memory access and reductions, against the same thing done lane by lane.
#include "lanes.h"

#include <sys/mman.h>

enum { ROUNDS = 2000 };

#define FOR_INTEGERS(X) X(i32) X(u32) X(i64) X(u64)
#define FOR_TYPES(X) FOR_INTEGERS(X) X(f32) X(f64)

START_TEST(masks_combine) {
    u64 seed = 1;
    for (size_t n = 0; n < 40; n++)
        EVERY_LANE REQUIRE_SAME(is_set(vmask_first(n), lane), (size_t)lane < n);
    ck_assert_uint_eq(vmask_bits(vmask_first((size_t)1 << 32)), vmask_bits(vmask_splat(true)));
    ck_assert(!vmask_any(vmask_not(vmask_splat(true))));
    REPEAT(ROUNDS) {
        vmask m = any_mask(&seed), a = any_mask(&seed), b = any_mask(&seed);
        REQUIRE_SAME(vmask_any(m), vmask_bits(m) != 0);
        EVERY_LANE {
            REQUIRE_SAME(is_set(vmask_select(m, a, b), lane),
                         is_set(is_set(m, lane) ? a : b, lane));
            REQUIRE_SAME(vi32_from_vmask(vmask_not(m))[lane], !is_set(m, lane));
        }
    }
}
END_TEST

START_TEST(vectors_are_built_from_scalars) {
    EVERY_LANE {
        REQUIRE_SAME(vf32_splat(-0.0f)[lane], -0.0f);
        REQUIRE_SAME(vf64_splat(-0.0)[lane], -0.0);
        REQUIRE_SAME(vu32_iota(7)[lane], 7 + lane);
        REQUIRE_SAME(vu64_iota(UINT32_MAX)[lane], (u64)UINT32_MAX + lane);
    }
}
END_TEST

#define CHECK_COMPARISON(name, operator, real, integer, V)                                         \
    REQUIRE_SAME(is_set(V##_##name(a, b), lane), a[lane] operator b[lane]);
#define CHECK_COMPARISONS(T)                                                                       \
    REPEAT(ROUNDS) {                                                                               \
        v##T a = any_v##T(&seed), b = any_v##T(&seed);                                             \
        vmask m = any_mask(&seed);                                                                 \
        EVERY_LANE {                                                                               \
            GENNC_COMPARISONS(CHECK_COMPARISON, v##T)                                              \
            REQUIRE_SAME(v##T##_select(m, a, b)[lane], is_set(m, lane) ? a[lane] : b[lane]);       \
        }                                                                                          \
    }

START_TEST(comparisons_follow_c) {
    u64 seed = 2;
    FOR_TYPES(CHECK_COMPARISONS);
}
END_TEST

START_TEST(scalar_edges_are_defined) {
    ck_assert_int_eq(i32_div(-7, 2), -3);
    ck_assert_int_eq(i32_rem(-7, 2), -1);
    ck_assert_int_eq(i32_div(7, 0), 0);
    ck_assert_int_eq(i64_rem(7, 0), 0);
    ck_assert_int_eq(i32_div(INT32_MIN, -1), INT32_MIN);
    ck_assert_int_eq(i64_rem(INT64_MIN, -1), 0);
    ck_assert_uint_eq(u32_div(7, UINT32_MAX), 0);
    ck_assert_uint_eq(u32_clz(0), 32);
    ck_assert_int_eq(f32_to_i32(-2.9f), -2);
    ck_assert_int_eq(f64_to_i32(1e300), INT32_MAX);
    ck_assert_int_eq(f32_to_i32(NAN), INT32_MIN);
    ck_assert_uint_eq(f32_to_u32(-3), 0);
    ck_assert_uint_eq(f64_to_u32(4e9), 4000000000u);
}
END_TEST

#define CHECK_ARITHMETIC(T)                                                                        \
    REPEAT(ROUNDS) {                                                                               \
        v##T a = any_v##T(&seed), b = any_v##T(&seed);                                             \
        v##T quotient = v##T##_div(a, b), rest = v##T##_rem(a, b);                                 \
        v##T sevenths = v##T##_div(a, v##T##_splat(7)),                                            \
             rest_of_seven = v##T##_rem(a, v##T##_splat(7));                                       \
        EVERY_LANE {                                                                               \
            REQUIRE_SAME(quotient[lane], T##_div(a[lane], b[lane]));                               \
            REQUIRE_SAME(rest[lane], T##_rem(a[lane], b[lane]));                                   \
            REQUIRE_SAME(sevenths[lane], a[lane] / 7);                                             \
            REQUIRE_SAME(rest_of_seven[lane], a[lane] % 7);                                        \
            REQUIRE_SAME(v##T##_min(a, b)[lane], T##_min(a[lane], b[lane]));                       \
            REQUIRE_SAME(v##T##_max(a, b)[lane], T##_max(a[lane], b[lane]));                       \
        }                                                                                          \
    }
#define CHECK_UNARY(T, vector, scalar)                                                             \
    REPEAT(ROUNDS) {                                                                               \
        v##T x = any_v##T(&seed);                                                                  \
        __auto_type y = vector(x);                                                                 \
        EVERY_LANE REQUIRE_SAME(y[lane], scalar(x[lane]));                                         \
    }

START_TEST(integer_arithmetic_matches_scalar) {
    u64 seed = 3;
    FOR_INTEGERS(CHECK_ARITHMETIC);
    CHECK_UNARY(i32, vi32_abs, i32_abs);
    CHECK_UNARY(i64, vi64_abs, i64_abs);
    CHECK_UNARY(u32, vu32_clz, u32_clz);
}
END_TEST

#define CHECK_CAST(From, To) CHECK_UNARY(From, v##To##_from_v##From, (To))
#define CHECK_REAL_CONVERSIONS(T)                                                                  \
    CHECK_CAST(T, f32)                                                                             \
    CHECK_CAST(T, f64)                                                                             \
    CHECK_UNARY(f32, v##T##_from_vf32, f32_to_##T)                                                 \
    CHECK_UNARY(f64, v##T##_from_vf64, f64_to_##T)
#define CHECK_CASTS(A, B) CHECK_CAST(A, B) CHECK_CAST(B, A)

START_TEST(conversions_match_scalar) {
    u64 seed = 4;
    FOR_INTEGERS(CHECK_REAL_CONVERSIONS);
    CHECK_CASTS(f32, f64);
    CHECK_CASTS(i32, u32);
    CHECK_CASTS(i32, i64);
    CHECK_CASTS(i32, u64);
    CHECK_CASTS(u32, i64);
    CHECK_CASTS(u32, u64);
    CHECK_CASTS(i64, u64);
}
END_TEST

// Lanes outside the mask gather from far beyond the array.
#define CHECK_ACCESS(name, T, V)                                                                   \
    REPEAT(ROUNDS) {                                                                               \
        T before[LANES + 2], after[LANES + 2];                                                     \
        for (int i = 0; i < LANES + 2; i++)                                                        \
            before[i] = after[i] = (T)any_integer(&seed);                                          \
        vmask m = any_mask(&seed);                                                                 \
        vu32 index = vu32_select(m, any_vu32(&seed) % LANES, vu32_splat(1u << 30));                \
        V x = any_##V(&seed), loaded = load_##name(after + 1),                                     \
          gathered = gather_##name(after, index, m);                                               \
        store_##name(after + 1, x, m);                                                             \
        REQUIRE_SAME(after[0], before[0]);                                                         \
        REQUIRE_SAME(after[LANES + 1], before[LANES + 1]);                                         \
        EVERY_LANE {                                                                               \
            REQUIRE_SAME(loaded[lane], before[lane + 1]);                                          \
            REQUIRE_SAME(gathered[lane], is_set(m, lane) ? before[index[lane]] : 0);               \
            REQUIRE_SAME(after[lane + 1], is_set(m, lane) ? (T)x[lane] : before[lane + 1]);        \
        }                                                                                          \
        store_##name(after, x, vmask_splat(true));                                                 \
        EVERY_LANE REQUIRE_SAME(after[lane], (T)x[lane]);                                          \
    }
#define CHECK_FULL_ACCESS(T) CHECK_ACCESS(T, T, v##T)

START_TEST(memory_access_keeps_to_the_mask) {
    u64 seed = 5;
    FOR_TYPES(CHECK_FULL_ACCESS);
    CHECK_ACCESS(bool, bool, vi32);
    CHECK_ACCESS(u8, uint8_t, vi32);
    CHECK_ACCESS(i8, int8_t, vi32);
    CHECK_ACCESS(u16, uint16_t, vi32);
    CHECK_ACCESS(i16, int16_t, vi32);
}
END_TEST

START_TEST(gather_indices_are_unsigned) {
    size_t size = sizeof(u32) << 32;
    u32 *huge = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert_ptr_ne(huge, MAP_FAILED);
    u32 far = 3u << 30;
    ck_assert_int_eq(mprotect(huge + far, 1 << 16, PROT_READ | PROT_WRITE), 0);
    EVERY_LANE huge[far + lane] = 100 + lane;
    vu32 x = gather_u32(huge, vu32_iota(far), vmask_splat(true));
    EVERY_LANE ck_assert_uint_eq(x[lane], 100 + lane);
    munmap(huge, size);
}
END_TEST

START_TEST(scatters_and_appends_go_in_lane_order) {
    u64 seed = 6;
    REPEAT(ROUNDS) {
        vmask m = any_mask(&seed);
        vu32 index = any_vu32(&seed) % 3;
        vf32 x = any_vf32(&seed);
        f32 sums[3] = {0}, expected[3] = {0};
        u32 list[LANES + 2] = {0}, count = 1, appended = append_lanes(list, count, 50, m);
        scatter_add_f32(sums, index, x, m);
        EVERY_LANE {
            if (!is_set(m, lane)) continue;
            expected[index[lane]] += x[lane];
            REQUIRE_SAME(list[count], 50 + lane);
            count++;
        }
        REQUIRE_SAME(appended, count);
        REQUIRE_SAME(list[LANES + 1], 0);
        for (int i = 0; i < 3; i++)
            REQUIRE_SAME(sums[i], expected[i]);
    }
}
END_TEST

// Adding zero hides the sign of a zero, which fmin and fmax leave open.
#define CHECK_FOLD(T, name, combine)                                                               \
    REPEAT(ROUNDS) {                                                                               \
        v##T x = any_v##T(&seed);                                                                  \
        T expected = x[0];                                                                         \
        for (int lane = 1; lane < LANES; lane++)                                                   \
            expected = combine(expected, x[lane]);                                                 \
        REQUIRE_SAME(v##T##_fold_##name(x) + 0, expected + 0);                                     \
    }
#define CHECK_EXTREMES(T) CHECK_FOLD(T, min, T##_min) CHECK_FOLD(T, max, T##_max)
#define WRAPPING_SUM(a, b) (u64)(a) + (u64)(b)

START_TEST(folds_cover_all_lanes) {
    u64 seed = 7;
    FOR_INTEGERS(CHECK_EXTREMES);
    CHECK_FOLD(f32, min, fminf);
    CHECK_FOLD(f32, max, fmaxf);
    CHECK_FOLD(f64, min, fmin);
    CHECK_FOLD(f64, max, fmax);
    CHECK_FOLD(i64, sum, WRAPPING_SUM);
    CHECK_FOLD(u64, sum, WRAPPING_SUM);
}
END_TEST

START_TEST(sums_are_kept_in_double) {
    u64 seed = 8;
    vsum sum = vsum_of(vf64_splat(0));
    f64 expected = 0;
    REPEAT(ROUNDS) {
        vf32 x = vf32_from_vu32(any_vu32(&seed));
        sum = vsum_add_f64(vsum_add_f32(sum, x), vf64_from_vf32(x));
        EVERY_LANE expected += 2.0 * x[lane];
    }
    ck_assert_double_eq(vf64_fold_sum(vsum_lanes(sum)), expected);
}
END_TEST

Suite *lanes_suite(void) {
    TCase *tests = tcase_create("lanes");
    tcase_add_test(tests, masks_combine);
    tcase_add_test(tests, vectors_are_built_from_scalars);
    tcase_add_test(tests, comparisons_follow_c);
    tcase_add_test(tests, scalar_edges_are_defined);
    tcase_add_test(tests, integer_arithmetic_matches_scalar);
    tcase_add_test(tests, conversions_match_scalar);
    tcase_add_test(tests, memory_access_keeps_to_the_mask);
    tcase_add_test(tests, gather_indices_are_unsigned);
    tcase_add_test(tests, scatters_and_appends_go_in_lane_order);
    tcase_add_test(tests, folds_cover_all_lanes);
    tcase_add_test(tests, sums_are_kept_in_double);
    Suite *suite = suite_create("lanes");
    suite_add_tcase(suite, tests);
    return suite;
}
