// Reading whole files.
#ifndef GENNC_SUPPORT_FILE_H
#define GENNC_SUPPORT_FILE_H

#include "support/arena.h"

// The bytes, followed by a NUL. Returns NULL, with errno set, on failure or beyond 256 MiB.
const char *read_file(Arena *arena, const char *path, size_t *length);

#endif
