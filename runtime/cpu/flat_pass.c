// A pass over a flat list of elements. It is cut into tiles whose size depends on its shape alone,
// and partial results are folded in the order of the tiles, so a reduction is the same on any
// number of threads.
#include "engine.h"

#include <string.h>
#include <sys/param.h>

enum { TILE = 8192, TILE_COST = 1 << 20, VECTOR_ELEMENTS = 16 };

// How a pass is cut. An item of work is one tile of a few batch instances.
typedef struct {
    const gennc_pass *pass;
    uint64_t elements, tile, tiles;
    uint32_t batches, instances; // in all, and in an item
    bool has_columns;            // results for each element, along the batch
    bool has_partials;           // results that no item can finish
    gennc_work clock;
} cpu_tiling;

// Little or costly work has smaller tiles, so that threads still get even shares.
static uint64_t tile_size(const gennc_pass *pass, uint64_t elements, uint64_t most) {
    while (most > TILE / 8 && elements * pass->batches < 8 * most)
        most /= 2;
    while (most > CPU_GRAIN && most * pass->cost > TILE_COST)
        most /= 2;
    return most;
}

static cpu_tiling cut(const gennc_sim *sim, const gennc_pass *pass) {
    const uint32_t batches = pass->is_one_list ? 1 : pass->batches;
    cpu_tiling tiling = {pass, gennc_pass_elements(sim, pass) * (pass->batches / batches),
                         .batches = batches};
    bool has_rows = false, has_whole = false;
    for (uint32_t i = 0; i < pass->reduction_count; i++) {
        const gennc_reduction *reduction = &pass->reductions[i];
        tiling.has_columns |= !reduction->over_elements;
        has_rows |= reduction->over_elements;
        has_whole |= reduction->over_elements && reduction->over_batch;
    }
    tiling.tile = tile_size(pass, gennc_pass_elements(sim, pass),
                            tiling.has_columns ? GENNC_COLUMNS_IN_PART : TILE);
    // Columns alone come out the same however they are cut.
    const unsigned cores = ((const cpu_engine *)sim->engine)->cores;
    if (tiling.has_columns && !has_rows)
        tiling.tile = MIN(tiling.tile, roundup(tiling.elements / cores + 1, CPU_GRAIN));
    // Without elements there is still one tile, which gives the identity.
    tiling.tiles = MAX(howmany(tiling.elements, tiling.tile), 1);
    tiling.has_partials = (has_rows && tiling.tiles > 1) || (has_whole && batches > 1);
    const uint64_t fitting = howmany(tiling.tile, tiling.elements + VECTOR_ELEMENTS);
    tiling.instances = tiling.has_columns ? batches : (uint32_t)MIN(fitting, batches);
    return tiling;
}

static uint64_t item_count(const cpu_tiling *tiling) {
    return howmany((uint64_t)tiling->batches, tiling->instances) * tiling->tiles;
}

// Partial results are doubles, uint64_t for unsigned types, and int64_t for the others.
static gennc_arg fold_partials(gennc_type type, gennc_fold fold, const gennc_arg *partials,
                               uint64_t count, uint64_t stride) {
    const bool is_real = type == GENNC_FLOAT || type == GENNC_DOUBLE;
    gennc_arg result = partials[0];
    if (fold == GENNC_SUM && is_real) {
        long double sum = 0;
        for (uint64_t i = 0; i < count; i++)
            sum += partials[i * stride].f;
        return (gennc_arg){.f = (double)sum};
    }
    for (uint64_t i = 1; i < count; i++) {
        const gennc_arg next = partials[i * stride];
        const bool is_greater = is_real                ? next.f > result.f
                                : type == GENNC_UINT64 ? next.u > result.u
                                                       : next.i > result.i;
        if (fold == GENNC_SUM)
            result.u += next.u;
        else if (is_greater == (fold == GENNC_MAX))
            result = next;
    }
    return result;
}

static void store_result(const gennc_sim *sim, int32_t buffer, uint64_t at, gennc_arg result) {
    char *target = ((const cpu_engine *)sim->engine)->buffers[buffer].memory;
    const gennc_type type = sim->model->buffers[buffer].type;
    // An integer's low bytes come first.
    if (type == GENNC_FLOAT)
        ((float *)target)[at] = (float)result.f;
    else
        memcpy(target + at * gennc_type_bytes(type), &result, gennc_type_bytes(type));
}

// [batch][tile][reduction]
static gennc_arg *partials_of(const gennc_sim *sim, const cpu_tiling *tiling, uint32_t batch) {
    return ((const cpu_engine *)sim->engine)->partials +
           batch * tiling->tiles * tiling->pass->reduction_count;
}

// `partials` are those of the instances from `first` to `last`.
static void fold_tiles(const gennc_sim *sim, const cpu_tiling *tiling, const gennc_arg *partials,
                       uint32_t first, uint32_t last) {
    const uint32_t count = tiling->pass->reduction_count;
    for (uint32_t i = 0; i < count; i++) {
        const gennc_reduction *reduction = &tiling->pass->reductions[i];
        if (!reduction->over_elements) continue;
        const uint32_t together = reduction->over_batch ? tiling->batches : 1;
        for (uint32_t batch = first; batch < last; batch += together)
            store_result(sim, reduction->buffer, batch,
                         fold_partials(sim->model->buffers[reduction->buffer].type, reduction->fold,
                                       partials + (batch - first) * tiling->tiles * count + i,
                                       together * tiling->tiles, count));
    }
}

// `partials` are those of the work's first instance.
static bool run_tile(const gennc_sim *sim, const cpu_tiling *tiling, uint64_t tile,
                     gennc_arg *partials, gennc_work *work) {
    const uint32_t count = tiling->pass->reduction_count;
    work->begin = tile * tiling->tile;
    work->end = MIN(work->begin + tiling->tile, tiling->elements);
    work->partials = tiling->has_partials ? partials + tile * count : NULL;
    work->partial_stride = tiling->tiles * count;
    return cpu_call_pass(sim, tiling->pass->call, work);
}

static void run_items(const cpu_share *share, void *context) {
    const cpu_tiling *tiling = context;
    gennc_work work = tiling->clock;
    if (tiling->has_columns) {
        const size_t totals = (size_t)tiling->pass->reduction_count * 2 * GENNC_COLUMNS_IN_PART;
        work.totals = cpu_scratch_for(share, totals * sizeof *work.totals);
        if (!work.totals) return;
    }
    const uint64_t items = item_count(tiling), end = cpu_share_end(share, items);
    for (uint64_t item = cpu_share_begin(share, items); item < end; item++) {
        work.batch = (uint32_t)(item / tiling->tiles) * tiling->instances;
        work.batch_end = work.batch + MIN(tiling->instances, tiling->batches - work.batch);
        gennc_arg *partials =
            tiling->has_partials ? partials_of(share->sim, tiling, work.batch) : NULL;
        if (!run_tile(share->sim, tiling, item % tiling->tiles, partials, &work)) return;
    }
}

gennc_status cpu_prepare_flat_passes(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    size_t most = 0;
    for (uint32_t group = 0; group < model->update_group_count; group++) {
        for (uint32_t i = 0; i < model->update_groups[group].pass_count; i++) {
            const gennc_pass *pass = &model->update_groups[group].passes[i];
            if (pass->kind != GENNC_PASS_FLAT) continue;
            const cpu_tiling tiling = cut(sim, pass);
            if (tiling.has_partials)
                most = MAX(most, tiling.batches * tiling.tiles * pass->reduction_count);
        }
    }
    CPU_NEW(sim, ((cpu_engine *)sim->engine)->partials, most, "reductions");
    return GENNC_OK;
}

double cpu_flat_pass_cycles(const gennc_sim *sim, const gennc_pass *pass) {
    // However few its elements, an instance of its own takes a vector and a fold.
    const uint64_t each =
        gennc_pass_elements(sim, pass) + (pass->is_one_list ? 0 : 2 * VECTOR_ELEMENTS);
    return (double)each * pass->batches * (pass->cost + 2) / CPU_OPERATIONS_PER_CYCLE;
}

gennc_status cpu_flat_pass(gennc_sim *sim, const gennc_pass *pass, gennc_work clock) {
    cpu_tiling tiling = cut(sim, pass);
    tiling.clock = clock;
    const unsigned threads = sim->model->calls[pass->call].serial
                                 ? 1
                                 : cpu_threads_for(sim->engine, cpu_flat_pass_cycles(sim, pass));
    GENNC_TRY(cpu_parallel(sim, (unsigned)MIN(threads, item_count(&tiling)), run_items, &tiling));
    if (tiling.has_partials)
        fold_tiles(sim, &tiling, partials_of(sim, &tiling, 0), 0, tiling.batches);
    return GENNC_OK;
}

static bool run_as_one_list(const gennc_sim *sim, const gennc_pass *pass, gennc_work *work) {
    const uint32_t first = work->batch, last = work->batch_end;
    work->begin = first * pass->elements;
    work->end = last * pass->elements;
    work->batch_end = first + 1;
    const bool is_sound = cpu_call_pass(sim, pass->call, work);
    work->batch_end = last;
    return is_sound;
}

bool cpu_flat_instances(const cpu_share *share, const gennc_pass *pass, gennc_work *work) {
    const gennc_sim *sim = share->sim;
    if (pass->is_one_list) return run_as_one_list(sim, pass, work);
    work->begin = 0;
    work->end = gennc_pass_elements(sim, pass);
    work->partials = NULL;
    if (pass->reduction_count == 0 || work->end <= tile_size(pass, work->end, TILE))
        return cpu_call_pass(sim, pass->call, work);

    const cpu_tiling tiling = cut(sim, pass);
    const size_t count = (work->batch_end - work->batch) * tiling.tiles * pass->reduction_count;
    gennc_arg *partials = cpu_scratch_for(share, count * sizeof *partials);
    for (uint64_t tile = 0; tile < tiling.tiles; tile++)
        if (!partials || !run_tile(sim, &tiling, tile, partials, work)) return false;
    fold_tiles(sim, &tiling, partials, work->batch, work->batch_end);
    return true;
}
