// The machinery of lowering: a kernel under construction, and models' code copied into it.
#ifndef GENNC_IR_LOWER_H
#define GENNC_IR_LOWER_H

#include "ir/program.h"

typedef struct Lowering Lowering;

// A local that holds a buffer's value, and where that is stored.
typedef struct {
    Symbol *local;
    const Buffer *buffer;
    Expr *place;
} Copy;

struct Lowering {
    Program *program;
    Arena *arena;
    Kernel *kernel;
    Call *call;
    Shape shape;    // what the kernel runs over
    Block prologue; // loads, added as code turns out to need them
    Block body;
    LIST(Copy) copies;
    Expr *builtins[BUILTIN_COUNT]; // those worked out so far
};

// One instance's code within a kernel.
typedef struct Frame Frame;
struct Frame {
    Lowering *lowering;
    const Instance *instance;
    Expr **meanings; // of the definition's symbols
    // Gives the meaning of a member or a built-in name, or NULL to leave it its usual one.
    Expr *(*resolve)(Frame *frame, const Member *member, Builtin builtin);
    // Replaces an effect that a model asks for, appending to `block`.
    void (*perform)(Frame *frame, Block *block, const Stmt *request, Expr *const *operands);
    // Follows each assignment, if given.
    void (*note_write)(Frame *frame, Block *block, const Symbol *local);
    void *context;  // for those three
    bool is_proven; // the same code has run for every element before, and did not fault

    const char *stream_name;
    Expr *counters[2]; // if given, the stream is that of construction, and counted by these
    Expr *stream;
    unsigned site_count, loop_depth;
    Span last_check;
};

Lowering *lowering_begin(Program *program, KernelKind kind, const char *kernel_name,
                         const char *call_name, Shape shape);
// Stores what was written, and adds the call to the program.
Call *lowering_finish(Lowering *lowering);

// Code within a kernel that loads and stores for itself, such as that for one synapse of many.
Lowering *lowering_nest(const Lowering *outer);
Block lowering_code(Lowering *lowering);

// A loop whose counter goes from 0 to below `end`. Its code goes between the two calls.
typedef struct {
    Expr *counter;
    Symbol *label;
    Block *body;
} Loop;
Loop open_loop(Lowering *lowering, Block *into, const char *name, Expr *end);
void close_loop(Lowering *lowering, Loop loop, uint64_t stride);

// The compiler's own, filled with one value.
Buffer *add_hidden_buffer(Program *program, const char *name, Shape shape, Number value);
// The same with `length` values for each instance.
Buffer *add_slots(Program *program, const char *name, Shape shape, Number value, uint64_t length);

Expr *coordinate(Lowering *lowering, Coordinate which);
Expr *argument(Lowering *lowering, Binding binding, const char *name, Type type);
Expr *address_of(Lowering *lowering, const Buffer *buffer);
// From one batch instance to the next.
Expr *stride_of(Lowering *lowering, const Buffer *buffer);
Symbol *declare_local(Lowering *lowering, Block *block, const char *name, Expr *value);
Expr *builtin_value(Lowering *lowering, Builtin builtin);
// A rank's kernels count its batch instances from 0. These give the number of the one at hand in
// the whole batch, and how many the rank has.
Expr *instance_number(Lowering *lowering);
Expr *instance_count(Lowering *lowering);
Expr *row_stride(Lowering *lowering);
// Where the synapse at hand lies in its sorted row.
Expr *place_in_row(Lowering *lowering);
// The id_syn that an initialiser sees.
Expr *padded_id(Lowering *lowering);
// The element as one process counts it, though a rank may store only its own synapses.
Expr *element_number(Lowering *lowering);
// The one way to index: where this element finds its value in a buffer that has these axes.
Expr *place_in(Lowering *lowering, const Buffer *buffer, Axes axes);
// A local that is loaded from the buffer, and stored back if it is written. All the models that
// make up a neuron share theirs.
Symbol *copy_in(Lowering *lowering, const char *name, const Buffer *buffer, Axes axes);
// Where input for `delay` ticks from now waits; without one, that for now.
Expr *place_in_ring(Lowering *lowering, const Buffer *ring, Axes axes, Expr *delay);
// Moves a place on by a number of elements, which is the same for all that run together.
Expr *place_after(Lowering *lowering, Expr *place, Expr *count);
// The time `steps` from now.
Expr *time_ahead(Lowering *lowering, uint32_t steps);
void add_store(Arena *arena, Block *block, Expr *place, Expr *value);
void add_accumulation(Arena *arena, Block *block, Expr *place, Expr *value, Fold fold, Aim aim);

Frame *frame_create(Lowering *lowering, const Instance *instance);
void frame_define(Frame *frame, const Symbol *symbol, Expr *meaning);
Expr *frame_meaning(Frame *frame, const Symbol *symbol);
// Appends the named block, if the model has it. Returns a condition's value.
Expr *inline_code(Frame *frame, const Code *code, Block *into);
void inline_block(Frame *frame, Block block, Block *into);
// Appends code that lowering made itself, registering its faults.
void inline_checks(Frame *frame, Block checks, Block *into);
unsigned add_fault_site(Program *program, Span span, const char *message);

// histories.c: what synapses know of their neurons' past.
Buffer *firing_times(Program *program, Group *population, unsigned list, uint32_t lead);
// A neuron's value as it was `delay` steps before the last step ended, for a delay up to `longest`.
Expr *past_value(Lowering *lowering, const Side *side, const Buffer *buffer, Expr *delay,
                 uint32_t longest);
// At the start of a population's step.
void extend_histories(Lowering *lowering, const Group *population);
// A pass for each history of the variable, which makes its whole past its present value.
void lower_broadcast(Program *program, const Buffer *variable, Passes *passes);

// lower_formulas.c: passes that test the requirements on varying parameters, and derive from them.
Passes lower_formulas(Program *program, const Instance *instance);

// lower_init.c
// A hidden variable that holds id_pre or one of its kin for each sparse synapse.
Buffer *stored_ids(Program *program, Group *synapses, Builtin builtin);
// What a procedural variable holds for the synapse at hand.
Expr *procedural_value(Lowering *lowering, const Buffer *variable);

// lower_rows.c
typedef void LowerElement(Lowering *lowering, void *context);
// In a kernel that goes along rows, calls `lower` wherever there is a synapse to work on.
void lower_at_synapses(Lowering *lowering, LowerElement *lower, void *context);
Call *lower_wiring(Program *program, Group *synapses, Unit unit);

// lower_passes.c: a pass with its reductions, whatever their axes.
typedef struct {
    Buffer *target;
    Axes axes; // of the target, as the pass sees them
    Fold fold;
    const char *name;
    Symbol *contribution; // the code's to assign
} Gathering;
typedef LIST(Gathering) Gatherings;

typedef struct PassPlan PassPlan;
struct PassPlan {
    const char *kernel_name, *name;
    Shape shape;
    Gatherings gatherings;
    void (*lower)(Lowering *lowering, const PassPlan *plan);
    void *context;
};
void lower_pass(Program *program, PassPlan plan, Passes *passes);
// Folds the `copies` partial results that each element has, and makes them `identity` again.
Expr *drain_partials(Lowering *lowering, const Buffer *partials, uint32_t copies, Fold fold,
                     Number identity);
// Where the part at hand keeps its own.
Expr *place_in_part(Lowering *lowering, const Buffer *partials, Axes axes, uint32_t copies);
Buffer *add_partials(Program *program, const char *name, Shape shape, Number identity,
                     uint32_t copies);

// lower_synapses.c
// Passes that add to each kernel what atomic_add has gathered for it.
void lower_kernel_additions(Program *program, Passes *passes);
// Passes that find the longest of a group's procedural delays.
Passes lower_delay_survey(Program *program, Group *synapses);

// lower_rewiring.c
void lower_rewiring(Program *program, const Group *update, Passes *passes);

// lower_samples.c
// At the end of a population's step, and after that of the whole model.
void take_samples(Lowering *lowering, const Group *population);
void lower_sampling_passes(Program *program, Passes *passes);

#endif
