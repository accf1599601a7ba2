// Type checking of what makes and changes synapses, and of the host code that prepares for it.
#include "ir/check.h"

#include <string.h>

static Expr *size_of_side(Checker *checker, SideKind side) {
    return expr_symbol(
        checker->arena,
        checker->definition->builtins[side == SIDE_PRE ? BUILTIN_NUM_PRE : BUILTIN_NUM_POST]);
}

static Expr *check_neuron(Checker *checker, const Term *call, SideKind side) {
    return checked_index(
        checker, whole_argument(checker, call, 0), size_of_side(checker, side), call->span,
        side == SIDE_POST ? "a synapse onto neuron {0}, but the target population has {1} neurons"
                          : "a synapse from neuron {0}, but the source population has {1} neurons");
}

static Expr *request(Checker *checker, const Term *call, Effect effect, Exprs operands) {
    block_add(
        checker->arena, checker->block,
        (Stmt){.kind = STMT_EFFECT, .span = call->span, .effect = effect, .operands = operands});
    return no_value(checker);
}

// Each group checks the number of indices against its own kernel.
Expr *check_connect(Checker *checker, const Term *call) {
    if ((call->arguments.count == 0 || !checker->definition->kernel_size) &&
        !check_arity(checker, call, 1))
        return expr_error(checker->arena);
    Exprs operands = {0};
    PUSH(checker->arena, operands,
         check_neuron(checker, call, checker->code->place == IN_COLUMN ? SIDE_PRE : SIDE_POST));
    for (size_t i = 1; i < call->arguments.count; i++)
        PUSH(checker->arena, operands, keep(checker, "index", whole_argument(checker, call, i)));
    return request(checker, call, EFFECT_CONNECT, operands);
}

Expr *check_grow(Checker *checker, const Term *call) {
    Arena *arena = checker->arena;
    const Members given = synapse_members(arena, checker->definition);
    if (!check_arity(checker, call, 1 + given.count)) {
        Text form = {.arena = arena};
        EACH (member, given)
            text_append(&form, ", %s", (*member)->symbol->name);
        report_help(checker->diagnostics, "write `add_synapse(post%s)`", text_string(&form));
        return expr_error(arena);
    }
    Exprs operands = {0};
    PUSH(arena, operands, check_neuron(checker, call, SIDE_POST));
    EACH (member, given) {
        const Symbol *symbol = (*member)->symbol;
        Expr *value = check_value(checker, call->arguments.items[operands.count].value);
        PUSH(arena, operands,
             keep(checker, symbol->name, expr_convert(arena, value, symbol->type)));
    }
    return request(checker, call, EFFECT_GROW, operands);
}

Expr *check_prune(Checker *checker, const Term *call) {
    return request(checker, call, EFFECT_PRUNE, (Exprs){0});
}

static bool is_named(Checker *checker, const Term *call, const char *prefix, const char *name,
                     const char *suffix) {
    return strcmp(call->text, arena_format(checker->arena, "%s%s%s", prefix, name, suffix)) == 0;
}

static Expr *check_allocation(Checker *checker, const Term *call, Member *array) {
    Arena *arena = checker->arena;
    if (!check_arity(checker, call, 1)) return expr_error(arena);
    array->is_allocated = array->symbol->written = true;
    Expr *count = checked_index(checker, whole_argument(checker, call, 0),
                                expr_integer(arena, TYPE_U32, INT32_MAX), call->span,
                                "cannot allocate an array of {0} elements");
    block_effect(arena, checker->block, EFFECT_ALLOCATE, expr_symbol(arena, array->symbol), count)
        ->span = call->span;
    return no_value(checker);
}

// Values travel between host and device by themselves.
static Expr *ignore(Checker *checker, const Term *call) {
    EACH (argument, call->arguments)
        check_effect(checker, argument->value);
    return no_value(checker);
}

Expr *check_transfer(Checker *checker, const Term *call) {
    const Place place = checker->code->place;
    if (place == IN_HOST_UPDATE && is_named(checker, call, "pull", "RowLength", "FromDevice"))
        return ignore(checker, call);
    EACH (member, checker->definition->members) {
        const char *name = (*member)->symbol->name;
        const bool is_building = place == IN_HOST_INIT && (*member)->length;
        if (is_building && is_named(checker, call, "allocate", name, ""))
            return check_allocation(checker, call, *member);
        if (is_building
                ? is_named(checker, call, "push", name, "")
                : place == IN_HOST_UPDATE && (is_named(checker, call, "push", name, "ToDevice") ||
                                              is_named(checker, call, "pull", name, "FromDevice")))
            return ignore(checker, call);
    }
    return NULL;
}

Expr *check_host_element(Checker *checker, const Term *term) {
    const Term *name = term->left;
    if (checker->code->place != IN_HOST_UPDATE || name->kind != TERM_NAME ||
        find_local(checker, name->text))
        return NULL;
    const Member *member = find_member(checker, name);
    Symbol *lengths = checker->definition->builtins[BUILTIN_ROW_LENGTH];
    if (member ? member->kind != MEMBER_PRE_VAR && member->kind != MEMBER_POST_VAR
               : strcmp(name->text, lengths->name) != 0)
        return NULL;
    Arena *arena = checker->arena;
    Expr *index = check_subscript(checker, term,
                                  size_of_side(checker, member ? member_side(member) : SIDE_PRE));
    if (index->type == TYPE_ERROR) return index;
    return expr_load(arena, expr_symbol(arena, member ? member->symbol : lengths),
                     expr_integer(arena, TYPE_U64, 0), index);
}
