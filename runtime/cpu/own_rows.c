// A rank's parts of rows. Rows are sorted by target, so each part lies together in its row.
#include "territory.h"

#include <stdlib.h>
#include <string.h>

#define CYCLES_PER_SYNAPSE 10.0

uint64_t cpu_stored_elements(const gennc_sim *sim, uint32_t index) {
    const gennc_buffer *buffer = &sim->model->buffers[index];
    if (!cpu_is_divided(sim, index)) return sim->buffers[index].elements;
    const uint32_t group = (uint32_t)buffer->owner, rows = cpu_row_count(sim, group);
    return buffer->extent == GENNC_PER_SYNAPSE
               ? ((const cpu_engine *)sim->engine)->groups[group].rows.start[rows]
               : (uint64_t)rows * howmany(cpu_width(cpu_own_targets(sim, group)), 32);
}

static uint32_t count_below(const uint32_t *sorted, uint64_t count, uint32_t limit) {
    uint64_t below = 0;
    while (below < count) {
        const uint64_t middle = below + (count - below) / 2;
        if (sorted[middle] < limit)
            below = middle + 1;
        else
            count = middle;
    }
    return (uint32_t)below;
}

// How many synapses of each row each rank has.
typedef struct {
    uint32_t group;
    uint32_t *lengths; // [row][rank]
} cpu_tally;

static gennc_status make_row_tables(gennc_sim *sim, uint32_t index) {
    cpu_group *group = &((cpu_engine *)sim->engine)->groups[index];
    const size_t rows = cpu_row_count(sim, index);
    if (group->whole_start) return GENNC_OK;
    CPU_NEW(sim, group->whole_start, rows + 1, sim->model->synapses[index].name);
    CPU_NEW(sim, group->skipped, rows, sim->model->synapses[index].name);
    return GENNC_OK;
}

gennc_status cpu_note_whole_rows(gennc_sim *sim, uint32_t index, const uint64_t *start) {
    cpu_group *group = &((cpu_engine *)sim->engine)->groups[index];
    GENNC_TRY(make_row_tables(sim, index));
    memcpy(group->whole_start, start, ((size_t)cpu_row_count(sim, index) + 1) * sizeof *start);
    group->is_unsurveyed = true;
    return GENNC_OK;
}

static gennc_status begin_tally(gennc_sim *sim, cpu_tally *tally) {
    const size_t ranks = ((const cpu_engine *)sim->engine)->peers->count;
    GENNC_TRY(make_row_tables(sim, tally->group));
    CPU_NEW(sim, tally->lengths, cpu_row_count(sim, tally->group) * ranks,
            sim->model->synapses[tally->group].name);
    return GENNC_OK;
}

// Ranks have filled in different entries.
static gennc_status end_tally(gennc_sim *sim, const cpu_tally *tally) {
    const cpu_engine *engine = sim->engine;
    const cpu_group *group = &engine->groups[tally->group];
    const uint32_t rows = cpu_row_count(sim, tally->group), ranks = engine->peers->count;
    GENNC_TRY(cpu_merge(sim, tally->lengths, (size_t)rows * ranks * sizeof *tally->lengths));
    const uint32_t *length = tally->lengths;
    uint64_t whole = 0;
    for (uint32_t row = 0; row < rows; group->whole_start[++row] = whole) {
        for (uint32_t rank = 0; rank < ranks; rank++, whole += *length++) {
            if (rank != engine->peers->rank) continue;
            group->skipped[row] = (uint32_t)(whole - group->whole_start[row]);
            group->rows.start[row + 1] = group->rows.start[row] + *length;
        }
    }
    return GENNC_OK;
}

static void tally_row(const gennc_sim *sim, const cpu_tally *tally, uint32_t row,
                      const uint32_t *post, uint64_t length) {
    const gennc_model *model = sim->model;
    const uint32_t ranks = ((const cpu_engine *)sim->engine)->peers->count;
    const uint32_t targets = model->populations[model->synapses[tally->group].target].size;
    for (uint32_t rank = 0; rank < ranks; rank++) {
        const uint32_t own = count_below(post, length, cpu_territory_of(targets, rank, ranks).end);
        tally->lengths[(size_t)row * ranks + rank] = own;
        post += own;
        length -= own;
    }
}

// The caller frees `links->other`.
static bool make_whole_rows(const gennc_sim *sim, uint32_t group, uint32_t first, uint32_t last,
                            cpu_links *links) {
    const uint64_t *start = ((const cpu_engine *)sim->engine)->groups[group].whole_start;
    const uint64_t count = start[last] - start[first];
    const bool has_kernel = sim->model->synapses[group].kernel_rank > 0;
    uint32_t *memory = malloc((1 + has_kernel) * count * sizeof *memory + 1);
    *links = (cpu_links){memory, memory && has_kernel ? memory + count : NULL};
    if (!memory) cpu_note_failure(sim->engine, (gennc_fault){0}, 0);
    return memory && cpu_make_lines(sim, group, start, first, last, *links);
}

static void survey_share(const cpu_share *share, void *context) {
    const cpu_tally *tally = context;
    const uint64_t *start = share->engine->groups[tally->group].whole_start;
    const cpu_reach rows = cpu_territory(share->sim, cpu_row_count(share->sim, tally->group));
    bool is_sound = true;
    for (uint64_t chunk = rows.begin + share->index * CPU_CHUNK_ROWS; chunk < rows.end && is_sound;
         chunk += (uint64_t)share->count * CPU_CHUNK_ROWS) {
        const uint32_t first = (uint32_t)chunk, last = cpu_chunk_end(first, rows.end);
        cpu_links links;
        is_sound = make_whole_rows(share->sim, tally->group, first, last, &links);
        for (uint32_t row = first; row < last && is_sound; row++)
            tally_row(share->sim, tally, row, links.other + (start[row] - start[first]),
                      start[row + 1] - start[row]);
        free(links.other);
    }
}

gennc_status cpu_survey_rows(gennc_sim *sim, uint32_t group) {
    const cpu_engine *engine = sim->engine;
    if (!engine->groups[group].is_unsurveyed) return GENNC_OK;
    cpu_tally tally = {.group = group};
    GENNC_TRY(begin_tally(sim, &tally));
    engine->groups[group].is_unsurveyed = false;
    const uint64_t synapses = engine->groups[group].whole_start[cpu_row_count(sim, group)];
    const unsigned threads = cpu_threads_for(engine, (double)synapses * CYCLES_PER_SYNAPSE);
    gennc_status status = cpu_parallel(sim, threads, survey_share, &tally);
    if (!status) status = end_tally(sim, &tally);
    cpu_free(tally.lengths);
    return status;
}

gennc_status cpu_place_own_rows(gennc_sim *sim, uint32_t group) {
    const cpu_engine *engine = sim->engine;
    const uint64_t *start = engine->groups[group].rows.start;
    cpu_tally tally = {.group = group};
    GENNC_TRY(begin_tally(sim, &tally));
    for (size_t row = 0; row < cpu_row_count(sim, group); row++)
        tally.lengths[row * engine->peers->count + engine->peers->rank] =
            (uint32_t)(start[row + 1] - start[row]);
    const gennc_status status = end_tally(sim, &tally);
    cpu_free(tally.lengths);
    return status;
}

void cpu_find_own_part(const gennc_sim *sim, uint32_t index, uint32_t row, const uint32_t *post) {
    cpu_group *group = &((cpu_engine *)sim->engine)->groups[index];
    const cpu_reach targets = cpu_own_targets(sim, index);
    const uint32_t end =
        count_below(post, group->whole_start[row + 1] - group->whole_start[row], targets.end);
    group->skipped[row] = count_below(post, end, targets.begin);
    group->rows.start[row + 1] = group->rows.start[row] + end - group->skipped[row];
    group->is_unsurveyed = row + 1 < cpu_row_count(sim, index);
}

void cpu_copy_own_parts(const cpu_group *group, uint32_t first, uint32_t last, cpu_links whole,
                        cpu_links own) {
    const uint64_t *start = group->rows.start;
    for (uint32_t row = first; row < last; row++) {
        const uint64_t from = cpu_whole_place(group, row) - group->whole_start[first],
                       to = start[row] - start[first];
        const size_t bytes = (start[row + 1] - start[row]) * sizeof(uint32_t);
        memcpy(own.other + to, whole.other + from, bytes);
        if (whole.entry && own.entry) memcpy(own.entry + to, whole.entry + from, bytes);
    }
}

gennc_status cpu_take_own_edges(gennc_sim *sim, uint32_t index) {
    const gennc_rows edges = sim->synapses[index].edges;
    const uint32_t rows = cpu_row_count(sim, index);
    cpu_group *group = &((cpu_engine *)sim->engine)->groups[index];
    CPU_NEW(sim, group->rows.start, (size_t)rows + 1, "edges");
    GENNC_TRY(cpu_note_whole_rows(sim, index, edges.start));
    for (uint32_t row = 0; row < rows; row++)
        cpu_find_own_part(sim, index, row, edges.post + edges.start[row]);
    CPU_NEW(sim, group->rows.post, group->rows.start[rows], "edges");
    cpu_copy_own_parts(group, 0, rows, (cpu_links){edges.post, NULL},
                       (cpu_links){group->rows.post, NULL});
    return GENNC_OK;
}

bool cpu_make_own_rows(const gennc_sim *sim, uint32_t group, uint32_t first, uint32_t last,
                       cpu_links links) {
    cpu_links whole;
    const bool is_sound = make_whole_rows(sim, group, first, last, &whole);
    if (is_sound)
        cpu_copy_own_parts(&((const cpu_engine *)sim->engine)->groups[group], first, last, whole,
                           links);
    free(whole.other);
    return is_sound;
}

void cpu_number_synapses(const gennc_sim *sim) {
    const cpu_engine *engine = sim->engine;
    for (uint32_t index = 0; index < sim->model->synapse_group_count; index++) {
        const gennc_synapses *synapses = &sim->model->synapses[index];
        if (!synapses->has_row_shifts) continue;
        const cpu_group *group = &engine->groups[index];
        uint64_t *shifts = engine->buffers[synapses->row_shifts].memory;
        for (uint32_t row = 0; row < cpu_row_count(sim, index); row++)
            shifts[row] = cpu_whole_place(group, row) - group->rows.start[row];
    }
}
