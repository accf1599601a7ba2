// The generator Philox4x32-10 (Salmon, Moraes, Dror and Shaw), for the type U64 of shared.h.

// Each word is the low half of a 64-bit lane. The high halves are litter that no step reads, which
// spares vectors every shuffle between the rounds.
typedef struct {
    U64 word[4];
} GENNC_OP(U64, block);

// Turns counters into random words. One block alone leaves a core waiting on its own results.
GENNC_INLINE void GENNC_OP(U64, philox)(GENNC_OP(U64, block) * blocks, int count, U64 key_low,
                                        U64 key_high) {
    GENNC_UNROLL
    for (int pass = 0; pass < 10; pass++) {
        GENNC_UNROLL
        for (int i = 0; i < count; i++) {
            U64 *word = blocks[i].word;
            U64 first = GENNC_OP(U64, multiply_low)(word[0], 0xd2511f53);
            U64 second = GENNC_OP(U64, multiply_low)(word[2], 0xcd9e8d57);
            word[0] = second >> 32 ^ word[1] ^ key_low;
            word[1] = second;
            word[2] = first >> 32 ^ word[3] ^ key_high;
            word[3] = first;
        }
        key_low += 0x9e3779b9;
        key_high += 0xbb67ae85;
    }
}
