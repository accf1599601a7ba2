// The file system, as the driver uses it.
#include "driver/files.h"

#include <errno.h>
#include <fts.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

const char *join_path(Arena *arena, const char *folder, const char *name) {
    return arena_format(arena, "%s%s%s", folder, ends_with(folder, "/") ? "" : "/", name);
}

bool report_system_error(Diagnostics *diagnostics, const char *action, const char *path) {
    report_error(diagnostics, (Span){0}, "cannot %s `%s`: %s", action, path, strerror(errno));
    return false;
}

bool make_parents(Diagnostics *diagnostics, const char *path, Strings *made) {
    for (const char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        const char *folder = arena_substring(diagnostics->arena, path, (size_t)(slash - path));
        if (mkdir(folder, 0777) == 0)
            PUSH(diagnostics->arena, *made, folder);
        else if (errno != EEXIST)
            return report_system_error(diagnostics, "make the folder", folder);
    }
    return true;
}

void remove_tree(const char *path) {
    FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!walk) return;
    for (FTSENT *entry; (entry = fts_read(walk));)
        if (entry->fts_info != FTS_D) remove(entry->fts_path);
    fts_close(walk);
}

bool stage_file(Staging *staging, const char *path, const char *bytes, size_t length) {
    Diagnostics *diagnostics = staging->diagnostics;
    if (!make_parents(diagnostics, path, &staging->new_folders)) return false;
    const char *temporary = arena_format(diagnostics->arena, "%s.gennc-%d-%zu", path, (int)getpid(),
                                         staging->files.count);
    FILE *stream = fopen(temporary, "wbx");
    if (!stream) return report_system_error(diagnostics, "write", path);
    PUSH(diagnostics->arena, staging->files, (StagedFile){temporary, path});
    bool complete = fwrite(bytes, 1, length, stream) == length;
    return (fclose(stream) == 0 && complete) || report_system_error(diagnostics, "write", path);
}

bool commit_staging(Staging *staging) {
    EACH (file, staging->files)
        if (rename(file->temporary, file->path) != 0)
            return report_system_error(staging->diagnostics, "replace", file->path);
    return true;
}

void abandon_staging(Staging *staging) {
    EACH (file, staging->files)
        unlink(file->temporary);
    while (staging->new_folders.count > 0)
        rmdir(staging->new_folders.items[--staging->new_folders.count]);
}
