// Lets like groups share code. Kernels that differ only in their constants become one, and the
// constants on which they disagree become arguments.
#include "ir/program.h"

#include <string.h>

// A kernel's structure as a string, and its constants in the order met.
typedef struct {
    Arena *arena;
    Text key;
    Exprs constants;
} Outline;

// Six bits to a byte, the last one marked. Formatting them would take longer than lowering did.
static void outline_number(Outline *outline, uint64_t number) {
    for (; number >= 64; number /= 64)
        text_put(&outline->key, (char)(0x80 | number % 64));
    text_put(&outline->key, (char)(0x40 | number));
}

static void outline_numbers(Outline *outline, const uint64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        outline_number(outline, numbers[i]);
}

#define OUTLINE(outline, ...)                                                                      \
    outline_numbers(outline, (uint64_t[]){__VA_ARGS__}, COUNT_OF(((uint64_t[]){__VA_ARGS__})))

static void outline_string(Outline *outline, const char *string) {
    outline_number(outline, strlen(string));
    for (; *string; string++)
        text_put(&outline->key, *string);
}

static void outline_expr(Outline *outline, Expr *expr) {
    unsigned operands = 0;
    while (operands < MAX_OPERANDS && expr->operands[operands])
        operands++;
    OUTLINE(outline, expr->kind, expr->type, expr->op, operands, expr->function != NULL,
            expr->symbol != NULL);
    if (expr->function) outline_string(outline, expr->function->name);
    if (expr->symbol) {
        outline_number(outline, expr->symbol->index);
        outline_string(outline, expr->symbol->name);
    }
    if (expr->kind == EXPR_CONSTANT) PUSH(outline->arena, outline->constants, expr);
    for (unsigned i = 0; i < operands; i++)
        outline_expr(outline, expr->operands[i]);
}

static void outline_block(Outline *outline, Block block) {
    outline_number(outline, block.count);
    EACH (item, block) {
        const Stmt *stmt = *item;
        OUTLINE(outline, stmt->kind, stmt->effect, stmt->sample, stmt->fold, stmt->index,
                stmt->symbol ? stmt->symbol->index : 0, stmt->operands.count);
        outline_string(outline, stmt->text && stmt->effect != EFFECT_FAULT ? stmt->text : "");
        EACH (operand, stmt->operands)
            outline_expr(outline, *operand);
        outline_block(outline, stmt->body);
        outline_block(outline, stmt->otherwise);
    }
}

static Expr *unchanged(void *context, Expr *expr) {
    (void)context;
    return expr;
}

// The key takes the place of the last kernel's.
static void outline_kernel(Outline *outline, const Kernel *kernel) {
    outline->key.length = 0;
    outline->constants = (Exprs){0};
    outline_string(outline, kernel->name);
    OUTLINE(outline, kernel->kind, kernel->unit, kernel->storage, kernel->by_column,
            kernel->is_pass, kernel->arguments.count, kernel->reductions.count);
    // Diagonals are found by division, which is quick only by a constant.
    if (kernel->storage == ROWS_DIAGONAL) outline_number(outline, (uintptr_t)kernel);
    for (Decision decision = 0; decision < DECISION_COUNT; decision++)
        outline_number(outline,
                       kernel->strategies[decision] ? kernel->strategies[decision]->id + 1 : 0);
    EACH (argument, kernel->arguments)
        outline_number(outline, (*argument)->index);
    EACH (reduction, kernel->reductions)
        OUTLINE(outline, reduction->fold, reduction->over_batch, reduction->over_elements);
    outline_block(outline, kernel->body);
}

// A kernel, and the constants of each call that will share it.
typedef struct {
    Kernel *kernel;
    LIST(Exprs) constants;
    Map symbols; // by name and values, so that a constant that recurs is passed once
} Family;

static Symbol *symbol_for_constant(Arena *arena, Family *family, size_t position) {
    Kernel *kernel = family->kernel;
    const Expr *first = family->constants.items[0].items[position];
    const char *name = first->label ? first->label : "constant";
    Outline values = {.key.arena = arena};
    outline_string(&values, name);
    outline_number(&values, first->type);
    bool differs = false;
    EACH (constants, family->constants) {
        const Number value = constants->items[position]->constant;
        outline_number(&values, (uint64_t)value.integer);
        differs |= !number_same(value, first->constant);
    }
    if (!differs && (!first->label || strcmp(name, "site") == 0)) return NULL;

    Symbol *symbol = map_get(&family->symbols, text_string(&values.key));
    if (symbol) return symbol;
    symbol = kernel_symbol(arena, kernel, differs ? SYMBOL_ARGUMENT : SYMBOL_CONSTANT, name,
                           first->type);
    map_put(arena, &family->symbols, text_string(&values.key), symbol);
    if (!differs) {
        PUSH(arena, kernel->constants, (NamedConstant){symbol, first->constant});
        return symbol;
    }
    PUSH(arena, kernel->arguments, symbol);
    for (size_t i = 0; i < kernel->calls.count; i++)
        PUSH(arena, kernel->calls.items[i]->bindings,
             (Binding){.kind = BIND_CONSTANT,
                       .value = family->constants.items[i].items[position]->constant});
    return symbol;
}

static void name_constants(Arena *arena, Family *family) {
    const Exprs own = family->constants.items[0];
    for (size_t position = 0; position < own.count; position++) {
        Symbol *symbol = symbol_for_constant(arena, family, position);
        if (symbol) *own.items[position] = *expr_symbol(arena, symbol);
    }
}

static void add_to_unit(Program *program, Kernel *kernel, Map *names) {
    // Names that begin with the model's are for what it exports.
    const char *reserved = arena_format(program->arena, "%s_", program->network.name);
    if (strncmp(kernel->name, reserved, strlen(reserved)) == 0)
        kernel->name = arena_format(program->arena, "kernel_%s", kernel->name);
    const char *stem = kernel->name;
    for (unsigned suffix = 2; map_get(names, kernel->name); suffix++)
        kernel->name = arena_format(program->arena, "%s_%u", stem, suffix);
    map_put(program->arena, names, kernel->name, kernel);
    kernel->index = (unsigned)program->kernels[kernel->unit].count;
    PUSH(program->arena, program->kernels[kernel->unit], kernel);
}

void merge_kernels(Program *program) {
    Arena *arena = program->arena;
    Map by_key = {0}, names = {0};
    LIST(Family *) families = {0};
    Outline outline = {.arena = arena, .key.arena = arena};
    EACH (item, program->calls) {
        Call *call = *item;
        // A fresh copy shares no nodes, so each constant can be replaced on its own.
        block_rewrite(arena, call->kernel->body, unchanged, NULL);
        outline_kernel(&outline, call->kernel);
        Family *family = map_get(&by_key, text_string(&outline.key));
        if (!family) {
            family = NEW(arena, Family, .kernel = call->kernel);
            map_put(arena, &by_key, arena_substring(arena, outline.key.bytes, outline.key.length),
                    family);
            PUSH(arena, families, family);
            add_to_unit(program, call->kernel, &names);
        }
        call->kernel = family->kernel;
        PUSH(arena, family->kernel->calls, call);
        PUSH(arena, family->constants, outline.constants);
    }
    EACH (family, families)
        name_constants(arena, *family);
}
