// Sizes the jobs of a step to the network and the device.
#include "engine.h"

#include <stdlib.h>

// More would mostly find no spike to deliver, and take longer to start and to wait for.
enum { MOST_BLOCKS_PER_MULTIPROCESSOR = 4 };

gennc_status gpu_make_spike_lists(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    gpu_engine *engine = sim->engine;
    for (const gennc_route *route = model->routes; route < model->routes + model->route_count;
         route++) {
        uint32_t *mask = &engine->populations[gennc_route_origin(model, route)].spikes.slot_mask;
        while (route->trigger != GENNC_ON_EVERY_STEP && *mask < route->delay + model->window)
            *mask = 2 * *mask + 1;
    }
    for (uint32_t i = 0; i < model->population_count; i++) {
        gennc_spike_ring *ring = &engine->populations[i].spikes;
        ring->neurons = model->populations[i].size;
        if (ring->slot_mask == 0 || model->populations[i].lists == 0) continue;
        const uint64_t bytes = ((uint64_t)ring->slot_mask + 1) * model->populations[i].lists *
                               model->batch_size * sizeof(uint32_t);
        GENNC_TRY(gpu_allocate(sim, &ring->counts, bytes, "spike queues"));
        GENNC_TRY(
            gpu_allocate(sim, &ring->ids, bytes * model->populations[i].size, "spike queues"));
    }
    return GENNC_OK;
}

static gennc_status plan_neurons(gennc_sim *sim, gpu_task *tasks) {
    const gennc_model *model = sim->model;
    gpu_engine *engine = sim->engine;
    uint64_t items = 0;
    uint32_t count = 0;
    for (uint32_t i = 0; i < model->population_count; i++) {
        const gennc_population *population = &model->populations[i];
        if (population->call == GENNC_NONE) continue;
        gennc_job job = {.batches = model->batch_size, .spikes = engine->populations[i].spikes};
        job.spikes.delay = model->window;
        job.elements = population->size;
        items += job.items = job.elements * job.batches;
        GENNC_TRY(gpu_attach_recordings(sim, i, &job));
        tasks[count++] = (gpu_task){.job = job, .call = population->call};
    }
    // While multiprocessors stand idle, each of their four schedulers gets just one warp.
    const bool has_room =
        items > GENNC_BLOCK_THREADS && items <= (uint64_t)engine->multiprocessors * 4 * GENNC_WARP;
    for (uint32_t i = 0; has_room && i < count; i++)
        tasks[i].job.tile_width = 4 * GENNC_WARP;
    return gpu_make_phase(sim, tasks, count, &engine->neurons);
}

static gennc_status most_blocks(gennc_sim *sim, unsigned *blocks) {
    const gennc_gpu_code *code = sim->model->step_code;
    int resident;
    GPU_TRY(sim, code->resident_blocks(&resident));
    resident = (int)gpu_clamp((uint64_t)resident, 1, MOST_BLOCKS_PER_MULTIPROCESSOR);
    *blocks = (unsigned)(resident * ((const gpu_engine *)sim->engine)->multiprocessors);
    return GENNC_OK;
}

static void size_grid(gennc_sim *sim, unsigned most) {
    const gennc_model *model = sim->model;
    gpu_engine *engine = sim->engine;
    uint64_t wanted = engine->neurons.count;
    for (uint32_t i = 0; i < engine->stage_count; i++)
        wanted = gpu_clamp(wanted, (uint64_t)engine->stages[i].count * model->window, UINT64_MAX);
    for (uint32_t i = 0;
         model->after_step != GENNC_NONE && i < engine->updates[model->after_step].phase_count; i++)
        wanted = gpu_clamp(wanted, engine->updates[model->after_step].phases[i].count, UINT64_MAX);
    engine->grid = (unsigned)gpu_clamp(wanted, 1, most);
}

// Of those that may make rows.
static uint64_t widest_launch(const gennc_sim *sim) {
    const gpu_engine *engine = sim->engine;
    uint64_t blocks = gpu_clamp(engine->grid, (uint64_t)engine->multiprocessors, UINT64_MAX);
    for (uint32_t i = 0; i < engine->stage_count; i++)
        blocks = gpu_clamp(blocks, engine->stages[i].count, UINT64_MAX);
    return blocks;
}

gennc_status gpu_plan_step(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    unsigned blocks = 0;
    GENNC_TRY(most_blocks(sim, &blocks));
    const size_t bytes = ((size_t)model->population_count + 1) * sizeof(gpu_task);
    gpu_task *tasks = malloc(bytes);
    if (!tasks) return gennc_out_of_memory(sim, bytes, "tables");
    gennc_status status = plan_neurons(sim, tasks);
    if (status == GENNC_OK) status = gpu_plan_delivery(sim, blocks);
    free(tasks);
    size_grid(sim, blocks);
    return status ? status : gpu_make_workshop(sim, widest_launch(sim));
}
