// What building the network gives again is not saved. A digest of it is, so that a simulation that
// would build something else is refused. Each digest is worked out once.
#include "parts.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define DIGEST_AS(Bits)                                                                            \
    for (uint64_t i = 0; i < count; i++) {                                                         \
        Bits bits;                                                                                 \
        memcpy(&bits, (const Bits *)values + i, sizeof bits);                                      \
        sum += gennc_digest_of(first + i, bits);                                                   \
    }

uint64_t gennc_digest_values(gennc_type type, const void *values, uint64_t first, uint64_t count) {
    uint64_t sum = 0;
    switch (gennc_type_bytes(type)) {
    case 1: DIGEST_AS(uint8_t); break;
    case 2: DIGEST_AS(uint16_t); break;
    case 4: DIGEST_AS(uint32_t); break;
    default: DIGEST_AS(uint64_t);
    }
    return sum;
}

uint64_t gennc_digest_rows(const uint64_t *start, uint32_t first, uint32_t last,
                           const uint32_t *post) {
    uint64_t sum = 0;
    for (uint32_t row = first; row < last; row++)
        for (const uint32_t *end = post + (start[row + 1] - start[row]); post < end; post++)
            sum += gennc_digest_of(row, *post);
    return sum;
}

static gennc_status digest_buffer(gennc_sim *sim, uint32_t index) {
    const gennc_buffer *buffer = &sim->model->buffers[index];
    if (sim->buffers[index].digest.is_known) return GENNC_OK;
    const uint64_t total = buffer->batches * sim->buffers[index].elements;
    void *piece =
        gennc_allocate(sim, MIN(total, GENNC_PIECE_VALUES), sizeof(uint64_t), buffer->name);
    gennc_status status = piece ? GENNC_OK : GENNC_ERROR_MEMORY;
    uint64_t sum = 0;
    for (uint64_t first = 0; first < total && !status; first += GENNC_PIECE_VALUES) {
        const uint64_t count = MIN(GENNC_PIECE_VALUES, total - first);
        status = sim->model->backend->read(sim, index, first, count, piece);
        sum += gennc_digest_values(buffer->type, piece, first, count);
    }
    free(piece);
    sim->buffers[index].digest = (gennc_digest){sum, !status};
    return status;
}

// Dense rows follow from the description, and rewired ones are saved.
static bool has_fixed_wiring(const gennc_synapses *group) {
    return group->wiring != GENNC_DENSE && group->storage != GENNC_ROWS_PADDED;
}

static gennc_status digest_wiring(gennc_sim *sim, uint32_t group) {
    if (sim->synapses[group].digest.is_known) return GENNC_OK;
    const bool has_bits = sim->model->synapses[group].storage == GENNC_ROWS_BITS;
    return (has_bits ? gennc_digest_bits : sim->model->backend->digest_rows)(sim, group);
}

bool gennc_is_as_built(const gennc_sim *sim, const gennc_kept *kept) {
    return kept->keeping == GENNC_KEEP_DIGEST && !sim->core->buffers[kept->buffer].was_set;
}

gennc_status gennc_save_digests(gennc_writer *writer) {
    gennc_sim *sim = writer->sim;
    for (uint32_t i = 0; i < sim->model->synapse_group_count; i++) {
        if (!has_fixed_wiring(&sim->model->synapses[i])) continue;
        GENNC_TRY(digest_wiring(sim, i));
        gennc_write_number(writer, GENNC_RECORD_WIRING, sim->model->synapses[i].name,
                           sim->synapses[i].digest.sum);
    }
    EACH_KEPT (kept, sim->model) {
        if (!gennc_is_as_built(sim, kept)) continue;
        GENNC_TRY(digest_buffer(sim, kept->buffer));
        gennc_write_number(writer, GENNC_RECORD_DIGEST, kept->name,
                           sim->buffers[kept->buffer].digest.sum);
    }
    return GENNC_OK;
}

static gennc_status refuse_other(const gennc_reader *reader, const char *what, const char *name,
                                 const gennc_source *source) {
    if (source->origin == GENNC_FROM_FILE)
        return gennc_refuse(reader, "the %s of `%s` are not what they were; %s has changed", what,
                            name, source->path);
    return gennc_refuse(reader,
                        "the %s of `%s` are not what they were; an array that they are made from "
                        "has changed, or this version or back end makes them differently",
                        what, name);
}

static gennc_status compare_wiring(gennc_reader *reader, uint32_t group) {
    const gennc_synapses *synapses = &reader->sim->model->synapses[group];
    uint64_t saved;
    GENNC_TRY(gennc_take_number(reader, GENNC_RECORD_WIRING, synapses->name, &saved));
    GENNC_TRY(digest_wiring(reader->sim, group));
    if (saved == reader->sim->synapses[group].digest.sum) return GENNC_OK;
    if (synapses->edge_pre.origin != GENNC_FROM_FILE &&
        synapses->edge_post.origin != GENNC_FROM_FILE)
        return refuse_other(reader, "synapses", synapses->name, &synapses->edge_pre);
    return gennc_refuse(reader,
                        "the synapses of `%s` are not what they were; a file of its edges has "
                        "changed",
                        synapses->name);
}

static gennc_status compare_values(gennc_reader *reader, const gennc_kept *kept) {
    gennc_sim *sim = reader->sim;
    uint64_t saved;
    GENNC_TRY(gennc_take_number(reader, GENNC_RECORD_DIGEST, kept->name, &saved));
    GENNC_TRY(digest_buffer(sim, kept->buffer));
    if (saved == sim->buffers[kept->buffer].digest.sum) return GENNC_OK;
    return refuse_other(reader, "values", kept->name, &sim->model->buffers[kept->buffer].source);
}

gennc_status gennc_compare_digests(gennc_reader *reader) {
    const gennc_model *model = reader->sim->model;
    for (uint32_t i = 0; i < model->synapse_group_count; i++)
        if (has_fixed_wiring(&model->synapses[i])) GENNC_TRY(compare_wiring(reader, i));
    EACH_KEPT (kept, model)
        if (kept->keeping <= GENNC_KEEP_DIGEST &&
            gennc_take_record(reader, GENNC_RECORD_DIGEST, kept->name))
            GENNC_TRY(compare_values(reader, kept));
    return GENNC_OK;
}
