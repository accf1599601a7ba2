// The parts of a checkpoint. Each file saves and restores its own.
#ifndef GENNC_CHECKPOINT_PARTS_H
#define GENNC_CHECKPOINT_PARTS_H

#include "../core.h"
#include "records.h"

#define EACH_KEPT(kept, model)                                                                     \
    for (const gennc_kept *kept = (model)->kept;                                                   \
         kept && kept < (model)->kept + (model)->kept_count; kept++)

// In values. Buffers are read in pieces of this size, so that saving takes little memory.
enum { GENNC_PIECE_VALUES = 1 << 17 };

// description.c
void gennc_save_description(gennc_writer *writer);
// `part` is "network", "run block" or "recordings".
gennc_status gennc_compare_description(gennc_reader *reader, const char *part, const char *own);

// digests.c
gennc_status gennc_save_digests(gennc_writer *writer);
gennc_status gennc_compare_digests(gennc_reader *reader);
// Whether a digest stands for its values.
bool gennc_is_as_built(const gennc_sim *sim, const gennc_kept *kept);

// variables.c
gennc_status gennc_save_variables(gennc_writer *writer);
gennc_status gennc_restore_variables(gennc_reader *reader);
gennc_status gennc_restore_histories(gennc_reader *reader);
// Part of a buffer, as values of the record at hand.
gennc_status gennc_write_range(gennc_writer *writer, uint32_t buffer, uint64_t first,
                               uint64_t count);

// in_flight.c
gennc_status gennc_save_in_flight(gennc_writer *writer);
gennc_status gennc_restore_in_flight(gennc_reader *reader);

// place.c
gennc_status gennc_save_place(gennc_writer *writer);
gennc_status gennc_restore_place(gennc_reader *reader);

// recordings.c
gennc_status gennc_save_recordings(gennc_writer *writer);
// Checks the run's files, and only then cuts them back to what they were.
gennc_status gennc_continue_recordings(gennc_reader *reader);

#endif
