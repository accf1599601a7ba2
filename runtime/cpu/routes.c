// Gathers what a step needs to know of each route.
#include "territory.h"

cpu_route cpu_rows_of(const gennc_sim *sim, uint32_t group) {
    const gennc_model *model = sim->model;
    const cpu_engine *engine = sim->engine;
    const gennc_synapses *synapses = &model->synapses[group];
    const cpu_projection *layout = &engine->projections[engine->groups[group].projection];
    cpu_route route = {.layout = layout,
                       .columns = &engine->groups[group].columns,
                       .targets = layout->targets,
                       .reach = engine->groups[group].reach,
                       .storage = synapses->storage,
                       .group = group,
                       .row_count = model->populations[synapses->source].size,
                       .row_length = model->populations[synapses->target].size,
                       .stride = synapses->diagonals};
    const cpu_reach own = cpu_own_targets(sim, group);
    if (synapses->storage <= GENNC_ROWS_BITS) route.row_length = cpu_width(own);
    // Kernels find a bit by its target, so they get the address that target 0 would have.
    if (synapses->storage == GENNC_ROWS_BITS)
        route.targets = (void *)((uintptr_t)engine->buffers[synapses->bits].memory - own.begin / 8);
    if (synapses->storage == GENNC_ROWS_PADDED) {
        route.targets = engine->buffers[synapses->posts].memory;
        route.lengths = engine->buffers[synapses->row_lengths].memory;
        route.stride = gennc_row_stride(sim, group);
    }
    return route;
}

static void add_stream(cpu_route *route, const void *values, size_t bytes, size_t batch_stride) {
    if (values && route->stream_count < CPU_MOST_STREAMS)
        route->streams[route->stream_count++] = (cpu_stream){values, bytes, batch_stride};
}

static void list_streams(const gennc_sim *sim, cpu_route *route) {
    const gennc_model *model = sim->model;
    if (route->trigger == GENNC_ON_POST) {
        add_stream(route, route->columns->pre, sizeof(uint32_t), 0);
        add_stream(route, route->columns->synapse, sizeof(uint32_t), 0);
        return;
    }
    if (route->storage >= GENNC_ROWS_SPARSE)
        add_stream(route, route->targets,
                   model->wide_targets || route->lengths ? sizeof(uint32_t) : sizeof(uint16_t), 0);
    const gennc_call *call = &model->calls[route->call];
    for (uint32_t i = call->first_binding; i < call->first_binding + call->binding_count; i++) {
        const gennc_binding *binding = &model->bindings[i];
        if (binding->kind != GENNC_BIND_ADDRESS) continue;
        const gennc_buffer *buffer = &model->buffers[binding->index];
        const uint64_t count = route->layout->is_woven
                                   ? route->layout->count
                                   : cpu_stored_elements(sim, (uint32_t)binding->index);
        if (buffer->extent == GENNC_PER_SYNAPSE)
            add_stream(route, ((const cpu_engine *)sim->engine)->args[i].pointer,
                       gennc_type_bytes(buffer->type), buffer->batches > 1 ? count : 0);
    }
}

static uint64_t synapses_of(const gennc_sim *sim, const gennc_route *plan) {
    const gennc_projection *projection = &sim->model->projections[plan->projection];
    uint64_t synapses = 0;
    for (uint32_t i = 0; i < projection->member_count; i++)
        synapses += gennc_likely_synapses(sim, projection->members[i]);
    return synapses;
}

cpu_route cpu_route_of(const gennc_sim *sim, const gennc_route *plan) {
    const gennc_model *model = sim->model;
    const cpu_engine *engine = sim->engine;
    cpu_route route = cpu_rows_of(sim, gennc_route_group(model, plan));
    route.origin = &engine->populations[gennc_route_origin(model, plan)];
    if (model->projections[plan->projection].member_count == 1)
        route.cut = route.layout->cut
                        ? route.layout->cut
                        : engine->populations[model->synapses[route.group].target].slice;
    route.trigger = plan->trigger;
    route.list = plan->list;
    route.delay = plan->delay;
    route.call = plan->call;
    // For a few synapses, fetching ahead costs more than it saves.
    enum { FEW_SYNAPSES = 4096 };
    const uint64_t synapses = synapses_of(sim, plan);
    route.mean_row = synapses / route.row_count;
    if (synapses >= FEW_SYNAPSES) list_streams(sim, &route);
    return route;
}

void cpu_list_routes(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    cpu_engine *engine = sim->engine;
    engine->route_count = 0;
    for (uint32_t i = 0; i < model->route_count; i++) {
        if (!gennc_route_can_run(model, &model->routes[i]) || model->routes[i].is_deferred)
            continue;
        const cpu_route route = cpu_route_of(sim, &model->routes[i]);
        if (route.row_length > 0) engine->routes[engine->route_count++] = route;
    }
}
