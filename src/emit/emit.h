// From a program to the text of its files.
#ifndef GENNC_EMIT_EMIT_H
#define GENNC_EMIT_EMIT_H

#include "ir/compile.h"

typedef struct {
    const char *path; // inside the output folder
    const char *bytes;
    size_t length;
} OutputFile;
typedef LIST(OutputFile) OutputFiles;

// NAME.h, NAME.json, and in model-src/: model.c, calls.c, host.c, main.c, and step and init as .c
// or .cu.
OutputFiles emit_sources(Arena *arena, const Program *program);

// What `gennc explain` prints.
const char *explain_program(Arena *arena, const Program *program);
// What `gennc explain --dot` prints.
const char *draw_program(Arena *arena, const Program *program);

#endif
