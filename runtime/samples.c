// Records variables, and streams their samples to disk in bounded memory.
#include "core.h"
#include "npy.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { BUDGET_BYTES = 16 << 20, GREATEST_CHUNK_BYTES = 1 << 20 };

typedef struct gennc_sample_log {
    char *name; // "Pop.V.record"
    gennc_info sample;
    size_t sample_bytes, capacity, held_count;
    char *held;
    uint64_t stored;  // samples before those
    uint64_t skipped; // before those, in a simulation that started from a checkpoint
    gennc_growing_result file;

    // Where only some neurons are recorded: the range of values that covers them.
    size_t span_first, span_count;
    char *span;
} sample_log;

static gennc_status make_span(gennc_sim *sim, const gennc_sampling *sampling, sample_log *log) {
    const gennc_buffer *buffer = &sim->model->buffers[sampling->buffer];
    uint32_t least = UINT32_MAX, greatest = 0;
    for (uint32_t i = 0; i < sampling->neuron_count; i++) {
        least = MIN(least, sampling->neurons[i]);
        greatest = MAX(greatest, sampling->neurons[i]);
    }
    log->span_first = least;
    log->span_count = (buffer->batches - 1) * buffer->elements + greatest - least + 1;
    log->span = gennc_allocate(sim, log->span_count, gennc_type_bytes(buffer->type), log->name);
    return log->span ? GENNC_OK : GENNC_ERROR_MEMORY;
}

static gennc_status tell_places(gennc_sim *sim, const gennc_sampling *sampling) {
    const gennc_buffer *buffer = &sim->model->buffers[sampling->places];
    uint32_t *places = gennc_allocate(sim, buffer->elements, sizeof *places, buffer->name);
    if (!places) return GENNC_ERROR_MEMORY;
    memset(places, 0xff, buffer->elements * sizeof *places);
    for (uint32_t i = 0; i < sampling->neuron_count; i++)
        places[sampling->neurons[i]] = i;
    const gennc_status status = sim->model->backend->write(sim, (uint32_t)sampling->places, places);
    free(places);
    return status;
}

gennc_status gennc_start_sampling(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    sample_log *log = sim->core->sample_logs =
        gennc_allocate(sim, model->sampling_count, sizeof *log, "recordings");
    if (!log) return GENNC_ERROR_MEMORY;
    for (uint32_t i = 0; i < model->sampling_count; i++, log++) {
        const gennc_sampling *sampling = &model->samplings[i];
        const char *variable = model->buffers[sampling->buffer].name;
        char *name;
        if (asprintf(&name, "%s.record", variable) < 0)
            return gennc_out_of_memory(sim, strlen(variable), "names");
        *log = (sample_log){.name = name, .sample = gennc_buffer_info(sim, sampling->buffer)};
        if (sampling->neurons) {
            log->sample.shape[log->sample.rank - 1] = sampling->neuron_count;
            log->sample.count =
                (size_t)model->buffers[sampling->buffer].batches * sampling->neuron_count;
            GENNC_TRY(sampling->capacity ? tell_places(sim, sampling)
                                         : make_span(sim, sampling, log));
        }
        log->sample_bytes = log->sample.count * gennc_type_bytes(log->sample.type);
        const size_t chunk_bytes = MIN(GREATEST_CHUNK_BYTES, BUDGET_BYTES / model->sampling_count);
        log->capacity = chunk_bytes / (log->sample_bytes + 1) + 1;
        log->held = gennc_allocate(sim, log->capacity, log->sample_bytes + 1, name);
        if (!log->held) return GENNC_ERROR_MEMORY;
    }
    return GENNC_OK;
}

void gennc_free_samples(gennc_sim *sim) {
    sample_log *logs = sim->core->sample_logs;
    for (uint32_t i = 0; logs && i < sim->model->sampling_count; i++) {
        free(logs[i].name);
        free(logs[i].held);
        free(logs[i].span);
    }
    free(logs);
}

static uint64_t samples_passed(const sample_log *log) {
    return log->skipped + log->stored + log->held_count;
}

static gennc_npy_header header_of(const sample_log *log) {
    gennc_info whole = {.type = log->sample.type, .count = 1};
    gennc_add_axis(&whole, log->stored + log->held_count);
    for (unsigned axis = 0; axis < log->sample.rank; axis++)
        gennc_add_axis(&whole, log->sample.shape[axis]);
    return gennc_npy_array_header(&whole);
}

static gennc_status append_held(gennc_sim *sim, sample_log *log) {
    if (log->file.exists && log->held_count == 0) return GENNC_OK;
    const gennc_npy_header header = header_of(log);
    return gennc_extend_result(sim, log->name, &log->file, (gennc_bytes){&header, sizeof header},
                               (gennc_bytes){log->held, log->held_count * log->sample_bytes});
}

static gennc_status spill(gennc_sim *sim, sample_log *log) {
    GENNC_TRY(GENNC_ON_FIRST_RANK(sim, append_held(sim, log)));
    log->stored += log->held_count;
    log->held_count = 0;
    return GENNC_OK;
}

static gennc_status read_sample(gennc_sim *sim, const gennc_sampling *sampling,
                                const sample_log *log, char *sample) {
    const gennc_buffer *buffer = &sim->model->buffers[sampling->buffer];
    if (!sampling->neurons)
        return gennc_get(sim, buffer->name, buffer->type, sample, log->sample.count);
    GENNC_TRY(gennc_get_range(sim, buffer->name, buffer->type, log->span, log->span_first,
                              log->span_count));
    const size_t bytes = gennc_type_bytes(buffer->type);
    for (uint32_t batch = 0; batch < buffer->batches; batch++)
        for (uint32_t i = 0; i < sampling->neuron_count; i++, sample += bytes)
            memcpy(sample,
                   log->span +
                       (batch * buffer->elements + sampling->neurons[i] - log->span_first) * bytes,
                   bytes);
    return GENNC_OK;
}

static gennc_status take_sample(gennc_sim *sim, const gennc_sampling *sampling, sample_log *log) {
    if (log->held_count == log->capacity) GENNC_TRY(spill(sim, log));
    GENNC_TRY(read_sample(sim, sampling, log, log->held + log->held_count * log->sample_bytes));
    log->held_count++;
    return GENNC_OK;
}

// What was sampled before a fault is kept.
static gennc_status empty_ring(gennc_sim *sim, const gennc_sampling *sampling, sample_log *log) {
    const gennc_status status = gennc_settle(sim);
    const uint64_t taken =
        (sim->core->halted ? MIN(sim->tick, sim->sound_steps) : sim->tick) / sampling->every;
    for (uint64_t fetched; (fetched = samples_passed(log)) < taken;) {
        if (log->held_count == log->capacity) GENNC_TRY(spill(sim, log));
        const uint64_t slot = (fetched + 1) % sampling->capacity;
        const uint64_t count =
            MIN(MIN(taken - fetched, sampling->capacity - slot), log->capacity - log->held_count);
        GENNC_TRY(sim->model->backend->read(sim, (uint32_t)sampling->ring, slot * log->sample.count,
                                            count * log->sample.count,
                                            log->held + log->held_count * log->sample_bytes));
        log->held_count += count;
    }
    return status;
}

// Until the next sample is due, or else its ring is full.
static uint64_t steps_free(const gennc_sim *sim, uint32_t index) {
    const gennc_sampling *sampling = &sim->model->samplings[index];
    const sample_log *log = &sim->core->sample_logs[index];
    return (samples_passed(log) + MAX(sampling->capacity, 1)) * sampling->every - sim->tick;
}

gennc_status gennc_collect_samples(gennc_sim *sim) {
    gennc_status failure = GENNC_OK;
    for (uint32_t i = 0; i < sim->model->sampling_count; i++) {
        const gennc_sampling *sampling = &sim->model->samplings[i];
        const gennc_status status =
            sampling->capacity ? empty_ring(sim, sampling, &sim->core->sample_logs[i]) : GENNC_OK;
        if (status) failure = status;
    }
    return failure;
}

gennc_status gennc_step_and_sample(gennc_sim *sim, uint64_t steps) {
    const gennc_model *model = sim->model;
    while (steps > 0) {
        uint64_t stride = steps;
        for (uint32_t i = 0; i < model->sampling_count; i++)
            stride = MIN(stride, steps_free(sim, i));
        sim->core->outstanding = true;
        GENNC_TRY(model->backend->step(sim, stride));
        for (uint32_t i = 0; i < model->sampling_count; i++)
            if (steps_free(sim, i) == 0)
                GENNC_TRY((model->samplings[i].capacity ? empty_ring : take_sample)(
                    sim, &model->samplings[i], &sim->core->sample_logs[i]));
        steps -= stride;
    }
    return GENNC_OK;
}

gennc_status gennc_flush_samples(gennc_sim *sim) {
    // One file that cannot be written must not cost the others.
    gennc_status failure = gennc_collect_samples(sim);
    for (uint32_t i = 0; sim->tick > 0 && i < sim->model->sampling_count; i++) {
        const gennc_status status = spill(sim, &sim->core->sample_logs[i]);
        if (status) failure = status;
    }
    return failure;
}

void gennc_skip_samples(gennc_sim *sim) {
    for (uint32_t i = 0; i < sim->model->sampling_count; i++)
        sim->core->sample_logs[i].skipped = sim->tick / sim->model->samplings[i].every;
}

gennc_log_view gennc_view_samples(const gennc_sim *sim, uint32_t index) {
    const sample_log *log = &sim->core->sample_logs[index];
    return (gennc_log_view){log->name, log->file.exists, log->stored, samples_passed(log),
                            log->sample_bytes};
}

gennc_status gennc_continue_samples(gennc_sim *sim, uint32_t index, uint64_t count) {
    sample_log *log = &sim->core->sample_logs[index];
    log->stored = count;
    log->skipped -= count;
    if (!gennc_is_first_rank(sim)) return GENNC_OK;
    const gennc_npy_header header = header_of(log);
    return gennc_cut_result(sim, log->name, &log->file, (gennc_bytes){&header, sizeof header},
                            count * log->sample_bytes);
}
