// Settles how each group's rows are kept and cut, and makes the buffers that this takes.
#include "ir/lower.h"

#include <math.h>

enum {
    WORD_BITS = 32,
    GRAIN = 64,          // targets
    WIDEST_PART = 65536, // that 16-bit targets can reach
    SHORTEST_PIECE = 32, // of a row
    MOST_PARTS = 8,
    SYNAPSES_WORTH_CUTTING = 20000,
    BATCH_WORTH_SHARING = 4,
};

static void plan_bitmask(Program *program, Group *group) {
    const uint64_t rows = group->source->shape.neurons, columns = group->target->shape.neurons;
    const Job job = {.elements = (double)columns,
                     .row_length = group->mean_row_length,
                     .is_listed = !group->snippet};
    group->bitmask = choose_strategy(program, DECIDE_BITMASK, &job);
    if (strategy_is(group->bitmask, BITMASK_AS_ROWS)) {
        group->storage = ROWS_SPARSE;
        return;
    }
    group->bits =
        add_slots(program, arena_format(program->arena, "%s.bits", group->name), (Shape){0},
                  number_from_integer(TYPE_U32, 0), rows * ((columns + WORD_BITS - 1) / WORD_BITS));
    group->bits->kind = BUFFER_ARRAY;
    group->bits->owner = group;
}

static void plan_padding(Program *program, Group *group) {
    Arena *arena = program->arena;
    const Number zero = number_from_integer(TYPE_U32, 0);
    group->row_lengths = add_hidden_buffer(
        program, arena_format(arena, "%s.row_length", group->name),
        (Shape){.axes = AXIS_NEURON, .neurons = group->source->shape.neurons}, zero);
    group->has_changed = add_hidden_buffer(
        program, arena_format(arena, "%s.has_changed", group->name), (Shape){0}, zero);
    stored_ids(program, group, BUILTIN_ID_POST);
    if (group->kernel_size.count > 0) stored_ids(program, group, BUILTIN_ID_KERNEL);
}

// A sum across targets would depend on where the threads' blocks end. So the targets are cut by the
// group's own shape, and each part has sums of its own.
static uint32_t choose_part_size(const Network *network, const Group *group) {
    const double synapses = guess_synapses(group), targets = group->target->shape.neurons;
    const double pieces = synapses / group->source->shape.neurons / SHORTEST_PIECE;
    const bool is_worth_cutting =
        synapses >= SYNAPSES_WORTH_CUTTING && network->batch_size < BATCH_WORTH_SHARING;
    const double parts =
        is_worth_cutting ? exp2(floor(log2(fmin(fmax(pieces, 2), MOST_PARTS)))) : 1;
    return (uint32_t)fmin(ceil(targets / parts / GRAIN) * GRAIN, WIDEST_PART);
}

void plan_storage(Program *program) {
    EACH (item, program->network.synapses) {
        Group *group = *item;
        if (group->storage == ROWS_BITS) plan_bitmask(program, group);
        if (group->storage == ROWS_PADDED) plan_padding(program, group);
        if (program->options.backend == BACKEND_C &&
            definition_adds_across_targets(group->model->definition))
            group->part_size = choose_part_size(&program->network, group);
    }
}
