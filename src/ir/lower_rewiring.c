// Lowers connectivity updates. Rewired rows are padded and unsorted, so to add or remove a synapse
// is to store into one slot of each of the group's variables.
#include "ir/lower.h"

// A variable that the loop over synapses has in a local, and the slot that it came from.
typedef struct {
    const Symbol *local;
    Expr *place;
} Held;

typedef struct {
    Group *synapses;
    Symbol *length, *has_changed;
    Expr *first; // slot of the row
    // Within for_each_synapse.
    Expr *slot;
    Symbol *is_removed;
    LIST(Held) held;
} Rewiring;

static Expr *in_slot(Lowering *lowering, const Buffer *buffer, Expr *offset, Expr *slot) {
    return expr_load(lowering->arena, address_of(lowering, buffer),
                     offset ? offset : expr_integer(lowering->arena, TYPE_U64, 0), slot);
}

// In every batch instance: `value`, or without one, what slot `from` holds.
static void fill_slot(Lowering *lowering, Block *block, const Buffer *buffer, Expr *slot,
                      Expr *value, Expr *from) {
    Arena *arena = lowering->arena;
    const uint32_t batches = shape_batches(&lowering->program->network, buffer->shape);
    Loop loop = {.body = block};
    Expr *offset = NULL;
    if (batches > 1) {
        loop = open_loop(lowering, block, "instance", instance_count(lowering));
        offset = expr_binary(arena, OP_MULTIPLY, loop.counter, stride_of(lowering, buffer));
    }
    add_store(arena, loop.body, in_slot(lowering, buffer, offset, slot),
              value ? value : in_slot(lowering, buffer, offset, from));
    if (batches > 1) close_loop(lowering, loop, 1);
}

// Partial results are the same in every slot, and need not move.
static bool moves_with(const Buffer *buffer, const Group *synapses) {
    return (buffer->shape.axes & AXES_SYNAPSE) && buffer->shape.synapses == synapses &&
           buffer->owner;
}

static Expr *end_of_row(Lowering *lowering, Block *block, const Rewiring *row) {
    Arena *arena = lowering->arena;
    return expr_symbol(arena, declare_local(lowering, block, "last",
                                            expr_binary(arena, OP_ADD, row->first,
                                                        expr_symbol(arena, row->length))));
}

static void change_length(Arena *arena, Block *block, const Rewiring *row, Operator op) {
    Expr *one = expr_integer(arena, TYPE_U32, 1);
    block_set(arena, block, STMT_ASSIGN, row->length,
              expr_binary(arena, op, expr_symbol(arena, row->length), one));
    block_set(arena, block, STMT_ASSIGN, row->has_changed, one);
}

static Expr *given_value(Frame *frame, const Buffer *buffer, Expr *const *operands) {
    Arena *arena = frame->lowering->arena;
    if (buffer == buffer->shape.synapses->stored_ids[BUILTIN_ID_POST]) return operands[0];
    const Members given = synapse_members(arena, frame->instance->definition);
    EACH (member, given)
        if (instance_bound(frame->instance, *member)->buffer == buffer)
            return operands[1 + (member - given.items)];
    return expr_integer(arena, buffer->type, 0);
}

static void grow(Frame *frame, Block *block, const Stmt *request, Expr *const *operands) {
    Lowering *lowering = frame->lowering;
    Arena *arena = lowering->arena;
    const Rewiring *row = frame->context;
    Block check = {0};
    block_fault_if(
        arena, &check,
        expr_binary(arena, OP_GREATER_EQUAL, expr_symbol(arena, row->length), row_stride(lowering)),
        request->span, "row {0} is full: max_connections is {1}",
        builtin_value(lowering, BUILTIN_ID_PRE), row_stride(lowering));
    inline_checks(frame, check, block);
    Expr *slot = end_of_row(lowering, block, row);
    EACH (buffer, lowering->program->network.buffers)
        if (moves_with(*buffer, row->synapses))
            fill_slot(lowering, block, *buffer, slot, given_value(frame, *buffer, operands), NULL);
    change_length(arena, block, row, OP_ADD);
}

static void unless_removed(Arena *arena, Block *block, const Rewiring *row, Block body) {
    block_if(arena, block, expr_unary(arena, OP_NOT, expr_symbol(arena, row->is_removed)), body,
             (Block){0});
}

// The row's last synapse moves into the gap.
static void prune(Frame *frame, Block *block) {
    Lowering *lowering = frame->lowering;
    Arena *arena = lowering->arena;
    const Rewiring *row = frame->context;
    Block body = {0};
    change_length(arena, &body, row, OP_SUBTRACT);
    Expr *last = end_of_row(lowering, &body, row);
    EACH (buffer, lowering->program->network.buffers)
        if (moves_with(*buffer, row->synapses))
            fill_slot(lowering, &body, *buffer, row->slot, NULL, last);
    block_set(arena, &body, STMT_ASSIGN, row->is_removed, expr_integer(arena, TYPE_BOOL, true));
    unless_removed(arena, block, row, body);
}

// Stored at once, since the code may leave the loop anywhere.
static void write_through(Frame *frame, Block *block, const Symbol *local) {
    Arena *arena = frame->lowering->arena;
    const Rewiring *row = frame->context;
    EACH (held, row->held) {
        if (held->local != local) continue;
        Block store = {0};
        add_store(arena, &store, held->place, expr_symbol(arena, (Symbol *)local));
        unless_removed(arena, block, row, store);
    }
}

static Expr *define_local(Frame *frame, Block *block, const Symbol *symbol, Expr *value) {
    Arena *arena = frame->lowering->arena;
    Expr *local = expr_symbol(arena, declare_local(frame->lowering, block, symbol->name,
                                                   expr_convert(arena, value, symbol->type)));
    frame_define(frame, symbol, local);
    return local;
}

static void load_synapse(Frame *frame, Block *block) {
    Lowering *lowering = frame->lowering;
    Arena *arena = lowering->arena;
    Rewiring *row = frame->context;
    const Definition *model = frame->instance->definition;
    define_local(frame, block, model->builtins[BUILTIN_ID_SYN], row->slot);
    Expr *post = define_local(
        frame, block, model->builtins[BUILTIN_ID_POST],
        in_slot(lowering, row->synapses->stored_ids[BUILTIN_ID_POST], NULL, row->slot));
    EACH (member, model->members) {
        if (!(*member)->mode || member_side(*member) == SIDE_PRE) continue;
        const Buffer *buffer = instance_bound(frame->instance, *member)->buffer;
        const Axes axes = buffer->shape.axes;
        Expr *place = in_slot(lowering, buffer, NULL,
                              axes & AXES_SYNAPSE  ? row->slot
                              : axes & AXIS_NEURON ? post
                                                   : expr_integer(arena, TYPE_U32, 0));
        PUSH(arena, row->held,
             (Held){define_local(frame, block, (*member)->symbol, place)->symbol, place});
    }
}

static void visit_synapses(Frame *frame, Block *block, const Stmt *request) {
    Lowering *lowering = frame->lowering;
    Arena *arena = lowering->arena;
    Rewiring *row = frame->context;
    const Loop loop = open_loop(lowering, block, "visited", expr_symbol(arena, row->length));
    frame_define(frame, request->symbol, expr_symbol(arena, loop.label));
    row->slot =
        expr_symbol(arena, declare_local(lowering, loop.body, "slot",
                                         expr_binary(arena, OP_ADD, row->first, loop.counter)));
    row->is_removed =
        declare_local(lowering, loop.body, "is_removed", expr_integer(arena, TYPE_BOOL, false));
    load_synapse(frame, loop.body);
    frame->loop_depth++;
    inline_block(frame, request->body, loop.body);
    frame->loop_depth--;
    // What has moved into a gap is visited next.
    Block advance = {0};
    close_loop(lowering, (Loop){loop.counter, loop.label, &advance}, 1);
    unless_removed(arena, loop.body, row, advance);
}

static void perform(Frame *frame, Block *block, const Stmt *request, Expr *const *operands) {
    if (request->effect == EFFECT_GROW)
        grow(frame, block, request, operands);
    else if (request->effect == EFFECT_PRUNE)
        prune(frame, block);
    else
        visit_synapses(frame, block, request);
}

static void rewire_row(Lowering *lowering, const PassPlan *plan) {
    Arena *arena = lowering->arena;
    const Instance *instance = plan->context;
    Group *synapses = lowering->shape.synapses;
    Expr *first = expr_binary(arena, OP_MULTIPLY, coordinate(lowering, COORDINATE_ELEMENT),
                              row_stride(lowering));
    Rewiring row = {
        synapses, .length = copy_in(lowering, "row_length", synapses->row_lengths, AXIS_NEURON),
        .has_changed = plan->gatherings.items[0].contribution,
        .first = expr_symbol(arena, declare_local(lowering, &lowering->body, "first", first))};
    Frame *frame = frame_create(lowering, instance);
    frame->perform = perform;
    frame->note_write = write_through;
    frame->context = &row;
    frame_define(frame, instance->definition->builtins[BUILTIN_ROW_LENGTH],
                 expr_symbol(arena, row.length));
    lowering->kernel->is_scalar = true;
    inline_code(frame, definition_code(instance->definition, "row_update"), &lowering->body);
}

static Expr *resolve_on_host(Frame *frame, const Member *member, Builtin builtin) {
    if (member && member_is_variable(member))
        return address_of(frame->lowering, instance_bound(frame->instance, member)->buffer);
    return builtin == BUILTIN_ROW_LENGTH
               ? address_of(frame->lowering, frame->lowering->shape.synapses->row_lengths)
               : NULL;
}

static Call *lower_host_update(Program *program, const Group *update, const Code *code) {
    Arena *arena = program->arena;
    Lowering *lowering =
        lowering_begin(program, KERNEL_HOST,
                       arena_format(arena, "prepare_%s", update->model->definition->name.text),
                       arena_format(arena, "%s, host_update", update->name), update->shape);
    lowering->kernel->is_pass = true;
    Frame *frame = frame_create(lowering, update->model);
    frame->resolve = resolve_on_host;
    frame->stream_name = lowering->call->name;
    inline_code(frame, code, &lowering->body);
    return lowering_finish(lowering);
}

void lower_rewiring(Program *program, const Group *update, Passes *passes) {
    Arena *arena = program->arena;
    const Definition *model = update->model->definition;
    Group *synapses = update->shape.synapses;
    const Code *on_host = definition_code(model, "host_update");
    if (on_host)
        PUSH(arena, *passes,
             (Pass){PASS_HOST, .call = lower_host_update(program, update, on_host)});
    if (!definition_code(model, "row_update")) return;

    const Shape rows = {AXIS_NEURON, synapses->source->shape.neurons, synapses};
    PassPlan plan = {arena_format(arena, "rewire_%s", model->name.text), update->name, rows,
                     .lower = rewire_row, update->model};
    PUSH(arena, plan.gatherings,
         (Gathering){synapses->has_changed, 0, FOLD_MAX, "has_changed", NULL});
    lower_pass(program, plan, passes);
    passes->items[passes->count - 1].trips = guess_synapses(synapses) / rows.neurons;
    PUSH(arena, *passes, (Pass){PASS_REINDEX, .synapses = synapses});
}
