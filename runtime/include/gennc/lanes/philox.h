// The generator Philox4x32-10 (Salmon, Moraes, Dror and Shaw), for the type U64 of shared.h.

// Each word is the low half of a 64-bit lane. The high halves are litter that no step reads, which
// spares vectors every shuffle between the rounds.
typedef struct {
    U64 word[4];
} GENNC_OP(U64, block);

GENNC_INLINE GENNC_OP(U64, block)
    GENNC_OP(U64, philox)(GENNC_OP(U64, block) x, U64 key_low, U64 key_high) {
    GENNC_UNROLL
    for (int i = 0; i < 10; i++) {
        U64 first = GENNC_OP(U64, multiply_low)(x.word[0], 0xd2511f53);
        U64 second = GENNC_OP(U64, multiply_low)(x.word[2], 0xcd9e8d57);
        x.word[0] = second >> 32 ^ x.word[1] ^ key_low;
        x.word[1] = second;
        x.word[2] = first >> 32 ^ x.word[3] ^ key_high;
        x.word[3] = first;
        key_low += 0x9e3779b9;
        key_high += 0xbb67ae85;
    }
    return x;
}
