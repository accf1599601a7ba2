// What passes between ranks that have different neurons: after each stint, their spikes and the
// values that synapses read at their sources; and whatever a pass needs, or has summed.
#include "territory.h"

#include <assert.h>
#include <string.h>

typedef struct {
    uint32_t *items, count;
} cpu_buffer_list;

enum {
    CHANGED, // by a step, for the rank's own neurons
    NEEDED,  // whole, by some route
    SENT,    // after each stint, since both hold
    SUMMED,  // by routes across their targets
    LIST_KINDS,
};

typedef struct cpu_exchanges {
    cpu_buffer_list lists[LIST_KINDS];
    cpu_scratch packet;
} cpu_exchanges;

// 0 unless it has a value for each of some neurons, which only their rank works on.
static uint32_t neurons_in(const gennc_sim *sim, uint32_t index) {
    const gennc_buffer *buffer = &sim->model->buffers[index];
    switch (buffer->extent) {
    case GENNC_PER_NEURON: return buffer->is_partial ? 0 : (uint32_t)buffer->elements;
    case GENNC_HISTORY: return (uint32_t)(buffer->elements / buffer->slots);
    case GENNC_DELAY_RING: return sim->model->populations[buffer->owner].size;
    default: return 0;
    }
}

#define EACH_ADDRESS(binding, model, index)                                                        \
    for (const gennc_binding *binding = (model)->bindings + (model)->calls[index].first_binding,   \
                             *end_ = binding + (model)->calls[index].binding_count;                \
         binding < end_; binding++)                                                                \
        if (binding->kind == GENNC_BIND_ADDRESS)

static bool is_logged(const gennc_model *model, const gennc_route *route,
                      const gennc_binding *binding) {
    const gennc_binding *first = model->bindings + model->calls[route->call].first_binding;
    for (uint32_t i = 0; i < route->logged_count; i++)
        if (first + route->logged[i].argument == binding) return true;
    return false;
}

static void note_changes(const gennc_sim *sim, int32_t call, uint8_t *kinds) {
    EACH_ADDRESS (binding, sim->model, call)
        if (binding->is_written && neurons_in(sim, (uint32_t)binding->index) > 0)
            kinds[binding->index] |= 1 << CHANGED;
}

// `kinds` gets a bit for each list that a buffer is in.
static void classify(const gennc_sim *sim, uint8_t *kinds) {
    const gennc_model *model = sim->model;
    for (uint32_t i = 0; i < model->population_count; i++)
        if (model->populations[i].call != GENNC_NONE)
            note_changes(sim, model->populations[i].call, kinds);
    for (uint32_t i = 0; i < model->route_count; i++) {
        const gennc_route *route = &model->routes[i];
        note_changes(sim, route->call, kinds);
        EACH_ADDRESS (binding, model, route->call) {
            if (model->buffers[binding->index].is_partial)
                kinds[binding->index] |= 1 << SUMMED;
            else if (binding->is_of_source && !is_logged(model, route, binding))
                kinds[binding->index] |= 1 << NEEDED;
        }
    }
    for (uint32_t i = 0; i < model->buffer_count; i++)
        if (kinds[i] == (1 << CHANGED | 1 << NEEDED)) kinds[i] ^= 1 << CHANGED | 1 << SENT;
}

static gennc_status make_lists(gennc_sim *sim, const uint8_t *kinds, cpu_buffer_list *lists) {
    for (unsigned kind = 0; kind < LIST_KINDS; kind++) {
        CPU_NEW(sim, lists[kind].items, sim->model->buffer_count, "tables");
        for (uint32_t i = 0; i < sim->model->buffer_count; i++)
            if (kinds[i] >> kind & 1) lists[kind].items[lists[kind].count++] = i;
    }
    return GENNC_OK;
}

gennc_status cpu_plan_exchanges(gennc_sim *sim) {
    cpu_engine *engine = sim->engine;
    uint8_t *kinds;
    CPU_NEW(sim, engine->exchanges, 1, "tables");
    CPU_NEW(sim, kinds, sim->model->buffer_count, "tables");
    classify(sim, kinds);
    const gennc_status status = make_lists(sim, kinds, engine->exchanges->lists);
    cpu_free(kinds);
    return status;
}

void cpu_free_exchanges(cpu_engine *engine) {
    if (!engine->exchanges) return;
    for (unsigned kind = 0; kind < LIST_KINDS; kind++)
        cpu_free(engine->exchanges->lists[kind].items);
    cpu_free(engine->exchanges->packet.bytes);
    cpu_free(engine->exchanges);
}

// One walk measures a packet, fills it, or takes another rank's apart.
typedef struct {
    const gennc_sim *sim;
    enum { MEASURING, PACKING, UNPACKING } way;
    uint32_t rank; // whose it is
    char *bytes;
    size_t size; // so far
} cpu_packet;

typedef void cpu_contents(cpu_packet *packet, void *context);

static void carry(cpu_packet *packet, void *values, size_t bytes) {
    if (packet->way == PACKING) memcpy(packet->bytes + packet->size, values, bytes);
    if (packet->way == UNPACKING) memcpy(values, packet->bytes + packet->size, bytes);
    packet->size += bytes;
}

static gennc_status exchange(gennc_sim *sim, cpu_contents *contents, void *context) {
    const cpu_engine *engine = sim->engine;
    const gennc_ranks *peers = engine->peers;
    cpu_packet packet = {sim, MEASURING, peers->rank, NULL, 0};
    contents(&packet, context);
    char *bytes = cpu_reserve(&engine->exchanges->packet, packet.size);
    if (!bytes) return gennc_out_of_memory(sim, packet.size, "messages to other ranks");
    contents(&(cpu_packet){sim, PACKING, peers->rank, bytes, 0}, context);
    gennc_gathered all;
    GENNC_TRY(peers->exchange(sim, bytes, packet.size, &all));
    for (uint32_t rank = 0; rank < peers->count; rank++)
        if (rank != peers->rank)
            contents(&(cpu_packet){sim, UNPACKING, rank, (char *)all.bytes + all.starts[rank], 0},
                     context);
    return GENNC_OK;
}

static void carry_stripes(cpu_packet *packet, const cpu_stripes *stripes) {
    const uint32_t ranks = ((const cpu_engine *)packet->sim->engine)->peers->count;
    const cpu_reach own = cpu_territory_of(stripes->neurons, packet->rank, ranks);
    for (size_t i = 0; i < stripes->count; i++)
        carry(packet, stripes->values + i * stripes->stride + own.begin * stripes->value_bytes,
              cpu_width(own) * stripes->value_bytes);
}

typedef struct {
    cpu_stripes first;
    size_t count, spacing;
} cpu_copies;

static void carry_copies(cpu_packet *packet, void *context) {
    const cpu_copies *copies = context;
    cpu_stripes stripes = copies->first;
    for (size_t i = 0; i < copies->count; i++) {
        stripes.values = copies->first.values + i * copies->spacing;
        carry_stripes(packet, &stripes);
    }
}

gennc_status cpu_fetch_stripes(gennc_sim *sim, cpu_stripes first, size_t copies, size_t spacing) {
    return exchange(sim, carry_copies, &(cpu_copies){first, copies, spacing});
}

cpu_stripes cpu_stripes_of(const gennc_sim *sim, uint32_t index) {
    const gennc_buffer *buffer = &sim->model->buffers[index];
    const uint32_t neurons = neurons_in(sim, index);
    assert(neurons > 0);
    const size_t bytes = gennc_type_bytes(buffer->type);
    return (cpu_stripes){((const cpu_engine *)sim->engine)->buffers[index].memory, neurons, bytes,
                         sim->buffers[index].elements / neurons * buffer->batches, neurons * bytes};
}

gennc_status cpu_fetch_buffer(gennc_sim *sim, uint32_t index) {
    cpu_buffer *buffer = &((cpu_engine *)sim->engine)->buffers[index];
    if (!buffer->lacks_others) return GENNC_OK;
    GENNC_TRY(cpu_fetch_stripes(sim, cpu_stripes_of(sim, index), 1, 0));
    buffer->lacks_others = false;
    return GENNC_OK;
}

static size_t values_in(const gennc_sim *sim, uint32_t index) {
    return sim->buffers[index].elements * sim->model->buffers[index].batches;
}

gennc_status cpu_fetch_for_routes(gennc_sim *sim) {
    const cpu_engine *engine = sim->engine;
    const cpu_buffer_list *lists = engine->exchanges->lists;
    for (uint32_t i = 0; i < lists[NEEDED].count; i++)
        GENNC_TRY(cpu_fetch_buffer(sim, lists[NEEDED].items[i]));
    for (uint32_t i = 0; i < lists[CHANGED].count; i++)
        engine->buffers[lists[CHANGED].items[i]].lacks_others = true;
    // A rank's neurons have emptied only their own sums.
    for (uint32_t i = 0; i < lists[SUMMED].count; i++) {
        const uint32_t index = lists[SUMMED].items[i];
        memset(engine->buffers[index].memory, 0,
               values_in(sim, index) * gennc_type_bytes(sim->model->buffers[index].type));
    }
    return GENNC_OK;
}

static gennc_status total(gennc_sim *sim, uint32_t index, gennc_fold fold) {
    const cpu_engine *engine = sim->engine;
    return engine->peers->fold(sim, engine->buffers[index].memory, values_in(sim, index),
                               sim->model->buffers[index].type, fold);
}

bool cpu_routes_add_across(const cpu_engine *engine) {
    return engine->peers && engine->exchanges->lists[SUMMED].count > 0;
}

gennc_status cpu_total_route_sums(gennc_sim *sim) {
    const cpu_buffer_list *summed = &((const cpu_engine *)sim->engine)->exchanges->lists[SUMMED];
    for (uint32_t i = 0; i < summed->count; i++)
        GENNC_TRY(total(sim, summed->items[i], GENNC_SUM));
    return GENNC_OK;
}

// Lower ranks' spikes gather in the first of a tick's lists, and higher ranks' in the last.
static void carry_spikes(cpu_packet *packet, const cpu_population *population, uint32_t list,
                         uint32_t batch, uint64_t tick) {
    const cpu_engine *engine = packet->sim->engine;
    uint32_t *lower = cpu_spike_list(population, list, batch, tick, 0),
             *higher = cpu_spike_list(population, list, batch, tick, engine->sender_count - 1);
    uint32_t count = 0;
    if (packet->way == UNPACKING) {
        uint32_t *spikes = packet->rank < engine->peers->rank ? lower : higher;
        carry(packet, &count, sizeof count);
        carry(packet, spikes + 1 + spikes[0], count * sizeof count);
        spikes[0] += count;
        return;
    }
    lower[0] = higher[0] = 0;
    for (uint32_t own = 1; own <= engine->block_count; own++)
        count += *cpu_spike_list(population, list, batch, tick, own);
    carry(packet, &count, sizeof count);
    for (uint32_t own = 1; own <= engine->block_count; own++) {
        uint32_t *spikes = cpu_spike_list(population, list, batch, tick, own);
        carry(packet, spikes + 1, spikes[0] * sizeof count);
    }
}

// A step fills the slot of a history for the tick before its own.
static void carry_values(cpu_packet *packet, uint32_t index, uint64_t steps) {
    const gennc_sim *sim = packet->sim;
    const gennc_buffer *buffer = &sim->model->buffers[index];
    cpu_stripes all = cpu_stripes_of(sim, index);
    if (buffer->extent != GENNC_HISTORY) {
        carry_stripes(packet, &all);
        return;
    }
    for (uint64_t tick = sim->tick; tick < sim->tick + steps; tick++)
        carry_stripes(packet, &(cpu_stripes){all.values + (tick - 1) % buffer->slots * all.stride,
                                             all.neurons, all.value_bytes, buffer->batches,
                                             buffer->slots * all.stride});
}

typedef struct {
    uint64_t steps;
    uint32_t has_failed; // on any rank so far
} cpu_news;

static void carry_news(cpu_packet *packet, void *context) {
    const gennc_sim *sim = packet->sim;
    const gennc_model *model = sim->model;
    const cpu_engine *engine = sim->engine;
    cpu_news *news = context;
    uint32_t has_failed = news->has_failed;
    carry(packet, &has_failed, sizeof has_failed);
    news->has_failed |= has_failed;
    for (uint32_t index = 0; index < model->population_count; index++)
        for (uint32_t list = 0; list < model->populations[index].lists; list++)
            for (uint32_t batch = 0; batch < model->batch_size; batch++)
                for (uint64_t tick = sim->tick; tick < sim->tick + news->steps; tick++)
                    carry_spikes(packet, &engine->populations[index], list, batch, tick);
    const cpu_buffer_list *sent = &engine->exchanges->lists[SENT];
    for (uint32_t i = 0; i < sent->count; i++)
        carry_values(packet, sent->items[i], news->steps);
}

gennc_status cpu_exchange_stint(gennc_sim *sim, uint64_t steps, gennc_status status) {
    // The spikes from before a fault are still recorded.
    cpu_news news = {steps, status != GENNC_OK};
    GENNC_TRY(exchange(sim, carry_news, &news));
    return news.has_failed ? GENNC_TOGETHER(sim, status) : GENNC_OK;
}

gennc_status cpu_fetch_for_pass(gennc_sim *sim, const gennc_pass *pass) {
    if (pass->kind > GENNC_PASS_ROWS) return GENNC_OK;
    EACH_ADDRESS (binding, sim->model, pass->call) {
        const uint32_t index = (uint32_t)binding->index;
        if (!pass->is_shared_out || binding->is_of_source) GENNC_TRY(cpu_fetch_buffer(sim, index));
        if (pass->is_shared_out && binding->is_written && neurons_in(sim, index) > 0)
            ((cpu_engine *)sim->engine)->buffers[index].lacks_others = true;
    }
    return GENNC_OK;
}

gennc_status cpu_total_pass(gennc_sim *sim, const gennc_pass *pass) {
    if (!pass->is_shared_out) return GENNC_OK;
    for (uint32_t i = 0; i < pass->reduction_count; i++)
        if (pass->reductions[i].over_elements)
            GENNC_TRY(total(sim, (uint32_t)pass->reductions[i].buffer, pass->reductions[i].fold));
    EACH_ADDRESS (binding, sim->model, pass->call) {
        const gennc_buffer *buffer = &sim->model->buffers[binding->index];
        if (buffer->is_partial && buffer->extent != GENNC_PER_SYNAPSE)
            GENNC_TRY(total(sim, (uint32_t)binding->index, buffer->fold));
    }
    return GENNC_OK;
}
