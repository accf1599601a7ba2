// A hash table from strings to pointers. All zeros is the empty map.
#ifndef GENNC_SUPPORT_MAP_H
#define GENNC_SUPPORT_MAP_H

#include "support/arena.h"

typedef struct {
    struct MapEntry *entries;
    size_t count, capacity;
} Map;

void *map_get(const Map *map, const char *key);
// The key is not copied.
void map_put(Arena *arena, Map *map, const char *key, void *value);

// 64-bit FNV-1a. Random streams are keyed by it, so changing it changes every model's results.
uint64_t hash_string(const char *text);

#endif
