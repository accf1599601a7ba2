// Values known at compile time, and the evaluation of terms to them.
#ifndef GENNC_IR_CONSTANT_H
#define GENNC_IR_CONSTANT_H

#include "ir/types.h"
#include "parser/parse.h"

typedef enum {
    VALUE_ERROR,  // already reported
    VALUE_NUMBER, // a bool, an int64_t or a double
    VALUE_STRING,
    VALUE_LIST,
    VALUE_CALL,      // of a model, or of `file`, `edges` and the like; the place of use says which
    VALUE_REFERENCE, // Group.name, looked up once all groups are known
    VALUE_WORD,      // a setting's bare name
} ValueKind;

typedef struct Value Value;
typedef LIST(Value) Values;

typedef struct {
    Name name; // absent if positional
    Value *value;
} Argument;
typedef LIST(Argument) Arguments;

struct Value {
    ValueKind kind;
    bool is_written_real; // a number with a decimal point, and not the result of arithmetic
    uint8_t depth;        // of a list: how far it nests
    size_t extent;        // and its entries at all levels
    Span span;
    Number number;
    const Term *truncation; // an integer division that dropped a fraction on the way to a number
    const char *text;       // the string, the word, the name called, or a reference's group
    union {
        const char *member;       // of a reference: "V" or "psm.V"
        const Source *written_in; // of a call; the span moves to each use of a constant
    };
    union {
        Values items;
        Arguments arguments;
    };
};

typedef struct {
    const char *name;
    Value value;
    Span declared;
    bool is_counter; // of a compile-time loop, and so assignable
    bool is_family;  // the K of `const K[i] = ...`; its members are entries named "K[0]", ...
} Constant;

typedef struct Scope {
    struct Scope *parent;
    Map constants;
    Strings names;   // to suggest; a family stands for its members
    Strings members; // of families
} Scope;

Scope *scope_create(Arena *arena, Scope *parent);
Constant *scope_find(const Scope *scope, const char *name);
Constant *scope_define(Arena *arena, Scope *scope, const char *name, Value value);
void scope_names(Arena *arena, const Scope *scope, Strings *names);

typedef struct Evaluator Evaluator;
struct Evaluator {
    Arena *arena;
    Diagnostics *diagnostics;
    // Supplies `dt` and `batch_size`, which may be read before the model's settings are reached.
    bool (*read_setting)(Evaluator *evaluator, const char *name, Value *value);
    void *elaborator; // for read_setting, until the settings are final
    Type scalar, timepoint;
    // An error has cut declarations out, so a name that is missing may be one of theirs: a group's,
    // a model's or a family member's, and if a whole file is lost, any constant's too.
    bool is_incomplete, lacks_file;
    Damage damage;
    unsigned open_loops;
    size_t evaluations, listed; // so far: terms worked out in loops, and entries of lists flattened
};

// Whether a syntax error has cut out text that mentions the name, or the family that it is of.
bool is_lost(const Evaluator *evaluator, const char *name);

Type resolve_type(const Evaluator *evaluator, WrittenType written);
// In a constant, `scalar` and `timepoint` are doubles.
Type resolve_constant_type(const Evaluator *evaluator, WrittenType written);

Value value_of_number(Number number, Span span);
Value evaluate(Evaluator *evaluator, Scope *scope, const Term *term);
// For warnings: an error gives VALUE_ERROR, and is not reported.
Value evaluate_quietly(Evaluator *evaluator, Scope *scope, const Term *term);
// The name outside GDL of a group written `S[i][j]`, or NULL after an error.
const char *evaluate_group_name(Evaluator *evaluator, Scope *scope, const Term *path);
// The name "K[2][5]" of a constant written `K[i][j]`, or NULL after an error.
const char *evaluate_constant_name(Evaluator *evaluator, Scope *scope, const Term *path);
const Term *path_root(const Term *path);
// The group `S[i]` of `S[i].psm.x`; the member is "psm.x".
const Term *split_reference(Arena *arena, const Term *reference, const char **member);

// "a list", "a string", ...
const char *value_description(const Value *value);
// These report a value that is not what `what` needs.
bool value_is_number(Evaluator *evaluator, const Value *value, const char *what);
bool value_as_number(Evaluator *evaluator, const Value *value, Type type, const char *what,
                     Number *number);
bool value_as_count(Evaluator *evaluator, const Value *value, int64_t least, int64_t most,
                    const char *what, int64_t *count);

// Warnings, for a number that is about to be used as a real, cut to an integer, or count steps.
void warn_of_lost_fraction(Evaluator *evaluator, const Value *value);
void warn_of_near_miss(Evaluator *evaluator, const Value *value);
void warn_of_time_as_steps(Evaluator *evaluator, const Value *value, const char *what);

typedef LIST(uint64_t) Dimensions;
typedef LIST(Number) Numbers;
// The type that holds all of a nested list's numbers; `real` if it has any such.
Type list_type(const Value *list, Type real);
// Flattens a nested list, which must be rectangular and hold numbers that fit `type`.
bool value_flatten(Evaluator *evaluator, const Value *list, Type type, const char *what,
                   Dimensions *shape, Numbers *numbers);

void report_real_operand(Diagnostics *diagnostics, Span span, Operator op, const char *type);
// Adds "did you mean" to the last error, if a candidate is close. Returns whether one was.
bool suggest(Diagnostics *diagnostics, const char *name, Strings candidates);

#endif
