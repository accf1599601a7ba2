// A pass over a flat list of elements. It is cut into tiles whose size depends on its shape alone,
// and partial results are folded in the order of the tiles, so a reduction is the same on any
// number of threads.
#include "engine.h"

#include <float.h>
#include <string.h>

// No more than BATCH_RUN values are added one after another in a double before a wider sum takes
// over.
enum {
    TILE = 4096,
    COLUMN_TILE = 2048,
    TILE_COST = 1 << 20,
    BATCH_RUN = 256,
    VECTOR_ELEMENTS = 16
};

// How a pass is cut. An item of work is one tile of a few batch instances.
typedef struct {
    const gennc_pass *pass;
    uint64_t elements, tile, tiles;
    uint32_t instances, runs; // instances in an item, and runs of BATCH_RUN among them
    uint32_t column_reductions;
    gennc_work clock;
} cpu_tiling;

static uint64_t divide_up(uint64_t count, uint64_t size) {
    return (count + size - 1) / size;
}

static cpu_tiling cut(const gennc_sim *sim, const gennc_pass *pass) {
    cpu_tiling tiling = {.pass = pass, .elements = gennc_pass_elements(sim, pass)};
    for (uint32_t i = 0; i < pass->reduction_count; i++)
        tiling.column_reductions += !pass->reductions[i].over_elements;
    tiling.tile = tiling.column_reductions > 0 ? COLUMN_TILE : TILE;
    while (tiling.tile > CPU_GRAIN && tiling.tile * pass->cost > TILE_COST)
        tiling.tile /= 2;
    // Kernels fold whole vectors into the columns of a tile.
    if (tiling.elements < tiling.tile)
        tiling.tile = (tiling.elements / VECTOR_ELEMENTS + 1) * VECTOR_ELEMENTS;
    // Without elements there is still one tile, which gives the identity.
    tiling.tiles = tiling.elements > 0 ? divide_up(tiling.elements, tiling.tile) : 1;
    const uint64_t fitting = tiling.column_reductions > 0
                                 ? pass->batches
                                 : divide_up(TILE, tiling.tile + VECTOR_ELEMENTS);
    tiling.instances = fitting < pass->batches ? (uint32_t)fitting : pass->batches;
    tiling.runs = (uint32_t)divide_up(tiling.instances, BATCH_RUN);
    return tiling;
}

static uint64_t item_count(const cpu_tiling *tiling) {
    return divide_up(tiling->pass->batches, tiling->instances) * tiling->tiles;
}

static bool is_real(gennc_type type) {
    return type == GENNC_FLOAT || type == GENNC_DOUBLE;
}

// Partial results are doubles, uint64_t for that type, and int64_t for all other integers.
static gennc_arg identity(gennc_type type, gennc_fold fold) {
    if (fold == GENNC_SUM) return (gennc_arg){0};
    const bool is_max = fold == GENNC_MAX;
    if (is_real(type))
        return (gennc_arg){.f = (is_max ? -1 : 1) * (type == GENNC_FLOAT ? FLT_MAX : DBL_MAX)};
    if (type == GENNC_UINT64) return (gennc_arg){.u = is_max ? 0 : UINT64_MAX};
    return (gennc_arg){.i = is_max ? INT64_MIN : INT64_MAX};
}

static gennc_arg fold_partials(gennc_type type, gennc_fold fold, const gennc_arg *partials,
                               uint64_t count, uint64_t stride) {
    gennc_arg result = partials[0];
    if (fold == GENNC_SUM && is_real(type)) {
        long double sum = 0;
        for (uint64_t i = 0; i < count; i++)
            sum += partials[i * stride].f;
        return (gennc_arg){.f = (double)sum};
    }
    for (uint64_t i = 1; i < count; i++) {
        const gennc_arg next = partials[i * stride];
        const bool is_greater = is_real(type)          ? next.f > result.f
                                : type == GENNC_UINT64 ? next.u > result.u
                                                       : next.i > result.i;
        if (fold == GENNC_SUM)
            result.u += next.u;
        else if (is_greater == (fold == GENNC_MAX))
            result = next;
    }
    return result;
}

#define NARROW(Type, field)                                                                        \
    for (uint64_t i = 0; i < count; i++)                                                           \
    ((Type *)target)[first + i] = (Type)results[i].field

static void store_results(const gennc_sim *sim, int32_t buffer, uint64_t first,
                          const gennc_arg *results, uint64_t count) {
    void *target = ((const cpu_engine *)sim->engine)->buffers[buffer].memory;
    const gennc_type type = sim->model->buffers[buffer].type;
    switch (type == GENNC_FLOAT ? 0 : gennc_type_bytes(type)) {
    case 0: NARROW(float, f); break;
    case 1: NARROW(uint8_t, u); break;
    case 2: NARROW(uint16_t, u); break;
    case 4: NARROW(uint32_t, u); break;
    default: memcpy((gennc_arg *)target + first, results, count * sizeof *results);
    }
}

// [batch][tile]
static gennc_arg *tile_partials(const cpu_engine *engine, const cpu_tiling *tiling,
                                uint32_t reduction) {
    return engine->partials + (size_t)reduction * tiling->pass->batches * tiling->tiles;
}

// [run][element of the tile]
static gennc_arg *column_partials(gennc_arg *scratch, const cpu_tiling *tiling,
                                  uint32_t reduction) {
    return scratch + (size_t)reduction * tiling->runs * tiling->tile;
}

// Whether one item holds all that goes into each of the reduction's results.
static bool ends_within_item(const cpu_tiling *tiling, const gennc_reduction *reduction) {
    return !reduction->over_elements || (!reduction->over_batch && tiling->tiles == 1);
}

static void finish_item(const cpu_share *share, const cpu_tiling *tiling, gennc_arg *scratch,
                        const gennc_work *work, uint32_t first_batch) {
    for (uint32_t i = 0; i < tiling->pass->reduction_count; i++) {
        const gennc_reduction *reduction = &tiling->pass->reductions[i];
        if (!ends_within_item(tiling, reduction)) continue;
        if (reduction->over_elements) {
            store_results(share->sim, reduction->buffer, first_batch,
                          tile_partials(share->engine, tiling, i) + first_batch,
                          work->batch_end - first_batch);
            continue;
        }
        const gennc_type type = share->sim->model->buffers[reduction->buffer].type;
        gennc_arg *columns = column_partials(scratch, tiling, i);
        for (uint64_t element = 0; tiling->runs > 1 && element < work->end - work->begin; element++)
            columns[element] =
                fold_partials(type, reduction->fold, columns + element, tiling->runs, tiling->tile);
        store_results(share->sim, reduction->buffer, work->begin, columns, work->end - work->begin);
    }
}

static void aim_partials(const cpu_share *share, const cpu_tiling *tiling, gennc_arg *scratch,
                         uint64_t tile, uint32_t run, gennc_work *work) {
    for (uint32_t i = 0; i < tiling->pass->reduction_count; i++) {
        const gennc_reduction *reduction = &tiling->pass->reductions[i];
        if (reduction->over_elements) {
            work->partials[i] = tile_partials(share->engine, tiling, i) + tile;
            continue;
        }
        const gennc_arg start =
            identity(share->sim->model->buffers[reduction->buffer].type, reduction->fold);
        gennc_arg *columns = work->partials[i] =
            column_partials(scratch, tiling, i) + run * tiling->tile;
        for (uint64_t element = 0; element < tiling->tile; element++)
            columns[element] = start;
    }
}

static void run_items(const cpu_share *share, void *context) {
    const cpu_tiling *tiling = context;
    gennc_work work = tiling->clock;
    const gennc_pass *pass = tiling->pass;
    const size_t columns = tiling->column_reductions > 0
                               ? (size_t)pass->reduction_count * tiling->runs * tiling->tile
                               : 0;
    gennc_arg *scratch =
        cpu_scratch_for(share, (columns + pass->reduction_count) * sizeof *scratch);
    if (!scratch) return;
    work.partials = (void **)(scratch + columns);
    work.partial_stride = tiling->tiles;

    const uint64_t items = item_count(tiling);
    for (uint64_t item = cpu_share_begin(share, items); item < cpu_share_end(share, items);
         item++) {
        const uint32_t first = (uint32_t)(item / tiling->tiles) * tiling->instances;
        const uint32_t last =
            pass->batches - first < tiling->instances ? pass->batches : first + tiling->instances;
        const uint64_t tile = item % tiling->tiles;
        work.begin = tile * tiling->tile;
        work.end = tiling->elements - work.begin < tiling->tile ? tiling->elements
                                                                : work.begin + tiling->tile;
        for (work.batch = first; work.batch < last; work.batch = work.batch_end) {
            work.batch_end = last - work.batch < BATCH_RUN ? last : work.batch + BATCH_RUN;
            aim_partials(share, tiling, scratch, tile, (work.batch - first) / BATCH_RUN, &work);
            if (!cpu_call_step(share->sim, pass->call, 0, &work)) return;
        }
        finish_item(share, tiling, scratch, &work, first);
    }
}

static void fold_tiles(const gennc_sim *sim, const cpu_tiling *tiling) {
    const gennc_pass *pass = tiling->pass;
    for (uint32_t i = 0; i < pass->reduction_count; i++) {
        const gennc_reduction *reduction = &pass->reductions[i];
        if (ends_within_item(tiling, reduction)) continue;
        const gennc_type type = sim->model->buffers[reduction->buffer].type;
        const uint64_t results = reduction->over_batch ? 1 : pass->batches;
        const uint64_t each = pass->batches / results * tiling->tiles;
        for (uint64_t at = 0; at < results; at++) {
            const gennc_arg result = fold_partials(
                type, reduction->fold, tile_partials(sim->engine, tiling, i) + at * each, each, 1);
            store_results(sim, reduction->buffer, at, &result, 1);
        }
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
            const size_t count = (size_t)pass->reduction_count * pass->batches * tiling.tiles;
            if (pass->reduction_count > tiling.column_reductions && count > most) most = count;
        }
    }
    CPU_NEW(sim, ((cpu_engine *)sim->engine)->partials, most, "reductions");
    return GENNC_OK;
}

static unsigned shares_for(const gennc_sim *sim, const cpu_tiling *tiling) {
    const gennc_pass *pass = tiling->pass;
    // However few its elements, an instance takes a vector and a fold.
    const double elements = (double)(tiling->elements + VECTOR_ELEMENTS) * pass->batches;
    const unsigned shares =
        sim->model->calls[pass->call].serial
            ? 1
            : cpu_threads_for(sim->engine, elements * (pass->cost + 2) / CPU_OPERATIONS_PER_CYCLE);
    return shares < item_count(tiling) ? shares : (unsigned)item_count(tiling);
}

gennc_status cpu_flat_pass(gennc_sim *sim, const gennc_pass *pass, gennc_work clock) {
    cpu_tiling tiling = cut(sim, pass);
    tiling.clock = clock;
    GENNC_TRY(cpu_parallel(sim, shares_for(sim, &tiling), run_items, &tiling));
    fold_tiles(sim, &tiling);
    return GENNC_OK;
}
