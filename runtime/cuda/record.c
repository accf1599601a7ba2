// Spikes are recorded as bits on the device, in two lots of bounded size: the host fetches and
// decodes one while the device fills the other. Each fetch also looks for a fault, which ends a
// long run early.
#include "engine.h"

#include <stdlib.h>

enum { LOT_BYTES = 4 << 20, MOST_STEPS = 4096 };

gennc_status gpu_make_recorder(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    gpu_engine *engine = sim->engine;
    gpu_recorder *recorder = &engine->recorder;
    uint64_t words = 0;
    for (uint32_t i = 0; i < model->recording_count; i++)
        words += gennc_step_words(model, i);
    recorder->capacity = gpu_clamp(LOT_BYTES / sizeof(uint64_t) / (words + 1), 1, MOST_STEPS);
    // Whole graphs then fit.
    if (recorder->capacity > GPU_GRAPH_STEPS)
        recorder->capacity -= recorder->capacity % GPU_GRAPH_STEPS;
    for (uint32_t i = 0; i < model->recording_count; i++)
        GENNC_TRY(
            gpu_allocate(sim, &recorder->bits[i],
                         2 * recorder->capacity * gennc_step_words(model, i) * sizeof(uint64_t),
                         "spike recording"));
    GPU_TRY(sim, cudaMallocHost((void **)&recorder->fetched,
                                (1 + recorder->capacity * words) * sizeof(uint64_t)));
    GPU_TRY(sim, cudaStreamCreateWithFlags(&recorder->stream, cudaStreamNonBlocking));
    GPU_TRY(sim, cudaEventCreateWithFlags(&recorder->closed, cudaEventDisableTiming));
    return GENNC_OK;
}

gennc_status gpu_attach_recordings(gennc_sim *sim, uint32_t population, gennc_job *job) {
    const gennc_model *model = sim->model;
    const uint32_t lists = model->populations[population].lists;
    uint64_t **bits = calloc(lists + 1, sizeof *bits);
    if (!bits) return gennc_out_of_memory(sim, lists * sizeof *bits, "tables");
    for (uint32_t i = 0; i < model->recording_count; i++) {
        const gennc_recording *recording = &model->recordings[i];
        if (recording->population != population || recording->list >= lists) continue;
        bits[recording->list] = ((const gpu_engine *)sim->engine)->recorder.bits[i];
        job->record_words = 2 * (uint32_t)gennc_spike_words(model->populations[population].size);
    }
    const gennc_status status =
        job->record_words > 0
            ? gpu_duplicate(sim, &job->records, bits, lists * sizeof *bits, "tables")
            : GENNC_OK;
    free(bits);
    return status;
}

uint64_t gpu_record_row(const gpu_recorder *recorder) {
    return recorder->open_lot * recorder->capacity + recorder->open_steps;
}

// The first word fetched is the fault's site; the recordings' bits follow.
static gennc_status fetch(gennc_sim *sim, uint64_t steps) {
    const gpu_engine *engine = sim->engine;
    const gpu_recorder *recorder = &engine->recorder;
    GPU_TRY(sim, cudaEventSynchronize(recorder->closed));
    recorder->fetched[0] = 0;
    GPU_TRY(sim,
            cudaMemcpyAsync(recorder->fetched, &engine->fault->site, sizeof engine->fault->site,
                            cudaMemcpyDeviceToHost, recorder->stream));
    uint64_t *next = recorder->fetched + 1;
    for (uint32_t i = 0; i < sim->model->recording_count; i++) {
        const uint64_t words = gennc_step_words(sim->model, i),
                       bytes = steps * words * sizeof *next;

        uint64_t *bits = recorder->bits[i] + !recorder->open_lot * recorder->capacity * words;
        GPU_TRY(sim, cudaMemcpyAsync(next, bits, bytes, cudaMemcpyDeviceToHost, recorder->stream));
        GPU_TRY(sim, cudaMemsetAsync(bits, 0, bytes, recorder->stream));
        next += steps * words;
    }
    GPU_TRY(sim, cudaStreamSynchronize(recorder->stream));
    return GENNC_OK;
}

gennc_status gpu_hand_over_lot(gennc_sim *sim) {
    gpu_recorder *recorder = &((gpu_engine *)sim->engine)->recorder;
    const uint64_t steps = recorder->closed_steps;
    if (steps == 0) return GENNC_OK;
    recorder->closed_steps = 0;
    GENNC_TRY(fetch(sim, steps));
    const uint64_t *next = recorder->fetched + 1;
    for (uint32_t i = 0; i < sim->model->recording_count; i++) {

        GENNC_TRY(gennc_record_spikes(sim, i, recorder->closed_end - steps, steps, next));
        next += steps * gennc_step_words(sim->model, i);
    }
    return recorder->fetched[0] ? gpu_wait(sim) : GENNC_OK;
}

gennc_status gpu_close_lot(gennc_sim *sim, uint64_t end) {
    gpu_engine *engine = sim->engine;
    gpu_recorder *recorder = &engine->recorder;
    GENNC_TRY(gpu_hand_over_lot(sim));
    GPU_TRY(sim, cudaEventRecord(recorder->closed, engine->stream));
    recorder->closed_steps = recorder->open_steps;
    recorder->closed_end = end;
    recorder->open_steps = 0;
    recorder->open_lot = !recorder->open_lot;
    return GENNC_OK;
}
