// Building and walking typed code.
#include "ir/code.h"

Expr *expr_error(Arena *arena) {
    return NEW(arena, Expr, .kind = EXPR_SYMBOL, .type = TYPE_ERROR);
}

Expr *expr_constant(Arena *arena, Number number) {
    return expr_labelled(arena, number, NULL);
}

Expr *expr_integer(Arena *arena, Type type, int64_t value) {
    return expr_constant(arena, number_from_integer(type, value));
}

Expr *expr_real(Arena *arena, Type type, double value) {
    return expr_constant(arena, number_from_real(type, value));
}

Expr *expr_labelled(Arena *arena, Number number, const char *label) {
    return NEW(arena, Expr, .kind = EXPR_CONSTANT, .type = number.type, .constant = number,
               .label = label);
}

Expr *expr_symbol(Arena *arena, Symbol *symbol) {
    return NEW(arena, Expr, .kind = EXPR_SYMBOL, .type = symbol->type, .symbol = symbol);
}

Expr *expr_convert(Arena *arena, Expr *operand, Type type) {
    if (operand->type == type || operand->type == TYPE_ERROR) return operand;
    Number converted;
    if (operand->kind == EXPR_CONSTANT && number_convert(operand->constant, type, &converted))
        return expr_labelled(arena, converted, operand->label);
    if (type == TYPE_BOOL)
        return expr_binary(arena, OP_NOT_EQUAL, operand, expr_integer(arena, operand->type, 0));
    // Truth values and narrow integers live in an int, so back ends convert only to and from that.
    if (type != TYPE_I32 && (type < TYPE_I32 || operand->type < TYPE_I32))
        operand = expr_convert(arena, operand, TYPE_I32);
    return NEW(arena, Expr, .kind = EXPR_CONVERT, .type = type, .operands = {operand});
}

Expr *expr_unary(Arena *arena, Operator op, Expr *operand) {
    if (operand->type == TYPE_ERROR) return operand;
    operand = expr_convert(arena, operand, op == OP_NOT ? TYPE_BOOL : type_promoted(operand->type));
    if (operand->kind == EXPR_CONSTANT)
        return expr_constant(arena, number_unary(op, operand->constant));
    if (op == OP_PLUS) return operand;
    if (op == OP_NOT && operand->kind == EXPR_UNARY) return operand->operands[0];
    return NEW(arena, Expr, .kind = EXPR_UNARY, .type = operand->type, .op = op,
               .operands = {operand});
}

static Type operand_type(Operator op, Type left, Type right) {
    if (op == OP_AND || op == OP_OR) return TYPE_BOOL;
    if (op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT) return type_promoted(left);
    return type_common(left, right);
}

Expr *expr_binary(Arena *arena, Operator op, Expr *left, Expr *right) {
    if (left->type == TYPE_ERROR || right->type == TYPE_ERROR) return expr_error(arena);
    const Type type = operand_type(op, left->type, right->type);
    left = expr_convert(arena, left, type);
    right = expr_convert(arena, right, type);
    Number folded;
    if (left->kind == EXPR_CONSTANT && right->kind == EXPR_CONSTANT &&
        number_binary(op, left->constant, right->constant, &folded))
        return expr_constant(arena, folded);
    if (type == TYPE_BOOL && left->kind == EXPR_CONSTANT)
        return number_is_true(left->constant) == (op == OP_AND) ? right : left;
    if (type == TYPE_BOOL && right->kind == EXPR_CONSTANT)
        return number_is_true(right->constant) == (op == OP_AND) ? left : right;
    return NEW(arena, Expr, .kind = EXPR_BINARY, .type = operator_compares(op) ? TYPE_BOOL : type,
               .op = op, .operands = {left, right});
}

Expr *expr_select(Arena *arena, Expr *condition, Expr *chosen, Expr *otherwise) {
    const Type type =
        chosen->type == otherwise->type ? chosen->type : type_common(chosen->type, otherwise->type);
    if (condition->type == TYPE_ERROR || type == TYPE_ERROR) return expr_error(arena);
    condition = expr_convert(arena, condition, TYPE_BOOL);
    chosen = expr_convert(arena, chosen, type);
    otherwise = expr_convert(arena, otherwise, type);
    if (condition->kind == EXPR_CONSTANT)
        return number_is_true(condition->constant) ? chosen : otherwise;
    return NEW(arena, Expr, .kind = EXPR_SELECT, .type = type,
               .operands = {condition, chosen, otherwise});
}

Expr *expr_call(Arena *arena, const Function *function, Type type, Expr *const *arguments) {
    Expr call = {.kind = EXPR_CALL, .type = type, .function = function};
    Number constants[MAX_OPERANDS], folded;
    bool all_constant = true;
    for (unsigned i = 0; i < MAX_OPERANDS && arguments[i]; i++) {
        if (arguments[i]->type == TYPE_ERROR) return arguments[i];
        call.operands[i] = arguments[i];
        constants[i] = arguments[i]->constant;
        all_constant &= arguments[i]->kind == EXPR_CONSTANT;
    }
    if (all_constant && function_fold(function, constants, type, &folded))
        return expr_constant(arena, folded);
    return arena_copy(arena, &call, sizeof call);
}

Expr *expr_load(Arena *arena, Expr *address, Expr *offset, Expr *index) {
    return NEW(arena, Expr, .kind = EXPR_LOAD, .type = address->type,
               .operands = {address, offset, index});
}

bool expr_is_constant(const Expr *expr, int64_t value) {
    return expr->kind == EXPR_CONSTANT && number_as_real(expr->constant) == (double)value;
}

bool expr_is_coordinate(const Expr *expr, Coordinate coordinate) {
    return expr->symbol && expr->symbol->kind == SYMBOL_COORDINATE &&
           expr->symbol->index == coordinate;
}

static Expr *rebuild(Arena *arena, const Expr *expr, Expr *const *operands) {
    switch (expr->kind) {
    case EXPR_UNARY: return expr_unary(arena, expr->op, operands[0]);
    case EXPR_BINARY: return expr_binary(arena, expr->op, operands[0], operands[1]);
    case EXPR_SELECT: return expr_select(arena, operands[0], operands[1], operands[2]);
    case EXPR_CONVERT: return expr_convert(arena, operands[0], expr->type);
    case EXPR_CALL: return expr_call(arena, expr->function, expr->type, operands);
    case EXPR_LOAD: return expr_load(arena, operands[0], operands[1], operands[2]);
    default: return arena_copy(arena, expr, sizeof *expr);
    }
}

Expr *expr_rewrite(Arena *arena, const Expr *expr, Rewrite *rewrite, void *context) {
    Expr *operands[MAX_OPERANDS] = {0};
    for (unsigned i = 0; i < MAX_OPERANDS && expr->operands[i]; i++)
        operands[i] = expr_rewrite(arena, expr->operands[i], rewrite, context);
    Expr *rebuilt = rebuild(arena, expr, operands);
    // Folding may have picked an operand, which has been through `rewrite` already.
    bool is_folded = rebuilt->kind != expr->kind;
    for (unsigned i = 0; i < MAX_OPERANDS; i++)
        is_folded |= rebuilt == operands[i];
    return is_folded ? rebuilt : rewrite(context, rebuilt);
}

void block_rewrite(Arena *arena, Block block, Rewrite *rewrite, void *context) {
    EACH (stmt, block) {
        EACH (operand, (*stmt)->operands)
            *operand = expr_rewrite(arena, *operand, rewrite, context);
        block_rewrite(arena, (*stmt)->body, rewrite, context);
        block_rewrite(arena, (*stmt)->otherwise, rewrite, context);
    }
}

Stmt *block_add(Arena *arena, Block *block, Stmt stmt) {
    Stmt *added = arena_copy(arena, &stmt, sizeof stmt);
    PUSH(arena, *block, added);
    return added;
}

Stmt *block_set(Arena *arena, Block *block, StmtKind kind, Symbol *symbol, Expr *value) {
    Stmt *stmt = block_add(arena, block, (Stmt){.kind = kind, .symbol = symbol});
    PUSH(arena, stmt->operands, expr_convert(arena, value, symbol->type));
    if (kind == STMT_ASSIGN) symbol->written = true;
    return stmt;
}

Stmt *block_if(Arena *arena, Block *block, Expr *condition, Block body, Block otherwise) {
    Stmt *stmt =
        block_add(arena, block, (Stmt){.kind = STMT_IF, .body = body, .otherwise = otherwise});
    PUSH(arena, stmt->operands, expr_convert(arena, condition, TYPE_BOOL));
    return stmt;
}

Stmt *block_effect(Arena *arena, Block *block, Effect effect, Expr *first, Expr *second) {
    Stmt *stmt = block_add(arena, block, (Stmt){.kind = STMT_EFFECT, .effect = effect});
    if (first) PUSH(arena, stmt->operands, first);
    if (second) PUSH(arena, stmt->operands, second);
    return stmt;
}

void block_fault_if(Arena *arena, Block *block, Expr *condition, Span span, const char *message,
                    Expr *first, Expr *second) {
    if (expr_is_constant(condition, false)) return;
    Block body = {0};
    Expr *zero = expr_integer(arena, TYPE_U32, 0);
    Stmt *fault = block_effect(arena, &body, EFFECT_FAULT, zero, first ? first : zero);
    PUSH(arena, fault->operands, second ? second : zero);
    fault->span = span;
    fault->text = message;
    block_if(arena, block, condition, body, (Block){0});
}

void block_extend(Arena *arena, Block *block, Block more) {
    EACH (stmt, more)
        PUSH(arena, *block, *stmt);
}

const Symbol *stmt_only_leaves(const Stmt *stmt) {
    const bool matches = stmt->kind == STMT_IF && stmt->otherwise.count == 0 &&
                         stmt->body.count == 1 && stmt->body.items[0]->kind == STMT_LEAVE;
    return matches ? stmt->body.items[0]->symbol : NULL;
}

void block_visit(Block block, VisitStmt *visit, void *context) {
    EACH (stmt, block) {
        visit(context, *stmt);
        block_visit((*stmt)->body, visit, context);
        block_visit((*stmt)->otherwise, visit, context);
    }
}

void expr_visit(const Expr *expr, VisitExpr *visit, void *context) {
    visit(context, expr);
    for (unsigned i = 0; i < MAX_OPERANDS && expr->operands[i]; i++)
        expr_visit(expr->operands[i], visit, context);
}

void block_visit_exprs(Block block, VisitExpr *visit, void *context) {
    EACH (stmt, block) {
        EACH (operand, (*stmt)->operands)
            expr_visit(*operand, visit, context);
        block_visit_exprs((*stmt)->body, visit, context);
        block_visit_exprs((*stmt)->otherwise, visit, context);
    }
}

typedef struct {
    StmtKind kind;
    Effect effect;
    const Symbol *symbol;
    size_t count;
} Tally;

static void tally_kind(void *context, Stmt *stmt) {
    Tally *tally = context;
    tally->count += stmt->kind == tally->kind;
}

static void tally_effect(void *context, Stmt *stmt) {
    Tally *tally = context;
    tally->count += stmt->kind == STMT_EFFECT && stmt->effect == tally->effect;
}

static void tally_read(void *context, const Expr *expr) {
    Tally *tally = context;
    tally->count += expr->symbol == tally->symbol;
}

size_t block_count(Block block, StmtKind kind) {
    Tally tally = {.kind = kind};
    block_visit(block, tally_kind, &tally);
    return tally.count;
}

size_t block_count_effects(Block block, Effect effect) {
    Tally tally = {.effect = effect};
    block_visit(block, tally_effect, &tally);
    return tally.count;
}

size_t block_count_reads(Block block, const Symbol *symbol) {
    Tally tally = {.symbol = symbol};
    block_visit_exprs(block, tally_read, &tally);
    return tally.count;
}

enum { DIVISION_COST = 6, DRAW_COST = 16, ASSUMED_TRIPS = 10, MAX_COST = 1 << 20 };

static void add_cost(void *context, const Expr *expr) {
    unsigned *cost = context;
    if (expr->kind == EXPR_CALL)
        *cost += expr->function->cost;
    else if (expr->op == OP_DIVIDE || expr->op == OP_REMAINDER)
        *cost += DIVISION_COST;
    else
        *cost += expr->operands[0] != NULL;
}

unsigned expr_cost(const Expr *expr) {
    unsigned cost = 0;
    expr_visit(expr, add_cost, &cost);
    return cost;
}

unsigned block_cost(Block block) {
    unsigned cost = 0;
    EACH (item, block) {
        const Stmt *stmt = *item;
        EACH (operand, stmt->operands)
            cost += expr_cost(*operand);
        cost += stmt->kind == STMT_DRAW ? DRAW_COST : 0;
        cost += block_cost(stmt->body) * (stmt->kind == STMT_LOOP ? ASSUMED_TRIPS : 1);
        cost += block_cost(stmt->otherwise);
        if (cost > MAX_COST) return MAX_COST;
    }
    return cost;
}
