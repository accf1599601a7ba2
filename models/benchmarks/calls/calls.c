// Prints the microseconds that each call of the C API takes, for time_calls.py.
#include "gennc.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

const gennc_model *calls_model(void);

enum { ROUNDS = 50, CALLS = 2000, VALUES = 2 * 16 };

static double microseconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e6 * (double)now.tv_sec + 1e-3 * (double)now.tv_nsec;
}

static void check(const gennc_sim *sim, gennc_status status) {
    if (status == GENNC_OK) return;
    fprintf(stderr, "%s\n", gennc_error(sim));
    exit(EXIT_FAILURE);
}

#define TIME(name, call)                                                                           \
    do {                                                                                           \
        double best = INFINITY;                                                                    \
        for (int round = 0; round < ROUNDS; round++) {                                             \
            const double start = microseconds_now();                                               \
            for (int i = 0; i < CALLS; i++)                                                        \
                check(sim, call);                                                                  \
            best = fmin(best, microseconds_now() - start);                                         \
        }                                                                                          \
        printf("%s %f\n", name, best / CALLS);                                                     \
    } while (0)

int main(void) {
    gennc_sim *sim;
    const gennc_status status = gennc_create(calls_model(), NULL, &sim);
    check(sim, status);
    float values[VALUES] = {0};
    gennc_spike spikes[VALUES];
    size_t count;
    TIME("step", gennc_step(sim, 1));
    TIME("update", gennc_update(sim, "clear"));
    TIME("get", gennc_get(sim, "P.V", GENNC_FLOAT, values, VALUES));
    TIME("set", gennc_set(sim, "P.V", GENNC_FLOAT, values, VALUES));
    TIME("set_time", gennc_set_time(sim, 1.0));
    TIME("spike_count", gennc_spike_count(sim, "P", &count));
    TIME("get_spikes", gennc_get_spikes(sim, "P", spikes, 0, VALUES));
    gennc_destroy(sim);
    return EXIT_SUCCESS;
}
