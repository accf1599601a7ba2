// Few neurons fire in a step. A variable that changes only when one does, such as its time of
// firing, is stored only then, and loaded only then if nothing else reads it.
#include "ir/program.h"

typedef struct {
    const Symbol *local;
    size_t count;
} Assignments;

static void count_assignment(void *context, Stmt *stmt) {
    Assignments *assignments = context;
    assignments->count += stmt->kind == STMT_ASSIGN && stmt->symbol == assignments->local;
}

static size_t assignments_to(Block block, const Symbol *local) {
    Assignments assignments = {local, 0};
    block_visit(block, count_assignment, &assignments);
    return assignments.count;
}

static bool is_same_place(const Expr *one, const Expr *other) {
    return one->kind == EXPR_LOAD && one->operands[0]->symbol == other->operands[0]->symbol;
}

// The load of the local that a statement stores back, if it is such a store.
static Stmt *load_for(Block code, const Stmt *store) {
    if (store->kind != STMT_STORE || !store->operands.items[1]->symbol) return NULL;
    EACH (stmt, code)
        if ((*stmt)->kind == STMT_DECLARE && (*stmt)->symbol == store->operands.items[1]->symbol)
            return is_same_place((*stmt)->operands.items[0], store->operands.items[0]) ? *stmt
                                                                                       : NULL;
    return NULL;
}

static void take_out(Block *block, const Stmt *stmt) {
    size_t kept = 0;
    EACH (item, *block)
        if (*item != stmt) block->items[kept++] = *item;
    block->count = kept;
}

static void sink_into(Arena *arena, Block *code, Stmt *firing) {
    Block before = {0};
    block_extend(arena, &before, *code);
    EACH (store, before) {
        Stmt *load = load_for(*code, *store);
        if (!load) continue;
        const Symbol *local = load->symbol;
        const size_t changes = assignments_to(firing->body, local);
        if (changes == 0 || changes != assignments_to(*code, local)) continue;
        take_out(code, *store);
        Block body = {0};
        if (block_count_reads(*code, local) == block_count_reads(firing->body, local)) {
            take_out(code, load);
            PUSH(arena, body, load);
        }
        block_extend(arena, &body, firing->body);
        PUSH(arena, body, *store);
        firing->body = body;
    }
}

void sink_into_firing(Arena *arena, Kernel *kernel) {
    Block firings = {0};
    EACH (stmt, kernel->body)
        if ((*stmt)->kind == STMT_IF && block_count_effects((*stmt)->body, EFFECT_SPIKE) > 0)
            PUSH(arena, firings, *stmt);
    EACH (firing, firings)
        sink_into(arena, &kernel->body, *firing);
}
