// What `gennc run` and `gennc build` have made: a folder for each model, named by a digest of what
// went in.
#ifndef GENNC_DRIVER_CACHE_H
#define GENNC_DRIVER_CACHE_H

#include "support/diagnostics.h"

// NULL, after an error, if the environment names no place for it.
const char *cache_location(Diagnostics *diagnostics);

// Makes the entry if need be, waits until no other gennc has it, and marks it as used. It stays
// locked until this process ends or becomes another program. Returns its path, or NULL.
const char *cache_lock_entry(Diagnostics *diagnostics, const char *cache, const char *key);

// Removes the entries that have gone unused longest, until the cache is within its bounds.
void cache_trim(Arena *arena, const char *cache);

#endif
