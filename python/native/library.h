// The C API as one model's shared library offers it. Each library has a runtime of its own.
#ifndef GENNC_PYTHON_LIBRARY_H
#define GENNC_PYTHON_LIBRARY_H

#include "gennc.h"

// clang-format off
#define API_FUNCTIONS(X) \
    X(create) X(destroy) X(error) X(step) X(update) X(run_with) X(flush) X(time) X(set_time) \
    X(name) X(describe) X(get) X(set) X(spike_count) X(get_spikes) X(checkpoint)
// clang-format on

typedef struct {
    const gennc_model *(*model)(void);
#define DECLARE(function) __typeof__(gennc_##function) *function;
    API_FUNCTIONS(DECLARE)
#undef DECLARE
} Library;

// `entry` is the name of NAME_model. After a failure, dlerror has the cause.
bool open_library(Library *library, const char *path, const char *entry);

#endif
