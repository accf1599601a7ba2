// Hands spikes and input that are on their way to a checkpoint, and takes them back, in forms that
// know nothing of blocks.
#include "territory.h"

#include <string.h>
#include <sys/param.h>

typedef enum { READ, WRITE, ADD } cpu_transfer;

// Between `flat`, which has `count` values of an input from `first` on, and the blocks of `inputs`.
// Other ranks' neurons read as zero.
static void transfer(const gennc_sim *sim, uint32_t index, void *inputs, uint64_t first,
                     uint64_t count, char *flat, cpu_transfer way) {
    const cpu_engine *engine = sim->engine;
    const gennc_buffer *input = &sim->model->buffers[index];
    const uint32_t *senders = engine->populations[input->owner].senders;
    const size_t bytes = engine->scalar_bytes;
    for (uint64_t at = first, part; at < first + count; at += part, flat += part * bytes) {
        const uint64_t neuron = at % input->elements;
        uint32_t sender = 0;
        while (senders[sender + 1] <= neuron)
            sender++;
        part = MIN(first + count - at, senders[sender + 1] - neuron);
        const uint32_t block = sender - cpu_sender_of(engine, 0);
        if (block >= engine->block_count) {
            if (way == READ) memset(flat, 0, part * bytes);
            continue;
        }
        char *own = cpu_block_inputs(sim, inputs, block, (uint32_t)(at / input->elements));
        own += (engine->buffers[index].input_slot[block] + neuron - senders[sender]) * bytes;
        if (way == ADD)
            gennc_add_input(input->type, own, flat, part);
        else
            memcpy(way == READ ? flat : own, way == READ ? own : flat, part * bytes);
    }
}

static uint64_t input_count(const gennc_sim *sim, uint32_t index) {
    return sim->model->buffers[index].batches * sim->model->buffers[index].elements;
}

gennc_status cpu_read_input(gennc_sim *sim, uint32_t index, uint64_t first, uint64_t count,
                            void *values) {
    transfer(sim, index, ((cpu_engine *)sim->engine)->inputs, first, count, values, READ);
    return cpu_merge(sim, values, count * ((cpu_engine *)sim->engine)->scalar_bytes);
}

gennc_status cpu_write_input(gennc_sim *sim, uint32_t index, const void *values) {
    transfer(sim, index, ((cpu_engine *)sim->engine)->inputs, 0, input_count(sim, index),
             (char *)values, WRITE);
    return GENNC_OK;
}

typedef struct {
    gennc_sim *sim;
    gennc_parcel_visitor *visit;
    void *context;
    cpu_scratch scratch;
    int32_t *owners; // by buffer: the group that an input goes under, or none
} cpu_listing;

static gennc_status reserve_zeros(cpu_listing *listing, size_t bytes) {
    if (!cpu_reserve(&listing->scratch, bytes))
        return gennc_out_of_memory(listing->sim, bytes, "spikes in flight");
    memset(listing->scratch.bytes, 0, bytes);
    return GENNC_OK;
}

static uint64_t words_of(const gennc_sim *sim, uint32_t population) {
    return gennc_spike_words(sim->model->populations[population].size);
}

static gennc_status list_fired(cpu_listing *listing, gennc_parcel parcel) {
    const gennc_sim *sim = listing->sim;
    const cpu_engine *engine = sim->engine;
    const uint64_t words = words_of(sim, parcel.owner);
    GENNC_TRY(reserve_zeros(listing, sim->model->batch_size * words * sizeof(uint64_t)));
    uint64_t *bits = listing->scratch.bytes;
    parcel.values = bits;
    for (uint32_t batch = 0; batch < sim->model->batch_size; batch++, bits += words) {
        for (uint32_t sender = 0; sender < engine->sender_count; sender++) {
            const uint32_t *spikes = cpu_spike_list(&engine->populations[parcel.owner], parcel.list,
                                                    batch, sim->tick - parcel.ticks, sender);
            gennc_set_spike_bits(bits, spikes + 1, spikes[0]);
        }
    }
    listing->visit(listing->context, &parcel);
    return GENNC_OK;
}

static gennc_status put_fired(gennc_sim *sim, const gennc_parcel *parcel) {
    const cpu_engine *engine = sim->engine;
    const cpu_population *population = &engine->populations[parcel->owner];
    const uint64_t *bits = parcel->values;
    for (uint32_t batch = 0; batch < sim->model->batch_size; batch++) {
        for (uint32_t sender = 0; sender < engine->sender_count; sender++) {
            uint32_t *spikes =
                cpu_spike_list(population, parcel->list, batch, sim->tick - parcel->ticks, sender);
            spikes[0] = gennc_list_spike_bits(bits, population->senders[sender],
                                              population->senders[sender + 1], spikes + 1);
        }
        bits += words_of(sim, parcel->owner);
    }
    return GENNC_OK;
}

static uint32_t delay_of(const cpu_projection *layout, size_t part, uint64_t first) {
    const cpu_segment *segment = layout->segments[part];
    for (uint64_t at = layout->offsets[part]; at < first; segment++)
        at += segment->count;
    return segment->delay;
}

static uint32_t source_of(const gennc_model *model, uint32_t projection) {
    return model->synapses[model->projections[projection].members[0]].source;
}

// A stretch that is queued tells when its spike arrived, by its delay.
static gennc_status list_arrived(cpu_listing *listing, uint32_t index) {
    const gennc_sim *sim = listing->sim;
    const cpu_engine *engine = sim->engine;
    const cpu_projection *layout = &engine->projections[index];
    const size_t slots = layout->queue_mask + 1, batches = sim->model->batch_size;
    const uint64_t words = words_of(sim, source_of(sim->model, index));
    GENNC_TRY(reserve_zeros(listing, slots * batches * words * sizeof(uint64_t)));
    uint64_t *bits = listing->scratch.bytes;
    for (size_t i = 0; i < cpu_queue_count(sim, layout); i++) {
        const size_t block = i / slots / batches, batch = i / slots % batches;
        const uint64_t ahead = (i - sim->tick) & layout->queue_mask;
        for (size_t item = 0; item < layout->queues[i].count; item++) {
            const gennc_stretch *stretch = &layout->queues[i].items[item];
            const size_t part = (size_t)stretch->neuron * engine->block_count + block;
            const uint64_t age = delay_of(layout, part, stretch->first) - ahead;
            gennc_set_spike_bits(bits + (age * batches + batch) * words, &stretch->neuron, 1);
        }
    }
    GENNC_TRY(cpu_merge_bits(listing->sim, bits, slots * batches * words));
    for (uint32_t age = 1; age < slots; age++)
        listing->visit(listing->context, &(gennc_parcel){GENNC_ARRIVED, index, .ticks = age,
                                                         bits + age * batches * words});
    return GENNC_OK;
}

// Queues the parts of a row that were not yet due.
static bool requeue(const gennc_sim *sim, const cpu_projection *layout, uint32_t batch,
                    uint32_t pre, uint32_t age) {
    const uint32_t blocks = ((const cpu_engine *)sim->engine)->block_count;
    for (size_t block = 0, part = (size_t)pre * blocks; block < blocks; block++, part++) {
        cpu_queue *queues =
            layout->queues + (block * sim->model->batch_size + batch) * (layout->queue_mask + 1);
        const cpu_segment *segment = layout->segments[part];
        for (uint64_t first = layout->offsets[part]; first < layout->offsets[part + 1];
             first += segment++->count) {
            if (segment->delay < age) continue;
            cpu_queue *queue = &queues[(sim->tick + segment->delay - age) & layout->queue_mask];
            if (queue->count == queue->capacity && !cpu_grow_queue(queue)) return false;
            queue->items[queue->count++] = (gennc_stretch){first, segment->count, pre};
        }
    }
    return true;
}

static gennc_status put_arrived(gennc_sim *sim, const gennc_parcel *parcel) {
    const cpu_projection *layout = &((const cpu_engine *)sim->engine)->projections[parcel->owner];
    const uint64_t *bits = parcel->values;
    const uint64_t words = words_of(sim, source_of(sim->model, parcel->owner));
    for (uint64_t word = 0; word < sim->model->batch_size * words; word++)
        for (uint64_t rest = bits[word]; rest; rest &= rest - 1)
            if (!requeue(sim, layout, (uint32_t)(word / words),
                         (uint32_t)(word % words * 64) + (uint32_t)__builtin_ctzll(rest),
                         parcel->ticks))
                return gennc_fail(sim, GENNC_ERROR_MEMORY, "out of memory for delayed input");
    return GENNC_OK;
}

// An input goes under the first group that queues for it.
static void name_inputs(const gennc_sim *sim, int32_t *owners) {
    const cpu_engine *engine = sim->engine;
    for (uint32_t i = 0; i < sim->model->buffer_count; i++)
        owners[i] = GENNC_NONE;
    for (int32_t group = (int32_t)sim->model->synapse_group_count; group-- > 0;)
        if (engine->projections[engine->groups[group].projection].queues)
            owners[sim->model->synapses[group].input] = group;
}

static gennc_status list_inputs(cpu_listing *listing, gennc_parcel parcel, void *inputs) {
    const gennc_sim *sim = listing->sim;
    for (uint32_t input = 0; input < sim->model->buffer_count; input++) {
        if (listing->owners[input] == GENNC_NONE) continue;
        const uint64_t count = input_count(sim, input);
        const size_t bytes = count * gennc_type_bytes(sim->model->buffers[input].type);
        GENNC_TRY(reserve_zeros(listing, bytes));
        transfer(sim, input, inputs, 0, count, listing->scratch.bytes, READ);
        GENNC_TRY(cpu_merge(listing->sim, listing->scratch.bytes, bytes));
        parcel.owner = (uint32_t)listing->owners[input];
        parcel.values = listing->scratch.bytes;
        listing->visit(listing->context, &parcel);
    }
    return GENNC_OK;
}

// Kernels add to `inputs`, which is zero before and after.
static gennc_status list_foreseen(cpu_listing *listing, uint32_t ticks, void *inputs) {
    const gennc_sim *sim = listing->sim;
    const cpu_engine *engine = sim->engine;
    uint64_t is_due = false;
    for (uint32_t i = 0; i < engine->route_count; i++) {
        if (!cpu_has_queued(sim, engine->routes[i].layout, sim->tick + ticks)) continue;
        cpu_foresee(sim, &engine->routes[i], sim->tick + ticks);
        is_due = true;
    }
    GENNC_TRY(cpu_agree_on_greatest(listing->sim, &is_due));
    if (!is_due) return GENNC_OK;
    GENNC_TRY(list_inputs(listing, (gennc_parcel){GENNC_FORESEEN, .ticks = ticks}, inputs));
    memset(inputs, 0,
           (size_t)engine->block_count * sim->model->batch_size * engine->input_stride *
               engine->scalar_bytes);
    return GENNC_OK;
}

static gennc_status list_queued(cpu_listing *listing) {
    gennc_sim *sim = listing->sim;
    const cpu_engine *engine = sim->engine;
    CPU_NEW(sim, listing->owners, sim->model->buffer_count, "tables");
    name_inputs(sim, listing->owners);
    for (const cpu_spill *spill = engine->spills; spill; spill = spill->next)
        GENNC_TRY(list_inputs(
            listing, (gennc_parcel){GENNC_DUE, .ticks = (uint32_t)(spill->tick - sim->tick)},
            spill->inputs));
    uint32_t horizon = 0;
    for (uint32_t i = 0; i < sim->model->projection_count; i++) {
        if (!engine->projections[i].queues) continue;
        horizon = MAX(horizon, engine->projections[i].queue_mask);
        GENNC_TRY(list_arrived(listing, i));
    }
    if (horizon == 0) return GENNC_OK;
    void *inputs = cpu_allocate_inputs(sim);
    if (!inputs) return gennc_fail(sim, GENNC_ERROR_MEMORY, "out of memory for delayed input");
    gennc_status status = GENNC_OK;
    cpu_divert_inputs(sim, inputs);
    for (uint32_t ticks = 0; ticks < horizon && !status; ticks++)
        status = list_foreseen(listing, ticks, inputs);
    cpu_bind_arguments(sim);
    cpu_free(inputs);
    return status;
}

static gennc_status put_due(gennc_sim *sim, const gennc_parcel *parcel) {
    const cpu_spill *spill = cpu_spill_for(sim, sim->tick + parcel->ticks);
    if (!spill) return gennc_fail(sim, GENNC_ERROR_MEMORY, "out of memory for delayed input");
    const uint32_t input = (uint32_t)sim->model->synapses[parcel->owner].input;
    transfer(sim, input, spill->inputs, 0, input_count(sim, input), (char *)parcel->values, ADD);
    return GENNC_OK;
}

gennc_status cpu_list_in_flight(gennc_sim *sim, gennc_parcel_visitor *visit, void *context) {
    cpu_listing listing = {sim, visit, .context = context};
    gennc_status status = list_queued(&listing);
    for (gennc_parcel fired = {.kind = GENNC_FIRED};
         !status && gennc_next_fired(sim->model, &fired);)
        status = list_fired(&listing, fired);
    cpu_free(listing.scratch.bytes);
    cpu_free(listing.owners);
    return status;
}

gennc_status cpu_put_in_flight(gennc_sim *sim, const gennc_parcel *parcel) {
    return (parcel->kind == GENNC_FIRED     ? put_fired
            : parcel->kind == GENNC_ARRIVED ? put_arrived
                                            : put_due)(sim, parcel);
}
