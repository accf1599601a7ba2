// Runs make in a generated folder.
#ifndef GENNC_DRIVER_MAKE_H
#define GENNC_DRIVER_MAKE_H

#include "support/diagnostics.h"

typedef struct {
    const char *folder, *target;
    const char *emulator; // the folder of the stand-in for nvcc, or NULL
    Strings finished;     // files that are there already, whatever their times say
} MakeJob;

// Shows what make printed only if it fails. That it could not be run at all is reported.
bool run_make(Diagnostics *diagnostics, const MakeJob *job);

// For exec and its kin.
char **as_vector(Arena *arena, Strings strings);

#endif
