// Checks stored dendritic delays, and keeps the rings of waiting input long enough for them.
#include "core.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { LONGEST_UNDECLARED_DELAY = UINT16_MAX };

gennc_status gennc_check_delays(gennc_sim *sim, uint32_t group, double least, double greatest) {
    const gennc_synapses *synapses = &sim->model->synapses[group];
    if (!(least >= 0) || isnan(greatest))
        return gennc_fail_at(sim, synapses->site,
                             "`%s` has a dendritic delay of %s; delays are 0 or more steps",
                             synapses->name, gennc_format_double(least >= 0 ? NAN : least).text);
    if (synapses->delay_limit && greatest >= synapses->delay_limit)
        return gennc_fail_at(sim, synapses->site,
                             "`%s` has a dendritic delay of %s steps, which is not below its "
                             "max_dendritic_delay_timesteps of %" PRIu32,
                             synapses->name, gennc_format_double(greatest).text,
                             synapses->delay_limit);
    if (!synapses->delay_limit && greatest > LONGEST_UNDECLARED_DELAY)
        return gennc_fail_at(sim, synapses->site,
                             "`%s` has a dendritic delay of %s steps; one above %d needs "
                             "max_dendritic_delay_timesteps",
                             synapses->name, gennc_format_double(greatest).text,
                             LONGEST_UNDECLARED_DELAY);
    return GENNC_OK;
}

static uint64_t ring_neurons(const gennc_sim *sim, uint32_t ring) {
    return sim->model->populations[sim->model->buffers[ring].owner].size;
}

static uint64_t slots_for(const gennc_model *model, uint64_t delay_limit) {
    uint64_t slots = 1;
    while (slots + 1 < MAX(delay_limit, 1) + model->window)
        slots *= 2;
    return slots;
}

void gennc_size_rings(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    for (uint32_t i = 0; i < model->buffer_count; i++)
        if (model->buffers[i].extent == GENNC_DELAY_RING)
            sim->buffers[i].elements = ring_neurons(sim, i);
    for (uint32_t i = 0; i < model->synapse_group_count; i++) {
        if (model->synapses[i].ring == GENNC_NONE) continue;
        const uint32_t ring = (uint32_t)model->synapses[i].ring;
        const uint64_t needed =
            slots_for(model, model->synapses[i].delay_limit) * ring_neurons(sim, ring);
        sim->buffers[ring].elements = MAX(sim->buffers[ring].elements, needed);
    }
}

// Fills `grown` with the ring's waiting input, each tick's in the slot that it has among `slots`.
static gennc_status spread(gennc_sim *sim, uint32_t ring, uint64_t slots, char *grown) {
    const gennc_buffer *buffer = &sim->model->buffers[ring];
    const uint64_t neurons = ring_neurons(sim, ring);
    const uint64_t old_slots = sim->buffers[ring].elements / neurons;
    const size_t slot_bytes = neurons * gennc_type_bytes(buffer->type);
    char *old = gennc_allocate(sim, buffer->batches * old_slots, slot_bytes, buffer->name);
    if (!old) return GENNC_ERROR_MEMORY;
    const gennc_status status =
        sim->model->backend->read(sim, ring, 0, buffer->batches * old_slots * neurons, old);
    for (uint64_t batch = 0; batch < buffer->batches; batch++)
        for (uint64_t tick = sim->tick; tick < sim->tick + old_slots; tick++)
            memcpy(grown + (batch * slots + tick % slots) * slot_bytes,
                   old + (batch * old_slots + tick % old_slots) * slot_bytes, slot_bytes);
    free(old);
    return status;
}

gennc_status gennc_fit_ring(gennc_sim *sim, uint32_t ring, uint64_t delay) {
    const gennc_buffer *buffer = &sim->model->buffers[ring];
    const uint64_t slots = slots_for(sim->model, delay + 1),
                   elements = slots * ring_neurons(sim, ring);
    if (elements <= sim->buffers[ring].elements) return GENNC_OK;
    char *grown = gennc_allocate(sim, elements, buffer->batches * gennc_type_bytes(buffer->type),
                                 buffer->name);
    if (!grown) return GENNC_ERROR_MEMORY;
    gennc_status status = spread(sim, ring, slots, grown);
    if (!status) status = gennc_resize(sim, ring, elements);
    if (!status) status = sim->model->backend->write(sim, ring, grown);
    free(grown);
    return status;
}

static gennc_status fit(gennc_sim *sim, uint32_t group, double least, double greatest) {
    GENNC_TRY(gennc_check_delays(sim, group, least, greatest));
    const int32_t ring = sim->model->synapses[group].ring;
    if (ring == GENNC_NONE) return GENNC_OK;
    return gennc_fit_ring(sim, (uint32_t)ring, (uint64_t)greatest);
}

gennc_status gennc_fit_initial_delays(gennc_sim *sim) {
    for (uint32_t group = 0; group < sim->model->synapse_group_count; group++) {
        const gennc_synapses *synapses = &sim->model->synapses[group];
        if (synapses->ring == GENNC_NONE || synapses->delay == GENNC_NONE ||
            synapses->delay_limit || sim->buffers[synapses->delay].elements == 0)
            continue;
        double least, greatest;
        GENNC_TRY(sim->model->backend->extremes(sim, (uint32_t)synapses->delay, &least, &greatest));
        GENNC_TRY(fit(sim, group, least, greatest));
    }
    return GENNC_OK;
}

gennc_status gennc_fit_new_delays(gennc_sim *sim, uint32_t buffer, const void *values,
                                  size_t count) {
    if (count == 0) return GENNC_OK;
    double least, greatest;
    gennc_find_extremes_of(sim->model->buffers[buffer].type, values, count, &least, &greatest);
    for (uint32_t group = 0; group < sim->model->synapse_group_count; group++)
        if (sim->model->synapses[group].delay == (int32_t)buffer)
            GENNC_TRY(fit(sim, group, least, greatest));
    return GENNC_OK;
}
