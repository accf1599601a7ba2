// Works out the arguments of kernels, and calls those that run on the host.
#include "core.h"

#include <stdlib.h>

// The finaliser of SplitMix64: a bijection in which each bit affects every other.
static uint64_t mix(uint64_t x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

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
    case GENNC_BIND_ROW_STRIDE:
        return (gennc_arg){.u = model->synapses[i].max_connections
                                    ? model->synapses[i].max_connections
                                    : sim->synapses[i].longest_row};
    case GENNC_BIND_KEY:
        return (gennc_arg){.u = mix(mix(sim->seed + 0x9e3779b97f4a7c15) ^ binding->value.u)};
    }
    return binding->value;
}

// While the network is built, an array's first contents; in the run block, a constant table.
static gennc_status bind_address(gennc_sim *sim, int32_t index, gennc_arg *arg) {
    const gennc_buffer *buffer = &sim->model->buffers[index];
    gennc_buffer_state *state = &sim->buffers[index];
    if (sim->core->built) {
        arg->pointer = (void *)buffer->source.values;
        return GENNC_OK;
    }
    if (!state->initial)
        state->initial =
            gennc_allocate(sim, state->elements, gennc_type_bytes(buffer->type), buffer->name);
    arg->pointer = state->initial;
    return arg->pointer ? GENNC_OK : GENNC_ERROR_MEMORY;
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

gennc_status gennc_call_host(gennc_sim *sim, int32_t call) {
    if (call == GENNC_NONE) return GENNC_OK;
    gennc_host host = {.sim = sim, .call = &sim->model->calls[call]};
    host.args = gennc_allocate(sim, host.call->binding_count, sizeof *host.args, "arguments");
    if (!host.args) return GENNC_ERROR_MEMORY;
    gennc_status status = bind_args(&host);
    if (!status) status = sim->model->host_kernels[host.call->kernel](&host);
    free(host.args);
    return host.fault.site ? gennc_fail_with(sim, &host.fault) : status;
}
