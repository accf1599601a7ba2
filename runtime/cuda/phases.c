// The tables from which each block of a launch learns its work.
#include "engine.h"

#include <stdlib.h>

// Beyond this many, a job's tiles each take several turns.
enum { MOST_TILES = 8192 };

gennc_status gpu_bind_arguments(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    const gpu_engine *engine = sim->engine;
    const size_t bytes = model->binding_count * sizeof(gennc_arg);
    gennc_arg *args = malloc(bytes + 1);
    if (!args) return gennc_out_of_memory(sim, bytes, "arguments");
    for (uint32_t i = 0; i < model->binding_count; i++) {
        const gennc_binding *binding = &model->bindings[i];
        args[i] = binding->kind == GENNC_BIND_ADDRESS
                      ? (gennc_arg){.pointer = engine->buffers[binding->index]}
                      : gennc_bound_value(sim, binding);
    }
    const gennc_status status = gpu_upload(sim, engine->args, args, bytes);
    free(args);
    return status;
}

static uint32_t cut_into_tiles(const gennc_sim *sim, gpu_task *task) {
    const gennc_call *call = task->call == GENNC_NONE ? NULL : &sim->model->calls[task->call];
    gennc_job *job = &task->job;
    if (job->tile_width == 0) job->tile_width = GENNC_BLOCK_THREADS;
    if (job->tiles == 0)
        job->tiles = (uint32_t)gpu_clamp(gpu_divide_up(job->items, job->tile_width), 0,
                                         call && call->serial ? 1 : MOST_TILES);
    job->fault = ((const gpu_engine *)sim->engine)->fault;
    return job->tiles;
}

// One allocation holds the tiles and, after them, the jobs.
gennc_status gpu_make_phase(gennc_sim *sim, gpu_task *tasks, uint32_t count, gennc_phase *phase) {
    const gpu_engine *engine = sim->engine;
    *phase = (gennc_phase){0};
    for (uint32_t i = 0; i < count; i++)
        phase->count += cut_into_tiles(sim, &tasks[i]);
    const size_t bytes = phase->count * sizeof(gennc_tile) + count * sizeof(gennc_job);
    gennc_tile *on_device;
    GENNC_TRY(gpu_allocate(sim, &on_device, bytes, "tables"));
    phase->tiles = on_device;
    gennc_tile *tiles = malloc(bytes + 1), *tile = tiles;
    if (!tiles) return gennc_out_of_memory(sim, bytes, "tables");

    for (uint32_t i = 0; i < count; i++) {
        const gennc_call *call =
            tasks[i].call == GENNC_NONE ? NULL : &sim->model->calls[tasks[i].call];
        ((gennc_job *)(tiles + phase->count))[i] = tasks[i].job;
        for (uint32_t index = 0; index < tasks[i].job.tiles; index++)
            *tile++ =
                (gennc_tile){.job = (const gennc_job *)(on_device + phase->count) + i,
                             .args = call ? engine->args + call->first_binding : tasks[i].args,
                             .kernel = call ? (int32_t)call->kernel : tasks[i].kernel,
                             .index = index,
                             .arg_count = call ? call->binding_count : tasks[i].arg_count};
    }
    const gennc_status status = gpu_upload(sim, on_device, tiles, bytes);
    free(tiles);
    return status;
}

gennc_status gpu_run_task(gennc_sim *sim, gennc_launch_kind kind, gpu_task task) {
    const gennc_gpu_code *code =
        kind == GENNC_LAUNCH_CONSTRUCTION ? sim->model->init_code : sim->model->step_code;
    gennc_launch launch = {0};
    GENNC_TRY(gpu_make_phase(sim, &task, 1, &launch.phase));
    if (launch.phase.count > 0)
        GPU_TRY(sim, code->launch(kind, launch, launch.phase.count,
                                  ((const gpu_engine *)sim->engine)->stream));
    GENNC_TRY(gpu_wait(sim));
    return gpu_release(sim, launch.phase.tiles);
}
