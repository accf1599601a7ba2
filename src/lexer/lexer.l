/* The scanner: C's tokens and comments, and messages for what people paste in by mistake. */
%top{
#include "lexer/lexer.h"
#include "support/utf8.h"

#include <string.h>

typedef struct {
    Diagnostics *diagnostics;
    Span span; // of the last match
    bool starts_line;
} Scan;

// The generated yy_fatal_error ignores its scanner.
#pragma GCC diagnostic ignored "-Wunused-parameter"
}

%option reentrant prefix="gdl_" extra-type="Scan *"
%option 8bit never-interactive nodefault warn noyywrap noinput nounput

%{
#define YY_DECL static LexemeKind next_lexeme(yyscan_t yyscanner)
#define YY_USER_ACTION yyextra->span.begin = yyextra->span.end, yyextra->span.end += yyleng;

static LexemeKind fault(Scan *scan, const char *words, const char *help);
static LexemeKind word(Scan *scan, int length);
static LexemeKind stray_character(Scan *scan, const char *text);
%}

line_rest     [^\r\n]*
comment_open  "/*"([^*]|"*"+[^*/])*
string_open   \"([^"\\\r\n]|\\[^\r\n])*
char_open     '([^'\\\r\n]|\\[^\r\n])*
curly_quote   \xe2\x80[\x98\x99\x9c\x9d]

%%

[ \t\f\v]+|\xef\xbb\xbf|"//"{line_rest}|\\(\r\n?|\n)  ;
[\r\n]+                  yyextra->starts_line = true;
{comment_open}"*"+"/"    yyextra->starts_line |= strpbrk(yytext, "\r\n") != NULL;

[A-Za-z_][A-Za-z_0-9]*                         return word(yyextra, yyleng);
"."?[0-9]([A-Za-z_0-9.]|[eEpP][-+])*           return LEXEME_NUMBER;
{string_open}\"                                return LEXEME_STRING;
{char_open}'                                   return LEXEME_CHARACTER;
([-+*/%&|^<>=!]|"<<"|">>")"="?                 |
"++"|"--"|"&&"|"||"|"->"|[][(){}.,:;?~$]       return LEXEME_PUNCTUATOR;

{comment_open}"*"* {
    return fault(yyextra, "this comment never ends", "close it with `*/`");
}
{string_open}\\? {
    return fault(yyextra, "this string does not end on its line",
                 "close it with `\"`; adjacent strings are joined");
}
{char_open}\\? {
    return fault(yyextra, "this single quote is never closed", "remove it, or close it");
}
{curly_quote}([^\r\n;\xe2]*{curly_quote})? {
    return fault(yyextra, "typographic quotes cannot enclose a string",
                 "write plain double quotes: \"...\"");
}
"#"{line_rest} {
    fault(yyextra, "`#` has no meaning: GDL has no preprocessor",
          "use `import \"file.gdl\";`, `const NAME = value;` or `// comment`");
}
[\x80-\xff]+|.      return stray_character(yyextra, yytext);
<<EOF>>             return LEXEME_END;

%%

static LexemeKind fault(Scan *scan, const char *words, const char *help) {
    report_error(scan->diagnostics, scan->span, "%s", words);
    report_help(scan->diagnostics, "%s", help);
    return LEXEME_FAULTY;
}

static LexemeKind word(Scan *scan, int length) {
    if (length <= MAX_NAME_LENGTH) return LEXEME_WORD;
    report_error(scan->diagnostics, scan->span, "a name may have %d characters, at most",
                 MAX_NAME_LENGTH);
    return LEXEME_FAULTY;
}

static const char *advice_on(uint32_t character) {
    if (character == 0xa0 || (character >= 0x2000 && character <= 0x200b) || character == 0x202f)
        return "it is a special kind of space; replace it with a plain one";
    if (character == 0x2212 || (character >= 0x2010 && character <= 0x2015))
        return "it is a typographic dash; replace it with `-`";
    return "outside comments and strings, write names in ASCII letters, digits and `_`";
}

static LexemeKind stray_character(Scan *scan, const char *text) {
    Arena *arena = scan->diagnostics->arena;
    uint32_t character = utf8_next(&text);
    if (character == NOT_UTF8) return fault(scan, "this is not UTF-8", "save the file as UTF-8");
    const char *words = character > ' ' && character <= '~'
                            ? arena_format(arena, "stray character `%c`", (char)character)
                            : arena_format(arena, "stray character U+%04X", (unsigned)character);
    return fault(scan, words, advice_on(character));
}

static bool looks_like_utf16(const Source *source) {
    const char *text = source->text;
    if (source->length < 4) return false;
    return memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0 ||
           (text[0] && !text[1] && text[2] && !text[3]) ||
           (!text[0] && text[1] && !text[2] && text[3]);
}

// A file that is not text gets one message, not one for each byte.
static bool check_is_text(Scan *scan) {
    const Source *source = scan->span.source;
    uint32_t first_nul = (uint32_t)strlen(source->text);
    if (looks_like_utf16(source)) {
        fault(scan, "this file is encoded as UTF-16", "save it as UTF-8");
        return false;
    }
    if (first_nul < source->length) {
        scan->span = (Span){source, first_nul, first_nul + 1};
        fault(scan, "this file holds a NUL byte", "a model is plain text, in ASCII or UTF-8");
        return false;
    }
    return true;
}

static void scan_all(Scan *scan, Lexemes *lexemes) {
    yyscan_t scanner;
    yylex_init_extra(scan, &scanner);
    yy_scan_string(scan->span.source->text, scanner);
    for (LexemeKind kind; (kind = next_lexeme(scanner)) != LEXEME_END; scan->starts_line = false) {
        PUSH(scan->diagnostics->arena, *lexemes, (Lexeme){scan->span, kind, scan->starts_line});
        if (diagnostics_are_full(scan->diagnostics)) break;
    }
    yylex_destroy(scanner);
}

Lexemes lex(Diagnostics *diagnostics, const Source *source) {
    Scan scan = {diagnostics, {.source = source}, .starts_line = true};
    Lexemes lexemes = {0};
    if (check_is_text(&scan))
        scan_all(&scan, &lexemes);
    else
        PUSH(diagnostics->arena, lexemes, (Lexeme){scan.span, LEXEME_FAULTY, true});
    uint32_t end = lexemes.count ? lexemes.items[lexemes.count - 1].span.end : 0;
    PUSH(diagnostics->arena, lexemes, (Lexeme){{source, end, end}, LEXEME_END, true});
    return lexemes;
}
