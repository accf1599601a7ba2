// The tables in which generated code describes a model to the runtime. Not a public interface.
#ifndef GENNC_MODEL_H
#define GENNC_MODEL_H

#include "../gennc.h"
#include "kernel.h"

// Tables refer to each other by index.
enum { GENNC_NONE = -1 };

// A place in the GDL source, ready to print.
typedef struct {
    const char *location; // "file:line:column"
    const char *excerpt;  // the line and its caret, each ending in a newline
} gennc_site;

typedef struct {
    gennc_site site;
    const char *message; // {0} and {1} stand for the values of the gennc_fault
} gennc_fault_site;

typedef enum {
    GENNC_FROM_ZEROS,
    GENNC_FROM_CONSTANT, // values[0] everywhere
    GENNC_FROM_LIST,     // `count` values of the buffer's type
    GENNC_FROM_FILE,     // `path`
    GENNC_FROM_KERNEL,   // `call` fills one batch instance, which is repeated
    GENNC_FROM_HOST,     // an array that is empty until the API supplies it
} gennc_origin;

// Where the first values of a buffer, or one side of explicit edges, come from.
typedef struct {
    gennc_origin origin;
    const void *values;
    uint64_t count;
    const char *path;
    int32_t call;
    gennc_site site; // for errors in a list or a file
} gennc_source;

// What one batch instance of a buffer holds.
typedef enum {
    GENNC_PER_INSTANCE, // one value
    GENNC_PER_NEURON,   // `elements` values
    GENNC_PER_SYNAPSE,  // a value for each synapse of group `owner`: [pre][post], or sparse
    GENNC_PER_ENTRY,    // `elements` values, of the kernel of group `owner`
    GENNC_SLOTS,        // `elements` values that only kernels can tell apart
    GENNC_ARRAY,        // any number of values; `elements` to begin with
    GENNC_INPUT,        // `elements` sums of arriving input, one for each neuron of `owner`
    GENNC_DELAY_RING,   // [slot][neuron of `owner`]: input for tick k waits in slot k mod slots
    GENNC_HISTORY,      // [slot][neuron]: earlier values of buffer `owner`
} gennc_extent;

typedef struct {
    const char *name; // "Pop.V"
    bool hidden;      // the compiler's own, and unknown to the API
    gennc_type type;
    gennc_extent extent;
    int32_t owner;
    uint32_t batches;  // 1 without a batch axis
    uint64_t elements; // 0 where only the runtime can tell
    gennc_source source;
    bool is_frozen; // an array that must not change once the network is built
    bool is_parameter;
    uint32_t derivation; // of a parameter: the update group that must follow each change
    bool is_watched;     // for NaN
    uint32_t slots;      // of a history, each with a value for every neuron, even if they share one
} gennc_buffer;

typedef enum {
    GENNC_BIND_CONSTANT,   // `value`
    GENNC_BIND_ADDRESS,    // of buffer `index`
    GENNC_BIND_STRIDE,     // elements from one batch instance of buffer `index` to the next
    GENNC_BIND_LENGTH,     // elements of array `index`
    GENNC_BIND_RING_MASK,  // slots of ring `index`, a power of two, less one
    GENNC_BIND_ROW_STRIDE, // max_connections of synapse group `index`, or else its longest row
    GENNC_BIND_KEY,        // the random key for the seed and the stream whose hash is `value`
} gennc_binding_kind;

typedef struct {
    gennc_binding_kind kind;
    int32_t index;
    gennc_arg value;
    bool is_written; // through an address
} gennc_binding;

// A kernel together with one group's arguments.
typedef struct {
    uint32_t kernel; // into the back end's table, or into host_kernels
    uint32_t first_binding, binding_count;
    bool serial; // it prints or writes arrays, so its elements must go one after another
    bool in_init_code;
    const char *name, *kernel_name; // for a profile
} gennc_call;

typedef struct {
    const char *name;
    uint32_t size;
    int32_t call;   // one time step; none if a step does nothing
    uint32_t cost;  // rough operations for a neuron in a step
    uint32_t lists; // of the neurons that fire in a step: first its spikes, then any events
    bool is_fused;  // GPU: with `after_step`
} gennc_population;

typedef enum { GENNC_DENSE, GENNC_BY_ROW, GENNC_BY_COLUMN, GENNC_EDGES } gennc_wiring;

// How a group's rows are kept.
typedef enum {
    GENNC_ROWS_DENSE,
    GENNC_ROWS_BITS,     // in the array `bits`, each row starting a 32-bit word
    GENNC_ROWS_SPARSE,   // in canonical order
    GENNC_ROWS_PADDED,   // in the buffers `posts` and `row_lengths`, a fixed stride apart and
                         // unsorted
    GENNC_ROWS_MADE,     // `build` makes each as it is needed
    GENNC_ROWS_DIAGONAL, // kernels work them out from `diagonals` elements
} gennc_storage;

typedef struct {
    const char *name;
    gennc_site site;
    uint32_t source, target; // populations
    gennc_wiring wiring;
    int32_t host_init;                // a call, or none
    int32_t build;                    // the call that makes a row or a column
    gennc_source edge_pre, edge_post; // lists hold uint32_t
    uint32_t max_connections;         // 0 if not given
    int32_t input;                    // the GENNC_INPUT buffer that it feeds
    int32_t ring;                     // its GENNC_DELAY_RING, or none
    int32_t delay;                    // the buffer of its stored dendritic delays, or none
    uint32_t delay_limit;             // delays are below this; 0 if stored values decide

    gennc_storage storage;
    uint32_t bits, posts, row_lengths, diagonals;
    uint32_t has_changed; // a buffer: whether the last pass over padded rows rewired any
    bool drops_repeats;   // of one pair
    bool has_columns;     // that some route goes along
    int32_t rebuild;      // GPU: `build`, in the code of a step
    uint32_t part_size;   // CPU: targets in each part, or 0 if parts are the engine's blocks
    uint32_t spike_count; // a buffer, if some pass counts the source's spikes
    const uint32_t *kernel_size;
    uint32_t kernel_rank;
    double expected; // roughly how many synapses it has, or 0 if the compiler cannot tell
} gennc_synapses;

typedef enum {
    GENNC_ON_ARRIVAL, // CPU: a whole row at a time
    GENNC_WHEN_DUE,   // CPU: the part of a row with one dendritic delay at a time
    GENNC_BY_SOURCE,  // GPU: a team of threads for each spike
    GENNC_BY_TARGET,  // GPU: a block for each range of targets
} gennc_delivery;

// Synapse groups that leave one population and are stored and delivered as one.
typedef struct {
    const uint32_t *members; // synapse groups, whose buffers correspond in order
    uint32_t member_count;
    gennc_delivery delivery; // along rows
} gennc_projection;

typedef enum { GENNC_ON_EVERY_STEP, GENNC_ON_PRE, GENNC_ON_POST } gennc_trigger;

// An argument of a kernel that points to a variable of the population's neurons.
typedef struct {
    uint32_t argument, population;
} gennc_logged;

// A block of synapse code. It runs on all rows, on those of the presynaptic neurons in a list, or
// on the columns of the postsynaptic ones.
typedef struct {
    uint32_t projection;
    gennc_trigger trigger;
    uint32_t list, delay;
    uint32_t slack; // CPU: steps that it can take without waiting for its source's neurons
    uint32_t stage; // GPU: it must wait for routes of earlier stages

    int32_t call;
    bool is_deferred; // CPU: it may run steps later, given the values that these had in its own
    const gennc_logged *logged;
    uint32_t logged_count;
} gennc_route;

enum { GENNC_STAGES = 5 };

typedef struct {
    int32_t buffer;
    gennc_fold fold;
    bool over_batch, over_elements;
} gennc_reduction;

typedef enum {
    GENNC_PASS_FLAT, // over batches x elements
    GENNC_PASS_ROWS, // over batches x the group's rows
    GENNC_PASS_HOST,
    GENNC_PASS_COUNT_SPIKES, // of the group's source in the last step, into its `spike_count`
    GENNC_PASS_DROP_SPIKES,  // beyond that count; one above their number is the fault `site`
    GENNC_PASS_REINDEX,      // the group's columns, if `has_changed`
} gennc_pass_kind;

// One step of an update group.
typedef struct {
    gennc_pass_kind kind;
    int32_t call;
    int32_t group; // of synapses, or none
    uint32_t site;
    uint32_t batches;
    uint64_t elements; // 0 stands for the group's synapses
    uint32_t cost;     // rough operations for an element
    const gennc_reduction *reductions;
    uint32_t reduction_count;
    bool is_fused;    // an instance needs nothing of other instances, in this or other such passes
    bool is_one_list; // CPU: the kernel takes all instances' elements as those of the first
    uint32_t team;    // GPU: threads that share a batch instance
    bool split_elements, split_batch; // GPU: whether several teams share the axis
    uint32_t parts;                   // CPU: into which the rows are cut, or else their columns
    bool cuts_columns, holds_batch;   // CPU: one thread must take all instances of a part
} gennc_pass;

typedef struct {
    const char *name;
    const gennc_pass *passes;
    uint32_t pass_count;
    bool hidden;          // from the API
    bool derives;         // what the first step needs, from parameters or procedural delays
    bool awaits_dynamics; // CPU: deferred routes must catch up before it runs
} gennc_update_group;

// The end of the passes that are fused with this one and follow it.
static inline const gennc_pass *gennc_fused_end(const gennc_update_group *group,
                                                const gennc_pass *pass) {
    const gennc_pass *end = pass + 1;
    while (pass->is_fused && end < group->passes + group->pass_count && end->is_fused)
        end++;
    return end;
}

// A variable that is recorded after steps `every`, 2 * `every`, ...
typedef struct {
    uint32_t buffer;
    uint64_t every;
    const uint32_t *neurons; // NULL for all its values
    uint32_t neuron_count;
    // If `capacity` is not 0, kernels put the n-th sample into slot n % capacity of `ring`.
    // `places` tells them where each of `neurons` goes, and holds UINT32_MAX for all others.
    uint32_t capacity;
    int32_t ring, places;
} gennc_sampling;

// Spikes or events that are recorded.
typedef struct {
    const char *name; // "Pop.spikes" or "Syn.pre_events"
    uint32_t population, list;
} gennc_recording;

typedef enum {
    GENNC_KEEP_VALUES,
    GENNC_KEEP_DIGEST, // unless the API has set it, since building the network gives it again
    GENNC_KEEP_INPUT,  // these two are named after a synapse group that feeds them
    GENNC_KEEP_RING,
} gennc_keeping;

// A buffer that a checkpoint holds. The lengths of rewired rows come before their variables.
typedef struct {
    const char *name; // the same for every back end and strategy
    uint32_t buffer;
    gennc_keeping keeping;
    uint32_t limit; // if not 0, its values are uint32_t indices below this
} gennc_kept;

// What a model is, however it was compiled. Each text has lines of a key, a tab and a value.
typedef struct {
    const char *network, *run_block, *recordings;
} gennc_description;

// A local of the run block. A list of them ends with one that has no name.
typedef struct {
    const char *name;
    gennc_type type;
    void *value;
} gennc_local;

// What host_init, host_update and the run block work with.
typedef struct {
    gennc_sim *sim;
    gennc_arg *args;
    const gennc_call *call;
    uint64_t step, tick;
    gennc_fault fault;

    // For the run block.
    gennc_stepper *take_steps;
    void (*make_way)(void *context); // for what it is about to print; may be NULL
    void *context;
    bool pauses_at_updates; // by taking no steps
    uint64_t steps;         // that the site at hand takes
    uint64_t resumed_site;  // to jump to, or 0
    uint64_t *forecast;     // if given, the block only counts its steps into this
} gennc_host;

// Returns the status of an API call that failed; a fault is left in host->fault.
typedef gennc_status gennc_host_kernel(gennc_host *host);

// Gives the array whose address is args[slot] `count` zeros, and brings args up to date.
gennc_status gennc_host_allocate(gennc_host *host, uint32_t slot, uint64_t count);

// The run block's calls of `step` and `update`. Where it resumes, they first set the locals.
gennc_status gennc_host_step(gennc_host *host, uint32_t site, const gennc_local *locals);
gennc_status gennc_host_update(gennc_host *host, uint32_t site, const gennc_local *locals,
                               const char *group);
gennc_status gennc_host_lacks_site(gennc_host *host);

static inline void gennc_host_will_print(const gennc_host *host) {
    if (host->make_way) host->make_way(host->context);
}

// Passes on the status of an API call, and places its complaint about an argument at `site`.
gennc_status gennc_host_blame(gennc_host *host, gennc_site site, gennc_status status);

// Reads a whole CSV file. Only a model that names one refers to it, and so needs its library.
typedef struct gennc_table gennc_table;
typedef gennc_status gennc_table_reader(gennc_sim *sim, const gennc_source *source,
                                        gennc_table *table);
extern gennc_table_reader gennc_read_csv;

typedef struct gennc_backend gennc_backend;
extern const gennc_backend gennc_cpu_backend, gennc_cuda_backend;

struct gennc_model {
    const char *name;
    double dt;
    uint32_t batch_size;
    uint64_t seed;
    bool wide_targets; // CPU: synapses hold 32-bit targets, not 16-bit ones
    bool persistent;   // GPU: one launch runs many steps
    uint32_t window;   // steps whose input is put into the rings at once; 1 on the CPU

    const gennc_buffer *buffers;
    const gennc_population *populations;
    const gennc_synapses *synapses;
    const gennc_projection *projections;
    const gennc_route *routes; // in the order of a step
    const gennc_update_group *update_groups;
    const gennc_sampling *samplings;
    const gennc_recording *recordings;
    const gennc_call *calls;
    const gennc_binding *bindings;
    const gennc_fault_site *faults;
    uint32_t buffer_count, population_count, synapse_group_count, projection_count;
    uint32_t route_count, update_group_count, sampling_count, recording_count, call_count,
        binding_count;

    int32_t after_step;    // an update group, or none
    bool fuses_after_step; // each instance may go on into it without waiting for the others
    int32_t run;           // a call, or none
    gennc_host_kernel *const *host_kernels;
    gennc_table_reader *read_csv;

    gennc_description description;
    const gennc_kept *kept;
    uint32_t kept_count;
    const char *const *defines, *const *strategies; // NAME=VALUE, up to a NULL; or NULL for none

    const gennc_backend *backend;
    const void *step_code, *init_code; // the back end's own tables of kernels
};

#endif
