// `record` statements.
#include "ir/bind.h"

#include <string.h>

static void choose_neurons(Evaluator *evaluator, const Value *list, Sampling *sampling) {
    const Shape shape = sampling->buffer->shape;
    if (list->kind == VALUE_ERROR) return;
    if (!(shape.axes & AXIS_NEURON)) {
        report_error(evaluator->diagnostics, list->span, "`%s` has no value for each neuron",
                     sampling->buffer->name);
        return;
    }
    if (list->kind != VALUE_LIST || list->items.count == 0) {
        report_error(evaluator->diagnostics, list->span, "`neurons` takes a list, such as [0, 5]");
        return;
    }
    EACH (item, list->items) {
        int64_t neuron;
        if (!value_as_count(evaluator, item, 0, shape.neurons - 1, "a recorded neuron", &neuron))
            return;
        PUSH(evaluator->arena, sampling->neurons, number_from_integer(TYPE_U32, neuron));
    }
}

static void record_variable(Network *network, Buffer *buffer, const Draft *record) {
    Evaluator *evaluator = &network->evaluator;
    Sampling sampling = {.buffer = buffer, .span = record->call.span};
    if (buffer->kind == BUFFER_ARRAY)
        report_error(evaluator->diagnostics, sampling.span,
                     "`%s` is an array, whose length can change, so it cannot be recorded",
                     buffer->name);
    else if (is_transient(buffer))
        report_error(evaluator->diagnostics, sampling.span,
                     "only a custom update can refer to `%s`", buffer->name);
    else if ((buffer->shape.axes & AXES_SYNAPSE) && buffer->shape.synapses->is_rewired)
        report_error(evaluator->diagnostics, sampling.span,
                     "`%s` is rewired, so the length of `%s` changes, and it cannot be recorded",
                     buffer->shape.synapses->name, buffer->name);
    if (buffer->recorded.source) {
        report_error(evaluator->diagnostics, sampling.span, "`%s` is recorded twice", buffer->name);
        report_note(evaluator->diagnostics, buffer->recorded, "the first is here");
        return;
    }
    buffer->recorded = sampling.span;
    check_settings(network, record->settings, "a recording",
                   (const char *[]){"every", "neurons", NULL});
    const Value *every = find_argument(record->settings, "every"),
                *neurons = find_argument(record->settings, "neurons");
    int64_t steps = 1;
    if (every && value_as_count(evaluator, every, 1, INT64_MAX, "`every`", &steps))
        warn_of_time_as_steps(evaluator, every, "`every`");
    sampling.every = (uint64_t)steps;
    if (neurons) choose_neurons(evaluator, neurons, &sampling);
    PUSH(evaluator->arena, network->samplings, sampling);
}

static void record_firing(Network *network, const Draft *record, const char *name,
                          Group *population, unsigned list) {
    check_settings(network, record->settings,
                   list == 0 ? "a spike recording" : "an event recording", (const char *[]){NULL});
    population->is_heard |= list == 0;
    if (network_recording(network, name)) return;
    Arena *arena = network->evaluator.arena;
    map_put(arena, &network->recording_positions, name,
            NEW(arena, size_t, network->recordings.count));
    PUSH(arena, network->recordings, (Recording){name, population, list});
}

static const Side *side_of_events(Arena *arena, const Group *group, const char *member) {
    for (SideKind side = 0; group->kind == GROUP_SYNAPSES && side < SIDE_COUNT; side++)
        if (strcmp(member, arena_format(arena, "%s_events", side_name(side))) == 0)
            return &group->sides[side];
    return NULL;
}

bool check_record(Network *network, const Draft *record) {
    Arena *arena = network->evaluator.arena;
    Diagnostics *diagnostics = network->evaluator.diagnostics;
    const size_t errors = diagnostics->error_count;
    const Value *what = &record->call;
    Group *group =
        what->kind == VALUE_REFERENCE ? network_find_group(network, what->text, what->span) : NULL;
    if (!group) return false;
    const char *name = arena_format(arena, "%s.%s", group->name, what->member);
    const bool is_member = definition_member(group->model->definition, what->member) != NULL;
    const Side *side = is_member ? NULL : side_of_events(arena, group, what->member);
    if (!is_member && group->kind == GROUP_POPULATION && strcmp(what->member, "spikes") == 0) {
        record_firing(network, record, name, group, 0);
    } else if (side && side->event_list == 0) {
        report_error(diagnostics, what->span,
                     "`%s` has no events to record: `%s` has no `%s_event_threshold_condition`",
                     group->name, group->model->definition->name.text, side_name(side->kind));
    } else if (side) {
        record_firing(network, record, name, side->population, side->event_list);
    } else {
        Buffer *buffer = network_find_variable(network, what);
        if (buffer) record_variable(network, buffer, record);
    }
    return errors == diagnostics->error_count;
}
