// The types of GDL values, and C's arithmetic on constants of them.
#ifndef GENNC_IR_TYPES_H
#define GENNC_IR_TYPES_H

#include "parser/syntax.h"

// `scalar` and `timepoint` are resolved before anything has a Type.
typedef enum {
    TYPE_BOOL,
    TYPE_I8,
    TYPE_U8,
    TYPE_I16,
    TYPE_U16,
    TYPE_I32,
    TYPE_U32,
    TYPE_I64,
    TYPE_U64,
    TYPE_F32,
    TYPE_F64,
    TYPE_VOID,
    TYPE_ERROR, // of an expression that has been reported, and so draws no further errors
} Type;

const char *type_name(Type type); // C's
const char *type_tag(Type type);  // "f32"
unsigned type_bytes(Type type);
bool type_is_real(Type type);
bool type_is_integer(Type type);
bool type_is_signed(Type type);
Type type_promoted(Type type);
// C's usual arithmetic conversions.
Type type_common(Type left, Type right);

// A constant, always within the range and precision of its type.
typedef struct {
    Type type;
    union {
        int64_t integer; // a uint64_t's bits
        double real;
    };
} Number;

// Integers wrap and reals round.
Number number_from_integer(Type type, int64_t value);
Number number_from_real(Type type, double value);
Number number_lowest(Type type);
Number number_highest(Type type);

double number_as_real(Number number);
bool number_is_true(Number number);
bool number_same(Number left, Number right);
// The shortest digits that read back exactly.
const char *number_text(Arena *arena, Number number);

// These return false where C leaves the result undefined.
bool number_convert(Number number, Type type, Number *result);
bool number_binary(Operator op, Number left, Number right, Number *result);
Number number_unary(Operator op, Number operand);

// Whether conversion keeps the value, up to the rounding of reals.
bool number_fits(Number number, Type type);

bool operator_needs_integers(Operator op);

static inline bool operator_compares(Operator op) {
    return op >= OP_EQUAL && op <= OP_GREATER_EQUAL;
}

#endif
