// Builds synapses and first values on the device.
#include "engine.h"

#include <stdlib.h>

enum { LANES_PER_ROW = 32, EXTREME_ITEMS = 65536 };

static gpu_task wiring_task(const gennc_sim *sim, uint32_t index) {
    const gennc_synapses *group = &sim->model->synapses[index];
    const gpu_rows *rows = &((const gpu_engine *)sim->engine)->rows[index];
    const bool by_column = group->wiring == GENNC_BY_COLUMN;
    return (gpu_task){
        .call = group->build,
        .job = {.items = sim->model->populations[by_column ? group->target : group->source].size,
                // Rows are few and long, so they spread over more blocks.
                .tile_width = GENNC_BLOCK_THREADS / 4,
                .row_start = rows->row_start,
                .post = rows->post,
                .by_column = by_column}};
}

// The snippet runs twice: to count, and then to fill.
static gennc_status run_snippet(gennc_sim *sim, uint32_t index, uint64_t *start,
                                uint32_t row_count) {
    gpu_rows *rows = &((gpu_engine *)sim->engine)->rows[index];
    const gennc_synapses *group = &sim->model->synapses[index];
    GENNC_TRY(gpu_construct(sim, wiring_task(sim, index)));
    GENNC_TRY(gpu_download(sim, start, rows->row_start, ((size_t)row_count + 1) * sizeof *start));
    const uint64_t longest = gennc_accumulate_rows(start, row_count);
    GENNC_TRY(gennc_set_synapse_count(sim, index, start[row_count],
                                      (uint32_t)gpu_clamp(longest, 0, UINT32_MAX)));
    GENNC_TRY(gpu_allocate(sim, &rows->post, start[row_count] * sizeof *rows->post, group->name));

    // For columns, each entry starts as the start of the row before it; filling brings it to its
    // own.
    const bool by_column = group->wiring == GENNC_BY_COLUMN;
    GENNC_TRY(gpu_upload(sim, rows->row_start + by_column, start,
                         ((size_t)row_count + !by_column) * sizeof *start));
    gpu_task task = wiring_task(sim, index);
    GENNC_TRY(gpu_construct(sim, task));
    task.call = GENNC_NONE;
    task.kernel = GENNC_SORT_ROWS;
    task.job.items = row_count;
    return gpu_construct(sim, task);
}

gennc_status gpu_make_rows(gennc_sim *sim, uint32_t group_index) {
    const gennc_synapses *group = &sim->model->synapses[group_index];
    if (group->wiring == GENNC_DENSE) return GENNC_OK;
    gpu_rows *rows = &((gpu_engine *)sim->engine)->rows[group_index];
    const uint32_t row_count = sim->model->populations[group->source].size;
    const size_t start_bytes = ((size_t)row_count + 1) * sizeof *rows->row_start;
    GENNC_TRY(gpu_allocate(sim, &rows->row_start, start_bytes, group->name));
    if (group->wiring == GENNC_EDGES) {
        const gennc_synapse_state *given = &sim->synapses[group_index];
        GENNC_TRY(gpu_upload(sim, rows->row_start, given->edges.start, start_bytes));
        return gpu_duplicate(sim, &rows->post, given->edges.post, given->count * sizeof *rows->post,
                             group->name);
    }
    uint64_t *start = malloc(start_bytes);
    if (!start) return gennc_out_of_memory(sim, start_bytes, group->name);
    const gennc_status status = run_snippet(sim, group_index, start, row_count);
    free(start);
    return status;
}

static gennc_status upload_columns(gennc_sim *sim, uint32_t group, const gennc_columns *host,
                                   gennc_columns *device) {
    const uint64_t targets = sim->model->populations[sim->model->synapses[group].target].size;
    const uint64_t bytes = sim->synapses[group].count * sizeof(uint32_t);
    GENNC_TRY(gpu_duplicate(sim, &device->start, host->start, (targets + 1) * sizeof *host->start,
                            "columns"));
    GENNC_TRY(gpu_duplicate(sim, &device->pre, host->pre, bytes, "columns"));
    return gpu_duplicate(sim, &device->synapse, host->synapse, bytes, "columns");
}

gennc_status gpu_make_columns(gennc_sim *sim, uint32_t group_index) {
    gennc_columns host = {0}, *device = &((gpu_engine *)sim->engine)->rows[group_index].columns;
    gennc_status status = device->start ? GENNC_OK : gennc_index_columns(sim, group_index, &host);
    if (status == GENNC_OK && host.start) status = upload_columns(sim, group_index, &host, device);
    gennc_free_columns(&host);
    return status;
}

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
    }
    GENNC_TRY(gpu_construct(sim, task));
    return repeat(sim, buffer_index, elements * bytes);
}

static gennc_status fetch_extremes(gennc_sim *sim, gpu_task task, double *extremes) {
    const uint64_t bytes = 2 * task.job.items * sizeof *extremes;
    GENNC_TRY(gpu_allocate(sim, &task.job.partials, bytes, "delays"));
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
    if (!extremes) return gennc_out_of_memory(sim, 2 * task.job.items * sizeof *extremes, "delays");
    const gennc_status status = fetch_extremes(sim, task, extremes);
    if (status == GENNC_OK)
        gennc_find_extremes_of(GENNC_DOUBLE, extremes, 2 * task.job.items, least, greatest);
    free(extremes);
    return status;
}
