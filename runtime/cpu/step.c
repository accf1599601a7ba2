// The loop over time steps. Threads wait for each other once per shortest delay, and not at all if
// each has batch instances of its own.
#include "engine.h"

#include <string.h>

// Starting a task on other threads costs about as much as this many waits within one.
#define WAITS_PER_START 4.0

static void record(const gennc_sim *sim, uint32_t index, const gennc_work *work) {
    const cpu_engine *engine = sim->engine;
    const uint64_t row =
        (engine->record_count + (work->tick - sim->tick)) * sim->model->batch_size + work->batch;
    uint64_t *bits = engine->populations[index].recorded +
                     row * gennc_spike_words(sim->model->populations[index].size);
    for (uint32_t i = 0; i < work->spike_count; i++)
        bits[work->spikes[i] / 64] |= UINT64_C(1) << work->spikes[i] % 64;
}

static bool advance_neurons(const gennc_sim *sim, uint32_t block, gennc_work *work) {
    const cpu_engine *engine = sim->engine;
    for (uint32_t index = 0; index < sim->model->population_count; index++) {
        const gennc_population *population = &sim->model->populations[index];
        const cpu_population *state = &engine->populations[index];
        work->begin = state->slice[block];
        work->end = state->slice[block + 1];
        if (population->call == GENNC_NONE || work->begin == work->end) continue;
        uint32_t *list =
            population->spikes ? cpu_spike_list(state, work->batch, work->tick, block) : NULL;
        work->spikes = list ? list + 1 : NULL;
        if (!cpu_call_step(sim, population->call, block, work)) return false;
        if (!list) continue;
        list[0] = work->spike_count;
        if (population->recorded) record(sim, index, work);
    }
    return true;
}

// Steps `first` to `last` of this call, at most a window, for one batch instance.
static bool run_window(const cpu_thread *thread, uint32_t batch, uint64_t first, uint64_t last) {
    const gennc_sim *sim = thread->sim;
    const cpu_engine *engine = thread->engine;
    const uint32_t stride = engine->by_batch ? 1 : thread->count;
    gennc_work work = {.batch = batch};
    for (uint32_t block = engine->by_batch ? 0 : thread->index; block < engine->block_count;
         block += stride) {
        for (uint64_t done = first; done < last; done++) {
            work.step = sim->step + done;
            work.tick = sim->tick + done;
            if (!cpu_deliver(sim, block, &work) || !advance_neurons(sim, block, &work))
                return false;
        }
    }
    return true;
}

static uint64_t window_end(const cpu_engine *engine, uint64_t first, uint64_t steps) {
    return steps - first < engine->window ? steps : first + engine->window;
}

// Each instance takes all its steps while its state is in the cache.
static void run_instances_apart(const cpu_thread *thread, void *context) {
    const uint64_t steps = *(const uint64_t *)context, batch_size = thread->sim->model->batch_size;
    for (uint64_t batch = cpu_share_begin(thread, batch_size);
         batch < cpu_share_end(thread, batch_size); batch++)
        for (uint64_t first = 0; first < steps; first += thread->engine->window)
            if (!run_window(thread, (uint32_t)batch, first,
                            window_end(thread->engine, first, steps)))
                return;
}

static void run_in_lockstep(const cpu_thread *thread, void *context) {
    const gennc_sim *sim = thread->sim;
    const cpu_engine *engine = thread->engine;
    const uint64_t steps = *(const uint64_t *)context, batch_size = sim->model->batch_size;
    const uint64_t first_batch = engine->by_batch ? cpu_share_begin(thread, batch_size) : 0;
    const uint64_t last_batch = engine->by_batch ? cpu_share_end(thread, batch_size) : batch_size;
    const int32_t after_step = sim->model->after_step;
    for (uint64_t first = 0; first < steps; first += engine->window) {
        for (uint64_t batch = first_batch; batch < last_batch; batch++)
            if (!run_window(thread, (uint32_t)batch, first, window_end(engine, first, steps)))
                break;
        if (!cpu_wait(thread)) return;
        if (after_step != GENNC_NONE &&
            !cpu_run_passes(thread, (uint32_t)after_step, sim->step + first + 1,
                            sim->update_ticks[after_step] + first))
            return;
    }
}

gennc_status cpu_hand_over_spikes(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    cpu_engine *engine = sim->engine;
    const uint64_t steps = engine->record_count;
    engine->record_count = 0;
    for (uint32_t index = 0; index < model->population_count && steps > 0; index++) {
        uint64_t *bits = engine->populations[index].recorded;
        if (!bits) continue;
        GENNC_TRY(gennc_record_spikes(sim, index, sim->step - steps, steps, bits));
        memset(bits, 0,
               steps * model->batch_size * gennc_spike_words(model->populations[index].size) *
                   sizeof *bits);
    }
    return GENNC_OK;
}

static gennc_status refresh_rows(gennc_sim *sim) {
    cpu_engine *engine = sim->engine;
    for (uint32_t index = 0; index < sim->model->projection_count; index++) {
        if (!engine->projections[index].is_stale) continue;
        GENNC_TRY(cpu_spill_queues(sim, index));
        GENNC_TRY(cpu_lay_out(sim, index));
    }
    engine->has_stale_rows = false;
    cpu_bind_arguments(sim);
    return GENNC_OK;
}

static gennc_status run_steps(gennc_sim *sim, uint64_t steps) {
    cpu_engine *engine = sim->engine;
    const int32_t after_step = sim->model->after_step;
    const bool run_apart = engine->by_batch && after_step == GENNC_NONE && !engine->is_serial;
    const bool is_brief =
        cpu_threads_for(engine, engine->step_cost * (double)steps / WAITS_PER_START) == 1;
    const gennc_status status =
        cpu_parallel(sim, is_brief ? 1 : sim->threads,
                     run_apart ? run_instances_apart : run_in_lockstep, &steps);
    sim->step += steps;
    sim->tick += steps;
    engine->record_count += steps;
    if (after_step != GENNC_NONE) sim->update_ticks[after_step] += steps;
    return status;
}

gennc_status cpu_step(gennc_sim *sim, uint64_t steps) {
    cpu_engine *engine = sim->engine;
    if (engine->has_stale_rows) GENNC_TRY(refresh_rows(sim));
    while (steps > 0) {
        const uint64_t room = engine->record_capacity - engine->record_count;
        const uint64_t taken = steps < room ? steps : room;
        GENNC_TRY(run_steps(sim, taken));
        if (taken == room) GENNC_TRY(cpu_hand_over_spikes(sim));
        steps -= taken;
    }
    cpu_drop_spills(engine, sim->tick);
    return GENNC_OK;
}
