// Sizes the delivery of spikes, for a guessed rate of firing. Any other is right too, only slower.
#include "engine.h"

#include <math.h>
#include <stdlib.h>

#define TYPICAL_HZ 5.0
enum { MOST_TURNS = 8, SPIKES_PER_TEAM = 4 };

typedef struct {
    gennc_sim *sim;
    double threads;  // for one batch instance in one step
    double events;   // likewise
    gennc_job *jobs; // for each route
    gpu_task *rows, *tasks;
    gennc_axon *axons;
    uint32_t row_count, task_count;
} gpu_planner;

// Code that runs in every step gets a ring of one slot, in which every neuron has fired.
static double firing_share(const gennc_model *model, const gennc_spike_ring *ring) {
    return ring->slot_mask == 0 ? 1 : fmin(TYPICAL_HZ * model->dt / 1000, 1);
}

// A step lasts as long as its busiest team.
static double burst(const gennc_model *model, const gennc_spike_ring *ring) {
    const double spikes = 2 * firing_share(model, ring) * ring->neurons;
    return fmin(1 + spikes + 3 * sqrt(spikes), ring->neurons);
}

static gennc_status make_full_ring(gennc_sim *sim, gennc_spike_ring *ring) {
    const uint64_t batches = sim->model->batch_size, ids = batches * ring->neurons;
    const uint64_t bytes = (ids + batches) * sizeof(uint32_t);
    *ring = (gennc_spike_ring){.neurons = ring->neurons};
    GENNC_TRY(gpu_allocate(sim, &ring->ids, bytes, "tables"));
    ring->counts = ring->ids + ids;
    uint32_t *words = malloc(bytes);
    if (!words) return gennc_out_of_memory(sim, bytes, "tables");
    for (uint64_t i = 0; i < ids + batches; i++)
        words[i] = i < ids ? (uint32_t)(i % ring->neurons) : ring->neurons;
    const gennc_status status = gpu_upload(sim, ring->ids, words, bytes);
    free(words);
    return status;
}

static bool has_work(const gennc_sim *sim, const gennc_route *route, uint32_t stage) {
    return route->stage == stage && gennc_route_can_run(sim->model, route) &&
           gennc_likely_synapses(sim, gennc_route_group(sim->model, route)) > 0;
}

static gennc_status make_job(gennc_sim *sim, const gennc_route *route, gennc_job *job) {
    const gennc_model *model = sim->model;
    const gpu_engine *engine = sim->engine;
    *job = gpu_row_job(sim, gennc_route_group(model, route));
    job->spikes = engine->populations[gennc_route_origin(model, route)].spikes;
    if (route->trigger == GENNC_ON_POST) {
        job->row_start = job->columns.start;
        job->post = job->columns.pre;
        job->synapses = job->columns.synapse;
    }
    gennc_spike_ring *ring = &job->spikes;
    if (route->trigger == GENNC_ON_EVERY_STEP) return make_full_ring(sim, ring);
    const uint64_t skipped = (uint64_t)route->list * (ring->slot_mask + 1) * model->batch_size;
    ring->counts += skipped;
    ring->ids += skipped * ring->neurons;
    ring->delay = route->delay;
    return GENNC_OK;
}

static double expected_events(const gennc_model *model, const gennc_job *job) {
    return firing_share(model, &job->spikes) * (double)job->elements;
}

// How many teams of `threads` share the spikes that arrive for some of a job's targets.
static uint32_t team_count(const gpu_planner *planner, const gennc_job *job, double threads) {
    const gennc_model *model = planner->sim->model;
    const double available = planner->threads * expected_events(model, job) / planner->events;
    return (uint32_t)fmax(1,
                          fmin(available / threads, burst(model, &job->spikes) / SPIKES_PER_TEAM));
}

static void add_by_target(gpu_planner *planner, gennc_job job, int32_t call) {
    if (job.post) {
        job.lanes = GENNC_WARP;
        job.parts = gpu_divide_up(job.targets, GENNC_TARGET_RANGE);
        job.teams =
            (uint32_t)gpu_divide_up(team_count(planner, &job, (double)job.parts * GENNC_WARP),
                                    GENNC_BLOCK_THREADS / GENNC_WARP);
        job.items = job.parts * job.teams * job.batches * GENNC_BLOCK_THREADS;
    } else {
        job.teams = team_count(planner, &job, job.targets);
        job.items = (uint64_t)job.targets * job.teams * job.batches;
    }
    planner->tasks[planner->task_count++] = (gpu_task){.job = job, .call = call};
}

// Each turn along a row waits for memory, so a team spans its row while there are threads enough.
static void add_by_source(gpu_planner *planner, gennc_job job, int32_t call) {
    const double mean = (double)job.elements / job.spikes.neurons;
    const double turns = floor(fmin(fmax(planner->events / planner->threads, 1), MOST_TURNS));
    const double row_length = job.post ? mean + 3 * sqrt(mean) : mean;
    job.tile_width = GENNC_WARP;
    job.items = job.lanes = gpu_row_lanes(planner->sim, &job, call, row_length / turns);
    planner->rows[planner->row_count++] = (gpu_task){.job = job, .call = call};
}

// Projections come sorted by source and delay, so an axon's pieces lie together.
static uint32_t list_axons(gpu_planner *planner, const gennc_tile *pieces) {
    uint32_t count = 0;
    for (const gpu_task *row = planner->rows; row < planner->rows + planner->row_count; row++) {
        const gennc_spike_ring spikes = row->job.spikes;
        const gennc_spike_ring *last = count > 0 ? &planner->axons[count - 1].spikes : NULL;
        if (!last || last->ids != spikes.ids || last->delay != spikes.delay)
            planner->axons[count++] = (gennc_axon){spikes, pieces, 0};
        planner->axons[count - 1].piece_count += row->job.tiles;
        pieces += row->job.tiles;
    }
    return count;
}

static double useful_warps(const gpu_planner *planner, uint32_t first, uint32_t count) {
    double warps = 0;
    for (const gennc_axon *axon = planner->axons + first; count > 0; axon++, count--)
        warps += axon->piece_count * burst(planner->sim->model, &axon->spikes);
    return warps;
}

// A warp looks at 32 axons at once, so each 32 get a job, and their part of the threads.
static gennc_status share_spikes(gpu_planner *planner, bool is_serial) {
    gennc_sim *sim = planner->sim;
    gennc_phase pieces;
    if (planner->row_count == 0) return GENNC_OK;
    GENNC_TRY(gpu_make_phase(sim, planner->rows, planner->row_count, &pieces));
    const uint32_t axon_count = list_axons(planner, pieces.tiles);
    planner->row_count = 0;
    gennc_axon *axons;
    GENNC_TRY(gpu_duplicate(sim, &axons, planner->axons, axon_count * sizeof *axons, "tables"));

    const double supply =
        fmin(1, planner->threads / GENNC_WARP / useful_warps(planner, 0, axon_count));
    const uint32_t most_axons = is_serial ? axon_count : GENNC_WARP;
    for (uint32_t first = 0; first < axon_count; first += most_axons) {
        gennc_job job = {.batches = sim->model->batch_size,
                         .axon_count = (uint32_t)gpu_clamp(axon_count - first, 1, most_axons)};
        job.teams = (uint32_t)fmax(1, supply * useful_warps(planner, first, job.axon_count));
        if (is_serial) { // one warp takes the batch instances in turn
            job.teams = job.tiles = 1;
            job.tile_width = GENNC_WARP;
        }
        job.items = (uint64_t)job.teams * job.batches * GENNC_WARP;
        planner->tasks[planner->task_count++] =
            (gpu_task){job, GENNC_NONE, GENNC_SHARE_SPIKES, (const gennc_arg *)(axons + first),
                       .arg_count = job.axon_count * sizeof *axons / sizeof(gennc_arg)};
    }
    return GENNC_OK;
}

static gennc_status plan_stage(gpu_planner *planner, uint32_t stage) {
    gennc_sim *sim = planner->sim;
    const gennc_model *model = sim->model;
    gpu_engine *engine = sim->engine;
    planner->events = planner->task_count = 0;
    for (uint32_t i = 0; i < model->route_count; i++) {
        if (!has_work(sim, &model->routes[i], stage)) continue;
        GENNC_TRY(make_job(sim, &model->routes[i], &planner->jobs[i]));
        planner->events += expected_events(model, &planner->jobs[i]);
    }
    for (int is_serial = 0; is_serial < 2; is_serial++) {
        for (uint32_t i = 0; i < model->route_count; i++) {
            const gennc_route *route = &model->routes[i];
            if (!has_work(sim, route, stage) || model->calls[route->call].serial != is_serial)
                continue;
            const bool by_target =
                route->trigger != GENNC_ON_POST &&
                model->projections[route->projection].delivery == GENNC_BY_TARGET;
            (by_target ? add_by_target : add_by_source)(planner, planner->jobs[i], route->call);
        }
        GENNC_TRY(share_spikes(planner, is_serial));
    }
    if (planner->task_count == 0) return GENNC_OK;
    return gpu_make_phase(sim, planner->tasks, planner->task_count,
                          &engine->stages[engine->stage_count++]);
}

static gennc_status plan(gpu_planner *planner) {
    gpu_engine *engine = planner->sim->engine;
    for (uint32_t stage = 0; stage < GENNC_STAGES; stage++)
        GENNC_TRY(plan_stage(planner, stage));
    const uint64_t bytes = sizeof engine->stages - sizeof *engine->stages;
    return gpu_duplicate(planner->sim, &engine->later_stages, engine->stages + 1, bytes, "tables");
}

gennc_status gpu_plan_delivery(gennc_sim *sim, unsigned blocks) {
    const gennc_model *model = sim->model;
    const size_t most = model->route_count;
    if (most == 0) return GENNC_OK;
    gpu_planner planner = {.sim = sim,
                           .threads = (double)blocks * GENNC_BLOCK_THREADS / model->window /
                                      model->batch_size,
                           .jobs = calloc(most, sizeof(gennc_job)),
                           .rows = calloc(most, sizeof(gpu_task)),
                           .tasks = calloc(most, sizeof(gpu_task)),
                           .axons = calloc(most, sizeof(gennc_axon))};
    const gennc_status status = planner.jobs && planner.rows && planner.tasks && planner.axons
                                    ? plan(&planner)
                                    : gennc_out_of_memory(sim, most * sizeof(gpu_task), "tables");
    free(planner.jobs);
    free(planner.rows);
    free(planner.tasks);
    free(planner.axons);
    return status;
}
