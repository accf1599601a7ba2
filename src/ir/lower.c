// Kernels under construction: their arguments, coordinates, built-in values and addresses.
#include "ir/lower.h"

#include <string.h>

Lowering *lowering_begin(Program *program, KernelKind kind, const char *kernel_name,
                         const char *call_name, Shape shape) {
    Arena *arena = program->arena;
    Kernel *kernel =
        NEW(arena, Kernel, .kind = kind, .name = kernel_name,
            .unit = kind == KERNEL_HOST   ? UNIT_HOST
                    : kind >= KERNEL_INIT ? UNIT_INIT
                                          : UNIT_STEP,
            .is_exact = kind >= KERNEL_INIT && kind != KERNEL_HOST,
            .storage = shape.axes & AXES_SYNAPSE ? shape.synapses->storage : ROWS_DENSE,
            .symbol_count = COORDINATE_COUNT);
    return NEW(arena, Lowering, .program = program, .arena = arena, .kernel = kernel,
               .shape = shape,
               .call = NEW(arena, Call, .kernel = kernel, .name = call_name, .shape = shape));
}

void add_store(Arena *arena, Block *block, Expr *place, Expr *value) {
    Stmt *store = block_add(arena, block, (Stmt){.kind = STMT_STORE});
    PUSH(arena, store->operands, place);
    PUSH(arena, store->operands, value);
    place->operands[0]->symbol->written = true;
}

void add_accumulation(Arena *arena, Block *block, Expr *place, Expr *value, Fold fold, Aim aim) {
    Stmt *stmt = block_effect(arena, block, EFFECT_ACCUMULATE, place, value);
    stmt->fold = fold;
    stmt->index = aim;
    place->operands[0]->symbol->written = true;
}

Lowering *lowering_nest(const Lowering *outer) {
    Lowering *inner = arena_copy(outer->arena, outer, sizeof *outer);
    inner->prologue = inner->body = (Block){0};
    memset(&inner->copies, 0, sizeof inner->copies);
    return inner;
}

Block lowering_code(Lowering *lowering) {
    Arena *arena = lowering->arena;
    Block code = lowering->prologue;
    block_extend(arena, &code, lowering->body);
    EACH (copy, lowering->copies)
        if (copy->local->written)
            add_store(arena, &code, copy->place, expr_symbol(arena, copy->local));
    return code;
}

Call *lowering_finish(Lowering *lowering) {
    Program *program = lowering->program;
    Kernel *kernel = lowering->kernel;
    kernel->body = lowering_code(lowering);
    // Functions are exact or fast for a whole file. A GPU must keep all of a step in one.
    if (kernel->is_exact && program->options.backend == BACKEND_C) kernel->unit = UNIT_INIT;
    lowering->call->reductions = kernel->reductions;
    lowering->call->index = (unsigned)program->calls.count;
    PUSH(lowering->arena, program->calls, lowering->call);
    return lowering->call;
}

Loop open_loop(Lowering *lowering, Block *into, const char *name, Expr *end) {
    Arena *arena = lowering->arena;
    Expr *counter =
        expr_symbol(arena, declare_local(lowering, into, name, expr_integer(arena, end->type, 0)));
    Symbol *label = kernel_symbol(arena, lowering->kernel, SYMBOL_LABEL, "loop_end", TYPE_VOID);
    Stmt *loop = block_add(arena, into, (Stmt){.kind = STMT_LOOP, .symbol = label});
    Block leave = {0};
    block_add(arena, &leave, (Stmt){.kind = STMT_LEAVE, .symbol = label});
    block_if(arena, &loop->body,
             expr_unary(arena, OP_NOT, expr_binary(arena, OP_LESS, counter, end)), leave,
             (Block){0});
    return (Loop){counter, label, &loop->body};
}

void close_loop(Lowering *lowering, Loop loop, uint64_t stride) {
    Arena *arena = lowering->arena;
    block_set(arena, loop.body, STMT_ASSIGN, loop.counter->symbol,
              expr_binary(arena, OP_ADD, loop.counter,
                          expr_integer(arena, loop.counter->type, (int64_t)stride)));
}

Buffer *add_hidden_buffer(Program *program, const char *name, Shape shape, Number value) {
    Buffer buffer = {.name = name, .hidden = true, .type = value.type, .shape = shape};
    if (value.integer != 0) {
        buffer.origin.kind = FROM_CONSTANT;
        PUSH(program->arena, buffer.origin.values, value);
    }
    return network_add_buffer(&program->network, buffer);
}

Buffer *add_slots(Program *program, const char *name, Shape shape, Number value, uint64_t length) {
    Buffer *slots = add_hidden_buffer(program, name, shape, value);
    slots->kind = BUFFER_SLOTS;
    slots->length = length;
    return slots;
}

static bool is_always_zero(const Lowering *lowering, Coordinate which) {
    const Kernel *kernel = lowering->kernel;
    if (kernel->kind == KERNEL_HOST) return !kernel->is_pass || which > COORDINATE_TICK;
    if (kernel->kind >= KERNEL_INIT) return which <= COORDINATE_BATCH;
    return which == COORDINATE_BATCH &&
           shape_batches(&lowering->program->network, lowering->shape) == 1;
}

Expr *coordinate(Lowering *lowering, Coordinate which) {
    Symbol *symbol = kernel_coordinate(lowering->arena, lowering->kernel, which);
    return is_always_zero(lowering, which) ? expr_integer(lowering->arena, symbol->type, 0)
                                           : expr_symbol(lowering->arena, symbol);
}

Expr *argument(Lowering *lowering, Binding binding, const char *name, Type type) {
    Kernel *kernel = lowering->kernel;
    for (size_t i = 0; i < kernel->arguments.count; i++) {
        const Binding *known = &lowering->call->bindings.items[i];
        if (known->kind == binding.kind && known->index == binding.index &&
            number_same(known->value, binding.value))
            return expr_symbol(lowering->arena, kernel->arguments.items[i]);
    }
    Symbol *symbol = kernel_symbol(lowering->arena, kernel, SYMBOL_ARGUMENT, name, type);
    symbol->is_address = binding.kind == BIND_ADDRESS;
    PUSH(lowering->arena, kernel->arguments, symbol);
    PUSH(lowering->arena, lowering->call->bindings, binding);
    return expr_symbol(lowering->arena, symbol);
}

static Expr *buffer_argument(Lowering *lowering, const Buffer *buffer, BindingKind kind,
                             const char *suffix, Type type) {
    const char *name =
        arena_format(lowering->arena, "%s_%s", strrchr(buffer->name, '.') + 1, suffix);
    return argument(lowering, (Binding){.kind = kind, .index = buffer->index}, name, type);
}

Expr *address_of(Lowering *lowering, const Buffer *buffer) {
    return buffer_argument(lowering, buffer, BIND_ADDRESS, "data", buffer->type);
}

Expr *stride_of(Lowering *lowering, const Buffer *buffer) {
    return buffer_argument(lowering, buffer, BIND_STRIDE, "stride", TYPE_U64);
}

Expr *row_stride(Lowering *lowering) {
    return argument(lowering,
                    (Binding){.kind = BIND_ROW_STRIDE, .index = lowering->shape.synapses->index},
                    "row_stride", TYPE_U32);
}

Symbol *declare_local(Lowering *lowering, Block *block, const char *name, Expr *value) {
    Symbol *local =
        kernel_symbol(lowering->arena, lowering->kernel, SYMBOL_LOCAL, name, value->type);
    block_set(lowering->arena, block, STMT_DECLARE, local, value);
    return local;
}

Symbol *copy_in(Lowering *lowering, const char *name, const Buffer *buffer, Axes axes) {
    EACH (copy, lowering->copies)
        if (copy->buffer == buffer && lowering->kernel->kind == KERNEL_NEURONS) return copy->local;
    Expr *place = place_in(lowering, buffer, axes);
    Symbol *local = declare_local(lowering, &lowering->prologue, name, place);
    PUSH(lowering->arena, lowering->copies, (Copy){local, buffer, place});
    return local;
}

static Expr *batch_offset(Lowering *lowering, const Buffer *buffer) {
    Arena *arena = lowering->arena;
    const Shape shape = buffer->shape;
    if (shape_batches(&lowering->program->network, shape) == 1)
        return expr_integer(arena, TYPE_U64, 0);
    Expr *batch = expr_convert(arena, coordinate(lowering, COORDINATE_BATCH), TYPE_U64);
    if (buffer->kind == BUFFER_VARIABLE && !(shape.axes & AXES_ELEMENT)) return batch;
    const bool is_laid_out_later =
        buffer->kind != BUFFER_VARIABLE ||
        ((shape.axes & AXES_SYNAPSE) && shape.synapses->wiring != WIRING_DENSE);
    return expr_binary(arena, OP_MULTIPLY, batch,
                       is_laid_out_later
                           ? stride_of(lowering, buffer)
                           : expr_integer(arena, TYPE_U64, (int64_t)shape_elements(shape)));
}

// A CPU's sparse targets count from the start of a block, which a pass knows nothing of.
static bool is_told_post(const Lowering *lowering) {
    const Kernel *kernel = lowering->kernel;
    if (kernel->kind != KERNEL_DELIVER) return kernel->kind == KERNEL_INIT_ROW;
    if (kernel->storage == ROWS_SPARSE && kernel->is_pass)
        return lowering->program->options.backend == BACKEND_CUDA;
    return kernel->storage != ROWS_DIAGONAL;
}

Expr *place_in(Lowering *lowering, const Buffer *buffer, Axes axes) {
    const Axes elements = axes & AXES_ELEMENT;
    Expr *index;
    if (!elements)
        index = expr_integer(lowering->arena, TYPE_U32, 0);
    else if (elements == (lowering->shape.axes & AXES_ELEMENT))
        index = coordinate(lowering, COORDINATE_ELEMENT);
    else if (elements == AXIS_POST && is_told_post(lowering))
        index = coordinate(lowering, COORDINATE_POST);
    else if (elements == AXIS_PRE && lowering->kernel->kind == KERNEL_DELIVER)
        index = coordinate(lowering, COORDINATE_PRE);
    else
        index = builtin_value(lowering, elements == AXIS_PRE    ? BUILTIN_ID_PRE
                                        : elements == AXIS_POST ? BUILTIN_ID_POST
                                                                : BUILTIN_ID_KERNEL);
    // Each may add an argument, so their order must not be left to the C compiler.
    Expr *offset = batch_offset(lowering, buffer);
    return expr_load(lowering->arena, address_of(lowering, buffer), offset, index);
}

Expr *place_after(Lowering *lowering, Expr *place, Expr *count) {
    Expr **offset = &place->operands[1];
    *offset =
        expr_is_constant(*offset, 0) ? count : expr_binary(lowering->arena, OP_ADD, *offset, count);
    return place;
}

Expr *place_in_ring(Lowering *lowering, const Buffer *ring, Axes axes, Expr *delay) {
    Arena *arena = lowering->arena;
    Expr *place = place_in(lowering, ring, axes);
    Expr *due = coordinate(lowering, COORDINATE_STEPS);
    if (delay) due = expr_binary(arena, OP_ADD, due, delay);
    Expr *mask = argument(lowering, (Binding){.kind = BIND_RING_MASK, .index = ring->index},
                          "ring_mask", TYPE_U64);
    Expr *slot = expr_binary(arena, OP_MULTIPLY, expr_binary(arena, OP_BIT_AND, due, mask),
                             expr_integer(arena, TYPE_U64, ring->shape.neurons));
    if (!delay || delay->kind == EXPR_CONSTANT || lowering->kernel->kind == KERNEL_UPDATE)
        return place_after(lowering, place, slot);
    // A synapse's own slot is part of its index.
    place->operands[2] = expr_binary(arena, OP_ADD, place->operands[2], slot);
    return place;
}

// One product, so that times that should be equal are.
Expr *time_ahead(Lowering *lowering, uint32_t steps) {
    Arena *arena = lowering->arena;
    const Network *network = &lowering->program->network;
    Expr *step = coordinate(lowering, COORDINATE_STEP);
    if (steps > 0) step = expr_binary(arena, OP_ADD, step, expr_integer(arena, TYPE_U64, steps));
    return expr_convert(
        arena, expr_binary(arena, OP_MULTIPLY, step, expr_real(arena, TYPE_F64, network->dt)),
        network->evaluator.timepoint);
}

static Expr *count(Lowering *lowering, uint32_t value, const char *label) {
    return expr_labelled(lowering->arena, number_from_integer(TYPE_U32, value), label);
}

Expr *place_in_row(Lowering *lowering) {
    if (lowering->kernel->kind == KERNEL_INIT_ROW) return coordinate(lowering, COORDINATE_ELEMENT);
    if (lowering->kernel->storage == ROWS_DENSE) return coordinate(lowering, COORDINATE_POST);
    return expr_binary(lowering->arena, OP_SUBTRACT, coordinate(lowering, COORDINATE_ELEMENT),
                       coordinate(lowering, COORDINATE_ROW_START));
}

Expr *padded_id(Lowering *lowering) {
    Arena *arena = lowering->arena;
    Expr *row =
        expr_binary(arena, OP_MULTIPLY, coordinate(lowering, COORDINATE_PRE), row_stride(lowering));
    return expr_binary(arena, OP_ADD, row, expr_convert(arena, place_in_row(lowering), TYPE_U32));
}

// Where a flat pass over dense synapses has got to.
static Expr *dense_id(Lowering *lowering, Builtin builtin) {
    Arena *arena = lowering->arena;
    Expr *element = coordinate(lowering, COORDINATE_ELEMENT);
    if (shape_elements(lowering->shape) <= UINT32_MAX)
        element = expr_convert(arena, element, TYPE_U32);
    return expr_binary(arena, builtin == BUILTIN_ID_PRE ? OP_DIVIDE : OP_REMAINDER, element,
                       builtin_value(lowering, BUILTIN_NUM_POST));
}

static Expr *synapse_id(Lowering *lowering, Builtin builtin) {
    const Kernel *kernel = lowering->kernel;
    const Storage storage = kernel->storage;
    if (kernel->kind == KERNEL_WIRING || !(lowering->shape.axes & AXES_SYNAPSE))
        return coordinate(lowering, COORDINATE_ELEMENT);
    const bool has_fresh_row = kernel->kind == KERNEL_INIT_ROW || storage == ROWS_MADE;
    if (builtin == BUILTIN_ID_PRE && kernel->kind != KERNEL_UPDATE)
        return coordinate(lowering, COORDINATE_PRE);
    if (builtin == BUILTIN_ID_POST && is_told_post(lowering))
        return coordinate(lowering, COORDINATE_POST);
    if (builtin == BUILTIN_ID_KERNEL && has_fresh_row)
        return coordinate(lowering, COORDINATE_ENTRY);
    if (builtin == BUILTIN_ID_SYN && has_fresh_row) return padded_id(lowering);
    if (builtin == BUILTIN_ID_SYN && storage != ROWS_SPARSE)
        return coordinate(lowering, COORDINATE_ELEMENT);
    if (storage == ROWS_DENSE) return dense_id(lowering, builtin);
    return place_in(lowering, stored_ids(lowering->program, lowering->shape.synapses, builtin),
                    AXES_SYNAPSE);
}

static Expr *named(Lowering *lowering, const char *name, Expr *value, Type type) {
    value = expr_convert(lowering->arena, value, type);
    if (value->kind == EXPR_CONSTANT) return value;
    return expr_symbol(lowering->arena, declare_local(lowering, &lowering->prologue, name, value));
}

static Expr *work_out(Lowering *lowering, Builtin builtin) {
    const Network *network = &lowering->program->network;
    const Group *synapses = lowering->shape.synapses;
    switch (builtin) {
    case BUILTIN_T:
        return named(lowering, "t", time_ahead(lowering, 0), network->evaluator.timepoint);
    case BUILTIN_BATCH: return coordinate(lowering, COORDINATE_BATCH);
    case BUILTIN_NUM_BATCH: return count(lowering, network->batch_size, "num_batch");
    case BUILTIN_ID:
        return named(lowering, "id", coordinate(lowering, COORDINATE_ELEMENT), TYPE_U32);
    case BUILTIN_NUM_NEURONS: return count(lowering, lowering->shape.neurons, "num_neurons");
    case BUILTIN_ID_PRE: return named(lowering, "id_pre", synapse_id(lowering, builtin), TYPE_U32);
    case BUILTIN_ID_POST:
        return named(lowering, "id_post", synapse_id(lowering, builtin), TYPE_U32);
    case BUILTIN_ID_SYN: return named(lowering, "id_syn", synapse_id(lowering, builtin), TYPE_U32);
    case BUILTIN_NUM_PRE: return count(lowering, synapses->source->shape.neurons, "num_pre");
    case BUILTIN_NUM_POST: return count(lowering, synapses->target->shape.neurons, "num_post");
    case BUILTIN_ID_KERNEL:
        return named(lowering, "id_kernel", synapse_id(lowering, builtin), TYPE_U32);
    case BUILTIN_ROW_LEN:
        return lowering->kernel->storage == ROWS_DENSE
                   ? builtin_value(lowering, BUILTIN_NUM_POST)
                   : coordinate(lowering, COORDINATE_ROW_LENGTH);
    case BUILTIN_ROW_STRIDE: return row_stride(lowering);
    case BUILTIN_NUM_THREADS: return count(lowering, 1, "num_threads");
    default: return count(lowering, 0, NULL); // id_thread and where a thread's targets begin
    }
}

Expr *builtin_value(Lowering *lowering, Builtin builtin) {
    if (!lowering->builtins[builtin]) lowering->builtins[builtin] = work_out(lowering, builtin);
    return lowering->builtins[builtin];
}
