// Typed code for one element: pure expressions and statements with effects. The checker makes it
// from a model's blocks, lowering makes kernels of it, and the back ends print it.
#ifndef GENNC_IR_CODE_H
#define GENNC_IR_CODE_H

#include "ir/axes.h"
#include "ir/functions.h"

typedef enum {
    SYMBOL_LOCAL,
    SYMBOL_LABEL,      // of a loop or a region
    SYMBOL_OUTER,      // a member or built-in name, which lowering replaces
    SYMBOL_ARGUMENT,   // of a kernel
    SYMBOL_CONSTANT,   // of a kernel: a named number that is the same for all its groups
    SYMBOL_COORDINATE, // where and when a kernel is running; `index` is a Coordinate
} SymbolKind;

typedef enum {
    COORDINATE_STEP,       // the clock
    COORDINATE_TICK,       // steps ever taken, or an update's calls
    COORDINATE_STEPS,      // steps ever taken, in an update too
    COORDINATE_BATCH,      //
    COORDINATE_ELEMENT,    // the neuron, synapse, row or place in a row that the code is for
    COORDINATE_PRE,        //
    COORDINATE_POST,       //
    COORDINATE_ENTRY,      // of the kernel, as the wiring has just named it
    COORDINATE_ROW_START,  // the element at which the row begins
    COORDINATE_ROW_LENGTH, //
    COORDINATE_PART,       // which of a fixed number of shares of the synapses is at hand
    COORDINATE_FIRST_POST, // the targets that the thread may deliver to
    COORDINATE_POST_COUNT, //
    COORDINATE_RUN,        // of diagonals, within which the element then counts
    COORDINATE_COUNT,
} Coordinate;

typedef struct {
    SymbolKind kind;
    const char *name;
    Type type;       // of the elements, for an address
    unsigned index;  // among its model's or kernel's symbols
    bool is_address; //
    bool is_const;
    bool is_synapse_id;  // the target or kernel entry of a synapse that a snippet has just made
    const char *pointee; // of a local pointer, which holds an offset into the array so named
    Span declared, first_read, first_write; // each without a source if there is none
    bool written;                           // after its declaration, or through it as an address
    size_t reads;                           // in a kernel; kept by remove_dead_code
} Symbol;

typedef enum {
    EXPR_CONSTANT,
    EXPR_SYMBOL,
    EXPR_UNARY,
    EXPR_BINARY, // operands have one type; && and || may evaluate both; division never traps
    EXPR_SELECT, // may evaluate all three operands
    EXPR_CONVERT,
    EXPR_CALL,
    EXPR_LOAD, // address[offset + index], where all elements share the offset
} ExprKind;

enum { MAX_OPERANDS = 3 };

typedef struct Expr Expr;
typedef LIST(Expr *) Exprs;
struct Expr {
    ExprKind kind;
    Type type;
    Operator op;
    Number constant;
    const char *label; // the name that a constant had in the model
    Symbol *symbol;
    const Function *function;
    Expr *operands[MAX_OPERANDS]; // the unused are NULL
};

typedef enum {
    STMT_DECLARE, // symbol = operand
    STMT_ASSIGN,  // symbol = operand
    STMT_IF,      // operand, body, otherwise
    STMT_LOOP,    // repeats its body until that leaves `symbol`
    STMT_REGION,  // runs its body once, which may leave `symbol`
    STMT_LEAVE,   // symbol
    STMT_STORE,   // into the place that the first operand would load
    STMT_DRAW,    // declares symbol as a random sample. Operands: in a kernel, a stream; then the
                  // sample's parameters
    STMT_EFFECT,
} StmtKind;

typedef enum {
    SAMPLE_WORD,
    SAMPLE_GAMMA,
    SAMPLE_BINOMIAL,
    SAMPLE_POISSON,
    // A word that an element draws at most once a tick, so that all elements can draw theirs
    // together. Its operands are the key, the batch instance and the tick; `index` numbers it.
    SAMPLE_SITE_WORD,
} Sample;

typedef enum {
    // What a model asks for. Lowering turns these into the ones below.
    EFFECT_INJECT_CURRENT,    // value
    EFFECT_ADD_TO_POST,       // value
    EFFECT_ADD_TO_POST_DELAY, // value, delay
    EFFECT_ADD_TO_PRE,        // value
    EFFECT_READ_DELAYED,      // declares symbol as the member `text` of some steps ago
    EFFECT_ADD_TO_KERNEL,     // value, for the variable `text`
    EFFECT_CONNECT,           // the neuron at the other end, and any indices into the kernel
    EFFECT_EACH_SYNAPSE,      // runs its body for each, until that leaves `symbol`
    EFFECT_GROW,              // a target, and a value for each `var` and then each `ref`
    EFFECT_PRUNE,             // the synapse at hand
    // What a back end carries out.
    EFFECT_ACCUMULATE,  // place, value, by `fold`; places may coincide. `index` is an Aim
    EFFECT_SET_BITS,    // place, bits; from any thread
    EFFECT_OPEN_STREAM, // declares symbol from a key, a batch instance, a tick and two counters
    EFFECT_SPIKE,       // into list `index`: 0 has the spikes, and any others have events
    EFFECT_ADD_SYNAPSE, // the neuron at its other end, and its entry in any kernel
    EFFECT_YIELD,       // the element's initial value
    EFFECT_REDUCE,      // the element's contribution to reduction `index`, and the target's address
    EFFECT_FAULT,       // site, two values for the {0} and {1} in `text`; never returns
    EFFECT_PRINTF,      // `text` is the format
    // On the host only.
    EFFECT_ALLOCATE, // array, count
    EFFECT_STEP,     // count
    EFFECT_UPDATE,   // `text` is the group
    EFFECT_PRINT,    // `text` is the variable
    EFFECT_SAVE,     //
    EFFECT_GET,      // declares symbol as the element of `text` at an index
    EFFECT_SET,      // the dynamic parameter `text` to a value
    EFFECT_GET_TIME, // declares symbol
    EFFECT_SET_TIME, // time
} Effect;

// Where an accumulation goes.
typedef enum {
    AIM_ROW,   // one place for the whole row
    AIM_INPUT, // the input of the synapse's target
    AIM_ANYWHERE,
} Aim;

typedef struct Stmt Stmt;
typedef LIST(Stmt *) Block;
struct Stmt {
    StmtKind kind;
    Span span;
    Symbol *symbol;
    Exprs operands;
    Block body, otherwise;
    Effect effect;
    Sample sample;
    Fold fold;
    const char *text;
    unsigned index;
};

// Constructors. They fold constants, and pass TYPE_ERROR on.
Expr *expr_error(Arena *arena);
Expr *expr_constant(Arena *arena, Number number);
Expr *expr_integer(Arena *arena, Type type, int64_t value);
Expr *expr_real(Arena *arena, Type type, double value);
Expr *expr_labelled(Arena *arena, Number number, const char *label);
Expr *expr_symbol(Arena *arena, Symbol *symbol);
Expr *expr_convert(Arena *arena, Expr *operand, Type type);
Expr *expr_unary(Arena *arena, Operator op, Expr *operand);
// Applies C's conversions to the operands.
Expr *expr_binary(Arena *arena, Operator op, Expr *left, Expr *right);
Expr *expr_select(Arena *arena, Expr *condition, Expr *chosen, Expr *otherwise);
Expr *expr_call(Arena *arena, const Function *function, Type type, Expr *const *arguments);
#define EXPR_CALL_NAMED(arena, name, type, ...)                                                    \
    expr_call(arena, function_named(name), type, (Expr *[MAX_OPERANDS]){__VA_ARGS__})
Expr *expr_load(Arena *arena, Expr *address, Expr *offset, Expr *index);

bool expr_is_constant(const Expr *expr, int64_t value);
bool expr_is_coordinate(const Expr *expr, Coordinate coordinate);

// Rebuilds a tree from its leaves up, passing each new node through `rewrite`.
typedef Expr *Rewrite(void *context, Expr *expr);
Expr *expr_rewrite(Arena *arena, const Expr *expr, Rewrite *rewrite, void *context);
void block_rewrite(Arena *arena, Block block, Rewrite *rewrite, void *context);

// Each appends to `block`, and returns what it appended.
Stmt *block_add(Arena *arena, Block *block, Stmt stmt);
Stmt *block_set(Arena *arena, Block *block, StmtKind kind, Symbol *symbol, Expr *value);
Stmt *block_if(Arena *arena, Block *block, Expr *condition, Block body, Block otherwise);
Stmt *block_effect(Arena *arena, Block *block, Effect effect, Expr *first, Expr *second);
// Faults if `condition` holds. The site is left for lowering, and the values may be NULL.
void block_fault_if(Arena *arena, Block *block, Expr *condition, Span span, const char *message,
                    Expr *first, Expr *second);
void block_extend(Arena *arena, Block *block, Block more);

// The label of an `if` that does nothing but leave it; otherwise NULL.
const Symbol *stmt_only_leaves(const Stmt *stmt);

// Calls `visit` on every statement or expression, parents first.
typedef void VisitStmt(void *context, Stmt *stmt);
typedef void VisitExpr(void *context, const Expr *expr);
void block_visit(Block block, VisitStmt *visit, void *context);
void expr_visit(const Expr *expr, VisitExpr *visit, void *context);
void block_visit_exprs(Block block, VisitExpr *visit, void *context);

size_t block_count(Block block, StmtKind kind);
size_t block_count_effects(Block block, Effect effect);
size_t block_count_reads(Block block, const Symbol *symbol);
// Roughly how many additions it costs.
unsigned expr_cost(const Expr *expr);
unsigned block_cost(Block block);

#endif
