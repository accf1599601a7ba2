// The network that a model file describes: its groups, their bindings and their variables.
#ifndef GENNC_IR_NETWORK_H
#define GENNC_IR_NETWORK_H

#include "ir/compile.h"
#include "ir/definition.h"

typedef struct Group Group;
typedef LIST(Group *) Groups;
typedef struct Instance Instance;
typedef struct Call Call;

// A set of axes with their lengths.
typedef struct {
    Axes axes;
    uint32_t neurons;
    Group *synapses; // whose pre and post axes these are
} Shape;

typedef enum {
    FROM_ZEROS,
    FROM_CONSTANT,
    FROM_LIST,
    FROM_FILE,
    FROM_INITIALISER,
    FROM_HOST,
} OriginKind;

// Where first values come from.
typedef struct {
    OriginKind kind;
    Span span;
    Numbers values;
    const char *path;
    Instance *initialiser;
    Call *call; // set by lowering
} Origin;

typedef enum {
    BUFFER_VARIABLE,
    BUFFER_ARRAY,
    BUFFER_INPUT,
    BUFFER_DELAY_RING,
    BUFFER_HISTORY,
    BUFFER_SLOTS,      // `length` values for each instance: partial sums, or samples
    BUFFER_PROCEDURAL, // a variable that is worked out wherever it is read
} BufferKind;

typedef struct Buffer {
    BufferKind kind;
    unsigned index;
    const char *name;     // "Pop.V"
    const Member *member; // NULL for the compiler's own
    bool hidden;
    Type type;
    Shape shape;
    uint64_t length; // of a history or slots, or of an array where it is known
    Origin origin;
    Group *owner;
    bool is_written;                 // by any code
    Span recorded;                   // without a source if it is not
    bool is_frozen;                  // an array from which synapses are made again and again
    const struct Buffer *remembered; // by a history
    struct Buffer *additions;        // to a kernel, which join it at the end of each step
    bool is_partial;                 // synapses accumulate into it across their targets, by `fold`
    Fold fold;
    Instance *parametrises; // if it is a parameter
} Buffer;

// What one member of a model stands for in one group.
typedef struct {
    Span span;
    Number number;      // a parameter, a derived member, or an input's starting value
    Buffer *buffer;     // a variable, an array, a reference's target, or a number that varies
    Buffer *transposed; // receives a copy of a reference's target
} Bound;

// A model with every member bound.
struct Instance {
    const Definition *definition;
    const char *name; // "Pop", "Syn.psm" or "Pop.V": its buffers' stem, and its random stream's key
    Group *group;
    Span span;
    Scope *scope;   // its parameters, which its defaults may use
    Bound *bound;   // in the order of the definition's members
    int derivation; // the update group that follows its varying parameters, or -1
};

typedef enum {
    GROUP_POPULATION,
    GROUP_CURRENT_SOURCE,
    GROUP_SYNAPSES,
    GROUP_UPDATE,
    GROUP_REWIRING,
} GroupKind;
typedef enum { WIRING_DENSE, WIRING_BY_ROW, WIRING_BY_COLUMN, WIRING_EDGES } Wiring;

// How a group's rows are kept.
typedef enum {
    ROWS_DENSE,
    ROWS_BITS,     // a bit for each pair
    ROWS_SPARSE,   // sorted targets, one row after another
    ROWS_PADDED,   // unsorted targets, with room to grow
    ROWS_MADE,     // not at all: the snippet makes a row whenever it is needed
    ROWS_DIAGONAL, // not at all: each diagonal works out its own synapse
} Storage;

typedef enum { WEIGHTS_STORED, WEIGHTS_NONE, WEIGHTS_PROCEDURAL, WEIGHTS_KERNEL } Weights;

// A value of the setting `matrix`.
typedef struct {
    const char *name;
    Storage storage;
    Weights weights;
} Matrix;

// A group's declaration with its terms evaluated.
typedef struct {
    const Declaration *syntax;
    Value size, call;
    const char *source, *target;
    Arguments settings;
} Draft;

// One end of a synapse group.
typedef struct {
    SideKind kind;
    Group *synapses, *population;
    uint32_t delay;      // axonal, or of back-propagation
    unsigned event_list; // of the population; 0 if this side has no events
} Side;

// Holds each neuron's latest time of firing into a list, moved on by `lead` steps.
typedef struct {
    unsigned list;
    uint32_t lead;
    Buffer *times;
} Timer;

struct Group {
    GroupKind kind;
    const char *name;
    Span span;
    unsigned index; // among the groups of its kind
    Draft draft;
    enum { GROUP_DRAFTED, GROUP_BUILDING, GROUP_BUILT, GROUP_BROKEN } state;

    Shape shape;     // what its code runs over
    Instance *model; // for synapses, the weight update model
    Group *source, *target;
    const Member *target_input; // of the target; NULL for Isyn

    // Populations.
    Groups current_sources, incoming;
    LIST(Side *) attached[SIDE_COUNT]; // of the synapse groups that are not feedforward
    unsigned event_lists;
    bool is_heard;                        // whether anything needs its spikes
    Buffer *spike_time, *prev_spike_time; // where the model names them
    Buffer *has_fired;                    // in the last step, if it has those

    // Synapses.
    const Matrix *matrix;
    Wiring wiring;
    Storage storage;
    Dimensions kernel_size; // empty without a kernel
    uint32_t diagonals;
    Instance *postsynaptic, *snippet;
    Origin edge_pre, edge_post;
    Side sides[SIDE_COUNT];
    const Member *source_input; // for addToPre; NULL for Isyn
    uint32_t max_connections, delay_limit;
    Buffer *stored_delay; // the variable that every dendritic delay is read from, if there is one
    Buffer *spike_count;  // of its source, where the model names it
    bool has_updates;     // whether a custom update runs over them
    bool is_rewired;
    double mean_row_length; // of a snippet, if it says; otherwise negative

    // Set by lowering.
    Call *step, *host_init, *build;
    const struct Strategy *bitmask;
    Call *rebuild;                            // `build` once more, where a GPU's steps can call it
    Buffer *bits, *row_lengths, *has_changed; // of rows that are bits, or are rewired
    uint32_t part_size;   // targets in each part, if their cut must not depend on the threads
    Buffer *input, *ring; // where its input goes, at once or later
    Buffer *input_ring;   // of any group that shares the input that this one owns
    Buffer *pre_input;    // the sums of addToPre
    Buffer *row_shifts;   // from a rank's numbers for a row's synapses to one process's

    LIST(Timer) timers;
    LIST(Buffer *) histories;
    Buffer
        *stored_ids[BUILTIN_COUNT]; // id_pre and its kin for sparse synapses, where code needs them
};

typedef struct {
    const char *name;
    Groups updates;
    bool hidden;          // the compiler's own
    Instance *derives;    // from its varying parameters
    Group *surveys;       // for the longest of its procedural delays
    bool awaits_dynamics; // deferred synapses must catch up before it runs
} UpdateGroup;

// A recorded variable.
typedef struct {
    const Buffer *buffer;
    Span span;
    uint64_t every;
    Numbers neurons; // none stands for all
    // Frequent samples wait in a ring, so that the steps need not stop for them.
    uint32_t capacity;     // of the ring; 0 without one
    Group *population;     // whose step takes them; otherwise a pass after the step does
    Buffer *ring, *places; // the second says where each neuron goes in a sample
} Sampling;

// Recorded spikes or events.
typedef struct {
    const char *name; // "Pop.spikes"
    const Group *population;
    unsigned list;
} Recording;

typedef struct {
    Evaluator evaluator; // first, so that its callback can find the network
    const char *name;
    double dt;
    uint32_t batch_size;
    uint64_t seed;
    bool allows_nan;

    Map definitions[KIND_COUNT];
    LIST(Definition *) all_definitions;
    Map groups_by_name, buffers_by_name;
    Groups groups, populations, synapses;
    LIST(UpdateGroup) update_groups;
    LIST(Instance *) varying; // those with parameters that are not constants
    LIST(Buffer *) buffers;
    LIST(Draft) records;
    LIST(Sampling) samplings;
    LIST(Recording) recordings;
    Map recording_positions, update_group_positions; // by name
    Definition *run_syntax;                          // NULL without a run block
    Instance *run;
    Map has_failed; // by declaration
    size_t code_size;
    unsigned groups_building; // each waits for the next
} Network;

// Reads the files, evaluates constants and loops, and drafts the groups. False after an error
// that leaves nothing more worth checking.
bool elaborate(Network *network, const CompileOptions *options, Strings *sources);
// `path` as seen from the folder of `source`.
const char *path_beside(Arena *arena, const Source *source, const char *path);
// size.c. Both report code beyond the limit, and then return false.
bool check_code_size(Network *network);
bool network_add_code(Network *network, size_t size, Span span);
// Checks definitions and groups, and binds everything.
void check_network(Network *network);

// The length of the batch axis, and the product of the others: 0 if only the runtime can tell.
uint32_t shape_batches(const Network *network, Shape shape);
uint64_t shape_elements(Shape shape);
// As `print` nests it. An axis that only the runtime knows has length 0.
Dimensions shape_dimensions(const Network *network, Shape shape);
const char *dimensions_text(Arena *arena, Dimensions dimensions);

Buffer *network_add_buffer(Network *network, Buffer buffer);
UpdateGroup *network_update_group(const Network *network, const char *name);
// Makes it if the model has none.
UpdateGroup *network_after_step(Network *network);
const Recording *network_recording(const Network *network, const char *name);
// A variable, an array, or state such as `out_post`. NULL, without an error, if there is none.
Buffer *network_variable(Network *network, Group *group, const char *member);
// Both report a name that is unknown, and are silent about a group that has had its own error.
Group *network_find_group(Network *network, const char *name, Span span);
Buffer *network_find_variable(Network *network, const Value *reference);
// Builds it if need be. False if it has errors.
bool network_build_group(Network *network, Group *group);

// The axes of a member's buffer as its code sees them: a pre_ref's neurons are the pre axis.
Axes axes_seen(const Member *member, const Buffer *target);
Bound *instance_bound(const Instance *instance, const Member *member);

// Whether a formula uses members that are not constants, and adds their axes.
bool formula_varies(const Instance *instance, const Term *formula, Shape *shape);

#endif
