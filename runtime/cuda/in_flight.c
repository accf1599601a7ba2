// Hands the latest spikes to a checkpoint, and takes them back. All input waits in buffers.
#include "engine.h"

#include <stdlib.h>

// The lists of one tick, for all batch instances: on the device, and with room on the host.
typedef struct {
    uint32_t *counts, *ids;
    uint32_t neurons;
    uint64_t batches, words;
    uint64_t *bits;
    uint32_t *host_counts, *host_ids;
} gpu_lists;

static gennc_status open_lists(gennc_sim *sim, const gennc_parcel *parcel, gpu_lists *lists) {
    const gennc_spike_ring *ring =
        &((const gpu_engine *)sim->engine)->populations[parcel->owner].spikes;
    const uint64_t batches = sim->model->batch_size, words = gennc_spike_words(ring->neurons);
    const uint64_t slot = (uint64_t)parcel->list * (ring->slot_mask + 1) +
                          ((sim->tick - parcel->ticks) & ring->slot_mask);
    const size_t bytes =
        batches * (words * sizeof(uint64_t) + (ring->neurons + 1) * sizeof(uint32_t));
    *lists = (gpu_lists){ring->counts + slot * batches,
                         ring->ids + slot * batches * ring->neurons,
                         ring->neurons,
                         batches,
                         words,
                         .bits = calloc(1, bytes)};
    if (!lists->bits) return gennc_out_of_memory(sim, bytes, "spikes in flight");
    lists->host_counts = (uint32_t *)(lists->bits + batches * words);
    lists->host_ids = lists->host_counts + batches;
    return GENNC_OK;
}

static gennc_status download(gennc_sim *sim, const gpu_lists *lists) {
    GENNC_TRY(
        gpu_download(sim, lists->host_counts, lists->counts, lists->batches * sizeof(uint32_t)));
    for (uint64_t batch = 0; batch < lists->batches; batch++) {
        const uint32_t count = lists->host_counts[batch];
        if (count == 0) continue;
        GENNC_TRY(gpu_download(sim, lists->host_ids, lists->ids + batch * lists->neurons,
                               count * sizeof(uint32_t)));
        gennc_set_spike_bits(lists->bits + batch * lists->words, lists->host_ids, count);
    }
    return GENNC_OK;
}

static gennc_status upload(gennc_sim *sim, const gpu_lists *lists, const uint64_t *bits) {
    for (uint64_t batch = 0; batch < lists->batches; batch++)
        lists->host_counts[batch] =
            gennc_list_spike_bits(bits + batch * lists->words, 0, lists->neurons,
                                  lists->host_ids + batch * lists->neurons);
    const uint64_t bytes = lists->batches * sizeof(uint32_t);
    GENNC_TRY(gpu_upload(sim, lists->counts, lists->host_counts, bytes));
    return gpu_upload(sim, lists->ids, lists->host_ids, bytes * lists->neurons);
}

gennc_status gpu_list_in_flight(gennc_sim *sim, gennc_parcel_visitor *visit, void *context) {
    for (gennc_parcel fired = {.kind = GENNC_FIRED}; gennc_next_fired(sim->model, &fired);) {
        gpu_lists lists;
        GENNC_TRY(open_lists(sim, &fired, &lists));
        const gennc_status status = download(sim, &lists);
        fired.values = lists.bits;
        if (!status) visit(context, &fired);
        free(lists.bits);
        GENNC_TRY(status);
    }
    return GENNC_OK;
}

gennc_status gpu_put_in_flight(gennc_sim *sim, const gennc_parcel *parcel) {
    gpu_lists lists;
    GENNC_TRY(open_lists(sim, parcel, &lists));
    const gennc_status status = upload(sim, &lists, parcel->values);
    free(lists.bits);
    return status;
}
