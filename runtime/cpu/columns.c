// The index by which a postsynaptic neuron finds its synapses.
#include "engine.h"

// A group's rows, padded or not.
typedef struct {
    const uint64_t *start;
    const uint32_t *post, *lengths;
    uint32_t count, stride;
} cpu_lines;

static gennc_stretch line_of(const cpu_lines *rows, uint32_t pre) {
    if (rows->lengths)
        return (gennc_stretch){(uint64_t)pre * rows->stride, rows->lengths[pre], pre};
    return (gennc_stretch){rows->start[pre], (uint32_t)(rows->start[pre + 1] - rows->start[pre]),
                           pre};
}

// Columns are filled from their ends, which leaves each entry of `start` at its own beginning.
static void transpose(const cpu_lines *rows, uint32_t targets, gennc_columns *columns) {
    for (uint32_t post = 0; post <= targets; post++)
        columns->start[post] = 0;
    for (uint32_t pre = 0; pre < rows->count; pre++) {
        const gennc_stretch row = line_of(rows, pre);
        for (uint64_t synapse = row.first; synapse < row.first + row.count; synapse++)
            columns->start[rows->post[synapse]]++;
    }
    for (uint32_t post = 0; post < targets; post++)
        columns->start[post + 1] += columns->start[post];
    for (uint32_t pre = rows->count; pre-- > 0;) {
        const gennc_stretch row = line_of(rows, pre);
        for (uint64_t synapse = row.first + row.count; synapse-- > row.first;) {
            const uint64_t at = --columns->start[rows->post[synapse]];
            columns->pre[at] = pre;
            columns->synapse[at] = (uint32_t)synapse;
        }
    }
}

gennc_status cpu_index_columns(gennc_sim *sim, uint32_t group) {
    const gennc_synapses *synapses = &sim->model->synapses[group];
    cpu_group *state = &((cpu_engine *)sim->engine)->groups[group];
    state->has_stale_columns = false;
    if (synapses->wiring == GENNC_DENSE || !synapses->has_columns) return GENNC_OK;

    const cpu_route route = cpu_rows_of(sim, group);
    cpu_lines rows = {state->rows.start, route.lengths ? route.targets : state->rows.post,
                      route.lengths, route.row_count, route.stride};
    const uint64_t room =
        route.lengths ? (uint64_t)rows.count * rows.stride : rows.start[rows.count];
    if (!state->columns.start) {
        CPU_NEW(sim, state->columns.start, (size_t)route.row_length + 1, synapses->name);
        CPU_NEW(sim, state->columns.pre, room, synapses->name);
        CPU_NEW(sim, state->columns.synapse, room, synapses->name);
    }
    gennc_rows made = {.start = state->rows.start};
    if (!rows.post) CPU_NEW(sim, made.post, room, synapses->name);
    const gennc_status status = made.post ? cpu_read_rows(sim, group, made) : GENNC_OK;
    if (made.post) rows.post = made.post;
    if (!status) transpose(&rows, route.row_length, &state->columns);
    cpu_free(made.post);
    return status;
}

void cpu_free_columns(gennc_columns *columns) {
    cpu_free(columns->start);
    cpu_free(columns->pre);
    cpu_free(columns->synapse);
}
