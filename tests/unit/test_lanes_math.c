// Vector math against libm, with contraction as in step code.
#include "lanes.h"

enum { ROUNDS = 40000 / LANES };

// The error in units of the last place, or infinity for a wrong zero, infinity or NaN.
#define DEFINE_ULPS(T, digits, least)                                                              \
    static double T##_ulps(T value, long double truth) {                                           \
        if (same(value, (T)truth)) return 0;                                                       \
        if (!isfinite(value) || !isfinite((T)truth) || truth == 0) return INFINITY;                \
        return fabsl(value - truth) / fmaxl(ldexpl(1, ilogbl(truth) + 1 - digits), least);         \
    }
DEFINE_ULPS(f32, FLT_MANT_DIG, FLT_TRUE_MIN)
DEFINE_ULPS(f64, DBL_MANT_DIG, DBL_TRUE_MIN)

// Out of line, since GCC 12 drops the rounding when two doubles go to float and straight back.
#define DEFINE_BETWEEN(T)                                                                          \
    GENNC_OUTLINE v##T T##_between(u64 *seed, f64 low, f64 high) {                                 \
        return GENNC_BY_LANES(v##T, any_between(seed, low, high));                                 \
    }
DEFINE_BETWEEN(f32)
DEFINE_BETWEEN(f64)

// Also checks that the first lane is the same among copies of itself.
#define CHECK_CALL(T, rounds, bound, make_x, make_y, call, truth)                                  \
    REPEAT(rounds) {                                                                               \
        v##T xs = make_x, ys = make_y, x = xs, y = ys, result = call;                              \
        x = v##T##_splat(xs[0]), y = v##T##_splat(ys[0]);                                          \
        REQUIRE_SAME((call)[0], result[0]);                                                        \
        (void)y;                                                                                   \
        EVERY_LANE {                                                                               \
            T x = xs[lane], y = ys[lane];                                                          \
            double error = T##_ulps(result[lane], truth);                                          \
            REQUIRE(error <= bound, "%s is %g ulp off at %a, %a", #call, error, x, y);             \
        }                                                                                          \
    }
#define CHECK_ANYWHERE(T, bound, call, truth)                                                      \
    CHECK_CALL(T, ROUNDS / 10, bound, any_v##T(&seed), any_v##T(&seed), call, truth)
#define CHECK_UNARY(name, bound)                                                                   \
    CHECK_ANYWHERE(f32, bound, vf32_##name(x), name##l(x))                                         \
    CHECK_ANYWHERE(f64, bound, vf64_##name(x), name##l(x))
#define CHECK_BINARY(name, bound)                                                                  \
    CHECK_ANYWHERE(f32, bound, vf32_##name(x, y), name##l(x, y))                                   \
    CHECK_ANYWHERE(f64, bound, vf64_##name(x, y), name##l(x, y))
#define BETWEEN(T, low, high) T##_between(&seed, low, high)

// Threads cut a list into vectors in different places.
START_TEST(exp_of_a_lane_does_not_depend_on_the_others) {
    u64 seed = 1;
    REPEAT(ROUNDS) {
        const vf32 alone = BETWEEN(f32, -88, 88);
        vf32 mixed = alone;
        mixed[1] = repeat % 2 ? NAN : -INFINITY;
        REQUIRE_SAME(vf32_exp(mixed)[0], vf32_exp(alone)[0]);
    }
}
END_TEST

START_TEST(exp_is_accurate) {
    u64 seed = 1;
    CHECK_UNARY(exp, 2);
    CHECK_ANYWHERE(f32, 1.2, vf32_exact_exp(x), expl(x));
    CHECK_ANYWHERE(f64, 1.2, vf64_exact_exp(x), expl(x));
    CHECK_CALL(f32, ROUNDS, 2, BETWEEN(f32, -105, 90), xs, vf32_exp(x), expl(x));
    CHECK_CALL(f64, ROUNDS, 2, BETWEEN(f64, -750, 712), xs, vf64_exp(x), expl(x));
    CHECK_CALL(f32, ROUNDS, 1.2, BETWEEN(f32, -105, 90), xs, vf32_exact_exp(x), expl(x));
    CHECK_CALL(f64, ROUNDS, 1.2, BETWEEN(f64, -750, 712), xs, vf64_exact_exp(x), expl(x));
    REQUIRE_SAME(vf32_exp(vf32_splat(0))[0], 1);
    REQUIRE_SAME(vf64_exp(vf64_splat(0))[0], 1);
}
END_TEST

START_TEST(log_is_accurate) {
    u64 seed = 2;
    CHECK_UNARY(log, 2);
    CHECK_ANYWHERE(f32, 1.2, vf32_exact_log(x), logl(x));
    CHECK_ANYWHERE(f64, 1.2, vf64_exact_log(x), logl(x));
    CHECK_CALL(f32, ROUNDS, 1.2, BETWEEN(f32, 0.3, 3), xs, vf32_log(x), logl(x));
    CHECK_CALL(f64, ROUNDS, 1.2, BETWEEN(f64, 0.3, 3), xs, vf64_log(x), logl(x));
}
END_TEST

START_TEST(pow_is_accurate) {
    u64 seed = 3;
    // glibc's powl is wrong at minus infinity for some large exponents.
    REPEAT(10) {
        CHECK_ANYWHERE(f32, 0.501, vf32_pow(x, y), pow(x, y));
        CHECK_ANYWHERE(f64, 1.2, vf64_pow(x, y), isinf(x) ? pow(x, y) : powl(x, y));
    }
    CHECK_CALL(f32, ROUNDS, 0.501, BETWEEN(f32, 0.5, 2), BETWEEN(f32, -300, 300), vf32_pow(x, y),
               powl(x, y));
    CHECK_CALL(f64, ROUNDS, 1.2, BETWEEN(f64, 0.5, 2), BETWEEN(f64, -2200, 2200), vf64_pow(x, y),
               powl(x, y));
}
END_TEST

#define CHECK_POWER(T, x, y, power)                                                                \
    if ((T)power == power) REQUIRE_SAME(v##T##_pow(v##T##_splat(x), v##T##_splat(y))[0], power)

START_TEST(pow_is_exact_where_it_can_be) {
    for (f64 base = -300; base <= 300; base += 0.25) {
        long double power = 1;
        for (int n = 0; n < 1100 && (f64)power == power; n++, power *= base) {
            CHECK_POWER(f32, base, n, power);
            CHECK_POWER(f64, base, n, power);
            CHECK_POWER(f32, base * base, n / 2.0, fabsl(power));
            CHECK_POWER(f64, base * base, n / 2.0, fabsl(power));
        }
    }
}
END_TEST

START_TEST(short_functions_are_exact) {
    u64 seed = 4;
    CHECK_UNARY(ceil, 0);
    CHECK_UNARY(floor, 0);
    CHECK_UNARY(round, 0);
    CHECK_UNARY(rint, 0);
    CHECK_UNARY(trunc, 0);
    CHECK_UNARY(nearbyint, 0);
    CHECK_UNARY(fabs, 0);
    CHECK_UNARY(sqrt, 0.5);
    CHECK_BINARY(copysign, 0);
    CHECK_BINARY(fmod, 0);
    CHECK_BINARY(remainder, 0);
    CHECK_BINARY(fdim, 0.5);
    CHECK_ANYWHERE(f32, 0, vf32_fmin(x, y) + 0, fminf(x, y) + 0);
    CHECK_ANYWHERE(f64, 0, vf64_fmin(x, y) + 0, fmin(x, y) + 0);
    CHECK_ANYWHERE(f32, 0, vf32_fmax(x, y) + 0, fmaxf(x, y) + 0);
    CHECK_ANYWHERE(f64, 0, vf64_fmax(x, y) + 0, fmax(x, y) + 0);
    CHECK_ANYWHERE(f32, 0, vf32_fma(x, y, -x), fmaf(x, y, -x));
    CHECK_ANYWHERE(f64, 0, vf64_fma(x, y, -x), fma(x, y, -x));
    CHECK_ANYWHERE(f32, 0, vf32_nextafter(x, y), nextafterf(x, y));
    CHECK_ANYWHERE(f64, 0, vf64_scalbn(x, vi32_splat(-9)), ldexp(x, -9));
    CHECK_ANYWHERE(f64, 0, vf64_from_vi32(vf32_ilogb(vf32_from_vf64(x))), ilogbf(x));
}
END_TEST

START_TEST(library_functions_are_close) {
    u64 seed = 5;
    CHECK_UNARY(sin, 4.5);
    CHECK_UNARY(cos, 4.5);
    CHECK_UNARY(tan, 4.5);
    CHECK_UNARY(asin, 4.5);
    CHECK_UNARY(acos, 4.5);
    CHECK_UNARY(atan, 4.5);
    CHECK_UNARY(sinh, 4.5);
    CHECK_UNARY(cosh, 4.5);
    CHECK_UNARY(tanh, 4.5);
    CHECK_UNARY(asinh, 4.5);
    CHECK_UNARY(acosh, 4.5);
    CHECK_UNARY(atanh, 4.5);
    CHECK_UNARY(expm1, 4.5);
    CHECK_UNARY(exp2, 4.5);
    CHECK_UNARY(log1p, 4.5);
    CHECK_UNARY(log2, 4.5);
    CHECK_UNARY(log10, 4.5);
    CHECK_UNARY(cbrt, 4.5);
    CHECK_UNARY(erf, 4.5);
    CHECK_UNARY(erfc, 4.5);
    CHECK_UNARY(tgamma, 10);
    CHECK_UNARY(lgamma, 10);
    CHECK_BINARY(atan2, 4.5);
    CHECK_BINARY(hypot, 4.5);
}
END_TEST

Suite *lanes_math_suite(void) {
    TCase *tests = tcase_create("lanes_math");
    tcase_add_test(tests, exp_is_accurate);
    tcase_add_test(tests, exp_of_a_lane_does_not_depend_on_the_others);
    tcase_add_test(tests, log_is_accurate);
    tcase_add_test(tests, pow_is_accurate);
    tcase_add_test(tests, pow_is_exact_where_it_can_be);
    tcase_add_test(tests, short_functions_are_exact);
    tcase_add_test(tests, library_functions_are_close);
    Suite *suite = suite_create("lanes_math");
    suite_add_tcase(suite, tests);
    return suite;
}
