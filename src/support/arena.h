// One arena owns everything a compilation allocates, so trees need no individual owners.
#ifndef GENNC_SUPPORT_ARENA_H
#define GENNC_SUPPORT_ARENA_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef struct Arena Arena;

Arena *arena_create(void);
void arena_destroy(Arena *arena);

// Zeroed memory. Running out of it ends the process with a message.
void *arena_allocate(Arena *arena, size_t bytes);
void *arena_copy(Arena *arena, const void *source, size_t bytes);
char *arena_substring(Arena *arena, const char *text, size_t length);
char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *arena_vformat(Arena *arena, const char *format, va_list arguments);

// NEW(arena, Type, .field = value, ...) allocates and initialises in one expression.
#define NEW(arena, Type, ...) ((Type *)arena_copy(arena, &(Type){__VA_ARGS__}, sizeof(Type)))

// A growable array in an arena. All zeros is the empty list.
#define LIST(Type)                                                                                 \
    struct {                                                                                       \
        Type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

// Returns `items`, or a larger copy if there is no room for one more.
void *arena_grow(Arena *arena, void *items, size_t count, size_t *capacity, size_t item_bytes);

#define PUSH(arena, list, ...)                                                                     \
    do {                                                                                           \
        __typeof__(*(list).items) pushed_ = __VA_ARGS__;                                           \
        (list).items =                                                                             \
            arena_grow(arena, (list).items, (list).count, &(list).capacity, sizeof pushed_);       \
        (list).items[(list).count++] = pushed_;                                                    \
    } while (0)

// Loops with `item` pointing at each entry of a list that does not grow meanwhile.
#define EACH(item, list)                                                                           \
    for (__typeof__(*(list).items) *item = (list).items;                                           \
         item != NULL && item < (list).items + (list).count; item++)

typedef LIST(const char *) Strings;

#endif
