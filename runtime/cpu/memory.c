// Memory for kernels' arrays.
#include "engine.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { LINE_BYTES = 64, SLACK_BYTES = 128, HUGE_PAGE_BYTES = 2 << 20 };

static char *align_up(char *address, uintptr_t alignment) {
    return address + (-(uintptr_t)address & (alignment - 1));
}

// calloc leaves untouched pages unmapped, which aligned_alloc and memset would not.
void *cpu_allocate(size_t count, size_t size, bool is_dense) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2) return NULL;
    const bool is_huge = is_dense && bytes >= HUGE_PAGE_BYTES;
    const size_t alignment = is_huge ? HUGE_PAGE_BYTES : LINE_BYTES;
    char *base = calloc(1, sizeof(void *) + alignment + bytes + SLACK_BYTES);
    if (!base) return NULL;
    char *memory = align_up(base + sizeof(void *), alignment);
    ((void **)memory)[-1] = base;
    if (is_huge) madvise(memory, bytes, MADV_HUGEPAGE);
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
