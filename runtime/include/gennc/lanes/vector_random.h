// Random numbers in every lane, equal to those of scalar_random.h. Part of vector.h.

GENNC_INLINE void ru64_generate(gennc_keying source, ru64_block *blocks, int count) {
    ru64_philox(blocks, count, ru64_splat(source.key_low), ru64_splat(source.key_high));
}

// Interleaves the low halves of two registers' lanes.
GENNC_INLINE ru64 ru64_interleave(ru64 even, ru64 odd) {
    return (even & UINT32_MAX) | odd << 32;
}

// gennc_site_word for the 64 elements from `first`, a multiple of 64.
GENNC_INLINE void gennc_site_words(u32 words[64], u64 key, u32 batch, u64 tick, u32 site,
                                   u64 first) {
    gennc_keying source = gennc_keying_at(key, batch, tick);
    ru64 high = ru64_splat(first / 4 >> 32), ticks = ru64_splat(source.tick);
    ru64 index = ru64_splat(GENNC_SITE_BIT | site);
    // Each pair of registers has the even blocks and the odd ones.
    enum { PAIR = 2 * GENNC_PART_LANES, PAIRS = GENNC_AVX2 ? 16 / PAIR : 1 };
    for (int done = 0; done < 16; done += PAIRS * PAIR) {
        ru64_block blocks[2 * PAIRS];
        GENNC_UNROLL
        for (int i = 0; i < 2 * PAIRS; i++)
            blocks[i] = (ru64_block){
                {2 * ru64_iota(0) + (first / 4 + done + i / 2 * PAIR + i % 2), high, ticks, index}};
        ru64_generate(source, blocks, 2 * PAIRS);
        GENNC_UNROLL
        for (int i = 0; i < 4 * PAIRS; i++) {
            const int pair = i / 4, n = i % 4;
            GENNC_AT(u64, GENNC_PART_LANES, words + 16 * n + done + pair * PAIR) =
                ru64_interleave(blocks[2 * pair].word[n], blocks[2 * pair + 1].word[n]);
        }
    }
}

// A gennc_stream in each lane.
typedef struct {
    gennc_keying source;
    vu32 low, high, drawn, word[4];
} vstream;

GENNC_INLINE vstream vstream_open(u64 key, u32 batch, u64 tick, vu32 low, vu32 high) {
    // An initialiser would clear the whole structure first, and with a slow string instruction.
    vstream stream;
    stream.source = gennc_keying_at(key, batch, tick);
    stream.low = low;
    stream.high = high;
    stream.drawn = stream.word[0] = stream.word[1] = stream.word[2] = stream.word[3] = (vu32){0};
    return stream;
}

// As `part` goes, the even and then the odd lanes of x, or all of them if they fit.
GENNC_INLINE ru64 vu32_spread(vu32 x, int part) {
#if GENNC_PARTS == 2
    return (ru64)x >> 32 * part;
#else
    return vu64_part(vu64_from_vu32(x), part);
#endif
}

GENNC_INLINE vu32 vu32_collect(ru64 first, ru64 last) {
#if GENNC_PARTS == 2
    return (vu32)ru64_interleave(first, last);
#else
    return vu32_from_vu64(vu64_join(first, last));
#endif
}

// A lane that is partway through its block gets the same block again.
GENNC_OUTLINE void vstream_refill(vstream *stream) {
    ru64_block blocks[GENNC_PARTS];
    GENNC_UNROLL
    for (int part = 0; part < GENNC_PARTS; part++)
        blocks[part] =
            (ru64_block){{vu32_spread(stream->low, part), vu32_spread(stream->high, part),
                          ru64_splat(stream->source.tick), vu32_spread(stream->drawn >> 2, part)}};
    ru64_generate(stream->source, blocks, GENNC_PARTS);
    GENNC_UNROLL
    for (int n = 0; n < 4; n++)
        stream->word[n] = vu32_collect(blocks[0].word[n], blocks[GENNC_PARTS - 1].word[n]);
}

GENNC_INLINE vu32 vstream_next(vstream *stream, vmask m) {
    vu32 drawn = stream->drawn, zero = {0};
    if (vmask_any(m & vu32_eq(drawn & 3, zero))) vstream_refill(stream);
    stream->drawn = vu32_select(m, drawn + 1, drawn);
    vmask even = vu32_eq(drawn & 1, zero);
    return vu32_select(vu32_eq(drawn & 2, zero),
                       vu32_select(even, stream->word[0], stream->word[1]),
                       vu32_select(even, stream->word[2], stream->word[3]));
}

GENNC_INLINE vf64 vf64_uniform(vu32 high, vu32 low) {
    vu64 first = vu64_from_vu32(high), second = vu64_from_vu32(low);
    return GENNC_BY_PARTS(vf64, rf64_uniform_wide(vu64_part(first, part), vu64_part(second, part)));
}

// Searches a register's worth of the table at a time, which for a small mean is nearly always all
// that is needed.
GENNC_INLINE vu32 vu32_rank(vu32 word, const u32 *table, u32 count) {
    vu32 rank = {0};
    for (const u32 *end = table + count;; table += LANES) {
        vu32 entries = load_u32(table);
        vu32 below = vu32_select(vu32_lt(vu32_splat(table[LANES / 2 - 1]), word),
                                 vu32_splat(LANES / 2), vu32_splat(0));
        GENNC_UNROLL
        for (u32 step = LANES / 4; step; step /= 2)
            below = vu32_select(vu32_lt(vu32_permute(entries, below | (step - 1)), word),
                                below + step, below);
        rank += below;
        vmask beyond = vu32_lt(vu32_splat(table[LANES - 1]), word);
        if (__builtin_expect(!vmask_any(beyond), 1)) return rank;
        rank = vu32_select(beyond, rank + 1, rank);
        if (table + LANES == end) return rank;
    }
}

GENNC_INLINE gennc_stream vstream_take(const vstream *stream, unsigned lane) {
    const vu32 *word = stream->word;
    return (gennc_stream){stream->source,
                          stream->low[lane],
                          stream->high[lane],
                          stream->drawn[lane],
                          {{word[0][lane], word[1][lane], word[2][lane], word[3][lane]}}};
}

GENNC_INLINE void vstream_put(vstream *stream, unsigned lane, const gennc_stream *one) {
    stream->drawn[lane] = one->drawn;
    for (int n = 0; n < 4; n++)
        stream->word[n][lane] = (u32)one->block.word[n];
}

// Runs a scalar sampler in each lane of the mask.
#define GENNC_SAMPLE_LANES(result, stream, m, sampler, ...)                                        \
    GENNC_EACH_LANE(lane, m) {                                                                     \
        gennc_stream one = vstream_take(stream, lane);                                             \
        result[lane] = sampler(&one, __VA_ARGS__);                                                 \
        vstream_put(stream, lane, &one);                                                           \
    }

GENNC_INLINE vf64 vstream_gamma(vstream *stream, vf64 shape, vmask m) {
    vf64 x = {0};
    GENNC_SAMPLE_LANES(x, stream, m, gennc_gamma, shape[lane])
    return x;
}

GENNC_INLINE vu32 vstream_binomial(vstream *stream, vu32 n, vf64 p, vmask m) {
    vu32 count = {0};
    GENNC_SAMPLE_LANES(count, stream, m, gennc_binomial, n[lane], p[lane])
    return count;
}

GENNC_INLINE vu32 vstream_poisson(vstream *stream, vf64 mean, vmask m) {
    vmask large = m & vf64_ge(mean, vf64_splat(GENNC_SMALL_MEAN));
    vmask small = (m ^ large) & vf64_gt(mean, vf64_splat(0));
    vu32 high = vstream_next(stream, small);
    vf64 u = vf64_uniform(high, vstream_next(stream, small));
    vf64 searched = vf64_select(small, mean, vf64_splat(0));
    vf64 found =
        GENNC_BY_PARTS(vf64, rf64_poisson_quantile(vf64_part(searched, part), vf64_part(u, part)));
    vu32 count = (vu32) __builtin_convertvector(found, vi32);
    GENNC_SAMPLE_LANES(count, stream, large, gennc_poisson, mean[lane])
    return count;
}
