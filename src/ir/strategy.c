// The table of strategies.
#include "ir/program.h"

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

static const char *needs_parallel(const Job *job) {
    return job->is_serial ? IRRELEVANT : NULL;
}

static const char *needs_clear_way(const Job *job) {
    return job->obstacle;
}

// Lanes that only load and then add one at a time would be unpacked for nothing.
static double vector_cost(const Job *job) {
    return job->is_scattered && job->cost <= 8 ? 2 : 0;
}

// A block holds 65,536 inputs, in pieces of 64 neurons.
static const char *needs_few_inputs(const Job *job) {
    return job->inputs <= 256 ? NULL : "the model has over 256 separate inputs";
}

// Every row is cut once for each block, which pays while the pieces stay long.
static double narrow_cost(const Job *job) {
    const double blocks = job->elements / 65536;
    return blocks <= 4 || job->row_length >= 24 * blocks ? 0 : 2;
}

static const char *needs_snippet(const Job *job) {
    return job->is_listed ? "its synapses are given one by one" : NULL;
}

// Below one pair in 16, a list of targets is smaller than the bits, and quicker.
static double bits_cost(const Job *job) {
    return job->row_length >= 0 && 16 * job->row_length < job->elements ? 2 : 0;
}

static const char *needs_fixed_rows(const Job *job) {
    if (job->obstacle || !job->has_delays || job->has_fixed_delays) return job->obstacle;
    return "its dendritic delay is not just a stored integer, which all instances share";
}

static const char *needs_fixed_delays(const Job *job) {
    return job->has_delays ? needs_fixed_rows(job) : IRRELEVANT;
}

static const char *needs_one_slot(const Job *job) {
    if (job->is_serial || job->by_column || job->is_uncut) return IRRELEVANT;
    return job->has_delays ? "it has dendritic delays" : NULL;
}

// Summing first saves atomics on device memory when a spike reaches most targets.
static double by_target_cost(const Job *job) {
    return job->is_dense && !job->feeds_pre && job->elements >= 256 ? 0 : 2;
}

// Few synapses stay in the first cache anyway, and short rows or columns cost more to log than to
// run.
static double deferred_cost(const Job *job) {
    return job->elements >= 8192 && job->row_length >= 16 ? 0 : 2;
}

static double team_cost(const Job *job, double team, double teams_each) {
    const double waves = ceil(job->batches * team * teams_each / GPU_THREADS);
    return waves * (ceil(job->elements / (team * teams_each)) + log2(team) / 4);
}

// A team that also sums over the batch keeps one element a thread.
static const char *needs_team_of(const Job *job, double threads) {
    return job->reduces_batch && job->elements > threads ? IRRELEVANT : needs_parallel(job);
}

static const char *needs_sub_warp(const Job *job) {
    return needs_team_of(job, 8);
}

static const char *needs_warp(const Job *job) {
    return needs_team_of(job, 32);
}

static const char *needs_block(const Job *job) {
    return needs_team_of(job, 256);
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

static double whole_block_cost(const Job *job) {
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

// Few instances leave most of the device idle if each must keep to one block.
static double in_block_cost(const Job *job) {
    const double spread = ceil(job->elements * job->batches / GPU_THREADS);
    return job->team > 0 || team_cost(job, 256, 1) <= 2 * spread + PHASE_COST ? 0 : 2;
}

static const char *needs_no_host(const Job *job) {
    return job->waits_for_host ? "`after_step` has code for the host" : NULL;
}

// A resident grid is small enough to wait for cheaply; a graph's launches can fill the device.
static double persistent_cost(const Job *job) {
    return job->elements * job->batches <= 30000 ? 0.5 : 2;
}

static const char *needs_window(const Job *job) {
    return job->window > 1
               ? NULL
               : "it takes an axonal delay on every synapse group, no learning and no `after_step`";
}

// The rings must stay in the cache.
static double window_cost(const Job *job) {
    return job->elements * job->batches <= 250000 ? 0 : 2;
}

static const Strategy strategies[STRATEGY_COUNT] = {
    {LANES_BATCH, DECIDE_LANES, "batch", "the lanes run on from one batch instance into the next",
     CPU, needs_clear_way, .cost = least},
    {LANES_VECTOR, DECIDE_LANES, "vector", "an element in each SIMD lane", CPU, needs_parallel,
     .cost = vector_cost},
    {LANES_ONE, DECIDE_LANES, "one", "one element at a time", CPU, NULL, .cost = some},

    {TARGETS_NARROW, DECIDE_TARGETS, "narrow", "16-bit targets within a block", CPU,
     needs_few_inputs, .cost = narrow_cost},
    {TARGETS_WIDE, DECIDE_TARGETS, "wide", "32-bit targets", CPU, NULL, .cost = some},

    {BITMASK_AS_BITS, DECIDE_BITMASK, "bits", "a bit for each pair", CPU | GPU, needs_snippet,
     .cost = bits_cost},
    {BITMASK_AS_ROWS, DECIDE_BITMASK, "rows", "sparse rows without repeats", CPU | GPU, NULL,
     .cost = some},
    {STORAGE_JOINED, DECIDE_STORAGE, "joined", "like groups from one population share their rows",
     CPU, needs_fixed_rows, .cost = least},
    {STORAGE_APART, DECIDE_STORAGE, "apart", "rows of its own", CPU, NULL, .cost = some},

    {DELIVER_WHEN_DUE, DECIDE_DELIVERY, "when_due",
     "rows are sorted by delay, and each part is delivered in its own step", CPU,
     needs_fixed_delays, .cost = least},
    {DELIVER_ON_ARRIVAL, DECIDE_DELIVERY, "on_arrival",
     "a whole row or column as its spike arrives", CPU, NULL, .cost = some},
    {DELIVER_BY_SOURCE, DECIDE_DELIVERY, "by_source", "a team of threads for each spike", GPU, NULL,
     .cost = some},
    {DELIVER_BY_TARGET, DECIDE_DELIVERY, "by_target",
     "input is summed in registers or shared memory", GPU, needs_one_slot, .cost = by_target_cost},

    {DIAGONALS_IN_RUNS, DECIDE_DIAGONALS, "runs",
     "the lanes keep to one offset, and go along its channels", CPU, needs_clear_way,
     .cost = least},
    {DIAGONALS_FLAT, DECIDE_DIAGONALS, "flat", "each lane works out a diagonal of its own", CPU,
     NULL, .cost = some},

    {DYNAMICS_DEFERRED, DECIDE_DYNAMICS, "deferred",
     "a few synapses at a time catch up on many steps, in the cache", CPU, needs_clear_way,
     .cost = deferred_cost},
    {DYNAMICS_EACH_STEP, DECIDE_DYNAMICS, "each_step", "every step goes over all synapses", CPU,
     NULL, .cost = some},

    {REDUCE_IN_TILES, DECIDE_NEURON_REDUCTION, "tiles",
     "wide sums over fixed tiles, folded in order", CPU, NULL, .cost = least},
    {REDUCE_THREAD, DECIDE_NEURON_REDUCTION, "thread", "one thread for each batch instance", GPU,
     NULL, thread_cost, .team = 1},
    {REDUCE_SUB_WARP, DECIDE_NEURON_REDUCTION, "sub_warp", "8 threads for each batch instance", GPU,
     needs_sub_warp, sub_warp_cost, .team = 8},
    {REDUCE_WARP, DECIDE_NEURON_REDUCTION, "warp", "a warp for each batch instance", GPU,
     needs_warp, warp_cost, .team = 32},
    {REDUCE_BLOCK, DECIDE_NEURON_REDUCTION, "block", "a block for each batch instance", GPU,
     needs_block, whole_block_cost, .team = 256},
    {REDUCE_MULTI_BLOCK, DECIDE_NEURON_REDUCTION, "multi_block",
     "several blocks for each batch instance, then a second stage", GPU, needs_parallel,
     multi_block_cost, .team = 256},

    {BATCH_IN_COLUMNS, DECIDE_BATCH_REDUCTION, "columns",
     "each element sums its own batch instances", CPU | GPU, NULL, .cost = columns_cost},
    {BATCH_SPLIT, DECIDE_BATCH_REDUCTION, "split",
     "several threads share an element's batch, then a second stage", GPU, NULL,
     .cost = split_cost},

    {FUSE_ON_THREAD, DECIDE_FUSION, "thread",
     "a thread takes batch instances through all such passes without waiting", CPU, needs_clear_way,
     .cost = least},
    {FUSE_IN_BLOCK, DECIDE_FUSION, "block",
     "a block takes batch instances through all such passes in one launch", GPU, needs_clear_way,
     .cost = in_block_cost},
    {FUSE_NOTHING, DECIDE_FUSION, "apart", "it waits for all that comes before it", CPU | GPU, NULL,
     .cost = some},

    {LAUNCH_GRAPH, DECIDE_LAUNCH, "graph", "a launch for each phase, replayed from a graph", GPU,
     NULL, .cost = some},
    {LAUNCH_PERSISTENT, DECIDE_LAUNCH, "persistent", "one launch runs many steps", GPU,
     needs_no_host, .cost = persistent_cost},
    {LAUNCH_WINDOW, DECIDE_LAUNCH, "window",
     "one launch runs many steps, and waits only once per shortest delay", GPU, needs_window,
     .cost = window_cost},
};

const char *decision_name(Decision decision) {
    static const char *const names[DECISION_COUNT] = {
        "lanes",    "targets",          "bitmask",         "storage", "delivery", "diagonals",
        "dynamics", "neuron_reduction", "batch_reduction", "fusion",  "launch"};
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

static double price(const Program *program, const Strategy *strategy, const Job *job) {
    EACH (choice, program->options.strategies)
        if (names(*choice, strategy)) return -1;
    return strategy->cost(job);
}

const Strategy *choose_strategy(const Program *program, Decision decision, const Job *job) {
    const Strategy *best = NULL, *blocked = NULL;
    for (const Strategy *strategy = strategies; strategy < strategies + STRATEGY_COUNT;
         strategy++) {
        if (strategy->decision != decision ||
            !(strategy->backends & (1U << program->options.backend)))
            continue;
        const char *obstacle = strategy->obstacle ? strategy->obstacle(job) : NULL;
        if (obstacle && !obstacle[0]) continue;
        const Strategy **rival = obstacle ? &blocked : &best;
        if (!*rival || price(program, strategy, job) < price(program, *rival, job))
            *rival = strategy;
    }
    if (!best || !blocked || price(program, best, job) <= price(program, blocked, job)) return best;
    Strategy *choice = arena_copy(program->arena, best, sizeof *best);
    choice->ruled_out = blocked;
    choice->reason = blocked->obstacle(job);
    return choice;
}
