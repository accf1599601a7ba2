// Reads a list or a file through the reader that suits it.
#include "table.h"
#include "npy.h"

#include <string.h>
#include <strings.h>

static bool names_npy(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ".npy") == 0;
}

gennc_status gennc_read_table(gennc_sim *sim, const gennc_source *source, const char *name,
                              gennc_type list_type, gennc_table *table) {
    *table = (gennc_table){.info = {.type = list_type, .count = 1}};
    if (source->origin == GENNC_FROM_LIST) {
        gennc_add_axis(&table->info, source->count);
        table->values = source->values;
        return GENNC_OK;
    }
    gennc_table_reader *read = sim->model->read_csv;
    if (!read || names_npy(source->path)) read = gennc_read_npy;
    return gennc_blame_source(sim, read(sim, source, table), source, name);
}

gennc_status gennc_blame_source(gennc_sim *sim, gennc_status status, const gennc_source *source,
                                const char *name) {
    if (status != GENNC_ERROR_ARGUMENT && status != GENNC_ERROR_IO) return status;
    return gennc_fail_at(sim, source->site, "cannot load `%s` from %s: %s", name,
                         source->origin == GENNC_FROM_FILE ? source->path : "this list",
                         gennc_error(sim));
}

gennc_status gennc_refuse_zip(gennc_sim *sim) {
    return gennc_fail(sim, GENNC_ERROR_ARGUMENT,
                      "it is an archive, such as .npz or .xlsx; save one array with numpy.save(), "
                      "or one sheet as CSV");
}

gennc_info gennc_squeeze(const gennc_info *info) {
    gennc_info squeezed = {.type = info->type, .count = 1};
    for (unsigned axis = 0; axis < info->rank; axis++)
        if (info->shape[axis] != 1) gennc_add_axis(&squeezed, info->shape[axis]);
    return squeezed;
}
