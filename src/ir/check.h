// The type checker of code blocks. It turns syntax into typed code, moving every side effect,
// random draw and run-time check out of expressions and into statements.
#ifndef GENNC_IR_CHECK_H
#define GENNC_IR_CHECK_H

#include "ir/network.h"

typedef struct {
    Evaluator *evaluator;
    Arena *arena;
    Diagnostics *diagnostics;
    Definition *definition;
    Network *network; // for the run block only

    const Code *code;
    int pass;     // of a custom update
    Block *block; // receives the statements
    LIST(Symbol *) locals;
    Map earlier_locals; // the latest of each name, in scope or not
    size_t scope_start; // where the innermost scope begins in `locals`
    Symbol *break_label, *continue_label;
    bool assigns_unknown_name;
    bool gave_up; // at a limit
    size_t
        shared_locals; // those before it belong to a diagonal, and the code to one of its synapses

} Checker;

Checker checker_create(Evaluator *evaluator, Definition *definition);
// Checks a block or a condition into `code`.
void check_code(Checker *checker, Code *code, const Statement *block, const Term *condition);

// check_name.c
Symbol *find_local(const Checker *checker, const char *name);
// The member that a term names, unless a local hides it.
Member *find_member(const Checker *checker, const Term *term);
// GeNN 4's names, inside $( ), stand for today's.
const char *modern_name(const Term *term);
Expr *check_name(Checker *checker, const Term *term);
// The symbol that an assignment may write, or NULL after an error.
Symbol *check_assignable(Checker *checker, const Term *term, bool is_also_read);
// The constant that a term stands for, if it is one that no name of the code hides.
bool find_constant(Checker *checker, const Term *term, Value *value);
// Evaluates a term where only a constant will do. `need` says so, for the error.
Value check_constant(Checker *checker, const Term *term, const char *need);
Expr *constant_in_code(Checker *checker, const Value *value, const char *name);
void report_misplaced(Checker *checker, Span span, const char *name, unsigned places);

// check_expr.c
// `check_value` refuses a call that gives nothing; `check_effect` discards the value.
Expr *check_value(Checker *checker, const Term *term);
void check_effect(Checker *checker, const Term *term);
Expr *check_integer(Checker *checker, const Term *term, const char *what);
Expr *check_subscript(Checker *checker, const Term *term, Expr *length);
// An int64_t. A constant is worked out as a `const` is, and may be a real that is a whole number.
Expr *check_count(Checker *checker, const Term *term, const char *what);
// Whether `evaluate` can work it out: it uses nothing but constants that the code does not hide.
bool is_constant_term(Checker *checker, const Term *term);
Symbol *new_local(Checker *checker, const char *name, Type type);
// Evaluates `value` now, so that it can be used more than once.
Expr *keep(Checker *checker, const char *name, Expr *value);
// Faults unless 0 <= index < length, and gives the index as a uint32_t.
Expr *checked_index(Checker *checker, Expr *index, Expr *length, Span span, const char *message);

// check_call.c
Expr *check_call(Checker *checker, const Term *call);
bool check_arity(Checker *checker, const Term *call, size_t arity);
Expr *no_value(Checker *checker);
// A real that stands for a count is truncated; as an int, a negative one stays out of range.
Expr *whole_argument(Checker *checker, const Term *call, size_t position);

// check_pointer.c. A pointer never leaves its array, so it is kept as an offset.
// Whether the term is an array, a local pointer, or one of those moved on.
bool is_pointer(const Checker *checker, const Term *term);
// Gives the local its array, and returns its first offset.
Expr *check_pointer_value(Checker *checker, Symbol *local, const Term *value);
// An assignment to a local pointer. Returns the offset that it evaluates to.
Expr *move_pointer(Checker *checker, const Term *assignment);
// `pointer[index]`, with its bounds checked; without an index, `*pointer`.
Expr *check_element(Checker *checker, const Term *term, const Term *index, Span span,
                    bool is_written);

// check_wiring.c: what makes and changes synapses.
Expr *check_connect(Checker *checker, const Term *call);
Expr *check_grow(Checker *checker, const Term *call);
Expr *check_prune(Checker *checker, const Term *call);
// allocateX, pushXToDevice and their kin. NULL if the call is none of them.
Expr *check_transfer(Checker *checker, const Term *call);
// `x[i]` for a variable of neurons in `host_update`. NULL if the term is no such thing.
Expr *check_host_element(Checker *checker, const Term *term);

// check_printf.c
Expr *check_printf(Checker *checker, const Term *call);

// check_path.c
typedef struct {
    Group *group;
    Expr *is_meant;
    Block body; // what to do if it is
} Candidate;

// `S[i][j].psm.x` in the run block, whose indices may be known only when it runs.
typedef struct {
    Span span;
    const char *stem, *member; // "S" and "psm.x"
    Exprs indices;
    LIST(Candidate) candidates;
} GroupPath;

// False after an error; otherwise there is at least one candidate.
bool check_group_path(Checker *checker, const Term *term, GroupPath *path);
// Runs the body of the candidate that is meant, and faults if none is.
void add_group_choice(Checker *checker, const GroupPath *path);

// check_run.c: the statements that only the run block has.
Expr *check_step(Checker *checker, const Term *call);
Expr *check_update(Checker *checker, const Term *call);
Expr *check_output(Checker *checker, const Term *call);
// `index` may be NULL.
Expr *check_group_read(Checker *checker, const Term *member, const Term *index);
// An assignment to `Group.parameter` goes to the local that the first gives, which the second
// stores.
Expr *check_group_write(Checker *checker, const Term *member, GroupPath *path);
void finish_group_write(Checker *checker, GroupPath *path, Expr *value);

#endif
