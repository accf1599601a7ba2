// Cuts the model's tables down to a rank's batch instances, and wraps the back end that runs them.
#include "portion.h"

#include <stdlib.h>
#include <sys/param.h>

static uint32_t cut_down(const batch_split *split, uint32_t batches) {
    return batches > 1 ? split->own_model.batch_size : batches;
}

static gennc_status cut_buffers(gennc_sim *sim, batch_split *split) {
    const gennc_model *model = split->given;
    split->own_model.buffers = split->buffers =
        gennc_allocate(sim, model->buffer_count, sizeof *split->buffers, "tables");
    if (!split->buffers) return GENNC_ERROR_MEMORY;
    for (uint32_t i = 0; i < model->buffer_count; i++) {
        split->buffers[i] = model->buffers[i];
        split->buffers[i].batches = cut_down(split, model->buffers[i].batches);
    }
    return GENNC_OK;
}

static gennc_status cut_passes(gennc_sim *sim, batch_split *split) {
    const gennc_model *model = split->given;
    size_t count = 0;
    for (uint32_t i = 0; i < model->update_group_count; i++)
        count += model->update_groups[i].pass_count;
    split->own_model.update_groups = split->update_groups =
        gennc_allocate(sim, model->update_group_count, sizeof *split->update_groups, "tables");
    gennc_pass *pass = split->passes = gennc_allocate(sim, count, sizeof *pass, "tables");
    if (!split->update_groups || !pass) return GENNC_ERROR_MEMORY;
    for (uint32_t i = 0; i < model->update_group_count; i++) {
        const gennc_update_group *group = &model->update_groups[i];
        split->update_groups[i] = *group;
        split->update_groups[i].passes = pass;
        for (uint32_t j = 0; j < group->pass_count; j++, pass++) {
            *pass = group->passes[j];
            pass->batches = cut_down(split, pass->batches);
        }
    }
    return GENNC_OK;
}

static gennc_status create(gennc_sim *sim) {
    return ON_PART(sim, create);
}

static gennc_status prepare(gennc_sim *sim) {
    GENNC_TRY(ON_PART(sim, prepare));
    return batch_prepare_stepping(sim);
}

static void destroy(gennc_sim *sim) {
    batch_split *split = split_of(sim);
    gennc_sim *part = enter_part(sim);
    if (split->portion.close_links) split->portion.close_links(part);
    split->given->backend->destroy(part);
    batch_free_stepping(split);
    sim->model = split->given;
    sim->engine = NULL;
    free(split->buffers);
    free(split->update_groups);
    free(split->passes);
    free(split);
}

static gennc_status resize(gennc_sim *sim, uint32_t buffer) {
    return GENNC_TOGETHER(sim, ON_PART(sim, resize, buffer));
}

static gennc_status read_rows(gennc_sim *sim, uint32_t group, gennc_rows rows) {
    return ON_PART(sim, read_rows, group, rows);
}

static gennc_status device_room(gennc_sim *sim, uint64_t *bytes) {
    return ON_PART(sim, device_room, bytes);
}

static gennc_backend wrap(const gennc_backend *backend) {
    return (gennc_backend){
        .name = backend->name,
        .create = create,
        .prepare = prepare,
        .destroy = destroy,
        .step = batch_step,
        .update = batch_update,
        .finish = batch_finish,
        .read = batch_read,
        .write = batch_write,
        .resize = resize,
        .read_rows = read_rows,
        .extremes = batch_extremes,
        .device_room = backend->device_room ? device_room : NULL,
        .list_in_flight = batch_list_in_flight,
        .put_in_flight = batch_put_in_flight,
        .digest_rows = batch_digest_rows,
    };
}

gennc_portion *gennc_portion_of(const gennc_sim *whole) {
    return &split_of(whole)->portion;
}

gennc_status gennc_split_batch(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    batch_split *split = gennc_allocate(sim, 1, sizeof *split, "tables");
    if (!split) return GENNC_ERROR_MEMORY;
    const instance_range own = own_instances(sim);
    split->portion =
        (gennc_portion){sim, MIN(own.first, model->batch_size - 1), .is_spare = own.count == 0};
    split->given = model;
    split->backend = wrap(model->backend);
    split->whole_model = split->own_model = *model;
    split->whole_model.backend = &split->backend;
    split->own_model.batch_size = MAX(own.count, 1);
    sim->model = &split->whole_model;
    sim->engine = split;
    GENNC_TRY(cut_buffers(sim, split));
    return cut_passes(sim, split);
}
