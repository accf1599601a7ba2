// Turns lists of spikes into the bits that the core records.
#include "engine.h"

#include <string.h>
#include <sys/param.h>

enum { RECORD_BYTES = 1 << 20, STEPS_AHEAD = 3, LINE_WORDS = 8 };

gennc_status cpu_make_recorders(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    cpu_engine *engine = sim->engine;
    uint64_t words = 0;
    for (uint32_t i = 0; i < model->recording_count; i++)
        words += gennc_step_words(model, i);
    engine->record_capacity = words == 0 ? UINT64_MAX : RECORD_BYTES / sizeof(uint64_t) / words + 1;
    CPU_NEW(sim, engine->recorded, model->recording_count, "tables");
    for (uint32_t i = 0; i < model->recording_count; i++)
        CPU_NEW(sim, engine->recorded[i], engine->record_capacity * gennc_step_words(model, i),
                "spike recording");
    return GENNC_OK;
}

static void record_step(const gennc_sim *sim, uint32_t index, cpu_reach instances, uint64_t done) {
    const gennc_model *model = sim->model;
    const cpu_engine *engine = sim->engine;
    const gennc_recording *recording = &model->recordings[index];
    const cpu_population *state = &engine->populations[recording->population];
    const size_t words = gennc_spike_words(model->populations[recording->population].size);
    uint64_t *bits =
        engine->recorded[index] + (engine->record_count + done) * model->batch_size * words;
    // A small instance writes to a new line in each step, which another core has cleared.
    const bool has_later = engine->record_count + done + STEPS_AHEAD < engine->record_capacity;
    for (uint32_t batch = instances.begin; has_later && batch < instances.end;
         batch += howmany(LINE_WORDS, words))
        cpu_fetch_to_write(bits + (STEPS_AHEAD * model->batch_size + batch) * words);
    for (uint32_t sender = 0; sender < engine->sender_count; sender++) {
        const uint32_t *spikes =
            cpu_spike_list(state, recording->list, instances.begin, sim->tick + done, sender);
        for (uint32_t batch = instances.begin; batch < instances.end;
             batch++, spikes += state->instance_words)
            gennc_set_spike_bits(bits + batch * words, spikes + 1, spikes[0]);
    }
}

void cpu_record(const gennc_sim *sim, cpu_reach instances, uint64_t first, uint64_t last) {
    const gennc_model *model = sim->model;
    for (uint32_t index = 0; index < model->recording_count; index++) {
        const gennc_recording *recording = &model->recordings[index];
        if (recording->list >= model->populations[recording->population].lists) continue;
        for (uint64_t done = first; done < last; done++)
            record_step(sim, index, instances, done);
    }
}

gennc_status cpu_hand_over_spikes(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    cpu_engine *engine = sim->engine;
    const uint64_t steps = engine->record_count;
    engine->record_count = 0;
    for (uint32_t index = 0; index < model->recording_count && steps > 0; index++) {
        uint64_t *bits = engine->recorded[index];
        GENNC_TRY(gennc_record_spikes(sim, index, sim->step - steps, steps, bits));
        memset(bits, 0, steps * gennc_step_words(model, index) * sizeof *bits);
    }
    return GENNC_OK;
}
