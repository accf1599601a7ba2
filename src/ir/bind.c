// From a model call to an instance: finding the model, matching arguments, and working out numbers.
#include "ir/binder.h"

#include <string.h>

Binder binder_create(Network *network, Instance *instance, const Value *call) {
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
    return &instance->bound[member->position];
}

static Definition *find_model(Network *network, ModelKind kind, const Value *call) {
    Arena *arena = network->evaluator.arena;
    Diagnostics *diagnostics = network->evaluator.diagnostics;
    Definition *definition = map_get(&network->definitions[kind], call->text);
    if (definition || network->evaluator.is_incomplete || is_lost(&network->evaluator, call->text))
        return definition;
    report_error(diagnostics, call->span, "there is no %s `%s`", model_keyword(kind), call->text);
    Strings names = {0};
    if (kind == KIND_VAR_INIT) function_names(arena, &names);
    EACH (item, network->all_definitions) {
        const Definition *other = *item;
        if (other->kind == kind)
            PUSH(arena, names, other->name.text);
        else if (strcmp(other->name.text, call->text) == 0)
            report_note(diagnostics, other->name.span, "this one is a %s",
                        model_keyword(other->kind));
    }
    if (strncmp(call->text, "gennrand", strlen("gennrand")) == 0)
        report_help(diagnostics, "use an initialiser, such as `Uniform(min = 0, max = 1)`");
    else
        suggest(diagnostics, call->text, names);
    return NULL;
}

void check_model(Network *network, Definition *definition, Type value_type) {
    check_definition(&network->evaluator, definition, value_type);
    check_formulas(network, definition);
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
    Definition *definition = find_model(network, kind, call);
    if (!definition || definition->is_damaged) return NULL;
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
    if (!definition->is_checked) check_model(network, definition, value_type);
    return definition->is_damaged ? NULL : definition;
}

void note_member(Binder *binder, const Member *member) {
    report_note(binder->diagnostics, member->symbol->declared, "`%s` is declared here",
                member->symbol->name);
}

static bool needs_binding(const Member *member) {
    const bool is_result = member->mode && member->mode->permission == PERMIT_REDUCE;
    return !member->value && !member->table && !member->is_faulty && !member->is_allocated &&
           !(is_result && member_is_variable(member)) && member->kind != MEMBER_DERIVED;
}

// Returns the name that was probably meant, if the argument's is unknown.
static const char *check_argument(Binder *binder, const Argument *argument, Strings unbound) {
    const Definition *definition = binder->instance->definition;
    const Name name = argument->name;
    const Member *member = definition_member(definition, name.text);
    if (!member) {
        report_error(binder->diagnostics, name.span, "`%s` has no member `%s`",
                     definition->name.text, name.text);
        if (!suggest(binder->diagnostics, name.text, unbound) && unbound.count > 0)
            report_help(binder->diagnostics, "not yet bound are: %s",
                        join_strings(binder->arena, unbound, ", "));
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

static void report_positional(Binder *binder, const Argument *argument, Strings unbound) {
    report_error(binder->diagnostics, argument->value->span,
                 "the arguments of `%s` are given by name", binder->call->text);
    if (unbound.count > 0)
        report_help(binder->diagnostics, "write `%s = ...`",
                    join_strings(binder->arena, unbound, " = ..., "));
}

static void check_arguments(Binder *binder) {
    const Definition *definition = binder->instance->definition;
    Strings unbound = {0}, missing = {0};
    EACH (member, definition->members)
        if (!find_argument(binder->call->arguments, (*member)->symbol->name) &&
            (*member)->kind != MEMBER_DERIVED && !(*member)->table)
            PUSH(binder->arena, unbound, (*member)->symbol->name);
    Map meant = {0};
    size_t strays = 0; // arguments that may have been meant for any member
    EACH (argument, binder->call->arguments) {
        if (!argument->name.text) {
            if (argument->value->kind != VALUE_ERROR) report_positional(binder, argument, unbound);
            return;
        }
        const char *name = check_argument(binder, argument, unbound);
        strays += !name && !definition_member(definition, argument->name.text);
        if (name) map_put(binder->arena, &meant, name, binder);
    }
    const Member *first = NULL;
    EACH (name, unbound) {
        const Member *member = definition_member(definition, *name);
        if (!needs_binding(member) || map_get(&meant, *name)) continue;
        PUSH(binder->arena, missing, *name);
        if (!first) first = member;
    }
    if (missing.count <= strays) return;
    report_error(binder->diagnostics, binder->call->span, "`%s` needs a value for `%s`",
                 definition->name.text, join_strings(binder->arena, missing, "`, `"));
    note_member(binder, first);
}

Value member_value(Binder *binder, const Member *member) {
    if (member->is_faulty) return (Value){.kind = VALUE_ERROR};
    const Value *given = member->table ? member->table
                         : member->kind == MEMBER_DERIVED
                             ? NULL
                             : find_argument(binder->call->arguments, member->symbol->name);
    if (given) return *given;
    if (!member->value || !can_use_default(binder, member)) return (Value){.kind = VALUE_ERROR};
    Value value = evaluate(binder->evaluator, binder->scope, member->value);
    if (value.span.source && value.span.source->built_in) value.span = binder->call->span;
    return value;
}

const char *full_name(Binder *binder, const Member *member) {
    return arena_format(binder->arena, "%s.%s", binder->instance->name, member->symbol->name);
}

const char *quoted_name(Binder *binder, const Member *member) {
    return arena_format(binder->arena, "`%s`", full_name(binder, member));
}

static void bind_number(Binder *binder, const Member *member, Bound *bound) {
    Value value = member_value(binder, member);
    const Type type = member->symbol->type;
    bound->span = value.span;
    if (is_varying_parameter(&value)) value = bind_varying_parameter(binder, member, &value);
    if (member->kind == MEMBER_DERIVED) bind_varying_derived(binder, member);
    // A formula's result is converted as by a cast.
    if (member->kind == MEMBER_DERIVED && value.kind == VALUE_NUMBER && !type_is_real(type)) {
        warn_of_near_miss(binder->evaluator, &value);
        number_convert(value.number, type, &value.number);
    }
    if (!value_as_number(binder->evaluator, &value, type, quoted_name(binder, member),
                         &bound->number)) {
        if (value.kind == VALUE_LIST || value.kind == VALUE_CALL)
            report_note(
                binder->diagnostics, member->symbol->declared,
                "a `%s` is one number for the whole group; a `var` has one for each element",
                member_keyword(member->kind));
        value.kind = VALUE_ERROR;
    } else {
        const Number exact = number_from_real(TYPE_F64, number_as_real(value.number));
        value.number =
            value_of_number(type_is_real(type) ? exact : bound->number, value.span).number;
        value.truncation = NULL;
        value.is_written_real &= type_is_real(type);
    }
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

// An unmet `require` is an error, and an unmet `expect` a warning.
static bool meets(Binder *binder, const Term *requirement, bool is_required) {
    const Value value = evaluate(binder->evaluator, binder->scope, requirement);
    Number holds;
    if (!value_as_number(binder->evaluator, &value, TYPE_BOOL, "a requirement", &holds))
        return false;
    if (number_is_true(holds)) return true;
    Strings facts = {0};
    Span blamed = binder->call->span;
    describe_operands(binder, requirement, &facts, &blamed);
    (is_required ? report_error : report_warning)(
        binder->diagnostics, blamed, "`%s` %s `%s`, but %s",
        binder->instance->definition->name.text, is_required ? "requires" : "expects",
        span_text(binder->arena, requirement->span),
        facts.count ? join_strings(binder->arena, facts, " and ") : "that is false");
    return false;
}

static void bind_numbers(Binder *binder) {
    const Instance *instance = binder->instance;
    const Definition *definition = instance->definition;
    if (definition->kind == KIND_SPARSE || definition->kind == KIND_TOEPLITZ) {
        const Group *sides[] = {instance->group->source, instance->group->target};
        for (int side = 0; side < 2; side++)
            scope_define(binder->arena, binder->scope, side ? "num_post" : "num_pre",
                         value_of_number(number_from_integer(TYPE_I64, sides[side]->shape.neurons),
                                         (Span){0}));
    }
    EACH (member, definition->members)
        if ((*member)->kind == MEMBER_PARAM)
            bind_number(binder, *member, instance_bound(instance, *member));
    bool all_met = true;
    EACH (requirement, definition->requirements) {
        // One on many values is tested when they are known.
        Shape shape = {0};
        formula_varies(instance, *requirement, &shape);
        all_met &= shape.axes || meets(binder, *requirement, true);
    }
    EACH (expectation, definition->expectations) {
        Shape shape = {0};
        formula_varies(instance, *expectation, &shape);
        if (all_met && !shape.axes) meets(binder, *expectation, false);
    }
    EACH (member, definition->members) {
        if ((*member)->kind != MEMBER_DERIVED) continue;
        if (all_met)
            bind_number(binder, *member, instance_bound(instance, *member));
        else
            scope_define(binder->arena, binder->scope, (*member)->symbol->name, (Value){0});
    }
    EACH (member, definition->members)
        if ((*member)->kind == MEMBER_INPUT)
            bind_number(binder, *member, instance_bound(instance, *member));
}

static Binder bind_arguments(Network *network, Group *group, const Definition *definition,
                             const Value *call, const char *name) {
    Arena *arena = network->evaluator.arena;
    Instance *instance =
        NEW(arena, Instance, .definition = definition, .name = name, .group = group,
            .span = call->span, .derivation = -1,
            .bound = arena_allocate(arena, definition->members.count * sizeof(Bound)));
    Binder binder = binder_create(network, instance, call);
    check_arguments(&binder);
    bind_numbers(&binder);
    instance->scope = binder.scope;
    return binder;
}

void check_initialiser_call(Network *network, const Value *call, const Member *variable) {
    const Symbol *symbol = variable->symbol;
    const Definition *definition = find_definition(network, KIND_VAR_INIT, call, symbol->type);
    if (definition) bind_arguments(network, NULL, definition, call, symbol->name);
}

static Instance *bind(Network *network, Group *group, const Definition *definition,
                      const Value *call, const char *name) {
    Binder binder = bind_arguments(network, group, definition, call, name);
    Instance *instance = binder.instance;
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

// What the code of an instance would have to run over for a built-in name to mean something.
static const char *missing_for(Builtin builtin, Shape shape) {
    const Group *group = shape.synapses;
    switch (builtin) {
    case BUILTIN_ID:
    case BUILTIN_NUM_NEURONS: return shape.axes & AXIS_NEURON ? NULL : "neurons";
    case BUILTIN_ID_PRE:
    case BUILTIN_ID_POST:
    case BUILTIN_ROW_LEN: return shape.axes & AXES_SYNAPSE ? NULL : "synapses";
    case BUILTIN_ID_SYN:
        if ((shape.axes & AXES_SYNAPSE) &&
            (group->matrix->weights == WEIGHTS_NONE || group->matrix->weights == WEIGHTS_KERNEL))
            return "stored synapses";
    // fallthrough
    case BUILTIN_NUM_PRE:
    case BUILTIN_NUM_POST: return group ? NULL : "synapses";
    case BUILTIN_ID_KERNEL:
        return group && group->kernel_size.count > 0 ? NULL : "synapses with a kernel";
    default: return NULL;
    }
}

void check_element_names(Network *network, const Instance *instance, Shape shape) {
    Diagnostics *diagnostics = network->evaluator.diagnostics;
    const Definition *definition = instance->definition;
    for (Builtin builtin = 0; builtin < BUILTIN_COUNT; builtin++) {
        const Symbol *symbol = definition->builtins[builtin];
        const char *missing = symbol->first_read.source ? missing_for(builtin, shape) : NULL;
        if (!missing) continue;
        report_error(diagnostics, instance->span, "`%s` uses `%s`, but `%s` is not over %s",
                     definition->name.text, symbol->name, instance->name, missing);
        report_note(diagnostics, symbol->first_read, "it is used here");
    }
}
