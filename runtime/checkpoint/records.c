// Writes records as a stream, and reads them from a file in which nothing is trusted.
#include "records.h"

#include "../core.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are written as they lie");

enum { FORMAT = 1, WORD = sizeof(uint64_t) };

typedef struct {
    char magic[WORD];
    uint64_t format;
} file_head;

static const file_head own_head = {{'G', 'E', 'N', 'N', 'C', 'K', 'P', 'T'}, FORMAT};

typedef struct {
    uint16_t kind, type;
    uint32_t name_bytes; // with its NUL
    uint32_t list, ticks;
    uint64_t count;
} record_head;

static void drain(gennc_writer *writer) {
    writer->checksum += gennc_digest_values(GENNC_UINT64, writer->words, writer->written / WORD,
                                            writer->held / WORD);
    if (!writer->failure &&
        !gennc_write_at(writer->file, (gennc_bytes){writer->words, writer->held}, writer->written))
        writer->failure = errno;
    writer->written += writer->held;
    writer->held = 0;
}

void gennc_write_values(gennc_writer *writer, const void *values, size_t bytes) {
    for (size_t done = 0, part; writer->file >= 0 && done < bytes; done += part) {
        part = MIN(bytes - done, sizeof writer->words - writer->held);
        memcpy((char *)writer->words + writer->held, (const char *)values + done, part);
        writer->held += part;
        if (writer->held == sizeof writer->words) drain(writer);
    }
}

static void fill_word(gennc_writer *writer) {
    gennc_write_values(writer, &(uint64_t){0}, -writer->held % WORD);
}

void gennc_begin_records(gennc_writer *writer, gennc_sim *sim, int file) {
    writer->sim = sim;
    writer->file = file;
    gennc_write_values(writer, &own_head, sizeof own_head);
}

void gennc_write_record(gennc_writer *writer, gennc_record record) {
    const record_head head = {record.kind, record.type,  (uint32_t)strlen(record.name) + 1,
                              record.list, record.ticks, record.count};
    fill_word(writer);
    gennc_write_values(writer, &head, sizeof head);
    gennc_write_values(writer, record.name, head.name_bytes);
    fill_word(writer);
    if (record.values)
        gennc_write_values(writer, record.values, record.count * gennc_type_bytes(record.type));
}

void gennc_write_number(gennc_writer *writer, gennc_record_kind kind, const char *name,
                        uint64_t number) {
    gennc_write_record(writer, (gennc_record){kind, name, GENNC_UINT64, 1, .values = &number});
}

void gennc_write_text(gennc_writer *writer, gennc_record_kind kind, const char *name,
                      const char *text) {
    if (!text) text = "";
    gennc_write_record(writer,
                       (gennc_record){kind, name, GENNC_UINT8, strlen(text) + 1, .values = text});
}

bool gennc_end_records(gennc_writer *writer) {
    fill_word(writer);
    drain(writer);
    errno = writer->failure;
    return !writer->failure &&
           gennc_write_at(writer->file, (gennc_bytes){&writer->checksum, WORD}, writer->written);
}

bool gennc_starts_as_checkpoint(int file) {
    char magic[WORD];
    return gennc_read_at(file, magic, WORD, 0) && memcmp(magic, own_head.magic, WORD) == 0;
}

gennc_status gennc_refuse(const gennc_reader *reader, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *cause;
    const int length = vasprintf(&cause, format, arguments);
    va_end(arguments);
    if (length < 0) return gennc_out_of_memory(reader->sim, strlen(format), "a message");
    gennc_fail(reader->sim, GENNC_ERROR_ARGUMENT, "cannot resume from %s: %s", reader->path, cause);
    free(cause);
    return GENNC_ERROR_ARGUMENT;
}

gennc_status gennc_refuse_record(const gennc_reader *reader, const char *name) {
    gennc_refuse(reader, "what it holds for `%s` does not fit this model", name);
    return GENNC_ERROR_ARGUMENT;
}

static gennc_status map_file(gennc_reader *reader, int file) {
    struct stat facts;
    if (fstat(file, &facts) != 0) return gennc_fail_io(reader->sim, "read", reader->path);
    if (!gennc_starts_as_checkpoint(file)) return gennc_refuse(reader, "it is not a checkpoint");
    void *bytes = mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes == MAP_FAILED) return gennc_fail_io(reader->sim, "read", reader->path);
    reader->bytes = bytes;
    reader->size = (size_t)facts.st_size;
    return GENNC_OK;
}

static gennc_status check_file(const gennc_reader *reader) {
    const uint64_t *words = reader->bytes, last = reader->size / WORD - 1;
    const file_head *head = reader->bytes;
    if (reader->size % WORD != 0 || reader->size < sizeof *head + WORD ||
        words[last] != gennc_digest_values(GENNC_UINT64, words, 0, last))
        return gennc_refuse(reader, "it is damaged or incomplete, since its checksum is wrong");
    if (head->format != FORMAT)
        return gennc_refuse(reader,
                            "it has format %" PRIu64 ", and this gennc reads only format %d",
                            head->format, FORMAT);
    return GENNC_OK;
}

// The bytes that are left to read; always whole words.
typedef struct {
    const char *next;
    size_t size;
} cursor;

static const void *advance(cursor *rest, uint64_t count, size_t bytes_each) {
    if (count > rest->size / bytes_each) return NULL;
    const size_t bytes = roundup(count * bytes_each, WORD);
    rest->size -= bytes;
    rest->next += bytes;
    return rest->next - bytes;
}

static bool is_string(const char *text, uint64_t bytes) {
    return text && bytes > 0 && strnlen(text, bytes) == bytes - 1;
}

static bool has_only_truths(const gennc_record *record) {
    for (uint64_t i = 0; i < record->count; i++)
        if (((const uint8_t *)record->values)[i] > 1) return false;
    return true;
}

static bool parse_record(cursor *rest, gennc_record *record) {
    const record_head *head = advance(rest, 1, sizeof *head);
    if (!head || head->type > GENNC_DOUBLE) return false;
    const char *name = advance(rest, head->name_bytes, 1);
    if (!is_string(name, head->name_bytes)) return false;
    const void *values = advance(rest, head->count, gennc_type_bytes(head->type));
    *record = (gennc_record){head->kind, name,       head->type,          head->count,
                             values,     head->list, .ticks = head->ticks};
    return values && (record->type != GENNC_BOOL || has_only_truths(record));
}

static int compare_numbers(uint32_t a, uint32_t b) {
    return (a > b) - (a < b);
}

static int compare_labels(const gennc_record *record, gennc_record_kind kind, const char *name) {
    return record->kind != kind || !name ? compare_numbers(record->kind, kind)
                                         : strcmp(record->name, name);
}

static int compare_records(const void *left, const void *right) {
    const gennc_record *a = left, *b = right;
    const int order = compare_labels(a, b->kind, b->name);
    return order                ? order
           : a->list != b->list ? compare_numbers(a->list, b->list)
                                : compare_numbers(a->ticks, b->ticks);
}

static gennc_status list_records(gennc_reader *reader) {
    const cursor body = {(const char *)reader->bytes + sizeof(file_head),
                         reader->size - sizeof(file_head) - WORD};
    for (cursor rest = body; rest.size > 0; reader->count++)
        if (!parse_record(&rest, &(gennc_record){0}))
            return gennc_refuse(reader, "its record %zu is malformed", reader->count);
    reader->records = gennc_allocate(reader->sim, reader->count, sizeof(gennc_record), "records");
    if (!reader->records) return GENNC_ERROR_MEMORY;
    cursor rest = body;
    for (size_t i = 0; i < reader->count; i++)
        parse_record(&rest, &reader->records[i]);
    qsort(reader->records, reader->count, sizeof(gennc_record), compare_records);
    for (size_t i = 1; i < reader->count; i++)
        if (compare_records(&reader->records[i - 1], &reader->records[i]) == 0)
            return gennc_refuse(reader, "it holds `%s` twice", reader->records[i].name);
    return GENNC_OK;
}

gennc_status gennc_open_records(gennc_reader *reader) {
    const int file = open(reader->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return gennc_fail_io(reader->sim, "read", reader->path);
    const gennc_status status = map_file(reader, file);
    close(file);
    GENNC_TRY(status);
    GENNC_TRY(check_file(reader));
    return list_records(reader);
}

void gennc_close_records(gennc_reader *reader) {
    if (reader->bytes) munmap(reader->bytes, reader->size);
    free(reader->records);
    free(reader->path);
}

static gennc_record *first_from(gennc_reader *reader, gennc_record_kind kind, const char *name) {
    size_t low = 0;
    for (size_t high = reader->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (compare_labels(&reader->records[middle], kind, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return reader->records + low;
}

gennc_records gennc_take_records(gennc_reader *reader, gennc_record_kind kind, const char *name) {
    gennc_record *const begin = first_from(reader, kind, name), *end = begin;
    for (; end < reader->records + reader->count && compare_labels(end, kind, name) == 0; end++)
        end->is_taken = true;
    return (gennc_records){begin, end};
}

const gennc_record *gennc_take_record(gennc_reader *reader, gennc_record_kind kind,
                                      const char *name) {
    const gennc_records found = gennc_take_records(reader, kind, name);
    return found.begin < found.end ? found.begin : NULL;
}

gennc_status gennc_check_record(gennc_reader *reader, const gennc_record *record, const char *name,
                                gennc_type type, uint64_t count) {
    if (!record) {
        gennc_refuse(reader, "it holds nothing for `%s`", name);
        return GENNC_ERROR_ARGUMENT;
    }
    return record->type == type && record->count == count ? GENNC_OK
                                                          : gennc_refuse_record(reader, name);
}

gennc_status gennc_take_number(gennc_reader *reader, gennc_record_kind kind, const char *name,
                               uint64_t *number) {
    const gennc_record *record = gennc_take_record(reader, kind, name);
    GENNC_TRY(gennc_check_record(reader, record, name, GENNC_UINT64, 1));
    *number = *(const uint64_t *)record->values;
    return GENNC_OK;
}

gennc_status gennc_take_text(gennc_reader *reader, gennc_record_kind kind, const char *name,
                             const char **text) {
    const gennc_record *record = gennc_take_record(reader, kind, name);
    GENNC_TRY(gennc_check_record(reader, record, name, GENNC_UINT8, record ? record->count : 0));
    *text = record->values;
    return is_string(*text, record->count) ? GENNC_OK : gennc_refuse_record(reader, name);
}

gennc_status gennc_check_all_taken(gennc_reader *reader) {
    for (size_t i = 0; i < reader->count; i++)
        if (!reader->records[i].is_taken)
            return gennc_refuse_record(reader, reader->records[i].name);
    return GENNC_OK;
}
