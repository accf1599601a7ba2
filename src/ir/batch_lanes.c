// Puts the batch on a CPU's lanes. Instances lie one after another in memory, so code that asks
// neither which element nor which instance it is for can take them all as one long list.
#include "ir/program.h"

// Whether a load is of the element at hand, in a variable that has all the axes of the pass.
static bool is_own_place(const Call *call, const Expr *expr) {
    if (expr->kind != EXPR_LOAD) return false;
    const Expr *offset = expr->operands[1], *index = expr->operands[2];
    if (call->shape.axes & AXES_ELEMENT) {
        if (offset->op != OP_MULTIPLY || !expr_is_coordinate(index, COORDINATE_ELEMENT) ||
            !expr_is_constant(offset->operands[1], (int64_t)shape_elements(call->shape)))
            return false;
        offset = offset->operands[0];
    } else if (!expr_is_constant(index, 0)) {
        return false;
    }
    return offset->kind == EXPR_CONVERT &&
           expr_is_coordinate(offset->operands[0], COORDINATE_BATCH);
}

typedef struct {
    Arena *arena;
    const Call *call;
    size_t own_places, stores;
} Places;

static void count_place(void *context, const Expr *expr) {
    Places *places = context;
    places->own_places += is_own_place(places->call, expr);
}

static void count_store(void *context, Stmt *stmt) {
    Places *places = context;
    places->stores +=
        stmt->kind == STMT_STORE && is_own_place(places->call, stmt->operands.items[0]);
}

static size_t reads_of(const Kernel *kernel, Coordinate coordinate) {
    return kernel->coordinates[coordinate] ? kernel->coordinates[coordinate]->reads : 0;
}

const char *obstacle_to_batch_lanes(const Program *program, const Call *call) {
    const Kernel *kernel = call->kernel;
    const bool has_elements = call->shape.axes & AXES_ELEMENT;
    if (kernel->kind != KERNEL_UPDATE || kernel->is_serial || kernel->is_scalar ||
        shape_batches(&program->network, call->shape) == 1 || shape_elements(call->shape) == 0)
        return IRRELEVANT;
    if (splits_by_neuron(program)) return IRRELEVANT;
    EACH (reduction, kernel->reductions)
        if (!reduction->over_batch || reduction->over_elements != has_elements) return IRRELEVANT;
    Places places = {.call = call};
    block_visit_exprs(kernel->body, count_place, &places);
    block_visit(kernel->body, count_store, &places);
    const bool ignores_axes =
        reads_of(kernel, COORDINATE_BATCH) == places.own_places &&
        reads_of(kernel, COORDINATE_ELEMENT) == (has_elements ? places.own_places : 0) &&
        block_count(kernel->body, STMT_STORE) == places.stores;
    return ignores_axes ? NULL
                        : "it draws, reads `id` or `batch`, or has a variable with fewer axes";
}

static Expr *flatten_place(void *context, Expr *expr) {
    const Places *places = context;
    if (!is_own_place(places->call, expr)) return expr;
    Arena *arena = places->arena;
    Symbol *element = kernel_coordinate(arena, places->call->kernel, COORDINATE_ELEMENT);
    return expr_load(arena, expr->operands[0], expr_integer(arena, TYPE_U64, 0),
                     expr_symbol(arena, element));
}

void put_batch_on_lanes(Program *program, Call *call) {
    Kernel *kernel = call->kernel;
    Symbol *batch = kernel_coordinate(program->arena, kernel, COORDINATE_BATCH);
    kernel_coordinate(program->arena, kernel, COORDINATE_ELEMENT)->reads = batch->reads;
    batch->reads = 0;
    block_rewrite(program->arena, kernel->body, flatten_place,
                  &(Places){program->arena, .call = call});
    EACH (reduction, kernel->reductions)
        reduction->over_elements = true;
}
