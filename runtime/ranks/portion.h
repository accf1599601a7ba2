// The split by batch. It is a back end that wraps another, and runs that on a copy of the model's
// tables which has only this rank's instances. So neither the core nor the wrapped back end can
// tell the simulation from one in a single process.
#ifndef GENNC_PORTION_H
#define GENNC_PORTION_H

#include "../core.h"

typedef struct {
    uint32_t first, count;
} instance_range;

typedef struct {
    gennc_portion portion; // first, so that the rest can be found
    const gennc_model *given;
    gennc_model whole_model, own_model;
    gennc_backend backend;
    gennc_buffer *buffers;
    gennc_update_group *update_groups;
    gennc_pass *passes;
    gennc_sim part; // what the wrapped back end works on

    // Spikes wait, as each recording's [step][instance][word], until the ranks merge them.
    uint64_t **spikes, *merged;
    uint64_t capacity, held_steps;
    uint64_t first_step, first_tick;

    FILE *output; // what batched code has printed, if any does
    char *text;
    size_t text_length;
} batch_split;

// Makes a call on the wrapped back end.
#define ON_PART(sim, hook, ...)                                                                    \
    leave_part(sim, split_of(sim)->given->backend->hook(enter_part(sim), ##__VA_ARGS__))

static inline batch_split *split_of(const gennc_sim *sim) {
    return sim->engine;
}

// After a fault the ranks' own clocks have stopped in different places.
static inline gennc_sim *enter_part(gennc_sim *sim) {
    batch_split *split = split_of(sim);
    const gennc_sim was = split->part;
    split->part = *sim;
    split->part.model = &split->own_model;
    split->part.engine = was.engine;
    split->part.ranks = NULL;
    split->part.portion = &split->portion;
    if (sim->core->halted) {
        split->part.step = was.step;
        split->part.tick = was.tick;
    }
    return &split->part;
}

static inline gennc_status leave_part(gennc_sim *sim, gennc_status status) {
    sim->threads = split_of(sim)->part.threads;
    if (!sim->core->halted) sim->sound_steps = split_of(sim)->part.sound_steps;
    return status;
}

// The instances that a rank answers for. The first ranks have one more than the others.
static inline instance_range instances_of(const gennc_sim *sim, uint32_t rank) {
    const uint32_t each = sim->model->batch_size / sim->ranks->count,
                   spare = sim->model->batch_size % sim->ranks->count;
    return (instance_range){rank * each + (rank < spare ? rank : spare), each + (rank < spare)};
}

static inline instance_range own_instances(const gennc_sim *sim) {
    return instances_of(sim, sim->ranks->rank);
}

// portion.c
gennc_status gennc_split_batch(gennc_sim *sim);

// whole_values.c: the back end's hooks.
gennc_status batch_read(gennc_sim *sim, uint32_t index, uint64_t first, uint64_t count,
                        void *values);
gennc_status batch_write(gennc_sim *sim, uint32_t index, const void *values);
gennc_status batch_extremes(gennc_sim *sim, uint32_t index, double *least, double *greatest);
gennc_status batch_digest_rows(gennc_sim *sim, uint32_t group);
gennc_status batch_list_in_flight(gennc_sim *sim, gennc_parcel_visitor *visit, void *context);
gennc_status batch_put_in_flight(gennc_sim *sim, const gennc_parcel *parcel);

// stepping.c
gennc_status batch_prepare_stepping(gennc_sim *sim);
void batch_free_stepping(batch_split *split);
gennc_status batch_step(gennc_sim *sim, uint64_t steps);
gennc_status batch_update(gennc_sim *sim, uint32_t group);
gennc_status batch_finish(gennc_sim *sim);

#endif
