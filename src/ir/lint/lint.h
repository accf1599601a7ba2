// Warnings: what is legal, but probably not what its author meant. Each says how to write it if it
// was. The manual lists them in mistakes.md.
#ifndef GENNC_IR_LINT_H
#define GENNC_IR_LINT_H

#include "ir/check.h"

// slips.c: those of C's syntax.
void lint_syntax(Diagnostics *diagnostics, const Declaration *declaration);

// arithmetic.c. The checker calls these as it learns the types.
// `value`, written as `term`, is converted to `type` without a cast.
void lint_conversion(Checker *checker, const Term *term, const Expr *value, Type type);
void lint_cast(Checker *checker, const Term *operand, const Expr *value, Type type);
void lint_operation(Checker *checker, const Term *term, const Expr *left, const Expr *right);
// `argument` is used as if it could be negative.
void lint_magnitude(Checker *checker, const Term *argument, const Expr *value);

// models.c: a definition by itself.
void lint_definition(const Network *network, const Definition *definition);

// values.c: what one group has bound. `surveys` starts empty, and saves work between calls.
void lint_instance(Network *network, Map *surveys, const Instance *instance);

// wiring.c: how groups fit together. It calls the two above, and needs a network without errors.
void lint_network(Network *network);

bool term_is_name(const Term *term, const char *name);
// Whether its name says that it is a time constant.
bool is_time_constant(const Member *member);

#endif
