// A network lowered to kernels: scalar code for one element, and the axes to run it over.
#ifndef GENNC_IR_PROGRAM_H
#define GENNC_IR_PROGRAM_H

#include "ir/network.h"
#include "ir/strategy.h"

typedef enum {
    KERNEL_NEURONS,  // a step, over batch and neuron
    KERNEL_DELIVER,  // over batch and the synapses of some rows or columns
    KERNEL_UPDATE,   // a pass, over batch and element
    KERNEL_INIT,     // over neuron
    KERNEL_INIT_ROW, // over the synapses of a row
    KERNEL_WIRING,   // over rows or columns
    KERNEL_HOST,     // once
} KernelKind;

// Kernels are compiled, and numbered, in these sets.
typedef enum { UNIT_STEP, UNIT_INIT, UNIT_HOST, UNIT_COUNT } Unit;

typedef enum {
    BIND_CONSTANT,
    BIND_ADDRESS,
    BIND_STRIDE,
    BIND_LENGTH,
    BIND_RING_MASK,
    BIND_ROW_STRIDE,
    BIND_KEY,
    BIND_FIRST_INSTANCE,
    BIND_INSTANCES,
} BindingKind;

// What a group passes for one argument of a kernel.
typedef struct {
    BindingKind kind;
    unsigned index; // of a buffer or a synapse group
    Number value;
} Binding;

typedef struct {
    Buffer *target;
    Symbol *address;
    Fold fold;
    bool over_batch, over_elements;
} Reduction;
typedef LIST(Reduction) Reductions;

typedef struct {
    Symbol *symbol;
    Number value;
} NamedConstant;

typedef struct {
    KernelKind kind;
    const char *name;
    Unit unit;
    unsigned index; // in its unit
    Block body;
    LIST(Symbol *) arguments;
    LIST(NamedConstant) constants;
    Symbol *coordinates[COORDINATE_COUNT];
    unsigned symbol_count;
    Reductions reductions;
    Storage storage;           // of its synapses
    uint32_t runs, run_length; // of its diagonals, if it takes them in runs
    bool is_pass;              // of an update, though it goes along rows or runs on the host
    bool is_exact;  // it makes synapses or their values, which must be the same on every back end
    bool is_scalar; // each element reaches into memory in a way of its own
    bool draws_as_flat; // it goes along rows only because ranks have parts of them
    bool by_column;     // it goes along the synapses that reach a neuron
    bool is_sweep;      // it goes along all rows, in order
    bool is_serial;     // it prints or writes arrays
    const Strategy *strategies[DECISION_COUNT];
    LIST(Call *) calls;
} Kernel;

struct Call {
    Kernel *kernel;
    unsigned index;
    const char *name; // in the model's terms
    LIST(Binding) bindings;
    Shape shape;           // of a pass
    Reductions reductions; // like the kernel's, with this group's targets
};
typedef LIST(Call *) Calls;

typedef enum {
    PASS_FLAT,
    PASS_ROWS,
    PASS_HOST,
    // The runtime's own, for a synapse group.
    PASS_COUNT_SPIKES, // of its source, into `spike_count`
    PASS_DROP_SPIKES,  // beyond that count
    PASS_REINDEX,      // its columns, if `has_changed`
    // Between ranks that split the batch.
    PASS_FOLD_RANKS,  // their results in `target`
    PASS_GATHER_TEXT, // that their instances have printed
    PASS_PICK_TEXT,   // that each has printed alike
} PassKind;

// One step of an update group.
typedef struct {
    PassKind kind;
    Call *call;
    const Group *synapses;
    double trips; // of a loop in its code, where the compiler knows better than to guess
    // Rows are cut into parts that do not depend on the threads.
    uint32_t parts;
    bool cuts_columns; // and not rows
    bool holds_batch;  // one thread takes all instances of a part
    unsigned site;     // of the runtime's fault
    const Strategy *fusion;
    const Buffer *target;
    Fold fold;
} Pass;
typedef LIST(Pass) Passes;

// Synapse groups that leave one population, stored and delivered as one.
typedef struct {
    const char *key;
    Groups members;
    const Strategy *storage, *delivery;
} Projection;

typedef enum { ON_EVERY_STEP, ON_PRE, ON_POST } Trigger;

// An argument of a deferred kernel whose values are kept from each step.
typedef struct {
    unsigned argument;
    const Group *population;
} Logged;

// One block of a projection's synapse code, and what sets it off.
typedef struct {
    unsigned projection;
    Trigger trigger;
    unsigned list;  // of the population that fires
    uint32_t delay; // from firing to arrival
    uint32_t slack; // steps that the synapses can take without waiting for their source
    unsigned stage; // it must wait for routes of earlier stages
    Call *call;
    LIST(Logged) logged;
} Route;

typedef struct {
    Span span;
    const char *message;
} FaultSite;

struct Program {
    Network network;
    CompileOptions options;
    Arena *arena;
    Calls calls;
    LIST(Kernel *) kernels[UNIT_COUNT];
    LIST(Projection *) projections;
    LIST(Route) routes; // in the order of a step
    Passes *passes;     // for each update group
    Call *run;
    LIST(FaultSite) faults;
    const Strategy *targets, *launch;
    const Strategy *split; // NULL without --mpi
    unsigned window;       // steps whose spikes are delivered together, into rings
    // Whether each batch instance goes on into `after_step` by itself, and, on a GPU, the
    // populations that take their step in the same block.
    bool fuses_after_step;
    Groups fused_populations;
};

bool kernel_uses(const Kernel *kernel, Coordinate coordinate);
Symbol *kernel_symbol(Arena *arena, Kernel *kernel, SymbolKind kind, const char *name, Type type);
Symbol *kernel_coordinate(Arena *arena, Kernel *kernel, Coordinate which);
// One more than the last list that it adds spikes or events to.
unsigned kernel_list_count(const Kernel *kernel);
// Reductions accumulate in this type.
Type accumulator_type(const Reduction *reduction);
// The same for a sum. Extremes are exact in their own type, where a vector holds the most of them.
Type running_type(Fold fold, Type type);
// On a GPU: the threads that share a batch instance in a pass, whether several such teams do, and
// whether a reduction therefore leaves partial results.
unsigned kernel_team(const Kernel *kernel);
bool kernel_splits_elements(const Kernel *kernel);
bool needs_second_stage(const Kernel *kernel, const Reduction *reduction);
// Whether it holds the rows of its owner.
bool buffer_is_bits(const Buffer *buffer);
// Whether synapse code writes variables of its synapses or arrays, or prints.
bool synapses_change(const Group *synapses);
// Whether the model names a group's input, or threads share it out differently from the others.
bool has_own_input(const Group *synapses);
// How many synapses there will be, or a negative number if nothing says.
double expected_synapses(const Group *synapses);
// The same, or else a guess.
double guess_synapses(const Group *synapses);
// Into how many parts the synapses are cut by target, if that is fixed; otherwise 1.
uint32_t part_count(const Group *synapses);

bool pass_is_fused(const Pass *pass);
// Whether its order matters beside code that reads or writes the buffer.
bool call_interferes(const Call *call, unsigned buffer, bool is_written);

// deferral.c
bool route_is_deferred(const Route *route);

// diagonals.c
void split_diagonals(Program *program, const Call *call);

// territories.c
bool splits_by_neuron(const Program *program);
// Reports what stands in its way.
void check_neuron_split(const Network *network);
bool kernel_reads_at_source(const Kernel *kernel, const Symbol *address);
bool pass_is_shared_out(const Program *program, const UpdateGroup *group, const Pass *pass);

// sink.c
void sink_into_firing(Arena *arena, Kernel *kernel);

// split.c
// Whether a rank may have only some of the batch instances, and whether those print.
bool batch_is_split(const Program *program);
bool instances_print(const Program *program);

// unroll.c
void unroll_loops(Arena *arena, Kernel *kernel);

// batch_lanes.c
const char *obstacle_to_batch_lanes(const Program *program, const Call *call);
void put_batch_on_lanes(Program *program, Call *call);

// The steps from a checked network to a program, in order.
void choose_split(Program *program);
void plan_samples(Program *program);
void choose_launch(Program *program);
void plan_storage(Program *program);
void share_inputs(Program *program);
void plan_projections(Program *program);
void lower_construction(Program *program);
void lower_synapses(Program *program);
void lower_neurons(Program *program);
void lower_updates(Program *program);
void lower_run_block(Program *program);
void split_batch(Program *program);
void simplify_kernels(Program *program);
void choose_schedules(Program *program);
void defer_dynamics(Program *program);
void fuse_passes(Program *program);
void merge_kernels(Program *program);

#endif
