// The device and its memory.
#include "engine.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

gennc_status gpu_fail(gennc_sim *sim, cudaError_t error, const char *call) {
    const char *way_out = "; use --backend c to run on the CPU";
    switch (error) {
    case cudaErrorInsufficientDriver:
        return gennc_fail(sim, GENNC_ERROR_DEVICE,
                          "there is no NVIDIA driver, or it is older than this CUDA toolkit%s",
                          way_out);
    case cudaErrorNoDevice:
        return gennc_fail(sim, GENNC_ERROR_DEVICE, "there is no CUDA device%s", way_out);
    case cudaErrorNoKernelImageForDevice:
        return gennc_fail(
            sim, GENNC_ERROR_DEVICE,
            "the model was built for another GPU; build it again here, or with --arch");
    default:
        return gennc_fail(sim, GENNC_ERROR_DEVICE, "CUDA failed in %.*s: %s",
                          (int)strcspn(call, "("), call, cudaGetErrorString(error));
    }
}

gennc_status gpu_open(gennc_sim *sim) {
    gpu_engine *engine = sim->engine;
    int count, device;
    GPU_TRY(sim, cudaGetDeviceCount(&count));
    GPU_TRY(sim, cudaGetDevice(&device));
    GPU_TRY(sim, cudaDeviceGetAttribute(&engine->multiprocessors, cudaDevAttrMultiProcessorCount,
                                        device));
    GPU_TRY(sim, cudaStreamCreateWithFlags(&engine->stream, cudaStreamNonBlocking));
    return GENNC_OK;
}

uint64_t gpu_buffer_bytes(const gennc_sim *sim, uint32_t buffer_index) {
    const gennc_buffer *buffer = &sim->model->buffers[buffer_index];
    return sim->buffers[buffer_index].elements * buffer->batches * gennc_type_bytes(buffer->type);
}

static gennc_status fail_for_memory(gennc_sim *sim, const void *pointer, uint64_t bytes,
                                    const char *what) {
    const gpu_engine *engine = sim->engine;
    uint64_t held = 0, to_come = 0;
    for (const gpu_allocation *allocation = engine->allocations; allocation;
         allocation = allocation->next)
        held += allocation->bytes;
    for (uint32_t i = 0; i < sim->model->buffer_count; i++)
        if (!engine->buffers[i] && pointer != &engine->buffers[i])
            to_come += gpu_buffer_bytes(sim, i);
    size_t free_bytes, total_bytes;
    cudaGetLastError();
    GPU_TRY(sim, cudaMemGetInfo(&free_bytes, &total_bytes));
    return gennc_fail(sim, GENNC_ERROR_MEMORY,
                      "the GPU has too little memory: the model needs at least %" PRIu64
                      " bytes, %" PRIu64 " of them for %s, and %" PRIu64 " are available",
                      held + bytes + to_come, bytes, what, held + free_bytes);
}

gennc_status gpu_allocate(gennc_sim *sim, void *pointer, uint64_t bytes, const char *what) {
    gpu_engine *engine = sim->engine;
    gpu_allocation *allocation = malloc(sizeof *allocation);
    if (!allocation) return gennc_out_of_memory(sim, sizeof *allocation, "tables");
    *allocation = (gpu_allocation){.bytes = bytes > 0 ? bytes : 1, .next = engine->allocations};
    const cudaError_t error = cudaMalloc(&allocation->memory, allocation->bytes);
    if (error != cudaSuccess) {
        free(allocation);
        return error == cudaErrorMemoryAllocation ? fail_for_memory(sim, pointer, bytes, what)
                                                  : gpu_fail(sim, error, "cudaMalloc");
    }
    engine->allocations = allocation;
    memcpy(pointer, &allocation->memory, sizeof allocation->memory);
    GPU_TRY(sim, cudaMemsetAsync(allocation->memory, 0, allocation->bytes, engine->stream));
    return GENNC_OK;
}

gennc_status gpu_release(gennc_sim *sim, const void *memory) {
    gpu_allocation **link = &((gpu_engine *)sim->engine)->allocations;
    while ((*link)->memory != memory)
        link = &(*link)->next;
    const gpu_allocation found = **link;
    free(*link);
    *link = found.next;
    GPU_TRY(sim, cudaFree(found.memory));
    return GENNC_OK;
}

// A copy from pageable memory returns once it has been staged, so the source may then change.
gennc_status gpu_upload(gennc_sim *sim, void *device, const void *host, uint64_t bytes) {
    const gpu_engine *engine = sim->engine;
    if (bytes > 0)
        GPU_TRY(sim, cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, engine->stream));
    return GENNC_OK;
}

gennc_status gpu_duplicate(gennc_sim *sim, void *pointer, const void *host, uint64_t bytes,
                           const char *what) {
    GENNC_TRY(gpu_allocate(sim, pointer, bytes, what));
    void *device;
    memcpy(&device, pointer, sizeof device);
    return gpu_upload(sim, device, host, bytes);
}

gennc_status gpu_download(gennc_sim *sim, void *host, const void *device, uint64_t bytes) {
    const gpu_engine *engine = sim->engine;
    if (bytes > 0)
        GPU_TRY(sim, cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, engine->stream));
    GPU_TRY(sim, cudaStreamSynchronize(engine->stream));
    return GENNC_OK;
}

gennc_status gpu_wait(gennc_sim *sim) {
    gennc_fault fault;
    const gpu_engine *engine = sim->engine;
    GENNC_TRY(gpu_download(sim, &fault, engine->fault, sizeof fault));
    if (!fault.site) return GENNC_OK;
    GPU_TRY(sim, cudaMemsetAsync(engine->fault, 0, sizeof fault, engine->stream));
    return gennc_fail_with(sim, &fault);
}
