// Rows in the making: when the network is built, and whenever a procedural one is needed.
#pragma once

#include "device.cuh"

// A row or a column. Without job.post its synapses are only counted.
struct gennc_new_row {
    uint32_t neuron;
    uint64_t cursor;
};

GENNC_DEVICE gennc_new_row gennc_begin_row(const gennc_job &job, uint64_t neuron) {
    return {(uint32_t)neuron, job.post && !job.by_column ? job.row_start[neuron] : 0};
}

// Columns count in, and then advance, the entry after each row's own.
GENNC_DEVICE void gennc_add_synapse(const gennc_job &job, gennc_new_row &row, uint32_t other,
                                    uint32_t entry) {
    const uint64_t at = job.by_column
                            ? atomicAdd((unsigned long long *)&job.row_start[other + 1], 1ull)
                            : row.cursor++;
    if (job.post) job.post[at] = job.by_column ? row.neuron : other;
    if (job.entries) job.entries[at] = entry;
}

GENNC_DEVICE void gennc_end_row(const gennc_job &job, const gennc_new_row &row) {
    if (!job.post && !job.by_column) job.row_start[row.neuron + 1] = row.cursor;
}

// A row is sorted by target, and then by place in the kernel.
GENNC_DEVICE uint64_t gennc_key_at(const gennc_job &job, uint64_t at) {
    return (uint64_t)job.post[at] << 32 | (job.entries ? job.entries[at] : 0);
}

GENNC_DEVICE void gennc_put_key(const gennc_job &job, uint64_t at, uint64_t key) {
    job.post[at] = (uint32_t)(key >> 32);
    if (job.entries) job.entries[at] = (uint32_t)key;
}

// Puts `key` in its place in the heap below `parent`.
GENNC_DEVICE void gennc_sift_down(const gennc_job &job, uint64_t heap, uint64_t count,
                                  uint64_t parent, uint64_t key) {
    for (uint64_t child; (child = 2 * parent + 1) < count; parent = child) {
        child += child + 1 < count &&
                 gennc_key_at(job, heap + child + 1) > gennc_key_at(job, heap + child);
        if (gennc_key_at(job, heap + child) <= key) break;
        gennc_put_key(job, heap + parent, gennc_key_at(job, heap + child));
    }
    gennc_put_key(job, heap + parent, key);
}

// Heapsort needs no memory, and most rows are in order already.
GENNC_KERNEL(gennc_sort_row) {
    const gennc_span row = gennc_sparse_row(job, (uint32_t)item);
    uint64_t count = row.end - row.begin, sorted = row.begin + 1;
    while (sorted < row.end && gennc_key_at(job, sorted - 1) <= gennc_key_at(job, sorted))
        sorted++;
    if (sorted >= row.end) return;
    for (uint64_t parent = count / 2; parent-- > 0;)
        gennc_sift_down(job, row.begin, count, parent, gennc_key_at(job, row.begin + parent));
    while (--count > 0) {
        const uint64_t displaced = gennc_key_at(job, row.begin + count);
        gennc_put_key(job, row.begin + count, gennc_key_at(job, row.begin));
        gennc_sift_down(job, row.begin, count, 0, displaced);
    }
}
