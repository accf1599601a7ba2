// The processes that share one simulation, as the core and the back ends see them. Only runtime/mpi
// knows how they talk. Not a public interface.
//
// Every rank makes the same calls in the same order, and the core of each sees the whole model. A
// back end works on its rank's batch instances or blocks, and its hooks take and give whole
// buffers.
#ifndef GENNC_RANKS_H
#define GENNC_RANKS_H

#include "backend.h"

// What each rank put into an exchange, in the order of the ranks. It lasts until the next one.
typedef struct {
    const char *bytes;
    const size_t *starts; // and the end of the last
} gennc_gathered;

// Each call is collective, and is made within GENNC_TOGETHER, as all that the API does is.
typedef struct gennc_ranks {
    uint32_t rank, count;
    uint32_t local_rank, local_count; // on this machine
    uint32_t core_sharers;            // ranks that may run on this one's cores, itself among them
    uint64_t bytes_sent;              // so far, apart from headers
    FILE *nowhere;                    // where all ranks but the first print

    gennc_status (*exchange)(gennc_sim *sim, const void *own, size_t bytes, gennc_gathered *all);
    // From the first rank to the others.
    gennc_status (*broadcast)(gennc_sim *sim, void *values, size_t bytes);
    // In place, with the same bits on every rank.
    gennc_status (*fold)(gennc_sim *sim, void *values, size_t count, gennc_type type,
                         gennc_fold fold);
    void (*begin_together)(gennc_sim *sim);
    gennc_status (*end_together)(gennc_sim *sim, gennc_status status);
    void (*leave)(gennc_sim *sim);
} gennc_ranks;

// Makes a call that any rank may fail in, and gives all ranks the same status, message and
// sound_steps: those of the earliest failure. A rank that fails just returns. The others hear of it
// in their next collective, which fails, as do all their later ones up to the end of this call.
#define GENNC_TOGETHER(sim, call)                                                                  \
    ((sim)->ranks ? ((sim)->ranks->begin_together(sim), (sim)->ranks->end_together(sim, call))     \
                  : (call))

// It alone writes files and prints.
static inline bool gennc_is_first_rank(const gennc_sim *sim) {
    return !sim->ranks || sim->ranks->rank == 0;
}

// For work on files, which has no collectives in it.
#define GENNC_ON_FIRST_RANK(sim, call)                                                             \
    GENNC_TOGETHER(sim, gennc_is_first_rank(sim) ? (call) : GENNC_OK)

static inline bool gennc_splits(const gennc_sim *sim, gennc_split split) {
    return sim->ranks && sim->model->split == split;
}

// Where ranks split the batch, a back end is given a simulation of one rank's instances alone,
// which has no `ranks`. This ties it to the whole.
typedef struct gennc_portion {
    gennc_sim *whole;
    uint32_t first_instance;
    bool is_spare; // the rank has none, and so repeats the last, for nothing

    // In place of gennc_record_spikes.
    gennc_status (*keep_spikes)(gennc_sim *part, uint32_t recording, uint64_t first_step,
                                uint64_t steps, const uint64_t *bits);
    // The passes between ranks.
    gennc_status (*gather_output)(gennc_sim *part, bool is_batched);
    gennc_status (*fold)(gennc_sim *part, const gennc_reduction *reduction, void *values);
    gennc_status (*fold_on_device)(gennc_sim *part, const gennc_reduction *reduction, void *values);
    void *links; // between the devices
    void (*close_links)(gennc_sim *part);
} gennc_portion;

gennc_portion *gennc_portion_of(const gennc_sim *whole);

// Where this thread's gennc_printf goes; NULL for standard output. Returns where it went.
FILE *gennc_redirect_printf(FILE *stream);

// gennc_main, as one of the communicator's ranks. A signal that stopped the run is left in
// `stopped_by`, to be raised.
int gennc_rank_main(const gennc_model *model, int argc, char **argv, const void *communicator,
                    bool is_first, int *stopped_by);

#endif
