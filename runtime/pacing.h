// The run block as the generated program performs it.
#ifndef GENNC_PACING_H
#define GENNC_PACING_H

#include <gennc/backend.h>

// Performs it and flushes, with a checkpoint every so many steps unless that is 0. A signal stops
// it with a checkpoint; that is a success, and `stopped_by` gets the signal.
gennc_status gennc_run_paced(gennc_sim *sim, uint64_t checkpoint_every, bool shows_progress,
                             int *stopped_by);

#endif
