// Spikes are recorded as bits on the device, and cross to the host in lots of bounded size. Each
// lot also brings word of any fault, which ends a long run early.
#include "engine.h"

enum { RECORD_BYTES = 4 << 20, MOST_STEPS = 4096 };

static uint64_t words_per_step(const gennc_model *model, uint32_t population) {
    return model->populations[population].recorded
               ? model->batch_size * gennc_spike_words(model->populations[population].size)
               : 0;
}

gennc_status gpu_make_recorder(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    gpu_engine *engine = sim->engine;
    uint64_t words = 0;
    for (uint32_t i = 0; i < model->population_count; i++)
        words += words_per_step(model, i);
    engine->record_capacity =
        gpu_clamp(RECORD_BYTES / sizeof(uint64_t) / (words + 1), 1, MOST_STEPS);
    // Whole graphs then fit.
    if (engine->record_capacity > GPU_GRAPH_STEPS)
        engine->record_capacity -= engine->record_capacity % GPU_GRAPH_STEPS;
    for (uint32_t i = 0; i < model->population_count; i++) {
        engine->populations[i].record_offset = engine->record_capacity * engine->record_words;
        engine->record_words += words_per_step(model, i);
    }
    const uint64_t bytes = engine->record_capacity * words * sizeof(uint64_t);
    GENNC_TRY(gpu_allocate(sim, &engine->record, bytes, "spike recording"));
    for (gpu_parcel *parcel = engine->parcels; parcel < engine->parcels + 2; parcel++) {
        GPU_TRY(sim, cudaMallocHost((void **)&parcel->fault, sizeof *parcel->fault + bytes));
        parcel->bits = (uint64_t *)(parcel->fault + 1);
        GPU_TRY(sim, cudaEventCreateWithFlags(&parcel->arrived, cudaEventDisableTiming));
    }
    return GENNC_OK;
}

gennc_status gpu_receive_record(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    gpu_engine *engine = sim->engine;
    gpu_parcel *parcel = &engine->parcels[!engine->next_parcel];
    const uint64_t steps = parcel->steps;
    if (steps == 0) return GENNC_OK;
    parcel->steps = 0;
    GPU_TRY(sim, cudaEventSynchronize(parcel->arrived));
    for (uint32_t i = 0; i < model->population_count; i++)
        if (model->populations[i].recorded)
            GENNC_TRY(gennc_record_spikes(sim, i, parcel->first_step, steps,
                                          parcel->bits + engine->populations[i].record_offset));
    return parcel->fault->site ? gennc_fail_with(sim, parcel->fault) : GENNC_OK;
}

gennc_status gpu_send_record(gennc_sim *sim, uint64_t end) {
    const gennc_model *model = sim->model;
    gpu_engine *engine = sim->engine;
    gpu_parcel *parcel = &engine->parcels[engine->next_parcel];
    parcel->steps = engine->record_count;
    parcel->first_step = end - parcel->steps;
    engine->record_count = 0;
    // A full lot is one piece of memory; of a part, each population has a piece.
    const bool is_full = parcel->steps == engine->record_capacity;
    for (uint32_t i = 0; i < (is_full ? 1 : model->population_count); i++) {
        const uint64_t offset = is_full ? 0 : engine->populations[i].record_offset;
        const uint64_t bytes = parcel->steps *
                               (is_full ? engine->record_words : words_per_step(model, i)) *
                               sizeof(uint64_t);
        if (bytes == 0) continue;
        GPU_TRY(sim, cudaMemcpyAsync(parcel->bits + offset, engine->record + offset, bytes,
                                     cudaMemcpyDeviceToHost, engine->stream));
        GPU_TRY(sim, cudaMemsetAsync(engine->record + offset, 0, bytes, engine->stream));
    }
    GPU_TRY(sim, cudaMemcpyAsync(parcel->fault, engine->fault, sizeof *parcel->fault,
                                 cudaMemcpyDeviceToHost, engine->stream));
    GPU_TRY(sim, cudaEventRecord(parcel->arrived, engine->stream));
    const gennc_status status = gpu_receive_record(sim);
    engine->next_parcel = !engine->next_parcel;
    return status;
}
