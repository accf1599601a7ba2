// The way from a model file to a program that a back end can print.
#ifndef GENNC_IR_COMPILE_H
#define GENNC_IR_COMPILE_H

#include "support/diagnostics.h"

typedef enum { BACKEND_C, BACKEND_CUDA } Backend;

typedef struct {
    const char *model_path;
    Backend backend;
    bool mpi;
    Strings defines;      // NAME=VALUE
    Strings import_paths; // -I
    Strings strategies;   // DECISION=NAME, from --strategy
} CompileOptions;

typedef struct Program Program;

// Returns NULL if there were errors. Adds to `sources` the path of each GDL file that it read.
Program *compile(Diagnostics *diagnostics, const CompileOptions *options, Strings *sources);

// NULL if `choice` is a DECISION=NAME that exists; otherwise what is wrong with it.
const char *strategy_option_fault(Arena *arena, const char *choice);

// A C identifier.
const char *program_name(const Program *program);
bool program_reads_csv(const Program *program);

#endif
