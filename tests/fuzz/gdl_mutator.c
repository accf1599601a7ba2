// Few changes of bytes leave a model legal, so most mutations swap a token for one of its kind.
#include "lexer/lexer.h"

#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

// Words that can stand for each other, with a space on both sides of each.
static const char *const kinds[] = {
    " 0 1 2 3 17 255 256 65535 65536 2147483647 4294967295u 9223372036854775807 (-1) 0.0 0.5 1e38"
    " 1e-45f 1e308d INFINITY (-2147483647-1) true false dt batch_size ",
    " t id batch num_batch num_neurons id_pre id_post id_syn num_pre num_post Isyn inSyn st value"
    " gennrand() gennrand_uniform() gennrand_normal() gennrand_poisson(2.0) ",
    " scalar timepoint float double bool int unsigned int8_t uint8_t int16_t uint16_t int64_t"
    " uint64_t size_t ",
    " + - * / % << >> & | ^ && || == != < <= > >= ",
    " = += -= *= /= %= <<= >>= &= |= ^= ",
    " param derived var array input ref pre_var post_var pre_ref post_ref ",
    " READ_WRITE READ_ONLY READ_ONLY_DUPLICATE READ_ONLY_SHARED READ_ONLY_SHARED_NEURON BROADCAST"
    " REDUCE_SUM REDUCE_MAX REDUCE_BATCH_SUM REDUCE_BATCH_MIN REDUCE_NEURON_SUM REDUCE_NEURON_MAX"
    " REDUCE_ALL_SUM REDUCE_TO_PRE_SUM REDUCE_TO_POST_MAX REDUCE_TO_KERNEL_SUM ",
    " DENSE SPARSE BITMASK PROCEDURAL DENSE_PROCEDURALG PROCEDURAL_KERNELG TOEPLITZ ",
    " pre_spike_syn post_spike_syn pre_event_syn post_event_syn synapse_dynamics pre_spike"
    " post_spike pre_dynamics post_dynamics ",
    " addToPost addToPre injectCurrent addSynapse assert print save ",
    " exp log sqrt fabs abs clz ilogb round tanh lgamma gennrand_gamma gennrand_poisson ",
    " min max pow fmod fmax ldexp atan2 nextafter gennrand_binomial gennrand_log_normal ",
    " dynamic per_batch per_neuron zeros ",
    " if while switch ",
    " break continue ",
};

static size_t pick(unsigned *seed, size_t count) {
    return (size_t)rand_r(seed) % count;
}

static const char *any_word(Arena *arena, unsigned *seed, const char *words) {
    const char *at = words + pick(seed, strlen(words) - 1);
    while (*at != ' ')
        at--;
    return arena_substring(arena, at + 1, strcspn(at + 1, " "));
}

static const char *replacement(Arena *arena, unsigned *seed, Lexemes lexemes, const Lexeme *old) {
    const char *spaced = arena_format(arena, " %s ", span_text(arena, old->span));
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strstr(kinds[i], spaced)) return any_word(arena, seed, kinds[i]);
    if (old->kind == LEXEME_PUNCTUATOR) return spaced;
    const Lexeme *other = &lexemes.items[pick(seed, lexemes.count)];
    return other->kind == old->kind ? span_text(arena, other->span)
                                    : any_word(arena, seed, kinds[pick(seed, 2)]);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    if (pick(&seed, 4) == 0) return LLVMFuzzerMutate(data, size, max_size);
    Arena *arena = arena_create();
    const Source source = {.text = arena_substring(arena, (const char *)data, size),
                           .length = size};
    const Lexemes lexemes = lex(&(Diagnostics){.arena = arena}, &source);
    const Lexeme *old;
    const char *word;
    int tries = 8;
    do {
        old = &lexemes.items[pick(&seed, lexemes.count)];
        word = replacement(arena, &seed, lexemes, old);
    } while (word[0] == ' ' && --tries > 0);

    const size_t length = strlen(word), tail = size - old->span.end;
    if (old->span.begin + length + tail <= max_size) {
        memcpy(mempcpy(data + old->span.begin, word, length), source.text + old->span.end, tail);
        size = old->span.begin + length + tail;
    }
    arena_destroy(arena);
    return size;
}
