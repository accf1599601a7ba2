// Passes over one kernel's code: dead code, and the choice of floating-point operations.
#include "ir/program.h"

static void count_read(void *step, const Expr *expr) {
    if (expr->symbol) expr->symbol->reads += (size_t) * (const int *)step;
}

static bool is_dead(const Stmt *stmt) {
    switch (stmt->kind) {
    case STMT_DECLARE:
    case STMT_ASSIGN: return stmt->symbol->reads == 0;
    case STMT_IF: return stmt->body.count + stmt->otherwise.count == 0;
    // A draw from a stream moves the stream on.
    case STMT_DRAW: return stmt->sample == SAMPLE_SITE_WORD && stmt->symbol->reads == 0;
    default: return false;
    }
}

// Whether it tests for a limit that the statement before it has clamped its value below.
static bool is_needless_check(const Stmt *before, const Stmt *stmt) {
    if (before->kind != STMT_DECLARE || stmt->kind != STMT_IF || stmt->otherwise.count > 0)
        return false;
    const Expr *value = before->operands.items[0], *test = stmt->operands.items[0];
    if (value->function != function_named("min") || value->type != TYPE_U32 ||
        test->op != OP_GREATER_EQUAL || test->operands[0]->kind != EXPR_SYMBOL ||
        test->operands[0]->symbol != before->symbol)
        return false;
    const Expr *most = value->operands[1], *limit = test->operands[1];
    return most->kind == EXPR_CONSTANT && limit->kind == EXPR_CONSTANT &&
           most->constant.integer < limit->constant.integer;
}

static void drop_needless_checks(Block block) {
    for (size_t i = 0; i < block.count; i++) {
        if (i > 0 && is_needless_check(block.items[i - 1], block.items[i]))
            block.items[i]->body = (Block){0};
        drop_needless_checks(block.items[i]->body);
        drop_needless_checks(block.items[i]->otherwise);
    }
}

// Going backwards, a chain of dead statements falls in one sweep.
static bool sweep(Block *block) {
    bool changed = false;
    size_t kept = block->count;
    for (size_t i = block->count; i-- > 0;) {
        Stmt *stmt = block->items[i];
        changed |= sweep(&stmt->otherwise);
        changed |= sweep(&stmt->body);
        if (!is_dead(stmt)) {
            block->items[--kept] = stmt;
            continue;
        }
        EACH (operand, stmt->operands)
            expr_visit(*operand, count_read, &(int){-1});
        changed = true;
    }
    if (kept > 0) *block = (Block){block->items + kept, block->count - kept, block->count - kept};
    return changed;
}

static void remove_dead_code(Call *call) {
    Kernel *kernel = call->kernel;
    drop_needless_checks(kernel->body);
    block_visit_exprs(kernel->body, count_read, &(int){1});
    while (sweep(&kernel->body)) {
    }
    size_t kept = 0;
    for (size_t i = 0; i < kernel->arguments.count; i++) {
        if (kernel->arguments.items[i]->reads == 0) continue;
        kernel->arguments.items[kept] = kernel->arguments.items[i];
        call->bindings.items[kept++] = call->bindings.items[i];
    }
    kernel->arguments.count = call->bindings.count = kept;
}

// Every back end must build the same network, so construction uses functions with the same bits.
static Expr *make_exact(void *arena, Expr *expr) {
    if (expr->kind != EXPR_CALL || !expr->function->exact_form) return expr;
    return expr_call(arena, function_named(expr->function->exact_form), expr->type, expr->operands);
}

static bool is_product(const Expr *expr) {
    return expr->op == OP_MULTIPLY;
}

// Left to the C compiler, which products are fused would depend on which constants it can see, and
// so on what other groups share the kernel.
static Expr *fuse_multiply_add(Arena *arena, Expr *expr) {
    if (!type_is_real(expr->type) || (expr->op != OP_ADD && expr->op != OP_SUBTRACT)) return expr;
    Expr *left = expr->operands[0], *right = expr->operands[1];
    const Operator sign = expr->op == OP_ADD ? OP_PLUS : OP_NEGATE;
    if (is_product(right))
        return EXPR_CALL_NAMED(arena, "madd", expr->type,
                               expr_unary(arena, sign, right->operands[0]), right->operands[1],
                               left);
    if (is_product(left))
        return EXPR_CALL_NAMED(arena, "madd", expr->type, left->operands[0], left->operands[1],
                               expr_unary(arena, sign, right));
    return expr;
}

// The general `pow` costs as much as dozens of multiplications.
static Expr *expand_power(Arena *arena, Expr *expr) {
    if (expr->function != function_named("pow")) return expr;
    Expr *base = expr->operands[0], *square = expr_binary(arena, OP_MULTIPLY, base, base);
    const Expr *exponent = expr->operands[1];
    if (expr_cost(base) > 4) return expr;
    if (expr_is_constant(exponent, 2)) return square;
    if (expr_is_constant(exponent, 3)) return expr_binary(arena, OP_MULTIPLY, square, base);
    return expr_is_constant(exponent, 4) ? expr_binary(arena, OP_MULTIPLY, square, square) : expr;
}

static Expr *make_fast(void *arena, Expr *expr) {
    return expr->kind == EXPR_CALL ? expand_power(arena, expr) : fuse_multiply_add(arena, expr);
}

// Without branches, a thread's independent operations overlap.
static Expr *make_fast_on_gpu(void *arena, Expr *expr) {
    if (expr->kind == EXPR_SELECT && type_is_real(expr->type))
        return expr_call(arena, function_named("select"), expr->type, expr->operands);
    if (expr->op != OP_DIVIDE || expr->type != TYPE_F32) return make_fast(arena, expr);
    return EXPR_CALL_NAMED(arena, "quotient", TYPE_F32, expr->operands[0], expr->operands[1]);
}

void simplify_kernels(Program *program) {
    Rewrite *for_steps = program->options.backend == BACKEND_CUDA ? make_fast_on_gpu : make_fast;
    EACH (call, program->calls) {
        Kernel *kernel = (*call)->kernel;
        if (kernel->kind == KERNEL_NEURONS) sink_into_firing(program->arena, kernel);
        if (kernel->kind == KERNEL_DELIVER && kernel->storage == ROWS_DIAGONAL)
            split_diagonals(program, *call);
        if (kernel->kind != KERNEL_HOST && !kernel->is_exact) unroll_loops(program->arena, kernel);
        if (kernel->kind != KERNEL_HOST)
            block_rewrite(program->arena, kernel->body, kernel->is_exact ? make_exact : for_steps,
                          program->arena);
        remove_dead_code(*call);
    }
}
