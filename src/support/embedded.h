// Files compiled into gennc, so that one executable is the whole compiler.
#ifndef GENNC_SUPPORT_EMBEDDED_H
#define GENNC_SUPPORT_EMBEDDED_H

#include <stddef.h>

typedef struct {
    const char *path;
    const char *bytes; // followed by a NUL
    size_t length;
} EmbeddedFile;

// Each table ends in an entry without a path.
extern const EmbeddedFile embedded_library[];      // the built-in models
extern const EmbeddedFile embedded_runtime[];      // what every generated folder needs
extern const EmbeddedFile embedded_cpu_runtime[];  // what the C back end adds
extern const EmbeddedFile embedded_cuda_runtime[]; // what the CUDA back end adds
extern const EmbeddedFile embedded_csv_runtime[];  // what a model that reads CSV adds
extern const EmbeddedFile embedded_mpi_runtime[];  // what --mpi adds
extern const EmbeddedFile embedded_nccl_runtime[]; // and then for CUDA

#endif
