// Numbers with a shape, from a list in the model or a file.
#ifndef GENNC_TABLE_H
#define GENNC_TABLE_H

#include "values.h"

struct gennc_table {
    gennc_info info;
    const void *values; // in row-major order
    void *storage;      // for the caller to free, even if reading failed
};

// Reads the list or file that gives `name` its values. Errors point at the source's site.
gennc_status gennc_read_table(gennc_sim *sim, const gennc_source *source, const char *name,
                              gennc_type list_type, gennc_table *table);
// Restates bad values or an unreadable file as an error at the source. Passes on any other status.
gennc_status gennc_blame_source(gennc_sim *sim, gennc_status status, const gennc_source *source,
                                const char *name);
#define GENNC_ZIP_MAGIC "PK\3\4"
gennc_status gennc_refuse_zip(gennc_sim *sim);
// The shape less its axes of length one.
gennc_info gennc_squeeze(const gennc_info *info);

#endif
