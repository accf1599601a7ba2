// Locking and eviction. Each entry has a lock file, whose time is that of the entry's last use.
#include "driver/cache.h"

#include "driver/digest.h"
#include "driver/files.h"

#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCK_NAME "entry.lock"

enum { MOST_ENTRIES = 500, MOST_BYTES = 512 << 20 };

const char *cache_location(Diagnostics *diagnostics) {
    const char *chosen = getenv("GENNC_CACHE"), *caches = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (chosen && *chosen) return chosen;
    if (caches && *caches) return join_path(diagnostics->arena, caches, "gennc");
    if (home && *home) return join_path(diagnostics->arena, home, ".cache/gennc");
    report_error(diagnostics, (Span){0}, "there is nowhere to build, as HOME is not set");
    return NULL;
}

// An entry may be evicted while someone waits for it, which leaves them holding a lock on nothing.
static bool still_names(const char *path, int descriptor) {
    struct stat named, held;
    return stat(path, &named) == 0 && fstat(descriptor, &held) == 0 && named.st_ino == held.st_ino;
}

const char *cache_lock_entry(Diagnostics *diagnostics, const char *cache, const char *key) {
    const char *entry = join_path(diagnostics->arena, cache, key);
    const char *path = join_path(diagnostics->arena, entry, LOCK_NAME);
    while (make_parents(diagnostics, path, &(Strings){0})) {
        int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (lock < 0 || flock(lock, LOCK_EX) != 0) {
            report_system_error(diagnostics, "lock", path);
            break;
        }
        if (still_names(path, lock)) {
            futimens(lock, NULL);
            return entry;
        }
        close(lock);
    }
    return NULL;
}

typedef struct {
    const char *path;
    time_t last_used;
    off_t bytes;
} Entry;
typedef LIST(Entry) Entries;

static bool is_key(const char *name) {
    return strlen(name) == DIGEST_DIGITS && strspn(name, "0123456789abcdef") == DIGEST_DIGITS;
}

static Entries list_entries(Arena *arena, const char *cache) {
    Entries entries = {0};
    FTS *walk =
        fts_open((char *[]){(char *)cache, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    if (!walk) return entries;
    for (FTSENT *found; (found = fts_read(walk));) {
        if (found->fts_level == 1 && found->fts_info == FTS_D) {
            if (is_key(found->fts_name))
                PUSH(arena, entries, (Entry){.path = arena_format(arena, "%s", found->fts_path)});
            else
                fts_set(walk, found, FTS_SKIP);
        } else if (found->fts_level > 1 && found->fts_info == FTS_F) {
            Entry *entry = &entries.items[entries.count - 1];
            entry->bytes += found->fts_statp->st_size;
            if (strcmp(found->fts_name, LOCK_NAME) == 0)
                entry->last_used = found->fts_statp->st_mtime;
        }
    }
    fts_close(walk);
    return entries;
}

static int latest_first(const void *left, const void *right) {
    const Entry *a = left, *b = right;
    return (a->last_used < b->last_used) - (a->last_used > b->last_used);
}

// The rename takes the whole entry away at once, so nobody can find half of it.
static void evict_if_idle(Arena *arena, const char *entry) {
    const char *path = join_path(arena, entry, LOCK_NAME);
    const char *doomed = arena_format(arena, "%s.evicted", entry);
    int lock = open(path, O_RDWR | O_CLOEXEC);
    if (lock < 0) return;
    if (flock(lock, LOCK_EX | LOCK_NB) == 0 && still_names(path, lock)) rename(entry, doomed);
    close(lock);
    remove_tree(doomed);
}

void cache_trim(Arena *arena, const char *cache) {
    Entries entries = list_entries(arena, cache);
    if (entries.count == 0) return;
    qsort(entries.items, entries.count, sizeof(Entry), latest_first);
    off_t bytes = 0;
    for (size_t i = 0; i < entries.count; i++) {
        bytes += entries.items[i].bytes;
        if (i >= MOST_ENTRIES || bytes > MOST_BYTES) evict_if_idle(arena, entries.items[i].path);
    }
}
