// Kernels' arguments, which differ between blocks only in where the inputs lie.
#include "engine.h"

// Kernels index an input by neuron, so they get the address that neuron 0 would have.
static void *input_address(const gennc_sim *sim, uint32_t buffer, uint32_t block) {
    const cpu_engine *engine = sim->engine;
    const uint32_t first = engine->populations[sim->model->buffers[buffer].owner].slice[block];
    const uintptr_t slot = (uintptr_t)engine->buffers[buffer].input_slot[block] - first;
    return (void *)((uintptr_t)cpu_block_inputs(sim, engine->inputs, block, 0) +
                    slot * engine->scalar_bytes);
}

static gennc_arg bound_value(const gennc_sim *sim, const gennc_binding *binding, uint32_t block) {
    const cpu_engine *engine = sim->engine;
    const bool is_address = binding->kind == GENNC_BIND_ADDRESS;
    if (!is_address && binding->kind != GENNC_BIND_STRIDE) return gennc_bound_value(sim, binding);
    const gennc_buffer *buffer = &sim->model->buffers[binding->index];
    const cpu_buffer *state = &engine->buffers[binding->index];
    if (state->input_slot)
        return is_address
                   ? (gennc_arg){.pointer = input_address(sim, (uint32_t)binding->index, block)}
                   : (gennc_arg){.u = engine->input_stride};
    if (state->spread && is_address)
        return (gennc_arg){.pointer = cpu_spread_address(state, block)};
    if (state->woven)
        return is_address
                   ? (gennc_arg){.pointer = state->woven}
                   : (gennc_arg){
                         .u = engine->projections[engine->groups[buffer->owner].projection].count};
    return is_address ? (gennc_arg){.pointer = state->memory} : gennc_bound_value(sim, binding);
}

void *cpu_block_inputs(const gennc_sim *sim, void *inputs, uint32_t block, uint32_t batch) {
    const cpu_engine *engine = sim->engine;
    const size_t instance = (size_t)block * sim->model->batch_size + batch;
    return (char *)inputs + instance * engine->input_stride * engine->scalar_bytes;
}

// The targets of joined rows count from the start of all the block's inputs.
static void bind_joined_inputs(const gennc_sim *sim, const gennc_call *call, uint32_t block,
                               gennc_arg *args) {
    const cpu_engine *engine = sim->engine;
    for (uint32_t i = call->first_binding; i < call->first_binding + call->binding_count; i++) {
        const gennc_binding *binding = &sim->model->bindings[i];
        if (binding->kind == GENNC_BIND_ADDRESS && engine->buffers[binding->index].input_slot)
            args[i].pointer = cpu_block_inputs(sim, engine->inputs, block, 0);
    }
}

void cpu_bind_arguments(gennc_sim *sim) {
    const gennc_model *model = sim->model;
    const cpu_engine *engine = sim->engine;
    for (uint32_t block = 0; block < engine->block_count; block++) {
        gennc_arg *args = engine->args + (size_t)block * model->binding_count;
        for (uint32_t i = 0; i < model->binding_count; i++)
            args[i] = bound_value(sim, &model->bindings[i], block);
        for (uint32_t i = 0; i < model->route_count; i++)
            if (model->projections[model->routes[i].projection].member_count > 1)
                bind_joined_inputs(sim, &model->calls[model->routes[i].call], block, args);
    }
    cpu_bind_backlogs(sim);
}

static bool note_fault(const gennc_sim *sim, gennc_work *work, uint64_t order) {
    work->fault.steps = work->steps_taken - work->ends_step;
    cpu_note_failure(sim->engine, work->fault, order);
    work->fault.site = 0;
    return false;
}

// A step's blocks come first, and then the passes that follow it.
static uint64_t order_in_time(const gennc_sim *sim, uint64_t step, uint64_t place) {
    return step * (((const cpu_engine *)sim->engine)->block_count + sim->model->call_count) + place;
}

bool cpu_note_step_fault(const gennc_sim *sim, uint32_t block, gennc_work *work) {
    return note_fault(sim, work, order_in_time(sim, work->tick, block));
}

bool cpu_call_pass(const gennc_sim *sim, int32_t call, gennc_work *work) {
    if (cpu_call_in_block(sim, call, 0, work)) return true;
    const uint64_t place = ((const cpu_engine *)sim->engine)->block_count + (uint64_t)call;
    return note_fault(sim, work, order_in_time(sim, work->steps_taken - work->ends_step, place));
}

bool cpu_call_init(const gennc_sim *sim, int32_t call, gennc_work *work) {
    const uint64_t order = work->lines ? work->lines[0] : work->pre + work->begin;
    return cpu_call_in_block(sim, call, 0, work) || note_fault(sim, work, order);
}
