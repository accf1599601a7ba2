// Sizes up a snippet from a few of its rows, since counting them all may take hours.
#include "engine.h"

#include <stdlib.h>

enum { FEWEST_WORTH_SAMPLING = 1024 };

static int compare_lengths(const void *left, const void *right) {
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

gennc_status cpu_forecast_rows(gennc_sim *sim, uint32_t group, uint32_t line_count) {
    const gennc_synapses *synapses = &sim->model->synapses[group];
    if (synapses->expected > 0 || line_count < FEWEST_WORTH_SAMPLING ||
        sim->model->calls[synapses->build].serial)
        return GENNC_OK;
    // Steps of the golden ratio fall in with no period that the rows may have.
    uint32_t lines[CPU_CHUNK_ROWS], lengths[CPU_CHUNK_ROWS] = {0};
    for (uint32_t i = 0; i < CPU_CHUNK_ROWS; i++)
        lines[i] = (uint32_t)((uint64_t)((i + 1) * 0x9e3779b9U) * line_count >> 32);
    // The count that follows reports any fault.
    if (!cpu_call_snippet(sim, group,
                          (gennc_work){.end = CPU_CHUNK_ROWS, .lines = lines, .cursors = lengths}))
        return GENNC_OK;
    qsort(lengths, CPU_CHUNK_ROWS, sizeof *lengths, compare_lengths);
    // Half of the rows are as long as the median, whatever the others are.
    const uint32_t median = lengths[CPU_CHUNK_ROWS / 2 - 1];
    const double likely = (double)median * line_count;
    return gennc_synapses_fit(sim, group, likely / 2) ? GENNC_OK
                                                      : gennc_expect_synapses(sim, group, likely);
}
