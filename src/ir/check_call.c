// Type checking of calls: mathematics, random numbers, and the procedures that have effects.
#include "ir/lint/lint.h"

#include <math.h>
#include <string.h>

#define EVERYWHERE (~0U)

Expr *no_value(Checker *checker) {
    return NEW(checker->arena, Expr, .kind = EXPR_SYMBOL, .type = TYPE_VOID);
}

bool check_arity(Checker *checker, const Term *call, size_t arity) {
    if (call->arguments.count == arity) return true;
    report_error(checker->diagnostics, call->focus, "`%s` takes %zu argument%s, not %zu",
                 call->text, arity, arity == 1 ? "" : "s", call->arguments.count);
    return false;
}

static Expr *argument(Checker *checker, const Term *call, size_t position, Type type) {
    const Term *term = call->arguments.items[position].value;
    Expr *value = check_value(checker, term);
    lint_conversion(checker, term, value, type);
    return expr_convert(checker->arena, value, type);
}

static Expr *check_function(Checker *checker, const Term *call, const Function *function) {
    if (!check_arity(checker, call, function->arity)) return expr_error(checker->arena);
    Expr *arguments[MAX_OPERANDS] = {0};
    Type types[MAX_OPERANDS], result;
    for (unsigned i = 0; i < function->arity; i++) {
        arguments[i] = check_value(checker, call->arguments.items[i].value);
        types[i] = arguments[i]->type;
    }
    for (unsigned i = 0; i < function->arity; i++)
        if (types[i] == TYPE_ERROR) return arguments[i];
    if (function == function_find("abs"))
        lint_magnitude(checker, call->arguments.items[0].value, arguments[0]);
    function = function_resolve(function, types, checker->evaluator->scalar, &result);
    for (unsigned i = 0; i < function->arity; i++) {
        lint_conversion(checker, call->arguments.items[i].value, arguments[i], types[i]);
        arguments[i] = expr_convert(checker->arena, arguments[i], types[i]);
    }
    return expr_call(checker->arena, function, result, arguments);
}

static Expr *draw(Checker *checker, Sample sample, Type type, Expr *first, Expr *second) {
    Symbol *result = new_local(checker, sample == SAMPLE_WORD ? "word" : "sample", type);
    Stmt *stmt = block_add(checker->arena, checker->block,
                           (Stmt){.kind = STMT_DRAW, .symbol = result, .sample = sample});
    if (first) PUSH(checker->arena, stmt->operands, first);
    if (second) PUSH(checker->arena, stmt->operands, second);
    return expr_symbol(checker->arena, result);
}

static Expr *draw_word(Checker *checker, const Term *call) {
    (void)call;
    return draw(checker, SAMPLE_WORD, TYPE_U32, NULL, NULL);
}

static Expr *draw_uniform(Checker *checker, const Term *call) {
    const Type scalar = checker->evaluator->scalar;
    Expr *first = draw_word(checker, call);
    return EXPR_CALL_NAMED(checker->arena, "uniform", scalar, first,
                           scalar == TYPE_F64 ? draw_word(checker, call) : NULL);
}

static Expr *draw_exponential(Checker *checker, const Term *call) {
    Expr *uniform = draw_uniform(checker, call);
    return expr_unary(checker->arena, OP_NEGATE,
                      EXPR_CALL_NAMED(checker->arena, "log", uniform->type, uniform));
}

// For angles up to a quarter turn. Unlike `sin`, it gives the same bits on every back end.
static Expr *sine_series(Checker *checker, Expr *angle) {
    enum { LAST_POWER = 21 };
    Arena *arena = checker->arena;
    angle = keep(checker, "angle", angle);
    Expr *square = keep(checker, "angle_squared", expr_binary(arena, OP_MULTIPLY, angle, angle));
    Expr *one = expr_real(arena, TYPE_F64, 1), *series = one;
    for (int power = LAST_POWER; power > 1; power -= 2) {
        Expr *ratio = expr_binary(arena, OP_MULTIPLY, square,
                                  expr_real(arena, TYPE_F64, 1.0 / (power * (power - 1))));
        series =
            expr_binary(arena, OP_SUBTRACT, one, expr_binary(arena, OP_MULTIPLY, ratio, series));
    }
    return expr_binary(arena, OP_MULTIPLY, angle, series);
}

static Expr *draw_normal(Checker *checker, const Term *call) {
    Arena *arena = checker->arena;
    if (checker->evaluator->scalar == TYPE_F32)
        return EXPR_CALL_NAMED(arena, "normal", TYPE_F32, draw_word(checker, call));
    // Box and Muller's transform keeps a double's precision. Half a turn covers all sines.
    Expr *square = expr_binary(arena, OP_MULTIPLY, expr_real(arena, TYPE_F64, 2),
                               draw_exponential(checker, call));
    Expr *centred = expr_binary(arena, OP_SUBTRACT, draw_uniform(checker, call),
                                expr_real(arena, TYPE_F64, 0.5));
    Expr *angle = expr_binary(arena, OP_MULTIPLY, expr_real(arena, TYPE_F64, M_PI), centred);
    return expr_binary(arena, OP_MULTIPLY, EXPR_CALL_NAMED(arena, "sqrt", TYPE_F64, square),
                       sine_series(checker, angle));
}

static Expr *draw_log_normal(Checker *checker, const Term *call) {
    Arena *arena = checker->arena;
    const Type scalar = checker->evaluator->scalar;
    Expr *mean = argument(checker, call, 0, scalar), *sd = argument(checker, call, 1, scalar);
    Expr *spread = expr_binary(arena, OP_MULTIPLY, sd, draw_normal(checker, call));
    return EXPR_CALL_NAMED(arena, "exp", scalar, expr_binary(arena, OP_ADD, mean, spread));
}

// A distribution's parameter, which faults outside its domain.
static Expr *parameter(Checker *checker, const Term *call, size_t position, double least,
                       double most, const char *domain) {
    Arena *arena = checker->arena;
    Expr *value =
        keep(checker, "parameter", check_value(checker, call->arguments.items[position].value));
    const Type type = type_is_real(value->type) ? value->type : TYPE_F64;
    lint_conversion(checker, call->arguments.items[position].value, value, type);
    Expr *inside = expr_binary(
        arena, OP_AND, expr_binary(arena, OP_GREATER_EQUAL, value, expr_real(arena, type, least)),
        expr_binary(arena, OP_LESS_EQUAL, value, expr_real(arena, type, most)));
    block_fault_if(arena, checker->block, expr_unary(arena, OP_NOT, inside),
                   call->arguments.items[position].value->span,
                   arena_format(arena, "`%s` needs %s", call->text, domain), NULL, NULL);
    return expr_convert(arena, value, TYPE_F64);
}

static Expr *draw_gamma(Checker *checker, const Term *call) {
    Expr *shape = parameter(checker, call, 0, 1e-30, 1e30, "a positive, finite shape");
    return expr_convert(checker->arena, draw(checker, SAMPLE_GAMMA, TYPE_F64, shape, NULL),
                        checker->evaluator->scalar);
}

static Expr *draw_binomial(Checker *checker, const Term *call) {
    Expr *trials = parameter(checker, call, 0, 0, 4.29e9, "from 0 to 4.29e9 trials");
    Expr *chance = parameter(checker, call, 1, 0, 1, "a probability from 0 to 1");
    return draw(checker, SAMPLE_BINOMIAL, TYPE_U32, expr_convert(checker->arena, trials, TYPE_U32),
                chance);
}

static Expr *draw_poisson(Checker *checker, const Term *call) {
    Expr *mean = parameter(checker, call, 0, 0, 4e9, "a mean from 0 to 4e9");
    return draw(checker, SAMPLE_POISSON, TYPE_U32, mean, NULL);
}

static Expr *perform(Checker *checker, const Term *call, Effect effect, Expr *first, Expr *second) {
    block_effect(checker->arena, checker->block, effect, first, second)->span = call->span;
    return no_value(checker);
}

static Expr *amount(Checker *checker, const Term *call) {
    return argument(checker, call, 0, checker->evaluator->scalar);
}

static Expr *inject_current(Checker *checker, const Term *call) {
    return perform(checker, call, EFFECT_INJECT_CURRENT, amount(checker, call), NULL);
}

static Expr *add_to_post(Checker *checker, const Term *call) {
    return perform(checker, call, EFFECT_ADD_TO_POST, amount(checker, call), NULL);
}

static Expr *add_to_pre(Checker *checker, const Term *call) {
    return perform(checker, call, EFFECT_ADD_TO_PRE, amount(checker, call), NULL);
}

Expr *whole_argument(Checker *checker, const Term *call, size_t position) {
    Expr *value = check_value(checker, call->arguments.items[position].value);
    return type_is_real(value->type) ? expr_convert(checker->arena, value, TYPE_I32) : value;
}

static Expr *add_to_post_delay(Checker *checker, const Term *call) {
    Expr *value = amount(checker, call);
    return perform(checker, call, EFFECT_ADD_TO_POST_DELAY, value,
                   whole_argument(checker, call, 1));
}

static Expr *add_to_kernel(Checker *checker, const Term *call, Member *variable) {
    if (!check_arity(checker, call, 1)) return expr_error(checker->arena);
    if (variable->mode->permission == PERMIT_READ || variable->symbol->type == TYPE_BOOL) {
        report_error(checker->diagnostics, call->focus, "cannot add to `%s`, which is %s",
                     variable->symbol->name,
                     variable->symbol->type == TYPE_BOOL ? "a bool" : variable->mode->name);
        return expr_error(checker->arena);
    }
    variable->first_added = call->span;
    Expr *value = argument(checker, call, 0, variable->symbol->type);
    block_effect(checker->arena, checker->block, EFFECT_ADD_TO_KERNEL, value, NULL)->text =
        variable->symbol->name;
    return no_value(checker);
}

static Expr *set_bits(Checker *checker, const Term *call) {
    const Term *pointer = call->arguments.items[0].value;
    Expr *place = is_pointer(checker, pointer)
                      ? check_element(checker, pointer, NULL, pointer->span, true)
                      : NULL;
    if (place && place->type == TYPE_U32)
        return perform(checker, call, EFFECT_SET_BITS, place, argument(checker, call, 1, TYPE_U32));
    if (!place || place->type != TYPE_ERROR)
        report_error(checker->diagnostics, pointer->span,
                     "`atomic_or` takes `array + offset`, for an array of uint32_t");
    return expr_error(checker->arena);
}

static Expr *check_assert(Checker *checker, const Term *call) {
    Expr *holds = argument(checker, call, 0, TYPE_BOOL);
    block_fault_if(checker->arena, checker->block, expr_unary(checker->arena, OP_NOT, holds),
                   call->span, "assertion failed", NULL, NULL);
    return no_value(checker);
}

static Expr *check_len(Checker *checker, const Term *call) {
    const Term *list = call->arguments.items[0].value;
    const Member *array = find_member(checker, list);
    if (array && array->length) {
        array->length->first_read = call->span;
        return expr_symbol(checker->arena, array->length);
    }
    Value value = check_constant(checker, list, "`len` takes an array or a constant list");
    if (value.kind != VALUE_ERROR)
        value = evaluate(checker->evaluator, checker->definition->scope, call);
    return constant_in_code(checker, &value, NULL);
}

enum { ANY_ARITY = -1 };

static const struct {
    const char *name;
    int arity;
    unsigned places;
    Expr *(*check)(Checker *checker, const Term *call);
} procedures[] = {
    {"gennrand", 0, EVERYWHERE, draw_word},
    {"gennrand_uniform", 0, EVERYWHERE, draw_uniform},
    {"gennrand_normal", 0, EVERYWHERE, draw_normal},
    {"gennrand_exponential", 0, EVERYWHERE, draw_exponential},
    {"gennrand_log_normal", 2, EVERYWHERE, draw_log_normal},
    {"gennrand_gamma", 1, EVERYWHERE, draw_gamma},
    {"gennrand_binomial", 2, EVERYWHERE, draw_binomial},
    {"gennrand_poisson", 1, EVERYWHERE, draw_poisson},
    {"printf", ANY_ARITY, EVERYWHERE, check_printf},
    {"assert", 1, EVERYWHERE, check_assert},
    {"len", 1, EVERYWHERE, check_len},
    {"injectCurrent", 1, IN_CURRENT_SOURCE | IN_POSTSYNAPTIC, inject_current},
    {"addToPost", 1, IN_PRE_SYNAPSE, add_to_post},
    {"addToPostDelay", 2, IN_PRE_SYNAPSE, add_to_post_delay},
    {"addToPre", 1, IN_SYNAPSE, add_to_pre},
    {"atomic_or", 2, IN_SIMULATION | IN_REWIRING, set_bits},
    {"addSynapse", ANY_ARITY, IN_ROW | IN_COLUMN | IN_DIAGONAL_SYNAPSE, check_connect},
    {"add_synapse", ANY_ARITY, IN_REWIRED_ROW, check_grow},
    {"remove_synapse", 0, IN_REWIRED_SYNAPSE, check_prune},
    {"step", 1, IN_RUN, check_step},
    {"update", 1, IN_RUN, check_update},
    {"print", 1, IN_RUN, check_output},
    {"save", 1, IN_RUN, check_output},
};

static Member *variable_added_to(const Checker *checker, const char *name) {
    const char *prefix = "atomic_add_";
    if (!(checker->code->place & IN_SYNAPSE) || strncmp(name, prefix, strlen(prefix)) != 0)
        return NULL;
    Member *member = definition_member(checker->definition, name + strlen(prefix));
    return member && member->kind == MEMBER_VAR ? member : NULL;
}

static Expr *report_unknown(Checker *checker, const Term *call) {

    report_error(checker->diagnostics, call->focus, "there is no function `%s`", call->text);
    Strings names = {0};
    function_names(checker->arena, &names);
    for (size_t i = 0; i < COUNT_OF(procedures); i++)
        if (procedures[i].places & checker->code->place)
            PUSH(checker->arena, names, procedures[i].name);
    suggest(checker->diagnostics, call->text, names);
    return expr_error(checker->arena);
}

Expr *check_call(Checker *checker, const Term *call) {
    EACH (each, call->arguments) {
        if (!each->name.text) continue;
        report_error(checker->diagnostics, each->name.span, "in code, arguments have no names");
        report_help(checker->diagnostics, "leave it out; to assign, write `(%s = ...)`",
                    each->name.text);
        return expr_error(checker->arena);
    }
    const char *name = modern_name(call);
    const Function *function = function_find(name);
    if (function) return check_function(checker, call, function);
    for (size_t i = 0; i < COUNT_OF(procedures); i++) {
        if (strcmp(procedures[i].name, name) != 0) continue;
        if (!(procedures[i].places & checker->code->place))
            report_misplaced(checker, call->focus, call->text, procedures[i].places);
        else if (procedures[i].arity == ANY_ARITY ||
                 check_arity(checker, call, (size_t)procedures[i].arity))
            return procedures[i].check(checker, call);
        return expr_error(checker->arena);
    }
    Member *variable = variable_added_to(checker, name);
    Expr *result =
        variable ? add_to_kernel(checker, call, variable) : check_transfer(checker, call);
    return result ? result : report_unknown(checker, call);
}
