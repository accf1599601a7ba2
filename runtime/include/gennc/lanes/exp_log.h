// exp and log to about 1 ulp, for the type REAL of shared.h. The polynomials are minimax fits.

#if REAL_BYTES == 4
#define LITERAL(x) x##f
#define FRACTION_BITS 23
#define BIAS 127
#define SIGN_BIT 0x80000000u
#define SQRT_HALF_BITS 0x3f3504f3u
#define LEAST_NORMAL 0x1p-126f
#define WHOLE 0x1p23f        // from here up, every value is an integer
#define EXP_LIMIT 110        // exp has overflowed or vanished by now
#define LN2_HIGH 0x1.62ep-1f // short, so that its product with an exponent is exact
#define LN2_LOW 3.19461849e-05f
#else
#define LITERAL(x) x
#define FRACTION_BITS 52
#define BIAS 1023
#define SIGN_BIT 0x8000000000000000u
#define SQRT_HALF_BITS 0x3fe6a09e667f3bcdu
#define LEAST_NORMAL 0x1p-1022
#define WHOLE 0x1p52
#define EXP_LIMIT 800
#define LN2_HIGH 0x1.62e42feep-1
#define LN2_LOW 1.9082149292705877e-10
#endif

GENNC_INLINE REAL FN(fabs)(REAL x) {
    return FN(with_bits)(FN(bits)(x) & ~SIGN_BIT);
}

GENNC_INLINE REAL FN(copysign)(REAL x, REAL sign) {
    return FN(with_bits)((FN(bits)(x) & ~SIGN_BIT) | (FN(bits)(sign) & SIGN_BIT));
}

// Lets NaN through.
GENNC_INLINE REAL FN(within)(REAL x, REAL limit) {
    return FN(lesser)(limit, FN(greater)(-limit, x));
}

// x 2^n, rounded once, for a whole n of magnitude under twice the greatest exponent.
GENNC_INLINE REAL FN(times_two_to)(REAL x, REAL n) {
#ifdef GENNC_SCALE_INSTRUCTION
    return FN(scale)(x, n);
#else
    BITS both = FN(bits)(n + (WHOLE + 2 * BIAS)), half = both >> 1;
    return x * FN(with_bits)(half << FRACTION_BITS) * FN(with_bits)((both - half) << FRACTION_BITS);
#endif
}

// x = n ln 2 + high + low, with n whole, high exact and the remainder at most ln 2 / 2.
typedef struct {
    REAL n, high, low;
} FN(reduced);

GENNC_INLINE FN(reduced) FN(reduce)(REAL x) {
    x = FN(within)(x, SPLAT(EXP_LIMIT));
    REAL n = LINE(x, LITERAL(1.4426950408889634), WHOLE * 3 / 2) - WHOLE * 3 / 2;
    FN(reduced) reduced = {n, MADD(n, SPLAT(-LN2_HIGH), x), n * -LN2_LOW};
    return reduced;
}

// (exp(r) - 1 - r) / r^2
GENNC_INLINE REAL FN(exp_series)(REAL r) {
    REAL r2 = r * r;
#if REAL_BYTES == 4
    REAL p = MADD(r2, SPLAT(0.00138200994f), LINE(r, 0.00836868025f, 0.0416682735f));
    return MADD(p, r2, LINE(r, 0.166665211f, 0.49999994f));
#else
    REAL p = LINE(r, 2.500573773266021e-08, 2.7630409525459914e-07);
    p = MADD(p, r2, LINE(r, 2.755756658933069e-06, 2.4801492605763664e-05));
    p = MADD(p, r2, LINE(r, 0.0001984126953190328, 0.0013888888944180115));
    p = MADD(p, r2, LINE(r, 0.008333333333480405, 0.0416666666665275));
    return MADD(p, r2, LINE(r, 0.1666666666666644, 0.5000000000000011));
#endif
}

GENNC_INLINE REAL FN(exact_exp)(REAL x) {
    FN(reduced) reduced = FN(reduce)(x);
    REAL r = reduced.high + reduced.low;
    return FN(times_two_to)(MADD(FN(exp_series)(r), r * r, r) + 1, reduced.n);
}

// x = mantissa 2^exponent, with the mantissa between the square roots of 1/2 and 2.
typedef struct {
    REAL mantissa, exponent;
} FN(factored);

GENNC_INLINE FN(factored) FN(factor_normal)(REAL x) {
    BITS bits = FN(bits)(x) + (FN(bits)(SPLAT(1)) - SQRT_HALF_BITS);
    BITS fraction = bits & ~FN(bits)(SPLAT(-INFINITY));
    REAL biased = FN(with_bits)(bits >> FRACTION_BITS | FN(bits)(SPLAT(WHOLE)));
    FN(factored) factored = {FN(with_bits)(fraction + SQRT_HALF_BITS), biased - (WHOLE + BIAS)};
    return factored;
}

GENNC_INLINE FN(factored) FN(factor)(REAL x) {
    FN(factored) factored = FN(factor_normal)(SELECT(BELOW(x, LEAST_NORMAL), x * WHOLE, x));
    factored.exponent =
        SELECT(BELOW(x, LEAST_NORMAL), factored.exponent - FRACTION_BITS, factored.exponent);
    return factored;
}

// With s = f / (2 + f), log(1 + f) = 2 atanh s, arranged as f less a small correction.
GENNC_INLINE REAL FN(log_factored)(FN(factored) x) {
    REAL f = x.mantissa - 1, s = f / (x.mantissa + 1), z = s * s;
#if REAL_BYTES == 4
    REAL p = MADD(LINE(z, 0.298708081f, 0.399775833f), z, SPLAT(0.666667759f));
#else
    REAL z2 = z * z;
    REAL p = MADD(z2, SPLAT(0.14795707066941413), LINE(z, 0.15314078546641233, 0.1818356305227708));
    p = MADD(p, z2, LINE(z, 0.22222198602122292, 0.28571428742046967));
    p = MADD(p, z2, LINE(z, 0.399999999994166, 0.6666666666666734));
#endif
    REAL correction = MADD(s, MADD(-p, z, f), x.exponent * -LN2_LOW);
    return MADD(x.exponent, SPLAT(LN2_HIGH), f - correction);
}

GENNC_INLINE REAL FN(exact_log)(REAL x) {
    REAL finite = FN(log_factored)(FN(factor)(x));
    REAL not_positive = SELECT(EQ(x, 0), SPLAT(-INFINITY), SPLAT(NAN));
    return SELECT(ABOVE(x, 0), SELECT(BELOW(x, INFINITY), finite, x), not_positive);
}

// exponent ln 2, as an exact product and a small rest.
GENNC_INLINE REAL FN(ln2_high_times)(REAL exponent) {
    return exponent * LN2_HIGH;
}

GENNC_INLINE REAL FN(ln2_low_times)(REAL exponent) {
    return exponent * LN2_LOW;
}

// x - n ln 2
GENNC_INLINE REAL FN(less_ln2_times)(REAL x, REAL n) {
    return MADD(n, SPLAT(-LN2_LOW), MADD(n, SPLAT(-LN2_HIGH), x));
}

#undef LITERAL
#undef FRACTION_BITS
#undef BIAS
#undef SIGN_BIT
#undef SQRT_HALF_BITS
#undef LEAST_NORMAL
#undef WHOLE
#undef EXP_LIMIT
#undef LN2_HIGH
#undef LN2_LOW
