// Lowers synapse code. Each block of it becomes a route: a kernel, and what sets that off.
#include "ir/lower.h"

// What a route reads of its source limits how far the two can run apart.
static Expr *read_side(Frame *frame, const char *name, const Side *side, const Buffer *buffer,
                       uint32_t delay) {
    Lowering *lowering = frame->lowering;
    Arena *arena = lowering->arena;
    Route *route = frame->context;
    if (side->kind == SIDE_PRE && delay < route->slack) route->slack = delay;
    Expr *value = past_value(lowering, side, buffer, expr_integer(arena, TYPE_U32, delay), delay);
    return expr_symbol(arena, declare_local(lowering, &lowering->prologue, name, value));
}

static Expr *read_arrival(Frame *frame, Builtin builtin) {
    Lowering *lowering = frame->lowering;
    const Symbol *symbol = frame->instance->definition->builtins[builtin];
    const Side *side = &frame->instance->group->sides[(builtin - BUILTIN_ST_PRE) % SIDE_COUNT];
    const bool is_event = builtin >= BUILTIN_SET_PRE;
    const bool is_previous =
        builtin == BUILTIN_PREV_ST_PRE + side->kind || builtin == BUILTIN_PREV_SET_PRE + side->kind;
    if (is_event && side->event_list == 0)
        return expr_constant(lowering->arena, number_lowest(symbol->type));
    const Buffer *times = firing_times(lowering->program, side->population,
                                       is_event ? side->event_list : 0, side->delay + 1);
    return read_side(frame, symbol->name, side, times, side->delay + is_previous);
}

static Expr *resolve(Frame *frame, const Member *member, Builtin builtin) {
    if (!member) return builtin >= BUILTIN_ST_PRE ? read_arrival(frame, builtin) : NULL;
    if (member_side(member) == SIDE_NONE) return NULL;
    const Side *side = &frame->instance->group->sides[member_side(member)];
    return read_side(frame, member->symbol->name, side,
                     instance_bound(frame->instance, member)->buffer, side->delay);
}

// Faults if `delay`, taken as unsigned, stands in the relation `beyond` to the group's limit.
static Expr *checked_delay(Frame *frame, Block *block, const Stmt *request, Expr *delay,
                           Operator beyond) {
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
        arena, &check, expr_binary(arena, beyond, steps, bound), request->span,
        arena_format(arena,
                     "a dendritic delay of {0} steps is out of range: it must be at least 0 and %s "
                     "max_dendritic_delay_timesteps, which is {1}",
                     beyond == OP_GREATER ? "at most" : "below"),
        delay, bound);
    inline_checks(frame, check, block);
    return delay;
}

static void read_delayed(Frame *frame, Block *block, const Stmt *request, Expr *delay) {
    Lowering *lowering = frame->lowering;
    const Group *group = frame->instance->group;
    const Member *member = definition_member(frame->instance->definition, request->text);
    Expr *value = past_value(
        lowering, &group->sides[SIDE_POST], instance_bound(frame->instance, member)->buffer,
        checked_delay(frame, block, request, delay, OP_GREATER), group->delay_limit);
    frame_define(
        frame, request->symbol,
        expr_symbol(lowering->arena, declare_local(lowering, block, request->text, value)));
}

static Expr *place_of_post_input(Frame *frame, Block *block, const Stmt *request,
                                 Expr *const *operands) {
    Lowering *lowering = frame->lowering;
    const Group *group = frame->instance->group;
    const Axes axes = AXIS_BATCH | AXIS_POST;
    // Without a ring, any delay has been served before the code runs.
    const bool is_delayed = request->effect == EFFECT_ADD_TO_POST_DELAY && group->ring;
    Expr *delay =
        is_delayed ? checked_delay(frame, block, request, operands[1], OP_GREATER_EQUAL) : NULL;
    return is_delayed || lowering->program->window > 1
               ? place_in_ring(lowering, group->ring, axes, delay)
               : place_in(lowering, group->input, axes);
}

static Expr *place_of_pre_input(Frame *frame) {
    Network *network = &frame->lowering->program->network;
    Group *group = frame->instance->group;
    Route *route = frame->context;
    route->feeds_pre = true;
    route->slack = 0;
    if (!group->pre_input)
        group->pre_input = network_add_buffer(
            network,
            (Buffer){.name = arena_format(frame->lowering->arena, "%s.to_pre", group->name),
                     .hidden = true,
                     .type = network->evaluator.scalar,
                     .shape = group->source->shape,
                     .owner = group});
    return place_in(frame->lowering, group->pre_input, AXIS_BATCH | AXIS_PRE);
}

static void perform(Frame *frame, Block *block, const Stmt *request, Expr *const *operands) {
    if (request->effect == EFFECT_READ_DELAYED) {
        read_delayed(frame, block, request, operands[0]);
        return;
    }
    const SideKind side = request->effect == EFFECT_ADD_TO_PRE ? SIDE_PRE : SIDE_POST;
    Expr *place = side == SIDE_PRE ? place_of_pre_input(frame)
                                   : place_of_post_input(frame, block, request, operands);
    place->operands[0]->symbol->written = true;
    block_effect(frame->lowering->arena, block, EFFECT_ACCUMULATE, place, operands[0])->index =
        side;
}

// In the order in which a group's blocks run.
typedef struct {
    const char *block, *verb;
    Trigger trigger;
    bool is_event;
} Occasion;

static const Occasion occasions[] = {
    {"synapse_dynamics", "evolve", ON_EVERY_STEP, false},
    {"pre_event_syn", "deliver_events", ON_PRE, true},
    {"pre_spike_syn", "deliver", ON_PRE, false},
    {"post_event_syn", "return_events", ON_POST, true},
    {"post_spike_syn", "return", ON_POST, false},
};

static Route plan_route(const Group *group, const Occasion *occasion) {
    Route route = {.trigger = occasion->trigger, .slack = UINT32_MAX};
    for (const Occasion *earlier = occasions; earlier < occasion && synapses_change(group);
         earlier++)
        route.stage += definition_code(group->model->definition, earlier->block) != NULL;
    if (route.trigger == ON_EVERY_STEP) return route;
    const Side *side = &group->sides[route.trigger == ON_PRE ? SIDE_PRE : SIDE_POST];
    side->population->is_heard |= !occasion->is_event;
    route.list = occasion->is_event ? side->event_list : 0;
    route.delay = side->delay;
    if (route.trigger == ON_PRE) route.slack = side->delay + 1;
    return route;
}

static const char *route_name(Arena *arena, const Projection *projection,
                              const Occasion *occasion) {
    const Group *group = projection->members.items[0];
    const size_t others = projection->members.count - 1;
    if (others > 0)
        return arena_format(arena, "%s and %zu more from %s", group->name, others,
                            group->source->name);
    return is_feedforward(group->model->definition)
               ? group->name
               : arena_format(arena, "%s, %s", group->name, occasion->block);
}

static void lower_route(Program *program, unsigned index, const Occasion *occasion) {
    Arena *arena = program->arena;
    const Projection *projection = program->projections.items[index];
    const Group *group = projection->members.items[0];
    const Definition *model = group->model->definition;
    const Code *code = definition_code(model, occasion->block);
    if (!code) return;
    Route route = plan_route(group, occasion);
    route.projection = index;

    Lowering *lowering = lowering_begin(
        program, KERNEL_DELIVER, arena_format(arena, "%s_%s", occasion->verb, model->name.text),
        route_name(arena, projection, occasion), group->shape);
    Kernel *kernel = lowering->kernel;
    kernel->by_column = route.trigger == ON_POST;
    kernel->strategies[DECIDE_DELIVERY] =
        kernel->by_column
            ? choose_strategy(&program->options, DECIDE_DELIVERY, &(Job){.by_column = true})
            : projection->delivery;
    Frame *frame = frame_create(lowering, group->model);
    frame->resolve = resolve;
    frame->perform = perform;
    frame->context = &route;
    if (route.trigger != ON_PRE || occasion->is_event)
        frame->stream_name = arena_format(arena, "%s %s", group->name, occasion->block);
    inline_code(frame, code, &lowering->body);
    route.call = lowering_finish(lowering);
    PUSH(arena, program->routes, route);
}

void lower_synapses(Program *program) {
    for (const Occasion *occasion = occasions; occasion < occasions + COUNT_OF(occasions);
         occasion++)
        for (unsigned index = 0; index < program->projections.count; index++)
            lower_route(program, index, occasion);
}
