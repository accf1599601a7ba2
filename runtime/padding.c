// Rows that are rewired. Kernels keep them unsorted, a fixed stride apart; users see them sorted.
#include "core.h"

#include <stdlib.h>
#include <string.h>

static uint32_t row_count_of(const gennc_sim *sim, uint32_t group) {
    return sim->model->populations[sim->model->synapses[group].source].size;
}

static void spread(const gennc_sim *sim, const gennc_buffer *buffer, const uint64_t *start,
                   const char *packed, char *padded) {
    const uint32_t group = (uint32_t)buffer->owner, rows = row_count_of(sim, group);
    const size_t bytes = gennc_type_bytes(buffer->type), stride = gennc_row_stride(sim, group);
    for (uint64_t row = 0; row < (uint64_t)buffer->batches * rows;
         row++, padded += stride * bytes) {
        const uint64_t length = start[row % rows + 1] - start[row % rows];
        memcpy(padded, packed, length * bytes);
        packed += length * bytes;
        // Partial results must start from their identity in any slot.
        for (size_t slot = length; buffer->source.origin == GENNC_FROM_CONSTANT && slot < stride;
             slot++)
            memcpy(padded + slot * bytes, buffer->source.values, bytes);
    }
}

static gennc_status pad_buffer(gennc_sim *sim, uint32_t index, const uint64_t *start) {
    const gennc_buffer *buffer = &sim->model->buffers[index];
    const gennc_backend *backend = sim->model->backend;
    const uint32_t group = (uint32_t)buffer->owner;
    const uint64_t count = sim->synapses[group].count,
                   slots = (uint64_t)row_count_of(sim, group) * gennc_row_stride(sim, group);
    const size_t bytes = buffer->batches * gennc_type_bytes(buffer->type);
    char *packed = gennc_allocate(sim, count, bytes, buffer->name),
         *padded = gennc_allocate(sim, slots, bytes, buffer->name);
    gennc_status status = packed && padded
                              ? backend->read(sim, index, 0, count * buffer->batches, packed)
                              : GENNC_ERROR_MEMORY;
    if (!status) spread(sim, buffer, start, packed, padded);
    free(packed);
    if (!status) status = gennc_resize(sim, index, slots);
    if (!status) status = backend->write(sim, index, padded);
    free(padded);
    return status;
}

static gennc_status pad(gennc_sim *sim, uint32_t group, const uint64_t *start, uint32_t *lengths) {
    for (int32_t i = sim->core->groups[group].first_buffer; i != GENNC_NONE;
         i = sim->core->buffers[i].next_in_group)
        GENNC_TRY(pad_buffer(sim, (uint32_t)i, start));
    for (uint32_t row = 0; row < row_count_of(sim, group); row++)
        lengths[row] = (uint32_t)(start[row + 1] - start[row]);
    return sim->model->backend->write(sim, sim->model->synapses[group].row_lengths, lengths);
}

gennc_status gennc_pad_rows(gennc_sim *sim, uint32_t group) {
    const gennc_synapses *synapses = &sim->model->synapses[group];
    gennc_rows rows = {0};
    if (synapses->wiring != GENNC_EDGES) GENNC_TRY(gennc_fetch_rows(sim, group, &rows));
    uint32_t *lengths =
        gennc_allocate(sim, row_count_of(sim, group), sizeof *lengths, synapses->name);
    const gennc_status status =
        lengths
            ? pad(sim, group, rows.start ? rows.start : sim->synapses[group].edges.start, lengths)
            : GENNC_ERROR_MEMORY;
    free(lengths);
    free(rows.start);
    free(rows.post);
    return status;
}

static uint64_t count_rewirings(const gennc_sim *sim, uint32_t group) {
    uint64_t count = 0;
    for (uint32_t i = 0; i < sim->model->update_group_count; i++) {
        const gennc_update_group *update = &sim->model->update_groups[i];
        for (const gennc_pass *pass = update->passes; pass < update->passes + update->pass_count;
             pass++)
            if (pass->kind == GENNC_PASS_REINDEX && pass->group == (int32_t)group)
                count += sim->update_ticks[i];
    }
    return count;
}

static int compare_keys(const void *left, const void *right) {
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

// Each slot is first a key: its target, and then its place in the row.
static void sort_row(const uint32_t *posts, uint64_t first, uint32_t length, uint64_t *slot,
                     uint32_t *sorted) {
    for (uint32_t i = 0; i < length; i++)
        slot[i] = (uint64_t)posts[first + i] << 32 | i;
    qsort(slot, length, sizeof *slot, compare_keys);
    for (uint32_t i = 0; i < length; i++) {
        sorted[i] = (uint32_t)(slot[i] >> 32);
        slot[i] = first + (uint32_t)slot[i];
    }
}

static gennc_status list_synapses(gennc_sim *sim, uint32_t group, uint32_t *lengths,
                                  uint32_t *posts) {
    const gennc_synapses *synapses = &sim->model->synapses[group];
    gennc_group_notes *notes = &sim->core->groups[group];
    const uint32_t rows = row_count_of(sim, group);
    GENNC_TRY(sim->model->backend->read(sim, synapses->row_lengths, 0, rows, lengths));
    GENNC_TRY(sim->model->backend->read(sim, synapses->posts, 0,
                                        sim->buffers[synapses->posts].elements, posts));
    uint64_t *start = notes->fetched.start =
        gennc_allocate(sim, (size_t)rows + 1, sizeof *start, synapses->name);
    if (!start) return GENNC_ERROR_MEMORY;
    for (uint32_t row = 0; row < rows; row++)
        start[row + 1] = start[row] + lengths[row];
    notes->fetched.post = gennc_allocate(sim, start[rows], sizeof(uint32_t), synapses->name);
    if (notes->fetched.post)
        notes->slot = gennc_allocate(sim, start[rows], sizeof(uint64_t), synapses->name);
    if (!notes->slot) return GENNC_ERROR_MEMORY;
    for (uint32_t row = 0; row < rows; row++)
        sort_row(posts, (uint64_t)row * gennc_row_stride(sim, group), lengths[row],
                 notes->slot + start[row], notes->fetched.post + start[row]);
    sim->synapses[group].count = start[rows];
    return GENNC_OK;
}

gennc_status gennc_follow_rewiring(gennc_sim *sim, uint32_t group) {
    const gennc_synapses *synapses = &sim->model->synapses[group];
    gennc_group_notes *notes = &sim->core->groups[group];
    if (synapses->storage != GENNC_ROWS_PADDED) return GENNC_OK;
    const uint64_t rewirings = count_rewirings(sim, group);
    if (notes->slot && rewirings == notes->rewirings) return GENNC_OK;
    GENNC_TRY(gennc_settle(sim));

    free(notes->fetched.start);
    free(notes->fetched.post);
    free(notes->slot);
    if (rewirings > 0) free(notes->place);
    *notes = (gennc_group_notes){notes->first_buffer, rewirings > 0 ? NULL : notes->place,
                                 .rewirings = rewirings};
    uint32_t *lengths =
        gennc_allocate(sim, row_count_of(sim, group), sizeof *lengths, synapses->name);
    uint32_t *posts =
        gennc_allocate(sim, sim->buffers[synapses->posts].elements, sizeof *posts, synapses->name);
    const gennc_status status =
        lengths && posts ? list_synapses(sim, group, lengths, posts) : GENNC_ERROR_MEMORY;
    free(lengths);
    free(posts);
    return status;
}
