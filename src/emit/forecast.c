// A copy of the run block that only counts its steps, for the progress bar. It leaves out all that
// depends on a group's variables, which are unknown until the simulation has run.
#include "emit/sites.h"

// Of all loops together. A block with more is not forecast, since it may never end.
enum { MOST_TURNS = 1 << 27 };

typedef struct {
    Printer printer; // first, so that its callback can find the rest
    double dt;
    bool *is_unknown; // by symbol; for a label, whether it is unknown when it is left
    bool has_changed, has_unknown_steps, reads_unknown;
    Symbol *turns;
} Forecast;

static void note_read(void *context, const Expr *expr) {
    Forecast *forecast = context;
    if (expr->symbol && expr->symbol->kind == SYMBOL_LOCAL)
        forecast->reads_unknown |= forecast->is_unknown[expr->symbol->index];
}

static bool is_unknown(Forecast *forecast, const Stmt *stmt) {
    forecast->reads_unknown = stmt->kind == STMT_EFFECT && stmt->effect == EFFECT_GET;
    EACH (operand, stmt->operands)
        expr_visit(*operand, note_read, forecast);
    return forecast->reads_unknown || (stmt->symbol && forecast->is_unknown[stmt->symbol->index]);
}

static void mark(Forecast *forecast, const Symbol *symbol) {
    forecast->has_changed |= !forecast->is_unknown[symbol->index];
    forecast->is_unknown[symbol->index] = true;
}

static bool moves_clock(const Stmt *stmt) {
    return stmt->kind == STMT_EFFECT &&
           (stmt->effect == EFFECT_STEP || stmt->effect == EFFECT_SET_TIME);
}

static void spread(Forecast *forecast, Block block, bool is_uncertain) {
    EACH (item, block) {
        const Stmt *stmt = *item;
        const bool depends = is_uncertain || is_unknown(forecast, stmt);
        if (depends && stmt->symbol) mark(forecast, stmt->symbol);
        if (depends && stmt->kind == STMT_DRAW && stmt->sample != SAMPLE_SITE_WORD)
            mark(forecast, stmt->operands.items[0]->symbol);
        forecast->has_unknown_steps |= depends && moves_clock(stmt);
        spread(forecast, stmt->body, depends);
        spread(forecast, stmt->otherwise, depends);
    }
}

static void count_turn(Forecast *forecast, Block *body) {
    Arena *arena = forecast->printer.arena;
    Expr *turns = expr_symbol(arena, forecast->turns);
    block_set(arena, body, STMT_ASSIGN, forecast->turns,
              expr_binary(arena, OP_ADD, turns, expr_integer(arena, TYPE_U32, 1)));
    block_fault_if(arena, body,
                   expr_binary(arena, OP_GREATER, turns, expr_integer(arena, TYPE_U32, MOST_TURNS)),
                   (Span){0}, NULL, NULL, NULL);
}

static Block known_part(Forecast *forecast, Block block) {
    Arena *arena = forecast->printer.arena;
    Block part = {0};
    EACH (stmt, block) {
        if (is_unknown(forecast, *stmt)) continue;
        Stmt *copy = block_add(arena, &part, **stmt);
        copy->body = known_part(forecast, copy->body);
        copy->otherwise = known_part(forecast, copy->otherwise);
        if (copy->kind == STMT_LOOP) count_turn(forecast, &copy->body);
    }
    return part;
}

static void print_effect(Printer *printer, const Stmt *stmt) {
    Text *out = printer->out;
    const char *dt =
        c_literal(printer->arena, number_from_real(TYPE_F64, ((const Forecast *)printer)->dt));
    const char *first = moves_clock(stmt) ? print_expr(printer, stmt->operands.items[0]) : NULL;
    switch (stmt->effect) {
    case EFFECT_FAULT: text_line(out, "return GENNC_OK;"); break;
    case EFFECT_STEP: text_line(out, "steps += %s, clock += %s;", first, first); break;
    case EFFECT_SET_TIME: text_line(out, "clock = round((%s) / %s);", first, dt); break;
    case EFFECT_GET_TIME:
        text_line(out, "const %s %s = clock * %s;", type_name(stmt->symbol->type),
                  symbol_name(printer, stmt->symbol), dt);
        break;
    default: break;
    }
}

bool print_forecast(Text *out, const Kernel *kernel, double dt) {
    Arena *arena = out->arena;
    Kernel *copy = arena_copy(arena, kernel, sizeof *kernel);
    Symbol *turns = kernel_symbol(arena, copy, SYMBOL_LOCAL, "turns", TYPE_U32);
    turns->written = true;
    Forecast forecast = {printer_create(out, copy, print_effect), dt,
                         arena_allocate(arena, copy->symbol_count * sizeof(bool)), .turns = turns};
    do {
        forecast.has_changed = false;
        spread(&forecast, kernel->body, false);
    } while (forecast.has_changed);
    if (forecast.has_unknown_steps || block_count_effects(kernel->body, EFFECT_STEP) == 0)
        return false;

    Block body = {0};
    block_set(arena, &body, STMT_DECLARE, turns, expr_integer(arena, TYPE_U32, 0));
    block_extend(arena, &body, known_part(&forecast, kernel->body));
    text_blank_line(out);
    text_line(out, "#pragma GCC diagnostic push");
    text_line(out, "#pragma GCC diagnostic ignored \"-Wunused-variable\"");
    text_line(out, "#pragma GCC diagnostic ignored \"-Wunused-but-set-variable\"");
    text_line(out, "static gennc_status forecast(gennc_host *host) {");
    text_line(out, "uint64_t steps = 0;");
    text_line(out, "double clock = 0;");
    begin_host_code(&forecast.printer);
    print_block(&forecast.printer, body);
    text_line(out, "*host->forecast = steps;");
    text_line(out, "return GENNC_OK;");
    text_line(out, "}");
    text_line(out, "#pragma GCC diagnostic pop");
    return true;
}
