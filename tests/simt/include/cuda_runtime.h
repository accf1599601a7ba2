// What every .cu file starts with: the host API, kernel launches and the device's language.
#ifndef SIMT_CUDA_RUNTIME_H
#define SIMT_CUDA_RUNTIME_H

#include "cuda_runtime_api.h"

#ifdef __cplusplus

#include "simt_device.h"

// One-dimensional, so that any other shape fails to compile.
struct dim3 {
    unsigned x;
    constexpr dim3(unsigned size = 1) : x(size) {
    }
};

namespace simt {

// bind() reads an untyped argument array into a closure that calls the kernel.
template <class... Parameters> struct arguments {
    template <class Kernel, class... Values>
    static auto bind(Kernel kernel, void **, const Values &...values) {
        return [=] { kernel(values...); };
    }
};

template <class First, class... Rest> struct arguments<First, Rest...> {
    template <class Kernel, class... Values>
    static auto bind(Kernel kernel, void **args, const Values &...values) {
        return arguments<Rest...>::bind(kernel, args + 1, values..., *static_cast<First *>(*args));
    }
};

template <class Closure>
cudaError_t launch(const Closure &closure, dim3 grid, dim3 block, bool cooperative,
                   size_t dynamic_shared, cudaStream_t stream) {
    auto run = [](const void *copy) { (*static_cast<const Closure *>(copy))(); };
    simt_kernel kernel = {run, &closure, sizeof closure, grid.x, block.x, cooperative, SIMT_FTZ};
    return simt_launch(&kernel, dynamic_shared, stream);
}

} // namespace simt

template <class... Parameters>
cudaError_t cudaLaunchKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, void **args,
                             size_t dynamic_shared = 0, cudaStream_t stream = nullptr) {
    return simt::launch(simt::arguments<Parameters...>::bind(kernel, args), grid, block, false,
                        dynamic_shared, stream);
}

template <class... Parameters>
cudaError_t cudaLaunchCooperativeKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block,
                                        void **args, size_t dynamic_shared = 0,
                                        cudaStream_t stream = nullptr) {
    return simt::launch(simt::arguments<Parameters...>::bind(kernel, args), grid, block, true,
                        dynamic_shared, stream);
}

template <class... Parameters>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, void (*)(Parameters...), int,
                                                          size_t) {
    *blocks = 1;
    return cudaSuccess;
}

template <class T> cudaError_t cudaMalloc(T **pointer, size_t size) {
    return cudaMalloc(reinterpret_cast<void **>(pointer), size);
}

template <class T> cudaError_t cudaMallocHost(T **pointer, size_t size) {
    return cudaMallocHost(reinterpret_cast<void **>(pointer), size);
}

#endif

#endif
