// Launches and device arrays on the null stream, for the executor's own tests.
#ifndef LAUNCH_H
#define LAUNCH_H

#include "expect.h"

constexpr unsigned ALL_LANES = ~0u;

template <class T> T *uninitialised(size_t count) {
    T *array;
    OK(cudaMalloc(&array, count * sizeof(T)));
    return array;
}

template <class T> T *zeros(size_t count) {
    T *array = uninitialised<T>(count);
    OK(cudaMemsetAsync(array, 0, count * sizeof(T), 0));
    return array;
}

template <class T> T fetch(const T *address) {
    T value;
    OK(cudaMemcpyAsync(&value, address, sizeof value, cudaMemcpyDeviceToHost, 0));
    OK(cudaStreamSynchronize(0));
    return value;
}

template <class... T>
void launch(void (*kernel)(T...), unsigned blocks, unsigned threads, T... values) {
    void *args[] = {&values...};
    OK(cudaLaunchKernel(kernel, blocks, threads, args, 0, 0));
}

template <class... T>
void launch_together(void (*kernel)(T...), unsigned blocks, unsigned threads, T... values) {
    void *args[] = {&values...};
    OK(cudaLaunchCooperativeKernel(kernel, blocks, threads, args, 0, 0));
}

#endif
