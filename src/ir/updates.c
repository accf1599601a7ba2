// Custom updates: the axes that one runs over, and what that makes legal.
#include "ir/bind.h"

#include <inttypes.h>

typedef struct {
    Network *network;
    Arena *arena;
    Diagnostics *diagnostics;
    Group *group;
    const Instance *instance;
    // Where the update's elements come from.
    const char *witness;
    Span witness_span;
} Update;

static const char *describe_elements(Arena *arena, Shape shape) {
    if (shape.axes & AXES_SYNAPSE)
        return arena_format(arena, "the synapses of `%s`", shape.synapses->name);
    if (shape.axes & AXIS_KERNEL)
        return arena_format(arena, "the kernel of `%s`", shape.synapses->name);
    return arena_format(arena, "%" PRIu32 " neurons", shape.neurons);
}

// Adds a shape's axes to the update's. Populations of equal size share the neuron axis.
static bool run_over(Update *update, Shape shape, const char *name, Span span) {
    Shape *own = &update->group->shape;
    const Axes elements = shape.axes & AXES_ELEMENT, known = own->axes & AXES_ELEMENT;
    if (elements && !known) {
        own->neurons = shape.neurons;
        own->synapses = shape.synapses;
        update->witness = name;
        update->witness_span = span;
    } else if (elements && (own->neurons != shape.neurons || own->synapses != shape.synapses)) {
        report_error(update->diagnostics, span, "`%s` is over %s, but `%s` is over %s", name,
                     describe_elements(update->arena, shape), update->witness,
                     describe_elements(update->arena, *own));
        report_note(update->diagnostics, update->witness_span, "that sets what `%s` runs over",
                    update->group->name);
        if ((elements ^ known) & AXIS_NEURON)
            report_help(update->diagnostics,
                        "from synapses, reach a neuron's variable with `pre_ref` or `post_ref`");
        return false;
    }
    own->axes |= shape.axes;
    // Each synapse has its entry in the kernel.
    if (own->axes & AXES_SYNAPSE) own->axes &= ~AXIS_KERNEL;
    return true;
}

static bool find_shape(Update *update) {
    const Draft *draft = &update->group->draft;
    bool has_references = false, is_whole = true;
    if (draft->syntax->target) {
        const Span span = draft->syntax->target->span;
        const Group *over = network_find_group(update->network, draft->target, span);
        is_whole = over && run_over(update,
                                    (Shape){over->shape.axes & AXES_ELEMENT, over->shape.neurons,
                                            over->shape.synapses},
                                    over->name, span);
    }
    EACH (member, update->instance->definition->members) {
        const Bound *bound = instance_bound(update->instance, *member);
        if ((*member)->kind == MEMBER_PARAM && bound->buffer)
            update->group->shape.axes |= bound->buffer->shape.axes;
        if (!member_is_reference(*member)) continue;
        has_references = true;
        if (!bound->buffer)
            is_whole = false;
        else if ((*member)->kind == MEMBER_REF)
            is_whole &= run_over(update, bound->buffer->shape, bound->buffer->name, bound->span);
        else
            update->group->shape.axes |= bound->buffer->shape.axes & AXIS_BATCH;
    }
    if (!has_references) update->group->shape.axes |= AXIS_BATCH;
    if (has_references || draft->syntax->target) return is_whole;
    report_error(update->diagnostics, update->group->span, "nothing says what `%s` runs over",
                 update->group->name);
    report_help(update->diagnostics, "give it a `ref`, or write `-> POPULATION` before `in`");
    return false;
}

Axes axes_seen(const Member *member, const Buffer *target) {
    const Axes axes = target->shape.axes;
    const SideKind side = member_side(member);
    if (side == SIDE_NONE || !(axes & AXIS_NEURON)) return axes;
    return (axes & AXIS_BATCH) | (side == SIDE_PRE ? AXIS_PRE : AXIS_POST);
}

bool check_side_reference(Network *network, const Instance *update, const Member *member,
                          const Group *synapses) {
    Diagnostics *diagnostics = network->evaluator.diagnostics;
    const Bound *bound = instance_bound(update, member);
    const char *name = member->symbol->name;
    if (!synapses) {
        report_error(diagnostics, bound->span, "`%s` is a %s, but `%s` is not over synapses", name,
                     member_keyword(member->kind), update->name);
        report_help(diagnostics, "write `-> SYNAPSES` before `in`");
        return false;
    }
    const Group *side = synapses->sides[member_side(member)].population;
    const Shape shape = bound->buffer->shape;
    if (!(shape.axes & AXES_ELEMENT) || shape.neurons == side->shape.neurons) return true;
    report_error(diagnostics, bound->span,
                 "%s `%s` must be over the %" PRIu32 " neurons of `%s`, but `%s` is over %s",
                 member_keyword(member->kind), name, side->shape.neurons, side->name,
                 bound->buffer->name, describe_elements(network->evaluator.arena, shape));
    return false;
}

// The one rule of duplication: a plain write needs every axis that is being run over.
static void check_write(Update *update, const Member *member, const Bound *bound) {
    Axes missing = update->group->shape.axes & ~axes_seen(member, bound->buffer);
    if (update->network->batch_size == 1) missing &= ~AXIS_BATCH;
    if (!missing || !member->symbol->written || member->mode->permission == PERMIT_REDUCE) return;
    const char *axes = axes_description(update->arena, missing);
    const Member *target = bound->buffer->member;
    report_error(update->diagnostics, bound->span,
                 "`%s` writes `%s`, but `%s` lacks the %s %s, which `%s` runs over",
                 update->instance->definition->name.text, member->symbol->name, bound->buffer->name,
                 axes, missing & (missing - 1) ? "axes" : "axis", update->group->name);
    report_note(update->diagnostics, member->symbol->first_write, "it is written here");
    report_note(update->diagnostics, target->symbol->declared, "`%s` is declared %s here",
                bound->buffer->name, target->mode->name);
    report_help(update->diagnostics, "to combine the values along %s, use REDUCE_SUM or REDUCE_MAX",
                axes);
}

void check_aliasing(Network *network, const Instance *update, const Member *member) {
    Diagnostics *diagnostics = network->evaluator.diagnostics;
    const Bound *bound = instance_bound(update, member);
    EACH (other, update->definition->members) {
        const Bound *earlier = instance_bound(update, *other);
        if (*other == member) return;
        if (!member_is_reference(*other) || earlier->buffer != bound->buffer ||
            (*other)->mode->permission == PERMIT_READ || member->mode->permission == PERMIT_READ)
            continue;
        report_error(diagnostics, bound->span,
                     "`%s` and `%s` may both write `%s`, so one write would be lost",
                     (*other)->symbol->name, member->symbol->name, bound->buffer->name);
        report_note(diagnostics, earlier->span, "`%s` is bound here", (*other)->symbol->name);
        report_help(diagnostics, "make one of them READ_ONLY");
    }
}

static const Group *dense_owner(Update *update, const Buffer *buffer, Span span) {
    const Group *group = buffer->shape.axes & AXES_SYNAPSE ? buffer->shape.synapses : NULL;
    if (group && group->wiring == WIRING_DENSE) return group;
    report_error(update->diagnostics, span,
                 "cannot transpose `%s`, which is not a variable of dense synapses", buffer->name);
    return NULL;
}

static void check_transpose(Update *update, const Bound *bound) {
    const Buffer *from = bound->buffer;
    Buffer *to = bound->transposed;
    const Group *forward = dense_owner(update, from, bound->span),
                *backward = dense_owner(update, to, bound->span);
    if (!forward || !backward) return;
    const Network *network = update->network;
    const char *problem = from == to ? "they are the same variable"
                          : forward->source->shape.neurons != backward->target->shape.neurons ||
                                  forward->target->shape.neurons != backward->source->shape.neurons
                              ? "the source of each must be as large as the target of the other"
                          : from->type != to->type ? "their types differ"
                          : shape_batches(network, from->shape) != shape_batches(network, to->shape)
                              ? "only one of them has the batch axis"
                          : shape_elements(from->shape) > UINT32_MAX ? "the limit is 2^32 synapses"
                                                                     : NULL;
    if (problem)
        report_error(update->diagnostics, bound->span, "cannot transpose `%s` into `%s`: %s",
                     from->name, to->name, problem);
    to->is_written = true;
}

void build_update(Network *network, Group *group) {
    Evaluator *evaluator = &network->evaluator;
    const Draft *draft = &group->draft;

    check_settings(network, draft->settings, "a custom update", (const char *[]){NULL});
    Instance *instance =
        bind_model(network, group, KIND_CUSTOM_UPDATE, &draft->call, group->name, TYPE_VOID);
    Update update = {network, evaluator->arena, evaluator->diagnostics, group, instance, NULL, {0}};
    if (!instance || !find_shape(&update)) return;
    Group *synapses = group->shape.axes & AXES_SYNAPSE ? group->shape.synapses : NULL;
    EACH (member, instance->definition->members) {
        if (!member_is_reference(*member)) continue;
        const Bound *bound = instance_bound(instance, *member);
        if ((*member)->kind != MEMBER_REF &&
            !check_side_reference(network, instance, *member, synapses))
            continue;
        check_write(&update, *member, bound);
        check_aliasing(network, instance, *member);
        if (bound->transposed)
            check_transpose(&update, bound);
        else if (instance->definition->code.count == 0 &&
                 (*member)->symbol->declared.source->built_in)
            report_error(evaluator->diagnostics, bound->span,
                         "`%s` must be bound to `transpose(Forward.name, Backward.name)`",
                         (*member)->symbol->name);
    }
    check_element_names(network, instance, group->shape);
    bind_variables(network, instance, &draft->call, group->shape);
    if (synapses) synapses->has_updates = true;
    group->model = instance;
}
