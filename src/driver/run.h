// `gennc run`: builds a package's program in the cache, and becomes that program.
#ifndef GENNC_DRIVER_RUN_H
#define GENNC_DRIVER_RUN_H

#include "driver/package.h"

// Returns only after an error.
void run_package(Diagnostics *diagnostics, const Package *package, Strings arguments);

#endif
