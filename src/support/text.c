// Growing text, and the quoting of strings for C.
#include "support/text.h"
#include "support/utf8.h"

#include <stdio.h>
#include <string.h>

static void reserve(Text *text, size_t extra) {
    size_t needed = text->length + extra + 1;
    if (needed <= text->capacity) return;
    text->capacity = needed < 32 ? 64 : 2 * needed;
    char *larger = arena_allocate(text->arena, text->capacity);
    text->bytes = memcpy(larger, text_string(text), text->length);
}

void text_append(Text *text, const char *format, ...) {
    va_list arguments;
    reserve(text, 0);
    const size_t room = text->capacity - text->length;
    va_start(arguments, format);
    const size_t length = (size_t)vsnprintf(text->bytes + text->length, room, format, arguments);
    va_end(arguments);
    if (length >= room) {
        reserve(text, length);
        va_start(arguments, format);
        vsnprintf(text->bytes + text->length, length + 1, format, arguments);
        va_end(arguments);
    }
    text->length += length;
}

void text_put(Text *text, char character) {
    reserve(text, 1);
    text->bytes[text->length++] = character;
    text->bytes[text->length] = '\0';
}

void text_line(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *line = arena_vformat(text->arena, format, arguments);
    va_end(arguments);

    size_t length = strlen(line);
    if (line[0] == '}' && text->depth > 0) text->depth--;
    text_append(text, "%*s%s\n", length ? 4 * text->depth : 0, "", line);
    if (length && line[length - 1] == '{') text->depth++;
}

// Callers separate parts that may be empty, so blank lines never open a file or a block, or pair
// up.
void text_blank_line(Text *text) {
    if (text->length < 2) return;
    const char *last = text->bytes + text->length - 2;
    if (strcmp(last, "\n\n") != 0 && strcmp(last, "{\n") != 0) text_append(text, "\n");
}

const char *text_string(const Text *text) {
    return text->bytes ? text->bytes : "";
}

const char *c_string_literal(Arena *arena, const char *raw) {
    Text literal = {.arena = arena};
    text_append(&literal, "\"");
    for (const char *at = raw; *at; at++) {
        unsigned char byte = (unsigned char)*at;
        bool would_start_trigraph = byte == '?' && at > raw && at[-1] == '?';
        if (byte == '\n')
            text_append(&literal, "\\n");
        else if (byte == '\t')
            text_append(&literal, "\\t");
        else if (byte == '"' || byte == '\\' || would_start_trigraph)
            text_append(&literal, "\\%c", byte);
        else if (byte < ' ' || byte > '~')
            text_append(&literal, "\\%03o", byte);
        else
            text_put(&literal, *at);
    }
    text_append(&literal, "\"");
    return text_string(&literal);
}

const char *valid_utf8(Arena *arena, const char *raw) {
    Text valid = {.arena = arena};
    for (const char *next = raw; *raw; raw = next) {
        if (utf8_next(&next) == NOT_UTF8)
            text_append(&valid, "\xef\xbf\xbd");
        else
            text_append(&valid, "%.*s", (int)(next - raw), raw);
    }
    return text_string(&valid);
}

const char *join_strings(Arena *arena, Strings parts, const char *separator) {
    Text joined = {.arena = arena};
    EACH (part, parts)
        text_append(&joined, "%s%s", part == parts.items ? "" : separator, *part);
    return text_string(&joined);
}
