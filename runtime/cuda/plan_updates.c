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

static gennc_status plan_pass(gennc_sim *sim, const gennc_pass *pass, gpu_task *stages,
                              gpu_update *update) {
    gpu_task task = {.job = pass_job(sim, pass), .call = pass->call};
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
    GENNC_TRY(gpu_make_phase(sim, &task, 1, &update->phases[update->phase_count++]));
    if (stride == 0) return GENNC_OK;
    for (uint32_t i = 0; i < pass->reduction_count; i++)
        stages[i].job.partials = task.job.partials + i * stride;
    return gpu_make_phase(sim, stages, pass->reduction_count,
                          &update->phases[update->phase_count++]);
}

gennc_status gpu_plan_updates(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    gpu_engine *engine = sim->engine;
    for (uint32_t index = 0; index < model->update_group_count; index++) {
        const gennc_update_group *group = &model->update_groups[index];
        gpu_update *update = &engine->updates[index];
        update->phases = calloc(2 * (size_t)group->pass_count + 1, sizeof *update->phases);
        for (const gennc_pass *pass = group->passes; pass < group->passes + group->pass_count;
             pass++) {
            gpu_task *stages = calloc(pass->reduction_count + 1, sizeof *stages);
            const gennc_status status = stages && update->phases
                                            ? plan_pass(sim, pass, stages, update)
                                            : gennc_out_of_memory(sim, sizeof *stages, "tables");
            free(stages);
            GENNC_TRY(status);
        }
    }
    if (model->after_step == GENNC_NONE) return GENNC_OK;
    const gpu_update *after_step = &engine->updates[model->after_step];
    const uint64_t bytes = after_step->phase_count * sizeof *after_step->phases;
    return gpu_duplicate(sim, &engine->after_step, after_step->phases, bytes, "tables");
}
