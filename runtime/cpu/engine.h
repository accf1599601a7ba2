// The CPU back end.
//
// Every population is cut into as many slices as there are blocks, and block b is the b-th slice of
// each. A thread delivers to and updates only its own blocks or batch instances, so nothing needs
// an atomic, and a neuron's inputs are summed in the same order however the work is cut.
#ifndef GENNC_CPU_ENGINE_H
#define GENNC_CPU_ENGINE_H

#include "../profile.h"
#include "gennc/backend.h"
#include "gennc/cpu.h"
#include "gennc/ranks.h"
#include "tuner.h"

// Slices and tiles start at multiples of this, so random tiles and words of spike bits are whole.
enum { CPU_GRAIN = 64, CPU_LINE_WORDS = 16, CPU_CHUNK_ROWS = 16, CPU_MOST_STREAMS = 4 };

// A cohort is some batch instances that take each step together. A bit of a word stands for each.
enum { CPU_LARGEST_COHORT = 64 };

// Memory that is reused, and grows on demand.
typedef struct {
    void *bytes;
    size_t capacity;
} cpu_scratch;

typedef struct {
    uint32_t *slice; // where each block's neurons begin, and the last one's end
    // The same for all who fire: among ranks, the blocks lie between lower ranks and higher ones.
    uint32_t *senders;
    // [list][batch][slot][sender]: a count, and that many neurons. Tick k is in slot k & slot_mask.
    uint32_t *spikes;
    size_t slot_words, instance_words, list_words;
    uint32_t slot_mask;
} cpu_population;

// The synapses of a row that share a block and a dendritic delay.
typedef struct {
    uint32_t count, delay;
} cpu_segment;

typedef struct {
    gennc_stretch *items;
    size_t count, capacity;
} cpu_queue;

// A projection's rows lie one after another, each sorted by block. With one member and no delays to
// wait for, that is canonical order, and its variables' buffers are its storage. Otherwise it is
// woven: it has storage of its own, and buffers are only made as copies for the API.
typedef struct {
    bool is_woven, is_stale;
    uint64_t count; // of the synapses that it has room for
    // Its parts are the blocks, unless it has a cut of its own: where each part's targets begin.
    uint32_t part_count, *cut;
    uint64_t *offsets; // [pre][part], and the end
    void *targets;     // from the block's first neuron; if joined, from the start of its inputs
    const cpu_segment **segments; // [pre][block], if delivered when due
    cpu_segment **segment_chunks; // what those point into
    cpu_queue *queues;            // [block][batch][tick & queue_mask]
    uint32_t queue_mask;
} cpu_projection;

// An array that a delivery kernel reads along its stretches.
typedef struct {
    const char *values;
    size_t bytes, batch_stride;
} cpu_stream;

// A range of neurons, such as a row's targets, or of instances.
typedef struct {
    uint32_t begin, end;
} cpu_reach;

// The other ends of some synapses, and their places in the kernel if there is one.
typedef struct {
    uint32_t *other, *entry;
} cpu_links;

static inline cpu_links cpu_links_from(cpu_links links, ptrdiff_t first) {
    // The result may lie outside the arrays, to be indexed back into them.
    const uintptr_t bytes = (uintptr_t)first * sizeof(uint32_t);
    return (cpu_links){(uint32_t *)((uintptr_t)links.other + bytes),
                       links.entry ? (uint32_t *)((uintptr_t)links.entry + bytes) : NULL};
}

// What a step needs to know of a route, in one place.
typedef struct {
    const cpu_population *origin;
    const cpu_projection *layout;
    const gennc_columns *columns;
    const uint32_t *cut; // where each part's targets begin; NULL if joined
    const void *targets;
    const uint32_t *lengths; // of padded rows
    const cpu_reach *reach;  // of diagonal rows
    gennc_trigger trigger;
    gennc_storage storage;
    uint32_t group, list, delay, row_count, row_length, stream_count;
    uint32_t stride;   // between padded rows, or the number of diagonals
    uint64_t mean_row; // its synapses
    int32_t call;
    cpu_stream streams[CPU_MOST_STREAMS];
} cpu_route;

typedef struct {
    gennc_rows rows;       // `post` is NULL where rows are made again when needed
    uint64_t *whole_start; // of the rows, if `rows` has only this rank's parts of them
    uint32_t *skipped;     // synapses of each row that lower ranks have
    bool is_unsurveyed;    // only `whole_start` is known yet
    gennc_columns columns; // if some route goes along them
    bool has_stale_columns;
    cpu_reach *reach; // of diagonal rows
    uint32_t projection;
    uint32_t *variables, variable_count; // its per-synapse buffers
} cpu_group;

typedef struct {
    void *memory;
    void *woven;          // for the first member's variables
    uint32_t *input_slot; // for an input: where each block keeps its slice
    // What steps work on instead of `memory`, if anything: the same with a gap before each slice.
    char *spread;
    const uint32_t *slice;
    uint64_t copied_at; // the tick at which the two last agreed
    bool lacks_others;  // other ranks have changed their neurons' values
} cpu_buffer;

// Input that was worked out ahead of its tick, because the synapses were about to change.
typedef struct cpu_spill {
    uint64_t tick;
    void *inputs;
    struct cpu_spill *next;
} cpu_spill;

typedef struct {
    struct cpu_pool *pool;
    const gennc_ranks *peers; // NULL unless other ranks have some of the neurons
    struct cpu_exchanges *exchanges;
    struct cpu_backlog *backlogs; // one for each deferred route
    uint32_t backlog_count, steps_behind;
    cpu_buffer *buffers;
    cpu_population *populations;
    cpu_group *groups;
    cpu_projection *projections;
    cpu_route *routes;
    uint32_t route_count;

    unsigned cores;                    // that may be used
    bool threads_are_fixed;            // by the caller
    bool by_batch;                     // whether threads share out batch instances, not blocks
    const gennc_update_group *in_step; // `after_step`, if each instance runs it for itself
    bool is_serial;                    // whether a step prints or writes arrays
    bool is_split;                     // whether all synapses must finish before any neuron starts
    uint64_t made_capacity; // synapses that are made at once; 0 if no route makes its rows
    uint32_t *workshops;    // where each thread makes them
    uint32_t block_count, sender_count;
    uint32_t cohort; // instances in one
    uint32_t window; // steps within which no spike reaches another neuron
    double step_cost;

    void *inputs; // [block][batch][input_stride]
    size_t input_stride, scalar_bytes;
    cpu_spill *spills;
    bool has_stale_rows;
    gennc_arg *args; // [block][binding]

    uint64_t **recorded; // for each recording, bits that wait for gennc_record_spikes
    uint64_t record_capacity, record_count; // in steps
    gennc_arg *partials;                    // of the pass in progress
    cpu_scratch *scratch;                   // one for each core

    bool has_failed;
    gennc_fault fault; // the earliest; without a site, memory ran out
    uint64_t fault_order;

    _Alignas(64) cpu_tuner tuner; // it changes in every step, and so has lines of its own
} cpu_engine;

// One of the shares into which a task is cut.
typedef struct {
    gennc_sim *sim;
    cpu_engine *engine;
    unsigned index, count;
} cpu_share;

// Each list starts a cache line, since another thread writes the next one.
static inline size_t cpu_list_offset(const cpu_population *population, uint32_t sender) {
    return (((size_t)population->senders[sender] + CPU_LINE_WORDS - 1) / CPU_LINE_WORDS + sender) *
           CPU_LINE_WORDS;
}

static inline uint32_t cpu_sender_of(const cpu_engine *engine, uint32_t block) {
    return block + (engine->peers != NULL);
}

static inline uint32_t *cpu_spike_list(const cpu_population *population, uint32_t list,
                                       uint32_t batch, uint64_t tick, uint32_t sender) {
    return population->spikes + list * population->list_words + batch * population->instance_words +
           (tick & population->slot_mask) * population->slot_words +
           cpu_list_offset(population, sender);
}

// The runtime is built for any x86-64, where __builtin_prefetch would only ask to read.
static inline void cpu_fetch_to_write(const void *line) {
#ifdef __x86_64__
    __asm__("prefetchw %0" : : "m"(*(const char *)line));
#else
    __builtin_prefetch(line, 1);
#endif
}

// memory.c: zeroed, aligned, and with slack for vector loads.
void *cpu_allocate(size_t count, size_t size, bool is_dense);
void cpu_free(void *memory);
// NULL if memory runs out. The contents are lost when it grows.
void *cpu_reserve(cpu_scratch *scratch, size_t bytes);
// The share's own scratch memory; NULL, with a failure noted, if memory runs out.
void *cpu_scratch_for(const cpu_share *share, size_t bytes);
#define CPU_NEW(sim, pointer, count, what)                                                         \
    do {                                                                                           \
        (pointer) = cpu_allocate(count, sizeof *(pointer), true);                                  \
        if (!(pointer)) return gennc_out_of_memory(sim, (count) * sizeof *(pointer), what);        \
    } while (0)

// What a core does in a cycle, roughly, in the units of a kernel's cost.
#define CPU_OPERATIONS_PER_CYCLE 8.0

// threads.c
typedef void cpu_task(const cpu_share *share, void *context);
gennc_status cpu_make_pool(gennc_sim *sim);
void cpu_free_pool(struct cpu_pool *pool);
// Runs each of `shares` shares of a task, on as many threads, then reports any failure that they
// noted.
gennc_status cpu_parallel(gennc_sim *sim, unsigned shares, cpu_task *task, void *context);
// Of several failures, the one of least `order` is reported.
void cpu_note_failure(cpu_engine *engine, gennc_fault fault, uint64_t order);
// The share's part of `count` items.
static inline uint64_t cpu_share_begin(const cpu_share *share, uint64_t count) {
    return share->index == 0 ? 0 : count * share->index / share->count;
}
static inline uint64_t cpu_share_end(const cpu_share *share, uint64_t count) {
    return share->index + 1 == share->count ? count : count * (share->index + 1) / share->count;
}
// How many threads pay for work that takes this many cycles between two waits.
unsigned cpu_threads_for(const cpu_engine *engine, double cycles);

// arguments.c
void cpu_bind_arguments(gennc_sim *sim);
// One batch instance's part of a block, in memory that is laid out like engine->inputs.
void *cpu_block_inputs(const gennc_sim *sim, void *inputs, uint32_t block, uint32_t batch);
// Each of these is false after a fault.
bool cpu_call_pass(const gennc_sim *sim, int32_t call, gennc_work *work);
bool cpu_call_init(const gennc_sim *sim, int32_t call, gennc_work *work);
bool cpu_call_snippet(const gennc_sim *sim, uint32_t group, gennc_work work);
bool cpu_note_step_fault(const gennc_sim *sim, uint32_t block, gennc_work *work);

static inline bool cpu_call_with(const gennc_model *model, int32_t index, const gennc_arg *args,
                                 gennc_work *work) {
    const gennc_call *call = &model->calls[index];
    gennc_kernel *const *kernels = call->in_init_code ? model->init_code : model->step_code;
    GENNC_PROFILE_AS(GENNC_IN_CALL + (uint32_t)index, kernels[call->kernel](args, work));
    return !work->fault.site;
}

static inline bool cpu_call_in_block(const gennc_sim *sim, int32_t call, uint32_t block,
                                     gennc_work *work) {
    const gennc_model *model = sim->model;
    const gennc_arg *args = ((const cpu_engine *)sim->engine)->args;
    args += (size_t)block * model->binding_count + model->calls[call].first_binding;
    return cpu_call_with(model, call, args, work);
}

static inline bool cpu_call_step(const gennc_sim *sim, int32_t call, uint32_t block,
                                 gennc_work *work) {
    return cpu_call_in_block(sim, call, block, work) || cpu_note_step_fault(sim, block, work);
}

// partition.c
gennc_status cpu_partition(gennc_sim *sim);
// Whether whole batch instances keep so many threads evenly busy.
bool cpu_shares_batch(const gennc_sim *sim, unsigned threads);
// NULL if memory runs out.
void *cpu_allocate_inputs(const gennc_sim *sim);

// spread.c
enum { CPU_GAP_BYTES = 2048 };
gennc_status cpu_spread_variables(gennc_sim *sim);
// Before a buffer's `memory` is read, and after it is written.
void cpu_gather_spread(const gennc_sim *sim, uint32_t index);
void cpu_renew_spread(const gennc_sim *sim, uint32_t index);

// Where neuron 0 would be, for the block.
static inline char *cpu_spread_address(const cpu_buffer *buffer, uint32_t block) {
    return buffer->spread + (size_t)block * CPU_GAP_BYTES;
}

// rows.c
gennc_status cpu_count_rows(gennc_sim *sim, uint32_t group);
// Fails if a sample of a snippet's rows, or columns, shows that they cannot fit in memory.
gennc_status cpu_forecast_rows(gennc_sim *sim, uint32_t group, uint32_t line_count);
// Makes up to CPU_CHUNK_ROWS rows, one after another in `links`. Each is false after a fault.
bool cpu_make_listed_rows(const gennc_sim *sim, uint32_t group, const uint32_t *rows,
                          uint32_t count, cpu_links links);
bool cpu_make_rows(const gennc_sim *sim, uint32_t group, uint32_t first, uint32_t last,
                   cpu_links links);
// From the snippet, which makes rows as long as `start` says.
bool cpu_make_lines(const gennc_sim *sim, uint32_t group, const uint64_t *start, uint32_t first,
                    uint32_t last, cpu_links links);
// As cpu_make_rows, into the share's scratch memory. Dense rows need none.
bool cpu_borrow_rows(const cpu_share *share, uint32_t group, uint32_t first, uint32_t last,
                     cpu_links *links);
gennc_status cpu_read_rows(gennc_sim *sim, uint32_t group, gennc_rows rows);
gennc_status cpu_find_reach(gennc_sim *sim, uint32_t group);
uint32_t cpu_row_count(const gennc_sim *sim, uint32_t group);
uint32_t cpu_chunk_count(uint32_t rows);
uint32_t cpu_chunk_end(uint32_t first, uint32_t rows);

// columns.c
gennc_status cpu_index_columns(gennc_sim *sim, uint32_t group);
void cpu_free_columns(gennc_columns *columns);

// initialise.c
// Makes the buffer, if that has not happened yet, with its constant or its initialiser's values.
// Otherwise, brings it up to date.
gennc_status cpu_make_buffer(gennc_sim *sim, uint32_t buffer_index);
// The same values for some rows of one batch instance. False after a fault.
bool cpu_initialise_rows(const gennc_sim *sim, uint32_t buffer, uint32_t first, uint32_t last,
                         cpu_links links, void *values);

// weave.c
gennc_status cpu_lay_out(gennc_sim *sim, uint32_t projection_index);
void cpu_free_layout(gennc_sim *sim, uint32_t projection_index);

// routes.c
cpu_route cpu_route_of(const gennc_sim *sim, const gennc_route *plan);
// What any walk along a group's whole rows needs.
cpu_route cpu_rows_of(const gennc_sim *sim, uint32_t group);
// Once the arguments are bound.
void cpu_list_routes(gennc_sim *sim);

// The first of a route's parts that a block delivers; the others are block_count apart.
static inline uint32_t cpu_first_part(const cpu_engine *engine, const cpu_route *route,
                                      uint32_t block, uint32_t batch) {
    return route->layout->cut ? (block + route->group + batch) % engine->block_count : block;
}

static inline void cpu_aim_at_part(gennc_work *work, const cpu_route *route, uint32_t part) {
    work->targets = route->targets;
    work->columns = route->columns;
    work->row_length = route->row_length;
    work->part = part;
    work->first_post = route->cut ? route->cut[part] : 0;
    work->post_count = route->cut ? route->cut[part + 1] - route->cut[part] : 0;
}

// Before the first spike could arrive, this wraps round to a slot that is still empty.
static inline const uint32_t *cpu_arrivals(const cpu_route *route, uint32_t batch, uint64_t tick,
                                           uint32_t sender) {
    return cpu_spike_list(route->origin, route->list, batch, tick - 1 - route->delay, sender);
}

// procedural.c
// Delivers along the rows that must first be made, for one batch instance and all blocks. With one
// thread it runs within a task, and notes its failure; with more it runs tasks of its own.
gennc_status cpu_deliver_made(const cpu_share *share, unsigned threads, const gennc_work *work);

// deliver.c
size_t cpu_queue_count(const gennc_sim *sim, const cpu_projection *layout);
// Adds to a block's inputs all that is due to a cohort in work->tick. False after a failure.
bool cpu_deliver(const gennc_sim *sim, uint32_t block, gennc_work *work);

// Works out what waits in a projection's queues, and empties them.
gennc_status cpu_spill_queues(gennc_sim *sim, uint32_t projection_index);
void cpu_drop_spills(cpu_engine *engine, uint64_t before_tick);
// NULL or false if memory runs out.
cpu_spill *cpu_spill_for(gennc_sim *sim, uint64_t tick);
bool cpu_grow_queue(cpu_queue *queue);
bool cpu_has_queued(const gennc_sim *sim, const cpu_projection *layout, uint64_t tick);
// Has kernels add to `inputs`, until the arguments are bound again.
void cpu_divert_inputs(gennc_sim *sim, void *inputs);
// Delivers what is queued for a later tick, and leaves it queued.
void cpu_foresee(const gennc_sim *sim, const cpu_route *route, uint64_t tick);

// in_flight.c and digests.c: the back end's hooks, and its `read` and `write` for a GENNC_INPUT.
gennc_status cpu_read_input(gennc_sim *sim, uint32_t index, uint64_t first, uint64_t count,
                            void *values);
gennc_status cpu_write_input(gennc_sim *sim, uint32_t index, const void *values);
gennc_status cpu_list_in_flight(gennc_sim *sim, gennc_parcel_visitor *visit, void *context);
gennc_status cpu_put_in_flight(gennc_sim *sim, const gennc_parcel *parcel);
gennc_status cpu_digest_rows(gennc_sim *sim, uint32_t group);

// backlog.c
enum { CPU_MOST_BEHIND = 16 };
gennc_status cpu_make_backlogs(gennc_sim *sim);
void cpu_bind_backlogs(gennc_sim *sim);
void cpu_free_backlogs(cpu_engine *engine);
// Keeps what deferred routes would read of a block's neurons in work->tick.
void cpu_log_step(const gennc_sim *sim, uint32_t block, const gennc_work *work);
// Takes an instance through a log that has become full, `done` steps after the clock.
void cpu_catch_up_instance(const gennc_sim *sim, uint32_t batch, uint64_t done);
gennc_status cpu_catch_up(gennc_sim *sim);

// step.c
gennc_status cpu_step(gennc_sim *sim, uint64_t steps);

// record.c
gennc_status cpu_make_recorders(gennc_sim *sim);
// Some instances' spikes in some steps of one window, which are counted from the clock.
void cpu_record(const gennc_sim *sim, cpu_reach instances, uint64_t first, uint64_t last);
gennc_status cpu_hand_over_spikes(gennc_sim *sim);

// flat_pass.c and row_pass.c. `clock` has the times that kernels read.
gennc_status cpu_prepare_flat_passes(gennc_sim *sim);
gennc_status cpu_flat_pass(gennc_sim *sim, const gennc_pass *pass, gennc_work clock);
gennc_status cpu_row_pass(gennc_sim *sim, const gennc_pass *pass, gennc_work clock);
// The same on this thread, for the work's instances alone. False after a failure.
bool cpu_flat_instances(const cpu_share *share, const gennc_pass *pass, gennc_work *work);
bool cpu_row_instances(const cpu_share *share, const gennc_pass *pass, const gennc_work *work);
double cpu_flat_pass_cycles(const gennc_sim *sim, const gennc_pass *pass);
double cpu_row_pass_cycles(const gennc_sim *sim, const gennc_pass *pass);

// update.c
// Takes the work's instances through fused passes. False after a failure.
bool cpu_run_fused(const cpu_share *share, const gennc_pass *pass, const gennc_pass *end,
                   gennc_work *work);
double cpu_fused_cycles(const gennc_sim *sim, const gennc_pass *pass, const gennc_pass *end);
gennc_status cpu_update(gennc_sim *sim, uint32_t group_index);

#endif
