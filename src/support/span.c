// Turns byte ranges into lines, columns and underlined excerpts.
#include "support/diagnostics.h"
#include "support/utf8.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

enum {
    TAB_COLUMNS = 4,
    WINDOW = 160,     // characters shown of a longer line
    WINDOW_LEAD = 60, // of which this many precede the caret
    WINDOW_BYTES = (WINDOW + 1) * 4,
    MILESTONE_BYTES = 256,
};

typedef struct Milestone {
    uint32_t offset, line_start;
    Position position;
} Milestone;

typedef struct {
    Position position; // of the caret
    const char *begin, *end, *caret;
} Line;

Span span_join(Span first, Span last) {
    if (!first.source) return last;
    if (first.source != last.source) return first;
    return (Span){first.source, first.begin < last.begin ? first.begin : last.begin,
                  first.end > last.end ? first.end : last.end};
}

const char *span_text(Arena *arena, Span span) {
    if (!span.source) return "";
    return arena_substring(arena, span.source->text + span.begin, span.end - span.begin);
}

static Milestone walk(const Source *source, Milestone from, size_t offset) {
    const char *at = source->text + from.offset;
    while (at < source->text + offset) {
        const uint32_t character = utf8_next(&at);
        if (character == '\n' || (character == '\r' && *at != '\n')) {
            from.position = (Position){from.position.line + 1, 1};
            from.line_start = (uint32_t)(at - source->text);
        } else {
            from.position.column += character != BYTE_ORDER_MARK && character != '\r';
        }
    }
    from.offset = (uint32_t)(at - source->text);
    return from;
}

static Milestone locate(const Source *source, size_t offset) {
    const size_t passed = MIN(offset / MILESTONE_BYTES, source->milestones.count);
    const Milestone start = {.position = {1, 1}};
    return walk(source, passed ? source->milestones.items[passed - 1] : start, offset);
}

void source_add_milestones(Arena *arena, Source *source) {
    for (size_t offset = MILESTONE_BYTES; offset <= source->length; offset += MILESTONE_BYTES)
        PUSH(arena, source->milestones, locate(source, offset));
}

Position source_position(const Source *source, uint32_t offset) {
    return locate(source, offset).position;
}

// A very long line ends early, though beyond all that could be shown.
static Line line_of(Span span) {
    const char *text = span.source->text;
    const Milestone place = locate(span.source, span.begin);
    Line line = {place.position, text + place.line_start, text + span.begin, text + span.begin};
    if (line.caret > line.begin && line.caret[-1] == '\r') line.end = --line.caret;
    const char *last = text + MIN(span.source->length, span.begin + WINDOW_BYTES);
    while (line.end < last && *line.end != '\n' && *line.end != '\r')
        line.end++;
    return line;
}

static size_t count_characters(const char *begin, const char *end) {
    size_t count = 0;
    while (begin < end)
        count += utf8_next(&begin) != BYTE_ORDER_MARK;
    return count;
}

static const char *skip_characters(const char *begin, const char *end, size_t count) {
    for (; begin < end && count > 0; count--)
        utf8_next(&begin);
    return begin;
}

const char *span_location(Arena *arena, Span span) {
    if (!span.source) return "gennc";
    const Position position = source_position(span.source, span.begin);
    return arena_format(arena, "%s:%" PRIu32 ":%" PRIu32, span.source->path, position.line,
                        position.column);
}

// The columns that a terminal gives a character. wcwidth would make messages depend on the locale.
static int columns_of(uint32_t character) {
    static const struct {
        uint32_t first, last;
        int columns;
    } ranges[] = {
        {0x0300, 0x036f, 0}, {0x1100, 0x115f, 2}, {0x200b, 0x200f, 0},   {0x2e80, 0xa4cf, 2},
        {0xac00, 0xd7a3, 2}, {0xf900, 0xfaff, 2}, {0xfe00, 0xfe0f, 0},   {0xfeff, 0xfeff, 0},
        {0xff01, 0xff60, 2}, {0xffe0, 0xffe6, 2}, {0x1f300, 0x1faff, 2}, {0x20000, 0x3ffff, 2},
    };
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (character >= ranges[i].first && character <= ranges[i].last) return ranges[i].columns;
    return 1;
}

// Copies one character in a form that is safe to print, and returns the column after it.
static int show_character(Text *shown, const char **at, int column) {
    const char *begin = *at;
    uint32_t character = utf8_next(at);
    if (character == '\t') {
        int spaces = TAB_COLUMNS - column % TAB_COLUMNS;
        text_append(shown, "%*s", spaces, "");
        return column + spaces;
    }
    if (character < ' ' || (character >= 0x7f && character < 0xa0) || character == NOT_UTF8)
        text_append(shown, "?");
    else if (character != BYTE_ORDER_MARK)
        text_append(shown, "%.*s", (int)(*at - begin), begin);
    return column + columns_of(character);
}

// The part of a line that is shown.
static Line window_of(Line line) {
    const size_t before = line.position.column - 1;
    if (before + count_characters(line.caret, line.end) <= WINDOW) return line;
    if (before > WINDOW_LEAD) {
        if (line.caret - line.begin > WINDOW_BYTES) line.begin = line.caret - WINDOW_BYTES;
        line.begin = skip_characters(line.begin, line.caret,
                                     count_characters(line.begin, line.caret) - WINDOW_LEAD);
    }
    line.end = skip_characters(line.caret, line.end, WINDOW - WINDOW_LEAD);
    return line;
}

const char *span_excerpt(Arena *arena, Span span) {
    if (!span.source) return "";
    Line line = line_of(span), window = window_of(line);
    Text shown = {.arena = arena};
    if (window.begin > line.begin) text_append(&shown, "...");

    int column = (int)shown.length, caret = column, underline_end = column;
    for (const char *at = window.begin; at < window.end;) {
        column = show_character(&shown, &at, column);
        if (at <= line.caret) caret = column;
        if (at <= span.source->text + span.end) underline_end = column;
    }
    if (window.end < line.end) text_append(&shown, "...");

    Text excerpt = {.arena = arena};
    const char *gutter = arena_format(arena, "%5" PRIu32, line.position.line);
    text_append(&excerpt, "%s | %s\n", gutter, text_string(&shown));
    text_append(&excerpt, "%*s | %*s^", (int)strlen(gutter), "", caret, "");
    for (int i = caret + 1; i < underline_end; i++)
        text_append(&excerpt, "~");
    text_append(&excerpt, "\n");
    return text_string(&excerpt);
}
