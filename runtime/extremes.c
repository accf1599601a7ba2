// The least and the greatest of an array's values.
#include <gennc/backend.h>

#include <math.h>

static void widen(double value, double *least, double *greatest) {
    if (isnan(*least)) return;
    if (!(value >= *least)) *least = value;
    if (!(value <= *greatest)) *greatest = value;
}

// Takes the whole blocks of an array in a form that compilers vectorise, and returns their length.
#define WIDEN_BY_BLOCKS(T)                                                                         \
    static uint64_t widen_by_##T##s(const T *values, uint64_t count, double *least,                \
                                    double *greatest) {                                            \
        enum { BLOCK = 64 / sizeof(T) };                                                           \
        if (count < BLOCK) return 0;                                                               \
        T low[BLOCK], high[BLOCK], nan_or_0[BLOCK] = {0};                                          \
        for (size_t i = 0; i < BLOCK; i++)                                                         \
            low[i] = high[i] = values[i];                                                          \
        for (const T *block = values; block + BLOCK <= values + count; block += BLOCK)             \
            for (size_t i = 0; i < BLOCK; i++) {                                                   \
                low[i] = block[i] < low[i] ? block[i] : low[i];                                    \
                high[i] = block[i] > high[i] ? block[i] : high[i];                                 \
                nan_or_0[i] = block[i] != block[i] ? block[i] : nan_or_0[i];                       \
            }                                                                                      \
        for (size_t i = 0; i < BLOCK; i++) {                                                       \
            widen(low[i] + nan_or_0[i], least, greatest);                                          \
            widen(high[i], least, greatest);                                                       \
        }                                                                                          \
        return count / BLOCK * BLOCK;                                                              \
    }
WIDEN_BY_BLOCKS(float)
WIDEN_BY_BLOCKS(double)

void gennc_find_extremes_of(gennc_type type, const void *values, uint64_t count, double *least,
                            double *greatest) {
    *least = INFINITY;
    *greatest = -INFINITY;
    const uint64_t done = type == GENNC_FLOAT    ? widen_by_floats(values, count, least, greatest)
                          : type == GENNC_DOUBLE ? widen_by_doubles(values, count, least, greatest)
                                                 : 0;
    for (uint64_t i = done; i < count; i++)
        widen(gennc_as_double(type, values, i), least, greatest);
}
