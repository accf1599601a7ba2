// Type checking of what only the run block can say: step, update, print, save and Group.name[i].
#include "ir/check.h"

#include <string.h>

static Stmt *call_host(Arena *arena, Block *block, Effect effect, Span span, const char *text,
                       Expr *operand) {
    Stmt *stmt = block_effect(arena, block, effect, operand, NULL);
    stmt->span = span;
    stmt->text = text;
    return stmt;
}

Expr *check_step(Checker *checker, const Term *call) {
    Arena *arena = checker->arena;
    const Term *term = call->arguments.items[0].value;
    Expr *count = keep(checker, "steps", check_count(checker, term, "the number of steps"));
    if (count->kind == EXPR_CONSTANT && is_constant_term(checker, term)) {
        const Value value = evaluate_quietly(checker->evaluator, checker->definition->scope, term);
        warn_of_time_as_steps(checker->evaluator, &value, "the number of steps");
    }
    block_fault_if(arena, checker->block,
                   expr_binary(arena, OP_LESS, count, expr_integer(arena, TYPE_I64, 0)), term->span,
                   "cannot take {0} steps", count, NULL);
    call_host(checker->arena, checker->block, EFFECT_STEP, call->span, NULL, count);
    return no_value(checker);
}

Expr *check_update(Checker *checker, const Term *call) {
    const Term *group = call->arguments.items[0].value;
    if (group->kind == TERM_NAME && network_update_group(checker->network, group->text)) {
        call_host(checker->arena, checker->block, EFFECT_UPDATE, call->span, group->text, NULL);
        return no_value(checker);
    }
    const char *name = span_text(checker->arena, group->span);
    if (checker->evaluator->is_incomplete || is_lost(checker->evaluator, name))
        return no_value(checker);
    const Group *update = map_get(&checker->network->groups_by_name, name);
    if (group->kind == TERM_STRING) {
        report_error(checker->diagnostics, group->span, "an update group is named without quotes");
        return no_value(checker);
    }
    report_error(checker->diagnostics, group->span, "there is no update group `%s`", name);
    if (update && update->kind >= GROUP_UPDATE) {
        const Name owner = update->draft.syntax->update_group;
        report_note(checker->diagnostics, owner.span, "`%s` runs with `update(%s)`", name,
                    owner.text);
        return no_value(checker);
    }
    Strings names = {0};
    EACH (known, checker->network->update_groups)
        PUSH(checker->arena, names, known->name);
    if (!suggest(checker->diagnostics, name, names))
        report_help(checker->diagnostics, "a group is the name after `in` in a `custom_update`");
    return no_value(checker);
}

// What a run block can name.
typedef struct {
    const char *name;
    Type type;      // TYPE_VOID for spikes
    uint64_t count; // 0 if only the runtime can tell
} Readable;

static bool look_up(Checker *checker, Group *group, const char *member, Readable *found) {
    Network *network = checker->network;
    *found = (Readable){arena_format(checker->arena, "%s.%s", group->name, member), TYPE_U32, 0};
    const Buffer *buffer = network_variable(network, group, member);
    if (buffer && !buffer->hidden) {
        found->type = buffer->type;
        if (buffer->kind == BUFFER_VARIABLE)
            found->count = shape_batches(network, buffer->shape) * shape_elements(buffer->shape);
        return true;
    }
    if (network_recording(network, found->name)) {
        found->type = TYPE_VOID;
        return true;
    }
    return group->kind == GROUP_SYNAPSES && group->wiring != WIRING_DENSE &&
           (strcmp(member, "pre") == 0 || strcmp(member, "post") == 0);
}

static void report_unreadable(Checker *checker, const Group *group, const GroupPath *path) {
    const char *member = path->member;
    if (is_lost(checker->evaluator, member)) return;
    const bool is_events = strcmp(member, "pre_events") == 0 || strcmp(member, "post_events") == 0;
    if (group->kind == GROUP_POPULATION ? strcmp(member, "spikes") == 0
                                        : group->kind == GROUP_SYNAPSES && is_events) {
        report_error(checker->diagnostics, path->span, "the %s of `%s` are not recorded", member,
                     group->name);
        report_help(checker->diagnostics, "add `record %s;`",
                    span_text(checker->arena, path->span));
        return;
    }
    const Buffer *buffer = network_find_variable(checker->network, &(Value){.kind = VALUE_REFERENCE,
                                                                            .span = path->span,
                                                                            .text = group->name,
                                                                            .member = member});
    if (buffer)
        report_error(checker->diagnostics, path->span, "only a custom update can refer to `%s`",
                     buffer->name);
}

// What a term such as L[i].V may name. The groups that lack the variable are left out of the path.
typedef struct {
    GroupPath path;
    LIST(Readable) readables; // one for each of the path's candidates
} Choice;

static bool find_readables(Checker *checker, const Term *term, Choice *choice) {
    GroupPath *path = &choice->path;
    if (!check_group_path(checker, term, path)) return false;
    const Group *first = path->candidates.items[0].group;
    EACH (candidate, path->candidates) {
        Readable readable;
        if (!look_up(checker, candidate->group, path->member, &readable)) continue;
        path->candidates.items[choice->readables.count] = *candidate;
        PUSH(checker->arena, choice->readables, readable);
    }
    path->candidates.count = choice->readables.count;
    if (path->candidates.count == 0) report_unreadable(checker, first, path);
    return path->candidates.count > 0;
}

Expr *check_output(Checker *checker, const Term *call) {
    const Effect effect = strcmp(call->text, "print") == 0 ? EFFECT_PRINT : EFFECT_SAVE;
    Choice choice = {0};
    if (!find_readables(checker, call->arguments.items[0].value, &choice)) return no_value(checker);
    for (size_t i = 0; i < choice.readables.count; i++)
        call_host(checker->arena, &choice.path.candidates.items[i].body, effect, call->span,
                  choice.readables.items[i].name, NULL);
    add_group_choice(checker, &choice.path);
    return no_value(checker);
}

static bool is_in_run_block(Checker *checker, const Term *member) {
    if (checker->code->place == IN_RUN) return true;
    report_error(checker->diagnostics, member->span,
                 "only the run block can name a group's variable");
    report_help(checker->diagnostics, "declare a `ref` member, and bind it to `%s`",
                span_text(checker->arena, member->span));
    return false;
}

// The type that holds a value of any of them, or TYPE_ERROR.
static Type element_type(Checker *checker, const Choice *choice, bool is_indexed) {
    const Span span = choice->path.span;
    Type type = choice->readables.items[0].type;
    EACH (readable, choice->readables) {
        if (readable->type == TYPE_VOID) {
            report_error(checker->diagnostics, span, "spikes can only be printed or saved");
            return TYPE_ERROR;
        }
        if (!is_indexed && readable->count != 1) {
            report_error(checker->diagnostics, span, "`%s` has many values", readable->name);
            report_help(checker->diagnostics, "read one with `[index]`, or all with `print(...)`");
            return TYPE_ERROR;
        }
        if (readable->type != type) type = type_common(type, readable->type);
    }
    return type;
}

static Expr *read_element(Checker *checker, Block *block, const Readable *readable, Expr *position,
                          Span span) {
    Arena *arena = checker->arena;
    Expr *count = expr_integer(arena, TYPE_U64, (int64_t)readable->count);
    if (readable->count > 0)
        block_fault_if(
            arena, block, expr_binary(arena, OP_GREATER_EQUAL, position, count), span,
            arena_format(arena, "index {0} is outside `%s`, whose length is {1}", readable->name),
            position, count);
    Symbol *element = new_local(checker, "element", readable->type);
    call_host(arena, block, EFFECT_GET, span, readable->name, position)->symbol = element;
    return expr_symbol(arena, element);
}

Expr *check_group_read(Checker *checker, const Term *member, const Term *index) {
    Arena *arena = checker->arena;
    Choice choice = {0};
    const bool is_found =
        is_in_run_block(checker, member) && find_readables(checker, member, &choice);
    Expr *position =
        index ? check_integer(checker, index, "an index") : expr_integer(arena, TYPE_I64, 0);
    const Type type = is_found ? element_type(checker, &choice, index != NULL) : TYPE_ERROR;
    if (type == TYPE_ERROR) return expr_error(arena);

    position = keep(checker, "index", expr_convert(arena, position, TYPE_I64));
    Symbol *value = new_local(checker, member->text, type);
    block_set(arena, checker->block, STMT_DECLARE, value, expr_integer(arena, type, 0));
    for (size_t i = 0; i < choice.readables.count; i++) {
        Block *body = &choice.path.candidates.items[i].body;
        block_set(arena, body, STMT_ASSIGN, value,
                  read_element(checker, body, &choice.readables.items[i], position,
                               (index ? index : member)->span));
    }
    add_group_choice(checker, &choice.path);
    return expr_symbol(arena, value);
}

static const Buffer *find_dynamic(Checker *checker, const GroupPath *path, const Group *group) {
    const char *name = arena_format(checker->arena, "%s.%s", group->name, path->member);
    const Buffer *buffer = map_get(&checker->network->buffers_by_name, name);
    return buffer && buffer->parametrises && !buffer->shape.axes ? buffer : NULL;
}

static void report_unwritable(Checker *checker, const GroupPath *path, Group *group) {
    const Member *named = definition_member(group->model->definition, path->member);
    Readable readable;
    if (named && named->kind == MEMBER_PARAM) {
        report_error(checker->diagnostics, path->span, "the parameter `%s.%s` is not dynamic",
                     group->name, path->member);
        report_help(checker->diagnostics, "bind it as `%s = dynamic(...)`", path->member);
    } else if (look_up(checker, group, path->member, &readable)) {
        report_error(checker->diagnostics, path->span, "the run block can only read `%s`",
                     readable.name);
        report_help(checker->diagnostics,
                    "write it in a custom update, and call that with `update(GROUP)`");
    } else {
        report_unreadable(checker, group, path);
    }
}

Expr *check_group_write(Checker *checker, const Term *member, GroupPath *path) {
    Arena *arena = checker->arena;
    if (!is_in_run_block(checker, member) || !check_group_path(checker, member, path))
        return expr_error(arena);
    Group *first = path->candidates.items[0].group;
    size_t kept = 0;
    Type type = TYPE_VOID;
    EACH (candidate, path->candidates) {
        const Buffer *buffer = find_dynamic(checker, path, candidate->group);
        if (!buffer) continue;
        type = kept == 0 || type == buffer->type ? buffer->type : type_common(type, buffer->type);
        path->candidates.items[kept++] = *candidate;
    }
    path->candidates.count = kept;
    if (kept == 0) {
        report_unwritable(checker, path, first);
        return expr_error(arena);
    }
    Symbol *value = new_local(checker, member->text, type);
    block_set(arena, checker->block, STMT_DECLARE, value, expr_integer(arena, type, 0));
    EACH (candidate, path->candidates) {
        const Buffer *buffer = find_dynamic(checker, path, candidate->group);
        block_set(arena, &candidate->body, STMT_ASSIGN, value,
                  read_element(checker, &candidate->body,
                               &(Readable){buffer->name, buffer->type, 0},
                               expr_integer(arena, TYPE_I64, 0), path->span));
    }
    add_group_choice(checker, path);
    return expr_symbol(arena, value);
}

void finish_group_write(Checker *checker, GroupPath *path, Expr *value) {
    EACH (candidate, path->candidates) {
        const Buffer *buffer = find_dynamic(checker, path, candidate->group);
        candidate->body = (Block){0};
        call_host(checker->arena, &candidate->body, EFFECT_SET, path->span, buffer->name,
                  expr_convert(checker->arena, value, buffer->type));
    }
    add_group_choice(checker, path);
}
