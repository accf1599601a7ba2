// The values of numbers, characters and strings, by C's rules on a 64-bit machine.
#include "parser/parser.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static Term *literal(Parser *parser, TermKind kind, WrittenType type, Span span) {
    return NEW(parser->arena, Term, .kind = kind, .type = type, .span = span, .focus = span);
}

static bool is_hexadecimal(const char *digits) {
    return strncasecmp(digits, "0x", 2) == 0;
}

// gennc never calls setlocale, so strtod always reads a point.
static Term *real_literal(Parser *parser, Span span, const char *text) {
    Term *term = literal(parser, TERM_REAL, WRITTEN_SCALAR, span);
    char *suffix;
    term->real = strtod(text, &suffix);
    if (strcasecmp(suffix, "f") == 0) {
        term->type = WRITTEN_FLOAT;
        term->real = strtof(text, NULL);
    } else if (strcasecmp(suffix, "d") == 0) {
        term->type = WRITTEN_DOUBLE;
    } else if (*suffix || (is_hexadecimal(text) && !strpbrk(text, "pP"))) {
        report_error(parser->diagnostics, span, "`%s` is not a number", text);
        report_help(parser->diagnostics,
                    "write a scalar as 1.0 or 1e-3, a float as 1.0f and a double as 1.0d");
    }
    if (isinf(term->real)) {
        report_error(parser->diagnostics, span, "%s is too large for a %s", text,
                     term->type == WRITTEN_FLOAT ? "float" : "double");
        report_help(parser->diagnostics, "write INFINITY if that is what is meant");
    }
    return term;
}

static bool is_integer_suffix(const char *suffix) {
    static const char *const suffixes[] = {"", "u", "l", "ll", "ul", "ull", "lu", "llu"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (strcasecmp(suffix, suffixes[i]) == 0) return true;
    return false;
}

// The first type that holds the value. Without a 'u', only octal and hexadecimal may be unsigned.
static WrittenType integer_type(uint64_t value, bool is_decimal, bool is_unsigned, bool is_long) {
    if (!is_long && !is_unsigned && value <= INT32_MAX) return WRITTEN_INT32;
    if (!is_long && (is_unsigned || !is_decimal) && value <= UINT32_MAX) return WRITTEN_UINT32;
    return !is_unsigned && value <= INT64_MAX ? WRITTEN_INT64 : WRITTEN_UINT64;
}

static Term *integer_literal(Parser *parser, Span span, const char *text) {
    char *suffix;
    errno = 0;
    uint64_t value = strtoull(text, &suffix, 0);
    bool is_decimal = text[0] != '0', is_unsigned = strpbrk(suffix, "uU") != NULL;
    bool overflows = errno == ERANGE || (is_decimal && !is_unsigned && value > INT64_MAX);
    WrittenType type = integer_type(value, is_decimal, is_unsigned, strpbrk(suffix, "lL") != NULL);

    if (isdigit((unsigned char)*suffix)) {
        report_error(parser->diagnostics, span, "`%s` has the digit %c, but is octal", text,
                     *suffix);
        report_help(parser->diagnostics, "a leading 0 makes a number octal, as in C; remove it");
    } else if (!is_integer_suffix(suffix)) {
        report_error(parser->diagnostics, span, "`%s` is not a number", text);
        report_help(parser->diagnostics,
                    "an integer may end only in `u` or `l`, and a float is written as 1.0f");
    } else if (overflows) {
        report_error(parser->diagnostics, span, "%s is too large for a 64-bit integer", text);
        report_help(parser->diagnostics, "add `.0` to make it a real number");
    }
    Term *term = literal(parser, TERM_INTEGER, type, span);
    term->integer = value;
    return term;
}

Term *number_literal(Parser *parser, Span span) {
    const char *text = span_text(parser->arena, span);
    bool is_real = strpbrk(text, is_hexadecimal(text) ? ".pP" : ".eE") != NULL;
    return is_real ? real_literal(parser, span, text) : integer_literal(parser, span, text);
}

// Reads up to `most` digits. Large values stick just above a byte's range.
static unsigned read_digits(const char **at, unsigned base, size_t most) {
    static const char digits[] = "0123456789abcdef";
    unsigned value = 0;
    for (; most > 0; most--, ++*at) {
        const char *digit = memchr(digits, tolower((unsigned char)**at), base);
        if (!digit) break;
        if (value <= UINT8_MAX) value = value * base + (unsigned)(digit - digits);
    }
    return value;
}

// The value of what follows a backslash, or more than UINT8_MAX if it has none.
static unsigned read_escape(const char **at) {
    static const char letters[] = "abfnrtv\\'\"?", meanings[] = "\a\b\f\n\r\t\v\\'\"?";
    if (**at >= '0' && **at <= '7') return read_digits(at, 8, 3);
    char letter = *(*at)++;
    if (letter == 'x' && isxdigit((unsigned char)**at)) return read_digits(at, 16, SIZE_MAX);
    const char *known = strchr(letters, letter);
    return known ? (unsigned)meanings[known - letters] : UINT8_MAX + 1;
}

// Reads one byte of a quoted literal, and shrinks `rest` by what spelt it.
static char take_byte(Parser *parser, Span *rest) {
    const char *text = rest->source->text, *at = text + rest->begin;
    if (*at != '\\') return text[rest->begin++];

    at++;
    unsigned value = read_escape(&at);
    Span escape = {rest->source, rest->begin, (uint32_t)(at - text)};
    rest->begin = escape.end;
    if (value <= UINT8_MAX) return (char)value;
    report_error(parser->diagnostics, escape, "this escape sequence stands for no character");
    report_help(parser->diagnostics, "write a backslash as `\\\\`");
    return '?';
}

static Span inside_quotes(Span span) {
    return (Span){span.source, span.begin + 1, span.end - 1};
}

Term *character_literal(Parser *parser, Span span) {
    Term *term = literal(parser, TERM_INTEGER, WRITTEN_INT32, span);
    Span rest = inside_quotes(span);
    bool is_empty = rest.begin == rest.end;
    if (!is_empty) term->integer = (uint64_t)(int8_t)take_byte(parser, &rest);
    if (is_empty || rest.begin < rest.end) {
        report_error(parser->diagnostics, span, "single quotes hold exactly one ASCII character");
        report_help(parser->diagnostics, "write a string in double quotes");
    }
    return term;
}

void append_string_literal(Parser *parser, Text *text, Span span) {
    for (Span rest = inside_quotes(span); rest.begin < rest.end;) {
        char byte = take_byte(parser, &rest);
        if (byte)
            text_append(text, "%c", byte);
        else
            report_error(parser->diagnostics, span, "a string cannot hold a NUL character");
    }
}
