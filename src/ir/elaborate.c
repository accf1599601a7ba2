// Elaboration: reads imports, evaluates constants, unrolls `for` and `if`, and leaves
// a flat list of definitions and drafted groups.
#include "ir/elaborator.h"
#include "ir/lint/lint.h"
#include "support/embedded.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void elaborate_all(Elaborator *elaborator, Scope *scope, Declarations declarations);

static bool is_new_constant(Elaborator *elaborator, const Scope *scope, const char *name,
                            Span span) {
    const Constant *earlier = map_get(&scope->constants, name);
    if (earlier) {
        report_error(elaborator->diagnostics, span, "constant `%s` is defined twice", name);
        report_note(elaborator->diagnostics, earlier->declared, "the first definition is here");
    } else if (strcmp(name, "dt") == 0 || strcmp(name, "batch_size") == 0) {
        report_error(elaborator->diagnostics, span, "`%s` is a setting, not a constant", name);
        report_help(elaborator->diagnostics, "write `model NAME { %s = ...; }`", name);
        return false;
    }
    return !earlier;
}

// A constant such as `N / 5` is a count, and `i / 4` a row, even where they are later used as
// reals.
static bool keeps_truncation(const Scope *scope, const Value *value) {
    const Term *division = value->truncation;
    if (!division) return false;
    if (division->left->kind == TERM_INTEGER && division->right->kind == TERM_INTEGER) return true;
    return value->number.integer == 0 && !scope->parent;
}

static void elaborate_const(Elaborator *elaborator, Scope *scope, const Declaration *declaration) {
    Evaluator *evaluator = &elaborator->network->evaluator;
    const Term *path = declaration->name, *root = path_root(path);
    const char *name = evaluate_constant_name(evaluator, scope, path);
    Value value = evaluate(evaluator, scope, declaration->value);
    if (!name) return;
    if (!keeps_truncation(scope, &value)) value.truncation = NULL;
    if (path != root) {
        scope = elaborator->top;
        const Constant *family = scope_find(scope, root->text);
        if ((!family || !family->is_family) &&
            is_new_constant(elaborator, scope, root->text, root->span))
            scope_define(elaborator->arena, scope, root->text, (Value){.span = root->span})
                ->is_family = true;
    }
    if (scope == elaborator->top) value = overridden(elaborator, name, value);
    if (is_new_constant(elaborator, scope, name, path->span))
        scope_define(elaborator->arena, scope, name, value)->declared = path->span;
}

static bool holds(Elaborator *elaborator, Scope *scope, const Term *term, bool *result) {
    Evaluator *evaluator = &elaborator->network->evaluator;
    Value value = evaluate(evaluator, scope, term);
    value.truncation = NULL;
    Number number;
    if (!value_as_number(evaluator, &value, TYPE_F64, "a condition", &number)) return false;
    *result = number_is_true(number);
    return true;
}

static bool declare_counters(Elaborator *elaborator, Scope *scope, const Declaration *loop) {
    Evaluator *evaluator = &elaborator->network->evaluator;
    const Statement *start = loop->start;
    if (!start || start->kind != STATEMENT_DECLARATION || !loop->value) {
        report_error(elaborator->diagnostics, loop->keyword.span,
                     "a `for` around declarations needs a counter and a condition");
        report_help(elaborator->diagnostics, "write `for (int i = 0; i < N; i++)`");
        return false;
    }
    const Type type = type_is_real(resolve_type(evaluator, start->type)) ? TYPE_F64 : TYPE_I64;
    EACH (counter, start->declarators) {
        Number first = number_from_integer(type, 0);
        if (counter->value) {
            const Value value = evaluate(evaluator, scope, counter->value);
            if (!value_as_number(evaluator, &value, type, "a counter", &first)) return false;
        }
        scope_define(elaborator->arena, scope, counter->name.text,
                     value_of_number(first, counter->name.span))
            ->is_counter = true;
    }
    return true;
}

static bool is_within_limits(Elaborator *elaborator, const Declaration *loop) {
    const Network *network = elaborator->network;
    const struct {
        size_t count;
        int most;
        const char *what;
    } limits[] = {
        {++elaborator->iterations, MAX_ITERATIONS, "iterations"},
        {network->groups.count, MAX_GROUPS, "groups"},
        {elaborator->declarations, MAX_DECLARATIONS, "declarations"},
        {network->evaluator.evaluations, MAX_EVALUATIONS, "operands and operators worked out"},
    };
    for (size_t i = 0; i < COUNT_OF(limits) && !elaborator->gave_up; i++) {
        elaborator->gave_up = limits[i].count > (size_t)limits[i].most;
        if (elaborator->gave_up)
            report_error(elaborator->diagnostics, loop->keyword.span,
                         "this loop goes past the limit of %d %s in a model", limits[i].most,
                         limits[i].what);
    }
    return !elaborator->gave_up;
}

// Returns whether it ran to its end. It stops at an error, which later rounds would repeat.
static bool elaborate_for(Elaborator *elaborator, Scope *outer, const Declaration *loop) {
    Scope *scope = scope_create(elaborator->arena, outer);
    if (!declare_counters(elaborator, scope, loop)) return false;
    const size_t errors = elaborator->diagnostics->error_count;
    const bool has_syntax_error = is_damaged(&elaborator->network->evaluator.damage, loop->span);
    bool again;
    while (holds(elaborator, scope, loop->value, &again)) {
        if (!again) return true;
        if (!is_within_limits(elaborator, loop)) return false;
        elaborate_all(elaborator, scope_create(elaborator->arena, scope), loop->body);
        if (loop->advance &&
            evaluate(&elaborator->network->evaluator, scope, loop->advance).kind == VALUE_ERROR)
            return false;
        if (has_syntax_error || errors != elaborator->diagnostics->error_count) return false;
    }
    return false;
}

static bool elaborate_if(Elaborator *elaborator, Scope *scope, const Declaration *syntax) {
    bool chosen;
    if (!holds(elaborator, scope, syntax->value, &chosen)) return false;
    elaborate_all(elaborator, scope_create(elaborator->arena, scope),
                  chosen ? syntax->body : syntax->otherwise);
    return true;
}

// Code is checked after all loops have ended, but must see their counters as they are now.
static Scope *with_counters_fixed(Arena *arena, Scope *scope) {
    Scope *fixed = scope_create(arena, scope);
    for (const Scope *outer = scope; outer->parent; outer = outer->parent)
        EACH (name, outer->names) {
            const Constant *constant = scope_find(fixed, *name);
            if (constant->is_counter) scope_define(arena, fixed, *name, constant->value);
        }
    return fixed;
}

static void elaborate_definition(Elaborator *elaborator, Scope *scope, const Declaration *syntax) {
    Network *network = elaborator->network;
    Definition *definition = NEW(
        elaborator->arena, Definition, .syntax = syntax,
        .scope = with_counters_fixed(elaborator->arena, scope),
        .name = {evaluate_group_name(&network->evaluator, scope, syntax->name), syntax->name->span},
        .is_damaged = is_damaged(&network->evaluator.damage, syntax->span));
    if (!definition->name.text || !model_kind_named(syntax->keyword.text, &definition->kind))
        return;
    Map *known = &network->definitions[definition->kind];
    const Definition *earlier = map_get(known, definition->name.text);
    if (earlier && !earlier->name.span.source->built_in) {
        report_error(elaborator->diagnostics, definition->name.span, "%s `%s` is defined twice",
                     syntax->keyword.text, definition->name.text);
        report_note(elaborator->diagnostics, earlier->name.span, "the first definition is here");
        return;
    }
    map_put(elaborator->arena, known, definition->name.text, definition);
    PUSH(elaborator->arena, network->all_definitions, definition);
}

static Value evaluate_model_call(Evaluator *evaluator, Scope *scope, const Term *term) {
    if (term->kind != TERM_NAME || scope_find(scope, term->text) || evaluator->lacks_file ||
        is_lost(evaluator, term->text))
        return evaluate(evaluator, scope, term);
    report_error(evaluator->diagnostics, term->span,
                 "expected a call of a model, but `%s` has no parentheses and is not a constant",
                 term->text);
    report_help(evaluator->diagnostics, "write `%s()`", term->text);
    return (Value){.kind = VALUE_ERROR};
}

static Value evaluate_setting(Evaluator *evaluator, Scope *scope, const Setting *setting) {
    const char *name = setting->name.text;
    if (strcmp(name, "matrix") == 0 || strstr(name, "target_var"))
        return evaluate_word(evaluator->diagnostics, name, setting->value);
    if (strcmp(name, "weight_update") == 0 || strcmp(name, "postsynaptic") == 0 ||
        strcmp(name, "connectivity") == 0)
        return evaluate_model_call(evaluator, scope, setting->value);
    return evaluate(evaluator, scope, setting->value);
}

static Draft draft(Elaborator *elaborator, Scope *scope, const Declaration *syntax) {
    Evaluator *evaluator = &elaborator->network->evaluator;
    Draft draft = {.syntax = syntax};
    if (syntax->size) draft.size = evaluate(evaluator, scope, syntax->size);
    if (syntax->value) draft.call = evaluate_model_call(evaluator, scope, syntax->value);
    if (syntax->source) draft.source = evaluate_group_name(evaluator, scope, syntax->source);
    if (syntax->target) draft.target = evaluate_group_name(evaluator, scope, syntax->target);
    EACH (setting, syntax->settings) {
        const Value value = evaluate_setting(evaluator, scope, setting);
        PUSH(elaborator->arena, draft.settings,
             (Argument){setting->name, arena_copy(elaborator->arena, &value, sizeof value)});
    }
    return draft;
}

static void elaborate_group(Elaborator *elaborator, Scope *scope, const Declaration *syntax,
                            GroupKind kind) {
    Network *network = elaborator->network;
    Group *group = NEW(elaborator->arena, Group, .kind = kind, .span = syntax->name->span,
                       .name = evaluate_group_name(&network->evaluator, scope, syntax->name),
                       .draft = draft(elaborator, scope, syntax));
    network->evaluator.is_incomplete |= !group->name;
    if (!group->name) return;
    const Group *earlier = map_get(&network->groups_by_name, group->name);
    if (earlier) {
        report_error(elaborator->diagnostics, group->span, "there is a group named `%s` already",
                     group->name);
        if (earlier->draft.syntax == syntax)
            report_help(elaborator->diagnostics, "in a loop, index the name: `%s[i]`",
                        path_root(syntax->name)->text);
        else
            report_note(elaborator->diagnostics, earlier->span,
                        "it is declared here; all kinds of group share one set of names");
        return;
    }
    map_put(elaborator->arena, &network->groups_by_name, group->name, group);
    PUSH(elaborator->arena, network->groups, group);
}

static void elaborate_run(Elaborator *elaborator, Scope *scope, const Declaration *syntax) {
    const Definition *earlier = elaborator->network->run_syntax;
    if (earlier) {
        report_error(elaborator->diagnostics, syntax->keyword.span,
                     "there is a `run` block already");
        report_note(elaborator->diagnostics, earlier->name.span, "it is here");
        return;
    }
    elaborator->network->run_syntax =
        NEW(elaborator->arena, Definition, .kind = KIND_RUN, .name = syntax->keyword,
            .syntax = syntax, .scope = with_counters_fixed(elaborator->arena, scope));
}

static void elaborate_source(Elaborator *elaborator, Scope *scope, const Source *source) {
    Damage *damage = &elaborator->network->evaluator.damage;
    const Declarations declarations = parse_file(elaborator->diagnostics, source, damage);
    EACH (declaration, declarations) {
        if (!source->built_in) lint_syntax(elaborator->diagnostics, *declaration);
        damage->is_total |=
            (*declaration)->kind == DECLARE_MODEL && is_damaged(damage, (*declaration)->span);
    }
    elaborator->gave_up |= damage->is_total;
    PUSH(elaborator->arena, elaborator->open_files, declarations);
    elaborate_all(elaborator, scope, declarations);
    elaborator->open_files.count--;
}

static void elaborate_file(Elaborator *elaborator, const char *path, Span asked_at) {
    char *resolved = realpath(path, NULL);
    const char *identity = arena_format(elaborator->arena, "%s", resolved ? resolved : path);
    free(resolved);
    if (map_get(&elaborator->files, identity)) return;
    Source *source = source_read(elaborator->arena, path);
    if (!source) {
        report_error(elaborator->diagnostics, asked_at, "cannot read %s: %s", path,
                     strerror(errno));
        if (asked_at.source)
            report_help(elaborator->diagnostics,
                        "an import is looked for beside this file, then in each -I folder");
        elaborator->network->evaluator.is_incomplete = true;
        elaborator->network->evaluator.lacks_file = true;
        return;
    }
    map_put(elaborator->arena, &elaborator->files, identity, source);
    PUSH(elaborator->arena, *elaborator->sources, path);
    elaborate_source(elaborator, elaborator->top, source);
}

const char *path_beside(Arena *arena, const Source *source, const char *path) {
    const char *slash = strrchr(source->path, '/');
    if (path[0] == '/' || !slash) return path;
    return arena_format(arena, "%.*s/%s", (int)(slash - source->path), source->path, path);
}

static void elaborate_import(Elaborator *elaborator, const Term *name) {
    const char *place = arena_format(elaborator->arena, "%p", (const void *)name);
    if (map_get(&elaborator->imports, place)) return; // in a loop
    map_put(elaborator->arena, &elaborator->imports, place, elaborator);
    if (elaborator->open_files.count > MAX_IMPORT_DEPTH) {
        report_error(elaborator->diagnostics, name->span, "imports nest more than %d deep",
                     MAX_IMPORT_DEPTH);
        elaborator->gave_up = true;
        return;
    }
    const char *path = path_beside(elaborator->arena, name->span.source, name->text);
    EACH (folder, elaborator->options->import_paths) {
        const char *other = arena_format(elaborator->arena, "%s/%s", *folder, name->text);
        if (access(path, F_OK) != 0 && access(other, F_OK) == 0) path = other;
    }
    elaborate_file(elaborator, path, name->span);
}

static void elaborate_declaration(Elaborator *elaborator, Scope *scope, const Declaration *syntax) {
    Evaluator *evaluator = &elaborator->network->evaluator;
    // Without one of its settings, a group would draw errors that are not its own.
    const bool has_settings = syntax->kind >= DECLARE_POPULATION && syntax->kind <= DECLARE_RECORD;
    if (has_settings && is_damaged(&evaluator->damage, syntax->span)) {
        lose_words(elaborator->arena, &evaluator->damage, syntax->span);
        return;
    }
    elaborator->declarations +=
        evaluator->open_loops > 0 && syntax->kind != DECLARE_FOR && syntax->kind != DECLARE_IF;
    switch (syntax->kind) {
    case DECLARE_MODEL: elaborate_model(elaborator, scope, syntax); break;
    case DECLARE_IMPORT: elaborate_import(elaborator, syntax->value); break;
    case DECLARE_CONST: elaborate_const(elaborator, scope, syntax); break;
    case DECLARE_FOR:
        evaluator->open_loops++;
        evaluator->is_incomplete |= !elaborate_for(elaborator, scope, syntax);
        evaluator->open_loops--;
        break;
    case DECLARE_IF: evaluator->is_incomplete |= !elaborate_if(elaborator, scope, syntax); break;
    case DECLARE_DEFINITION: elaborate_definition(elaborator, scope, syntax); break;
    case DECLARE_POPULATION: elaborate_group(elaborator, scope, syntax, GROUP_POPULATION); break;
    case DECLARE_CURRENT_SOURCE:
        elaborate_group(elaborator, scope, syntax, GROUP_CURRENT_SOURCE);
        break;
    case DECLARE_SYNAPSES: elaborate_group(elaborator, scope, syntax, GROUP_SYNAPSES); break;
    case DECLARE_CUSTOM_UPDATE: elaborate_group(elaborator, scope, syntax, GROUP_UPDATE); break;
    case DECLARE_CONNECTIVITY_UPDATE:
        elaborate_group(elaborator, scope, syntax, GROUP_REWIRING);
        break;
    case DECLARE_RECORD:
        PUSH(elaborator->arena, elaborator->network->records, draft(elaborator, scope, syntax));
        break;
    case DECLARE_RUN: elaborate_run(elaborator, scope, syntax); break;
    }
}

static void elaborate_all(Elaborator *elaborator, Scope *scope, Declarations declarations) {
    EACH (declaration, declarations) {
        elaborator->gave_up |= diagnostics_are_full(elaborator->diagnostics);
        if (!elaborator->gave_up) elaborate_declaration(elaborator, scope, *declaration);
    }
}

bool elaborate(Network *network, const CompileOptions *options, Strings *sources) {
    Arena *arena = network->evaluator.arena;
    Elaborator elaborator = {.network = network,
                             .arena = arena,
                             .diagnostics = network->evaluator.diagnostics,
                             .options = options,
                             .sources = sources,
                             .top = scope_create(arena, NULL)};
    begin_settings(&elaborator);
    for (const EmbeddedFile *file = embedded_library; file->path; file++)
        elaborate_source(&elaborator, scope_create(arena, NULL),
                         NEW(arena, Source,
                             .path = arena_format(arena, "<built-in>/%s", file->path),
                             .text = file->bytes, .length = file->length, .built_in = true));
    elaborate_file(&elaborator, options->model_path, (Span){0});
    if (elaborator.gave_up) return false;
    finish_settings(&elaborator);
    return check_code_size(network);
}
