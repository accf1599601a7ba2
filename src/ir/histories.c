// What synapses know of their neurons' past: times of firing, and earlier values of variables.
//
// A history is a ring of slots. Step k begins by storing the variable in slot k - 1, so the ring
// also catches what updates and the host wrote between steps. The newest value is the variable.
#include "ir/lower.h"

#include <inttypes.h>

Buffer *firing_times(Program *program, Group *population, unsigned list, uint32_t lead) {
    EACH (timer, population->timers)
        if (timer->list == list && timer->lead == lead) return timer->times;
    Arena *arena = program->arena;
    Buffer *added = add_hidden_buffer(
        program, arena_format(arena, "%s.%s", population->name, list == 0 ? "st" : "set"),
        population->shape, number_lowest(program->network.evaluator.timepoint));
    PUSH(arena, population->timers, (Timer){list, lead, added});
    return added;
}

static const Buffer *history_of(Program *program, const Side *side, const Buffer *buffer,
                                uint32_t delay) {
    Group *population = side->population;
    // On the CPU, the thread that has the source may be up to a whole delay ahead.
    const bool is_shared = side->kind == SIDE_PRE && program->options.backend == BACKEND_C;
    uint64_t slots = 1;
    while (slots < (is_shared ? 2 * delay : delay))
        slots *= 2;
    const uint64_t length = slots * population->shape.neurons;
    EACH (history, population->histories)
        if ((*history)->remembered == buffer && (*history)->length >= length) return *history;
    // Every instance has its own, since instances need not keep in step.
    Buffer *history = network_add_buffer(
        &program->network, (Buffer){.kind = BUFFER_HISTORY,
                                    .name = arena_format(program->arena, "%s_past", buffer->name),
                                    .hidden = true,
                                    .type = buffer->type,
                                    .shape = population->shape,
                                    .length = length,
                                    .owner = population,
                                    .remembered = buffer});
    PUSH(program->arena, population->histories, history);
    return history;
}

// Where the slot of tick - 1 - delay begins.
static Expr *slot_start(Lowering *lowering, const Buffer *history, Expr *delay, Type type) {
    Arena *arena = lowering->arena;
    const uint32_t neurons = history->shape.neurons;
    Expr *age =
        expr_binary(arena, OP_ADD, expr_convert(arena, delay, type), expr_integer(arena, type, 1));
    Expr *tick = expr_binary(
        arena, OP_SUBTRACT, expr_convert(arena, coordinate(lowering, COORDINATE_STEPS), type), age);
    Expr *mask = expr_labelled(
        arena, number_from_integer(type, (int64_t)(history->length / neurons) - 1), "slot_mask");
    return expr_binary(arena, OP_MULTIPLY, expr_binary(arena, OP_BIT_AND, tick, mask),
                       expr_integer(arena, type, neurons));
}

Expr *past_value(Lowering *lowering, const Side *side, const Buffer *buffer, Expr *delay,
                 uint32_t longest) {
    Arena *arena = lowering->arena;
    const Axis own = side->kind == SIDE_PRE ? AXIS_PRE : AXIS_POST;
    Expr *newest = place_in(lowering, buffer, buffer->shape.axes & AXIS_NEURON ? own : 0);
    if (expr_is_constant(delay, 0)) return newest;
    const Buffer *history = history_of(lowering->program, side, buffer, longest);
    Expr *place = place_in(lowering, history, own);
    if (delay->kind == EXPR_CONSTANT)
        return place_after(lowering, place, slot_start(lowering, history, delay, TYPE_U64));

    if (history->length > UINT32_MAX)
        report_error(lowering->program->network.evaluator.diagnostics, side->synapses->span,
                     "`%s` would remember %" PRIu64 " values of `%s`; the limit is 2^32",
                     side->synapses->name, history->length, buffer->name);
    place->operands[2] = expr_binary(arena, OP_ADD, slot_start(lowering, history, delay, TYPE_U32),
                                     builtin_value(lowering, BUILTIN_ID_POST));
    return expr_select(arena, expr_convert(arena, delay, TYPE_BOOL), place, newest);
}

void extend_histories(Lowering *lowering, const Group *population) {
    Arena *arena = lowering->arena;
    EACH (history, population->histories) {
        const Buffer *buffer = (*history)->remembered;
        Symbol *value = copy_in(lowering, buffer->member ? buffer->member->symbol->name : "st",
                                buffer, buffer->shape.axes);
        Expr *slot = slot_start(lowering, *history, expr_integer(arena, TYPE_U32, 0), TYPE_U64);
        Expr *place = place_in(lowering, *history, population->shape.axes);
        add_store(arena, &lowering->body, place_after(lowering, place, slot),
                  expr_symbol(arena, value));
    }
}

static void fill_slots(Lowering *lowering, const PassPlan *plan) {
    Arena *arena = lowering->arena;
    const Buffer *history = plan->context, *variable = history->remembered;
    Symbol *value = copy_in(lowering, "value", variable, variable->shape.axes);
    const Loop loop = open_loop(lowering, &lowering->body, "slot",
                                expr_integer(arena, TYPE_U64, (int64_t)history->length));
    add_store(arena, loop.body,
              place_after(lowering, place_in(lowering, history, history->shape.axes), loop.counter),
              expr_symbol(arena, value));
    close_loop(lowering, loop, history->shape.neurons);
}

void lower_broadcast(Program *program, const Buffer *variable, Passes *passes) {
    EACH (population, program->network.populations)
        EACH (history, (*population)->histories)
            if ((*history)->remembered == variable)
                lower_pass(program,
                           (PassPlan){"broadcast", (*history)->name, (*history)->shape,
                                      .lower = fill_slots, *history},
                           passes);
}
