// Facts about operators.
#include "parser/syntax.h"

static const struct {
    const char *spelling;
    int precedence;
} operators[] = {
#define X(name, spelling, precedence) [name] = {spelling, precedence},
    OPERATORS(X)
#undef X
};

const char *operator_spelling(Operator op) {
    return operators[op].spelling;
}

int operator_precedence(Operator op) {
    return operators[op].precedence;
}
