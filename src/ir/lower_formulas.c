// Lowers the formulas that use varying parameters. They keep a constant's arithmetic, in doubles
// and 64-bit integers.
#include "ir/lower.h"

typedef struct {
    Frame *frame;
    Arena *arena;
    Evaluator *evaluator;
    Expr *is_reached; // false in an operand that `?:`, `&&` or `||` leaves out
} Translation;

static Expr *translate(Translation at, const Term *term);

static Expr *widened(Arena *arena, Expr *value) {
    if (value->type == TYPE_BOOL) return value;
    return expr_convert(arena, value, type_is_real(value->type) ? TYPE_F64 : TYPE_I64);
}

static Translation only_if(Translation at, Expr *condition, bool holds) {
    if (!holds) condition = expr_unary(at.arena, OP_NOT, condition);
    at.is_reached = expr_binary(at.arena, OP_AND, at.is_reached, condition);
    return at;
}

static void fault_if(Translation at, Expr *condition, Span span, const char *message) {
    Block check = {0};
    block_fault_if(at.arena, &check, only_if(at, condition, true).is_reached, span, message, NULL,
                   NULL);
    inline_checks(at.frame, check, &at.frame->lowering->body);
}

// A derived member is worked out again, since its buffer holds a rounded value.
static Expr *translate_name(Translation at, const Term *name) {
    const Member *member = definition_member(at.frame->instance->definition, name->text);
    if (member->kind == MEMBER_PARAM)
        return widened(at.arena, frame_meaning(at.frame, member->symbol));
    Expr *value = translate(at, member->value);
    const Type type = member->symbol->type;
    value = widened(at.arena, expr_convert(at.arena, value, type_is_real(type) ? TYPE_F64 : type));
    return expr_symbol(
        at.arena, declare_local(at.frame->lowering, &at.frame->lowering->body, name->text, value));
}

static Expr *translate_operation(Translation at, const Term *term) {
    Expr *left = translate(at, term->left), *right = NULL;
    const Operator op = term->op;
    if (op == OP_AND || op == OP_OR)
        at = only_if(at, expr_convert(at.arena, left, TYPE_BOOL), op == OP_AND);
    if (term->kind == TERM_BINARY) right = translate(at, term->right);
    const bool has_real = type_is_real(left->type) || (right && type_is_real(right->type));
    if (has_real && operator_needs_integers(op)) {
        report_real_operand(at.evaluator->diagnostics, term->span, op, "double");
        return expr_error(at.arena);
    }
    if (!right) return expr_unary(at.arena, op, left);
    if (!has_real && (op == OP_DIVIDE || op == OP_REMAINDER))
        fault_if(at, expr_unary(at.arena, OP_NOT, right), term->span, "division by zero");
    return op == OP_COMMA ? right : expr_binary(at.arena, op, left, right);
}

static Expr *translate_call(Translation at, const Function *function, const Term *call) {
    Expr *arguments[MAX_OPERANDS] = {0};
    Type types[MAX_OPERANDS] = {0}, result;
    for (unsigned i = 0; i < function->arity; i++) {
        arguments[i] = translate(at, call->arguments.items[i].value);
        if (arguments[i]->type == TYPE_ERROR) return arguments[i];
        types[i] = type_common(arguments[i]->type, TYPE_I64);
    }
    function = function_resolve(function, types, TYPE_F64, &result);
    for (unsigned i = 0; i < function->arity; i++)
        arguments[i] = expr_convert(at.arena, arguments[i], types[i]);
    return widened(at.arena, expr_call(at.arena, function, result, arguments));
}

static Expr *translate(Translation at, const Term *term) {
    const Instance *instance = at.frame->instance;
    if (!formula_varies(instance, term, &(Shape){0})) {
        const Value value = evaluate(at.evaluator, instance->scope, term);
        return value_is_number(at.evaluator, &value, "this operand")
                   ? expr_constant(at.arena, value.number)
                   : expr_error(at.arena);
    }
    const Function *function = term->kind == TERM_CALL ? function_find(term->text) : NULL;
    if (function && function->arity == term->arguments.count)
        return translate_call(at, function, term);
    switch (term->kind) {
    case TERM_NAME: return translate_name(at, term);
    case TERM_UNARY:
    case TERM_BINARY: return translate_operation(at, term);
    case TERM_CONDITIONAL: {
        Expr *condition = expr_convert(at.arena, translate(at, term->condition), TYPE_BOOL);
        Expr *chosen = translate(only_if(at, condition, true), term->left);
        return expr_select(at.arena, condition, chosen,
                           translate(only_if(at, condition, false), term->right));
    }
    case TERM_CAST: {
        const Type type = resolve_constant_type(at.evaluator, term->type);
        return widened(at.arena, expr_convert(at.arena, translate(at, term->left), type));
    }
    default:
        report_unsupported(at.evaluator->diagnostics, term->span,
                           "this kind of formula on a parameter that varies");
        return expr_error(at.arena);
    }
}

static Translation begin(Program *program, const Instance *instance, const char *verb,
                         const char *name, Shape shape) {
    Arena *arena = program->arena;
    Lowering *lowering = lowering_begin(
        program, KERNEL_UPDATE, arena_format(arena, "%s_%s", verb, instance->definition->name.text),
        name, shape);
    return (Translation){frame_create(lowering, instance), arena, &program->network.evaluator,
                         expr_integer(arena, TYPE_BOOL, true)};
}

Calls lower_formulas(Program *program, const Instance *instance) {
    Arena *arena = program->arena;
    const Definition *model = instance->definition;
    Calls passes = {0};
    EACH (requirement, model->requirements) {
        Shape shape = {0};
        if (!formula_varies(instance, *requirement, &shape)) continue;
        const Translation at = begin(program, instance, "check", instance->name, shape);
        fault_if(at, expr_unary(arena, OP_NOT, translate(at, *requirement)), instance->span,
                 arena_format(arena, "`%s` requires `%s`", model->name.text,
                              span_text(arena, (*requirement)->span)));
        PUSH(arena, passes, lowering_finish(at.frame->lowering));
    }
    EACH (member, model->members) {
        const Buffer *buffer = instance_bound(instance, *member)->buffer;
        if ((*member)->kind != MEMBER_DERIVED || !buffer) continue;
        const Translation at = begin(program, instance, "derive", buffer->name, buffer->shape);
        Expr *value = translate(at, (*member)->value);
        block_set(arena, &at.frame->lowering->body, STMT_ASSIGN,
                  frame_meaning(at.frame, (*member)->symbol)->symbol, value);
        PUSH(arena, passes, lowering_finish(at.frame->lowering));
    }
    return passes;
}
