// Prints diagnostics: for people, with or without colour, or as JSON for editors.
#include "support/diagnostics.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BOLD "\033[1m"

static const struct {
    const char *name, *colour;
} severities[] = {
    [SEVERITY_ERROR] = {"error", "\033[1;31m"},
    [SEVERITY_WARNING] = {"warning", "\033[1;35m"},
    [SEVERITY_NOTE] = {"note", "\033[1;36m"},
    [SEVERITY_HELP] = {"help", "\033[1;32m"},
};

typedef struct {
    Text out;
    Arena *arena;
    Style style;
} Renderer;

Style default_style(void) {
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    const bool can_colour = isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0;
    return can_colour && !(refusal && *refusal) ? STYLE_COLOUR : STYLE_TEXT;
}

static const char *painted(const Renderer *renderer, const char *colour, const char *text) {
    return renderer->style == STYLE_COLOUR
               ? arena_format(renderer->arena, "%s%s\033[0m", colour, text)
               : text;
}

static void write_message(Renderer *renderer, const Message *message) {
    Arena *arena = renderer->arena;
    Text *out = &renderer->out;
    const char *colour = severities[message->severity].colour;
    if (message->severity != SEVERITY_HELP)
        text_append(out, "%s: ", painted(renderer, BOLD, span_location(arena, message->span)));
    text_append(out, "%s: %s\n", painted(renderer, colour, severities[message->severity].name),
                message->words);
    if (!message->span.source) return;
    const char *excerpt = span_excerpt(arena, message->span), *caret = strrchr(excerpt, '^');
    text_append(out, "%.*s%s\n", (int)(caret - excerpt), excerpt,
                painted(renderer, colour, arena_substring(arena, caret, strcspn(caret, "\n"))));
}

// The way out comes last, after all the places.
static void write_text(Renderer *renderer, const Diagnostic *diagnostic) {
    EACH (message, diagnostic->messages)
        if (message->severity != SEVERITY_HELP) write_message(renderer, message);
    EACH (message, diagnostic->messages)
        if (message->severity == SEVERITY_HELP) write_message(renderer, message);
}

static json_t *position_as_json(const Source *source, uint32_t offset) {
    const Position position = source_position(source, offset);
    return json_pack("{s:i, s:i}", "line", (int)position.line, "column", (int)position.column);
}

static json_t *message_as_json(Arena *arena, const Message *message) {
    const Span span = message->span;
    json_t *object = json_pack("{s:s, s:s}", "severity", severities[message->severity].name,
                               "message", valid_utf8(arena, message->words));
    if (!span.source) return object;
    json_object_set_new(object, "file", json_string(valid_utf8(arena, span.source->path)));
    json_object_set_new(object, "start", position_as_json(span.source, span.begin));
    json_object_set_new(object, "end", position_as_json(span.source, span.end));
    return object;
}

static void write_json(Renderer *renderer, const Diagnostic *diagnostic) {
    json_t *object = message_as_json(renderer->arena, diagnostic->messages.items);
    json_t *related = json_array();
    for (size_t i = 1; i < diagnostic->messages.count; i++)
        json_array_append_new(related,
                              message_as_json(renderer->arena, &diagnostic->messages.items[i]));
    json_object_set_new(object, "related", related);
    char *line = json_dumps(object, 0);
    text_append(&renderer->out, "%s\n", line);
    free(line);
    json_decref(object);
}

// Where a diagnostic comes in the output.
typedef struct {
    size_t source, offset, sequence;
} Rank;

static int compare_ranks(const void *left, const void *right) {
    const Rank *a = left, *b = right;
    if (a->source != b->source) return a->source < b->source ? -1 : 1;
    if (a->offset != b->offset) return a->offset < b->offset ? -1 : 1;
    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

static const Rank *rank_by_place(Arena *arena, DiagnosticList list) {
    Rank *ranks = arena_allocate(arena, list.count * sizeof *ranks);
    LIST(const Source *) sources = {0};
    for (size_t i = 0; i < list.count; i++) {
        Span span = list.items[i]->messages.items[0].span;
        size_t source = 0;
        while (source < sources.count && sources.items[source] != span.source)
            source++;
        if (source == sources.count) PUSH(arena, sources, span.source);
        ranks[i] = (Rank){source, span.begin, i};
    }
    qsort(ranks, list.count, sizeof *ranks, compare_ranks);
    return ranks;
}

static void write_list(Renderer *renderer, DiagnosticList list, const char *plural) {
    void (*write)(Renderer *, const Diagnostic *) =
        renderer->style == STYLE_JSON ? write_json : write_text;
    const Rank *ranks = rank_by_place(renderer->arena, list);
    for (size_t i = 0; i < list.count && i < MOST_MESSAGES_SHOWN; i++)
        write(renderer, list.items[ranks[i].sequence]);
    if (list.count <= MOST_MESSAGES_SHOWN) return;
    Message rest = {.severity = SEVERITY_NOTE,
                    .words = arena_format(
                        renderer->arena, "these are the first %d of %zu%s %s", MOST_MESSAGES_SHOWN,
                        list.count, list.count == MOST_MESSAGES_KEPT ? " or more" : "", plural)};
    write(renderer, &(Diagnostic){{&rest, 1, 1}});
}

const char *diagnostics_render(Diagnostics *diagnostics) {
    Renderer renderer = {{.arena = diagnostics->arena}, diagnostics->arena, diagnostics->style};
    write_list(&renderer, diagnostics->errors, "errors");
    write_list(&renderer, diagnostics->warnings, "warnings");
    diagnostics->errors.count = diagnostics->warnings.count = 0;
    return text_string(&renderer.out);
}
