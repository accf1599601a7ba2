// Finds the `synapse_dynamics` that a step need not wait for: eligibility traces and gradients feed
// nothing until an update reads them. A CPU logs what such code reads of its neurons, and later
// takes a few synapses at a time through many steps, instead of all of them through one.
#include "ir/program.h"

#include <math.h>

typedef struct {
    const Program *program;
    Route *route;
} Survey;

static const Buffer *bound_buffer(const Program *program, const Call *call, size_t argument) {
    const Binding *binding = &call->bindings.items[argument];
    return binding->kind == BIND_ADDRESS ? program->network.buffers.items[binding->index] : NULL;
}

static bool is_logged(const Route *route, size_t argument) {
    EACH (logged, route->logged)
        if (logged->argument == argument) return true;
    return false;
}

// Instances run apart, so only what each has for itself can be logged.
static void log_neuron_variable(void *context, const Expr *expr) {
    const Survey *survey = context;
    const Network *network = &survey->program->network;
    const Call *call = survey->route->call;
    if (expr->kind != EXPR_LOAD) return;
    for (unsigned i = 0; i < call->bindings.count; i++) {
        if (call->kernel->arguments.items[i] != expr->operands[0]->symbol) continue;
        const Buffer *buffer = bound_buffer(survey->program, call, i);
        if (buffer->kind != BUFFER_VARIABLE || (buffer->shape.axes & AXES_ELEMENT) != AXIS_NEURON ||
            shape_batches(network, buffer->shape) != network->batch_size ||
            is_logged(survey->route, i))
            return;
        const Group *group = call->shape.synapses;
        const bool is_pre = expr_is_coordinate(expr->operands[2], COORDINATE_PRE);
        PUSH(survey->program->arena, survey->route->logged,
             (Logged){i, is_pre ? group->source : group->target});
    }
}

// The buffer that makes it matter whether the route or the other call comes first, if any.
static const Buffer *contested(const Program *program, const Route *route, const Call *other) {
    const Call *call = route->call;
    for (size_t i = 0; other && other != call && i < call->bindings.count; i++) {
        const Buffer *buffer = bound_buffer(program, call, i);
        if (buffer && !is_logged(route, i) &&
            call_interferes(other, buffer->index, call->kernel->arguments.items[i]->written))
            return buffer;
    }
    return NULL;
}

static const Buffer *contested_by_passes(const Program *program, const Route *route,
                                         const UpdateGroup *group) {
    const Buffer *found = NULL;
    EACH (pass, program->passes[group - program->network.update_groups.items])
        if (!found) found = contested(program, route, pass->call);
    return found;
}

static const Buffer *contested_in_step(const Program *program, const Route *route) {
    const UpdateGroup *after = network_update_group(&program->network, "after_step");
    const Buffer *found = after ? contested_by_passes(program, route, after) : NULL;
    EACH (other, program->routes)
        if (!found) found = contested(program, route, other->call);
    EACH (population, program->network.populations)
        if (!found) found = contested(program, route, (*population)->step);
    return found;
}

static const char *obstacle_to_deferring(const Program *program, const Route *route) {
    const Kernel *kernel = route->call->kernel;
    if (kernel->is_serial) return IRRELEVANT;
    if (block_count_effects(kernel->body, EFFECT_ACCUMULATE) > 0) return "it feeds neurons";
    if (kernel->storage != ROWS_DENSE) return "its matrix is not dense";
    if (block_count_effects(kernel->body, EFFECT_FAULT) > 0)
        return "it has a check that may stop the run";
    const Buffer *buffer = contested_in_step(program, route);
    if (!buffer) return NULL;
    return buffer->kind == BUFFER_HISTORY
               ? "it sees its neurons with a delay"
               : arena_format(program->arena, "other code uses `%s` in every step", buffer->name);
}

static void consider(Program *program, Route *route) {
    Call *call = route->call;
    block_visit_exprs(call->kernel->body, log_neuron_variable, &(Survey){program, route});
    const Group *group = call->shape.synapses;
    const Job job = {.elements = guess_synapses(group),
                     .row_length = fmin(group->source->shape.neurons, group->target->shape.neurons),
                     .obstacle = obstacle_to_deferring(program, route)};
    call->kernel->strategies[DECIDE_DYNAMICS] = choose_strategy(program, DECIDE_DYNAMICS, &job);
    if (!route_is_deferred(route)) return;
    route->slack = UINT32_MAX;
    EACH (updates, program->network.update_groups)
        updates->awaits_dynamics |= contested_by_passes(program, route, updates) != NULL;
}

bool route_is_deferred(const Route *route) {
    return strategy_is(route->call->kernel->strategies[DECIDE_DYNAMICS], DYNAMICS_DEFERRED);
}

void defer_dynamics(Program *program) {
    EACH (route, program->routes)
        if (route->trigger == ON_EVERY_STEP) consider(program, route);
}
