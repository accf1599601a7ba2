// The command line.
#ifndef GENNC_DRIVER_OPTIONS_H
#define GENNC_DRIVER_OPTIONS_H

#include "ir/compile.h"

typedef enum {
    COMMAND_GENERATE,
    COMMAND_RUN,
    COMMAND_BUILD,
    COMMAND_CHECK,
    COMMAND_EXPLAIN,
    COMMAND_HELP,
    COMMAND_VERSION,
} Command;

typedef struct {
    bool wanted;            // -M or -MD
    bool instead_of_output; // -M
    bool phony_sources;     // -MP
    const char *path;       // -MF
    Strings targets;        // -MT
} DependencyOptions;

typedef struct {
    Command command;
    CompileOptions compile;
    const char *folder; // -o
    const char *arch;
    bool draws; // --dot
    DependencyOptions dependencies;
    Strings program_arguments; // for `run` to pass on
} Options;

// Reports wrong usage, and then returns false.
bool parse_options(Diagnostics *diagnostics, int argc, char **argv, Options *options);

extern const char usage[];

#endif
