// Refuses trees so deep that walking them could overflow the stack.
#include "parser/parser.h"

void report_too_deep(Parser *parser, Span span) {
    report_error(parser->diagnostics, span, "this is nested more than %d levels deep",
                 MAX_TREE_DEPTH);
    report_help(parser->diagnostics, "each operator of a chain and each `else if` is a level; "
                                     "give parts of it names of their own");
}

static bool has_room(Parser *parser, int depth, Span span) {
    if (depth > MAX_TREE_DEPTH) report_too_deep(parser, span);
    return depth <= MAX_TREE_DEPTH;
}

static bool term_fits(Parser *parser, const Term *term, int depth);

static bool settings_fit(Parser *parser, Settings settings, int depth) {
    EACH (setting, settings)
        if (!term_fits(parser, setting->value, depth)) return false;
    return true;
}

static bool term_fits(Parser *parser, const Term *term, int depth) {
    if (!term) return true;
    if (!has_room(parser, ++depth, term->focus)) return false;
    EACH (item, term->items)
        if (!term_fits(parser, *item, depth)) return false;
    return term_fits(parser, term->condition, depth) && term_fits(parser, term->left, depth) &&
           term_fits(parser, term->right, depth) && settings_fit(parser, term->arguments, depth);
}

static bool statement_fits(Parser *parser, const Statement *statement, int depth) {
    if (!statement) return true;
    if (!has_room(parser, ++depth, statement->span)) return false;
    EACH (inner, statement->statements)
        if (!statement_fits(parser, *inner, depth)) return false;
    EACH (declarator, statement->declarators)
        if (!term_fits(parser, declarator->value, depth)) return false;
    return term_fits(parser, statement->value, depth) &&
           term_fits(parser, statement->advance, depth) &&
           statement_fits(parser, statement->start, depth) &&
           statement_fits(parser, statement->body, depth) &&
           statement_fits(parser, statement->otherwise, depth);
}

static bool declaration_fits(Parser *parser, const Declaration *declaration, int depth) {
    if (!has_room(parser, ++depth, declaration->span)) return false;
    const Term *terms[] = {declaration->name,   declaration->size,   declaration->value,
                           declaration->source, declaration->target, declaration->advance};
    for (size_t i = 0; i < COUNT_OF(terms); i++)
        if (!term_fits(parser, terms[i], depth)) return false;
    EACH (inner, declaration->body)
        if (!declaration_fits(parser, *inner, depth)) return false;
    EACH (inner, declaration->otherwise)
        if (!declaration_fits(parser, *inner, depth)) return false;
    EACH (member, declaration->members)
        if (!term_fits(parser, member->value, depth)) return false;
    EACH (code, declaration->code)
        if (!statement_fits(parser, code->body, depth)) return false;
    return settings_fit(parser, declaration->settings, depth) &&
           statement_fits(parser, declaration->start, depth);
}

bool check_declaration_depth(Parser *parser, const Declaration *declaration) {
    return declaration_fits(parser, declaration, 0);
}

bool check_term_depth(Parser *parser, const Term *term) {
    return term_fits(parser, term, 0);
}
