// Performs the run block. Each call of `step` or `update` in it is a site, which names the locals
// that are still needed. A block that is resumed jumps to its site, and gets their values back.
#include "core.h"

#include <stdlib.h>
#include <string.h>

static void drop_locals(gennc_place_in_run *place) {
    for (; place->local_count > 0; place->local_count--)
        free(place->locals[place->local_count - 1].name);
    free(place->locals);
}

void gennc_forget_place(gennc_place_in_run *place) {
    drop_locals(place);
    *place = (gennc_place_in_run){0};
}

gennc_status gennc_reserve_locals(gennc_sim *sim, size_t count) {
    gennc_place_in_run *place = &sim->core->place;
    drop_locals(place);
    place->locals = gennc_allocate(sim, count, sizeof *place->locals, "the run block's locals");
    return place->locals ? GENNC_OK : GENNC_ERROR_MEMORY;
}

gennc_status gennc_remember_local(gennc_sim *sim, const char *name, gennc_type type,
                                  const void *value) {
    gennc_place_in_run *place = &sim->core->place;
    gennc_saved_local *saved = &place->locals[place->local_count];
    *saved = (gennc_saved_local){strdup(name), .type = type};
    if (!saved->name) return gennc_out_of_memory(sim, strlen(name), "the run block's locals");
    memcpy(&saved->bits, value, gennc_type_bytes(type));
    place->local_count++;
    return GENNC_OK;
}

gennc_status gennc_remember_place(gennc_sim *sim, const gennc_visit *visit) {
    size_t count = 0;
    while (visit->locals[count].name)
        count++;
    sim->core->place.site = visit->site;
    sim->core->place.end_tick = visit->end_tick;
    GENNC_TRY(gennc_reserve_locals(sim, count));
    for (const gennc_local *local = visit->locals; local->name; local++)
        GENNC_TRY(gennc_remember_local(sim, local->name, local->type, local->value));
    return GENNC_OK;
}

static gennc_status recall_local(gennc_sim *sim, const gennc_local *local) {
    const gennc_place_in_run *place = &sim->core->place;
    for (size_t i = 0; i < place->local_count; i++) {
        const gennc_saved_local *saved = &place->locals[i];
        if (saved->type != local->type || strcmp(saved->name, local->name) != 0) continue;
        memcpy(local->value, &saved->bits, gennc_type_bytes(local->type));
        return GENNC_OK;
    }
    return gennc_fail(sim, GENNC_ERROR_ARGUMENT,
                      "cannot resume the run block: the checkpoint lacks its local `%s`",
                      local->name);
}

static gennc_status recall_place(gennc_host *host, const gennc_local *locals) {
    gennc_sim *sim = host->sim;
    for (const gennc_local *local = locals; local->name; local++)
        GENNC_TRY(recall_local(sim, local));
    const uint64_t end = sim->core->place.end_tick;
    host->steps = end > sim->tick ? end - sim->tick : 0;
    host->resumed_site = GENNC_NOT_IN_RUN;
    gennc_forget_place(&sim->core->place);
    return GENNC_OK;
}

// A block that is stopped leaves its place behind, for a checkpoint that may follow.
static gennc_status stay_at(gennc_host *host, uint32_t site, const gennc_local *locals) {
    gennc_sim *sim = host->sim;
    const gennc_visit visit = {site, locals, sim->tick + host->steps};
    sim->core->visit = &visit;
    const gennc_status status = host->take_steps(host->context, host->steps);
    sim->core->visit = NULL;
    if (status) GENNC_TRY(gennc_remember_place(sim, &visit));
    if (!status && sim->core->place.site) gennc_forget_place(&sim->core->place);
    return status;
}

gennc_status gennc_host_step(gennc_host *host, uint32_t site, const gennc_local *locals) {
    if (host->resumed_site) GENNC_TRY(recall_place(host, locals));
    return stay_at(host, site, locals);
}

gennc_status gennc_host_update(gennc_host *host, uint32_t site, const gennc_local *locals,
                               const char *group) {
    if (host->resumed_site) GENNC_TRY(recall_place(host, locals));
    host->steps = 0;
    if (host->pauses_at_updates) GENNC_TRY(stay_at(host, site, locals));
    return gennc_update(host->sim, group);
}

gennc_status gennc_host_lacks_site(gennc_host *host) {
    return gennc_fail(host->sim, GENNC_ERROR_ARGUMENT,
                      "cannot resume the run block: it has no such place as the checkpoint's");
}

gennc_status gennc_perform(gennc_host host) {
    gennc_sim *sim = host.sim;
    gennc_place_in_run *place = &sim->core->place;
    GENNC_TRY(gennc_settle(sim));
    if (!place->resumes) gennc_forget_place(place);
    host.resumed_site = place->site;
    GENNC_TRY(gennc_call_host(host, sim->model->run));
    gennc_forget_place(place);
    GENNC_TRY(gennc_settle(sim));
    return gennc_search_for_nan(sim);
}

gennc_status gennc_run_with(gennc_sim *sim, gennc_stepper *step, void *context) {
    const gennc_host host = {.sim = sim, .take_steps = step, .context = context};
    return GENNC_TOGETHER(sim, gennc_perform(host));
}

static gennc_status step_at_once(void *sim, uint64_t steps) {
    return gennc_step(sim, steps);
}

gennc_status gennc_run(gennc_sim *sim) {
    return gennc_run_with(sim, step_at_once, sim);
}

uint64_t gennc_forecast_steps(gennc_sim *sim) {
    uint64_t steps = 0;
    return gennc_call_host((gennc_host){.sim = sim, .forecast = &steps}, sim->model->run) ? 0
                                                                                          : steps;
}
