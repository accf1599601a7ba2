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
    void *context; // for those two

    const char *stream_name;
    Expr *stream;
    unsigned site_count, loop_depth;
    Span last_check;
};

Lowering *lowering_begin(Program *program, KernelKind kind, const char *kernel_name,
                         const char *call_name, Shape shape);
// Stores what was written, and adds the call to the program.
Call *lowering_finish(Lowering *lowering);

Expr *coordinate(Lowering *lowering, Coordinate which);
Expr *argument(Lowering *lowering, Binding binding, const char *name, Type type);
Expr *address_of(Lowering *lowering, const Buffer *buffer);
Symbol *declare_local(Lowering *lowering, Block *block, const char *name, Expr *value);
Expr *builtin_value(Lowering *lowering, Builtin builtin);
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

Frame *frame_create(Lowering *lowering, const Instance *instance);
void frame_define(Frame *frame, const Symbol *symbol, Expr *meaning);
Expr *frame_meaning(Frame *frame, const Symbol *symbol);
// Appends the named block, if the model has it. Returns a condition's value.
Expr *inline_code(Frame *frame, const Code *code, Block *into);
// Appends code that lowering made itself, registering its faults.
void inline_checks(Frame *frame, Block checks, Block *into);

// histories.c: what synapses know of their neurons' past.
Buffer *firing_times(Program *program, Group *population, unsigned list, uint32_t lead);
// A neuron's value as it was `delay` steps before the last step ended, for a delay up to `longest`.
Expr *past_value(Lowering *lowering, const Side *side, const Buffer *buffer, Expr *delay,
                 uint32_t longest);
// At the start of a population's step.
void extend_histories(Lowering *lowering, const Group *population);
void broadcast_to_histories(Lowering *lowering, const Bound *target, Expr *value);

// lower_formulas.c: passes that test the requirements on varying parameters, and derive from them.
Calls lower_formulas(Program *program, const Instance *instance);

// lower_init.c: a hidden variable that holds id_pre, id_post or id_syn for each sparse synapse.
Buffer *stored_ids(Program *program, Group *synapses, Builtin builtin);

#endif
