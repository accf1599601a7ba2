// Lowers what runs outside the time step: connectivity, initialisers and the run block.
#include "ir/lower.h"

Buffer *stored_ids(Program *program, Group *synapses, Builtin builtin) {
    Buffer **stored = &synapses->stored_ids[builtin];
    if (*stored) return *stored;
    Arena *arena = program->arena;
    const char *id = synapses->model->definition->builtins[builtin]->name;
    const Shape shape = {.axes = AXES_SYNAPSE, .synapses = synapses};
    const char *name = arena_format(arena, "%s.%s", synapses->name, id);
    Lowering *lowering =
        lowering_begin(program, KERNEL_INIT_ROW, arena_format(arena, "init_%s", id), name, shape);
    block_effect(arena, &lowering->body, EFFECT_YIELD, builtin_value(lowering, builtin), NULL);
    const Origin origin = {.kind = FROM_INITIALISER, .call = lowering_finish(lowering)};
    return *stored = network_add_buffer(&program->network, (Buffer){.name = name,
                                                                    .hidden = true,
                                                                    .type = TYPE_U32,
                                                                    .shape = shape,
                                                                    .origin = origin,
                                                                    .owner = synapses});
}

static Frame *begin(Program *program, KernelKind kind, const char *verb, const Instance *instance,
                    Shape shape) {
    const char *name = arena_format(program->arena, "%s_%s", verb, instance->definition->name.text);
    return frame_create(lowering_begin(program, kind, name, instance->name, shape), instance);
}

static Expr *inline_initialiser(Frame *frame, const Buffer *buffer, const char *name, Block *into) {
    Lowering *lowering = frame->lowering;
    const Definition *model = frame->instance->definition;
    Expr *value =
        expr_symbol(lowering->arena, declare_local(lowering, into, name,
                                                   expr_integer(lowering->arena, buffer->type, 0)));
    frame_define(frame, model->builtins[BUILTIN_VALUE], value);
    inline_code(frame, definition_code(model, "init"), into);
    return value;
}

static Call *lower_initialiser(Program *program, const Buffer *buffer) {
    const Shape shape = buffer->shape.axes & AXES_ELEMENT
                            ? buffer->shape
                            : (Shape){.axes = AXIS_NEURON, .neurons = 1};
    Frame *frame = begin(program, shape.axes & AXES_SYNAPSE ? KERNEL_INIT_ROW : KERNEL_INIT, "init",
                         buffer->origin.initialiser, shape);
    Lowering *lowering = frame->lowering;
    Expr *value = inline_initialiser(frame, buffer, "value", &lowering->body);
    block_effect(program->arena, &lowering->body, EFFECT_YIELD, value, NULL);
    return lowering_finish(lowering);
}

// It draws the numbers that it would draw for a stored synapse.
Expr *procedural_value(Lowering *lowering, const Buffer *variable) {
    Arena *arena = lowering->arena;
    const Origin *origin = &variable->origin;
    const char *name = variable->member->symbol->name;
    if (!origin->initialiser)
        return expr_labelled(arena,
                             origin->values.count > 0 ? origin->values.items[0]
                                                      : number_from_integer(variable->type, 0),
                             name);
    Frame *frame = frame_create(lowering, origin->initialiser);
    frame->counters[0] = place_in_row(lowering);
    frame->counters[1] = coordinate(lowering, COORDINATE_PRE);
    Block code = {0};
    Expr *value = inline_initialiser(frame, variable, name, &code);
    block_extend(arena, &lowering->prologue, code);
    lowering->kernel->is_exact = true;
    return value;
}

static Call *lower_block(Program *program, KernelKind kind, const char *verb,
                         const Instance *instance, const char *block, Shape shape) {
    const Code *code = definition_code(instance->definition, block);
    if (!code) return NULL;
    Frame *frame = begin(program, kind, verb, instance, shape);
    frame->stream_name = arena_format(program->arena, "%s %s", instance->name, block);
    inline_code(frame, code, &frame->lowering->body);
    return lowering_finish(frame->lowering);
}

void lower_construction(Program *program) {
    Network *network = &program->network;
    EACH (item, network->synapses) {
        Group *group = *item;
        if (!group->snippet) continue;

        group->host_init =
            lower_block(program, KERNEL_HOST, "prepare", group->snippet, "host_init", group->shape);
        group->build = lower_wiring(program, group, UNIT_INIT);
        if (group->storage == ROWS_MADE && program->options.backend == BACKEND_CUDA)
            group->rebuild = lower_wiring(program, group, UNIT_STEP);
    }
    // Lowering may add tables to the list.
    for (size_t i = 0; i < network->buffers.count; i++) {
        Buffer *buffer = network->buffers.items[i];
        if (buffer->origin.initialiser && buffer->kind != BUFFER_PROCEDURAL)
            buffer->origin.call = lower_initialiser(program, buffer);
    }
}

void lower_run_block(Program *program) {
    const Instance *run = program->network.run;
    if (run) program->run = lower_block(program, KERNEL_HOST, "perform", run, "run", (Shape){0});
}
