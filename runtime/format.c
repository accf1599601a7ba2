// Writes numbers in the fewest digits that read back exactly, whatever the locale.
#include "values.h"

#include <float.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

// digits * 10^exponent
typedef struct {
    uint64_t digits;
    int exponent;
} decimal;

// A double holds each of these exactly, so one product or quotient is correctly rounded.
static const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                       1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
enum { LAST_EXACT_POWER = sizeof powers_of_ten / sizeof *powers_of_ten - 1 };

// Numbers outside these powers of ten are written with an exponent.
enum { LEAST_PLAIN_POWER = -4, GREATEST_PLAIN_POWER = 15 };

static double scale(double x, int exponent) {
    return exponent < 0 ? x / powers_of_ten[-exponent] : x * powers_of_ten[exponent];
}

static decimal round_by_printing(double x, int precision) {
    char text[48];
    snprintf(text, sizeof text, "%.*e", precision - 1, x);
    decimal result = {0};
    const char *c = text;
    for (; *c != 'e'; c++)
        if (*c >= '0' && *c <= '9') result.digits = result.digits * 10 + (uint64_t)(*c - '0');
    result.exponent = atoi(c + 1) - (precision - 1);
    return result;
}

static decimal round_to(double x, int precision) {
    const int exponent = (int)floor(log10(x)) - (precision - 1);
    if (precision <= DBL_DIG && abs(exponent) <= LAST_EXACT_POWER) {
        const double digits = scale(x, -exponent);
        // The logarithm of a number just below a power of ten may round up.
        if (digits >= powers_of_ten[precision - 1])
            return (decimal){(uint64_t)llrint(digits), exponent};
    }
    return round_by_printing(x, precision);
}

static bool reads_as(decimal d, double x, bool single) {
    if (d.digits >> DBL_MANT_DIG == 0 && abs(d.exponent) <= LAST_EXACT_POWER) {
        const double value = scale((double)d.digits, d.exponent);
        return (single ? (float)value : value) == x;
    }
    char text[48];
    snprintf(text, sizeof text, "%" PRIu64 "e%d", d.digits, d.exponent);
    const double value = strtod(text, NULL);
    // Some readers take a float directly, and others by way of a double.
    return single ? strtof(text, NULL) == x && (float)value == x : value == x;
}

// For a positive, finite x. The digits may end in zeros.
static decimal shortest(double x, bool single) {
    const bool subnormal = x < (single ? FLT_MIN : DBL_MIN);
    const int enough = single ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;
    int binary_exponent;
    const bool power_of_two = frexp(x, &binary_exponent) == 0.5;
    for (int precision = subnormal ? 1
                         : single  ? FLT_DIG
                                   : DBL_DIG;
         precision < enough; precision++) {
        decimal d = round_to(x, precision);
        if (reads_as(d, x, single)) return d;
        // Above a power of two the gap is twice as wide, so the farther decimal may still do.
        d.digits++;
        if (power_of_two && reads_as(d, x, single)) return d;
    }
    return round_to(x, enough);
}

static char *put_unsigned(char *out, uint64_t value) {
    char text[20];
    char *const end = text + sizeof text, *first = end;
    do
        *--first = (char)('0' + value % 10);
    while (value /= 10);
    return mempcpy(out, first, (size_t)(end - first));
}

// The digits with a point after the first `point` of them, and zeros wherever they are needed.
static char *put_plain(char *out, const char *digits, int length, int point) {
    for (int i = point > 0 ? 0 : point - 1; i < length || i < point; i++) {
        if (i == point) *out++ = '.';
        *out++ = i >= 0 && i < length ? digits[i] : '0';
    }
    return out;
}

static void put_decimal(char *out, decimal d) {
    for (; d.digits % 10 == 0; d.digits /= 10)
        d.exponent++;
    char digits[20];
    const int length = (int)(put_unsigned(digits, d.digits) - digits);
    const int power = d.exponent + length - 1;
    if (power >= LEAST_PLAIN_POWER && power <= GREATEST_PLAIN_POWER) {
        put_plain(out, digits, length, power + 1);
    } else {
        out = stpcpy(put_plain(out, digits, length, 1), power < 0 ? "e-" : "e");
        put_unsigned(out, (uint64_t)abs(power));
    }
}

gennc_digits gennc_format(gennc_type type, const void *values, uint64_t index) {
    const long double value = gennc_as_long_double(type, values, index);
    if (type == GENNC_BOOL) return value ? (gennc_digits){"true"} : (gennc_digits){"false"};
    if (isnan(value)) return (gennc_digits){"nan"};
    gennc_digits result = {0};
    char *out = result.text;
    if (signbit(value)) *out++ = '-';
    if (isinf(value))
        strcpy(out, "inf");
    else if (value != 0 && (type == GENNC_FLOAT || type == GENNC_DOUBLE))
        put_decimal(out, shortest((double)fabsl(value), type == GENNC_FLOAT));
    else
        put_unsigned(out, (uint64_t)fabsl(value));
    return result;
}

gennc_digits gennc_format_double(double value) {
    return gennc_format(GENNC_DOUBLE, &value, 0);
}

gennc_shape_text gennc_format_shape(const gennc_info *info) {
    gennc_shape_text result = {"("};
    char *out = result.text + 1;
    for (unsigned axis = 0; axis < info->rank; axis++)
        out = put_unsigned(stpcpy(out, axis > 0 ? ", " : ""), info->shape[axis]);
    strcpy(out, info->rank == 1 ? ",)" : ")");
    return result;
}

void gennc_printf(const char *format, ...) {
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), own = uselocale(plain);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    uselocale(own);
    freelocale(plain);
}
