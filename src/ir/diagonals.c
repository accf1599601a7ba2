// Splits a convolution's diagonals into runs. Where a snippet only ever divides `id_diag` by one
// number, usually that of the channels, the quotient can be an outer loop and the remainder the
// lanes. Targets and places in the kernel then prove to be consecutive, and need no gathering.
#include "ir/program.h"

typedef struct {
    Arena *arena;
    Kernel *kernel;
    const Symbol *diagonal;
    uint32_t divisor;
    size_t divisions;
    // By symbol: whether it differs within a run, and its first value if it counts up from there.
    bool *varies;
    Expr **starts;
    bool has_diverged; // so that some of the run may not be synapses
} Splitter;

static bool is_element(const Expr *expr) {
    return expr->kind == EXPR_CONVERT && expr_is_coordinate(expr->operands[0], COORDINATE_ELEMENT);
}

static bool divides_diagonal(const Splitter *splitter, const Expr *expr) {
    return (expr->op == OP_DIVIDE || expr->op == OP_REMAINDER) &&
           expr->operands[0]->symbol == splitter->diagonal &&
           expr->operands[1]->kind == EXPR_CONSTANT;
}

static void count_division(void *context, const Expr *expr) {
    Splitter *splitter = context;
    if (!divides_diagonal(splitter, expr)) return;
    const uint32_t divisor = (uint32_t)expr->operands[1]->constant.integer;
    if (splitter->divisions == 0) splitter->divisor = divisor;
    splitter->divisions += divisor == splitter->divisor;
}

static const char *obstacle_to_runs(Splitter *splitter, uint32_t diagonals) {
    const Kernel *kernel = splitter->kernel;
    EACH (stmt, kernel->body)
        if ((*stmt)->kind == STMT_DECLARE && is_element((*stmt)->operands.items[0]))
            splitter->diagonal = (*stmt)->symbol;
    if (!splitter->diagonal) return IRRELEVANT;
    block_visit_exprs(kernel->body, count_division, splitter);
    if (splitter->divisor == 0 ||
        splitter->divisions != block_count_reads(kernel->body, splitter->diagonal) ||
        block_count_reads(kernel->body, kernel->coordinates[COORDINATE_ELEMENT]) != 1)
        return "the code does more with `id_diag` than divide it by one number";
    return diagonals % splitter->divisor ? "that number does not divide `max_row_length`" : NULL;
}

static Expr *coordinate_of(const Splitter *splitter, Coordinate which) {
    return expr_symbol(splitter->arena,
                       kernel_coordinate(splitter->arena, splitter->kernel, which));
}

static Expr *replace_division(void *context, Expr *expr) {
    const Splitter *splitter = context;
    if (!divides_diagonal(splitter, expr)) return expr;
    return expr->op == OP_DIVIDE ? coordinate_of(splitter, COORDINATE_RUN) : expr->operands[0];
}

static bool varies(const Splitter *splitter, const Expr *expr) {
    if (expr->symbol)
        return expr_is_coordinate(expr, COORDINATE_ELEMENT) ||
               splitter->varies[expr->symbol->index];
    for (unsigned i = 0; i < MAX_OPERANDS && expr->operands[i]; i++)
        if (varies(splitter, expr->operands[i])) return true;
    return false;
}

// Its value at the start of a run, if it goes up by one with each element; otherwise NULL.
static Expr *start_of(const Splitter *splitter, const Expr *expr) {
    Arena *arena = splitter->arena;
    if (expr->type != TYPE_U32 && expr->type != TYPE_I32) return NULL;
    if (is_element(expr)) return expr_integer(arena, expr->type, 0);
    if (expr->symbol) return splitter->starts[expr->symbol->index];
    if (expr->kind == EXPR_CONVERT) {
        Expr *start = start_of(splitter, expr->operands[0]);
        return start ? expr_convert(arena, start, expr->type) : NULL;
    }
    if (expr->kind != EXPR_BINARY || expr->op != OP_ADD) return NULL;
    const bool left_varies = varies(splitter, expr->operands[0]);
    Expr *start = start_of(splitter, expr->operands[!left_varies]);
    Expr *shared = expr->operands[left_varies];
    if (!start || varies(splitter, shared)) return NULL;
    return expr_is_constant(start, 0) ? shared : expr_binary(arena, OP_ADD, shared, start);
}

static void find_starts(void *context, Stmt *stmt) {
    Splitter *splitter = context;
    const Symbol *symbol = stmt->symbol;
    Expr *operand = stmt->operands.count > 0 ? stmt->operands.items[0] : NULL;
    if (stmt->kind == STMT_IF && stmt->body.count + stmt->otherwise.count > 0)
        splitter->has_diverged |= varies(splitter, operand);
    if (!symbol || symbol->kind != SYMBOL_LOCAL) return;
    const bool is_plain = stmt->kind == STMT_DECLARE && !symbol->written;
    splitter->varies[symbol->index] = !is_plain || varies(splitter, operand);
    if (is_plain && !splitter->has_diverged)
        splitter->starts[symbol->index] = start_of(splitter, operand);
}

// Only a synapse's own indices are known to be in range at the start of the run.
static Expr *make_consecutive(void *context, Expr *expr) {
    const Splitter *splitter = context;
    Arena *arena = splitter->arena;
    const Symbol *index = expr->kind == EXPR_LOAD ? expr->operands[2]->symbol : NULL;
    if (!index || !index->is_synapse_id || !splitter->starts[index->index]) return expr;
    Expr *start = expr_convert(arena, splitter->starts[index->index], TYPE_U64);
    if (!expr_is_constant(expr->operands[1], 0))
        start = expr_binary(arena, OP_ADD, expr->operands[1], start);
    return expr_load(arena, expr->operands[0], start, coordinate_of(splitter, COORDINATE_ELEMENT));
}

void split_diagonals(Program *program, const Call *call) {
    Arena *arena = program->arena;
    Kernel *kernel = call->kernel;
    Splitter splitter = {arena, .kernel = kernel};
    const Job job = {.obstacle = obstacle_to_runs(&splitter, call->shape.synapses->diagonals)};
    kernel->strategies[DECIDE_DIAGONALS] = choose_strategy(program, DECIDE_DIAGONALS, &job);
    if (job.obstacle || !strategy_is(kernel->strategies[DECIDE_DIAGONALS], DIAGONALS_IN_RUNS))
        return;
    kernel->run_length = splitter.divisor;
    kernel->runs = call->shape.synapses->diagonals / splitter.divisor;
    splitter.varies = arena_allocate(arena, kernel->symbol_count * sizeof(bool));
    splitter.starts = arena_allocate(arena, kernel->symbol_count * sizeof(Expr *));
    block_rewrite(arena, kernel->body, replace_division, &splitter);
    block_visit(kernel->body, find_starts, &splitter);
    block_rewrite(arena, kernel->body, make_consecutive, &splitter);
}
