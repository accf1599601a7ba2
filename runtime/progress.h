// A line on standard error that shows how far the run has got, if that is a terminal.
#ifndef GENNC_PROGRESS_H
#define GENNC_PROGRESS_H

#include <gennc/backend.h>

// All zeros shows nothing.
typedef struct {
    bool is_wanted, is_shown;
    uint64_t first_tick, last_tick; // the second is 0 if it is unknown
    double began;
} gennc_progress;

gennc_progress gennc_begin_progress(gennc_sim *sim);
void gennc_show_progress(gennc_progress *progress, const gennc_sim *sim, double now);
// Clears the line for other output.
void gennc_hide_progress(gennc_progress *progress);

#endif
