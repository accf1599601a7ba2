// 128-bit FNV-1a.
#include "driver/digest.h"

#include <inttypes.h>
#include <string.h>

Digest digest_start(void) {
    return (Digest){(unsigned __int128)0x6c62272e07bb0142 << 64 | 0x62b821756295c58d};
}

static void mix(Digest *digest, const unsigned char *bytes, size_t length) {
    const unsigned __int128 prime = (unsigned __int128)1 << 88 | 0x13b;
    unsigned __int128 state = digest->state;
    for (size_t i = 0; i < length; i++)
        state = (state ^ bytes[i]) * prime;
    digest->state = state;
}

void digest_bytes(Digest *digest, const void *bytes, size_t length) {
    mix(digest, bytes, length);
    mix(digest, (const unsigned char *)&length, sizeof length);
}

void digest_string(Digest *digest, const char *text) {
    digest_bytes(digest, text, strlen(text));
}

const char *digest_digits(Arena *arena, Digest digest) {
    return arena_format(arena, "%016" PRIx64 "%016" PRIx64, (uint64_t)(digest.state >> 64),
                        (uint64_t)digest.state);
}
