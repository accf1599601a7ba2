// Makes buffers and gives them their first values.
#include "engine.h"

#include <string.h>

// An initialiser takes about this long for an element.
#define CYCLES_PER_ELEMENT 8.0

static void repeat(void *values, size_t bytes_each, size_t count) {
    const size_t total = bytes_each * count;
    for (size_t done = bytes_each; done < total; done *= 2)
        memcpy((char *)values + done, values, done < total - done ? done : total - done);
}

static void fill_constant(const gennc_buffer *buffer, void *values, size_t count) {
    const size_t bytes = gennc_type_bytes(buffer->type);
    if (count == 0) return;
    if (buffer->source.origin == GENNC_FROM_CONSTANT)
        memcpy(values, buffer->source.values, bytes);
    else
        memset(values, 0, bytes);
    repeat(values, bytes, count);
}

bool cpu_initialise_rows(const gennc_sim *sim, uint32_t index, uint32_t first, uint32_t last,
                         cpu_links links, void *values) {
    const gennc_buffer *buffer = &sim->model->buffers[index];
    const uint64_t *start = ((const cpu_engine *)sim->engine)->groups[buffer->owner].rows.start;
    if (buffer->source.origin != GENNC_FROM_KERNEL) {
        fill_constant(buffer, values, start[last] - start[first]);
        return true;
    }
    gennc_work work = {0};
    for (work.pre = first; work.pre < last; work.pre++) {
        const uint64_t offset = start[work.pre] - start[first];
        work.end = start[work.pre + 1] - start[work.pre];
        const cpu_links row = cpu_links_from(links, (ptrdiff_t)offset);
        work.others = row.other;
        work.entries = row.entry;
        work.out = (char *)values + offset * gennc_type_bytes(buffer->type);
        if (!cpu_call_init(sim, buffer->source.call, &work)) return false;
    }
    return true;
}

static void initialise_synapses(const cpu_share *share, void *context) {
    const gennc_sim *sim = share->sim;
    const uint32_t index = *(const uint32_t *)context;
    const gennc_buffer *buffer = &sim->model->buffers[index];
    const uint32_t group = (uint32_t)buffer->owner, rows = cpu_row_count(sim, group);
    const uint64_t *start = share->engine->groups[group].rows.start;
    char *values = share->engine->buffers[index].memory;
    const uint32_t chunks = cpu_chunk_count(rows);
    for (uint64_t chunk = cpu_share_begin(share, chunks); chunk < cpu_share_end(share, chunks);
         chunk++) {
        const uint32_t first = (uint32_t)chunk * CPU_CHUNK_ROWS, last = cpu_chunk_end(first, rows);
        cpu_links links;
        if (!cpu_borrow_rows(share, group, first, last, &links) ||
            !cpu_initialise_rows(sim, index, first, last, links,
                                 values + start[first] * gennc_type_bytes(buffer->type)))
            return;
    }
}

static void initialise_neurons(const cpu_share *share, void *context) {
    const uint32_t index = *(const uint32_t *)context;
    const uint64_t count = share->sim->buffers[index].elements,
                   grains = (count + CPU_GRAIN - 1) / CPU_GRAIN;
    const uint64_t end = cpu_share_end(share, grains) * CPU_GRAIN;
    cpu_call_init(share->sim, share->sim->model->buffers[index].source.call,
                  &(gennc_work){.begin = cpu_share_begin(share, grains) * CPU_GRAIN,
                                .end = end < count ? end : count,
                                .out = share->engine->buffers[index].memory});
}

gennc_status cpu_make_buffer(gennc_sim *sim, uint32_t buffer_index) {
    cpu_engine *engine = sim->engine;
    const gennc_buffer *buffer = &sim->model->buffers[buffer_index];
    const uint64_t count = sim->buffers[buffer_index].elements;
    const size_t bytes = count * gennc_type_bytes(buffer->type);
    cpu_gather_spread(sim, buffer_index);
    if (engine->buffers[buffer_index].memory) return GENNC_OK;
    void *memory = engine->buffers[buffer_index].memory =
        cpu_allocate(count, buffer->batches * gennc_type_bytes(buffer->type), true);
    if (!memory) return gennc_out_of_memory(sim, buffer->batches * bytes, buffer->name);

    if (sim->buffers[buffer_index].initial) {
        memcpy(memory, sim->buffers[buffer_index].initial, bytes);
    } else if (buffer->source.origin == GENNC_FROM_CONSTANT) {
        fill_constant(buffer, memory, count * buffer->batches);
    } else if (buffer->source.origin == GENNC_FROM_KERNEL) {
        const unsigned threads = sim->model->calls[buffer->source.call].serial
                                     ? 1
                                     : cpu_threads_for(engine, (double)count * CYCLES_PER_ELEMENT);
        GENNC_TRY(cpu_parallel(sim, threads,
                               buffer->extent == GENNC_PER_SYNAPSE ? initialise_synapses
                                                                   : initialise_neurons,
                               &buffer_index));
        repeat(memory, bytes, buffer->batches);
    }
    return GENNC_OK;
}
