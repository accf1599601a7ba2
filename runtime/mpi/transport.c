// All that gennc asks of MPI. This file is compiled with each model, so that one gennc serves any
// implementation, and needs none itself.
#include "gennc/transport.h"

#include <mpi.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>

struct gennc_transport {
    MPI_Comm all;
};

static uint32_t rank_in(MPI_Comm group) {
    int rank;
    MPI_Comm_rank(group, &rank);
    return (uint32_t)rank;
}

static uint32_t size_of(MPI_Comm group) {
    int size;
    MPI_Comm_size(group, &size);
    return (uint32_t)size;
}

// A launcher may bind each rank to cores of its own, to a socket with others, or not at all.
static uint32_t count_core_sharers(MPI_Comm machine) {
    cpu_set_t own;
    CPU_ZERO(&own);
    sched_getaffinity(0, sizeof own, &own);
    uint32_t users[CPU_SETSIZE], most = 1;
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        users[core] = CPU_ISSET(core, &own) != 0;
    MPI_Allreduce(MPI_IN_PLACE, users, CPU_SETSIZE, MPI_UINT32_T, MPI_SUM, machine);
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &own) && users[core] > most) most = users[core];
    return most;
}

static void survey(MPI_Comm all, gennc_ranks *ranks) {
    MPI_Comm machine;
    MPI_Comm_split_type(all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    ranks->rank = rank_in(all);
    ranks->count = size_of(all);
    ranks->local_rank = rank_in(machine);
    ranks->local_count = size_of(machine);
    ranks->core_sharers = count_core_sharers(machine);
    MPI_Comm_free(&machine);
}

gennc_transport *gennc_open_transport(const void *communicator, gennc_ranks *ranks) {
    int has_begun, has_ended;
    MPI_Initialized(&has_begun);
    MPI_Finalized(&has_ended);
    MPI_Comm given = *(const MPI_Comm *)communicator;
    if (!has_begun || has_ended || given == MPI_COMM_NULL) return NULL;
    gennc_transport *transport = malloc(sizeof *transport);
    if (!transport) gennc_abort_ranks(&(gennc_transport){given});
    // A copy keeps these messages apart from the caller's.
    MPI_Comm_dup(given, &transport->all);
    MPI_Comm_set_errhandler(transport->all, MPI_ERRORS_ARE_FATAL);
    survey(transport->all, ranks);
    return transport;
}

void gennc_close_transport(gennc_transport *transport) {
    MPI_Comm_free(&transport->all);
    free(transport);
}

void gennc_abort_ranks(gennc_transport *transport) {
    fputs("error: out of memory\n", stderr);
    MPI_Abort(transport->all, EXIT_FAILURE);
    abort();
}

void gennc_gather_equal(gennc_transport *transport, const void *own, int bytes, void *all) {
    MPI_Allgather(own, bytes, MPI_BYTE, all, bytes, MPI_BYTE, transport->all);
}

void gennc_gather_unequal(gennc_transport *transport, const void *own, int bytes, void *all,
                          const int *sizes, const int *starts) {
    MPI_Allgatherv(own, bytes, MPI_BYTE, all, sizes, starts, MPI_BYTE, transport->all);
}

void gennc_send_from(gennc_transport *transport, int rank, void *values, int bytes) {
    MPI_Bcast(values, bytes, MPI_BYTE, rank, transport->all);
}

static MPI_Datatype datatype_of(gennc_type type) {
    const MPI_Datatype types[] = {
        [GENNC_BOOL] = MPI_C_BOOL,     [GENNC_INT8] = MPI_INT8_T,     [GENNC_UINT8] = MPI_UINT8_T,
        [GENNC_INT16] = MPI_INT16_T,   [GENNC_UINT16] = MPI_UINT16_T, [GENNC_INT32] = MPI_INT32_T,
        [GENNC_UINT32] = MPI_UINT32_T, [GENNC_INT64] = MPI_INT64_T,   [GENNC_UINT64] = MPI_UINT64_T,
        [GENNC_FLOAT] = MPI_FLOAT,     [GENNC_DOUBLE] = MPI_DOUBLE};
    return types[type];
}

#define FOLD_IF(tag, Integer)                                                                      \
    for (int i = 0, end = type == datatype_of(tag) ? count : 0; i < end; i++) {                    \
        Integer *total = (Integer *)totals + i, value = ((const Integer *)values)[i];              \
        if (fold == GENNC_SUM)                                                                     \
            *total = (Integer)((uint64_t)*total + (uint64_t)value);                                \
        else if ((value > *total) == (fold == GENNC_MAX))                                          \
            *total = value;                                                                        \
    }

// MPI's own operators will not do: Open MPI 4.1 saturates narrow sums, and it and MPICH 4.0 compare
// some unsigned types as signed.
static void fold_integers(const void *values, void *totals, int count, MPI_Datatype type,
                          gennc_fold fold) {
    FOLD_IF(GENNC_BOOL, bool);
    FOLD_IF(GENNC_INT8, int8_t);
    FOLD_IF(GENNC_UINT8, uint8_t);
    FOLD_IF(GENNC_INT16, int16_t);
    FOLD_IF(GENNC_UINT16, uint16_t);
    FOLD_IF(GENNC_INT32, int32_t);
    FOLD_IF(GENNC_UINT32, uint32_t);
    FOLD_IF(GENNC_INT64, int64_t);
    FOLD_IF(GENNC_UINT64, uint64_t);
}

static void add(void *values, void *totals, int *count, MPI_Datatype *type) {
    fold_integers(values, totals, *count, *type, GENNC_SUM);
}

static void keep_greater(void *values, void *totals, int *count, MPI_Datatype *type) {
    fold_integers(values, totals, *count, *type, GENNC_MAX);
}

static void keep_lesser(void *values, void *totals, int *count, MPI_Datatype *type) {
    fold_integers(values, totals, *count, *type, GENNC_MIN);
}

void gennc_reduce(gennc_transport *transport, void *values, int count, gennc_type type,
                  gennc_fold fold) {
    static MPI_User_function *const of_integers[] = {
        [GENNC_SUM] = add, [GENNC_MAX] = keep_greater, [GENNC_MIN] = keep_lesser};
    const bool is_integer = type < GENNC_FLOAT;
    MPI_Op op = fold == GENNC_SUM ? MPI_SUM : fold == GENNC_MAX ? MPI_MAX : MPI_MIN;
    if (is_integer) MPI_Op_create(of_integers[fold], true, &op);
    MPI_Allreduce(MPI_IN_PLACE, values, count, datatype_of(type), op, transport->all);
    if (is_integer) MPI_Op_free(&op);
}

int gennc_mpi_main(const gennc_model *model, int argc, char **argv) {
    int threading, stopped_by = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm world = MPI_COMM_WORLD;
    const int status = gennc_rank_main(model, argc, argv, &world, rank_in(world) == 0, &stopped_by);
    // A launcher ends all ranks when one exits with an error, and the first may still be writing.
    fflush(NULL);
    MPI_Barrier(world);
    MPI_Finalize();
    if (stopped_by) raise(stopped_by);
    return status;
}
