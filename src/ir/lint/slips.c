// The slips that C's syntax allows, such as `=` for `==`.
#include "ir/lint/lint.h"
#include "parser/walk.h"

#include <string.h>

bool term_is_name(const Term *term, const char *name) {
    return term && term->kind == TERM_NAME && strcmp(modern_name(term), name) == 0;
}

static char byte_at(Span span, uint32_t offset) {
    return span.source->text[offset];
}

// Parentheses widen an operation's span beyond that of its left operand.
static bool is_bare(const Term *operation) {
    return operation->span.begin == operation->left->span.begin;
}

static bool is_ordering(const Term *term) {
    return term->kind == TERM_BINARY && term->op >= OP_LESS && term->op <= OP_GREATER_EQUAL;
}

static bool is_decimal(const Term *term) {
    return term->kind == TERM_INTEGER && byte_at(term->focus, term->focus.begin) != '0';
}

static void lint_condition(Diagnostics *diagnostics, const Term *term) {
    if (!term || term->kind != TERM_ASSIGN || term->op != OP_NONE || !is_bare(term)) return;
    report_warning(diagnostics, term->focus, "this condition assigns, and does not compare");
    report_help(diagnostics, "write `==`, or put the assignment in parentheses of its own");
}

static bool is_reversed_compound(const Term *term) {
    const Term *right = term->right;
    return term->kind == TERM_ASSIGN && term->op == OP_NONE &&
           right->span.begin == term->focus.end &&
           strchr("+-", byte_at(right->span, right->span.begin)) &&
           byte_at(right->span, right->span.begin + 1) == ' ';
}

static void lint_term(void *diagnostics, const Term *term) {
    if (is_ordering(term) && is_ordering(term->left) && is_bare(term->left)) {
        report_warning(diagnostics, term->focus,
                       "comparisons do not chain: this one compares the other's 0 or 1");
        report_help(diagnostics, "write `a < x && x < b`");
    } else if (term->kind == TERM_BINARY && term->op == OP_BIT_XOR && is_decimal(term->left) &&
               (term->left->integer == 2 || term->left->integer == 10)) {
        report_warning(diagnostics, term->focus, "`^` is exclusive or, and not a power");
        report_help(diagnostics, "write `pow(x, y)`; for exclusive or, write the number in hex");
    } else if (is_reversed_compound(term)) {
        const char sign = byte_at(term->span, term->focus.end);
        report_warning(diagnostics, term->focus, "`=%c` replaces the value", sign);
        report_help(diagnostics, "write `%c=`, or else `= %c`", sign, sign);
    }
}

static void note_effect(void *has_effect, const Term *term) {
    *(bool *)has_effect |= term->kind == TERM_ASSIGN || term->kind == TERM_POSTFIX ||
                           term->dollar || (term->kind == TERM_CALL && !function_find(term->text));
}

static void lint_unused_value(Diagnostics *diagnostics, const Term *term) {
    bool has_effect = false;
    walk_term(&(Visitor){.term = note_effect, .context = &has_effect}, term);
    if (has_effect) return;
    report_warning(diagnostics, term->span, "this works out a value, and does nothing with it");
    report_help(diagnostics, "%s",
                term->op == OP_EQUAL ? "to assign, write `=`" : "assign it to a variable");
}

static void lint_save(void *diagnostics, const Term *call) {
    if (call->kind != TERM_CALL || strcmp(call->text, "save") != 0 || call->arguments.count != 1)
        return;
    const Term *variable = call->arguments.items[0].value;
    if (variable->kind != TERM_MEMBER || variable->left->kind != TERM_NAME) return;
    report_warning(diagnostics, call->span, "each `save` in this loop replaces the one before");
    report_help(diagnostics, "to keep them all, declare `record %s.%s { every = ...; }`",
                variable->left->text, variable->text);
}

static void lint_loop(Diagnostics *diagnostics, const Statement *body) {
    const Visitor saves = {.term = lint_save, .context = diagnostics};
    walk_term(&saves, body->kind == STATEMENT_EXPRESSION ? body->value : NULL);
    EACH (item, body->statements)
        walk_term(&saves, (*item)->kind == STATEMENT_EXPRESSION ? (*item)->value : NULL);
}

static void lint_statement(void *diagnostics, const Statement *statement) {
    const Statement *body = statement->body;
    switch (statement->kind) {
    case STATEMENT_EXPRESSION: lint_unused_value(diagnostics, statement->value); break;
    case STATEMENT_IF:
        lint_condition(diagnostics, statement->value);
        if (statement->otherwise || byte_at(body->span, body->span.begin) != ';') break;
        report_warning(diagnostics, body->span,
                       "this `;` ends the `if`, so that it controls nothing");
        report_help(diagnostics, "remove it");
        break;
    case STATEMENT_FOR:
    case STATEMENT_DO:
        lint_condition(diagnostics, statement->value);
        lint_loop(diagnostics, body);
        break;
    default: break;
    }
}

void lint_syntax(Diagnostics *diagnostics, const Declaration *declaration) {
    walk_declaration(&(Visitor){lint_term, lint_statement, diagnostics}, declaration);
}
