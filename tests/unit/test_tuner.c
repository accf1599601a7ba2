// The choice of threads by trial, against made-up machines.
#include "cpu/tuner.h"
#include "suites.h"

typedef struct {
    double work, wait; // seconds of a step on one thread, and what each further thread costs
} machine;

static double seconds_for(cpu_tuner *tuner, machine on, unsigned steps) {
    double total = 0;
    for (unsigned step = 0; step < steps; step++) {
        const double seconds = on.work / tuner->threads + on.wait * (tuner->threads - 1);
        cpu_note_stint(tuner, 1, seconds);
        total += seconds;
    }
    return total;
}

START_TEST(it_finds_the_best_count_and_trials_cost_little) {
    static const struct {
        machine on;
        unsigned best;
    } cases[] = {{{2e-6, 3e-6}, 1}, {{16e-6, 1e-6}, 4}, {{1e-4, 1e-7}, 16}, {{1e-1, 1e-6}, 16}};
    const machine on = cases[_i].on;
    const unsigned best = cases[_i].best, steps = 1000000;
    cpu_tuner tuner = cpu_start_tuner(16);
    const double seconds = seconds_for(&tuner, on, steps);
    ck_assert_uint_eq(tuner.usual, best);
    ck_assert(seconds < 1.04 * steps * (on.work / best + on.wait * (best - 1)));
}
END_TEST

START_TEST(it_follows_a_change_of_load) {
    cpu_tuner tuner = cpu_start_tuner(3);
    seconds_for(&tuner, (machine){1e-5, 1e-5}, 100000);
    ck_assert_uint_eq(tuner.usual, 1);
    seconds_for(&tuner, (machine){1e-5, 1e-7}, 100000);
    ck_assert_uint_eq(tuner.usual, 3);
}
END_TEST

Suite *tuner_suite(void) {
    TCase *tests = tcase_create("tuner");
    tcase_add_loop_test(tests, it_finds_the_best_count_and_trials_cost_little, 0, 4);
    tcase_add_test(tests, it_follows_a_change_of_load);
    Suite *suite = suite_create("tuner");
    suite_add_tcase(suite, tests);
    return suite;
}
