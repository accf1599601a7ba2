// Runs simulations of one model at the same time, each with its own number of threads.
#include <gennc.h>

#include <pthread.h>
#include <stdlib.h>

const gennc_model *twins_model(void);

static void *simulate(void *options) {
    gennc_sim *sim;
    const bool has_failed =
        gennc_create(twins_model(), options, &sim) || gennc_run(sim) || gennc_checkpoint(sim, NULL);
    if (has_failed) fprintf(stderr, "%s\n", gennc_error(sim));
    gennc_destroy(sim);
    return has_failed ? options : NULL;
}

int main(void) {
    gennc_options options[] = {{.threads = 1, .results = "1"},
                               {.threads = 2, .results = "2"},
                               {.threads = 3, .results = "3"}};
    enum { COUNT = sizeof options / sizeof *options };
    pthread_t callers[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        if (pthread_create(&callers[i], NULL, simulate, &options[i]) != 0) return EXIT_FAILURE;
    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < COUNT; i++) {
        void *failure;
        if (pthread_join(callers[i], &failure) != 0 || failure) status = EXIT_FAILURE;
    }
    return status;
}
