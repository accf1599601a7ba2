// Open addressing with linear probing, in a table that is at most half full.
#include "support/map.h"

#include <string.h>

typedef struct MapEntry {
    const char *key;
    void *value;
} MapEntry;

uint64_t hash_string(const char *text) {
    uint64_t hash = 0xcbf29ce484222325;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
    return hash;
}

// The entry that holds `key`, or the empty one where it belongs.
static MapEntry *entry_for(const Map *map, const char *key) {
    for (uint64_t slot = hash_string(key);; slot++) {
        MapEntry *entry = &map->entries[slot & (map->capacity - 1)];
        if (!entry->key || strcmp(entry->key, key) == 0) return entry;
    }
}

static void enlarge(Arena *arena, Map *map) {
    Map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 16;
    map->entries = arena_allocate(arena, map->capacity * sizeof(MapEntry));
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key) *entry_for(map, old.entries[i].key) = old.entries[i];
}

void *map_get(const Map *map, const char *key) {
    return map->capacity ? entry_for(map, key)->value : NULL;
}

void map_put(Arena *arena, Map *map, const char *key, void *value) {
    if (2 * map->count >= map->capacity) enlarge(arena, map);
    MapEntry *entry = entry_for(map, key);
    if (!entry->key) map->count++;
    *entry = (MapEntry){key, value};
}
