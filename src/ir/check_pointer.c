// Type checking of arrays' elements, and of the local pointers into arrays that GeNN's code uses.
#include "ir/check.h"

typedef struct {
    Member *array;       // NULL after an error
    Expr *offset;        // NULL for the array itself
    const Symbol *local; // through which it was reached, if any
} Pointer;

static Symbol *find_local_pointer(const Checker *checker, const Term *term) {
    Symbol *local = term->kind == TERM_NAME && !find_member(checker, term)
                        ? find_local(checker, term->text)
                        : NULL;
    return local && local->pointee ? local : NULL;
}

bool is_pointer(const Checker *checker, const Term *term) {
    if (term->kind == TERM_ASSIGN || term->kind == TERM_POSTFIX)
        return find_local_pointer(checker, term->left) != NULL;
    if (term->kind == TERM_BINARY && (term->op == OP_ADD || term->op == OP_SUBTRACT))
        return is_pointer(checker, term->left) ||
               (term->op == OP_ADD && is_pointer(checker, term->right));
    const Member *member = find_member(checker, term);
    return member ? member->length != NULL : find_local_pointer(checker, term) != NULL;
}

static Expr *moved(Checker *checker, Expr *offset, Operator op, const Term *distance,
                   const char *what) {
    Expr *amount = check_integer(checker, distance, what);
    if (!offset && op == OP_ADD) return amount;
    return expr_binary(checker->arena, op,
                       offset ? expr_convert(checker->arena, offset, TYPE_I64)
                              : expr_integer(checker->arena, TYPE_I64, 0),
                       amount);
}

static Pointer check_pointer(Checker *checker, const Term *term) {
    if (term->kind == TERM_BINARY) {
        const bool is_left = is_pointer(checker, term->left);
        Pointer pointer = check_pointer(checker, is_left ? term->left : term->right);
        pointer.offset = moved(checker, pointer.offset, term->op,
                               is_left ? term->right : term->left, "an offset");
        return pointer;
    }
    Symbol *local = find_local_pointer(checker, term->kind == TERM_NAME ? term : term->left);
    if (!local) return (Pointer){find_member(checker, term), NULL, NULL};
    return (Pointer){definition_member(checker->definition, local->pointee),
                     term->kind == TERM_NAME ? expr_symbol(checker->arena, local)
                                             : move_pointer(checker, term),
                     local};
}

static Expr *offset_of(Checker *checker, Pointer pointer) {
    return pointer.offset ? pointer.offset : expr_integer(checker->arena, TYPE_I64, 0);
}

Expr *check_pointer_value(Checker *checker, Symbol *local, const Term *value) {
    const Type type = local->type;
    local->type = TYPE_I64;
    local->pointee = "";
    if (!value || !is_pointer(checker, value)) {
        report_error(checker->diagnostics, value ? value->span : local->declared,
                     "the pointer `%s` must start as `array` or `array + offset`", local->name);
        return expr_error(checker->arena);
    }
    const Pointer pointer = check_pointer(checker, value);
    if (!pointer.array) return expr_error(checker->arena);
    const Symbol *array = pointer.array->symbol;
    local->pointee = array->name;
    if (array->type != type)
        report_error(checker->diagnostics, value->span, "`%s` points to %s, but `%s` holds %s",
                     local->name, type_name(type), array->name, type_name(array->type));
    return offset_of(checker, pointer);
}

Expr *move_pointer(Checker *checker, const Term *assignment) {
    Arena *arena = checker->arena;
    Symbol *local = find_local_pointer(checker, assignment->left);
    Expr *before = keep(checker, "before", expr_symbol(arena, local)), *after = NULL;
    if (assignment->kind == TERM_POSTFIX) {
        after = expr_binary(arena, assignment->op, before, expr_integer(arena, TYPE_I64, 1));
    } else if (assignment->op == OP_ADD || assignment->op == OP_SUBTRACT) {
        after = moved(checker, before, assignment->op, assignment->right, "an offset");
    } else if (assignment->op == OP_NONE && is_pointer(checker, assignment->right)) {
        const Pointer pointer = check_pointer(checker, assignment->right);
        if (!pointer.array ||
            pointer.array == definition_member(checker->definition, local->pointee))
            after = offset_of(checker, pointer);
    }
    if (!after) {
        report_error(checker->diagnostics, assignment->span,
                     "the pointer `%s` can only move within `%s`", local->name, local->pointee);
        return expr_error(arena);
    }
    block_set(arena, checker->block, STMT_ASSIGN, local, after);
    return assignment->kind == TERM_POSTFIX ? before : expr_symbol(arena, local);
}

static bool may_write(Checker *checker, Pointer pointer, Span span) {
    Symbol *array = pointer.array->symbol;
    if (checker->code->place & IN_LINES) {
        report_error(checker->diagnostics, span,
                     "`%s` cannot write `%s`: it may run more than once, and in any order",
                     checker->code->name.text, array->name);
        report_help(checker->diagnostics, "fill the array in `host_init`");
        return false;
    }
    if (pointer.local && pointer.local->is_const) {
        report_error(checker->diagnostics, span,
                     "cannot assign through `%s`, which points to const", pointer.local->name);
        return false;
    }
    return array->written = true;
}

Expr *check_element(Checker *checker, const Term *term, const Term *index, Span span,
                    bool is_written) {
    Arena *arena = checker->arena;
    const Pointer pointer = check_pointer(checker, term);
    Expr *position = index ? moved(checker, pointer.offset, OP_ADD, index, "an index")
                           : offset_of(checker, pointer);
    if (!pointer.array || (is_written && !may_write(checker, pointer, span)))
        return expr_error(arena);
    position = checked_index(checker, position, expr_symbol(arena, pointer.array->length), span,
                             arena_format(arena, "index {0} is outside `%s`, whose length is {1}",
                                          pointer.array->symbol->name));
    if (position->type == TYPE_ERROR) return position;
    return expr_load(arena, expr_symbol(arena, pointer.array->symbol),
                     expr_integer(arena, TYPE_U64, 0), position);
}
