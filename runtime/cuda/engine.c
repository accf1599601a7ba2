// The CUDA back end's life: building, access from the API, and the end.
#include "engine.h"

#include <stdlib.h>

static gennc_status make_tables(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    gpu_engine *engine = sim->engine = calloc(1, sizeof *engine);
    if (!engine) return gennc_out_of_memory(sim, sizeof *engine, "tables");
    engine->buffers = calloc(model->buffer_count + 1, sizeof *engine->buffers);
    engine->populations = calloc(model->population_count + 1, sizeof *engine->populations);
    engine->rows = calloc(model->synapse_group_count + 1, sizeof *engine->rows);
    engine->updates = calloc(model->update_group_count + 1, sizeof *engine->updates);
    engine->recorder.bits = calloc(model->recording_count + 1, sizeof *engine->recorder.bits);
    if (!engine->recorder.bits || !engine->buffers || !engine->populations || !engine->rows ||
        !engine->updates)
        return gennc_out_of_memory(sim, sizeof *engine, "tables");
    GENNC_TRY(gpu_open(sim));
    GENNC_TRY(gpu_allocate(sim, &engine->fault, sizeof *engine->fault, "tables"));
    GENNC_TRY(gpu_allocate(sim, &engine->workshop, sizeof *engine->workshop, "tables"));
    return gpu_allocate(sim, &engine->args, model->binding_count * sizeof *engine->args,
                        "arguments");
}

// Snippets read arrays, and decide how large the synapses' variables are.
static gennc_status make_buffers(gennc_sim *sim, bool arrays) {
    for (uint32_t i = 0; i < sim->model->buffer_count; i++)
        if ((sim->model->buffers[i].extent == GENNC_ARRAY) == arrays)
            GENNC_TRY(gpu_make_buffer(sim, i));
    return gpu_bind_arguments(sim);
}

static gennc_status create(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    GENNC_TRY(make_tables(sim));
    GENNC_TRY(make_buffers(sim, true));
    for (uint32_t group = 0; group < model->synapse_group_count; group++)
        GENNC_TRY(gpu_make_rows(sim, group));
    GENNC_TRY(make_buffers(sim, false));
    for (uint32_t buffer = 0; buffer < model->buffer_count; buffer++)
        GENNC_TRY(gpu_initialise(sim, buffer));
    return GENNC_OK;
}

static gennc_status prepare(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    const gpu_engine *engine = sim->engine;
    for (uint32_t group = 0; group < model->synapse_group_count; group++)
        GENNC_TRY(gpu_make_columns(sim, group));
    GENNC_TRY(gpu_make_recorder(sim));
    GENNC_TRY(gpu_make_spike_lists(sim));
    GENNC_TRY(gpu_plan_updates(sim));
    GENNC_TRY(gpu_plan_step(sim));
    const bool needs_host =
        model->after_step != GENNC_NONE && engine->updates[model->after_step].needs_host;
    if (!model->persistent && !needs_host) GENNC_TRY(gpu_capture_steps(sim));
    return gpu_wait(sim);
}

// There is nobody left to tell of a failure here.
static void destroy(gennc_sim *sim) {
    gpu_engine *engine = sim->engine;
    if (!engine) return;
    if (engine->stream) cudaStreamSynchronize(engine->stream);
    if (engine->graph) cudaGraphExecDestroy(engine->graph);
    if (engine->recorder.closed) cudaEventDestroy(engine->recorder.closed);
    if (engine->recorder.stream) cudaStreamDestroy(engine->recorder.stream);
    if (engine->recorder.fetched) cudaFreeHost(engine->recorder.fetched);
    for (gpu_allocation *allocation = engine->allocations, *next; allocation; allocation = next) {
        next = allocation->next;
        cudaFree(allocation->memory);
        free(allocation);
    }
    if (engine->stream) cudaStreamDestroy(engine->stream);
    for (uint32_t i = 0; engine->updates && i < sim->model->update_group_count; i++) {
        free(engine->updates[i].phases);
        free(engine->updates[i].host_passes);
    }
    free(engine->recorder.bits);
    free(engine->updates);
    free(engine->rows);
    free(engine->populations);
    free(engine->buffers);
    free(engine);
    sim->engine = NULL;
}

static gennc_status read_buffer(gennc_sim *sim, uint32_t index, uint64_t first, uint64_t count,
                                void *values) {
    const char *memory = ((const gpu_engine *)sim->engine)->buffers[index];
    const size_t bytes = gennc_type_bytes(sim->model->buffers[index].type);
    return gpu_download(sim, values, memory + first * bytes, count * bytes);
}

// The caller's memory may be pinned, in which case the copy would outlast the call.
static gennc_status write_buffer(gennc_sim *sim, uint32_t index, const void *values) {
    const gpu_engine *engine = sim->engine;
    GENNC_TRY(gpu_upload(sim, engine->buffers[index], values, gpu_buffer_bytes(sim, index)));
    GPU_TRY(sim, cudaStreamSynchronize(engine->stream));
    return GENNC_OK;
}

static gennc_status resize_buffer(gennc_sim *sim, uint32_t index) {
    void **memory = &((gpu_engine *)sim->engine)->buffers[index];
    GENNC_TRY(gpu_release(sim, *memory));
    *memory = NULL;
    GENNC_TRY(gpu_make_buffer(sim, index));
    return gpu_bind_arguments(sim);
}

static gennc_status find_room(gennc_sim *sim, uint64_t *bytes) {
    size_t free_bytes, total_bytes;
    GPU_TRY(sim, cudaMemGetInfo(&free_bytes, &total_bytes));
    *bytes = free_bytes;
    return GENNC_OK;
}

const gennc_backend gennc_cuda_backend = {
    .name = "CUDA",
    .create = create,
    .prepare = prepare,
    .destroy = destroy,
    .step = gpu_step,
    .update = gpu_run_update,
    .finish = gpu_finish,
    .read = read_buffer,
    .write = write_buffer,
    .resize = resize_buffer,
    .read_rows = gpu_read_rows,
    .extremes = gpu_find_extremes,
    .device_room = find_room,
    .list_in_flight = gpu_list_in_flight,
    .put_in_flight = gpu_put_in_flight,
    .digest_rows = gpu_digest_rows,
};
