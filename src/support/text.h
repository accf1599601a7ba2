// Text that grows at its end, with indentation for generated code.
#ifndef GENNC_SUPPORT_TEXT_H
#define GENNC_SUPPORT_TEXT_H

#include "support/arena.h"

// Starts as {.arena = arena}.
typedef struct {
    Arena *arena;
    char *bytes;
    size_t length, capacity;
    int depth; // levels of four spaces
} Text;

void text_append(Text *text, const char *format, ...) PRINTF_LIKE(2);
void text_put(Text *text, char character);
// One indented line. A leading '}' lowers the depth first; a trailing '{' raises it afterwards.
void text_line(Text *text, const char *format, ...) PRINTF_LIKE(2);
void text_blank_line(Text *text);
// Never NULL.
const char *text_string(const Text *text);

// `raw` as a C string literal, quotes included, that is plain ASCII and holds no trigraph.
const char *c_string_literal(Arena *arena, const char *raw);
// `raw` with U+FFFD for each byte that is not part of UTF-8.
const char *valid_utf8(Arena *arena, const char *raw);
const char *join_strings(Arena *arena, Strings parts, const char *separator);

#endif
