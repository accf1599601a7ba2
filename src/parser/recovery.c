// Finds where to go on after a syntax error, so that one mistake gives one message.
#include "parser/parser.h"

#include <string.h>

static size_t last_lexeme(const Parser *parser) {
    return parser->lexemes.count - 1;
}

// How many semicolons of a `for (...; ...; ...)` around this lexeme are yet to come.
static int semicolons_left_in_for(const Parser *parser, size_t at) {
    int left = 2;
    while (at > 0 && left > 0) {
        TokenKind kind = token_at(parser, --at);
        if (kind == TOKEN_FOR) return left;
        if (kind == TOKEN_LBRACE || kind == TOKEN_RBRACE) break;
        left -= kind == TOKEN_SEMICOLON;
    }
    return 0;
}

static bool continues_item(TokenKind kind) {
    return kind == TOKEN_ELSE || kind == TOKEN_COMMA || kind == TOKEN_RPAREN ||
           kind == TOKEN_RBRACKET || kind == TOKEN_ARROW || kind == TOKEN_IN;
}

// The lexeme after the statement, member or declaration that goes on at this one.
static size_t end_of_item(const Parser *parser, size_t at) {
    int semicolons_to_pass = semicolons_left_in_for(parser, at);
    for (size_t depth = 0; at < last_lexeme(parser); at++) {
        TokenKind kind = token_at(parser, at);
        if (kind == TOKEN_RBRACE && depth == 0) break;
        if (kind == TOKEN_FOR && depth == 0) semicolons_to_pass = 2;
        depth += kind == TOKEN_LBRACE;
        depth -= kind == TOKEN_RBRACE;
        bool closes = depth == 0 && (kind == TOKEN_RBRACE ||
                                     (kind == TOKEN_SEMICOLON && semicolons_to_pass-- <= 0));
        if (closes && !continues_item(token_at(parser, at + 1))) return at + 1;
    }
    return at;
}

// Whether a line starts here, unindented, with a word that begins a declaration.
static bool looks_like_top_level(const Parser *parser, size_t at) {
    Span span = parser->lexemes.items[at].span;
    char before = span.begin ? span.source->text[span.begin - 1] : '\n';
    TokenKind kind = token_at(parser, at);
    return (before == '\n' || before == '\r') &&
           (kind == TOKEN_CONST || (kind >= TOKEN_MODEL && kind <= TOKEN_RUN));
}

static size_t next_top_level(const Parser *parser, size_t at) {
    while (at < last_lexeme(parser) && !looks_like_top_level(parser, at))
        at++;
    return at;
}

// A declaration that was read as part of a block fails by its second word. Returns its first, or 0.
static size_t swallowed_declaration(const Parser *parser, size_t at, const TokenSet *expected) {
    if (parser->unclosed_braces <= 0 || at <= parser->run_start) return 0;
    if (looks_like_top_level(parser, at) && expected->has[TOKEN_RBRACE]) return at;
    bool took_word_as_name = expected->has[TOKEN_EQUALS] ||
                             (expected->has[TOKEN_TYPE_WORD] && !expected->has[TOKEN_LITERAL]);
    return took_word_as_name && looks_like_top_level(parser, at - 1) ? at - 1 : 0;
}

static bool lacks_semicolon(const Parser *parser, size_t at, const TokenSet *expected) {
    bool item_is_complete =
        expected->has[TOKEN_SEMICOLON] && !expected->has[TOKEN_NAME] && !expected->has[TOKEN_RUN];
    TokenKind kind = token_at(parser, at);
    return item_is_complete && (parser->lexemes.items[at].starts_line || kind == TOKEN_RBRACE) &&
           kind != TOKEN_LBRACE && semicolons_left_in_for(parser, at) == 0;
}

void handle_syntax_error(Parser *parser, const TokenSet *expected) {
    size_t at = parser->next - 1, swallowed = swallowed_declaration(parser, at, expected);
    bool is_repeat = at == parser->error_at;
    parser->error_at = at;
    const size_t errors = parser->diagnostics->error_count;

    if (swallowed > parser->run_start) {
        report_unclosed_brace(parser, swallowed);
        parser->resume_at = swallowed;
    } else if (!is_repeat && lacks_semicolon(parser, at, expected)) {
        report_missing_semicolon(parser, at);
        parser->resume_at = parser->unclosed_braces ? next_top_level(parser, at) : at;
    } else {
        if (!is_repeat) report_unexpected(parser, at, expected);
        // Braces that do not balance say nothing of where an item ends, but indentation does.
        size_t end = parser->unclosed_braces ? next_top_level(parser, at) : end_of_item(parser, at);
        parser->resume_at = end == at && is_repeat ? at + 1 : end;
    }
    parser->recoveries += parser->diagnostics->error_count - errors;
}

void lose_words(Arena *arena, Damage *damage, Span span) {
    const char *text = span_text(arena, span);
    const Source part = {.text = text, .length = strlen(text)};
    const Lexemes lexemes = lex(&(Diagnostics){.arena = arena}, &part);
    EACH (lexeme, lexemes)
        if (lexeme->kind == LEXEME_WORD)
            map_put(arena, &damage->words, span_text(arena, lexeme->span), damage);
}

bool is_damaged(const Damage *damage, Span span) {
    EACH (cut, damage->cuts)
        if (cut->source == span.source && cut->begin >= span.begin && cut->begin < span.end)
            return true;
    return false;
}

// Settings and imports bear on everything, and a word that is not GDL's could have been either.
static bool may_bear_on_all(const Parser *parser, size_t first, size_t end) {
    const TokenKind start = token_at(parser, first);
    bool may = start != TOKEN_CONST && (start < TOKEN_DEFINITION || start > TOKEN_RUN);
    for (size_t at = first; at < end; at++)
        may |= token_at(parser, at) == TOKEN_MODEL || token_at(parser, at) == TOKEN_IMPORT;
    return may;
}

static void note_cut(Parser *parser, Span dropped, bool is_declaration) {
    const Lexeme *lexemes = parser->lexemes.items;
    size_t first = parser->error_at, end = parser->resume_at;
    while (first > 0 && lexemes[first].span.begin > dropped.begin)
        first--;
    const Span cut = span_join(lexemes[first].span, lexemes[end > first ? end - 1 : first].span);
    PUSH(parser->arena, parser->damage->cuts, cut);
    lose_words(parser->arena, parser->damage, cut);
    parser->damage->is_total |= is_declaration && may_bear_on_all(parser, first, end);
}

bool resume_after_error(Parser *parser, Span dropped, bool is_declaration) {
    note_cut(parser, dropped, is_declaration);
    parser->next = parser->resume_at;
    return parser->unclosed_braces == 0 && parser->next < last_lexeme(parser);
}
