// What the runtime's core and a back end know of each other. Not a public interface.
#ifndef GENNC_BACKEND_H
#define GENNC_BACKEND_H

#include "model.h"

// Sparse synapses in canonical order: by presynaptic neuron, then stably by postsynaptic neuron.
typedef struct {
    uint64_t *start; // of each row, and the end of the last
    uint32_t *post;
    uint32_t *entry; // of the kernel, if there is one; only back ends keep these
} gennc_rows;

// A sum of terms from gennc_digest_of, which may be added in any order.
typedef struct {
    uint64_t sum;
    bool is_known;
} gennc_digest;

typedef struct {
    uint64_t elements;   // of one batch instance, as of now
    void *initial;       // an array's first contents, or NULL for zeros; kept only during create
    gennc_digest digest; // of the values that it was built with
} gennc_buffer_state;

typedef struct {
    uint64_t count; // for a snippet, both are set by the back end
    uint32_t longest_row;
    gennc_rows edges;    // for GENNC_EDGES
    gennc_digest digest; // of its rows
} gennc_synapse_state;

struct gennc_sim {
    const gennc_model *model;
    uint64_t seed;
    unsigned threads;       // as asked for; create replaces it with the number in use
    uint64_t step;          // the clock, in steps
    uint64_t tick;          // steps ever taken
    uint64_t *update_ticks; // calls so far of each update group
    uint64_t sound_steps;   // that were completed before a fault
    gennc_buffer_state *buffers;
    gennc_synapse_state *synapses;
    void *engine;                  // the back end's own
    struct gennc_core *core;       // the core's own
    struct gennc_ranks *ranks;     // NULL for one process
    struct gennc_portion *portion; // if these are one rank's instances of a larger batch
};

// Spikes are bits, [batch][word], and input is [batch][neuron].
typedef enum {
    GENNC_FIRED,    // into `list` of population `owner`, `ticks` ago
    GENNC_ARRIVED,  // at projection `owner`, `ticks` ago, and some synapses are still to deliver
    GENNC_DUE,      // at the input of synapse group `owner`, `ticks` from now
    GENNC_FORESEEN, // likewise, from what has ARRIVED; it is never put back as such
} gennc_parcel_kind;

// What is on its way in one tick, and is in no buffer.
typedef struct {
    gennc_parcel_kind kind;
    uint32_t owner, list, ticks;
    const void *values;
} gennc_parcel;
typedef void gennc_parcel_visitor(void *context, const gennc_parcel *parcel);

// Buffers cross this interface flat, as [batch][element], with sparse synapses in canonical order
// until they are padded.
struct gennc_backend {
    const char *name;
    // Allocates every buffer, copies in the arrays, makes the synapses (calling
    // gennc_set_synapse_count for each snippet's) and applies GENNC_FROM_CONSTANT and
    // GENNC_FROM_KERNEL. The core then writes the variables that come from lists and files.
    gennc_status (*create)(gennc_sim *sim);
    // Once the variables have their values, and rewired rows their padding: gets ready to step.
    gennc_status (*prepare)(gennc_sim *sim);
    // Also after a create that failed or never ran.
    void (*destroy)(gennc_sim *sim);
    // Both advance the clocks in `sim`, and may return before the work is done.
    gennc_status (*step)(gennc_sim *sim, uint64_t steps);
    gennc_status (*update)(gennc_sim *sim, uint32_t group);
    // Waits for all work, reports its fault if any, and hands over the spikes still held.
    // The core calls it between a step or update and any call below, or a change of the clock.
    gennc_status (*finish)(gennc_sim *sim);
    gennc_status (*read)(gennc_sim *sim, uint32_t buffer, uint64_t first, uint64_t count,
                         void *values);
    gennc_status (*write)(gennc_sim *sim, uint32_t buffer, const void *values);
    // Gives a buffer room for the elements now in sim->buffers, all zero.
    gennc_status (*resize)(gennc_sim *sim, uint32_t buffer);
    // Fills the caller's arrays, for a group made by a snippet.
    gennc_status (*read_rows)(gennc_sim *sim, uint32_t group, gennc_rows rows);
    // The least and the greatest value of a buffer that is not empty.
    gennc_status (*extremes)(gennc_sim *sim, uint32_t buffer, double *least, double *greatest);
    // The free bytes of the device that holds the buffers; NULL if the host does. Before create.
    gennc_status (*device_room)(gennc_sim *sim, uint64_t *bytes);

    // For checkpoints. Listing changes nothing. Parcels are put back before the first step, the
    // earliest spikes first. All but GENNC_FIRED are only for delivery when due.
    gennc_status (*list_in_flight)(gennc_sim *sim, gennc_parcel_visitor *visit, void *context);
    gennc_status (*put_in_flight)(gennc_sim *sim, const gennc_parcel *parcel);
    // Sets the digest of a group's rows, which are neither dense, bits nor padded, and those of any
    // of its variables that `read` would first have to make.
    gennc_status (*digest_rows)(gennc_sim *sim, uint32_t group);
};

// Each sets the message and returns the status to pass on.
gennc_status gennc_fail(gennc_sim *sim, gennc_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
gennc_status gennc_fail_at(gennc_sim *sim, gennc_site site, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
gennc_status gennc_fail_with(gennc_sim *sim, const gennc_fault *fault);
gennc_status gennc_out_of_memory(gennc_sim *sim, uint64_t bytes, const char *what);

#define GENNC_TRY(call)                                                                            \
    do {                                                                                           \
        const gennc_status status_ = (call);                                                       \
        if (status_ != GENNC_OK) return status_;                                                   \
    } while (0)

// On a clock that never goes back.
double gennc_seconds_now(void);

size_t gennc_type_bytes(gennc_type type);
double gennc_as_double(gennc_type type, const void *values, uint64_t index);

// The finaliser of SplitMix64: a bijection in which each bit affects every other.
static inline uint64_t gennc_mix(uint64_t x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

static inline uint64_t gennc_digest_of(uint64_t index, uint64_t bits) {
    return gennc_mix(bits + (index + 1) * 0x9e3779b97f4a7c15);
}

// Of values whose indices start at `first`.
uint64_t gennc_digest_values(gennc_type type, const void *values, uint64_t first, uint64_t count);
// `post` starts with row `first`.
uint64_t gennc_digest_rows(const uint64_t *start, uint32_t first, uint32_t last,
                           const uint32_t *post);

// Adds reals. A sum that is zero takes the value's own bits.
void gennc_add_input(gennc_type type, void *sums, const void *values, uint64_t count);
// Moves on to the next list and tick that a route has yet to read, starting from a parcel of zeros.
bool gennc_next_fired(const gennc_model *model, gennc_parcel *parcel);

// The least and the greatest of some values, or NaN if there is one among them.
void gennc_find_extremes_of(gennc_type type, const void *values, uint64_t count, double *least,
                            double *greatest);

// Turns the lengths of rows, each stored one place on, into their starts. Returns the longest.
uint64_t gennc_accumulate_rows(uint64_t *start, uint32_t rows);

// Records a snippet's synapses and sizes the group's buffers. Fails if a row is longer than
// max_connections.
gennc_status gennc_set_synapse_count(gennc_sim *sim, uint32_t group, uint64_t count,
                                     uint32_t longest_row);

// Whether the model would fit in memory if the group had that many synapses.
bool gennc_synapses_fit(const gennc_sim *sim, uint32_t group, double count);
// Takes it to have that many, and fails unless the model fits.
gennc_status gennc_expect_synapses(gennc_sim *sim, uint32_t group, double count);

static inline bool gennc_is_bits(const gennc_buffer *buffer) {
    return buffer->extent == GENNC_ARRAY && buffer->owner != GENNC_NONE;
}

// The first of a route's synapse groups.
static inline uint32_t gennc_route_group(const gennc_model *model, const gennc_route *route) {
    return model->projections[route->projection].members[0];
}

// The population whose firing sets a route off; if none does, its source.
static inline uint32_t gennc_route_origin(const gennc_model *model, const gennc_route *route) {
    const gennc_synapses *group = &model->synapses[gennc_route_group(model, route)];
    return route->trigger == GENNC_ON_POST ? group->target : group->source;
}

static inline bool gennc_route_can_run(const gennc_model *model, const gennc_route *route) {
    return route->trigger == GENNC_ON_EVERY_STEP ||
           route->list < model->populations[gennc_route_origin(model, route)].lists;
}

// Keeps one synapse of each pair, in sorted rows.
void gennc_drop_repeats(gennc_rows rows, uint32_t row_count);
uint32_t gennc_longest_row(const uint64_t *start, uint32_t row_count);

// From one padded row to the next; otherwise what id_syn counts by.
static inline uint32_t gennc_row_stride(const gennc_sim *sim, uint32_t group) {
    const uint32_t given = sim->model->synapses[group].max_connections;
    return given ? given : sim->synapses[group].longest_row;
}

// How many synapses a step should be ready for.
static inline uint64_t gennc_likely_synapses(const gennc_sim *sim, uint32_t group) {
    const gennc_synapses *synapses = &sim->model->synapses[group];
    const uint64_t room = synapses->storage == GENNC_ROWS_PADDED
                              ? (uint64_t)sim->model->populations[synapses->source].size *
                                    gennc_row_stride(sim, group)
                              : 0;
    return sim->synapses[group].count > room / 2 ? sim->synapses[group].count : (room + 1) / 2;
}

// Runs a host_update block on copies of its buffers, and writes back what it changes.
gennc_status gennc_update_on_host(gennc_sim *sim, int32_t call, uint64_t step, uint64_t tick);

// Fails unless dendritic delays from `least` to `greatest` are legal for the group.
gennc_status gennc_check_delays(gennc_sim *sim, uint32_t group, double least, double greatest);

// The value of any binding but an address. A stride is that of the flat layout.
gennc_arg gennc_bound_value(const gennc_sim *sim, const gennc_binding *binding);

static inline uint64_t gennc_pass_elements(const gennc_sim *sim, const gennc_pass *pass) {
    return pass->elements > 0 ? pass->elements : sim->synapses[pass->group].count;
}

// Back ends hand over spikes as bits: a row of words for each step and, within it, batch instance.
static inline uint64_t gennc_spike_words(uint32_t neurons) {
    return ((uint64_t)neurons + 63) / 64;
}
static inline uint64_t gennc_step_words(const gennc_model *model, uint32_t recording) {
    return model->batch_size *
           gennc_spike_words(model->populations[model->recordings[recording].population].size);
}

static inline void gennc_set_spike_bits(uint64_t *bits, const uint32_t *neurons, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        bits[neurons[i] / 64] |= UINT64_C(1) << neurons[i] % 64;
}

// Lists the neurons from `begin` to `end` whose bits are set, and returns their number.
uint32_t gennc_list_spike_bits(const uint64_t *bits, uint32_t begin, uint32_t end,
                               uint32_t *neurons);

gennc_status gennc_record_spikes(gennc_sim *sim, uint32_t recording, uint64_t first_step,
                                 uint64_t steps, const uint64_t *bits);

#endif
