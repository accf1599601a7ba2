// Populations, current sources and synapse groups, from their drafts.
#include "ir/bind.h"

#include <inttypes.h>
#include <string.h>

void check_settings(Network *network, Arguments settings, const char *owner,
                    const char *const *names) {
    Diagnostics *diagnostics = network->evaluator.diagnostics;
    EACH (setting, settings) {
        const Name name = setting->name;
        if (!name.text) {
            report_error(diagnostics, setting->value->span, "%s takes `name = value`", owner);
            continue;
        }
        Strings known = {0};
        bool is_known = false;
        for (size_t i = 0; names[i]; i++) {
            PUSH(network->evaluator.arena, known, names[i]);
            is_known |= strcmp(names[i], name.text) == 0;
        }
        if (!is_known) {
            report_error(diagnostics, name.span, "%s has no setting `%s`", owner, name.text);
            if (!suggest(diagnostics, name.text, known) && known.count > 0)
                report_help(diagnostics, "it has: %s",
                            join_strings(network->evaluator.arena, known, ", "));
        } else if (find_argument(settings, name.text) != setting->value) {
            report_error(diagnostics, name.span, "`%s` is set twice", name.text);
        }
    }
}

static uint32_t count_setting(Network *network, const Group *group, const char *name, int64_t least,
                              int64_t most) {
    const Value *value = find_argument(group->draft.settings, name);
    int64_t count = least;
    if (!value) return 0;
    const char *what = arena_format(network->evaluator.arena, "`%s`", name);
    if (value_as_count(&network->evaluator, value, least, most, what, &count) &&
        strstr(name, "steps"))
        warn_of_time_as_steps(&network->evaluator, value, what);
    return (uint32_t)count;
}

static Group *find_population(Network *network, const char *name, const Term *written) {
    const Group *named = name ? map_get(&network->groups_by_name, name) : NULL;
    if (!named || named->kind == GROUP_POPULATION)
        return network_find_group(network, name, written->span);
    report_error(network->evaluator.diagnostics, written->span, "`%s` is not a population", name);
    report_note(network->evaluator.diagnostics, named->span, "it is declared here");
    return NULL;
}

static const Member *find_target_input(Network *network, const Group *population,
                                       const Value *word) {
    if (!population || !word || word->kind != VALUE_WORD || strcmp(word->text, "Isyn") == 0)
        return NULL;
    const Definition *model = population->model->definition;
    Strings names = {0};
    PUSH(network->evaluator.arena, names, "Isyn");
    EACH (member, model->members) {
        if ((*member)->kind != MEMBER_INPUT) continue;
        if (strcmp((*member)->symbol->name, word->text) == 0) return *member;
        PUSH(network->evaluator.arena, names, (*member)->symbol->name);
    }
    report_error(network->evaluator.diagnostics, word->span, "`%s` has no input `%s`",
                 population->name, word->text);
    if (!suggest(network->evaluator.diagnostics, word->text, names))
        report_help(network->evaluator.diagnostics, "declare `input scalar %s = 0.0;` in `%s`",
                    word->text, model->name.text);
    return NULL;
}

// References of one kind must point into the group that the model is attached to.
static void check_attached(Network *network, const Instance *instance, MemberKind kind,
                           const Group *attached) {
    Diagnostics *diagnostics = network->evaluator.diagnostics;
    EACH (member, instance->definition->members) {
        const Bound *bound = instance_bound(instance, *member);
        if ((*member)->kind != kind || !bound->buffer || bound->buffer->owner == attached) continue;
        report_error(diagnostics, bound->span, "%s `%s` must point into `%s`, not `%s`",
                     member_keyword(kind), (*member)->symbol->name, attached->name,
                     bound->buffer->owner->name);
        report_note(diagnostics, (*member)->symbol->declared, "`%s` is declared here",
                    (*member)->symbol->name);
    }
}

static Instance *bind_per_neuron(Network *network, Group *group, ModelKind kind, const Value *call,
                                 const char *name, const Group *population) {
    Instance *instance = bind_model(network, group, kind, call, name, TYPE_VOID);
    if (!instance) return NULL;
    bind_variables(network, instance, call, population->shape);
    check_attached(network, instance, MEMBER_REF, population);
    return instance;
}

// A group without a shape cannot be built, but its arguments may have errors of their own.
static void check_call_alone(Network *network, Group *group, ModelKind kind, const Value *call) {
    if (call) bind_model(network, group, kind, call, group->name, TYPE_VOID);
}

void build_population(Network *network, Group *group) {
    const Draft *draft = &group->draft;
    check_settings(network, draft->settings, "a population", (const char *[]){NULL});
    int64_t size;
    if (!value_as_count(&network->evaluator, &draft->size, 1, MAX_NEURONS,
                        arena_format(network->evaluator.arena, "the size of `%s`", group->name),
                        &size)) {
        check_call_alone(network, group, KIND_NEURON, &draft->call);
        return;
    }
    group->shape = (Shape){.axes = AXIS_BATCH | AXIS_NEURON, .neurons = (uint32_t)size};
    group->model = bind_per_neuron(network, group, KIND_NEURON, &draft->call, group->name, group);
}

void build_current_source(Network *network, Group *group) {
    const Draft *draft = &group->draft;
    check_settings(network, draft->settings, "a current source",
                   (const char *[]){"target_var", NULL});
    group->target = find_population(network, draft->target, draft->syntax->target);
    if (!group->target) {
        check_call_alone(network, group, KIND_CURRENT_SOURCE, &draft->call);
        return;
    }
    group->shape = group->target->shape;
    group->target_input =
        find_target_input(network, group->target, find_argument(draft->settings, "target_var"));
    group->model = bind_per_neuron(network, group, KIND_CURRENT_SOURCE, &draft->call, group->name,
                                   group->target);
}

static void check_postsynaptic_references(Network *network, const Instance *instance) {
    Arena *arena = network->evaluator.arena;
    const char *stem = arena_format(arena, "%s.psm.", instance->name);
    EACH (member, instance->definition->members) {
        const Bound *bound = instance_bound(instance, *member);
        if ((*member)->kind == MEMBER_PSM_REF && bound->buffer &&
            strncmp(bound->buffer->name, stem, strlen(stem)) != 0)
            report_error(
                network->evaluator.diagnostics, bound->span,
                "psm_ref `%s` must point into the group's own postsynaptic model: `%sname`",
                (*member)->symbol->name, stem);
    }
}

static Instance *bind_weight_update(Network *network, Group *group, const Value *call) {
    Diagnostics *diagnostics = network->evaluator.diagnostics;
    Instance *instance =
        bind_model(network, group, KIND_WEIGHT_UPDATE, call, group->name, TYPE_VOID);
    if (!instance) return NULL;
    bind_variables(network, instance, call, group->shape);
    const size_t errors = diagnostics->error_count;
    check_attached(network, instance, MEMBER_PRE_REF, group->source);
    check_attached(network, instance, MEMBER_POST_REF, group->target);
    check_postsynaptic_references(network, instance);
    if (errors != diagnostics->error_count) return NULL;
    check_element_names(network, instance,
                        (Shape){.axes = AXIS_NEURON | AXES_SYNAPSE, .synapses = group});
    check_weight_update(network, instance);
    return errors == diagnostics->error_count ? instance : NULL;
}

static const Value *find_weight_update(Network *network, const Group *group) {
    const char *name = "weight_update";
    const Value *call = find_argument(group->draft.settings, name);
    if (call) return call;
    EACH (setting, group->draft.settings)
        if (closest_name(setting->name.text, (Strings){&name, 1, 1})) return NULL; // reported
    report_error(network->evaluator.diagnostics, group->span, "`%s` needs a `weight_update`",
                 group->name);
    report_help(network->evaluator.diagnostics,
                "for fixed weights, write `weight_update = StaticPulse(g = ...);`");
    return NULL;
}

void build_synapses(Network *network, Group *group) {
    Arena *arena = network->evaluator.arena;
    const Draft *draft = &group->draft;
    const Arguments settings = draft->settings;
    check_settings(network, settings, "a synapse group",
                   (const char *[]){"weight_update", "postsynaptic", "connectivity", "matrix",
                                    "axonal_delay_steps", "back_prop_delay_steps",
                                    "max_dendritic_delay_timesteps", "max_connections",
                                    "post_target_var", "pre_target_var", NULL});
    const uint32_t axonal = count_setting(network, group, "axonal_delay_steps", 0, MAX_DELAY_STEPS);
    const uint32_t backward =
        count_setting(network, group, "back_prop_delay_steps", 0, MAX_DELAY_STEPS);
    group->delay_limit =
        count_setting(network, group, "max_dendritic_delay_timesteps", 1, MAX_DELAY_STEPS + 1);
    group->max_connections = count_setting(network, group, "max_connections", 1, UINT32_MAX);
    group->source = find_population(network, draft->source, draft->syntax->source);
    group->target = find_population(network, draft->target, draft->syntax->target);
    group->target_input =
        find_target_input(network, group->target, find_argument(settings, "post_target_var"));
    group->source_input =
        find_target_input(network, group->source, find_argument(settings, "pre_target_var"));
    group->sides[SIDE_PRE] = (Side){SIDE_PRE, group, group->source, axonal, 0};
    group->sides[SIDE_POST] = (Side){SIDE_POST, group, group->target, backward, 0};
    const Value *weight_update = find_weight_update(network, group);
    const Value *postsynaptic = find_argument(settings, "postsynaptic");
    if (!group->source || !group->target || !bind_connectivity(network, group)) {
        check_call_alone(network, group, KIND_POSTSYNAPTIC, postsynaptic);
        check_call_alone(network, group, KIND_WEIGHT_UPDATE, weight_update);
        return;
    }
    group->shape = (Shape){.axes = AXIS_BATCH | AXES_SYNAPSE, .synapses = group};

    const Value by_default = {.kind = VALUE_CALL, .span = group->span, .text = "DeltaCurr"};
    group->postsynaptic = bind_per_neuron(
        network, group, KIND_POSTSYNAPTIC, postsynaptic ? postsynaptic : &by_default,
        arena_format(arena, "%s.psm", group->name), group->target);
    if (weight_update) group->model = bind_weight_update(network, group, weight_update);
}
