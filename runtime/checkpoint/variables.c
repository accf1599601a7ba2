// Saves and restores variables and arrays, the rows of rewired groups, and variables' pasts.
#include "parts.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

gennc_status gennc_write_range(gennc_writer *writer, uint32_t buffer, uint64_t first,
                               uint64_t count) {
    gennc_sim *sim = writer->sim;
    const size_t bytes = gennc_type_bytes(sim->model->buffers[buffer].type);
    void *piece = gennc_allocate(sim, MIN(count, GENNC_PIECE_VALUES), bytes, "a checkpoint");
    gennc_status status = piece ? GENNC_OK : GENNC_ERROR_MEMORY;
    for (uint64_t done = 0, part; done < count && !status && !writer->failure; done += part) {
        part = MIN(GENNC_PIECE_VALUES, count - done);
        status = sim->model->backend->read(sim, buffer, first + done, part, piece);
        gennc_write_values(writer, piece, part * bytes);
    }
    free(piece);
    return status;
}

static gennc_record values_record(const gennc_sim *sim, const gennc_kept *kept, uint64_t elements) {
    const gennc_buffer *buffer = &sim->model->buffers[kept->buffer];
    return (gennc_record){GENNC_RECORD_VALUES, kept->name, buffer->type,
                          .count = buffer->batches * elements};
}

static bool is_padded(const gennc_model *model, const gennc_buffer *buffer) {
    return buffer->extent == GENNC_PER_SYNAPSE &&
           model->synapses[buffer->owner].storage == GENNC_ROWS_PADDED;
}

// A variable of rewired rows. Their synapses are saved without the gaps, in the order in which the
// model's code meets them, since that order decides its random numbers and its sums.
typedef struct {
    uint32_t *lengths;
    uint32_t row_count;
    uint64_t stride, synapses;
    uint64_t all_rows; // of all batch instances
    size_t bytes;      // of a value
} padding;

static gennc_status read_padding(gennc_sim *sim, const gennc_buffer *buffer, padding *rows) {
    const gennc_synapses *group = &sim->model->synapses[buffer->owner];
    const uint32_t count = sim->model->populations[group->source].size;
    *rows =
        (padding){gennc_allocate(sim, count, sizeof(uint32_t), group->name), count,
                  gennc_row_stride(sim, (uint32_t)buffer->owner),
                  .all_rows = (uint64_t)count * buffer->batches, gennc_type_bytes(buffer->type)};
    if (!rows->lengths) return GENNC_ERROR_MEMORY;
    GENNC_TRY(sim->model->backend->read(sim, group->row_lengths, 0, count, rows->lengths));
    for (uint32_t row = 0; row < count; row++)
        rows->synapses += rows->lengths[row];
    return GENNC_OK;
}

static gennc_status save_rows(gennc_writer *writer, const gennc_kept *kept, const padding *rows) {
    gennc_sim *sim = writer->sim;
    gennc_write_record(writer, values_record(sim, kept, rows->synapses));
    const uint64_t at_once = GENNC_PIECE_VALUES / (rows->stride + 1) + 1;
    char *piece = gennc_allocate(sim, at_once * rows->stride, rows->bytes, "a checkpoint");
    gennc_status status = piece ? GENNC_OK : GENNC_ERROR_MEMORY;
    for (uint64_t row = 0; row < rows->all_rows && !status; row++) {
        if (row % at_once == 0)
            status =
                sim->model->backend->read(sim, kept->buffer, row * rows->stride,
                                          MIN(at_once, rows->all_rows - row) * rows->stride, piece);
        gennc_write_values(writer, piece + row % at_once * rows->stride * rows->bytes,
                           rows->lengths[row % rows->row_count] * rows->bytes);
    }
    free(piece);
    return status;
}

static gennc_status save_values(gennc_writer *writer, const gennc_kept *kept) {
    gennc_sim *sim = writer->sim;
    const gennc_buffer *buffer = &sim->model->buffers[kept->buffer];
    if (is_padded(sim->model, buffer)) {
        padding rows;
        gennc_status status = read_padding(sim, buffer, &rows);
        if (!status) status = save_rows(writer, kept, &rows);
        free(rows.lengths);
        return status;
    }
    const gennc_record record = values_record(sim, kept, sim->buffers[kept->buffer].elements);
    gennc_write_record(writer, record);
    return gennc_write_range(writer, kept->buffer, 0, record.count);
}

static uint64_t slot_count(const gennc_sim *sim, int32_t history) {
    return sim->model->buffers[history].slots;
}

// Where an instance's value of `age` steps before the present one lies, in slots.
static uint64_t slot_of(const gennc_sim *sim, int32_t history, uint32_t batch, uint64_t age) {
    const uint64_t slots = slot_count(sim, history);
    return batch * slots + (sim->tick - 1 - age) % slots;
}

static gennc_status save_past(gennc_writer *writer, const gennc_kept *kept) {
    gennc_sim *sim = writer->sim;
    int32_t longest = sim->core->buffers[kept->buffer].next_history;
    if (longest == GENNC_NONE) return GENNC_OK;
    for (int32_t i = longest; i != GENNC_NONE; i = sim->core->buffers[i].next_history)
        if (slot_count(sim, i) > slot_count(sim, longest)) longest = i;
    const gennc_buffer *history = &sim->model->buffers[longest];
    const uint64_t width = history->elements / slot_count(sim, longest);
    gennc_write_record(writer, (gennc_record){GENNC_RECORD_PAST, kept->name, history->type,
                                              .count = history->batches * history->elements});
    for (uint64_t age = 1; age <= slot_count(sim, longest); age++)
        for (uint32_t batch = 0; batch < history->batches; batch++)
            GENNC_TRY(gennc_write_range(writer, (uint32_t)longest,
                                        slot_of(sim, longest, batch, age) * width, width));
    return GENNC_OK;
}

gennc_status gennc_save_variables(gennc_writer *writer) {
    const gennc_sim *sim = writer->sim;
    EACH_KEPT (kept, sim->model) {
        if (kept->keeping > GENNC_KEEP_DIGEST || sim->core->buffers[kept->buffer].awaited) continue;
        if (!gennc_is_as_built(sim, kept)) GENNC_TRY(save_values(writer, kept));
        GENNC_TRY(save_past(writer, kept));
    }
    return GENNC_OK;
}

// Kernels use some values as indices without looking.
static gennc_status check_values(gennc_reader *reader, const gennc_kept *kept,
                                 const gennc_record *record, uint64_t elements) {
    const gennc_record wanted = values_record(reader->sim, kept, elements);
    GENNC_TRY(gennc_check_record(reader, record, kept->name, wanted.type, wanted.count));
    for (uint64_t i = 0; kept->limit > 0 && i < record->count; i++)
        if (((const uint32_t *)record->values)[i] >= kept->limit)
            return gennc_refuse_record(reader, kept->name);
    return GENNC_OK;
}

static gennc_status restore_rows(gennc_reader *reader, const gennc_kept *kept,
                                 const gennc_record *record, const padding *rows) {
    gennc_sim *sim = reader->sim;
    GENNC_TRY(check_values(reader, kept, record, rows->synapses));
    char *padded = gennc_allocate(sim, rows->all_rows * rows->stride, rows->bytes, kept->name);
    if (!padded) return GENNC_ERROR_MEMORY;
    const char *packed = record->values;
    gennc_status status = GENNC_OK;
    for (uint64_t row = 0; row < rows->all_rows && !status; row++) {
        const size_t length = rows->lengths[row % rows->row_count];
        if (length > rows->stride)
            status = gennc_refuse_record(reader, kept->name);
        else
            memcpy(padded + row * rows->stride * rows->bytes, packed, length * rows->bytes);
        packed += length * rows->bytes;
    }
    if (!status)
        status = gennc_write_stored(sim, kept->buffer, padded, rows->all_rows * rows->stride);
    free(padded);
    return status;
}

// The order in which edges were given holds only until the first rewiring.
static void forget_stale_order(gennc_sim *sim, uint32_t group, const padding *rows) {
    if (rows->synapses == sim->synapses[group].count) return;
    free(sim->core->groups[group].place);
    sim->core->groups[group].place = NULL;
}

static gennc_status restore_values(gennc_reader *reader, const gennc_kept *kept,
                                   const gennc_record *record) {
    gennc_sim *sim = reader->sim;
    const gennc_buffer *buffer = &sim->model->buffers[kept->buffer];
    sim->core->buffers[kept->buffer].was_set = true;
    if (is_padded(sim->model, buffer)) {
        padding rows;
        gennc_status status = read_padding(sim, buffer, &rows);
        if (!status) status = restore_rows(reader, kept, record, &rows);
        forget_stale_order(sim, (uint32_t)buffer->owner, &rows);
        free(rows.lengths);
        return status;
    }
    if (record && (buffer->is_frozen || (buffer->hidden && buffer->extent == GENNC_ARRAY)))
        return gennc_refuse_record(reader, kept->name);
    GENNC_TRY(check_values(reader, kept, record,
                           record && buffer->extent == GENNC_ARRAY
                               ? record->count
                               : sim->buffers[kept->buffer].elements));
    return gennc_write_stored(sim, kept->buffer, record->values, record->count);
}

gennc_status gennc_restore_variables(gennc_reader *reader) {
    const gennc_model *model = reader->sim->model;
    EACH_KEPT (kept, model) {
        if (kept->keeping > GENNC_KEEP_DIGEST) continue;
        const gennc_buffer *buffer = &model->buffers[kept->buffer];
        const gennc_record *record = gennc_take_record(reader, GENNC_RECORD_VALUES, kept->name);
        const bool may_be_left_out = !is_padded(model, buffer) &&
                                     (buffer->source.origin == GENNC_FROM_HOST ||
                                      gennc_take_record(reader, GENNC_RECORD_DIGEST, kept->name));
        if (record || !may_be_left_out) GENNC_TRY(restore_values(reader, kept, record));
    }
    return GENNC_OK;
}

// Back ends remember more than they need, and not all the same.
static gennc_status restore_history(gennc_reader *reader, const char *name, int32_t index) {
    gennc_sim *sim = reader->sim;
    const gennc_buffer *history = &sim->model->buffers[index];
    const uint64_t width = history->elements / slot_count(sim, index);
    const gennc_record *record = gennc_take_record(reader, GENNC_RECORD_PAST, name);
    const uint64_t ages = record ? record->count / width / history->batches : 0;
    GENNC_TRY(
        gennc_check_record(reader, record, name, history->type, ages * width * history->batches));
    const size_t bytes = width * gennc_type_bytes(history->type);
    char *ring = gennc_allocate(sim, history->batches * slot_count(sim, index), bytes, name);
    if (!ring) return GENNC_ERROR_MEMORY;
    const char *saved = record->values;
    for (uint64_t age = 1; age <= MIN(ages, slot_count(sim, index)); age++)
        for (uint32_t batch = 0; batch < history->batches; batch++, saved += bytes)
            memcpy(ring + slot_of(sim, index, batch, age) * bytes, saved, bytes);
    const gennc_status status = sim->model->backend->write(sim, (uint32_t)index, ring);
    free(ring);
    return status;
}

gennc_status gennc_restore_histories(gennc_reader *reader) {
    const gennc_buffer_notes *notes = reader->sim->core->buffers;
    EACH_KEPT (kept, reader->sim->model)
        for (int32_t i = notes[kept->buffer].next_history; i != GENNC_NONE;
             i = notes[i].next_history)
            GENNC_TRY(restore_history(reader, kept->name, i));
    return GENNC_OK;
}
