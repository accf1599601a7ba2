// Chooses the number of threads, cuts the populations into blocks, and makes what each block owns.
#include "territory.h"

#include <sys/param.h>

enum { NARROW_SLOTS = 65536, LONGEST_WINDOW = 64, LEAST_MADE = 1 << 17 };

// Costs are in cycles, at a guessed rate of firing.
#define TYPICAL_HZ 10.0
#define CYCLES_PER_EVENT 2.0
#define CYCLES_PER_MADE_EVENT 30.0

static uint64_t round_up(uint64_t count, uint64_t multiple) {
    return (count + multiple - 1) / multiple * multiple;
}

static void survey(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    cpu_engine *engine = sim->engine;
    engine->window = LONGEST_WINDOW;
    for (const gennc_route *route = model->routes; route < model->routes + model->route_count;
         route++) {
        const gennc_projection *projection = &model->projections[route->projection];
        engine->is_serial |= model->calls[route->call].serial;

        if (route->slack < engine->window) engine->window = route->slack;
        const double share =
            route->trigger == GENNC_ON_EVERY_STEP ? 1 : TYPICAL_HZ * model->dt / 1000;
        const bool is_made = model->synapses[projection->members[0]].storage == GENNC_ROWS_MADE;
        const double cycles = is_made ? CYCLES_PER_MADE_EVENT : CYCLES_PER_EVENT;
        for (uint32_t i = 0; i < projection->member_count; i++)
            engine->step_cost +=
                (double)gennc_likely_synapses(sim, projection->members[i]) * share * cycles;
        if (is_made)
            engine->made_capacity =
                MAX(engine->made_capacity,
                    MAX(LEAST_MADE, (uint64_t)CPU_CHUNK_ROWS *
                                        sim->synapses[projection->members[0]].longest_row));
    }
    for (uint32_t i = 0; i < model->population_count; i++) {
        const gennc_population *population = &model->populations[i];
        if (population->call == GENNC_NONE) continue;
        engine->is_serial |= model->calls[population->call].serial;
        engine->step_cost += population->size * (double)population->cost / CPU_OPERATIONS_PER_CYCLE;
    }
    engine->step_cost *= model->batch_size;
    engine->is_split = engine->window == 0 || engine->is_serial;
    if (engine->is_split || model->after_step != GENNC_NONE) engine->window = 1;
}

bool cpu_shares_batch(const gennc_sim *sim, unsigned threads) {
    return sim->model->batch_size % threads == 0 || sim->model->batch_size >= 4 * threads;
}

static unsigned choose_threads(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    cpu_engine *engine = sim->engine;
    const gennc_update_group *fused =
        model->fuses_after_step ? &model->update_groups[model->after_step] : NULL;
    const bool instances_run_apart =
        model->batch_size > 1 && !engine->peers && (fused || model->after_step == GENNC_NONE);
    const uint32_t steps_between_waits = instances_run_apart ? LONGEST_WINDOW : engine->window;
    if (instances_run_apart && fused)
        engine->step_cost +=
            cpu_fused_cycles(sim, fused->passes, fused->passes + fused->pass_count);
    sim->threads =
        engine->is_serial ? 1 : cpu_threads_for(engine, engine->step_cost * steps_between_waits);
    engine->tuner = cpu_start_tuner(sim->threads);
    engine->by_batch = !engine->peers && cpu_shares_batch(sim, sim->threads);
    // A lone instance may have passes that are worth threads, though its step is not.
    engine->in_step = engine->by_batch && instances_run_apart ? fused : NULL;
    return engine->by_batch ? 1 : sim->threads;
}

// A tiny instance would spend its step on calls, and on waiting for its own results.
static uint32_t cohort_size(const gennc_sim *sim) {
    enum { FIRST_CACHE = 32768, LISTS_OF_POPULATION = 128 };
    const gennc_model *model = sim->model;
    const cpu_engine *engine = sim->engine;
    if (engine->is_split || engine->block_count > 1) return 1;
    uint64_t bytes = 1 + (uint64_t)model->population_count * LISTS_OF_POPULATION;
    for (uint32_t i = 0; i < model->route_count; i++)
        if (model->routes[i].is_deferred) return 1;
    for (uint32_t i = 0; i < model->buffer_count; i++)
        if (model->buffers[i].batches > 1)
            bytes += sim->buffers[i].elements * gennc_type_bytes(model->buffers[i].type);
    return (uint32_t)MIN(howmany(FIRST_CACHE, bytes), CPU_LARGEST_COHORT);
}

// The blocks that get a spare grain take turns, so that many small populations spread evenly.
static gennc_status cut_slices(gennc_sim *sim, uint32_t blocks) {
    cpu_engine *engine = sim->engine;
    engine->sender_count = engine->peers ? blocks + 2 : blocks;
    uint32_t turn = 0;
    for (uint32_t i = 0; i < sim->model->population_count; i++) {
        const uint32_t size = sim->model->populations[i].size;
        const cpu_reach territory = cpu_territory(sim, size);
        const uint32_t grains = (uint32_t)(round_up(cpu_width(territory), CPU_GRAIN) / CPU_GRAIN),
                       spare = grains % blocks;
        cpu_population *population = &engine->populations[i];
        cpu_free(population->senders);
        CPU_NEW(sim, population->senders, engine->sender_count + 1, "slices");
        population->senders[engine->sender_count] = size;
        population->slice = population->senders + cpu_sender_of(engine, 0);
        population->slice[0] = territory.begin;
        for (uint32_t block = 0; block < blocks; block++) {
            const uint32_t own = grains / blocks + ((block + blocks - turn) % blocks < spare);
            const uint32_t end = population->slice[block] + own * CPU_GRAIN;
            population->slice[block + 1] = MIN(end, territory.end);
        }
        turn = (turn + spare) % blocks;
    }
    return GENNC_OK;
}

// Sets input_stride to the most slots that a block needs.
static gennc_status place_inputs(gennc_sim *sim, uint32_t blocks) {
    const gennc_model *model = sim->model;
    cpu_engine *engine = sim->engine;
    engine->input_stride = 0;
    for (uint32_t block = 0; block < blocks; block++) {
        size_t slots = 0;
        for (uint32_t i = 0; i < model->buffer_count; i++) {
            if (model->buffers[i].extent != GENNC_INPUT) continue;
            cpu_buffer *input = &engine->buffers[i];
            if (block == 0) {
                cpu_free(input->input_slot);
                CPU_NEW(sim, input->input_slot, blocks, "inputs");
            }
            const uint32_t *slice = engine->populations[model->buffers[i].owner].slice;
            input->input_slot[block] = (uint32_t)slots;
            slots += round_up(slice[block + 1] - slice[block], CPU_LINE_WORDS);
            engine->scalar_bytes = gennc_type_bytes(model->buffers[i].type);
        }
        if (slots > engine->input_stride) engine->input_stride = slots;
    }
    return GENNC_OK;
}

void *cpu_allocate_inputs(const gennc_sim *sim) {
    const cpu_engine *engine = sim->engine;
    return cpu_allocate((size_t)engine->block_count * sim->model->batch_size,
                        engine->input_stride * engine->scalar_bytes, true);
}

// The most places that sparse targets must tell apart. Some groups keep their inputs to themselves.
static size_t widest_block(const gennc_sim *sim, uint32_t blocks) {
    const cpu_engine *engine = sim->engine;
    size_t widest = engine->input_stride;
    for (const gennc_synapses *group = sim->model->synapses;
         group < sim->model->synapses + sim->model->synapse_group_count; group++) {
        const uint32_t *slice = engine->populations[group->target].slice;
        for (uint32_t block = 0;
             group->storage == GENNC_ROWS_SPARSE && !group->part_size && block < blocks; block++)
            widest = MAX(widest, slice[block + 1] - slice[block]);
    }
    return widest;
}

static gennc_status cut_blocks(gennc_sim *sim, unsigned sharers) {
    cpu_engine *engine = sim->engine;
    const size_t most_slots = sim->model->wide_targets ? UINT32_MAX : NARROW_SLOTS;
    uint32_t blocks = sharers;
    for (;;) {
        GENNC_TRY(cut_slices(sim, blocks));
        GENNC_TRY(place_inputs(sim, blocks));
        const size_t widest = widest_block(sim, blocks);
        if (widest <= most_slots) break;
        blocks = (uint32_t)round_up(blocks * widest / most_slots + 1, sharers);
    }
    engine->block_count = blocks;
    if (sharers > 1 && engine->input_stride > 0)
        engine->input_stride += CPU_GAP_BYTES / engine->scalar_bytes;
    cpu_free(engine->args);
    CPU_NEW(sim, engine->args, (size_t)blocks * sim->model->binding_count, "arguments");
    engine->inputs = cpu_allocate_inputs(sim);
    if (engine->inputs) return GENNC_OK;
    return gennc_out_of_memory(
        sim, engine->input_stride * engine->scalar_bytes * blocks * sim->model->batch_size,
        "synaptic inputs");
}

static gennc_status make_spike_lists(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    cpu_engine *engine = sim->engine;
    // A thread may write a window ahead of one that still reads the longest delay back.
    for (const gennc_route *route = model->routes; route < model->routes + model->route_count;
         route++) {
        uint32_t *mask = &engine->populations[gennc_route_origin(model, route)].slot_mask;
        while (*mask < route->delay + engine->window)
            *mask = 2 * *mask + 1;
    }
    for (uint32_t i = 0; i < model->population_count; i++) {
        if (model->populations[i].lists == 0) continue;
        cpu_population *population = &engine->populations[i];
        while (population->slot_mask + 1 < engine->window)
            population->slot_mask = 2 * population->slot_mask + 1;
        population->slot_words = cpu_list_offset(population, engine->sender_count);
        const size_t slots = (size_t)model->batch_size * (population->slot_mask + 1);
        const size_t lists = slots * model->populations[i].lists;
        population->instance_words = (population->slot_mask + 1) * population->slot_words;
        population->list_words = slots * population->slot_words;
        population->spikes = cpu_allocate(lists, population->slot_words * sizeof(uint32_t), false);
        if (!population->spikes)
            return gennc_out_of_memory(sim, lists * population->slot_words * sizeof(uint32_t),
                                       "spike queues");
    }
    return GENNC_OK;
}

static gennc_status cut_parts(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    const cpu_engine *engine = sim->engine;
    for (uint32_t i = 0; i < model->projection_count; i++) {
        const gennc_synapses *group = &model->synapses[model->projections[i].members[0]];
        const uint32_t targets = model->populations[group->target].size;
        cpu_projection *layout = &engine->projections[i];
        layout->part_count =
            group->part_size ? (targets - 1) / group->part_size + 1 : engine->block_count;
        if (!group->part_size) continue;
        CPU_NEW(sim, layout->cut, layout->part_count + 1, "slices");
        const cpu_reach own = cpu_territory(sim, targets);
        for (uint32_t part = 0; part <= layout->part_count; part++)
            layout->cut[part] = MIN(MAX(part * group->part_size, own.begin), own.end);
    }
    return GENNC_OK;
}

gennc_status cpu_partition(gennc_sim *sim) {
    survey(sim);
    GENNC_TRY(cut_blocks(sim, choose_threads(sim)));
    cpu_engine *engine = sim->engine;
    engine->cohort = cohort_size(sim);
    CPU_NEW(sim, engine->workshops,
            2 * engine->made_capacity * (engine->by_batch ? sim->threads : 1), "procedural rows");
    GENNC_TRY(cut_parts(sim));
    GENNC_TRY(make_spike_lists(sim));
    return cpu_make_recorders(sim);
}
