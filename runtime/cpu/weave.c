// Lays out a sparse projection: each row sorted by block and then, if it is delivered when due, by
// delay. Within that, synapses keep their canonical order, so no sum depends on the blocks.
#include "territory.h"

#include <stdlib.h>
#include <string.h>

#define CYCLES_PER_SYNAPSE 20.0
enum { LONGEST_DELAY = 65535 };

// The least and the greatest delay that a thread has met in a member.
typedef struct {
    double least, greatest;
} cpu_range;

typedef struct {
    const gennc_projection *projection;
    cpu_projection *layout;
    bool has_delays;
    uint32_t row_count;
    cpu_reach rows;         // at hand
    const cpu_relay *relay; // that has made those, if any
    uint64_t *row_start;
    cpu_range *delays; // [thread][member]
} cpu_weaving;

// A few rows on their way into storage. Their synapses are listed member by member.
typedef struct {
    const gennc_sim *sim;
    const cpu_engine *engine;
    const cpu_weaving *weaving;
    uint32_t first, last;
    uint32_t *post, *entry;
    uint32_t *place; // first the delay, then the sorting key, and at last the place in the chunk
    void *values;
    size_t *member_begin;
    cpu_scratch counts;
    cpu_segment *segments;
    size_t segment_count;
} cpu_chunk;

static const uint64_t *starts_of(const cpu_chunk *chunk, uint32_t member) {
    return chunk->engine->groups[chunk->weaving->projection->members[member]].rows.start;
}

static size_t row_begin(const cpu_chunk *chunk, uint32_t member, uint32_t row) {
    const uint64_t *start = starts_of(chunk, member);
    return chunk->member_begin[member] + (start[row] - start[chunk->first]);
}

static cpu_links links_of(const cpu_chunk *chunk, uint32_t member) {
    const bool has_kernel =
        chunk->sim->model->synapses[chunk->weaving->projection->members[member]].kernel_rank > 0;
    return cpu_links_from((cpu_links){chunk->post, has_kernel ? chunk->entry : NULL},
                          (ptrdiff_t)chunk->member_begin[member]);
}

// The copy that the API has made or changed, if there is one; otherwise the first values.
static const void *values_of(const cpu_chunk *chunk, uint32_t member, uint32_t buffer,
                             uint32_t batch) {
    const gennc_sim *sim = chunk->sim;
    const char *copy = chunk->engine->buffers[buffer].memory;
    if (copy)
        return copy +
               (batch * cpu_stored_elements(sim, buffer) + starts_of(chunk, member)[chunk->first]) *
                   gennc_type_bytes(sim->model->buffers[buffer].type);
    const bool is_made = batch > 0 || cpu_initialise_rows(sim, buffer, chunk->first, chunk->last,
                                                          links_of(chunk, member), chunk->values);
    return is_made ? chunk->values : NULL;
}

static bool read_delays(cpu_chunk *chunk, uint32_t member, cpu_range *range) {
    const gennc_model *model = chunk->sim->model;
    const int32_t buffer = model->synapses[chunk->weaving->projection->members[member]].delay;
    const gennc_type type = model->buffers[buffer].type;
    const void *values = values_of(chunk, member, (uint32_t)buffer, 0);
    uint32_t *delays = chunk->place + chunk->member_begin[member];
    const size_t count = chunk->member_begin[member + 1] - chunk->member_begin[member];
    uint32_t greatest = 0;
    for (size_t i = 0; values && type == GENNC_UINT8 && i < count; i++) {
        delays[i] = ((const uint8_t *)values)[i];
        greatest = delays[i] > greatest ? delays[i] : greatest;
    }
    if (greatest > range->greatest) range->greatest = greatest;
    for (size_t i = 0; values && type != GENNC_UINT8 && i < count; i++) {
        const double delay = gennc_as_double(type, values, i);
        if (delay < range->least) range->least = delay;
        if (delay > range->greatest) range->greatest = delay;
        // An illegal one is reported once all have been seen.
        delays[i] = delay >= 0 && delay <= LONGEST_DELAY ? (uint32_t)delay : 0;
    }
    return values != NULL;
}

static uint32_t count_delays(const cpu_chunk *chunk, uint32_t row) {
    uint32_t longest = 0;
    for (uint32_t member = 0;
         chunk->weaving->has_delays && member < chunk->weaving->projection->member_count; member++)
        for (size_t i = row_begin(chunk, member, row), end = row_begin(chunk, member, row + 1);
             i < end; i++)
            longest = chunk->place[i] > longest ? chunk->place[i] : longest;
    return longest + 1;
}

// Calls `visit` on each part of a row that one member has in one block.
typedef void cpu_part_visitor(cpu_chunk *chunk, size_t begin, size_t end, uint32_t *counts,
                              uint32_t bias);

static void visit_parts(cpu_chunk *chunk, uint32_t row, uint32_t delays, cpu_part_visitor *visit) {
    const gennc_projection *projection = chunk->weaving->projection;
    for (uint32_t member = 0; member < projection->member_count; member++) {
        const gennc_synapses *group = &chunk->sim->model->synapses[projection->members[member]];
        const uint32_t *own = chunk->weaving->layout->cut;
        const uint32_t *slice = own ? own : chunk->engine->populations[group->target].slice;
        const uint32_t *input_slot = chunk->engine->buffers[group->input].input_slot;
        const size_t row_end = row_begin(chunk, member, row + 1);
        size_t begin = row_begin(chunk, member, row);
        for (uint32_t block = 0; begin < row_end; block++) {
            size_t end = begin;
            for (size_t beyond = row_end; end < beyond;) {
                const size_t middle = end + (beyond - end) / 2;
                if (chunk->post[middle] < slice[block + 1])
                    end = middle + 1;
                else
                    beyond = middle;
            }
            const uint32_t bias =
                (projection->member_count > 1 ? input_slot[block] : 0) - slice[block];
            visit(chunk, begin, end, (uint32_t *)chunk->counts.bytes + (size_t)block * delays,
                  bias);
            begin = end;
        }
    }
}

static void count_part(cpu_chunk *chunk, size_t begin, size_t end, uint32_t *counts,
                       uint32_t bias) {
    (void)bias;
    if (!chunk->weaving->has_delays) {
        counts[0] += (uint32_t)(end - begin);
        return;
    }
    for (const uint32_t *delay = chunk->place + begin, *last = chunk->place + end; delay < last;
         delay++)
        counts[*delay]++;
}

static void place_part(cpu_chunk *chunk, size_t begin, size_t end, uint32_t *cursors,
                       uint32_t bias) {
    uint32_t *restrict place = chunk->place;
    const uint32_t *restrict post = chunk->post;
    if (chunk->weaving->has_delays) {
        for (size_t i = begin; i < end; i++)
            place[i] = cursors[place[i]]++;
    } else {
        uint32_t next = cursors[0];
        for (size_t i = begin; i < end; i++)
            place[i] = next++;
        cursors[0] = next;
    }
    const uint64_t base = chunk->weaving->row_start[chunk->first];
    void *targets = chunk->weaving->layout->targets;
    if (chunk->sim->model->wide_targets)
        for (size_t i = begin; i < end; i++)
            ((uint32_t *)targets)[base + place[i]] = post[i] + bias;
    else
        for (size_t i = begin; i < end; i++)
            ((uint16_t *)targets)[base + place[i]] = (uint16_t)(post[i] + bias);
}

// A counting sort.
static bool place_row(cpu_chunk *chunk, uint32_t row) {
    const cpu_weaving *weaving = chunk->weaving;
    const uint32_t blocks = weaving->layout->part_count, delays = count_delays(chunk, row);
    uint32_t *counts = cpu_reserve(&chunk->counts, (size_t)blocks * delays * sizeof *counts);
    if (!counts) return false;
    memset(counts, 0, (size_t)blocks * delays * sizeof *counts);
    visit_parts(chunk, row, delays, count_part);

    const uint64_t base = weaving->row_start[chunk->first];
    uint32_t next = (uint32_t)(weaving->row_start[row] - base);
    for (uint32_t block = 0; block < blocks; block++) {
        weaving->layout->offsets[(size_t)row * blocks + block] = base + next;
        if (weaving->has_delays)
            weaving->layout->segments[(size_t)row * blocks + block] =
                chunk->segments + chunk->segment_count;
        for (uint32_t delay = 0; delay < delays; delay++, counts++) {
            const uint32_t count = *counts;
            if (weaving->has_delays && count > 0)
                chunk->segments[chunk->segment_count++] = (cpu_segment){count, delay};
            *counts = next;
            next += count;
        }
    }
    visit_parts(chunk, row, delays, place_part);
    return true;
}

// The segments were listed in scratch memory, since their number was not known.
static bool keep_segments(const cpu_chunk *chunk) {
    cpu_projection *layout = chunk->weaving->layout;
    const size_t blocks = chunk->engine->block_count;
    cpu_segment *kept = malloc((chunk->segment_count + 1) * sizeof *kept);
    if (!kept) return false;
    layout->segment_chunks[chunk->first / CPU_CHUNK_ROWS] =
        memcpy(kept, chunk->segments, chunk->segment_count * sizeof *kept);
    for (size_t i = chunk->first * blocks; i < chunk->last * blocks; i++)
        layout->segments[i] = kept + (layout->segments[i] - chunk->segments);
    return true;
}

#define SCATTER(Type)                                                                              \
    for (size_t i = 0; i < count; i++)                                                             \
    ((Type *)storage)[place[i]] = ((const Type *)values)[i]

static void scatter(void *storage, const void *values, const uint32_t *place, size_t count,
                    size_t bytes) {
    switch (bytes) {
    case 1: SCATTER(uint8_t); break;
    case 2: SCATTER(uint16_t); break;
    case 4: SCATTER(uint32_t); break;
    default: SCATTER(uint64_t);
    }
}

static bool place_variables(const cpu_chunk *chunk, uint32_t member) {
    const cpu_weaving *weaving = chunk->weaving;
    const cpu_group *leader = &chunk->engine->groups[weaving->projection->members[0]];
    const cpu_group *group = &chunk->engine->groups[weaving->projection->members[member]];
    const size_t begin = chunk->member_begin[member],
                 count = chunk->member_begin[member + 1] - begin;
    for (uint32_t i = 0; i < group->variable_count; i++) {
        char *storage = chunk->engine->buffers[leader->variables[i]].woven;
        const gennc_buffer *buffer = &chunk->sim->model->buffers[group->variables[i]];
        const size_t bytes = gennc_type_bytes(buffer->type);
        for (uint32_t batch = 0; storage && batch < buffer->batches; batch++) {
            const void *values = values_of(chunk, member, group->variables[i], batch);
            if (!values) return false;
            scatter(storage +
                        (batch * weaving->layout->count + weaving->row_start[chunk->first]) * bytes,
                    values, chunk->place + begin, count, bytes);
        }
    }
    return true;
}

static bool carve_scratch(const cpu_share *share, cpu_chunk *chunk) {
    const gennc_projection *projection = chunk->weaving->projection;
    const size_t count =
        chunk->weaving->row_start[chunk->last] - chunk->weaving->row_start[chunk->first];
    const size_t members = projection->member_count;
    chunk->member_begin = cpu_scratch_for(
        share, (members + 1) * sizeof(size_t) +
                   count * (sizeof(uint64_t) + sizeof(cpu_segment) + 3 * sizeof(uint32_t)));
    if (!chunk->member_begin) return false;
    chunk->values = chunk->member_begin + members + 1;
    chunk->segments = (cpu_segment *)((uint64_t *)chunk->values + count);
    chunk->segment_count = 0;
    chunk->place = (uint32_t *)(chunk->segments + count);
    chunk->post = chunk->place + count;
    chunk->entry = chunk->post + count;
    chunk->member_begin[0] = 0;
    for (uint32_t member = 0; member < members; member++)
        chunk->member_begin[member + 1] = row_begin(chunk, member, chunk->last);
    return true;
}

static bool weave_chunk(const cpu_share *share, cpu_chunk *chunk) {
    const cpu_weaving *weaving = chunk->weaving;
    const uint32_t members = weaving->projection->member_count;
    if (!carve_scratch(share, chunk)) return false;
    for (uint32_t member = 0; member < members; member++) {
        if (weaving->relay)
            cpu_take_relayed(chunk->sim, weaving->relay, member, chunk->first,
                             links_of(chunk, member));
        else if (!cpu_make_rows(chunk->sim, weaving->projection->members[member], chunk->first,
                                chunk->last, links_of(chunk, member)))
            return false;
        if (weaving->has_delays &&
            !read_delays(chunk, member, &weaving->delays[share->index * members + member]))
            return false;
    }
    bool has_memory = true;
    for (uint32_t row = chunk->first; row < chunk->last && has_memory; row++)
        has_memory = place_row(chunk, row);
    if (!has_memory || (weaving->has_delays && !keep_segments(chunk))) {
        cpu_note_failure(share->engine, (gennc_fault){0}, 0);
        return false;
    }
    for (uint32_t member = 0; member < members; member++)
        if (!place_variables(chunk, member)) return false;
    return true;
}

static void weave_share(const cpu_share *share, void *context) {
    cpu_chunk chunk = {.sim = share->sim, .engine = share->engine, .weaving = context};
    const cpu_reach rows = chunk.weaving->rows;
    const uint32_t chunks = cpu_chunk_count(cpu_width(rows));
    for (uint64_t index = cpu_share_begin(share, chunks); index < cpu_share_end(share, chunks);
         index++) {
        chunk.first = rows.begin + (uint32_t)index * CPU_CHUNK_ROWS;
        chunk.last = cpu_chunk_end(chunk.first, rows.end);
        if (!weave_chunk(share, &chunk)) break;
    }
    cpu_free(chunk.counts.bytes);
}

static gennc_status allocate_storage(gennc_sim *sim, const cpu_weaving *weaving) {
    cpu_engine *engine = sim->engine;
    cpu_projection *layout = weaving->layout;
    const uint32_t leader = weaving->projection->members[0];
    const gennc_synapses *group = &sim->model->synapses[leader];
    const size_t parts = (size_t)weaving->row_count * layout->part_count;
    CPU_NEW(sim, layout->offsets, parts + 1, group->name);
    char *bytes;
    CPU_NEW(sim, bytes,
            layout->count * (sim->model->wide_targets ? sizeof(uint32_t) : sizeof(uint16_t)),
            group->name);
    layout->targets = bytes;
    if (weaving->has_delays) {
        CPU_NEW(sim, layout->segments, parts, group->name);
        CPU_NEW(sim, layout->segment_chunks, cpu_chunk_count(weaving->row_count), group->name);
    }
    for (uint32_t i = 0; layout->is_woven && i < engine->groups[leader].variable_count; i++) {
        const uint32_t index = engine->groups[leader].variables[i];
        const gennc_buffer *buffer = &sim->model->buffers[index];
        if (weaving->has_delays && (int32_t)index == group->delay) continue; // the segments hold it
        CPU_NEW(sim, bytes, layout->count * buffer->batches * gennc_type_bytes(buffer->type),
                buffer->name);
        engine->buffers[index].woven = bytes;
    }
    return GENNC_OK;
}

static gennc_status make_queues(gennc_sim *sim, const cpu_weaving *weaving) {
    const cpu_engine *engine = sim->engine;
    const uint32_t members = weaving->projection->member_count;
    cpu_projection *layout = weaving->layout;
    uint64_t longest = 0;
    for (size_t i = 0; i < (size_t)engine->cores * members; i++) {
        const cpu_range range = weaving->delays[i];
        GENNC_TRY(gennc_check_delays(sim, weaving->projection->members[i % members], range.least,
                                     range.greatest));
        longest = MAX(longest, (uint64_t)range.greatest);
    }
    GENNC_TRY(cpu_agree_on_greatest(sim, &longest));
    while (layout->queue_mask < longest)
        layout->queue_mask = 2 * layout->queue_mask + 1;
    CPU_NEW(sim, layout->queues, cpu_queue_count(sim, layout), "delay queues");
    return GENNC_OK;
}

// Takes these rows in hand, and returns how many synapses there are up to their end.
static uint64_t take_rows(const cpu_engine *engine, cpu_weaving *weaving, cpu_reach rows) {
    const gennc_projection *projection = weaving->projection;
    weaving->rows = rows;
    memset(weaving->row_start + rows.begin + 1, 0, cpu_width(rows) * sizeof *weaving->row_start);
    for (uint32_t member = 0; member < projection->member_count; member++)
        for (uint32_t row = rows.begin + 1; row <= rows.end; row++)
            weaving->row_start[row] += engine->groups[projection->members[member]].rows.start[row];
    return weaving->row_start[rows.end];
}

static gennc_status weave_rows(gennc_sim *sim, cpu_weaving *weaving) {
    const cpu_reach rows = weaving->rows;
    const uint64_t end = weaving->row_start[rows.end], count = end - weaving->row_start[rows.begin];
    weaving->layout->offsets[(size_t)rows.end * weaving->layout->part_count] = end;
    return cpu_parallel(sim, cpu_threads_for(sim->engine, (double)count * CYCLES_PER_SYNAPSE),
                        weave_share, weaving);
}

// A rank learns its parts of the rows as it lays them out, in room that it has had to guess. Room
// that is never touched costs nothing. If there is too little, it only goes on learning.
static gennc_status weave_relayed(gennc_sim *sim, cpu_weaving *weaving) {
    cpu_relay relay;
    gennc_status status = cpu_begin_relay(sim, weaving->projection, &relay);
    weaving->relay = &relay;
    weaving->layout->count = relay.room;
    if (!status) status = allocate_storage(sim, weaving);
    while (!status && relay.rows.end < weaving->row_count) {
        status = cpu_relay_rows(sim, &relay);
        if (!status && take_rows(sim->engine, weaving, relay.rows) <= relay.room)
            status = weave_rows(sim, weaving);
    }
    weaving->relay = NULL;
    cpu_end_relay(&relay);
    return status;
}

static gennc_status fill_storage(gennc_sim *sim, cpu_weaving *weaving) {
    const cpu_engine *engine = sim->engine;
    const gennc_projection *projection = weaving->projection;
    bool is_unsurveyed = true;
    for (uint32_t member = 0; member < projection->member_count; member++)
        is_unsurveyed &= engine->groups[projection->members[member]].is_unsurveyed;
    if (is_unsurveyed) {
        GENNC_TRY(weave_relayed(sim, weaving));
        if (weaving->row_start[weaving->row_count] <= weaving->layout->count) return GENNC_OK;
        cpu_free_layout(sim, (uint32_t)(weaving->layout - engine->projections));
    }
    for (uint32_t member = 0; member < projection->member_count; member++)
        GENNC_TRY(cpu_survey_rows(sim, projection->members[member]));
    weaving->layout->count = take_rows(engine, weaving, (cpu_reach){0, weaving->row_count});
    GENNC_TRY(allocate_storage(sim, weaving));
    return weave_rows(sim, weaving);
}

static gennc_status weave(gennc_sim *sim, cpu_weaving *weaving) {
    const size_t cores = ((const cpu_engine *)sim->engine)->cores;
    CPU_NEW(sim, weaving->delays, cores * weaving->projection->member_count, "delays");
    CPU_NEW(sim, weaving->row_start, (size_t)weaving->row_count + 1, "rows");
    GENNC_TRY(fill_storage(sim, weaving));
    return weaving->has_delays ? make_queues(sim, weaving) : GENNC_OK;
}

gennc_status cpu_lay_out(gennc_sim *sim, uint32_t projection_index) {
    const gennc_projection *projection = &sim->model->projections[projection_index];
    cpu_weaving weaving = {.projection = projection,
                           .layout = &((cpu_engine *)sim->engine)->projections[projection_index],
                           .has_delays = projection->delivery == GENNC_WHEN_DUE,
                           .row_count = cpu_row_count(sim, projection->members[0])};
    cpu_free_layout(sim, projection_index);
    const gennc_status status = weave(sim, &weaving);
    cpu_free(weaving.row_start);
    cpu_free(weaving.delays);
    return status;
}

void cpu_free_layout(gennc_sim *sim, uint32_t projection_index) {
    cpu_engine *engine = sim->engine;
    cpu_projection *layout = &engine->projections[projection_index];
    const uint32_t leader = sim->model->projections[projection_index].members[0];
    for (uint32_t i = 0; i < engine->groups[leader].variable_count; i++) {
        cpu_buffer *buffer = &engine->buffers[engine->groups[leader].variables[i]];
        cpu_free(buffer->woven);
        buffer->woven = NULL;
    }
    for (uint32_t i = 0; layout->segment_chunks && i < cpu_chunk_count(cpu_row_count(sim, leader));
         i++)
        free(layout->segment_chunks[i]);
    for (size_t i = 0; layout->queues && i < cpu_queue_count(sim, layout); i++)
        free(layout->queues[i].items);
    cpu_free(layout->segment_chunks);
    cpu_free(layout->segments);
    cpu_free(layout->queues);
    cpu_free(layout->offsets);
    cpu_free(layout->targets);
    *layout = (cpu_projection){
        .is_woven = layout->is_woven, .part_count = layout->part_count, .cut = layout->cut};
}
