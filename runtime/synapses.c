// Counts synapses, sorts explicit edges into rows, and answers for `Syn.pre` and `Syn.post`.
#include "core.h"
#include "table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

// UINT32_MAX stands for any more.
uint32_t gennc_longest_row(const uint64_t *start, uint32_t row_count) {
    uint64_t longest = 0;
    for (uint32_t row = 0; row < row_count; row++)
        longest = MAX(longest, start[row + 1] - start[row]);
    return (uint32_t)MIN(longest, UINT32_MAX);
}

gennc_status gennc_set_synapse_count(gennc_sim *sim, uint32_t group, uint64_t count,
                                     uint32_t longest_row) {
    const gennc_synapses *synapses = &sim->model->synapses[group];
    if (longest_row == UINT32_MAX)
        return gennc_fail_at(sim, synapses->site, "`%s` has a row of %" PRIu32 " synapses or more",
                             synapses->name, UINT32_MAX);
    if (synapses->max_connections && longest_row > synapses->max_connections)
        return gennc_fail_at(sim, synapses->site,
                             "`%s` has a row of %" PRIu32 " synapses, but max_connections is "
                             "%" PRIu32 "; raise it, or leave it out",
                             synapses->name, longest_row, synapses->max_connections);
    sim->synapses[group].count = count;
    sim->synapses[group].longest_row = longest_row;
    const uint64_t slots = synapses->storage == GENNC_ROWS_PADDED
                               ? (uint64_t)sim->model->populations[synapses->source].size *
                                     gennc_row_stride(sim, group)
                               : count;
    if (slots > UINT32_MAX && sim->model->synapses[group].has_columns)
        return gennc_fail_at(sim, synapses->site,
                             "`%s` has %" PRIu64
                             " synapses, but one with `post_spike_syn` or `post_event_syn` must "
                             "have fewer than 2^32; split it",
                             synapses->name, slots);
    for (int32_t i = sim->core->groups[group].first_buffer; i != GENNC_NONE;
         i = sim->core->buffers[i].next_in_group)
        sim->buffers[i].elements = count;
    return gennc_expect_synapses(sim, group, (double)count);
}

// One end of every edge, in the order given.
typedef struct {
    const char *label;
    const gennc_source *source;
    const gennc_population *population;
    uint32_t *neurons;
    uint64_t count;
} edge_side;

static gennc_status take_indices(gennc_sim *sim, edge_side *side, const gennc_table *table) {
    const gennc_info *info = &table->info;
    if (gennc_squeeze(info).rank > 1)
        return gennc_fail(sim, GENNC_ERROR_ARGUMENT, "`%s` has shape %s, but must be a flat list",
                          side->label, gennc_format_shape(info).text);
    side->count = info->count;
    side->neurons = gennc_allocate(sim, side->count, sizeof *side->neurons, "edges");
    if (!side->neurons) return GENNC_ERROR_MEMORY;
    const uint32_t size = side->population->size;
    for (uint64_t i = 0; i < side->count; i++) {
        const double neuron = gennc_as_double(info->type, table->values, i);
        if (!(neuron >= 0 && neuron < size && neuron == (uint32_t)neuron))
            return gennc_fail(sim, GENNC_ERROR_ARGUMENT,
                              "%s[%" PRIu64 "] is %s, but the %" PRIu32
                              " neurons of `%s` are numbered 0 to %" PRIu32,
                              side->label, i, gennc_format(info->type, table->values, i).text, size,
                              side->population->name, size - 1);
        side->neurons[i] = (uint32_t)neuron;
    }
    return GENNC_OK;
}

static gennc_status read_side(gennc_sim *sim, const char *group, edge_side *side) {
    gennc_table table;
    gennc_status status = gennc_read_table(sim, side->source, group, GENNC_UINT32, &table);
    if (!status)
        status = gennc_blame_source(sim, take_indices(sim, side, &table), side->source, group);
    free(table.storage);
    return status;
}

// Where each neuron's edges start once they are sorted by this side, and where the last end.
static uint64_t *count_starts(gennc_sim *sim, const edge_side *side) {
    const uint64_t size = side->population->size;
    uint64_t *start = gennc_allocate(sim, size + 1, sizeof *start, "edges");
    if (!start) return NULL;
    for (uint64_t i = 0; i < side->count; i++)
        start[side->neurons[i] + 1]++;
    for (uint64_t neuron = 0; neuron < size; neuron++)
        start[neuron + 1] += start[neuron];
    return start;
}

static bool in_canonical_order(const edge_side *pre, const edge_side *post) {
    for (uint64_t i = 1; i < pre->count; i++)
        if (pre->neurons[i] == pre->neurons[i - 1] ? post->neurons[i] < post->neurons[i - 1]
                                                   : pre->neurons[i] < pre->neurons[i - 1])
            return false;
    return true;
}

// Two stable counting sorts: by post, then by pre.
static gennc_status sort_edges(gennc_sim *sim, const edge_side *pre, const edge_side *post,
                               uint64_t *place, uint32_t *sorted_post) {
    uint64_t *next_in_row = count_starts(sim, pre), *next_in_column = count_starts(sim, post);
    uint64_t *by_post = gennc_allocate(sim, pre->count, sizeof *by_post, "edges");
    const bool allocated = next_in_row && next_in_column && by_post;
    if (allocated) {
        for (uint64_t edge = 0; edge < pre->count; edge++)
            by_post[next_in_column[post->neurons[edge]]++] = edge;
        for (uint64_t i = 0; i < pre->count; i++) {
            const uint64_t edge = by_post[i];
            place[edge] = next_in_row[pre->neurons[edge]]++;
            sorted_post[place[edge]] = post->neurons[edge];
        }
    }
    free(next_in_row);
    free(next_in_column);
    free(by_post);
    return allocated ? GENNC_OK : GENNC_ERROR_MEMORY;
}

static gennc_status make_rows(gennc_sim *sim, uint32_t group, edge_side *pre, edge_side *post) {
    gennc_rows *rows = &sim->synapses[group].edges;
    rows->start = count_starts(sim, pre);
    if (!rows->start) return GENNC_ERROR_MEMORY;
    if (in_canonical_order(pre, post)) {
        rows->post = post->neurons;
        post->neurons = NULL;
        return GENNC_OK;
    }
    uint64_t *place = gennc_allocate(sim, pre->count, sizeof *place, "edges");
    sim->core->groups[group].place = place;
    rows->post = gennc_allocate(sim, pre->count, sizeof *rows->post, "edges");
    return place && rows->post ? sort_edges(sim, pre, post, place, rows->post) : GENNC_ERROR_MEMORY;
}

static gennc_status wire_edges(gennc_sim *sim, uint32_t group, edge_side *pre, edge_side *post) {
    const gennc_synapses *synapses = &sim->model->synapses[group];
    GENNC_TRY(read_side(sim, synapses->name, pre));
    GENNC_TRY(read_side(sim, synapses->name, post));
    if (pre->count != post->count)
        return gennc_fail_at(sim, synapses->site,
                             "the edges of `%s` have %" PRIu64 " indices in `pre` but %" PRIu64
                             " in `post`; each synapse needs one of both",
                             synapses->name, pre->count, post->count);
    GENNC_TRY(make_rows(sim, group, pre, post));
    const gennc_rows rows = sim->synapses[group].edges;
    const uint32_t row_count = pre->population->size;
    if (synapses->drops_repeats) {
        gennc_drop_repeats(rows, row_count);
        free(sim->core->groups[group].place);
        sim->core->groups[group].place = NULL;
    }
    return gennc_set_synapse_count(sim, group, rows.start[row_count],
                                   gennc_longest_row(rows.start, row_count));
}

gennc_status gennc_wire(gennc_sim *sim, uint32_t group) {
    const gennc_synapses *synapses = &sim->model->synapses[group];
    const gennc_population *source = &sim->model->populations[synapses->source];
    const gennc_population *target = &sim->model->populations[synapses->target];
    if (synapses->wiring == GENNC_DENSE)
        return gennc_set_synapse_count(sim, group, (uint64_t)source->size * target->size,
                                       target->size);
    if (synapses->wiring != GENNC_EDGES) return GENNC_OK;
    edge_side pre = {.label = "pre", .source = &synapses->edge_pre, .population = source};
    edge_side post = {.label = "post", .source = &synapses->edge_post, .population = target};
    const gennc_status status = wire_edges(sim, group, &pre, &post);
    free(pre.neurons);
    free(post.neurons);
    return status;
}

gennc_status gennc_fetch_rows(gennc_sim *sim, uint32_t group, gennc_rows *fetched) {
    const uint64_t row_count = sim->model->populations[sim->model->synapses[group].source].size;
    const char *name = sim->model->synapses[group].name;
    const gennc_rows rows = {
        .start = gennc_allocate(sim, row_count + 1, sizeof *rows.start, name),
        .post = gennc_allocate(sim, sim->synapses[group].count, sizeof *rows.post, name)};
    const bool has_bits = sim->model->synapses[group].storage == GENNC_ROWS_BITS;
    const gennc_status status =
        rows.start && rows.post
            ? (has_bits ? gennc_rows_of_bits : sim->model->backend->read_rows)(sim, group, rows)
            : GENNC_ERROR_MEMORY;
    if (status) {
        free(rows.start);
        free(rows.post);
    } else {
        *fetched = rows;
    }
    return status;
}

static uint32_t row_holding(const gennc_rows *rows, uint32_t row_count, uint64_t synapse) {
    uint32_t low = 0, high = row_count;
    while (high - low > 1) {
        const uint32_t middle = low + (high - low) / 2;
        *(rows->start[middle] <= synapse ? &low : &high) = middle;
    }
    return low;
}

gennc_status gennc_read_indices(gennc_sim *sim, const gennc_entry *entry, uint64_t first,
                                uint64_t count, uint32_t *indices) {
    const uint32_t group = entry->index;
    const gennc_synapses *synapses = &sim->model->synapses[group];
    const uint32_t row_count = sim->model->populations[synapses->source].size;
    gennc_rows *rows = synapses->wiring == GENNC_EDGES && synapses->storage != GENNC_ROWS_PADDED
                           ? &sim->synapses[group].edges
                           : &sim->core->groups[group].fetched;
    if (!rows->start) GENNC_TRY(gennc_fetch_rows(sim, group, rows));
    uint32_t row = row_holding(rows, row_count, first);
    for (uint64_t synapse = first; synapse < first + count; synapse++) {
        while (rows->start[row + 1] <= synapse)
            row++;
        *indices++ = entry->meaning == GENNC_NAMES_PRE ? row : rows->post[synapse];
    }
    return GENNC_OK;
}

uint64_t gennc_accumulate_rows(uint64_t *start, uint32_t rows) {
    uint64_t longest = 0;
    for (uint32_t row = 0; row < rows; row++) {
        if (start[row + 1] > longest) longest = start[row + 1];
        start[row + 1] += start[row];
    }
    return longest;
}
