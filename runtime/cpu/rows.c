// Sparse rows in canonical order. A snippet's rows depend on the seed alone, so they are counted
// once and then made again, a few at a time, wherever they are needed.
#include "engine.h"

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
    int32_t call;
    uint32_t count;
    gennc_rows lines;
} cpu_lines;

static gennc_status for_lines(gennc_sim *sim, cpu_lines *lines, cpu_task *task) {
    const bool is_serial = sim->model->calls[lines->call].serial;
    return cpu_parallel(sim,
                        is_serial ? 1 : cpu_threads_for(sim->engine, lines->count * CYCLES_PER_ROW),
                        task, lines);
}

static void count_lines(const cpu_share *share, void *context) {
    const cpu_lines *lines = context;
    for (uint32_t chunk = share->index; chunk < cpu_chunk_count(lines->count);
         chunk += share->count) {
        const uint32_t first = chunk * CPU_CHUNK_ROWS, last = cpu_chunk_end(first, lines->count);
        uint32_t lengths[CPU_CHUNK_ROWS] = {0};
        if (!cpu_call_init(share->sim, lines->call,
                           &(gennc_work){.begin = first, .end = last, .cursors = lengths}))
            return;
        for (uint32_t line = first; line < last; line++)
            lines->lines.start[line + 1] = lengths[line - first];
    }
}

static int compare_neurons(const void *left, const void *right) {
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static void sort_line(uint32_t *neurons, size_t count) {
    size_t sorted = 1;
    while (sorted < count && neurons[sorted - 1] <= neurons[sorted])
        sorted++;
    if (sorted < count) qsort(neurons, count, sizeof *neurons, compare_neurons);
}

static bool make_lines(const gennc_sim *sim, int32_t call, const uint64_t *start, uint32_t first,
                       uint32_t last, uint32_t *others) {
    uint32_t cursors[CPU_CHUNK_ROWS] = {0};
    for (uint32_t line = first; line < last; line++)
        cursors[line - first] = (uint32_t)(start[line] - start[first]);
    if (!cpu_call_init(
            sim, call,
            &(gennc_work){.begin = first, .end = last, .cursors = cursors, .others = others}))
        return false;
    for (uint32_t line = first; line < last; line++)
        sort_line(others + (start[line] - start[first]), start[line + 1] - start[line]);
    return true;
}

static void fill_lines(const cpu_share *share, void *context) {
    const cpu_lines *lines = context;
    const uint64_t *start = lines->lines.start;
    for (uint32_t chunk = share->index; chunk < cpu_chunk_count(lines->count);
         chunk += share->count) {
        const uint32_t first = chunk * CPU_CHUNK_ROWS;
        if (!make_lines(share->sim, lines->call, start, first, cpu_chunk_end(first, lines->count),
                        lines->lines.post + start[first]))
            return;
    }
}

static gennc_status build_lines(gennc_sim *sim, const gennc_synapses *group, cpu_lines *lines,
                                bool keep) {
    CPU_NEW(sim, lines->lines.start, (size_t)lines->count + 1, group->name);
    GENNC_TRY(for_lines(sim, lines, count_lines));
    const uint32_t most = UINT32_MAX / CPU_CHUNK_ROWS;
    if (gennc_accumulate_rows(lines->lines.start, lines->count) > most)
        return gennc_fail_at(sim, group->site, "a neuron has more than %u synapses in `%s`", most,
                             group->name);
    if (!keep) return GENNC_OK;
    CPU_NEW(sim, lines->lines.post, lines->lines.start[lines->count], group->name);
    return for_lines(sim, lines, fill_lines);
}

static gennc_status transpose(gennc_sim *sim, uint32_t group, const cpu_lines *columns,
                              gennc_rows *rows) {
    const uint32_t row_count = cpu_row_count(sim, group);
    const uint64_t *start = columns->lines.start;
    const uint32_t *pre = columns->lines.post;
    CPU_NEW(sim, rows->start, (size_t)row_count + 2, sim->model->synapses[group].name);
    CPU_NEW(sim, rows->post, start[columns->count], sim->model->synapses[group].name);
    // Counted two places on, each entry is first its row's cursor and then the next row's start.
    for (uint64_t i = 0; i < start[columns->count]; i++)
        rows->start[pre[i] + 2]++;
    gennc_accumulate_rows(rows->start + 1, row_count);
    for (uint32_t column = 0; column < columns->count; column++)
        for (uint64_t i = start[column]; i < start[column + 1]; i++)
            rows->post[rows->start[pre[i] + 1]++] = column;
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
    if (group->wiring == GENNC_BY_ROW) {
        cpu_lines lines = {.call = group->build, .count = cpu_row_count(sim, index)};
        const gennc_status status =
            build_lines(sim, group, &lines, !is_repeatable(sim->model, group->build));
        *rows = lines.lines;
        return status;
    }
    cpu_lines columns = {.call = group->build,
                         .count = sim->model->populations[group->target].size};
    gennc_status status = build_lines(sim, group, &columns, true);
    if (status == GENNC_OK) status = transpose(sim, index, &columns, rows);
    cpu_free(columns.lines.start);
    cpu_free(columns.lines.post);
    return status;
}

gennc_status cpu_count_rows(gennc_sim *sim, uint32_t group) {
    const gennc_synapses *synapses = &sim->model->synapses[group];
    gennc_rows *rows = &((cpu_engine *)sim->engine)->groups[group].rows;
    const uint32_t row_count = cpu_row_count(sim, group);
    if (synapses->wiring == GENNC_EDGES) {
        *rows = sim->synapses[group].edges;
        return GENNC_OK;
    }
    if (synapses->wiring == GENNC_DENSE) {
        CPU_NEW(sim, rows->start, (size_t)row_count + 1, synapses->name);
        for (uint32_t row = 0; row <= row_count; row++)
            rows->start[row] = (uint64_t)row * sim->model->populations[synapses->target].size;
        return GENNC_OK;
    }
    GENNC_TRY(build_from_snippet(sim, group, rows));
    uint64_t longest = 0;
    for (uint32_t row = 0; row < row_count; row++)
        if (rows->start[row + 1] - rows->start[row] > longest)
            longest = rows->start[row + 1] - rows->start[row];
    return gennc_set_synapse_count(sim, group, rows->start[row_count], (uint32_t)longest);
}

bool cpu_make_rows(const gennc_sim *sim, uint32_t group, uint32_t first, uint32_t last,
                   uint32_t *post) {
    const gennc_synapses *synapses = &sim->model->synapses[group];
    const gennc_rows *rows = &((const cpu_engine *)sim->engine)->groups[group].rows;
    if (rows->start[last] == rows->start[first]) return true;
    if (rows->post) {
        memcpy(post, rows->post + rows->start[first],
               (rows->start[last] - rows->start[first]) * sizeof *post);
    } else if (synapses->wiring == GENNC_DENSE) {
        for (uint32_t row = first; row < last; row++)
            for (uint32_t neuron = 0; neuron < sim->model->populations[synapses->target].size;
                 neuron++)
                *post++ = neuron;
    } else {
        return make_lines(sim, synapses->build, rows->start, first, last, post);
    }
    return true;
}

gennc_status cpu_read_rows(gennc_sim *sim, uint32_t group, gennc_rows rows) {
    const gennc_rows *own = &((const cpu_engine *)sim->engine)->groups[group].rows;
    const uint32_t row_count = cpu_row_count(sim, group);
    memcpy(rows.start, own->start, ((size_t)row_count + 1) * sizeof *rows.start);
    if (!own->post)
        return for_lines(sim, &(cpu_lines){sim->model->synapses[group].build, row_count, rows},
                         fill_lines);
    memcpy(rows.post, own->post, own->start[row_count] * sizeof *rows.post);
    return GENNC_OK;
}
