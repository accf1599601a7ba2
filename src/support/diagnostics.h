// Source files, places in them, and messages about those places.
#ifndef GENNC_SUPPORT_DIAGNOSTICS_H
#define GENNC_SUPPORT_DIAGNOSTICS_H

#include "support/map.h"
#include "support/text.h"

typedef struct {
    const char *path; // as diagnostics show it
    const char *text; // ends in a NUL
    size_t length;
    bool built_in;
} Source;

// A range of bytes. Without a source it is nowhere, and a message starts with "gennc:".
typedef struct {
    const Source *source;
    uint32_t begin, end;
} Span;

// Starts as {.arena = arena}.
typedef struct {
    Arena *arena;
    LIST(struct Diagnostic *) reported;
    Map seen;
    bool repeating;     // the last error was a repeat, so its notes are dropped too
    size_t error_count; // repeats included, so that callers can tell whether a step failed
} Diagnostics;

// An error that repeats an earlier one's place and words is shown once.
void report_error(Diagnostics *diagnostics, Span span, const char *format, ...) PRINTF_LIKE(3);
// Another place that bears on the last error.
void report_note(Diagnostics *diagnostics, Span span, const char *format, ...) PRINTF_LIKE(3);
// The way out of the last error.
void report_help(Diagnostics *diagnostics, const char *format, ...) PRINTF_LIKE(2);

// Every error with its notes, in the order of the source.
const char *diagnostics_render(const Diagnostics *diagnostics);

Span span_join(Span first, Span last);
const char *span_text(Arena *arena, Span span);
// "file:line:column"
const char *span_location(Arena *arena, Span span);
// The source line and a caret line under it, each ending in a newline.
const char *span_excerpt(Arena *arena, Span span);

// The candidate that `name` is most likely a misspelling of, or NULL.
const char *closest_name(const char *name, Strings candidates);

#endif
