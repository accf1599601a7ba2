// Performs any built model's run block through the C API, a step at a time, and prints a
// Measurement. Usage: step_client LIBRARY ENTRY_POINT RESULTS THREADS
#include "gennc.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <time.h>

#define FUNCTION(name) ((__typeof__(&(name)))found(dlsym(library, #name)))

static void *library;
static __typeof__(&gennc_step) step;

static void *found(void *address) {
    if (address) return address;
    fprintf(stderr, "%s\n", dlerror());
    exit(EXIT_FAILURE);
}

static void check(const gennc_sim *sim, gennc_status status) {
    if (status == GENNC_OK) return;
    fprintf(stderr, "%s\n", FUNCTION(gennc_error)(sim));
    exit(EXIT_FAILURE);
}

static gennc_status step_singly(void *sim, uint64_t steps) {
    for (uint64_t i = 0; i < steps; i++)
        check(sim, step(sim, 1));
    return GENNC_OK;
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int main(int argc, char **argv) {
    if (argc != 5) return EXIT_FAILURE;
    library = found(dlopen(argv[1], RTLD_NOW));
    step = FUNCTION(gennc_step);
    const gennc_model *(*model)(void) = found(dlsym(library, argv[2]));
    const gennc_options options = {.results = argv[3], .threads = strtoul(argv[4], NULL, 10)};

    gennc_sim *sim;
    const double started = seconds_now();
    const gennc_status status = FUNCTION(gennc_create)(model(), &options, &sim);
    check(sim, status);
    const double constructed = seconds_now();
    check(sim, FUNCTION(gennc_run_with)(sim, step_singly, sim));
    check(sim, FUNCTION(gennc_flush)(sim));
    printf("{\"seconds\": {\"construct\": %f, \"simulate\": %f}}\n", constructed - started,
           seconds_now() - constructed);
    FUNCTION(gennc_destroy)(sim);
    return EXIT_SUCCESS;
}
