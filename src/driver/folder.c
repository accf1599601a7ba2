// A generated folder holds a ledger of gennc's own files, as lines of "DIGEST PATH". A file that is
// not in it, or that has been edited since, is someone's work and is never replaced or removed.
#include "driver/folder.h"

#include "driver/digest.h"
#include "support/file.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LEDGER_NAME ".gennc-files"
#define LEDGER_HEADING "# The files here that gennc may replace or remove.\n"
#define BUILT_BY_MAKE "built" // in place of a digest

typedef struct {
    Diagnostics *diagnostics;
    Arena *arena;
    const char *path;
    const char *old_ledger; // its lines, without the heading
    Map old_lines, old_names, new_names;
    Strings old_names_in_order;
    Text new_ledger;
    OutputFiles changed;
} Folder;

typedef enum { ABSENT, OURS, EDITED, FOREIGN, UNREADABLE } Owner;

static const char *ledger_line(Arena *arena, OutputFile file) {
    if (!file.bytes) return arena_format(arena, BUILT_BY_MAKE " %s", file.path);
    Digest digest = digest_start();
    digest_bytes(&digest, file.bytes, file.length);
    return arena_format(arena, "%s %s", digest_digits(arena, digest), file.path);
}

// The ledger lists a product before make has built it, so its name alone proves nothing.
static bool looks_built(OutputFile file) {
    return starts_with(file.path, OBJECT_FOLDER) || starts_with(file.bytes, "\177ELF") ||
           starts_with(file.bytes, "!<arch>\n");
}

// Reads the file that `found` names, if it is a plain one.
static Owner inspect(const Folder *folder, OutputFile *found) {
    const char *path = join_path(folder->arena, folder->path, found->path);
    struct stat status;
    if (lstat(path, &status) != 0) return errno == ENOENT ? ABSENT : UNREADABLE;
    if (!S_ISREG(status.st_mode)) return FOREIGN;
    found->bytes = read_file(folder->arena, path, &found->length);
    if (!found->bytes) return UNREADABLE;

    if (map_get(&folder->old_lines, ledger_line(folder->arena, (OutputFile){.path = found->path})))
        return looks_built(*found) ? OURS : FOREIGN;
    if (map_get(&folder->old_lines, ledger_line(folder->arena, *found))) return OURS;
    return map_get(&folder->old_names, found->path) ? EDITED : FOREIGN;
}

static bool refuse(const Folder *folder, const char *name, Owner owner) {
    Diagnostics *diagnostics = folder->diagnostics;
    const char *path = join_path(folder->arena, folder->path, name);
    if (owner == UNREADABLE) return report_system_error(diagnostics, "write", path);
    report_error(diagnostics, (Span){0}, "`%s` would be overwritten, but %s", path,
                 owner == EDITED ? "it has changed since gennc wrote it"
                                 : "gennc did not write it");
    report_help(diagnostics, "move or delete it, or give -o another folder");
    return false;
}

static bool read_ledger(Folder *folder) {
    OutputFile ledger = {.path = LEDGER_NAME};
    Owner owner = inspect(folder, &ledger);
    if (owner == ABSENT) return true;
    if (!ledger.bytes || !starts_with(ledger.bytes, LEDGER_HEADING))
        return refuse(folder, LEDGER_NAME, owner);

    folder->old_ledger = ledger.bytes + strlen(LEDGER_HEADING);
    char *rest = arena_format(folder->arena, "%s", folder->old_ledger);
    for (char *line; (line = strsep(&rest, "\n"));) {
        char *name = strchr(line, ' ');
        if (!name || strstr(name, "..")) continue;
        name++;
        map_put(folder->arena, &folder->old_lines, line, line);
        map_put(folder->arena, &folder->old_names, name, name);
        PUSH(folder->arena, folder->old_names_in_order, name);
    }
    return true;
}

// Enters a file in the new ledger if its place is free. A product has no bytes.
static bool claim(Folder *folder, OutputFile file) {
    text_append(&folder->new_ledger, "%s\n", ledger_line(folder->arena, file));
    map_put(folder->arena, &folder->new_names, file.path, folder);

    OutputFile found = {.path = file.path};
    Owner owner = inspect(folder, &found);
    if (file.bytes && found.bytes && found.length == file.length &&
        memcmp(found.bytes, file.bytes, file.length) == 0)
        return true;
    if (owner != ABSENT && owner != OURS) return refuse(folder, file.path, owner);
    if (file.bytes) PUSH(folder->arena, folder->changed, file);
    return true;
}

static bool claim_all(Folder *folder, const Package *package) {
    bool all_free = true;
    EACH (file, package->files)
        all_free &= claim(folder, *file);
    EACH (product, package->products)
        all_free &= claim(folder, (OutputFile){.path = *product});
    return all_free;
}

static bool stage_ledger(const Folder *folder, Staging *staging, const char *earlier_lines) {
    const char *text = arena_format(folder->arena, LEDGER_HEADING "%s%s", earlier_lines,
                                    text_string(&folder->new_ledger));
    return stage_file(staging, join_path(folder->arena, folder->path, LEDGER_NAME), text,
                      strlen(text));
}

// While files are being replaced the ledger admits both generations, in case gennc is killed.
static bool stage_changes(const Folder *folder, Staging *staging) {
    bool ledger_changes = strcmp(folder->old_ledger, text_string(&folder->new_ledger)) != 0;
    if (ledger_changes && !stage_ledger(folder, staging, folder->old_ledger)) return false;
    EACH (file, folder->changed)
        if (!stage_file(staging, join_path(folder->arena, folder->path, file->path), file->bytes,
                        file->length))
            return false;
    return !ledger_changes || stage_ledger(folder, staging, "");
}

static void remove_stale_files(const Folder *folder) {
    EACH (name, folder->old_names_in_order) {
        if (map_get(&folder->new_names, *name)) continue;
        if (inspect(folder, &(OutputFile){.path = *name}) != OURS) continue;
        char *path = (char *)join_path(folder->arena, folder->path, *name);
        unlink(path);
        if (strchr(*name, '/')) rmdir(dirname(path)); // if that was its last file
    }
}

bool write_folder(Staging *staging, const char *path, const Package *package) {
    Arena *arena = staging->diagnostics->arena;
    Folder folder = {.diagnostics = staging->diagnostics,
                     .arena = arena,
                     .path = path,
                     .old_ledger = "",
                     .new_ledger = {.arena = arena}};
    bool written = read_ledger(&folder) && claim_all(&folder, package) &&
                   stage_changes(&folder, staging) && commit_staging(staging);
    if (written)
        remove_stale_files(&folder);
    else
        abandon_staging(staging);
    return written;
}
