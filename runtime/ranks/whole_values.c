// Gathers buffers and parcels from the ranks' batch instances, and shares them out again. Instances
// lie one after another, so a rank's values are one stretch of the whole.
#include "portion.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { PIECE_BYTES = 16 << 20 };

static bool is_batched(const gennc_sim *sim, uint32_t index) {
    return sim->model->buffers[index].batches > 1;
}

static size_t value_bytes(const gennc_sim *sim, uint32_t index) {
    return gennc_type_bytes(sim->model->buffers[index].type);
}

// The rank's own values are first read into their place.
static gennc_status read_piece(gennc_sim *sim, uint32_t index, uint64_t first, uint64_t count,
                               char *values) {
    const instance_range own = own_instances(sim);
    const uint64_t each = sim->buffers[index].elements, bytes = value_bytes(sim, index);
    const uint64_t begin = MAX(first, own.first * each),
                   end = MIN(first + count, (own.first + own.count) * each);
    char *place = begin < end ? values + (begin - first) * bytes : values;
    if (begin < end)
        GENNC_TRY(ON_PART(sim, read, index, begin - own.first * each, end - begin, place));
    gennc_gathered all;
    GENNC_TRY(sim->ranks->exchange(sim, place, begin < end ? (end - begin) * bytes : 0, &all));
    memcpy(values, all.bytes, count * bytes);
    return GENNC_OK;
}

static bool holds_batched_samples(const gennc_sim *sim, uint32_t index) {
    for (uint32_t i = 0; i < sim->model->sampling_count; i++)
        if (sim->model->samplings[i].ring == (int32_t)index)
            return is_batched(sim, sim->model->samplings[i].buffer);
    return false;
}

static gennc_status read_shared(gennc_sim *sim, uint32_t index, uint64_t first, uint64_t count,
                                void *values) {
    const size_t bytes = count * value_bytes(sim, index);
    GENNC_TRY(ON_PART(sim, read, index, first, count, values));
    // Each rank has a whole ring, in which the others' samples are zeros.
    if (holds_batched_samples(sim, index))
        return sim->ranks->fold(sim, values, bytes, GENNC_UINT8, GENNC_MAX);
    // GPUs may add in different orders, and callers must not go different ways for that.
    return sim->model->backend->device_room ? sim->ranks->broadcast(sim, values, bytes) : GENNC_OK;
}

gennc_status batch_read(gennc_sim *sim, uint32_t index, uint64_t first, uint64_t count,
                        void *values) {
    if (!is_batched(sim, index)) return read_shared(sim, index, first, count, values);
    const uint64_t bytes = value_bytes(sim, index), piece = PIECE_BYTES / bytes;
    for (uint64_t done = 0; done < count; done += piece)
        GENNC_TRY(read_piece(sim, index, first + done, MIN(count - done, piece),
                             (char *)values + done * bytes));
    return GENNC_OK;
}

gennc_status batch_write(gennc_sim *sim, uint32_t index, const void *values) {
    const uint64_t skipped = is_batched(sim, index) ? split_of(sim)->portion.first_instance : 0;
    const uint64_t each = sim->buffers[index].elements * value_bytes(sim, index);
    return ON_PART(sim, write, index, (const char *)values + skipped * each);
}

gennc_status batch_extremes(gennc_sim *sim, uint32_t index, double *least, double *greatest) {
    double own[2];
    GENNC_TRY(ON_PART(sim, extremes, index, &own[0], &own[1]));
    gennc_gathered all;
    GENNC_TRY(sim->ranks->exchange(sim, own, sizeof own, &all));
    gennc_find_extremes_of(GENNC_DOUBLE, all.bytes, 2 * (uint64_t)sim->ranks->count, least,
                           greatest);
    return GENNC_OK;
}

// The digests of batched variables are of this rank's instances. The core makes them by reading.
gennc_status batch_digest_rows(gennc_sim *sim, uint32_t group) {
    const gennc_status status = ON_PART(sim, digest_rows, group);
    for (int32_t i = sim->core->groups[group].first_buffer; i != GENNC_NONE;
         i = sim->core->buffers[i].next_in_group)
        if (is_batched(sim, (uint32_t)i)) sim->buffers[i].digest = (gennc_digest){0};
    return status;
}

static size_t instance_bytes(const gennc_model *model, const gennc_parcel *parcel) {
    if (parcel->kind == GENNC_DUE || parcel->kind == GENNC_FORESEEN) {
        const gennc_buffer *input = &model->buffers[model->synapses[parcel->owner].input];
        return input->elements * gennc_type_bytes(input->type);
    }
    const uint32_t population =
        parcel->kind == GENNC_FIRED
            ? parcel->owner
            : model->synapses[model->projections[parcel->owner].members[0]].source;
    return gennc_spike_words(model->populations[population].size) * sizeof(uint64_t);
}

gennc_status batch_put_in_flight(gennc_sim *sim, const gennc_parcel *parcel) {
    gennc_parcel own = *parcel;
    own.values = (const char *)parcel->values +
                 split_of(sim)->portion.first_instance * instance_bytes(sim->model, parcel);
    return ON_PART(sim, put_in_flight, &own);
}

// Ranks may list different parcels, so each keeps its own, and they are merged in order.
typedef struct {
    gennc_sim *sim;
    gennc_parcel *parcels;
    size_t count;
    gennc_status status;
} parcel_store;

static void keep_parcel(void *context, const gennc_parcel *parcel) {
    parcel_store *store = context;
    const size_t bytes =
        own_instances(store->sim).count * instance_bytes(store->sim->model, parcel);
    gennc_parcel *parcels = reallocarray(store->parcels, store->count + 1, sizeof *parcels);
    void *values = parcels ? malloc(bytes + 1) : NULL;
    if (parcels) store->parcels = parcels;
    if (!values) {
        store->status = gennc_out_of_memory(store->sim, bytes, "spikes in flight");
        return;
    }
    parcels[store->count] = *parcel;
    parcels[store->count++].values = memcpy(values, parcel->values, bytes);
}

static int compare_parcels(const void *left, const void *right) {
    return memcmp(left, right, offsetof(gennc_parcel, values));
}

// Sets `is_left` to false if no rank has a `next`.
static gennc_status find_least(gennc_sim *sim, const gennc_parcel *next, gennc_parcel *least,
                               bool *is_left) {
    gennc_gathered all;
    GENNC_TRY(sim->ranks->exchange(sim, next, next ? sizeof *next : 0, &all));
    const gennc_parcel *offered = (const gennc_parcel *)all.bytes;
    const size_t count = all.starts[sim->ranks->count] / sizeof *offered;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || compare_parcels(&offered[i], least) < 0) *least = offered[i];
    *is_left = count > 0;
    return GENNC_OK;
}

// Without `own`, this rank's instances have zeros.
static gennc_status visit_whole(gennc_sim *sim, gennc_parcel parcel, const void *own,
                                gennc_parcel_visitor *visit, void *context) {
    const size_t each = instance_bytes(sim->model, &parcel);
    gennc_gathered all;
    GENNC_TRY(sim->ranks->exchange(sim, own, own ? own_instances(sim).count * each : 0, &all));
    char *whole = gennc_allocate(sim, sim->model->batch_size, each, "spikes in flight");
    if (!whole) return GENNC_ERROR_MEMORY;
    for (uint32_t rank = 0; rank < sim->ranks->count; rank++)
        memcpy(whole + instances_of(sim, rank).first * each, all.bytes + all.starts[rank],
               all.starts[rank + 1] - all.starts[rank]);
    parcel.values = whole;
    visit(context, &parcel);
    free(whole);
    return GENNC_OK;
}

static gennc_status merge_parcels(const parcel_store *store, gennc_parcel_visitor *visit,
                                  void *context) {
    if (store->count > 0)
        qsort(store->parcels, store->count, sizeof *store->parcels, compare_parcels);
    for (size_t done = 0;;) {
        const gennc_parcel *next = done < store->count ? &store->parcels[done] : NULL;
        gennc_parcel least = {0};
        bool is_left;
        GENNC_TRY(find_least(store->sim, next, &least, &is_left));
        if (!is_left) return GENNC_OK;
        const bool has_it = next && compare_parcels(next, &least) == 0;
        GENNC_TRY(visit_whole(store->sim, least, has_it ? next->values : NULL, visit, context));
        done += has_it;
    }
}

gennc_status batch_list_in_flight(gennc_sim *sim, gennc_parcel_visitor *visit, void *context) {
    parcel_store store = {sim, .status = GENNC_OK};
    gennc_status status = ON_PART(sim, list_in_flight, keep_parcel, &store);
    if (!status) status = store.status ? store.status : merge_parcels(&store, visit, context);
    for (size_t i = 0; i < store.count; i++)
        free((void *)store.parcels[i].values);
    free(store.parcels);
    return status;
}
