// Deferred synapse dynamics. A step only logs what the code reads of its neurons. Later, each tile
// of synapses goes through all the logged steps while it is in the first cache.
#include "territory.h"

#include <string.h>
#include <sys/param.h>

enum { TILE_BYTES = 16384, LINE_BYTES = 64 };

typedef struct {
    const gennc_logged *source;
    uint32_t buffer;
    size_t value_bytes, slot_bytes;
    char *slots; // a copy of the buffer for each step
} cpu_log;

typedef struct cpu_backlog {
    const gennc_route *plan;
    cpu_log *logs;
    gennc_arg *args; // [step][argument]
    cpu_route route;
    // A tile is some whole rows or a piece of one, and so lies together.
    uint32_t rows_in_tile, posts_in_tile, tiles_across;
    uint64_t tiles;
} cpu_backlog;

static void cut_tiles(cpu_backlog *backlog) {
    const cpu_route *route = &backlog->route;
    if (route->row_length == 0) return;
    size_t bytes = 0;
    for (uint32_t i = 0; i < route->stream_count; i++)
        bytes += route->streams[i].bytes;
    const uint32_t synapses = (uint32_t)roundup(TILE_BYTES / MAX(bytes, 4), CPU_GRAIN);
    backlog->posts_in_tile = MIN(synapses, route->row_length);
    backlog->rows_in_tile = synapses / backlog->posts_in_tile;
    backlog->tiles_across = howmany(route->row_length, backlog->posts_in_tile);
    backlog->tiles =
        (uint64_t)howmany(route->row_count, backlog->rows_in_tile) * backlog->tiles_across;
}

static gennc_status make_backlog(gennc_sim *sim, cpu_backlog *backlog) {
    const gennc_model *model = sim->model;
    const gennc_route *plan = backlog->plan;
    const gennc_call *call = &model->calls[plan->call];
    CPU_NEW(sim, backlog->args, (size_t)CPU_MOST_BEHIND * call->binding_count, "tables");
    CPU_NEW(sim, backlog->logs, plan->logged_count, "tables");
    for (uint32_t i = 0; i < plan->logged_count; i++) {
        cpu_log *log = &backlog->logs[i];
        log->source = &plan->logged[i];
        log->buffer = (uint32_t)model->bindings[call->first_binding + log->source->argument].index;
        const gennc_buffer *buffer = &model->buffers[log->buffer];
        log->value_bytes = gennc_type_bytes(buffer->type);
        // An odd number of lines keeps the steps' copies from evicting each other.
        const size_t bytes = buffer->batches * buffer->elements * log->value_bytes;
        log->slot_bytes = (howmany(bytes, LINE_BYTES) | 1) * LINE_BYTES;
        CPU_NEW(sim, log->slots, CPU_MOST_BEHIND * log->slot_bytes, buffer->name);
    }
    backlog->route = cpu_route_of(sim, plan);
    cut_tiles(backlog);
    return GENNC_OK;
}

gennc_status cpu_make_backlogs(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    cpu_engine *engine = sim->engine;
    uint32_t count = 0;
    for (uint32_t i = 0; i < model->route_count; i++)
        count += model->routes[i].is_deferred;
    CPU_NEW(sim, engine->backlogs, count, "tables");
    for (uint32_t i = 0; i < model->route_count; i++) {
        if (!model->routes[i].is_deferred) continue;
        cpu_backlog *backlog = &engine->backlogs[engine->backlog_count++];
        backlog->plan = &model->routes[i];
        GENNC_TRY(make_backlog(sim, backlog));
    }
    cpu_bind_backlogs(sim);
    return GENNC_OK;
}

void cpu_bind_backlogs(gennc_sim *sim) {
    const cpu_engine *engine = sim->engine;
    for (uint32_t index = 0; index < engine->backlog_count; index++) {
        const cpu_backlog *backlog = &engine->backlogs[index];
        const gennc_call *call = &sim->model->calls[backlog->plan->call];
        for (size_t step = 0; step < CPU_MOST_BEHIND; step++) {
            gennc_arg *args = backlog->args + step * call->binding_count;
            memcpy(args, engine->args + call->first_binding, call->binding_count * sizeof *args);
            for (const cpu_log *log = backlog->logs;
                 log < backlog->logs + backlog->plan->logged_count; log++)
                args[log->source->argument].pointer = log->slots + step * log->slot_bytes;
        }
    }
}

void cpu_free_backlogs(cpu_engine *engine) {
    for (uint32_t index = 0; index < engine->backlog_count; index++) {
        const cpu_backlog *backlog = &engine->backlogs[index];
        for (uint32_t i = 0; backlog->logs && i < backlog->plan->logged_count; i++)
            cpu_free(backlog->logs[i].slots);
        cpu_free(backlog->logs);
        cpu_free(backlog->args);
    }
    cpu_free(engine->backlogs);
}

void cpu_log_step(const gennc_sim *sim, uint32_t block, const gennc_work *work) {
    const cpu_engine *engine = sim->engine;
    const size_t step = (engine->steps_behind + work->tick - sim->tick) % CPU_MOST_BEHIND;
    for (uint32_t index = 0; index < engine->backlog_count; index++) {
        const cpu_backlog *backlog = &engine->backlogs[index];
        for (const cpu_log *log = backlog->logs; log < backlog->logs + backlog->plan->logged_count;
             log++) {
            const uint32_t *slice = engine->populations[log->source->population].slice + block;
            const size_t first =
                (work->batch * sim->buffers[log->buffer].elements + slice[0]) * log->value_bytes;
            memcpy(log->slots + step * log->slot_bytes + first,
                   (const char *)engine->buffers[log->buffer].memory + first,
                   (slice[1] - slice[0]) * log->value_bytes);
        }
    }
}

// A part of the tile that follows, so that it has arrived when the last step of this one ends.
static void fetch_next_tile(const cpu_route *route, const gennc_work *tile, uint32_t step,
                            uint32_t steps) {
    const size_t count = (tile->end - tile->begin) * tile->post_count;
    const size_t next = tile->begin * route->row_length + tile->first_post + count;
    const size_t part = count / steps;
    for (const cpu_stream *stream = route->streams; stream < route->streams + route->stream_count;
         stream++) {
        const uintptr_t first =
            (uintptr_t)stream->values +
            (tile->batch * stream->batch_stride + next + step * part) * stream->bytes;
        for (size_t line = 0; line < part * stream->bytes; line += LINE_BYTES)
            __builtin_prefetch((const void *)(first + line), 0, 2);
    }
}

// `start` has the instance, and the clock of the first logged step.
static void run_tile(const gennc_sim *sim, const cpu_backlog *backlog, uint64_t tile,
                     uint32_t steps, const gennc_work *start) {
    const cpu_route *route = &backlog->route;
    const int32_t call = backlog->plan->call;
    gennc_work work = *start;
    work.row_length = route->row_length;
    work.begin = tile / backlog->tiles_across * backlog->rows_in_tile;
    work.end = MIN(work.begin + backlog->rows_in_tile, route->row_count);
    const uint32_t across = (uint32_t)(tile % backlog->tiles_across) * backlog->posts_in_tile;
    work.first_post = route->cut[0] + across;
    work.post_count = MIN(backlog->posts_in_tile, route->row_length - across);
    for (uint32_t step = 0; step < steps; step++, work.step++, work.tick++, work.steps_taken++) {
        if (steps > 1) fetch_next_tile(route, &work, step, steps);
        cpu_call_with(sim->model, call,
                      backlog->args + (size_t)step * sim->model->calls[call].binding_count, &work);
    }
}

static gennc_work clock_before(uint64_t step, uint64_t tick, uint32_t steps) {
    return (gennc_work){.step = step - steps, .tick = tick - steps, .steps_taken = tick - steps};
}

void cpu_catch_up_instance(const gennc_sim *sim, uint32_t batch, uint64_t done) {
    const cpu_engine *engine = sim->engine;
    gennc_work start = clock_before(sim->step + done, sim->tick + done, CPU_MOST_BEHIND);
    start.batch = batch;
    for (uint32_t index = 0; index < engine->backlog_count; index++)
        for (uint64_t tile = 0; tile < engine->backlogs[index].tiles; tile++)
            run_tile(sim, &engine->backlogs[index], tile, CPU_MOST_BEHIND, &start);
}

static void catch_up_share(const cpu_share *share, void *context) {
    const gennc_sim *sim = share->sim;
    const cpu_backlog *backlog = context;
    const uint32_t steps = share->engine->steps_behind;
    const uint64_t items = backlog->tiles * sim->model->batch_size;
    gennc_work start = clock_before(sim->step, sim->tick, steps);
    for (uint64_t item = cpu_share_begin(share, items); item < cpu_share_end(share, items);
         item++) {
        start.batch = (uint32_t)(item / backlog->tiles);
        run_tile(sim, backlog, item % backlog->tiles, steps, &start);
    }
}

// Each rank has logged its own neurons.
static gennc_status fetch_logs(gennc_sim *sim, const cpu_backlog *backlog) {
    const gennc_model *model = sim->model;
    const gennc_binding *bindings =
        model->bindings + model->calls[backlog->plan->call].first_binding;
    for (const cpu_log *log = backlog->logs; log < backlog->logs + backlog->plan->logged_count;
         log++) {
        if (!bindings[log->source->argument].is_of_source) continue;
        const uint32_t neurons = model->populations[log->source->population].size;
        const cpu_stripes first_step = {log->slots, neurons, log->value_bytes, model->batch_size,
                                        neurons * log->value_bytes};
        GENNC_TRY(cpu_fetch_stripes(sim, first_step, ((cpu_engine *)sim->engine)->steps_behind,
                                    log->slot_bytes));
    }
    return GENNC_OK;
}

gennc_status cpu_catch_up(gennc_sim *sim) {
    cpu_engine *engine = sim->engine;
    for (uint32_t index = 0; engine->steps_behind > 0 && index < engine->backlog_count; index++) {
        cpu_backlog *backlog = &engine->backlogs[index];
        if (engine->peers) GENNC_TRY(fetch_logs(sim, backlog));
        const double cycles = (double)sim->synapses[backlog->route.group].count *
                              sim->model->batch_size * engine->steps_behind / 4;
        GENNC_TRY(cpu_parallel(sim, cpu_threads_for(engine, cycles), catch_up_share, backlog));
    }
    engine->steps_behind = 0;
    return GENNC_OK;
}
