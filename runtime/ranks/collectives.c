// Collectives that no failure can hang. Each starts with an exchange of headers of one size, so a
// rank that has failed can send its own whichever collective the others are in.
#include "portion.h"

#include <gennc/transport.h>

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { HEADER_BYTES = 256, LONGEST_MESSAGE = 8192, LARGEST_PIECE = 1 << 30 };

typedef enum { TO_END, TO_EXCHANGE, TO_BROADCAST, TO_FOLD } purpose;

typedef struct {
    uint8_t purpose, status, is_halted, is_located;
    uint32_t depth; // of GENNC_TOGETHER
    uint64_t size;  // in bytes; after a failure, the steps that were sound
    char payload[HEADER_BYTES - 16];
} header;

typedef struct {
    gennc_ranks ranks; // first, so that the rest can be found
    gennc_transport *transport;
    header *headers;
    size_t *starts;
    int *sizes, *offsets;
    char *gathered;
    size_t capacity; // the same on every rank

    uint32_t depth;
    FILE *usual_output;
    // What is known to all, and stands until GENNC_TOGETHER ends at that depth.
    header failure;
    char message[LONGEST_MESSAGE];
} team;

static team *team_of(const gennc_sim *sim) {
    return (team *)sim->ranks;
}

static gennc_status repeat_failure(gennc_sim *sim) {
    const team *own = team_of(sim);
    gennc_fail(sim, own->failure.status, "%s", own->message);
    sim->core->error.located = own->failure.is_located;
    sim->sound_steps = own->failure.size;
    return own->failure.is_halted ? gennc_halt(sim, own->failure.status) : own->failure.status;
}

static gennc_status adopt_failure(gennc_sim *sim, const header *earliest) {
    team *own = team_of(sim);
    own->failure = *earliest;
    for (const header *other = own->headers; other < own->headers + own->ranks.count; other++) {
        if (other->status) own->failure.depth = MIN(own->failure.depth, other->depth);
        own->failure.is_halted |= other->is_halted;
    }
    snprintf(own->message, sizeof own->message, "%s", gennc_error(sim));
    gennc_send_from(own->transport, (int)(earliest - own->headers), own->message,
                    sizeof own->message);
    return repeat_failure(sim);
}

// Nothing can bring such ranks into step again.
static gennc_status refuse_discord(gennc_sim *sim) {
    team *own = team_of(sim);
    own->failure = (header){.status = GENNC_ERROR_ARGUMENT, .is_halted = true, .size = UINT64_MAX};
    strcpy(own->message, "the ranks have made different calls; each must make the same ones, in "
                         "the same order");
    return repeat_failure(sim);
}

static bool are_in_step(const header *a, const header *b) {
    return a->purpose == b->purpose && a->depth == b->depth &&
           (a->purpose == TO_EXCHANGE || a->size == b->size);
}

static gennc_status meet(gennc_sim *sim, header *mine) {
    team *own = team_of(sim);
    if (own->failure.status) return repeat_failure(sim);
    mine->depth = own->depth;
    gennc_gather_equal(own->transport, mine, sizeof *mine, own->headers);
    const header *earliest = NULL;
    bool is_in_step = true;
    for (const header *other = own->headers; other < own->headers + own->ranks.count; other++) {
        if (other->status && (!earliest || other->size < earliest->size)) earliest = other;
        is_in_step &= are_in_step(other, mine);
    }
    return earliest ? adopt_failure(sim, earliest) : is_in_step ? GENNC_OK : refuse_discord(sim);
}

static void begin_together(gennc_sim *sim) {
    team *own = team_of(sim);
    if (own->depth++ == 0 && own->ranks.rank > 0)
        own->usual_output = gennc_redirect_printf(own->ranks.nowhere);
}

static gennc_status end_together(gennc_sim *sim, gennc_status status) {
    team *own = team_of(sim);
    header mine = {.purpose = TO_END};
    if (status)
        mine = (header){TO_END, status, sim->core->halted != GENNC_OK, sim->core->error.located,
                        .size = sim->sound_steps};
    status = meet(sim, &mine);
    if (own->failure.depth == own->depth) own->failure.status = GENNC_OK;
    if (--own->depth == 0 && own->ranks.rank > 0) gennc_redirect_printf(own->usual_output);
    return status;
}

static gennc_status grow(gennc_sim *sim, size_t capacity) {
    team *own = team_of(sim);
    char *grown = realloc(own->gathered, capacity);
    if (!grown) return gennc_out_of_memory(sim, capacity, "what the ranks exchange");
    own->gathered = grown;
    return GENNC_OK;
}

static gennc_status gather_long(gennc_sim *sim, const void *bytes) {
    team *own = team_of(sim);
    const size_t total = own->starts[own->ranks.count];
    if (total > INT_MAX)
        return gennc_fail(sim, GENNC_ERROR_MEMORY,
                          "the ranks cannot exchange %zu bytes at once; MPI takes %d", total,
                          INT_MAX);
    if (total > own->capacity) {
        GENNC_TRY(GENNC_TOGETHER(sim, grow(sim, total + total / 2)));
        own->capacity = total + total / 2;
    }
    for (uint32_t rank = 0; rank < own->ranks.count; rank++) {
        own->offsets[rank] = (int)own->starts[rank];
        own->sizes[rank] = (int)(own->starts[rank + 1] - own->starts[rank]);
    }
    gennc_gather_unequal(own->transport, bytes, own->sizes[own->ranks.rank], own->gathered,
                         own->sizes, own->offsets);
    return GENNC_OK;
}

static gennc_status exchange(gennc_sim *sim, const void *bytes, size_t size, gennc_gathered *all) {
    team *own = team_of(sim);
    header mine = {TO_EXCHANGE, .size = size};
    if (size > 0 && size <= sizeof mine.payload) memcpy(mine.payload, bytes, size);
    GENNC_TRY(meet(sim, &mine));
    own->ranks.bytes_sent += size;
    bool are_short = true;
    for (uint32_t rank = 0; rank < own->ranks.count; rank++) {
        own->starts[rank + 1] = own->starts[rank] + own->headers[rank].size;
        are_short &= own->headers[rank].size <= sizeof mine.payload;
    }
    for (uint32_t rank = 0; are_short && rank < own->ranks.count; rank++)
        memcpy(own->gathered + own->starts[rank], own->headers[rank].payload,
               own->headers[rank].size);
    if (!are_short) GENNC_TRY(gather_long(sim, bytes));
    *all = (gennc_gathered){own->gathered, own->starts};
    return GENNC_OK;
}

static gennc_status broadcast(gennc_sim *sim, void *values, size_t bytes) {
    team *own = team_of(sim);
    GENNC_TRY(meet(sim, &(header){TO_BROADCAST, .size = bytes}));
    if (own->ranks.rank == 0) own->ranks.bytes_sent += bytes;
    for (size_t done = 0; done < bytes; done += LARGEST_PIECE)
        gennc_send_from(own->transport, 0, (char *)values + done,
                        (int)MIN(bytes - done, LARGEST_PIECE));
    return GENNC_OK;
}

static gennc_status fold(gennc_sim *sim, void *values, size_t count, gennc_type type,
                         gennc_fold how) {
    team *own = team_of(sim);
    const size_t each = gennc_type_bytes(type), piece = LARGEST_PIECE / each;
    GENNC_TRY(meet(sim, &(header){TO_FOLD, .size = count * each}));
    own->ranks.bytes_sent += count * each;
    for (size_t done = 0; done < count; done += piece)
        gennc_reduce(own->transport, (char *)values + done * each, (int)MIN(count - done, piece),
                     type, how);
    return GENNC_OK;
}

static void leave(gennc_sim *sim) {
    team *own = team_of(sim);
    gennc_close_transport(own->transport);
    fclose(own->ranks.nowhere);
    void *const parts[] = {own->headers, own->starts, own->sizes, own->offsets, own->gathered, own};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        free(parts[i]);
    sim->ranks = NULL;
}

static team *form_team(gennc_ranks ranks, gennc_transport *transport) {
    team *own = malloc(sizeof *own);
    if (!own) gennc_abort_ranks(transport);
    ranks.nowhere = fopen("/dev/null", "we");
    *own = (team){ranks,
                  transport,
                  .headers = calloc(ranks.count, sizeof *own->headers),
                  .starts = calloc(ranks.count + 1, sizeof *own->starts),
                  .sizes = calloc(ranks.count, sizeof *own->sizes),
                  .offsets = calloc(ranks.count, sizeof *own->offsets),
                  .gathered = calloc(ranks.count, HEADER_BYTES),
                  .capacity = (size_t)ranks.count * HEADER_BYTES};
    if (!ranks.nowhere || !own->headers || !own->starts || !own->sizes || !own->offsets ||
        !own->gathered)
        gennc_abort_ranks(transport);
    return own;
}

gennc_status gennc_join_ranks(gennc_sim *sim, const void *communicator) {
    gennc_ranks ranks = {
        .exchange = exchange, broadcast, fold, begin_together, end_together, leave};
    gennc_transport *transport = gennc_open_transport(communicator, &ranks);
    if (!transport)
        return gennc_fail(sim, GENNC_ERROR_ARGUMENT,
                          "the communicator is MPI_COMM_NULL, or MPI_Init has not been called");
    if (ranks.count == 1) {
        gennc_close_transport(transport);
        return GENNC_OK;
    }
    sim->ranks = &form_team(ranks, transport)->ranks;
    return sim->model->split == GENNC_SPLIT_BATCH ? GENNC_TOGETHER(sim, gennc_split_batch(sim))
                                                  : GENNC_OK;
}
