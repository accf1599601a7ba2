// Reads .npy files of plain numbers, and makes the headers of those that gennc writes.
#include "npy.h"
#include "core.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "values are written as they lie");

#define MAGIC "\x93NUMPY"
enum { MAGIC_BYTES = sizeof MAGIC - 1 };

static const char type_codes[][3] = {
    [GENNC_BOOL] = "b1",   [GENNC_INT8] = "i1",  [GENNC_UINT8] = "u1",  [GENNC_INT16] = "i2",
    [GENNC_UINT16] = "u2", [GENNC_INT32] = "i4", [GENNC_UINT32] = "u4", [GENNC_INT64] = "i8",
    [GENNC_UINT64] = "u8", [GENNC_FLOAT] = "f4", [GENNC_DOUBLE] = "f8"};

static gennc_npy_header make_header(const char *descr, const gennc_info *info) {
    enum { PREFIX = MAGIC_BYTES + 4, LENGTH = sizeof(gennc_npy_header) - PREFIX };
    gennc_npy_header header = {MAGIC "\1\0"};
    memcpy(header.bytes + MAGIC_BYTES + 2, &(uint16_t){LENGTH}, 2);
    char *text = header.bytes + PREFIX;
    const int used = snprintf(text, LENGTH, "{'descr': %s, 'fortran_order': False, 'shape': %s, }",
                              descr, gennc_format_shape(info).text);
    memset(text + used, ' ', (size_t)(LENGTH - used));
    text[LENGTH - 1] = '\n';
    return header;
}

gennc_npy_header gennc_npy_array_header(const gennc_info *info) {
    const char *code = type_codes[info->type];
    const char descr[] = {'\'', code[1] == '1' ? '|' : '<', code[0], code[1], '\'', '\0'};
    return make_header(descr, info);
}

gennc_npy_header gennc_npy_spikes_header(size_t count) {
    return make_header("[('time', '<f8'), ('batch', '<u4'), ('neuron', '<u4')]",
                       &(gennc_info){.rank = 1, .shape = {count}});
}

typedef struct {
    gennc_sim *sim;
    FILE *file;
    uint64_t bytes_left;
    gennc_table *table;
    size_t item_bytes; // in the file
    bool big_endian, half, fortran_order;
} npy_reader;

#define REFUSE(reader, ...) gennc_fail((reader)->sim, GENNC_ERROR_ARGUMENT, __VA_ARGS__)

static gennc_status refuse_header(npy_reader *reader) {
    return REFUSE(reader, "its header is damaged");
}

static bool take(npy_reader *reader, void *bytes, size_t count) {
    if (count > reader->bytes_left) return false;
    reader->bytes_left -= count;
    return fread(bytes, 1, count, reader->file) == count;
}

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " \t\r\n");
}

// What follows `'key':` in the header's dictionary, or "".
static const char *value_of(const char *header, const char *key) {
    const char *found = strstr(header, key);
    const char *colon = found ? strchr(found, ':') : NULL;
    return colon ? skip_spaces(colon + 1) : "";
}

static gennc_status parse_type(npy_reader *reader, const char *text) {
    if (*text == '[')
        return REFUSE(reader, "it holds records with named fields; save one field alone");
    if (*text != '\'' && *text != '"') return refuse_header(reader);
    const char *descr = text + 1, *code = descr + strspn(descr, "<>|=");
    const size_t length = strcspn(code, "'\"");
    reader->big_endian = *descr == '>';
    reader->half = strncmp(code, "f2", 2) == 0;
    const char *wanted = reader->half ? type_codes[GENNC_FLOAT] : code;
    for (size_t type = 0; length == 2 && type < sizeof type_codes / sizeof *type_codes; type++) {
        if (strncmp(wanted, type_codes[type], 2) != 0) continue;
        reader->table->info.type = (gennc_type)type;
        reader->item_bytes = (size_t)(code[1] - '0');
        return GENNC_OK;
    }
    return REFUSE(reader,
                  "its dtype '%.*s' is not a boolean, an integer or a real of up to 64 bits; "
                  "convert it with astype()",
                  (int)(code + length - descr), descr);
}

static gennc_status parse_shape(npy_reader *reader, const char *text) {
    gennc_info *info = &reader->table->info;
    if (*text != '(') return refuse_header(reader);
    for (text = skip_spaces(text + 1); *text != ')';) {
        if (!isdigit((unsigned char)*text)) return refuse_header(reader);
        if (info->rank == GENNC_MAX_RANK)
            return REFUSE(reader, "it has more than %d axes", GENNC_MAX_RANK);
        char *end;
        const size_t length = strtoull(text, &end, 10);
        size_t count;
        if (__builtin_mul_overflow(info->count, length, &count)) return refuse_header(reader);
        gennc_add_axis(info, length);
        text = end + strspn(end, "L, "); // Python 2 wrote 3L
    }
    return GENNC_OK;
}

static gennc_status parse_header(npy_reader *reader, const char *header) {
    GENNC_TRY(parse_type(reader, value_of(header, "descr")));
    const char *order = value_of(header, "fortran_order");
    reader->fortran_order = strncmp(order, "True", 4) == 0;
    if (!reader->fortran_order && strncmp(order, "False", 5) != 0) return refuse_header(reader);
    return parse_shape(reader, value_of(header, "shape"));
}

static gennc_status read_header(npy_reader *reader) {
    unsigned char start[MAGIC_BYTES + 2] = {0};
    const bool has_start = take(reader, start, sizeof start);
    if (memcmp(start, GENNC_ZIP_MAGIC, sizeof GENNC_ZIP_MAGIC - 1) == 0)
        return gennc_refuse_zip(reader->sim);
    if (!has_start || memcmp(start, MAGIC, MAGIC_BYTES) != 0)
        return REFUSE(reader, "it is not a .npy file; write it with numpy.save()");
    const int version = start[MAGIC_BYTES];
    if (version < 1 || version > 3)
        return REFUSE(reader, "its format is version %d, and only 1 to 3 are known", version);
    uint32_t length = 0;
    if (!take(reader, &length, version == 1 ? 2 : 4) || length > reader->bytes_left)
        return REFUSE(reader, "it is truncated within its header");
    char *header = gennc_allocate(reader->sim, (uint64_t)length + 1, 1, "a .npy header");
    if (!header) return GENNC_ERROR_MEMORY;
    const gennc_status status =
        take(reader, header, length) ? parse_header(reader, header) : refuse_header(reader);
    free(header);
    return status;
}

static void swap_bytes(unsigned char *items, size_t count, size_t size) {
    for (unsigned char *item = items; item < items + count * size; item += size) {
        for (size_t i = 0; i < size / 2; i++) {
            const unsigned char first = item[i];
            item[i] = item[size - 1 - i];
            item[size - 1 - i] = first;
        }
    }
}

static float half_to_float(uint16_t half) {
    const int exponent = half >> 10 & 31, fraction = half & 1023;
    const float magnitude = exponent == 31  ? (fraction ? NAN : INFINITY)
                            : exponent == 0 ? ldexpf((float)fraction, -24)
                                            : ldexpf((float)(1024 + fraction), exponent - 25);
    return half >> 15 ? -magnitude : magnitude;
}

// Turns the file's items into values of the table's type, in place.
static void decode(const npy_reader *reader, unsigned char *items) {
    const gennc_info *info = &reader->table->info;
    if (reader->big_endian) swap_bytes(items, info->count, reader->item_bytes);
    if (info->type == GENNC_BOOL)
        for (size_t i = 0; i < info->count; i++)
            items[i] = items[i] != 0;
    if (reader->half)
        for (size_t i = info->count; i-- > 0;)
            ((float *)items)[i] = half_to_float((uint16_t)(items[2 * i] | items[2 * i + 1] << 8));
}

static gennc_status make_row_major(gennc_sim *sim, gennc_table *table) {
    const gennc_info *info = &table->info;
    const size_t size = gennc_type_bytes(info->type);
    char *ordered = gennc_allocate(sim, info->count, size, "a file's values");
    if (!ordered) return GENNC_ERROR_MEMORY;
    for (size_t from = 0; from < info->count; from++) {
        size_t to = 0, rest = from;
        for (unsigned axis = 0; axis < info->rank; axis++) {
            to = to * info->shape[axis] + rest % info->shape[axis];
            rest /= info->shape[axis];
        }
        memcpy(ordered + to * size, (const char *)table->values + from * size, size);
    }
    free(table->storage);
    table->values = table->storage = ordered;
    return GENNC_OK;
}

static gennc_status read_values(npy_reader *reader) {
    assert(reader->item_bytes > 0);
    gennc_table *table = reader->table;
    const size_t count = table->info.count, present = reader->bytes_left / reader->item_bytes;
    if (present != count)
        return REFUSE(reader, "it is %s: the shape %s needs %zu values, and it has %zu",
                      present < count ? "truncated" : "too long",
                      gennc_format_shape(&table->info).text, count, present);
    table->values = table->storage =
        gennc_allocate(reader->sim, count, gennc_type_bytes(table->info.type), "a file's values");
    if (!table->storage) return GENNC_ERROR_MEMORY;
    if (!take(reader, table->storage, count * reader->item_bytes))
        return gennc_fail(reader->sim, GENNC_ERROR_IO, "it could not be read to its end");
    decode(reader, table->storage);
    return reader->fortran_order ? make_row_major(reader->sim, table) : GENNC_OK;
}

static gennc_status read_file(npy_reader *reader) {
    struct stat facts;
    if (fstat(fileno(reader->file), &facts) != 0 || !S_ISREG(facts.st_mode))
        return REFUSE(reader, "it is not a regular file");
    reader->bytes_left = (uint64_t)facts.st_size;
    GENNC_TRY(read_header(reader));
    return read_values(reader);
}

gennc_status gennc_read_npy(gennc_sim *sim, const gennc_source *source, gennc_table *table) {
    npy_reader reader = {.sim = sim, .file = fopen(source->path, "rbe"), .table = table};
    if (!reader.file) return gennc_fail(sim, GENNC_ERROR_IO, "%s", strerror(errno));
    const gennc_status status = read_file(&reader);
    fclose(reader.file);
    return status;
}
