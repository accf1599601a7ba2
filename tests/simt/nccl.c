// A stand-in for NCCL, between processes on one machine, each with an executor of its own. Values
// pass through shared memory.
#include "include/nccl.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum { MOST_RANKS = 8, SLOT_BYTES = 1 << 16 };

typedef struct {
    _Atomic uint64_t arrivals;
    char slots[MOST_RANKS][SLOT_BYTES];
} board;

struct ncclComm {
    board *board;
    int rank, ranks;
    uint64_t meetings;
    _Alignas(8) char totals[SLOT_BYTES];
};

static void meet(ncclComm_t comm) {
    comm->meetings++;
    for (comm->board->arrivals++; comm->board->arrivals < comm->meetings * (uint64_t)comm->ranks;)
        sched_yield();
}

const char *ncclGetErrorString(ncclResult_t result) {
    return result == ncclSystemError ? "a system call failed" : "a call was wrong";
}

const char *ncclGetLastError(ncclComm_t comm) {
    (void)comm;
    return strerror(errno);
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *id) {
    snprintf(id->internal, sizeof id->internal, "/gennc-simt-%d", getpid());
    return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t *comm, int ranks, ncclUniqueId id, int rank) {
    if (ranks > MOST_RANKS || rank >= ranks) return ncclInvalidArgument;
    const int file = shm_open(id.internal, O_RDWR | O_CREAT, 0600);
    if (file < 0) return ncclSystemError;
    board *shared = ftruncate(file, sizeof *shared) == 0
                        ? mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                        : MAP_FAILED;
    close(file);
    if (shared == MAP_FAILED || !(*comm = malloc(sizeof **comm))) return ncclSystemError;
    **comm = (struct ncclComm){shared, rank, .ranks = ranks};
    meet(*comm);
    shm_unlink(id.internal);
    return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
    munmap(comm->board, sizeof *comm->board);
    free(comm);
    return ncclSuccess;
}

#define COMBINE_AS(Type, Sum)                                                                      \
    for (size_t i = 0; i < bytes / sizeof(Type); i++) {                                            \
        Type *total = (Type *)totals + i, value = ((const Type *)values)[i];                       \
        *total = op == ncclSum   ? (Type)((Sum)*total + (Sum)value)                                \
                 : op == ncclMax ? MAX(*total, value)                                              \
                                 : MIN(*total, value);                                             \
    }

static void combine(void *totals, const void *values, size_t bytes, ncclDataType_t type,
                    ncclRedOp_t op) {
    switch (type) {
    case ncclInt32: COMBINE_AS(int32_t, uint32_t); break;
    case ncclUint32: COMBINE_AS(uint32_t, uint32_t); break;
    case ncclInt64: COMBINE_AS(int64_t, uint64_t); break;
    case ncclUint64: COMBINE_AS(uint64_t, uint64_t); break;
    case ncclFloat: COMBINE_AS(float, float); break;
    case ncclDouble: COMBINE_AS(double, double); break;
    }
}

ncclResult_t ncclAllReduce(const void *from, void *to, size_t count, ncclDataType_t type,
                           ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream) {
    const size_t size =
        count * (type == ncclInt32 || type == ncclUint32 || type == ncclFloat ? 4 : 8);
    for (size_t done = 0; done < size; done += SLOT_BYTES) {
        const size_t bytes = MIN(size - done, SLOT_BYTES);
        if (cudaMemcpyAsync(comm->board->slots[comm->rank], (const char *)from + done, bytes,
                            cudaMemcpyDeviceToHost, stream) ||
            cudaStreamSynchronize(stream))
            return ncclUnhandledCudaError;
        meet(comm);
        memcpy(comm->totals, comm->board->slots[0], bytes);
        for (int rank = 1; rank < comm->ranks; rank++)
            combine(comm->totals, comm->board->slots[rank], bytes, type, op);
        meet(comm);
        if (cudaMemcpyAsync((char *)to + done, comm->totals, bytes, cudaMemcpyHostToDevice, stream))
            return ncclUnhandledCudaError;
    }
    return ncclSuccess;
}
