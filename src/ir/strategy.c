// The table of strategies.
#include "ir/strategy.h"

#include <math.h>
#include <string.h>

enum { CPU = 1 << BACKEND_C, GPU = 1 << BACKEND_CUDA };

// A large GPU runs about this many threads at once.
#define GPU_THREADS 200000.0
// Costs on the GPU are in rounds of memory latency; one more phase takes this many.
#define PHASE_COST 12.0

static double least(const Job *job) {
    (void)job;
    return 0;
}

static double some(const Job *job) {
    (void)job;
    return 1;
}

static bool is_parallel(const Job *job) {
    return !job->is_serial;
}

// Lanes that only load and then add one at a time would be unpacked for nothing.
static double vector_cost(const Job *job) {
    return job->is_scattered && job->cost <= 8 ? 2 : 0;
}

// A block holds 65,536 inputs, in pieces of 64 neurons.
static bool fits_narrow(const Job *job) {
    return job->inputs <= 256;
}

// Every row is cut once for each block, which pays while the pieces stay long.
static double narrow_cost(const Job *job) {
    const double blocks = job->elements / 65536;
    return blocks <= 4 || job->row_length >= 24 * blocks ? 0 : 2;
}

static bool has_snippet(const Job *job) {
    return !job->is_listed;
}

// Below one pair in 16, a list of targets is smaller than the bits, and quicker.
static double bits_cost(const Job *job) {
    return job->row_length >= 0 && 16 * job->row_length < job->elements ? 2 : 0;
}

static bool can_join(const Job *job) {
    return job->is_fixed && !job->is_dense && (!job->has_delays || job->has_fixed_delays);
}

static bool can_wait(const Job *job) {
    return can_join(job) && job->has_delays;
}

static bool has_one_slot(const Job *job) {
    return is_parallel(job) && !job->has_delays && !job->by_column && !job->is_uncut;
}

// Summing first saves atomics on device memory when a spike reaches most targets.
static double by_target_cost(const Job *job) {
    return job->is_dense && !job->feeds_pre && job->elements >= 256 ? 0 : 2;
}

static double team_cost(const Job *job, double team, double teams_each) {
    const double waves = ceil(job->batches * team * teams_each / GPU_THREADS);
    return waves * (ceil(job->elements / (team * teams_each)) + log2(team) / 4);
}

// A team that also sums over the batch keeps one element a thread.
static bool fits_sub_warp(const Job *job) {
    return is_parallel(job) && (!job->reduces_batch || job->elements <= 8);
}

static bool fits_warp(const Job *job) {
    return is_parallel(job) && (!job->reduces_batch || job->elements <= 32);
}

static bool fits_block(const Job *job) {
    return is_parallel(job) && (!job->reduces_batch || job->elements <= 256);
}

// Neighbouring threads then read far apart.
static double thread_cost(const Job *job) {
    return 4 * team_cost(job, 1, 1);
}

static double sub_warp_cost(const Job *job) {
    return team_cost(job, 8, 1);
}

static double warp_cost(const Job *job) {
    return team_cost(job, 32, 1);
}

static double block_cost(const Job *job) {
    return team_cost(job, 256, 1) + 2;
}

static double multi_block_cost(const Job *job) {
    return team_cost(job, 256, ceil(job->elements / 1024)) + 2 + PHASE_COST;
}

static double columns_cost(const Job *job) {
    return ceil(job->elements / GPU_THREADS) * job->batches;
}

static double split_cost(const Job *job) {
    return ceil(job->elements * job->batches / 16 / GPU_THREADS) * 16 + 2 * PHASE_COST;
}

static bool stays_on_device(const Job *job) {
    return !job->waits_for_host;
}

// A resident grid is small enough to wait for cheaply; a graph's launches can fill the device.
static double persistent_cost(const Job *job) {
    return job->elements * job->batches <= 30000 ? 0.5 : 2;
}

static bool has_window(const Job *job) {
    return job->window > 1;
}

// The rings must stay in the cache.
static double window_cost(const Job *job) {
    return job->elements * job->batches <= 250000 ? 0 : 2;
}

static const Strategy strategies[STRATEGY_COUNT] = {
    {LANES_VECTOR, DECIDE_LANES, "vector", "an element in each SIMD lane", CPU, is_parallel,
     vector_cost, 0},
    {LANES_ONE, DECIDE_LANES, "one", "one element at a time", CPU, NULL, some, 0},

    {TARGETS_NARROW, DECIDE_TARGETS, "narrow", "16-bit targets within a block", CPU, fits_narrow,
     narrow_cost, 0},
    {TARGETS_WIDE, DECIDE_TARGETS, "wide", "32-bit targets", CPU, NULL, some, 0},

    {BITMASK_AS_BITS, DECIDE_BITMASK, "bits", "a bit for each pair", CPU | GPU, has_snippet,
     bits_cost, 0},
    {BITMASK_AS_ROWS, DECIDE_BITMASK, "rows", "sparse rows without repeats", CPU | GPU, NULL, some,
     0},
    {STORAGE_JOINED, DECIDE_STORAGE, "joined", "like groups from one population share their rows",
     CPU, can_join, least, 0},
    {STORAGE_APART, DECIDE_STORAGE, "apart", "rows of its own", CPU, NULL, some, 0},

    {DELIVER_WHEN_DUE, DECIDE_DELIVERY, "when_due",
     "rows are sorted by delay, and each part is delivered in its own step", CPU, can_wait, least,
     0},
    {DELIVER_ON_ARRIVAL, DECIDE_DELIVERY, "on_arrival",
     "a whole row or column as its spike arrives", CPU, NULL, some, 0},
    {DELIVER_BY_SOURCE, DECIDE_DELIVERY, "by_source", "a team of threads for each spike", GPU, NULL,
     some, 0},
    {DELIVER_BY_TARGET, DECIDE_DELIVERY, "by_target",
     "input is summed in registers or shared memory", GPU, has_one_slot, by_target_cost, 0},

    {REDUCE_IN_TILES, DECIDE_NEURON_REDUCTION, "tiles",
     "wide sums over fixed tiles, folded in order", CPU, NULL, least, 0},
    {REDUCE_THREAD, DECIDE_NEURON_REDUCTION, "thread", "one thread for each batch instance", GPU,
     NULL, thread_cost, 1},
    {REDUCE_SUB_WARP, DECIDE_NEURON_REDUCTION, "sub_warp", "8 threads for each batch instance", GPU,
     fits_sub_warp, sub_warp_cost, 8},
    {REDUCE_WARP, DECIDE_NEURON_REDUCTION, "warp", "a warp for each batch instance", GPU, fits_warp,
     warp_cost, 32},
    {REDUCE_BLOCK, DECIDE_NEURON_REDUCTION, "block", "a block for each batch instance", GPU,
     fits_block, block_cost, 256},
    {REDUCE_MULTI_BLOCK, DECIDE_NEURON_REDUCTION, "multi_block",
     "several blocks for each batch instance, then a second stage", GPU, is_parallel,
     multi_block_cost, 256},

    {BATCH_IN_COLUMNS, DECIDE_BATCH_REDUCTION, "columns",
     "each element sums its own batch instances", CPU | GPU, NULL, columns_cost, 0},
    {BATCH_SPLIT, DECIDE_BATCH_REDUCTION, "split",
     "several threads share an element's batch, then a second stage", GPU, NULL, split_cost, 0},

    {LAUNCH_GRAPH, DECIDE_LAUNCH, "graph", "a launch for each phase, replayed from a graph", GPU,
     NULL, some, 0},
    {LAUNCH_PERSISTENT, DECIDE_LAUNCH, "persistent", "one launch runs many steps", GPU,
     stays_on_device, persistent_cost, 0},
    {LAUNCH_WINDOW, DECIDE_LAUNCH, "window",
     "one launch runs many steps, and waits only once per shortest delay", GPU, has_window,
     window_cost, 0},
};

const char *decision_name(Decision decision) {
    static const char *const names[DECISION_COUNT] = {
        "lanes",    "targets",          "bitmask",         "storage",
        "delivery", "neuron_reduction", "batch_reduction", "launch"};
    return names[decision];
}

bool strategy_is(const Strategy *strategy, StrategyId id) {
    return strategy && strategy->id == id;
}

static bool names(const char *choice, const Strategy *strategy) {
    const char *decision = decision_name(strategy->decision);
    const size_t length = strlen(decision);
    return strncmp(choice, decision, length) == 0 && choice[length] == '=' &&
           strcmp(choice + length + 1, strategy->name) == 0;
}

const char *strategy_option_fault(Arena *arena, const char *choice) {
    Text known = {.arena = arena};
    for (const Strategy *strategy = strategies; strategy < strategies + STRATEGY_COUNT;
         strategy++) {
        if (names(choice, strategy)) return NULL;
        if (strategy == strategies || strategy[-1].decision != strategy->decision)
            text_append(&known, "\n  %s=%s", decision_name(strategy->decision), strategy->name);
        else
            text_append(&known, "|%s", strategy->name);
    }
    return arena_format(arena, "there is no strategy `%s`; these exist:%s", choice,
                        text_string(&known));
}

const Strategy *choose_strategy(const CompileOptions *options, Decision decision, const Job *job) {
    const Strategy *best = NULL;
    for (const Strategy *strategy = strategies; strategy < strategies + STRATEGY_COUNT;
         strategy++) {
        if (strategy->decision != decision || !(strategy->backends & (1U << options->backend)) ||
            (strategy->applies && !strategy->applies(job)))
            continue;
        EACH (choice, options->strategies)
            if (names(*choice, strategy)) return strategy;
        if (!best || strategy->cost(job) < best->cost(job)) best = strategy;
    }
    return best;
}
