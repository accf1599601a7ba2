// A fingerprint of bytes: 128-bit FNV-1a, which accidents will not make collide.
#ifndef GENNC_DRIVER_DIGEST_H
#define GENNC_DRIVER_DIGEST_H

#include "support/arena.h"

enum { DIGEST_DIGITS = 32 };

typedef struct {
    unsigned __int128 state;
} Digest;

Digest digest_start(void);
// The length counts too, so where one piece ends and the next begins makes a difference.
void digest_bytes(Digest *digest, const void *bytes, size_t length);
void digest_string(Digest *digest, const char *text);
const char *digest_digits(Arena *arena, Digest digest);

#endif
