// NumPy's .npy format.
#ifndef GENNC_NPY_H
#define GENNC_NPY_H

#include "table.h"

gennc_table_reader gennc_read_npy;

// Of one size for any shape, so that a growing file can have its header rewritten.
typedef struct {
    char bytes[320];
} gennc_npy_header;

gennc_npy_header gennc_npy_array_header(const gennc_info *info);
gennc_npy_header gennc_npy_spikes_header(size_t count);

#endif
