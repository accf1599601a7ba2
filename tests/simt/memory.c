// Device and pinned memory. Device memory is a range of addresses of its own, accessible only while
// the device works. Addresses are never reused, and ASan guards the gaps and what was freed.
#include "executor.h"

#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define ADDRESS_RANGE ((size_t)64 << 30)
#define DEFAULT_CAPACITY ((size_t)4 << 30)
#define GAP ((size_t)64 << 10) // A multiple of any page size.

struct allocation {
    struct allocation *next;
    enum simt_space space;
    char *start;
    size_t size;
};

static struct {
    char *base;
    size_t extent, used;
    struct allocation *allocations;
} memory;

static size_t capacity(void) {
    return simt_setting("GENNC_SIMT_MEMORY", DEFAULT_CAPACITY);
}

static size_t available_bytes(void) {
    return capacity() > memory.used ? capacity() - memory.used : 0;
}

static size_t round_to_gap(size_t size) {
    return (size + GAP - 1) / GAP * GAP;
}

bool simt_in_device_memory(const void *address) {
    return simt_within(address, memory.base, memory.extent);
}

void simt_expose_device_memory(bool exposed) {
    if (memory.base) simt_protect(memory.base, memory.extent, exposed);
}

enum simt_space simt_space_of(const void *start, size_t size) {
    for (const struct allocation *a = memory.allocations; a; a = a->next)
        if (simt_within(start, a->start, a->size))
            return size <= (size_t)(a->start + a->size - (char *)start) ? a->space
                                                                        : SIMT_OUT_OF_BOUNDS;
    return simt_in_device_memory(start) ? SIMT_OUT_OF_BOUNDS : SIMT_PAGEABLE;
}

__attribute__((no_sanitize_address)) void simt_poison(void *start, size_t size) {
    const uint64_t poison = SIMT_POISON;
    size_t words = size / sizeof poison;
    for (size_t i = 0; i < words; i++)
        ((uint64_t *)start)[i] = poison;
    memcpy((uint64_t *)start + words, &poison, size % sizeof poison);
}

static void *take_device_memory(size_t size) {
    if (size > available_bytes() || size > ADDRESS_RANGE) return NULL;
    size_t span = GAP + round_to_gap(size) + GAP;
    if (span > ADDRESS_RANGE - memory.extent) return NULL;
    if (!memory.base) memory.base = simt_reserve(ADDRESS_RANGE);
    char *before = memory.base + memory.extent, *start = before + GAP;
    memory.extent += span;
    memory.used += size;

    __asan_poison_memory_region(before, span);
    __asan_unpoison_memory_region(start, size);
    simt_protect(before, span, true);
    simt_poison(start, size);
    simt_protect(before, span, false);
    return start;
}

static void release_device_memory(void *start, size_t size) {
    __asan_poison_memory_region(start, round_to_gap(size));
    madvise(start, round_to_gap(size), MADV_DONTNEED);
    memory.used -= size;
}

static void *take_pinned_memory(size_t size) {
    void *start = size <= ADDRESS_RANGE ? malloc(size) : NULL;
    if (start) simt_poison(start, size);
    return start;
}

static cudaError_t allocate(enum simt_space space, void **pointer, size_t size) {
    SIMT_API_CALL;
    cudaError_t error = simt_check_not_capturing();
    if (error) return error;
    *pointer = NULL;
    if (size == 0) return cudaSuccess;
    *pointer = space == SIMT_DEVICE ? take_device_memory(size) : take_pinned_memory(size);
    if (!*pointer) return simt_error(cudaErrorMemoryAllocation);

    struct allocation *allocation = simt_allocate(sizeof *allocation);
    *allocation = (struct allocation){memory.allocations, space, *pointer, size};
    memory.allocations = allocation;
    return cudaSuccess;
}

static cudaError_t release(enum simt_space space, void *pointer) {
    SIMT_API_CALL;
    cudaError_t error = simt_check_not_capturing();
    if (error || !pointer) return error;
    struct allocation **link = &memory.allocations;
    while (*link && (*link)->start != pointer)
        link = &(*link)->next;
    struct allocation *allocation = *link;
    if (!allocation || allocation->space != space) return simt_error(cudaErrorInvalidValue);

    simt_finish_all_streams();
    if (space == SIMT_DEVICE)
        release_device_memory(pointer, allocation->size);
    else
        free(pointer);
    *link = allocation->next;
    free(allocation);
    // Each library has threads of its own, and a process may have only some 65,000 mappings.
    if (!memory.allocations) simt_release_threads();
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **pointer, size_t size) {
    return allocate(SIMT_DEVICE, pointer, size);
}

cudaError_t cudaFree(void *pointer) {
    return release(SIMT_DEVICE, pointer);
}

cudaError_t cudaMallocHost(void **pointer, size_t size) {
    return allocate(SIMT_PINNED, pointer, size);
}

cudaError_t cudaFreeHost(void *pointer) {
    return release(SIMT_PINNED, pointer);
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total) {
    SIMT_API_CALL;
    *available = available_bytes();
    *total = capacity();
    return cudaSuccess;
}
