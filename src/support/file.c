// Reads to the end without asking for a size, so that pipes work too.
#include "support/file.h"
#include "support/limits.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { FIRST_CAPACITY = 16 << 10 };

static const char *read_stream(Arena *arena, FILE *stream, size_t *length) {
    const char *earlier = "";
    *length = 0;
    for (size_t capacity = FIRST_CAPACITY; capacity <= MAX_FILE_BYTES; capacity *= 4) {
        char *bytes = memcpy(arena_allocate(arena, capacity), earlier, *length);
        *length += fread(bytes + *length, 1, capacity - *length, stream);
        if (*length < capacity) return ferror(stream) ? NULL : bytes;
        earlier = bytes;
    }
    errno = EFBIG;
    return NULL;
}

const char *read_file(Arena *arena, const char *path, size_t *length) {
    FILE *stream = fopen(path, "rb");
    if (!stream) return NULL;
    const char *bytes = read_stream(arena, stream, length);
    int failure = errno;
    fclose(stream);
    errno = failure;
    return bytes;
}
