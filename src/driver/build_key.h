// Digests of everything that decides what a build gives.
#ifndef GENNC_DRIVER_BUILD_KEY_H
#define GENNC_DRIVER_BUILD_KEY_H

#include "driver/digest.h"
#include "driver/package.h"

// What all of a package's sources are compiled with: tools, flags, headers and hardware.
// `emulator` is the folder of the stand-in for nvcc, or NULL.
Digest digest_toolchain(Arena *arena, const Package *package, const char *emulator);

const char *package_key(Arena *arena, Digest toolchain, const Package *package);
const char *object_key(Arena *arena, Digest toolchain, const OutputFile *source);

#endif
