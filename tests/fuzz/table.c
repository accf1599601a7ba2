// Gives any bytes to READER, a reader of data files, and converts what it accepts to every type.
#include "core.h"
#include "npy.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

gennc_table_reader READER;

static void convert_to_each_type(gennc_sim *sim, const gennc_table *table) {
    const gennc_array values = {"x", table->info.type, table->values, table->info.count};
    for (gennc_type type = GENNC_BOOL; type <= GENNC_DOUBLE; type++) {
        void *converted = gennc_allocate(sim, values.count, gennc_type_bytes(type), values.name);
        gennc_convert(sim, values, 0, type, converted);
        free(converted);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const int file = memfd_create("input", 0);
    if (write(file, data, size) != (ssize_t)size) abort();
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);

    struct gennc_core core = {0};
    gennc_sim sim = {.core = &core};
    gennc_table table = {.info.count = 1};
    if (READER(&sim, &(gennc_source){.path = path}, &table) == GENNC_OK)
        convert_to_each_type(&sim, &table);
    else if (!core.error.text)
        abort();
    free(table.storage);
    free(core.error.text);
    close(file);
    return 0;
}
