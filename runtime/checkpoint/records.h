// A checkpoint as a file of named records. docs/checkpoints.md defines the format.
#ifndef GENNC_CHECKPOINT_RECORDS_H
#define GENNC_CHECKPOINT_RECORDS_H

#include <gennc/backend.h>

// These numbers, and those of gennc_type, are part of the format.
typedef enum {
    GENNC_RECORD_DESCRIPTION = 1,
    GENNC_RECORD_COUNTER = 2,
    GENNC_RECORD_UPDATES = 3,
    GENNC_RECORD_WIRING = 4,
    GENNC_RECORD_DIGEST = 5,
    GENNC_RECORD_VALUES = 6,
    GENNC_RECORD_PAST = 7,
    GENNC_RECORD_INPUT = 8,
    GENNC_RECORD_FIRED = 9,
    GENNC_RECORD_DUE = 10,
    GENNC_RECORD_ARRIVED = 11,
    GENNC_RECORD_FORESEEN = 12,
    GENNC_RECORD_PLACE = 13,
    GENNC_RECORD_LOCAL = 14,
    GENNC_RECORD_FILES = 15,
    GENNC_RECORD_RECORDING = 16,
} gennc_record_kind;

typedef struct {
    gennc_record_kind kind;
    const char *name;
    gennc_type type;
    uint64_t count;
    const void *values;
    uint32_t list, ticks;
    bool is_taken; // by the model that reads it
} gennc_record;

// After a failure it writes no more, and gennc_end_records says so.
typedef struct {
    gennc_sim *sim;
    int file, failure; // an errno
    uint64_t written, checksum;
    size_t held;
    uint64_t words[1 << 15];
} gennc_writer;

void gennc_begin_records(gennc_writer *writer, gennc_sim *sim, int file);
// Without `values`, those must follow through gennc_write_values.
void gennc_write_record(gennc_writer *writer, gennc_record record);
void gennc_write_values(gennc_writer *writer, const void *values, size_t bytes);
void gennc_write_number(gennc_writer *writer, gennc_record_kind kind, const char *name,
                        uint64_t number);
// NULL stands for no text.
void gennc_write_text(gennc_writer *writer, gennc_record_kind kind, const char *name,
                      const char *text);
// False, with errno set, if anything could not be written.
bool gennc_end_records(gennc_writer *writer);
bool gennc_starts_as_checkpoint(int file);

// Its records point into the file, which is mapped.
typedef struct gennc_reader {
    gennc_sim *sim;
    char *path;
    void *bytes;
    size_t size;
    gennc_record *records; // sorted by kind, name, list and ticks
    size_t count;
} gennc_reader;

// Checks all that can be checked without a model.
gennc_status gennc_open_records(gennc_reader *reader);
void gennc_close_records(gennc_reader *reader);

typedef struct {
    const gennc_record *begin, *end;
} gennc_records;

// Those of that kind and name, or of any name if it is NULL.
gennc_records gennc_take_records(gennc_reader *reader, gennc_record_kind kind, const char *name);
// NULL if there is none.
const gennc_record *gennc_take_record(gennc_reader *reader, gennc_record_kind kind,
                                      const char *name);
// These refuse a record that is missing, or that has another type or count.
gennc_status gennc_check_record(gennc_reader *reader, const gennc_record *record, const char *name,
                                gennc_type type, uint64_t count);
gennc_status gennc_take_number(gennc_reader *reader, gennc_record_kind kind, const char *name,
                               uint64_t *number);
gennc_status gennc_take_text(gennc_reader *reader, gennc_record_kind kind, const char *name,
                             const char **text);
gennc_status gennc_check_all_taken(gennc_reader *reader);

// "cannot resume from PATH: " and the cause.
gennc_status gennc_refuse(const gennc_reader *reader, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
gennc_status gennc_refuse_record(const gennc_reader *reader, const char *name);

#endif
