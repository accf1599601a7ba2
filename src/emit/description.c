// Describes a model for its checkpoints, in lines of a key, a tab and a value. The lines come from
// what the user wrote, and not from what the compiler made of it, so that neither a later version
// nor a back end changes them. Neither do comments, layout or the paths of files.
#include "emit/files.h"
#include "emit/sites.h"
#include "lexer/lexer.h"

#include <inttypes.h>
#include <string.h>

enum { LONGEST_VALUE = 72, SHOWN_OF_LONGER = 40 };

typedef struct {
    Arena *arena;
    Text *out;
    Map lexemes; // by the path of their source
    Map seen;    // the lines of the part at hand
} Describer;

static void add_line(Describer *describer, const char *key, const char *value) {
    Arena *arena = describer->arena;
    if (strlen(value) > LONGEST_VALUE)
        value =
            arena_format(arena, "%.*s... #%016" PRIx64, SHOWN_OF_LONGER, value, hash_string(value));
    const char *line = arena_format(arena, "%s\t%s\n", key, value);
    if (map_get(&describer->seen, line)) return;
    map_put(arena, &describer->seen, line, describer);
    text_line(describer->out, "%s", c_string_literal(arena, line));
}

static void append_value(Text *text, const Value *value);

static void append_call(Text *text, const Value *call) {
    text_append(text, "%s(", call->text);
    EACH (argument, call->arguments) {
        if (strcmp(call->text, "file") == 0) break;
        if (argument != call->arguments.items) text_append(text, ", ");
        if (argument->name.text) text_append(text, "%s = ", argument->name.text);
        append_value(text, argument->value);
    }
    text_append(text, ")");
}

static void append_value(Text *text, const Value *value) {
    switch (value->kind) {
    case VALUE_NUMBER: {
        const char *digits = number_text(text->arena, value->number);
        const bool looks_whole = type_is_real(value->number.type) && !strpbrk(digits, ".en");
        text_append(text, "%s%s", digits, looks_whole ? ".0" : "");
        break;
    }
    case VALUE_LIST:
        text_append(text, "[");
        EACH (item, value->items) {
            if (item != value->items.items) text_append(text, ", ");
            append_value(text, item);
        }
        text_append(text, "]");
        break;
    case VALUE_CALL: append_call(text, value); break;
    case VALUE_STRING: text_append(text, "%s", c_string_literal(text->arena, value->text)); break;
    case VALUE_REFERENCE: text_append(text, "%s.%s", value->text, value->member); break;
    case VALUE_WORD: text_append(text, "%s", value->text); break;
    case VALUE_ERROR: break;
    }
}

static void add_value(Describer *describer, const char *key, const Value *value) {
    Text text = {.arena = describer->arena};
    append_value(&text, value);
    add_line(describer, key, text_string(&text));
}

// Each argument of a call has a line of its own, so that a refusal can name it.
static void add_arguments(Describer *describer, const char *path, Arguments arguments) {
    Arena *arena = describer->arena;
    EACH (argument, arguments) {
        const Value *value = argument->value;
        const char *own = argument->name.text
                              ? arena_format(arena, "%s.%s", path, argument->name.text)
                              : arena_format(arena, "%s.%td", path, argument - arguments.items);
        const char *key = arena_format(arena, "`%s`", own);
        if (value->kind != VALUE_CALL || value->arguments.count == 0 ||
            !value->arguments.items[0].name.text) {
            add_value(describer, key, value);
            continue;
        }
        add_line(describer, key, arena_format(arena, "%s(...)", value->text));
        add_arguments(describer, own, value->arguments);
    }
}

static Lexemes lexemes_within(Describer *describer, Span span) {
    Arena *arena = describer->arena;
    Lexemes *all = map_get(&describer->lexemes, span.source->path);
    if (!all) {
        const Lexemes found = lex(&(Diagnostics){.arena = arena}, span.source);
        all = arena_copy(arena, &found, sizeof found);
        map_put(arena, &describer->lexemes, span.source->path, all);
    }
    Lexemes within = {0};
    EACH (lexeme, *all)
        if (lexeme->span.begin >= span.begin && lexeme->span.begin < span.end)
            PUSH(arena, within, *lexeme);
    return within;
}

static void add_constant(Describer *describer, const Scope *scope, const char *name) {
    const Constant *constant = scope_find(scope, name);
    if (!constant) return;
    if (!constant->is_family) {
        add_value(describer, arena_format(describer->arena, "the constant `%s`", name),
                  &constant->value);
        return;
    }
    const size_t length = strlen(name);
    for (const Scope *owner = scope; owner; owner = owner->parent)
        EACH (member, owner->members)
            if (strncmp(*member, name, length) == 0 && (*member)[length] == '[')
                add_constant(describer, scope, *member);
}

// Its tokens, and the values of any constants that they may name.
static void add_code(Describer *describer, const char *key, const Definition *definition) {
    Arena *arena = describer->arena;
    if (definition->syntax->span.source->built_in || map_get(&describer->seen, key)) return;
    map_put(arena, &describer->seen, key, describer);
    Text code = {.arena = arena};
    Map named = {0};
    const Lexemes lexemes = lexemes_within(describer, definition->syntax->span);
    EACH (lexeme, lexemes) {
        const char *token = span_text(arena, lexeme->span);
        text_append(&code, "%s ", token);
        if (lexeme->kind != LEXEME_WORD || map_get(&named, token)) continue;
        map_put(arena, &named, token, describer);
        add_constant(describer, definition->scope, token);
    }
    add_line(describer, key, arena_format(arena, "#%016" PRIx64, hash_string(text_string(&code))));
}

static void add_model(Describer *describer, const Instance *instance) {
    if (!instance) return;
    const Definition *model = instance->definition;
    add_code(describer,
             arena_format(describer->arena, "the code of `%s %s`", model_keyword(model->kind),
                          model->name.text),
             model);
}

static const char *outline(Arena *arena, const Group *group) {
    const Draft *draft = &group->draft;
    Text text = {.arena = arena};
    text_append(&text, "%s", draft->syntax->keyword.text);
    if (group->kind == GROUP_POPULATION) text_append(&text, " of %" PRIu32, group->shape.neurons);
    if (draft->call.kind == VALUE_CALL) text_append(&text, " %s", draft->call.text);
    if (draft->source) text_append(&text, " %s", draft->source);
    if (draft->target) text_append(&text, " -> %s", draft->target);
    if (group->kind >= GROUP_UPDATE) text_append(&text, " in %s", draft->syntax->update_group.text);
    return arena_format(arena, "`%s`", text_string(&text));
}

static void describe_network(Describer *describer, const Program *program) {
    Arena *arena = describer->arena;
    const Network *network = &program->network;
    add_line(describer, "the model", arena_format(arena, "`%s`", network->name));
    add_line(describer, "`dt`", number_text(arena, number_from_real(TYPE_F64, network->dt)));
    add_line(describer, "`precision`", type_name(network->evaluator.scalar));
    add_line(describer, "`time_precision`", type_name(network->evaluator.timepoint));
    add_line(describer, "`batch_size`", arena_format(arena, "%" PRIu32, network->batch_size));
    add_line(describer, "the model's `seed`", arena_format(arena, "%" PRIu64, network->seed));
    EACH (item, network->groups) {
        const Group *group = *item;
        add_line(describer, arena_format(arena, "the group `%s`", group->name),
                 outline(arena, group));
        if (group->draft.call.kind == VALUE_CALL)
            add_arguments(describer, group->name, group->draft.call.arguments);
        add_arguments(describer, group->name, group->draft.settings);
        add_model(describer, group->model);
        add_model(describer, group->postsynaptic);
        add_model(describer, group->snippet);
    }
    EACH (buffer, network->buffers)
        add_model(describer, (*buffer)->origin.initialiser);
}

// Sites are numbered in the compiled code, so their places in the source vouch for their numbers.
static void describe_run_block(Describer *describer, const Program *program) {
    if (!program->run) return;
    Arena *arena = describer->arena;
    const Definition *run = program->network.run->definition;
    add_code(describer, "the run block", run);
    const Lexemes lexemes = lexemes_within(describer, run->syntax->span);
    const Sites sites = find_sites(arena, program->run->kernel);
    Text tokens = {.arena = arena};
    EACH (site, sites) {
        size_t before = 0;
        EACH (lexeme, lexemes)
            before += lexeme->span.begin < site->call->span.begin;
        text_append(&tokens, "%s%zu", site == sites.items ? "" : ", ", before);
    }
    add_line(describer, "the list of its sites", text_string(&tokens));
}

static void describe_recordings(Describer *describer, const Program *program) {
    Arena *arena = describer->arena;
    EACH (recording, program->network.recordings)
        add_line(describer, arena_format(arena, "`record %s`", recording->name), "whole");
    EACH (sampling, program->network.samplings) {
        Text text = {.arena = arena};
        text_append(&text, "every %" PRIu64, sampling->every);
        EACH (neuron, sampling->neurons)
            text_append(&text, "%s%s", neuron == sampling->neurons.items ? " of neurons " : ", ",
                        number_text(arena, *neuron));
        add_line(describer, arena_format(arena, "`record %s`", sampling->buffer->name),
                 text_string(&text));
    }
}

static void print_part(Describer *describer, const Program *program, const char *name,
                       void (*describe)(Describer *, const Program *)) {
    Text *out = describer->out;
    describer->seen = (Map){0};
    text_line(out, ".description.%s =", name);
    out->depth++;
    describe(describer, program);
    text_line(out, "\"\",");
    out->depth--;
}

static void print_options(Text *out, const char *name, Strings options) {
    if (options.count == 0) return;
    text_line(out, ".%s = (const char *const[]){", name);
    EACH (option, options)
        text_line(out, "%s,", c_string_literal(out->arena, *option));
    text_line(out, "NULL,");
    text_line(out, "},");
}

void print_description(Text *fields, const Program *program) {
    Describer describer = {fields->arena, .out = fields};
    print_part(&describer, program, "network", describe_network);
    print_part(&describer, program, "run_block", describe_run_block);
    print_part(&describer, program, "recordings", describe_recordings);
    print_options(fields, "defines", program->options.defines);
    print_options(fields, "strategies", program->options.strategies);
}
