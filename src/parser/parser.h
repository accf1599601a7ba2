// What the parts of the parser share. Its clients include parse.h.
#ifndef GENNC_PARSER_PARSER_H
#define GENNC_PARSER_PARSER_H

#include "lexer/lexer.h"
#include "parser/grammar.h"
#include "parser/parse.h"

// A word or punctuator that the grammar tells from the others.
typedef struct {
    const char *spelling;
    TokenKind kind;
    Operator op;
    const char *refusal; // of a TOKEN_UNSUPPORTED: what to write instead
} Terminal;

struct Parser {
    Arena *arena;
    Diagnostics *diagnostics;
    Map terminals; // by spelling
    Lexemes lexemes;
    TokenKind goal; // the pseudo-token that selects what to parse, until the grammar has read it
    size_t next;    // lexeme

    size_t error_at, resume_at; // lexemes: the last that was refused, and where to go on after it
    size_t run_start;           // the lexeme at which this run of the grammar began
    ptrdiff_t unclosed_braces;  // in the whole source; negative if too many are closed

    Damage *damage;
    size_t recoveries; // errors that cut out no more than the item around them

    Declarations declarations;
    Term *value;
};

// tokens.c
void learn_terminals(Parser *parser);
const Terminal *terminal_at(const Parser *parser, size_t lexeme); // NULL for a name or a literal
TokenKind token_at(const Parser *parser, size_t lexeme);
void add_spellings(Parser *parser, TokenKind kind, Strings *spellings);
int gdl_parser_lex(TokenValue *value, Span *span, Parser *parser);

// literals.c. A faulty literal is reported, and stands as some other value.
Term *number_literal(Parser *parser, Span span);
Term *character_literal(Parser *parser, Span span);
void append_string_literal(Parser *parser, Text *text, Span span);

// types.c
Specifiers add_specifier(Specifiers specifiers, const char *word);
WrittenType specified_type(Parser *parser, Specifiers specifiers, Span span);

// depth.c. These report a tree that is too deep.
bool check_declaration_depth(Parser *parser, const Declaration *declaration);
bool check_term_depth(Parser *parser, const Term *term);
void report_too_deep(Parser *parser, Span span);

// recovery.c
typedef struct {
    bool has[TOKEN_LAST + 1];
} TokenSet;

// Reports the lexeme just read, and decides where to go on.
void handle_syntax_error(Parser *parser, const TokenSet *expected);
// Moves past the error, whose item began with `dropped`. False if the grammar must start afresh
// there, at the top level.
bool resume_after_error(Parser *parser, Span dropped, bool is_declaration);

// complaints.c
void report_unexpected(Parser *parser, size_t lexeme, const TokenSet *expected);
void report_missing_semicolon(Parser *parser, size_t before);
void report_unclosed_brace(Parser *parser, size_t before);

#endif
