// Sorted indices of a model's names, and suggestions for those that are misspelt.
#include "core.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static int compare_key(const void *name, const void *entry) {
    return strcmp(name, ((const gennc_entry *)entry)->name);
}

gennc_entry *gennc_find(const gennc_names *names, const char *name) {
    return bsearch(name, names->entries, names->count, sizeof *names->entries, compare_key);
}

bool gennc_names_spikes(const gennc_sim *sim, const char *name) {
    return strchr(name, '.') && gennc_find(&sim->core->recordings, name);
}

static int compare_entries(const void *left, const void *right) {
    const gennc_entry *a = left, *b = right;
    const int order = strcmp(a->name, b->name);
    return order ? order : (int)a->meaning - (int)b->meaning;
}

// Of equal names only the first stays, so a buffer hides `Syn.pre`.
static void sort(gennc_names *names) {
    qsort(names->entries, names->count, sizeof *names->entries, compare_entries);
    size_t kept = 0;
    for (size_t i = 0; i < names->count; i++) {
        if (kept > 0 && strcmp(names->entries[kept - 1].name, names->entries[i].name) == 0)
            free(names->entries[i].name);
        else
            names->entries[kept++] = names->entries[i];
    }
    names->count = kept;
}

static gennc_status begin(gennc_sim *sim, gennc_names *names, const char *kind, size_t capacity) {
    names->kind = kind;
    names->entries = gennc_allocate(sim, capacity, sizeof *names->entries, "names");
    return names->entries ? GENNC_OK : GENNC_ERROR_MEMORY;
}

static gennc_status add(gennc_sim *sim, gennc_names *names, const char *stem, uint32_t index,
                        gennc_meaning meaning) {
    static const char *const suffixes[] = {[GENNC_NAMES_BUFFER] = "",
                                           [GENNC_NAMES_PRE] = ".pre",
                                           [GENNC_NAMES_POST] = ".post",
                                           [GENNC_NAMES_SPIKES] = ".spikes"};
    char *name;
    if (asprintf(&name, "%s%s", stem, suffixes[meaning]) < 0)
        return gennc_out_of_memory(sim, strlen(stem), "names");
    names->entries[names->count++] = (gennc_entry){name, index, meaning, .saved = false};
    return GENNC_OK;
}

static gennc_status index_variables(gennc_sim *sim, gennc_names *names) {
    const gennc_model *model = sim->model;
    GENNC_TRY(begin(sim, names, "variable",
                    model->buffer_count + 2 * (size_t)model->synapse_group_count));
    for (uint32_t i = 0; i < model->buffer_count; i++)
        if (!model->buffers[i].hidden)
            GENNC_TRY(add(sim, names, model->buffers[i].name, i, GENNC_NAMES_BUFFER));
    for (uint32_t i = 0; i < model->synapse_group_count; i++) {
        if (model->synapses[i].wiring == GENNC_DENSE) continue;
        GENNC_TRY(add(sim, names, model->synapses[i].name, i, GENNC_NAMES_PRE));
        GENNC_TRY(add(sim, names, model->synapses[i].name, i, GENNC_NAMES_POST));
    }
    return GENNC_OK;
}

// A population's spikes go by its name, with or without ".spikes", even if they are not recorded.
static gennc_status index_recordings(gennc_sim *sim, gennc_names *names) {
    const gennc_model *model = sim->model;
    GENNC_TRY(begin(sim, names, "population",
                    2 * (size_t)model->population_count + model->recording_count));
    for (uint32_t i = 0; i < model->population_count; i++) {
        GENNC_TRY(add(sim, names, model->populations[i].name, UINT32_MAX, GENNC_NAMES_BUFFER));
        GENNC_TRY(add(sim, names, model->populations[i].name, UINT32_MAX, GENNC_NAMES_SPIKES));
    }
    for (uint32_t i = 0; i < model->recording_count; i++) {
        const gennc_recording *recording = &model->recordings[i];
        gennc_entry *own = names->entries + 2 * (size_t)recording->population;
        if (recording->list == 0)
            own[0].index = own[1].index = i;
        else
            GENNC_TRY(add(sim, names, recording->name, i, GENNC_NAMES_BUFFER));
    }
    return GENNC_OK;
}

gennc_status gennc_index_names(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    struct gennc_core *core = sim->core;
    GENNC_TRY(index_variables(sim, &core->variables));
    GENNC_TRY(index_recordings(sim, &core->recordings));
    GENNC_TRY(begin(sim, &core->update_groups, "update group", model->update_group_count));
    for (uint32_t i = 0; i < model->update_group_count; i++)
        if (!model->update_groups[i].hidden)
            GENNC_TRY(add(sim, &core->update_groups, model->update_groups[i].name, i, 0));
    sort(&core->variables);
    sort(&core->recordings);
    sort(&core->update_groups);
    return GENNC_OK;
}

void gennc_free_names(gennc_names *names) {
    for (size_t i = 0; i < names->count; i++)
        free(names->entries[i].name);
    free(names->entries);
}

const char *gennc_name(const gennc_sim *sim, size_t index) {
    const gennc_names *names = &sim->core->variables;
    return index < names->count ? names->entries[index].name : NULL;
}

// Levenshtein's, over the first characters of `b`. A change of case costs half an edit.
static size_t edit_distance(const char *a, const char *b) {
    enum { LONGEST = 255, EDIT = 2 };
    const size_t length = strnlen(b, LONGEST);
    size_t row[LONGEST + 1];
    for (size_t j = 0; j <= length; j++)
        row[j] = j * EDIT;
    for (; *a; a++) {
        size_t diagonal = row[0];
        row[0] += EDIT;
        for (size_t j = 1; j <= length; j++) {
            const unsigned char x = (unsigned char)*a, y = (unsigned char)b[j - 1];
            const size_t changed = diagonal + (x != y) + (tolower(x) != tolower(y));
            diagonal = row[j];
            row[j] = MIN(changed, MIN(row[j], row[j - 1]) + EDIT);
        }
    }
    return row[length];
}

static const char *nearest(const gennc_names *names, const char *name) {
    const char *best = NULL;
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < names->count; i++) {
        const size_t distance = edit_distance(names->entries[i].name, name);
        if (distance < least) {
            least = distance;
            best = names->entries[i].name;
        }
    }
    return best;
}

gennc_status gennc_look_up(gennc_sim *sim, const gennc_names *names, const char *name,
                           gennc_entry **entry) {
    *entry = gennc_find(names, name);
    if (*entry) return GENNC_OK;
    if (names->count == 0)
        return gennc_fail(sim, GENNC_ERROR_ARGUMENT, "no %s is named `%s`; the model has none",
                          names->kind, name);
    return gennc_fail(sim, GENNC_ERROR_ARGUMENT, "no %s is named `%s`; did you mean `%s`?",
                      names->kind, name, nearest(names, name));
}
