// Everything that generated C kernels use.
#ifndef GENNC_CPU_KERNEL_H
#define GENNC_CPU_KERNEL_H

#include "cpu.h"
#include "vector.h"

#include <stdio.h>

#define UNROLL_BY_4 GENNC_PRAGMA(GCC unroll 4)

// Goes over whole vectors, and then over what is left. The compiler makes a loop of each, and the
// first needs no masks.
#define FOR_WHOLE_VECTORS_FIRST(at, first, end)                                                    \
    GENNC_PRAGMA(GCC unroll 2)                                                                     \
    for (size_t at = (first), is_rest = 0; is_rest < 2; is_rest++)                                 \
        for (; is_rest ? at < (end) : at + LANES <= (end); at += LANES)
#define LIVE_LANES(count) (is_rest ? vmask_first(count) : vmask_splat(true))

// Runs once, with `name` as the condition's value. The compiler makes a copy for each.
#define COMPILED_FOR_EACH_CASE(name, condition)                                                    \
    GENNC_PRAGMA(GCC unroll 2)                                                                     \
    for (int name = 0, actual_ = (condition); name < 2; name++)                                    \
        if (name == actual_)

GENNC_INLINE int first_lane(vmask lanes) {
    return __builtin_ctz(vmask_bits(lanes));
}

// The random words of 64 elements, drawn when one of them first needs its own.
typedef struct {
    u32 *words;
    size_t index;
} gennc_word_tile;
#define DECLARE_WORD_TILE(name)                                                                    \
    _Alignas(64) u32 name##_words[64];                                                             \
    gennc_word_tile name = {name##_words, SIZE_MAX}

GENNC_INLINE vu32 site_words(gennc_word_tile *tile, u64 key, u32 batch, u64 tick, u32 site,
                             size_t element) {
    if (tile->index != element / 64) {
        tile->index = element / 64;
        gennc_site_words(tile->words, key, batch, tick, site, element / 64 * 64);
    }
    return load_u32(tile->words + element % 64);
}

#define PREFETCH_HEAD(array, stretch)                                                              \
    gennc_prefetch((array) + (stretch)->first, (stretch)->count, sizeof *(array))
#define PREFETCH_PIECE(array, stretch, start)                                                      \
    prefetch_piece((array) + (stretch)->first + (start), sizeof *(array))

// Its first line came with the piece before.
GENNC_INLINE void prefetch_piece(const void *first, size_t size) {
    GENNC_UNROLL
    for (size_t line = 1; line <= GENNC_PIECE * size / 64; line++)
        __builtin_prefetch((const char *)first + 64 * line);
}

// Each synapse of a column lies in another cache line, so it is fetched well before its turn.
GENNC_INLINE void prefetch_column(const void *array, size_t bytes, const gennc_work *work,
                                  const gennc_stretch *column, size_t at, size_t count) {
    enum { AHEAD = 64 };
    const uint32_t *const synapses = work->columns->synapse;
    const size_t end = column->first + column->count;
    for (size_t i = at + AHEAD; i < at + AHEAD + count && i < end; i++) {
        const size_t element = synapses ? synapses[i] : i * work->row_length + column->neuron;
        __builtin_prefetch((const char *)array + element * bytes, 0, 2);
    }
}

#define GENNC_SCATTER(base, places, values, lanes)                                                 \
    do {                                                                                           \
        GENNC_UNPACK(scattered, values);                                                           \
        GENNC_UNPACK(destinations, places);                                                        \
        GENNC_IN_TURN(lane, lanes, (base)[destinations[lane]] = scattered[lane])                   \
    } while (0)

// Left to itself, the compiler would add `first` again for each synapse.
#define FROM_FIRST(base, first)                                                                    \
    ({                                                                                             \
        __auto_type start = (base) + (first);                                                      \
        __asm__("" : "+r"(start));                                                                 \
        start;                                                                                     \
    })

// Goes through dense rows in rounds, taking every `skip`-th in each. A load that overlaps the last
// row's store would wait for it, so short rows that are written are not taken one after another.
typedef struct {
    gennc_stretch row;
    size_t next, round, last_round, end, skip, spacing, first_post;
} gennc_sweep;

GENNC_INLINE gennc_sweep gennc_begin_sweep(const gennc_work *work, bool may_skip) {
    const size_t length = work->row_length;
    const size_t skip = may_skip && length < 4 * LANES ? (LANES + length - 1) / length + 1 : 1;
    return (gennc_sweep){.row.count = work->post_count,
                         .next = work->begin,
                         .round = work->begin,
                         .last_round = u64_min(work->begin + skip, work->end) - 1,
                         .end = work->end,
                         .skip = skip,
                         .spacing = length,
                         .first_post = work->first_post};
}

GENNC_INLINE bool gennc_next_row(gennc_sweep *sweep) {
    if (sweep->next >= sweep->end) {
        if (sweep->round == sweep->last_round) return false;
        sweep->next = ++sweep->round;
    }
    sweep->row.neuron = (uint32_t)sweep->next;
    sweep->row.first = sweep->next * sweep->spacing + sweep->first_post;
    sweep->next += sweep->skip;
    return true;
}

// Each row of a band is a stream from memory, unless short rows lie together.
GENNC_INLINE size_t gennc_band_height(const gennc_work *work) {
    return work->row_length <= 512 ? 16 : 4;
}

// Where a reduction along the batch keeps the total of the element at hand.
#define GENNC_COLUMN(Type, reduction)                                                              \
    ((Type *)(work->totals + (size_t)(reduction)*2 * GENNC_COLUMNS_IN_PART) + (element - begin))

// Kahan's sum. What was lost lies after the totals; an infinite total has lost nothing.
GENNC_INLINE f64 f64_add_to_column(f64 *column, f64 x, bool is_first) {
    f64 *const lost = column + GENNC_COLUMNS_IN_PART;
    const f64 before = is_first ? 0 : *column, amount = is_first ? x : x + *lost;
    const f64 total = before + amount, rest = amount - (total - before);
    *lost = isfinite(rest) ? rest : 0;
    return total;
}

GENNC_INLINE vf64 vf64_add_to_column(f64 *column, vf64 x, bool is_first) {
    f64 *const lost = column + GENNC_COLUMNS_IN_PART;
    const vf64 zero = vf64_splat(0), before = is_first ? zero : load_f64(column);
    const vf64 amount = is_first ? x : x + load_f64(lost);
    const vf64 total = before + amount, rest = amount - (total - before);
    store_f64(lost, vf64_select(vf64_eq(rest * 0, zero), rest, zero), vmask_splat(true));
    return total;
}

// `first` is a multiple of LANES.
GENNC_INLINE vmask load_bits(const uint32_t *bits, size_t first) {
    return vmask_of_bits(bits[first / 32] >> first % 32);
}

#endif
