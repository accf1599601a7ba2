// Takes checkpoints, and brings a simulation that is being built to the state of one.
#include "parts.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char checkpoint_name[] = GENNC_CHECKPOINT_FILE;

static void save_counters(gennc_writer *writer) {
    const gennc_sim *sim = writer->sim;
    gennc_write_number(writer, GENNC_RECORD_COUNTER, "seed", sim->seed);
    gennc_write_number(writer, GENNC_RECORD_COUNTER, "step", sim->step);
    gennc_write_number(writer, GENNC_RECORD_COUNTER, "tick", sim->tick);
    for (uint32_t i = 0; i < sim->model->update_group_count; i++)
        if (!sim->model->update_groups[i].hidden)
            gennc_write_number(writer, GENNC_RECORD_UPDATES, sim->model->update_groups[i].name,
                               sim->update_ticks[i]);
}

static gennc_status save_parts(gennc_writer *writer) {
    gennc_save_description(writer);
    save_counters(writer);
    GENNC_TRY(gennc_save_digests(writer));
    GENNC_TRY(gennc_save_variables(writer));
    GENNC_TRY(gennc_save_in_flight(writer));
    GENNC_TRY(gennc_save_place(writer));
    return gennc_save_recordings(writer);
}

// Where a checkpoint goes. It is written under the name `partial`.
typedef struct {
    int folder;
    const char *folder_path, *name, *partial;
} destination;

static gennc_status fail_to_write(gennc_sim *sim, const destination *to) {
    return gennc_fail(sim, GENNC_ERROR_IO, "cannot write %s/%s: %s", to->folder_path, to->name,
                      strerror(errno));
}

static gennc_status fill_file(gennc_sim *sim, const destination *to, int file) {
    gennc_writer *writer = gennc_allocate(sim, 1, sizeof *writer, "a checkpoint");
    if (!writer) return GENNC_ERROR_MEMORY;
    gennc_begin_records(writer, sim, file);
    gennc_status status = save_parts(writer);
    if (!status && to && !(gennc_end_records(writer) && gennc_sync(file)))
        status = fail_to_write(sim, to);
    free(writer);
    return status;
}

// Whatever happens, even to the power, the name has the earlier checkpoint or this one.
static gennc_status write_checkpoint(gennc_sim *sim, const destination *to) {
    const int file = openat(to->folder, to->partial,
                            O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (file < 0) return fail_to_write(sim, to);
    gennc_status status = fill_file(sim, to, file);
    if (close(file) != 0 && !status) status = fail_to_write(sim, to);
    if (!status &&
        !(renameat(to->folder, to->partial, to->folder, to->name) == 0 && gennc_sync(to->folder)))
        status = fail_to_write(sim, to);
    if (status) unlinkat(to->folder, to->partial, 0);
    return status;
}

static gennc_status write_to_results(gennc_sim *sim) {
    gennc_results *results = &sim->core->results;
    if (!results->path)
        return gennc_fail(sim, GENNC_ERROR_ARGUMENT,
                          "a checkpoint needs a path, since the simulation has no results folder");
    if (!results->has_checkpoint) GENNC_TRY(gennc_claim_file(sim, checkpoint_name));
    results->has_checkpoint = true;
    return write_checkpoint(
        sim, &(destination){results->folder, results->path, checkpoint_name, GENNC_PARTIAL_FILE});
}

static bool holds_something_else(const char *path) {
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return errno == EACCES && access(path, F_OK) == 0;
    const bool is_checkpoint = gennc_starts_as_checkpoint(file);
    close(file);
    return !is_checkpoint;
}

static gennc_status write_to_path(gennc_sim *sim, const char *path) {
    if (holds_something_else(path))
        return gennc_fail(sim, GENNC_ERROR_IO,
                          "%s exists and is not a checkpoint; move it, or choose another name",
                          path);
    char partial[sizeof GENNC_PARTIAL_FILE + 16];
    snprintf(partial, sizeof partial, GENNC_PARTIAL_FILE "-%d", gettid());
    destination to = {.folder_path = dirname(strdupa(path)), basename(strdupa(path)), partial};
    to.folder = open(to.folder_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (to.folder < 0) return fail_to_write(sim, &to);
    const gennc_status status = write_checkpoint(sim, &to);
    close(to.folder);
    return status;
}

static gennc_status checkpoint(gennc_sim *sim, const char *path) {
    // This fails after a fault, whose state must not take the place of a sound one.
    GENNC_TRY(gennc_flush(sim));
    // The other ranks bring their parts, and write nothing.
    if (!gennc_is_first_rank(sim)) return fill_file(sim, NULL, -1);
    GENNC_TRY(path ? write_to_path(sim, path) : write_to_results(sim));
    return gennc_write_run_record(sim);
}

gennc_status gennc_checkpoint(gennc_sim *sim, const char *path) {
    return GENNC_TOGETHER(sim, checkpoint(sim, path));
}

static gennc_status find_path(gennc_reader *reader, const gennc_options *options) {
    const gennc_results *results = &reader->sim->core->results;
    if (!options->checkpoint && faccessat(results->folder, checkpoint_name, F_OK, 0) != 0 &&
        errno == ENOENT)
        return gennc_fail(reader->sim, GENNC_ERROR_ARGUMENT,
                          "the run in %s left no checkpoint; start it again with --overwrite",
                          results->path);
    const int length = options->checkpoint
                           ? asprintf(&reader->path, "%s", options->checkpoint)
                           : asprintf(&reader->path, "%s/%s", results->path, checkpoint_name);
    if (length >= 0) return GENNC_OK;
    reader->path = NULL;
    return gennc_out_of_memory(reader->sim, sizeof checkpoint_name, "a path");
}

static gennc_status take_seed(gennc_reader *reader, const gennc_options *options) {
    gennc_sim *sim = reader->sim;
    GENNC_TRY(gennc_take_number(reader, GENNC_RECORD_COUNTER, "seed", &sim->seed));
    if (!options->has_seed || options->seed == sim->seed) return GENNC_OK;
    return gennc_refuse(reader, "the seed is %" PRIu64 " here, but %" PRIu64 " in the checkpoint",
                        options->seed, sim->seed);
}

gennc_status gennc_begin_restoring(gennc_sim *sim, const gennc_options *options) {
    if (!options->checkpoint && !options->resume) return GENNC_OK;
    const gennc_model *model = sim->model;
    gennc_reader *reader = sim->core->reader = gennc_allocate(sim, 1, sizeof *reader, "records");
    if (!reader) return GENNC_ERROR_MEMORY;
    reader->sim = sim;
    GENNC_TRY(find_path(reader, options));
    GENNC_TRY(gennc_open_records(reader));
    GENNC_TRY(gennc_compare_description(reader, "network", model->description.network));
    GENNC_TRY(gennc_restore_place(reader));
    if (options->resume || sim->core->place.resumes)
        GENNC_TRY(gennc_compare_description(reader, "run block", model->description.run_block));
    if (options->resume)
        GENNC_TRY(gennc_compare_description(reader, "recordings", model->description.recordings));
    return take_seed(reader, options);
}

gennc_status gennc_restore_network(gennc_sim *sim) {
    gennc_reader *reader = sim->core->reader;
    if (!reader) return GENNC_OK;
    GENNC_TRY(gennc_compare_digests(reader));
    return gennc_restore_variables(reader);
}

static gennc_status take_counter(gennc_reader *reader, gennc_record_kind kind, const char *name,
                                 uint64_t *counter) {
    GENNC_TRY(gennc_take_number(reader, kind, name, counter));
    return *counter <= INT64_MAX ? GENNC_OK : gennc_refuse_record(reader, name);
}

static gennc_status restore_counters(gennc_reader *reader) {
    gennc_sim *sim = reader->sim;
    GENNC_TRY(take_counter(reader, GENNC_RECORD_COUNTER, "step", &sim->step));
    GENNC_TRY(take_counter(reader, GENNC_RECORD_COUNTER, "tick", &sim->tick));
    for (uint32_t i = 0; i < sim->model->update_group_count; i++)
        if (!sim->model->update_groups[i].hidden)
            GENNC_TRY(take_counter(reader, GENNC_RECORD_UPDATES, sim->model->update_groups[i].name,
                                   &sim->update_ticks[i]));
    return GENNC_OK;
}

gennc_status gennc_finish_restoring(gennc_sim *sim) {
    gennc_reader *reader = sim->core->reader;
    if (!reader) return GENNC_OK;
    GENNC_TRY(restore_counters(reader));
    GENNC_TRY(gennc_restore_histories(reader));
    GENNC_TRY(gennc_restore_in_flight(reader));
    sim->core->run.first_tick = sim->tick;
    gennc_skip_samples(sim);
    // These matter only to a run that goes on in its own folder.
    gennc_take_records(reader, GENNC_RECORD_DESCRIPTION, NULL);
    gennc_take_records(reader, GENNC_RECORD_FILES, NULL);
    gennc_take_records(reader, GENNC_RECORD_RECORDING, NULL);
    GENNC_TRY(gennc_check_all_taken(reader));
    return sim->core->results.continues ? gennc_continue_recordings(reader) : GENNC_OK;
}

void gennc_close_checkpoint(gennc_sim *sim) {
    if (sim->core->reader) gennc_close_records(sim->core->reader);
    free(sim->core->reader);
    sim->core->reader = NULL;
}
