// Before the first step, a variable's whole past is its first value.
#include "core.h"

#include <stdlib.h>
#include <string.h>

static gennc_status fill(gennc_sim *sim, uint32_t index, char *present, char *past) {
    const gennc_buffer *history = &sim->model->buffers[index];
    const gennc_buffer *variable = &sim->model->buffers[history->owner];
    const uint64_t elements = sim->buffers[history->owner].elements;
    const size_t bytes = elements * gennc_type_bytes(history->type);
    GENNC_TRY(sim->model->backend->read(sim, (uint32_t)history->owner, 0,
                                        elements * variable->batches, present));
    char *next = past;
    for (uint32_t batch = 0; batch < history->batches; batch++)
        for (uint64_t done = 0; done < history->elements; done += elements, next += bytes)
            memcpy(next, present + batch % variable->batches * bytes, bytes);
    return sim->model->backend->write(sim, index, past);
}

gennc_status gennc_fill_histories(gennc_sim *sim, uint32_t variable) {
    for (int32_t index = sim->core->buffers[variable].next_history; index != GENNC_NONE;
         index = sim->core->buffers[index].next_history) {
        const gennc_buffer *history = &sim->model->buffers[index];
        const size_t bytes = history->batches * gennc_type_bytes(history->type);
        char *present = gennc_allocate(sim, sim->buffers[variable].elements, bytes, history->name);
        char *past = gennc_allocate(sim, history->elements, bytes, history->name);
        const gennc_status status =
            present && past ? fill(sim, (uint32_t)index, present, past) : GENNC_ERROR_MEMORY;
        free(present);
        free(past);
        GENNC_TRY(status);
    }
    return GENNC_OK;
}
