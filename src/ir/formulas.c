// Checks a model's defaults, derived members and requirements once, before any group binds it.
#include "ir/bind.h"

// Binding works formulas out in this order, and within a stage in the order declared.
typedef enum { STAGE_PARAM, STAGE_REQUIREMENT, STAGE_DERIVED, STAGE_LAST } Stage;

typedef struct {
    Evaluator *evaluator;
    const Definition *definition;
    const Member *owner; // NULL for a setting
    Stage stage;
    Scope *scope; // holds the members that it uses, with values unknown
} Formula;

static Stage stage_of(const Member *member) {
    if (member->kind == MEMBER_PARAM) return STAGE_PARAM;
    return member->kind == MEMBER_DERIVED ? STAGE_DERIVED : STAGE_LAST;
}

static bool is_known_first(const Formula *formula, const Member *member) {
    const Stage stage = stage_of(member);
    if (stage == STAGE_LAST || stage != formula->stage) return stage < formula->stage;
    return member->symbol->index < formula->owner->symbol->index;
}

static void report_unavailable(const Formula *formula, const Member *member, Span span) {
    Diagnostics *diagnostics = formula->evaluator->diagnostics;
    const char *name = member->symbol->name;
    if (member == formula->owner) {
        report_error(diagnostics, span, "`%s` is defined in terms of itself", name);
        return;
    }
    const Stage stage = stage_of(member);
    if (stage == STAGE_LAST)
        report_error(diagnostics, span, "a formula cannot use `%s`, which is declared `%s`", name,
                     member_keyword(member->kind));
    else
        report_error(diagnostics, span, "`%s` is used before it has been worked out", name);
    report_note(diagnostics, member->symbol->declared, "`%s` is declared here", name);
    report_help(diagnostics, "%s",
                stage == STAGE_LAST       ? "formulas use constants, `param` and `derived` members"
                : stage == formula->stage ? "declare it first"
                                          : "derived members come after parameters and `require`");
}

static bool check_operand(const Formula *formula, const Term *name) {
    const Member *member = definition_member(formula->definition, name->text);
    const bool has_value = scope_find(formula->scope, name->text) != NULL;
    // In `param scalar tau = tau`, the default is a constant of the same name.
    if (!member || (member == formula->owner && has_value))
        return has_value || evaluate(formula->evaluator, formula->scope, name).kind != VALUE_ERROR;
    if (member->is_faulty) return false;
    if (!is_known_first(formula, member)) {
        report_unavailable(formula, member, name->span);
        return false;
    }
    scope_define(formula->evaluator->arena, formula->scope, name->text,
                 (Value){.kind = VALUE_ERROR});
    return true;
}

// Evaluation would miss the names in an operand that a parameter's value rules out.
static bool check_operands(const Formula *formula, const Term *term) {
    if (!term || term->kind == TERM_MEMBER) return true;
    if (term->kind == TERM_NAME) return check_operand(formula, term);
    bool is_sound = check_operands(formula, term->condition);
    is_sound &= check_operands(formula, term->left);
    is_sound &= check_operands(formula, term->right);
    EACH (item, term->items)
        is_sound &= check_operands(formula, *item);
    EACH (argument, term->arguments)
        is_sound &= check_operands(formula, argument->value);
    return is_sound;
}

static Scope *unknown_operands(const Formula *formula) {
    Arena *arena = formula->evaluator->arena;
    const Value unknown = {.kind = VALUE_ERROR};
    Scope *scope = scope_create(arena, formula->definition->scope);
    if (formula->definition->kind == KIND_SPARSE || formula->definition->kind == KIND_TOEPLITZ) {
        scope_define(arena, scope, "num_pre", unknown);
        scope_define(arena, scope, "num_post", unknown);
    }
    return scope;
}

static void check_result(Network *network, const Member *owner, const Value *value) {
    Evaluator *evaluator = &network->evaluator;
    if (!owner || owner->kind == MEMBER_DERIVED) {
        value_is_number(evaluator, value, "this formula");
        return;
    }
    if (owner->length || value->kind == VALUE_LIST || is_varying_parameter(value)) return;
    Number number;
    if (!member_is_variable(owner) || value->kind == VALUE_NUMBER)
        value_as_number(evaluator, value, owner->symbol->type,
                        arena_format(evaluator->arena, "the default of `%s`", owner->symbol->name),
                        &number);
    else if (value->kind == VALUE_CALL && !is_call_of(value, "file"))
        check_initialiser_call(network, value, owner);
}

static bool is_sound(Network *network, const Definition *definition, const Member *owner,
                     Stage stage, const Term *term) {
    Evaluator *evaluator = &network->evaluator;
    Formula formula = {evaluator, definition, owner, stage, NULL};
    formula.scope = unknown_operands(&formula);
    if (!check_operands(&formula, term)) return false;
    const size_t errors = evaluator->diagnostics->error_count;
    const Value value = evaluate(evaluator, formula.scope, term);
    check_result(network, owner, &value);
    return errors == evaluator->diagnostics->error_count;
}

static Terms sound_conditions(Network *network, const Definition *definition, Terms conditions) {
    Terms sound = {0};
    EACH (condition, conditions)
        if (is_sound(network, definition, NULL, STAGE_REQUIREMENT, *condition))
            PUSH(network->evaluator.arena, sound, *condition);
    return sound;
}

void check_formulas(Network *network, Definition *definition) {
    EACH (item, definition->members) {
        Member *member = *item;
        if (member->value && !member->is_faulty && member->kind < MEMBER_REF)
            member->is_faulty =
                !is_sound(network, definition, member, stage_of(member), member->value);
    }
    definition->requirements = sound_conditions(network, definition, definition->requirements);
    definition->expectations = sound_conditions(network, definition, definition->expectations);
    if (definition->mean_row_length &&
        !is_sound(network, definition, NULL, STAGE_LAST, definition->mean_row_length))
        definition->mean_row_length = NULL;
}
