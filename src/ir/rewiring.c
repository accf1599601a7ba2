// Custom connectivity updates: the group that one rewires, and what its references may be.
#include "ir/bind.h"

static Group *find_synapses(Network *network, const Group *group) {
    Diagnostics *diagnostics = network->evaluator.diagnostics;
    const Span span = group->draft.syntax->target->span;
    Group *synapses = network_find_group(network, group->draft.target, span);
    if (!synapses) return NULL;
    if (synapses->kind == GROUP_SYNAPSES && synapses->matrix->storage == ROWS_SPARSE)
        return synapses;
    report_error(diagnostics, span, "only SPARSE synapses can be rewired, but `%s` is %s",
                 synapses->name,
                 synapses->kind == GROUP_SYNAPSES ? synapses->matrix->name : "not a synapse group");
    return NULL;
}

// A row is rewired once for all batch instances, so its code cannot look at any one of them.
static void check_batch(Network *network, const Member *member, const Bound *bound) {
    const Symbol *symbol = member->symbol;
    const Span use = symbol->first_read.source ? symbol->first_read : symbol->first_write;
    if (shape_batches(network, bound->buffer->shape) == 1 ||
        (member->kind == MEMBER_REF && !use.source))
        return;
    Diagnostics *diagnostics = network->evaluator.diagnostics;
    report_error(diagnostics, bound->span,
                 "`%s` has the batch axis, but all instances are rewired alike",
                 bound->buffer->name);
    if (use.source) report_note(diagnostics, use, "it is used here, as `%s`", symbol->name);
    report_help(diagnostics, "reduce it with a custom update first, and refer to the result");
}

static void check_reference(Network *network, const Instance *instance, const Member *member,
                            const Group *synapses) {
    Diagnostics *diagnostics = network->evaluator.diagnostics;
    const Bound *bound = instance_bound(instance, member);
    const Shape shape = bound->buffer->shape;
    if (member->kind == MEMBER_REF &&
        !((shape.axes & AXES_SYNAPSE) && shape.synapses == synapses)) {
        report_error(diagnostics, bound->span,
                     "ref `%s` must be over the synapses of `%s`, but `%s` is not",
                     member->symbol->name, synapses->name, bound->buffer->name);
        report_help(diagnostics, "reach a neuron's variable with `pre_ref` or `post_ref`");
        return;
    }
    if (member->kind != MEMBER_REF && !check_side_reference(network, instance, member, synapses))
        return;
    if (member->symbol->written && !(shape.axes & AXES_ELEMENT))
        report_error(diagnostics, bound->span,
                     "every row writes `%s`, but `%s` lacks the neuron axis", member->symbol->name,
                     bound->buffer->name);
    check_batch(network, member, bound);
    check_aliasing(network, instance, member);
}

static void note_growth(Network *network, const Instance *instance, Group *synapses) {
    EACH (member, instance->definition->members) {
        Buffer *target = instance_bound(instance, *member)->buffer;
        if ((*member)->kind == MEMBER_REF && target) target->is_written = true;
    }
    if (synapses->max_connections > 0) return;
    report_error(network->evaluator.diagnostics, synapses->span,
                 "`%s` needs `max_connections`, to leave its rows room to grow", synapses->name);
    report_note(network->evaluator.diagnostics, instance->span, "this update adds synapses");
}

void build_rewiring(Network *network, Group *group) {
    const Draft *draft = &group->draft;
    check_settings(network, draft->settings, "a connectivity update", (const char *[]){NULL});
    Group *synapses = find_synapses(network, group);
    Instance *instance =
        bind_model(network, group, KIND_CONNECTIVITY_UPDATE, &draft->call, group->name, TYPE_VOID);
    if (!instance || !synapses) return;

    group->shape = (Shape){.axes = AXES_SYNAPSE, .synapses = synapses};
    EACH (member, instance->definition->members)
        if (member_is_reference(*member) && instance_bound(instance, *member)->buffer)
            check_reference(network, instance, *member, synapses);
    bind_variables(network, instance, &draft->call, group->shape);
    if (definition_count_effects(instance->definition, EFFECT_GROW) > 0)
        note_growth(network, instance, synapses);
    synapses->has_updates = synapses->is_rewired = true;
    group->model = instance;
}
