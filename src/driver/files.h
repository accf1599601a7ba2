// Paths, and changes to several files that take effect together or not at all.
#ifndef GENNC_DRIVER_FILES_H
#define GENNC_DRIVER_FILES_H

#include "support/diagnostics.h"

const char *join_path(Arena *arena, const char *folder, const char *name);
bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);

// Reports "cannot ACTION 'PATH'" with errno's reason, and returns false.
bool report_system_error(Diagnostics *diagnostics, const char *action, const char *path);

// Makes the folders that lead to `path`, and adds those that are new to `made`.
bool make_parents(Diagnostics *diagnostics, const char *path, Strings *made);
// Removes a folder with its contents, as far as it can.
void remove_tree(const char *path);

typedef struct {
    const char *temporary, *path;
} StagedFile;

// Starts as {.diagnostics = diagnostics}.
typedef struct {
    Diagnostics *diagnostics;
    LIST(StagedFile) files;
    Strings new_folders;
} Staging;

// Writes the bytes under a temporary name beside `path`.
bool stage_file(Staging *staging, const char *path, const char *bytes, size_t length);
// Puts the files in place, in the order that they were staged.
bool commit_staging(Staging *staging);
// Removes the temporary files and the folders that were made for them.
void abandon_staging(Staging *staging);

#endif
