// Random words to uniform and normal floats, for the types of shared.h.

// (k + 1/2) / 2^31, which rounds to 1 for the last few k.
GENNC_INLINE REAL FN(fraction_of)(BITS k) {
    return FN(from_u31)(k) * 0x1p-31f + 0x1p-32f;
}

GENNC_INLINE REAL FN(uniform)(BITS word) {
    return FN(lesser)(FN(fraction_of)(word >> 1), SPLAT(0x1.fffffep-1f));
}

// The quantile with probability 1 - x beyond it on both sides is x times a smooth function of
// w = -log(1 - x^2). These two are minimax fits of that function, for w below and above 6.
GENNC_INLINE REAL FN(normal_centre)(REAL w) {
    REAL t = w - 3, t2 = t * t;
    REAL p = LINE(t, 4.77024741e-07f, -2.78144717e-06f);
    p = MADD(p, t2, LINE(t, -1.69186624e-05f, 0.000277115963f));
    p = MADD(p, t2, LINE(t, -0.00118513452f, -0.00811680034f));
    return MADD(p, t2, LINE(t, 0.341718644f, 2.29603553f));
}

GENNC_INLINE REAL FN(normal_tail)(REAL w) {
    REAL t = FN(sqrt)(w) - 3.5f, t2 = t * t;
    REAL p = LINE(t, -0.000273840997f, 0.000782004965f);
    p = MADD(p, t2, LINE(t, -0.00101887505f, 0.00144166127f));
    p = MADD(p, t2, LINE(t, -0.00289882976f, 0.00465637818f));
    return MADD(p, t2, LINE(t, 1.42463386f, 4.71708822f));
}

// Rises with the word, from -6.3 to 6.3; complementing the word negates it.
GENNC_INLINE REAL FN(normal)(BITS word) {
    REAL beyond = FN(fraction_of)(word ^ (0 - (word >> 31)));
    REAL w = -FN(log_factored)(FN(factor_normal)(beyond * (2 - beyond)));
    REAL ratio = FN(normal_centre)(w);
    if (__builtin_expect(FN(any_lt)(SPLAT(6), w), 0))
        ratio = SELECT(ABOVE(w, 6), FN(normal_tail)(w), ratio);
    return FN(copysign)(ratio * (1 - beyond), FN(with_bits)(~word));
}
