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

// bind_buffers.c
void bind_array(Binder *binder, const Member *member, Bound *bound);
void bind_reference(Binder *binder, const Member *member, Bound *bound);

#endif
