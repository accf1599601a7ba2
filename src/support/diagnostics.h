// Source files, places in them, and messages about those places.
#ifndef GENNC_SUPPORT_DIAGNOSTICS_H
#define GENNC_SUPPORT_DIAGNOSTICS_H

#include "support/limits.h"
#include "support/map.h"
#include "support/text.h"

// A place as people count it: from 1, and in characters.
typedef struct {
    uint32_t line, column;
} Position;

typedef struct {
    const char *path; // as diagnostics show it
    const char *text; // ends in a NUL
    size_t length;
    bool built_in;
    LIST(struct Milestone) milestones; // speed up the search for a position; may be empty
} Source;

void source_add_milestones(Arena *arena, Source *source);
Position source_position(const Source *source, uint32_t offset);

// A range of bytes. Without a source it is nowhere, and a message starts with "gennc:".
typedef struct {
    const Source *source;
    uint32_t begin, end;
} Span;

typedef enum { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_NOTE, SEVERITY_HELP } Severity;

typedef struct {
    Severity severity;
    Span span;
    const char *words;
} Message;

typedef struct {
    LIST(Message) messages; // the error or warning, then its notes and help
} Diagnostic;
typedef LIST(Diagnostic *) DiagnosticList;

typedef enum { STYLE_TEXT, STYLE_COLOUR, STYLE_JSON } Style;
typedef enum { WARNINGS_SHOW, WARNINGS_HIDE, WARNINGS_ERROR } WarningPolicy;

// Starts as {.arena = arena}.
typedef struct {
    Arena *arena;
    Style style;
    WarningPolicy warning_policy;
    DiagnosticList errors, warnings;
    Map seen;
    Diagnostic *last;   // NULL if that was dropped, so that its notes are too
    size_t error_count; // repeats included, so that callers can tell whether a step failed
} Diagnostics;

// An error that repeats an earlier one's place and words is shown once.
void report_error(Diagnostics *diagnostics, Span span, const char *format, ...) PRINTF_LIKE(3);
// Legal, but probably not what was meant. A place gets one of each kind, and built-in code none.
void report_warning(Diagnostics *diagnostics, Span span, const char *format, ...) PRINTF_LIKE(3);
// Another place that bears on the last error or warning.
void report_note(Diagnostics *diagnostics, Span span, const char *format, ...) PRINTF_LIKE(3);
// The way out of it.
void report_help(Diagnostics *diagnostics, const char *format, ...) PRINTF_LIKE(2);
// Whether further errors would be dropped, so that looking for them is wasted.
bool diagnostics_are_full(const Diagnostics *diagnostics);
// Adds an error if there are warnings and the policy forbids them.
void enforce_warnings(Diagnostics *diagnostics);

// Colour, if standard error is a terminal that can show it and NO_COLOR does not object.
Style default_style(void);
// What has been reported since the last call: errors and then warnings, in the order of the source.
const char *diagnostics_render(Diagnostics *diagnostics);

Span span_join(Span first, Span last);
const char *span_text(Arena *arena, Span span);
// "file:line:column"
const char *span_location(Arena *arena, Span span);
// The source line and a caret line under it, each ending in a newline.
const char *span_excerpt(Arena *arena, Span span);

// The candidate that `name` is most likely a misspelling of, or NULL.
const char *closest_name(const char *name, Strings candidates);

#endif
