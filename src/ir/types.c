// The types of GDL values, and C's arithmetic on constants of them.
#include "ir/types.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const struct {
    const char *name, *tag;
    unsigned bytes;
    bool is_signed;
} types[] = {
    [TYPE_BOOL] = {"bool", "bool", 1, false},   [TYPE_I8] = {"int8_t", "i8", 1, true},
    [TYPE_U8] = {"uint8_t", "u8", 1, false},    [TYPE_I16] = {"int16_t", "i16", 2, true},
    [TYPE_U16] = {"uint16_t", "u16", 2, false}, [TYPE_I32] = {"int32_t", "i32", 4, true},
    [TYPE_U32] = {"uint32_t", "u32", 4, false}, [TYPE_I64] = {"int64_t", "i64", 8, true},
    [TYPE_U64] = {"uint64_t", "u64", 8, false}, [TYPE_F32] = {"float", "f32", 4, true},
    [TYPE_F64] = {"double", "f64", 8, true},    [TYPE_VOID] = {"void", "void", 0, false},
    [TYPE_ERROR] = {"?", "?", 0, false},
};

const char *type_name(Type type) {
    return types[type].name;
}

const char *type_tag(Type type) {
    return types[type].tag;
}

unsigned type_bytes(Type type) {
    return types[type].bytes;
}

bool type_is_real(Type type) {
    return type == TYPE_F32 || type == TYPE_F64;
}

bool type_is_integer(Type type) {
    return type <= TYPE_U64;
}

bool type_is_signed(Type type) {
    return types[type].is_signed;
}

Type type_promoted(Type type) {
    return type < TYPE_I32 ? TYPE_I32 : type;
}

// From int32_t on, the enumeration is in the order of C's ranks.
Type type_common(Type left, Type right) {
    return type_promoted(left > right ? left : right);
}

Number number_from_integer(Type type, int64_t value) {
    if (type_is_real(type)) return number_from_real(type, (double)value);
    if (type == TYPE_BOOL) return (Number){.type = type, .integer = value != 0};
    const unsigned unused_bits = 64 - 8 * type_bytes(type);
    const uint64_t top = (uint64_t)value << unused_bits;
    const int64_t wrapped =
        type_is_signed(type) ? (int64_t)top >> unused_bits : (int64_t)(top >> unused_bits);
    return (Number){.type = type, .integer = wrapped};
}

Number number_from_real(Type type, double value) {
    return (Number){.type = type, .real = type == TYPE_F32 ? (float)value : value};
}

Number number_highest(Type type) {
    if (type_is_real(type)) return number_from_real(type, type == TYPE_F32 ? FLT_MAX : DBL_MAX);
    const unsigned value_bits = 8 * type_bytes(type) - type_is_signed(type);
    return number_from_integer(type, (int64_t)(UINT64_MAX >> (64 - value_bits)));
}

Number number_lowest(Type type) {
    const Number highest = number_highest(type);
    if (type_is_real(type)) return number_from_real(type, -highest.real);
    return number_from_integer(type, type_is_signed(type) ? -highest.integer - 1 : 0);
}

double number_as_real(Number number) {
    if (type_is_real(number.type)) return number.real;
    return number.type == TYPE_U64 ? (double)(uint64_t)number.integer : (double)number.integer;
}

bool number_is_true(Number number) {
    return type_is_real(number.type) ? number.real != 0 : number.integer != 0;
}

bool number_same(Number left, Number right) {
    return left.type == right.type && left.integer == right.integer;
}

const char *number_text(Arena *arena, Number number) {
    if (number.type == TYPE_BOOL) return number.integer ? "true" : "false";
    if (number.type == TYPE_U64) return arena_format(arena, "%" PRIu64, (uint64_t)number.integer);
    if (!type_is_real(number.type)) return arena_format(arena, "%" PRId64, number.integer);
    char digits[40];
    const bool single = number.type == TYPE_F32;
    for (int precision = single ? FLT_DIG : DBL_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, number.real);
        if ((single ? strtof(digits, NULL) : strtod(digits, NULL)) == number.real) break;
    }
    return arena_format(arena, "%s", digits);
}

bool number_convert(Number number, Type type, Number *result) {
    if (type == TYPE_BOOL) {
        *result = number_from_integer(type, number_is_true(number));
    } else if (type == TYPE_F32 && !type_is_real(number.type)) {
        // By way of a double it would be rounded twice.
        *result = number_from_real(type, number.type == TYPE_U64 ? (float)(uint64_t)number.integer
                                                                 : (float)number.integer);
    } else if (type_is_real(type)) {
        *result = number_from_real(type, number_as_real(number));
    } else if (!type_is_real(number.type)) {
        *result = number_from_integer(type, number.integer);
    } else {
        const double whole = trunc(number.real);
        const double beyond = number_as_real(number_highest(type)) + 1;
        if (!(whole >= number_as_real(number_lowest(type)) && whole < beyond)) return false;
        *result = number_from_integer(type, whole < 0 ? (int64_t)whole : (int64_t)(uint64_t)whole);
    }
    return true;
}

bool number_fits(Number number, Type type) {
    Number converted;
    if (!number_convert(number, type, &converted)) return false;
    if (type_is_real(type)) return isfinite(converted.real) || isinf(number_as_real(number));
    return number_as_real(converted) == number_as_real(number);
}

bool operator_needs_integers(Operator op) {
    return (op >= OP_BIT_OR && op <= OP_BIT_AND) || op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT ||
           op == OP_REMAINDER || op == OP_COMPLEMENT;
}

static bool is_less(Number left, Number right) {
    if (type_is_real(left.type)) return left.real < right.real;
    if (left.type == TYPE_U64) return (uint64_t)left.integer < (uint64_t)right.integer;
    return left.integer < right.integer;
}

static bool compare(Operator op, Number left, Number right) {
    const bool equal =
        type_is_real(left.type) ? left.real == right.real : left.integer == right.integer;
    switch (op) {
    case OP_EQUAL: return equal;
    case OP_NOT_EQUAL: return !equal;
    case OP_LESS: return is_less(left, right);
    case OP_LESS_EQUAL: return equal || is_less(left, right);
    case OP_GREATER: return is_less(right, left);
    default: return equal || is_less(right, left);
    }
}

static double real_arithmetic(Operator op, double left, double right) {
    switch (op) {
    case OP_ADD: return left + right;
    case OP_SUBTRACT: return left - right;
    case OP_MULTIPLY: return left * right;
    default: return left / right;
    }
}

static uint64_t integer_arithmetic(Operator op, Number left, Number right) {
    const uint64_t a = (uint64_t)left.integer, b = (uint64_t)right.integer;
    const bool is_signed = type_is_signed(left.type);
    switch (op) {
    case OP_ADD: return a + b;
    case OP_SUBTRACT: return a - b;
    case OP_MULTIPLY: return a * b;
    case OP_DIVIDE: return is_signed ? (uint64_t)(left.integer / right.integer) : a / b;
    case OP_REMAINDER: return is_signed ? (uint64_t)(left.integer % right.integer) : a % b;
    case OP_SHIFT_LEFT: return a << b;
    case OP_SHIFT_RIGHT: return is_signed ? (uint64_t)(left.integer >> b) : a >> b;
    case OP_BIT_XOR: return a ^ b;
    case OP_BIT_AND:
    case OP_AND: return a & b;
    default: return a | b;
    }
}

static bool is_defined(Operator op, Number left, Number right) {
    if (op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT)
        return (uint64_t)right.integer < 8 * (uint64_t)type_bytes(left.type);
    if (op != OP_DIVIDE && op != OP_REMAINDER) return true;
    return right.integer != 0 && !(left.integer == INT64_MIN && right.integer == -1);
}

bool number_binary(Operator op, Number left, Number right, Number *result) {
    if (operator_compares(op))
        *result = number_from_integer(TYPE_BOOL, compare(op, left, right));
    else if (type_is_real(left.type))
        *result = number_from_real(left.type, real_arithmetic(op, left.real, right.real));
    else if (is_defined(op, left, right))
        *result = number_from_integer(left.type, (int64_t)integer_arithmetic(op, left, right));
    else
        return false;
    return true;
}

Number number_unary(Operator op, Number operand) {
    const Type type = operand.type;
    switch (op) {
    case OP_NOT: return number_from_integer(TYPE_BOOL, !number_is_true(operand));
    case OP_COMPLEMENT: return number_from_integer(type, ~operand.integer);
    case OP_NEGATE:
        return type_is_real(type)
                   ? number_from_real(type, -operand.real)
                   : number_from_integer(type, (int64_t) - (uint64_t)operand.integer);
    default: return operand;
    }
}
