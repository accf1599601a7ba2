// The device as a whole: its presence, attributes, settings and errors.
#include "executor.h"

#include <errno.h>
#include <pthread.h>
#include <sanitizer/common_interface_defs.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local cudaError_t last_error;

void simt_fail(const char *format, ...) {
    fputs("simt: ", stderr);
    if (simt_self) fprintf(stderr, "block %u, thread %u: ", blockIdx.x, threadIdx.x);
    va_list args;
    va_start(args, format);
    vfprintf(stderr, format, args);
    va_end(args);
    fputc('\n', stderr);
    __sanitizer_print_stack_trace();
    abort();
}

uint64_t simt_setting(const char *variable, uint64_t otherwise) {
    const char *text = getenv(variable);
    if (!text || !*text) return otherwise;
    if (text[strspn(text, "0123456789")])
        simt_fail("%s must be a whole number, not '%s'", variable, text);
    return strtoull(text, NULL, 10);
}

void *simt_allocate(size_t size) {
    void *memory = calloc(1, size);
    if (!memory) simt_fail("out of host memory");
    return memory;
}

void *simt_reserve(size_t size) {
    void *start = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) simt_fail("cannot reserve %zu bytes: %s", size, strerror(errno));
    return start;
}

void simt_protect(void *start, size_t size, bool accessible) {
    if (mprotect(start, size, accessible ? PROT_READ | PROT_WRITE : PROT_NONE))
        simt_fail("cannot protect %zu bytes: %s", size, strerror(errno));
}

cudaError_t simt_error(cudaError_t error) {
    return last_error = error;
}

cudaError_t simt_enter(void) {
    pthread_mutex_lock(&lock);
    if (simt_setting("GENNC_SIMT_NO_DRIVER", 0)) return simt_error(cudaErrorInsufficientDriver);
    if (simt_setting("GENNC_SIMT_NO_DEVICE", 0)) return simt_error(cudaErrorNoDevice);
    return cudaSuccess;
}

void simt_leave(cudaError_t *unused) {
    (void)unused;
    pthread_mutex_unlock(&lock);
}

cudaError_t cudaGetLastError(void) {
    cudaError_t error = last_error;
    last_error = cudaSuccess;
    return error;
}

const char *cudaGetErrorString(cudaError_t error) {
#define CASE(name, value, text)                                                                    \
    case name: return text;
    switch (error) { SIMT_ERRORS(CASE) }
    return "unrecognised error code";
}

cudaError_t cudaGetDeviceCount(int *count) {
    SIMT_API_CALL;
    *count = 1;
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int *device) {
    SIMT_API_CALL;
    *device = 0;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    SIMT_API_CALL;
    return device == 0 ? cudaSuccess : simt_error(cudaErrorInvalidDevice);
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device) {
    SIMT_API_CALL;
    if (device != 0) return simt_error(cudaErrorInvalidDevice);
    switch (attribute) {
    case cudaDevAttrMultiProcessorCount: *value = SIMT_MULTIPROCESSORS; return cudaSuccess;
    case cudaDevAttrCooperativeLaunch: *value = 1; return cudaSuccess;
    }
    return simt_error(cudaErrorInvalidValue);
}
