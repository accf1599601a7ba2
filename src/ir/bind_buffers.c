// Binding of the members that have storage: variables, arrays, and references to them.
#include "ir/binder.h"

#include <stdlib.h>

static const Value *sole_argument(const Value *call) {
    return call->arguments.count == 1 ? call->arguments.items[0].value : NULL;
}

// The program may be started anywhere, so the path is made absolute.
static const char *file_path(Evaluator *evaluator, const Value *call) {
    const Value *name = sole_argument(call);
    if (!name || name->kind != VALUE_STRING) {
        if (!name || name->kind != VALUE_ERROR)
            report_error(evaluator->diagnostics, call->span, "`file` takes one path, in quotes");
        return "";
    }
    if (name->text[0] == '/') return name->text;
    char *folder = realpath(path_beside(evaluator->arena, call->written_in, "."), NULL);
    const char *path = arena_format(evaluator->arena, "%s/%s", folder ? folder : ".", name->text);
    free(folder);
    return path;
}

bool bind_listed(Network *network, const Value *value, Type type, const char *what, Origin *origin,
                 Dimensions *shape) {
    origin->span = value->span;
    if (is_call_of(value, "file")) {
        origin->kind = FROM_FILE;
        origin->path = file_path(&network->evaluator, value);
        return true;
    }
    if (value->kind != VALUE_LIST) return false;
    if (value_flatten(&network->evaluator, value, type, what, shape, &origin->values))
        origin->kind = FROM_LIST;
    return true;
}

void bind_array(Binder *binder, const Member *member, Bound *bound) {
    const Value value = member_value(binder, member);
    const ModelKind kind = binder->instance->definition->kind;
    const bool only_builds = kind >= KIND_VAR_INIT && kind != KIND_RUN;
    const bool is_snippet = kind == KIND_SPARSE || kind == KIND_TOEPLITZ;
    const char *what = quoted_name(binder, member);
    Buffer array = {.kind = BUFFER_ARRAY,
                    .name = full_name(binder, member),
                    .member = member,
                    .type = member->symbol->type,
                    .owner = binder->instance->group,
                    .hidden = member->table || (only_builds && !is_call_of(&value, "host")),
                    .is_written = member->symbol->written,
                    .is_frozen = is_snippet && binder->instance->group->storage >= ROWS_MADE};
    Dimensions shape = {0};
    int64_t length = 0;
    if (bind_listed(binder->network, &value, array.type, what, &array.origin, &shape)) {
        length = (int64_t)array.origin.values.count;
    } else if (is_call_of(&value, "zeros") && sole_argument(&value)) {
        value_as_count(binder->evaluator, sole_argument(&value), 0, INT32_MAX,
                       arena_format(binder->arena, "the length of %s", what), &length);
    } else if (is_call_of(&value, "host") && value.arguments.count == 0) {
        array.origin.kind = FROM_HOST;
    } else if (value.kind != VALUE_ERROR) {
        report_error(binder->diagnostics, value.span,
                     "array %s takes a list, `file(path)`, `zeros(n)` or `host()`", what);
    }
    array.length = (uint64_t)length;
    *bound = (Bound){.span = value.span, .buffer = network_add_buffer(binder->network, array)};
}

static const char *type_as_written(const Member *member) {
    switch (member->written_type) {
    case WRITTEN_SCALAR: return "scalar";
    case WRITTEN_TIMEPOINT: return "timepoint";
    case WRITTEN_INT32: return "int";
    case WRITTEN_UINT32: return "unsigned int";
    default: return type_name(member->symbol->type);
    }
}

static Buffer *find_target(Binder *binder, const Member *member, const Value *value) {
    if (value->kind != VALUE_REFERENCE && value->kind != VALUE_ERROR)
        report_error(binder->diagnostics, value->span,
                     "reference `%s` takes a variable, written `Group.name`, not %s",
                     member->symbol->name, value_description(value));
    return value->kind == VALUE_REFERENCE ? network_find_variable(binder->network, value) : NULL;
}

// Returns what is transposed.
static Buffer *bind_transpose(Binder *binder, const Member *member, const Value *call,
                              Bound *bound) {
    if (binder->instance->definition->kind != KIND_CUSTOM_UPDATE || member->kind != MEMBER_REF) {
        report_error(binder->diagnostics, call->span, "only a custom update's `ref` can transpose");
        return NULL;
    }
    if (call->arguments.count != 2) {
        report_error(binder->diagnostics, call->span,
                     "write `transpose(Forward.name, Backward.name)`");
        return NULL;
    }
    Buffer *target = find_target(binder, member, call->arguments.items[0].value);
    bound->transposed = find_target(binder, member, call->arguments.items[1].value);
    return bound->transposed ? target : NULL;
}

void bind_reference(Binder *binder, const Member *member, Bound *bound) {
    const Value value = member_value(binder, member);
    const char *name = member->symbol->name;
    bound->span = value.span;
    Buffer *target = is_call_of(&value, "transpose") ? bind_transpose(binder, member, &value, bound)
                                                     : find_target(binder, member, &value);
    if (!target) return;
    const bool is_array = target->kind == BUFFER_ARRAY;
    if (is_array != (member->kind == MEMBER_ARRAY_REF)) {
        report_error(binder->diagnostics, value.span, "`%s` is %s, so `%s` must be declared `%s`",
                     target->name, is_array ? "an array" : "a variable", name,
                     is_array ? "array_ref" : "ref");
    } else if (target->type != member->symbol->type) {
        report_error(binder->diagnostics, value.span, "reference `%s` has type %s, but `%s` has %s",
                     name, type_as_written(member), target->name, type_as_written(target->member));
    } else if (target->is_frozen && member->symbol->written) {
        report_error(
            binder->diagnostics, value.span,
            "`%s` is written, but the synapses of `%s` are made from `%s` as they are needed", name,
            target->owner->name, target->name);
    } else if (is_transient(target) && binder->instance->definition->kind != KIND_CUSTOM_UPDATE) {
        report_error(binder->diagnostics, value.span, "only a custom update can refer to `%s`",
                     target->name);
    } else if (target->parametrises && member->symbol->written) {
        report_error(binder->diagnostics, value.span,
                     "`%s` is written, but only the host can change the parameter `%s`", name,
                     target->name);
    } else {
        bound->buffer = target;
        target->is_written |= member->symbol->written;
        return;
    }
    note_member(binder, member);
    report_note(binder->diagnostics, target->member->symbol->declared, "`%s` is declared here",
                target->name);
    if (target->type != member->symbol->type)
        report_help(binder->diagnostics, "a reference does not convert: give both one type");
}

static bool has_shape(Dimensions given, size_t count, Dimensions wanted) {
    uint64_t product = 1;
    bool same = given.count == wanted.count;
    for (size_t axis = 0; axis < wanted.count; axis++) {
        product *= wanted.items[axis];
        same = same && (wanted.items[axis] == 0 || given.items[axis] == wanted.items[axis]);
    }
    return same || (given.count == 1 && (product == 0 || product == count));
}

static void check_list_shape(Binder *binder, const Buffer *buffer, Dimensions given) {
    Shape one = buffer->shape;
    one.axes &= ~AXIS_BATCH;
    const Dimensions whole = shape_dimensions(binder->network, buffer->shape);
    const Dimensions instance = shape_dimensions(binder->network, one);
    // A model written for a batch still works with -D batch_size=1.
    const bool has_unit_batch = given.count == instance.count + 1 && given.items[0] == 1;
    const Dimensions inner = {given.items + 1, given.count - 1, 0};
    const size_t count = buffer->origin.values.count;
    if (has_shape(given, count, whole) || has_shape(given, count, instance) ||
        (has_unit_batch && has_shape(inner, count, instance)))
        return;
    report_error(binder->diagnostics, buffer->origin.span,
                 "`%s` has shape %s, but this list has shape %s", buffer->name,
                 dimensions_text(binder->arena, whole), dimensions_text(binder->arena, given));
    if (buffer->shape.axes)
        report_help(binder->diagnostics, "its axes are %s; give all values%s, or one number",
                    axes_description(binder->arena, buffer->shape.axes),
                    whole.count > instance.count ? ", one batch instance's" : "");
}

static void bind_initialiser(Binder *binder, Buffer *buffer, const Value *call) {
    Instance *initialiser = bind_model(binder->network, binder->instance->group, KIND_VAR_INIT,
                                       call, buffer->name, buffer->type);
    if (!initialiser || !definition_code(initialiser->definition, "init")) return;
    check_element_names(binder->network, initialiser,
                        buffer->shape.axes & (AXES_SYNAPSE | AXIS_KERNEL)
                            ? buffer->shape
                            : (Shape){.axes = AXIS_NEURON});
    buffer->origin.kind = FROM_INITIALISER;
    buffer->origin.initialiser = initialiser;
}

Buffer *bind_values(Binder *binder, const Member *member, const Value *value, Shape shape) {
    const Instance *instance = binder->instance;
    const bool is_procedural = (shape.axes & AXES_SYNAPSE) && instance->group == shape.synapses &&
                               shape.synapses->matrix->weights == WEIGHTS_PROCEDURAL;
    Buffer *buffer = network_add_buffer(
        binder->network,
        (Buffer){.kind = is_procedural ? BUFFER_PROCEDURAL : BUFFER_VARIABLE,
                 .name = full_name(binder, member),
                 .member = member,
                 .hidden = is_procedural,
                 .type = member->symbol->type,
                 .shape = shape,
                 .owner = instance->group,
                 .is_written = member->symbol->written || member->first_added.source});
    *instance_bound(instance, member) = (Bound){.span = value->span, .buffer = buffer};
    Origin *origin = &buffer->origin;
    const char *what = quoted_name(binder, member);
    Dimensions given = {0};
    Number number;
    if (bind_listed(binder->network, value, buffer->type, what, origin, &given)) {
        if (origin->kind == FROM_LIST) check_list_shape(binder, buffer, given);
    } else if (value->kind == VALUE_CALL) {
        bind_initialiser(binder, buffer, value);
    } else if (value->kind == VALUE_STRING) {
        report_error(binder->diagnostics, value->span, "%s cannot be a string", what);
        report_help(binder->diagnostics, "to read its values from a file, write `file(%s)`",
                    span_text(binder->arena, value->span));
    } else if (value_as_number(binder->evaluator, value, buffer->type, what, &number) &&
               number.integer != 0) {
        origin->kind = FROM_CONSTANT;
        PUSH(binder->arena, origin->values, number);
    }
    return buffer;
}

static Shape shape_of(const Instance *instance, const Member *member, Shape own) {
    const Group *synapses = own.synapses;
    const SideKind side = member_side(member);
    const Axes batch = own.axes & AXIS_BATCH;
    if (synapses && side != SIDE_NONE)
        return (Shape){.axes = batch | AXIS_NEURON,
                       .neurons = synapses->sides[side].population->shape.neurons};
    const bool is_kernel =
        synapses && (instance->group == synapses ? synapses->matrix->weights == WEIGHTS_KERNEL
                                                 : member->mode->dropped == AXES_SYNAPSE);
    if (is_kernel) own.axes = batch | AXIS_KERNEL;
    return own;
}

// `shape` is what the variable would have if its mode dropped nothing.
static bool check_mode(Binder *binder, const Member *member, Shape own, Shape shape) {
    const Instance *instance = binder->instance;
    const Mode *mode = member->mode;
    const Axes over = mode->over, axes = over == AXES_SYNAPSE ? own.axes : shape.axes;
    // Along an axis that an update lacks, a reduction is a copy.
    if (over && !(axes & over) && (over != AXIS_NEURON || (axes & AXES_ELEMENT))) {
        report_error(binder->diagnostics, instance->span,
                     "`%s` is %s, which needs the %s %s, but `%s` runs over %s",
                     member->symbol->name, mode->name, axes_description(binder->arena, over),
                     over == AXIS_NEURON ? "axis" : "axes", instance->group->name,
                     axes & AXES_SYNAPSE  ? "synapses"
                     : axes & AXIS_KERNEL ? "a kernel"
                                          : "neurons");
        note_member(binder, member);
        if (mode->permission == PERMIT_REDUCE)
            report_help(binder->diagnostics, "use %s, with SUM, MAX or MIN for `op`",
                        own.synapses ? (axes & AXES_SYNAPSE
                                            ? "REDUCE_TO_PRE_op, REDUCE_TO_POST_op or REDUCE_ALL_op"
                                            : "REDUCE_ALL_op or REDUCE_BATCH_op")
                                     : "REDUCE_NEURON_op");
        return false;
    }
    const Group *synapses = own.synapses;
    if ((shape.axes & AXIS_KERNEL) && synapses->kernel_size.count == 0)
        report_error(binder->diagnostics, instance->span, "`%s` is %s, but `%s` has no kernel",
                     member->symbol->name, mode->name, synapses->name);
    else if ((shape.axes & ~mode->dropped & AXES_SYNAPSE) && instance->group != synapses &&
             synapses->storage != ROWS_DENSE && synapses->matrix->weights != WEIGHTS_STORED)
        report_error(binder->diagnostics, instance->span,
                     "`%s` would have a value for each synapse, but a %s matrix stores none",
                     member->symbol->name, synapses->matrix->name);
    else
        return true;
    note_member(binder, member);
    return false;
}

void bind_variables(Network *network, Instance *instance, const Value *call, Shape own) {
    Binder binder = binder_create(network, instance, call);
    binder.scope = instance->scope;
    EACH (item, instance->definition->members) {
        const Member *member = *item;
        if (!member_is_variable(member)) continue;
        Shape shape = shape_of(instance, member, own);
        const Value value = check_mode(&binder, member, own, shape) ? member_value(&binder, member)
                                                                    : (Value){.kind = VALUE_ERROR};
        shape.axes = member_axes(instance->definition, member, shape.axes);
        bind_values(&binder, member, &value, shape);
    }
}
