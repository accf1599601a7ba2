// Builds a group's rows on the device, and the index of their columns.
#include "engine.h"

#include <math.h>
#include <stdlib.h>

static uint32_t row_count_of(const gennc_sim *sim, uint32_t group) {
    return sim->model->populations[sim->model->synapses[group].source].size;
}

static size_t start_bytes(const gennc_sim *sim, uint32_t group) {
    return ((size_t)row_count_of(sim, group) + 1) * sizeof(uint64_t);
}

static gpu_task wiring_task(const gennc_sim *sim, uint32_t index, const gpu_rows *rows) {
    const gennc_synapses *group = &sim->model->synapses[index];
    const bool by_column = group->wiring == GENNC_BY_COLUMN;
    return (gpu_task){
        .call = group->build,
        .job = {.items = sim->model->populations[by_column ? group->target : group->source].size,
                // Rows are few and long, so they spread over more blocks.
                .tile_width = GENNC_BLOCK_THREADS / 4,
                .row_start = rows->row_start,
                .post = rows->post,
                .entries = rows->entries,
                .by_column = by_column}};
}

// The result may lie outside the array, to be indexed back into it.
static uint32_t *moved_back(const uint32_t *array, uint64_t count) {
    return array ? (uint32_t *)((uintptr_t)array - count * sizeof *array) : NULL;
}

// The snippet's second run, after the one that counts: for the rows from `first` to `last`, which
// must be all of them if it makes columns.
static gennc_status fill_rows(gennc_sim *sim, uint32_t index, const uint64_t *start, uint32_t first,
                              uint32_t last, gpu_rows *rows) {
    const gennc_synapses *group = &sim->model->synapses[index];
    const uint64_t bytes = (start[last] - start[first]) * sizeof(uint32_t);
    GENNC_TRY(gpu_allocate(sim, &rows->post, bytes, group->name));
    if (group->kernel_rank > 0) GENNC_TRY(gpu_allocate(sim, &rows->entries, bytes, group->name));
    // Each entry starts as the start of the row before it; filling brings it to its own.
    if (group->wiring == GENNC_BY_COLUMN)
        GENNC_TRY(
            gpu_upload(sim, rows->row_start + 1, start, start_bytes(sim, index) - sizeof *start));
    gpu_task task = wiring_task(sim, index, rows);
    if (group->wiring != GENNC_BY_COLUMN) task.job.items = last - first;
    task.job.first_row = first;
    task.job.post = moved_back(rows->post, start[first]);
    task.job.entries = moved_back(rows->entries, start[first]);
    GENNC_TRY(gpu_construct(sim, task));
    task.call = GENNC_NONE;
    task.kernel = GENNC_SORT_ROWS;
    task.job.items = last - first;
    task.job.row_start += first;
    return gpu_construct(sim, task);
}

static gennc_status drop_repeats(gennc_sim *sim, uint32_t index, uint64_t *start,
                                 const gpu_rows *rows) {
    const uint32_t row_count = row_count_of(sim, index);
    const gennc_rows host = {.start = start,
                             .post = malloc(start[row_count] * sizeof(uint32_t) + 1)};
    if (!host.post)
        return gennc_out_of_memory(sim, start[row_count] * sizeof(uint32_t),
                                   sim->model->synapses[index].name);
    gennc_status status =
        gpu_download(sim, host.post, rows->post, start[row_count] * sizeof(uint32_t));
    if (!status) gennc_drop_repeats(host, row_count);
    if (!status)
        status = gpu_upload(sim, rows->post, host.post, start[row_count] * sizeof(uint32_t));
    free(host.post);
    return status ? status : gpu_upload(sim, rows->row_start, start, start_bytes(sim, index));
}

static gennc_status run_snippet(gennc_sim *sim, uint32_t index, uint64_t *start) {
    gpu_rows *rows = &((gpu_engine *)sim->engine)->rows[index];
    const gennc_synapses *group = &sim->model->synapses[index];
    const uint32_t row_count = row_count_of(sim, index);
    GENNC_TRY(gpu_construct(sim, wiring_task(sim, index, rows)));
    GENNC_TRY(gpu_download(sim, start, rows->row_start, start_bytes(sim, index)));
    gennc_accumulate_rows(start, row_count);
    GENNC_TRY(gpu_upload(sim, rows->row_start, start, start_bytes(sim, index)));
    GENNC_TRY(
        gennc_set_synapse_count(sim, index, start[row_count], gennc_longest_row(start, row_count)));
    if (group->storage == GENNC_ROWS_SPARSE || group->storage == GENNC_ROWS_PADDED)
        GENNC_TRY(fill_rows(sim, index, start, 0, row_count, rows));
    if (!group->drops_repeats) return GENNC_OK;
    GENNC_TRY(drop_repeats(sim, index, start, rows));
    return gennc_set_synapse_count(sim, index, start[row_count],
                                   gennc_longest_row(start, row_count));
}

gennc_status gpu_make_rows(gennc_sim *sim, uint32_t group_index) {
    const gennc_synapses *group = &sim->model->synapses[group_index];
    if (group->wiring == GENNC_DENSE) return GENNC_OK;
    gpu_rows *rows = &((gpu_engine *)sim->engine)->rows[group_index];
    const size_t bytes = start_bytes(sim, group_index);
    GENNC_TRY(gpu_allocate(sim, &rows->row_start, bytes, group->name));
    if (group->wiring == GENNC_EDGES) {
        const gennc_synapse_state *given = &sim->synapses[group_index];
        GENNC_TRY(gpu_upload(sim, rows->row_start, given->edges.start, bytes));
        return gpu_duplicate(sim, &rows->post, given->edges.post, given->count * sizeof *rows->post,
                             group->name);
    }
    uint64_t *start = malloc(bytes);
    if (!start) return gennc_out_of_memory(sim, bytes, group->name);
    const gennc_status status = run_snippet(sim, group_index, start);
    free(start);
    return status;
}

// Rows that are not stored are made for the occasion.
static gennc_status read_targets(gennc_sim *sim, uint32_t group, const uint64_t *start,
                                 uint32_t first, uint32_t last, uint32_t *post) {
    gpu_rows own = ((const gpu_engine *)sim->engine)->rows[group];
    const uint64_t bytes = (start[last] - start[first]) * sizeof *post;
    if (own.post) return gpu_download(sim, post, own.post + start[first], bytes);
    GENNC_TRY(fill_rows(sim, group, start, first, last, &own));
    GENNC_TRY(gpu_download(sim, post, own.post, bytes));
    if (own.entries) GENNC_TRY(gpu_release(sim, own.entries));
    return gpu_release(sim, own.post);
}

static gennc_status read_starts(gennc_sim *sim, uint32_t group, uint64_t *start) {
    const gpu_rows *rows = &((const gpu_engine *)sim->engine)->rows[group];
    return gpu_download(sim, start, rows->row_start, start_bytes(sim, group));
}

gennc_status gpu_read_rows(gennc_sim *sim, uint32_t group_index, gennc_rows rows) {
    GENNC_TRY(read_starts(sim, group_index, rows.start));
    return read_targets(sim, group_index, rows.start, 0, row_count_of(sim, group_index), rows.post);
}

// A few rows at a time, since procedural ones need not fit in any memory.
gennc_status gpu_digest_rows(gennc_sim *sim, uint32_t group_index) {
    enum { SYNAPSES_AT_ONCE = 1 << 24 };
    gennc_synapse_state *state = &sim->synapses[group_index];
    const uint32_t row_count = row_count_of(sim, group_index);
    const uint64_t room =
        gpu_clamp(gpu_clamp(state->count, 0, SYNAPSES_AT_ONCE), state->longest_row, UINT64_MAX);
    const size_t bytes = start_bytes(sim, group_index) + room * sizeof(uint32_t);
    uint64_t *start = malloc(bytes), sum = 0;
    if (!start) return gennc_out_of_memory(sim, bytes, sim->model->synapses[group_index].name);
    uint32_t *post = (uint32_t *)(start + row_count + 1);
    gennc_status status = read_starts(sim, group_index, start);
    for (uint32_t first = 0, last = 0; !status && first < row_count; first = last) {
        while (last < row_count && start[last + 1] - start[first] <= room)
            last++;
        status = read_targets(sim, group_index, start, first, last, post);
        if (!status) sum += gennc_digest_rows(start, first, last, post);
    }
    free(start);
    state->digest = (gennc_digest){sum, !status};
    return status;
}

gennc_job gpu_row_job(const gennc_sim *sim, uint32_t group_index) {
    const gennc_model *model = sim->model;
    const gpu_engine *engine = sim->engine;
    const gennc_synapses *group = &model->synapses[group_index];
    const gpu_rows *rows = &engine->rows[group_index];
    gennc_job job = {.elements = gennc_likely_synapses(sim, group_index),
                     .batches = model->batch_size,
                     .row_start = rows->row_start,
                     .post = rows->post,
                     .sources = row_count_of(sim, group_index),
                     .targets = model->populations[group->target].size,
                     .row_stride = group->diagonals,
                     .has_kernel = group->kernel_rank > 0,
                     .columns = rows->columns};
    if (group->storage == GENNC_ROWS_BITS) {
        job.bits = engine->buffers[group->bits];
        job.elements = (uint64_t)job.sources * job.targets;
    } else if (group->storage == GENNC_ROWS_PADDED) {
        job.post = engine->buffers[group->posts];
        job.lengths = engine->buffers[group->row_lengths];
        job.row_stride = gennc_row_stride(sim, group_index);
    } else if (group->storage == GENNC_ROWS_MADE) {
        const gennc_call *maker = &model->calls[group->rebuild];
        job.maker = (int32_t)maker->kernel;
        job.maker_args = engine->args + maker->first_binding;
        job.workshop = engine->workshop;
    }
    return job;
}

// A procedural row belongs to the warp that makes it.
uint32_t gpu_row_lanes(const gennc_sim *sim, const gennc_job *job, int32_t call, double wanted) {
    enum { MOST_WARPS = 1024 };
    if (sim->model->calls[call].serial) return 1;
    return GENNC_WARP * (uint32_t)gpu_clamp((uint64_t)ceil(wanted / GENNC_WARP), 1,
                                            job->workshop ? 1 : MOST_WARPS);
}

gpu_task gpu_column_task(const gennc_sim *sim, uint32_t group_index, uint32_t stage) {
    gpu_task task = {gpu_row_job(sim, group_index), GENNC_NONE, .kernel = GENNC_INDEX_COLUMNS};
    gennc_job *job = &task.job;
    job->stage = stage;
    job->items = stage == GENNC_CLEAR_COLUMNS   ? (uint64_t)job->targets + 2
                 : stage == GENNC_PLACE_COLUMNS ? GENNC_BLOCK_THREADS
                                                : (uint64_t)job->sources * GENNC_WARP;
    return task;
}

gennc_status gpu_make_columns(gennc_sim *sim, uint32_t group_index) {
    const gennc_synapses *group = &sim->model->synapses[group_index];
    if (group->wiring == GENNC_DENSE || !group->has_columns) return GENNC_OK;
    gennc_columns *columns = &((gpu_engine *)sim->engine)->rows[group_index].columns;
    const uint64_t room = group->storage == GENNC_ROWS_PADDED ? sim->buffers[group->posts].elements
                                                              : sim->synapses[group_index].count;
    GENNC_TRY(gpu_allocate(sim, &columns->start,
                           ((uint64_t)sim->model->populations[group->target].size + 2) *
                               sizeof *columns->start,
                           "columns"));
    GENNC_TRY(gpu_allocate(sim, &columns->pre, room * sizeof *columns->pre, "columns"));
    GENNC_TRY(gpu_allocate(sim, &columns->synapse, room * sizeof *columns->synapse, "columns"));
    for (uint32_t stage = 0; stage < GENNC_COLUMN_STAGES; stage++)
        GENNC_TRY(gpu_run_task(sim, GENNC_LAUNCH_UPDATE, gpu_column_task(sim, group_index, stage)));
    return GENNC_OK;
}

gennc_status gpu_make_workshop(gennc_sim *sim, uint64_t blocks) {
    gennc_workshop workshop = {0};
    for (uint32_t group = 0; group < sim->model->synapse_group_count; group++)
        if (sim->model->synapses[group].storage == GENNC_ROWS_MADE)
            workshop.stride =
                gpu_clamp(workshop.stride, sim->synapses[group].longest_row, UINT64_MAX);
    const uint64_t warps = blocks * (GENNC_BLOCK_THREADS / GENNC_WARP);
    GENNC_TRY(gpu_allocate(sim, &workshop.memory, 2 * warps * workshop.stride * sizeof(uint32_t),
                           "procedural rows"));
    return gpu_upload(sim, ((const gpu_engine *)sim->engine)->workshop, &workshop, sizeof workshop);
}
