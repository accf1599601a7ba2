// What `gennc run` and `gennc build` have made: a folder for each model and a file for each object,
// named by a digest of what went in.
#ifndef GENNC_DRIVER_CACHE_H
#define GENNC_DRIVER_CACHE_H

#include "support/diagnostics.h"

typedef struct {
    const char *path;
    int lock;
} CacheEntry;

// NULL, after an error, if the environment names no place for it.
const char *cache_location(Diagnostics *diagnostics);

// Makes the entry if need be, and waits until no other gennc is building in it.
bool cache_open_entry(Diagnostics *diagnostics, const char *cache, const char *key,
                      CacheEntry *entry);
// Lets others build in the entry, but keeps it from eviction until this process ends, even as
// another program.
void cache_share_entry(const CacheEntry *entry);

// Where the object with this key is, or would be. Its time is that of its last use.
const char *cache_object_path(Arena *arena, const char *cache, const char *key);

// Removes what has gone unused longest, until the cache is within its bounds.
void cache_trim(Arena *arena, const char *cache);

#endif
