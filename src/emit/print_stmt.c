// Prints statements. Where lanes part ways, control flow becomes masks; code that may fault, loop
// or cost much runs only while its mask has a lane in it.
#include "emit/printer.h"

// Cheaper code than this runs on an empty mask rather than risk a mispredicted branch.
enum { COST_WORTH_SKIPPING = 24 };

static const char *declared_type(Printer *printer, const Symbol *symbol) {
    const char *type = printer->varying[symbol->index] ? vector_type(printer->arena, symbol->type)
                                                       : type_name(symbol->type);
    return symbol->written ? type : arena_format(printer->arena, "const %s", type);
}

static void declare(Printer *printer, const Symbol *symbol, const char *value) {
    printer->declared_under[symbol->index] = printer->mask;
    text_line(printer->out, "%s %s = %s;", declared_type(printer, symbol),
              symbol_name(printer, symbol), value);
}

static const char *value_for(Printer *printer, const Symbol *symbol, const Expr *value) {
    return printer->varying[symbol->index] ? print_lanes(printer, value)
                                           : print_expr(printer, value);
}

static void print_assignment(Printer *printer, const Symbol *symbol, const Expr *expr) {
    const char *name = symbol_name(printer, symbol), *value = value_for(printer, symbol, expr);
    if (printer->declared_under[symbol->index] == printer->mask)
        text_line(printer->out, "%s = %s;", name, value);
    else
        text_line(printer->out, "%s = %s_select(%s, %s, %s);", name,
                  vector_type(printer->arena, symbol->type), printer->mask->name, value, name);
}

static void print_store(Printer *printer, const Expr *place, const Expr *value) {
    const Expr *index = place->operands[2];
    if (!is_varying(printer, index)) {
        text_line(printer->out, "%s = %s;", print_expr(printer, place), print_expr(printer, value));
        return;
    }
    if (value->type == TYPE_BOOL) value = expr_convert(printer->arena, (Expr *)value, TYPE_I32);
    if (!is_consecutive(printer, index)) {
        text_line(printer->out, "GENNC_SCATTER(%s, %s, %s, %s);", print_base(printer, place),
                  symbol_name(printer, index->symbol), print_lanes(printer, value),
                  printer->mask->name);
        return;
    }
    text_line(printer->out, "store_%s(%s + %s, %s, %s);", type_tag(place->type),
              print_base(printer, place), index->symbol->name, print_lanes(printer, value),
              printer->mask->name);
}

static void print_open_stream(Printer *printer, const Stmt *stmt) {
    const char *type = printer->mask ? "vstream" : "gennc_stream";
    Strings arguments = {0};
    EACH (operand, stmt->operands) {
        const bool is_counter = arguments.count >= 3;
        PUSH(printer->arena, arguments,
             printer->mask && is_counter ? print_lanes(printer, *operand)
                                         : print_expr(printer, *operand));
    }
    text_line(printer->out, "%s %s = %s_open(%s);", type, symbol_name(printer, stmt->symbol), type,
              join_strings(printer->arena, arguments, ", "));
}

static const char *print_sample(Printer *printer, const Stmt *stmt) {
    static const char *const samplers[] = {"next", "gamma", "binomial", "poisson"};
    Arena *arena = printer->arena;
    Strings arguments = {0};
    EACH (operand, stmt->operands)
        PUSH(arena, arguments,
             printer->mask && arguments.count > 0 && stmt->sample != SAMPLE_SITE_WORD
                 ? print_lanes(printer, *operand)
                 : print_expr(printer, *operand));
    const char *list = join_strings(arena, arguments, ", ");
    // The C back end has declared a tile, to draw these words for 64 elements at once.
    if (stmt->sample == SAMPLE_SITE_WORD && printer->mask)
        return arena_format(arena, "site_words(&%stile, %s, %u, element)",
                            symbol_name(printer, stmt->symbol), list, stmt->index);
    if (stmt->sample == SAMPLE_SITE_WORD)
        return arena_format(arena, "gennc_site_word(%s, %s, %s, %u, %s)", arguments.items[0],
                            arguments.items[1], arguments.items[2], stmt->index,
                            arguments.count > 3 ? arguments.items[3] : "element");
    if (printer->mask)
        return arena_format(arena, "vstream_%s(&%s, %s)", samplers[stmt->sample], list,
                            printer->mask->name);
    return arena_format(arena, "gennc_%s%s(&%s)", stmt->sample == SAMPLE_WORD ? "stream_" : "",
                        samplers[stmt->sample], list);
}

static void print_draw(Printer *printer, const Stmt *stmt) {
    if (stmt->symbol->reads > 0)
        declare(printer, stmt->symbol, print_sample(printer, stmt));
    else
        text_line(printer->out, "(void)%s;", print_sample(printer, stmt));
}

static const char *push_mask(Printer *printer, const char *name, const Symbol *label) {
    printer->mask = NEW(printer->arena, Mask, .name = name, .label = label, .outer = printer->mask);
    return name;
}

static bool leaves_by_mask(const Printer *printer, const Symbol *label) {
    return printer->varying[label->index] && printer->mask->label != label;
}

// Takes `lanes` out of every mask from `mask` out to the label's own.
static void retire(Printer *printer, const Mask *mask, const Symbol *label, const char *lanes) {
    const Mask *own = mask;
    while (own->label != label)
        own = own->outer;
    for (; mask != own->outer; mask = mask->outer)
        text_line(printer->out, "%s &= vmask_not(%s);", mask->name, lanes);
}

static void print_leave(Printer *printer, const Symbol *label) {
    if (leaves_by_mask(printer, label)) {
        retire(printer, printer->mask->outer, label, printer->mask->name);
        text_line(printer->out, "%s = vmask_splat(false);", printer->mask->name);
    } else if (label == printer->innermost_loop) {
        text_line(printer->out, "break;");
    } else {
        const char *name = symbol_name(printer, label);
        map_put(printer->arena, &printer->jumped_to, name, printer);
        text_line(printer->out, "goto %s;", name);
    }
}

static bool is_worth_skipping(const Printer *printer, Block block) {
    if (block_count_effects(block, EFFECT_SPIKE) &&
        (!printer->expects_spikes || block_count(block, STMT_STORE)))
        return true;
    unsigned cost = 0;
    EACH (stmt, block) {
        const Block one = {stmt, 1, 0};
        cost += block_cost(one);
        if (cost > COST_WORTH_SKIPPING || block_count(one, STMT_LOOP) ||
            block_count(one, STMT_DRAW) || block_count_effects(one, EFFECT_FAULT))
            return true;
    }
    return false;
}

static void print_under(Printer *printer, const char *mask, Block block) {
    if (block.count == 0) return;
    push_mask(printer, mask, NULL);
    // A run of diagonals is loaded whole, and may lie in another thread's memory.
    const bool is_guarded = is_worth_skipping(printer, block) || printer->kernel->run_length > 0;
    if (is_guarded) text_line(printer->out, "if (vmask_any(%s)) {", mask);
    print_block(printer, block);
    if (is_guarded) text_line(printer->out, "}");
    printer->mask = printer->mask->outer;
}

static void print_divergent_if(Printer *printer, const Stmt *stmt) {
    const char *current = printer->mask->name;
    const Symbol *left = stmt_only_leaves(stmt);
    const char *chosen = fresh_name(printer, left ? "leaving" : "then"), *others = NULL;
    const Expr *condition = stmt->operands.items[0];
    text_line(printer->out,
              condition->op == OP_OR ? "vmask %s = %s & (%s);" : "vmask %s = %s & %s;", chosen,
              current, print_expr(printer, condition));
    if (left) {
        retire(printer, printer->mask, left, chosen);
        return;
    }
    if (stmt->otherwise.count > 0)
        text_line(printer->out, "vmask %s = %s ^ %s;", others = fresh_name(printer, "else"),
                  current, chosen);
    print_under(printer, chosen, stmt->body);
    print_under(printer, others, stmt->otherwise);
}

static void print_if(Printer *printer, const Stmt *stmt) {
    const Expr *condition = stmt->operands.items[0];
    if (is_varying(printer, condition)) {
        print_divergent_if(printer, stmt);
        return;
    }
    text_line(printer->out, "if (%s) {", print_expr(printer, condition));
    print_block(printer, stmt->body);
    if (stmt->otherwise.count > 0) text_line(printer->out, "} else {");
    print_block(printer, stmt->otherwise);
    text_line(printer->out, "}");
}

static void print_labelled(Printer *printer, const Stmt *stmt) {
    const Symbol *label = stmt->symbol, *outer_loop = printer->innermost_loop;
    const bool is_loop = stmt->kind == STMT_LOOP, has_mask = printer->varying[label->index];
    if (has_mask) {
        const char *outer = printer->mask->name;
        text_line(printer->out, "vmask %s = %s;",
                  push_mask(printer, fresh_name(printer, is_loop ? "looping" : "inside"), label),
                  outer);
    }
    Block body = stmt->body;
    Expr *exit = is_loop && body.count > 0 && stmt_only_leaves(body.items[0]) == label
                     ? body.items[0]->operands.items[0]
                     : NULL;
    if (exit && !is_varying(printer, exit)) {
        text_line(printer->out, "while (%s) {",
                  print_expr(printer, expr_unary(printer->arena, OP_NOT, exit)));
        body = (Block){body.items + 1, body.count - 1, 0};
    } else {
        text_line(printer->out, is_loop ? "for (;;) {" : "{");
    }
    if (is_loop) printer->innermost_loop = label;
    print_block(printer, body);
    text_line(printer->out, "}");
    const char *name = symbol_name(printer, label);
    if (map_get(&printer->jumped_to, name)) text_line(printer->out, "%s:;", name);
    printer->innermost_loop = outer_loop;
    if (has_mask) printer->mask = printer->mask->outer;
}

static void print_stmt(Printer *printer, const Stmt *stmt) {
    Expr *const *operands = stmt->operands.items;
    switch (stmt->kind) {
    case STMT_DECLARE:
        declare(printer, stmt->symbol, value_for(printer, stmt->symbol, operands[0]));
        break;
    case STMT_ASSIGN: print_assignment(printer, stmt->symbol, operands[0]); break;
    case STMT_IF: print_if(printer, stmt); break;
    case STMT_LOOP:
    case STMT_REGION: print_labelled(printer, stmt); break;
    case STMT_LEAVE: print_leave(printer, stmt->symbol); break;
    case STMT_STORE: print_store(printer, operands[0], operands[1]); break;
    case STMT_DRAW: print_draw(printer, stmt); break;
    case STMT_EFFECT:
        if (stmt->effect == EFFECT_OPEN_STREAM)
            print_open_stream(printer, stmt);
        else
            printer->print_effect(printer, stmt);
        break;
    }
}

typedef struct {
    const Mask *mask;
    bool found;
} Departures;

static void find_departure(void *context, Stmt *stmt) {
    Departures *departures = context;
    for (const Mask *mask = departures->mask; mask && stmt->kind == STMT_LEAVE; mask = mask->outer)
        departures->found |= mask->label == stmt->symbol;
}

// Whether lanes may drop out of the present mask during the statement.
static bool may_lose_lanes(const Printer *printer, Stmt *stmt) {
    Departures departures = {printer->mask, false};
    block_visit(stmt->body, find_departure, &departures);
    block_visit(stmt->otherwise, find_departure, &departures);
    return departures.found;
}

static bool declares(const Stmt *stmt) {
    return stmt->kind == STMT_DECLARE || stmt->kind == STMT_DRAW ||
           (stmt->kind == STMT_EFFECT && stmt->symbol);
}

void print_block(Printer *printer, Block block) {
    int guards = 0;
    bool can_close = false; // the innermost guard holds no declaration that the rest may need
    EACH (stmt, block) {
        print_stmt(printer, *stmt);
        can_close &= !declares(*stmt);
        if (!may_lose_lanes(printer, *stmt)) continue;
        const Mask *mask = printer->mask;
        const Block rest = {stmt + 1, block.count - (size_t)(stmt + 1 - block.items), 0};
        if (mask->label && mask->label == printer->innermost_loop) {
            text_line(printer->out, "if (!vmask_any(%s)) break;", mask->name);
        } else if (is_worth_skipping(printer, rest)) {
            if (can_close) text_line(printer->out, "}");
            text_line(printer->out, "if (vmask_any(%s)) {", mask->name);
            guards += !can_close;
            can_close = true;
        }
    }
    for (; guards > 0; guards--)
        text_line(printer->out, "}");
}
