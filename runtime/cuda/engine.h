// The host's side of the CUDA back end. All state lives on the device, and all work goes into one
// stream, for which the host waits only when it must read.
#ifndef GENNC_CUDA_ENGINE_H
#define GENNC_CUDA_ENGINE_H

#include "gennc/backend.h"
#include "gennc/gpu.h"
#include "gennc/ranks.h"

#include <cuda_runtime_api.h>

typedef struct {
    gennc_spike_ring spikes; // without lists if no synapse listens
} gpu_population;

typedef struct {
    uint64_t *row_start;
    uint32_t *post, *entries;
    gennc_columns columns; // if some route goes along them
} gpu_rows;

typedef struct {
    uint64_t **bits;   // for each recording: [lot][step][batch][word]
    uint64_t capacity; // steps in a lot
    bool open_lot;     // the one that new steps go into
    uint64_t open_steps, closed_steps, closed_end;
    cudaEvent_t closed;
    cudaStream_t stream; // for fetching
    uint64_t *fetched;
} gpu_recorder;

typedef struct {
    gennc_phase *phases;            // a pass, and then its second stage if it has one
    const gennc_pass **host_passes; // for each phase: what the host does in its place, or NULL
    uint32_t phase_count;
    bool needs_host;
} gpu_update;

typedef struct gpu_allocation {
    void *memory;
    uint64_t bytes;
    struct gpu_allocation *next;
} gpu_allocation;

typedef struct {
    cudaStream_t stream;
    int multiprocessors;
    gpu_allocation *allocations;

    void **buffers;
    gpu_population *populations;
    gpu_rows *rows;
    gennc_arg *args;
    gennc_fault *fault;
    gennc_workshop *workshop; // on the device

    gennc_phase stages[GENNC_STAGES], neurons;
    uint32_t stage_count;      // of delivery; none of them is empty
    gennc_phase *later_stages; // on the device
    gpu_update *updates;
    gennc_phase *after_step; // on the device
    unsigned grid;           // of a persistent kernel
    cudaGraphExec_t graph;
    gennc_clock *graph_clock;
    uint64_t deferred_steps; // counted by the clock, but not yet launched

    gpu_recorder recorder;
} gpu_engine;

// device.c
gennc_status gpu_fail(gennc_sim *sim, cudaError_t error, const char *call);
#define GPU_TRY(sim, call)                                                                         \
    do {                                                                                           \
        const cudaError_t error_ = (cudaError_t)(call);                                            \
        if (error_ != cudaSuccess) return gpu_fail(sim, error_, #call);                            \
    } while (0)
gennc_status gpu_open(gennc_sim *sim);
// Zeroed. What is not released is freed with the simulation.
gennc_status gpu_allocate(gennc_sim *sim, void *pointer, uint64_t bytes, const char *what);
gennc_status gpu_release(gennc_sim *sim, const void *memory);
gennc_status gpu_upload(gennc_sim *sim, void *device, const void *host, uint64_t bytes);
// Allocates, and uploads.
gennc_status gpu_duplicate(gennc_sim *sim, void *pointer, const void *host, uint64_t bytes,
                           const char *what);
gennc_status gpu_download(gennc_sim *sim, void *host, const void *device, uint64_t bytes);
// Waits for the stream, and reports a kernel's fault, once.
gennc_status gpu_wait(gennc_sim *sim);
uint64_t gpu_buffer_bytes(const gennc_sim *sim, uint32_t buffer_index);

// phases.c
// A job, and the call or the runtime's kernel that it is for.
typedef struct {
    gennc_job job;
    int32_t call, kernel;
    const gennc_arg *args; // of the runtime's kernel
    uint32_t arg_count;
    bool follows; // the task before it, in the same block
} gpu_task;
// Cuts tasks by batch instance, and chains them.
void gpu_fuse(gpu_task *tasks, uint32_t count);
gennc_status gpu_make_phase(gennc_sim *sim, gpu_task *tasks, uint32_t count, gennc_phase *phase);
gennc_status gpu_bind_arguments(gennc_sim *sim);
// Runs one task to its end: with the code of construction, or with that of an update.
gennc_status gpu_run_task(gennc_sim *sim, gennc_launch_kind kind, gpu_task task);

static inline gennc_status gpu_construct(gennc_sim *sim, gpu_task task) {
    return gpu_run_task(sim, GENNC_LAUNCH_CONSTRUCTION, task);
}

// Those that a step runs after its neurons' phase.
static inline uint32_t gpu_phases_after_step(const gennc_sim *sim) {
    const gennc_model *model = sim->model;
    if (model->after_step == GENNC_NONE || model->fuses_after_step) return 0;
    return ((const gpu_engine *)sim->engine)->updates[model->after_step].phase_count;
}

static inline uint64_t gpu_divide_up(uint64_t count, uint64_t size) {
    return (count + size - 1) / size;
}

static inline uint64_t gpu_clamp(uint64_t value, uint64_t least, uint64_t most) {
    return value > most ? most : value < least ? least : value;
}

// rows.c
gennc_status gpu_make_rows(gennc_sim *sim, uint32_t group_index);
gennc_status gpu_read_rows(gennc_sim *sim, uint32_t group_index, gennc_rows rows);
gennc_status gpu_digest_rows(gennc_sim *sim, uint32_t group_index);
// What any job along the group's rows needs.
gennc_job gpu_row_job(const gennc_sim *sim, uint32_t group_index);
// The threads that share a row, of which `wanted` would have work.
uint32_t gpu_row_lanes(const gennc_sim *sim, const gennc_job *job, int32_t call, double wanted);
// Room for a group's index by target, if it needs one, and the stages that fill it in.
gennc_status gpu_make_columns(gennc_sim *sim, uint32_t group_index);
gpu_task gpu_column_task(const gennc_sim *sim, uint32_t group_index, uint32_t stage);
// Room for the warps of `blocks` to make procedural rows.
gennc_status gpu_make_workshop(gennc_sim *sim, uint64_t blocks);

// construct.c
gennc_status gpu_make_buffer(gennc_sim *sim, uint32_t buffer_index);
gennc_status gpu_initialise(gennc_sim *sim, uint32_t buffer_index);
gennc_status gpu_find_extremes(gennc_sim *sim, uint32_t buffer_index, double *least,
                               double *greatest);

// plan_step.c, plan_delivery.c and plan_updates.c
gennc_status gpu_plan_delivery(gennc_sim *sim, unsigned blocks);
gennc_status gpu_make_spike_lists(gennc_sim *sim);
gennc_status gpu_plan_step(gennc_sim *sim);
gpu_task gpu_flat_task(const gennc_sim *sim, const gennc_pass *pass);
gennc_status gpu_plan_updates(gennc_sim *sim);

// launch.c
enum { GPU_GRAPH_STEPS = 32 };
gennc_status gpu_capture_steps(gennc_sim *sim);
gennc_status gpu_step(gennc_sim *sim, uint64_t steps);
gennc_status gpu_run_update(gennc_sim *sim, uint32_t group);
gennc_status gpu_finish(gennc_sim *sim);

// in_flight.c
gennc_status gpu_list_in_flight(gennc_sim *sim, gennc_parcel_visitor *visit, void *context);
gennc_status gpu_put_in_flight(gennc_sim *sim, const gennc_parcel *parcel);

// record.c
gennc_status gpu_make_recorder(gennc_sim *sim);
// Points a population's job to its recordings.
gennc_status gpu_attach_recordings(gennc_sim *sim, uint32_t population, gennc_job *job);
uint64_t gpu_record_row(const gpu_recorder *recorder);
// Hands over the lot that was closed before, if any; then closes the open one, which ends at step
// `end`.
gennc_status gpu_close_lot(gennc_sim *sim, uint64_t end);
gennc_status gpu_hand_over_lot(gennc_sim *sim);

#endif
