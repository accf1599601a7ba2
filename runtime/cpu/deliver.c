// Turns arriving spikes into stretches of synapses, and hands those to the delivery kernels.
#include "territory.h"

#include <stdlib.h>

enum { MOST_STRETCHES = 512, MOST_LOADS = 64, LOADS_AHEAD = 2 };

// What one call of a projection's kernel delivers.
typedef struct {
    const cpu_route *route;
    const gennc_stretch *stretches;
    size_t count;
    uint32_t part, batch;
} cpu_load;

// Loads are collected before any is delivered, so that each can be fetched during those before it.
typedef struct {
    const gennc_sim *sim;
    const cpu_engine *engine;
    uint32_t block, part, batch; // the last two of the load at hand
    gennc_work *work;
    size_t load_count, stretch_count;
    cpu_load loads[MOST_LOADS];
    gennc_stretch stretches[MOST_STRETCHES];
} cpu_round;

size_t cpu_queue_count(const gennc_sim *sim, const cpu_projection *layout) {
    const cpu_engine *engine = sim->engine;
    return (size_t)engine->block_count * sim->model->batch_size * (layout->queue_mask + 1);
}

// A kernel fetches ahead for itself, once it has started.
static void fetch_start(const cpu_load *load) {
    const cpu_route *route = load->route;
    if (route->stream_count == 0) return;
    for (size_t i = 0; i < load->count && i < GENNC_STRETCHES_AHEAD; i++) {
        for (const cpu_stream *stream = route->streams;
             stream < route->streams + route->stream_count; stream++) {
            const uint64_t first = load->batch * stream->batch_stride + load->stretches[i].first;
            gennc_prefetch(stream->values + first * stream->bytes, load->stretches[i].count,
                           stream->bytes);
        }
    }
}

static bool deliver_loads(cpu_round *round) {
    gennc_work *work = round->work;
    const cpu_load *const end = round->loads + round->load_count, *fetched = round->loads;
    round->load_count = round->stretch_count = 0;
    const uint32_t cohort = work->batch;
    bool is_sound = true;
    for (const cpu_load *load = round->loads; load < end && is_sound; load++) {
        for (; fetched < end && fetched <= load + LOADS_AHEAD; fetched++)
            fetch_start(fetched);
        work->batch = load->batch;
        work->stretches = load->stretches;
        work->stretch_count = load->count;
        work->begin = 0;
        work->end = load->route->row_count;
        cpu_aim_at_part(work, load->route, load->part);
        is_sound = cpu_call_step(round->sim, load->route->call, round->block, work);
    }
    work->batch = cohort;
    return is_sound;
}

static inline gennc_stretch row_in_part(const cpu_route *route, uint32_t part, uint32_t pre) {
    const uint64_t *offsets = route->layout->offsets;
    if (offsets) {
        offsets += (size_t)pre * route->layout->part_count + part;
        return (gennc_stretch){offsets[0], (uint32_t)(offsets[1] - offsets[0]), pre};
    }
    const uint32_t begin = route->cut[part], end = route->cut[part + 1];
    if (route->lengths)
        return (gennc_stretch){(uint64_t)pre * route->stride, begin < end ? route->lengths[pre] : 0,
                               pre};
    if (!route->reach)
        return (gennc_stretch){(uint64_t)pre * route->row_length + begin, end - begin, pre};
    const cpu_reach reach = route->reach[pre];
    return (gennc_stretch){0, reach.begin < end && reach.end > begin ? route->stride : 0, pre};
}

// Makes a load of the stretches from `first` on.
static bool close_load(cpu_round *round, const cpu_route *route, size_t first) {
    if (round->stretch_count == first) return true;
    round->loads[round->load_count++] = (cpu_load){
        route, round->stretches + first, round->stretch_count - first, round->part, round->batch};
    return (round->load_count < MOST_LOADS && round->stretch_count < MOST_STRETCHES) ||
           deliver_loads(round);
}

// `first` is where the route's open load begins.
static inline bool add_stretch(cpu_round *round, const cpu_route *route, size_t *first,
                               gennc_stretch stretch) {
    round->stretches[round->stretch_count] = stretch;
    round->stretch_count += stretch.count > 0;
    if (round->stretch_count < MOST_STRETCHES) return true;
    const size_t closed = *first;
    *first = 0;
    return close_load(round, route, closed);
}

static const uint32_t *arrivals(const cpu_round *round, const cpu_route *route, uint32_t sender) {
    return cpu_arrivals(route, round->batch, round->work->tick, sender);
}

static bool load_arriving_rows(cpu_round *round, const cpu_route *route) {
    size_t first = round->stretch_count;
    for (uint32_t sender = 0; sender < round->engine->sender_count; sender++) {
        const uint32_t *list = arrivals(round, route, sender);
        for (uint32_t i = 1; i <= list[0]; i++)
            if (!add_stretch(round, route, &first, row_in_part(route, round->part, list[i])))
                return false;
    }
    return close_load(round, route, first);
}

static bool load_all_rows(cpu_round *round, const cpu_route *route) {
    if (route->storage <= GENNC_ROWS_BITS) {
        round->loads[round->load_count++] = (cpu_load){route, .part = round->part, round->batch};
        return round->load_count < MOST_LOADS || deliver_loads(round);
    }
    size_t first = round->stretch_count;
    for (uint32_t pre = 0; pre < route->row_count; pre++)
        if (!add_stretch(round, route, &first, row_in_part(route, round->part, pre))) return false;
    return close_load(round, route, first);
}

// A column lies wholly in the part of its neuron.
static bool load_columns(cpu_round *round, const cpu_route *route) {
    const uint64_t *start = route->columns->start;
    const uint32_t *cut = route->cut + round->part, *senders = route->origin->senders;
    size_t first = round->stretch_count;
    for (uint32_t sender = 0; sender < round->engine->sender_count; sender++) {
        if (senders[sender] >= cut[1] || senders[sender + 1] <= cut[0]) continue;
        const uint32_t *list = arrivals(round, route, sender);
        for (uint32_t i = 1; i <= list[0]; i++) {
            const uint32_t post = list[i];
            const gennc_stretch column =
                start
                    ? (gennc_stretch){start[post], (uint32_t)(start[post + 1] - start[post]), post}
                    : (gennc_stretch){0, route->row_count, post};
            if (post >= cut[0] && post < cut[1] && !add_stretch(round, route, &first, column))
                return false;
        }
    }
    return close_load(round, route, first);
}

static cpu_queue *queues_of(const cpu_round *round, const cpu_projection *layout) {
    const size_t instance = (size_t)round->block * round->sim->model->batch_size + round->batch;
    return layout->queues + instance * (layout->queue_mask + 1);
}

bool cpu_grow_queue(cpu_queue *queue) {
    const size_t capacity = 2 * queue->capacity + 4;
    gennc_stretch *items = realloc(queue->items, capacity * sizeof *items);
    if (items) *queue = (cpu_queue){items, queue->count, capacity};
    return items != NULL;
}

static bool enqueue_row(const cpu_round *round, const cpu_projection *layout, cpu_queue *queues,
                        uint32_t pre) {
    const size_t part = (size_t)pre * round->engine->block_count + round->block;
    const uint64_t tick = round->work->tick, end = layout->offsets[part + 1];
    const cpu_segment *segment = layout->segments[part];
    for (uint64_t first = layout->offsets[part]; first < end; first += segment++->count) {
        cpu_queue *queue = &queues[(tick + segment->delay) & layout->queue_mask];
        if (queue->count == queue->capacity && !cpu_grow_queue(queue)) return false;
        queue->items[queue->count++] = (gennc_stretch){first, segment->count, pre};
    }
    return true;
}

static bool load_queue(cpu_round *round, const cpu_route *route) {
    cpu_queue *queue =
        &queues_of(round, route->layout)[round->work->tick & route->layout->queue_mask];
    if (queue->count == 0) return true;
    round->loads[round->load_count++] =
        (cpu_load){route, queue->items, queue->count, round->block, round->batch};
    queue->count = 0;
    return round->load_count < MOST_LOADS || deliver_loads(round);
}

static bool load_due_stretches(cpu_round *round, const cpu_route *route) {
    const cpu_projection *layout = route->layout;
    const uint32_t blocks = round->engine->block_count, senders = round->engine->sender_count;
    for (uint32_t sender = 0; sender < senders; sender++) {
        const uint32_t *list = arrivals(round, route, sender);
        for (uint32_t i = 1; i <= list[0]; i++)
            gennc_prefetch(layout->segments[(size_t)list[i] * blocks + round->block],
                           layout->queue_mask / 2, sizeof(cpu_segment));
    }
    cpu_queue *queues = queues_of(round, layout);
    for (uint32_t sender = 0; sender < senders; sender++) {
        const uint32_t *list = arrivals(round, route, sender);
        for (uint32_t i = 1; i <= list[0]; i++) {
            if (enqueue_row(round, layout, queues, list[i])) continue;
            cpu_note_failure(round->sim->engine, (gennc_fault){0}, 0);
            return false;
        }
    }
    return load_queue(round, route);
}

// Clearing the whole of it would cost more than a small step does.
static void begin_round(cpu_round *round, const gennc_sim *sim, uint32_t block, gennc_work *work) {
    round->sim = sim;
    round->engine = sim->engine;
    round->block = block;
    round->work = work;
    round->load_count = round->stretch_count = 0;
}

static void add_spill(const gennc_sim *sim, const cpu_spill *spill, uint32_t block,
                      uint32_t batch) {
    const cpu_engine *engine = sim->engine;
    void *inputs = cpu_block_inputs(sim, engine->inputs, block, batch);
    const void *spilled = cpu_block_inputs(sim, spill->inputs, block, batch);
    for (size_t i = 0; i < engine->input_stride; i++) {
        if (engine->scalar_bytes == sizeof(float))
            ((float *)inputs)[i] += ((const float *)spilled)[i];
        else
            ((double *)inputs)[i] += ((const double *)spilled)[i];
    }
}

static void add_spills(const gennc_sim *sim, uint32_t block, const gennc_work *work) {
    for (const cpu_spill *spill = ((const cpu_engine *)sim->engine)->spills; spill;
         spill = spill->next)
        for (uint32_t batch = work->batch; spill->tick == work->tick && batch < work->batch_end;
             batch++)
            add_spill(sim, spill, block, batch);
}

static bool load_part(cpu_round *round, const cpu_route *route) {
    if (route->layout->queues) return load_due_stretches(round, route);
    if (route->trigger == GENNC_ON_PRE) return load_arriving_rows(round, route);
    return route->trigger == GENNC_ON_POST ? load_columns(round, route)
                                           : load_all_rows(round, route);
}

// A bit for each instance of the work's cohort that may have something to deliver. Finding them all
// at once takes no branch that cannot be predicted.
static uint64_t busy_instances(const cpu_round *round, const cpu_route *route) {
    const gennc_work *work = round->work;
    const uint32_t count = work->batch_end - work->batch;
    // Columns do not make blocks wait, so another may still be writing its list.
    const bool is_unsure = route->trigger == GENNC_ON_POST && round->engine->block_count > 1;
    if (route->trigger == GENNC_ON_EVERY_STEP || route->layout->queues || is_unsure)
        return UINT64_MAX >> (CPU_LARGEST_COHORT - count);
    uint64_t busy = 0;
    for (uint32_t sender = 0; sender < round->engine->sender_count; sender++) {
        const uint32_t *list = cpu_arrivals(route, work->batch, work->tick, sender);
        for (uint32_t i = 0; i < count; i++)
            busy |= (uint64_t)(list[i * route->origin->instance_words] > 0) << i;
    }
    return busy;
}

static bool load_route(cpu_round *round, const cpu_route *route) {
    const cpu_engine *engine = round->engine;
    for (uint64_t busy = busy_instances(round, route); busy; busy &= busy - 1) {
        round->batch = round->work->batch + (uint32_t)__builtin_ctzll(busy);
        for (round->part = cpu_first_part(engine, route, round->block, round->batch);
             round->part < route->layout->part_count; round->part += engine->block_count)
            if (!load_part(round, route)) return false;
    }
    return true;
}

bool cpu_deliver(const gennc_sim *sim, uint32_t block, gennc_work *work) {
    const cpu_engine *engine = sim->engine;
    add_spills(sim, block, work);
    cpu_round round;
    begin_round(&round, sim, block, work);
    for (const cpu_route *route = engine->routes; route < engine->routes + engine->route_count;
         route++)
        if (route->storage != GENNC_ROWS_MADE && !load_route(&round, route)) return false;
    return deliver_loads(&round);
}

cpu_spill *cpu_spill_for(gennc_sim *sim, uint64_t tick) {
    cpu_engine *engine = sim->engine;
    for (cpu_spill *spill = engine->spills; spill; spill = spill->next)
        if (spill->tick == tick) return spill;
    cpu_spill *spill = malloc(sizeof *spill);
    if (!spill) return NULL;
    *spill = (cpu_spill){tick, cpu_allocate_inputs(sim), engine->spills};
    if (spill->inputs) return engine->spills = spill;
    free(spill);
    return NULL;
}

bool cpu_has_queued(const gennc_sim *sim, const cpu_projection *layout, uint64_t tick) {
    if (!layout->queues || tick > sim->tick + layout->queue_mask) return false;
    for (size_t i = tick & layout->queue_mask; i < cpu_queue_count(sim, layout);
         i += layout->queue_mask + 1)
        if (layout->queues[i].count > 0) return true;
    return false;
}

void cpu_divert_inputs(gennc_sim *sim, void *inputs) {
    cpu_engine *engine = sim->engine;
    void *const present = engine->inputs;
    engine->inputs = inputs;
    cpu_bind_arguments(sim);
    engine->inputs = present;
}

void cpu_foresee(const gennc_sim *sim, const cpu_route *route, uint64_t tick) {
    const cpu_engine *engine = sim->engine;
    gennc_work work = {.tick = tick};
    for (uint32_t block = 0; block < engine->block_count; block++) {
        cpu_round round;
        begin_round(&round, sim, block, &work);
        for (round.batch = 0; round.batch < sim->model->batch_size; round.batch++) {
            cpu_queue *queue = &queues_of(&round, route->layout)[tick & route->layout->queue_mask];
            const size_t count = queue->count;
            if (load_queue(&round, route)) deliver_loads(&round); // such a kernel cannot fault
            queue->count = count;
        }
    }
}

// A spike that has arrived must act with the weights and delays that it met.
gennc_status cpu_spill_queues(gennc_sim *sim, uint32_t projection_index) {
    const cpu_engine *engine = sim->engine;
    const cpu_projection *layout = &engine->projections[projection_index];
    for (uint64_t tick = sim->tick; tick <= sim->tick + layout->queue_mask; tick++) {
        // All ranks keep the same spills, so that they can list them together.
        uint64_t is_queued = cpu_has_queued(sim, layout, tick);
        GENNC_TRY(cpu_agree_on_greatest(sim, &is_queued));
        if (!is_queued) continue;
        const cpu_spill *spill = cpu_spill_for(sim, tick);
        if (!spill) return gennc_fail(sim, GENNC_ERROR_MEMORY, "out of memory for delayed input");
        cpu_divert_inputs(sim, spill->inputs);
        const cpu_route *route = engine->routes;
        while (route->layout != layout)
            route++;
        cpu_foresee(sim, route, tick);
        for (size_t i = tick & layout->queue_mask; i < cpu_queue_count(sim, layout);
             i += layout->queue_mask + 1)
            layout->queues[i].count = 0;
    }
    return GENNC_OK;
}

void cpu_drop_spills(cpu_engine *engine, uint64_t before_tick) {
    for (cpu_spill **link = &engine->spills; *link;) {
        cpu_spill *spill = *link;
        if (spill->tick >= before_tick) {
            link = &spill->next;
            continue;
        }
        *link = spill->next;
        cpu_free(spill->inputs);
        free(spill);
    }
}
