// Makes buffers on the device, and gives them their first values.
#include "engine.h"

#include <stdlib.h>

enum { LANES_PER_ROW = 32, EXTREME_ITEMS = 65536 };

gennc_status gpu_make_buffer(gennc_sim *sim, uint32_t buffer_index) {
    void **memory = &((gpu_engine *)sim->engine)->buffers[buffer_index];
    const uint64_t bytes = gpu_buffer_bytes(sim, buffer_index);
    GENNC_TRY(gpu_allocate(sim, memory, bytes, sim->model->buffers[buffer_index].name));
    return sim->buffers[buffer_index].initial
               ? gpu_upload(sim, *memory, sim->buffers[buffer_index].initial, bytes)
               : GENNC_OK;
}

// Fills a buffer with copies of its first bytes.
static gennc_status repeat(gennc_sim *sim, uint32_t index, uint64_t done) {
    const gpu_engine *engine = sim->engine;
    char *memory = engine->buffers[index];
    for (const uint64_t total = gpu_buffer_bytes(sim, index); done < total; done *= 2)
        GPU_TRY(sim, cudaMemcpyAsync(memory + done, memory, gpu_clamp(total - done, 0, done),
                                     cudaMemcpyDeviceToDevice, engine->stream));
    return GENNC_OK;
}

gennc_status gpu_initialise(gennc_sim *sim, uint32_t buffer_index) {
    const gennc_model *model = sim->model;
    const gpu_engine *engine = sim->engine;
    const gennc_buffer *buffer = &model->buffers[buffer_index];
    const uint64_t elements = sim->buffers[buffer_index].elements,
                   bytes = gennc_type_bytes(buffer->type);
    if (elements == 0) return GENNC_OK;
    if (buffer->source.origin == GENNC_FROM_CONSTANT) {
        GENNC_TRY(gpu_upload(sim, engine->buffers[buffer_index], buffer->source.values, bytes));
        return repeat(sim, buffer_index, bytes);
    }
    if (buffer->source.origin != GENNC_FROM_KERNEL) return GENNC_OK;

    gpu_task task = {.call = buffer->source.call,
                     .job = {.items = elements, .out = engine->buffers[buffer_index]}};
    if (buffer->extent == GENNC_PER_SYNAPSE) {
        const gennc_synapses *group = &model->synapses[buffer->owner];
        task.job.lanes = model->calls[task.call].serial ? 1 : LANES_PER_ROW;
        task.job.items = (uint64_t)model->populations[group->source].size * task.job.lanes;
        task.job.targets = model->populations[group->target].size;
        task.job.row_start = engine->rows[buffer->owner].row_start;
        task.job.post = engine->rows[buffer->owner].post;
        task.job.entries = engine->rows[buffer->owner].entries;
    }
    GENNC_TRY(gpu_construct(sim, task));
    return repeat(sim, buffer_index, elements * bytes);
}

static gennc_status fetch_extremes(gennc_sim *sim, gpu_task task, double *extremes) {
    const uint64_t bytes = 2 * task.job.items * sizeof *extremes;
    GENNC_TRY(gpu_allocate(sim, &task.job.partials, bytes, "extremes"));
    GENNC_TRY(gpu_construct(sim, task));
    GENNC_TRY(gpu_download(sim, extremes, task.job.partials, bytes));
    return gpu_release(sim, task.job.partials);
}

gennc_status gpu_find_extremes(gennc_sim *sim, uint32_t buffer_index, double *least,
                               double *greatest) {
    const gennc_buffer *buffer = &sim->model->buffers[buffer_index];
    const uint64_t elements = sim->buffers[buffer_index].elements * buffer->batches;
    const gpu_task task = {.call = GENNC_NONE,
                           .kernel = GENNC_FIND_EXTREMES,
                           .job = {.items = gpu_clamp(elements / 64, 1, EXTREME_ITEMS),
                                   .elements = elements,
                                   .out = ((const gpu_engine *)sim->engine)->buffers[buffer_index],
                                   .type = buffer->type}};
    double *extremes = malloc(2 * task.job.items * sizeof *extremes);
    if (!extremes)
        return gennc_out_of_memory(sim, 2 * task.job.items * sizeof *extremes, "extremes");
    const gennc_status status = fetch_extremes(sim, task, extremes);
    if (status == GENNC_OK)
        gennc_find_extremes_of(GENNC_DOUBLE, extremes, 2 * task.job.items, least, greatest);
    free(extremes);
    return status;
}
