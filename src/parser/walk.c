// The walks over syntax trees.
#include "parser/walk.h"

void walk_term(const Visitor *visitor, const Term *term) {
    if (!term || !visitor->term) return;
    visitor->term(visitor->context, term);
    walk_term(visitor, term->condition);
    walk_term(visitor, term->left);
    walk_term(visitor, term->right);
    EACH (item, term->items)
        walk_term(visitor, *item);
    EACH (argument, term->arguments)
        walk_term(visitor, argument->value);
}

void walk_statement(const Visitor *visitor, const Statement *statement) {
    if (!statement) return;
    if (visitor->statement) visitor->statement(visitor->context, statement);
    EACH (declarator, statement->declarators)
        walk_term(visitor, declarator->value);
    walk_statement(visitor, statement->start);
    walk_term(visitor, statement->value);
    walk_term(visitor, statement->advance);
    walk_statement(visitor, statement->body);
    walk_statement(visitor, statement->otherwise);
    EACH (inner, statement->statements)
        walk_statement(visitor, *inner);
}

void walk_declaration(const Visitor *visitor, const Declaration *declaration) {
    const Term *terms[] = {declaration->name,   declaration->size,   declaration->value,
                           declaration->source, declaration->target, declaration->advance};
    for (size_t i = 0; i < COUNT_OF(terms); i++)
        walk_term(visitor, terms[i]);
    walk_statement(visitor, declaration->start);
    EACH (setting, declaration->settings)
        walk_term(visitor, setting->value);
    EACH (member, declaration->members)
        walk_term(visitor, member->value);
    EACH (code, declaration->code)
        walk_statement(visitor, code->body);
    EACH (inner, declaration->body)
        walk_declaration(visitor, *inner);
    EACH (inner, declaration->otherwise)
        walk_declaration(visitor, *inner);
}
