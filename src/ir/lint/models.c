// Models that leave out a part of their job.
#include "ir/lint/lint.h"
#include "parser/walk.h"

#include <string.h>
#include <strings.h>

typedef struct {
    Arena *arena;
    Diagnostics *diagnostics;
    const Definition *definition;
    Map names;        // that it mentions anywhere
    const Term *rate; // a division by a time constant, in code or a formula
} Reading;

bool is_time_constant(const Member *member) {
    return member && member->kind == MEMBER_PARAM &&
           strncasecmp(member->symbol->name, "tau", 3) == 0;
}

static void read_term(void *context, const Term *term) {
    Reading *reading = context;
    if (term->kind == TERM_NAME)
        map_put(reading->arena, &reading->names, modern_name(term), reading);
    if (term->op == OP_DIVIDE && term->right->kind == TERM_NAME &&
        is_time_constant(definition_member(reading->definition, term->right->text)))
        reading->rate = term;
}

// In GeNN 4, `scalar V = $(V);` was the usual way to work on a copy.
static void lint_locals(void *context, const Statement *statement) {
    Reading *reading = context;
    EACH (local, statement->declarators) {
        const Member *member = definition_member(reading->definition, local->name.text);
        if (!member || !member->mode || (local->value && local->value->dollar)) continue;
        report_warning(reading->diagnostics, local->name.span,
                       "this declares a new `%s`, and leaves the member of that name unchanged",
                       local->name.text);
        report_help(reading->diagnostics, "to assign, leave out the type; or choose another name");
    }
}

static void lint_parameters(const Reading *reading) {
    EACH (member, reading->definition->members) {
        const Symbol *symbol = (*member)->symbol;
        if ((*member)->kind > MEMBER_DERIVED || map_get(&reading->names, symbol->name)) continue;
        report_warning(reading->diagnostics, symbol->declared,
                       "`%s` never uses `%s`, so its value has no effect",
                       reading->definition->name.text, symbol->name);
    }
}

static void lint_time_step(const Reading *reading, double dt) {
    const Definition *definition = reading->definition;
    if (!reading->rate || dt == 1 || definition->kind > KIND_POSTSYNAPTIC ||
        map_get(&reading->names, "dt") || map_get(&reading->names, "t"))
        return;
    report_warning(reading->diagnostics, reading->rate->span,
                   "`%s` divides by the time constant `%s`, but never uses `dt`",
                   definition->name.text, reading->rate->right->text);
    report_help(reading->diagnostics,
                "code runs once a step, so multiply a rate of change by `dt`");
}

typedef struct {
    const Symbol *symbol;
    size_t count;
} Writes;

static void count_write(void *context, Stmt *stmt) {
    Writes *writes = context;
    writes->count += stmt->kind == STMT_ASSIGN && stmt->symbol == writes->symbol;
}

static void note_choice(void *has_choice, const Expr *expr) {
    *(bool *)has_choice |= expr->type == TYPE_BOOL;
}

// Whether `sim` always builds on the variable's last value, and never decides to start afresh.
static bool only_integrates(const Code *sim, const Symbol *variable) {
    Writes all = {variable, 0};
    block_visit(sim->body, count_write, &all);
    size_t steps = 0;
    EACH (stmt, sim->body) {
        if ((*stmt)->kind != STMT_ASSIGN || (*stmt)->symbol != variable) continue;
        const Block alone = {stmt, 1, 0};
        bool has_choice = false;
        block_visit_exprs(alone, note_choice, &has_choice);
        steps += !has_choice && block_count_reads(alone, variable) > 0;
    }
    return steps > 0 && steps == all.count;
}

static void lint_threshold(const Reading *reading) {
    const Definition *model = reading->definition;
    const Code *sim = definition_code(model, "sim");
    const Code *threshold = definition_code(model, "threshold_condition");
    if (!sim || !threshold || !definition_reads(model, BUILTIN_ISYN)) return;
    const Operator op = threshold->condition->op;
    const Symbol *level = operator_compares(op) ? threshold->condition->operands[0]->symbol : NULL;
    if (!level || !type_is_real(level->type) || level->kind != SYMBOL_OUTER ||
        !only_integrates(sim, level))
        return;
    if (op == OP_EQUAL) {
        report_warning(reading->diagnostics, threshold->name.span,
                       "`%s` moves in steps, and will pass this threshold without equalling it",
                       level->name);
        report_help(reading->diagnostics, "compare with `>=`");
    } else if (!definition_code(model, "reset") && !model->auto_refractory) {
        report_warning(reading->diagnostics, threshold->name.span,
                       "nothing resets `%s`, so a neuron spikes in every step beyond the threshold",
                       level->name);
        report_help(reading->diagnostics,
                    "add a `reset` block, which may be empty, or `auto_refractory = true;`");
    }
}

static void lint_current(const Reading *reading) {
    const Definition *model = reading->definition;
    const Symbol *sum = model->builtins[BUILTIN_IN_SYN];
    if (sum->first_read.source && !sum->written) {
        report_warning(reading->diagnostics, sum->first_read,
                       "`%s` never lowers `inSyn`, so each spike's input lasts for ever",
                       model->name.text);
        report_help(reading->diagnostics, "add `inSyn = 0.0;`, or `inSyn *= decay;`");
    }
    if (definition_count_effects(model, EFFECT_INJECT_CURRENT) == 0)
        report_warning(reading->diagnostics, model->name.span,
                       "`%s` never calls `injectCurrent`, so its neurons get nothing from it",
                       model->name.text);
}

void lint_definition(const Network *network, const Definition *definition) {
    Reading reading = {network->evaluator.arena, network->evaluator.diagnostics,
                       .definition = definition};
    walk_declaration(&(Visitor){read_term, lint_locals, &reading}, definition->syntax);
    lint_parameters(&reading);
    lint_time_step(&reading, network->dt);
    if (definition->kind == KIND_NEURON) lint_threshold(&reading);
    if (definition->kind == KIND_CURRENT_SOURCE || definition->kind == KIND_POSTSYNAPTIC)
        lint_current(&reading);
}
