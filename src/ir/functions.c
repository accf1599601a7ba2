// The table of pure functions, their overloads and their values on constants.
#include "ir/functions.h"

#include <assert.h>
#include <math.h>
#include <string.h>

static double scale(double x, double exponent) {
    return ldexp(x, (int)exponent);
}

static double exponent_of(double x) {
    return ilogb(x);
}

#define UNARY(f, cost) #f, 1, FUNCTION_REAL, cost, .unary = f
#define BINARY(f, cost) #f, 2, FUNCTION_REAL, cost, .binary = f
#define INTERNAL(name, arity, cost) name, arity, FUNCTION_SUPPORT, cost, .internal = true

static const Function functions[] = {
    {UNARY(exp, 12), .exact_form = "exact_exp"},
    {UNARY(log, 16), .exact_form = "exact_log"},
    {BINARY(pow, 40), .exact_form = "exact_pow"},
    {UNARY(sin, 20)},
    {UNARY(cos, 20)},
    {UNARY(tan, 20)},
    {UNARY(asin, 20)},
    {UNARY(acos, 20)},
    {UNARY(atan, 20)},
    {BINARY(atan2, 30)},
    {UNARY(sinh, 20)},
    {UNARY(cosh, 20)},
    {UNARY(tanh, 20)},
    {UNARY(asinh, 30)},
    {UNARY(acosh, 30)},
    {UNARY(atanh, 30)},
    {UNARY(expm1, 20)},
    {UNARY(exp2, 20)},
    {UNARY(log1p, 20)},
    {UNARY(log2, 20)},
    {UNARY(log10, 20)},
    {UNARY(sqrt, 6)},
    {UNARY(cbrt, 20)},
    {BINARY(hypot, 20)},
    {UNARY(ceil, 1)},
    {UNARY(floor, 1)},
    {UNARY(round, 3)},
    {UNARY(rint, 1)},
    {UNARY(trunc, 1)},
    {UNARY(nearbyint, 1)},
    {BINARY(fmod, 100)},
    {BINARY(remainder, 100)},
    {BINARY(nextafter, 50)},
    {UNARY(fabs, 1)},
    {BINARY(fdim, 3)},
    {BINARY(fmax, 2)},
    {BINARY(fmin, 2)},
    {BINARY(copysign, 1)},
    {UNARY(erf, 30)},
    {UNARY(erfc, 30)},
    {UNARY(tgamma, 200)},
    {UNARY(lgamma, 200)},
    {"fma", 3, FUNCTION_REAL, 1, .ternary = fma},
    {"ldexp", 2, FUNCTION_SCALING, 20, .binary = scale},
    {"scalbn", 2, FUNCTION_SCALING, 20, .binary = scale},
    {"ilogb", 1, FUNCTION_EXPONENT, 20, .unary = exponent_of},
    {"min", 2, FUNCTION_SUPPORT, 1, .for_reals = "fmin"},
    {"max", 2, FUNCTION_SUPPORT, 1, .for_reals = "fmax"},
    {"abs", 1, FUNCTION_SUPPORT, 1, .for_reals = "fabs"},
    {"clz", 1, FUNCTION_SUPPORT, 1, .for_reals = NULL},
    {INTERNAL("exact_exp", 1, 24)},
    {INTERNAL("exact_log", 1, 24)},
    {INTERNAL("exact_pow", 2, 100)},
    {INTERNAL("madd", 3, 1)},     // a * b + c, fused where the processor can
    {INTERNAL("quotient", 2, 6)}, // a / b in float, without a branch
    {INTERNAL("select", 3, 1)},   // c ? a : b, without a branch
    {INTERNAL("uniform", 1, 3)},  // of one random word for a float, two for a double
    {INTERNAL("normal", 1, 30)},  // of a random word
    {INTERNAL("rank", 3, 12)},    // of a word among the `count` entries of a table
};

static const Function *lookup(const char *name) {
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (strcmp(functions[i].name, name) == 0) return &functions[i];
    return NULL;
}

const Function *function_find(const char *name) {
    const Function *function = lookup(name);
    return function && !function->internal ? function : NULL;
}

const Function *function_named(const char *name) {
    const Function *function = lookup(name);
    assert(function);
    return function;
}

void function_names(Arena *arena, Strings *names) {
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (!functions[i].internal) PUSH(arena, *names, functions[i].name);
}

const Function *function_resolve(const Function *function, Type *arguments, Type real,
                                 Type *result) {
    const unsigned overloaded = function->family == FUNCTION_SCALING ? 1 : function->arity;
    Type common = TYPE_I32;
    for (unsigned i = 0; i < overloaded; i++)
        common = type_common(common, arguments[i]);

    if (function->for_reals && type_is_real(common))
        function = function_named(function->for_reals);
    else if (function->family != FUNCTION_SUPPORT && !type_is_real(common))
        common = real;
    else if (function == function_named("clz"))
        common = TYPE_U32;
    else if (function == function_named("abs"))
        common = type_bytes(common) == 8 ? TYPE_I64 : TYPE_I32;

    for (unsigned i = 0; i < function->arity; i++)
        arguments[i] = i < overloaded ? common : TYPE_I32;
    *result = function->family == FUNCTION_EXPONENT ? TYPE_I32 : common;
    return function;
}

static Number fold_integers(const Function *function, const Number *arguments) {
    const Number first = arguments[0];
    if (function == function_named("abs"))
        return first.integer < 0 ? number_unary(OP_NEGATE, first) : first;
    if (function == function_named("clz"))
        return number_from_integer(TYPE_U32,
                                   first.integer ? __builtin_clz((uint32_t)first.integer) : 32);
    Number first_wins;
    number_binary(function == function_named("min") ? OP_LESS : OP_GREATER, first, arguments[1],
                  &first_wins);
    return number_is_true(first_wins) ? first : arguments[1];
}

bool function_fold(const Function *function, const Number *arguments, Type type, Number *result) {
    if (function->internal) return false;
    if (function->family == FUNCTION_SUPPORT) {
        *result = fold_integers(function, arguments);
        return true;
    }
    // The next double would round back to the float that it came from.
    if (function->binary == nextafter && type == TYPE_F32) return false;
    double x[3] = {0};
    for (unsigned i = 0; i < function->arity; i++)
        x[i] = number_as_real(arguments[i]);
    const double value = function->unary    ? function->unary(x[0])
                         : function->binary ? function->binary(x[0], x[1])
                                            : function->ternary(x[0], x[1], x[2]);
    return number_convert(number_from_real(TYPE_F64, value), type, result);
}
