// Reads a table of numbers from CSV, as spreadsheets, NumPy and people write it.
#include "core.h"
#include "table.h"

#include <csv.h>
#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <math.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

// What the first cell that is not empty makes of a row.
typedef enum { BLANK_ROW, COMMENT_ROW, HEADING_ROW, NUMBER_ROW } row_kind;

typedef struct {
    row_kind kind;
    size_t line;
    size_t cells;        // so far, with the empty ones
    size_t indent;       // empty cells before the first that is not
    size_t width;        // cells from there to the last that is not empty
    bool ends_in_number; // a heading such as "about 0.5"
} csv_row;

typedef struct {
    size_t line, column; // 0 if there is no such cell
} csv_place;

typedef struct {
    gennc_sim *sim;
    gennc_status status;
    locale_t c_locale;
    char separator;
    size_t line;
    csv_row row, heading, first; // the one being read, the last heading and the first of numbers
    csv_place comma, point;      // the first numbers that have one
    bool comma_is_decimal;       // some comma cannot be one between thousands
    double *values;
    size_t count, capacity;
} csv_reader;

#define REFUSE(reader, ...) gennc_fail((reader)->sim, GENNC_ERROR_ARGUMENT, __VA_ARGS__)

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

// NumPy's "# ...", or the line that tells Excel the separator.
static bool is_comment(const char *text) {
    return (text[0] == '#' && strchr("# \t\r\n", text[1])) || starts_with(text, "sep=");
}

static bool parse_number(const csv_reader *reader, const char *text, double *value) {
    *value = strcasecmp(text, "true") == 0;
    if (*value || strcasecmp(text, "false") == 0) return true;
    char *end;
    *value = strtod_l(text, &end, reader->c_locale);
    return end != text && *end == '\0';
}

// In UTF-8, with the full-width digits of East Asian keyboards.
static bool is_digit(const unsigned char *c) {
    return isdigit(*c) || (c[0] == 0xEF && c[1] == 0xBC && c[2] >= 0x90 && c[2] <= 0x99);
}

// Roughly: the lead bytes left out are those of UTF-8's signs, dashes and spaces.
static bool is_letter(const unsigned char *c) {
    return *c < 0x80 ? isalpha(*c) : *c >= 0xC3 && *c != 0xE2 && *c != 0xEF;
}

// A mistyped or missing first value must not pass for a heading, and so be dropped.
static bool is_heading(const char *text) {
    static const char *const missing[] = {"NA", "N/A", "null", "None", "#N/A"};
    for (size_t i = 0; i < sizeof missing / sizeof *missing; i++)
        if (strcasecmp(text, missing[i]) == 0) return false;
    if (text[0] == '#' && strchr(text, '!')) return false; // #DIV/0! and its kin
    for (const unsigned char *c = (const unsigned char *)text; *c && !is_digit(c); c++)
        if (is_letter(c)) return true;
    return false;
}

static row_kind classify(const csv_reader *reader, const char *text) {
    double value;
    if (is_comment(text)) return COMMENT_ROW;
    if (reader->count == 0 && !parse_number(reader, text, &value) && is_heading(text))
        return HEADING_ROW;
    return NUMBER_ROW;
}

// Whether a double fails to hold the number: a finite one that overflows, or a rounded integer.
static bool is_lost(const csv_reader *reader, const char *text, double value) {
    if (fabs(value) < 0x1p53 || !strpbrk(text, "0123456789")) return false;
    if (isinf(value)) return true;
    return !strpbrk(text, ".eE") && strtold_l(text, NULL, reader->c_locale) != value;
}

static gennc_status refuse_cell(csv_reader *reader, const char *text, const char *problem) {
    enum { LONGEST_SHOWN = 40 };
    return REFUSE(reader, "line %zu, column %zu: \"%.*s\" %s", reader->row.line, reader->row.cells,
                  (int)MIN(strcspn(text, "\r\n"), LONGEST_SHOWN), text, problem);
}

static gennc_status refuse_gap(csv_reader *reader, size_t line, size_t column) {
    return REFUSE(reader, "line %zu, column %zu is empty; write a number there, such as 0", line,
                  column);
}

static gennc_status append(csv_reader *reader, double value) {
    if (reader->count == reader->capacity) {
        reader->capacity = 2 * reader->capacity + 1024;
        double *grown = reallocarray(reader->values, reader->capacity, sizeof value);
        if (!grown)
            return gennc_out_of_memory(reader->sim, reader->capacity * sizeof value,
                                       "a file's values");
        reader->values = grown;
    }
    reader->values[reader->count++] = value;
    return GENNC_OK;
}

static const char *diagnose(const char *text) {
    if (strpbrk(text, "\r\n")) return "runs past the end of its line; close the quote";
    if (strchr(text, ',')) return "has a comma; write numbers without thousands separators";
    return "is not a number; write it as 12, -0.5 or 1e-3";
}

// As in "1,234", and unlike "0,234", "1234,567" and "1,23".
static bool may_part_thousands(const char *text, const char *comma) {
    text += strspn(text, "+-");
    return comma - text <= 3 && *text != '0' && strlen(comma + 1) == 3;
}

// Spreadsheets write a decimal comma in many languages, and then quote cells or part them
// otherwise.
static bool parse_cell(csv_reader *reader, char *text, double *value) {
    const csv_place here = {reader->row.line, reader->row.cells};
    char *comma = strchr(text, ',');
    if (!reader->point.line && strchr(text, '.')) reader->point = here;
    if (!comma || reader->separator == ' ') return parse_number(reader, text, value);
    if (!reader->comma.line) reader->comma = here;
    reader->comma_is_decimal |= !may_part_thousands(text, comma);
    *comma = '.';
    const bool is_number = parse_number(reader, text, value) && isdigit((unsigned char)comma[1]);
    *comma = ',';
    return is_number;
}

static gennc_status check_commas(csv_reader *reader) {
    const csv_place comma = reader->comma, point = reader->point;
    if (comma.line && point.line)
        return REFUSE(reader,
                      "line %zu, column %zu has a comma, but line %zu, column %zu has a point; "
                      "write numbers without thousands separators",
                      comma.line, comma.column, point.line, point.column);
    if (comma.line && !reader->comma_is_decimal)
        return REFUSE(reader,
                      "line %zu, column %zu has a comma that could mark decimals or thousands; "
                      "write numbers with a decimal point and without thousands separators",
                      comma.line, comma.column);
    return GENNC_OK;
}

static gennc_status take_number(csv_reader *reader, char *text) {
    double value;
    if (!parse_cell(reader, text, &value)) return refuse_cell(reader, text, diagnose(text));
    if (is_lost(reader, text, value))
        return refuse_cell(reader, text, "is too large for a double to hold; use a .npy file");
    return append(reader, value);
}

static gennc_status take_heading(csv_reader *reader, const char *text) {
    double value;
    const char *space = strrchr(text, ' ');
    reader->row.ends_in_number = space && parse_number(reader, space + 1, &value);
    if (reader->separator == ' ' || !parse_number(reader, text, &value)) return GENNC_OK;
    return refuse_cell(reader, text,
                       "is a number in a row that starts with text; leave only numbers in the row");
}

static gennc_status take_cell(csv_reader *reader, char *text) {
    csv_row *row = &reader->row;
    if (!*text && reader->separator == ' ') return GENNC_OK;
    row->cells++;
    if (!*text) return GENNC_OK;
    if (row->kind == BLANK_ROW) {
        row->kind = classify(reader, text);
        row->line = reader->line;
        row->indent = row->cells - 1;
    }
    const size_t next_column = row->indent + row->width + 1;
    row->width = row->cells - row->indent;
    if (row->kind == HEADING_ROW) return take_heading(reader, text);
    if (row->kind != NUMBER_ROW) return GENNC_OK;
    if (row->cells != next_column) return refuse_gap(reader, row->line, next_column);
    return take_number(reader, text);
}

static bool is_whole(double value) {
    return value == trunc(value);
}

static gennc_status check_against_heading(csv_reader *reader) {
    const csv_row *row = &reader->row, *heading = &reader->heading;
    if (heading->indent > row->indent)
        return REFUSE(reader,
                      "line %zu: column %zu has no heading, as if it numbered the rows; remove "
                      "it (index=False in pandas), or give it a heading if it holds values",
                      heading->line, row->indent + 1);
    if (row->width == 1 && heading->ends_in_number)
        return REFUSE(reader,
                      "line %zu could be a heading or the first value; remove its text or its "
                      "number",
                      heading->line);
    if (reader->separator == ',' && heading->width == 1 && row->width == 2 &&
        is_whole(reader->values[0]) && is_whole(reader->values[1]))
        return REFUSE(reader,
                      "line %zu has two values under the one heading of line %zu; replace a "
                      "decimal comma with a point, or give each column a heading",
                      row->line, heading->line);
    return GENNC_OK;
}

static gennc_status end_row(csv_reader *reader) {
    const csv_row *row = &reader->row, *first = &reader->first;
    // A blank line has no cell. This is "", as pandas writes a value missing from a lone column.
    if (row->kind == BLANK_ROW && row->cells == 1) return refuse_gap(reader, reader->line, 1);
    if (row->kind == HEADING_ROW) reader->heading = *row;
    if (row->kind != NUMBER_ROW) return GENNC_OK;
    if (first->kind == BLANK_ROW) {
        reader->first = *row;
        return check_against_heading(reader);
    }
    if (row->indent > first->indent) return refuse_gap(reader, row->line, first->indent + 1);
    if (row->indent < first->indent) return refuse_gap(reader, first->line, row->indent + 1);
    if (row->width != first->width)
        return REFUSE(reader,
                      "rows differ in length: %zu on line %zu, but %zu on line %zu; give each as "
                      "many values, written with a decimal point",
                      first->width, first->line, row->width, row->line);
    return GENNC_OK;
}

static void on_cell(void *text, size_t length, void *context) {
    (void)length;
    csv_reader *reader = context;
    if (!reader->status) reader->status = take_cell(reader, text);
}

static void on_row(int terminator, void *context) {
    (void)terminator;
    csv_reader *reader = context;
    if (!reader->status) reader->status = end_row(reader);
    reader->row = (csv_row){0};
}

// With its ending, which may be LF, CRLF or CR.
static size_t line_length(const char *line) {
    const size_t length = strcspn(line, "\r\n");
    return length + (starts_with(line + length, "\r\n") ? 2 : line[length] != '\0');
}

// Judged by the last row, since titles and headings may hold any punctuation.
static char find_separator(const char *text) {
    const char *row = "";
    for (const char *line = text; *line; line += line_length(line)) {
        const char *start = line + strspn(line, " \t");
        if (!strchr("\r\n", *start) && !is_comment(start)) row = start;
    }
    size_t length = strcspn(row, "\r\n");
    while (length > 0 && strchr(" \t", row[length - 1]))
        length--;
    const char *tab = memchr(row, '\t', length);
    if (memchr(row, ';', length)) return ';';
    if (tab && tab[-1] != ',') return '\t';
    if (memchr(row, ',', length)) return ',';
    return memchr(row, ' ', length) ? ' ' : ',';
}

static gennc_status parse_lines(csv_reader *reader, struct csv_parser *parser, const char *text) {
    for (size_t length; *text && !reader->status; text += length) {
        length = line_length(text);
        reader->line++;
        if (csv_parse(parser, text, length, on_cell, on_row, reader) != length)
            return gennc_out_of_memory(reader->sim, length, "a line of CSV");
    }
    csv_fini(parser, on_cell, on_row, reader);
    GENNC_TRY(reader->status);
    return reader->count > 0 ? check_commas(reader) : REFUSE(reader, "it holds no numbers");
}

static gennc_status parse(gennc_sim *sim, const char *text, gennc_table *table) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    if (starts_with(text, byte_order_mark)) text += strlen(byte_order_mark);
    csv_reader reader = {.sim = sim,
                         .c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0),
                         .separator = find_separator(text)};
    if (!reader.c_locale) return gennc_fail_io(sim, "use", "the C locale");
    struct csv_parser parser;
    csv_init(&parser, CSV_APPEND_NULL);
    csv_set_delim(&parser, (unsigned char)reader.separator);
    const gennc_status status = parse_lines(&reader, &parser, text);
    csv_free(&parser);
    freelocale(reader.c_locale);
    table->values = table->storage = reader.values;
    GENNC_TRY(status);
    const size_t columns = reader.first.width, rows = reader.count / columns;
    table->info = gennc_squeeze(&(gennc_info){GENNC_DOUBLE, 2, {rows, columns}, reader.count});
    return GENNC_OK;
}

gennc_status gennc_read_csv(gennc_sim *sim, const gennc_source *source, gennc_table *table) {
    FILE *file = fopen(source->path, "rbe");
    if (!file) return gennc_fail(sim, GENNC_ERROR_IO, "%s", strerror(errno));
    char *text = NULL;
    size_t capacity = 0;
    // Text has no null character, so this reads all of it.
    const ssize_t length = getdelim(&text, &capacity, '\0', file);
    gennc_status status;
    if (length > 0 && starts_with(text, GENNC_ZIP_MAGIC))
        status = gennc_refuse_zip(sim);
    else if (length > 0 && text[length - 1] == '\0')
        status = gennc_fail(sim, GENNC_ERROR_ARGUMENT,
                            "it is not UTF-8 text; save it as \"CSV UTF-8\", or as a .npy file");
    else if (!feof(file))
        status = gennc_fail(sim, GENNC_ERROR_IO, "%s", strerror(errno));
    else
        status = parse(sim, length > 0 ? text : "", table);
    free(text);
    fclose(file);
    return status;
}
