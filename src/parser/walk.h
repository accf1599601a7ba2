// Visits every statement and term of a syntax tree, parents first.
#ifndef GENNC_PARSER_WALK_H
#define GENNC_PARSER_WALK_H

#include "parser/syntax.h"

// Either function may be NULL.
typedef struct {
    void (*term)(void *context, const Term *term);
    void (*statement)(void *context, const Statement *statement);
    void *context;
} Visitor;

void walk_term(const Visitor *visitor, const Term *term);
void walk_statement(const Visitor *visitor, const Statement *statement);
void walk_declaration(const Visitor *visitor, const Declaration *declaration);

#endif
