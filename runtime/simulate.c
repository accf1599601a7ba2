// Steps, updates and the clock. The back end is waited for only when something needs its results.
#include "core.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

static gennc_status refuse_awaited_array(gennc_sim *sim) {
    uint32_t index = 0;
    while (!sim->core->buffers[index].awaited)
        index++;
    const gennc_buffer *array = &sim->model->buffers[index];
    gennc_fail_at(sim, array->source.site,
                  "`%s` is bound to host() but has not been supplied; give it with gennc_set or "
                  "gennc_options.arrays, or bind it to a list or a file",
                  array->name);
    return GENNC_ERROR_ARGUMENT;
}

static inline gennc_status check_runnable(gennc_sim *sim) {
    if (sim->core->halted) return gennc_repeat_halt(sim);
    sim->sound_steps = UINT64_MAX;
    return sim->core->awaited_arrays ? refuse_awaited_array(sim) : GENNC_OK;
}

static inline gennc_status launched(gennc_sim *sim, gennc_status status) {
    sim->core->outstanding = true;
    return status ? gennc_halt(sim, status) : GENNC_OK;
}

static gennc_status step(gennc_sim *sim, uint64_t steps) {
    GENNC_TRY(check_runnable(sim));
    if ((int64_t)steps < 0)
        return gennc_fail(sim, GENNC_ERROR_ARGUMENT, "cannot take %" PRId64 " steps",
                          (int64_t)steps);
    const gennc_model *model = sim->model;
    if (model->sampling_count > 0 && !sim->core->results.path)
        return gennc_fail(sim, GENNC_ERROR_ARGUMENT,
                          "the model records `%s`, but the simulation has no results folder; name "
                          "one in gennc_options.results",
                          model->buffers[model->samplings[0].buffer].name);
    return steps > 0 ? launched(sim, gennc_step_and_watch(sim, steps)) : GENNC_OK;
}

gennc_status gennc_step(gennc_sim *sim, uint64_t steps) {
    return GENNC_TOGETHER(sim, step(sim, steps));
}

static gennc_status update(gennc_sim *sim, const char *group) {
    GENNC_TRY(check_runnable(sim));
    gennc_entry *entry;
    GENNC_TRY(gennc_look_up(sim, &sim->core->update_groups, group, &entry));
    // Its passes would take the last sample again.
    if ((int32_t)entry->index == sim->model->after_step) GENNC_TRY(gennc_collect_samples(sim));
    sim->core->watch.activity++;
    return launched(sim, sim->model->backend->update(sim, entry->index));
}

gennc_status gennc_update(gennc_sim *sim, const char *group) {
    return GENNC_TOGETHER(sim, update(sim, group));
}

gennc_status gennc_check_built(gennc_sim *sim) {
    return sim->core->built ? GENNC_OK : gennc_repeat_halt(sim);
}

gennc_status gennc_settle(gennc_sim *sim) {
    GENNC_TRY(gennc_check_built(sim));
    if (!sim->core->outstanding) return GENNC_OK;
    sim->core->outstanding = false;
    const gennc_status status = GENNC_TOGETHER(sim, sim->model->backend->finish(sim));
    // A fault that has been reported must not stand in the way of looking into it.
    return status && !sim->core->halted ? gennc_halt(sim, status) : GENNC_OK;
}

static gennc_status flush(gennc_sim *sim) {
    GENNC_TRY(gennc_check_built(sim));
    gennc_settle(sim); // the spikes from before a fault are still written
    const gennc_status searched = gennc_search_for_nan(sim);
    const gennc_status spikes = gennc_flush_spikes(sim), samples = gennc_flush_samples(sim);
    return sim->core->halted ? gennc_repeat_halt(sim)
           : samples         ? samples
           : spikes          ? spikes
                             : searched;
}

gennc_status gennc_flush(gennc_sim *sim) {
    return GENNC_TOGETHER(sim, flush(sim));
}

double gennc_time(const gennc_sim *sim) {
    return (double)sim->step * sim->model->dt;
}

gennc_status gennc_set_time(gennc_sim *sim, double time) {
    const double steps = time / sim->model->dt, whole = round(steps);
    // The time may have passed through a float.
    if (!(whole >= 0 && whole < 0x1p63 && fabs(steps - whole) <= FLT_EPSILON * (whole + 1)))
        return gennc_fail(sim, GENNC_ERROR_ARGUMENT,
                          "cannot set the time to %s: it must be 0 or more whole steps of %s",
                          gennc_format_double(time).text, gennc_format_double(sim->model->dt).text);
    GENNC_TRY(gennc_settle(sim));
    sim->step = (uint64_t)whole;
    return GENNC_OK;
}
