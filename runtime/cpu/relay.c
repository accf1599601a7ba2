// Ranks take turns at making a projection's rows, and pass them round a few at a time. Each row is
// then made only once, and no rank needs to know its parts of them beforehand.
#include "territory.h"

// A turn should stay in the cache, and yet be worth an exchange.
enum { TURN_BYTES = 1 << 19, MOST_BYTES = 1 << 26 };

static const cpu_group *member_of(const gennc_sim *sim, const cpu_relay *relay, uint32_t member) {
    return &((const cpu_engine *)sim->engine)->groups[relay->projection->members[member]];
}

gennc_status cpu_begin_relay(gennc_sim *sim, const gennc_projection *projection, cpu_relay *relay) {
    const cpu_engine *engine = sim->engine;
    const uint32_t rows = cpu_row_count(sim, projection->members[0]), ranks = engine->peers->count;
    *relay = (cpu_relay){.projection = projection};
    uint64_t synapses = 0, cores = engine->cores;
    for (uint32_t member = 0; member < projection->member_count; member++) {
        const gennc_synapses *group = &sim->model->synapses[projection->members[member]];
        const uint64_t count = sim->synapses[projection->members[member]].count;
        const double share = (double)cpu_width(cpu_own_targets(sim, projection->members[member])) /
                             sim->model->populations[group->target].size;
        synapses += count;
        relay->room += MIN(count, (uint64_t)((double)count * share * 1.125) + 1024);
    }
    GENNC_TRY(cpu_agree_on_greatest(sim, &cores));
    const uint64_t chunk_bytes = synapses * sizeof(uint32_t) / cpu_chunk_count(rows) + 1;
    const uint64_t wanted = MAX(TURN_BYTES / chunk_bytes, 2 * cores);
    relay->turn = (uint32_t)MIN(MIN(wanted, MOST_BYTES / chunk_bytes / ranks + 1),
                                howmany(cpu_chunk_count(rows), ranks));
    CPU_NEW(sim, relay->links, (size_t)relay->turn * ranks * projection->member_count, "tables");
    return GENNC_OK;
}

void cpu_end_relay(cpu_relay *relay) {
    cpu_free(relay->links);
    cpu_free(relay->packet.bytes);
}

static cpu_links *links_at(const cpu_relay *relay, uint32_t row, uint32_t member) {
    const size_t chunk = (row - relay->rows.begin) / CPU_CHUNK_ROWS;
    return &relay->links[chunk * relay->projection->member_count + member];
}

// Gives the rows places in `memory`, chunk by chunk and member by member. Returns their bytes.
static size_t place_rows(const gennc_sim *sim, const cpu_relay *relay, cpu_reach rows,
                         uint32_t *memory) {
    size_t used = 0;
    for (uint32_t first = rows.begin, last; first < rows.end; first = last) {
        last = cpu_chunk_end(first, rows.end);
        for (uint32_t member = 0; member < relay->projection->member_count; member++) {
            const uint64_t *start = member_of(sim, relay, member)->whole_start;
            const size_t count = start[last] - start[first];
            const bool has_kernel =
                sim->model->synapses[relay->projection->members[member]].kernel_rank > 0;
            if (memory)
                *links_at(relay, first, member) =
                    (cpu_links){memory + used, has_kernel ? memory + used + count : NULL};
            used += (1 + has_kernel) * count;
        }
    }
    return used * sizeof *memory;
}

static cpu_reach own_turn(const gennc_sim *sim, const cpu_relay *relay) {
    const uint64_t rows = (uint64_t)relay->turn * CPU_CHUNK_ROWS,
                   first =
                       relay->rows.begin + ((const cpu_engine *)sim->engine)->peers->rank * rows;
    return (cpu_reach){(uint32_t)MIN(first, relay->rows.end),
                       (uint32_t)MIN(first + rows, relay->rows.end)};
}

static void make_share(const cpu_share *share, void *context) {
    const cpu_relay *relay = context;
    const cpu_reach own = own_turn(share->sim, relay);
    for (uint32_t chunk = share->index; chunk < cpu_chunk_count(cpu_width(own));
         chunk += share->count) {
        const uint32_t first = own.begin + chunk * CPU_CHUNK_ROWS;
        for (uint32_t member = 0; member < relay->projection->member_count; member++)
            if (!cpu_make_lines(share->sim, relay->projection->members[member],
                                member_of(share->sim, relay, member)->whole_start, first,
                                cpu_chunk_end(first, own.end), *links_at(relay, first, member)))
                return;
    }
}

static void find_own_parts(const gennc_sim *sim, const cpu_relay *relay, uint32_t member) {
    const uint64_t *start = member_of(sim, relay, member)->whole_start;
    for (uint32_t row = relay->rows.begin; row < relay->rows.end; row++) {
        const uint32_t *chunk = links_at(relay, row, member)->other;
        cpu_find_own_part(sim, relay->projection->members[member], row,
                          chunk + (start[row] - start[row - row % CPU_CHUNK_ROWS]));
    }
}

gennc_status cpu_relay_rows(gennc_sim *sim, cpu_relay *relay) {
    const cpu_engine *engine = sim->engine;
    const uint64_t at_once = (uint64_t)relay->turn * CPU_CHUNK_ROWS * engine->peers->count;
    const uint32_t rows = cpu_row_count(sim, relay->projection->members[0]);
    relay->rows = (cpu_reach){relay->rows.end, (uint32_t)MIN(relay->rows.end + at_once, rows)};
    const size_t bytes = place_rows(sim, relay, own_turn(sim, relay), NULL);
    if (!cpu_reserve(&relay->packet, bytes)) return gennc_out_of_memory(sim, bytes, "rows");
    place_rows(sim, relay, own_turn(sim, relay), relay->packet.bytes);
    GENNC_TRY(cpu_parallel(sim, cpu_threads_for(engine, (double)bytes), make_share, relay));
    gennc_gathered all;
    GENNC_TRY(engine->peers->exchange(sim, relay->packet.bytes, bytes, &all));
    place_rows(sim, relay, relay->rows, (uint32_t *)all.bytes);
    for (uint32_t member = 0; member < relay->projection->member_count; member++)
        find_own_parts(sim, relay, member);
    return GENNC_OK;
}

void cpu_take_relayed(const gennc_sim *sim, const cpu_relay *relay, uint32_t member, uint32_t first,
                      cpu_links links) {
    const cpu_group *group = member_of(sim, relay, member);
    cpu_copy_own_parts(group, first, cpu_chunk_end(first, relay->rows.end),
                       *links_at(relay, first, member), links);
}
