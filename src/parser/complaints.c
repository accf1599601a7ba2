// The words of syntax errors: what was wanted, what was found, and the likely way out.
#include "parser/parser.h"

#include <string.h>

enum { LONGEST_QUOTE = 40 };

static Span span_at(const Parser *parser, size_t lexeme) {
    return parser->lexemes.items[lexeme].span;
}

static const char *text_at(const Parser *parser, size_t lexeme) {
    return span_text(parser->arena, span_at(parser, lexeme));
}

// The token so many places before this one. The source is taken to follow a ';'.
static TokenKind token_before(const Parser *parser, size_t lexeme, size_t places) {
    return lexeme >= places ? token_at(parser, lexeme - places) : TOKEN_SEMICOLON;
}

static bool is_spelt(const Parser *parser, size_t lexeme, const char *spelling) {
    return strcmp(text_at(parser, lexeme), spelling) == 0;
}

static const char *describe_found(const Parser *parser, size_t lexeme) {
    TokenKind kind = token_at(parser, lexeme);
    const char *text = text_at(parser, lexeme);
    if (kind == TOKEN_YYEOF) return "the end of the text";
    if (kind == TOKEN_STRING && strlen(text) > LONGEST_QUOTE) return "a string";
    return arena_format(parser->arena, "`%s`", text);
}

static Strings spellings_of(Parser *parser, const TokenSet *set, TokenKind first, TokenKind last) {
    Strings spellings = {0};
    for (TokenKind kind = first; kind <= last; kind++)
        if (set->has[kind]) add_spellings(parser, kind, &spellings);
    return spellings;
}

// What may come next, less the many ways in which an expression might merely go on.
static Strings list_expected(Parser *parser, TokenSet set) {
    Arena *arena = parser->arena;
    bool *has = set.has;
    if (has[TOKEN_SIGN] || has[TOKEN_SEMICOLON] || has[TOKEN_ARROW]) has[TOKEN_DOT] = false;
    if (has[TOKEN_INCREMENT]) has[TOKEN_LPAREN] = has[TOKEN_QUESTION] = has[TOKEN_EQUALS] = false;
    if (has[TOKEN_SIGN] && has[TOKEN_SEMICOLON]) has[TOKEN_COMMA] = false;
    if (has[TOKEN_RBRACE]) has[TOKEN_SEMICOLON] = false;
    has[TOKEN_LBRACKET] = false;

    Strings wanted = {0};
    if (has[TOKEN_NAME]) PUSH(arena, wanted, "a name");
    if (has[TOKEN_TYPE_WORD] && !has[TOKEN_NAME]) PUSH(arena, wanted, "a type");
    if (has[TOKEN_STRING] && !has[TOKEN_SEMICOLON] && !has[TOKEN_INCREMENT])
        PUSH(arena, wanted, "a string");
    Strings words =
        spellings_of(parser, &set, has[TOKEN_NAME] ? TOKEN_LPAREN : TOKEN_OF, TOKEN_EQUALS);
    if (has[TOKEN_IF]) add_spellings(parser, TOKEN_IF, &words);
    if (has[TOKEN_WHILE]) add_spellings(parser, TOKEN_WHILE, &words);
    EACH (word, words)
        PUSH(arena, wanted, arena_format(arena, "`%s`", *word));
    if (has[TOKEN_SIGN]) PUSH(arena, wanted, "an operator");
    if (has[TOKEN_YYEOF]) PUSH(arena, wanted, "nothing more");
    return wanted;
}

static const char *describe_expected(Parser *parser, const TokenSet *expected) {
    if (expected->has[TOKEN_BREAK]) return "a statement";
    if (expected->has[TOKEN_LITERAL]) return "an expression";
    if (expected->has[TOKEN_RUN] && !expected->has[TOKEN_NAME]) return "a declaration";

    Strings wanted = list_expected(parser, *expected);
    const char *last = wanted.items[--wanted.count];
    if (wanted.count == 0) return last;
    return arena_format(parser->arena, "%s or %s", join_strings(parser->arena, wanted, ", "), last);
}

static void note_opener(Parser *parser, size_t at, TokenKind opener, TokenKind closer) {
    for (size_t depth = 0; at > parser->run_start;) {
        TokenKind kind = token_at(parser, --at);
        depth += kind == closer;
        if (kind == opener && depth-- == 0) {
            report_note(parser->diagnostics, span_at(parser, at), "this `%s` is still open",
                        text_at(parser, at));
            return;
        }
    }
}

void report_unclosed_brace(Parser *parser, size_t before) {
    report_error(parser->diagnostics, span_at(parser, before), "expected `}` before %s",
                 describe_found(parser, before));
    note_opener(parser, before, TOKEN_LBRACE, TOKEN_RBRACE);
}

void report_missing_semicolon(Parser *parser, size_t before) {
    Span gap = span_at(parser, before - 1);
    gap.begin = gap.end;
    report_error(parser->diagnostics, gap, "expected `;` after %s, found %s",
                 describe_found(parser, before - 1), describe_found(parser, before));
}

static bool refuse(Parser *parser, size_t at, const char *words, const char *help) {
    report_error(parser->diagnostics, span_at(parser, at), "%s", words);
    report_help(parser->diagnostics, "%s", help);
    return true;
}

// Reports what is good C, but not GDL.
static bool refuse_c_feature(Parser *parser, size_t at, const TokenSet *expected) {
    TokenKind kind = token_at(parser, at);
    bool wants_operand = expected->has[TOKEN_LITERAL];
    bool follows_type = token_before(parser, at, 1) == TOKEN_TYPE_WORD;
    bool follows_declarator =
        expected->has[TOKEN_COMMA] && expected->has[TOKEN_EQUALS] && !expected->has[TOKEN_SIGN];

    if (kind == TOKEN_UNSUPPORTED && (wants_operand || !expected->has[TOKEN_NAME]))
        return refuse(
            parser, at,
            arena_format(parser->arena, "GDL does not have C's `%s`", text_at(parser, at)),
            terminal_at(parser, at)->refusal);
    if (is_spelt(parser, at, "*") && wants_operand && at > 0 && is_spelt(parser, at - 1, "*"))
        return refuse(parser, at, "there is no operator `**`", "write pow(x, y)");
    if (is_spelt(parser, at, "*") && follows_type)
        return refuse(parser, at, "only a local can be a pointer",
                      "declare an `array` member, and index it as name[i]");
    if (kind == TOKEN_BIT_AND && wants_operand)
        return refuse(parser, at, "GDL has no address-of operator `&`", "use the variable itself");
    if (kind == TOKEN_LBRACKET && follows_declarator)
        return refuse(parser, at, "a variable cannot be declared as an array",
                      "declare an `array` member, or a list with `const NAME = [...];`");
    if (kind == TOKEN_LPAREN && follows_declarator)
        return refuse(parser, at, "GDL has no function definitions",
                      "write the expression in place, or as a `derived` member");
    return false;
}

static bool suggest(Parser *parser, size_t at, Strings candidates) {
    const char *closest = closest_name(text_at(parser, at), candidates);
    if (closest) report_help(parser->diagnostics, "did you mean `%s`?", closest);
    return closest != NULL;
}

static void help_with_name(Parser *parser, size_t at, const TokenSet *expected) {
    if (suggest(parser, at, spellings_of(parser, expected, TOKEN_TYPE_WORD, TOKEN_IN))) return;
    // `flaot x` fails at its second word.
    TokenKind earlier = token_before(parser, at, 2);
    if (token_before(parser, at, 1) == TOKEN_NAME &&
        (earlier == TOKEN_SEMICOLON || earlier == TOKEN_LBRACE || earlier == TOKEN_RBRACE)) {
        Strings types = {0};
        add_spellings(parser, TOKEN_TYPE_WORD, &types);
        suggest(parser, at - 1, types);
    }
}

static void offer_help(Parser *parser, size_t at, const TokenSet *expected) {
    Diagnostics *diagnostics = parser->diagnostics;
    TokenKind kind = token_at(parser, at);
    bool is_word = parser->lexemes.items[at].kind == LEXEME_WORD;
    if (kind == TOKEN_NAME)
        help_with_name(parser, at, expected);
    else if (kind == TOKEN_TYPE_WORD && token_before(parser, at, 1) == TOKEN_CONST)
        report_help(diagnostics, "a constant takes its value's type: `const NAME = value;`");
    else if (kind == TOKEN_TYPE_WORD && expected->has[TOKEN_RBRACE] && expected->has[TOKEN_NAME])
        report_help(diagnostics, "a member starts with its kind, as in `var scalar V;`");
    else if (kind == TOKEN_TYPE_WORD && expected->has[TOKEN_IF] && expected->has[TOKEN_LITERAL])
        report_help(diagnostics, "a declaration here needs braces around it");
    else if (is_word && expected->has[TOKEN_NAME] && !expected->has[TOKEN_RBRACE])
        report_help(diagnostics, "`%s` is reserved, so it cannot be a name", text_at(parser, at));
    else if (kind == TOKEN_LBRACE && expected->has[TOKEN_LITERAL])
        report_help(diagnostics, "a list is written in square brackets: [1, 2]");
    else if (kind == TOKEN_EQUALS && expected->has[TOKEN_EQUALITY])
        report_help(diagnostics, "write `==` to compare");
}

void report_unexpected(Parser *parser, size_t lexeme, const TokenSet *expected) {
    TokenKind kind = token_at(parser, lexeme);
    if (kind == TOKEN_FAULTY || refuse_c_feature(parser, lexeme, expected)) return;
    if (kind == TOKEN_YYEOF && expected->has[TOKEN_RBRACE]) {
        report_unclosed_brace(parser, lexeme);
        return;
    }
    report_error(parser->diagnostics, span_at(parser, lexeme), "expected %s, found %s",
                 describe_expected(parser, expected), describe_found(parser, lexeme));
    bool is_cut_short = kind == TOKEN_SEMICOLON || parser->lexemes.items[lexeme].starts_line;
    if (is_cut_short && expected->has[TOKEN_RPAREN])
        note_opener(parser, lexeme, TOKEN_LPAREN, TOKEN_RPAREN);
    if (is_cut_short && expected->has[TOKEN_RBRACKET])
        note_opener(parser, lexeme, TOKEN_LBRACKET, TOKEN_RBRACKET);
    offer_help(parser, lexeme, expected);
}
