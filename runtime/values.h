// Numbers of any gennc_type: their shapes, conversions and digits.
#ifndef GENNC_VALUES_H
#define GENNC_VALUES_H

#include <gennc/backend.h>

// Short text, returned by value so that it can stand in a call of printf.
typedef struct {
    char text[32];
} gennc_digits;

typedef struct {
    char text[GENNC_MAX_RANK * 22 + 3];
} gennc_shape_text;

// The fewest digits that read back as values[index], in any locale.
gennc_digits gennc_format(gennc_type type, const void *values, uint64_t index);
gennc_digits gennc_format_double(double value);
// As Python writes a tuple: "(2, 3)", "(4,)" or "()".
gennc_shape_text gennc_format_shape(const gennc_info *info);

void gennc_add_axis(gennc_info *info, size_t length);

// Exact for every type.
long double gennc_as_long_double(gennc_type type, const void *values, uint64_t index);

// Converts `from`, which is part of `from.name` from index `first` on, or names a value that does
// not fit.
gennc_status gennc_convert(gennc_sim *sim, gennc_array from, size_t first, gennc_type type,
                           void *to);
gennc_status gennc_check_type(gennc_sim *sim, gennc_type type);

#endif
