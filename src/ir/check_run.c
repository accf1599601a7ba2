// Type checking of what only the run block can say: step, update, print, save and Group.name[i].
#include "ir/check.h"

#include <string.h>

static Stmt *call_host(Checker *checker, Effect effect, Span span, const char *text,
                       Expr *operand) {
    Stmt *stmt = block_effect(checker->arena, checker->block, effect, operand, NULL);
    stmt->span = span;
    stmt->text = text;
    return stmt;
}

Expr *check_step(Checker *checker, const Term *call) {
    Arena *arena = checker->arena;
    const Term *term = call->arguments.items[0].value;
    Expr *count = check_integer(checker, term, "the number of steps");
    count = keep(checker, "steps", expr_convert(arena, count, TYPE_I64));
    block_fault_if(arena, checker->block,
                   expr_binary(arena, OP_LESS, count, expr_integer(arena, TYPE_I64, 0)), term->span,
                   "cannot take {0} steps", count, NULL);
    call_host(checker, EFFECT_STEP, call->span, NULL, count);
    return no_value(checker);
}

Expr *check_update(Checker *checker, const Term *call) {
    const Term *group = call->arguments.items[0].value;
    if (group->kind == TERM_NAME && network_update_group(checker->network, group->text)) {
        call_host(checker, EFFECT_UPDATE, call->span, group->text, NULL);
        return no_value(checker);
    }
    const char *name = span_text(checker->arena, group->span);
    report_error(checker->diagnostics, group->span, "there is no update group `%s`", name);
    Strings names = {0};
    EACH (known, checker->network->update_groups)
        PUSH(checker->arena, names, known->name);
    if (!suggest(checker->diagnostics, name, names))
        report_help(checker->diagnostics, "a group is the name after `in` in a `custom_update`");
    return no_value(checker);
}

static bool mentions_local(const Checker *checker, const Term *term) {
    if (!term) return false;
    if (term->kind == TERM_NAME) return find_local(checker, term->text) != NULL;
    return mentions_local(checker, term->left) || mentions_local(checker, term->right);
}

static bool evaluate_reference(Checker *checker, const Term *term, Value *reference) {
    if (term->kind != TERM_MEMBER) {
        report_error(checker->diagnostics, term->span, "expected a variable, written `Group.name`");
        report_help(checker->diagnostics, "to print one number, use `printf`");
        return false;
    }
    for (const Term *part = term; part->left; part = part->left) {
        if (!mentions_local(checker, part->right)) continue;
        report_error(checker->diagnostics, part->right->span,
                     "the index in a group's name must be known at compile time");
        return false;
    }
    *reference = evaluate(checker->evaluator, checker->definition->scope, term);
    return reference->kind == VALUE_REFERENCE;
}

// What a run block can name.
typedef struct {
    const char *name;
    Type type;      // TYPE_VOID for spikes
    uint64_t count; // 0 if only the runtime can tell
} Readable;

static bool find_readable(Checker *checker, const Term *term, Readable *found) {
    Network *network = checker->network;
    Value reference;
    if (!evaluate_reference(checker, term, &reference)) return false;
    const Group *group = network_find_group(network, reference.text, term->span);
    if (!group) return false;
    const char *member = reference.member;
    *found = (Readable){arena_format(checker->arena, "%s.%s", group->name, member), TYPE_U32, 0};
    const bool is_hidden = map_get(&network->buffers_by_name, found->name) != NULL;

    if (!is_hidden && group->kind == GROUP_SYNAPSES && group->wiring != WIRING_DENSE &&
        (strcmp(member, "pre") == 0 || strcmp(member, "post") == 0))
        return true;
    if (!is_hidden && group->kind == GROUP_POPULATION && strcmp(member, "spikes") == 0) {
        found->type = TYPE_VOID;
        if (group->is_recorded) return true;
        report_error(checker->diagnostics, term->span, "the spikes of `%s` are not recorded",
                     group->name);
        report_help(checker->diagnostics, "add `record %s;`",
                    span_text(checker->arena, term->span));
        return false;
    }
    const Buffer *buffer = network_find_variable(network, &reference);
    if (!buffer) return false;
    found->type = buffer->type;
    if (buffer->kind == BUFFER_VARIABLE)
        found->count = shape_batches(network, buffer->shape) * shape_elements(buffer->shape);
    return true;
}

Expr *check_output(Checker *checker, const Term *call) {
    Readable readable;
    if (find_readable(checker, call->arguments.items[0].value, &readable))
        call_host(checker, strcmp(call->text, "print") == 0 ? EFFECT_PRINT : EFFECT_SAVE,
                  call->span, readable.name, NULL);
    return no_value(checker);
}

Expr *check_group_read(Checker *checker, const Term *member, const Term *index) {
    Arena *arena = checker->arena;
    Readable readable;
    if (checker->code->place != IN_RUN) {
        report_error(checker->diagnostics, member->span,
                     "only the run block can name a group's variable");
        report_help(checker->diagnostics, "declare a `ref` member, and bind it to `%s`",
                    span_text(arena, member->span));
        return expr_error(arena);
    }
    if (!find_readable(checker, member, &readable)) return expr_error(arena);
    if (readable.type == TYPE_VOID) {
        report_error(checker->diagnostics, member->span, "spikes can only be printed or saved");
        return expr_error(arena);
    }
    if (!index && readable.count != 1) {
        report_error(checker->diagnostics, member->span, "`%s` has many values", readable.name);
        report_help(checker->diagnostics, "read one with `[index]`, or all with `print(...)`");
        return expr_error(arena);
    }
    Expr *position =
        index ? check_integer(checker, index, "an index") : expr_integer(arena, TYPE_I64, 0);
    position = keep(checker, "index", expr_convert(arena, position, TYPE_I64));
    if (index && readable.count > 0) {
        Expr *count = expr_integer(arena, TYPE_U64, (int64_t)readable.count);
        block_fault_if(
            arena, checker->block, expr_binary(arena, OP_GREATER_EQUAL, position, count),
            index->span,
            arena_format(arena, "index {0} is outside `%s`, whose length is {1}", readable.name),
            position, count);
    }
    Symbol *value = new_local(checker, member->text, readable.type);
    call_host(checker, EFFECT_GET, member->span, readable.name, position)->symbol = value;
    return expr_symbol(arena, value);
}
