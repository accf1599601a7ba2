// Collects errors with their notes, and prints them in the order of the source.
#include "support/diagnostics.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_ERRORS_SHOWN = 50 };

typedef struct {
    const char *severity; // NULL for help, which has no place
    Span span;
    const char *words;
} Message;

typedef struct Diagnostic {
    LIST(Message) messages; // the error, then its notes and help
} Diagnostic;

void report_error(Diagnostics *diagnostics, Span span, const char *format, ...) {
    Arena *arena = diagnostics->arena;
    va_list arguments;
    va_start(arguments, format);
    const char *words = arena_vformat(arena, format, arguments);
    va_end(arguments);

    const char *key =
        arena_format(arena, "%p %" PRIu32 " %s", (const void *)span.source, span.begin, words);
    diagnostics->error_count++;
    diagnostics->repeating = map_get(&diagnostics->seen, key) != NULL;
    if (diagnostics->repeating) return;

    Diagnostic *diagnostic = arena_allocate(arena, sizeof *diagnostic);
    PUSH(arena, diagnostic->messages, (Message){"error", span, words});
    PUSH(arena, diagnostics->reported, diagnostic);
    map_put(arena, &diagnostics->seen, key, diagnostic);
}

static void add_to_last_error(Diagnostics *diagnostics, const char *severity, Span span,
                              const char *format, va_list arguments) {
    if (diagnostics->repeating || diagnostics->reported.count == 0) return;
    Diagnostic *last = diagnostics->reported.items[diagnostics->reported.count - 1];
    const char *words = arena_vformat(diagnostics->arena, format, arguments);
    PUSH(diagnostics->arena, last->messages, (Message){severity, span, words});
}

void report_note(Diagnostics *diagnostics, Span span, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_to_last_error(diagnostics, "note", span, format, arguments);
    va_end(arguments);
}

void report_help(Diagnostics *diagnostics, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_to_last_error(diagnostics, NULL, (Span){0}, format, arguments);
    va_end(arguments);
}

// Where an error comes in the output.
typedef struct {
    size_t source, offset, sequence;
} Rank;

static int compare_ranks(const void *left, const void *right) {
    const Rank *a = left, *b = right;
    if (a->source != b->source) return a->source < b->source ? -1 : 1;
    if (a->offset != b->offset) return a->offset < b->offset ? -1 : 1;
    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

static const Rank *rank_errors(const Diagnostics *diagnostics) {
    size_t count = diagnostics->reported.count;
    Rank *ranks = arena_allocate(diagnostics->arena, count * sizeof *ranks);
    LIST(const Source *) sources = {0};
    for (size_t i = 0; i < count; i++) {
        Span span = diagnostics->reported.items[i]->messages.items[0].span;
        size_t source = 0;
        while (source < sources.count && sources.items[source] != span.source)
            source++;
        if (source == sources.count) PUSH(diagnostics->arena, sources, span.source);
        ranks[i] = (Rank){source, span.begin, i};
    }
    qsort(ranks, count, sizeof *ranks, compare_ranks);
    return ranks;
}

// The way out comes last, after all the places.
static void render(Text *out, const Diagnostic *diagnostic) {
    EACH (message, diagnostic->messages)
        if (message->severity)
            text_append(out, "%s: %s: %s\n%s", span_location(out->arena, message->span),
                        message->severity, message->words, span_excerpt(out->arena, message->span));
    EACH (message, diagnostic->messages)
        if (!message->severity) text_append(out, "help: %s\n", message->words);
}

const char *diagnostics_render(const Diagnostics *diagnostics) {
    Text out = {.arena = diagnostics->arena};
    const Rank *ranks = rank_errors(diagnostics);
    size_t count = diagnostics->reported.count;
    for (size_t i = 0; i < count && i < MOST_ERRORS_SHOWN; i++)
        render(&out, diagnostics->reported.items[ranks[i].sequence]);
    if (count > MOST_ERRORS_SHOWN)
        text_append(&out, "gennc: note: these are the first %d of %zu errors\n", MOST_ERRORS_SHOWN,
                    count);
    return text_string(&out);
}
