// Turns arriving spikes into stretches of synapses, and hands those to the delivery kernels.
#include "engine.h"

#include <stdlib.h>

enum { STRETCHES_AT_ONCE = 256 };

size_t cpu_queue_count(const gennc_sim *sim, const cpu_projection *layout) {
    const cpu_engine *engine = sim->engine;
    return (size_t)engine->block_count * sim->model->batch_size * (layout->queue_mask + 1);
}

// One projection's delivery to one block of one batch instance.
typedef struct {
    const gennc_sim *sim;
    const gennc_projection *projection;
    const cpu_projection *layout;
    uint32_t block, blocks;
    gennc_work *work;
} cpu_delivery;

static cpu_delivery begin_delivery(const gennc_sim *sim, uint32_t index, uint32_t block,
                                   gennc_work *work) {
    const cpu_engine *engine = sim->engine;
    return (cpu_delivery){sim,
                          &sim->model->projections[index],
                          &engine->projections[index],
                          block,
                          engine->block_count,
                          work};
}

static const gennc_synapses *leader_of(const cpu_delivery *delivery) {
    return &delivery->sim->model->synapses[delivery->projection->members[0]];
}

static const uint32_t *target_slice(const cpu_delivery *delivery) {
    const cpu_engine *engine = delivery->sim->engine;
    return engine->populations[leader_of(delivery)->target].slice + delivery->block;
}

static bool run_kernel(const cpu_delivery *delivery, const gennc_stretch *stretches, size_t count) {
    if (count == 0) return true;
    gennc_work *work = delivery->work;
    work->stretches = stretches;
    work->stretch_count = count;
    work->targets = delivery->layout->targets;
    work->first_post = delivery->projection->member_count > 1 ? 0 : target_slice(delivery)[0];
    return cpu_call_step(delivery->sim, delivery->projection->call, delivery->block, work);
}

// Before the first spike could arrive, this wraps round to a slot that is still empty.
static const uint32_t *arrivals_from(const cpu_delivery *delivery, uint32_t source_block) {
    const cpu_engine *engine = delivery->sim->engine;
    return cpu_spike_list(&engine->populations[leader_of(delivery)->source], delivery->work->batch,
                          delivery->work->tick - 1 - delivery->projection->axonal_delay,
                          source_block);
}

static gennc_stretch row_in_block(const cpu_delivery *delivery, uint32_t pre) {
    const uint64_t *offsets = delivery->layout->offsets;
    if (offsets) {
        offsets += (size_t)pre * delivery->blocks + delivery->block;
        return (gennc_stretch){offsets[0], (uint32_t)(offsets[1] - offsets[0]), pre};
    }
    const uint32_t *slice = target_slice(delivery);
    const uint64_t row_length = delivery->sim->model->populations[leader_of(delivery)->target].size;
    return (gennc_stretch){pre * row_length + slice[0], slice[1] - slice[0], pre};
}

static bool deliver_on_arrival(const cpu_delivery *delivery) {
    gennc_stretch stretches[STRETCHES_AT_ONCE];
    size_t count = 0;
    for (uint32_t block = 0; block < delivery->blocks; block++) {
        const uint32_t *list = arrivals_from(delivery, block);
        for (uint32_t i = 1; i <= list[0]; i++) {
            stretches[count] = row_in_block(delivery, list[i]);
            count += stretches[count].count > 0;
            if (count < STRETCHES_AT_ONCE) continue;
            if (!run_kernel(delivery, stretches, count)) return false;
            count = 0;
        }
    }
    return run_kernel(delivery, stretches, count);
}

static cpu_queue *queues_of(const cpu_delivery *delivery) {
    const size_t instance =
        (size_t)delivery->block * delivery->sim->model->batch_size + delivery->work->batch;
    return delivery->layout->queues + instance * (delivery->layout->queue_mask + 1);
}

static bool grow(cpu_queue *queue) {
    const size_t capacity = 2 * queue->capacity + 4;
    gennc_stretch *items = realloc(queue->items, capacity * sizeof *items);
    if (items) *queue = (cpu_queue){items, queue->count, capacity};
    return items != NULL;
}

static bool enqueue_row(const cpu_delivery *delivery, cpu_queue *queues, uint32_t pre) {
    const cpu_projection *layout = delivery->layout;
    const size_t part = (size_t)pre * delivery->blocks + delivery->block;
    const uint64_t tick = delivery->work->tick, end = layout->offsets[part + 1];
    const cpu_segment *segment = layout->segments[part];
    for (uint64_t first = layout->offsets[part]; first < end; first += segment++->count) {
        cpu_queue *queue = &queues[(tick + segment->delay) & layout->queue_mask];
        if (queue->count == queue->capacity && !grow(queue)) return false;
        queue->items[queue->count++] = (gennc_stretch){first, segment->count, pre};
    }
    return true;
}

static bool deliver_queue(const cpu_delivery *delivery) {
    cpu_queue *queue = &queues_of(delivery)[delivery->work->tick & delivery->layout->queue_mask];
    const size_t count = queue->count;
    queue->count = 0;
    return run_kernel(delivery, queue->items, count);
}

static bool deliver_when_due(const cpu_delivery *delivery) {
    cpu_queue *queues = queues_of(delivery);
    for (uint32_t block = 0; block < delivery->blocks; block++) {
        const uint32_t *list = arrivals_from(delivery, block);
        for (uint32_t i = 1; i <= list[0]; i++) {
            if (enqueue_row(delivery, queues, list[i])) continue;
            cpu_note_failure(delivery->sim->engine, (gennc_fault){0}, 0);
            return false;
        }
    }
    return deliver_queue(delivery);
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

bool cpu_deliver(const gennc_sim *sim, uint32_t block, gennc_work *work) {
    const gennc_model *model = sim->model;
    for (const cpu_spill *spill = ((const cpu_engine *)sim->engine)->spills; spill;
         spill = spill->next)
        if (spill->tick == work->tick) add_spill(sim, spill, block, work->batch);
    for (uint32_t index = 0; index < model->projection_count; index++) {
        const cpu_delivery delivery = begin_delivery(sim, index, block, work);
        if (delivery.projection->call == GENNC_NONE ||
            !model->populations[leader_of(&delivery)->source].spikes)
            continue;
        if (!(delivery.layout->queues ? deliver_when_due(&delivery)
                                      : deliver_on_arrival(&delivery)))
            return false;
    }
    return true;
}

static cpu_spill *spill_for(gennc_sim *sim, uint64_t tick) {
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

static bool has_waiting(const gennc_sim *sim, const cpu_projection *layout, uint64_t tick) {
    for (size_t i = tick & layout->queue_mask; i < cpu_queue_count(sim, layout);
         i += layout->queue_mask + 1)
        if (layout->queues[i].count > 0) return true;
    return false;
}

// A spike that has arrived must act with the weights and delays that it met.
gennc_status cpu_spill_queues(gennc_sim *sim, uint32_t index) {
    cpu_engine *engine = sim->engine;
    const cpu_projection *layout = &engine->projections[index];
    void *const inputs = engine->inputs;
    for (gennc_work work = {.tick = sim->tick};
         layout->queues && work.tick <= sim->tick + layout->queue_mask; work.tick++) {
        if (!has_waiting(sim, layout, work.tick)) continue;
        const cpu_spill *spill = spill_for(sim, work.tick);
        if (!spill) return gennc_fail(sim, GENNC_ERROR_MEMORY, "out of memory for delayed input");
        engine->inputs = spill->inputs;
        cpu_bind_arguments(sim);
        engine->inputs = inputs;
        for (uint32_t block = 0; block < engine->block_count; block++) {
            const cpu_delivery delivery = begin_delivery(sim, index, block, &work);
            for (work.batch = 0; work.batch < sim->model->batch_size; work.batch++)
                deliver_queue(&delivery); // such a kernel cannot fault
        }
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
