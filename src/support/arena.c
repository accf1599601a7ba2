// A bump allocator over a chain of zeroed blocks.
#include "support/arena.h"

#include "config.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Under ASan, a poisoned gap follows each allocation.
#ifdef SANITIZING
#include <sanitizer/asan_interface.h>
enum { GAP = 16 };
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes)
enum { GAP = 0 };
#endif

enum { BLOCK_BYTES = 64 << 10, ALIGNMENT = alignof(max_align_t) };

typedef struct Block {
    struct Block *previous;
    max_align_t bytes[];
} Block;

struct Arena {
    Block *blocks;
    char *next;
    size_t room;
};

static _Noreturn void out_of_memory(void) {
    fputs("gennc: error: out of memory\n", stderr);
    exit(EXIT_FAILURE);
}

static void *zeroed(size_t bytes) {
    void *memory = calloc(1, bytes);
    if (!memory) out_of_memory();
    return memory;
}

Arena *arena_create(void) {
    return zeroed(sizeof(Arena));
}

void arena_destroy(Arena *arena) {
    while (arena->blocks) {
        Block *block = arena->blocks;
        arena->blocks = block->previous;
        free(block);
    }
    free(arena);
}

static void *add_block(Arena *arena, size_t bytes) {
    Block *block = zeroed(sizeof(Block) + bytes);
    block->previous = arena->blocks;
    arena->blocks = block;
    return block->bytes;
}

void *arena_allocate(Arena *arena, size_t bytes) {
    if (bytes > PTRDIFF_MAX / 2) out_of_memory();
    if (bytes > BLOCK_BYTES / 8) return add_block(arena, bytes);

    size_t padded = (bytes + !bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT + GAP;
    if (padded > arena->room) {
        arena->next = add_block(arena, BLOCK_BYTES);
        arena->room = BLOCK_BYTES;
    }
    char *memory = arena->next;
    ASAN_POISON_MEMORY_REGION(memory + bytes, padded - bytes);
    arena->next += padded;
    arena->room -= padded;
    return memory;
}

// An empty list has no items to point at, which memcpy does not allow.
static void *copy_with_room(Arena *arena, const void *source, size_t bytes, size_t room) {
    void *copy = arena_allocate(arena, room);
    return bytes ? memcpy(copy, source, bytes) : copy;
}

void *arena_copy(Arena *arena, const void *source, size_t bytes) {
    return copy_with_room(arena, source, bytes, bytes);
}

char *arena_substring(Arena *arena, const char *text, size_t length) {
    return copy_with_room(arena, text, length, length + 1);
}

char *arena_vformat(Arena *arena, const char *format, va_list arguments) {
    char *formatted;
    int length = vasprintf(&formatted, format, arguments);
    if (length < 0) out_of_memory();
    char *copy = arena_substring(arena, formatted, (size_t)length);
    free(formatted);
    return copy;
}

char *arena_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *formatted = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return formatted;
}

void *arena_grow(Arena *arena, void *items, size_t count, size_t *capacity, size_t item_bytes) {
    if (count < *capacity) return items;
    *capacity = count < 2 ? 4 : 2 * count;
    return copy_with_room(arena, items, count * item_bytes, *capacity * item_bytes);
}
