// What each kind of model may hold, and the checking of a definition against that.
#include "ir/definition.h"

#include "ir/check.h"

#include <stdio.h>
#include <string.h>

#define BIT(kind) (1U << (kind))
#define COMMON_MEMBERS (BIT(MEMBER_PARAM) | BIT(MEMBER_DERIVED) | BIT(MEMBER_ARRAY))
#define SIDE_VARS (BIT(MEMBER_PRE_VAR) | BIT(MEMBER_POST_VAR))
#define SIDE_REFS (BIT(MEMBER_PRE_REF) | BIT(MEMBER_POST_REF))
#define UPDATE_MEMBERS (BIT(MEMBER_VAR) | BIT(MEMBER_REF) | SIDE_REFS | BIT(MEMBER_ARRAY_REF))

static const struct {
    const char *keyword;
    unsigned members;
} kinds[KIND_COUNT] = {
    [KIND_NEURON] = {"neuron_model", BIT(MEMBER_VAR) | BIT(MEMBER_INPUT)},
    [KIND_CURRENT_SOURCE] = {"current_source_model", BIT(MEMBER_VAR) | BIT(MEMBER_REF)},
    [KIND_POSTSYNAPTIC] = {"postsynaptic_model", BIT(MEMBER_VAR) | BIT(MEMBER_REF)},
    [KIND_WEIGHT_UPDATE] = {"weight_update_model",
                            BIT(MEMBER_VAR) | SIDE_VARS | SIDE_REFS | BIT(MEMBER_PSM_REF)},
    [KIND_CUSTOM_UPDATE] = {"custom_update_model", UPDATE_MEMBERS},
    [KIND_CONNECTIVITY_UPDATE] = {"custom_connectivity_update_model", UPDATE_MEMBERS | SIDE_VARS},
    [KIND_VAR_INIT] = {"var_init", 0},
    [KIND_SPARSE] = {"sparse_connectivity", 0},
    [KIND_TOEPLITZ] = {"toeplitz_connectivity", 0},
};

static const char *const member_keywords[MEMBER_KIND_COUNT] = {
    "param",    "derived", "array",   "input",    "var",     "pre_var",
    "post_var", "ref",     "pre_ref", "post_ref", "psm_ref", "array_ref",
};

typedef enum { PART_BLOCK, PART_CONDITION, PART_SETTING } PartForm;

// A block, a condition, or a setting, which is not code and has no place.
typedef struct {
    ModelKind kind;
    const char *name;
    PartForm form;
    Place place;
} Part;

// In the order of checking: a threshold and a reset see the locals of `sim`.
static const Part parts[] = {
    {KIND_NEURON, "sim", PART_BLOCK, IN_NEURON},
    {KIND_NEURON, "threshold_condition", PART_CONDITION, IN_NEURON},
    {KIND_NEURON, "reset", PART_BLOCK, IN_NEURON},
    {KIND_NEURON, "auto_refractory", PART_SETTING, 0},
    {KIND_CURRENT_SOURCE, "injection", PART_BLOCK, IN_CURRENT_SOURCE},
    {KIND_POSTSYNAPTIC, "sim", PART_BLOCK, IN_POSTSYNAPTIC},
    {KIND_WEIGHT_UPDATE, "pre_spike_syn", PART_BLOCK, IN_PRE_SYNAPSE},
    {KIND_WEIGHT_UPDATE, "post_spike_syn", PART_BLOCK, IN_POST_SYNAPSE},
    {KIND_WEIGHT_UPDATE, "pre_event_syn", PART_BLOCK, IN_PRE_SYNAPSE},
    {KIND_WEIGHT_UPDATE, "post_event_syn", PART_BLOCK, IN_POST_SYNAPSE},
    {KIND_WEIGHT_UPDATE, "synapse_dynamics", PART_BLOCK, IN_PRE_SYNAPSE},
    {KIND_WEIGHT_UPDATE, "pre_spike", PART_BLOCK, IN_PRE_NEURON},
    {KIND_WEIGHT_UPDATE, "post_spike", PART_BLOCK, IN_POST_NEURON},
    {KIND_WEIGHT_UPDATE, "pre_dynamics", PART_BLOCK, IN_PRE_NEURON},
    {KIND_WEIGHT_UPDATE, "post_dynamics", PART_BLOCK, IN_POST_NEURON},
    {KIND_WEIGHT_UPDATE, "pre_event_threshold_condition", PART_CONDITION, IN_PRE_EVENT},
    {KIND_WEIGHT_UPDATE, "post_event_threshold_condition", PART_CONDITION, IN_POST_EVENT},
    {KIND_CUSTOM_UPDATE, "update", PART_BLOCK, IN_UPDATE},
    {KIND_CONNECTIVITY_UPDATE, "row_update", PART_BLOCK, IN_ROW_UPDATE},
    {KIND_CONNECTIVITY_UPDATE, "host_update", PART_BLOCK, IN_HOST_UPDATE},
    {KIND_VAR_INIT, "init", PART_BLOCK, IN_INIT},
    {KIND_SPARSE, "kernel_size", PART_SETTING, 0},
    {KIND_SPARSE, "mean_row_length", PART_SETTING, 0},
    {KIND_SPARSE, "host_init", PART_BLOCK, IN_HOST_INIT},
    {KIND_SPARSE, "row_build", PART_BLOCK, IN_ROW},
    {KIND_SPARSE, "col_build", PART_BLOCK, IN_COLUMN},
    {KIND_TOEPLITZ, "diagonal_build", PART_BLOCK, IN_DIAGONAL},
    {KIND_TOEPLITZ, "max_row_length", PART_SETTING, 0},
    {KIND_TOEPLITZ, "kernel_size", PART_SETTING, 0},
};

const char *model_keyword(ModelKind kind) {
    return kinds[kind].keyword;
}

bool model_kind_named(const char *keyword, ModelKind *kind) {
    for (*kind = 0; *kind < KIND_COUNT; ++*kind)
        if (strcmp(kinds[*kind].keyword, keyword) == 0) return true;
    return false;
}

const char *member_keyword(MemberKind kind) {
    return member_keywords[kind];
}

bool member_is_variable(const Member *member) {
    return member->kind >= MEMBER_VAR && member->kind <= MEMBER_POST_VAR;
}

bool member_is_reference(const Member *member) {
    return member->kind >= MEMBER_REF && member->kind <= MEMBER_PSM_REF;
}

const char *side_name(SideKind side) {
    return side == SIDE_PRE ? "pre" : "post";
}

SideKind member_side(const Member *member) {
    switch (member->kind) {
    case MEMBER_PRE_VAR:
    case MEMBER_PRE_REF: return SIDE_PRE;
    case MEMBER_POST_VAR:
    case MEMBER_POST_REF:
    case MEMBER_PSM_REF: return SIDE_POST;
    default: break;
    }
    // What is reduced along one end of the synapses is left with the other.
    const Axes dropped = member->mode ? member->mode->dropped : 0;
    return dropped == AXIS_POST ? SIDE_PRE : dropped == AXIS_PRE ? SIDE_POST : SIDE_NONE;
}

Axes member_axes(const Definition *definition, const Member *member, Axes owner) {
    const bool shared_by_batch =
        definition->kind != KIND_CUSTOM_UPDATE && member->mode == mode_find("READ_ONLY");
    return owner & ~(shared_by_batch ? AXIS_BATCH : member->mode->dropped);
}

Member *definition_member(const Definition *definition, const char *name) {
    return map_get(&definition->members_by_name, name);
}

Members synapse_members(Arena *arena, const Definition *definition) {
    Members members = {0};
    EACH (member, definition->members)
        if ((*member)->kind == MEMBER_VAR) PUSH(arena, members, *member);
    EACH (member, definition->members)
        if ((*member)->kind == MEMBER_REF) PUSH(arena, members, *member);
    return members;
}

const Code *definition_code(const Definition *definition, const char *name) {
    EACH (code, definition->code)
        if (strcmp(code->name.text, name) == 0) return code;
    return NULL;
}

const Code *side_code(const Definition *definition, SideKind side, const char *suffix) {
    char name[64];
    snprintf(name, sizeof name, "%s_%s", side_name(side), suffix);
    return definition_code(definition, name);
}

size_t definition_count_effects(const Definition *definition, Effect effect) {
    size_t count = 0;
    EACH (code, definition->code)
        count += block_count_effects(code->body, effect);
    return count;
}

bool code_is_serial(const Code *code) {
    return block_count(code->body, STMT_STORE) + block_count_effects(code->body, EFFECT_PRINTF) > 0;
}

bool definition_is_serial(const Definition *definition) {
    EACH (code, definition->code)
        if (code_is_serial(code)) return true;
    return false;
}

bool definition_reads(const Definition *definition, Builtin builtin) {
    return definition->builtins[builtin]->first_read.source != NULL;
}

bool definition_adds_across_targets(const Definition *definition) {
    return definition_count_effects(definition, EFFECT_ADD_TO_PRE) +
               definition_count_effects(definition, EFFECT_ADD_TO_KERNEL) >
           0;
}

bool is_feedforward(const Definition *definition) {
    EACH (member, definition->members)
        if (member_side(*member) != SIDE_NONE) return false;
    for (Builtin builtin = BUILTIN_ST_PRE; builtin < BUILTIN_COUNT; builtin++)
        if (definition_reads(definition, builtin)) return false;
    return definition->code.count == (side_code(definition, SIDE_PRE, "spike_syn") != NULL) &&
           !definition_adds_across_targets(definition);
}

Symbol *definition_symbol(Arena *arena, Definition *definition, SymbolKind kind, const char *name,
                          Type type) {
    return NEW(arena, Symbol, .kind = kind, .name = name, .type = type,
               .index = definition->symbol_count++);
}

Member *definition_add_member(Arena *arena, Definition *definition, MemberKind kind, Name name,
                              Type type) {
    Member *member = NEW(arena, Member, .kind = kind, .position = definition->members.count,
                         .assigning_pass = -1);
    member->symbol = definition_symbol(arena, definition, SYMBOL_OUTER, name.text, type);
    member->symbol->declared = name.span;
    if (kind == MEMBER_ARRAY || kind == MEMBER_ARRAY_REF) {
        member->symbol->is_address = true;
        member->length = definition_symbol(arena, definition, SYMBOL_OUTER,
                                           arena_format(arena, "%s_length", name.text), TYPE_U32);
    }
    PUSH(arena, definition->members, member);
    return member;
}

static bool find_member_kind(Evaluator *evaluator, const Definition *definition, Name keyword,
                             MemberKind *found) {
    Strings allowed = {0};
    for (MemberKind kind = 0; kind < MEMBER_KIND_COUNT; kind++) {
        if (!((COMMON_MEMBERS | kinds[definition->kind].members) & BIT(kind))) continue;
        *found = kind;
        if (strcmp(member_keywords[kind], keyword.text) == 0) return true;
        PUSH(evaluator->arena, allowed, member_keywords[kind]);
    }
    report_error(evaluator->diagnostics, keyword.span, "a %s has no `%s` members",
                 model_keyword(definition->kind), keyword.text);
    if (!suggest(evaluator->diagnostics, keyword.text, allowed))
        report_help(evaluator->diagnostics, "it can have: %s",
                    join_strings(evaluator->arena, allowed, ", "));
    return false;
}

static void explain_misplaced_mode(Evaluator *evaluator, const Mode *mode, ModeUse use) {
    static const char *const folds[] = {"SUM", "MAX", "MIN"};
    Diagnostics *diagnostics = evaluator->diagnostics;
    const char *fold = folds[mode->fold];
    if (use == ON_REFERENCE)
        report_help(diagnostics, "use REDUCE_%s: it reduces over the axes that the target lacks",
                    fold);
    else if (use == ON_UPDATE_VAR)
        report_help(diagnostics, "name the axis: use REDUCE_BATCH_%s or REDUCE_NEURON_%s", fold,
                    fold);
    else
        report_help(diagnostics,
                    "only a custom update reduces: make this READ_ONLY or READ_ONLY_SHARED_NEURON, "
                    "and refer to it there with REDUCE_%s",
                    fold);
}

static const Mode *find_mode(Evaluator *evaluator, const Definition *definition,
                             const Member *member, Name written) {
    const ModeUse use = member_is_reference(member)              ? ON_REFERENCE
                        : definition->kind == KIND_CUSTOM_UPDATE ? ON_UPDATE_VAR
                                                                 : ON_STATE;
    const Mode *mode = mode_find(written.text ? written.text : "READ_WRITE");
    const bool needs_update = mode && mode->permission >= PERMIT_WRITE;
    if (mode && (mode->uses & use) && (!needs_update || definition->kind == KIND_CUSTOM_UPDATE))
        return mode;
    report_error(evaluator->diagnostics, written.span,
                 "`%s` is not an access mode for `%s`, a %s of a %s", written.text,
                 member->symbol->name, member_keyword(member->kind),
                 model_keyword(definition->kind));
    Strings names = {0};
    mode_names(evaluator->arena, use, &names);
    if (mode && mode->permission == PERMIT_REDUCE)
        explain_misplaced_mode(evaluator, mode,
                               definition->kind == KIND_CUSTOM_UPDATE ? use : ON_STATE);
    else if (mode || !suggest(evaluator->diagnostics, written.text, names))
        report_help(evaluator->diagnostics, "the usual modes are %s, %s and %s", names.items[0],
                    names.items[1], names.items[2]);
    return mode_find("READ_WRITE");
}

static void check_member_form(Evaluator *evaluator, Member *member, const MemberSyntax *syntax) {
    Diagnostics *diagnostics = evaluator->diagnostics;
    const char *name = syntax->name.text;
    if (syntax->mode.text && !member->mode)
        report_error(diagnostics, syntax->mode.span, "`%s` is a %s, which takes no access mode",
                     name, member_keyword(member->kind));
    if (member->kind == MEMBER_DERIVED && !member->value)
        report_error(diagnostics, syntax->name.span, "derived `%s` needs `= formula`", name);
    if (member->kind >= MEMBER_REF && member->value) {
        report_error(diagnostics, member->value->span, "reference `%s` cannot have a default",
                     name);
        member->is_faulty = true;
    }
    if (member->mode && member->mode->permission == PERMIT_REDUCE &&
        member->symbol->type == TYPE_BOOL) {
        report_error(diagnostics, syntax->name.span, "reduction target `%s` cannot be a bool",
                     name);
        report_help(diagnostics, "make it an int");
    }
}

static void check_member(Evaluator *evaluator, Definition *definition, const MemberSyntax *syntax) {
    const Name name = syntax->name;
    const Member *earlier = definition_member(definition, name.text);
    if (earlier) {
        report_error(evaluator->diagnostics, name.span, "`%s` already has a member `%s`",
                     definition->name.text, name.text);
        report_note(evaluator->diagnostics, earlier->symbol->declared, "it is declared here");
        return;
    }
    if (definition->kind == KIND_NEURON && strcmp(name.text, "Isyn") == 0)
        report_error(evaluator->diagnostics, name.span,
                     "`Isyn` is every neuron's input, and cannot be declared");
    MemberKind kind;
    const bool has_kind = find_member_kind(evaluator, definition, syntax->kind, &kind);
    if (!has_kind) kind = MEMBER_VAR;
    Member *member = definition_add_member(evaluator->arena, definition, kind, name,
                                           resolve_type(evaluator, syntax->type));
    map_put(evaluator->arena, &definition->members_by_name, name.text, member);
    member->value = syntax->value;
    member->written_type = syntax->type;
    if (!has_kind) {
        member->is_faulty = true;
        member->mode = mode_find("READ_WRITE");
        return;
    }
    if (member_is_variable(member) || member_is_reference(member))
        member->mode = find_mode(evaluator, definition, member, syntax->mode);
    check_member_form(evaluator, member, syntax);
}

static const Part *find_part(ModelKind kind, const char *name) {
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].kind == kind && strcmp(parts[i].name, name) == 0) return &parts[i];
    return NULL;
}

static void suggest_part(Evaluator *evaluator, ModelKind kind, const char *name) {
    Strings known = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i].kind != kind) continue;
        if (strcmp(arena_format(evaluator->arena, "%s_code", parts[i].name), name) == 0) {
            report_help(evaluator->diagnostics, "did you mean `%s`? GeNN's `_code` is left out",
                        parts[i].name);
            return;
        }
        PUSH(evaluator->arena, known, parts[i].name);
    }
    if (!suggest(evaluator->diagnostics, name, known))
        report_help(evaluator->diagnostics, "it can have: %s",
                    join_strings(evaluator->arena, known, ", "));
}

static void check_part_name(Evaluator *evaluator, const Definition *definition, Name name,
                            bool is_block, Map *seen) {
    Diagnostics *diagnostics = evaluator->diagnostics;
    if (!is_block && (strcmp(name.text, "require") == 0 || strcmp(name.text, "expect") == 0))
        return;
    const Part *part = find_part(definition->kind, name.text);
    const Span *earlier = map_get(seen, name.text);
    if (!part) {
        report_error(diagnostics, name.span, "a %s has no %s `%s`", model_keyword(definition->kind),
                     is_block ? "block" : "setting", name.text);
        suggest_part(evaluator, definition->kind, name.text);
    } else if (is_block != (part->form == PART_BLOCK)) {
        report_error(diagnostics, name.span, "`%s` is written `%s %s`", name.text, name.text,
                     is_block ? "= expression;" : "{ statements }");
    } else if (earlier && part->place != IN_UPDATE) {
        report_error(diagnostics, name.span, "`%s` is given twice", name.text);
        report_note(diagnostics, *earlier, "the first is here");
    }
    map_put(evaluator->arena, seen, name.text,
            arena_copy(evaluator->arena, &name.span, sizeof(Span)));
}

static void check_part(Checker *checker, const Part *part) {
    Definition *definition = checker->definition;
    EACH (block, definition->syntax->code) {
        if (part->form != PART_BLOCK || strcmp(block->name.text, part->name) != 0) continue;
        Code code = {.name = block->name, .place = part->place};
        check_code(checker, &code, block->body, NULL);
        PUSH(checker->arena, definition->code, code);
    }
    EACH (setting, definition->syntax->settings) {
        if (part->form == PART_BLOCK || strcmp(setting->name.text, part->name) != 0) continue;
        Code code = {.name = setting->name, .place = part->place};
        if (part->place) check_code(checker, &code, NULL, setting->value);
        PUSH(checker->arena, definition->code, code);
    }
}

static void read_settings(Evaluator *evaluator, Definition *definition) {
    EACH (setting, definition->syntax->settings) {
        if (strcmp(setting->name.text, "require") == 0)
            PUSH(evaluator->arena, definition->requirements, setting->value);
        if (strcmp(setting->name.text, "expect") == 0)
            PUSH(evaluator->arena, definition->expectations, setting->value);
        if (strcmp(setting->name.text, "mean_row_length") == 0)
            definition->mean_row_length = setting->value;
        if (strcmp(setting->name.text, "max_row_length") == 0)
            definition->max_row_length = setting->value;
        if (strcmp(setting->name.text, "kernel_size") == 0)
            definition->kernel_size = setting->value;
        if (strcmp(setting->name.text, "auto_refractory") != 0) continue;
        const Value value = evaluate(evaluator, definition->scope, setting->value);
        Number flag;
        if (value_as_number(evaluator, &value, TYPE_BOOL, "`auto_refractory`", &flag))
            definition->auto_refractory = number_is_true(flag);
    }
}

static void check_event_parts(Diagnostics *diagnostics, const Definition *definition,
                              SideKind side) {
    const Code *condition = side_code(definition, side, "event_threshold_condition");
    const Code *effect = side_code(definition, side, "event_syn");
    if (!condition == !effect) return;
    const Name given = (condition ? condition : effect)->name;
    report_error(diagnostics, given.span, "`%s` needs `%s_event_%s` beside it", given.text,
                 side_name(side), condition ? "syn" : "threshold_condition");
}

static void check_parts_present(Diagnostics *diagnostics, const Definition *definition) {
    for (SideKind side = 0; side < SIDE_COUNT; side++)
        check_event_parts(diagnostics, definition, side);
    const Name name = definition->name;
    const Code *reset = definition_code(definition, "reset");
    if (reset && !definition_code(definition, "threshold_condition")) {
        report_error(diagnostics, reset->name.span, "`%s` has a reset, but can never spike",
                     name.text);
        report_help(diagnostics, "add `threshold_condition = ...;`");
    }
    if (definition->kind == KIND_SPARSE &&
        !definition_code(definition, "row_build") == !definition_code(definition, "col_build"))
        report_error(diagnostics, name.span, "`%s` needs either `row_build` or `col_build`",
                     name.text);
    for (const Part *part = parts; part < parts + COUNT_OF(parts); part++)
        if (definition->kind == KIND_TOEPLITZ && part->kind == KIND_TOEPLITZ &&
            !definition_code(definition, part->name))
            report_error(diagnostics, name.span, "`%s` needs `%s`", name.text, part->name);
}

static void check_results_assigned(Diagnostics *diagnostics, const Definition *definition) {
    const Name name = definition->name;
    const Code *init = definition_code(definition, "init");
    if (init && !definition->builtins[BUILTIN_VALUE]->written)
        report_error(diagnostics, init->name.span, "`%s` never assigns `value`", name.text);
    EACH (item, definition->members) {
        const Member *member = *item;
        if (!member->mode || member->mode->permission != PERMIT_REDUCE) continue;
        if (member->symbol->written) continue;
        report_error(diagnostics, member->symbol->declared,
                     "no pass of `%s` assigns the reduction target `%s`", name.text,
                     member->symbol->name);
        report_help(diagnostics, "give each element's contribution with `%s = ...;`",
                    member->symbol->name);
    }
}

void check_definition(Evaluator *evaluator, Definition *definition, Type value_type) {
    const Declaration *syntax = definition->syntax;
    definition->is_checked = true;
    Checker checker = checker_create(evaluator, definition);
    definition->builtins[BUILTIN_VALUE]->type = value_type;
    if (syntax->members.count > MAX_MEMBERS) {
        report_error(evaluator->diagnostics, definition->name.span,
                     "a model may have %d members, at most", MAX_MEMBERS);
        report_help(evaluator->diagnostics, "keep a series of values in an `array`");
        definition->is_damaged = true;
        return;
    }
    EACH (member, syntax->members)
        check_member(evaluator, definition, member);

    const size_t errors = evaluator->diagnostics->error_count;
    Map seen = {0};
    EACH (block, syntax->code)
        check_part_name(evaluator, definition, block->name, true, &seen);
    EACH (setting, syntax->settings)
        check_part_name(evaluator, definition, setting->name, false, &seen);
    const bool has_all_parts = errors == evaluator->diagnostics->error_count;
    read_settings(evaluator, definition);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].kind == definition->kind) check_part(&checker, &parts[i]);
    // A misspelt name would also look like a missing part or assignment.
    if (!has_all_parts || definition->is_damaged) return;
    check_parts_present(evaluator->diagnostics, definition);
    if (!checker.assigns_unknown_name && !checker.gave_up)
        check_results_assigned(evaluator->diagnostics, definition);
}
