// The index by which a postsynaptic neuron finds its synapses.
#include "core.h"

#include <inttypes.h>
#include <stdlib.h>

// Columns are filled from their ends, which leaves each entry of `start` at its own beginning.
static void transpose(gennc_rows rows, uint32_t sources, uint32_t targets, gennc_columns *columns) {
    for (uint64_t synapse = 0; synapse < rows.start[sources]; synapse++)
        columns->start[rows.post[synapse]]++;
    for (uint32_t post = 0; post < targets; post++)
        columns->start[post + 1] += columns->start[post];
    for (uint32_t pre = sources; pre-- > 0;) {
        for (uint64_t synapse = rows.start[pre + 1]; synapse-- > rows.start[pre];) {
            const uint64_t at = --columns->start[rows.post[synapse]];
            columns->pre[at] = pre;
            columns->synapse[at] = (uint32_t)synapse;
        }
    }
}

gennc_status gennc_index_columns(gennc_sim *sim, uint32_t group, gennc_columns *columns) {
    enum { VECTOR_SLACK = 16 };
    const gennc_synapses *synapses = &sim->model->synapses[group];
    const uint32_t sources = sim->model->populations[synapses->source].size,
                   targets = sim->model->populations[synapses->target].size;
    const uint64_t count = sim->synapses[group].count;
    if (count > UINT32_MAX)
        return gennc_fail_at(sim, synapses->site,
                             "`%s` has %" PRIu64
                             " synapses, but one with `post_spike_syn` or `post_event_syn` must "
                             "have fewer than 2^32; split it",
                             synapses->name, count);
    if (synapses->wiring == GENNC_DENSE) return GENNC_OK;
    *columns = (gennc_columns){
        gennc_allocate(sim, (size_t)targets + 1, sizeof(uint64_t), synapses->name),
        gennc_allocate(sim, count + VECTOR_SLACK, sizeof(uint32_t), synapses->name),
        gennc_allocate(sim, count + VECTOR_SLACK, sizeof(uint32_t), synapses->name)};
    if (!columns->start || !columns->pre || !columns->synapse) return GENNC_ERROR_MEMORY;
    if (synapses->wiring == GENNC_EDGES) {
        transpose(sim->synapses[group].edges, sources, targets, columns);
        return GENNC_OK;
    }
    gennc_rows rows;
    GENNC_TRY(gennc_fetch_rows(sim, group, &rows));
    transpose(rows, sources, targets, columns);
    free(rows.start);
    free(rows.post);
    return GENNC_OK;
}

void gennc_free_columns(gennc_columns *columns) {
    free(columns->start);
    free(columns->pre);
    free(columns->synapse);
}
