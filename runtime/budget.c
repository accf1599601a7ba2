// Refuses a model that cannot fit in memory, before its arrays are made.
//
// Only what is sure to be stored is counted. The sum is first taken from the model's tables, and
// is corrected whenever more is known of a group's synapses.
#include "core.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_LISTED = 5, COLUMN_BYTES = 8 };

static bool is_on_device(const gennc_model *model) {
    return model->backend->device_room != NULL;
}

// Of the synapses, if they are spread evenly over their targets.
static double own_share(const gennc_sim *sim) {
    return gennc_splits(sim, GENNC_SPLIT_NEURON) ? 1.0 / sim->ranks->count : 1;
}

static double stored_synapses(const gennc_sim *sim, uint32_t index) {
    const gennc_synapses *group = &sim->model->synapses[index];
    return group->storage == GENNC_ROWS_PADDED && group->max_connections
               ? (double)sim->model->populations[group->source].size * group->max_connections
               : sim->core->budget.synapses[index] * own_share(sim);
}

static double stored_instances(const gennc_sim *sim, const gennc_buffer *buffer) {
    if (buffer->batches == 1 || !gennc_splits(sim, GENNC_SPLIT_BATCH)) return buffer->batches;
    return ceil((double)buffer->batches / sim->ranks->count);
}

static double buffer_bytes(const gennc_sim *sim, uint32_t index) {
    const gennc_buffer *buffer = &sim->model->buffers[index];
    const double each = stored_instances(sim, buffer) * (double)gennc_type_bytes(buffer->type);
    if (buffer->extent != GENNC_PER_SYNAPSE)
        return each * (double)sim->buffers[index].elements *
               (gennc_is_bits(buffer) ? own_share(sim) : 1);
    const gennc_synapses *group = &sim->model->synapses[buffer->owner];
    const bool is_in_order_of_rows = group->delay == (int32_t)index && group->ring == GENNC_NONE;
    return is_in_order_of_rows ? 0 : each * stored_synapses(sim, (uint32_t)buffer->owner);
}

static double connectivity_bytes(const gennc_sim *sim, uint32_t index) {
    const gennc_model *model = sim->model;
    const gennc_synapses *group = &model->synapses[index];
    if (group->wiring == GENNC_DENSE) return 0;
    const double target = model->wide_targets || is_on_device(model) ? 4 : 2;
    const double each = (group->storage == GENNC_ROWS_SPARSE ? target : 0) +
                        (group->has_columns ? COLUMN_BYTES : 0);
    return each * stored_synapses(sim, index) +
           (double)model->populations[group->source].size * sizeof(uint64_t);
}

static double group_bytes(const gennc_sim *sim, uint32_t group) {
    double bytes = connectivity_bytes(sim, group);
    for (int32_t i = sim->core->groups[group].first_buffer; i != GENNC_NONE;
         i = sim->core->buffers[i].next_in_group)
        bytes += buffer_bytes(sim, (uint32_t)i);
    return bytes;
}

typedef struct {
    const char *kind, *name;
    double bytes;
} part;

static void keep_if_large(part *largest, part candidate) {
    for (part *place = largest; place < largest + MOST_LISTED; place++) {
        if (candidate.bytes <= place->bytes) continue;
        const part smaller = *place;
        *place = candidate;
        candidate = smaller;
    }
}

static void print_size(FILE *text, double bytes) {
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    size_t unit = 0;
    for (; bytes >= 9999.5 && unit + 1 < sizeof units / sizeof *units; unit++)
        bytes /= 1000;
    fprintf(text, "%.0f %s", bytes, units[unit]);
}

static void list_largest(FILE *text, const gennc_sim *sim) {
    const gennc_model *model = sim->model;
    part largest[MOST_LISTED] = {0};
    for (uint32_t i = 0; i < model->buffer_count; i++)
        keep_if_large(largest, (part){"", model->buffers[i].name, buffer_bytes(sim, i)});
    for (uint32_t i = 0; i < model->synapse_group_count; i++)
        keep_if_large(largest, (part){"the connectivity of ", model->synapses[i].name,
                                      connectivity_bytes(sim, i)});
    for (const part *it = largest; it < largest + MOST_LISTED && it->name; it++) {
        fprintf(text, "\n  %s`%s`: ", it->kind, it->name);
        print_size(text, it->bytes);
    }
}

static gennc_status refuse(gennc_sim *sim) {
    const gennc_budget *budget = &sim->core->budget;
    char *message = NULL;
    size_t length;
    FILE *text = open_memstream(&message, &length);
    if (text) {
        fprintf(text, "the model does not fit in memory: it needs about %.0f bytes (",
                budget->needed);
        print_size(text, budget->needed);
        fprintf(text, "), and %" PRIu64 " (", budget->room.bytes);
        print_size(text, (double)budget->room.bytes);
        fprintf(text, ") are available %s. Its largest arrays are:", budget->room.place);
        list_largest(text, sim);
        fclose(text);
    }
    gennc_fail(sim, GENNC_ERROR_MEMORY, "%s", message ? message : "out of memory");
    free(message);
    return GENNC_ERROR_MEMORY;
}

bool gennc_synapses_fit(const gennc_sim *sim, uint32_t group, double count) {
    const gennc_budget *budget = &sim->core->budget;
    const double known = budget->synapses[group], others = budget->needed - group_bytes(sim, group);
    budget->synapses[group] = count;
    const double needed = others + group_bytes(sim, group);
    budget->synapses[group] = known;
    return needed <= (double)budget->room.bytes;
}

gennc_status gennc_expect_synapses(gennc_sim *sim, uint32_t group, double count) {
    gennc_budget *budget = &sim->core->budget;
    budget->needed -= group_bytes(sim, group);
    budget->synapses[group] = count;
    budget->needed += group_bytes(sim, group);
    return budget->needed > (double)budget->room.bytes ? refuse(sim) : GENNC_OK;
}

// The ranks on a machine look at its memory at the same time, before any has taken its part.
static void share_room(gennc_room *room, uint32_t ranks) {
    if (!room->is_shared || ranks == 1) return;
    room->bytes /= ranks;
    room->place = "to each rank on this machine";
}

static gennc_status find_room(gennc_sim *sim, gennc_room *room) {
    if (!is_on_device(sim->model)) {
        *room = gennc_host_room("");
        if (sim->ranks) share_room(room, sim->ranks->local_count);
        return GENNC_OK;
    }
    room->place = "on the GPU";
    return sim->model->backend->device_room(sim, &room->bytes);
}

gennc_status gennc_start_budget(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    gennc_budget *budget = &sim->core->budget;
    budget->synapses =
        gennc_allocate(sim, model->synapse_group_count, sizeof *budget->synapses, "tables");
    if (!budget->synapses) return GENNC_ERROR_MEMORY;
    GENNC_TRY(find_room(sim, &budget->room));
    for (uint32_t i = 0; i < model->synapse_group_count; i++) {
        budget->synapses[i] = model->synapses[i].expected;
        budget->needed += connectivity_bytes(sim, i);
    }
    for (uint32_t i = 0; i < model->buffer_count; i++)
        budget->needed += buffer_bytes(sim, i);
    return budget->needed > (double)budget->room.bytes ? refuse(sim) : GENNC_OK;
}
