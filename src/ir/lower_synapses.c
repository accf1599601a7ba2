// Lowers synapse code. Each block of it becomes a route: a kernel, and what sets that off.
#include "ir/lower.h"

typedef struct {
    Route route;
    const Code *code;
    const char *stream_name;
} RouteLowering;

// What a route reads of its source limits how far the two can run apart.
static Expr *read_side(Frame *frame, const char *name, const Side *side, const Buffer *buffer,
                       uint32_t delay) {
    Lowering *lowering = frame->lowering;
    Arena *arena = lowering->arena;
    Route *route = &((RouteLowering *)frame->context)->route;
    if (side->kind == SIDE_PRE && delay < route->slack) route->slack = delay;
    Expr *value = past_value(lowering, side, buffer, expr_integer(arena, TYPE_U32, delay), delay);
    return expr_symbol(arena, declare_local(lowering, &lowering->prologue, name, value));
}

// A time on the grid of steps stays on it, and so equals `t` when it should.
static Expr *steps_later(Lowering *lowering, Expr *time, uint32_t steps) {
    Arena *arena = lowering->arena;
    const double dt = lowering->program->network.dt;
    Expr *length = expr_real(arena, TYPE_F64, dt);
    Expr *count =
        EXPR_CALL_NAMED(arena, "rint", TYPE_F64,
                        expr_binary(arena, OP_MULTIPLY, time, expr_real(arena, TYPE_F64, 1 / dt)));
    count = expr_symbol(arena, declare_local(lowering, &lowering->prologue, "steps", count));
    Expr *is_on_grid = expr_binary(
        arena, OP_EQUAL, time,
        expr_convert(arena, expr_binary(arena, OP_MULTIPLY, count, length), time->type));
    Expr *on_grid =
        expr_binary(arena, OP_MULTIPLY,
                    expr_binary(arena, OP_ADD, count, expr_real(arena, TYPE_F64, steps)), length);
    Expr *later =
        expr_select(arena, is_on_grid, on_grid,
                    expr_binary(arena, OP_ADD, time, expr_real(arena, TYPE_F64, steps * dt)));
    return expr_symbol(arena, declare_local(lowering, &lowering->prologue, "arrival",
                                            expr_convert(arena, later, time->type)));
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
    // Times that the model can write are kept just once, without any delay.
    const Buffer *named =
        is_previous ? side->population->prev_spike_time : side->population->spike_time;
    if (named && !is_event)
        return steps_later(lowering, read_side(frame, symbol->name, side, named, side->delay),
                           side->delay + 1);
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

static void add_to_pre(Lowering *lowering, Block *block, Expr *value) {
    Group *group = lowering->shape.synapses;
    if (!group->pre_input)
        group->pre_input = add_partials(
            lowering->program, arena_format(lowering->arena, "%s.to_pre", group->name),
            group->source->shape, number_from_integer(value->type, 0), part_count(group));
    add_accumulation(
        lowering->arena, block,
        place_in_part(lowering, group->pre_input, AXIS_BATCH | AXIS_PRE, part_count(group)), value,
        FOLD_SUM, lowering->kernel->by_column ? AIM_ANYWHERE : AIM_ROW);
}

static void add_to_kernel(Frame *frame, Block *block, const char *name, Expr *value) {
    Lowering *lowering = frame->lowering;
    const uint32_t parts = part_count(frame->instance->group);
    Buffer *kernel =
        instance_bound(frame->instance, definition_member(frame->instance->definition, name))
            ->buffer;
    if (!kernel->additions)
        kernel->additions =
            add_partials(lowering->program, arena_format(lowering->arena, "%s_added", kernel->name),
                         kernel->shape, number_from_integer(type_promoted(kernel->type), 0), parts);
    add_accumulation(lowering->arena, block,
                     place_in_part(lowering, kernel->additions, kernel->shape.axes, parts), value,
                     FOLD_SUM, AIM_ANYWHERE);
}

static void perform(Frame *frame, Block *block, const Stmt *request, Expr *const *operands) {
    Lowering *lowering = frame->lowering;
    switch (request->effect) {
    case EFFECT_READ_DELAYED: read_delayed(frame, block, request, operands[0]); break;
    case EFFECT_ADD_TO_PRE: add_to_pre(lowering, block, operands[0]); break;
    case EFFECT_ADD_TO_KERNEL: add_to_kernel(frame, block, request->text, operands[0]); break;
    default:
        add_accumulation(lowering->arena, block,
                         place_of_post_input(frame, block, request, operands), operands[0],
                         FOLD_SUM, AIM_INPUT);
    }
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
    // Parts and made rows do not go with the blocks of neurons, so those must wait for them.
    const bool is_apart = group->part_size > 0 || group->storage == ROWS_MADE;
    Route route = {.trigger = occasion->trigger, .slack = is_apart ? 0 : UINT32_MAX};
    for (const Occasion *earlier = occasions; earlier < occasion && synapses_change(group);
         earlier++)
        route.stage += definition_code(group->model->definition, earlier->block) != NULL;
    if (route.trigger == ON_EVERY_STEP) return route;
    const Side *side = &group->sides[route.trigger == ON_PRE ? SIDE_PRE : SIDE_POST];
    side->population->is_heard |= !occasion->is_event;
    route.list = occasion->is_event ? side->event_list : 0;
    route.delay = side->delay;
    if (route.trigger == ON_PRE && !is_apart) route.slack = side->delay + 1;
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

static void lower_synapse(Lowering *lowering, void *context) {
    const RouteLowering *at = context;
    Frame *frame = frame_create(lowering, lowering->shape.synapses->model);
    frame->resolve = resolve;
    frame->perform = perform;
    frame->context = context;
    frame->stream_name = at->stream_name;
    inline_code(frame, at->code, &lowering->body);
}

static void lower_route(Program *program, unsigned index, const Occasion *occasion) {
    Arena *arena = program->arena;
    const Projection *projection = program->projections.items[index];
    const Group *group = projection->members.items[0];
    const Definition *model = group->model->definition;
    const Code *code = definition_code(model, occasion->block);
    if (!code) return;
    const bool is_main = occasion->trigger == ON_PRE && !occasion->is_event;
    RouteLowering at = {plan_route(group, occasion), code,
                        is_main ? group->name
                                : arena_format(arena, "%s %s", group->name, occasion->block)};
    at.route.projection = index;

    Lowering *lowering = lowering_begin(
        program, KERNEL_DELIVER, arena_format(arena, "%s_%s", occasion->verb, model->name.text),
        route_name(arena, projection, occasion), group->shape);
    Kernel *kernel = lowering->kernel;
    kernel->is_sweep = occasion->trigger == ON_EVERY_STEP;
    kernel->by_column = occasion->trigger == ON_POST;
    kernel->strategies[DECIDE_DELIVERY] =
        kernel->by_column ? choose_strategy(program, DECIDE_DELIVERY, &(Job){.by_column = true})
                          : projection->delivery;
    lower_at_synapses(lowering, lower_synapse, &at);
    at.route.call = lowering_finish(lowering);
    PUSH(arena, program->routes, at.route);
}

void lower_synapses(Program *program) {
    for (const Occasion *occasion = occasions; occasion < occasions + COUNT_OF(occasions);
         occasion++)
        for (unsigned index = 0; index < program->projections.count; index++)
            lower_route(program, index, occasion);
}

static void apply_additions(Lowering *lowering, const PassPlan *plan) {
    Arena *arena = lowering->arena;
    const Buffer *kernel = plan->context;
    Symbol *value = copy_in(lowering, "value", kernel, kernel->shape.axes);
    Expr *added = drain_partials(lowering, kernel->additions, part_count(kernel->owner), FOLD_SUM,
                                 number_from_integer(kernel->additions->type, 0));
    block_set(arena, &lowering->body, STMT_ASSIGN, value,
              expr_binary(arena, OP_ADD, expr_symbol(arena, value), added));
}

void lower_kernel_additions(Program *program, Passes *passes) {
    EACH (buffer, program->network.buffers)
        if ((*buffer)->additions)
            lower_pass(program,
                       (PassPlan){"add_to_kernel", (*buffer)->additions->name, (*buffer)->shape,
                                  .lower = apply_additions, *buffer},
                       passes);
}

static void survey_delay(Lowering *lowering, const PassPlan *plan) {
    Arena *arena = lowering->arena;
    const Buffer *delays = plan->context;
    Expr *delay = procedural_value(lowering, delays);
    Block check = {0};
    Expr *is_legal =
        expr_binary(arena, OP_GREATER_EQUAL, delay, expr_integer(arena, delay->type, 0));
    block_fault_if(arena, &check, expr_unary(arena, OP_NOT, is_legal), delays->origin.span,
                   "a dendritic delay of {0} steps is out of range: it must be at least 0", delay,
                   NULL);
    inline_checks(frame_create(lowering, delays->origin.initialiser), check, &lowering->body);
    block_set(arena, &lowering->body, STMT_ASSIGN, plan->gatherings.items[0].contribution, delay);
}

// From then on, the longest stands for them all.
Passes lower_delay_survey(Program *program, Group *synapses) {
    Arena *arena = program->arena;
    Buffer *delays = synapses->stored_delay;
    const char *name = arena_format(arena, "%s.longest_delay", synapses->name);
    synapses->stored_delay = add_hidden_buffer(
        program, name, (Shape){0},
        number_from_integer(
            type_is_real(delays->type) || type_is_signed(delays->type) ? TYPE_U32 : delays->type,
            0));
    PassPlan plan = {"survey_delays",
                     name,
                     {.axes = AXES_SYNAPSE, .synapses = synapses},
                     .lower = survey_delay,
                     delays};
    PUSH(arena, plan.gatherings, (Gathering){synapses->stored_delay, 0, FOLD_MAX, "delay", NULL});
    Passes passes = {0};
    lower_pass(program, plan, &passes);
    return passes;
}
