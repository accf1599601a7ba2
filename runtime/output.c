// `print` and `save`.
#include "core.h"
#include "npy.h"

#include <stdlib.h>
#include <sys/param.h>

// A variable of the same name hides them.
static bool means_spikes(const gennc_sim *sim, const char *name) {
    return !gennc_find(&sim->core->variables, name) && gennc_names_spikes(sim, name);
}

static gennc_status read_whole(gennc_sim *sim, const char *name, gennc_table *table) {
    *table = (gennc_table){0};
    GENNC_TRY(gennc_describe(sim, name, &table->info));
    const gennc_info *info = &table->info;
    table->values = table->storage =
        gennc_allocate(sim, info->count, gennc_type_bytes(info->type), name);
    if (!table->storage) return GENNC_ERROR_MEMORY;
    return gennc_get(sim, name, info->type, table->storage, info->count);
}

static void print_value(FILE *stream, gennc_type type, const void *values, size_t index) {
    fputs_unlocked(gennc_format(type, values, index).text, stream);
}

// Prints the item that has this flat index among those of the axes before `axis`.
static void print_nested(FILE *stream, const gennc_table *table, unsigned axis, size_t index) {
    const gennc_info *info = &table->info;
    if (axis == info->rank) {
        print_value(stream, info->type, table->values, index);
        return;
    }
    fputc_unlocked('[', stream);
    for (size_t i = 0; i < info->shape[axis]; i++) {
        if (i > 0) fputs_unlocked(", ", stream);
        print_nested(stream, table, axis + 1, index * info->shape[axis] + i);
    }
    fputc_unlocked(']', stream);
}

static gennc_status print_variable(gennc_sim *sim, const char *name, FILE *stream) {
    gennc_table table;
    const gennc_status status = read_whole(sim, name, &table);
    if (!status) {
        flockfile(stream);
        fprintf(stream, "%s = ", name);
        print_nested(stream, &table, 0, 0);
        funlockfile(stream);
    }
    free(table.storage);
    return status;
}

static void print_spike(FILE *stream, const gennc_spike *spike, bool batched) {
    fputc_unlocked('[', stream);
    print_value(stream, GENNC_DOUBLE, &spike->time, 0);
    if (batched) {
        fputs_unlocked(", ", stream);
        print_value(stream, GENNC_UINT32, &spike->batch, 0);
    }
    fputs_unlocked(", ", stream);
    print_value(stream, GENNC_UINT32, &spike->neuron, 0);
    fputc_unlocked(']', stream);
}

static gennc_status print_spikes(gennc_sim *sim, const char *name, FILE *stream) {
    enum { AT_ONCE = 1024 };
    size_t total;
    GENNC_TRY(gennc_spike_count(sim, name, &total));
    fprintf(stream, "%s = [", name);
    for (size_t first = 0; first < total; first += AT_ONCE) {
        gennc_spike spikes[AT_ONCE];
        const size_t count = MIN(AT_ONCE, total - first);
        GENNC_TRY(gennc_get_spikes(sim, name, spikes, first, count));
        flockfile(stream);
        for (size_t i = 0; i < count; i++) {
            if (first + i > 0) fputs_unlocked(", ", stream);
            print_spike(stream, &spikes[i], sim->model->batch_size > 1);
        }
        funlockfile(stream);
    }
    fputc(']', stream);
    return GENNC_OK;
}

static gennc_status print(gennc_sim *sim, const char *name, FILE *stream) {
    GENNC_TRY(gennc_check_built(sim));
    if (!gennc_is_first_rank(sim)) stream = sim->ranks->nowhere;
    GENNC_TRY((means_spikes(sim, name) ? print_spikes : print_variable)(sim, name, stream));
    fputc('\n', stream);
    return ferror(stream) ? gennc_fail_io(sim, "print", name) : GENNC_OK;
}

gennc_status gennc_print(gennc_sim *sim, const char *name, FILE *stream) {
    return GENNC_TOGETHER(sim, print(sim, name, stream));
}

static gennc_status write_variable(gennc_sim *sim, const char *name, const gennc_table *table) {
    gennc_entry *entry = gennc_find(&sim->core->variables, name);
    if (!entry->saved) GENNC_TRY(gennc_claim_result(sim, name));
    entry->saved = true;
    const gennc_npy_header header = gennc_npy_array_header(&table->info);
    const size_t size = table->info.count * gennc_type_bytes(table->info.type);
    return gennc_write_result(sim, name, (gennc_bytes){&header, sizeof header},
                              (gennc_bytes){table->values, size});
}

static gennc_status save(gennc_sim *sim, const char *name) {
    GENNC_TRY(gennc_check_built(sim));
    if (!sim->core->results.path)
        return gennc_fail(sim, GENNC_ERROR_ARGUMENT,
                          "cannot save `%s`: the simulation has no results folder; name one in "
                          "gennc_options.results",
                          name);
    if (means_spikes(sim, name)) return gennc_save_spikes(sim, name);
    gennc_table table;
    gennc_status status = read_whole(sim, name, &table);
    if (!status && gennc_is_first_rank(sim)) status = write_variable(sim, name, &table);
    free(table.storage);
    return status;
}

gennc_status gennc_save(gennc_sim *sim, const char *name) {
    return GENNC_TOGETHER(sim, save(sim, name));
}
