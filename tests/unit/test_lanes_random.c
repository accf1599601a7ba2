// Random numbers and the functions that construction relies on: the same bits from scalars and
// vectors, and the right distributions. Like construction code, this is compiled uncontracted.
#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#else
#pragma GCC optimize("fp-contract=off")
#endif

#include "lanes.h"

#include <Random123/philox.h>

enum { ROUNDS = 2000, SAMPLES = 40000, BINS = 20 };

static const u64 key = 0x9876543210fedcba, tick = 0x500000007;
static const u32 batch = 0xf0000003;

static u32 reference_word(u32 low, u32 high, u32 index, u32 word) {
    philox4x32_ctr_t counter = {{low, high, (u32)tick, index}};
    philox4x32_key_t words = {{(u32)key + batch, (key >> 32) + (tick >> 32)}};
    return philox4x32(counter, words).v[word];
}

static vu32 any_words(u64 *seed) {
    return GENNC_BY_LANES(vu32, any_bits(seed));
}

START_TEST(streams_are_philox) {
    gennc_stream stream = gennc_stream_open(key, batch, tick, 11, 0xfffffff0);
    for (u32 n = 0; n < 50; n++)
        ck_assert_uint_eq(gennc_stream_next(&stream), reference_word(11, 0xfffffff0, n / 4, n % 4));
}
END_TEST

START_TEST(sites_are_philox) {
    u64 seed = 1;
    REPEAT(100) {
        u64 first = any_integer(&seed) / 64 * 64;
        u32 words[64];
        gennc_site_words(words, key, batch, tick, 9, first);
        for (u32 i = 0; i < 64; i++) {
            u64 counter = first / 4 + i % 16;
            REQUIRE_SAME(words[i], reference_word(counter, counter >> 32, 0x80000009, i / 16));
            REQUIRE_SAME(words[i], gennc_site_word(key, batch, tick, 9, first + i));
        }
    }
}
END_TEST

#define CHECK_DRAW(vector, scalar)                                                                 \
    {                                                                                              \
        vmask m = any_mask(&seed);                                                                 \
        __auto_type drawn = vector;                                                                \
        EVERY_LANE {                                                                               \
            __auto_type expected = is_set(m, lane) ? scalar : drawn[lane];                         \
            REQUIRE_SAME(drawn[lane], expected);                                                   \
        }                                                                                          \
    }

START_TEST(each_lane_is_a_scalar_stream) {
    u64 seed = 2;
    vu32 low = any_words(&seed), high = any_words(&seed);
    vstream all = vstream_open(key, batch, tick, low, high);
    gennc_stream each[LANES];
    EVERY_LANE each[lane] = gennc_stream_open(key, batch, tick, low[lane], high[lane]);
    REPEAT(ROUNDS) {
        vf64 x = any_vf64(&seed);
        vu32 n = any_vu32(&seed);
        CHECK_DRAW(vstream_next(&all, m), gennc_stream_next(each + lane));
        CHECK_DRAW(vstream_gamma(&all, x, m), gennc_gamma(each + lane, x[lane]));
        CHECK_DRAW(vstream_poisson(&all, x, m), gennc_poisson(each + lane, x[lane]));
        CHECK_DRAW(vstream_binomial(&all, n, x, m), gennc_binomial(each + lane, n[lane], x[lane]));
    }
}
END_TEST

#define CHECK_EXACT(T)                                                                             \
    REPEAT(10 * ROUNDS) {                                                                          \
        v##T x = any_v##T(&seed), y = any_v##T(&seed);                                             \
        v##T exps = v##T##_exact_exp(x * 8), logs = v##T##_exact_log(x),                           \
             powers = v##T##_exact_pow(x, y);                                                      \
        EVERY_LANE {                                                                               \
            REQUIRE_SAME(exps[lane], T##_exact_exp(x[lane] * 8));                                  \
            REQUIRE_SAME(logs[lane], T##_exact_log(x[lane]));                                      \
            REQUIRE_SAME(powers[lane], T##_exact_pow(x[lane], y[lane]));                           \
        }                                                                                          \
    }

START_TEST(exact_functions_match_scalar) {
    u64 seed = 3;
    CHECK_EXACT(f32);
    CHECK_EXACT(f64);
}
END_TEST

START_TEST(uniforms_are_open) {
    u64 seed = 4;
    REQUIRE_SAME(f32_uniform(0), 0x1p-32);
    REQUIRE_SAME(f32_uniform(UINT32_MAX), 1 - 0x1p-24);
    REQUIRE_SAME(f64_uniform(0, 0), 0x1p-53);
    REQUIRE_SAME(f64_uniform(UINT32_MAX, UINT32_MAX), 1 - 0x1p-53);
    REPEAT(ROUNDS) {
        vu32 a = any_vu32(&seed), b = any_words(&seed);
        EVERY_LANE {
            REQUIRE_SAME(vf32_uniform(a)[lane], f32_uniform(a[lane]));
            REQUIRE_SAME(vf64_uniform(a, b)[lane], f64_uniform(a[lane], b[lane]));
            REQUIRE(fabs(f32_uniform(b[lane]) - f64_uniform(b[lane], 0)) < 1e-7, "at %u", b[lane]);
        }
    }
}
END_TEST

START_TEST(normal_inverts_the_distribution) {
    u64 seed = 5;
    ck_assert_float_lt(f32_normal(0), -6.3);
    REPEAT(ROUNDS) {
        vu32 word = repeat % 2 ? any_vu32(&seed) : any_words(&seed);
        vf32 normal = vf32_normal(word);
        EVERY_LANE {
            f64 z = normal[lane], density = exp(-z * z / 2) / sqrt(2 * M_PI);
            f64 error = (erfc(-z / M_SQRT2) / 2 - (word[lane] + 0.5) * 0x1p-32) / density;
            REQUIRE(fabs(error) < 7e-7 * fmax(1, fabs(z)), "%g off at %g", error, z);
            REQUIRE_SAME(z, f32_normal(word[lane]));
            REQUIRE_SAME(-z, f32_normal(~word[lane]));
        }
    }
}
END_TEST

START_TEST(rank_counts_lesser_entries) {
    u64 seed = 6;
    REPEAT(ROUNDS) {
        u32 table[256], count = 32 * (1 + repeat % 8);
        u64 entry = 0, spacing = (1ull << 34) / (1 + any_bits(&seed) % (4 * count));
        for (u32 i = 0; i < count; i++)
            table[i] = u64_min(entry += any_bits(&seed) % spacing, UINT32_MAX);
        vu32 word = any_words(&seed);
        word[0] = table[word[0] % count] + repeat % 3 - 1;
        vu32 rank = vu32_rank(word, table, count);
        EVERY_LANE {
            u32 expected = 0;
            while (expected < count && table[expected] < word[lane])
                expected++;
            REQUIRE_SAME(rank[lane], expected);
            REQUIRE_SAME(u32_rank(word[lane], table, count), expected);
        }
    }
}
END_TEST

// Samples mapped through their own distribution function are uniform.
typedef struct {
    int count[BINS];
} Histogram;

static void tally(Histogram *histogram, f64 probability) {
    histogram->count[i32_min(probability * BINS, BINS - 1)]++;
}

// With 19 degrees of freedom, chance exceeds this bound once in 20,000 times.
static void require_uniform(const Histogram *histogram) {
    f64 chi_square = 0, expected = (f64)SAMPLES / BINS;
    for (int i = 0; i < BINS; i++)
        chi_square += pow(histogram->count[i] - expected, 2) / expected;
    ck_assert_double_lt(chi_square, 53);
}

typedef struct {
    u32 trials; // 0 for Poisson
    f64 parameter;
} Counts;

static f64 mass(Counts law, long double k) {
    long double n = law.trials, p = law.parameter;
    if (n == 0) return expl(k * logl(p) - p - lgammal(k + 1));
    if (k > n) return 0;
    return expl(lgammal(n + 1) - lgammal(k + 1) - lgammal(n - k + 1) + k * logl(p) +
                (n - k) * log1pl(-p));
}

static const Counts laws[] = {{0, 0.05},
                              {0, 2.3},
                              {0, 9.99},
                              {0, 10},
                              {0, 77.7},
                              {0, 4e6},
                              {1, 0.3},
                              {19, 0.5},
                              {20, 0.5},
                              {100, 0.97},
                              {100, 0.8},
                              {5000, 0.1},
                              {4000000000u, 1e-9},
                              {4000000000u, 0.999}};

START_TEST(counts_follow_their_law) {
    enum { SPAN = 30000 };
    Counts law = laws[_i];
    u32 first = f64_to_u32((law.trials ? law.trials : 1) * law.parameter - SPAN / 2);
    f64 below[SPAN + 1] = {0};
    for (u32 i = 0; i < SPAN; i++)
        below[i + 1] = below[i] + mass(law, first + i);
    u64 seed = 7;
    Histogram histogram = {0};
    gennc_stream stream = gennc_stream_open(key, batch, tick, _i, 0);
    REPEAT(SAMPLES) {
        u32 k = law.trials ? gennc_binomial(&stream, law.trials, law.parameter)
                           : gennc_poisson(&stream, law.parameter);
        REQUIRE(k - first < SPAN, "%u is out of reach", k);
        tally(&histogram, any_between(&seed, below[k - first], below[k - first + 1]));
    }
    require_uniform(&histogram);
}
END_TEST

// By its power series, or for a large shape by the cube root's being normal.
static f64 gamma_distribution(f64 shape, f64 x) {
    if (shape > 1000) return erfc((1 - 1 / (9 * shape) - cbrt(x / shape)) * sqrt(4.5 * shape)) / 2;
    f64 term = exp(shape * log(x) - x - lgamma(shape + 1)), sum = 0;
    for (int k = 1; term > 1e-12 * sum; k++) {
        sum += term;
        term *= x / (shape + k);
    }
    return sum;
}

static const f64 shapes[] = {0.02, 0.5, 1, 3.7, 60, 1e6, 1e18};

START_TEST(gamma_follows_its_law) {
    Histogram histogram = {0};
    gennc_stream stream = gennc_stream_open(key, batch, tick, _i, 1);
    REPEAT(SAMPLES)
    tally(&histogram, gamma_distribution(shapes[_i], gennc_gamma(&stream, shapes[_i])));
    require_uniform(&histogram);
}
END_TEST

START_TEST(degenerate_counts_are_certain) {
    gennc_stream stream = gennc_stream_open(key, batch, tick, 0, 0);
    ck_assert_uint_eq(gennc_binomial(&stream, 0, 0.5), 0);
    ck_assert_uint_eq(gennc_binomial(&stream, 9, 0), 0);
    ck_assert_uint_eq(gennc_binomial(&stream, 9, 1), 9);
    ck_assert_uint_eq(gennc_poisson(&stream, 0), 0);
    ck_assert_uint_eq(gennc_poisson(&stream, INFINITY), UINT32_MAX);
}
END_TEST

Suite *lanes_random_suite(void) {
    TCase *tests = tcase_create("lanes_random");
    tcase_add_test(tests, streams_are_philox);
    tcase_add_test(tests, sites_are_philox);
    tcase_add_test(tests, each_lane_is_a_scalar_stream);
    tcase_add_test(tests, exact_functions_match_scalar);
    tcase_add_test(tests, uniforms_are_open);
    tcase_add_test(tests, normal_inverts_the_distribution);
    tcase_add_test(tests, rank_counts_lesser_entries);
    tcase_add_loop_test(tests, counts_follow_their_law, 0, LENGTH_OF(laws));
    tcase_add_loop_test(tests, gamma_follows_its_law, 0, LENGTH_OF(shapes));
    tcase_add_test(tests, degenerate_counts_are_certain);
    Suite *suite = suite_create("lanes_random");
    suite_add_tcase(suite, tests);
    return suite;
}
