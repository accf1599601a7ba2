// Recorded spikes.
#ifndef GENNC_SPIKES_H
#define GENNC_SPIKES_H

#include "results.h"

// One recording's spikes or events: the earlier ones on disk, the latest in memory.
typedef struct {
    const char *name;
    uint64_t stored;
    gennc_spike *held;
    size_t held_count;
    gennc_growing_result file; // in the results folder
    uint64_t *chunk_offsets;   // or else in the temporary file
} gennc_spike_log;

typedef struct {
    gennc_spike_log *logs; // one for each recording
    size_t chunk;          // the most spikes that a log holds in memory
    FILE *temporary;       // full chunks of every log, when the run keeps no results
    uint64_t temporary_bytes;
} gennc_recorder;

gennc_status gennc_start_recorder(gennc_sim *sim);
void gennc_free_recorder(gennc_sim *sim);
// Brings the result file of one population, or of all, up to date.
gennc_status gennc_save_spikes(gennc_sim *sim, const char *population);
gennc_status gennc_flush_spikes(gennc_sim *sim);
gennc_log_view gennc_view_spikes(const gennc_sim *sim, uint32_t recording);
// Cuts the result file back to its first spikes, and goes on from there.
gennc_status gennc_continue_spikes(gennc_sim *sim, uint32_t recording, uint64_t count);

#endif
