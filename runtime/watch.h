// The watch for state that has become NaN.
#ifndef GENNC_WATCH_H
#define GENNC_WATCH_H

#include <gennc/backend.h>

typedef struct {
    bool is_armed;       // some code writes it, and all the values that it was given were finite
    uint64_t sound_tick; // when it was last known to hold no NaN
    double sound_time;
    uint64_t next_glance; // the activity from which a read of it is searched
} gennc_watched;

typedef struct {
    gennc_watched *buffers;
    uint64_t synapse_period; // steps between searches of the variables over synapses
    uint64_t activity;       // steps and updates so far
    uint64_t sound_activity; // at the last search of everything
} gennc_watch;

// Once the variables have their first values, and before a checkpoint replaces them.
gennc_status gennc_start_watch(gennc_sim *sim);
// Steps, and stops now and then to search.
gennc_status gennc_step_and_watch(gennc_sim *sim, uint64_t steps);
// Searches every variable, unless nothing has run since the last time. NaN halts the simulation.
gennc_status gennc_search_for_nan(gennc_sim *sim);
// For values that have just been read from a buffer, or that are about to replace all of it.
gennc_status gennc_watch_read(gennc_sim *sim, uint32_t buffer, const void *values, size_t count);
gennc_status gennc_watch_write(gennc_sim *sim, uint32_t buffer, const void *values, size_t count);

#endif
