// Gives arrays and variables their first values, from lists, files and the host.
#include "core.h"
#include "table.h"

#include <stdlib.h>
#include <string.h>

void gennc_mark_supplied(gennc_sim *sim, uint32_t buffer) {
    sim->core->awaited_arrays -= sim->core->buffers[buffer].awaited;
    sim->core->buffers[buffer].awaited = false;
}

void gennc_set_initial(gennc_sim *sim, uint32_t buffer, void *values, uint64_t count) {
    free(sim->buffers[buffer].initial);
    sim->buffers[buffer] = (gennc_buffer_state){count, .initial = values};
    gennc_mark_supplied(sim, buffer);
}

static gennc_status fill_array(gennc_sim *sim, uint32_t buffer, gennc_array from) {
    const gennc_type type = sim->model->buffers[buffer].type;
    void *values = gennc_allocate(sim, from.count, gennc_type_bytes(type), from.name);
    if (!values) return GENNC_ERROR_MEMORY;
    gennc_set_initial(sim, buffer, values, from.count);
    return gennc_convert(sim, from, 0, type, values);
}

static bool same_shape(const gennc_info *a, const gennc_info *b) {
    const gennc_info x = gennc_squeeze(a), y = gennc_squeeze(b);
    return x.count == y.count && (x.rank <= 1 || memcmp(x.shape, y.shape, sizeof x.shape) == 0);
}

static gennc_info without_first_axis(const gennc_info *info) {
    gennc_info rest = {.type = info->type, .count = 1};
    for (unsigned axis = 1; axis < info->rank; axis++)
        gennc_add_axis(&rest, info->shape[axis]);
    return rest;
}

static gennc_status check_shape(gennc_sim *sim, uint32_t buffer, const gennc_info *given) {
    const gennc_info whole = gennc_buffer_info(sim, buffer);
    if (same_shape(given, &whole)) return GENNC_OK;
    if (sim->model->buffers[buffer].batches == 1)
        return gennc_fail(sim, GENNC_ERROR_ARGUMENT, "its shape is %s, but %s is needed",
                          gennc_format_shape(given).text, gennc_format_shape(&whole).text);
    const gennc_info instance = without_first_axis(&whole);
    // A column with a value for each batch instance is not one instance, even if the counts agree.
    const bool has_batch_axis = given->rank == whole.rank && given->shape[0] == whole.shape[0];
    if (!has_batch_axis && same_shape(given, &instance)) return GENNC_OK;
    return gennc_fail(sim, GENNC_ERROR_ARGUMENT,
                      "its shape is %s, but %s is needed, or %s for one batch instance",
                      gennc_format_shape(given).text, gennc_format_shape(&whole).text,
                      gennc_format_shape(&instance).text);
}

static gennc_status apply(gennc_sim *sim, uint32_t index, const gennc_table *table) {
    const gennc_buffer *buffer = &sim->model->buffers[index];
    const gennc_array values = {buffer->name, table->info.type, table->values, table->info.count};
    if (buffer->extent == GENNC_ARRAY) return fill_array(sim, index, values);
    GENNC_TRY(check_shape(sim, index, &table->info));
    return gennc_store(sim, index, values);
}

static gennc_status load(gennc_sim *sim, uint32_t index) {
    const gennc_buffer *buffer = &sim->model->buffers[index];
    const gennc_source *source = &buffer->source;
    if (source->origin != GENNC_FROM_LIST && source->origin != GENNC_FROM_FILE) return GENNC_OK;
    gennc_table table;
    gennc_status status = gennc_read_table(sim, source, buffer->name, buffer->type, &table);
    if (!status) status = gennc_blame_source(sim, apply(sim, index, &table), source, buffer->name);
    free(table.storage);
    return status;
}

static gennc_status supply(gennc_sim *sim, gennc_array array) {
    gennc_entry *entry;
    GENNC_TRY(gennc_check_type(sim, array.type));
    GENNC_TRY(gennc_look_up(sim, &sim->core->variables, array.name, &entry));
    if (entry->meaning != GENNC_NAMES_BUFFER ||
        sim->model->buffers[entry->index].source.origin != GENNC_FROM_HOST)
        return gennc_fail(sim, GENNC_ERROR_ARGUMENT,
                          "`%s` is not an array bound to host(); change it with gennc_set",
                          array.name);
    return fill_array(sim, entry->index, array);
}

gennc_status gennc_load_arrays(gennc_sim *sim, const gennc_options *options) {
    for (uint32_t i = 0; i < sim->model->buffer_count; i++)
        if (sim->model->buffers[i].extent == GENNC_ARRAY) GENNC_TRY(load(sim, i));
    for (size_t i = 0; i < options->array_count; i++)
        GENNC_TRY(supply(sim, options->arrays[i]));
    return GENNC_OK;
}

gennc_status gennc_load_variables(gennc_sim *sim) {
    for (uint32_t i = 0; i < sim->model->buffer_count; i++)
        if (sim->model->buffers[i].extent != GENNC_ARRAY) GENNC_TRY(load(sim, i));
    return GENNC_OK;
}
