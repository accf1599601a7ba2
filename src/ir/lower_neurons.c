// Lowers a population's step: its inputs, its own model, and what synapses do at each neuron.
#include "ir/lower.h"

static void add_to(Arena *arena, Block *block, Symbol *sum, Expr *amount) {
    block_set(arena, block, STMT_ASSIGN, sum,
              expr_binary(arena, OP_ADD, expr_symbol(arena, sum), amount));
}

static void inject(Frame *frame, Block *block, const Stmt *request, Expr *const *operands) {
    (void)request;
    add_to(frame->lowering->arena, block, frame->context, operands[0]);
}

// NULL stands for Isyn.
static Symbol *input_of(Frame *neuron, const Member *input) {
    const Definition *model = neuron->instance->definition;
    return frame_meaning(neuron, input ? input->symbol : model->builtins[BUILTIN_ISYN])->symbol;
}

// The frame of a postsynaptic model or a current source.
static Frame *attach(Frame *neuron, const Instance *instance) {
    Frame *frame = frame_create(neuron->lowering, instance);
    frame->perform = inject;
    frame->context = input_of(neuron, instance->group->target_input);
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
    Symbol *in_syn = copy_in(lowering, "inSyn", synapses->input, axes);
    if (synapses->input_ring) {
        Expr *due = place_in_ring(lowering, synapses->input_ring, axes, NULL);
        add_to(arena, &lowering->body, in_syn, due);
        add_store(arena, &lowering->body, due, expr_integer(arena, due->type, 0));
    }
    const Definition *model = synapses->postsynaptic->definition;
    Frame *frame = attach(neuron, synapses->postsynaptic);
    frame_define(frame, model->builtins[BUILTIN_IN_SYN], expr_symbol(arena, in_syn));
    inline_code(frame, definition_code(model, "sim"), &lowering->body);
}

static void gather_input(Frame *neuron) {
    Lowering *lowering = neuron->lowering;
    const Group *population = neuron->instance->group;
    start_inputs(neuron);
    EACH (synapses, population->incoming)
        if ((*synapses)->input->owner == *synapses) apply_postsynaptic(neuron, *synapses);
    EACH (side, population->attached[SIDE_PRE]) {
        const Group *synapses = (*side)->synapses;
        const Buffer *sums = synapses->pre_input;
        if (!sums) continue;
        Expr *sum = drain_partials(lowering, sums, part_count(synapses), FOLD_SUM,
                                   number_from_integer(sums->type, 0));
        add_to(lowering->arena, &lowering->body, input_of(neuron, synapses->source_input), sum);
    }
    EACH (source, population->current_sources)
        inline_code(attach(neuron, (*source)->model),
                    definition_code((*source)->model->definition, "injection"), &lowering->body);
}

static Symbol *copy_of_times(Lowering *lowering, const Buffer *times) {
    return copy_in(lowering, "st", times, times->shape.axes);
}

// At a neuron, these names all mean its latest firing before this step, with no delay added.
static Expr *resolve_time(Frame *frame, const Member *member, Builtin builtin) {
    const bool is_event = builtin == BUILTIN_SET || builtin == BUILTIN_PREV_SET;
    if (member || (!is_event && builtin != BUILTIN_ST && builtin < BUILTIN_ST_PRE)) return NULL;
    Lowering *lowering = frame->lowering;
    const Side *side = frame->context;
    const Buffer *times =
        firing_times(lowering->program, side ? side->population : frame->instance->group,
                     side && is_event ? side->event_list : 0, 0);
    return expr_symbol(lowering->arena, copy_of_times(lowering, times));
}

static void stamp_times(Frame *neuron, unsigned list, Block *block) {
    Lowering *lowering = neuron->lowering;
    EACH (timer, neuron->instance->group->timers)
        if (timer->list == list)
            block_set(lowering->arena, block, STMT_ASSIGN, copy_of_times(lowering, timer->times),
                      time_ahead(lowering, timer->lead));
}

typedef LIST(Frame *) Frames;

// Outgoing groups come before incoming ones.
static Frames frame_sides(Frame *neuron) {
    Lowering *lowering = neuron->lowering;
    Frames frames = {0};
    for (SideKind kind = 0; kind < SIDE_COUNT; kind++) {
        EACH (side, neuron->instance->group->attached[kind]) {
            Frame *frame = frame_create(lowering, (*side)->synapses->model);
            frame->resolve = resolve_time;
            frame->context = *side;
            frame->stream_name =
                arena_format(lowering->arena, "%s %s", frame->stream_name, side_name(kind));
            PUSH(lowering->arena, frames, frame);
        }
    }
    return frames;
}

static Expr *inline_side_code(Frame *frame, const char *suffix, Block *into) {
    const Side *side = frame->context;
    return inline_code(frame, side_code(frame->instance->definition, side->kind, suffix), into);
}

static void fire_events(Frame *neuron, Frame *side) {
    Lowering *lowering = neuron->lowering;
    const unsigned list = ((const Side *)side->context)->event_list;
    if (list == 0) return;
    Expr *fires = inline_side_code(side, "event_threshold_condition", &lowering->body);
    Block on_event = {0};
    block_effect(lowering->arena, &on_event, EFFECT_SPIKE, NULL, NULL)->index = list;
    stamp_times(neuron, list, &on_event);
    block_if(lowering->arena, &lowering->body, fires, on_event, (Block){0});
}

static Block on_spike(Frame *neuron, Frames sides) {
    const Group *population = neuron->instance->group;
    Block block = {0};
    EACH (side, sides)
        inline_side_code(*side, "spike", &block);
    if (population->is_heard)
        block_effect(neuron->lowering->arena, &block, EFFECT_SPIKE, NULL, NULL);
    inline_code(neuron, definition_code(neuron->instance->definition, "reset"), &block);
    stamp_times(neuron, 0, &block);
    if (population->has_fired) {
        Symbol *flag =
            copy_in(neuron->lowering, "has_fired", population->has_fired, population->shape.axes);
        block_set(neuron->lowering->arena, &block, STMT_ASSIGN, flag,
                  expr_integer(neuron->lowering->arena, TYPE_BOOL, true));
    }
    return block;
}

static void integrate_and_fire(Frame *neuron) {
    Lowering *lowering = neuron->lowering;
    Arena *arena = lowering->arena;
    Block *body = &lowering->body;
    const Definition *model = neuron->instance->definition;
    const Code *threshold = definition_code(model, "threshold_condition");

    Symbol *was_above = NULL;
    if (threshold && model->auto_refractory)
        was_above =
            declare_local(lowering, body, "was_above", inline_code(neuron, threshold, body));
    inline_code(neuron, definition_code(model, "sim"), body);
    const Frames sides = frame_sides(neuron);
    EACH (side, sides)
        inline_side_code(*side, "dynamics", body);
    EACH (side, sides)
        fire_events(neuron, *side);
    if (!threshold) return;

    Expr *fires = inline_code(neuron, threshold, body);
    if (was_above)
        fires = expr_binary(arena, OP_AND, fires,
                            expr_unary(arena, OP_NOT, expr_symbol(arena, was_above)));
    block_if(arena, body, fires, on_spike(neuron, sides), (Block){0});
}

// A spike becomes the previous one a step after it was fired.
static void age_spike_times(Lowering *lowering, Group *population) {
    Arena *arena = lowering->arena;
    population->has_fired =
        add_hidden_buffer(lowering->program, arena_format(arena, "%s.has_fired", population->name),
                          population->shape, number_from_integer(TYPE_BOOL, false));
    Symbol *flag = copy_in(lowering, "has_fired", population->has_fired, population->shape.axes);
    Block on_flag = {0};
    block_set(arena, &on_flag, STMT_ASSIGN, copy_of_times(lowering, population->prev_spike_time),
              expr_symbol(arena, copy_of_times(lowering, population->spike_time)));
    block_if(arena, &lowering->body, expr_symbol(arena, flag), on_flag, (Block){0});
    block_set(arena, &lowering->body, STMT_ASSIGN, flag, expr_integer(arena, TYPE_BOOL, false));
}

static Call *lower_population(Program *program, Group *population) {
    const Definition *model = population->model->definition;
    if (model->code.count + population->incoming.count + population->current_sources.count +
            population->attached[SIDE_PRE].count ==
        0)
        return NULL;
    Lowering *lowering = lowering_begin(program, KERNEL_NEURONS,
                                        arena_format(program->arena, "step_%s", model->name.text),
                                        population->name, population->shape);
    Frame *neuron = frame_create(lowering, population->model);
    neuron->resolve = resolve_time;
    extend_histories(lowering, population);
    if (population->prev_spike_time) age_spike_times(lowering, population);
    gather_input(neuron);
    integrate_and_fire(neuron);
    take_samples(lowering, population);
    return lowering_finish(lowering);
}

void lower_neurons(Program *program) {
    EACH (population, program->network.populations)
        (*population)->step = lower_population(program, *population);
}
