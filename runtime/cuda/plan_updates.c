// Sizes the jobs of each custom update.
#include "engine.h"

#include <stdlib.h>

enum { ELEMENTS_PER_THREAD = 4, MOST_PARTS = 1024, SHORTEST_CHUNK = 16 };

static gennc_job pass_job(const gennc_sim *sim, const gennc_pass *pass) {
    gennc_job job = {.elements = gennc_pass_elements(sim, pass),
                     .batches = pass->batches,
                     .parts = 1,
                     .chunk_size = 1};
    job.items = job.elements * job.batches;
    if (pass->reduction_count == 0) return job;
    bool has_columns = false;
    for (uint32_t i = 0; i < pass->reduction_count; i++)
        has_columns |= !pass->reductions[i].over_elements;
    if (has_columns) {
        job.parts = gpu_clamp(gpu_divide_up(job.elements, pass->team), 1, UINT64_MAX);
        job.chunk_size = pass->split_batch
                             ? (uint32_t)gpu_clamp(gpu_divide_up(job.batches, MOST_PARTS),
                                                   SHORTEST_CHUNK, UINT32_MAX)
                             : job.batches;
    } else if (pass->split_elements) {
        job.parts = gpu_clamp(
            gpu_divide_up(job.elements, (uint64_t)pass->team * ELEMENTS_PER_THREAD), 1, MOST_PARTS);
    }
    job.chunks = (uint32_t)gpu_divide_up(job.batches, job.chunk_size);
    job.items = job.parts * job.chunks * pass->team;
    return job;
}

gpu_task gpu_flat_task(const gennc_sim *sim, const gennc_pass *pass) {
    return (gpu_task){pass_job(sim, pass), .call = pass->call};
}

// Its `elements` is 0 where the pass writes the target itself.
static gennc_job second_stage(const gennc_sim *sim, const gennc_pass *pass, const gennc_job *first,
                              uint32_t index) {
    const gennc_reduction *reduction = &pass->reductions[index];
    gennc_job job = {.out = ((const gpu_engine *)sim->engine)->buffers[reduction->buffer],
                     .type = sim->model->buffers[reduction->buffer].type,
                     .fold = reduction->fold};
    uint64_t results = 1;
    if (!reduction->over_elements) {
        results = first->elements;
        job.elements = pass->split_batch ? first->chunks : 0;
    } else if (reduction->over_batch) {
        job.elements = first->parts * first->batches;
    } else {
        results = first->batches;
        job.elements = pass->split_elements ? first->parts : 0;
    }
    job.lanes = job.elements > 2 * GENNC_WARP ? GENNC_BLOCK_THREADS : 8;
    job.items = job.elements > 0 ? results * job.lanes : 0;
    job.partial_stride = results * job.elements;
    return job;
}

static gennc_status add_phase(gennc_sim *sim, gpu_update *update, gpu_task *tasks, uint32_t count) {
    return gpu_make_phase(sim, tasks, count, &update->phases[update->phase_count++]);
}

static gennc_status plan_flat_pass(gennc_sim *sim, const gennc_pass *pass, gpu_task *stages,
                                   gpu_update *update) {
    gpu_task task = gpu_flat_task(sim, pass);
    for (uint32_t i = 0; i < pass->reduction_count; i++) {
        stages[i] = (gpu_task){.job = second_stage(sim, pass, &task.job, i),
                               .call = GENNC_NONE,
                               .kernel = GENNC_FOLD_PARTIALS};
        task.job.partial_stride =
            gpu_clamp(task.job.partial_stride, stages[i].job.partial_stride, UINT64_MAX);
    }
    const uint64_t stride = task.job.partial_stride;
    if (stride > 0)
        GENNC_TRY(gpu_allocate(sim, &task.job.partials,
                               pass->reduction_count * stride * sizeof(gennc_arg), "reductions"));
    GENNC_TRY(add_phase(sim, update, &task, 1));
    if (stride == 0) return GENNC_OK;
    for (uint32_t i = 0; i < pass->reduction_count; i++)
        stages[i].job.partials = task.job.partials + i * stride;
    return add_phase(sim, update, stages, pass->reduction_count);
}

static gpu_task row_task(const gennc_sim *sim, const gennc_pass *pass) {
    const gpu_engine *engine = sim->engine;
    gpu_task task = {gpu_row_job(sim, (uint32_t)pass->group), .call = pass->call};
    gennc_job *job = &task.job;
    job->lanes = gpu_row_lanes(sim, job, pass->call,
                               (double)job->elements / job->sources / ELEMENTS_PER_THREAD);
    job->items = (uint64_t)pass->batches * job->sources * job->lanes;
    // The workshop has room for a block on each multiprocessor.
    if (job->workshop && job->lanes > 1)
        job->tiles = (uint32_t)gpu_clamp(gpu_divide_up(job->items, GENNC_BLOCK_THREADS), 1,
                                         (uint64_t)engine->multiprocessors);
    return task;
}

static gpu_task counting_task(const gennc_sim *sim, const gennc_pass *pass) {
    const gpu_engine *engine = sim->engine;
    const gennc_synapses *group = &sim->model->synapses[pass->group];
    const uint32_t batches = sim->model->batch_size;
    return (gpu_task){{.items = batches,
                       .batches = batches,
                       .spikes = engine->populations[group->source].spikes,
                       .site = pass->site,
                       .out = engine->buffers[group->spike_count]},
                      GENNC_NONE,
                      .kernel = GENNC_COUNT_SPIKES};
}

static gennc_status plan_reindexing(gennc_sim *sim, uint32_t group, gpu_update *update) {
    const gpu_engine *engine = sim->engine;
    for (uint32_t stage = 0; engine->rows[group].columns.start && stage < GENNC_COLUMN_STAGES;
         stage++) {
        gpu_task task = gpu_column_task(sim, group, stage);
        task.job.has_changed = engine->buffers[sim->model->synapses[group].has_changed];
        GENNC_TRY(add_phase(sim, update, &task, 1));
    }
    return GENNC_OK;
}

static gennc_status plan_pass(gennc_sim *sim, const gennc_pass *pass, gpu_update *update) {
    if (pass->kind == GENNC_PASS_REINDEX)
        return plan_reindexing(sim, (uint32_t)pass->group, update);
    if (pass->kind == GENNC_PASS_FOLD_RANKS && !sim->portion) return GENNC_OK;
    if (pass->kind == GENNC_PASS_HOST || pass->kind == GENNC_PASS_FOLD_RANKS) {
        update->host_passes[update->phase_count++] = pass;
        update->needs_host = true;
        return GENNC_OK;
    }
    if (pass->kind != GENNC_PASS_FLAT) {
        gpu_task task = (pass->kind == GENNC_PASS_ROWS ? row_task : counting_task)(sim, pass);
        return add_phase(sim, update, &task, 1);
    }
    gpu_task *stages = calloc(pass->reduction_count + 1, sizeof *stages);
    const gennc_status status = stages ? plan_flat_pass(sim, pass, stages, update)
                                       : gennc_out_of_memory(sim, sizeof *stages, "tables");
    free(stages);
    return status;
}

static gennc_status plan_fused(gennc_sim *sim, const gennc_pass *passes, uint32_t count,
                               gpu_update *update) {
    gpu_task *tasks = malloc(count * sizeof *tasks);
    if (!tasks) return gennc_out_of_memory(sim, count * sizeof *tasks, "tables");
    for (uint32_t i = 0; i < count; i++)
        tasks[i] = gpu_flat_task(sim, &passes[i]);
    gpu_fuse(tasks, count);
    const gennc_status status = add_phase(sim, update, tasks, count);
    free(tasks);
    return status;
}

gennc_status gpu_plan_updates(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    gpu_engine *engine = sim->engine;
    for (uint32_t index = 0; index < model->update_group_count; index++) {
        const gennc_update_group *group = &model->update_groups[index];
        gpu_update *update = &engine->updates[index];
        const size_t most = GENNC_COLUMN_STAGES * (size_t)group->pass_count + 1;
        update->phases = calloc(most, sizeof *update->phases);
        update->host_passes = calloc(most, sizeof(gennc_pass *));
        if (!update->phases || !update->host_passes)
            return gennc_out_of_memory(sim, most * sizeof *update->phases, "tables");
        for (const gennc_pass *pass = group->passes, *end; pass < group->passes + group->pass_count;
             pass = end) {
            end = gennc_fused_end(group, pass);
            GENNC_TRY(end - pass > 1 ? plan_fused(sim, pass, (uint32_t)(end - pass), update)
                                     : plan_pass(sim, pass, update));
        }
    }
    if (model->after_step == GENNC_NONE) return GENNC_OK;
    const gpu_update *after_step = &engine->updates[model->after_step];
    const uint64_t bytes = after_step->phase_count * sizeof *after_step->phases;
    return gpu_duplicate(sim, &engine->after_step, after_step->phases, bytes, "tables");
}
