// Uses the C API on wired.gdl, and stops at the first check that fails.
#include "wired.h"

#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define VALUES(...) (const double[]){__VA_ARGS__}, COUNT_OF(((const double[]){__VA_ARGS__}))
#define CHECK(condition) check(condition, #condition, __LINE__)
#define OK(sim, call) check((call) == GENNC_OK || !puts(gennc_error(sim)), #call, __LINE__)
#define SET(sim, name, ...) OK(sim, gennc_set(sim, name, GENNC_DOUBLE, VALUES(__VA_ARGS__)))
#define EXPECT(sim, name, first, ...) expect(sim, name, first, VALUES(__VA_ARGS__), __LINE__)

// The source that fires at step 0 arrives at step 3, after the axonal delay.
enum { ARRIVAL = 3, NEVER = -1, LONG_ENOUGH = 40 };

static void check(bool holds, const char *what, int line) {
    if (holds) return;
    fprintf(stderr, "client.c:%d: failed: %s\n", line, what);
    exit(EXIT_FAILURE);
}

static double value_at(gennc_sim *sim, const char *name, size_t index) {
    double value;
    OK(sim, gennc_get_range(sim, name, GENNC_DOUBLE, &value, index, 1));
    return value;
}

static void expect(gennc_sim *sim, const char *name, size_t first, const double *values,
                   size_t count, int line) {
    for (size_t i = 0; i < count; i++) {
        const bool is_right = value_at(sim, name, first + i) == values[i];
        if (!is_right) gennc_print(sim, name, stderr);
        check(is_right, name, line);
    }
}

static gennc_sim *create(gennc_options options) {
    const gennc_array targets = {"ToOther.connectivity.target", GENNC_INT32,
                                 (const int32_t[]){2, 0}, 2};
    options.arrays = &targets;
    options.array_count = 1;
    gennc_sim *sim;
    const gennc_status status = gennc_create(wired_model(), &options, &sim);
    OK(sim, status);
    return sim;
}

static gennc_sim *start(unsigned threads) {
    gennc_sim *sim = create((gennc_options){.threads = threads});
    SET(sim, "In.firing_step", 0, NEVER);
    return sim;
}

static void synapse_variables(unsigned threads) {
    gennc_sim *sim = start(threads);
    EXPECT(sim, "ToLeft.g", 0, 8, 4, 1, 2);
    EXPECT(sim, "ToLeft.d", 0, 0, 3, 5, 0);
    EXPECT(sim, "ToRight.pre", 0, 0, 0, 0, 1, 1, 1);
    EXPECT(sim, "ToRight.post", 0, 0, 99, 198, 0, 99, 198);
    EXPECT(sim, "ToRight.d", 0, 6, 3, 0, 6, 3, 0);

    SET(sim, "ToRight.g", 1, 2, 3, 4, 5, 6);
    SET(sim, "ToRight.d", 1, 20, 2, 0, 0, 0);
    SET(sim, "ToLeft.d", 1, 1, 0, 9);
    EXPECT(sim, "ToRight.g", 0, 1, 2, 3, 4, 5, 6);
    EXPECT(sim, "ToRight.d", 0, 1, 20, 2, 0, 0, 0);
    EXPECT(sim, "ToLeft.g", 0, 8, 4, 1, 2);

    OK(sim, gennc_step(sim, LONG_ENOUGH));
    EXPECT(sim, "Left.total", 0, 1, 2, 4, 1, 2, 4);
    EXPECT(sim, "Left.when", 0, ARRIVAL, ARRIVAL + 9, ARRIVAL + 1);
    EXPECT(sim, "Right.total", 98, 0, 2, 0);
    EXPECT(sim, "Right.when", 99, ARRIVAL + 20);
    gennc_destroy(sim);
}

static gennc_sim *change_after(uint64_t steps, unsigned threads) {
    gennc_sim *sim = start(threads);
    OK(sim, gennc_step(sim, steps));
    SET(sim, "ToLeft.g", 80, 40, 10, 20);
    SET(sim, "ToLeft.d", 0, 17, 1, 2);
    OK(sim, gennc_step(sim, LONG_ENOUGH));
    EXPECT(sim, "Right.total", 0, 16);
    EXPECT(sim, "Right.when", 0, ARRIVAL + 6);
    return sim;
}

static void spikes_in_flight(unsigned threads) {
    for (uint64_t steps = 1; steps <= ARRIVAL; steps++) {
        gennc_sim *sim = change_after(steps, threads);
        EXPECT(sim, "Left.total", 0, 10, 20, 40, 10, 20, 40);
        EXPECT(sim, "Left.when", 0, ARRIVAL + 1, ARRIVAL + 2, ARRIVAL + 17);
        gennc_destroy(sim);
    }
    // A spike that has arrived acts with the old weights and delays, once.
    for (uint64_t steps = ARRIVAL + 1; steps <= ARRIVAL + 6; steps++) {
        gennc_sim *sim = change_after(steps, threads);
        EXPECT(sim, "Left.total", 0, 1, 2, 4, 1, 2, 4);
        EXPECT(sim, "Left.when", 0, ARRIVAL + 5, ARRIVAL, ARRIVAL + 3);
        gennc_destroy(sim);
    }
}

static void host_arrays(unsigned threads) {
    gennc_sim *sim;
    CHECK(gennc_create(wired_model(), NULL, &sim) != GENNC_OK);
    CHECK(strstr(gennc_error(sim), "ToOther.connectivity.target"));
    gennc_destroy(sim);

    sim = create((gennc_options){.threads = threads});
    CHECK(gennc_step(sim, 1) == GENNC_ERROR_ARGUMENT);
    CHECK(strstr(gennc_error(sim), "In.firing_step"));
    SET(sim, "In.firing_step", NEVER, 1);
    OK(sim, gennc_step(sim, 3));
    SET(sim, "In.firing_step", 4, 4, 0, 0, 7);
    EXPECT(sim, "In.firing_step", 4, 7);
    OK(sim, gennc_step(sim, 3));
    EXPECT(sim, "Other.total", 0, 2, 0, 1);

    size_t count;
    gennc_spike last;
    OK(sim, gennc_spike_count(sim, "In", &count));
    CHECK(count == 6);
    OK(sim, gennc_get_spikes(sim, "In", &last, 5, 1));
    CHECK(last.time == 4 && last.batch == 1 && last.neuron == 1);

    // The array is now too short. The fault stops the simulation, which can still be read.
    SET(sim, "In.firing_step", 0);
    CHECK(gennc_step(sim, 1) == GENNC_ERROR_MODEL || gennc_flush(sim) == GENNC_ERROR_MODEL);
    CHECK(gennc_step(sim, 1) == GENNC_ERROR_MODEL);
    CHECK(strstr(gennc_error(sim), "wired.gdl:7:"));
    EXPECT(sim, "Other.total", 0, 2, 0, 1);
    gennc_destroy(sim);
}

static void two_simulations(unsigned threads) {
    gennc_sim *first = start(threads), *twin = start(1);
    gennc_sim *other = create((gennc_options){.has_seed = true, .seed = 2});
    SET(other, "In.firing_step", NEVER, 0);
    for (int step = 0; step < 10; step++) {
        OK(first, gennc_step(first, 1));
        OK(other, gennc_step(other, 1));
    }
    OK(twin, gennc_step(twin, 10));
    CHECK(value_at(first, "Right.word", 300) == value_at(twin, "Right.word", 300));
    CHECK(value_at(first, "Right.word", 300) != value_at(other, "Right.word", 300));

    OK(twin, gennc_update(twin, "clear"));
    EXPECT(twin, "Left.total", 0, 0, 0, 0);
    gennc_destroy(twin);
    EXPECT(first, "Left.total", 0, 1, 2, 4);
    EXPECT(other, "Left.total", 0, 8, 0, 0);
    gennc_destroy(first);
    OK(other, gennc_step(other, 1));
    CHECK(gennc_time(other) == 11);
    gennc_destroy(other);
}

static void wrong_arguments(unsigned threads) {
    gennc_sim *sim = start(threads);
    const gennc_status refused = GENNC_ERROR_ARGUMENT;
    CHECK(gennc_set(sim, "Left.totl", GENNC_DOUBLE, VALUES(1, 2, 3)) == refused);
    CHECK(strstr(gennc_error(sim), "Left.total"));
    CHECK(gennc_set(sim, "Left.total", GENNC_DOUBLE, VALUES(1, 2)) == refused);
    CHECK(gennc_set(sim, "ToLeft.d", GENNC_DOUBLE, VALUES(1, 1, 1, 300)) == refused);
    CHECK(gennc_set(sim, "ToLeft.post", GENNC_DOUBLE, VALUES(0, 0, 0, 0)) == refused);
    CHECK(gennc_update(sim, "absent") == refused);
    CHECK(gennc_set_time(sim, 0.5) == refused);
    EXPECT(sim, "ToLeft.d", 0, 0, 3, 5, 0);

    float totals[6];
    SET(sim, "Left.total", 10, 20, 30);
    OK(sim, gennc_step(sim, LONG_ENOUGH));
    OK(sim, wired_get_Left_total(sim, totals));
    CHECK(totals[0] == 11 && totals[5] == 34);
    gennc_destroy(sim);
}

static void parameters_and_the_past(unsigned threads) {
    gennc_sim *sim = start(threads);
    SET(sim, "Swept.V", 7, 9);
    SET(sim, "Swept.tau", 4, 8);
    CHECK(gennc_set(sim, "Swept.tau", GENNC_DOUBLE, VALUES(16, -1)) == GENNC_ERROR_ARGUMENT);
    CHECK(strstr(gennc_error(sim), "requires `tau > 0.0`"));
    EXPECT(sim, "Swept.tau", 0, 4, 8);
    OK(sim, gennc_step(sim, 1));
    EXPECT(sim, "Swept.V", 0, 0.25, 0.125);
    EXPECT(sim, "Swept.heard", 0, 7, 9);

    // Once steps have been taken, a new value reaches synapses only after their delay.
    SET(sim, "Swept.V", 5);
    OK(sim, gennc_step(sim, 2));
    EXPECT(sim, "Swept.heard", 0, 7, 9);
    OK(sim, gennc_step(sim, 1));
    EXPECT(sim, "Swept.heard", 0, 5, 5);
    gennc_destroy(sim);
}

int main(int argc, char **argv) {
    const unsigned most_threads = argc > 1 && strcmp(argv[1], "--threads") == 0 ? 3 : 1;
    // Two threads take a batch instance each; three share the neurons.
    for (unsigned threads = 1; threads <= most_threads; threads++) {
        synapse_variables(threads);
        spikes_in_flight(threads);
        host_arrays(threads);
        two_simulations(threads);
        parameters_and_the_past(threads);
        wrong_arguments(threads);
    }
    puts("done");
    return EXIT_SUCCESS;
}
