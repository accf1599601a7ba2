// Groups that are sound alone, but do not reach each other, or never run.
#include "ir/bind.h"
#include "ir/lint/lint.h"
#include "ir/program.h"

#include <math.h>
#include <string.h>

// What the run block does.
typedef struct {
    Arena *arena;
    Map called, read; // update groups, and groups
    bool steps;
} Experiment;

static void note_host_call(void *context, Stmt *stmt) {
    Experiment *experiment = context;
    Arena *arena = experiment->arena;
    if (stmt->kind != STMT_EFFECT) return;
    experiment->steps |= stmt->effect == EFFECT_STEP;
    if (stmt->effect == EFFECT_UPDATE) map_put(arena, &experiment->called, stmt->text, stmt);
    if (stmt->effect >= EFFECT_PRINT && stmt->effect <= EFFECT_GET)
        map_put(arena, &experiment->read,
                arena_substring(arena, stmt->text, strcspn(stmt->text, ".")), stmt);
}

static bool can_spike(const Group *population) {
    return definition_code(population->model->definition, "threshold_condition") != NULL;
}

static void explain_silence(Diagnostics *diagnostics, const Group *population) {
    const Name model = population->model->definition->name;
    report_note(diagnostics, model.span, "`%s` has no `threshold_condition`", model.text);
}

// `input` is NULL for Isyn.
static void lint_input(Diagnostics *diagnostics, const Group *sender, const Group *population,
                       const Member *input) {
    const Definition *model = population->model->definition;
    const Symbol *symbol = input ? input->symbol : model->builtins[BUILTIN_ISYN];
    if (symbol->first_read.source) return;
    report_warning(diagnostics, sender->span,
                   "`%s` sends its input to `%s`, which never reads `%s`", sender->name,
                   population->name, symbol->name);
    report_note(diagnostics, model->name.span, "its model is `%s`", model->name.text);
}

// The constant that a group binds to the member that an expression names, or else NaN.
static double bound_value(const Instance *instance, const Expr *expr, Span *span) {
    const Member *member =
        expr->symbol ? definition_member(instance->definition, expr->symbol->name) : NULL;
    if (!member || member->symbol != expr->symbol) return NAN;
    const Bound *bound = instance_bound(instance, member);
    *span = bound->span;
    if (!bound->buffer) return number_as_real(bound->number);
    const Origin *origin = &bound->buffer->origin;
    return origin->kind == FROM_CONSTANT ? number_as_real(origin->values.items[0]) : NAN;
}

static void note_product(void *is_conductance, const Expr *expr) {
    if (expr->op != OP_MULTIPLY) return;
    for (int side = 0; side < 2; side++) {
        const Symbol *factor = expr->operands[side]->symbol;
        *(bool *)is_conductance |= factor && strcmp(factor->name, "inSyn") == 0 &&
                                   expr->operands[!side]->op == OP_SUBTRACT;
    }
}

// Whether it multiplies its input by a difference, and can see the neuron's potential.
static bool is_conductance(const Definition *postsynaptic) {
    bool has_product = false, has_reference = false;
    EACH (code, postsynaptic->code)
        block_visit_exprs(code->body, note_product, &has_product);
    EACH (member, postsynaptic->members)
        has_reference |= (*member)->kind == MEMBER_REF;
    return has_product && has_reference;
}

static void lint_weight(Diagnostics *diagnostics, const Group *group, const Code *on_spike) {
    EACH (item, on_spike->body) {
        const Stmt *stmt = *item;
        Span span = {0};
        if (stmt->kind != STMT_EFFECT ||
            (stmt->effect != EFFECT_ADD_TO_POST && stmt->effect != EFFECT_ADD_TO_POST_DELAY) ||
            !(bound_value(group->model, stmt->operands.items[0], &span) < 0) ||
            !is_conductance(group->postsynaptic->definition))
            continue;
        report_warning(diagnostics, span, "this weight is negative, but `%s` takes a conductance",
                       group->postsynaptic->definition->name.text);
        report_help(diagnostics, "to inhibit, use a positive weight and a low reversal potential");
    }
}

static void lint_drawn_delays(Diagnostics *diagnostics, const Buffer *delays) {
    const Instance *initialiser = delays ? delays->origin.initialiser : NULL;
    const Constant *mean = initialiser ? map_get(&initialiser->scope->constants, "mean") : NULL;
    if (!mean) return;
    const Member *member = definition_member(initialiser->definition, "mean");
    const double steps = number_as_real(mean->value.number);
    // One that converts from ms does so in a derived member, and its code sees only that.
    if (!member->symbol->first_read.source || !mean->value.is_written_real || steps == trunc(steps))
        return;
    report_warning(diagnostics, mean->value.span,
                   "`%s` counts steps, but a mean of %g looks like ms", delays->name, steps);
    report_help(diagnostics, "`NormalClippedDelay` takes ms");
}

// Otherwise something learns or reads its variables or `out_post`, and that may be all it is for.
static bool only_carries_spikes(const Group *group, const Experiment *experiment) {
    return is_feedforward(group->model->definition) && !synapses_change(group) &&
           !group->has_updates && !group->is_rewired && !group->input &&
           !map_get(&experiment->read, group->name);
}

static void lint_synapses(Diagnostics *diagnostics, const Group *group,
                          const Experiment *experiment) {
    const bool is_plain = only_carries_spikes(group, experiment);
    const Definition *model = group->model->definition;
    const bool sends = definition_count_effects(model, EFFECT_ADD_TO_POST) +
                           definition_count_effects(model, EFFECT_ADD_TO_POST_DELAY) >
                       0;
    const Value *postsynaptic = find_argument(group->draft.settings, "postsynaptic");
    const Code *on_spike = side_code(model, SIDE_PRE, "spike_syn");
    if (sends && is_plain) lint_input(diagnostics, group, group->target, group->target_input);
    if (!sends && !group->input && postsynaptic && !is_call_of(postsynaptic, "DeltaCurr"))
        report_warning(diagnostics, postsynaptic->span,
                       "`%s` never calls `addToPost`, so this gets no input", model->name.text);
    if (definition_count_effects(model, EFFECT_ADD_TO_PRE) > 0)
        lint_input(diagnostics, group, group->source, group->source_input);
    if (on_spike && is_plain && !can_spike(group->source)) {
        report_warning(diagnostics, group->span, "`%s` waits for spikes, but `%s` can never spike",
                       group->name, group->source->name);
        explain_silence(diagnostics, group->source);
    }
    if (on_spike) lint_weight(diagnostics, group, on_spike);
    lint_drawn_delays(diagnostics, group->stored_delay);
}

// Without a run block, the host's own program does the calling.
static void lint_experiment(const Network *network, const Experiment *experiment) {
    Diagnostics *diagnostics = network->evaluator.diagnostics;
    const Definition *run = network->run_syntax;
    const char *automatic = "after_step";
    EACH (group, network->update_groups) {
        if (group->hidden || strcmp(group->name, automatic) == 0 ||
            map_get(&experiment->called, group->name))
            continue;
        const Span span = group->updates.items[0]->draft.syntax->update_group.span;
        if (closest_name(group->name, (Strings){&automatic, 1, 1})) {
            report_warning(diagnostics, span, "only `after_step` runs without a call, not `%s`",
                           group->name);
        } else if (run) {
            report_warning(diagnostics, span, "the run block never calls `update(%s)`",
                           group->name);
            report_help(diagnostics, "call it, or put its updates `in after_step`");
        }
    }
    if (run && !experiment->steps && network->recordings.count + network->samplings.count > 0)
        report_warning(diagnostics, run->name.span,
                       "the run block never calls `step`, so the recordings will be empty");
}

static void lint_recordings(Network *network) {
    Diagnostics *diagnostics = network->evaluator.diagnostics;
    EACH (record, network->records) {
        const Group *group = map_get(&network->groups_by_name, record->call.text);
        if (group->kind != GROUP_POPULATION || strcmp(record->call.member, "spikes") != 0 ||
            definition_member(group->model->definition, "spikes") || can_spike(group))
            continue;
        report_warning(diagnostics, record->call.span, "`%s` can never spike", group->name);
        explain_silence(diagnostics, group);
    }
}

void lint_network(Network *network) {
    Diagnostics *diagnostics = network->evaluator.diagnostics;
    EACH (definition, network->all_definitions)
        if (!(*definition)->name.span.source->built_in && (*definition)->builtins[0])
            lint_definition(network, *definition);
    Experiment experiment = {.arena = network->evaluator.arena};
    if (network->run_syntax)
        block_visit(network->run_syntax->code.items[0].body, note_host_call, &experiment);
    Map surveys = {0};
    EACH (item, network->groups) {
        const Group *group = *item;
        lint_instance(network, &surveys, group->model);
        lint_instance(network, &surveys, group->postsynaptic);
        lint_instance(network, &surveys, group->snippet);
        if (group->kind == GROUP_SYNAPSES) lint_synapses(diagnostics, group, &experiment);
        if (group->kind == GROUP_CURRENT_SOURCE)
            lint_input(diagnostics, group, group->target, group->target_input);
    }
    EACH (buffer, network->buffers)
        lint_instance(network, &surveys, (*buffer)->origin.initialiser);
    lint_recordings(network);
    lint_experiment(network, &experiment);
}
