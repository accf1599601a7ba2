// Sizes the delivery of spikes, for a guessed rate of firing. Any other is right too, only slower.
#include "engine.h"

#include <math.h>
#include <stdlib.h>

#define TYPICAL_HZ 5.0
enum { WIDEST_TEAM = 32768, MOST_TURNS = 8, SPIKES_PER_TEAM = 4 };

typedef struct {
    gennc_sim *sim;
    double threads; // for one batch instance in one step
    double events;  // likewise
    gpu_task *rows, *tasks;
    gennc_axon *axons;
    uint32_t row_count, task_count;
} gpu_planner;

static double expected_spikes(const gennc_model *model, uint32_t neurons) {
    return neurons * fmin(TYPICAL_HZ * model->dt / 1000, 1);
}

// A step lasts as long as its busiest team.
static double burst(const gennc_model *model, uint32_t neurons) {
    const double spikes = 2 * expected_spikes(model, neurons);
    return fmin(1 + spikes + 3 * sqrt(spikes), neurons);
}

// Without spike lists if it never delivers.
static gennc_job projection_job(const gennc_sim *sim, const gennc_projection *projection) {
    const gpu_engine *engine = sim->engine;
    const uint32_t index = projection->members[0];
    const gennc_synapses *group = &sim->model->synapses[index];
    if (projection->call == GENNC_NONE || sim->synapses[index].count == 0) return (gennc_job){0};
    gennc_job job = {.batches = sim->model->batch_size,
                     .elements = sim->synapses[index].count,
                     .spikes = engine->populations[group->source].spikes,
                     .row_start = engine->rows[index].row_start,
                     .post = engine->rows[index].post,
                     .targets = sim->model->populations[group->target].size};
    job.spikes.delay = projection->axonal_delay;
    return job;
}

static double expected_events(const gennc_model *model, const gennc_job *job) {
    return job->spikes.ids ? expected_spikes(model, 1) * (double)job->elements : 0;
}

static void add_by_target(gpu_planner *planner, gennc_job job, int32_t call) {
    const gennc_model *model = planner->sim->model;
    job.lanes = job.post ? GENNC_WARP : GENNC_BLOCK_THREADS;
    job.parts = gpu_divide_up(job.targets, GENNC_TARGET_RANGE);
    const double threads = planner->threads * expected_events(model, &job) / planner->events;
    const double useful = burst(model, job.spikes.neurons) / SPIKES_PER_TEAM * job.lanes;
    job.teams = (uint32_t)fmax(1, fmin(threads / (double)job.parts, useful) / GENNC_BLOCK_THREADS);
    job.items = job.parts * job.teams * job.batches * GENNC_BLOCK_THREADS;
    planner->tasks[planner->task_count++] = (gpu_task){.job = job, .call = call};
}

// Each turn along a row waits for memory, so a team spans its row while there are threads enough.
static void add_by_source(gpu_planner *planner, gennc_job job, int32_t call) {
    const double mean = (double)job.elements / job.spikes.neurons;
    const double turns = floor(fmin(fmax(planner->events / planner->threads, 1), MOST_TURNS));
    const double row_length = job.post ? mean + 3 * sqrt(mean) : mean;
    job.tile_width = GENNC_WARP;
    job.items = job.lanes =
        planner->sim->model->calls[call].serial
            ? 1
            : GENNC_WARP * (uint32_t)ceil(fmin(row_length / turns, WIDEST_TEAM) / GENNC_WARP);
    planner->rows[planner->row_count++] = (gpu_task){.job = job, .call = call};
}

// Projections come sorted by source and delay, so an axon's pieces lie together.
static gennc_status share_spikes(gpu_planner *planner, bool is_serial) {
    gennc_sim *sim = planner->sim;
    gennc_phase pieces;
    if (planner->row_count == 0) return GENNC_OK;
    GENNC_TRY(gpu_make_phase(sim, planner->rows, planner->row_count, &pieces));
    uint32_t axon_count = 0;
    double warps = 0;
    for (const gpu_task *row = planner->rows; row < planner->rows + planner->row_count; row++) {
        const gennc_spike_ring spikes = row->job.spikes;
        const gennc_spike_ring *last =
            axon_count > 0 ? &planner->axons[axon_count - 1].spikes : NULL;
        if (!last || last->ids != spikes.ids || last->delay != spikes.delay)
            planner->axons[axon_count++] = (gennc_axon){spikes, pieces.tiles, 0};
        planner->axons[axon_count - 1].piece_count += row->job.tiles;
        pieces.tiles += row->job.tiles;
        warps += row->job.tiles * burst(sim->model, spikes.neurons);
    }
    gennc_job job = {.batches = sim->model->batch_size, .axon_count = axon_count};
    job.teams = is_serial ? 1 : (uint32_t)fmax(1, fmin(warps, planner->threads / GENNC_WARP));
    job.items = (uint64_t)job.teams * job.batches * GENNC_WARP;
    if (is_serial) { // one warp takes the batch instances in turn
        job.tiles = 1;
        job.tile_width = GENNC_WARP;
    }
    gennc_arg *axons;
    const uint32_t arg_count = axon_count * sizeof(gennc_axon) / sizeof *axons;
    GENNC_TRY(gpu_allocate(sim, &axons, arg_count * sizeof *axons, "tables"));
    planner->tasks[planner->task_count++] =
        (gpu_task){job, GENNC_NONE, GENNC_SHARE_SPIKES, axons, arg_count};
    planner->row_count = 0;
    return gpu_upload(sim, axons, planner->axons, arg_count * sizeof *axons);
}

static gennc_status plan(gpu_planner *planner) {
    gennc_sim *sim = planner->sim;
    const gennc_model *model = sim->model;
    const gennc_projection *const end = model->projections + model->projection_count;
    for (const gennc_projection *projection = model->projections; projection < end; projection++) {
        const gennc_job job = projection_job(sim, projection);
        planner->events += expected_events(model, &job);
    }
    for (int is_serial = 0; is_serial < 2; is_serial++) {
        for (const gennc_projection *projection = model->projections; projection < end;
             projection++) {
            const gennc_job job = projection_job(sim, projection);
            if (!job.spikes.ids || model->calls[projection->call].serial != is_serial) continue;
            (projection->delivery == GENNC_BY_TARGET ? add_by_target : add_by_source)(
                planner, job, projection->call);
        }
        GENNC_TRY(share_spikes(planner, is_serial));
    }
    return gpu_make_phase(sim, planner->tasks, planner->task_count,
                          &((gpu_engine *)sim->engine)->delivery);
}

gennc_status gpu_plan_delivery(gennc_sim *sim, unsigned blocks) {
    const gennc_model *model = sim->model;
    const size_t most = model->projection_count;
    if (most == 0) return GENNC_OK;
    gpu_planner planner = {.sim = sim,
                           .threads = (double)blocks * GENNC_BLOCK_THREADS / model->window /
                                      model->batch_size,
                           .rows = calloc(most, sizeof(gpu_task)),
                           .tasks = calloc(most, sizeof(gpu_task)),
                           .axons = calloc(most, sizeof(gennc_axon))};
    const gennc_status status = planner.rows && planner.tasks && planner.axons
                                    ? plan(&planner)
                                    : gennc_out_of_memory(sim, most * sizeof(gpu_task), "tables");
    free(planner.rows);
    free(planner.tasks);
    free(planner.axons);
    return status;
}
