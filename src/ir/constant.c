// Evaluation of constant terms, in 64-bit integers and doubles.
#include "ir/constant.h"

#include "ir/functions.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

Scope *scope_create(Arena *arena, Scope *parent) {
    return NEW(arena, Scope, .parent = parent);
}

Constant *scope_find(const Scope *scope, const char *name) {
    for (; scope; scope = scope->parent) {
        Constant *constant = map_get(&scope->constants, name);
        if (constant) return constant;
    }
    return NULL;
}

Constant *scope_define(Arena *arena, Scope *scope, const char *name, Value value) {
    Constant *constant = NEW(arena, Constant, .name = name, .value = value, .declared = value.span);
    map_put(arena, &scope->constants, name, constant);
    Strings *listed = strchr(name, '[') ? &scope->members : &scope->names;
    PUSH(arena, *listed, name);
    return constant;
}

void scope_names(Arena *arena, const Scope *scope, Strings *names) {
    for (; scope; scope = scope->parent)
        EACH (name, scope->names)
            PUSH(arena, *names, *name);
}

bool suggest(Diagnostics *diagnostics, const char *name, Strings candidates) {
    if (diagnostics->errors.count > MOST_MESSAGES_SHOWN) return false;
    const char *closest = closest_name(name, candidates);
    if (closest) report_help(diagnostics, "did you mean `%s`?", closest);
    return closest != NULL;
}

bool is_lost(const Evaluator *evaluator, const char *name) {
    if (evaluator->damage.words.count == 0) return false;
    char *stem = arena_substring(evaluator->arena, name, strcspn(name, "["));
    for (char *index; !map_get(&evaluator->damage.words, stem); *index = '\0') {
        index = strrchr(stem, '_');
        if (!index || !isdigit((unsigned char)index[1])) return false;
    }
    return true;
}

Type resolve_type(const Evaluator *evaluator, WrittenType written) {
    _Static_assert((int)WRITTEN_DOUBLE == (int)TYPE_F64, "the two lists of types run in step");
    if (written == WRITTEN_SCALAR) return evaluator->scalar;
    return written == WRITTEN_TIMEPOINT ? evaluator->timepoint : (Type)written;
}

static const Value failed = {.kind = VALUE_ERROR};

const Term *path_root(const Term *path) {
    while (path->kind == TERM_INDEX)
        path = path->left;
    return path;
}

static const char *indexed_name(Evaluator *evaluator, Scope *scope, const char *stem,
                                const Term *subscript, bool brackets) {
    const Value value = evaluate(evaluator, scope, subscript);
    int64_t index;
    if (!value_as_count(evaluator, &value, 0, INT32_MAX, "an index in a name", &index) || !stem)
        return NULL;
    return arena_format(evaluator->arena, brackets ? "%s[%" PRId64 "]" : "%s_%" PRId64, stem,
                        index);
}

static const char *path_name(Evaluator *evaluator, Scope *scope, const Term *path, bool brackets) {
    if (path->kind == TERM_NAME) return path->text;
    if (path->kind != TERM_INDEX) {
        report_error(evaluator->diagnostics, path->span, "expected the name of a group");
        return NULL;
    }
    const char *stem = path_name(evaluator, scope, path->left, brackets);
    return indexed_name(evaluator, scope, stem, path->right, brackets);
}

const char *evaluate_group_name(Evaluator *evaluator, Scope *scope, const Term *path) {
    return path_name(evaluator, scope, path, false);
}

const char *evaluate_constant_name(Evaluator *evaluator, Scope *scope, const Term *path) {
    return path_name(evaluator, scope, path, true);
}

static Value read_constant(Evaluator *evaluator, Scope *scope, const char *name, Span span) {
    Constant *constant = scope_find(scope, name);
    Value value;
    if (constant && !constant->is_family) {
        value = constant->value;
    } else if (strcmp(name, "INFINITY") == 0) {
        value = value_of_number(number_from_real(TYPE_F64, INFINITY), span);
    } else if (constant) {
        report_error(evaluator->diagnostics, span, "`%s` is a family of constants", name);
        report_help(evaluator->diagnostics, "name one of them, as in `%s[0]`", name);
        return failed;
    } else if (!evaluator->read_setting(evaluator, name, &value)) {
        if (evaluator->lacks_file || is_lost(evaluator, name)) return failed;
        report_error(evaluator->diagnostics, span, "no constant `%s` has been defined here", name);
        Strings names = {0};
        scope_names(evaluator->arena, scope, &names);
        if (!suggest(evaluator->diagnostics, name, names))
            report_help(
                evaluator->diagnostics,
                "a `const` must come before its uses, and is local to an `if` or `for` around it");
        return failed;
    }
    value.span = span;
    return value;
}

static Value index_list(Evaluator *evaluator, Scope *scope, const Term *term, Value list) {
    const Value position = evaluate(evaluator, scope, term->right);
    if (list.kind == VALUE_ERROR) return failed;
    if (list.kind != VALUE_LIST) {
        report_error(evaluator->diagnostics, list.span, "only a list can be indexed, not %s",
                     value_description(&list));
        return failed;
    }
    if (list.items.count == 0) {
        report_error(evaluator->diagnostics, term->span, "an empty list cannot be indexed");
        return failed;
    }
    int64_t index;
    const char *what =
        arena_format(evaluator->arena, "an index into a list of %zu", list.items.count);
    if (!value_as_count(evaluator, &position, 0, (int64_t)list.items.count - 1, what, &index))
        return failed;
    Value item = list.items.items[index];
    item.span = term->span;
    return item;
}

// Gives the value of a name under indices. While those lead through a family of constants and have
// not reached a member, it gives the name so far as a VALUE_WORD.
static Value follow_indices(Evaluator *evaluator, Scope *scope, const Term *term) {
    const Constant *root = term->kind == TERM_NAME ? scope_find(scope, term->text) : NULL;
    if (root && root->is_family) return (Value){.kind = VALUE_WORD, .text = term->text};
    if (term->kind != TERM_INDEX) return evaluate(evaluator, scope, term);
    const Value left = follow_indices(evaluator, scope, term->left);
    if (left.kind != VALUE_WORD) return index_list(evaluator, scope, term, left);
    const char *name = indexed_name(evaluator, scope, left.text, term->right, true);
    if (!name) return failed;
    return scope_find(scope, name) ? read_constant(evaluator, scope, name, term->span)
                                   : (Value){.kind = VALUE_WORD, .text = name};
}

static Value evaluate_index(Evaluator *evaluator, Scope *scope, const Term *term) {
    const Value value = follow_indices(evaluator, scope, term);
    if (value.kind != VALUE_WORD) return value;
    return evaluator->is_incomplete ? failed
                                    : read_constant(evaluator, scope, value.text, term->span);
}

static bool is_operand(Evaluator *evaluator, const Value *value, Operator op) {
    if (!value_is_number(evaluator, value, "this operand")) return false;
    if (!operator_needs_integers(op) || !type_is_real(value->number.type)) return true;
    report_real_operand(evaluator->diagnostics, value->span, op, "real");
    return false;
}

void report_real_operand(Diagnostics *diagnostics, Span span, Operator op, const char *type) {
    report_error(diagnostics, span, "`%s` takes integers, not a %s", operator_spelling(op), type);
    if (op == OP_REMAINDER) report_help(diagnostics, "use `fmod(x, y)`");
    if (op == OP_BIT_XOR) report_help(diagnostics, "for a power, use `pow(x, y)`");
}

static bool overflows(Operator op, Number left, Number right) {
    int64_t result;
    if (left.type != TYPE_I64) return false;
    const int64_t a = left.integer, b = right.integer;
    switch (op) {
    case OP_ADD: return __builtin_add_overflow(a, b, &result);
    case OP_SUBTRACT: return __builtin_sub_overflow(a, b, &result);
    case OP_MULTIPLY: return __builtin_mul_overflow(a, b, &result);
    case OP_SHIFT_LEFT: return b >= 0 && b < 64 && __builtin_mul_overflow(a, 1ULL << b, &result);
    default: return false;
    }
}

static Value report_undefined(Evaluator *evaluator, const Term *operation, int64_t right) {
    const bool is_shift = operation->op == OP_SHIFT_LEFT || operation->op == OP_SHIFT_RIGHT;
    report_error(evaluator->diagnostics, operation->focus, "%s",
                 is_shift && (uint64_t)right > 63 ? "a shift must be by 0 to 63 bits"
                 : right == 0                     ? "integer division by zero"
                                                  : "the result does not fit a 64-bit integer");
    return failed;
}

// Within integer arithmetic a dropped fraction is passed on. It matters once it meets a real.
static const Term *follow_truncation(Evaluator *evaluator, const Term *term, const Value *left,
                                     const Value *right) {
    if (term->op < OP_ADD || term->op > OP_DIVIDE) return NULL;
    const Value *inexact = left->truncation ? left : right;
    if (type_is_real(left->number.type) || type_is_real(right->number.type)) {
        warn_of_lost_fraction(evaluator, inexact);
        return NULL;
    }
    if (term->op == OP_DIVIDE && left->number.integer % right->number.integer != 0) return term;
    return inexact->truncation;
}

static Value apply(Evaluator *evaluator, const Term *term, Value left, Value right) {
    const Operator op = term->op;
    if (left.kind == VALUE_STRING && right.kind == VALUE_STRING &&
        (op == OP_EQUAL || op == OP_NOT_EQUAL)) {
        const bool holds = (strcmp(left.text, right.text) == 0) == (op == OP_EQUAL);
        return value_of_number(number_from_integer(TYPE_BOOL, holds), term->span);
    }
    // A string may have been compared with one that had an error.
    if (operator_compares(op) && (left.kind == VALUE_ERROR || right.kind == VALUE_ERROR))
        return failed;
    const bool is_left_usable = is_operand(evaluator, &left, op);
    if (!is_operand(evaluator, &right, op) || !is_left_usable) return failed;
    const Type type = type_common(type_common(left.number.type, right.number.type), TYPE_I64);
    Number a, b, result;
    number_convert(left.number, type, &a);
    number_convert(right.number, type, &b);
    if (overflows(op, a, b) || !number_binary(op, a, b, &result))
        return report_undefined(evaluator, term, b.integer);
    Value value = value_of_number(result, term->span);
    value.truncation = follow_truncation(evaluator, term, &left, &right);
    return value;
}

static Value truth(Evaluator *evaluator, Value value) {
    if (!is_operand(evaluator, &value, OP_NOT)) return failed;
    return value_of_number(number_from_integer(TYPE_BOOL, number_is_true(value.number)),
                           value.span);
}

static Value evaluate_binary(Evaluator *evaluator, Scope *scope, const Term *term) {
    Value left = evaluate(evaluator, scope, term->left);
    if (term->op == OP_COMMA) return evaluate(evaluator, scope, term->right);
    if (term->op != OP_AND && term->op != OP_OR)
        return apply(evaluator, term, left, evaluate(evaluator, scope, term->right));
    left = truth(evaluator, left);
    if (left.kind == VALUE_NUMBER && left.number.integer != (term->op == OP_OR))
        left = truth(evaluator, evaluate(evaluator, scope, term->right));
    left.span = term->span;
    return left;
}

static Value evaluate_assignment(Evaluator *evaluator, Scope *scope, const Term *term) {
    Constant *counter = term->left->kind == TERM_NAME ? scope_find(scope, term->left->text) : NULL;
    if (!counter || !counter->is_counter) {
        report_error(evaluator->diagnostics, term->left->span,
                     "only the counter of a `for` can be assigned at compile time");
        if (term->op == OP_NONE) report_help(evaluator->diagnostics, "to compare, write `==`");
        return failed;
    }
    const Value before = counter->value;
    Value after = term->kind == TERM_POSTFIX
                      ? value_of_number(number_from_integer(TYPE_I64, 1), term->focus)
                      : evaluate(evaluator, scope, term->right);
    if (term->op != OP_NONE) after = apply(evaluator, term, before, after);
    if (!value_as_number(evaluator, &after, before.number.type, "the counter",
                         &counter->value.number))
        return failed;
    return term->kind == TERM_POSTFIX ? before : counter->value;
}

Type resolve_constant_type(const Evaluator *evaluator, WrittenType written) {
    const bool is_alias = written == WRITTEN_SCALAR || written == WRITTEN_TIMEPOINT;
    return is_alias ? TYPE_F64 : resolve_type(evaluator, written);
}

static Value evaluate_cast(Evaluator *evaluator, Scope *scope, const Term *term) {
    const Value operand = evaluate(evaluator, scope, term->left);
    if (!is_operand(evaluator, &operand, OP_NONE)) return failed;
    const Type type = resolve_constant_type(evaluator, term->type);
    if (!type_is_real(type) && type != TYPE_BOOL) warn_of_near_miss(evaluator, &operand);
    Number result;
    if (number_convert(operand.number, type, &result)) return value_of_number(result, term->span);
    report_error(evaluator->diagnostics, term->span, "%s does not fit the type %s",
                 number_text(evaluator->arena, operand.number), type_name(type));
    return failed;
}

static Value call_function(Evaluator *evaluator, const Function *function, const Value *call) {
    if (call->arguments.count != function->arity) {
        report_error(evaluator->diagnostics, call->span, "`%s` takes %u argument%s, not %zu",
                     function->name, function->arity, function->arity == 1 ? "" : "s",
                     call->arguments.count);
        return failed;
    }
    Type types[3] = {0}, type;
    Number numbers[3] = {0}, result;
    for (unsigned i = 0; i < function->arity; i++) {
        const Value *argument = call->arguments.items[i].value;
        if (!is_operand(evaluator, argument, OP_NONE)) return failed;
        numbers[i] = argument->number;
        types[i] = type_common(numbers[i].type, TYPE_I64);
    }
    function = function_resolve(function, types, TYPE_F64, &type);
    bool defined = true;
    for (unsigned i = 0; i < function->arity; i++) {
        if (type_is_real(types[i]))
            warn_of_lost_fraction(evaluator, call->arguments.items[i].value);
        defined &= number_convert(numbers[i], types[i], &numbers[i]);
    }
    if (defined && function_fold(function, numbers, type, &result))
        return value_of_number(result, call->span);
    report_error(evaluator->diagnostics, call->span, "an argument of `%s` is out of range",
                 function->name);
    return failed;
}

static Value call_len(Evaluator *evaluator, const Value *call) {
    const Value *list = call->arguments.count == 1 ? call->arguments.items[0].value : NULL;
    if (list && list->kind == VALUE_LIST)
        return value_of_number(number_from_integer(TYPE_I64, (int64_t)list->items.count),
                               call->span);
    if (!list || list->kind != VALUE_ERROR)
        report_error(evaluator->diagnostics, call->span, "`len` takes one list");
    return failed;
}

static Value evaluate_call(Evaluator *evaluator, Scope *scope, const Term *term) {
    Value call = {.kind = VALUE_CALL,
                  .span = term->span,
                  .text = term->text,
                  .written_in = term->span.source};
    bool positional = term->arguments.count > 0;
    EACH (argument, term->arguments) {
        const Value value = evaluate(evaluator, scope, argument->value);
        PUSH(evaluator->arena, call.arguments,
             (Argument){argument->name, arena_copy(evaluator->arena, &value, sizeof value)});
        positional &= !argument->name.text;
    }
    if (!positional) return call;
    if (strcmp(term->text, "len") == 0) return call_len(evaluator, &call);
    const Function *function = function_find(term->text);
    return function ? call_function(evaluator, function, &call) : call;
}

const Term *split_reference(Arena *arena, const Term *reference, const char **member) {
    const Term *group = reference->left;
    for (*member = reference->text; group->kind == TERM_MEMBER; group = group->left)
        *member = arena_format(arena, "%s.%s", group->text, *member);
    return group;
}

static Value evaluate_reference(Evaluator *evaluator, Scope *scope, const Term *term) {
    const char *member;
    const Term *group = split_reference(evaluator->arena, term, &member);
    const char *name = evaluate_group_name(evaluator, scope, group);
    if (!name) return failed;
    return (Value){.kind = VALUE_REFERENCE, .span = term->span, .text = name, .member = member};
}

// Lists share their items, so a loop could make one far larger than its text.
static Value evaluate_list(Evaluator *evaluator, Scope *scope, const Term *term) {
    Value list = {.kind = VALUE_LIST, .span = term->span, .depth = 1};
    list.items.capacity = term->items.count;
    if (evaluator->open_loops > 0) evaluator->evaluations += 2 * term->items.count; // they are kept
    if (term->items.count > 0)
        list.items.items = arena_allocate(evaluator->arena, term->items.count * sizeof(Value));
    EACH (written, term->items) {
        const Value item = evaluate(evaluator, scope, *written);
        PUSH(evaluator->arena, list.items, item);
        list.extent += 1 + item.extent;
        if (item.depth >= list.depth) list.depth = item.depth + 1;
    }
    if (list.depth <= MAX_LIST_DEPTH && list.extent <= MAX_LIST_EXTENT) return list;
    report_error(evaluator->diagnostics, term->span,
                 "a list may nest %d deep and have %d entries, at most", MAX_LIST_DEPTH,
                 MAX_LIST_EXTENT);
    report_help(evaluator->diagnostics, "keep large data in a file: `file(\"values.npy\")`");
    return failed;
}

Value evaluate(Evaluator *evaluator, Scope *scope, const Term *term) {
    Value value;
    evaluator->evaluations += evaluator->open_loops > 0;
    switch (term->kind) {
    case TERM_INTEGER:
        if (term->integer <= INT64_MAX)
            return value_of_number(number_from_integer(TYPE_I64, (int64_t)term->integer),
                                   term->span);
        report_error(evaluator->diagnostics, term->span, "this does not fit a 64-bit integer");
        return failed;
    case TERM_BOOLEAN:
        return value_of_number(number_from_integer(TYPE_BOOL, (int64_t)term->integer), term->span);
    case TERM_REAL:
        value = value_of_number(
            number_from_real(term->type == WRITTEN_FLOAT ? TYPE_F32 : TYPE_F64, term->real),
            term->span);
        value.is_written_real = !memchr(term->focus.source->text + term->focus.begin, 'e',
                                        term->focus.end - term->focus.begin);
        return value;
    case TERM_STRING: return (Value){.kind = VALUE_STRING, .span = term->span, .text = term->text};
    case TERM_NAME: return read_constant(evaluator, scope, term->text, term->span);
    case TERM_LIST: return evaluate_list(evaluator, scope, term);
    case TERM_UNARY:
        value = evaluate(evaluator, scope, term->left);
        if (!is_operand(evaluator, &value, term->op)) return failed;
        if (value.number.type == TYPE_BOOL) value.number.type = TYPE_I64;
        if (term->op == OP_NEGATE && number_same(value.number, number_lowest(TYPE_I64)))
            return report_undefined(evaluator, term, -1);
        value.number = value_of_number(number_unary(term->op, value.number), term->span).number;
        value.span = term->span;
        return value;
    case TERM_BINARY: return evaluate_binary(evaluator, scope, term);
    case TERM_ASSIGN:
    case TERM_POSTFIX: return evaluate_assignment(evaluator, scope, term);
    case TERM_CONDITIONAL:
        value = truth(evaluator, evaluate(evaluator, scope, term->condition));
        if (value.kind == VALUE_ERROR) return failed;
        return evaluate(evaluator, scope, value.number.integer ? term->left : term->right);
    case TERM_CAST: return evaluate_cast(evaluator, scope, term);
    case TERM_CALL: return evaluate_call(evaluator, scope, term);
    case TERM_INDEX: return evaluate_index(evaluator, scope, term);
    case TERM_MEMBER: return evaluate_reference(evaluator, scope, term);
    }
    return failed;
}

Value evaluate_quietly(Evaluator *evaluator, Scope *scope, const Term *term) {
    Diagnostics *heard = evaluator->diagnostics;
    Diagnostics unheard = {.arena = evaluator->arena, .warning_policy = WARNINGS_HIDE};
    evaluator->diagnostics = &unheard;
    const Value value = evaluate(evaluator, scope, term);
    evaluator->diagnostics = heard;
    return value;
}
