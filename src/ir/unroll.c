// Unrolls short loops that elements leave at different times, if constants alone bound them. What
// the rounds work out from those constants is then done here, once, and no branch is left to guess.
#include "ir/program.h"

enum { MOST_ROUNDS = 32, MOST_COST = 128 };

// What stands for a local: a constant, or the same local of the present round.
typedef struct {
    const Symbol *symbol;
    Expr *value;
} Fact;

typedef struct {
    Arena *arena;
    Kernel *kernel;
    LIST(Fact) facts; // later ones override earlier ones; without a value, nothing is known
} Unroller;

static Expr *substitute(void *context, Expr *expr) {
    const Unroller *unroller = context;
    for (size_t i = unroller->facts.count; expr->symbol && i-- > 0;) {
        const Fact *fact = &unroller->facts.items[i];
        if (fact->symbol == expr->symbol) return fact->value ? fact->value : expr;
    }
    return expr;
}

static Expr *with_facts(Unroller *unroller, const Expr *expr) {
    return expr_rewrite(unroller->arena, expr, substitute, unroller);
}

static void learn(Unroller *unroller, const Symbol *symbol, Expr *value) {
    PUSH(unroller->arena, unroller->facts,
         (Fact){symbol, value && value->kind == EXPR_CONSTANT ? value : NULL});
}

static void forget_assigned(void *unroller, Stmt *stmt) {
    if (stmt->kind == STMT_ASSIGN) learn(unroller, stmt->symbol, NULL);
}

// False if the code does more than work out locals, or changes one that it declares.
static bool add_round(Unroller *unroller, Block code, Block *into) {
    Arena *arena = unroller->arena;
    EACH (item, code) {
        const Stmt *stmt = *item;
        if (stmt->kind != STMT_ASSIGN && (stmt->kind != STMT_DECLARE || stmt->symbol->written))
            return false;
        Expr *value = with_facts(unroller, stmt->operands.items[0]);
        Symbol *symbol = stmt->symbol;
        learn(unroller, symbol, value);
        if (stmt->kind == STMT_DECLARE && value->kind != EXPR_CONSTANT) {
            symbol =
                kernel_symbol(arena, unroller->kernel, SYMBOL_LOCAL, symbol->name, symbol->type);
            PUSH(arena, unroller->facts, (Fact){stmt->symbol, expr_symbol(arena, symbol)});
        }
        if (stmt->kind == STMT_ASSIGN || symbol != stmt->symbol)
            block_set(arena, into, stmt->kind, symbol, value);
    }
    return true;
}

static void add_cost(void *cost, Stmt *stmt) {
    *(unsigned *)cost += expr_cost(stmt->operands.items[0]) + (stmt->kind == STMT_IF);
}

// The facts hold for the elements that are still going, and only those take part in a round.
static bool unroll(Unroller *unroller, const Stmt *loop, Block *rounds) {
    Arena *arena = unroller->arena;
    const Stmt *exit = loop->body.count > 0 ? loop->body.items[0] : NULL;
    if (!exit || stmt_only_leaves(exit) != loop->symbol) return false;
    const Block code = {loop->body.items + 1, loop->body.count - 1, 0};
    Expr *going = expr_integer(arena, TYPE_BOOL, true);
    for (int round = 0; round <= MOST_ROUNDS; round++) {
        Expr *stays = expr_unary(arena, OP_NOT, with_facts(unroller, exit->operands.items[0]));
        if (expr_is_constant(stays, false)) {
            unsigned cost = 0;
            block_visit(*rounds, add_cost, &cost);
            return cost <= MOST_COST;
        }
        if (round == 0 && stays->kind == EXPR_CONSTANT) return false;
        Symbol *local = kernel_symbol(arena, unroller->kernel, SYMBOL_LOCAL, "going", TYPE_BOOL);
        block_set(arena, rounds, STMT_DECLARE, local, expr_binary(arena, OP_AND, going, stays));
        going = expr_symbol(arena, local);
        Block body = {0};
        if (!add_round(unroller, code, &body)) return false;
        block_if(arena, rounds, going, body, (Block){0});
    }
    return false;
}

static void unroll_within(Arena *arena, Kernel *kernel, Block *block) {
    if (block_count(*block, STMT_LOOP) == 0) return;
    Unroller unroller = {arena, .kernel = kernel};
    Block result = {0};
    EACH (item, *block) {
        Stmt *stmt = *item;
        unroll_within(arena, kernel, &stmt->body);
        unroll_within(arena, kernel, &stmt->otherwise);
        const size_t known = unroller.facts.count;
        Block rounds = {0};
        const bool is_unrolled = stmt->kind == STMT_LOOP && unroll(&unroller, stmt, &rounds);
        block_extend(arena, &result, is_unrolled ? rounds : (Block){item, 1, 0});
        unroller.facts.count = known;
        block_visit(stmt->body, forget_assigned, &unroller);
        block_visit(stmt->otherwise, forget_assigned, &unroller);
        if (stmt->kind == STMT_DECLARE || stmt->kind == STMT_ASSIGN)
            learn(&unroller, stmt->symbol, with_facts(&unroller, stmt->operands.items[0]));
    }
    *block = result;
}

void unroll_loops(Arena *arena, Kernel *kernel) {
    unroll_within(arena, kernel, &kernel->body);
}
