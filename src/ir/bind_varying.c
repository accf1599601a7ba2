// Parameters that are not constants. dynamic(), per_batch() and per_neuron() each give one a buffer
// with those axes, and a derived member that uses such parameters has all of their axes.
#include "ir/binder.h"

bool is_varying_parameter(const Value *value) {
    return is_call_of(value, "dynamic") || is_call_of(value, "per_batch") ||
           is_call_of(value, "per_neuron");
}

bool formula_varies(const Instance *instance, const Term *formula, Shape *shape) {
    if (!formula || formula->kind == TERM_MEMBER) return false;
    if (formula->kind == TERM_NAME) {
        const Member *member = definition_member(instance->definition, formula->text);
        const Buffer *buffer = member && member->kind <= MEMBER_DERIVED
                                   ? instance_bound(instance, member)->buffer
                                   : NULL;
        if (!buffer) return false;
        shape->axes |= buffer->shape.axes;
        if (buffer->shape.axes & AXIS_NEURON) shape->neurons = buffer->shape.neurons;
        return true;
    }
    bool varies = formula_varies(instance, formula->condition, shape);
    varies |= formula_varies(instance, formula->left, shape);
    varies |= formula_varies(instance, formula->right, shape);
    EACH (item, formula->items)
        varies |= formula_varies(instance, *item, shape);
    EACH (argument, formula->arguments)
        varies |= formula_varies(instance, argument->value, shape);
    return varies;
}

static bool find_shape(Binder *binder, const Member *member, const Value *call, Shape *shape) {
    const ModelKind kind = binder->instance->definition->kind;
    const Group *group = binder->instance->group;
    const bool is_per_neuron = is_call_of(call, "per_neuron");
    const char *problem = member->kind != MEMBER_PARAM ? "it is not a `param`"
                          : kind >= KIND_VAR_INIT ? "it is used only while the network is built"
                          : kind == KIND_CONNECTIVITY_UPDATE && is_call_of(call, "per_batch")
                              ? "all instances share their synapses"
                          : is_per_neuron && kind > KIND_POSTSYNAPTIC
                              ? "its model does not belong to one population"
                              : NULL;
    if (problem) {
        report_error(binder->diagnostics, call->span, "%s cannot be `%s`: %s",
                     quoted_name(binder, member), call->text, problem);
        return false;
    }
    if (call->arguments.count != 1 || call->arguments.items[0].name.text) {
        report_error(binder->diagnostics, call->span, "`%s` takes one argument, without a name",
                     call->text);
        return false;
    }
    *shape = (Shape){.axes = is_call_of(call, "per_batch") ? AXIS_BATCH : 0};
    if (!is_per_neuron) return true;
    const Group *population = kind == KIND_NEURON ? group : group->target;
    *shape = (Shape){.axes = AXIS_NEURON, .neurons = population ? population->shape.neurons : 0};
    return shape->neurons > 0; // or else the population has had its error
}

Value bind_varying_parameter(Binder *binder, const Member *member, const Value *call) {
    const Value unknown = {.kind = VALUE_ERROR};
    Instance *instance = binder->instance;
    Shape shape;
    if (!find_shape(binder, member, call, &shape)) return unknown;
    const Value *values = call->arguments.items[0].value;
    if (!shape.axes && !value_is_number(binder->evaluator, values, quoted_name(binder, member)))
        return unknown;
    Network *network = binder->network;
    if (network->varying.count == 0 ||
        network->varying.items[network->varying.count - 1] != instance)
        PUSH(binder->arena, network->varying, instance);
    const size_t errors = binder->diagnostics->error_count;
    bind_values(binder, member, values, shape)->parametrises = instance;
    return values->kind == VALUE_NUMBER && errors == binder->diagnostics->error_count ? *values
                                                                                      : unknown;
}

void bind_varying_derived(Binder *binder, const Member *member) {
    Shape shape = {0};
    if (member->is_faulty || !formula_varies(binder->instance, member->value, &shape)) return;
    instance_bound(binder->instance, member)->buffer =
        network_add_buffer(binder->network, (Buffer){.name = full_name(binder, member),
                                                     .member = member,
                                                     .hidden = true,
                                                     .type = member->symbol->type,
                                                     .shape = shape,
                                                     .owner = binder->instance->group});
}

bool can_use_default(Binder *binder, const Member *member) {
    Shape shape = {0};
    if (member->kind == MEMBER_DERIVED ||
        !formula_varies(binder->instance, member->value, &shape) || !shape.axes)
        return true;
    report_error(binder->diagnostics, binder->call->span,
                 "%s needs a value: its default uses a parameter that differs along %s",
                 quoted_name(binder, member), axes_description(binder->arena, shape.axes));
    note_member(binder, member);
    return false;
}
