// Everything in a generated folder: the model's sources, the runtime and a Makefile.
#ifndef GENNC_DRIVER_PACKAGE_H
#define GENNC_DRIVER_PACKAGE_H

#include "emit/emit.h"

// No model can have these names, as they are not identifiers.
#define RUNTIME_FOLDER "gennc-runtime/"
#define OBJECT_FOLDER "model-obj/"

typedef struct {
    OutputFile source;
    const char *object;
} Compilation;

typedef struct {
    const char *name;
    Backend backend;
    const char *arch;
    bool mpi, reads_csv;
    OutputFiles files;
    Strings products; // the files that make adds
    LIST(Compilation) compilations;
    const char *recipe; // the part of the Makefile that turns sources into objects
} Package;

// Refuses the few names that a model's program cannot have.
bool check_package_name(Diagnostics *diagnostics, const char *name);
// Adds the rest to a package that holds the model's own files.
void complete_package(Arena *arena, Package *package);

#endif
