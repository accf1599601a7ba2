// The state of the runtime's core, and what its files offer each other.
#ifndef GENNC_CORE_H
#define GENNC_CORE_H

#include "budget.h"
#include "names.h"
#include "results.h"
#include "run_block.h"
#include "run_record.h"
#include "spikes.h"
#include "values.h"
#include "watch.h"

#include <gennc/ranks.h>

typedef struct {
    char *text;   // NULL if there was no memory for it
    bool located; // whether it starts with a place in the source
} gennc_message;

typedef struct {
    bool awaited;          // a host() array that is not yet supplied
    bool was_set;          // by the API or from a checkpoint
    bool holds_delays;     // some synapse group's `delay`
    int32_t next_in_group; // the next buffer with a value for each of the same synapses, or none
    int32_t next_history;  // a variable's first history, a history's next, or none
} gennc_buffer_notes;

typedef struct {
    int32_t first_buffer;
    uint64_t *place;    // of each edge in canonical order; NULL if they were given in that order
    gennc_rows fetched; // a snippet's rows or rewired ones, once they have been asked for
    uint64_t *slot;     // in padded rows, of each synapse in canonical order
    uint64_t rewirings; // that those two have seen
} gennc_group_notes;

struct gennc_core {
    gennc_message error;
    gennc_status halted; // why the simulation cannot step, and in words:
    gennc_message halt_reason;
    bool built;       // whether gennc_create succeeded
    bool outstanding; // whether the back end may still be at work
    uint32_t awaited_arrays;
    gennc_buffer_notes *buffers;
    gennc_group_notes *groups;
    gennc_names variables, recordings, update_groups;
    gennc_budget budget;
    gennc_watch watch;
    gennc_results results;
    gennc_recorder recorder;
    struct gennc_sample_log *sample_logs; // one for each sampling
    gennc_run_record run;
    const gennc_visit *visit; // NULL unless the run block is at a site
    gennc_place_in_run place;
    struct gennc_reader *reader; // of a checkpoint, while the network is built
};

// error.c

// "cannot VERB PATH: " and what errno says.
gennc_status gennc_fail_io(gennc_sim *sim, const char *verb, const char *path);
// Makes the failure just reported the answer to every later step.
gennc_status gennc_halt(gennc_sim *sim, gennc_status status);
gennc_status gennc_repeat_halt(gennc_sim *sim);
// Zeros, even for a count of 0; or NULL, with the message set.
void *gennc_allocate(gennc_sim *sim, uint64_t count, size_t size, const char *what);

// simulate.c

// Fails only if gennc_create did.
gennc_status gennc_check_built(gennc_sim *sim);
// Waits for the back end, if it has work, so that its buffers may be touched.
gennc_status gennc_settle(gennc_sim *sim);

// parameters.c

// Checks parameters that vary, and works out what is derived from them.
gennc_status gennc_derive(gennc_sim *sim, uint32_t update_group);
// As gennc_store. Values that fail a requirement are refused, and change nothing.
gennc_status gennc_store_parameter(gennc_sim *sim, uint32_t buffer_index, gennc_array from);

// samples.c

gennc_status gennc_start_sampling(gennc_sim *sim);
void gennc_free_samples(gennc_sim *sim);
// Steps, stopping wherever a recorded variable is due.
gennc_status gennc_step_and_sample(gennc_sim *sim, uint64_t steps);
// Fetches the samples that wait in the back end.
gennc_status gennc_collect_samples(gennc_sim *sim);
gennc_status gennc_flush_samples(gennc_sim *sim);
// Leaves out the samples that were due before the present tick.
void gennc_skip_samples(gennc_sim *sim);
gennc_log_view gennc_view_samples(const gennc_sim *sim, uint32_t index);
// Cuts the file back to its first samples, and goes on from there.
gennc_status gennc_continue_samples(gennc_sim *sim, uint32_t index, uint64_t count);

// checkpoint/checkpoint.c. These do nothing unless the options name a checkpoint, or resume a run.

// Before anything is built: checks the file against the model, and takes its seed.
gennc_status gennc_begin_restoring(gennc_sim *sim, const gennc_options *options);
// Before the back end prepares, so that it lays out the saved variables and rows.
gennc_status gennc_restore_network(gennc_sim *sim);
// Once the simulation could step: its clocks, all that is in flight, and its recordings.
gennc_status gennc_finish_restoring(gennc_sim *sim);
void gennc_close_checkpoint(gennc_sim *sim);

// bindings.c

gennc_status gennc_call_host(gennc_host host, int32_t call);

// synapses.c

// Sizes a dense group, or one with explicit edges. The back end sizes a snippet's.
gennc_status gennc_wire(gennc_sim *sim, uint32_t group);
// A copy of a snippet's rows, which the caller frees.
gennc_status gennc_fetch_rows(gennc_sim *sim, uint32_t group, gennc_rows *fetched);
// Part of `Syn.pre` or `Syn.post`, in canonical order.
gennc_status gennc_read_indices(gennc_sim *sim, const gennc_entry *entry, uint64_t first,
                                uint64_t count, uint32_t *indices);

// bitmasks.c
// Counts the synapses that the back end has set bits for.
gennc_status gennc_count_bits(gennc_sim *sim, uint32_t group);
gennc_status gennc_rows_of_bits(gennc_sim *sim, uint32_t group, gennc_rows rows);
// Sets the group's digest to that of those rows.
gennc_status gennc_digest_bits(gennc_sim *sim, uint32_t group);

// padding.c
// Gives each row of a group that will be rewired room to grow.
gennc_status gennc_pad_rows(gennc_sim *sim, uint32_t group);
// Brings its count, `fetched` and `slot` up to date.
gennc_status gennc_follow_rewiring(gennc_sim *sim, uint32_t group);

// delays.c

void gennc_size_rings(gennc_sim *sim);
// Grows a ring until it can hold input for `delay` steps from now.
gennc_status gennc_fit_ring(gennc_sim *sim, uint32_t ring, uint64_t delay);
// Checks the delays that the back end has made, and grows the rings to fit them.
gennc_status gennc_fit_initial_delays(gennc_sim *sim);
// Likewise for values that are about to be written to a buffer of delays.
gennc_status gennc_fit_new_delays(gennc_sim *sim, uint32_t buffer, const void *values,
                                  size_t count);

// histories.c

gennc_status gennc_fill_histories(gennc_sim *sim, uint32_t variable);

// access.c

gennc_info gennc_buffer_info(const gennc_sim *sim, uint32_t buffer_index);
// Writes the whole buffer from all of its values, or from one batch instance's.
gennc_status gennc_store(gennc_sim *sim, uint32_t buffer_index, gennc_array from);
// Likewise, from values in the buffer's own type and order.
gennc_status gennc_write_stored(gennc_sim *sim, uint32_t index, const void *values, size_t count);
// Gives an array or a ring `elements` zeros.
gennc_status gennc_resize(gennc_sim *sim, uint32_t buffer, uint64_t elements);

// load.c

// Takes over `values` as the first contents of an array.
void gennc_set_initial(gennc_sim *sim, uint32_t buffer, void *values, uint64_t count);
void gennc_mark_supplied(gennc_sim *sim, uint32_t buffer);
gennc_status gennc_load_arrays(gennc_sim *sim, const gennc_options *options);
gennc_status gennc_load_variables(gennc_sim *sim);

#endif
