// Kernels under construction: their arguments, coordinates, built-in values and addresses.
#include "ir/lower.h"

#include <string.h>

Lowering *lowering_begin(Program *program, KernelKind kind, const char *kernel_name,
                         const char *call_name, Shape shape) {
    Arena *arena = program->arena;
    Kernel *kernel = NEW(arena, Kernel, .kind = kind, .name = kernel_name,
                         .is_dense = shape.synapses && shape.synapses->wiring == WIRING_DENSE,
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

Call *lowering_finish(Lowering *lowering) {
    Arena *arena = lowering->arena;
    Kernel *kernel = lowering->kernel;
    kernel->body = lowering->prologue;
    block_extend(arena, &kernel->body, lowering->body);
    EACH (copy, lowering->copies)
        if (copy->local->written)
            add_store(arena, &kernel->body, copy->place, expr_symbol(arena, copy->local));
    lowering->call->reductions = kernel->reductions;
    lowering->call->index = (unsigned)lowering->program->calls.count;
    PUSH(arena, lowering->program->calls, lowering->call);
    return lowering->call;
}

Expr *coordinate(Lowering *lowering, Coordinate which) {
    static const struct {
        const char *name;
        Type type;
    } coordinates[COORDINATE_COUNT] = {
        {"step", TYPE_U64}, {"tick", TYPE_U64}, {"batch", TYPE_U32},      {"element", TYPE_U64},
        {"pre", TYPE_U32},  {"post", TYPE_U64}, {"row_length", TYPE_U32},
    };
    const Kernel *kernel = lowering->kernel;
    const bool is_always_zero =
        kernel_unit(kernel) != UNIT_STEP
            ? which <= COORDINATE_BATCH || kernel->kind == KERNEL_HOST
            : which == COORDINATE_BATCH &&
                  shape_batches(&lowering->program->network, lowering->shape) == 1;
    if (is_always_zero) return expr_integer(lowering->arena, coordinates[which].type, 0);
    Symbol **symbol = &lowering->kernel->coordinates[which];
    if (!*symbol)
        *symbol = NEW(lowering->arena, Symbol, .kind = SYMBOL_COORDINATE, .index = which,
                      .name = coordinates[which].name, .type = coordinates[which].type);
    return expr_symbol(lowering->arena, *symbol);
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
    if (shape_batches(&lowering->program->network, buffer->shape) == 1)
        return expr_integer(arena, TYPE_U64, 0);
    const Group *synapses = buffer->shape.axes & AXES_SYNAPSE ? buffer->shape.synapses : NULL;
    const bool is_laid_out_later =
        buffer->kind != BUFFER_VARIABLE || (synapses && synapses->wiring != WIRING_DENSE);
    Expr *stride = is_laid_out_later
                       ? buffer_argument(lowering, buffer, BIND_STRIDE, "stride", TYPE_U64)
                       : expr_integer(arena, TYPE_U64, (int64_t)shape_elements(buffer->shape));
    Expr *batch = expr_convert(arena, coordinate(lowering, COORDINATE_BATCH), TYPE_U64);
    return buffer->shape.axes & AXES_ELEMENT ? expr_binary(arena, OP_MULTIPLY, batch, stride)
                                             : batch;
}

Expr *place_in(Lowering *lowering, const Buffer *buffer, Axes axes) {
    const Axes elements = axes & AXES_ELEMENT;
    Expr *index;
    if (!elements)
        index = expr_integer(lowering->arena, TYPE_U32, 0);
    else if (elements == (lowering->shape.axes & AXES_ELEMENT))
        index = coordinate(lowering, COORDINATE_ELEMENT);
    else if (elements == AXIS_POST && lowering->kernel->kind == KERNEL_DELIVER)
        index = coordinate(lowering, COORDINATE_POST);
    else
        index = builtin_value(lowering, elements == AXIS_PRE ? BUILTIN_ID_PRE : BUILTIN_ID_POST);
    return expr_load(lowering->arena, address_of(lowering, buffer), batch_offset(lowering, buffer),
                     index);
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
    Expr *due = coordinate(lowering, COORDINATE_TICK);
    if (delay) due = expr_binary(arena, OP_ADD, due, delay);
    Expr *mask = argument(lowering, (Binding){.kind = BIND_RING_MASK, .index = ring->index},
                          "ring_mask", TYPE_U64);
    Expr *slot = expr_binary(arena, OP_MULTIPLY, expr_binary(arena, OP_BIT_AND, due, mask),
                             expr_integer(arena, TYPE_U64, ring->shape.neurons));
    if (!delay || delay->kind == EXPR_CONSTANT) return place_after(lowering, place, slot);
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

// An update sees synapses as one flat list, and must work out or look up where each lies.
static Expr *flat_synapse_id(Lowering *lowering, Builtin builtin) {
    Arena *arena = lowering->arena;
    if (!lowering->kernel->is_dense)
        return place_in(lowering, stored_ids(lowering->program, lowering->shape.synapses, builtin),
                        AXES_SYNAPSE);
    Expr *element = coordinate(lowering, COORDINATE_ELEMENT);
    if (builtin == BUILTIN_ID_SYN) return element;
    if (shape_elements(lowering->shape) <= UINT32_MAX)
        element = expr_convert(arena, element, TYPE_U32);
    return expr_binary(arena, builtin == BUILTIN_ID_PRE ? OP_DIVIDE : OP_REMAINDER, element,
                       builtin_value(lowering, BUILTIN_NUM_POST));
}

static Expr *synapse_id(Lowering *lowering, Builtin builtin) {
    Arena *arena = lowering->arena;
    const KernelKind kind = lowering->kernel->kind;
    if (kind == KERNEL_WIRING) return coordinate(lowering, COORDINATE_ELEMENT);
    if (kind == KERNEL_UPDATE) return flat_synapse_id(lowering, builtin);
    if (builtin != BUILTIN_ID_SYN)
        return coordinate(lowering, builtin == BUILTIN_ID_PRE ? COORDINATE_PRE : COORDINATE_POST);
    if (kind == KERNEL_DELIVER) return flat_synapse_id(lowering, builtin);
    const Binding binding = {.kind = BIND_ROW_STRIDE, .index = lowering->shape.synapses->index};
    Expr *row = expr_binary(arena, OP_MULTIPLY, coordinate(lowering, COORDINATE_PRE),
                            argument(lowering, binding, "row_stride", TYPE_U32));
    return expr_binary(arena, OP_ADD, row,
                       expr_convert(arena, coordinate(lowering, COORDINATE_ELEMENT), TYPE_U32));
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
    case BUILTIN_ROW_LEN: return coordinate(lowering, COORDINATE_ROW_LENGTH);
    case BUILTIN_NUM_THREADS: return count(lowering, 1, "num_threads");
    default: return count(lowering, 0, NULL); // id_thread and where a thread's targets begin
    }
}

Expr *builtin_value(Lowering *lowering, Builtin builtin) {
    if (!lowering->builtins[builtin]) lowering->builtins[builtin] = work_out(lowering, builtin);
    return lowering->builtins[builtin];
}
