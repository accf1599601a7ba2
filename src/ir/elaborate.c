// Elaboration: reads imports, evaluates constants and settings, unrolls `for` and `if`, and leaves
// a flat list of definitions and drafted groups.
#include "ir/network.h"
#include "parser/parse.h"
#include "support/embedded.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_ITERATIONS = 1000000, MAX_GROUPS = 100000, MAX_IMPORT_DEPTH = 64, MAX_BATCH = 1 << 24 };

typedef enum { PRECISION, TIME_PRECISION, DT, BATCH_SIZE, SEED, SETTING_COUNT } ModelSetting;
static const char *const setting_names[SETTING_COUNT] = {"precision", "time_precision", "dt",
                                                         "batch_size", "seed"};

// One -D option.
typedef struct {
    const char *name, *text;
    bool is_used;
} Define;

typedef struct {
    Network *network;
    Arena *arena;
    Diagnostics *diagnostics;
    const CompileOptions *options;
    Strings *sources;
    Scope *top;
    Map files; // by real path
    LIST(Define) defines;
    LIST(Declarations) open_files;
    const Declaration *model;
    enum { UNSETTLED, DEFAULTED, GIVEN } settings[SETTING_COUNT];
    size_t iterations;
    bool gave_up;
} Elaborator;

static void elaborate_all(Elaborator *elaborator, Scope *scope, Declarations declarations);

// Of two options for one name, the later counts.
static Define *find_define(Elaborator *elaborator, const char *name) {
    Define *found = NULL;
    EACH (define, elaborator->defines) {
        if (strcmp(define->name, name) != 0) continue;
        define->is_used = true;
        found = define;
    }
    return found;
}

static const Term *parse_define(Elaborator *elaborator, const Define *define) {
    const Source *source = NEW(elaborator->arena, Source,
                               .path = arena_format(elaborator->arena, "-D %s", define->name),
                               .text = define->text, .length = strlen(define->text));
    return parse_value(elaborator->diagnostics, source);
}

static Value evaluate_word(Diagnostics *diagnostics, const char *setting, const Term *term) {
    if (term->kind == TERM_NAME)
        return (Value){.kind = VALUE_WORD, .span = term->span, .text = term->text};
    report_error(diagnostics, term->span, "`%s` takes a bare name", setting);
    return (Value){.kind = VALUE_ERROR};
}

// The `model` block may stand after a constant that reads `dt`.
static const Declaration *find_model_block(const Elaborator *elaborator) {
    if (elaborator->model) return elaborator->model;
    EACH (file, elaborator->open_files)
        EACH (declaration, *file)
            if ((*declaration)->kind == DECLARE_MODEL) return *declaration;
    return NULL;
}

static const Term *find_setting(Settings settings, const char *name) {
    EACH (setting, settings)
        if (strcmp(setting->name.text, name) == 0) return setting->value;
    return NULL;
}

static void apply_precision(Elaborator *elaborator, const char *name, Value value, Type *type) {
    if (value.kind == VALUE_ERROR) return;
    *type = strcmp(value.text, "float") == 0 ? TYPE_F32 : TYPE_F64;
    if (strcmp(value.text, type_name(*type)) != 0)
        report_error(elaborator->diagnostics, value.span, "`%s` is `float` or `double`, not `%s`",
                     name, value.text);
}

static void apply_dt(Elaborator *elaborator, Value value) {
    Network *network = elaborator->network;
    Number dt;
    if (!value_as_number(&network->evaluator, &value, TYPE_F64, "`dt`", &dt)) return;
    if (dt.real > 0 && isfinite(dt.real)) {
        network->dt = dt.real;
        return;
    }
    report_error(elaborator->diagnostics, value.span, "`dt` must be positive and finite, but is %s",
                 number_text(elaborator->arena, dt));
    if (value.number.type == TYPE_I64 && strchr(span_text(elaborator->arena, value.span), '/'))
        report_help(elaborator->diagnostics,
                    "integer division drops the fraction: write `1.0 / n`");
}

static void apply_setting(Elaborator *elaborator, ModelSetting which, Value value) {
    Network *network = elaborator->network;
    Evaluator *evaluator = &network->evaluator;
    int64_t count;
    if (which == PRECISION || which == TIME_PRECISION)
        apply_precision(elaborator, setting_names[which], value,
                        which == PRECISION ? &evaluator->scalar : &evaluator->timepoint);
    if (which == DT) apply_dt(elaborator, value);
    if (which == BATCH_SIZE &&
        value_as_count(evaluator, &value, 1, MAX_BATCH, "`batch_size`", &count))
        network->batch_size = (uint32_t)count;
    if (which == SEED && value_as_count(evaluator, &value, 0, INT64_MAX, "`seed`", &count))
        network->seed = (uint64_t)count;
}

static void settle(Elaborator *elaborator, Scope *scope, ModelSetting which) {
    if (elaborator->settings[which] != UNSETTLED) return;
    elaborator->settings[which] = DEFAULTED;
    const char *name = setting_names[which];
    const Declaration *model = find_model_block(elaborator);
    const Define *define = find_define(elaborator, name);
    const Term *term = define  ? parse_define(elaborator, define)
                       : model ? find_setting(model->settings, name)
                               : NULL;
    if (!term) return;
    const Value value = which <= TIME_PRECISION
                            ? evaluate_word(elaborator->diagnostics, name, term)
                            : evaluate(&elaborator->network->evaluator, scope, term);
    elaborator->settings[which] = GIVEN;
    apply_setting(elaborator, which, value);
}

static bool read_setting(Evaluator *evaluator, const char *name, Value *value) {
    Network *network = (Network *)evaluator;
    const bool is_dt = strcmp(name, "dt") == 0;
    if (!is_dt && strcmp(name, "batch_size") != 0) return false;
    Elaborator *elaborator = evaluator->elaborator;
    if (elaborator) settle(elaborator, elaborator->top, is_dt ? DT : BATCH_SIZE);
    *value = value_of_number(is_dt ? number_from_real(TYPE_F64, network->dt)
                                   : number_from_integer(TYPE_I64, network->batch_size),
                             (Span){0});
    return true;
}

static void check_model_setting(Elaborator *elaborator, const Declaration *model,
                                const Setting *setting) {
    Diagnostics *diagnostics = elaborator->diagnostics;
    const Name name = setting->name;
    Strings known = {(const char **)setting_names, SETTING_COUNT, SETTING_COUNT};
    ModelSetting which = 0;
    while (which < SETTING_COUNT && strcmp(setting_names[which], name.text) != 0)
        which++;
    if (which == SETTING_COUNT) {
        report_error(diagnostics, name.span, "a model has no setting `%s`", name.text);
        if (!suggest(diagnostics, name.text, known))
            report_help(diagnostics, "it has: %s", join_strings(elaborator->arena, known, ", "));
    } else if (find_setting(model->settings, name.text) != setting->value) {
        report_error(diagnostics, name.span, "`%s` is set twice", name.text);
    } else if (elaborator->settings[which] == DEFAULTED) {
        report_error(diagnostics, name.span, "`%s` is set after its default has been used",
                     name.text);
        report_help(diagnostics, "move the `model` block, or its import, to the top");
    }
}

static void elaborate_model(Elaborator *elaborator, Scope *scope, const Declaration *model) {
    if (elaborator->model) {
        report_error(elaborator->diagnostics, model->name->span,
                     "there is a `model` block already");
        report_note(elaborator->diagnostics, elaborator->model->name->span, "it is here");
        return;
    }
    elaborator->model = model;
    const char *name = evaluate_group_name(&elaborator->network->evaluator, scope, model->name);
    if (name) elaborator->network->name = name;
    EACH (setting, model->settings)
        check_model_setting(elaborator, model, setting);
    for (ModelSetting which = 0; which < SETTING_COUNT; which++)
        settle(elaborator, scope, which);
}

// The new value keeps the old one's kind of number, so `-D RATE=5` brings no integer division.
static Value override(Elaborator *elaborator, const Define *define, Value old) {
    if (old.kind == VALUE_STRING && define->text[0] != '"') {
        old.text = define->text;
        return old;
    }
    const Term *term = parse_define(elaborator, define);
    if (!term) return (Value){.kind = VALUE_ERROR};
    Value value = evaluate(&elaborator->network->evaluator, elaborator->top, term);
    if (old.kind == VALUE_NUMBER && value.kind == VALUE_NUMBER &&
        number_fits(value.number, old.number.type))
        number_convert(value.number, old.number.type, &value.number);
    return value;
}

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

static void elaborate_const(Elaborator *elaborator, Scope *scope, const Declaration *declaration) {
    Evaluator *evaluator = &elaborator->network->evaluator;
    const Term *path = declaration->name, *root = path_root(path);
    const char *name = evaluate_constant_name(evaluator, scope, path);
    Value value = evaluate(evaluator, scope, declaration->value);
    if (!name) return;
    if (path != root) {
        scope = elaborator->top;
        const Constant *family = scope_find(scope, root->text);
        if ((!family || !family->is_family) &&
            is_new_constant(elaborator, scope, root->text, root->span))
            scope_define(elaborator->arena, scope, root->text, (Value){.span = root->span})
                ->is_family = true;
    }
    const Define *define = scope == elaborator->top ? find_define(elaborator, name) : NULL;
    if (define) value = override(elaborator, define, value);
    if (is_new_constant(elaborator, scope, name, path->span))
        scope_define(elaborator->arena, scope, name, value)->declared = path->span;
}

static bool holds(Elaborator *elaborator, Scope *scope, const Term *term, bool *result) {
    Evaluator *evaluator = &elaborator->network->evaluator;
    const Value value = evaluate(evaluator, scope, term);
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

static void elaborate_for(Elaborator *elaborator, Scope *outer, const Declaration *loop) {
    Scope *scope = scope_create(elaborator->arena, outer);
    if (!declare_counters(elaborator, scope, loop)) return;
    bool again;
    while (!elaborator->gave_up && holds(elaborator, scope, loop->value, &again) && again) {
        const bool too_long = ++elaborator->iterations > MAX_ITERATIONS;
        if (too_long || elaborator->network->groups.count > MAX_GROUPS) {
            report_error(elaborator->diagnostics, loop->keyword.span,
                         "this loop goes past the limit of %d %s in a model",
                         too_long ? MAX_ITERATIONS : MAX_GROUPS,
                         too_long ? "iterations" : "groups");
            elaborator->gave_up = true;
            return;
        }
        const size_t errors = elaborator->diagnostics->error_count;
        elaborate_all(elaborator, scope_create(elaborator->arena, scope), loop->body);
        if (loop->advance) evaluate(&elaborator->network->evaluator, scope, loop->advance);
        // Later rounds would repeat the error, and the groups that they declare would be missed.
        elaborator->gave_up |= errors != elaborator->diagnostics->error_count;
    }
}

static void elaborate_definition(Elaborator *elaborator, Scope *scope, const Declaration *syntax) {
    Network *network = elaborator->network;
    Definition *definition =
        NEW(elaborator->arena, Definition, .syntax = syntax, .scope = scope,
            .name = {evaluate_group_name(&network->evaluator, scope, syntax->name),
                     syntax->name->span});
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

static Draft draft(Elaborator *elaborator, Scope *scope, const Declaration *syntax) {
    Evaluator *evaluator = &elaborator->network->evaluator;
    Draft draft = {.syntax = syntax};
    if (syntax->size) draft.size = evaluate(evaluator, scope, syntax->size);
    if (syntax->value) draft.call = evaluate(evaluator, scope, syntax->value);
    if (syntax->source) draft.source = evaluate_group_name(evaluator, scope, syntax->source);
    if (syntax->target) draft.target = evaluate_group_name(evaluator, scope, syntax->target);
    EACH (setting, syntax->settings) {
        const char *name = setting->name.text;
        const Value value = strcmp(name, "matrix") == 0 || strstr(name, "target_var")
                                ? evaluate_word(elaborator->diagnostics, name, setting->value)
                                : evaluate(evaluator, scope, setting->value);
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
            .syntax = syntax, .scope = scope);
}

static void elaborate_source(Elaborator *elaborator, Scope *scope, const Source *source) {
    const size_t errors = elaborator->diagnostics->error_count;
    const Declarations declarations = parse_file(elaborator->diagnostics, source);
    // What a syntax error cut out would be reported again as missing.
    elaborator->gave_up |= errors != elaborator->diagnostics->error_count;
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
        elaborator->gave_up = true;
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
    bool chosen;
    switch (syntax->kind) {
    case DECLARE_MODEL: elaborate_model(elaborator, scope, syntax); break;
    case DECLARE_IMPORT: elaborate_import(elaborator, syntax->value); break;
    case DECLARE_CONST: elaborate_const(elaborator, scope, syntax); break;
    case DECLARE_FOR: elaborate_for(elaborator, scope, syntax); break;
    case DECLARE_IF:
        if (holds(elaborator, scope, syntax->value, &chosen))
            elaborate_all(elaborator, scope_create(elaborator->arena, scope),
                          chosen ? syntax->body : syntax->otherwise);
        else
            elaborator->gave_up = true;
        break;
    case DECLARE_DEFINITION: elaborate_definition(elaborator, scope, syntax); break;
    case DECLARE_POPULATION: elaborate_group(elaborator, scope, syntax, GROUP_POPULATION); break;
    case DECLARE_CURRENT_SOURCE:
        elaborate_group(elaborator, scope, syntax, GROUP_CURRENT_SOURCE);
        break;
    case DECLARE_SYNAPSES: elaborate_group(elaborator, scope, syntax, GROUP_SYNAPSES); break;
    case DECLARE_CUSTOM_UPDATE:
    case DECLARE_CONNECTIVITY_UPDATE:
        elaborate_group(elaborator, scope, syntax, GROUP_UPDATE);
        break;
    case DECLARE_RECORD:
        PUSH(elaborator->arena, elaborator->network->records, draft(elaborator, scope, syntax));
        break;
    case DECLARE_RUN: elaborate_run(elaborator, scope, syntax); break;
    }
}

static void elaborate_all(Elaborator *elaborator, Scope *scope, Declarations declarations) {
    EACH (declaration, declarations)
        if (!elaborator->gave_up) elaborate_declaration(elaborator, scope, *declaration);
}

// "3-layer net.gdl" gives model_3_layer_net.
static const char *name_after_file(Arena *arena, const char *path) {
    const char *slash = strrchr(path, '/'), *base = slash ? slash + 1 : path;
    const char *dot = strrchr(base, '.');
    char *name = arena_substring(arena, base, dot ? (size_t)(dot - base) : strlen(base));
    for (char *letter = name; *letter; letter++)
        if (!isalnum((unsigned char)*letter)) *letter = '_';
    const bool is_usable = isalpha((unsigned char)name[0]) && strcmp(name, "gennc") != 0;
    return is_usable ? name : arena_format(arena, "model_%s", name);
}

static void report_unused_defines(Elaborator *elaborator) {
    EACH (define, elaborator->defines) {
        if (define->is_used) continue;
        report_error(elaborator->diagnostics, (Span){0},
                     "-D %s: the model has no top-level constant or setting of that name",
                     define->name);
        Strings names = {0};
        scope_names(elaborator->arena, elaborator->top, &names);
        for (ModelSetting which = 0; which < SETTING_COUNT; which++)
            PUSH(elaborator->arena, names, setting_names[which]);
        suggest(elaborator->diagnostics, define->name, names);
    }
}

bool elaborate(Network *network, const CompileOptions *options, Strings *sources) {
    Evaluator *evaluator = &network->evaluator;
    Arena *arena = evaluator->arena;
    Elaborator elaborator = {.network = network,
                             .arena = arena,
                             .diagnostics = evaluator->diagnostics,
                             .options = options,
                             .sources = sources,
                             .top = scope_create(arena, NULL)};
    evaluator->read_setting = read_setting;
    evaluator->elaborator = &elaborator;
    evaluator->scalar = TYPE_F32;
    evaluator->timepoint = TYPE_F64;
    network->name = name_after_file(arena, options->model_path);
    network->dt = 0.1;
    network->batch_size = 1;
    network->seed = 1;
    EACH (option, options->defines) {
        const size_t length = strcspn(*option, "=");
        PUSH(arena, elaborator.defines,
             (Define){.name = arena_substring(arena, *option, length),
                      .text = *option + length + ((*option)[length] == '=')});
    }

    for (const EmbeddedFile *file = embedded_library; file->path; file++)
        elaborate_source(&elaborator, scope_create(arena, NULL),
                         NEW(arena, Source,
                             .path = arena_format(arena, "<built-in>/%s", file->path),
                             .text = file->bytes, .length = file->length, .built_in = true));
    elaborate_file(&elaborator, options->model_path, (Span){0});
    for (ModelSetting which = 0; which < SETTING_COUNT; which++)
        settle(&elaborator, elaborator.top, which);
    evaluator->elaborator = NULL;
    if (elaborator.gave_up) return false;
    report_unused_defines(&elaborator);
    if (elaborator.model && strcmp(network->name, "gennc") == 0)
        report_error(evaluator->diagnostics, elaborator.model->name->span,
                     "a model cannot be named `gennc`, which is the prefix of its C API");
    return true;
}
