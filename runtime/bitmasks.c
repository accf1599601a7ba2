// Synapses that are kept as bits, and those of a BITMASK that are not.
#include "core.h"

#include <stdlib.h>
#include <sys/param.h>

void gennc_drop_repeats(gennc_rows rows, uint32_t row_count) {
    uint64_t kept = 0, next = 0;
    for (uint32_t row = 0; row < row_count; row++) {
        for (; next < rows.start[row + 1]; next++)
            if (kept == rows.start[row] || rows.post[kept - 1] != rows.post[next])
                rows.post[kept++] = rows.post[next];
        rows.start[row + 1] = kept;
    }
}

// Fills in what is given of the rows' starts, their targets and their digest.
static gennc_status scan_bits(gennc_sim *sim, const gennc_synapses *group, gennc_rows rows,
                              uint64_t *digest) {
    enum { WORDS_AT_ONCE = 1 << 18 };
    const uint32_t row_count = sim->model->populations[group->source].size;
    const uint64_t words = sim->buffers[group->bits].elements / row_count,
                   at_once = WORDS_AT_ONCE / words + 1;
    uint32_t *bits = gennc_allocate(sim, at_once * words, sizeof *bits, group->name);
    gennc_status status = bits ? GENNC_OK : GENNC_ERROR_MEMORY;
    for (uint64_t row = 0, count = 0; row < row_count && !status; row++) {
        if (row % at_once == 0)
            status = sim->model->backend->read(sim, group->bits, row * words,
                                               MIN(at_once, row_count - row) * words, bits);
        const uint32_t *own = bits + row % at_once * words;
        for (uint32_t word = 0; word < words; word++) {
            if (!rows.post) count += (unsigned)__builtin_popcount(own[word]);
            for (uint32_t rest = rows.post ? own[word] : 0; rest; rest &= rest - 1)
                rows.post[count++] = 32 * word + (uint32_t)__builtin_ctz(rest);
            for (uint32_t rest = digest ? own[word] : 0; rest; rest &= rest - 1)
                *digest += gennc_digest_of(row, 32 * word + (uint32_t)__builtin_ctz(rest));
        }
        if (rows.start) rows.start[row + 1] = count;
    }
    free(bits);
    return status;
}

gennc_status gennc_count_bits(gennc_sim *sim, uint32_t group) {
    const gennc_synapses *synapses = &sim->model->synapses[group];
    const uint32_t row_count = sim->model->populations[synapses->source].size;
    uint64_t *start = gennc_allocate(sim, (size_t)row_count + 1, sizeof *start, synapses->name);
    if (!start) return GENNC_ERROR_MEMORY;
    const gennc_status status = scan_bits(sim, synapses, (gennc_rows){.start = start}, NULL);
    sim->synapses[group].count = start[row_count];
    free(start);
    return status;
}

gennc_status gennc_rows_of_bits(gennc_sim *sim, uint32_t group, gennc_rows rows) {
    return scan_bits(sim, &sim->model->synapses[group], rows, NULL);
}

gennc_status gennc_digest_bits(gennc_sim *sim, uint32_t group) {
    uint64_t sum = 0;
    GENNC_TRY(scan_bits(sim, &sim->model->synapses[group], (gennc_rows){0}, &sum));
    sim->synapses[group].digest = (gennc_digest){sum, true};
    return GENNC_OK;
}
