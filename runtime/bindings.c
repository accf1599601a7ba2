// Works out the arguments of kernels, and calls those that run on the host.
#include "core.h"
#include "profile.h"

#include <stdlib.h>

gennc_arg gennc_bound_value(const gennc_sim *sim, const gennc_binding *binding) {
    const gennc_model *model = sim->model;
    const int32_t i = binding->index;
    switch (binding->kind) {
    case GENNC_BIND_CONSTANT:
    case GENNC_BIND_ADDRESS: break;
    case GENNC_BIND_STRIDE:
    case GENNC_BIND_LENGTH: return (gennc_arg){.u = sim->buffers[i].elements};
    case GENNC_BIND_RING_MASK:
        return (gennc_arg){
            .u = sim->buffers[i].elements / model->populations[model->buffers[i].owner].size - 1};
    case GENNC_BIND_ROW_STRIDE: return (gennc_arg){.u = gennc_row_stride(sim, (uint32_t)i)};
    case GENNC_BIND_FIRST_INSTANCE:
        return (gennc_arg){.u = sim->portion ? sim->portion->first_instance : 0};
    case GENNC_BIND_INSTANCES: return (gennc_arg){.u = model->batch_size};
    case GENNC_BIND_KEY:
        return (gennc_arg){
            .u = gennc_mix(gennc_mix(sim->seed + 0x9e3779b97f4a7c15) ^ binding->value.u)};
    }
    return binding->value;
}

// While the network is built, an array's first contents; from then on, a copy.
static gennc_status bind_address(gennc_sim *sim, int32_t index, gennc_arg *arg) {
    const gennc_buffer *buffer = &sim->model->buffers[index];
    gennc_buffer_state *state = &sim->buffers[index];
    void **memory = sim->core->built ? &arg->pointer : &state->initial;
    if (!*memory)
        *memory =
            gennc_allocate(sim, state->elements, gennc_type_bytes(buffer->type), buffer->name);
    arg->pointer = *memory;
    if (!arg->pointer) return GENNC_ERROR_MEMORY;
    return sim->core->built
               ? sim->model->backend->read(sim, (uint32_t)index, 0, state->elements, arg->pointer)
               : GENNC_OK;
}

static const gennc_binding *binding_of(const gennc_host *host, uint32_t slot) {
    return &host->sim->model->bindings[host->call->first_binding + slot];
}

static gennc_status bind_args(gennc_host *host) {
    for (uint32_t slot = 0; slot < host->call->binding_count; slot++) {
        const gennc_binding *binding = binding_of(host, slot);
        if (binding->kind == GENNC_BIND_ADDRESS)
            GENNC_TRY(bind_address(host->sim, binding->index, &host->args[slot]));
        else
            host->args[slot] = gennc_bound_value(host->sim, binding);
    }
    return GENNC_OK;
}

gennc_status gennc_host_allocate(gennc_host *host, uint32_t slot, uint64_t count) {
    gennc_set_initial(host->sim, (uint32_t)binding_of(host, slot)->index, NULL, count);
    return bind_args(host);
}

gennc_status gennc_host_blame(gennc_host *host, gennc_site site, gennc_status status) {
    if (status != GENNC_ERROR_ARGUMENT) return status;
    return gennc_fail_at(host->sim, site, "%s", gennc_error(host->sim));
}

static gennc_status return_copies(const gennc_host *host, gennc_status status) {
    for (uint32_t slot = 0; slot < host->call->binding_count; slot++) {
        const gennc_binding *binding = binding_of(host, slot);
        if (binding->kind != GENNC_BIND_ADDRESS) continue;
        if (binding->is_written && !status)
            status = host->sim->model->backend->write(host->sim, (uint32_t)binding->index,
                                                      host->args[slot].pointer);
        free(host->args[slot].pointer);
    }
    return status;
}

gennc_status gennc_call_host(gennc_host host, int32_t call) {
    if (call == GENNC_NONE) return GENNC_OK;
    gennc_sim *sim = host.sim;
    host.call = &sim->model->calls[call];
    host.args = gennc_allocate(sim, host.call->binding_count, sizeof *host.args, "arguments");
    if (!host.args) return GENNC_ERROR_MEMORY;
    gennc_status status = bind_args(&host);
    // The run block's time is nearly all the runtime's.
    if (!status)
        GENNC_PROFILE_AS(call == sim->model->run ? GENNC_IN_RUNTIME
                                                 : GENNC_IN_CALL + (uint32_t)call,
                         status = sim->model->host_kernels[host.call->kernel](&host));
    if (sim->core->built) status = return_copies(&host, status);
    free(host.args);
    host.fault.steps = sim->tick - (sim->step - host.step);
    return host.fault.site ? gennc_fail_with(sim, &host.fault) : status;
}

gennc_status gennc_update_on_host(gennc_sim *sim, int32_t call, uint64_t step, uint64_t tick) {
    return gennc_call_host((gennc_host){.sim = sim, .step = step, .tick = tick}, call);
}
