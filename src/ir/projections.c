// Decides how each synapse group is stored and delivered, and joins like groups into projections.
#include "ir/program.h"

#include <stdlib.h>
#include <string.h>

static void find_irregular(void *found, Stmt *stmt) {
    const bool is_delivery =
        stmt->effect == EFFECT_ADD_TO_POST || stmt->effect == EFFECT_ADD_TO_POST_DELAY;
    if (stmt->kind == STMT_STORE || stmt->kind == STMT_DRAW ||
        (stmt->kind == STMT_EFFECT && !is_delivery))
        *(bool *)found = true;
}

// Rows that are stored out of order are made again to be read, so making them must be repeatable.
static bool is_repeatable(const Instance *instance) {
    if (!instance) return true;
    EACH (member, instance->definition->members) {
        const Buffer *array = instance_bound(instance, *member)->buffer;
        if (array && !array->hidden) return false;
    }
    EACH (code, instance->definition->code)
        if (code->place != IN_HOST_INIT && code_is_serial(code)) return false;
    return true;
}

// Rows can be reordered if what a synapse delivers depends on its stored values alone, wherever and
// whenever it is.
static const char *irregularity(const Group *group, const Code *code) {
    const Definition *model = group->model->definition;
    if (!code || group->storage != ROWS_SPARSE) return IRRELEVANT;
    if (!is_feedforward(model)) return "its synapses do more than pass on spikes";
    if (group->has_updates) return "an update runs over its synapses";
    if (has_own_input(group)) return "the model names its input";
    bool is_irregular = false, can_repeat = is_repeatable(group->snippet);
    block_visit(code->body, find_irregular, &is_irregular);
    if (is_irregular) return "its code draws, prints, checks or writes to an array";
    for (Builtin builtin = 0; builtin < BUILTIN_COUNT; builtin++)
        if (definition_reads(model, builtin) && builtin != BUILTIN_ID_PRE &&
            builtin != BUILTIN_BATCH)
            return "its code reads the time, or an index or count besides `id_pre` and `batch`";
    EACH (member, model->members) {
        const Buffer *buffer = instance_bound(group->model, *member)->buffer;
        if (!buffer) continue;
        if ((*member)->kind != MEMBER_VAR) return "it has an array, or a parameter that varies";
        if (buffer->is_written) return "its variables change";
        can_repeat &= is_repeatable(buffer->origin.initialiser);
    }
    return can_repeat ? NULL : "its rows or values are made from an array, or by code that prints";
}

// Whether each synapse delivers exactly once, after a stored delay that serves no other purpose.
static bool has_fixed_delays(const Group *group, const Code *code) {
    const Buffer *delay = group->stored_delay;
    if (!delay || (delay->shape.axes & AXIS_BATCH) || !type_is_integer(delay->type) ||
        block_count_reads(code->body, delay->member->symbol) != 1 ||
        block_count_effects(code->body, EFFECT_ADD_TO_POST) > 0)
        return false;
    EACH (stmt, code->body)
        if ((*stmt)->kind == STMT_EFFECT && (*stmt)->effect == EFFECT_ADD_TO_POST_DELAY)
            return true;
    return false;
}

static Job describe(const Group *group) {
    const Definition *model = group->model->definition;
    const Code *code = side_code(model, SIDE_PRE, "spike_syn");
    return (Job){.elements = group->source->shape.neurons,
                 .is_serial = definition_is_serial(model),
                 .is_dense = group->storage <= ROWS_BITS,
                 .is_uncut = group->storage >= ROWS_PADDED,
                 .feeds_pre = definition_count_effects(model, EFFECT_ADD_TO_PRE) > 0,
                 .obstacle = irregularity(group, code),
                 .has_delays = definition_count_effects(model, EFFECT_ADD_TO_POST_DELAY) > 0,
                 .has_fixed_delays = code && has_fixed_delays(group, code)};
}

// Groups with one key are joined. Keys also order the projections, and a key depends on no other
// group, so neither does the order in which a neuron's inputs are summed.
static const char *projection_key(Arena *arena, const Group *group, const Strategy *storage) {
    Text key = {.arena = arena};
    text_append(&key, "%010u %05u %s", group->source->index, group->sides[SIDE_PRE].delay,
                group->model->definition->name.text);
    EACH (member, group->model->definition->members)
        text_append(&key, " %s", number_text(arena, instance_bound(group->model, *member)->number));
    if (!strategy_is(storage, STORAGE_JOINED)) text_append(&key, " %s", group->name);
    return text_string(&key);
}

// Groups that share an accumulator share its ring, which belongs to the first of them.
static void add_ring(Program *program, Group *group) {
    Group *first = group->input->owner;
    if (!first->input_ring) {
        first->input_ring = network_add_buffer(
            &program->network,
            (Buffer){.kind = BUFFER_DELAY_RING,
                     .name = arena_format(program->arena, "%s.delayed", first->name),
                     .hidden = true,
                     .type = group->input->type,
                     .shape = group->input->shape,
                     .owner = first});
    }
    group->ring = first->input_ring;
}

static int compare_keys(const void *left, const void *right) {
    return strcmp((*(Projection *const *)left)->key, (*(Projection *const *)right)->key);
}

void plan_projections(Program *program) {
    Arena *arena = program->arena;
    Map by_key = {0};
    EACH (item, program->network.synapses) {
        Group *group = *item;
        Job job = describe(group);
        const Strategy *delivery = choose_strategy(program, DECIDE_DELIVERY, &job);
        job.has_fixed_delays = strategy_is(delivery, DELIVER_WHEN_DUE);
        if ((job.has_delays && !job.has_fixed_delays) || program->window > 1)
            add_ring(program, group);
        const Strategy *storage = choose_strategy(program, DECIDE_STORAGE, &job);

        const char *key = projection_key(arena, group, storage);
        Projection *projection = map_get(&by_key, key);
        if (!projection) {
            projection =
                NEW(arena, Projection, .key = key, .storage = storage, .delivery = delivery);
            map_put(arena, &by_key, key, projection);
            PUSH(arena, program->projections, projection);
        }
        PUSH(arena, projection->members, group);
    }
    if (program->projections.count > 0)
        qsort(program->projections.items, program->projections.count, sizeof(Projection *),
              compare_keys);
}
