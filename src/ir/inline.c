// Copies a model's code into a kernel, with one group's values and buffers in place of its members.
#include "ir/lower.h"

#include <inttypes.h>
#include <math.h>

Frame *frame_create(Lowering *lowering, const Instance *instance) {
    Arena *arena = lowering->arena;
    return NEW(
        arena, Frame, .lowering = lowering, .instance = instance, .stream_name = instance->name,
        .meanings = arena_allocate(arena, instance->definition->symbol_count * sizeof(Expr *)));
}

void frame_define(Frame *frame, const Symbol *symbol, Expr *meaning) {
    frame->meanings[symbol->index] = meaning;
}

static Expr *member_meaning(Frame *frame, const Member *member) {
    Lowering *lowering = frame->lowering;
    const Bound *bound = instance_bound(frame->instance, member);
    const Buffer *buffer = bound->buffer;
    if (!buffer) return expr_labelled(lowering->arena, bound->number, member->symbol->name);
    if (member->length) return address_of(lowering, buffer);
    Expr *special = frame->resolve ? frame->resolve(frame, member, BUILTIN_COUNT) : NULL;
    if (special) return special;
    if (buffer->kind == BUFFER_PROCEDURAL) return procedural_value(lowering, buffer);
    const Axes axes = lowering->shape.synapses ? axes_seen(member, buffer) : buffer->shape.axes;
    return expr_symbol(lowering->arena, copy_in(lowering, member->symbol->name, buffer, axes));
}

static Expr *outer_meaning(Frame *frame, const Symbol *symbol) {
    const Definition *definition = frame->instance->definition;
    EACH (item, definition->members) {
        const Member *member = *item;
        if (member->symbol == symbol) return member_meaning(frame, member);
        if (member->length != symbol) continue;
        const Binding length = {.kind = BIND_LENGTH,
                                .index = instance_bound(frame->instance, member)->buffer->index};
        return argument(frame->lowering, length, symbol->name, symbol->type);
    }
    Builtin builtin = 0;
    while (definition->builtins[builtin] != symbol)
        builtin++;
    Expr *special = frame->resolve ? frame->resolve(frame, NULL, builtin) : NULL;
    return special ? special : builtin_value(frame->lowering, builtin);
}

Expr *frame_meaning(Frame *frame, const Symbol *symbol) {
    if (!frame->meanings[symbol->index]) frame_define(frame, symbol, outer_meaning(frame, symbol));
    return frame->meanings[symbol->index];
}

// A fault inside a built-in model blames the user's line.
static Span blamed(const Frame *frame, Span span) {
    return span.source && !span.source->built_in ? span : frame->instance->span;
}

static void check_constant_index(Frame *frame, const Expr *load) {
    const Expr *index = load->operands[2];
    EACH (member, frame->instance->definition->members) {
        const Expr *address = frame->meanings[(*member)->symbol->index];
        if (!(*member)->length || !address || address->symbol != load->operands[0]->symbol)
            continue;
        // Code that asks for the length may have guarded the read with it.
        if ((*member)->length->first_read.source) continue;
        const Bound *bound = instance_bound(frame->instance, *member);
        const Buffer *array = bound->buffer;
        if (array->origin.kind == FROM_FILE || array->origin.kind == FROM_HOST ||
            (*member)->is_allocated || (uint64_t)index->constant.integer < array->length)
            continue;
        Diagnostics *diagnostics = frame->lowering->program->network.evaluator.diagnostics;
        report_error(diagnostics, frame->last_check,
                     "index %" PRId32 " is outside `%s`, whose length is %" PRIu64,
                     (int32_t)index->constant.integer, array->name, array->length);
        report_note(diagnostics, bound->span, "it is bound here");
    }
}

static Expr *substitute(void *context, Expr *expr) {
    Frame *frame = context;
    if (expr->kind == EXPR_LOAD && expr->operands[2]->kind == EXPR_CONSTANT)
        check_constant_index(frame, expr);
    return expr->kind == EXPR_SYMBOL ? frame_meaning(frame, expr->symbol) : expr;
}

static Expr *inline_expr(Frame *frame, const Expr *expr) {
    return expr_rewrite(frame->lowering->arena, expr, substitute, frame);
}

static Symbol *fresh_symbol(Frame *frame, const Symbol *original) {
    Lowering *lowering = frame->lowering;
    Symbol *symbol = kernel_symbol(lowering->arena, lowering->kernel, original->kind,
                                   original->name, original->type);
    frame_define(frame, original, expr_symbol(lowering->arena, symbol));
    return symbol;
}

static Expr *stream_key(Frame *frame) {
    const Binding key = {
        .kind = BIND_KEY,
        .value = number_from_integer(TYPE_U64, (int64_t)hash_string(frame->stream_name))};
    return argument(frame->lowering, key, "key", TYPE_U64);
}

static void add_stream_position(Frame *frame, Stmt *stmt) {
    Lowering *lowering = frame->lowering;
    PUSH(lowering->arena, stmt->operands, stream_key(frame));
    Expr *zero = frame->counters[0] ? expr_integer(lowering->arena, TYPE_U32, 0) : NULL;
    PUSH(lowering->arena, stmt->operands, zero ? zero : instance_number(lowering));
    PUSH(lowering->arena, stmt->operands, zero ? zero : coordinate(lowering, COORDINATE_TICK));
}

static Expr *high_counter(Lowering *lowering) {
    Arena *arena = lowering->arena;
    const Kernel *kernel = lowering->kernel;
    if (kernel->kind == KERNEL_WIRING || !(lowering->shape.axes & AXES_SYNAPSE))
        return expr_integer(arena, TYPE_U32, 0);
    if (kernel->kind == KERNEL_INIT_ROW ||
        (kernel->kind == KERNEL_DELIVER && kernel->storage == ROWS_DIAGONAL))
        return coordinate(lowering, COORDINATE_PRE);
    return expr_binary(arena, OP_SHIFT_RIGHT, element_number(lowering),
                       expr_integer(arena, TYPE_U64, 32));
}

// Each element counts its own stream, so no draw depends on how the work is shared out.
static Expr *open_stream(Frame *frame) {
    if (frame->stream) return frame->stream;
    Lowering *lowering = frame->lowering;
    Arena *arena = lowering->arena;
    Stmt *open = block_effect(arena, &lowering->prologue, EFFECT_OPEN_STREAM, NULL, NULL);
    open->symbol = kernel_symbol(arena, lowering->kernel, SYMBOL_LOCAL, "stream", TYPE_VOID);
    add_stream_position(frame, open);
    Expr *const *given = frame->counters;
    PUSH(arena, open->operands,
         expr_convert(arena, given[0] ? given[0] : element_number(lowering), TYPE_U32));
    PUSH(arena, open->operands,
         expr_convert(arena, given[0] ? given[1] : high_counter(lowering), TYPE_U32));
    return frame->stream = expr_symbol(arena, open->symbol);
}

static void add_draw(Frame *frame, Block *into, Symbol *result, Sample sample, Exprs parameters) {
    Arena *arena = frame->lowering->arena;
    Kernel *kernel = frame->lowering->kernel;
    Stmt draw = {.kind = STMT_DRAW, .symbol = result, .sample = sample};
    if (sample == SAMPLE_WORD && frame->loop_depth == 0 &&
        (kernel->kind == KERNEL_NEURONS || kernel->kind == KERNEL_UPDATE ||
         kernel->draws_as_flat)) {
        draw.sample = SAMPLE_SITE_WORD;
        draw.index = frame->site_count++;
        add_stream_position(frame, &draw);
        if (kernel->draws_as_flat) PUSH(arena, draw.operands, element_number(frame->lowering));
        kernel->is_scalar |= kernel->draws_as_flat;
    } else {
        PUSH(arena, draw.operands, open_stream(frame));
    }
    EACH (parameter, parameters)
        PUSH(arena, draw.operands, *parameter);
    block_add(arena, into, draw);
}

enum { MAX_TABULATED_MEAN = 300, TABLE_GRAIN = 32 };

// Entry k is the last random word that gives at most `*first` + k events.
static Numbers poisson_thresholds(Arena *arena, double mean, int64_t *first) {
    Numbers thresholds = {0};
    long double term = expl(-(long double)mean), cumulative = 0;
    *first = 0;
    for (int64_t events = 0;; events++) {
        cumulative += term;
        term *= mean / (long double)(events + 1);
        const int64_t words = llroundl(ldexpl(cumulative, 32));
        if (words == 0)
            *first = events + 1;
        else
            PUSH(arena, thresholds, number_from_integer(TYPE_U32, words - 1));
        if (words > UINT32_MAX && thresholds.count % TABLE_GRAIN == 0) return thresholds;
    }
}

// With a constant mean, a Poisson count is one word's rank in a table.
static Expr *tabulated_poisson(Frame *frame, Block *into, double mean) {
    Lowering *lowering = frame->lowering;
    Arena *arena = lowering->arena;
    int64_t first;
    const Numbers thresholds = poisson_thresholds(arena, mean, &first);
    const Buffer *table = network_add_buffer(
        &lowering->program->network,
        (Buffer){.kind = BUFFER_ARRAY,
                 .name = arena_format(arena, "%s.poisson", frame->instance->name),
                 .hidden = true,
                 .type = TYPE_U32,
                 .length = thresholds.count,
                 .origin = {.kind = FROM_LIST, .values = thresholds}});
    Symbol *word = kernel_symbol(arena, lowering->kernel, SYMBOL_LOCAL, "word", TYPE_U32);
    add_draw(frame, into, word, SAMPLE_WORD, (Exprs){0});
    Expr *rank = EXPR_CALL_NAMED(arena, "rank", TYPE_U32, expr_symbol(arena, word),
                                 address_of(lowering, table),
                                 expr_integer(arena, TYPE_U32, (int64_t)thresholds.count));
    return first ? expr_binary(arena, OP_ADD, rank, expr_integer(arena, TYPE_U32, first)) : rank;
}

static void inline_draw(Frame *frame, const Stmt *stmt, Exprs operands, Block *into) {
    const Expr *mean = stmt->sample == SAMPLE_POISSON ? operands.items[0] : NULL;
    Symbol *result = fresh_symbol(frame, stmt->symbol);
    if (mean && mean->kind == EXPR_CONSTANT && mean->constant.real >= 0 &&
        mean->constant.real <= MAX_TABULATED_MEAN)
        block_set(frame->lowering->arena, into, STMT_DECLARE, result,
                  tabulated_poisson(frame, into, mean->constant.real));
    else
        add_draw(frame, into, result, stmt->sample, operands);
}

unsigned add_fault_site(Program *program, Span span, const char *message) {
    PUSH(program->arena, program->faults, (FaultSite){span, message});
    return (unsigned)program->faults.count;
}

static void register_fault(void *context, Stmt *stmt) {
    Frame *frame = context;
    if (stmt->kind != STMT_EFFECT || stmt->effect != EFFECT_FAULT) return;
    Program *program = frame->lowering->program;
    const char *message = frame->instance->group ? arena_format(program->arena, "%s (in `%s`)",
                                                                stmt->text, frame->instance->name)
                                                 : stmt->text;
    frame->last_check = blamed(frame, stmt->span);
    const unsigned site = add_fault_site(program, frame->last_check, message);
    stmt->operands.items[0] =
        expr_labelled(program->arena, number_from_integer(TYPE_U32, site), "site");
}

void inline_checks(Frame *frame, Block checks, Block *into) {
    block_visit(checks, register_fault, frame);
    block_extend(frame->lowering->arena, into, checks);
}

static void inline_effect(Frame *frame, const Stmt *stmt, Exprs operands, Block *into) {
    if (stmt->effect < EFFECT_ACCUMULATE) {
        frame->perform(frame, into, stmt, operands.items);
        return;
    }
    if (stmt->effect == EFFECT_FAULT && frame->is_proven) return;
    Stmt *copy = block_add(frame->lowering->arena, into, *stmt);
    copy->operands = operands;
    if (stmt->symbol) copy->symbol = fresh_symbol(frame, stmt->symbol);
    if (stmt->effect == EFFECT_ALLOCATE) operands.items[0]->symbol->written = true;
    if (stmt->effect == EFFECT_SET_BITS) operands.items[0]->operands[0]->symbol->written = true;
    register_fault(frame, copy);
}

static void inline_if(Frame *frame, const Stmt *stmt, Expr *condition, Block *into) {
    if (condition->kind == EXPR_CONSTANT) {
        inline_block(frame, number_is_true(condition->constant) ? stmt->body : stmt->otherwise,
                     into);
        return;
    }
    Block body = {0}, otherwise = {0};
    inline_block(frame, stmt->body, &body);
    inline_block(frame, stmt->otherwise, &otherwise);
    block_if(frame->lowering->arena, into, condition, body, otherwise);
}

static void inline_stmt(Frame *frame, const Stmt *stmt, Block *into) {
    Arena *arena = frame->lowering->arena;
    Exprs operands = {0};
    EACH (operand, stmt->operands)
        PUSH(arena, operands, inline_expr(frame, *operand));
    Expr *first = operands.count > 0 ? operands.items[0] : NULL;
    Stmt copy = {.kind = stmt->kind};
    switch (stmt->kind) {
    case STMT_DECLARE:
        if (first->kind == EXPR_CONSTANT && !stmt->symbol->written)
            frame_define(frame, stmt->symbol, first);
        else
            block_set(arena, into, STMT_DECLARE, fresh_symbol(frame, stmt->symbol), first);
        break;
    case STMT_ASSIGN:
        block_set(arena, into, STMT_ASSIGN, frame_meaning(frame, stmt->symbol)->symbol, first);
        if (frame->note_write)
            frame->note_write(frame, into, frame_meaning(frame, stmt->symbol)->symbol);
        break;
    case STMT_IF: inline_if(frame, stmt, first, into); break;
    case STMT_LOOP:
    case STMT_REGION:
        copy.symbol = fresh_symbol(frame, stmt->symbol);
        frame->loop_depth += stmt->kind == STMT_LOOP;
        inline_block(frame, stmt->body, &copy.body);
        frame->loop_depth -= stmt->kind == STMT_LOOP;
        block_add(arena, into, copy);
        break;
    case STMT_LEAVE:
        copy.symbol = frame_meaning(frame, stmt->symbol)->symbol;
        block_add(arena, into, copy);
        break;
    case STMT_STORE: add_store(arena, into, first, operands.items[1]); break;
    case STMT_DRAW: inline_draw(frame, stmt, operands, into); break;
    case STMT_EFFECT: inline_effect(frame, stmt, operands, into); break;
    }
}

void inline_block(Frame *frame, Block block, Block *into) {
    EACH (stmt, block) {
        inline_stmt(frame, *stmt, into);
        if (into->count > 0 && into->items[into->count - 1]->kind == STMT_LEAVE) return;
    }
}

Expr *inline_code(Frame *frame, const Code *code, Block *into) {
    if (!code) return NULL;
    frame->lowering->kernel->is_serial |= code_is_serial(code);
    inline_block(frame, code->body, into);
    return code->condition ? inline_expr(frame, code->condition) : NULL;
}
