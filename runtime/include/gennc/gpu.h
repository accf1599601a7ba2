// What the CUDA runtime and generated device code know of each other. Not a public interface.
//
// A job is one kernel's work for one group, counted in items, one to a thread. It is cut into
// tiles, one to a block. A phase is all the tiles that may run at once, whatever their kernels.
// Fused jobs are cut alike, by batch instance, and a block follows a chain of their tiles.
#ifndef GENNC_GPU_H
#define GENNC_GPU_H

#include "model.h"

#include <stdbool.h>

enum { GENNC_WARP = 32, GENNC_BLOCK_THREADS = 256, GENNC_TARGET_RANGE = 1024 };

// The runtime's own kernels; a model's are numbered from 0.
enum {
    GENNC_SHARE_SPIKES = -1,
    GENNC_FOLD_PARTIALS = -2,
    GENNC_SORT_ROWS = -3,
    GENNC_FIND_EXTREMES = -4,
    GENNC_INDEX_COLUMNS = -5,
    GENNC_COUNT_SPIKES = -6,
};

typedef struct {
    uint64_t step, tick, update_tick;
    uint64_t record_row;
} gennc_clock;

// A population's latest spikes. Synapses read `delay` ticks back; neurons clear that far ahead.
typedef struct {
    uint32_t *ids;    // [list][tick & slot_mask][batch][neuron]
    uint32_t *counts; // [list][tick & slot_mask][batch]
    uint32_t neurons, slot_mask, delay;
} gennc_spike_ring;

// All that one spike sets off after one delay: a tile for each warp's piece of each row.
typedef struct {
    gennc_spike_ring spikes;
    const struct gennc_tile *pieces;
    uint32_t piece_count;
} gennc_axon;

// Where the warps of a launch make procedural rows: `stride` targets and as many entries for each.
typedef struct {
    uint32_t *memory;
    uint64_t stride;
} gennc_workshop;

// The phases of GENNC_INDEX_COLUMNS.
enum {
    GENNC_CLEAR_COLUMNS,
    GENNC_MEASURE_COLUMNS,
    GENNC_PLACE_COLUMNS,
    GENNC_FILL_COLUMNS,
    GENNC_COLUMN_STAGES
};

// Each kind of kernel reads its own part.
typedef struct {
    uint64_t items, elements;
    uint32_t tiles, tile_width, batches;
    uint64_t own_items; // of each tile, if fused; otherwise tiles take turns
    gennc_fault *fault;

    gennc_spike_ring spikes;
    uint32_t *const *records; // [list][record_row][batch][word]; either level may be NULL
    uint32_t record_words;

    // GENNC_SHARE_SPIKES has `teams` warps for each batch instance, and axons for its arguments.
    uint32_t axon_count;

    // Rows. A team of `lanes` threads works on each. For columns, `post` holds presynaptic neurons.
    uint64_t *row_start;
    uint32_t *post, *entries, *synapses;
    const uint32_t *lengths, *bits;
    uint32_t sources, targets, lanes, teams;
    uint32_t row_stride; // of padded rows, or the number of diagonals
    uint32_t first_row;  // that a snippet makes
    bool by_column, has_kernel;
    // A procedural row is made by the kernel `maker`.
    int32_t maker;
    const gennc_arg *maker_args;
    const gennc_workshop *workshop;

    // GENNC_INDEX_COLUMNS does one stage, unless *has_changed is 0.
    gennc_columns columns;
    const uint32_t *has_changed;
    uint32_t stage;
    uint32_t site; // if given, GENNC_COUNT_SPIKES drops the spikes beyond the counts in `out`

    // A reducing pass is cut into `parts` along the elements and `chunks` along the batch.
    uint64_t parts;
    uint32_t chunks, chunk_size;
    gennc_arg *partials; // [reduction][partial_stride]
    uint64_t partial_stride;

    // An initialiser or a second stage writes `out`, which is of a gennc_type.
    void *out;
    uint32_t type;
    gennc_fold fold;
} gennc_job;

typedef struct gennc_tile {
    const gennc_job *job;
    const gennc_arg *args;
    int32_t kernel;
    uint32_t index, arg_count;
    const struct gennc_tile *next;
} gennc_tile;

typedef struct {
    const gennc_tile *tiles;
    uint32_t count;
} gennc_phase;

typedef enum {
    GENNC_LAUNCH_CONSTRUCTION,
    GENNC_LAUNCH_DELIVERY,
    GENNC_LAUNCH_NEURONS,
    GENNC_LAUNCH_UPDATE,
    GENNC_LAUNCH_SET_CLOCK, // stores `now` in *clock
    GENNC_LAUNCH_STEPS,     // cooperative
} gennc_launch_kind;

typedef struct {
    gennc_clock now; // counted from *clock, if that is given
    gennc_clock *clock;
    gennc_phase phase; // of GENNC_LAUNCH_STEPS, the neurons'

    gennc_phase delivery; // its first stage
    const gennc_phase *later_stages;
    const gennc_phase *after_step;
    uint32_t later_stage_count, after_step_count, steps, window;
} gennc_launch;

// Both return a cudaError_t.
typedef struct {
    int (*launch)(gennc_launch_kind kind, gennc_launch launch, unsigned blocks, void *stream);
    // How many blocks of the kernel that delivers spikes fit on a multiprocessor.
    int (*resident_blocks)(int *count);
} gennc_gpu_code;

#endif
