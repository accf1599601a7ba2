// Saves and restores spikes and input that are on their way. Input is named after a synapse group
// that feeds it, and is added to whatever that group feeds when it is restored, since back ends and
// strategies differ in which groups share an input, and in what waits in a ring.
#include "parts.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

// Of a dendritic delay, unless the group has a limit of its own.
enum { LONGEST_WAIT = UINT16_MAX };

#define ADD_AS(Real)                                                                               \
    for (uint64_t i = 0; i < count; i++) {                                                         \
        Real *sum = (Real *)sums + i;                                                              \
        *sum = *sum == 0 ? ((const Real *)values)[i] : *sum + ((const Real *)values)[i];           \
    }

void gennc_add_input(gennc_type type, void *sums, const void *values, uint64_t count) {
    if (type == GENNC_FLOAT) {
        ADD_AS(float);
    } else {
        ADD_AS(double);
    }
}

static uint32_t ticks_in_flight(const gennc_model *model, uint32_t population, uint32_t list) {
    uint32_t ticks = 0;
    for (uint32_t i = 0; i < model->route_count; i++) {
        const gennc_route *route = &model->routes[i];
        if (route->trigger != GENNC_ON_EVERY_STEP && route->list == list &&
            gennc_route_origin(model, route) == population && gennc_route_can_run(model, route))
            ticks = MAX(ticks, route->delay + 1);
    }
    return ticks;
}

bool gennc_next_fired(const gennc_model *model, gennc_parcel *parcel) {
    for (; parcel->owner < model->population_count; parcel->owner++, parcel->list = 0)
        for (; parcel->list < model->populations[parcel->owner].lists;
             parcel->list++, parcel->ticks = 0)
            if (++parcel->ticks <= ticks_in_flight(model, parcel->owner, parcel->list)) return true;
    return false;
}

uint32_t gennc_list_spike_bits(const uint64_t *bits, uint32_t begin, uint32_t end,
                               uint32_t *neurons) {
    uint32_t count = 0;
    for (uint32_t neuron = begin; neuron < end; neuron++)
        if (bits[neuron / 64] >> neuron % 64 & 1) neurons[count++] = neuron;
    return count;
}

static gennc_record input_record(const gennc_model *model, gennc_record_kind kind, uint32_t group) {
    const gennc_buffer *input = &model->buffers[model->synapses[group].input];
    return (gennc_record){kind, model->synapses[group].name, input->type,
                          .count = input->batches * input->elements};
}

static gennc_record spikes_record(const gennc_model *model, gennc_record_kind kind,
                                  const char *name, uint32_t population) {
    const uint64_t words = gennc_spike_words(model->populations[population].size);
    return (gennc_record){kind, name, GENNC_UINT64, .count = model->batch_size * words};
}

// What a parcel's record is like, but for its list, ticks and values.
static gennc_record record_for(const gennc_model *model, const gennc_parcel *parcel) {
    const uint32_t owner = parcel->owner;
    switch (parcel->kind) {
    case GENNC_FIRED:
        return spikes_record(model, GENNC_RECORD_FIRED, model->populations[owner].name, owner);
    case GENNC_ARRIVED: {
        const gennc_synapses *first = &model->synapses[model->projections[owner].members[0]];
        return spikes_record(model, GENNC_RECORD_ARRIVED, first->name, first->source);
    }
    case GENNC_DUE: return input_record(model, GENNC_RECORD_DUE, owner);
    default: return input_record(model, GENNC_RECORD_FORESEEN, owner);
    }
}

static void write_unless_zero(gennc_writer *writer, gennc_record record) {
    const char *bytes = record.values;
    const size_t size = record.count * gennc_type_bytes(record.type);
    if (bytes[0] != 0 || memcmp(bytes, bytes + 1, size - 1) != 0)
        gennc_write_record(writer, record);
}

static void save_parcel(void *writer, const gennc_parcel *parcel) {
    gennc_record record = record_for(((gennc_writer *)writer)->sim->model, parcel);
    record.list = parcel->list;
    record.ticks = parcel->ticks;
    record.values = parcel->values;
    write_unless_zero(writer, record);
}

static uint64_t ring_width(const gennc_sim *sim, uint32_t ring) {
    return sim->model->populations[sim->model->buffers[ring].owner].size;
}

// Where an instance's input for `ticks` from now begins.
static uint64_t place_in_ring(const gennc_sim *sim, uint32_t ring, uint32_t batch, uint32_t ticks) {
    const uint64_t width = ring_width(sim, ring), slots = sim->buffers[ring].elements / width;
    return (batch * slots + (sim->tick + ticks) % slots) * width;
}

static gennc_status save_ring(gennc_writer *writer, const gennc_kept *kept) {
    gennc_sim *sim = writer->sim;
    const gennc_buffer *ring = &sim->model->buffers[kept->buffer];
    const uint64_t width = ring_width(sim, kept->buffer), bytes = gennc_type_bytes(ring->type);
    char *slot = gennc_allocate(sim, ring->batches * width, bytes, ring->name);
    gennc_status status = slot ? GENNC_OK : GENNC_ERROR_MEMORY;
    gennc_record due = {GENNC_RECORD_DUE, kept->name, ring->type, ring->batches * width,
                        .values = slot};
    for (; !status && due.ticks < sim->buffers[kept->buffer].elements / width; due.ticks++) {
        for (uint32_t batch = 0; !status && batch < ring->batches; batch++)
            status = sim->model->backend->read(sim, kept->buffer,
                                               place_in_ring(sim, kept->buffer, batch, due.ticks),
                                               width, slot + batch * width * bytes);
        write_unless_zero(writer, due);
    }
    free(slot);
    return status;
}

static gennc_status save_input(gennc_writer *writer, const gennc_kept *kept) {
    const gennc_buffer *input = &writer->sim->model->buffers[kept->buffer];
    const gennc_record record = {GENNC_RECORD_INPUT, kept->name, input->type,
                                 .count = input->batches * input->elements};
    gennc_write_record(writer, record);
    return gennc_write_range(writer, kept->buffer, 0, record.count);
}

// Arrivals mean the same to two simulations that queue the same groups together.
static uint64_t digest_queues(const gennc_model *model) {
    uint64_t sum = 0;
    for (uint32_t i = 0; i < model->projection_count; i++) {
        const gennc_projection *projection = &model->projections[i];
        for (uint32_t member = 0;
             projection->delivery == GENNC_WHEN_DUE && member < projection->member_count; member++)
            sum += gennc_digest_of(projection->members[member], projection->members[0]);
    }
    return sum;
}

gennc_status gennc_save_in_flight(gennc_writer *writer) {
    gennc_sim *sim = writer->sim;
    EACH_KEPT (kept, sim->model) {
        if (kept->keeping == GENNC_KEEP_INPUT) GENNC_TRY(save_input(writer, kept));
        if (kept->keeping == GENNC_KEEP_RING) GENNC_TRY(save_ring(writer, kept));
    }
    gennc_write_number(writer, GENNC_RECORD_COUNTER, "queues", digest_queues(sim->model));
    return sim->model->backend->list_in_flight(sim, save_parcel, writer);
}

static gennc_status check_like(gennc_reader *reader, const gennc_record *record,
                               gennc_record like) {
    return gennc_check_record(reader, record, like.name, like.type, like.count);
}

// Input is added to a copy of its whole buffer.
typedef struct {
    uint32_t buffer;
    char *values;
} copy;

static gennc_status fetch(gennc_sim *sim, copy *whole) {
    const gennc_buffer *buffer = &sim->model->buffers[whole->buffer];
    const uint64_t count = buffer->batches * sim->buffers[whole->buffer].elements;
    whole->values = gennc_allocate(sim, count, gennc_type_bytes(buffer->type), buffer->name);
    if (!whole->values) return GENNC_ERROR_MEMORY;
    return sim->model->backend->read(sim, whole->buffer, 0, count, whole->values);
}

static gennc_status put_back(gennc_sim *sim, copy whole, gennc_status status) {
    if (!status) status = sim->model->backend->write(sim, whole.buffer, whole.values);
    free(whole.values);
    return status;
}

static gennc_status restore_input(gennc_reader *reader, uint32_t group) {
    gennc_sim *sim = reader->sim;
    const gennc_record like = input_record(sim->model, GENNC_RECORD_INPUT, group);
    const gennc_record *record = gennc_take_record(reader, like.kind, like.name);
    if (!record) return GENNC_OK;
    GENNC_TRY(check_like(reader, record, like));
    copy input = {.buffer = (uint32_t)sim->model->synapses[group].input};
    const gennc_status status = fetch(sim, &input);
    if (!status) gennc_add_input(like.type, input.values, record->values, like.count);
    return put_back(sim, input, status);
}

static gennc_status add_to_ring(gennc_sim *sim, uint32_t index, gennc_records due) {
    uint32_t longest = 0;
    for (const gennc_record *record = due.begin; record < due.end; record++)
        longest = MAX(longest, record->ticks);
    GENNC_TRY(gennc_fit_ring(sim, index, longest));
    const uint64_t width = ring_width(sim, index), bytes = gennc_type_bytes(due.begin->type);
    copy ring = {.buffer = index};
    const gennc_status status = fetch(sim, &ring);
    for (const gennc_record *record = due.begin; !status && record < due.end; record++)
        for (uint32_t batch = 0; batch < sim->model->buffers[index].batches; batch++)
            gennc_add_input(record->type,
                            ring.values + place_in_ring(sim, index, batch, record->ticks) * bytes,
                            (const char *)record->values + batch * width * bytes, width);
    return put_back(sim, ring, status);
}

static gennc_status put(gennc_sim *sim, gennc_parcel parcel, const gennc_record *record) {
    parcel.list = record->list;
    parcel.ticks = record->ticks;
    parcel.values = record->values;
    return sim->model->backend->put_in_flight(sim, &parcel);
}

static gennc_status restore_due(gennc_reader *reader, const gennc_projection *projection,
                                uint32_t group, gennc_record_kind kind) {
    gennc_sim *sim = reader->sim;
    const gennc_synapses *synapses = &sim->model->synapses[group];
    const gennc_records due = gennc_take_records(reader, kind, synapses->name);
    if (due.begin == due.end) return GENNC_OK;
    const bool has_ring = synapses->ring != GENNC_NONE;
    const uint64_t slots =
        has_ring ? sim->buffers[synapses->ring].elements / ring_width(sim, (uint32_t)synapses->ring)
                 : synapses->delay_limit;
    for (const gennc_record *record = due.begin; record < due.end; record++) {
        GENNC_TRY(check_like(reader, record, input_record(sim->model, kind, group)));
        if (record->ticks > MAX(LONGEST_WAIT, slots) ||
            (!has_ring && projection->delivery != GENNC_WHEN_DUE))
            return gennc_refuse_record(reader, synapses->name);
        if (!has_ring) GENNC_TRY(put(sim, (gennc_parcel){GENNC_DUE, .owner = group}, record));
    }
    return has_ring ? add_to_ring(sim, (uint32_t)synapses->ring, due) : GENNC_OK;
}

static bool has_stray_bits(const gennc_record *record, uint32_t neurons) {
    const uint64_t *bits = record->values, words = gennc_spike_words(neurons);
    for (uint64_t last = words - 1; neurons % 64 != 0 && last < record->count; last += words)
        if (bits[last] >> neurons % 64) return true;
    return false;
}

// The earliest go first.
static gennc_status restore_spikes(gennc_reader *reader, gennc_parcel parcel, uint32_t population) {
    const gennc_model *model = reader->sim->model;
    const gennc_record like = record_for(model, &parcel);
    const gennc_records spikes = gennc_take_records(reader, like.kind, like.name);
    for (const gennc_record *next = spikes.end; next > spikes.begin; next--) {
        const gennc_record *record = next - 1;
        GENNC_TRY(check_like(reader, record, like));
        const bool is_too_old = parcel.kind == GENNC_FIRED &&
                                record->ticks > ticks_in_flight(model, population, record->list);
        if (record->ticks == 0 || is_too_old ||
            has_stray_bits(record, model->populations[population].size))
            return gennc_refuse_record(reader, like.name);
        GENNC_TRY(put(reader->sim, parcel, record));
    }
    return GENNC_OK;
}

static gennc_status restore_projection(gennc_reader *reader, uint32_t index, bool has_same_queues) {
    const gennc_model *model = reader->sim->model;
    const gennc_projection *projection = &model->projections[index];
    for (uint32_t i = 0; i < projection->member_count; i++) {
        const uint32_t group = projection->members[i];
        GENNC_TRY(restore_input(reader, group));
        GENNC_TRY(restore_due(reader, projection, group, GENNC_RECORD_DUE));
        if (!has_same_queues)
            GENNC_TRY(restore_due(reader, projection, group, GENNC_RECORD_FORESEEN));
    }
    if (!has_same_queues || projection->delivery != GENNC_WHEN_DUE) return GENNC_OK;
    return restore_spikes(reader, (gennc_parcel){GENNC_ARRIVED, .owner = index},
                          model->synapses[projection->members[0]].source);
}

gennc_status gennc_restore_in_flight(gennc_reader *reader) {
    const gennc_model *model = reader->sim->model;
    uint64_t queues;
    GENNC_TRY(gennc_take_number(reader, GENNC_RECORD_COUNTER, "queues", &queues));
    // Both kinds say the same, but only arrivals keep the order of every addition.
    const bool has_same_queues = queues == digest_queues(model);
    gennc_take_records(reader, has_same_queues ? GENNC_RECORD_FORESEEN : GENNC_RECORD_ARRIVED,
                       NULL);
    for (uint32_t i = 0; i < model->projection_count; i++)
        GENNC_TRY(restore_projection(reader, i, has_same_queues));
    for (uint32_t i = 0; i < model->population_count; i++)
        GENNC_TRY(restore_spikes(reader, (gennc_parcel){GENNC_FIRED, .owner = i}, i));
    return GENNC_OK;
}
