// Takes a rank's batch instances through steps and updates, and joins what comes of them: spikes,
// printed text, reductions over the batch, and faults.
#include "portion.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MERGED_BYTES = 8 << 20 };

// Of one instance in one step.
static size_t row_bytes(const gennc_model *model, uint32_t recording) {
    return gennc_step_words(model, recording) / model->batch_size * sizeof(uint64_t);
}

static gennc_status keep_spikes(gennc_sim *part, uint32_t recording, uint64_t first_step,
                                uint64_t steps, const uint64_t *bits) {
    const batch_split *split = (batch_split *)part->portion;
    const uint64_t words = gennc_step_words(part->model, recording);
    memcpy(split->spikes[recording] + (first_step - split->first_step) * words, bits,
           steps * words * sizeof *bits);
    return GENNC_OK;
}

static gennc_status merge_recording(gennc_sim *sim, uint32_t recording, uint64_t steps) {
    const batch_split *split = split_of(sim);
    const size_t row = row_bytes(sim->model, recording);
    gennc_gathered all;
    GENNC_TRY(sim->ranks->exchange(sim, split->spikes[recording],
                                   steps * own_instances(sim).count * row, &all));
    char *next = (char *)split->merged;
    for (uint64_t step = 0; step < steps; step++) {
        for (uint32_t rank = 0; rank < sim->ranks->count; rank++) {
            const size_t bytes = instances_of(sim, rank).count * row;
            next = mempcpy(next, all.bytes + all.starts[rank] + step * bytes, bytes);
        }
    }
    return gennc_record_spikes(sim, recording, split->first_step, steps, split->merged);
}

// Some ranks will have gone on beyond another's fault.
static gennc_status merge_spikes(gennc_sim *sim, bool is_after_fault) {
    batch_split *split = split_of(sim);
    const uint64_t sound = MAX(sim->sound_steps, split->first_tick) - split->first_tick;
    const uint64_t steps = is_after_fault ? MIN(split->held_steps, sound) : split->held_steps;
    split->held_steps = 0;
    for (uint32_t i = 0; steps > 0 && i < sim->model->recording_count; i++)
        GENNC_TRY(merge_recording(sim, i, steps));
    return GENNC_OK;
}

// Code without a batch axis has printed the same on every rank.
static gennc_status gather_output(gennc_sim *part, bool is_batched) {
    batch_split *split = (batch_split *)part->portion;
    gennc_sim *sim = split->portion.whole;
    if (fflush(split->output) != 0) return gennc_out_of_memory(sim, split->text_length, "printf");
    const bool is_own = gennc_is_first_rank(sim) || (is_batched && !split->portion.is_spare);
    gennc_gathered all;
    GENNC_TRY(sim->ranks->exchange(sim, split->text, is_own ? split->text_length : 0, &all));
    rewind(split->output);
    if (gennc_is_first_rank(sim)) fwrite(all.bytes, 1, all.starts[sim->ranks->count], stdout);
    return GENNC_OK;
}

static gennc_status fold(gennc_sim *part, const gennc_reduction *reduction, void *values) {
    gennc_sim *sim = part->portion->whole;
    const gennc_type type = sim->model->buffers[reduction->buffer].type;
    const uint64_t count = sim->buffers[reduction->buffer].elements;
    if (part->portion->is_spare && reduction->fold == GENNC_SUM)
        memset(values, 0, count * gennc_type_bytes(type));
    return sim->ranks->fold(sim, values, count, type, reduction->fold);
}

gennc_status batch_prepare_stepping(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    batch_split *split = split_of(sim);
    split->portion.keep_spikes = keep_spikes;
    split->portion.gather_output = gather_output;
    split->portion.fold = fold;
    if (model->instances_print) split->output = open_memstream(&split->text, &split->text_length);
    if (model->instances_print && !split->output) return gennc_out_of_memory(sim, BUFSIZ, "printf");

    uint64_t words = 0, widest = 0;
    for (uint32_t i = 0; i < model->recording_count; i++) {
        words += gennc_step_words(model, i);
        widest = MAX(widest, gennc_step_words(model, i));
    }
    split->capacity = words == 0 ? UINT64_MAX : MERGED_BYTES / sizeof(uint64_t) / words + 1;
    split->merged = gennc_allocate(sim, split->capacity * widest, sizeof(uint64_t), "spikes");
    split->spikes = gennc_allocate(sim, model->recording_count, sizeof *split->spikes, "tables");
    if (!split->merged || !split->spikes) return GENNC_ERROR_MEMORY;
    for (uint32_t i = 0; i < model->recording_count; i++) {
        const uint64_t own = split->capacity * gennc_step_words(&split->own_model, i);
        split->spikes[i] = gennc_allocate(sim, own, sizeof(uint64_t), "spikes");
        if (!split->spikes[i]) return GENNC_ERROR_MEMORY;
    }
    return GENNC_OK;
}

void batch_free_stepping(batch_split *split) {
    for (uint32_t i = 0; split->spikes && i < split->given->recording_count; i++)
        free(split->spikes[i]);
    free(split->spikes);
    free(split->merged);
    if (split->output) fclose(split->output);
    free(split->text);
}

typedef gennc_status work(gennc_sim *sim, uint64_t argument);

// What was printed before a fault still comes out.
static gennc_status work_together(gennc_sim *sim, work *perform, uint64_t argument) {
    batch_split *split = split_of(sim);
    if (!split->output) return GENNC_TOGETHER(sim, perform(sim, argument));
    FILE *usual = gennc_redirect_printf(split->output);
    const gennc_status status = GENNC_TOGETHER(sim, perform(sim, argument));
    gennc_redirect_printf(usual);
    const gennc_status printed = gather_output(&split->part, true);
    return status ? status : printed;
}

static gennc_status step_part(gennc_sim *sim, uint64_t steps) {
    return ON_PART(sim, step, steps);
}

static gennc_status update_part(gennc_sim *sim, uint64_t group) {
    return ON_PART(sim, update, (uint32_t)group);
}

static gennc_status take_stride(gennc_sim *sim, uint64_t steps) {
    batch_split *split = split_of(sim);
    if (split->held_steps == 0) {
        split->first_step = sim->step;
        split->first_tick = sim->tick;
    }
    const gennc_status status = work_together(sim, step_part, steps);
    // A failure that is no fault does not say which steps were sound.
    if (status && sim->sound_steps == UINT64_MAX) sim->sound_steps = split->first_tick;
    sim->step += steps;
    sim->tick += steps;
    split->held_steps += steps;
    GENNC_TRY(status);
    return split->held_steps == split->capacity ? batch_finish(sim) : GENNC_OK;
}

gennc_status batch_step(gennc_sim *sim, uint64_t steps) {
    const batch_split *split = split_of(sim);
    for (uint64_t stride; steps > 0; steps -= stride) {
        stride = split->output ? 1 : MIN(steps, split->capacity - split->held_steps);
        GENNC_TRY(take_stride(sim, stride));
    }
    return GENNC_OK;
}

gennc_status batch_update(gennc_sim *sim, uint32_t group) {
    return work_together(sim, update_part, group);
}

gennc_status batch_finish(gennc_sim *sim) {
    const gennc_status status = GENNC_TOGETHER(sim, ON_PART(sim, finish));
    const gennc_status merged = merge_spikes(sim, status || sim->core->halted);
    return status ? status : merged;
}
