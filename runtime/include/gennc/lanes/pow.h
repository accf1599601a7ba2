// pow for the doubles of shared.h, exact wherever the result is representable.
//
// That takes some 64 bits of the logarithm. Factors are cut short enough for their products to be
// exact, which holds whether or not the compiler contracts them.

typedef struct {
    REAL high, low;
} FN(pair);

GENNC_INLINE REAL FN(leading)(REAL x, int bits) {
    return FN(with_bits)(FN(bits)(x) & UINT64_MAX << (53 - bits));
}

// (m - 1) / (m + 1), with 17 bits in the high part so that its cube is exact.
GENNC_INLINE FN(pair) FN(atanh_argument)(REAL m) {
    REAL inverse = 1 / (m + 1), high = FN(leading)((m - 1) * inverse, 17);
    REAL sum_high = FN(leading)(m + 1, 26), sum_low = m - (sum_high - 1);
    FN(pair) s = {high, (m - 1 - high * sum_high - high * sum_low) * inverse};
    return s;
}

// 2 atanh s - 2 s - 2/3 s^3
GENNC_INLINE REAL FN(atanh_rest)(REAL s) {
    REAL z = s * s, z2 = z * z;
    REAL p = z * 0.1198178321357176 + 0.11675777671856896;
    p = p * z2 + (z * 0.1333626462007554 + 0.15384558426192002);
    p = p * z2 + (z * 0.18181818844015007 + 0.22222222217789658);
    p = p * z2 + (z * 0.2857142857144384 + 0.3999999999999998);
    return p * z2 * s;
}

// log x for a positive finite x, with 26 bits in the high part.
GENNC_INLINE FN(pair) FN(long_log)(REAL x) {
    FN(factored) factored = FN(factor)(x);
    FN(pair) s = FN(atanh_argument)(factored.mantissa);
    REAL whole = s.high + s.low, cube = s.high * s.high * s.high;
    REAL cube_low = s.low * (whole * (whole + s.high) + s.high * s.high);
    REAL first = FN(ln2_high_times)(factored.exponent), second = 2 * s.high;
    REAL third = FN(leading)(cube * (2.0 / 3), 26);
    REAL rest = (cube - 1.5 * third + cube_low) * (2.0 / 3) + 2 * s.low +
                FN(ln2_low_times)(factored.exponent) + FN(atanh_rest)(whole);
    REAL high = FN(leading)(first + second + third + rest, 26);
    FN(pair) sum = {high, first - high + second + third + rest};
    return sum;
}

// exp(high + low), keeping the rounding errors of its first two sums.
GENNC_INLINE REAL FN(long_exp)(REAL high, REAL low) {
    FN(reduced) reduced = FN(reduce)(high);
    low = reduced.low + FN(within)(low, SPLAT(0x1p-8));
    REAL r = reduced.high + low, r_error = reduced.high - r + low;
    REAL sum = 1 + r, sum_error = 1 - sum + r;
    REAL rest = FN(exp_series)(r) * (r * r) + (r_error * sum + sum_error);
    return FN(times_two_to)(sum + rest, reduced.n);
}

// Zero just when y is an integer or infinite.
GENNC_INLINE REAL FN(off_integer)(REAL y) {
    y = FN(lesser)(SPLAT(0x1p52), FN(fabs)(y));
    return y + 0x1p52 - 0x1p52 - y;
}

// C's signs and special cases, given |x|^y for the finite x other than zero.
GENNC_INLINE REAL FN(finish_pow)(REAL x, REAL y, REAL power) {
    REAL size = FN(fabs)(x), inverse = SELECT(EQ(x, 0), SPLAT(INFINITY), SPLAT(0));
    REAL extreme = SELECT(BELOW(y, 0), inverse, size);
    REAL of_negative = SELECT(EQ(FN(off_integer)(y), 0), power, SPLAT(NAN));
    power = SELECT(ABOVE(x, 0), power, SELECT(BELOW(x, 0), of_negative, extreme));
    power = SELECT(BELOW(size, INFINITY), power, extreme);
    power = SELECT(ABOVE(size + FN(fabs)(y), 0), power, SPLAT(NAN));
    power = SELECT(EQ(FN(fabs)(FN(off_integer)(y * 0.5)), 0.5), FN(copysign)(power, x), power);
    return SELECT(EQ(x, 1), x, SELECT(EQ(y, 0), SPLAT(1), power));
}

// Every base but 1 has overflowed or vanished by this exponent, so infinity needs no care.
GENNC_INLINE REAL FN(finite_exponent)(REAL y) {
    return FN(within)(y, SPLAT(0x1p64));
}

GENNC_OUTLINE REAL FN(exact_pow)(REAL x, REAL y) {
    FN(pair) logarithm = FN(long_log)(FN(fabs)(x));
    REAL finite = FN(finite_exponent)(y), high = FN(leading)(finite, 26);
    REAL low = (finite - high) * logarithm.high + finite * logarithm.low;
    return FN(finish_pow)(x, y, FN(long_exp)(high * logarithm.high, low));
}

// For operands and a result that are floats, plain doubles have bits to spare.
GENNC_OUTLINE REAL FN(pow_for_floats)(REAL x, REAL y) {
    REAL logarithm = FN(log_factored)(FN(factor_normal)(FN(fabs)(x)));
    return FN(finish_pow)(x, y, FN(exact_exp)(FN(finite_exponent)(y) * logarithm));
}
