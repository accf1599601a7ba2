// Cuts a source into tokens. What a word or a number means is left to the parser.
#ifndef GENNC_LEXER_LEXER_H
#define GENNC_LEXER_LEXER_H

#include "support/diagnostics.h"

typedef enum {
    LEXEME_END,
    LEXEME_WORD,
    LEXEME_NUMBER,
    LEXEME_CHARACTER,
    LEXEME_STRING,
    LEXEME_PUNCTUATOR,
    LEXEME_FAULTY, // already reported
} LexemeKind;

typedef struct {
    Span span;
    LexemeKind kind;
    bool starts_line;
} Lexeme;
typedef LIST(Lexeme) Lexemes;

// The last is LEXEME_END, placed right after the one before it.
Lexemes lex(Diagnostics *diagnostics, const Source *source);

#endif
