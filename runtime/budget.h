// The memory that a model needs, against that which there is.
#ifndef GENNC_BUDGET_H
#define GENNC_BUDGET_H

#include <gennc/backend.h>

typedef struct {
    uint64_t bytes;
    const char *place; // completes "… are available"
} gennc_room;

typedef struct {
    gennc_room room; // as it was before the model took any
    double needed;
    double *synapses; // of each group, as far as they are known
} gennc_budget;

// Reads /proc and /sys below `root`.
gennc_room gennc_host_room(const char *root);

// Fails if what the model's tables tell of it does not fit.
gennc_status gennc_start_budget(gennc_sim *sim);

#endif
