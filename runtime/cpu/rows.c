// Sparse rows in canonical order. A snippet's rows depend on the seed alone, so they are counted
// once and then made again, a few at a time, wherever they are needed.
#include "territory.h"

#include <stdlib.h>
#include <string.h>

// Making a row takes at least this long.
#define CYCLES_PER_ROW 200.0

uint32_t cpu_row_count(const gennc_sim *sim, uint32_t group) {
    return sim->model->populations[sim->model->synapses[group].source].size;
}

uint32_t cpu_chunk_count(uint32_t rows) {
    return (rows + CPU_CHUNK_ROWS - 1) / CPU_CHUNK_ROWS;
}

uint32_t cpu_chunk_end(uint32_t first, uint32_t rows) {
    return rows - first < CPU_CHUNK_ROWS ? rows : first + CPU_CHUNK_ROWS;
}

// What a snippet makes: rows, or columns.
typedef struct {
    uint32_t group, count;
    gennc_rows lines;
    cpu_reach own; // those that this rank is to count or fill
} cpu_lines;

// Up to CPU_CHUNK_ROWS of them. The rest of the list is there for a vector to load.
typedef struct {
    uint32_t list[CPU_CHUNK_ROWS], count;
} cpu_chunk;

static cpu_chunk chunk_from(uint32_t first, uint32_t last) {
    cpu_chunk chunk = {.count = last - first};
    for (uint32_t i = 0; i < chunk.count; i++)
        chunk.list[i] = first + i;
    return chunk;
}

static gennc_status for_lines(gennc_sim *sim, cpu_lines *lines, cpu_task *task) {
    const bool is_serial = sim->model->calls[sim->model->synapses[lines->group].build].serial;
    return cpu_parallel(sim,
                        is_serial ? 1 : cpu_threads_for(sim->engine, lines->count * CYCLES_PER_ROW),
                        task, lines);
}

static void count_lines(const cpu_share *share, void *context) {
    const cpu_lines *lines = context;
    for (uint32_t chunk = cpu_chunk_count(lines->own.begin) + share->index;
         chunk < cpu_chunk_count(lines->own.end); chunk += share->count) {
        const uint32_t first = chunk * CPU_CHUNK_ROWS, last = cpu_chunk_end(first, lines->count);
        uint32_t lengths[CPU_CHUNK_ROWS] = {0};
        const cpu_chunk own = chunk_from(first, last);
        if (!cpu_call_snippet(
                share->sim, lines->group,
                (gennc_work){.end = own.count, .lines = own.list, .cursors = lengths}))
            return;
        for (uint32_t line = first; line < last; line++)
            lines->lines.start[line + 1] = lengths[line - first];
    }
}

static uint64_t key_of(cpu_links line, size_t i) {
    return (uint64_t)line.other[i] << 32 | (line.entry ? line.entry[i] : 0);
}

static int compare_keys(const void *left, const void *right) {
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static bool is_sorted(cpu_links line, size_t count) {
    size_t sorted = 1;
    while (sorted < count && (line.other[sorted - 1] < line.other[sorted] ||
                              key_of(line, sorted - 1) <= key_of(line, sorted)))
        sorted++;
    return sorted >= count;
}

// By neuron, and then by place in the kernel. False if memory runs out.
static bool sort_line(cpu_links line, size_t count) {
    if (is_sorted(line, count)) return true;
    uint64_t *keys = malloc(count * sizeof *keys);
    if (!keys) return false;
    for (size_t i = 0; i < count; i++)
        keys[i] = key_of(line, i);
    qsort(keys, count, sizeof *keys, compare_keys);
    for (size_t i = 0; i < count; i++) {
        line.other[i] = (uint32_t)(keys[i] >> 32);
        if (line.entry) line.entry[i] = (uint32_t)keys[i];
    }
    free(keys);
    return true;
}

static bool make_lines(const gennc_sim *sim, uint32_t group, const uint64_t *start,
                       const cpu_chunk *chunk, cpu_links links) {
    uint32_t cursors[CPU_CHUNK_ROWS + 1] = {0};
    for (uint32_t i = 0; i < chunk->count; i++)
        cursors[i + 1] = cursors[i] + (uint32_t)(start[chunk->list[i] + 1] - start[chunk->list[i]]);
    const gennc_work work = {.end = chunk->count,
                             .lines = chunk->list,
                             .cursors = cursors,
                             .others = links.other,
                             .entries = links.entry};
    if (!cpu_call_snippet(sim, group, work)) return false;
    // Each cursor has moved to the end of its line.
    for (uint32_t i = 0, begin = 0; i < chunk->count; begin = cursors[i++]) {
        if (sort_line(cpu_links_from(links, begin), cursors[i] - begin)) continue;
        cpu_note_failure(sim->engine, (gennc_fault){0}, 0);
        return false;
    }
    return true;
}

bool cpu_make_lines(const gennc_sim *sim, uint32_t group, const uint64_t *start, uint32_t first,
                    uint32_t last, cpu_links links) {
    const cpu_chunk chunk = chunk_from(first, last);
    return make_lines(sim, group, start, &chunk, links);
}

static bool make_own_lines(const gennc_sim *sim, uint32_t group, const uint64_t *start,
                           uint32_t first, uint32_t last, cpu_links links) {
    const bool are_parts = ((const cpu_engine *)sim->engine)->groups[group].whole_start;
    return are_parts ? cpu_make_own_rows(sim, group, first, last, links)
                     : cpu_make_lines(sim, group, start, first, last, links);
}

static void fill_lines(const cpu_share *share, void *context) {
    const cpu_lines *lines = context;
    const uint64_t *start = lines->lines.start;
    for (uint32_t chunk = cpu_chunk_count(lines->own.begin) + share->index;
         chunk < cpu_chunk_count(lines->own.end); chunk += share->count) {
        const uint32_t first = chunk * CPU_CHUNK_ROWS, last = cpu_chunk_end(first, lines->count);
        const cpu_links all = {lines->lines.post, lines->lines.entry};
        if (!make_own_lines(share->sim, lines->group, start, first, last,
                            cpu_links_from(all, (ptrdiff_t)start[first])))
            return;
    }
}

static gennc_status allocate_links(gennc_sim *sim, const gennc_synapses *group, gennc_rows *rows,
                                   uint64_t count) {
    CPU_NEW(sim, rows->post, count, group->name);
    if (group->kernel_rank > 0) CPU_NEW(sim, rows->entry, count, group->name);
    return GENNC_OK;
}

static bool is_divided(const gennc_sim *sim, const gennc_synapses *group) {
    return ((const cpu_engine *)sim->engine)->peers &&
           (group->storage == GENNC_ROWS_DENSE || group->storage == GENNC_ROWS_SPARSE);
}

// Ranks share out the counting, except that each sets its own bits in every row. Others' columns
// stay empty.
static gennc_status measure_lines(gennc_sim *sim, const gennc_synapses *group, cpu_lines *lines) {
    const bool by_row = group->wiring == GENNC_BY_ROW,
               sets_bits = group->storage == GENNC_ROWS_BITS;
    lines->own =
        by_row && sets_bits ? (cpu_reach){0, lines->count} : cpu_territory(sim, lines->count);
    GENNC_TRY(for_lines(sim, lines, count_lines));
    if (by_row && !sets_bits)
        GENNC_TRY(cpu_merge(sim, lines->lines.start + 1, lines->count * sizeof(uint64_t)));
    const uint32_t most = UINT32_MAX / CPU_CHUNK_ROWS;
    if (gennc_accumulate_rows(lines->lines.start, lines->count) > most)
        return gennc_fail_at(sim, group->site, "a neuron has more than %u synapses in `%s`", most,
                             group->name);
    return GENNC_OK;
}

static gennc_status build_lines(gennc_sim *sim, const gennc_synapses *group, cpu_lines *lines,
                                bool keep) {
    CPU_NEW(sim, lines->lines.start, (size_t)lines->count + 1, group->name);
    GENNC_TRY(cpu_forecast_rows(sim, lines->group, lines->count));
    GENNC_TRY(measure_lines(sim, group, lines));
    if (group->wiring == GENNC_BY_ROW && is_divided(sim, group)) {
        // The rank has a part of every row, and the survey puts their starts in place of these.
        lines->own = (cpu_reach){0, lines->count};
        ((cpu_engine *)sim->engine)->groups[lines->group].rows.start = lines->lines.start;
        GENNC_TRY(cpu_note_whole_rows(sim, lines->group, lines->lines.start));
    }
    if (!keep) return GENNC_OK;
    GENNC_TRY(cpu_survey_rows(sim, lines->group));
    GENNC_TRY(gennc_expect_synapses(sim, lines->group, (double)lines->lines.start[lines->count]));
    GENNC_TRY(allocate_links(sim, group, &lines->lines, lines->lines.start[lines->count]));
    return for_lines(sim, lines, fill_lines);
}

static gennc_status transpose(gennc_sim *sim, uint32_t group, const cpu_lines *columns,
                              gennc_rows *rows) {
    const uint32_t row_count = cpu_row_count(sim, group);
    const uint64_t *start = columns->lines.start;
    const uint32_t *pre = columns->lines.post;
    CPU_NEW(sim, rows->start, (size_t)row_count + 2, sim->model->synapses[group].name);
    GENNC_TRY(allocate_links(sim, &sim->model->synapses[group], rows, start[columns->count]));
    // Counted two places on, each entry is first its row's cursor and then the next row's start.
    for (uint64_t i = 0; i < start[columns->count]; i++)
        rows->start[pre[i] + 2]++;
    gennc_accumulate_rows(rows->start + 1, row_count);
    for (uint32_t column = 0; column < columns->count; column++) {
        for (uint64_t i = start[column]; i < start[column + 1]; i++) {
            const uint64_t at = rows->start[pre[i] + 1]++;
            rows->post[at] = column;
            if (rows->entry) rows->entry[at] = columns->lines.entry[i];
        }
    }
    return GENNC_OK;
}

// Not if it prints, or reads an array that the API can change.
static bool is_repeatable(const gennc_model *model, int32_t index) {
    const gennc_call *call = &model->calls[index];
    for (uint32_t i = call->first_binding; i < call->first_binding + call->binding_count; i++)
        if (model->bindings[i].kind >= GENNC_BIND_ADDRESS &&
            model->bindings[i].kind <= GENNC_BIND_LENGTH &&
            !model->buffers[model->bindings[i].index].hidden)
            return false;
    return !call->serial;
}

static gennc_status build_from_snippet(gennc_sim *sim, uint32_t index, gennc_rows *rows) {
    const gennc_synapses *group = &sim->model->synapses[index];
    const bool is_stored =
        group->storage == GENNC_ROWS_SPARSE || group->storage == GENNC_ROWS_PADDED;
    const bool by_row = group->wiring == GENNC_BY_ROW;
    cpu_lines lines = {
        index, .count = sim->model->populations[by_row ? group->source : group->target].size};
    const bool keep =
        is_stored && (!by_row || group->drops_repeats || !is_repeatable(sim->model, group->build));
    gennc_status status = build_lines(sim, group, &lines, keep);
    if (by_row) {
        *rows = lines.lines;
        return status;
    }
    // Bits need no rows, only a rough count.
    if (status == GENNC_OK && keep)
        status = transpose(sim, index, &lines, rows);
    else if (status == GENNC_OK)
        sim->synapses[index].count = lines.lines.start[lines.count];
    cpu_free(lines.lines.start);
    cpu_free(lines.lines.post);
    cpu_free(lines.lines.entry);
    return status;
}

gennc_status cpu_count_rows(gennc_sim *sim, uint32_t group) {
    const gennc_synapses *synapses = &sim->model->synapses[group];
    cpu_group *state = &((cpu_engine *)sim->engine)->groups[group];
    gennc_rows *rows = &state->rows;
    const uint32_t row_count = cpu_row_count(sim, group);
    if (synapses->wiring == GENNC_EDGES) {
        if (is_divided(sim, synapses)) return cpu_take_own_edges(sim, group);
        *rows = sim->synapses[group].edges;
        return GENNC_OK;
    }
    if (synapses->wiring == GENNC_DENSE) {
        CPU_NEW(sim, rows->start, (size_t)row_count + 1, synapses->name);
        for (uint32_t row = 0; row <= row_count; row++)
            rows->start[row] = (uint64_t)row * cpu_width(cpu_own_targets(sim, group));
        return is_divided(sim, synapses) ? cpu_place_own_rows(sim, group) : GENNC_OK;
    }
    GENNC_TRY(build_from_snippet(sim, group, rows));
    if (!rows->start) return GENNC_OK;
    if (synapses->drops_repeats) gennc_drop_repeats(*rows, row_count);
    if (is_divided(sim, synapses) && (synapses->drops_repeats || !state->whole_start))
        GENNC_TRY(cpu_place_own_rows(sim, group));
    const uint64_t *whole = state->whole_start ? state->whole_start : rows->start;
    return gennc_set_synapse_count(sim, group, whole[row_count],
                                   gennc_longest_row(whole, row_count));
}

bool cpu_make_listed_rows(const gennc_sim *sim, uint32_t group, const uint32_t *rows,
                          uint32_t count, cpu_links links) {
    cpu_chunk chunk = {.count = count};
    memcpy(chunk.list, rows, count * sizeof *rows);
    return make_lines(sim, group, ((const cpu_engine *)sim->engine)->groups[group].rows.start,
                      &chunk, links);
}

bool cpu_make_rows(const gennc_sim *sim, uint32_t group, uint32_t first, uint32_t last,
                   cpu_links links) {
    const gennc_rows *rows = &((const cpu_engine *)sim->engine)->groups[group].rows;
    const size_t bytes = (rows->start[last] - rows->start[first]) * sizeof(uint32_t);
    if (bytes == 0) return true;
    if (!rows->post) return make_own_lines(sim, group, rows->start, first, last, links);
    memcpy(links.other, rows->post + rows->start[first], bytes);
    if (rows->entry && links.entry) memcpy(links.entry, rows->entry + rows->start[first], bytes);
    return true;
}

bool cpu_borrow_rows(const cpu_share *share, uint32_t group, uint32_t first, uint32_t last,
                     cpu_links *links) {
    const gennc_synapses *synapses = &share->sim->model->synapses[group];
    const uint64_t *start = share->engine->groups[group].rows.start,
                   count = start[last] - start[first];
    *links = (cpu_links){0};
    if (synapses->wiring == GENNC_DENSE) return true;
    links->other = cpu_scratch_for(share, 2 * count * sizeof(uint32_t));
    if (!links->other) return false;
    if (synapses->kernel_rank > 0) links->entry = links->other + count;
    return cpu_make_rows(share->sim, group, first, last, *links);
}

// Copies every row's targets into `lines`, or if that has no room for them, notes the row's reach.
static void visit_rows(const cpu_share *share, void *context) {
    const cpu_lines *lines = context;
    const cpu_group *group = &share->engine->groups[lines->group];
    for (uint32_t chunk = share->index; chunk < cpu_chunk_count(lines->count);
         chunk += share->count) {
        const uint32_t first = chunk * CPU_CHUNK_ROWS, last = cpu_chunk_end(first, lines->count);
        const uint64_t *start = group->rows.start;
        cpu_links links;
        if (!cpu_borrow_rows(share, lines->group, first, last, &links) || !links.other) return;
        if (lines->lines.post) {
            memcpy(lines->lines.post + start[first], links.other,
                   (start[last] - start[first]) * sizeof(uint32_t));
            continue;
        }
        for (uint32_t row = first; row < last; row++)
            if (start[row] < start[row + 1])
                group->reach[row] = (cpu_reach){links.other[start[row] - start[first]],
                                                links.other[start[row + 1] - start[first] - 1] + 1};
    }
}

gennc_status cpu_find_reach(gennc_sim *sim, uint32_t group) {
    cpu_lines lines = {group, .count = cpu_row_count(sim, group)};
    CPU_NEW(sim, ((cpu_engine *)sim->engine)->groups[group].reach, lines.count,
            sim->model->synapses[group].name);
    return for_lines(sim, &lines, visit_rows);
}

gennc_status cpu_read_rows(gennc_sim *sim, uint32_t group, gennc_rows rows) {
    const uint32_t row_count = cpu_row_count(sim, group);
    memmove(rows.start, ((const cpu_engine *)sim->engine)->groups[group].rows.start,
            ((size_t)row_count + 1) * sizeof *rows.start);
    return for_lines(sim, &(cpu_lines){group, row_count, .lines = rows}, visit_rows);
}
