// Type checking of expressions.
#include "ir/lint/lint.h"

#include <string.h>

static Expr *check_term(Checker *checker, const Term *term);

Symbol *new_local(Checker *checker, const char *name, Type type) {
    return definition_symbol(checker->arena, checker->definition, SYMBOL_LOCAL, name, type);
}

Expr *keep(Checker *checker, const char *name, Expr *value) {
    if (value->kind == EXPR_CONSTANT || value->type == TYPE_ERROR) return value;
    Symbol *local = new_local(checker, name, value->type);
    block_set(checker->arena, checker->block, STMT_DECLARE, local, value);
    return expr_symbol(checker->arena, local);
}

Expr *check_value(Checker *checker, const Term *term) {
    Expr *value = check_term(checker, term);
    if (value->type != TYPE_VOID) return value;
    report_error(checker->diagnostics, term->span, "this gives no value");
    return expr_error(checker->arena);
}

Expr *check_integer(Checker *checker, const Term *term, const char *what) {
    Expr *value = check_value(checker, term);
    if (!type_is_real(value->type)) return value;
    report_error(checker->diagnostics, term->span, "%s must be an integer, not a %s", what,
                 type_name(value->type));
    report_help(checker->diagnostics, "round it with `(int)rint(...)`, or truncate with `(int)`");
    return expr_error(checker->arena);
}

Expr *check_count(Checker *checker, const Term *term, const char *what) {
    Arena *arena = checker->arena;
    if (!is_constant_term(checker, term))
        return expr_convert(arena, check_integer(checker, term, what), TYPE_I64);
    const Value value = evaluate(checker->evaluator, checker->definition->scope, term);
    int64_t count;
    return value_as_count(checker->evaluator, &value, 0, INT64_MAX, what, &count)
               ? expr_integer(arena, TYPE_I64, count)
               : expr_error(arena);
}

Expr *checked_index(Checker *checker, Expr *index, Expr *length, Span span, const char *message) {
    Arena *arena = checker->arena;
    index = keep(checker, "index", index);
    // As an unsigned number, a negative index is too large.
    Expr *position = expr_convert(arena, index, type_bytes(index->type) == 8 ? TYPE_U64 : TYPE_U32);
    block_fault_if(arena, checker->block, expr_binary(arena, OP_GREATER_EQUAL, position, length),
                   span, message, index, length);
    return expr_convert(arena, index, TYPE_U32);
}

static Expr *apply_operator(Checker *checker, const Term *term, Expr *left, Expr *right) {
    Arena *arena = checker->arena;
    const Operator op = term->op;
    const Type type = type_common(left->type, right->type);
    if (operator_needs_integers(op) && type_is_real(type)) {
        report_real_operand(checker->diagnostics, term->focus, op, type_name(type));
        return expr_error(arena);
    }
    lint_operation(checker, term, left, right);
    if ((op == OP_DIVIDE || op == OP_REMAINDER) && type_is_integer(type)) {
        right = keep(checker, "divisor", right);
        block_fault_if(arena, checker->block, expr_unary(arena, OP_NOT, right), term->focus,
                       "integer division by zero", NULL, NULL);
    }
    // C leaves longer shifts undefined; this makes every back end agree.
    if (op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT) {
        const int64_t bits = 8 * (int64_t)type_bytes(type_promoted(left->type));
        right = expr_binary(arena, OP_BIT_AND, right, expr_integer(arena, TYPE_I32, bits - 1));
    }
    return expr_binary(arena, op, left, right);
}

// An operand that may not be evaluated, with the statements that it needs.
typedef struct {
    Block block;
    Expr *value;
} Arm;

static Arm check_arm(Checker *checker, const Term *term) {
    Arm arm = {0};
    Block *outer = checker->block;
    checker->block = &arm.block;
    arm.value = check_value(checker, term);
    checker->block = outer;
    return arm;
}

// An arm with statements turns the choice into an `if`, which is how guards stay guards.
static Expr *choose(Checker *checker, Expr *condition, Arm chosen, Arm otherwise) {
    Arena *arena = checker->arena;
    Expr *selected = expr_select(arena, condition, chosen.value, otherwise.value);
    if (selected->type == TYPE_ERROR || chosen.block.count + otherwise.block.count == 0)
        return selected;
    Symbol *result = new_local(checker, "chosen", selected->type);
    block_set(arena, checker->block, STMT_DECLARE, result, expr_integer(arena, result->type, 0));
    block_set(arena, &chosen.block, STMT_ASSIGN, result, chosen.value);
    block_set(arena, &otherwise.block, STMT_ASSIGN, result, otherwise.value);
    block_if(arena, checker->block, condition, chosen.block, otherwise.block);
    return expr_symbol(arena, result);
}

static Expr *check_conditional(Checker *checker, const Term *term) {
    Expr *condition = check_value(checker, term->condition);
    const Arm chosen = check_arm(checker, term->left);
    return choose(checker, condition, chosen, check_arm(checker, term->right));
}

static Expr *check_binary(Checker *checker, const Term *term) {
    Arena *arena = checker->arena;
    if (term->op == OP_COMMA) {
        check_effect(checker, term->left);
        return check_term(checker, term->right);
    }
    Expr *left = check_value(checker, term->left);
    if (term->op != OP_AND && term->op != OP_OR)
        return apply_operator(checker, term, left, check_value(checker, term->right));
    Arm right = check_arm(checker, term->right);
    if (right.block.count == 0) return expr_binary(arena, term->op, left, right.value);
    right.value = expr_convert(arena, right.value, TYPE_BOOL);
    const Arm decided = {.value = expr_integer(arena, TYPE_BOOL, term->op == OP_OR)};
    return term->op == OP_AND ? choose(checker, left, right, decided)
                              : choose(checker, left, decided, right);
}

static Expr *check_unary(Checker *checker, const Term *term) {
    return expr_unary(checker->arena, term->op,
                      term->op == OP_COMPLEMENT
                          ? check_integer(checker, term->left, "the operand of `~`")
                          : check_value(checker, term->left));
}

static Expr *check_cast(Checker *checker, const Term *operand, Type type) {
    Expr *value = check_value(checker, operand);
    lint_cast(checker, operand, value, type);
    return expr_convert(checker->arena, value, type);
}

static Expr *element_of(Checker *checker, const Member *array, Expr *index) {
    Arena *arena = checker->arena;
    if (index->type == TYPE_ERROR) return index;
    return expr_load(arena, expr_symbol(arena, array->symbol), expr_integer(arena, TYPE_U64, 0),
                     index);
}

static const char *indexed_name(const Term *term) {
    const Term *root = path_root(term);
    return root->kind == TERM_NAME ? root->text : "list";
}

Expr *check_subscript(Checker *checker, const Term *term, Expr *length) {
    Expr *index = check_integer(checker, term->right, "an index");
    const char *message = arena_format(
        checker->arena, "index {0} is outside `%s`, whose length is {1}", indexed_name(term));
    return checked_index(checker, index, length, term->span, message);
}

static Expr *check_delayed_read(Checker *checker, const Member *member, const Term *term) {
    Expr *delay = check_integer(checker, term->right, "a delay");

    Symbol *value = new_local(checker, member->symbol->name, member->symbol->type);
    Stmt *read = block_effect(checker->arena, checker->block, EFFECT_READ_DELAYED, delay, NULL);
    read->symbol = value;
    read->text = member->symbol->name;
    read->span = term->span;
    return expr_symbol(checker->arena, value);
}

static Expr *check_array_element(Checker *checker, const Term *term) {
    Expr *on_host = check_host_element(checker, term);
    if (on_host) return on_host;
    const Member *array = find_member(checker, term->left);
    if (is_pointer(checker, term->left))
        return check_element(checker, term->left, term->right, term->span, false);
    if (array && member_side(array) == SIDE_POST && (checker->code->place & IN_SYNAPSE))
        return check_delayed_read(checker, array, term);
    check_value(checker, term->right);
    if (array && array->is_faulty) return expr_error(checker->arena);
    if (array && member_side(array) == SIDE_PRE && (checker->code->place & IN_SYNAPSE))
        report_error(checker->diagnostics, term->span,
                     "only postsynaptic values can be read with a delay; `%s` is always read after "
                     "the axonal delay",
                     array->symbol->name);
    else if (check_value(checker, term->left)->type != TYPE_ERROR)
        report_error(checker->diagnostics, term->left->span, "`%s` is not an array",
                     span_text(checker->arena, term->left->span));
    return expr_error(checker->arena);
}

// A constant list, indexed at run time, becomes an unnamed array that all its uses share.
static const Member *table_for(Checker *checker, const Value *list, Name name) {
    EACH (member, checker->definition->members)
        if ((*member)->table && (*member)->table->items.items == list->items.items) return *member;
    const Type type = list_type(list, checker->evaluator->scalar);
    const char *what = arena_format(checker->arena, "`%s`", name.text);
    Dimensions shape = {0};
    if (!value_flatten(checker->evaluator, list, type, what, &shape, &(Numbers){0})) return NULL;
    Member *table =
        definition_add_member(checker->arena, checker->definition, MEMBER_ARRAY, name, type);
    table->table = arena_copy(checker->arena, list, sizeof *list);
    table->table_shape = shape;
    return table;
}

static Expr *check_table_element(Checker *checker, const Value *list, Terms subscripts) {
    Arena *arena = checker->arena;
    const Term *root = path_root(subscripts.items[0]);
    const char *name = indexed_name(root);
    if (list->kind != VALUE_LIST) {
        report_error(checker->diagnostics, list->span, "only a list can be indexed, not %s",
                     value_description(list));
        return expr_error(arena);
    }
    const Member *table = table_for(checker, list, (Name){name, root->span});
    if (!table) return expr_error(arena);
    const Dimensions shape = table->table_shape;
    if (shape.count != subscripts.count) {
        report_error(checker->diagnostics, root->span, "this list takes %zu %s, not %zu",
                     shape.count, shape.count == 1 ? "index" : "indices", subscripts.count);
        return expr_error(arena);
    }
    Expr *flat = NULL;
    for (size_t axis = 0; axis < shape.count; axis++) {
        Expr *length = expr_integer(arena, TYPE_U32, (int64_t)shape.items[axis]);
        Expr *index = check_subscript(checker, subscripts.items[axis], length);
        flat =
            flat ? expr_binary(arena, OP_ADD, expr_binary(arena, OP_MULTIPLY, flat, length), index)
                 : index;
    }
    return keep(checker, "entry", element_of(checker, table, flat));
}

bool is_constant_term(Checker *checker, const Term *term) {
    Value unused;
    if (!term) return true;
    if (term->kind == TERM_NAME) {
        const Constant *family = scope_find(checker->definition->scope, term->text);
        if (!family || !family->is_family) return find_constant(checker, term, &unused);
        return !find_local(checker, term->text) && !find_member(checker, term);
    }
    if (term->kind == TERM_MEMBER) return false;
    if (term->kind == TERM_CALL && strcmp(term->text, "len") != 0 && !function_find(term->text))
        return false;
    EACH (argument, term->arguments)
        if (!is_constant_term(checker, argument->value)) return false;
    EACH (item, term->items)
        if (!is_constant_term(checker, *item)) return false;
    return is_constant_term(checker, term->condition) && is_constant_term(checker, term->left) &&
           is_constant_term(checker, term->right);
}

static Expr *check_index(Checker *checker, const Term *term) {
    if (term->op == OP_MULTIPLY && !is_pointer(checker, term->left)) {
        report_error(checker->diagnostics, term->focus,
                     "this `*` has no left operand, and what follows is not a pointer");
        return expr_error(checker->arena);
    }
    if (term->left->kind == TERM_MEMBER) return check_group_read(checker, term->left, term->right);
    if (!is_constant_term(checker, path_root(term)))
        return keep(checker, "entry", check_array_element(checker, term));

    // Indices are applied at compile time for as long as they are constant.
    size_t depth = 0;
    const Term *known = term;
    for (; !is_constant_term(checker, known); known = known->left)
        depth++;
    const Constant *family =
        known->kind == TERM_NAME ? scope_find(checker->definition->scope, known->text) : NULL;
    if (family && family->is_family) {
        report_error(checker->diagnostics, term->span,
                     "the index of `%s`, a family of constants, must be known at compile time",
                     family->name);
        report_help(checker->diagnostics, "a list can take any index: `const NAME = [%s[0], ...];`",
                    family->name);
        return expr_error(checker->arena);
    }
    const Value value = evaluate(checker->evaluator, checker->definition->scope, known);
    if (depth == 0 || value.kind == VALUE_ERROR) return constant_in_code(checker, &value, NULL);
    Terms subscripts = {arena_allocate(checker->arena, depth * sizeof(Term *)), depth, depth};
    for (const Term *part = term; part != known; part = part->left)
        subscripts.items[--depth] = (Term *)part;
    return check_table_element(checker, &value, subscripts);
}

static Expr *check_clock(Checker *checker) {
    Symbol *now = new_local(checker, "t", checker->evaluator->timepoint);
    block_effect(checker->arena, checker->block, EFFECT_GET_TIME, NULL, NULL)->symbol = now;
    return expr_symbol(checker->arena, now);
}

static bool names_clock(const Checker *checker, const Term *term) {
    return checker->code->place == IN_RUN && term->kind == TERM_NAME &&
           strcmp(term->text, "t") == 0 && !find_local(checker, "t");
}

static Expr *check_indexed_place(Checker *checker, const Term *term) {
    if (is_pointer(checker, term->left))
        return check_element(checker, term->left, term->right, term->span, true);
    const Member *member = find_member(checker, term->left);
    Expr *on_host = member ? check_host_element(checker, term) : NULL;
    if (on_host) {
        member->symbol->written = true;
        return on_host;
    }
    if (check_index(checker, term)->type != TYPE_ERROR)
        report_error(checker->diagnostics, term->span, "cannot assign to %s `%s`",
                     member                                       ? "the past of"
                     : is_constant_term(checker, path_root(term)) ? "an element of the constant"
                                                                  : "an element of the built-in",
                     indexed_name(term));
    return expr_error(checker->arena);
}

static Expr *check_place(Checker *checker, const Term *term, bool is_also_read, GroupPath *path) {
    if (names_clock(checker, term)) return check_clock(checker);
    const Term *whole = term->kind == TERM_INDEX ? term->left : term;
    if (whole->kind == TERM_MEMBER) {
        Expr *parameter = check_group_write(checker, whole, path);
        if (whole == term || parameter->type == TYPE_ERROR) return parameter;
        report_error(checker->diagnostics, term->span,
                     "a dynamic parameter is one number, and takes no index");
        return expr_error(checker->arena);
    }
    if (term->kind == TERM_INDEX) return check_indexed_place(checker, term);
    Symbol *symbol = check_assignable(checker, term, is_also_read);
    return symbol ? expr_symbol(checker->arena, symbol) : expr_error(checker->arena);
}

static Expr *check_assignment(Checker *checker, const Term *term, bool is_used) {
    Arena *arena = checker->arena;
    const bool is_postfix = term->kind == TERM_POSTFIX;
    Expr *value = is_postfix ? expr_integer(arena, TYPE_I32, 1) : check_value(checker, term->right);
    GroupPath path = {0};
    Expr *place = check_place(checker, term->left, term->op != OP_NONE, &path);
    if (place->type == TYPE_ERROR) return place;
    Expr *before = is_postfix && is_used ? keep(checker, "before", place) : place;
    if (term->op == OP_NONE)
        lint_conversion(checker, term->right, value, place->type);
    else
        value = apply_operator(checker, term, place, value);

    if (names_clock(checker, term->left)) {
        block_effect(arena, checker->block, EFFECT_SET_TIME, expr_convert(arena, value, TYPE_F64),
                     NULL)
            ->span = term->span;
        if (!is_postfix) return check_clock(checker);
    } else if (place->kind == EXPR_LOAD) {
        Stmt *store =
            block_add(arena, checker->block, (Stmt){.kind = STMT_STORE, .span = term->span});
        PUSH(arena, store->operands, place);
        PUSH(arena, store->operands, expr_convert(arena, value, place->type));
    } else {
        block_set(arena, checker->block, STMT_ASSIGN, place->symbol, value);
        if (term->left->kind == TERM_MEMBER) finish_group_write(checker, &path, place);
    }
    return before;
}

static Block check_effects_apart(Checker *checker, const Term *term) {
    Block block = {0}, *outer = checker->block;
    checker->block = &block;
    check_effect(checker, term);
    checker->block = outer;
    return block;
}

void check_effect(Checker *checker, const Term *term) {
    if (term->kind == TERM_ASSIGN || term->kind == TERM_POSTFIX) {
        if (is_pointer(checker, term))
            move_pointer(checker, term);
        else
            check_assignment(checker, term, false);
    } else if (term->kind == TERM_BINARY && term->op == OP_COMMA) {
        check_effect(checker, term->left);
        check_effect(checker, term->right);
    } else if (term->kind == TERM_CONDITIONAL) {
        Expr *condition = check_value(checker, term->condition);
        const Block chosen = check_effects_apart(checker, term->left);
        block_if(checker->arena, checker->block, condition, chosen,
                 check_effects_apart(checker, term->right));
    } else {
        check_term(checker, term);
    }
}

static Expr *check_term(Checker *checker, const Term *term) {
    Arena *arena = checker->arena;
    const Type written = resolve_type(checker->evaluator, term->type);
    switch (term->kind) {
    case TERM_INTEGER: return expr_integer(arena, written, (int64_t)term->integer);
    case TERM_BOOLEAN: return expr_integer(arena, TYPE_BOOL, (int64_t)term->integer);
    case TERM_REAL: return expr_real(arena, written, term->real);
    case TERM_NAME:
        return names_clock(checker, term) ? check_clock(checker) : check_name(checker, term);
    case TERM_UNARY: return check_unary(checker, term);
    case TERM_BINARY: return check_binary(checker, term);
    case TERM_ASSIGN:
    case TERM_POSTFIX: return check_assignment(checker, term, true);
    case TERM_CONDITIONAL: return check_conditional(checker, term);
    case TERM_CAST: return check_cast(checker, term->left, written);
    case TERM_CALL: return check_call(checker, term);
    case TERM_INDEX: return check_index(checker, term);
    case TERM_MEMBER: return check_group_read(checker, term, NULL);
    case TERM_STRING:
        report_error(checker->diagnostics, term->span, "in code, only `printf` takes strings");
        break;
    case TERM_LIST:
        report_error(checker->diagnostics, term->span, "a list cannot be written in code");
        report_help(checker->diagnostics, "make it a `const`, or bind it to an `array` member");
        break;
    }
    return expr_error(arena);
}
