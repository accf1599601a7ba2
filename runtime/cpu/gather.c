// Puts together what ranks have of the synapses, for hooks that take and give whole buffers.
#include "territory.h"

#include <math.h>
#include <string.h>

enum { PIECE_BYTES = 1 << 20, WORD_BITS = 32 };

bool cpu_is_divided(const gennc_sim *sim, uint32_t index) {
    const gennc_buffer *buffer = &sim->model->buffers[index];
    return ((const cpu_engine *)sim->engine)->peers &&
           (buffer->extent == GENNC_PER_SYNAPSE || gennc_is_bits(buffer));
}

gennc_status cpu_merge(gennc_sim *sim, void *values, size_t bytes) {
    const gennc_ranks *peers = ((const cpu_engine *)sim->engine)->peers;
    for (size_t done = 0; peers && done < bytes; done += PIECE_BYTES)
        GENNC_TRY(peers->fold(sim, (char *)values + done, MIN(bytes - done, PIECE_BYTES),
                              GENNC_UINT8, GENNC_SUM));
    return GENNC_OK;
}

gennc_status cpu_merge_bits(gennc_sim *sim, uint64_t *words, size_t count) {
    const gennc_ranks *peers = ((const cpu_engine *)sim->engine)->peers;
    for (size_t piece; peers && count > 0; words += piece, count -= piece) {
        piece = MIN(count, PIECE_BYTES / sizeof *words / peers->count + 1);
        gennc_gathered all;
        GENNC_TRY(peers->exchange(sim, words, piece * sizeof *words, &all));
        for (uint32_t rank = 0; rank < peers->count; rank++)
            for (size_t i = 0; i < piece * sizeof *words; i++)
                ((uint8_t *)words)[i] |= (uint8_t)all.bytes[all.starts[rank] + i];
    }
    return GENNC_OK;
}

gennc_status cpu_agree_on_greatest(gennc_sim *sim, uint64_t *value) {
    const gennc_ranks *peers = ((const cpu_engine *)sim->engine)->peers;
    return peers ? peers->fold(sim, value, 1, GENNC_UINT64, GENNC_MAX) : GENNC_OK;
}

// The rank's part of one row of one batch instance: where it is in all, and in the rank's buffer.
typedef struct {
    uint64_t whole, own, count;
} cpu_piece;

static cpu_piece piece_of(const gennc_sim *sim, uint32_t index, uint64_t line) {
    const gennc_buffer *buffer = &sim->model->buffers[index];
    const uint32_t owner = (uint32_t)buffer->owner, rows = cpu_row_count(sim, owner);
    const uint64_t elements = sim->buffers[index].elements;
    if (gennc_is_bits(buffer)) {
        const cpu_reach targets = cpu_own_targets(sim, owner);
        const uint64_t words = howmany(cpu_width(targets), WORD_BITS);
        return (cpu_piece){line * (elements / rows) + targets.begin / WORD_BITS, line * words,
                           words};
    }
    const cpu_group *group = &((const cpu_engine *)sim->engine)->groups[owner];
    const uint64_t *start = group->rows.start, batch = line / rows;
    const uint32_t row = (uint32_t)(line % rows);
    return (cpu_piece){batch * elements + cpu_whole_place(group, row),
                       batch * start[rows] + start[row], start[row + 1] - start[row]};
}

// Between the buffer and `flat`, which has `count` of all ranks' values from `first` on.
static void copy_own(const gennc_sim *sim, uint32_t index, uint64_t first, uint64_t count,
                     char *flat, bool to_flat) {
    const gennc_buffer *buffer = &sim->model->buffers[index];
    const size_t bytes = gennc_type_bytes(buffer->type);
    const uint64_t lines = (uint64_t)buffer->batches * cpu_row_count(sim, (uint32_t)buffer->owner);
    uint64_t line = 0;
    for (uint64_t beyond = lines; line < beyond;) {
        const uint64_t middle = line + (beyond - line) / 2;
        const cpu_piece piece = piece_of(sim, index, middle);
        if (piece.whole + piece.count <= first)
            line = middle + 1;
        else
            beyond = middle;
    }
    char *memory = ((const cpu_engine *)sim->engine)->buffers[index].memory;
    for (; line < lines; line++) {
        const cpu_piece piece = piece_of(sim, index, line);
        const uint64_t begin = MAX(piece.whole, first),
                       end = MIN(piece.whole + piece.count, first + count);
        if (begin >= first + count) return;
        char *own = memory + (piece.own + begin - piece.whole) * bytes,
             *other = flat + (begin - first) * bytes;
        memcpy(to_flat ? other : own, to_flat ? own : other, (end - begin) * bytes);
    }
}

gennc_status cpu_gather_divided(gennc_sim *sim, uint32_t index, uint64_t first, uint64_t count,
                                void *values) {
    const size_t bytes = count * gennc_type_bytes(sim->model->buffers[index].type);
    memset(values, 0, bytes);
    copy_own(sim, index, first, count, values, true);
    return cpu_merge(sim, values, bytes);
}

void cpu_keep_own_part(const gennc_sim *sim, uint32_t index, const void *values) {
    copy_own(sim, index, 0, sim->buffers[index].elements * sim->model->buffers[index].batches,
             (char *)values, false);
}

bool cpu_holds_own_samples(const gennc_sim *sim, uint32_t index) {
    const gennc_model *model = sim->model;
    for (uint32_t i = 0; ((const cpu_engine *)sim->engine)->peers && i < model->sampling_count; i++)
        if (model->samplings[i].ring == (int32_t)index)
            return model->buffers[model->samplings[i].buffer].extent == GENNC_PER_NEURON;
    return false;
}

// One fold finds the greatest of each.
enum { LEAST_NEGATED, GREATEST, HAS_NAN, EXTREMES };

static void widen(double *extremes, gennc_type type, const void *values, uint64_t count) {
    if (count == 0) return;
    double least, greatest;
    gennc_find_extremes_of(type, values, count, &least, &greatest);
    if (isnan(least) || isnan(greatest)) extremes[HAS_NAN] = true;
    if (-least > extremes[LEAST_NEGATED]) extremes[LEAST_NEGATED] = -least;
    if (greatest > extremes[GREATEST]) extremes[GREATEST] = greatest;
}

gennc_status cpu_gather_extremes(gennc_sim *sim, uint32_t index, double *least, double *greatest) {
    const cpu_engine *engine = sim->engine;
    const gennc_buffer *buffer = &sim->model->buffers[index];
    double extremes[EXTREMES] = {-INFINITY, -INFINITY, false};
    if (cpu_is_divided(sim, index)) {
        widen(extremes, buffer->type, engine->buffers[index].memory,
              cpu_stored_elements(sim, index) * buffer->batches);
    } else {
        const cpu_stripes all = cpu_stripes_of(sim, index);
        const cpu_reach own = cpu_territory(sim, all.neurons);
        for (size_t i = 0; i < all.count; i++)
            widen(extremes, buffer->type, all.values + i * all.stride + own.begin * all.value_bytes,
                  cpu_width(own));
    }
    GENNC_TRY(engine->peers->fold(sim, extremes, EXTREMES, GENNC_DOUBLE, GENNC_MAX));
    *least = extremes[HAS_NAN] > 0 ? NAN : -extremes[LEAST_NEGATED];
    *greatest = extremes[HAS_NAN] > 0 ? NAN : extremes[GREATEST];
    return GENNC_OK;
}

gennc_status cpu_gather_rows(gennc_sim *sim, uint32_t index, gennc_rows rows) {
    const cpu_group *group = &((const cpu_engine *)sim->engine)->groups[index];
    GENNC_TRY(cpu_survey_rows(sim, index));
    GENNC_TRY(cpu_read_rows(sim, index, rows));
    if (!group->whole_start) return GENNC_OK;
    // The parts move up to their places, the last first, and leave zeros between them.
    const uint32_t row_count = cpu_row_count(sim, index);
    const uint64_t *start = group->rows.start, total = group->whole_start[row_count];
    uint64_t next = total;
    for (uint32_t row = row_count; row-- > 0;) {
        const uint64_t place = cpu_whole_place(group, row), count = start[row + 1] - start[row];
        memmove(rows.post + place, rows.post + start[row], count * sizeof *rows.post);
        memset(rows.post + place + count, 0, (next - place - count) * sizeof *rows.post);
        next = place;
    }
    memset(rows.post, 0, next * sizeof *rows.post);
    memcpy(rows.start, group->whole_start, ((size_t)row_count + 1) * sizeof *rows.start);
    return cpu_merge(sim, rows.post, total * sizeof *rows.post);
}
