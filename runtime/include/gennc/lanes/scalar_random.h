// Streams of random words, and the samplers that draw a varying number of them. Part of scalar.h.

// What all elements share of a Philox key and counter.
typedef struct {
    u32 key_low, key_high, tick;
} gennc_keying;

GENNC_INLINE gennc_keying gennc_keying_at(u64 key, u32 batch, u64 tick) {
    gennc_keying source = {(u32)key + batch, (u32)(key >> 32) + (u32)(tick >> 32), (u32)tick};
    return source;
}

GENNC_INLINE u64_block gennc_block(gennc_keying source, u32 low, u32 high, u32 index) {
    u64_block block = {{low, high, source.tick, index}};
    u64_philox(&block, 1, source.key_low, source.key_high);
    return block;
}

// Indexing would move the block out of a GPU's registers.
GENNC_INLINE u32 gennc_word_of(u64_block block, u32 n) {
    u32 a = (u32)block.word[0], b = (u32)block.word[1];
    u32 c = (u32)block.word[2], d = (u32)block.word[3];
    return n & 2 ? (n & 1 ? d : c) : (n & 1 ? b : a);
}

typedef struct {
    gennc_keying source;
    u32 low, high, drawn;
    u64_block block; // holds the next word unless `drawn` is a multiple of 4
} gennc_stream;

GENNC_INLINE gennc_stream gennc_stream_open(u64 key, u32 batch, u64 tick, u32 low, u32 high) {
    gennc_stream stream = {gennc_keying_at(key, batch, tick), low, high, 0, {{0, 0, 0, 0}}};
    return stream;
}

GENNC_OUTLINE void gennc_stream_refill(gennc_stream *stream) {
    stream->block = gennc_block(stream->source, stream->low, stream->high, stream->drawn / 4);
}

GENNC_INLINE u32 gennc_stream_next(gennc_stream *stream) {
    if (stream->drawn % 4 == 0) gennc_stream_refill(stream);
    return gennc_word_of(stream->block, stream->drawn++);
}

// Sets the counters of sites apart from those of streams.
#define GENNC_SITE_BIT 0x80000000u

// For a place in the code that draws at most once an element. Elements 16 apart share a block.
GENNC_INLINE u32 gennc_site_word(u64 key, u32 batch, u64 tick, u32 site, u64 element) {
    gennc_keying source = gennc_keying_at(key, batch, tick);
    u64 counter = element / 64 * 16 + element % 16;
    u64_block block =
        gennc_block(source, (u32)counter, (u32)(counter >> 32), GENNC_SITE_BIT | site);
    return gennc_word_of(block, (u32)(element / 16));
}

// How many of the `count` ascending entries are below the word.
GENNC_INLINE u32 u32_rank(u32 word, const u32 *table, u32 count) {
    u32 rank = 0;
    for (; count > 1; count -= count / 2)
        rank += table[rank + count / 2 - 1] < word ? count / 2 : 0;
    return rank + (table[rank] < word);
}

GENNC_INLINE f64 f64_uniform(u32 high, u32 low) {
    return f64_uniform_wide(high, low);
}

GENNC_OUTLINE f64 gennc_uniform(gennc_stream *stream) {
    u32 high = gennc_stream_next(stream);
    return f64_uniform(high, gennc_stream_next(stream));
}

// Marsaglia's polar method.
GENNC_OUTLINE f64 gennc_normal(gennc_stream *stream) {
    for (;;) {
        f64 x = 2 * gennc_uniform(stream) - 1;
        f64 y = 2 * gennc_uniform(stream) - 1;
        f64 square = x * x + y * y;
        if (square < 1) return x * sqrt(-2 * f64_exact_log(square) / square);
    }
}

// Marsaglia and Tsang's method, for a shape of at least 1.
GENNC_INLINE f64 gennc_large_gamma(gennc_stream *stream, f64 shape) {
    f64 d = shape - 1.0 / 3, c = 1 / sqrt(9 * d);
    for (;;) {
        f64 x = gennc_normal(stream), root = 1 + c * x, v = root * root * root;
        // For a huge shape, the tests' rounding errors outweigh the error that they would remove.
        if (d > 1e10) return d * v;
        if (root <= 0) continue;
        f64 u = gennc_uniform(stream), square = x * x;
        if (u < 1 - 0.0331 * square * square ||
            f64_exact_log(u) < square / 2 + d * (1 - v + f64_exact_log(v)))
            return d * v;
    }
}

// Scale 1. An illegal shape gives 0, as illegal parameters do below.
GENNC_OUTLINE f64 gennc_gamma(gennc_stream *stream, f64 shape) {
    if (!(shape > 0)) return 0;
    f64 x = gennc_large_gamma(stream, shape < 1 ? shape + 1 : shape);
    return shape < 1 ? x * f64_exact_exp(f64_exact_log(gennc_uniform(stream)) / shape) : x;
}

// Stirling's series, from an argument raised to where it is good to 1e-10.
GENNC_OUTLINE f64 gennc_log_factorial(f64 k) {
    f64 x = k + 1, excess = 1;
    for (; x < 10; x++)
        excess *= x;
    f64 r = 1 / x, series = r * (1.0 / 12 - r * r * (1.0 / 360 - r * r * (1.0 / 1260)));
    f64 large = (x - 0.5) * f64_exact_log(x) - x + 0.9189385332046728 + series;
    return excess == 1 ? large : large - f64_exact_log(excess);
}

// Counts with a mean below this are found by inversion, and the rest by rejection.
#define GENNC_SMALL_MEAN 10

// Hörmann's transformed rejection ("PTRS").
GENNC_INLINE f64 gennc_large_poisson(gennc_stream *stream, f64 mean) {
    f64 b = 0.931 + 2.53 * sqrt(mean), a = 0.02483 * b - 0.059;
    f64 squeeze = 0.9277 - 3.6224 / (b - 2), scale = 1.1239 + 1.1328 / (b - 3.4);
    for (;;) {
        f64 u = gennc_uniform(stream) - 0.5;
        f64 v = gennc_uniform(stream), edge = 0.5 - fabs(u);
        f64 k = floor((2 * a / edge + b) * u + mean + 0.43);
        if (edge >= 0.07 && v <= squeeze) return k;
        if (k < 0 || (edge < 0.013 && v > edge)) continue;
        f64 log_mass = k * f64_exact_log(mean) - mean - gennc_log_factorial(k);
        if (f64_exact_log(v * scale / (a / (edge * edge) + b)) <= log_mass) return k;
    }
}

// Saturates at UINT32_MAX.
GENNC_OUTLINE u32 gennc_poisson(gennc_stream *stream, f64 mean) {
    if (!(mean > 0)) return 0;
    if (mean < GENNC_SMALL_MEAN) return (u32)f64_poisson_quantile(mean, gennc_uniform(stream));
    return f64_to_u32(gennc_large_poisson(stream, f64_lesser(mean, 0x1p33)));
}

GENNC_INLINE f64 gennc_small_binomial(gennc_stream *stream, f64 n, f64 p) {
    // log(1 - p), with the rounding error of the difference put back.
    f64 q = 1 - p, log_q = f64_exact_log(q) + (1 - q - p) / q;
    f64 term = f64_exact_exp(n * log_q), odds = p / q, u = gennc_uniform(stream), k = 0;
    for (; k < n && term < u && term > 0x1p-60; k++) {
        u -= term;
        term *= odds * (n - k) / (k + 1);
    }
    return k;
}

// Hörmann's transformed rejection ("BTRS").
GENNC_INLINE f64 gennc_large_binomial(gennc_stream *stream, f64 n, f64 p) {
    f64 deviation = sqrt(n * p * (1 - p)), mode = floor((n + 1) * p);
    f64 b = 1.15 + 2.53 * deviation, a = 0.0248 * b + 0.01 * p - 0.0873;
    f64 squeeze = 0.92 - 4.2 / b, scale = (2.83 + 5.1 / b) * deviation;
    for (;;) {
        f64 u = gennc_uniform(stream) - 0.5;
        f64 v = gennc_uniform(stream), edge = 0.5 - fabs(u);
        f64 k = floor((2 * a / edge + b) * u + n * p + 0.5);
        if (k < 0 || k > n) continue;
        if (edge >= 0.07 && v <= squeeze) return k;
        f64 log_ratio = (k - mode) * f64_exact_log(p / (1 - p)) +
                        (gennc_log_factorial(mode) - gennc_log_factorial(k)) +
                        (gennc_log_factorial(n - mode) - gennc_log_factorial(n - k));
        if (f64_exact_log(v * scale / (a / (edge * edge) + b)) <= log_ratio) return k;
    }
}

GENNC_OUTLINE u32 gennc_binomial(gennc_stream *stream, u32 n, f64 p) {
    f64 rarer = p > 0.5 ? 1 - p : p, count = 0;
    if (n * rarer >= GENNC_SMALL_MEAN)
        count = gennc_large_binomial(stream, n, rarer);
    else if (n * rarer > 0)
        count = gennc_small_binomial(stream, n, rarer);
    return p > 0.5 ? n - (u32)count : (u32)count;
}
