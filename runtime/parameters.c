// Keeps what is derived from parameters in step with them.
#include "core.h"

#include <stdlib.h>

gennc_status gennc_derive(gennc_sim *sim, uint32_t update_group) {
    if (sim->model->update_groups[update_group].pass_count == 0) return GENNC_OK;
    GENNC_TRY(sim->model->backend->update(sim, update_group));
    return sim->model->backend->finish(sim);
}

static gennc_status store_or_restore(gennc_sim *sim, uint32_t index, gennc_array from, void *old) {
    const gennc_buffer *buffer = &sim->model->buffers[index];
    const gennc_backend *backend = sim->model->backend;
    GENNC_TRY(backend->read(sim, index, 0, gennc_buffer_info(sim, index).count, old));
    GENNC_TRY(gennc_store(sim, index, from));
    const gennc_status status = gennc_derive(sim, buffer->derivation);
    if (status != GENNC_ERROR_MODEL) return status;
    GENNC_TRY(backend->write(sim, index, old));
    GENNC_TRY(gennc_derive(sim, buffer->derivation));
    return status;
}

gennc_status gennc_store_parameter(gennc_sim *sim, uint32_t buffer_index, gennc_array from) {
    const gennc_info info = gennc_buffer_info(sim, buffer_index);
    void *old = gennc_allocate(sim, info.count, gennc_type_bytes(info.type), from.name);
    const gennc_status status =
        old ? store_or_restore(sim, buffer_index, from, old) : GENNC_ERROR_MEMORY;
    free(old);
    return status;
}
