// From text to syntax trees. Both functions report every syntax error that they can recover from.
#ifndef GENNC_PARSER_PARSE_H
#define GENNC_PARSER_PARSE_H

#include "parser/syntax.h"

// Returns NULL, with errno set, if the file cannot be read.
Source *source_read(Arena *arena, const char *path);

// After a syntax error the tree holds only the parts that were whole.
Declarations parse_file(Diagnostics *diagnostics, const Source *source);

// A setting's value, as after `-D NAME=`. Returns NULL after an error.
Term *parse_value(Diagnostics *diagnostics, const Source *source);

#endif
