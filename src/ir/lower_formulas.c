// Lowers the formulas that use varying parameters. They keep a constant's arithmetic, in doubles
// and 64-bit integers.
#include "ir/lower.h"
#include "parser/walk.h"

typedef struct {
    Frame *frame;
    Arena *arena;
    Evaluator *evaluator;
    Expr *is_reached; // false in an operand that `?:`, `&&` or `||` leaves out
    Expr **derived;   // by position, those members that have been worked out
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

static Expr *translate_constant(Translation at, Scope *scope, const Term *term) {
    const Value value = evaluate(at.evaluator, scope, term);
    return value_is_number(at.evaluator, &value, "this operand")
               ? expr_constant(at.arena, value.number)
               : expr_error(at.arena);
}

static Expr *translate_name(Translation at, const Term *name) {
    const Member *member = definition_member(at.frame->instance->definition, name->text);
    if (member->kind == MEMBER_PARAM)
        return widened(at.arena, frame_meaning(at.frame, member->symbol));
    if (at.derived[member->position]) return at.derived[member->position];
    // In its own formula, a member's name is that of a constant.
    return translate_constant(at, at.frame->instance->definition->scope, name);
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

// Indices from the first that varies on are applied to a table.
static Expr *translate_entry(Translation at, const Term *term) {
    Arena *arena = at.arena;
    Lowering *lowering = at.frame->lowering;
    const Instance *instance = at.frame->instance;
    Terms subscripts = {0};
    const Term *list = term;
    for (; list->kind == TERM_INDEX && formula_varies(instance, list, &(Shape){0});
         list = list->left)
        PUSH(arena, subscripts, (Term *)list);
    const Value value = formula_varies(instance, list, &(Shape){0})
                            ? (Value){.kind = VALUE_WORD}
                            : evaluate(at.evaluator, instance->scope, list);
    const Type type = type_is_real(list_type(&value, TYPE_F64)) ? TYPE_F64 : TYPE_I64;
    Buffer table = {.kind = BUFFER_ARRAY,
                    .name = arena_format(arena, "%s.table", instance->name),
                    .hidden = true,
                    .type = type,
                    .origin.kind = FROM_LIST};
    Dimensions shape = {0};
    if (value.kind == VALUE_ERROR ||
        (value.kind == VALUE_LIST &&
         !value_flatten(at.evaluator, &value, type, "this list", &shape, &table.origin.values)))
        return expr_error(arena);
    table.length = table.origin.values.count;
    if (shape.count != subscripts.count || table.length == 0) {
        report_error(at.evaluator->diagnostics, term->span,
                     "a parameter that varies can pick only one number out of a list of constants");
        return expr_error(arena);
    }
    Expr *flat = expr_integer(arena, TYPE_U32, 0);
    for (size_t axis = 0; axis < shape.count; axis++) {
        const Term *subscript = subscripts.items[shape.count - 1 - axis];
        Expr *index = translate(at, subscript->right),
             *length = expr_integer(arena, TYPE_U32, (int64_t)shape.items[axis]);
        Expr *position = expr_convert(arena, index, TYPE_U32);
        Expr *fits = expr_binary(arena, OP_AND, expr_binary(arena, OP_EQUAL, index, position),
                                 expr_binary(arena, OP_LESS, position, length));
        fault_if(at, expr_unary(arena, OP_NOT, fits), subscript->span,
                 "this index is not one of the list's");
        flat = expr_binary(arena, OP_ADD, expr_binary(arena, OP_MULTIPLY, flat, length),
                           expr_select(arena, fits, position, expr_integer(arena, TYPE_U32, 0)));
    }
    return expr_load(arena,
                     address_of(lowering, network_add_buffer(&lowering->program->network, table)),
                     expr_integer(arena, TYPE_U64, 0), flat);
}

static Expr *translate(Translation at, const Term *term) {
    const Instance *instance = at.frame->instance;
    if (!formula_varies(instance, term, &(Shape){0}))
        return translate_constant(at, instance->scope, term);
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
    case TERM_INDEX: return translate_entry(at, term);
    default:
        report_error(at.evaluator->diagnostics, term->span,
                     "a formula on a parameter that varies must work with numbers");
        return expr_error(at.arena);
    }
}

static Translation begin(Program *program, const Instance *instance, const char *verb,
                         const char *name, Shape shape) {
    Arena *arena = program->arena;
    Lowering *lowering = lowering_begin(
        program, KERNEL_UPDATE, arena_format(arena, "%s_%s", verb, instance->definition->name.text),
        name, shape);
    return (Translation){
        frame_create(lowering, instance), arena, &program->network.evaluator,
        expr_integer(arena, TYPE_BOOL, true),
        arena_allocate(arena, instance->definition->members.count * sizeof(Expr *))};
}

typedef struct {
    const Definition *model;
    bool *is_needed; // by position
} Needs;

static void note_need(void *context, const Term *term) {
    const Needs *needs = context;
    const Member *member =
        term->kind == TERM_NAME ? definition_member(needs->model, term->text) : NULL;
    if (member && member->kind == MEMBER_DERIVED) needs->is_needed[member->position] = true;
}

// The derived members that one uses are worked out again, since their buffers hold rounded values.
static Expr *translate_derived(Translation at, const Member *member) {
    const Instance *instance = at.frame->instance;
    Member *const *members = instance->definition->members.items;
    Needs needs = {instance->definition,
                   arena_allocate(at.arena, instance->definition->members.count)};
    needs.is_needed[member->position] = true;
    for (size_t i = member->position + 1; i-- > 0;)
        if (needs.is_needed[i])
            walk_term(&(Visitor){.term = note_need, .context = &needs}, members[i]->value);
    for (size_t i = 0; i < member->position; i++) {
        if (!needs.is_needed[i] || !instance->bound[i].buffer) continue;
        const Symbol *symbol = members[i]->symbol;
        Expr *value = expr_convert(at.arena, translate(at, members[i]->value),
                                   type_is_real(symbol->type) ? TYPE_F64 : symbol->type);
        Lowering *lowering = at.frame->lowering;
        at.derived[i] = expr_symbol(at.arena, declare_local(lowering, &lowering->body, symbol->name,
                                                            widened(at.arena, value)));
    }
    return translate(at, member->value);
}

Passes lower_formulas(Program *program, const Instance *instance) {
    Arena *arena = program->arena;
    const Definition *model = instance->definition;
    Passes passes = {0};
    EACH (requirement, model->requirements) {
        Shape shape = {0};
        if (!formula_varies(instance, *requirement, &shape)) continue;
        const Translation at = begin(program, instance, "check", instance->name, shape);
        fault_if(at, expr_unary(arena, OP_NOT, translate(at, *requirement)), instance->span,
                 arena_format(arena, "`%s` requires `%s`", model->name.text,
                              span_text(arena, (*requirement)->span)));
        PUSH(arena, passes, (Pass){.call = lowering_finish(at.frame->lowering)});
    }
    EACH (member, model->members) {
        const Buffer *buffer = instance_bound(instance, *member)->buffer;
        if ((*member)->kind != MEMBER_DERIVED || !buffer) continue;
        const Translation at = begin(program, instance, "derive", buffer->name, buffer->shape);
        Expr *value = translate_derived(at, *member);
        block_set(arena, &at.frame->lowering->body, STMT_ASSIGN,
                  frame_meaning(at.frame, (*member)->symbol)->symbol, value);
        PUSH(arena, passes, (Pass){.call = lowering_finish(at.frame->lowering)});
    }
    return passes;
}
