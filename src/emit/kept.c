// Lists the buffers that a checkpoint holds, under names that no back end or strategy changes. The
// compiler's other buffers are constant, follow from these, or are idle between two steps.
#include "emit/files.h"

typedef struct {
    Text *out;
    size_t count;
    bool *is_written; // by buffer
} Table;

static void keep(Table *table, const char *name, const Buffer *buffer, const char *how,
                 uint64_t limit) {
    if (table->count++ == 0) {
        text_blank_line(table->out);
        text_line(table->out, "static const gennc_kept kept[] = {");
    }
    Arena *arena = table->out->arena;
    text_line(table->out, "{%s, %u, .keeping = GENNC_KEEP_%s%s},", c_string_literal(arena, name),
              buffer->index, how,
              limit ? arena_format(arena, ", .limit = %u", (unsigned)limit) : "");
}

// No name in a model has a colon.
static void keep_hidden(Table *table, const Group *group, const char *name, const Buffer *buffer,
                        uint64_t limit) {
    if (buffer && buffer->hidden)
        keep(table, arena_format(table->out->arena, "%s:%s", group->name, name), buffer, "VALUES",
             limit);
}

static void keep_times(Table *table, const Group *population) {
    EACH (timer, population->timers)
        keep_hidden(table, population,
                    arena_format(table->out->arena, "time%u+%u", timer->list, timer->lead),
                    timer->times, 0);
    keep_hidden(table, population, "prev_spike_time", population->prev_spike_time, 0);
    keep_hidden(table, population, "has_fired", population->has_fired, 0);
}

static void keep_rows(Table *table, const Group *synapses) {
    uint64_t entries = 1;
    EACH (length, synapses->kernel_size)
        entries *= *length;
    keep_hidden(table, synapses, "row_length", synapses->row_lengths, 0);
    keep_hidden(table, synapses, "post", synapses->stored_ids[BUILTIN_ID_POST],
                synapses->target->shape.neurons);
    keep_hidden(table, synapses, "entry", synapses->stored_ids[BUILTIN_ID_KERNEL], entries);
}

// A ring goes by a group with dendritic delays, since any back end has a place for what that
// delays.
static void keep_inputs(Table *table, const Network *network) {
    bool *is_kept = arena_allocate(table->out->arena, network->buffers.count * sizeof(bool));
    EACH (item, network->synapses) {
        const Group *group = *item;
        if (group->input->hidden && group->input->owner == group)
            keep(table, group->name, group->input, "INPUT", 0);
        if (!group->ring || is_kept[group->ring->index] ||
            definition_count_effects(group->model->definition, EFFECT_ADD_TO_POST_DELAY) == 0)
            continue;
        keep(table, group->name, group->ring, "RING", 0);
        is_kept[group->ring->index] = true;
    }
}

// Building gives the same again where nothing writes. That spares the space of fixed synapses, and
// notices a file that has changed.
static void keep_variable(Table *table, const Buffer *buffer) {
    const bool is_from_file = buffer->origin.kind == FROM_FILE;
    if (buffer->hidden && !(is_from_file && buffer->kind == BUFFER_ARRAY)) return;
    const Group *synapses = buffer->shape.axes & AXES_SYNAPSE ? buffer->shape.synapses : NULL;
    const bool is_fixed = !buffer->is_written && !table->is_written[buffer->index] &&
                          (synapses ? !synapses->is_rewired : is_from_file);
    keep(table, buffer->name, buffer,
         is_fixed || buffer->hidden || buffer->is_frozen ? "DIGEST" : "VALUES", 0);
}

static void note_writes(Table *table, const Call *call) {
    for (size_t slot = 0; slot < call->bindings.count; slot++)
        if (call->bindings.items[slot].kind == BIND_ADDRESS &&
            call->kernel->arguments.items[slot]->written)
            table->is_written[call->bindings.items[slot].index] = true;
    EACH (reduction, call->reductions)
        table->is_written[reduction->target->index] = true;
}

void print_kept(Text *data, Text *fields, const Program *program) {
    const Network *network = &program->network;
    Table table = {data, .is_written =
                             arena_allocate(data->arena, network->buffers.count * sizeof(bool))};
    EACH (call, program->calls)
        note_writes(&table, *call);
    EACH (group, network->synapses)
        if ((*group)->storage == ROWS_PADDED) keep_rows(&table, *group);
    EACH (buffer, network->buffers)
        keep_variable(&table, *buffer);
    EACH (population, network->populations)
        keep_times(&table, *population);
    keep_inputs(&table, network);
    if (table.count == 0) return;
    text_line(data, "};");
    text_line(fields, ".kept = kept,");
    text_line(fields, ".kept_count = %zu,", table.count);
}
