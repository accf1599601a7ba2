// Axes and access modes. A variable is a set of axes and a permission, and a kernel runs over a set
// of axes: indexing, reducing and legality all come from comparing the two.
#ifndef GENNC_IR_AXES_H
#define GENNC_IR_AXES_H

#include "ir/types.h"

typedef enum {
    AXIS_BATCH = 1,
    AXIS_NEURON = 2,
    AXIS_PRE = 4,
    AXIS_POST = 8,
    AXIS_KERNEL = 16,
} Axis;
typedef unsigned Axes;

enum {
    AXES_SYNAPSE = AXIS_PRE | AXIS_POST,
    AXES_ELEMENT = AXIS_NEURON | AXES_SYNAPSE | AXIS_KERNEL,
};

// "batch and neuron"
const char *axes_description(Arena *arena, Axes axes);

typedef enum { FOLD_SUM, FOLD_MAX, FOLD_MIN } Fold;
Number fold_identity(Fold fold, Type type);

typedef enum { PERMIT_READ_WRITE, PERMIT_READ, PERMIT_WRITE, PERMIT_REDUCE } Permission;

// The members on which a mode may stand.
typedef enum { ON_STATE = 1, ON_UPDATE_VAR = 2, ON_REFERENCE = 4 } ModeUse;

typedef struct {
    const char *name;
    Permission permission;
    unsigned uses;
    Axes dropped; // from the axes that the owner runs over
    Axes over;    // the only kind of element that it makes sense for, if any
    Fold fold;
} Mode;

// NULL if there is none of that name.
const Mode *mode_find(const char *name);
void mode_names(Arena *arena, ModeUse use, Strings *names);

#endif
