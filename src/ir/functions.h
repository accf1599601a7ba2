// The pure functions of the IR: C's mathematics, and a few that only the compiler calls.
#ifndef GENNC_IR_FUNCTIONS_H
#define GENNC_IR_FUNCTIONS_H

#include "ir/types.h"

typedef enum {
    FUNCTION_REAL,     // of <math.h>, overloaded on float and double
    FUNCTION_SCALING,  // likewise, but the second argument is an int
    FUNCTION_EXPONENT, // likewise, but the result is an int
    FUNCTION_SUPPORT,  // of the runtime's headers, named TAG_name after the result's type
} FunctionFamily;

typedef struct {
    const char *name;
    unsigned arity;
    FunctionFamily family;
    unsigned cost; // in additions
    // How the compiler evaluates it; none is set if it cannot.
    double (*unary)(double);
    double (*binary)(double, double);
    double (*ternary)(double, double, double);
    const char *for_reals;  // what an integer function turns into when given reals
    const char *exact_form; // the version that gives the same bits on every back end
    bool internal;
} Function;

// A function that GDL can call, or NULL.
const Function *function_find(const char *name);
// Any function; it must exist.
const Function *function_named(const char *name);
void function_names(Arena *arena, Strings *names);

// The overload for these argument types. `real` stands in where all are integers. Sets the types
// that the arguments are converted to, and the result's.
const Function *function_resolve(const Function *function, Type *arguments, Type real,
                                 Type *result);
bool function_fold(const Function *function, const Number *arguments, Type type, Number *result);

#endif
