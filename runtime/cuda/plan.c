// Sizes the jobs of a step and of each update to the network and the device.
#include "engine.h"

#include <stdlib.h>

enum { BLOCKS_PER_MULTIPROCESSOR = 8, PERSISTENT_BLOCKS_PER_MULTIPROCESSOR = 4, WARP = 32 };
enum { WIDEST_TEAM = 4096, ELEMENTS_PER_THREAD = 4, MOST_PARTS = 1024, SHORTEST_CHUNK = 16 };

// Delivery is sized for this rate of firing. Any other is right too, only slower.
#define TYPICAL_HZ 10.0

static gennc_status make_spike_lists(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    gpu_engine *engine = sim->engine;
    for (uint32_t i = 0; i < model->projection_count; i++) {
        const gennc_projection *projection = &model->projections[i];
        uint32_t *mask =
            &engine->populations[model->synapses[projection->members[0]].source].slot_mask;
        const bool listens =
            projection->call != GENNC_NONE && sim->synapses[projection->members[0]].count > 0;
        while (listens && *mask < projection->axonal_delay + model->window)
            *mask = 2 * *mask + 1;
    }
    for (uint32_t i = 0; i < model->population_count; i++) {
        gpu_population *population = &engine->populations[i];
        if (population->slot_mask == 0 || !model->populations[i].spikes) continue;
        const uint64_t bytes =
            ((uint64_t)population->slot_mask + 1) * model->batch_size * sizeof(uint32_t);
        GENNC_TRY(gpu_allocate(sim, &population->spike_counts, bytes, "spike queues"));
        GENNC_TRY(gpu_allocate(sim, &population->spike_ids, bytes * model->populations[i].size,
                               "spike queues"));
    }
    return GENNC_OK;
}

static gennc_job job_on_spikes(const gennc_sim *sim, uint32_t index, uint32_t delay) {
    const gpu_population *population = &((const gpu_engine *)sim->engine)->populations[index];
    return (gennc_job){.batches = sim->model->batch_size,
                       .spike_ids = population->spike_ids,
                       .spike_counts = population->spike_counts,
                       .neurons = sim->model->populations[index].size,
                       .slot_mask = population->slot_mask,
                       .delay = delay};
}

static gennc_status plan_neurons(gennc_sim *sim, gpu_task *tasks) {
    const gennc_model *model = sim->model;
    gpu_engine *engine = sim->engine;
    uint64_t items = 0;
    uint32_t count = 0;
    for (uint32_t i = 0; i < model->population_count; i++) {
        const gennc_population *population = &model->populations[i];
        if (population->call == GENNC_NONE) continue;
        gennc_job job = job_on_spikes(sim, i, model->window);
        job.elements = population->size;
        items += job.items = job.elements * job.batches;
        job.record = population->recorded
                         ? (uint32_t *)(engine->record + engine->populations[i].record_offset)
                         : NULL;
        job.record_words = 2 * (uint32_t)gennc_spike_words(population->size);
        tasks[count++] = (gpu_task){.job = job, .call = population->call};
    }
    // While multiprocessors stand idle, each of their four schedulers gets just one warp.
    const bool has_room =
        items > GENNC_BLOCK_THREADS && items <= (uint64_t)engine->multiprocessors * 4 * WARP;
    for (uint32_t i = 0; has_room && i < count; i++)
        tasks[i].job.tile_width = 4 * WARP;
    return gpu_make_phase(sim, tasks, count, &engine->neurons);
}

// `threads` is what one batch instance may use. A whole row at once is best; more spikes at once
// come second.
static void size_teams(gennc_job *job, gennc_delivery delivery, double row_length, double spikes,
                       double threads) {
    if (delivery == GENNC_BY_TARGET) {
        job->parts = gpu_divide_up(job->targets, GENNC_TARGET_RANGE);
        const uint64_t affordable = (uint64_t)threads / GENNC_BLOCK_THREADS / job->parts;
        job->teams =
            (uint32_t)gpu_clamp(affordable, 1, 1 + (uint64_t)spikes / (GENNC_BLOCK_THREADS / WARP));
        job->items = job->parts * job->teams * job->batches * GENNC_BLOCK_THREADS;
        return;
    }
    job->lanes = 1;
    while (job->lanes < 1.2 * row_length && job->lanes < WIDEST_TEAM &&
           (job->lanes < WARP || job->lanes * spikes < threads))
        job->lanes *= 2;
    job->teams = (uint32_t)gpu_clamp((uint64_t)(threads / job->lanes), 1,
                                     gpu_clamp(8 * (uint64_t)spikes, 1, job->neurons));
    job->items = (uint64_t)job->lanes * job->teams * job->batches;
}

// The threads are shared among the groups in proportion to their synapses.
static gennc_status plan_delivery(gennc_sim *sim, gpu_task *tasks, unsigned blocks) {
    const gennc_model *model = sim->model;
    gpu_engine *engine = sim->engine;
    double synapses = 0;
    for (uint32_t i = 0; i < model->synapse_group_count; i++)
        synapses += (double)sim->synapses[i].count;
    uint32_t count = 0;
    for (uint32_t i = 0; i < model->projection_count; i++) {
        const gennc_projection *projection = &model->projections[i];
        const uint32_t index = projection->members[0];
        const gennc_synapses *group = &model->synapses[index];
        const double own = (double)sim->synapses[index].count;
        gennc_job job = job_on_spikes(sim, group->source, projection->axonal_delay);
        if (projection->call == GENNC_NONE || !job.spike_ids || own == 0) continue;
        job.row_start = engine->rows[index].row_start;
        job.post = engine->rows[index].post;
        job.targets = model->populations[group->target].size;
        const double spikes =
            1 + job.neurons * (model->dt < 1000 / TYPICAL_HZ ? TYPICAL_HZ * model->dt / 1000 : 1);
        const double threads =
            (double)blocks * GENNC_BLOCK_THREADS * own / synapses / model->window / job.batches;
        if (model->calls[projection->call].serial)
            size_teams(&job, GENNC_BY_SOURCE, 0, spikes, 1);
        else
            size_teams(&job, projection->delivery, own / job.neurons, spikes, threads);
        tasks[count++] = (gpu_task){.job = job, .call = projection->call};
    }
    return gpu_make_phase(sim, tasks, count, &engine->delivery);
}

static gennc_status most_blocks(gennc_sim *sim, unsigned *blocks) {
    const gennc_gpu_code *code = sim->model->step_code;
    int resident = BLOCKS_PER_MULTIPROCESSOR;
    if (sim->model->persistent) {
        GPU_TRY(sim, code->resident_blocks(&resident));
        resident = (int)gpu_clamp((uint64_t)resident, 1, PERSISTENT_BLOCKS_PER_MULTIPROCESSOR);
    }
    *blocks = (unsigned)(resident * ((const gpu_engine *)sim->engine)->multiprocessors);
    return GENNC_OK;
}

static void size_grid(gennc_sim *sim, unsigned most) {
    const gennc_model *model = sim->model;
    gpu_engine *engine = sim->engine;
    uint64_t wanted = gpu_clamp(engine->neurons.count,
                                (uint64_t)engine->delivery.count * model->window, UINT64_MAX);
    for (uint32_t i = 0;
         model->after_step != GENNC_NONE && i < engine->updates[model->after_step].phase_count; i++)
        wanted = gpu_clamp(wanted, engine->updates[model->after_step].phases[i].count, UINT64_MAX);
    engine->grid = (unsigned)gpu_clamp(wanted, 1, most);
}

gennc_status gpu_plan_step(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    unsigned blocks;
    GENNC_TRY(most_blocks(sim, &blocks));
    GENNC_TRY(make_spike_lists(sim));
    const size_t bytes =
        ((size_t)model->population_count + model->projection_count + 1) * sizeof(gpu_task);
    gpu_task *tasks = malloc(bytes);
    if (!tasks) return gennc_out_of_memory(sim, bytes, "tables");
    gennc_status status = plan_neurons(sim, tasks);
    if (status == GENNC_OK) status = plan_delivery(sim, tasks, blocks);
    free(tasks);
    size_grid(sim, blocks);
    return status;
}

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
    job.lanes = job.elements > 2 * WARP ? GENNC_BLOCK_THREADS : 8;
    job.items = job.elements > 0 ? results * job.lanes : 0;
    job.partial_stride = results * job.elements;
    return job;
}

static gennc_status plan_pass(gennc_sim *sim, const gennc_pass *pass, gpu_task *stages,
                              gpu_update *update) {
    gpu_task task = {.job = pass_job(sim, pass), .call = pass->call};
    for (uint32_t i = 0; i < pass->reduction_count; i++) {
        stages[i] =
            (gpu_task){second_stage(sim, pass, &task.job, i), GENNC_NONE, GENNC_FOLD_PARTIALS};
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
    GENNC_TRY(gpu_allocate(sim, &engine->after_step, bytes, "tables"));
    return gpu_upload(sim, engine->after_step, after_step->phases, bytes);
}
