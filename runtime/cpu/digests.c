// Digests rows, and their variables that are not kept in canonical order, by making them again a
// few rows at a time.
#include "territory.h"

#define CYCLES_PER_SYNAPSE 20.0

static bool is_unkept(const cpu_engine *engine, uint32_t buffer) {
    return !engine->buffers[buffer].memory;
}

static void add(gennc_digest *digest, uint64_t amount) {
    __atomic_fetch_add(&digest->sum, amount, __ATOMIC_RELAXED);
}

static bool digest_chunk(const cpu_share *share, uint32_t index, uint32_t first, uint32_t last) {
    gennc_sim *sim = share->sim;
    const cpu_group *group = &share->engine->groups[index];
    const uint64_t *start = group->rows.start, count = start[last] - start[first];
    uint64_t *values = cpu_scratch_for(share, count * (sizeof(uint64_t) + 2 * sizeof(uint32_t)));
    if (!values) return false;
    cpu_links links = {.other = (uint32_t *)(values + count)};
    if (sim->model->synapses[index].kernel_rank > 0) links.entry = links.other + count;
    if (!cpu_make_rows(sim, index, first, last, links)) return false;
    add(&sim->synapses[index].digest, gennc_digest_rows(start, first, last, links.other));
    for (uint32_t i = 0; i < group->variable_count; i++) {
        const uint32_t variable = group->variables[i];
        const gennc_buffer *buffer = &sim->model->buffers[variable];
        if (!is_unkept(share->engine, variable)) continue;
        if (!cpu_initialise_rows(sim, variable, first, last, links, values)) return false;
        uint64_t sum = 0;
        for (uint32_t batch = 0; batch < buffer->batches; batch++)
            for (uint32_t row = first; row < last; row++)
                sum += gennc_digest_values(
                    buffer->type,
                    (char *)values + (start[row] - start[first]) * gennc_type_bytes(buffer->type),
                    batch * sim->synapses[index].count + cpu_whole_place(group, row),
                    start[row + 1] - start[row]);
        add(&sim->buffers[variable].digest, sum);
    }
    return true;
}

static void digest_share(const cpu_share *share, void *context) {
    const uint32_t group = *(const uint32_t *)context, rows = cpu_row_count(share->sim, group);
    for (uint32_t chunk = share->index; chunk < cpu_chunk_count(rows); chunk += share->count)
        if (!digest_chunk(share, group, chunk * CPU_CHUNK_ROWS,
                          cpu_chunk_end(chunk * CPU_CHUNK_ROWS, rows)))
            return;
}

static gennc_status set_digests(gennc_sim *sim, uint32_t index, gennc_status status) {
    const cpu_engine *engine = sim->engine;
    const cpu_group *group = &engine->groups[index];
    for (uint32_t i = 0; i <= group->variable_count; i++) {
        const bool is_variable = i < group->variable_count;
        if (is_variable && !is_unkept(sim->engine, group->variables[i])) continue;
        gennc_digest *digest =
            is_variable ? &sim->buffers[group->variables[i]].digest : &sim->synapses[index].digest;
        if (!status && group->whole_start)
            status = engine->peers->fold(sim, &digest->sum, 1, GENNC_UINT64, GENNC_SUM);
        *digest = (gennc_digest){status ? 0 : digest->sum, !status};
    }
    return status;
}

gennc_status cpu_digest_rows(gennc_sim *sim, uint32_t group) {
    const gennc_synapses *synapses = &sim->model->synapses[group];
    GENNC_TRY(cpu_survey_rows(sim, group));
    const bool is_serial =
        synapses->build != GENNC_NONE && sim->model->calls[synapses->build].serial;
    const double cycles = (double)sim->synapses[group].count * CYCLES_PER_SYNAPSE;
    const gennc_status status = cpu_parallel(
        sim, is_serial ? 1 : cpu_threads_for(sim->engine, cycles), digest_share, &group);
    return set_digests(sim, group, status);
}
