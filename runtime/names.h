// Finds variables, recordings and update groups by name.
#ifndef GENNC_NAMES_H
#define GENNC_NAMES_H

#include <gennc/backend.h>

// What a name stands for: a buffer or the like, the indices of a sparse group, or a population's
// spikes.
typedef enum {
    GENNC_NAMES_BUFFER,
    GENNC_NAMES_PRE,
    GENNC_NAMES_POST,
    GENNC_NAMES_SPIKES,
} gennc_meaning;

typedef struct {
    char *name;
    uint32_t index; // into the model's table of such things
    gennc_meaning meaning;
    bool saved; // whether this run has a result file for it
} gennc_entry;

typedef struct {
    const char *kind;
    gennc_entry *entries; // sorted by name
    size_t count;
} gennc_names;

gennc_status gennc_index_names(gennc_sim *sim);
void gennc_free_names(gennc_names *names);

gennc_entry *gennc_find(const gennc_names *names, const char *name);
// As gennc_find, but an unknown name is an error that suggests the nearest.
gennc_status gennc_look_up(gennc_sim *sim, const gennc_names *names, const char *name,
                           gennc_entry **entry);
// Whether it is "Pop.spikes" for some population, or the name of recorded events.
bool gennc_names_spikes(const gennc_sim *sim, const char *name);

#endif
