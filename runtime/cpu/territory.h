// The split by neuron. A rank's territory is a range of each population, which its blocks share.
//
// It stores only the synapses onto its territory. It has room for every neuron's variables, but
// others' values are fetched only when something needs them. Anything else is the same on all
// ranks. Every function here that returns a status is collective.
#ifndef GENNC_CPU_TERRITORY_H
#define GENNC_CPU_TERRITORY_H

#include "engine.h"

#include <sys/param.h>

// It depends on the size alone, so an update finds like variables of two populations on one rank.
static inline cpu_reach cpu_territory_of(uint32_t neurons, uint32_t rank, uint32_t ranks) {
    const uint64_t grains = howmany((uint64_t)neurons, CPU_GRAIN);
    return (cpu_reach){(uint32_t)MIN(grains * rank / ranks * CPU_GRAIN, neurons),
                       (uint32_t)MIN(grains * (rank + 1) / ranks * CPU_GRAIN, neurons)};
}

// All of them, for one process.
static inline cpu_reach cpu_territory(const gennc_sim *sim, uint32_t neurons) {
    const gennc_ranks *peers = ((const cpu_engine *)sim->engine)->peers;
    return peers ? cpu_territory_of(neurons, peers->rank, peers->count) : (cpu_reach){0, neurons};
}

static inline cpu_reach cpu_own_targets(const gennc_sim *sim, uint32_t group) {
    const gennc_model *model = sim->model;
    return cpu_territory(sim, model->populations[model->synapses[group].target].size);
}

static inline uint32_t cpu_width(cpu_reach reach) {
    return reach.end - reach.begin;
}

// own_rows.c

// Where the rank's part of a row begins among the group's synapses on all ranks.
static inline uint64_t cpu_whole_place(const cpu_group *group, uint32_t row) {
    return group->whole_start ? group->whole_start[row] + group->skipped[row]
                              : group->rows.start[row];
}

// Of one batch instance, on this rank.
uint64_t cpu_stored_elements(const gennc_sim *sim, uint32_t index);
// Notes where whole rows start. The rank's parts of them are not yet known.
gennc_status cpu_note_whole_rows(gennc_sim *sim, uint32_t index, const uint64_t *start);
// Makes the snippet's rows to find the rank's parts of them, unless those are known.
gennc_status cpu_survey_rows(gennc_sim *sim, uint32_t group);
// The same for one whole row, once it has been done for those before it.
void cpu_find_own_part(const gennc_sim *sim, uint32_t index, uint32_t row, const uint32_t *post);
void cpu_copy_own_parts(const cpu_group *group, uint32_t first, uint32_t last, cpu_links whole,
                        cpu_links own);
// Learns where the parts of rows that the rank has belong.
gennc_status cpu_place_own_rows(gennc_sim *sim, uint32_t group);
gennc_status cpu_take_own_edges(gennc_sim *sim, uint32_t index);
// As cpu_make_rows, from the snippet.
bool cpu_make_own_rows(const gennc_sim *sim, uint32_t group, uint32_t first, uint32_t last,
                       cpu_links links);
// Once the buffers are made.
void cpu_number_synapses(const gennc_sim *sim);

// relay.c

typedef struct {
    const gennc_projection *projection;
    uint64_t room;    // for the rank's synapses, unless they are unusually many
    uint32_t turn;    // chunks that a rank makes at a time
    cpu_reach rows;   // that are at hand
    cpu_links *links; // [chunk][member] of those, whole
    cpu_scratch packet;
} cpu_relay;

gennc_status cpu_begin_relay(gennc_sim *sim, const gennc_projection *projection, cpu_relay *relay);
// Moves on to the next rows, and finds the rank's parts of them. They last until the next exchange.
gennc_status cpu_relay_rows(gennc_sim *sim, cpu_relay *relay);
// As cpu_make_rows, for the chunk that starts with row `first`.
void cpu_take_relayed(const gennc_sim *sim, const cpu_relay *relay, uint32_t member, uint32_t first,
                      cpu_links links);
void cpu_end_relay(cpu_relay *relay);

// gather.c: whole values for the back end's hooks.

// Whether the rank stores only a part of it.
bool cpu_is_divided(const gennc_sim *sim, uint32_t buffer);
// Each byte must be zero on all ranks but one, whose value they all get.
gennc_status cpu_merge(gennc_sim *sim, void *values, size_t bytes);
// The same where ranks may set bits of one byte.
gennc_status cpu_merge_bits(gennc_sim *sim, uint64_t *words, size_t count);
gennc_status cpu_agree_on_greatest(gennc_sim *sim, uint64_t *value);
gennc_status cpu_gather_divided(gennc_sim *sim, uint32_t index, uint64_t first, uint64_t count,
                                void *values);
void cpu_keep_own_part(const gennc_sim *sim, uint32_t index, const void *values);
// Whether each rank fills only its own places of it, and leaves the others zero.
bool cpu_holds_own_samples(const gennc_sim *sim, uint32_t buffer);
// Of a buffer that is divided, or lacks other ranks' values.
gennc_status cpu_gather_extremes(gennc_sim *sim, uint32_t index, double *least, double *greatest);
gennc_status cpu_gather_rows(gennc_sim *sim, uint32_t index, gennc_rows rows);

// exchange.c

// Runs of values with one for each neuron, `stride` bytes apart.
typedef struct {
    char *values;
    uint32_t neurons;
    size_t value_bytes, count, stride;
} cpu_stripes;

cpu_stripes cpu_stripes_of(const gennc_sim *sim, uint32_t index);
gennc_status cpu_plan_exchanges(gennc_sim *sim);
void cpu_free_exchanges(cpu_engine *engine);
// Gets the other ranks' values in `copies` sets of stripes, `spacing` bytes apart.
gennc_status cpu_fetch_stripes(gennc_sim *sim, cpu_stripes first, size_t copies, size_t spacing);
// Gets the other ranks' values of a buffer, if it has one for each neuron and they have changed.
gennc_status cpu_fetch_buffer(gennc_sim *sim, uint32_t index);
// Before a stint.
gennc_status cpu_fetch_for_routes(gennc_sim *sim);
// Between synapses and neurons: totals what routes have added up across their targets.
bool cpu_routes_add_across(const cpu_engine *engine);
gennc_status cpu_total_route_sums(gennc_sim *sim);
// After a stint that ended with `status`. All ranks return the earliest fault.
gennc_status cpu_exchange_stint(gennc_sim *sim, uint64_t steps, gennc_status status);
gennc_status cpu_fetch_for_pass(gennc_sim *sim, const gennc_pass *pass);
gennc_status cpu_total_pass(gennc_sim *sim, const gennc_pass *pass);

#endif
