// Runs the passes of an update group, one after another. Fused passes go instance by instance,
// where there are enough instances for the threads.
#include "territory.h"

#include <sys/param.h>

// Instances of about this many elements in all stay in the first cache from one pass to the next.
enum { ELEMENTS_TOGETHER = 2048 };

// Shortens the last step's lists to `most` spikes in all, and says how many they had.
static uint32_t limit_spikes(const gennc_sim *sim, uint32_t index, uint32_t batch, uint32_t most) {
    const cpu_engine *engine = sim->engine;
    const cpu_population *population = &engine->populations[index];
    uint32_t count = 0;
    for (uint32_t sender = 0; population->spikes && sender < engine->sender_count; sender++) {
        uint32_t *list = cpu_spike_list(population, 0, batch, sim->tick - 1, sender);
        const uint32_t kept = MIN(list[0], most);
        count += list[0];
        most -= kept;
        list[0] = kept;
    }
    return count;
}

static gennc_status count_spikes(gennc_sim *sim, const gennc_pass *pass) {
    const gennc_synapses *group = &sim->model->synapses[pass->group];
    uint32_t *counts = ((const cpu_engine *)sim->engine)->buffers[group->spike_count].memory;
    for (uint32_t batch = 0; batch < sim->model->batch_size; batch++) {
        const uint32_t most = pass->kind == GENNC_PASS_DROP_SPIKES ? counts[batch] : UINT32_MAX;
        const uint32_t count = limit_spikes(sim, group->source, batch, most);
        if (pass->kind == GENNC_PASS_COUNT_SPIKES)
            counts[batch] = count;
        else if (most > count)
            return gennc_fail_with(sim, &(gennc_fault){pass->site, {most, count}, sim->tick});
    }
    return GENNC_OK;
}

// The next step indexes the columns, however often the rows change before it.
static gennc_status note_rewiring(gennc_sim *sim, uint32_t group) {
    cpu_engine *engine = sim->engine;
    const uint32_t *has_changed = engine->buffers[sim->model->synapses[group].has_changed].memory;
    if (*has_changed && engine->groups[group].columns.start)
        engine->has_stale_rows = engine->groups[group].has_stale_columns = true;
    return GENNC_OK;
}

static gennc_status join_portions(gennc_sim *sim, const gennc_pass *pass) {
    const gennc_portion *portion = sim->portion;
    if (!portion) return GENNC_OK;
    if (pass->kind != GENNC_PASS_FOLD_RANKS)
        return portion->gather_output(sim, pass->kind == GENNC_PASS_GATHER_TEXT);
    const cpu_buffer *target =
        &((const cpu_engine *)sim->engine)->buffers[pass->reductions->buffer];
    return portion->fold(sim, pass->reductions, target->memory);
}

static gennc_status run_pass(gennc_sim *sim, const gennc_pass *pass, gennc_work clock) {
    switch (pass->kind) {
    case GENNC_PASS_FLAT: return cpu_flat_pass(sim, pass, clock);
    case GENNC_PASS_ROWS: return cpu_row_pass(sim, pass, clock);
    case GENNC_PASS_HOST: return gennc_update_on_host(sim, pass->call, clock.step, clock.tick);
    case GENNC_PASS_REINDEX: return note_rewiring(sim, (uint32_t)pass->group);
    case GENNC_PASS_FOLD_RANKS:
    case GENNC_PASS_GATHER_TEXT:
    case GENNC_PASS_PICK_TEXT: return join_portions(sim, pass);
    default: return count_spikes(sim, pass);
    }
}

bool cpu_run_fused(const cpu_share *share, const gennc_pass *pass, const gennc_pass *end,
                   gennc_work *work) {
    for (; pass < end; pass++)
        if (!(pass->kind == GENNC_PASS_FLAT ? cpu_flat_instances(share, pass, work)
                                            : cpu_row_instances(share, pass, work)))
            return false;
    return true;
}

double cpu_fused_cycles(const gennc_sim *sim, const gennc_pass *pass, const gennc_pass *end) {
    double cycles = 0;
    for (; pass < end; pass++)
        cycles +=
            (pass->kind == GENNC_PASS_FLAT ? cpu_flat_pass_cycles : cpu_row_pass_cycles)(sim, pass);
    return cycles;
}

typedef struct {
    const gennc_pass *first, *end;
    gennc_work clock;
} cpu_chain;

static void run_chain(const cpu_share *share, void *context) {
    const cpu_chain *chain = context;
    uint64_t widest = 1;
    for (const gennc_pass *pass = chain->first; pass < chain->end; pass++)
        widest = MAX(widest, gennc_pass_elements(share->sim, pass));
    const uint32_t together = (uint32_t)howmany(ELEMENTS_TOGETHER, widest);
    const uint32_t end = (uint32_t)cpu_share_end(share, chain->first->batches);
    gennc_work work = chain->clock;
    for (work.batch = (uint32_t)cpu_share_begin(share, chain->first->batches); work.batch < end;
         work.batch = work.batch_end) {
        work.batch_end = work.batch + MIN(together, end - work.batch);
        // A fault does not stop the others, so that the earliest pass's is the one reported.
        (void)cpu_run_fused(share, chain->first, chain->end, &work);
    }
}

static gennc_status run_among_ranks(gennc_sim *sim, const cpu_chain *chain) {
    for (const gennc_pass *pass = chain->first; pass < chain->end; pass++) {
        GENNC_TRY(cpu_fetch_for_pass(sim, pass));
        // After a fault, all ranks must have come equally far.
        GENNC_TRY(pass->is_shared_out && sim->model->faults
                      ? GENNC_TOGETHER(sim, run_pass(sim, pass, chain->clock))
                      : run_pass(sim, pass, chain->clock));
        GENNC_TRY(cpu_total_pass(sim, pass));
    }
    return GENNC_OK;
}

static gennc_status run_passes(gennc_sim *sim, cpu_chain *chain) {
    if (((const cpu_engine *)sim->engine)->peers) return run_among_ranks(sim, chain);
    if (chain->first->is_fused) {
        const unsigned threads =
            cpu_threads_for(sim->engine, cpu_fused_cycles(sim, chain->first, chain->end));
        if (cpu_shares_batch(sim, threads)) return cpu_parallel(sim, threads, run_chain, chain);
    }
    for (const gennc_pass *pass = chain->first; pass < chain->end; pass++)
        GENNC_TRY(run_pass(sim, pass, chain->clock));
    return GENNC_OK;
}

gennc_status cpu_update(gennc_sim *sim, uint32_t group_index) {
    const gennc_update_group *group = &sim->model->update_groups[group_index];
    if (group->awaits_dynamics) GENNC_TRY(cpu_catch_up(sim));
    cpu_chain chain = {.end = group->passes,
                       .clock = {.step = sim->step,
                                 .tick = sim->update_ticks[group_index]++,
                                 .steps_taken = sim->tick}};
    while (chain.end < group->passes + group->pass_count) {
        chain.first = chain.end;
        chain.end = gennc_fused_end(group, chain.first);
        GENNC_TRY(run_passes(sim, &chain));
    }
    return GENNC_OK;
}
