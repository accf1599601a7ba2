// The model's name and settings, and the -D options that override settings and constants.
#include "ir/elaborator.h"
#include "parser/parse.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

static const char *const setting_names[SETTING_COUNT] = {
    "precision", "time_precision", "dt", "batch_size", "seed", "allow_nan"};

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

Value evaluate_word(Diagnostics *diagnostics, const char *setting, const Term *term) {
    if (term->kind == TERM_NAME)
        return (Value){.kind = VALUE_WORD, .span = term->span, .text = term->text};
    report_error(diagnostics, term->span, "`%s` takes a bare name", setting);
    if (term->kind == TERM_STRING) report_help(diagnostics, "leave out the quotes");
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
        if (dt.real >= 1e-3) return;
        report_warning(elaborator->diagnostics, value.span, "`dt` is %g ms, under a microsecond",
                       dt.real);
        report_help(elaborator->diagnostics, "times are in ms; if this is in seconds, write %g",
                    1000 * dt.real);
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
    Number flag;
    if (which == ALLOW_NAN && value_as_number(evaluator, &value, TYPE_BOOL, "`allow_nan`", &flag))
        network->allows_nan = number_is_true(flag);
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

void elaborate_model(Elaborator *elaborator, Scope *scope, const Declaration *model) {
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
Value overridden(Elaborator *elaborator, const char *name, Value old) {
    const Define *define = find_define(elaborator, name);
    if (!define) return old;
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
        if (define->is_used || is_lost(&elaborator->network->evaluator, define->name)) continue;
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

void begin_settings(Elaborator *elaborator) {
    Arena *arena = elaborator->arena;
    const CompileOptions *options = elaborator->options;
    Network *network = elaborator->network;
    Evaluator *evaluator = &network->evaluator;
    evaluator->read_setting = read_setting;
    evaluator->elaborator = elaborator;
    evaluator->scalar = TYPE_F32;
    evaluator->timepoint = TYPE_F64;
    network->name = name_after_file(arena, options->model_path);
    network->dt = 0.1;
    network->batch_size = 1;
    network->seed = 1;
    EACH (option, options->defines) {
        const size_t length = strcspn(*option, "=");
        PUSH(arena, elaborator->defines,
             (Define){.name = arena_substring(arena, *option, length),
                      .text = *option + length + ((*option)[length] == '=')});
    }
}

void finish_settings(Elaborator *elaborator) {
    Network *network = elaborator->network;
    for (ModelSetting which = 0; which < SETTING_COUNT; which++)
        settle(elaborator, elaborator->top, which);
    network->evaluator.elaborator = NULL;
    if (!network->evaluator.is_incomplete) report_unused_defines(elaborator);
    if (elaborator->model && strcmp(network->name, "gennc") == 0)
        report_error(elaborator->diagnostics, elaborator->model->name->span,
                     "a model cannot be named `gennc`, which is the prefix of its C API");
}
