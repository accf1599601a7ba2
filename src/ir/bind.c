// Binding of a model's members to constants, buffers and other groups' variables.
#include "ir/bind.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Network *network;
    Evaluator *evaluator;
    Arena *arena;
    Diagnostics *diagnostics;
    Instance *instance;
    const Value *call;
    Scope *scope; // the parameters so far, unrounded
} Binder;

static Binder binder_create(Network *network, Instance *instance, const Value *call) {
    Evaluator *evaluator = &network->evaluator;
    Scope *scope = scope_create(evaluator->arena, instance->definition->scope);
    return (Binder){network, evaluator, evaluator->arena, evaluator->diagnostics, instance,
                    call,    scope};
}

const Value *find_argument(Arguments arguments, const char *name) {
    EACH (argument, arguments)
        if (argument->name.text && strcmp(argument->name.text, name) == 0) return argument->value;
    return NULL;
}

bool is_call_of(const Value *value, const char *name) {
    return value->kind == VALUE_CALL && strcmp(value->text, name) == 0;
}

Bound *instance_bound(const Instance *instance, const Member *member) {
    size_t position = 0;
    while (instance->definition->members.items[position] != member)
        position++;
    return &instance->bound[position];
}

static void report_unknown_model(Network *network, ModelKind kind, const Value *call) {
    Diagnostics *diagnostics = network->evaluator.diagnostics;
    report_error(diagnostics, call->span, "there is no %s `%s`", model_keyword(kind), call->text);
    Strings names = {0};
    EACH (item, network->all_definitions) {
        const Definition *other = *item;
        if (other->kind == kind)
            PUSH(network->evaluator.arena, names, other->name.text);
        else if (strcmp(other->name.text, call->text) == 0)
            report_note(diagnostics, other->name.span, "this one is a %s",
                        model_keyword(other->kind));
    }
    suggest(diagnostics, call->text, names);
}

static const Definition *find_definition(Network *network, ModelKind kind, const Value *call,
                                         Type value_type) {
    Evaluator *evaluator = &network->evaluator;
    if (call->kind != VALUE_CALL) {
        if (call->kind != VALUE_ERROR)
            report_error(evaluator->diagnostics, call->span,
                         "expected a call of a %s, such as `Name(...)`, not %s",
                         model_keyword(kind), value_description(call));
        return NULL;
    }
    Map *known = &network->definitions[kind];
    Definition *definition = map_get(known, call->text);
    if (!definition) {
        report_unknown_model(network, kind, call);
        return NULL;
    }
    // An initialiser is checked once for each type that it fills.
    if (kind == KIND_VAR_INIT) {
        const char *key = arena_format(evaluator->arena, "%s %s", call->text, type_tag(value_type));
        if (!map_get(known, key))
            map_put(evaluator->arena, known, key,
                    NEW(evaluator->arena, Definition, .kind = kind, .name = definition->name,
                        .syntax = definition->syntax, .scope = definition->scope));
        definition->is_checked = true;
        definition = map_get(known, key);
    }
    if (!definition->is_checked) check_definition(evaluator, definition, value_type);
    return definition;
}

static void note_member(Binder *binder, const Member *member) {
    report_note(binder->diagnostics, member->symbol->declared, "`%s` is declared here",
                member->symbol->name);
}

static bool needs_binding(const Member *member) {
    const bool is_result = member->mode && member->mode->permission == PERMIT_REDUCE;
    return !member->value && !member->table && !member->is_allocated &&
           !(is_result && member_is_variable(member)) && member->kind != MEMBER_DERIVED;
}

// Returns the name that was probably meant, if the argument's is unknown.
static const char *check_argument(Binder *binder, const Argument *argument, Strings unbound) {
    const Definition *definition = binder->instance->definition;
    const Name name = argument->name;
    const Member *member = name.text ? definition_member(definition, name.text) : NULL;
    if (!name.text) {
        report_error(binder->diagnostics, argument->value->span,
                     "the arguments of `%s` are given by name: `name = value`",
                     definition->name.text);
    } else if (!member) {
        report_error(binder->diagnostics, name.span, "`%s` has no member `%s`",
                     definition->name.text, name.text);
        suggest(binder->diagnostics, name.text, unbound);
        return closest_name(name.text, unbound);
    } else if (find_argument(binder->call->arguments, name.text) != argument->value) {
        report_error(binder->diagnostics, name.span, "`%s` is bound twice", name.text);
    } else if (member->kind == MEMBER_DERIVED) {
        report_error(binder->diagnostics, name.span, "`%s` is derived, so it cannot be bound",
                     name.text);
        note_member(binder, member);
    }
    return NULL;
}

static void check_arguments(Binder *binder) {
    const Definition *definition = binder->instance->definition;
    Strings unbound = {0}, missing = {0};
    EACH (member, definition->members)
        if (!find_argument(binder->call->arguments, (*member)->symbol->name))
            PUSH(binder->arena, unbound, (*member)->symbol->name);
    Map meant = {0};
    EACH (argument, binder->call->arguments) {
        const char *name = check_argument(binder, argument, unbound);
        if (name) map_put(binder->arena, &meant, name, binder);
    }
    const Member *first = NULL;
    EACH (name, unbound) {
        const Member *member = definition_member(definition, *name);
        if (!member || !needs_binding(member) || map_get(&meant, *name)) continue;
        PUSH(binder->arena, missing, *name);
        if (!first) first = member;
    }
    if (!first) return;
    report_error(binder->diagnostics, binder->call->span, "`%s` needs a value for `%s`",
                 definition->name.text, join_strings(binder->arena, missing, "`, `"));
    note_member(binder, first);
}

// The argument, or else the default. An error here has been reported by check_arguments.
static Value member_value(Binder *binder, const Member *member) {
    const Value *given = member->table ? member->table
                         : member->kind == MEMBER_DERIVED
                             ? NULL
                             : find_argument(binder->call->arguments, member->symbol->name);
    if (given) return *given;
    if (!member->value) return (Value){.kind = VALUE_ERROR};
    Value value = evaluate(binder->evaluator, binder->scope, member->value);
    if (value.span.source && value.span.source->built_in) value.span = binder->call->span;
    return value;
}

static const char *full_name(Binder *binder, const Member *member) {
    return arena_format(binder->arena, "%s.%s", binder->instance->name, member->symbol->name);
}

static const char *quoted_name(Binder *binder, const Member *member) {
    return arena_format(binder->arena, "`%s`", full_name(binder, member));
}

static void bind_number(Binder *binder, const Member *member, Bound *bound) {
    Value value = member_value(binder, member);
    const Type type = member->symbol->type;
    bound->span = value.span;
    if (is_call_of(&value, "dynamic") || is_call_of(&value, "per_batch") ||
        is_call_of(&value, "per_neuron")) {
        report_unsupported(binder->diagnostics, value.span,
                           arena_format(binder->arena, "a `%s` parameter", value.text));
        value.kind = VALUE_ERROR;
    }
    // A formula's result is converted as by a cast.
    if (member->kind == MEMBER_DERIVED && value.kind == VALUE_NUMBER && !type_is_real(type))
        number_convert(value.number, type, &value.number);
    if (!value_as_number(binder->evaluator, &value, type, quoted_name(binder, member),
                         &bound->number))
        value.kind = VALUE_ERROR;
    else
        value = value_of_number(type_is_real(type)
                                    ? number_from_real(TYPE_F64, number_as_real(value.number))
                                    : bound->number,
                                value.span);
    scope_define(binder->arena, binder->scope, member->symbol->name, value);
}

// Adds "x is 3" for each parameter or size in the term, and finds the first one's binding.
static void describe_operands(Binder *binder, const Term *term, Strings *facts, Span *blamed) {
    if (!term) return;
    const Constant *operand =
        term->kind == TERM_NAME ? map_get(&binder->scope->constants, term->text) : NULL;
    if (operand && operand->value.kind == VALUE_NUMBER) {
        const char *fact = arena_format(binder->arena, "%s is %s", operand->name,
                                        number_text(binder->arena, operand->value.number));
        EACH (known, *facts)
            if (strcmp(*known, fact) == 0) return;
        if (facts->count == 0 && operand->value.span.source) *blamed = operand->value.span;
        PUSH(binder->arena, *facts, fact);
    }
    describe_operands(binder, term->condition, facts, blamed);
    describe_operands(binder, term->left, facts, blamed);
    describe_operands(binder, term->right, facts, blamed);
    EACH (argument, term->arguments)
        describe_operands(binder, argument->value, facts, blamed);
}

static bool meets(Binder *binder, const Term *requirement) {
    const Value value = evaluate(binder->evaluator, binder->scope, requirement);
    Number holds;
    if (!value_as_number(binder->evaluator, &value, TYPE_BOOL, "a requirement", &holds))
        return false;
    if (number_is_true(holds)) return true;
    Strings facts = {0};
    Span blamed = binder->call->span;
    describe_operands(binder, requirement, &facts, &blamed);
    report_error(binder->diagnostics, blamed, "`%s` requires `%s`, but %s",
                 binder->instance->definition->name.text,
                 span_text(binder->arena, requirement->span),
                 facts.count ? join_strings(binder->arena, facts, " and ") : "that is false");
    return false;
}

static void bind_numbers(Binder *binder) {
    const Instance *instance = binder->instance;
    const Definition *definition = instance->definition;
    if (definition->kind == KIND_SPARSE) {
        const Group *sides[] = {instance->group->source, instance->group->target};
        for (int side = 0; side < 2; side++)
            scope_define(binder->arena, binder->scope, side ? "num_post" : "num_pre",
                         value_of_number(number_from_integer(TYPE_I64, sides[side]->shape.neurons),
                                         (Span){0}));
    }
    EACH (member, definition->members)
        if ((*member)->kind == MEMBER_PARAM || (*member)->kind == MEMBER_INPUT)
            bind_number(binder, *member, instance_bound(instance, *member));
    bool all_met = true;
    EACH (requirement, definition->requirements)
        all_met &= meets(binder, *requirement);
    EACH (member, definition->members) {
        if ((*member)->kind != MEMBER_DERIVED) continue;
        if (all_met)
            bind_number(binder, *member, instance_bound(instance, *member));
        else
            scope_define(binder->arena, binder->scope, (*member)->symbol->name, (Value){0});
    }
}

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

static void bind_array(Binder *binder, const Member *member, Bound *bound) {
    const Value value = member_value(binder, member);
    const ModelKind kind = binder->instance->definition->kind;
    const bool only_builds = kind == KIND_VAR_INIT || kind == KIND_SPARSE;
    const char *what = quoted_name(binder, member);
    Buffer array = {.kind = BUFFER_ARRAY,
                    .name = full_name(binder, member),
                    .member = member,
                    .type = member->symbol->type,
                    .owner = binder->instance->group,
                    .hidden = member->table || (only_builds && !is_call_of(&value, "host")),
                    .is_written = member->symbol->written};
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

static void bind_reference(Binder *binder, const Member *member, Bound *bound) {
    const Value value = member_value(binder, member);
    const char *name = member->symbol->name;
    bound->span = value.span;
    if (is_call_of(&value, "transpose"))
        report_unsupported(
            binder->diagnostics, value.span,
            arena_format(binder->arena, "`%s`", span_text(binder->arena, value.span)));
    else if (value.kind != VALUE_REFERENCE && value.kind != VALUE_ERROR)
        report_error(binder->diagnostics, value.span,
                     "reference `%s` takes a variable, written `Group.name`, not %s", name,
                     value_description(&value));
    Buffer *target =
        value.kind == VALUE_REFERENCE ? network_find_variable(binder->network, &value) : NULL;
    if (!target) return;
    const bool is_array = target->kind == BUFFER_ARRAY;
    if (is_array != (member->kind == MEMBER_ARRAY_REF)) {
        report_error(binder->diagnostics, value.span, "`%s` is %s, so `%s` must be declared `%s`",
                     target->name, is_array ? "an array" : "a variable", name,
                     is_array ? "array_ref" : "ref");
    } else if (target->type != member->symbol->type) {
        report_error(binder->diagnostics, value.span, "reference `%s` has type %s, but `%s` has %s",
                     name, type_name(member->symbol->type), target->name, type_name(target->type));
    } else {
        bound->buffer = target;
        target->is_written |= member->symbol->written;
        return;
    }
    note_member(binder, member);
    report_note(binder->diagnostics, target->member->symbol->declared, "`%s` is declared here",
                target->name);
}

static Instance *bind(Network *network, Group *group, const Definition *definition,
                      const Value *call, const char *name) {
    Arena *arena = network->evaluator.arena;
    Instance *instance = NEW(
        arena, Instance, .definition = definition, .name = name, .group = group, .span = call->span,
        .bound = arena_allocate(arena, definition->members.count * sizeof(Bound)));
    Binder binder = binder_create(network, instance, call);
    check_arguments(&binder);
    bind_numbers(&binder);
    instance->scope = binder.scope;
    EACH (member, definition->members) {
        Bound *bound = instance_bound(instance, *member);
        if ((*member)->kind == MEMBER_ARRAY) bind_array(&binder, *member, bound);
        if ((*member)->kind >= MEMBER_REF) bind_reference(&binder, *member, bound);
    }
    return instance;
}

Instance *bind_model(Network *network, Group *group, ModelKind kind, const Value *call,
                     const char *name, Type value_type) {
    const Definition *definition = find_definition(network, kind, call, value_type);
    return definition ? bind(network, group, definition, call, name) : NULL;
}

Instance *bind_run_block(Network *network, const Definition *run) {
    return bind(network, NULL, run, &(Value){.kind = VALUE_CALL, .span = run->name.span},
                "run block");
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
                        buffer->shape.axes & AXES_SYNAPSE ? buffer->shape
                                                          : (Shape){.axes = AXIS_NEURON});
    buffer->origin.kind = FROM_INITIALISER;
    buffer->origin.initialiser = initialiser;
}

static void bind_variable(Binder *binder, const Member *member, Shape shape) {
    const Instance *instance = binder->instance;
    const Value value = member_value(binder, member);
    shape.axes = member_axes(instance->definition, member, shape.axes);
    Buffer *buffer =
        network_add_buffer(binder->network, (Buffer){.name = full_name(binder, member),
                                                     .member = member,
                                                     .type = member->symbol->type,
                                                     .shape = shape,
                                                     .owner = instance->group,
                                                     .is_written = member->symbol->written});
    *instance_bound(instance, member) = (Bound){.span = value.span, .buffer = buffer};
    Origin *origin = &buffer->origin;
    const char *what = quoted_name(binder, member);
    Dimensions given = {0};
    Number number;
    if (bind_listed(binder->network, &value, buffer->type, what, origin, &given)) {
        if (origin->kind == FROM_LIST) check_list_shape(binder, buffer, given);
    } else if (value.kind == VALUE_CALL) {
        bind_initialiser(binder, buffer, &value);
    } else if (value.kind == VALUE_STRING) {
        report_error(binder->diagnostics, value.span, "%s cannot be a string", what);
        report_help(binder->diagnostics, "to read its values from a file, write `file(%s)`",
                    span_text(binder->arena, value.span));
    } else if (value_as_number(binder->evaluator, &value, buffer->type, what, &number) &&
               number.integer != 0) {
        origin->kind = FROM_CONSTANT;
        PUSH(binder->arena, origin->values, number);
    }
}

void bind_variables(Network *network, Instance *instance, const Value *call, Shape shape) {
    Binder binder = binder_create(network, instance, call);
    binder.scope = instance->scope;
    EACH (item, instance->definition->members) {
        const Member *member = *item;
        if (member->kind != MEMBER_VAR) continue;
        const Axes over = member->mode->over;
        // Along an axis that an update lacks, a reduction is a copy.
        if (over && !(shape.axes & over) && (over != AXIS_NEURON || (shape.axes & AXES_ELEMENT))) {
            report_error(binder.diagnostics, instance->span,
                         "`%s` is %s, which needs the %s %s, but `%s` runs over %s",
                         member->symbol->name, member->mode->name,
                         axes_description(binder.arena, over),
                         over == AXIS_NEURON ? "axis" : "axes", instance->group->name,
                         shape.axes & AXES_SYNAPSE ? "synapses" : "neurons");
            note_member(&binder, member);
        } else if (over == AXES_SYNAPSE) {
            report_unsupported(binder.diagnostics, member->symbol->declared, member->mode->name);
        }
        bind_variable(&binder, member, shape);
    }
}

void check_element_names(Network *network, const Instance *instance, Shape shape) {
    Diagnostics *diagnostics = network->evaluator.diagnostics;
    const Definition *definition = instance->definition;
    for (Builtin builtin = BUILTIN_ID; builtin < BUILTIN_COUNT; builtin++) {
        const Symbol *symbol = definition->builtins[builtin];
        if (!symbol->first_read.source) continue;
        const Axes needed = builtin <= BUILTIN_NUM_NEURONS                            ? AXIS_NEURON
                            : builtin >= BUILTIN_ID_PRE && builtin <= BUILTIN_ROW_LEN ? AXES_SYNAPSE
                                                                                      : 0;
        if (builtin >= BUILTIN_FIRST_UNSUPPORTED) {
            report_unsupported(diagnostics, symbol->first_read,
                               arena_format(network->evaluator.arena, "`%s`", symbol->name));
        } else if (needed && !(shape.axes & needed)) {
            report_error(diagnostics, instance->span, "`%s` uses `%s`, but `%s` is not over %s",
                         definition->name.text, symbol->name, instance->name,
                         needed == AXIS_NEURON ? "neurons" : "synapses");
            report_note(diagnostics, symbol->first_read, "it is used here");
        }
    }
}
