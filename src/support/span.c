// Turns byte ranges into lines, columns and underlined excerpts.
#include "support/diagnostics.h"
#include "support/utf8.h"

#include <string.h>

enum {
    TAB_COLUMNS = 4,
    WINDOW = 160,     // characters shown of a longer line
    WINDOW_LEAD = 60, // of which this many precede the caret
};

typedef struct {
    size_t number;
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

static Line line_of(Span span) {
    const char *text = span.source->text;
    Line line = {.number = 1, .begin = text, .caret = text + span.begin};
    for (const char *at = text; at < line.caret; at++) {
        if (*at == '\n' || (*at == '\r' && at[1] != '\n')) {
            line.number++;
            line.begin = at + 1;
        }
    }
    line.end = line.begin;
    while (line.end < text + span.source->length && *line.end != '\n' && *line.end != '\r')
        line.end++;
    if (line.caret > line.end) line.caret = line.end;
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
    Line line = line_of(span);
    return arena_format(arena, "%s:%zu:%zu", span.source->path, line.number,
                        count_characters(line.begin, line.caret) + 1);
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
    if (count_characters(line.begin, line.end) <= WINDOW) return line;
    size_t before = count_characters(line.begin, line.caret);
    if (before > WINDOW_LEAD)
        line.begin = skip_characters(line.begin, line.caret, before - WINDOW_LEAD);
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
    const char *gutter = arena_format(arena, "%5zu", line.number);
    text_append(&excerpt, "%s | %s\n", gutter, text_string(&shown));
    text_append(&excerpt, "%*s | %*s^", (int)strlen(gutter), "", caret, "");
    for (int i = caret + 1; i < underline_end; i++)
        text_append(&excerpt, "~");
    text_append(&excerpt, "\n");
    return text_string(&excerpt);
}
