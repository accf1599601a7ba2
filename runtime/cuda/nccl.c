// Gives each rank a GPU of its machine, and folds reductions over the batch between GPUs, in the
// stream of the kernels that made them.
#include "engine.h"

#include <nccl.h>
#include <stdlib.h>

#define NCCL_TRY(sim, call)                                                                        \
    do {                                                                                           \
        const ncclResult_t result_ = (call);                                                       \
        if (result_ != ncclSuccess)                                                                \
            return gennc_fail(sim, GENNC_ERROR_DEVICE, "NCCL failed: %s (%s)",                     \
                              ncclGetErrorString(result_), ncclGetLastError(NULL));                \
    } while (0)

// NCCL would wait for ever for a rank that has failed, so the hosts meet before each of its calls.
static gennc_status meet(gennc_sim *whole) {
    return GENNC_TOGETHER(whole, GENNC_OK);
}

// Not before it is needed, since NCCL refuses ranks that share a GPU.
static gennc_status connect_devices(gennc_portion *portion) {
    gennc_sim *whole = portion->whole;
    ncclUniqueId id = {{0}};
    if (gennc_is_first_rank(whole)) NCCL_TRY(whole, ncclGetUniqueId(&id));
    GENNC_TRY(whole->ranks->broadcast(whole, &id, sizeof id));
    ncclComm_t links;
    NCCL_TRY(whole,
             ncclCommInitRank(&links, (int)whole->ranks->count, id, (int)whole->ranks->rank));
    portion->links = links;
    return GENNC_OK;
}

static void close_links(gennc_sim *part) {
    if (!part->portion->links) return;
    cudaStreamSynchronize(((const gpu_engine *)part->engine)->stream);
    ncclCommDestroy(part->portion->links);
}

static gennc_status fold_on_host(gennc_sim *part, const gennc_reduction *reduction, void *device) {
    const uint64_t bytes = gpu_buffer_bytes(part, (uint32_t)reduction->buffer);
    void *values = malloc(bytes + 1);
    if (!values) return gennc_out_of_memory(part, bytes, "a reduction");
    gennc_status status = gpu_download(part, values, device, bytes);
    if (!status) status = part->portion->fold(part, reduction, values);
    if (!status) status = gpu_upload(part, device, values, bytes);
    free(values);
    return status;
}

static gennc_status fold_on_device(gennc_sim *part, const gennc_reduction *reduction,
                                   void *values) {
    static const ncclDataType_t types[] = {
        [GENNC_INT32] = ncclInt32,   [GENNC_UINT32] = ncclUint32, [GENNC_INT64] = ncclInt64,
        [GENNC_UINT64] = ncclUint64, [GENNC_FLOAT] = ncclFloat,   [GENNC_DOUBLE] = ncclDouble};
    static const ncclRedOp_t folds[] = {
        [GENNC_SUM] = ncclSum, [GENNC_MAX] = ncclMax, [GENNC_MIN] = ncclMin};
    const uint32_t index = (uint32_t)reduction->buffer;
    const gennc_type type = part->model->buffers[index].type;
    // NCCL has no 16-bit integers, and narrow totals are too rare for a third way.
    if (type < GENNC_INT32) return fold_on_host(part, reduction, values);

    gennc_portion *portion = part->portion;
    cudaStream_t stream = ((const gpu_engine *)part->engine)->stream;
    if (!portion->links) GENNC_TRY(connect_devices(portion));
    if (portion->is_spare && reduction->fold == GENNC_SUM)
        GPU_TRY(part, cudaMemsetAsync(values, 0, gpu_buffer_bytes(part, index), stream));
    GENNC_TRY(meet(portion->whole));
    NCCL_TRY(part, ncclAllReduce(values, values, part->buffers[index].elements, types[type],
                                 folds[reduction->fold], portion->links, stream));
    portion->whole->ranks->bytes_sent += gpu_buffer_bytes(part, index);
    return GENNC_OK;
}

// A launcher may show each rank only its own GPU, or else all of the machine's.
static gennc_status take_device(gennc_sim *sim) {
    int count;
    GPU_TRY(sim, cudaGetDeviceCount(&count));
    GPU_TRY(sim, cudaSetDevice((int)sim->ranks->local_rank % count));
    gennc_portion_of(sim)->fold_on_device = fold_on_device;
    gennc_portion_of(sim)->close_links = close_links;
    return GENNC_OK;
}

gennc_status gennc_join_devices(gennc_sim *sim, const void *communicator) {
    GENNC_TRY(gennc_join_ranks(sim, communicator));
    return sim->ranks ? GENNC_TOGETHER(sim, take_device(sim)) : GENNC_OK;
}
