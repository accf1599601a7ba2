// Random words to uniform doubles and small Poisson counts, for the types of shared.h.

// (k + 1/2) / 2^52, for k made of the leading bits of two words.
GENNC_INLINE REAL FN(uniform_wide)(BITS high, BITS low) {
    return FN(with_bits)(FN(bits)(SPLAT(1)) | high << 20 | low >> 12) - (1 - 0x1p-53);
}

// Inverts the distribution function term by term, in about `mean` steps. A u that rounding leaves
// above the sum of all terms stops where they become negligible.
GENNC_INLINE REAL FN(poisson_quantile)(REAL mean, REAL u) {
    REAL term = FN(exact_exp)(-mean), count = SPLAT(0);
    for (double k = 1;; k++) {
        u = SELECT(ABOVE(term, 0x1p-60), u, SPLAT(0));
        if (!FN(any_lt)(term, u)) return count;
        count = SELECT(FN(lt)(term, u), SPLAT(k), count);
        u -= term;
        term *= mean * (1 / k);
    }
}
