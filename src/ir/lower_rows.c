// Lowers connectivity snippets, both to build rows and to stand in for rows that are not stored.
#include "ir/lower.h"

// What a snippet's code does with each synapse that it makes.
typedef struct {
    LowerElement *lower;
    void *context;
} Connector;

static Expr *kernel_entry(Frame *frame, Block *block, const Stmt *request, Expr *const *indices) {
    Arena *arena = frame->lowering->arena;
    const Dimensions size = frame->instance->group->kernel_size;
    Expr *entry = NULL;
    for (size_t axis = 0; axis < size.count; axis++) {
        Expr *length = expr_integer(arena, TYPE_U32, (int64_t)size.items[axis]);
        Expr *index = expr_convert(arena, indices[axis],
                                   type_bytes(indices[axis]->type) == 8 ? TYPE_U64 : TYPE_U32);
        Block check = {0};
        block_fault_if(
            arena, &check, expr_binary(arena, OP_GREATER_EQUAL, index, length), request->span,
            arena_format(arena, "index {0} is outside axis %zu of the kernel, whose length is {1}",
                         axis),
            indices[axis], length);
        if (!frame->is_proven) inline_checks(frame, check, block);
        index = expr_convert(arena, index, TYPE_U32);
        entry = entry ? expr_binary(arena, OP_ADD, expr_binary(arena, OP_MULTIPLY, entry, length),
                                    index)
                      : index;
    }
    return entry;
}

static Expr *declare_id(Lowering *synapse, Block *block, const char *name, Expr *value) {
    Symbol *id = declare_local(synapse, block, name, value);
    id->is_synapse_id = true;
    return expr_symbol(synapse->arena, id);
}

static void connect(Frame *frame, Block *block, const Stmt *request, Expr *const *operands) {
    Arena *arena = frame->lowering->arena;
    const Connector *connector = frame->context;
    const bool by_column = frame->instance->group->wiring == WIRING_BY_COLUMN;
    Expr *entry = kernel_entry(frame, block, request, operands + 1);
    Lowering *synapse = lowering_nest(frame->lowering);
    synapse->builtins[by_column ? BUILTIN_ID_PRE : BUILTIN_ID_POST] =
        declare_id(synapse, block, by_column ? "id_pre" : "id_post", operands[0]);
    if (entry)
        synapse->builtins[BUILTIN_ID_KERNEL] = declare_id(synapse, block, "id_kernel", entry);
    connector->lower(synapse, connector->context);
    block_extend(arena, block, lowering_code(synapse));
}

// A diagonal has one source at a time, so its loop over sources is just its body.
static void perform(Frame *frame, Block *block, const Stmt *request, Expr *const *operands) {
    if (request->effect == EFFECT_CONNECT) {
        connect(frame, block, request, operands);
        return;
    }
    Arena *arena = frame->lowering->arena;
    Frame inner = *frame;
    inner.stream = NULL;
    inner.counters[1] = expr_binary(arena, OP_ADD, builtin_value(frame->lowering, BUILTIN_ID_PRE),
                                    expr_integer(arena, TYPE_U32, 1));
    inline_block(&inner, request->body, block);
}

static Frame *frame_snippet(Lowering *lowering, const char *block, Connector connector) {
    const Instance *snippet = lowering->shape.synapses->snippet;
    Frame *frame = frame_create(lowering, snippet);
    frame->perform = perform;
    frame->context = arena_copy(lowering->arena, &connector, sizeof connector);
    frame->stream_name = arena_format(lowering->arena, "%s %s", snippet->name, block);
    frame->is_proven = lowering->kernel->kind != KERNEL_WIRING;
    return frame;
}

static void find_real(void *found, const Expr *expr) {
    *(bool *)found |= type_is_real(expr->type);
}

static void inline_diagonal(Lowering *lowering, Expr *diagonal, Connector connector) {
    Frame *frame = frame_snippet(lowering, "diagonal_build", connector);
    const Definition *model = frame->instance->definition;
    const Code *code = definition_code(model, "diagonal_build");
    frame->counters[0] = diagonal;
    frame->counters[1] = expr_integer(lowering->arena, TYPE_U32, 0);
    frame_define(frame, model->builtins[BUILTIN_ID_DIAG], diagonal);
    block_visit_exprs(code->body, find_real, &lowering->kernel->is_exact);
    inline_code(frame, code, &lowering->body);
}

// Among the targets that the thread or the rank has; any other comes out beyond their count.
static Expr *place_among_own(Lowering *lowering) {
    return expr_binary(lowering->arena, OP_SUBTRACT, builtin_value(lowering, BUILTIN_ID_POST),
                       coordinate(lowering, COORDINATE_FIRST_POST));
}

static void set_bit(Lowering *lowering) {
    enum { WORD_BITS = 32 };
    Arena *arena = lowering->arena;
    const Group *group = lowering->shape.synapses;
    Expr *post = builtin_value(lowering, BUILTIN_ID_POST),
         *bits = expr_integer(arena, TYPE_U32, WORD_BITS);
    Expr *words = expr_integer(arena, TYPE_U64,
                               (int64_t)(group->bits->length / group->source->shape.neurons));
    Block *block = &lowering->body;
    if (splits_by_neuron(lowering->program)) {
        post = place_among_own(lowering);
        Expr *own = coordinate(lowering, COORDINATE_POST_COUNT);
        words = expr_binary(
            arena, OP_DIVIDE,
            expr_binary(arena, OP_ADD, own, expr_integer(arena, TYPE_U64, WORD_BITS - 1)), bits);
        block =
            &block_if(arena, block, expr_binary(arena, OP_LESS, post, own), (Block){0}, (Block){0})
                 ->body;
    }
    Expr *row = expr_binary(arena, OP_MULTIPLY, builtin_value(lowering, BUILTIN_ID_PRE), words);
    Expr *word =
        expr_load(arena, address_of(lowering, group->bits), expr_integer(arena, TYPE_U64, 0),
                  expr_binary(arena, OP_ADD, row, expr_binary(arena, OP_DIVIDE, post, bits)));
    word->operands[0]->symbol->written = true;
    block_effect(arena, block, EFFECT_SET_BITS, word,
                 expr_binary(arena, OP_SHIFT_LEFT, expr_integer(arena, TYPE_U32, 1),
                             expr_binary(arena, OP_REMAINDER, post, bits)));
}

static void add_synapse(Lowering *lowering, void *context) {
    const Group *group = context;
    if (group->bits) set_bit(lowering);
    block_effect(
        lowering->arena, &lowering->body, EFFECT_ADD_SYNAPSE,
        lowering->builtins[group->wiring == WIRING_BY_COLUMN ? BUILTIN_ID_PRE : BUILTIN_ID_POST],
        lowering->builtins[BUILTIN_ID_KERNEL]);
}

Call *lower_wiring(Program *program, Group *synapses, Unit unit) {
    Arena *arena = program->arena;
    const Instance *snippet = synapses->snippet;
    const bool by_row = synapses->wiring == WIRING_BY_ROW;
    const char *name =
        arena_format(arena, "%s_%s", by_row ? "rows" : "columns", snippet->definition->name.text);
    Lowering *lowering =
        lowering_begin(program, KERNEL_WIRING, name, snippet->name, synapses->shape);
    lowering->kernel->unit = unit;
    const Connector connector = {add_synapse, synapses};
    if (synapses->storage == ROWS_DIAGONAL) {
        const Loop loop = open_loop(lowering, &lowering->body, "id_diag",
                                    expr_integer(arena, TYPE_U32, synapses->diagonals));
        Lowering *diagonal = lowering_nest(lowering);
        inline_diagonal(diagonal, loop.counter, connector);
        block_extend(arena, loop.body, lowering_code(diagonal));
        close_loop(lowering, loop, 1);
    } else {
        const char *block = by_row ? "row_build" : "col_build";
        inline_code(frame_snippet(lowering, block, connector),
                    definition_code(snippet->definition, block), &lowering->body);
    }
    return lowering_finish(lowering);
}

// Such rows cannot be cut beforehand, so every thread is given all of one and picks its own
// targets.
static void lower_if_owned(Lowering *lowering, void *context) {
    Arena *arena = lowering->arena;
    const Connector *connector = context;
    Expr *own = place_among_own(lowering);
    Lowering *synapse = lowering_nest(lowering);
    connector->lower(synapse, connector->context);
    block_if(arena, &lowering->body,
             expr_binary(arena, OP_LESS, own, coordinate(lowering, COORDINATE_POST_COUNT)),
             lowering_code(synapse), (Block){0});
}

void lower_at_synapses(Lowering *lowering, LowerElement *lower, void *context) {
    const Kernel *kernel = lowering->kernel;
    Connector inner = {lower, context}, outer = inner;
    const bool has_all_targets = kernel->is_pass && !splits_by_neuron(lowering->program);
    if (kernel->storage >= ROWS_PADDED && !has_all_targets && !kernel->by_column &&
        lowering->program->options.backend == BACKEND_C)
        outer = (Connector){lower_if_owned, &inner};
    if (kernel->storage != ROWS_DIAGONAL) {
        outer.lower(lowering, outer.context);
        return;
    }
    Expr *element =
        expr_convert(lowering->arena, coordinate(lowering, COORDINATE_ELEMENT), TYPE_U32);
    inline_diagonal(lowering,
                    expr_symbol(lowering->arena,
                                declare_local(lowering, &lowering->prologue, "id_diag", element)),
                    outer);
}
