// The host API from C: when work happens, and which calls are refused. Expects 1000 bytes of device
// memory.
#include "expect.h"

#include <cuda_runtime_api.h>

static void test_device(void) {
    int count, device, multiprocessors;
    cudaError_t error = cudaGetDeviceCount(&count);
    if (error) {
        fprintf(stderr, "%s\n", cudaGetErrorString(error));
        exit(1);
    }
    OK(cudaGetDevice(&device));
    OK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
    EXPECT(count == 1 && multiprocessors == 3);
}

static void test_capacity(void) {
    void *first, *second;
    size_t available, total;
    OK(cudaMalloc(&first, 600));
    OK(cudaMemGetInfo(&available, &total));
    EXPECT(available == 400 && total == 1000);
    EXPECT(cudaMalloc(&second, 600) == cudaErrorMemoryAllocation);
    EXPECT(cudaGetLastError() == cudaErrorMemoryAllocation);
    OK(cudaGetLastError());
    OK(cudaFree(first));
    EXPECT(cudaFree(first) == cudaErrorInvalidValue);
    OK(cudaMalloc(&second, 600));
    OK(cudaFree(second));
}

static void test_deferral(char *device, char *pinned, cudaStream_t stream) {
    cudaEvent_t event;
    OK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    pinned[0] = pinned[1] = 0;
    OK(cudaMemsetAsync(device, 7, 1, stream));
    OK(cudaMemcpyAsync(device + 1, device, 1, cudaMemcpyDeviceToDevice, stream));
    OK(cudaMemcpyAsync(pinned, device + 1, 1, cudaMemcpyDeviceToHost, stream));
    OK(cudaEventRecord(event, stream));
    OK(cudaMemcpyAsync(pinned + 1, device, 1, cudaMemcpyDeviceToHost, stream));
    OK(cudaStreamSynchronize(NULL));
    EXPECT(pinned[0] == 0);
    OK(cudaEventSynchronize(event));
    EXPECT(pinned[0] == 7 && pinned[1] == 0);
    char pageable = 9;
    OK(cudaMemcpyAsync(device, &pageable, 1, cudaMemcpyHostToDevice, stream));
    EXPECT(pinned[1] == 7);
    OK(cudaEventDestroy(event));
}

static void test_bad_copies(char *device, char *pinned, cudaStream_t stream) {
    const cudaError_t invalid = cudaErrorInvalidValue;
    EXPECT(cudaMemcpyAsync(device, pinned, 1, cudaMemcpyDeviceToHost, stream) == invalid);
    EXPECT(cudaMemcpyAsync(device, pinned, 1, cudaMemcpyDeviceToDevice, stream) == invalid);
    EXPECT(cudaMemcpyAsync(device + 1, pinned, 2, cudaMemcpyHostToDevice, stream) == invalid);
    EXPECT(cudaMemsetAsync(device, 0, 3, stream) == invalid);
    EXPECT(cudaFree(pinned) == invalid);
}

static void test_spoiled_capture(cudaStream_t stream) {
    cudaGraph_t graph;
    void *memory;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    EXPECT(cudaMalloc(&memory, 1) == cudaErrorStreamCaptureUnsupported);
    EXPECT(cudaStreamSynchronize(stream) == cudaErrorStreamCaptureUnsupported);
    EXPECT(cudaStreamEndCapture(stream, &graph) == cudaErrorStreamCaptureInvalidated && !graph);
    OK(cudaStreamSynchronize(stream));
}

int main(void) {
    test_device();
    test_capacity();

    void *device, *pinned;
    cudaStream_t stream;
    OK(cudaMalloc(&device, 2));
    OK(cudaMallocHost(&pinned, 2));
    OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    test_deferral(device, pinned, stream);
    test_bad_copies(device, pinned, stream);
    test_spoiled_capture(stream);
    OK(cudaStreamDestroy(stream));
    OK(cudaFreeHost(pinned));
    OK(cudaFree(device));
}
