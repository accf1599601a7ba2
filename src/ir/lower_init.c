// Lowers what runs outside the time step: connectivity, initialisers and the run block.
#include "ir/lower.h"

Buffer *stored_ids(Program *program, Group *synapses, Builtin builtin) {
    Buffer **stored = &synapses->stored_ids[builtin - BUILTIN_ID_PRE];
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

static Call *lower_initialiser(Program *program, const Buffer *buffer) {
    Arena *arena = program->arena;
    const Instance *instance = buffer->origin.initialiser;
    const Shape shape = buffer->shape.axes & AXES_ELEMENT
                            ? buffer->shape
                            : (Shape){.axes = AXIS_NEURON, .neurons = 1};
    Frame *frame = begin(program, shape.axes & AXES_SYNAPSE ? KERNEL_INIT_ROW : KERNEL_INIT, "init",
                         instance, shape);
    Lowering *lowering = frame->lowering;
    Expr *value = expr_symbol(arena, declare_local(lowering, &lowering->body, "value",
                                                   expr_integer(arena, buffer->type, 0)));
    frame_define(frame, instance->definition->builtins[BUILTIN_VALUE], value);
    inline_code(frame, definition_code(instance->definition, "init"), &lowering->body);
    block_effect(arena, &lowering->body, EFFECT_YIELD, value, NULL);
    return lowering_finish(lowering);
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
        const bool by_row = group->wiring == WIRING_BY_ROW;
        group->host_init =
            lower_block(program, KERNEL_HOST, "prepare", group->snippet, "host_init", group->shape);
        group->build =
            lower_block(program, KERNEL_WIRING, by_row ? "rows" : "columns", group->snippet,
                        by_row ? "row_build" : "col_build", group->shape);
    }
    // Lowering may add tables to the list.
    for (size_t i = 0; i < network->buffers.count; i++) {
        Buffer *buffer = network->buffers.items[i];
        if (buffer->origin.initialiser) buffer->origin.call = lower_initialiser(program, buffer);
    }
}

void lower_run_block(Program *program) {
    const Instance *run = program->network.run;
    if (run) program->run = lower_block(program, KERNEL_HOST, "perform", run, "run", (Shape){0});
}
