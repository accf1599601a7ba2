// `gennc run` and `gennc build`: a package's program and library, built in the cache.
#ifndef GENNC_DRIVER_RUN_H
#define GENNC_DRIVER_RUN_H

#include "driver/package.h"

// Becomes the program, so it returns only after an error.
void run_package(Diagnostics *diagnostics, const Package *package, Strings arguments);
// The manifest lies beside the library.
void print_library_path(Diagnostics *diagnostics, const Package *package);

#endif
