// Loads a model's library, for good: a CUDA runtime inside it may have threads and exit handlers.
#include "library.h"

#include <dlfcn.h>

bool open_library(Library *library, const char *path, const char *entry) {
    void *loaded = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!loaded) return false;
#define FIND(function)                                                                             \
    if (!(library->function = dlsym(loaded, "gennc_" #function))) return false;
    API_FUNCTIONS(FIND)
#undef FIND
    library->model = dlsym(loaded, entry);
    return library->model != NULL;
}
