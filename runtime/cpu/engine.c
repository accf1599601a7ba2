// The CPU back end's life: building, access from the API, and the end.
#include "engine.h"

#include <string.h>

static cpu_projection *woven_owner(const gennc_sim *sim, uint32_t index) {
    const cpu_engine *engine = sim->engine;
    const gennc_buffer *buffer = &sim->model->buffers[index];
    if (buffer->extent != GENNC_PER_SYNAPSE) return NULL;
    cpu_projection *layout = &engine->projections[engine->groups[buffer->owner].projection];
    return layout->is_woven ? layout : NULL;
}

static gennc_status list_synapse_variables(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    cpu_engine *engine = sim->engine;
    for (uint32_t i = 0; i < model->buffer_count; i++)
        if (model->buffers[i].extent == GENNC_PER_SYNAPSE)
            engine->groups[model->buffers[i].owner].variable_count++;
    for (cpu_group *group = engine->groups; group < engine->groups + model->synapse_group_count;
         group++) {
        const uint32_t count = group->variable_count;
        group->variable_count = 0;
        CPU_NEW(sim, group->variables, count, "tables");
    }
    for (uint32_t i = 0; i < model->buffer_count; i++) {
        if (model->buffers[i].extent != GENNC_PER_SYNAPSE) continue;
        cpu_group *group = &engine->groups[model->buffers[i].owner];
        group->variables[group->variable_count++] = i;
    }
    return GENNC_OK;
}

static gennc_status make_tables(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    cpu_engine *engine;
    CPU_NEW(sim, engine, 1, "tables");
    sim->engine = engine;
    GENNC_TRY(cpu_make_pool(sim));
    engine->block_count = 1;
    CPU_NEW(sim, engine->scratch, engine->cores, "tables");
    CPU_NEW(sim, engine->args, model->binding_count, "tables");
    CPU_NEW(sim, engine->buffers, model->buffer_count, "tables");
    CPU_NEW(sim, engine->populations, model->population_count, "tables");
    CPU_NEW(sim, engine->groups, model->synapse_group_count, "tables");
    CPU_NEW(sim, engine->routes, model->route_count, "tables");
    CPU_NEW(sim, engine->projections, model->projection_count, "tables");
    for (uint32_t i = 0; i < model->projection_count; i++) {
        const gennc_projection *projection = &model->projections[i];
        engine->projections[i].is_woven =
            projection->member_count > 1 || projection->delivery == GENNC_WHEN_DUE;
        for (uint32_t member = 0; member < projection->member_count; member++)
            engine->groups[projection->members[member]].projection = i;
    }
    return list_synapse_variables(sim);
}

static gennc_status make_variables(gennc_sim *sim) {
    for (uint32_t i = 0; i < sim->model->buffer_count; i++) {
        const gennc_buffer *buffer = &sim->model->buffers[i];
        if (!woven_owner(sim, i) && buffer->extent != GENNC_INPUT)
            GENNC_TRY(cpu_make_buffer(sim, i));
    }
    return GENNC_OK;
}

static gennc_status create(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    GENNC_TRY(make_tables(sim));
    for (uint32_t i = 0; i < model->buffer_count; i++)
        if (model->buffers[i].extent == GENNC_ARRAY) GENNC_TRY(cpu_make_buffer(sim, i));
    cpu_bind_arguments(sim);
    for (uint32_t group = 0; group < model->synapse_group_count; group++)
        GENNC_TRY(cpu_count_rows(sim, group));
    GENNC_TRY(cpu_partition(sim));
    cpu_bind_arguments(sim);
    return make_variables(sim);
}

static gennc_status prepare(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    for (uint32_t i = 0; i < model->projection_count; i++) {
        const uint32_t group = model->projections[i].members[0];
        if (model->synapses[group].storage == GENNC_ROWS_SPARSE) GENNC_TRY(cpu_lay_out(sim, i));
        if (model->synapses[group].storage == GENNC_ROWS_DIAGONAL)
            GENNC_TRY(cpu_find_reach(sim, group));
        GENNC_TRY(cpu_index_columns(sim, group));
    }
    GENNC_TRY(cpu_spread_variables(sim));
    cpu_bind_arguments(sim);
    cpu_list_routes(sim);
    GENNC_TRY(cpu_make_backlogs(sim));
    return cpu_prepare_flat_passes(sim);
}

static void destroy(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    cpu_engine *engine = sim->engine;
    if (!engine) return;
    cpu_free_pool(engine->pool);
    cpu_free_backlogs(engine);
    for (uint32_t i = 0; engine->projections && i < model->projection_count; i++) {
        cpu_free_layout(sim, i);
        cpu_free(engine->projections[i].cut);
    }
    for (uint32_t i = 0; engine->recorded && i < model->recording_count; i++)
        cpu_free(engine->recorded[i]);
    for (uint32_t i = 0; engine->groups && i < model->synapse_group_count; i++) {
        cpu_free(engine->groups[i].variables);
        cpu_free(engine->groups[i].reach);
        cpu_free_columns(&engine->groups[i].columns);
        if (model->synapses[i].wiring == GENNC_EDGES) continue;
        cpu_free(engine->groups[i].rows.start);
        cpu_free(engine->groups[i].rows.post);
        cpu_free(engine->groups[i].rows.entry);
    }
    for (uint32_t i = 0; engine->populations && i < model->population_count; i++) {
        cpu_free(engine->populations[i].slice);
        cpu_free(engine->populations[i].spikes);
    }
    for (uint32_t i = 0; engine->buffers && i < model->buffer_count; i++) {
        cpu_free(engine->buffers[i].memory);
        cpu_free(engine->buffers[i].spread);
        cpu_free(engine->buffers[i].input_slot);
    }
    for (unsigned i = 0; engine->scratch && i < engine->cores; i++)
        cpu_free(engine->scratch[i].bytes);
    cpu_drop_spills(engine, UINT64_MAX);
    void *const rest[] = {engine->routes,      engine->projections, engine->groups,
                          engine->populations, engine->buffers,     engine->scratch,
                          engine->args,        engine->inputs,      engine->partials,
                          engine->recorded,    engine->workshops,   engine};
    for (size_t i = 0; i < sizeof rest / sizeof *rest; i++)
        cpu_free(rest[i]);
    sim->engine = NULL;
}

static gennc_status finish(gennc_sim *sim) {
    GENNC_TRY(cpu_catch_up(sim));
    return cpu_hand_over_spikes(sim);
}

static gennc_status read_buffer(gennc_sim *sim, uint32_t index, uint64_t first, uint64_t count,
                                void *values) {
    if (sim->model->buffers[index].extent == GENNC_INPUT)
        return cpu_read_input(sim, index, first, count, values);
    GENNC_TRY(cpu_make_buffer(sim, index));
    const size_t bytes = gennc_type_bytes(sim->model->buffers[index].type);
    memcpy(values, (const char *)((cpu_engine *)sim->engine)->buffers[index].memory + first * bytes,
           count * bytes);
    return GENNC_OK;
}

static gennc_status write_buffer(gennc_sim *sim, uint32_t index, const void *values) {
    cpu_engine *engine = sim->engine;
    const gennc_buffer *buffer = &sim->model->buffers[index];
    if (buffer->extent == GENNC_INPUT) return cpu_write_input(sim, index, values);
    GENNC_TRY(cpu_make_buffer(sim, index));
    memcpy(engine->buffers[index].memory, values,
           sim->buffers[index].elements * buffer->batches * gennc_type_bytes(buffer->type));
    cpu_renew_spread(sim, index);
    cpu_projection *woven = woven_owner(sim, index);
    if (!woven) return GENNC_OK;
    engine->has_stale_rows = woven->is_stale = true;
    return cpu_spill_queues(sim, (uint32_t)(woven - engine->projections));
}

static gennc_status resize_buffer(gennc_sim *sim, uint32_t index) {
    cpu_buffer *buffer = &((cpu_engine *)sim->engine)->buffers[index];
    cpu_free(buffer->memory);
    buffer->memory = NULL;
    GENNC_TRY(cpu_make_buffer(sim, index));
    cpu_bind_arguments(sim);
    return GENNC_OK;
}

static gennc_status find_extremes(gennc_sim *sim, uint32_t index, double *least, double *greatest) {
    GENNC_TRY(cpu_make_buffer(sim, index));
    const gennc_buffer *buffer = &sim->model->buffers[index];
    const void *values = ((const cpu_engine *)sim->engine)->buffers[index].memory;
    gennc_find_extremes_of(buffer->type, values, sim->buffers[index].elements * buffer->batches,
                           least, greatest);
    return GENNC_OK;
}

const gennc_backend gennc_cpu_backend = {
    .name = "C",
    .create = create,
    .prepare = prepare,
    .destroy = destroy,
    .step = cpu_step,
    .update = cpu_update,
    .finish = finish,
    .read = read_buffer,
    .write = write_buffer,
    .resize = resize_buffer,
    .read_rows = cpu_read_rows,
    .extremes = find_extremes,
    .list_in_flight = cpu_list_in_flight,
    .put_in_flight = cpu_put_in_flight,
    .digest_rows = cpu_digest_rows,
};
