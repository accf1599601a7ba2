// The part of CUDA's host API that the executor provides, under CUDA's names and values.
#ifndef SIMT_CUDA_RUNTIME_API_H
#define SIMT_CUDA_RUNTIME_API_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SIMT_ERRORS(X)                                                                             \
    X(cudaSuccess, 0, "no error")                                                                  \
    X(cudaErrorInvalidValue, 1, "invalid argument")                                                \
    X(cudaErrorMemoryAllocation, 2, "out of memory")                                               \
    X(cudaErrorInvalidConfiguration, 9, "invalid launch configuration")                            \
    X(cudaErrorInvalidMemcpyDirection, 21, "invalid direction for a copy")                         \
    X(cudaErrorStubLibrary, 34, "the driver is a stub")                                            \
    X(cudaErrorInsufficientDriver, 35, "the driver is missing or too old")                         \
    X(cudaErrorNoDevice, 100, "no device")                                                         \
    X(cudaErrorInvalidDevice, 101, "no device has this number")                                    \
    X(cudaErrorNoKernelImageForDevice, 209, "no kernel image suits the device")                    \
    X(cudaErrorUnsupportedPtxVersion, 222, "the PTX is too new for the driver")                    \
    X(cudaErrorInvalidResourceHandle, 400, "invalid handle")                                       \
    X(cudaErrorIllegalState, 401, "operation not allowed in this state")                           \
    X(cudaErrorIllegalAddress, 700, "illegal memory access")                                       \
    X(cudaErrorLaunchOutOfResources, 701, "the launch needs too many resources")                   \
    X(cudaErrorLaunchFailure, 719, "launch failure")                                               \
    X(cudaErrorCooperativeLaunchTooLarge, 720, "too many blocks for a cooperative launch")         \
    X(cudaErrorNotSupported, 801, "not supported")                                                 \
    X(cudaErrorStreamCaptureUnsupported, 900, "operation not allowed during capture")              \
    X(cudaErrorStreamCaptureInvalidated, 901, "an earlier error spoiled the capture")              \
    X(cudaErrorCapturedEvent, 907, "the event was recorded during capture")                        \
    X(cudaErrorUnknown, 999, "unknown error")

#define SIMT_ENUMERATOR(name, value, text) name = value,
typedef enum cudaError { SIMT_ERRORS(SIMT_ENUMERATOR) } cudaError_t;

enum cudaDeviceAttr { cudaDevAttrMultiProcessorCount = 16, cudaDevAttrCooperativeLaunch = 95 };

enum cudaMemcpyKind {
    cudaMemcpyHostToDevice = 1,
    cudaMemcpyDeviceToHost = 2,
    cudaMemcpyDeviceToDevice = 3
};

enum cudaStreamCaptureMode {
    cudaStreamCaptureModeGlobal,
    cudaStreamCaptureModeThreadLocal,
    cudaStreamCaptureModeRelaxed
};

#define cudaStreamDefault 0x00
#define cudaStreamNonBlocking 0x01
#define cudaEventDefault 0x00
#define cudaEventBlockingSync 0x01
#define cudaEventDisableTiming 0x02

typedef struct CUstream_st *cudaStream_t;
typedef struct CUevent_st *cudaEvent_t;
typedef struct CUgraph_st *cudaGraph_t;
typedef struct CUgraphExec_st *cudaGraphExec_t;

const char *cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetLastError(void);
cudaError_t cudaGetDeviceCount(int *count);
cudaError_t cudaGetDevice(int *device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device);

cudaError_t cudaMemGetInfo(size_t *available, size_t *total);
cudaError_t cudaMalloc(void **pointer, size_t size);
cudaError_t cudaFree(void *pointer);
cudaError_t cudaMallocHost(void **pointer, size_t size);
cudaError_t cudaFreeHost(void *pointer);
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                            cudaStream_t stream);
cudaError_t cudaMemsetAsync(void *to, int byte, size_t size, cudaStream_t stream);

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaStreamDestroy(cudaStream_t stream);

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
cudaError_t cudaEventSynchronize(cudaEvent_t event);
cudaError_t cudaEventDestroy(cudaEvent_t event);

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode);
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph);
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *exec, cudaGraph_t graph,
                                          unsigned long long flags);
cudaError_t cudaGraphLaunch(cudaGraphExec_t exec, cudaStream_t stream);
cudaError_t cudaGraphDestroy(cudaGraph_t graph);
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t exec);

#ifdef __cplusplus
}
#endif

#endif
