// The compiler's choices, as tables: each strategy says when it applies and what it would cost.
#ifndef GENNC_IR_STRATEGY_H
#define GENNC_IR_STRATEGY_H

#include "ir/compile.h"

typedef enum {
    DECIDE_LANES,
    DECIDE_TARGETS,
    DECIDE_BITMASK,
    DECIDE_STORAGE,
    DECIDE_DELIVERY,
    DECIDE_DIAGONALS,
    DECIDE_DYNAMICS,
    DECIDE_NEURON_REDUCTION,
    DECIDE_BATCH_REDUCTION,
    DECIDE_FUSION,
    DECIDE_LAUNCH,
    DECISION_COUNT,
} Decision;

typedef enum {
    LANES_BATCH,
    LANES_VECTOR,
    LANES_ONE,
    TARGETS_NARROW,
    TARGETS_WIDE,
    BITMASK_AS_BITS,
    BITMASK_AS_ROWS,
    STORAGE_JOINED,
    STORAGE_APART,
    DELIVER_WHEN_DUE,
    DELIVER_ON_ARRIVAL,
    DELIVER_BY_SOURCE,
    DELIVER_BY_TARGET,
    DIAGONALS_IN_RUNS,
    DIAGONALS_FLAT,
    DYNAMICS_DEFERRED,
    DYNAMICS_EACH_STEP,
    REDUCE_IN_TILES,
    REDUCE_THREAD,
    REDUCE_SUB_WARP,
    REDUCE_WARP,
    REDUCE_BLOCK,
    REDUCE_MULTI_BLOCK,
    BATCH_IN_COLUMNS,
    BATCH_SPLIT,
    FUSE_ON_THREAD,
    FUSE_IN_BLOCK,
    FUSE_NOTHING,
    LAUNCH_GRAPH,
    LAUNCH_PERSISTENT,
    LAUNCH_WINDOW,
    STRATEGY_COUNT,
} StrategyId;

// What is to be done. Each decision looks at some of it.
typedef struct {
    double elements, batches;
    double row_length;
    unsigned cost;     // of the code for one element
    unsigned inputs;   // accumulators in the model
    unsigned window;   // steps for which spikes could be delivered together
    bool is_serial;    // its elements must go one after another
    bool is_scattered; // its results go to places that lanes cannot reach together
    bool is_dense, by_column, feeds_pre;
    bool is_listed; // its synapses are given one by one
    bool is_uncut;  // its rows are unsorted, or not stored
    bool waits_for_host;
    bool has_delays; // dendritic ones
    bool has_fixed_delays;
    bool reduces_batch;
    unsigned team; // GPU threads that reduce one instance; 0 without a reduction
    // What in its code stands in the way of the transformation at issue; NULL if nothing does.
    const char *obstacle;
} Job;

typedef struct Strategy {
    StrategyId id;
    Decision decision;
    const char *name, *summary;
    unsigned backends;
    const char *(*obstacle)(const Job *job); // NULL if it always applies
    double (*cost)(const Job *job);          // comparable within one decision
    unsigned team;                           // GPU threads that share a batch instance
    // Once chosen: a better or forced one that did not apply, and why.
    const struct Strategy *ruled_out;
    const char *reason;
} Strategy;

// An obstacle that is not worth a word, since the strategy is for another kind of job.
#define IRRELEVANT ""

// The one that the options force, where it applies; otherwise the cheapest. NULL if this back end
// does not face the decision.
const Strategy *choose_strategy(const Program *program, Decision decision, const Job *job);
bool strategy_is(const Strategy *strategy, StrategyId id);
const char *decision_name(Decision decision);

#endif
