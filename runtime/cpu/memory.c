// Memory for kernels' arrays.
#include "engine.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { LINE_BYTES = 64, SLACK_BYTES = 128, PAGE_BYTES = 4096, HUGE_PAGE_BYTES = 2 << 20 };

static char *align_up(char *address, uintptr_t alignment) {
    return address + (-(uintptr_t)address & (alignment - 1));
}

// Arrays that start at the same place in a page take each other's cache lines, and a load from one
// waits for a store to another: a kernel can be five times slower. Steps of the golden ratio keep
// any few that are made together well apart.
static size_t stagger(size_t bytes) {
    enum { LINES = PAGE_BYTES / LINE_BYTES, STEP = 25 };
    static atomic_uint made;
    return bytes < 4 * PAGE_BYTES ? 0 : made++ * STEP % LINES * (size_t)LINE_BYTES;
}

// calloc leaves untouched pages unmapped, which aligned_alloc and memset would not.
void *cpu_allocate(size_t count, size_t size, bool is_dense) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2) return NULL;
    const bool is_huge = is_dense && bytes >= HUGE_PAGE_BYTES;
    const size_t offset = stagger(bytes);
    const size_t alignment = is_huge ? HUGE_PAGE_BYTES : offset ? PAGE_BYTES : LINE_BYTES;
    char *base = calloc(1, sizeof(void *) + alignment + offset + bytes + SLACK_BYTES);
    if (!base) return NULL;
    char *memory = align_up(base + sizeof(void *), alignment) + offset;
    if (is_huge) madvise(memory - offset, offset + bytes, MADV_HUGEPAGE);
    ((void **)memory)[-1] = base;
    return memory;
}

void cpu_free(void *memory) {
    if (memory) free(((void **)memory)[-1]);
}

void *cpu_reserve(cpu_scratch *scratch, size_t bytes) {
    if (scratch->bytes && bytes <= scratch->capacity) return scratch->bytes;
    cpu_free(scratch->bytes);
    scratch->capacity = bytes + bytes / 2;
    return scratch->bytes = cpu_allocate(scratch->capacity, 1, false);
}

void *cpu_scratch_for(const cpu_share *share, size_t bytes) {
    void *memory = cpu_reserve(&share->engine->scratch[share->index], bytes);
    if (!memory) cpu_note_failure(share->engine, (gennc_fault){0}, 0);
    return memory;
}
