// Where a simulation stands in its run block.
#ifndef GENNC_RUN_BLOCK_H
#define GENNC_RUN_BLOCK_H

#include <gennc/backend.h>

// Any other site is a call of `step` or `update`, counted from 1.
#define GENNC_NOT_IN_RUN UINT64_C(0)
#define GENNC_RUN_IS_OVER UINT64_MAX

// A call of `step` or `update` that is in progress.
typedef struct {
    uint32_t site;
    const gennc_local *locals;
    uint64_t end_tick; // of its steps
} gennc_visit;

typedef struct {
    char *name;
    gennc_type type;
    uint64_t bits;
} gennc_saved_local;

// A copy of a visit, which can outlive it.
typedef struct {
    uint64_t site, end_tick;
    gennc_saved_local *locals;
    size_t local_count;
    bool resumes; // whether the block's next performance starts here
} gennc_place_in_run;

gennc_status gennc_remember_place(gennc_sim *sim, const gennc_visit *visit);
// Drops the place's locals, and makes room for others.
gennc_status gennc_reserve_locals(gennc_sim *sim, size_t count);
gennc_status gennc_remember_local(gennc_sim *sim, const char *name, gennc_type type,
                                  const void *value);
void gennc_forget_place(gennc_place_in_run *place);

// As gennc_run_with, for a host that has its `sim` and its callbacks.
gennc_status gennc_perform(gennc_host host);
// The steps that the whole block takes, or 0 if only performing it can tell.
uint64_t gennc_forecast_steps(gennc_sim *sim);

#endif
