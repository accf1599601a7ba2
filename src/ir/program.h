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
    unsigned index; // in its unit
    Block body;
    LIST(Symbol *) arguments;
    LIST(NamedConstant) constants;
    Symbol *coordinates[COORDINATE_COUNT];
    unsigned symbol_count;
    Reductions reductions;
    bool is_dense;  // its synapses
    bool by_column; // it goes along the synapses that reach a neuron
    bool is_serial; // it prints or writes arrays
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

// Synapse groups that leave one population, stored and delivered as one.
typedef struct {
    const char *key;
    Groups members;
    const Strategy *storage, *delivery;
} Projection;

typedef enum { ON_EVERY_STEP, ON_PRE, ON_POST } Trigger;

// One block of a projection's synapse code, and what sets it off.
typedef struct {
    unsigned projection;
    Trigger trigger;
    unsigned list;  // of the population that fires
    uint32_t delay; // from firing to arrival
    uint32_t slack; // steps that the synapses can take without waiting for their source
    unsigned stage; // it must wait for routes of earlier stages
    bool feeds_pre;
    Call *call;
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
    Calls *passes;      // for each update group
    Call *run;
    LIST(FaultSite) faults;
    const Strategy *targets, *launch;
    unsigned window; // steps whose spikes are delivered together, into rings
};

Unit kernel_unit(const Kernel *kernel);
bool kernel_uses(const Kernel *kernel, Coordinate coordinate);
Symbol *kernel_symbol(Arena *arena, Kernel *kernel, SymbolKind kind, const char *name, Type type);
// One more than the last list that it adds spikes or events to.
unsigned kernel_list_count(const Kernel *kernel);
// Reductions accumulate in this type.
Type accumulator_type(const Reduction *reduction);
// On a GPU: the threads that share a batch instance in a pass, whether several such teams do, and
// whether a reduction therefore leaves partial results.
unsigned kernel_team(const Kernel *kernel);
bool kernel_splits_elements(const Kernel *kernel);
bool needs_second_stage(const Kernel *kernel, const Reduction *reduction);
// Whether synapse code writes variables of its synapses or arrays, or prints.
bool synapses_change(const Group *synapses);
// How many synapses there will be, or a negative number if nothing says.
double expected_synapses(const Group *synapses);

// The steps from a checked network to a program, in order.
void choose_launch(Program *program);
void share_inputs(Program *program);
void plan_projections(Program *program);
void lower_construction(Program *program);
void lower_synapses(Program *program);
void lower_neurons(Program *program);
void lower_updates(Program *program);
void lower_run_block(Program *program);
void simplify_kernels(Program *program);
void choose_schedules(Program *program);
void merge_kernels(Program *program);

#endif
