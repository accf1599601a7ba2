// Parameters whose values make no sense where their model uses them, often for their unit.
#include "ir/lint/lint.h"
#include "parser/walk.h"

#include <math.h>
#include <string.h>

// Within a step, a decay this fast leaves under 2%.
enum { MOST_TIME_CONSTANTS_IN_A_STEP = 4 };

// The terms of a definition whose values are worth a look.
typedef struct {
    Arena *arena;
    Terms divisors, chances, delays;
    Map tested; // names that a condition mentions, and so may guard against
    Map locals;
} Survey;

typedef struct {
    Network *network;
    Arena *arena;
    Diagnostics *diagnostics;
    const Instance *instance;
    const Survey *survey;
} Review;

static void note_tested(void *context, const Term *term) {
    Survey *survey = context;
    if (term->kind == TERM_NAME) map_put(survey->arena, &survey->tested, term->text, survey);
}

static bool calls(const Term *term, const char *name) {
    return (term->kind == TERM_CALL || term->dollar) && strcmp(modern_name(term), name) == 0;
}

static void survey_term(void *context, const Term *term) {
    Survey *survey = context;
    walk_term(&(Visitor){.term = note_tested, .context = survey}, term->condition);
    if (term->op == OP_DIVIDE) PUSH(survey->arena, survey->divisors, term->right);
    if ((term->op == OP_LESS || term->op == OP_LESS_EQUAL) && calls(term->left, "gennrand_uniform"))
        PUSH(survey->arena, survey->chances, term->right);
    if (calls(term, "addToPostDelay") && term->arguments.count == 2)
        PUSH(survey->arena, survey->delays, term->arguments.items[1].value);
}

static void survey_statement(void *context, const Statement *statement) {
    Survey *survey = context;
    if (statement->body)
        walk_term(&(Visitor){.term = note_tested, .context = survey}, statement->value);
    EACH (local, statement->declarators)
        map_put(survey->arena, &survey->locals, local->name.text, survey);
}

static const Survey *survey_of(Arena *arena, Map *surveys, const Definition *definition) {
    const char *key = arena_format(arena, "%p", (const void *)definition);
    Survey *survey = map_get(surveys, key);
    if (survey) return survey;
    survey = NEW(arena, Survey, .arena = arena);
    walk_declaration(&(Visitor){survey_term, survey_statement, survey}, definition->syntax);
    map_put(arena, surveys, key, survey);
    return survey;
}

typedef struct {
    const Review *review;
    bool is_unknown, is_tested;
    Span blamed; // where its first parameter is bound, or its first constant is defined
} Operands;

static void note_operand(void *context, const Term *term) {
    Operands *operands = context;
    if (term->kind != TERM_NAME) return;
    const Instance *instance = operands->review->instance;
    const Survey *survey = operands->review->survey;
    const Member *member = definition_member(instance->definition, term->text);
    const Constant *constant = scope_find(instance->scope, term->text);
    operands->is_unknown |= map_get(&survey->locals, term->text) ||
                            (member && member->kind > MEMBER_DERIVED) ||
                            (!constant && !term_is_name(term, "dt"));
    operands->is_tested |= map_get(&survey->tested, term->text) != NULL;
    if (constant && !operands->blamed.source) operands->blamed = constant->declared;
}

// False unless the term is a formula on at least one parameter or constant.
static bool work_out(const Review *review, const Term *term, double *number, Operands *operands) {
    *operands = (Operands){.review = review};
    walk_term(&(Visitor){.term = note_operand, .context = operands}, term);
    if (operands->is_unknown || !operands->blamed.source) return false;
    const Value value =
        evaluate_quietly(&review->network->evaluator, review->instance->scope, term);
    *number = number_as_real(value.number);
    return value.kind == VALUE_NUMBER;
}

static void note_use(const Review *review, const Term *term) {
    report_note(review->diagnostics, term->span, "`%s` uses it here", review->instance->name);
}

static void lint_uses(const Review *review) {
    Diagnostics *diagnostics = review->diagnostics;
    double number;
    Operands operands;
    EACH (term, review->survey->divisors) {
        if (!work_out(review, *term, &number, &operands) || number != 0 || operands.is_tested)
            continue;
        report_warning(diagnostics, operands.blamed, "`%s` is 0, and `%s` divides by it",
                       span_text(review->arena, (*term)->span),
                       review->instance->definition->name.text);
        note_use(review, *term);
    }
    EACH (term, review->survey->chances) {
        if (!work_out(review, *term, &number, &operands) || number <= 1) continue;
        report_warning(diagnostics, operands.blamed, "`%s` is %g, but stands for a probability",
                       span_text(review->arena, (*term)->span), number);
        note_use(review, *term);
        report_help(diagnostics, "for a rate in Hz, the chance in a step is `rate * dt / 1000.0`");
    }
    EACH (term, review->survey->delays) {
        if (!work_out(review, *term, &number, &operands) || number == trunc(number)) continue;
        report_warning(diagnostics, operands.blamed,
                       "a delay counts steps, so %.17g is cut to %.0f", number, trunc(number));
        note_use(review, *term);
        report_help(diagnostics, "for a delay in ms, write `rint(delay / dt)`");
    }
}

static void lint_time_constant(const Review *review, const char *name, const Value *value) {
    const double tau = value->number.real, dt = review->network->dt;
    if (tau < 0) {
        report_warning(review->diagnostics, value->span, "the time `%s` is negative: %g", name,
                       tau);
    } else if (tau > 0 && tau * MOST_TIME_CONSTANTS_IN_A_STEP < dt) {
        report_warning(review->diagnostics, value->span,
                       "`%s` is %g ms, far less than a step of %g ms", name, tau, dt);
        report_help(review->diagnostics, "times are in ms; if this is in seconds, write %g",
                    1000 * tau);
    }
}

// A factor of decay that rounds to 1 stops the decay, and one that rounds to 0 removes a term.
static void lint_rounding(const Review *review, const Member *member, const Value *value) {
    const double exact = value->number.real;
    const double stored = instance_bound(review->instance, member)->number.real;
    const bool is_derived = member->kind == MEMBER_DERIVED;
    if (stored == exact || stored != is_derived || (is_derived && 1 - exact < 1e-12)) return;
    report_warning(review->diagnostics, is_derived ? review->instance->span : value->span,
                   "`%s` is %.12g, which a float rounds to %g", member->symbol->name, exact,
                   stored);
    report_help(review->diagnostics, "check its unit, or set `precision = double`");
}

void lint_instance(Network *network, Map *surveys, const Instance *instance) {
    if (!instance) return;
    Arena *arena = network->evaluator.arena;
    const Definition *model = instance->definition;
    Review review = {network, arena, network->evaluator.diagnostics, instance, NULL};
    EACH (member, model->members) {
        if ((*member)->kind > MEMBER_DERIVED || !type_is_real((*member)->symbol->type)) continue;
        const Constant *bound = scope_find(instance->scope, (*member)->symbol->name);
        if (bound->value.kind != VALUE_NUMBER) continue;
        if (is_time_constant(*member)) lint_time_constant(&review, bound->name, &bound->value);
        lint_rounding(&review, *member, &bound->value);
    }
    // Built-in models say what they need with `require`.
    if (model->name.span.source->built_in) return;
    review.survey = survey_of(arena, surveys, model);
    lint_uses(&review);
}
