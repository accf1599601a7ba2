// Lets like groups share code. Kernels that differ only in their constants become one, and the
// constants on which they disagree become arguments.
#include "ir/program.h"

#include <string.h>

// A kernel's structure as text, and its constants in the order met.
typedef struct {
    Arena *arena;
    Text key;
    LIST(Expr *) constants;
} Outline;

static void outline_expr(Outline *outline, Expr *expr) {
    text_append(&outline->key, "(%d %d %d", expr->kind, expr->type, expr->op);
    if (expr->function) text_append(&outline->key, " %s", expr->function->name);
    if (expr->symbol) text_append(&outline->key, " %u%s", expr->symbol->index, expr->symbol->name);
    if (expr->kind == EXPR_CONSTANT) PUSH(outline->arena, outline->constants, expr);
    for (unsigned i = 0; i < MAX_OPERANDS && expr->operands[i]; i++)
        outline_expr(outline, expr->operands[i]);
    text_append(&outline->key, ")");
}

static void outline_block(Outline *outline, Block block) {
    EACH (item, block) {
        const Stmt *stmt = *item;
        text_append(&outline->key, "{%d %d %d %d %u %u", stmt->kind, stmt->effect, stmt->sample,
                    stmt->fold, stmt->index, stmt->symbol ? stmt->symbol->index : 0);
        if (stmt->text && stmt->effect != EFFECT_FAULT)
            text_append(&outline->key, "%s", c_string_literal(outline->arena, stmt->text));
        EACH (operand, stmt->operands)
            outline_expr(outline, *operand);
        outline_block(outline, stmt->body);
        text_append(&outline->key, "|");
        outline_block(outline, stmt->otherwise);
        text_append(&outline->key, "}");
    }
}

static Expr *unchanged(void *context, Expr *expr) {
    (void)context;
    return expr;
}

static Outline outline_kernel(Arena *arena, const Kernel *kernel) {
    Outline outline = {.arena = arena, .key = {.arena = arena}};
    text_append(&outline.key, "%s %d %d %d %d %d", kernel->name, kernel->kind, kernel->unit,
                kernel->storage, kernel->by_column, kernel->is_pass);
    // Diagonals are found by division, which is quick only by a constant.
    if (kernel->storage == ROWS_DIAGONAL) text_append(&outline.key, " %p", (const void *)kernel);
    for (Decision decision = 0; decision < DECISION_COUNT; decision++)
        if (kernel->strategies[decision])
            text_append(&outline.key, " %d", kernel->strategies[decision]->id);
    EACH (argument, kernel->arguments)
        text_append(&outline.key, " %u", (*argument)->index);
    EACH (reduction, kernel->reductions)
        text_append(&outline.key, " [%d %d %d]", reduction->fold, reduction->over_batch,
                    reduction->over_elements);
    outline_block(&outline, kernel->body);
    return outline;
}

// A kernel, and the outlines of all the calls that will share it.
typedef struct {
    Kernel *kernel;
    LIST(Outline) outlines;
    Map symbols; // by name and values, so that a constant that recurs is passed once
} Family;

static Symbol *symbol_for_constant(Arena *arena, Family *family, size_t position) {
    Kernel *kernel = family->kernel;
    const Expr *first = family->outlines.items[0].constants.items[position];
    const char *name = first->label ? first->label : "constant";
    Text key = {.arena = arena};
    text_append(&key, "%s %d", name, first->type);
    bool differs = false;
    EACH (outline, family->outlines) {
        const Number value = outline->constants.items[position]->constant;
        text_append(&key, " %llx", (unsigned long long)value.integer);
        differs |= !number_same(value, first->constant);
    }
    if (!differs && (!first->label || strcmp(name, "site") == 0)) return NULL;

    Symbol *symbol = map_get(&family->symbols, text_string(&key));
    if (symbol) return symbol;
    symbol = kernel_symbol(arena, kernel, differs ? SYMBOL_ARGUMENT : SYMBOL_CONSTANT, name,
                           first->type);
    map_put(arena, &family->symbols, text_string(&key), symbol);
    if (!differs) {
        PUSH(arena, kernel->constants, (NamedConstant){symbol, first->constant});
        return symbol;
    }
    PUSH(arena, kernel->arguments, symbol);
    for (size_t i = 0; i < kernel->calls.count; i++)
        PUSH(arena, kernel->calls.items[i]->bindings,
             (Binding){.kind = BIND_CONSTANT,
                       .value = family->outlines.items[i].constants.items[position]->constant});
    return symbol;
}

static void name_constants(Arena *arena, Family *family) {
    const Outline *own = &family->outlines.items[0];
    for (size_t position = 0; position < own->constants.count; position++) {
        Symbol *symbol = symbol_for_constant(arena, family, position);
        if (symbol) *own->constants.items[position] = *expr_symbol(arena, symbol);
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
    EACH (item, program->calls) {
        Call *call = *item;
        // A fresh copy shares no nodes, so each constant can be replaced on its own.
        block_rewrite(arena, call->kernel->body, unchanged, NULL);
        const Outline outline = outline_kernel(arena, call->kernel);
        Family *family = map_get(&by_key, text_string(&outline.key));
        if (!family) {
            family = NEW(arena, Family, .kernel = call->kernel);
            map_put(arena, &by_key, text_string(&outline.key), family);
            PUSH(arena, families, family);
            add_to_unit(program, call->kernel, &names);
        }
        call->kernel = family->kernel;
        PUSH(arena, family->kernel->calls, call);
        PUSH(arena, family->outlines, outline);
    }
    EACH (family, families)
        name_constants(arena, *family);
}
