// Turns the back end's bits into spikes, and streams them to disk in bounded memory.
#include "core.h"
#include "npy.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

_Static_assert(sizeof(gennc_spike) == 16, "spikes are written as they lie");

// In spikes. The logs share one budget, down to a chunk that is still worth opening a file for.
enum { BUDGET = 1 << 20, LEAST_CHUNK = 1 << 8, GREATEST_CHUNK = 1 << 15 };

static const char temporary_name[] = "the temporary file of spikes";

gennc_status gennc_start_recorder(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    gennc_recorder *recorder = &sim->core->recorder;
    recorder->logs = gennc_allocate(sim, model->recording_count, sizeof *recorder->logs, "spikes");
    if (!recorder->logs) return GENNC_ERROR_MEMORY;
    for (uint32_t i = 0; i < model->recording_count; i++)
        recorder->logs[i].name = model->recordings[i].name;
    recorder->chunk =
        MAX(LEAST_CHUNK, MIN(GREATEST_CHUNK, BUDGET / MAX(model->recording_count, 1)));
    return GENNC_OK;
}

void gennc_free_recorder(gennc_sim *sim) {
    gennc_recorder *recorder = &sim->core->recorder;
    for (uint32_t i = 0; recorder->logs && i < sim->model->recording_count; i++) {
        free(recorder->logs[i].held);
        free(recorder->logs[i].chunk_offsets);
    }
    free(recorder->logs);
    if (recorder->temporary) fclose(recorder->temporary);
}

static uint64_t offset_in_result(uint64_t spike) {
    return sizeof(gennc_npy_header) + spike * sizeof(gennc_spike);
}

static gennc_status append_to_result(gennc_sim *sim, gennc_spike_log *log, gennc_bytes spikes) {
    const gennc_npy_header header = gennc_npy_spikes_header(log->stored + log->held_count);
    return gennc_extend_result(sim, log->name, &log->file, (gennc_bytes){&header, sizeof header},
                               spikes);
}

static gennc_status append_to_temporary(gennc_sim *sim, gennc_spike_log *log, gennc_bytes spikes) {
    gennc_recorder *recorder = &sim->core->recorder;
    const size_t chunks = log->stored / recorder->chunk;
    uint64_t *offsets = reallocarray(log->chunk_offsets, chunks + 1, sizeof *offsets);
    if (!offsets) return gennc_out_of_memory(sim, (chunks + 1) * sizeof *offsets, log->name);
    log->chunk_offsets = offsets;
    offsets[chunks] = recorder->temporary_bytes;
    if (!recorder->temporary) recorder->temporary = tmpfile();
    if (!recorder->temporary ||
        !gennc_write_at(fileno(recorder->temporary), spikes, offsets[chunks]))
        return gennc_fail_io(sim, "write", temporary_name);
    recorder->temporary_bytes += spikes.size;
    return GENNC_OK;
}

static gennc_status append_held(gennc_sim *sim, gennc_spike_log *log) {
    if (log->file.exists && log->held_count == 0) return GENNC_OK;
    const gennc_bytes spikes = {log->held, log->held_count * sizeof *log->held};
    return (sim->core->results.path ? append_to_result : append_to_temporary)(sim, log, spikes);
}

static gennc_status spill(gennc_sim *sim, gennc_spike_log *log) {
    GENNC_TRY(GENNC_ON_FIRST_RANK(sim, append_held(sim, log)));
    log->stored += log->held_count;
    log->held_count = 0;
    return GENNC_OK;
}

// Most words are zero, so they are tested a cache line at a time.
static uint64_t next_spiking_word(const uint64_t *bits, uint64_t word, uint64_t end) {
    for (; word + 8 <= end; word += 8) {
        const uint64_t *w = bits + word;
        if (w[0] | w[1] | w[2] | w[3] | w[4] | w[5] | w[6] | w[7]) break;
    }
    while (word < end && !bits[word])
        word++;
    return word;
}

gennc_status gennc_record_spikes(gennc_sim *sim, uint32_t recording, uint64_t first_step,
                                 uint64_t steps, const uint64_t *bits) {
    if (sim->portion) return sim->portion->keep_spikes(sim, recording, first_step, steps, bits);
    const gennc_model *model = sim->model;
    const size_t chunk = sim->core->recorder.chunk;
    gennc_spike_log *log = &sim->core->recorder.logs[recording];
    if (!log->held) log->held = gennc_allocate(sim, chunk, sizeof *log->held, log->name);
    if (!log->held) return GENNC_ERROR_MEMORY;
    const uint64_t row_words =
        gennc_spike_words(model->populations[model->recordings[recording].population].size);
    const uint64_t end = steps * model->batch_size * row_words;
    for (uint64_t word = 0; (word = next_spiking_word(bits, word, end)) < end; word++) {
        const uint64_t row = word / row_words;
        const double time = (double)(first_step + row / model->batch_size) * model->dt;
        const uint32_t batch = (uint32_t)(row % model->batch_size);
        const uint32_t first_neuron = (uint32_t)(word % row_words * 64);
        for (uint64_t rest = bits[word]; rest; rest &= rest - 1) {
            if (log->held_count == chunk) GENNC_TRY(spill(sim, log));
            log->held[log->held_count++] =
                (gennc_spike){time, batch, first_neuron + (uint32_t)__builtin_ctzll(rest)};
        }
    }
    return GENNC_OK;
}

gennc_status gennc_flush_spikes(gennc_sim *sim) {
    if (!sim->core->results.path || sim->tick == 0) return GENNC_OK;
    gennc_status failure = GENNC_OK; // one file that cannot be written must not cost the others
    for (uint32_t i = 0; i < sim->model->recording_count; i++) {
        const gennc_status status = spill(sim, &sim->core->recorder.logs[i]);
        if (status) failure = status;
    }
    return failure;
}

gennc_log_view gennc_view_spikes(const gennc_sim *sim, uint32_t recording) {
    const gennc_spike_log *log = &sim->core->recorder.logs[recording];
    return (gennc_log_view){log->name, log->file.exists, log->stored, UINT64_MAX,
                            sizeof(gennc_spike)};
}

gennc_status gennc_continue_spikes(gennc_sim *sim, uint32_t recording, uint64_t count) {
    gennc_spike_log *log = &sim->core->recorder.logs[recording];
    const gennc_npy_header header = gennc_npy_spikes_header(count);
    log->stored = count;
    if (!gennc_is_first_rank(sim)) return GENNC_OK;
    return gennc_cut_result(sim, log->name, &log->file, (gennc_bytes){&header, sizeof header},
                            count * sizeof(gennc_spike));
}

static gennc_status find_log(gennc_sim *sim, const char *population, gennc_spike_log **log) {
    GENNC_TRY(gennc_settle(sim));
    gennc_entry *entry;
    GENNC_TRY(gennc_look_up(sim, &sim->core->recordings, population, &entry));
    if (entry->index != UINT32_MAX) {
        *log = &sim->core->recorder.logs[entry->index];
        return GENNC_OK;
    }
    const int length = (int)strcspn(population, ".");
    gennc_fail(sim, GENNC_ERROR_ARGUMENT,
               "the spikes of `%.*s` are not recorded; add `record %.*s.spikes;` to the model",
               length, population, length, population);
    return GENNC_ERROR_ARGUMENT;
}

gennc_status gennc_save_spikes(gennc_sim *sim, const char *population) {
    gennc_spike_log *log;
    GENNC_TRY(find_log(sim, population, &log));
    return spill(sim, log);
}

gennc_status gennc_spike_count(gennc_sim *sim, const char *population, size_t *count) {
    gennc_spike_log *log;
    GENNC_TRY(find_log(sim, population, &log));
    *count = log->stored + log->held_count;
    return GENNC_OK;
}

static gennc_status read_stored(gennc_sim *sim, const gennc_spike_log *log, gennc_spike *spikes,
                                size_t first, size_t count) {
    if (log->file.exists)
        return gennc_read_result(sim, log->name, spikes, count * sizeof *spikes,
                                 offset_in_result(first));
    const gennc_recorder *recorder = &sim->core->recorder;
    for (size_t done = 0, part; done < count; done += part) {
        const size_t chunk = (first + done) / recorder->chunk;
        const size_t within = (first + done) % recorder->chunk;
        part = MIN(count - done, recorder->chunk - within);
        if (!gennc_read_at(fileno(recorder->temporary), spikes + done, part * sizeof *spikes,
                           log->chunk_offsets[chunk] + within * sizeof *spikes))
            return gennc_fail_io(sim, "read", temporary_name);
    }
    return GENNC_OK;
}

static gennc_status get_spikes(gennc_sim *sim, const char *population, gennc_spike *spikes,
                               size_t first, size_t count) {
    gennc_spike_log *log;
    GENNC_TRY(find_log(sim, population, &log));
    const size_t total = log->stored + log->held_count;
    if (first > total || count > total - first)
        return gennc_fail(sim, GENNC_ERROR_ARGUMENT,
                          "cannot read %zu spikes from index %zu: `%s` has %zu", count, first,
                          population, total);
    const size_t from_disk = first < log->stored ? MIN(count, log->stored - first) : 0;
    if (from_disk > 0 && gennc_is_first_rank(sim))
        GENNC_TRY(read_stored(sim, log, spikes, first, from_disk));
    if (sim->ranks) GENNC_TRY(sim->ranks->broadcast(sim, spikes, from_disk * sizeof *spikes));
    for (size_t i = from_disk; i < count; i++)
        spikes[i] = log->held[first + i - log->stored];
    return GENNC_OK;
}

gennc_status gennc_get_spikes(gennc_sim *sim, const char *population, gennc_spike *spikes,
                              size_t first, size_t count) {
    return GENNC_TOGETHER(sim, get_spikes(sim, population, spikes, first, count));
}
