// What the two halves of binding share: arguments and numbers, and buffers.
#ifndef GENNC_IR_BINDER_H
#define GENNC_IR_BINDER_H

#include "ir/bind.h"

typedef struct {
    Network *network;
    Evaluator *evaluator;
    Arena *arena;
    Diagnostics *diagnostics;
    Instance *instance;
    const Value *call;
    Scope *scope; // the parameters so far, unrounded
} Binder;

// bind.c
Binder binder_create(Network *network, Instance *instance, const Value *call);
// The argument, or else the default. If there is neither, that has been reported.
Value member_value(Binder *binder, const Member *member);
// "Pop.V", and the same in backquotes.
const char *full_name(Binder *binder, const Member *member);
const char *quoted_name(Binder *binder, const Member *member);
void note_member(Binder *binder, const Member *member);

// bind_varying.c
// Returns the value that other formulas start from; VALUE_ERROR if there is not just one.
Value bind_varying_parameter(Binder *binder, const Member *member, const Value *call);
// Gives it a buffer if its formula varies.
void bind_varying_derived(Binder *binder, const Member *member);
// Reports a default that cannot be worked out, since it uses a parameter with many values.
bool can_use_default(Binder *binder, const Member *member);

// bind_buffers.c
Buffer *bind_values(Binder *binder, const Member *member, const Value *value, Shape shape);
void bind_array(Binder *binder, const Member *member, Bound *bound);
void bind_reference(Binder *binder, const Member *member, Bound *bound);

#endif
