// Finds the locals that differ between lanes, and the loops that lanes leave at different times.
// Everything else stays scalar in vector code.
#include "emit/printer.h"

// A statement that the one at hand lies within.
typedef struct Nest {
    const Symbol *label; // NULL for an `if`
    unsigned divergence; // how many constructs, up to and including this one, split the lanes
    const struct Nest *outer;
} Nest;

typedef struct {
    Printer *printer;
    unsigned *declared_at; // each local's divergence
    bool changed;
} Analysis;

bool is_varying(const Printer *printer, const Expr *expr) {
    if (!printer->mask) return false;
    if (expr->symbol)
        return expr->symbol->kind == SYMBOL_COORDINATE
                   ? printer->forms[expr->symbol->index] != LANES_SHARE
                   : printer->varying[expr->symbol->index];
    for (unsigned i = 0; i < MAX_OPERANDS && expr->operands[i]; i++)
        if (is_varying(printer, expr->operands[i])) return true;
    return false;
}

static void mark(Analysis *analysis, const Symbol *symbol) {
    bool *varying = &analysis->printer->varying[symbol->index];
    analysis->changed |= !*varying;
    *varying = true;
}

// If only some of a label's lanes get here, it and every label on the way out need masks.
static void analyse_leave(Analysis *analysis, const Symbol *label, const Nest *nest) {
    const Nest *target = nest;
    while (target->label != label)
        target = target->outer;
    if (nest->divergence == target->divergence) return;
    for (; nest != target->outer; nest = nest->outer)
        if (nest->label) mark(analysis, nest->label);
}

static void analyse(Analysis *analysis, Block block, const Nest *nest) {
    const Printer *printer = analysis->printer;
    EACH (item, block) {
        const Stmt *stmt = *item;
        const Symbol *symbol = stmt->symbol;
        const bool operand_varies =
            stmt->operands.count > 0 && is_varying(printer, stmt->operands.items[0]);
        if (stmt->kind == STMT_DECLARE) analysis->declared_at[symbol->index] = nest->divergence;

        if (stmt->kind == STMT_DECLARE || stmt->kind == STMT_ASSIGN) {
            if (operand_varies || nest->divergence > analysis->declared_at[symbol->index])
                mark(analysis, symbol);
        } else if (stmt->kind == STMT_DRAW) {
            mark(analysis, symbol);
        } else if (stmt->kind == STMT_LEAVE) {
            analyse_leave(analysis, symbol, nest);
        } else if (stmt->kind == STMT_IF || stmt->kind == STMT_LOOP || stmt->kind == STMT_REGION) {
            const bool splits = symbol ? printer->varying[symbol->index] : operand_varies;
            const Nest inner = {symbol, nest->divergence + splits, nest};
            analyse(analysis, stmt->body, &inner);
            analyse(analysis, stmt->otherwise, &inner);
        }
    }
}

void find_varying(Printer *printer) {
    Analysis analysis = {.printer = printer,
                         .declared_at = arena_allocate(
                             printer->arena, printer->kernel->symbol_count * sizeof(unsigned))};
    do {
        analysis.changed = false;
        analyse(&analysis, printer->kernel->body, &(Nest){0});
    } while (analysis.changed);
}
