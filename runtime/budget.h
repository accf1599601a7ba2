// The memory that a model needs, against that which there is.
#ifndef GENNC_BUDGET_H
#define GENNC_BUDGET_H

#include "host_limits.h"

#include <gennc/backend.h>

typedef struct {
    gennc_room room; // as it was before the model took any
    double needed;
    double *synapses; // of each group, as far as they are known
} gennc_budget;

// Fails if what the model's tables tell of it does not fit.
gennc_status gennc_start_budget(gennc_sim *sim);

#endif
