// The loop over time steps. Threads wait for each other once per shortest delay, and not at all if
// each has batch instances of its own.
#include "territory.h"

#include <sys/param.h>

static bool advance_neurons(const gennc_sim *sim, uint32_t block, gennc_work *work) {
    const cpu_engine *engine = sim->engine;
    if (engine->backlog_count > 0) cpu_log_step(sim, block, work);
    const uint32_t sender = cpu_sender_of(engine, block);
    for (uint32_t index = 0; index < sim->model->population_count; index++) {
        const gennc_population *population = &sim->model->populations[index];
        const cpu_population *state = &engine->populations[index];
        work->begin = state->slice[block];
        work->end = state->slice[block + 1];
        if (population->call == GENNC_NONE || work->begin == work->end) continue;
        work->lists =
            state->spikes ? cpu_spike_list(state, 0, work->batch, work->tick, sender) : NULL;
        work->list_stride = state->list_words;
        work->lists_apart = state->instance_words;
        if (!cpu_call_step(sim, population->call, block, work)) return false;
    }
    return true;
}

// What the threads do between two waits.
typedef struct {
    uint64_t steps;
    bool synapses, neurons;
} cpu_stint;

static void set_clock(const gennc_sim *sim, uint64_t done, gennc_work *work) {
    work->step = sim->step + done;
    work->steps_taken = work->tick = sim->tick + done;
}

// Lists of spikes pass between cores. Asked for together and early, they arrive in time.
static void fetch_lists(const gennc_sim *sim, uint32_t own, uint32_t batch, uint64_t tick) {
    enum { MOST_LISTS = 256 }; // more would push each other out of the cache
    const cpu_engine *engine = sim->engine;
    if ((uint64_t)engine->route_count * engine->block_count > MOST_LISTS) return;
    for (const cpu_route *route = engine->routes; route < engine->routes + engine->route_count;
         route++)
        for (uint32_t sender = 0; route->trigger == GENNC_ON_PRE && sender < engine->sender_count;
             sender++)
            __builtin_prefetch(cpu_arrivals(route, batch, tick, sender));
    for (const cpu_population *population = engine->populations;
         population < engine->populations + sim->model->population_count; population++)
        if (population->spikes)
            cpu_fetch_to_write(
                cpu_spike_list(population, 0, batch, tick, cpu_sender_of(engine, own)));
}

// A block takes a whole window while its state is in the cache; then the next block does. One that
// faults does not stop the others, so that all that came before the fault is complete. Returns the
// step of the first fault, or else `last`.
static uint64_t run_window(const cpu_share *share, cpu_stint stint, uint64_t first, uint64_t last,
                           gennc_work *work) {
    const gennc_sim *sim = share->sim;
    const cpu_engine *engine = share->engine;
    const cpu_share own = engine->by_batch ? (cpu_share){.count = 1} : *share;
    const uint32_t end = (uint32_t)cpu_share_end(&own, engine->block_count);
    uint64_t reached = last;
    for (uint32_t block = (uint32_t)cpu_share_begin(&own, engine->block_count); block < end;
         block++) {
        if (own.count > 1) fetch_lists(sim, block, work->batch, sim->tick + first);
        uint64_t done = first;
        for (; done < last; done++) {
            set_clock(sim, done, work);
            if (own.count > 1 && done + 1 < last)
                fetch_lists(sim, block, work->batch, work->tick + 1);
            if (stint.synapses && !cpu_deliver(sim, block, work)) break;
            if (stint.neurons && !advance_neurons(sim, block, work)) break;
        }
        reached = MIN(reached, done);
    }
    return reached;
}

static uint64_t run_split_step(const cpu_share *share, uint64_t done, gennc_work *work) {
    if (run_window(share, (cpu_stint){.synapses = true}, done, done + 1, work) == done ||
        cpu_deliver_made(share, 1, work) != GENNC_OK)
        return done;
    return run_window(share, (cpu_stint){.neurons = true}, done, done + 1, work);
}

static bool end_step(const cpu_share *share, uint64_t done, gennc_work *work) {
    const gennc_sim *sim = share->sim;
    const gennc_update_group *group = share->engine->in_step;
    set_clock(sim, done + 1, work);
    work->tick = sim->update_ticks[sim->model->after_step] + done;
    work->ends_step = true;
    const bool is_sound =
        cpu_run_fused(share, group->passes, group->passes + group->pass_count, work);
    work->ends_step = false;
    return is_sound;
}

// How many more steps the logs of deferred routes can take, `done` steps after the clock.
static uint64_t log_room(const cpu_engine *engine, uint64_t done) {
    if (engine->backlog_count == 0) return UINT64_MAX;
    return CPU_MOST_BEHIND - (engine->steps_behind + done) % CPU_MOST_BEHIND;
}

static void run_cohort(const cpu_share *share, cpu_reach cohort, cpu_stint stint) {
    const cpu_engine *engine = share->engine;
    const bool is_whole_step = engine->is_split && stint.synapses && stint.neurons;
    gennc_work work = {.batch = cohort.begin, .batch_end = cohort.end};
    for (uint64_t first = 0, last; first < stint.steps; first = last) {
        last = first + MIN(MIN(stint.steps - first, engine->window), log_room(engine, first));
        const uint64_t reached = is_whole_step ? run_split_step(share, first, &work)
                                               : run_window(share, stint, first, last, &work);
        if (engine->by_batch) cpu_record(share->sim, cohort, first, reached);
        if (reached < last) return;
        if (engine->by_batch && log_room(engine, last) == CPU_MOST_BEHIND)
            cpu_catch_up_instance(share->sim, cohort.begin, last);
        if (engine->in_step && !end_step(share, first, &work)) return;
    }
}

static void run_share(const cpu_share *share, void *stint) {
    const uint32_t batch_size = share->sim->model->batch_size, cohort = share->engine->cohort;
    const cpu_share own = share->engine->by_batch ? *share : (cpu_share){.count = 1};
    const uint32_t end = (uint32_t)cpu_share_end(&own, batch_size);
    for (uint32_t batch = (uint32_t)cpu_share_begin(&own, batch_size); batch < end; batch += cohort)
        run_cohort(share, (cpu_reach){batch, MIN(batch + cohort, end)}, *(const cpu_stint *)stint);
}

static gennc_status deliver_together(gennc_sim *sim, unsigned shares) {
    GENNC_TRY(cpu_parallel(sim, shares, run_share, &(cpu_stint){1, .synapses = true}));
    gennc_work work = {0};
    set_clock(sim, 0, &work);
    for (; work.batch < sim->model->batch_size; work.batch++)
        GENNC_TRY(cpu_deliver_made(&(cpu_share){sim, sim->engine, 0, 1}, shares, &work));
    return cpu_routes_add_across(sim->engine) ? cpu_total_route_sums(sim) : GENNC_OK;
}

static gennc_status run_shares(gennc_sim *sim, unsigned shares, uint64_t steps) {
    const cpu_engine *engine = sim->engine;
    const bool waits_halfway =
        engine->is_split && !engine->by_batch && (shares > 1 || cpu_routes_add_across(engine));
    if (engine->peers) GENNC_TRY(cpu_fetch_for_routes(sim));
    if (waits_halfway) GENNC_TRY(deliver_together(sim, shares));
    gennc_status status =
        cpu_parallel(sim, shares, run_share, &(cpu_stint){steps, !waits_halfway, true});
    if (engine->peers) status = cpu_exchange_stint(sim, steps, status);
    // Threads that own blocks would fight over the lines of the record.
    const uint64_t sound = !status                       ? steps
                           : status == GENNC_ERROR_MODEL ? sim->sound_steps - sim->tick
                                                         : 0;
    if (!engine->by_batch) cpu_record(sim, (cpu_reach){0, sim->model->batch_size}, 0, sound);
    return status;
}

// Trials in a quiet spell say nothing of a volley, but that can be seen coming.
static bool is_volley(const gennc_sim *sim, uint64_t steps) {
    enum { MANY_EVENTS = 500000 };
    const cpu_engine *engine = sim->engine;
    const uint64_t end = sim->tick + MIN(steps, engine->window);
    uint64_t events = 0;
    for (const cpu_route *route = engine->routes; route < engine->routes + engine->route_count;
         route++)
        for (uint64_t tick = sim->tick; route->trigger == GENNC_ON_PRE && tick < end; tick++)
            for (uint32_t sender = 0; sender < engine->sender_count; sender++)
                events += *cpu_arrivals(route, 0, tick, sender) * route->mean_row;
    return events * sim->model->batch_size > MANY_EVENTS;
}

static gennc_status run_stint(gennc_sim *sim, uint64_t steps) {
    cpu_engine *engine = sim->engine;
    if (sim->threads == 1 || engine->threads_are_fixed) return run_shares(sim, sim->threads, steps);
    const bool is_short = cpu_threads_for(engine, engine->step_cost * (double)steps) == 1;
    if ((is_short || engine->tuner.threads < sim->threads) && is_volley(sim, steps))
        return run_shares(sim, sim->threads, steps);
    if (is_short) return run_shares(sim, 1, steps);
    const bool is_timed = engine->tuner.phase != TUNER_RESTING;
    const double began = is_timed ? gennc_seconds_now() : 0;
    const gennc_status status = run_shares(sim, engine->tuner.threads, steps);
    cpu_note_stint(&engine->tuner, steps, is_timed ? gennc_seconds_now() - began : 0);
    return status;
}

static gennc_status refresh_rows(gennc_sim *sim) {
    cpu_engine *engine = sim->engine;
    for (uint32_t index = 0; index < sim->model->projection_count; index++)
        if (engine->projections[index].is_stale) GENNC_TRY(cpu_lay_out(sim, index));
    for (uint32_t group = 0; group < sim->model->synapse_group_count; group++)
        if (engine->groups[group].has_stale_columns) GENNC_TRY(cpu_index_columns(sim, group));
    engine->has_stale_rows = false;
    cpu_bind_arguments(sim);
    cpu_list_routes(sim);
    return GENNC_OK;
}

// As many steps as can be taken before the threads must wait for each other.
static uint64_t steps_at_once(const gennc_sim *sim, uint64_t wanted) {
    const cpu_engine *engine = sim->engine;
    const bool runs_apart =
        engine->in_step ||
        (engine->by_batch && sim->model->after_step == GENNC_NONE && !engine->is_serial);
    const uint64_t most = MIN(wanted, engine->record_capacity - engine->record_count);
    return runs_apart ? most : MIN(most, MIN(engine->window, log_room(engine, 0)));
}

// Instances that threads own have caught up by themselves. After a fault the log has gaps.
static gennc_status fall_behind(gennc_sim *sim, uint64_t steps, gennc_status status) {
    cpu_engine *engine = sim->engine;
    if (engine->backlog_count == 0) return status;
    const uint64_t behind = status ? 0 : engine->steps_behind + steps;
    engine->steps_behind = (uint32_t)(engine->by_batch ? behind % CPU_MOST_BEHIND : behind);
    return engine->steps_behind == CPU_MOST_BEHIND ? cpu_catch_up(sim) : status;
}

static gennc_status run_steps(gennc_sim *sim, uint64_t steps) {
    cpu_engine *engine = sim->engine;
    const gennc_status status = run_stint(sim, steps);
    sim->step += steps;
    sim->tick += steps;
    engine->record_count += steps;
    GENNC_TRY(fall_behind(sim, steps, status));
    if (engine->record_count == engine->record_capacity) GENNC_TRY(cpu_hand_over_spikes(sim));
    if (sim->model->after_step == GENNC_NONE) return GENNC_OK;
    if (engine->in_step) {
        sim->update_ticks[sim->model->after_step] += steps;
        return GENNC_OK;
    }
    const gennc_status after = cpu_update(sim, (uint32_t)sim->model->after_step);
    if (after) sim->sound_steps = sim->tick - 1;
    return after;
}

gennc_status cpu_step(gennc_sim *sim, uint64_t steps) {
    cpu_engine *engine = sim->engine;
    while (steps > 0) {
        if (engine->has_stale_rows) GENNC_TRY(refresh_rows(sim));
        const uint64_t taken = steps_at_once(sim, steps);
        GENNC_TRY(run_steps(sim, taken));
        steps -= taken;
    }
    cpu_drop_spills(engine, sim->tick);
    return GENNC_OK;
}
