// State that a group has beside its model's variables. It gets a buffer of its own only if the
// model names it, since the compiler is otherwise free to share it or to do without.
#include "ir/bind.h"

#include <string.h>

bool is_transient(const Buffer *buffer) {
    return buffer->hidden && buffer->member && buffer->member->kind == MEMBER_VAR;
}

static Buffer *expose(Network *network, Group *group, const char *name, WrittenType type,
                      Buffer buffer) {
    Arena *arena = network->evaluator.arena;
    buffer.name = arena_format(arena, "%s.%s", group->name, name);
    buffer.type = resolve_type(&network->evaluator, type);
    buffer.owner = group;
    buffer.member = NEW(
        arena, Member, .kind = MEMBER_VAR, .written_type = type,
        .mode =
            mode_find(buffer.shape.axes & AXIS_NEURON ? "READ_WRITE" : "READ_ONLY_SHARED_NEURON"),
        .symbol = NEW(arena, Symbol, .name = name, .type = buffer.type, .declared = group->span));
    const bool is_shadowed = definition_member(group->model->definition, name) != NULL;
    buffer.hidden |= is_shadowed;
    Buffer *added = network_add_buffer(network, buffer);
    if (!is_shadowed) map_put(arena, &network->buffers_by_name, added->name, added);
    return added;
}

static Buffer *expose_times(Network *network, Group *population, const char *name) {
    Buffer times = {.shape = population->shape, .origin.kind = FROM_CONSTANT};
    PUSH(network->evaluator.arena, times.origin.values,
         number_lowest(network->evaluator.timepoint));
    return expose(network, population, name, WRITTEN_TIMEPOINT, times);
}

// Once one of the two can be written, neither can be worked out from the other.
static Buffer *expose_of_population(Network *network, Group *population, const char *name) {
    const bool is_previous = strcmp(name, "prev_spike_time") == 0;
    if (!is_previous && strcmp(name, "spike_time") != 0) return NULL;
    population->spike_time = expose_times(network, population, "spike_time");
    population->prev_spike_time = expose_times(network, population, "prev_spike_time");
    PUSH(network->evaluator.arena, population->timers, (Timer){.times = population->spike_time});
    return is_previous ? population->prev_spike_time : population->spike_time;
}

static Buffer *expose_of_synapses(Network *network, Group *synapses, const char *name) {
    const Shape inputs = synapses->target->shape;
    if (strcmp(name, "out_post") == 0)
        return synapses->input =
                   expose(network, synapses, name, WRITTEN_SCALAR, (Buffer){.shape = inputs});
    if (strcmp(name, "den_delay") == 0)
        return synapses->input_ring =
                   expose(network, synapses, name, WRITTEN_SCALAR,
                          (Buffer){.kind = BUFFER_DELAY_RING, .hidden = true, .shape = inputs});
    if (strcmp(name, "src_spike_count") != 0 ||
        !side_code(synapses->model->definition, SIDE_PRE, "spike_syn"))
        return NULL;
    return synapses->spike_count = expose(network, synapses, name, WRITTEN_UINT32,
                                          (Buffer){.hidden = true, .shape.axes = AXIS_BATCH});
}

Buffer *expose_state(Network *network, Group *group, const char *name) {
    if (!group->model || definition_member(group->model->definition, name)) return NULL;
    if (group->kind == GROUP_POPULATION) return expose_of_population(network, group, name);
    return group->kind == GROUP_SYNAPSES ? expose_of_synapses(network, group, name) : NULL;
}
