// Finds variables that began finite and have become NaN.
//
// A search costs about as much as a step's work on the same values, so searches are a thousand
// steps or more apart. When they happen depends on neither the threads nor the wall clock.
#include "core.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

enum { FIRST_PERIOD = 1024, LONGEST_PERIOD = 16384, STEPS_FOR_A_SYNAPSE = 4096 };
enum { LONGEST_BETWEEN_GLANCES = 256, VALUES_AT_ONCE = 1 << 22, MOST_OTHERS = 4 };

static uint64_t stored_values(const gennc_sim *sim, uint32_t index) {
    return sim->buffers[index].elements * sim->model->buffers[index].batches;
}

static void note_sound(gennc_sim *sim, uint32_t index) {
    gennc_watched *watched = &sim->core->watch.buffers[index];
    watched->sound_tick = sim->tick;
    watched->sound_time = gennc_time(sim);
}

static bool are_finite(gennc_type type, const void *values, uint64_t count) {
    double least, greatest;
    gennc_find_extremes_of(type, values, count, &least, &greatest);
    return least > -INFINITY && greatest < INFINITY;
}

static bool holds_nan(gennc_type type, const void *values, uint64_t count) {
    double least, greatest;
    gennc_find_extremes_of(type, values, count, &least, &greatest);
    return isnan(least);
}

static gennc_status arm(gennc_sim *sim, uint32_t index) {
    const gennc_buffer *buffer = &sim->model->buffers[index];
    bool *is_armed = &sim->core->watch.buffers[index].is_armed;
    if (buffer->source.origin == GENNC_FROM_ZEROS || buffer->source.origin == GENNC_FROM_CONSTANT ||
        stored_values(sim, index) == 0) {
        *is_armed = buffer->source.origin != GENNC_FROM_CONSTANT ||
                    are_finite(buffer->type, buffer->source.values, 1);
        return GENNC_OK;
    }
    double extremes[2];
    GENNC_TRY(sim->model->backend->extremes(sim, index, &extremes[0], &extremes[1]));
    *is_armed = are_finite(GENNC_DOUBLE, extremes, 2);
    return GENNC_OK;
}

// A step is sure to touch every neuron, but may touch no synapse.
static uint64_t synapse_period(const gennc_sim *sim) {
    const gennc_model *model = sim->model;
    double neurons = 0, synapses = 0;
    for (uint32_t i = 0; i < model->population_count; i++)
        neurons += (double)model->populations[i].size * model->batch_size;
    for (uint32_t i = 0; i < model->buffer_count; i++)
        if (model->buffers[i].is_watched && model->buffers[i].extent == GENNC_PER_SYNAPSE)
            synapses += (double)stored_values(sim, i);
    uint64_t period = LONGEST_PERIOD;
    while ((double)period * neurons < STEPS_FOR_A_SYNAPSE * synapses)
        period *= 2;
    return period;
}

gennc_status gennc_start_watch(gennc_sim *sim) {
    gennc_watch *watch = &sim->core->watch;
    watch->buffers =
        gennc_allocate(sim, sim->model->buffer_count, sizeof *watch->buffers, "tables");
    if (!watch->buffers) return GENNC_ERROR_MEMORY;
    watch->synapse_period = synapse_period(sim);
    for (uint32_t i = 0; i < sim->model->buffer_count; i++)
        if (sim->model->buffers[i].is_watched) GENNC_TRY(arm(sim, i));
    return GENNC_OK;
}

// The NaN among the values that users see. Rewired rows hide others, of removed synapses.
typedef struct {
    uint32_t buffer;
    size_t total, count, first;
} finding;

static gennc_status count_nan(gennc_sim *sim, finding *found) {
    const char *name = sim->model->buffers[found->buffer].name;
    gennc_info info;
    GENNC_TRY(gennc_describe(sim, name, &info));
    found->total = info.count;
    char *values =
        gennc_allocate(sim, MIN(info.count, VALUES_AT_ONCE), gennc_type_bytes(info.type), name);
    gennc_status status = values ? GENNC_OK : GENNC_ERROR_MEMORY;
    for (size_t first = 0; !status && first < info.count; first += VALUES_AT_ONCE) {
        const size_t count = MIN(info.count - first, VALUES_AT_ONCE);
        status = gennc_get_range(sim, name, info.type, values, first, count);
        for (size_t i = 0; !status && i < count; i++)
            if (isnan(gennc_as_double(info.type, values, i)) && found->count++ == 0)
                found->first = first + i;
    }
    free(values);
    return status;
}

static gennc_status search(gennc_sim *sim, uint32_t index, finding *found) {
    gennc_watched *watched = &sim->core->watch.buffers[index];
    *found = (finding){.buffer = index};
    if (!watched->is_armed || stored_values(sim, index) == 0) return GENNC_OK;
    double least, greatest;
    GENNC_TRY(sim->model->backend->extremes(sim, index, &least, &greatest));
    watched->is_armed = false; // or reading it would start another search
    const gennc_status status = isnan(least) ? count_nan(sim, found) : GENNC_OK;
    watched->is_armed = true;
    if (!status && found->count == 0) note_sound(sim, index);
    return status;
}

static void describe_synapse(FILE *text, gennc_sim *sim, uint32_t group, size_t synapse) {
    const gennc_synapses *synapses = &sim->model->synapses[group];
    const uint32_t targets = sim->model->populations[synapses->target].size;
    uint32_t ends[] = {(uint32_t)(synapse / targets), (uint32_t)(synapse % targets)};
    for (int side = 0; synapses->wiring != GENNC_DENSE && side < 2; side++) {
        char *name;
        if (asprintf(&name, "%s.%s", synapses->name, side ? "post" : "pre") < 0) return;
        const gennc_status status =
            gennc_get_range(sim, name, GENNC_UINT32, &ends[side], synapse, 1);
        free(name);
        if (status) return;
    }
    fprintf(text, " at the synapse from neuron %" PRIu32 " to neuron %" PRIu32, ends[0], ends[1]);
}

static void describe(FILE *text, gennc_sim *sim, finding found) {
    const gennc_buffer *buffer = &sim->model->buffers[found.buffer];
    const gennc_watched *watched = &sim->core->watch.buffers[found.buffer];
    const size_t each = found.total / buffer->batches, element = found.first % each;
    fprintf(text, "`%s` has become NaN", buffer->name);
    if (buffer->extent == GENNC_PER_NEURON) fprintf(text, " at neuron %zu", element);
    if (buffer->extent == GENNC_PER_ENTRY) fprintf(text, " at entry %zu of the kernel", element);
    if (buffer->extent == GENNC_PER_SYNAPSE)
        describe_synapse(text, sim, (uint32_t)buffer->owner, element);
    if (buffer->batches > 1) fprintf(text, " in batch instance %zu", found.first / each);
    if (found.count > 1) fprintf(text, " (the first of %zu such values)", found.count);
    fprintf(text,
            ", at some time from t = %s (after %" PRIu64 " steps) to t = %s (after %" PRIu64 ")",
            gennc_format(GENNC_FLOAT, &(float){(float)watched->sound_time}, 0).text,
            watched->sound_tick,
            gennc_format(GENNC_FLOAT, &(float){(float)gennc_time(sim)}, 0).text, sim->tick);
}

// NaN spreads, so the variable that was found first need not be where it began.
static void list_others(FILE *text, gennc_sim *sim, uint32_t except) {
    unsigned listed = 0;
    for (uint32_t i = 0; i < sim->model->buffer_count && listed <= MOST_OTHERS; i++) {
        finding found;
        if (i == except || search(sim, i, &found) || found.count == 0) continue;
        if (listed++ == MOST_OTHERS)
            fputs(" and more", text);
        else
            fprintf(text, "%s`%s`", listed == 1 ? "\nnote: there is NaN also in " : ", ",
                    sim->model->buffers[i].name);
    }
}

static gennc_status report(gennc_sim *sim, finding found) {
    char *message = NULL;
    size_t length;
    FILE *text = open_memstream(&message, &length);
    if (text) {
        describe(text, sim, found);
        list_others(text, sim, found.buffer);
        fputs("\nhelp: `assert(x == x);` where `x` is assigned stops at the step itself; if NaN is "
              "meant, set `allow_nan = true;` in the `model` block",
              text);
        fclose(text);
    }
    gennc_fail(sim, GENNC_ERROR_MODEL, "%s", message ? message : "a variable has become NaN");
    free(message);
    return gennc_halt(sim, GENNC_ERROR_MODEL);
}

static gennc_status check(gennc_sim *sim, uint32_t index) {
    if (sim->core->halted || !sim->core->watch.buffers[index].is_armed) return GENNC_OK;
    GENNC_TRY(gennc_settle(sim));
    finding found;
    GENNC_TRY(search(sim, index, &found));
    return found.count > 0 ? report(sim, found) : GENNC_OK;
}

static gennc_status check_all(gennc_sim *sim, bool with_synapses) {
    for (uint32_t i = 0; i < sim->model->buffer_count; i++)
        if (with_synapses || sim->model->buffers[i].extent != GENNC_PER_SYNAPSE)
            GENNC_TRY(check(sim, i));
    return GENNC_OK;
}

gennc_status gennc_search_for_nan(gennc_sim *sim) {
    gennc_watch *watch = &sim->core->watch;
    if (watch->sound_activity == watch->activity) return GENNC_OK;
    GENNC_TRY(check_all(sim, true));
    watch->sound_activity = watch->activity;
    return GENNC_OK;
}

// Most models that blow up do so early, so the period starts short and doubles.
static uint64_t period_at(uint64_t tick) {
    uint64_t period = LONGEST_PERIOD;
    while (period > FIRST_PERIOD && period > tick)
        period /= 2;
    return period;
}

gennc_status gennc_step_and_watch(gennc_sim *sim, uint64_t steps) {
    gennc_watch *watch = &sim->core->watch;
    while (steps > 0) {
        const uint64_t period = period_at(sim->tick), due = period - (sim->tick & (period - 1));
        const uint64_t stride = MIN(steps, due);
        watch->activity += stride;
        GENNC_TRY(gennc_step_and_sample(sim, stride));
        if (stride == due) GENNC_TRY(check_all(sim, sim->tick % watch->synapse_period == 0));
        steps -= stride;
    }
    return GENNC_OK;
}

// A script that looks at its result and exits must hear of it; a loop that reads must not pay.
gennc_status gennc_watch_read(gennc_sim *sim, uint32_t buffer, const void *values, size_t count) {
    const uint64_t activity = sim->core->watch.activity;
    gennc_watched *watched = &sim->core->watch.buffers[buffer];
    if (!watched->is_armed || activity < watched->next_glance) return GENNC_OK;
    watched->next_glance = activity + MIN(activity + 1, LONGEST_BETWEEN_GLANCES);
    return holds_nan(sim->model->buffers[buffer].type, values, count) ? check(sim, buffer)
                                                                      : GENNC_OK;
}

gennc_status gennc_watch_write(gennc_sim *sim, uint32_t buffer, const void *values, size_t count) {
    if (!sim->core->watch.buffers || !sim->model->buffers[buffer].is_watched) return GENNC_OK;
    const gennc_type type = sim->model->buffers[buffer].type;
    if (!sim->core->built) { // a checkpoint's infinity may be the model's, but its NaN was allowed
        sim->core->watch.buffers[buffer].is_armed &= !holds_nan(type, values, count);
        return GENNC_OK;
    }
    const bool is_finite = are_finite(type, values, count);
    // NaN that was read, and is now written back, is still the model's.
    if (!is_finite) GENNC_TRY(check(sim, buffer));
    sim->core->watch.buffers[buffer].is_armed = is_finite;
    note_sound(sim, buffer);
    return GENNC_OK;
}
