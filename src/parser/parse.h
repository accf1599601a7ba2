// From text to syntax trees. Both functions report every syntax error that they can recover from.
#ifndef GENNC_PARSER_PARSE_H
#define GENNC_PARSER_PARSE_H

#include "parser/syntax.h"

// Returns NULL, with errno set, if the file cannot be read.
Source *source_read(Arena *arena, const char *path);

// What syntax errors have cut out of the trees. All zeros is none.
typedef struct {
    LIST(Span) cuts;
    Map words;     // in them: any of these may have been declared or used there
    bool is_total; // what is left cannot be trusted
} Damage;

// After a syntax error the tree holds only the parts that were whole.
Declarations parse_file(Diagnostics *diagnostics, const Source *source, Damage *damage);
bool is_damaged(const Damage *damage, Span span);
void lose_words(Arena *arena, Damage *damage, Span span);

// A setting's value, as after `-D NAME=`. Returns NULL after an error.
Term *parse_value(Diagnostics *diagnostics, const Source *source);

#endif
