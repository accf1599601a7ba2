// Converts between the types of the API, refusing any value whose meaning would change.
#include "values.h"

#include <math.h>
#include <string.h>

#define INTEGER_TYPES(X)                                                                           \
    X(GENNC_BOOL, bool, "bool", 0, 1)                                                              \
    X(GENNC_INT8, int8_t, "int8_t", INT8_MIN, INT8_MAX)                                            \
    X(GENNC_UINT8, uint8_t, "uint8_t", 0, UINT8_MAX)                                               \
    X(GENNC_INT16, int16_t, "int16_t", INT16_MIN, INT16_MAX)                                       \
    X(GENNC_UINT16, uint16_t, "uint16_t", 0, UINT16_MAX)                                           \
    X(GENNC_INT32, int32_t, "int32_t", INT32_MIN, INT32_MAX)                                       \
    X(GENNC_UINT32, uint32_t, "uint32_t", 0, UINT32_MAX)                                           \
    X(GENNC_INT64, int64_t, "int64_t", INT64_MIN, INT64_MAX)                                       \
    X(GENNC_UINT64, uint64_t, "uint64_t", 0, UINT64_MAX)
#define REAL_TYPES(X)                                                                              \
    X(GENNC_FLOAT, float, "float", , )                                                             \
    X(GENNC_DOUBLE, double, "double", , )

static const struct {
    const char *name;
    size_t bytes;
} types[] = {
#define DESCRIBE(tag, T, name, ...) [tag] = {name, sizeof(T)},
    INTEGER_TYPES(DESCRIBE) REAL_TYPES(DESCRIBE)};

size_t gennc_type_bytes(gennc_type type) {
    return types[type].bytes;
}

gennc_status gennc_check_type(gennc_sim *sim, gennc_type type) {
    if ((size_t)type < sizeof types / sizeof *types) return GENNC_OK;
    return gennc_fail(sim, GENNC_ERROR_ARGUMENT, "%d is not a gennc_type", (int)type);
}

void gennc_add_axis(gennc_info *info, size_t length) {
    info->shape[info->rank++] = length;
    info->count *= length;
}

static inline long double load(gennc_type type, const void *values, uint64_t index) {
#define LOAD(tag, T, ...)                                                                          \
    case tag: return ((const T *)values)[index];
    switch (type) {
        INTEGER_TYPES(LOAD)
        REAL_TYPES(LOAD)
    }
    __builtin_unreachable();
}

// Whether `value` fits: exactly in an integer type, up to rounding in a real one.
static inline bool store(gennc_type type, void *values, uint64_t index, long double value) {
#define STORE_INTEGER(tag, T, name, least, greatest)                                               \
    case tag:                                                                                      \
        return value >= least && value <= greatest && (((T *)values)[index] = (T)value) == value;
#define STORE_REAL(tag, T, ...)                                                                    \
    case tag: return isfinite(((T *)values)[index] = (T)value) || !isfinite(value);
    switch (type) {
        INTEGER_TYPES(STORE_INTEGER)
        REAL_TYPES(STORE_REAL)
    }
    __builtin_unreachable();
}

long double gennc_as_long_double(gennc_type type, const void *values, uint64_t index) {
    return load(type, values, index);
}

double gennc_as_double(gennc_type type, const void *values, uint64_t index) {
    return (double)load(type, values, index);
}

gennc_status gennc_convert(gennc_sim *sim, gennc_array from, size_t first, gennc_type type,
                           void *to) {
    if (from.type == type && from.count > 0) {
        memcpy(to, from.values, from.count * types[type].bytes);
        return GENNC_OK;
    }
    for (size_t i = 0; i < from.count; i++)
        if (!store(type, to, i, load(from.type, from.values, i)))
            return gennc_fail(sim, GENNC_ERROR_ARGUMENT,
                              "the value %s at index %zu of `%s` does not fit in %s",
                              gennc_format(from.type, from.values, i).text, first + i, from.name,
                              types[type].name);
    return GENNC_OK;
}
