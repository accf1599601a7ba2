// A digest of everything that decides what building a package gives.
#ifndef GENNC_DRIVER_BUILD_KEY_H
#define GENNC_DRIVER_BUILD_KEY_H

#include "driver/package.h"

// `emulator` is the folder of the stand-in for nvcc, or NULL.
const char *build_key(Arena *arena, const Package *package, const char *emulator);

#endif
