// Collects errors and warnings with their notes.
#include "support/diagnostics.h"

#include <inttypes.h>

static void report(Diagnostics *diagnostics, Severity severity, Span span, const char *format,
                   va_list arguments) {
    Arena *arena = diagnostics->arena;
    DiagnosticList *list =
        severity == SEVERITY_ERROR ? &diagnostics->errors : &diagnostics->warnings;
    diagnostics->last = NULL;
    if (list->count == MOST_MESSAGES_KEPT) return;
    const char *words = arena_vformat(arena, format, arguments);

    // A loop would repeat a warning with each of its values.
    const char *key = arena_format(arena, "%p %" PRIu32 " %s", (const void *)span.source,
                                   span.begin, severity == SEVERITY_ERROR ? words : format);
    if (map_get(&diagnostics->seen, key)) return;
    diagnostics->last = arena_allocate(arena, sizeof(Diagnostic));
    PUSH(arena, diagnostics->last->messages, (Message){severity, span, words});
    PUSH(arena, *list, diagnostics->last);
    map_put(arena, &diagnostics->seen, key, diagnostics->last);
}

void report_error(Diagnostics *diagnostics, Span span, const char *format, ...) {
    diagnostics->error_count++;
    va_list arguments;
    va_start(arguments, format);
    report(diagnostics, SEVERITY_ERROR, span, format, arguments);
    va_end(arguments);
}

void report_warning(Diagnostics *diagnostics, Span span, const char *format, ...) {
    diagnostics->last = NULL;
    if (diagnostics->warning_policy == WARNINGS_HIDE || (span.source && span.source->built_in))
        return;
    va_list arguments;
    va_start(arguments, format);
    report(diagnostics, SEVERITY_WARNING, span, format, arguments);
    va_end(arguments);
}

static void add_to_last(Diagnostics *diagnostics, Severity severity, Span span, const char *format,
                        va_list arguments) {
    if (!diagnostics->last) return;
    const char *words = arena_vformat(diagnostics->arena, format, arguments);
    PUSH(diagnostics->arena, diagnostics->last->messages, (Message){severity, span, words});
}

void report_note(Diagnostics *diagnostics, Span span, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_to_last(diagnostics, SEVERITY_NOTE, span, format, arguments);
    va_end(arguments);
}

void report_help(Diagnostics *diagnostics, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_to_last(diagnostics, SEVERITY_HELP, (Span){0}, format, arguments);
    va_end(arguments);
}

bool diagnostics_are_full(const Diagnostics *diagnostics) {
    return diagnostics->errors.count == MOST_MESSAGES_KEPT;
}

void enforce_warnings(Diagnostics *diagnostics) {
    if (diagnostics->warning_policy == WARNINGS_ERROR && diagnostics->warnings.count > 0)
        report_error(diagnostics, (Span){0}, "there are warnings, and --warnings=error was given");
}
