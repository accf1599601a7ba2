// Writes a package into a folder, touching only files that gennc wrote there before.
#ifndef GENNC_DRIVER_FOLDER_H
#define GENNC_DRIVER_FOLDER_H

#include "driver/files.h"
#include "driver/package.h"

// What the caller has staged is committed along with the package, or abandoned with it.
bool write_folder(Staging *staging, const char *path, const Package *package);

#endif
