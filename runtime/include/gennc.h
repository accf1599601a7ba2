// The C API of every model that gennc compiles. docs/c-api.md is its manual.
#ifndef GENNC_H
#define GENNC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct gennc_model gennc_model; // from NAME_model() in the generated NAME.h
typedef struct gennc_sim gennc_sim;     // one simulation, for one thread at a time

typedef enum {
    GENNC_OK,
    GENNC_ERROR_ARGUMENT, // an unknown name, a wrong count or a value that does not fit
    GENNC_ERROR_MODEL,    // a fault in the model or its data; the simulation cannot step again
    GENNC_ERROR_IO,
    GENNC_ERROR_MEMORY,
    GENNC_ERROR_DEVICE,
} gennc_status;

typedef enum {
    GENNC_BOOL,
    GENNC_INT8,
    GENNC_UINT8,
    GENNC_INT16,
    GENNC_UINT16,
    GENNC_INT32,
    GENNC_UINT32,
    GENNC_INT64,
    GENNC_UINT64,
    GENNC_FLOAT,
    GENNC_DOUBLE,
} gennc_type;

// The contents of an array that the model binds to host().
typedef struct {
    const char *name;
    gennc_type type;
    const void *values;
    size_t count;
} gennc_array;

// All zeros gives the defaults.
typedef struct {
    unsigned threads; // 0 chooses by the model's size and the cores available
    bool has_seed;    // whether `seed` replaces the model's
    uint64_t seed;
    const char *results; // folder for recordings and saves; NULL keeps spikes in a temporary file
    bool overwrite;      // whether `results` may hold an earlier run, which is then replaced
    const gennc_array *arrays;
    size_t array_count;
    const char *checkpoint; // a file whose state the simulation starts from
    bool resume; // whether the run in `results` goes on, from `checkpoint` or else from its own
    const void *communicator; // the address of an MPI_Comm whose ranks share the simulation
} gennc_options;

enum { GENNC_MAX_RANK = 8 };

typedef struct {
    gennc_type type;
    unsigned rank;
    size_t shape[GENNC_MAX_RANK];
    size_t count; // the product of the shape
} gennc_info;

typedef struct {
    double time;
    uint32_t batch, neuron;
} gennc_spike;

// Builds the network. `options` may be NULL. Even on failure *created is set, to carry the
// message, and must be destroyed.
gennc_status gennc_create(const gennc_model *model, const gennc_options *options,
                          gennc_sim **created);
// Completes the result files and frees everything. Call gennc_flush first to learn of errors.
void gennc_destroy(gennc_sim *sim);
// The message of the last call that failed.
const char *gennc_error(const gennc_sim *sim);

gennc_status gennc_step(gennc_sim *sim, uint64_t steps);
gennc_status gennc_update(gennc_sim *sim, const char *group);
// Waits for work in progress, reports its faults and makes the result files whole.
gennc_status gennc_flush(gennc_sim *sim);

// Saves all state to a file, atomically. NULL stands for checkpoint.gennc in the results folder.
gennc_status gennc_checkpoint(gennc_sim *sim, const char *path);

double gennc_time(const gennc_sim *sim);
// Moves the clock alone, to a multiple of dt.
gennc_status gennc_set_time(gennc_sim *sim, double time);

// The index-th name that gennc_get takes, or NULL past the last.
const char *gennc_name(const gennc_sim *sim, size_t index);
gennc_status gennc_describe(gennc_sim *sim, const char *name, gennc_info *info);

// Values are flat, in row-major order, and are converted to or from `type` if they fit it.
gennc_status gennc_get(gennc_sim *sim, const char *name, gennc_type type, void *values,
                       size_t count);
gennc_status gennc_get_range(gennc_sim *sim, const char *name, gennc_type type, void *values,
                             size_t first, size_t count);
// `count` is the whole shape's, or one batch instance's, which is repeated. An array takes any.
gennc_status gennc_set(gennc_sim *sim, const char *name, gennc_type type, const void *values,
                       size_t count);

// The spikes recorded so far, in the order of step, batch instance and neuron. Events are fetched
// by giving "Syn.pre_events" or "Syn.post_events" as the population.
gennc_status gennc_spike_count(gennc_sim *sim, const char *population, size_t *count);
gennc_status gennc_get_spikes(gennc_sim *sim, const char *population, gennc_spike *spikes,
                              size_t first, size_t count);

// As `print` and `save` in a run block. Both also take "Pop.spikes".
gennc_status gennc_print(gennc_sim *sim, const char *name, FILE *stream);
gennc_status gennc_save(gennc_sim *sim, const char *name);

// Performs the model's run block, or what was left of it at the checkpoint just resumed.
gennc_status gennc_run(gennc_sim *sim);
// Likewise, but calls `step` in place of gennc_step. Any status other than GENNC_OK ends the block.
typedef gennc_status gennc_stepper(void *context, uint64_t steps);
gennc_status gennc_run_with(gennc_sim *sim, gennc_stepper *step, void *context);
// The generated program: reads the command line, performs the run block, returns the exit status.
int gennc_main(const gennc_model *model, int argc, char **argv);

#ifdef __cplusplus
}
#endif

#endif
