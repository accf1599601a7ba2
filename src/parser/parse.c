// The parser's entry points.
#include "parser/parse.h"

#include "parser/parser.h"
#include "support/file.h"

Source *source_read(Arena *arena, const char *path) {
    Source source = {.path = arena_format(arena, "%s", path)};
    source.text = read_file(arena, path, &source.length);
    if (!source.text) return NULL;
    source_add_milestones(arena, &source);
    return arena_copy(arena, &source, sizeof source);
}

static Parser start_parser(Diagnostics *diagnostics, const Source *source) {
    Parser parser = {.arena = diagnostics->arena,
                     .diagnostics = diagnostics,
                     .lexemes = lex(diagnostics, source),
                     .error_at = SIZE_MAX};
    learn_terminals(&parser);
    EACH (lexeme, parser.lexemes) {
        char first = source->text[lexeme->span.begin];
        if (lexeme->kind == LEXEME_PUNCTUATOR)
            parser.unclosed_braces += (first == '{') - (first == '}');
    }
    return parser;
}

static void run_grammar(Parser *parser, TokenKind goal) {
    parser->goal = goal;
    parser->run_start = parser->next;
    gdl_parser_parse(parser);
}

Declarations parse_file(Diagnostics *diagnostics, const Source *source, Damage *damage) {
    const size_t earlier_errors = diagnostics->error_count;
    Parser parser = start_parser(diagnostics, source);
    parser.damage = damage;
    while (parser.next + 1 < parser.lexemes.count)
        run_grammar(&parser, TOKEN_GOAL_FILE);
    damage->is_total |= parser.unclosed_braces != 0 ||
                        diagnostics->error_count != earlier_errors + parser.recoveries;
    return parser.declarations;
}

Term *parse_value(Diagnostics *diagnostics, const Source *source) {
    size_t earlier_errors = diagnostics->error_count;
    Parser parser = start_parser(diagnostics, source);
    run_grammar(&parser, TOKEN_GOAL_VALUE);
    return diagnostics->error_count == earlier_errors ? parser.value : NULL;
}
