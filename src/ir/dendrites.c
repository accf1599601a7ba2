// Dendritic delays: the longest that a synapse group has, and whether those known are in range.
#include "ir/bind.h"

#include <inttypes.h>

// What can be said of a delay before the simulation starts.
typedef struct {
    bool is_constant;
    int64_t steps;  // if it is
    Buffer *stored; // the variable that it is read from, if nothing writes that
} Delay;

static bool has_delay(const Stmt *stmt) {
    return stmt->kind == STMT_EFFECT && stmt->effect == EFFECT_ADD_TO_POST_DELAY;
}

static Delay constant_delay(Number number) {
    const bool fits = number_convert(number, TYPE_I64, &number);
    return (Delay){.is_constant = fits, .steps = number.integer};
}

static Delay delay_of(const Instance *model, const Stmt *call) {
    const Expr *delay = call->operands.items[1];
    if (delay->kind == EXPR_CONSTANT) return constant_delay(delay->constant);
    if (delay->kind == EXPR_CONVERT && type_is_real(delay->operands[0]->type))
        delay = delay->operands[0];
    EACH (member, model->definition->members) {
        if ((*member)->symbol != delay->symbol) continue;
        const Bound *bound = instance_bound(model, *member);
        if (!bound->buffer) return constant_delay(bound->number);
        const Origin *origin = &bound->buffer->origin;
        if (bound->buffer->kind == BUFFER_PROCEDURAL && !origin->initialiser)
            return origin->values.count > 0 ? constant_delay(origin->values.items[0])
                                            : (Delay){.is_constant = true};
        if ((*member)->kind == MEMBER_VAR && !bound->buffer->is_written)
            return (Delay){.stored = bound->buffer};
    }
    // One that has had an error draws no more.
    return (Delay){.is_constant = delay->type == TYPE_ERROR};
}

typedef struct {
    const Instance *model;
    const Stmt *unknown; // a call whose delay cannot be known beforehand
    Buffer *stored;
    bool has_others; // delays besides the stored ones
    int64_t longest_constant;
} Survey;

static void survey_delay(void *context, Stmt *stmt) {
    Survey *survey = context;
    if (!has_delay(stmt)) return;
    const Delay delay = delay_of(survey->model, stmt);
    if (delay.stored && (!survey->stored || survey->stored == delay.stored)) {
        survey->stored = delay.stored;
        return;
    }
    survey->has_others = true;
    if (!delay.is_constant)
        survey->unknown = stmt;
    else if (delay.steps > survey->longest_constant)
        survey->longest_constant = delay.steps;
}

static bool is_in_range(Network *network, const Group *synapses, Delay delay, Span span) {
    const int64_t limit = synapses->delay_limit ? synapses->delay_limit : MAX_DELAY_STEPS + 1;
    if (!delay.is_constant || (delay.steps >= 0 && delay.steps < limit)) return true;
    Diagnostics *diagnostics = network->evaluator.diagnostics;
    report_error(diagnostics, span,
                 "a dendritic delay of %" PRId64 " steps is out of range: in `%s` it must be at "
                 "least 0 and below %" PRId64,
                 delay.steps, synapses->name, limit);
    const Value *setting = find_argument(synapses->draft.settings, "max_dendritic_delay_timesteps");
    if (setting && delay.steps >= 0)
        report_note(diagnostics, setting->span, "`max_dendritic_delay_timesteps` sets that limit");
    return false;
}

// A call under a condition may never be made with its delay, so it is checked when it runs.
static bool check_known_delays(Network *network, const Group *synapses, Block code) {
    EACH (stmt, code) {
        if (!has_delay(*stmt)) continue;
        const Delay delay = delay_of(synapses->model, *stmt);
        const Span span = (*stmt)->span.source->built_in ? synapses->model->span : (*stmt)->span;
        if (!is_in_range(network, synapses, delay, span)) return false;
        if (!delay.stored) continue;
        const Origin *origin = &delay.stored->origin;
        EACH (steps, origin->values)
            if (!is_in_range(network, synapses, constant_delay(*steps), origin->span)) return false;
    }
    return true;
}

static void find_delayed_read(void *found, Stmt *stmt) {
    if (stmt->kind == STMT_EFFECT && stmt->effect == EFFECT_READ_DELAYED) *(Stmt **)found = stmt;
}

static bool check_delayed_reads(Network *network, const Group *synapses) {
    Stmt *read = NULL;
    EACH (code, synapses->model->definition->code)
        block_visit(code->body, find_delayed_read, &read);
    if (!read || synapses->delay_limit > 0) return true;
    Diagnostics *diagnostics = network->evaluator.diagnostics;
    report_error(
        diagnostics, synapses->span,
        "`%s` needs `max_dendritic_delay_timesteps`, to say how long `%s` must be remembered",
        synapses->name, read->text);
    report_note(diagnostics, read->span, "it is read with a delay here");
    return false;
}

static void find_limit(Network *network, Group *synapses) {
    if (!check_delayed_reads(network, synapses)) return;
    Survey survey = {.model = synapses->model};
    EACH (code, synapses->model->definition->code) {
        if (!check_known_delays(network, synapses, code->body)) return;
        block_visit(code->body, survey_delay, &survey);
    }
    if (!survey.has_others) synapses->stored_delay = survey.stored;
    if (!survey.has_others || synapses->delay_limit > 0) return;
    if (!survey.unknown && !survey.stored && survey.longest_constant <= MAX_DELAY_STEPS) {
        synapses->delay_limit = (uint32_t)survey.longest_constant + 1;
        return;
    }
    Diagnostics *diagnostics = network->evaluator.diagnostics;
    report_error(
        diagnostics, synapses->span,
        "`%s` needs `max_dendritic_delay_timesteps`: its longest delay cannot be worked out",
        synapses->name);
    if (survey.unknown)
        report_note(diagnostics, survey.unknown->span,
                    "this delay is neither a constant nor a variable that nothing writes");
}

static void check_ring_reference(Network *network, const Group *synapses) {
    Diagnostics *diagnostics = network->evaluator.diagnostics;
    if (definition_count_effects(synapses->model->definition, EFFECT_ADD_TO_POST_DELAY) == 0)
        report_error(diagnostics, synapses->span,
                     "an update refers to `%s.den_delay`, but `%s` never calls `addToPostDelay`",
                     synapses->name, synapses->model->definition->name.text);
    else if (synapses->delay_limit == 0)
        report_error(diagnostics, synapses->span,
                     "`%s` needs `max_dendritic_delay_timesteps`, to say when what is written to "
                     "`den_delay` arrives",
                     synapses->name);
}

void settle_dendritic_delays(Network *network, Group *synapses) {
    const size_t errors = network->evaluator.diagnostics->error_count;
    find_limit(network, synapses);
    if (synapses->input_ring && errors == network->evaluator.diagnostics->error_count)
        check_ring_reference(network, synapses);
}
