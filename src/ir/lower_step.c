// Lowers a time step: the delivery of spikes, then the update of neurons.
#include "ir/lower.h"

// Where input for `delay` ticks from now waits.
static Expr *ring_place(Lowering *lowering, const Buffer *ring, Axes axes, Expr *delay) {
    Arena *arena = lowering->arena;
    Expr *place = place_in(lowering, ring, axes);
    Expr *due = coordinate(lowering, COORDINATE_TICK);
    if (delay) due = expr_binary(arena, OP_ADD, due, delay);
    Expr *mask = argument(lowering, (Binding){.kind = BIND_RING_MASK, .index = ring->index},
                          "ring_mask", TYPE_U64);
    Expr *slot = expr_binary(arena, OP_MULTIPLY, expr_binary(arena, OP_BIT_AND, due, mask),
                             expr_integer(arena, TYPE_U64, ring->shape.neurons));
    // The present slot is the same for all elements; a synapse's own is part of its index.
    Expr **part = &place->operands[delay && delay->kind != EXPR_CONSTANT ? 2 : 1];
    *part = expr_is_constant(*part, 0) ? slot : expr_binary(arena, OP_ADD, *part, slot);
    return place;
}

static Expr *checked_delay(Frame *frame, Block *block, const Stmt *request, Expr *delay) {
    Lowering *lowering = frame->lowering;
    Arena *arena = lowering->arena;
    const uint32_t limit = frame->instance->group->delay_limit;
    if (limit == 0) return delay; // the ring is made to fit the stored delays
    if (delay->kind != EXPR_CONSTANT)
        delay = expr_symbol(arena, declare_local(lowering, block, "delay", delay));
    Expr *bound = expr_labelled(arena, number_from_integer(TYPE_U32, limit), "delay_limit");
    Expr *steps = expr_convert(arena, delay, type_bytes(delay->type) == 8 ? TYPE_U64 : TYPE_U32);
    Block check = {0};
    block_fault_if(
        arena, &check, expr_binary(arena, OP_GREATER_EQUAL, steps, bound), request->span,
        "a dendritic delay of {0} steps is out of range: it must be at least 0 and below "
        "max_dendritic_delay_timesteps, which is {1}",
        delay, bound);
    inline_checks(frame, check, block);
    return delay;
}

static void deliver(Frame *frame, Block *block, const Stmt *request, Expr *const *operands) {
    Lowering *lowering = frame->lowering;
    const Group *group = frame->instance->group;
    const Axes axes = AXIS_BATCH | AXIS_POST;
    // Without a ring, any delay has been served before the code runs.
    const bool is_delayed = request->effect == EFFECT_ADD_TO_POST_DELAY && group->ring;
    Expr *delay = is_delayed ? checked_delay(frame, block, request, operands[1]) : NULL;
    Expr *place = is_delayed || lowering->program->window > 1
                      ? ring_place(lowering, group->ring, axes, delay)
                      : place_in(lowering, group->input, axes);
    place->operands[0]->symbol->written = true;
    block_effect(lowering->arena, block, EFFECT_ACCUMULATE, place, operands[0]);
}

static Call *lower_projection(Program *program, const Projection *projection) {
    const Group *group = projection->members.items[0];
    const Definition *model = group->model->definition;
    const Code *code = definition_code(model, "pre_spike_syn");
    if (!code) return NULL;
    const size_t others = projection->members.count - 1;
    const char *name = others == 0 ? group->name
                                   : arena_format(program->arena, "%s and %zu more from %s",
                                                  group->name, others, group->source->name);
    Lowering *lowering = lowering_begin(
        program, KERNEL_DELIVER, arena_format(program->arena, "deliver_%s", model->name.text), name,
        group->shape);
    lowering->kernel->strategies[DECIDE_DELIVERY] = projection->delivery;
    Frame *frame = frame_create(lowering, group->model);
    frame->perform = deliver;
    inline_code(frame, code, &lowering->body);
    return lowering_finish(lowering);
}

static void inject(Frame *frame, Block *block, const Stmt *request, Expr *const *operands) {
    (void)request;
    Arena *arena = frame->lowering->arena;
    Symbol *input = frame->context;
    block_set(arena, block, STMT_ASSIGN, input,
              expr_binary(arena, OP_ADD, expr_symbol(arena, input), operands[0]));
}

// The frame of a postsynaptic model or a current source.
static Frame *attach(Frame *neuron, const Instance *instance) {
    const Member *input = instance->group->target_input;
    Frame *frame = frame_create(neuron->lowering, instance);
    frame->neuron = neuron;
    frame->perform = inject;
    frame->context =
        frame_meaning(neuron,
                      input ? input->symbol : neuron->instance->definition->builtins[BUILTIN_ISYN])
            ->symbol;
    return frame;
}

static void define_local(Frame *frame, const Symbol *symbol, Expr *value) {
    Lowering *lowering = frame->lowering;
    frame_define(frame, symbol,
                 expr_symbol(lowering->arena,
                             declare_local(lowering, &lowering->body, symbol->name, value)));
}

static void start_inputs(Frame *neuron) {
    Arena *arena = neuron->lowering->arena;
    const Definition *model = neuron->instance->definition;
    const Symbol *isyn = model->builtins[BUILTIN_ISYN];
    define_local(neuron, isyn, expr_integer(arena, isyn->type, 0));
    EACH (member, model->members)
        if ((*member)->kind == MEMBER_INPUT)
            define_local(neuron, (*member)->symbol,
                         expr_constant(arena, instance_bound(neuron->instance, *member)->number));
}

static void apply_postsynaptic(Frame *neuron, const Group *synapses) {
    Lowering *lowering = neuron->lowering;
    Arena *arena = lowering->arena;
    const Axes axes = synapses->input->shape.axes;
    Symbol *in_syn = copy_in(lowering, "inSyn", place_in(lowering, synapses->input, axes));
    if (synapses->input_ring) {
        Expr *due = ring_place(lowering, synapses->input_ring, axes, NULL);
        block_set(arena, &lowering->body, STMT_ASSIGN, in_syn,
                  expr_binary(arena, OP_ADD, expr_symbol(arena, in_syn), due));
        add_store(arena, &lowering->body, due, expr_integer(arena, due->type, 0));
    }
    const Definition *model = synapses->postsynaptic->definition;
    Frame *frame = attach(neuron, synapses->postsynaptic);
    frame_define(frame, model->builtins[BUILTIN_IN_SYN], expr_symbol(arena, in_syn));
    inline_code(frame, definition_code(model, "sim"), &lowering->body);
}

// NULL unless the model reads `st`.
static Symbol *last_spike_time(Frame *neuron) {
    Lowering *lowering = neuron->lowering;
    Arena *arena = lowering->arena;
    const Definition *model = neuron->instance->definition;
    if (!definition_reads(model, BUILTIN_ST)) return NULL;
    Buffer times = {.name = arena_format(arena, "%s.st", neuron->instance->name),
                    .hidden = true,
                    .type = model->builtins[BUILTIN_ST]->type,
                    .shape = lowering->shape,
                    .owner = neuron->instance->group,
                    .origin.kind = FROM_CONSTANT};
    PUSH(arena, times.origin.values, number_lowest(times.type));
    const Buffer *buffer = network_add_buffer(&lowering->program->network, times);
    Symbol *local = copy_in(lowering, "st", place_in(lowering, buffer, buffer->shape.axes));
    frame_define(neuron, model->builtins[BUILTIN_ST], expr_symbol(arena, local));
    return local;
}

static void integrate_and_fire(Frame *neuron) {
    Lowering *lowering = neuron->lowering;
    Arena *arena = lowering->arena;
    Block *body = &lowering->body;
    const Group *population = neuron->instance->group;
    const Definition *model = neuron->instance->definition;
    const Code *threshold = definition_code(model, "threshold_condition");
    Symbol *spike_time = last_spike_time(neuron);

    Symbol *was_above = NULL;
    if (threshold && model->auto_refractory)
        was_above =
            declare_local(lowering, body, "was_above", inline_code(neuron, threshold, body));
    inline_code(neuron, definition_code(model, "sim"), body);
    if (!threshold) return;

    Expr *fires = inline_code(neuron, threshold, body);
    if (was_above)
        fires = expr_binary(arena, OP_AND, fires,
                            expr_unary(arena, OP_NOT, expr_symbol(arena, was_above)));
    Block on_spike = {0};
    if (population->is_recorded || population->has_outgoing)
        block_effect(arena, &on_spike, EFFECT_SPIKE, NULL, NULL);
    inline_code(neuron, definition_code(model, "reset"), &on_spike);
    if (spike_time)
        block_set(arena, &on_spike, STMT_ASSIGN, spike_time, builtin_value(lowering, BUILTIN_T));
    block_if(arena, body, fires, on_spike, (Block){0});
}

static Call *lower_population(Program *program, const Group *population) {
    const Definition *model = population->model->definition;
    if (model->code.count + population->incoming.count + population->current_sources.count == 0)
        return NULL;
    Lowering *lowering = lowering_begin(program, KERNEL_NEURONS,
                                        arena_format(program->arena, "step_%s", model->name.text),
                                        population->name, population->shape);
    Frame *neuron = frame_create(lowering, population->model);
    start_inputs(neuron);
    EACH (synapses, population->incoming)
        if ((*synapses)->input->owner == *synapses) apply_postsynaptic(neuron, *synapses);
    EACH (source, population->current_sources)
        inline_code(attach(neuron, (*source)->model),
                    definition_code((*source)->model->definition, "injection"), &lowering->body);
    integrate_and_fire(neuron);
    return lowering_finish(lowering);
}

void lower_step(Program *program) {
    EACH (projection, program->projections)
        (*projection)->call = lower_projection(program, *projection);
    EACH (population, program->network.populations)
        (*population)->step = lower_population(program, *population);
}
