// The network as a whole: shapes, looking things up by name, and the order of checking.
#include "ir/bind.h"
#include "ir/check.h"

#include <inttypes.h>
#include <string.h>

uint32_t shape_batches(const Network *network, Shape shape) {
    return shape.axes & AXIS_BATCH ? network->batch_size : 1;
}

uint64_t shape_elements(Shape shape) {
    const Group *group = shape.synapses;
    if (shape.axes & AXES_SYNAPSE) {
        if (group->wiring == WIRING_DENSE)
            return (uint64_t)group->source->shape.neurons * group->target->shape.neurons;
        return group->storage == ROWS_SPARSE && group->matrix->storage == ROWS_SPARSE
                   ? group->edge_pre.values.count
                   : 0;
    }
    uint64_t count = shape.axes & AXIS_NEURON ? shape.neurons : 1;
    for (size_t axis = 0; (shape.axes & AXIS_KERNEL) && axis < group->kernel_size.count; axis++)
        count *= group->kernel_size.items[axis];
    return count;
}

Dimensions shape_dimensions(const Network *network, Shape shape) {
    Arena *arena = network->evaluator.arena;
    Dimensions dimensions = {0};
    if (shape_batches(network, shape) > 1) PUSH(arena, dimensions, network->batch_size);
    if ((shape.axes & AXES_SYNAPSE) && shape.synapses->wiring == WIRING_DENSE) {
        PUSH(arena, dimensions, shape.synapses->source->shape.neurons);
        PUSH(arena, dimensions, shape.synapses->target->shape.neurons);
    } else if (shape.axes & AXIS_KERNEL) {
        EACH (length, shape.synapses->kernel_size)
            PUSH(arena, dimensions, *length);
    } else if (shape.axes & AXES_ELEMENT) {
        PUSH(arena, dimensions, shape_elements(shape));
    }
    return dimensions;
}

const char *dimensions_text(Arena *arena, Dimensions dimensions) {
    Strings lengths = {0};
    EACH (length, dimensions)
        PUSH(arena, lengths, *length ? arena_format(arena, "%" PRIu64, *length) : "?");
    return arena_format(arena, "[%s]", join_strings(arena, lengths, ", "));
}

Buffer *network_add_buffer(Network *network, Buffer buffer) {
    Arena *arena = network->evaluator.arena;
    buffer.index = (unsigned)network->buffers.count;
    Buffer *added = arena_copy(arena, &buffer, sizeof buffer);
    PUSH(arena, network->buffers, added);
    if (!added->hidden) map_put(arena, &network->buffers_by_name, added->name, added);
    return added;
}

UpdateGroup *network_update_group(const Network *network, const char *name) {
    const size_t *position = map_get(&network->update_group_positions, name);
    return position ? &network->update_groups.items[*position] : NULL;
}

// Makes it if there is none of that name.
static UpdateGroup *named_update_group(Network *network, UpdateGroup group) {
    Arena *arena = network->evaluator.arena;
    if (!network_update_group(network, group.name)) {
        map_put(arena, &network->update_group_positions, group.name,
                NEW(arena, size_t, network->update_groups.count));
        PUSH(arena, network->update_groups, group);
    }
    return network_update_group(network, group.name);
}

UpdateGroup *network_after_step(Network *network) {
    return named_update_group(network, (UpdateGroup){.name = "after_step", .hidden = true});
}

const Recording *network_recording(const Network *network, const char *name) {
    const size_t *position = map_get(&network->recording_positions, name);
    return position ? &network->recordings.items[*position] : NULL;
}

// What a loop declares would have the same error again and again, so only the first is checked.
static bool *has_failed(Network *network, const Declaration *syntax) {
    Arena *arena = network->evaluator.arena;
    const char *key = arena_format(arena, "%p", (const void *)syntax);
    if (!map_get(&network->has_failed, key))
        map_put(arena, &network->has_failed, key, NEW(arena, bool, false));
    return map_get(&network->has_failed, key);
}

static void attempt(Network *network, Group *group, void (*step)(Network *, Group *)) {
    bool *failed = has_failed(network, group->draft.syntax);
    const size_t errors = network->evaluator.diagnostics->error_count;
    *failed |= diagnostics_are_full(network->evaluator.diagnostics);
    if (!*failed) step(network, group);
    *failed |= errors != network->evaluator.diagnostics->error_count;
}

bool network_build_group(Network *network, Group *group) {
    static void (*const builders[])(Network *, Group *) = {
        [GROUP_POPULATION] = build_population, [GROUP_CURRENT_SOURCE] = build_current_source,
        [GROUP_SYNAPSES] = build_synapses,     [GROUP_UPDATE] = build_update,
        [GROUP_REWIRING] = build_rewiring,
    };
    if (group->state == GROUP_DRAFTED) {
        group->state = GROUP_BUILDING;
        network->groups_building++;
        attempt(network, group, builders[group->kind]);
        network->groups_building--;
        // A builder that stops early leaves the model unset.
        group->state = group->model ? GROUP_BUILT : GROUP_BROKEN;
    }
    return group->state != GROUP_BROKEN;
}

Group *network_find_group(Network *network, const char *name, Span span) {
    Diagnostics *diagnostics = network->evaluator.diagnostics;
    Group *group = name ? map_get(&network->groups_by_name, name) : NULL;
    if (group && group->state == GROUP_BUILDING && group->kind >= GROUP_UPDATE) {
        report_error(diagnostics, span, "references among updates lead back to `%s`", name);
        report_help(diagnostics, "keep the shared variable in a population or in one update only");
        return NULL;
    }
    if (group && network->groups_building > MAX_FORWARD_REFERENCES) {
        report_error(diagnostics, span, "more than %d groups in a row refer to a later one",
                     MAX_FORWARD_REFERENCES);
        report_help(diagnostics, "declare them in the opposite order");
        return NULL;
    }
    if (group) return network_build_group(network, group) ? group : NULL;
    if (!name || network->evaluator.is_incomplete || is_lost(&network->evaluator, name))
        return NULL;
    report_error(diagnostics, span, "there is no group `%s`", name);
    Strings names = {0};
    EACH (known, network->groups)
        PUSH(network->evaluator.arena, names, (*known)->name);
    suggest(diagnostics, name, names);
    return NULL;
}

Buffer *network_variable(Network *network, Group *group, const char *member) {
    const char *name = arena_format(network->evaluator.arena, "%s.%s", group->name, member);
    Buffer *buffer = map_get(&network->buffers_by_name, name);
    return buffer ? buffer : expose_state(network, group, member);
}

Buffer *network_find_variable(Network *network, const Value *reference) {
    Arena *arena = network->evaluator.arena;
    Diagnostics *diagnostics = network->evaluator.diagnostics;
    Group *group = network_find_group(network, reference->text, reference->span);
    if (!group) return NULL;
    Buffer *buffer = network_variable(network, group, reference->member);
    if (buffer) return buffer->member->is_faulty ? NULL : buffer;
    if (group->state == GROUP_BUILDING) {
        report_error(diagnostics, reference->span, "this reference leads back to `%s` itself",
                     group->name);
        return NULL;
    }
    const Member *member =
        group->model ? definition_member(group->model->definition, reference->member) : NULL;
    if (member && member->kind == MEMBER_VAR) {
        report_error(diagnostics, reference->span, "`%s.%s` is not stored, since its matrix is %s",
                     group->name, reference->member, group->matrix->name);
        return NULL;
    }
    report_error(diagnostics, reference->span, "`%s` has no variable `%s`", group->name,
                 reference->member);
    Strings names = {0};
    EACH (known, network->buffers)
        if ((*known)->owner == group && !(*known)->hidden)
            PUSH(arena, names, (*known)->name + strlen(group->name) + 1);
    if (group->kind == GROUP_POPULATION) PUSH(arena, names, "spikes");
    if (member)
        report_note(diagnostics, member->symbol->declared, "it is declared `%s` here",
                    member_keyword(member->kind));
    else if (strcmp(reference->member, "spikes") == 0)
        report_help(diagnostics, "%s",
                    group->kind == GROUP_POPULATION
                        ? "spikes can only be recorded, printed and saved"
                        : "only populations spike");
    else if (!suggest(diagnostics, reference->member, names) && names.count > 0)
        report_help(diagnostics, "it has: %s", join_strings(arena, names, ", "));
    return NULL;
}

static void check_run_block(Network *network) {
    Evaluator *evaluator = &network->evaluator;
    Definition *run = network->run_syntax;
    Checker checker = checker_create(evaluator, run);
    checker.network = network;
    Code code = {.name = run->name, .place = IN_RUN};
    check_code(&checker, &code, run->syntax->start, NULL);
    PUSH(evaluator->arena, run->code, code);
    network->run = bind_run_block(network, run);
}

static void attach_sides(Arena *arena, Group *synapses) {
    for (Side *side = synapses->sides; side < synapses->sides + SIDE_COUNT; side++) {
        PUSH(arena, side->population->attached[side->kind], side);
        if (side_code(synapses->model->definition, side->kind, "event_syn"))
            side->event_list = ++side->population->event_lists;
    }
}

static void list_groups(Network *network) {
    Arena *arena = network->evaluator.arena;
    EACH (item, network->groups) {
        Group *group = *item;
        if (group->kind >= GROUP_UPDATE) {
            const char *name = group->draft.syntax->update_group.text;
            UpdateGroup *update_group = named_update_group(network, (UpdateGroup){.name = name});
            PUSH(arena, update_group->updates, group);
        } else if (group->state != GROUP_BUILT) {
            continue;
        } else if (group->kind == GROUP_POPULATION) {
            group->index = (unsigned)network->populations.count;
            PUSH(arena, network->populations, group);
        } else if (group->kind == GROUP_SYNAPSES) {
            group->index = (unsigned)network->synapses.count;
            PUSH(arena, network->synapses, group);
            PUSH(arena, group->target->incoming, group);
            if (!is_feedforward(group->model->definition)) attach_sides(arena, group);
        } else {
            PUSH(arena, group->target->current_sources, group);
        }
    }
}

void check_network(Network *network) {
    EACH (group, network->groups)
        network_build_group(network, *group);
    list_groups(network);
    // Until now, lists of values could be checked against the synapses that the groups start with.
    EACH (group, network->synapses)
        if ((*group)->is_rewired) (*group)->storage = ROWS_PADDED;
    EACH (group, network->synapses)
        attempt(network, *group, settle_dendritic_delays);
    // Whatever is legal for a real `value` is legal for an int, so this blames no unused
    // initialiser.
    EACH (definition, network->all_definitions)
        if (!(*definition)->is_checked && !(*definition)->name.span.source->built_in)
            check_model(network, *definition, TYPE_I32);
    EACH (record, network->records) {
        bool *failed = has_failed(network, record->syntax);
        *failed = *failed || diagnostics_are_full(network->evaluator.diagnostics) ||
                  !check_record(network, record);
    }
    if (network->run_syntax) check_run_block(network);
    EACH (group, network->synapses)
        if (definition_count_effects((*group)->model->definition, EFFECT_ADD_TO_KERNEL) > 0)
            network_after_step(network);
}
