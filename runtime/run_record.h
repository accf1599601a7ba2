// gennc-run.json, which says how the results beside it came about.
#ifndef GENNC_RUN_RECORD_H
#define GENNC_RUN_RECORD_H

#include <gennc/backend.h>
#include <time.h>

typedef struct {
    time_t started;
    double began;                               // by gennc_seconds_now
    double construct_seconds, simulate_seconds; // 0 unless the generated program has timed them
    uint64_t first_tick;                        // that of the checkpoint that it started from
    bool is_claimed, is_final;
} gennc_run_record;

// Of the process, in bytes.
uint64_t gennc_peak_memory(void);

gennc_run_record gennc_begin_run_record(void);
// Neither makes a folder for a run that has written nothing else.
gennc_status gennc_write_run_record(gennc_sim *sim);
// Only the first call counts. If `failure` is not GENNC_OK, the outcome is that and its message.
gennc_status gennc_end_run_record(gennc_sim *sim, const char *outcome, gennc_status failure);

#endif
