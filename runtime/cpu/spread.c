// Keeps the blocks' slices of a variable apart. A core that sweeps to the end of its slice fetches
// on into the next one, which another core is writing; in a small network that costs as much as the
// step. A variable that only its own neurons use can live in a copy with gaps between the slices.
#include "engine.h"

#include <string.h>

enum { LONGEST_SLICE = 32768 };

static void copy_slices(const gennc_sim *sim, uint32_t index, bool to_spread) {
    const cpu_engine *engine = sim->engine;
    cpu_buffer *buffer = &engine->buffers[index];
    const size_t bytes = gennc_type_bytes(sim->model->buffers[index].type);
    for (uint32_t block = 0; block < engine->block_count; block++) {
        const size_t first = buffer->slice[block] * bytes;
        char *flat = (char *)buffer->memory + first,
             *own = cpu_spread_address(buffer, block) + first;
        memcpy(to_spread ? own : flat, to_spread ? flat : own,
               buffer->slice[block + 1] * bytes - first);
    }
    buffer->copied_at = sim->tick;
}

void cpu_gather_spread(const gennc_sim *sim, uint32_t index) {
    const cpu_buffer *buffer = &((const cpu_engine *)sim->engine)->buffers[index];
    if (buffer->spread && buffer->copied_at != sim->tick) copy_slices(sim, index, false);
}

void cpu_renew_spread(const gennc_sim *sim, uint32_t index) {
    if (((const cpu_engine *)sim->engine)->buffers[index].spread) copy_slices(sim, index, true);
}

static gennc_status spread_population(gennc_sim *sim, uint32_t index, const uint32_t *users) {
    const gennc_model *model = sim->model;
    const cpu_engine *engine = sim->engine;
    const gennc_population *population = &model->populations[index];
    if (population->call == GENNC_NONE || population->size <= CPU_GRAIN ||
        population->size / engine->block_count > LONGEST_SLICE)
        return GENNC_OK;
    const gennc_call *call = &model->calls[population->call];
    for (uint32_t i = call->first_binding; i < call->first_binding + call->binding_count; i++) {
        const gennc_binding *binding = &model->bindings[i];
        if (binding->kind != GENNC_BIND_ADDRESS || !binding->is_written) continue;
        const gennc_buffer *variable = &model->buffers[binding->index];
        if (variable->extent != GENNC_PER_NEURON || users[binding->index] > 1) continue;
        cpu_buffer *buffer = &engine->buffers[binding->index];
        buffer->slice = engine->populations[index].slice;
        CPU_NEW(sim, buffer->spread,
                population->size * gennc_type_bytes(variable->type) +
                    (size_t)engine->block_count * CPU_GAP_BYTES,
                variable->name);
        cpu_renew_spread(sim, (uint32_t)binding->index);
    }
    return GENNC_OK;
}

gennc_status cpu_spread_variables(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    if (model->batch_size > 1 || sim->threads == 1) return GENNC_OK;
    uint32_t *users;
    CPU_NEW(sim, users, model->buffer_count, "tables");
    for (uint32_t i = 0; i < model->binding_count; i++)
        if (model->bindings[i].kind == GENNC_BIND_ADDRESS) users[model->bindings[i].index]++;
    gennc_status status = GENNC_OK;
    for (uint32_t i = 0; i < model->population_count && !status; i++)
        status = spread_population(sim, i, users);
    cpu_free(users);
    return status;
}
