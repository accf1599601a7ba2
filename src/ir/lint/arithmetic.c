// Arithmetic in code that loses a fraction or a sign, or misses the moment that it waits for.
#include "ir/lint/lint.h"

#include <math.h>
#include <string.h>

static bool names_builtin(Checker *checker, const Term *term, const char *prefix) {
    return term->kind == TERM_NAME && strncmp(term->text, prefix, strlen(prefix)) == 0 &&
           !find_local(checker, term->text) && !find_member(checker, term) &&
           !is_constant_term(checker, term);
}

// `id / width` is a row, but `id / num_neurons` is always 0.
static bool finds_row(Checker *checker, const Term *division) {
    const Term *dividend = division->left;
    while (dividend->kind == TERM_BINARY && dividend->op != OP_MULTIPLY)
        dividend = dividend->left;
    return (names_builtin(checker, dividend, "id") || names_builtin(checker, dividend, "batch")) &&
           !names_builtin(checker, division->right, "num_");
}

// The term is an integer, so all the operands on the way down are too.
static void lint_integer_as_real(Checker *checker, const Term *term) {
    if (is_constant_term(checker, term)) {
        const Value value = evaluate_quietly(checker->evaluator, checker->definition->scope, term);
        warn_of_lost_fraction(checker->evaluator, &value);
    } else if (term->kind == TERM_UNARY && term->op == OP_NEGATE) {
        lint_integer_as_real(checker, term->left);
    } else if (term->kind == TERM_BINARY && term->op == OP_DIVIDE) {
        if (!finds_row(checker, term))
            warn_of_lost_fraction(checker->evaluator, &(Value){.truncation = term});
    } else if (term->kind == TERM_BINARY && term->op >= OP_ADD && term->op <= OP_MULTIPLY) {
        lint_integer_as_real(checker, term->left);
        lint_integer_as_real(checker, term->right);
    }
}

void lint_magnitude(Checker *checker, const Term *argument, const Expr *value) {
    if (value->type != TYPE_U32 || argument->kind != TERM_BINARY) return;
    if (argument->op == OP_MULTIPLY) {
        lint_magnitude(checker, argument->left, value);
    } else if (argument->op == OP_SUBTRACT && names_builtin(checker, argument->left, "id")) {
        report_warning(checker->diagnostics, argument->focus,
                       "`%s` is unsigned, so below 0 this wraps round to about 4e9",
                       argument->left->text);
        report_help(checker->diagnostics, "cast both operands to `int` or `scalar`");
    }
}

void lint_conversion(Checker *checker, const Term *term, const Expr *value, Type type) {
    if (type_is_integer(value->type) && type_is_real(type)) {
        lint_integer_as_real(checker, term);
        lint_magnitude(checker, term, value);
    } else if (value->kind == EXPR_CONSTANT && type_is_real(value->type) && type_is_integer(type) &&
               type != TYPE_BOOL && value->constant.real != trunc(value->constant.real)) {
        report_warning(checker->diagnostics, term->span,
                       "this is %s, and an integer cannot hold its fraction",
                       number_text(checker->arena, value->constant));
        report_help(checker->diagnostics, "make the variable a `scalar`, or round with `rint`");
    }
}

void lint_cast(Checker *checker, const Term *operand, const Expr *value, Type type) {
    if (type_is_real(type)) lint_conversion(checker, operand, value, type);
    if (!type_is_integer(type) || type == TYPE_BOOL || value->kind != EXPR_CONSTANT ||
        operand->op != OP_DIVIDE)
        return;
    warn_of_near_miss(checker->evaluator,
                      &(Value){.span = operand->span, .number = value->constant});
}

static void lint_moment(Checker *checker, const Term *term, const Expr *clock, const Expr *moment) {
    if (clock->symbol != checker->definition->builtins[BUILTIN_T] || moment->kind != EXPR_CONSTANT)
        return;
    Value dt;
    checker->evaluator->read_setting(checker->evaluator, "dt", &dt);
    const double wanted = number_as_real(moment->constant);
    const Number nearest =
        number_from_real(clock->type, rint(wanted / dt.number.real) * dt.number.real);
    if (clock->type != TYPE_F64 || nearest.real == wanted) return;
    report_warning(checker->diagnostics, term->span, "`t` is never exactly %s; the nearest is %s",
                   number_text(checker->arena, number_from_real(TYPE_F64, wanted)),
                   number_text(checker->arena, nearest));
    report_help(checker->diagnostics, "write `fabs(t - %s) < 0.5 * dt`",
                number_text(checker->arena, moment->constant));
}

void lint_operation(Checker *checker, const Term *term, const Expr *left, const Expr *right) {
    const bool accumulates = term->kind == TERM_ASSIGN && term->op <= OP_SUBTRACT;
    if (accumulates || (term->right && type_is_real(left->type)))
        lint_conversion(checker, term->right, right, left->type);
    else if (term->kind == TERM_BINARY && type_is_real(right->type))
        lint_conversion(checker, term->left, left, right->type);
    if (term->op == OP_EQUAL) lint_moment(checker, term, left, right);
    if ((term->op == OP_LESS || term->op == OP_GREATER_EQUAL) && expr_is_constant(right, 0))
        lint_magnitude(checker, term->left, left);
}
