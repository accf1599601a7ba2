// Gets and sets variables in the shapes and order that users see, whatever the storage.
#include "core.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

// The length of the rows that a batch instance nests into, or 0 if it is flat.
static size_t row_length(const gennc_model *model, const gennc_buffer *buffer) {
    if (buffer->extent == GENNC_DELAY_RING) return model->populations[buffer->owner].size;
    if (buffer->extent != GENNC_PER_SYNAPSE) return 0;
    const gennc_synapses *group = &model->synapses[buffer->owner];
    return group->wiring == GENNC_DENSE ? model->populations[group->target].size : 0;
}

// What users see of one batch instance, which leaves out any padding.
static size_t instance_count(const gennc_sim *sim, uint32_t index) {
    const gennc_buffer *buffer = &sim->model->buffers[index];
    return buffer->extent == GENNC_PER_SYNAPSE ? sim->synapses[buffer->owner].count
                                               : sim->buffers[index].elements;
}

gennc_info gennc_buffer_info(const gennc_sim *sim, uint32_t buffer_index) {
    const gennc_buffer *buffer = &sim->model->buffers[buffer_index];
    const size_t elements = instance_count(sim, buffer_index), row = row_length(sim->model, buffer);
    gennc_info info = {.type = buffer->type, .count = 1};
    if (buffer->batches > 1) gennc_add_axis(&info, buffer->batches);
    if (buffer->extent == GENNC_PER_ENTRY) {
        const gennc_synapses *group = &sim->model->synapses[buffer->owner];
        for (uint32_t axis = 0; axis < group->kernel_rank; axis++)
            gennc_add_axis(&info, group->kernel_size[axis]);
        return info;
    }
    if (row) gennc_add_axis(&info, elements / row);
    if (buffer->extent != GENNC_PER_INSTANCE) gennc_add_axis(&info, row ? row : elements);
    return info;
}

static gennc_info info_of(const gennc_sim *sim, const gennc_entry *entry) {
    if (entry->meaning == GENNC_NAMES_BUFFER) return gennc_buffer_info(sim, entry->index);
    const size_t count = sim->synapses[entry->index].count;
    return (gennc_info){GENNC_UINT32, 1, {count}, count};
}

// How the order that users see maps to that of storage. Each step is NULL if it changes nothing.
typedef struct {
    const uint64_t *place,
        *slot; // from the order of the edges to the canonical one, and on to padded rows
    uint64_t count, stride; // of a batch instance, as seen and as stored
} edge_order;

static edge_order order_of_group(const gennc_sim *sim, uint32_t group) {
    const uint64_t count = sim->synapses[group].count;
    return (edge_order){sim->core->groups[group].place, NULL, count, count};
}

static edge_order order_of_buffer(const gennc_sim *sim, uint32_t index) {
    const gennc_buffer *buffer = &sim->model->buffers[index];
    if (buffer->extent != GENNC_PER_SYNAPSE) return (edge_order){0};
    edge_order order = order_of_group(sim, (uint32_t)buffer->owner);
    order.slot = sim->core->groups[buffer->owner].slot;
    order.stride = sim->buffers[index].elements;
    return order;
}

static bool is_as_stored(edge_order order) {
    return !order.place && !order.slot;
}

static uint64_t stored_at(edge_order order, uint64_t index) {
    const uint64_t edge = index % order.count, sorted = order.place ? order.place[edge] : edge;
    return index / order.count * order.stride + (order.slot ? order.slot[sorted] : sorted);
}

static gennc_status follow_rewiring(gennc_sim *sim, uint32_t group) {
    if (sim->model->synapses[group].storage != GENNC_ROWS_PADDED) return GENNC_OK;
    return GENNC_TOGETHER(sim, gennc_follow_rewiring(sim, group));
}

static gennc_status find_variable(gennc_sim *sim, const char *name, gennc_entry **entry) {
    GENNC_TRY(gennc_check_built(sim));
    const gennc_status status = gennc_look_up(sim, &sim->core->variables, name, entry);
    if (status && gennc_names_spikes(sim, name))
        return gennc_fail(sim, status, "`%s` is not a variable; read it with gennc_get_spikes",
                          name);
    GENNC_TRY(status);
    const uint32_t index = (*entry)->index;
    if ((*entry)->meaning != GENNC_NAMES_BUFFER) return follow_rewiring(sim, index);
    const gennc_buffer *buffer = &sim->model->buffers[index];
    return buffer->extent == GENNC_PER_SYNAPSE ? follow_rewiring(sim, (uint32_t)buffer->owner)
                                               : GENNC_OK;
}

gennc_status gennc_describe(gennc_sim *sim, const char *name, gennc_info *info) {
    gennc_entry *entry;
    GENNC_TRY(find_variable(sim, name, &entry));
    *info = info_of(sim, entry);
    return GENNC_OK;
}

static gennc_status read_stored(gennc_sim *sim, const gennc_entry *entry, uint64_t first,
                                uint64_t count, void *values) {
    if (entry->meaning != GENNC_NAMES_BUFFER)
        return gennc_read_indices(sim, entry, first, count, values);
    GENNC_TRY(sim->model->backend->read(sim, entry->index, first, count, values));
    return gennc_watch_read(sim, entry->index, values, count);
}

// Unsorted edges take one read, of the span of storage that the range is scattered over.
static gennc_status read_in_order(gennc_sim *sim, const gennc_entry *entry, size_t size,
                                  uint64_t first, uint64_t count, char *values) {
    const edge_order order = entry->meaning == GENNC_NAMES_BUFFER
                                 ? order_of_buffer(sim, entry->index)
                                 : order_of_group(sim, entry->index);
    if (is_as_stored(order)) return read_stored(sim, entry, first, count, values);
    uint64_t low = UINT64_MAX, high = 0;
    for (uint64_t i = 0; i < count; i++) {
        const uint64_t place = stored_at(order, first + i);
        low = MIN(low, place);
        high = MAX(high, place + 1);
    }
    char *span = gennc_allocate(sim, high - low, size, entry->name);
    if (!span) return GENNC_ERROR_MEMORY;
    const gennc_status status = read_stored(sim, entry, low, high - low, span);
    for (uint64_t i = 0; i < count; i++)
        memcpy(values + i * size, span + (stored_at(order, first + i) - low) * size, size);
    free(span);
    return status;
}

static gennc_status get(gennc_sim *sim, const gennc_entry *entry, gennc_type native,
                        gennc_type type, void *values, size_t first, size_t count) {
    GENNC_TRY(gennc_check_type(sim, type));
    GENNC_TRY(gennc_settle(sim));
    if (count == 0) return GENNC_OK;
    const size_t size = gennc_type_bytes(native);
    if (type == native) return read_in_order(sim, entry, size, first, count, values);
    void *stored = gennc_allocate(sim, count, size, entry->name);
    if (!stored) return GENNC_ERROR_MEMORY;
    gennc_status status = read_in_order(sim, entry, size, first, count, stored);
    if (!status)
        status = gennc_convert(sim, (gennc_array){entry->name, native, stored, count}, first, type,
                               values);
    free(stored);
    return status;
}

static gennc_status refuse_count(gennc_sim *sim, const char *name, const gennc_info *info,
                                 size_t count) {
    return gennc_fail(sim, GENNC_ERROR_ARGUMENT, "`%s` has shape %s, so its count is %zu, not %zu",
                      name, gennc_format_shape(info).text, info->count, count);
}

gennc_status gennc_get(gennc_sim *sim, const char *name, gennc_type type, void *values,
                       size_t count) {
    gennc_entry *entry;
    GENNC_TRY(find_variable(sim, name, &entry));
    const gennc_info info = info_of(sim, entry);
    if (count != info.count) return refuse_count(sim, name, &info, count);
    return GENNC_TOGETHER(sim, get(sim, entry, info.type, type, values, 0, count));
}

gennc_status gennc_get_range(gennc_sim *sim, const char *name, gennc_type type, void *values,
                             size_t first, size_t count) {
    gennc_entry *entry;
    GENNC_TRY(find_variable(sim, name, &entry));
    const gennc_info info = info_of(sim, entry);
    if (first > info.count || count > info.count - first)
        return gennc_fail(sim, GENNC_ERROR_ARGUMENT,
                          "index %td is outside `%s`, which has %zu values",
                          (ptrdiff_t)MAX(first, info.count), name, info.count);
    return GENNC_TOGETHER(sim, get(sim, entry, info.type, type, values, first, count));
}

gennc_status gennc_resize(gennc_sim *sim, uint32_t buffer, uint64_t elements) {
    // A checkpoint resizes arrays while their first values are still there.
    free(sim->buffers[buffer].initial);
    sim->buffers[buffer].initial = NULL;
    sim->buffers[buffer].elements = elements;
    const gennc_status status = sim->model->backend->resize(sim, buffer);
    if (!status) return GENNC_OK;
    sim->buffers[buffer].elements = 0; // its storage may be gone
    return gennc_halt(sim, status);
}

gennc_status gennc_write_stored(gennc_sim *sim, uint32_t index, const void *values, size_t count) {
    if (sim->core->buffers[index].holds_delays)
        GENNC_TRY(gennc_fit_new_delays(sim, index, values, count));
    if (sim->model->buffers[index].extent == GENNC_ARRAY && count != sim->buffers[index].elements)
        GENNC_TRY(gennc_resize(sim, index, count));
    GENNC_TRY(gennc_watch_write(sim, index, values, count));
    if (count > 0) GENNC_TRY(sim->model->backend->write(sim, index, values));
    gennc_mark_supplied(sim, index);
    return GENNC_OK;
}

static gennc_status convert_to_stored(gennc_sim *sim, gennc_array from, edge_order order,
                                      gennc_type type, char *stored) {
    if (is_as_stored(order)) return gennc_convert(sim, from, 0, type, stored);
    const size_t size = gennc_type_bytes(type);
    char *converted = gennc_allocate(sim, from.count, size, from.name);
    if (!converted) return GENNC_ERROR_MEMORY;
    const gennc_status status = gennc_convert(sim, from, 0, type, converted);
    for (size_t i = 0; i < from.count; i++)
        memcpy(stored + stored_at(order, i) * size, converted + i * size, size);
    free(converted);
    return status;
}

gennc_status gennc_store(gennc_sim *sim, uint32_t buffer_index, gennc_array from) {
    const gennc_buffer *buffer = &sim->model->buffers[buffer_index];
    const edge_order order = order_of_buffer(sim, buffer_index);
    const size_t count = buffer->extent == GENNC_ARRAY
                             ? from.count
                             : buffer->batches * sim->buffers[buffer_index].elements;
    if (from.type == buffer->type && from.count == count && is_as_stored(order))
        return gennc_write_stored(sim, buffer_index, from.values, count);
    const size_t size = gennc_type_bytes(buffer->type);
    char *stored = gennc_allocate(sim, count, size, buffer->name);
    if (!stored) return GENNC_ERROR_MEMORY;
    gennc_status status = convert_to_stored(sim, from, order, buffer->type, stored);
    const size_t each = count / buffer->batches;
    for (size_t batch = 1;
         from.count == instance_count(sim, buffer_index) && batch < buffer->batches; batch++)
        memcpy(stored + batch * each * size, stored, each * size);
    if (!status) status = gennc_write_stored(sim, buffer_index, stored, count);
    free(stored);
    return status;
}

static gennc_status set(gennc_sim *sim, const char *name, gennc_type type, const void *values,
                        size_t count) {
    gennc_entry *entry;
    GENNC_TRY(find_variable(sim, name, &entry));
    GENNC_TRY(gennc_check_type(sim, type));
    if (entry->meaning != GENNC_NAMES_BUFFER)
        return gennc_fail(sim, GENNC_ERROR_ARGUMENT, "`%s` is read-only", name);
    if (sim->model->buffers[entry->index].is_frozen)
        return gennc_fail(sim, GENNC_ERROR_ARGUMENT,
                          "`%s` cannot change, since synapses are made from it as they are needed",
                          name);
    const gennc_info info = info_of(sim, entry);
    if (sim->model->buffers[entry->index].extent != GENNC_ARRAY && count != info.count &&
        count != instance_count(sim, entry->index))
        return refuse_count(sim, name, &info, count);
    GENNC_TRY(gennc_settle(sim));
    const gennc_array from = {name, type, values, count};
    const gennc_status was_halted = sim->core->halted;
    const gennc_status status = sim->model->buffers[entry->index].is_parameter
                                    ? gennc_store_parameter(sim, entry->index, from)
                                    : gennc_store(sim, entry->index, from);
    // Illegal delays or parameters have changed nothing, so the simulation can go on.
    if (status)
        return status == GENNC_ERROR_MODEL && sim->core->halted == was_halted ? GENNC_ERROR_ARGUMENT
                                                                              : status;
    sim->core->buffers[entry->index].was_set = true;
    return sim->tick == 0 ? gennc_fill_histories(sim, entry->index) : GENNC_OK;
}

gennc_status gennc_set(gennc_sim *sim, const char *name, gennc_type type, const void *values,
                       size_t count) {
    return GENNC_TOGETHER(sim, set(sim, name, type, values, count));
}
