// Notes how far a run's files have got, and cuts them back to that when the run is resumed.
#include "../npy.h"
#include "parts.h"

#include <stdlib.h>
#include <sys/param.h>

// A recording is known again by a digest of this much of its end.
enum { TAIL_BYTES = 4096 };

typedef struct {
    uint64_t items, tail;
} extent;

static uint32_t log_count(const gennc_model *model) {
    return model->recording_count + model->sampling_count;
}

// Spikes come first, and then samples.
static gennc_log_view view_log(const gennc_sim *sim, uint32_t index) {
    const uint32_t spike_logs = sim->model->recording_count;
    return index < spike_logs ? gennc_view_spikes(sim, index)
                              : gennc_view_samples(sim, index - spike_logs);
}

static gennc_status digest_tail(gennc_sim *sim, const gennc_log_view *log, uint64_t items,
                                uint64_t *digest) {
    const uint64_t body = items * log->item_bytes, bytes = MIN(body, TAIL_BYTES);
    uint8_t tail[TAIL_BYTES];
    GENNC_TRY(
        gennc_read_result(sim, log->name, tail, bytes, sizeof(gennc_npy_header) + body - bytes));
    *digest = gennc_digest_values(GENNC_UINT8, tail, 0, bytes);
    return GENNC_OK;
}

gennc_status gennc_save_recordings(gennc_writer *writer) {
    gennc_sim *sim = writer->sim;
    if (!sim->core->results.path || !gennc_is_first_rank(sim)) return GENNC_OK;
    // What the checkpoint counts on must not be less durable than it is.
    GENNC_TRY(gennc_sync_results(sim));
    char *files;
    const gennc_status status = gennc_list_results(sim, &files);
    gennc_write_text(writer, GENNC_RECORD_FILES, "files", files);
    free(files);
    GENNC_TRY(status);
    for (uint32_t i = 0; i < log_count(sim->model); i++) {
        const gennc_log_view log = view_log(sim, i);
        if (!log.has_file) continue;
        extent reached = {.items = log.items};
        GENNC_TRY(digest_tail(sim, &log, log.items, &reached.tail));
        gennc_write_record(writer, (gennc_record){GENNC_RECORD_RECORDING, log.name, GENNC_UINT64, 2,
                                                  .values = &reached});
    }
    return GENNC_OK;
}

static gennc_status check_log(gennc_reader *reader, const gennc_log_view *log) {
    gennc_sim *sim = reader->sim;
    const gennc_record *record = gennc_take_record(reader, GENNC_RECORD_RECORDING, log->name);
    if (!record) return GENNC_OK;
    GENNC_TRY(gennc_check_record(reader, record, log->name, GENNC_UINT64, 2));
    const extent *reached = record->values;
    if (reached->items > MIN(log->most_items, INT64_MAX / 2 / (log->item_bytes + 1)))
        return gennc_refuse_record(reader, log->name);
    uint64_t tail;
    if (digest_tail(sim, log, reached->items, &tail) == GENNC_OK && tail == reached->tail)
        return GENNC_OK;
    return gennc_refuse(reader, "%s/%s.npy no longer holds what was recorded up to the checkpoint",
                        sim->core->results.path, log->name);
}

static gennc_status cut_log(gennc_reader *reader, uint32_t index) {
    gennc_sim *sim = reader->sim;
    const gennc_record *record =
        gennc_take_record(reader, GENNC_RECORD_RECORDING, view_log(sim, index).name);
    if (!record) return GENNC_OK;
    const uint64_t items = ((const extent *)record->values)->items;
    const uint32_t spike_logs = sim->model->recording_count;
    return index < spike_logs ? gennc_continue_spikes(sim, index, items)
                              : gennc_continue_samples(sim, index - spike_logs, items);
}

static gennc_status take_over_files(gennc_reader *reader) {
    gennc_sim *sim = reader->sim;
    const char *files = NULL;
    if (gennc_take_record(reader, GENNC_RECORD_FILES, "files"))
        GENNC_TRY(gennc_take_text(reader, GENNC_RECORD_FILES, "files", &files));
    if (!files || !gennc_results_began_with(sim, files))
        return gennc_refuse(reader, "it is not from the run in %s", sim->core->results.path);
    for (uint32_t i = 0; i < log_count(sim->model); i++) {
        const gennc_log_view log = view_log(sim, i);
        GENNC_TRY(check_log(reader, &log));
    }
    return gennc_remove_results_after(sim, files);
}

gennc_status gennc_continue_recordings(gennc_reader *reader) {
    gennc_sim *sim = reader->sim;
    // No file is cut until every rank is known to have come this far.
    GENNC_TRY(GENNC_TOGETHER(sim, GENNC_OK));
    GENNC_TRY(GENNC_ON_FIRST_RANK(sim, take_over_files(reader)));
    for (uint32_t i = 0; i < log_count(sim->model); i++)
        GENNC_TRY(cut_log(reader, i));
    return GENNC_OK;
}
