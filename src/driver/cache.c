// Locking and eviction. Each entry has a lock file, whose time is that of the entry's last use.
#include "driver/cache.h"

#include "driver/digest.h"
#include "driver/files.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define LOCK_NAME "entry.lock"
#define OBJECT_SUFFIX ".o"
#define EVICTED_SUFFIX ".evicted"

enum { MOST_ENTRIES = 500, MOST_OBJECTS = 1000, MOST_BYTES = 512 << 20 };
// Whoever was given a library's path must have time to load it.
enum { SPARED_SECONDS = 60 };

// Bytes of the lock file. A builder has the first to itself, and running programs share the second.
enum { BUILDING, IN_USE };

const char *cache_location(Diagnostics *diagnostics) {
    const char *chosen = getenv("GENNC_CACHE"), *caches = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (chosen && *chosen) return chosen;
    if (caches && *caches) return join_path(diagnostics->arena, caches, "gennc");
    if (home && *home) return join_path(diagnostics->arena, home, ".cache/gennc");
    report_error(diagnostics, (Span){0}, "there is nowhere to build, as HOME is not set");
    return NULL;
}

static int open_lock(const char *path) {
    return open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
}

static bool lock_byte(int lock, int command, short type, off_t byte) {
    return fcntl(lock, command, &(struct flock){.l_type = type, .l_start = byte, .l_len = 1}) == 0;
}

// An entry may be evicted while someone waits for it, which leaves them holding a lock on nothing.
static bool still_names(const char *path, int descriptor) {
    struct stat named, held;
    return stat(path, &named) == 0 && fstat(descriptor, &held) == 0 && named.st_ino == held.st_ino;
}

bool cache_open_entry(Diagnostics *diagnostics, const char *cache, const char *key,
                      CacheEntry *entry) {
    entry->path = join_path(diagnostics->arena, cache, key);
    const char *path = join_path(diagnostics->arena, entry->path, LOCK_NAME);
    while (make_parents(diagnostics, path, &(Strings){0})) {
        entry->lock = open_lock(path);
        if (entry->lock < 0 && errno == ENOENT) continue; // evicted just now
        if (entry->lock < 0 || !lock_byte(entry->lock, F_OFD_SETLKW, F_WRLCK, BUILDING))
            return report_system_error(diagnostics, "lock", path);
        if (still_names(path, entry->lock)) return true;
        close(entry->lock);
    }
    return false;
}

// On a network file system, a program dies if another machine removes its file.
void cache_share_entry(const CacheEntry *entry) {
    futimens(entry->lock, NULL);
    lock_byte(entry->lock, F_OFD_SETLK, F_RDLCK, IN_USE);
    lock_byte(entry->lock, F_OFD_SETLK, F_UNLCK, BUILDING);
    // The copy survives exec, and cannot be taken for a standard stream that was closed.
    fcntl(entry->lock, F_DUPFD, STDERR_FILENO + 1);
    close(entry->lock);
}

const char *cache_object_path(Arena *arena, const char *cache, const char *key) {
    return join_path(arena, cache, arena_format(arena, "%s" OBJECT_SUFFIX, key));
}

typedef struct {
    const char *path;
    bool is_object;
    time_t last_used;
    off_t bytes;
} Item;
typedef LIST(Item) Items;

static bool is_key_with(const char *name, const char *suffix) {
    return strspn(name, "0123456789abcdef") == DIGEST_DIGITS &&
           strcmp(name + DIGEST_DIGITS, suffix) == 0;
}

// The cache may be a folder that holds other things too, and those are left alone.
static void list_item(Arena *arena, FTS *walk, FTSENT *found, Items *items) {
    const bool is_object = found->fts_info == FTS_F && is_key_with(found->fts_name, OBJECT_SUFFIX);
    if (is_object || (found->fts_info == FTS_D && is_key_with(found->fts_name, ""))) {
        PUSH(arena, *items,
             (Item){arena_format(arena, "%s", found->fts_path), is_object,
                    is_object ? found->fts_statp->st_mtime : 0, found->fts_statp->st_size});
    } else if (found->fts_info == FTS_D) {
        fts_set(walk, found, FTS_SKIP);
        // A gennc that was killed left it.
        if (is_key_with(found->fts_name, EVICTED_SUFFIX)) remove_tree(found->fts_path);
    }
}

static Items list_items(Arena *arena, const char *cache) {
    Items items = {0};
    FTS *walk =
        fts_open((char *[]){(char *)cache, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    if (!walk) return items;
    for (FTSENT *found; (found = fts_read(walk));) {
        if (found->fts_level == 1) {
            list_item(arena, walk, found, &items);
        } else if (items.count > 0 && found->fts_info == FTS_F) {
            Item *entry = &items.items[items.count - 1];
            entry->bytes += found->fts_statp->st_size;
            if (strcmp(found->fts_name, LOCK_NAME) == 0)
                entry->last_used = found->fts_statp->st_mtime;
        }
    }
    fts_close(walk);
    return items;
}

static int latest_first(const void *left, const void *right) {
    const Item *a = left, *b = right;
    return (a->last_used < b->last_used) - (a->last_used > b->last_used);
}

// The rename takes the whole entry away at once, so nobody can find half of it.
static void evict_if_idle(Arena *arena, const char *entry) {
    const char *path = join_path(arena, entry, LOCK_NAME);
    const char *doomed = arena_format(arena, "%s" EVICTED_SUFFIX, entry);
    const int lock = open_lock(path);
    if (lock < 0) return;
    if (lock_byte(lock, F_OFD_SETLK, F_WRLCK, BUILDING) &&
        lock_byte(lock, F_OFD_SETLK, F_WRLCK, IN_USE) && still_names(path, lock))
        rename(entry, doomed);
    close(lock);
    remove_tree(doomed);
}

void cache_trim(Arena *arena, const char *cache) {
    Items items = list_items(arena, cache);
    if (items.count == 0) return;
    qsort(items.items, items.count, sizeof(Item), latest_first);
    const time_t spared = time(NULL) - SPARED_SECONDS;
    size_t entries = 0, objects = 0;
    off_t bytes = 0;
    EACH (item, items) {
        bytes += item->bytes;
        const bool is_surplus =
            item->is_object ? ++objects > MOST_OBJECTS : ++entries > MOST_ENTRIES;
        if ((!is_surplus && bytes <= MOST_BYTES) || item->last_used > spared) continue;
        if (item->is_object)
            unlink(item->path);
        else
            evict_if_idle(arena, item->path);
    }
}
