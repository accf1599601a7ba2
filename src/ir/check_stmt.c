// Type checking of statements. All of C's loops and jumps become loops, regions and leaves.
#include "ir/lint/lint.h"

#include <string.h>

static void check_statement(Checker *checker, const Statement *statement);

static Symbol *new_label(Checker *checker, const char *name) {
    return definition_symbol(checker->arena, checker->definition, SYMBOL_LABEL, name, TYPE_VOID);
}

static void leave(Checker *checker, Block *block, Symbol *label) {
    label->written = true;
    block_add(checker->arena, block, (Stmt){.kind = STMT_LEAVE, .symbol = label});
}

// What opening a scope replaces.
typedef struct {
    size_t start, local_count;
    Block *block;
} Outer;

static Outer open_scope(Checker *checker, Block *block) {
    const Outer outer = {checker->scope_start, checker->locals.count, checker->block};
    checker->scope_start = checker->locals.count;
    checker->block = block;
    return outer;
}

static void close_scope(Checker *checker, Outer outer) {
    checker->scope_start = outer.start;
    checker->locals.count = outer.local_count;
    checker->block = outer.block;
}

static Block check_nested(Checker *checker, const Statement *statement) {
    Block block = {0};
    const Outer outer = open_scope(checker, &block);
    if (statement) check_statement(checker, statement);
    close_scope(checker, outer);
    return block;
}

static bool has_room(Checker *checker, size_t count, int most, const char *what, Span span) {
    if (count < (size_t)most) return true;
    if (!checker->gave_up)
        report_error(checker->diagnostics, span, "there may be %d %s, at most", most, what);
    checker->gave_up = true;
    return false;
}

static void check_declarator(Checker *checker, const Statement *statement,
                             const Declarator *declarator) {
    const Name name = declarator->name;
    if (!has_room(checker, checker->locals.count, MAX_LOCALS, "locals in scope", name.span)) return;
    Symbol *local =
        new_local(checker, name.text, resolve_type(checker->evaluator, statement->type));
    local->declared = name.span;
    local->is_const = statement->is_const;
    if (local->is_const && !declarator->value && !declarator->is_pointer)
        report_error(checker->diagnostics, name.span, "const `%s` needs a value", name.text);
    Expr *value = declarator->is_pointer ? check_pointer_value(checker, local, declarator->value)
                  : declarator->value    ? check_value(checker, declarator->value)
                                         : expr_integer(checker->arena, local->type, 0);
    if (declarator->value) lint_conversion(checker, declarator->value, value, local->type);
    block_set(checker->arena, checker->block, STMT_DECLARE, local, value);
    const bool is_new = !map_get(&checker->earlier_locals, name.text);
    for (size_t i = checker->scope_start; !is_new && i < checker->locals.count; i++) {
        const Symbol *earlier = checker->locals.items[i];
        if (strcmp(earlier->name, name.text) != 0) continue;
        report_error(checker->diagnostics, name.span, "`%s` is declared twice", name.text);
        report_note(checker->diagnostics, earlier->declared, "the first is here");
    }
    PUSH(checker->arena, checker->locals, local);
    map_put(checker->arena, &checker->earlier_locals, name.text, local);
}

static void leave_unless(Checker *checker, const Term *condition, Symbol *label) {
    if (!condition) return;
    Block exit = {0};
    leave(checker, &exit, label);
    Expr *fails = expr_unary(checker->arena, OP_NOT, check_value(checker, condition));
    block_if(checker->arena, checker->block, fails, exit, (Block){0});
}

static void add_region(Checker *checker, Symbol *label, Block body) {
    if (label->written)
        block_add(checker->arena, checker->block,
                  (Stmt){.kind = STMT_REGION, .symbol = label, .body = body});
    else
        block_extend(checker->arena, checker->block, body);
}

static void check_loop(Checker *checker, const Statement *statement) {
    const Outer outer = open_scope(checker, checker->block);
    if (statement->start) check_statement(checker, statement->start);
    Symbol *const outer_break = checker->break_label, *const outer_continue =
                                                          checker->continue_label;
    Symbol *done = checker->break_label = new_label(checker, "loop_end");
    Symbol *next = checker->continue_label = new_label(checker, "next");

    Stmt *loop =
        block_add(checker->arena, checker->block, (Stmt){.kind = STMT_LOOP, .symbol = done});
    checker->block = &loop->body;
    if (statement->kind == STATEMENT_FOR) leave_unless(checker, statement->value, done);
    add_region(checker, next, check_nested(checker, statement->body));
    if (statement->advance) check_effect(checker, statement->advance);
    if (statement->kind == STATEMENT_DO) leave_unless(checker, statement->value, done);

    checker->break_label = outer_break;
    checker->continue_label = outer_continue;
    close_scope(checker, outer);
}

// The statements from one label of a switch to the next.
typedef struct {
    Span span;
    Expr *value; // NULL for `default`
    Block body;
} Case;
typedef LIST(Case) Cases;

static void add_case(Checker *checker, Cases *cases, const Statement *label, Type type) {
    Case added = {.span = label->span};
    if (label->value) {
        added.value =
            expr_convert(checker->arena, check_integer(checker, label->value, "a case"), type);
        if (added.value->kind != EXPR_CONSTANT && added.value->type != TYPE_ERROR)
            report_error(checker->diagnostics, label->value->span, "a case must be a constant");
    }
    EACH (earlier, *cases) {
        const bool both_constant = earlier->value && earlier->value->kind == EXPR_CONSTANT &&
                                   added.value && added.value->kind == EXPR_CONSTANT;
        if (both_constant ? !number_same(earlier->value->constant, added.value->constant)
                          : earlier->value || added.value)
            continue;
        report_error(checker->diagnostics, label->span, "this label is in the switch already");
        report_note(checker->diagnostics, earlier->span, "the first is here");
    }
    PUSH(checker->arena, *cases, added);
}

// Later cases see a case's locals, so their declarations move out in front of all cases.
static void hoist_declarations(Checker *checker, Block body) {
    EACH (stmt, body) {
        Symbol *local = (*stmt)->symbol;
        if ((*stmt)->kind != STMT_DECLARE || !local->declared.source) continue;
        (*stmt)->kind = STMT_ASSIGN;
        local->written = true;
        block_set(checker->arena, checker->block, STMT_DECLARE, local,
                  expr_integer(checker->arena, local->type, 0));
    }
}

static Cases check_cases(Checker *checker, const Statement *body, Type type) {
    Cases cases = {0};
    Block unreachable = {0};
    const Outer outer = open_scope(checker, &unreachable);
    EACH (item, body->statements) {
        if ((*item)->kind == STATEMENT_CASE) {
            checker->block = &unreachable;
            if (!has_room(checker, cases.count, MAX_CASES, "cases in a switch", (*item)->span))
                break;
            add_case(checker, &cases, *item, type);
            checker->block = &cases.items[cases.count - 1].body;
        } else {
            check_statement(checker, *item);
        }
    }
    close_scope(checker, outer);
    hoist_declarations(checker, unreachable);
    EACH (each, cases)
        hoist_declarations(checker, each->body);
    return cases;
}

// Finds the case to enter at, then runs every case from there on until one breaks.
static void check_switch(Checker *checker, const Statement *statement) {
    Arena *arena = checker->arena;
    Expr *value = check_integer(checker, statement->value, "the value of a switch");
    value = keep(checker, "selector", expr_unary(arena, OP_PLUS, value));
    if (statement->body->kind != STATEMENT_BLOCK) {
        report_error(checker->diagnostics, statement->body->span, "a switch needs `{ cases }`");
        return;
    }
    Symbol *const outer_break = checker->break_label;
    Symbol *done = checker->break_label = new_label(checker, "switch_end");
    const Cases cases =
        check_cases(checker, statement->body, value->type == TYPE_ERROR ? TYPE_I64 : value->type);
    checker->break_label = outer_break;

    int64_t fallback = (int64_t)cases.count;
    EACH (each, cases)
        if (!each->value) fallback = each - cases.items;
    Symbol *entry = new_local(checker, "entry_case", TYPE_I32);
    block_set(arena, checker->block, STMT_DECLARE, entry, expr_integer(arena, TYPE_I32, fallback));
    Block body = {0};
    EACH (each, cases) {
        Expr *position = expr_integer(arena, TYPE_I32, each - cases.items);
        Expr *current = expr_symbol(arena, entry);
        if (each->value)
            block_set(arena, checker->block, STMT_ASSIGN, entry,
                      expr_select(arena, expr_binary(arena, OP_EQUAL, value, each->value), position,
                                  current));
        block_if(arena, &body, expr_binary(arena, OP_LESS_EQUAL, current, position), each->body,
                 (Block){0});
    }
    add_region(checker, done, body);
}

static void check_each_synapse(Checker *checker, const Statement *statement) {
    const Checker outer = *checker;
    Code inner = *outer.code;
    if (inner.place != IN_ROW_UPDATE && inner.place != IN_DIAGONAL) {
        report_error(checker->diagnostics, statement->span, "%s",
                     inner.place & (IN_REWIRED_SYNAPSE | IN_DIAGONAL_SYNAPSE)
                         ? "`for_each_synapse` cannot stand inside another"
                         : "`for_each_synapse` belongs in `row_update` or `diagonal_build`");
        return;
    }
    inner.place = inner.place == IN_DIAGONAL ? IN_DIAGONAL_SYNAPSE : IN_REWIRED_SYNAPSE;
    Stmt *loop = block_effect(checker->arena, checker->block, EFFECT_EACH_SYNAPSE, NULL, NULL);
    loop->symbol = checker->break_label = new_label(checker, "row_end");
    checker->continue_label = new_label(checker, "next");
    checker->code = &inner;
    checker->block = &loop->body;
    if (inner.place == IN_DIAGONAL_SYNAPSE) checker->shared_locals = checker->locals.count;
    add_region(checker, checker->continue_label, check_nested(checker, statement->body));
    if (inner.place == IN_DIAGONAL_SYNAPSE && loop->symbol->written)
        report_error(checker->diagnostics, statement->span,
                     "this cannot `break`: a diagonal meets its spikes in any order");

    checker->code = outer.code;
    checker->block = outer.block;
    checker->break_label = outer.break_label;
    checker->continue_label = outer.continue_label;
    checker->shared_locals = 0;
}

static void check_jump(Checker *checker, const Statement *statement) {
    const bool is_break = statement->kind == STATEMENT_BREAK;
    Symbol *label = is_break ? checker->break_label : checker->continue_label;
    if (label)
        leave(checker, checker->block, label);
    else
        report_error(checker->diagnostics, statement->span, "%s",
                     is_break ? "`break` is outside any loop or switch"
                              : "`continue` is outside any loop");
}

static void check_statement(Checker *checker, const Statement *statement) {
    checker->gave_up |= diagnostics_are_full(checker->diagnostics);
    if (checker->gave_up) return;
    switch (statement->kind) {
    case STATEMENT_EXPRESSION: check_effect(checker, statement->value); break;
    case STATEMENT_DECLARATION:
        EACH (declarator, statement->declarators)
            check_declarator(checker, statement, declarator);
        break;
    case STATEMENT_BLOCK: {
        const Outer outer = open_scope(checker, checker->block);
        EACH (item, statement->statements)
            check_statement(checker, *item);
        close_scope(checker, outer);
        break;
    }
    case STATEMENT_IF: {
        Expr *condition = check_value(checker, statement->value);
        const Block body = check_nested(checker, statement->body);
        block_if(checker->arena, checker->block, condition, body,
                 check_nested(checker, statement->otherwise));
        break;
    }
    case STATEMENT_FOR:
    case STATEMENT_DO: check_loop(checker, statement); break;
    case STATEMENT_SWITCH: check_switch(checker, statement); break;
    case STATEMENT_BREAK:
    case STATEMENT_CONTINUE: check_jump(checker, statement); break;
    case STATEMENT_CASE:
        report_error(checker->diagnostics, statement->span,
                     "a case label must stand directly in the braces of a switch");
        break;
    case STATEMENT_FOR_EACH_SYNAPSE: check_each_synapse(checker, statement); break;
    }
}

typedef struct {
    Checker *checker;
    Span span;
} EarlyThreshold;

// With auto_refractory the threshold is also tested before `sim` has run.
static void refuse_sim_locals(void *context, const Expr *expr) {
    const EarlyThreshold *threshold = context;
    const Symbol *symbol = expr->symbol;
    if (!symbol || find_local(threshold->checker, symbol->name) != symbol) return;
    report_error(
        threshold->checker->diagnostics, threshold->span,
        "with `auto_refractory` the threshold is tested before `sim`, so it cannot use the "
        "local `%s`",
        symbol->name);
    report_note(threshold->checker->diagnostics, symbol->declared, "make this a `var`");
}

static void check_condition(Checker *checker, Code *code, const Term *condition) {
    code->condition = expr_convert(checker->arena, check_value(checker, condition), TYPE_BOOL);
    if (!checker->definition->auto_refractory) return;
    EarlyThreshold threshold = {checker, condition->span};
    block_visit_exprs(code->body, refuse_sim_locals, &threshold);
    expr_visit(code->condition, refuse_sim_locals, &threshold);
}

void check_code(Checker *checker, Code *code, const Statement *block, const Term *condition) {
    checker->code = code;
    checker->pass += code->place == IN_UPDATE;

    const Outer outer = open_scope(checker, &code->body);
    if (condition)
        check_condition(checker, code, condition);
    else
        EACH (item, block->statements)
            check_statement(checker, *item);
    // A neuron's threshold and reset see the locals at the top level of its `sim`.
    if (code->place != IN_NEURON || strcmp(code->name.text, "sim") != 0)
        close_scope(checker, outer);
}
