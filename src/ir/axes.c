// The table of access modes.
#include "ir/axes.h"

#include <string.h>

#define REDUCTIONS(stem, uses, dropped, over)                                                      \
    {stem "_SUM", PERMIT_REDUCE, uses, dropped, over, FOLD_SUM},                                   \
        {stem "_MAX", PERMIT_REDUCE, uses, dropped, over, FOLD_MAX}, {                             \
        stem "_MIN", PERMIT_REDUCE, uses, dropped, over, FOLD_MIN                                  \
    }

static const Mode modes[] = {
    {"READ_WRITE", PERMIT_READ_WRITE, .uses = ON_STATE | ON_UPDATE_VAR | ON_REFERENCE},
    // On a model's state, READ_ONLY also drops the batch axis; see member_axes.
    {"READ_ONLY", PERMIT_READ, .uses = ON_STATE | ON_UPDATE_VAR | ON_REFERENCE},
    {"READ_ONLY_DUPLICATE", PERMIT_READ, .uses = ON_STATE},
    {"READ_ONLY_SHARED", PERMIT_READ, ON_UPDATE_VAR, .dropped = AXIS_BATCH},
    {"READ_ONLY_SHARED_NEURON", PERMIT_READ, ON_STATE | ON_UPDATE_VAR, .dropped = AXIS_NEURON,
     .over = AXIS_NEURON},
    {"BROADCAST", PERMIT_WRITE, .uses = ON_REFERENCE},
    {"BROADCAST_DELAY", PERMIT_WRITE, ON_UPDATE_VAR, .over = AXIS_NEURON},
    REDUCTIONS("REDUCE", ON_REFERENCE, 0, 0),
    REDUCTIONS("REDUCE_BATCH", ON_UPDATE_VAR, AXIS_BATCH, 0),
    REDUCTIONS("REDUCE_NEURON", ON_UPDATE_VAR, AXIS_NEURON, AXIS_NEURON),
    REDUCTIONS("REDUCE_TO_PRE", ON_UPDATE_VAR, AXIS_POST, AXES_SYNAPSE),
    REDUCTIONS("REDUCE_TO_POST", ON_UPDATE_VAR, AXIS_PRE, AXES_SYNAPSE),
    REDUCTIONS("REDUCE_TO_KERNEL", ON_UPDATE_VAR, AXES_SYNAPSE, AXES_SYNAPSE),
    REDUCTIONS("REDUCE_ALL", ON_UPDATE_VAR, AXIS_BATCH | AXES_ELEMENT, 0),
};

const Mode *mode_find(const char *name) {
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        if (strcmp(modes[i].name, name) == 0) return &modes[i];
    return NULL;
}

void mode_names(Arena *arena, ModeUse use, Strings *names) {
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        if (modes[i].uses & use) PUSH(arena, *names, modes[i].name);
}

const char *axes_description(Arena *arena, Axes axes) {
    static const char *const names[] = {"batch", "neuron", "pre", "post", "kernel"};
    Strings present = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (axes & (1U << i)) PUSH(arena, present, names[i]);
    return join_strings(arena, present, " and ");
}

Number fold_identity(Fold fold, Type type) {
    if (fold == FOLD_SUM) return number_from_integer(type, 0);
    return fold == FOLD_MAX ? number_lowest(type) : number_highest(type);
}
