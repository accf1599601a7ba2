// Shared memory. The __shared__ variables are statics in one section, which holds the values of the
// running block; those of the other resident blocks are set aside.
#include "executor.h"

extern char simt_shared_start[], simt_shared_end[]; // From layout.ld.

static unsigned selected;
static void *set_aside[SIMT_MULTIPROCESSORS];

static size_t shared_size(void) {
    return (uintptr_t)simt_shared_end - (uintptr_t)simt_shared_start;
}

bool simt_in_shared_memory(const void *address) {
    return simt_within(address, simt_shared_start, shared_size());
}

// ASan's memcpy would object to the red zones between variables; volatile keeps this a loop.
__attribute__((no_sanitize_address)) static void copy(void *to, const void *from) {
    typedef char chunk __attribute__((vector_size(16)));
    for (size_t i = 0, count = shared_size() / sizeof(chunk); i < count; i++)
        ((volatile chunk *)to)[i] = ((const chunk *)from)[i];
}

static void *storage_of(unsigned multiprocessor) {
    if (!set_aside[multiprocessor]) set_aside[multiprocessor] = simt_allocate(shared_size());
    return set_aside[multiprocessor];
}

void simt_shared_reset(unsigned multiprocessor) {
    simt_poison(multiprocessor == selected ? simt_shared_start : storage_of(multiprocessor),
                shared_size());
}

void simt_shared_select(unsigned multiprocessor) {
    if (multiprocessor == selected) return;
    copy(storage_of(selected), simt_shared_start);
    copy(simt_shared_start, storage_of(multiprocessor));
    selected = multiprocessor;
}
