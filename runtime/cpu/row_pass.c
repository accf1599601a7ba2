// A pass along a group's rows. The compiler has cut it into parts, each with partial results of its
// own, so that it does not matter which thread takes which.
#include "territory.h"

#include <sys/param.h>

enum { MOST_ROWS = 256, SYNAPSES_IN_ITEM = 4096 };

// An item of work is one part of a few batch instances.
typedef struct {
    const gennc_pass *pass;
    cpu_route rows;
    gennc_work clock;
    uint32_t instances;
    uint64_t items;
} cpu_walk;

static gennc_stretch whole_row(const cpu_walk *walk, const uint64_t *start, uint32_t pre) {
    const cpu_route *rows = &walk->rows;
    switch (rows->storage) {
    case GENNC_ROWS_PADDED:
        return (gennc_stretch){(uint64_t)pre * rows->stride, rows->lengths[pre], pre};
    case GENNC_ROWS_DIAGONAL: return (gennc_stretch){0, rows->stride, pre};
    default: return (gennc_stretch){start[pre], (uint32_t)(start[pre + 1] - start[pre]), pre};
    }
}

static bool walk_rows(const cpu_share *share, const cpu_walk *walk, uint32_t first, uint32_t last,
                      gennc_work work) {
    const uint64_t *start = share->engine->groups[walk->rows.group].rows.start;
    gennc_stretch stretches[MOST_ROWS];
    for (uint32_t pre = first; pre < last && walk->rows.storage > GENNC_ROWS_BITS; pre++)
        stretches[pre - first] = whole_row(walk, start, pre);
    work.begin = first;
    work.end = last;
    work.stretches = stretches;
    work.stretch_count = last - first;
    if (walk->rows.storage == GENNC_ROWS_MADE) {
        cpu_links links;
        if (!cpu_borrow_rows(share, walk->rows.group, first, last, &links)) return false;
        links = cpu_links_from(links, -(ptrdiff_t)start[first]);
        work.targets = links.other;
        work.entries = links.entry;
    }
    for (; work.batch < work.batch_end; work.batch++)
        if (!cpu_call_pass(share->sim, walk->pass->call, &work)) return false;
    return true;
}

static bool walk_part(const cpu_share *share, const cpu_walk *walk, uint32_t part,
                      gennc_work work) {
    const gennc_pass *pass = walk->pass;
    const cpu_route *rows = &walk->rows;
    const uint32_t at_once = rows->storage == GENNC_ROWS_MADE ? CPU_CHUNK_ROWS : MOST_ROWS;
    cpu_aim_at_part(&work, rows, part);
    cpu_reach targets = cpu_own_targets(share->sim, rows->group);
    if (pass->cuts_columns)
        targets = (cpu_reach){MAX(targets.begin, part * GENNC_COLUMNS_IN_PART),
                              MIN(targets.end, (part + 1) * GENNC_COLUMNS_IN_PART)};
    if (targets.begin >= targets.end) return true;
    work.first_post = targets.begin;
    work.post_count = cpu_width(targets);
    const cpu_share own = {.index = pass->cuts_columns ? 0 : part,
                           .count = pass->cuts_columns ? 1 : pass->parts};
    const uint32_t end = (uint32_t)cpu_share_end(&own, rows->row_count);
    for (uint32_t first = (uint32_t)cpu_share_begin(&own, rows->row_count); first < end;
         first += at_once)
        if (!walk_rows(share, walk, first, MIN(first + at_once, end), work)) return false;
    return true;
}

static void run_items(const cpu_share *share, void *context) {
    const cpu_walk *walk = context;
    const gennc_pass *pass = walk->pass;
    for (uint64_t item = cpu_share_begin(share, walk->items);
         item < cpu_share_end(share, walk->items); item++) {
        gennc_work work = walk->clock;
        work.batch = (uint32_t)(item / pass->parts) * walk->instances;
        work.batch_end = MIN(work.batch + walk->instances, pass->batches);
        if (!walk_part(share, walk, (uint32_t)(item % pass->parts), work)) return;
    }
}

// However short, a row takes a vector and a fold.
static uint64_t synapses_worth(const gennc_sim *sim, const gennc_pass *pass) {
    const uint32_t group = (uint32_t)pass->group;
    return gennc_likely_synapses(sim, group) + 16 * (uint64_t)cpu_row_count(sim, group);
}

double cpu_row_pass_cycles(const gennc_sim *sim, const gennc_pass *pass) {
    return (double)synapses_worth(sim, pass) * pass->batches * (pass->cost + 2) /
           CPU_OPERATIONS_PER_CYCLE;
}

gennc_status cpu_row_pass(gennc_sim *sim, const gennc_pass *pass, gennc_work clock) {
    cpu_walk walk = {pass, cpu_rows_of(sim, (uint32_t)pass->group), .clock = clock};
    walk.instances = pass->holds_batch
                         ? pass->batches
                         : (uint32_t)(SYNAPSES_IN_ITEM / synapses_worth(sim, pass)) + 1;
    walk.items = (uint64_t)pass->parts * ((pass->batches - 1) / walk.instances + 1);
    const unsigned threads = sim->model->calls[pass->call].serial
                                 ? 1
                                 : cpu_threads_for(sim->engine, cpu_row_pass_cycles(sim, pass));
    return cpu_parallel(sim, (unsigned)MIN(threads, walk.items), run_items, &walk);
}

bool cpu_row_instances(const cpu_share *share, const gennc_pass *pass, const gennc_work *work) {
    const cpu_walk walk = {pass, .rows = cpu_rows_of(share->sim, (uint32_t)pass->group)};
    for (uint32_t part = 0; part < pass->parts; part++)
        if (!walk_part(share, &walk, part, *work)) return false;
    return true;
}
