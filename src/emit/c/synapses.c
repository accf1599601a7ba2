// The loops along rows and columns of synapses, and the input that they add to neurons.
#include "emit/c/loops.h"

static void note_synapse(void *found, const Expr *expr) {
    const Symbol *symbol = expr->symbol;
    if (symbol && symbol->kind != SYMBOL_ARGUMENT && symbol->kind != SYMBOL_CONSTANT)
        *(bool *)found |= symbol->kind != SYMBOL_COORDINATE ||
                          (symbol->index > COORDINATE_BATCH && symbol->index != COORDINATE_PART);
}

bool is_of_neuron(const Expr *place, Coordinate end) {
    if (place->kind != EXPR_LOAD || !expr_is_coordinate(place->operands[2], end)) return false;
    bool depends_on_synapse = false;
    expr_visit(place->operands[1], note_synapse, &depends_on_synapse);
    return !depends_on_synapse;
}

Block hoist_loads(Printer *printer, Coordinate end) {
    Block shared = {0}, rest = {0};
    EACH (item, printer->kernel->body) {
        const Stmt *stmt = *item;
        const bool is_shared = stmt->kind == STMT_DECLARE && !stmt->symbol->written &&
                               is_of_neuron(stmt->operands.items[0], end) &&
                               !stmt->operands.items[0]->operands[0]->symbol->written;
        if (is_shared)
            PUSH(printer->arena, shared, *item);
        else
            PUSH(printer->arena, rest, *item);
    }
    print_block(printer, shared);
    return rest;
}

// Lanes may share a place, so they take their turns.
static void print_scattered(Printer *printer, const Stmt *stmt, const char *amounts) {
    Arena *arena = printer->arena;
    Text *out = printer->out;
    const Expr *place = stmt->operands.items[0], *index = place->operands[2];
    const char *base = print_base(printer, place), *mask = printer->mask->name;
    const bool is_post = expr_is_coordinate(index, COORDINATE_POST);
    if (stmt->fold == FOLD_SUM && type_is_real(place->type) &&
        (is_post || index->type == TYPE_U32)) {
        text_line(out, "scatter_add_%s%s(%s, %s, %s, %s);", printer->expects_runs ? "runs_" : "",
                  type_tag(place->type), base, is_post ? "post" : print_lanes(printer, index),
                  amounts, mask);
        return;
    }
    const char *places = fresh_name(printer, "places");
    const char *total = arena_format(arena, "(%s)[%s[lane]]", base, places);
    text_line(out, "const %s %s = %s;", vector_type(arena, index->type), places,
              print_lanes(printer, index));
    text_line(out, "GENNC_EACH_LANE(lane, %s) %s = %s;", mask, total,
              fold_scalars(printer, stmt->fold, total, arena_format(arena, "%s[lane]", amounts)));
}

static void print_into_memory(Printer *printer, const Stmt *stmt) {
    Arena *arena = printer->arena;
    Text *out = printer->out;
    const Expr *place = stmt->operands.items[0], *index = place->operands[2];
    const Expr *value = expr_convert(arena, stmt->operands.items[1], place->type);
    if (!printer->mask) {
        const bool is_in_block = printer->kernel->storage == ROWS_SPARSE &&
                                 !printer->kernel->by_column &&
                                 expr_is_coordinate(index, COORDINATE_POST);
        const char *total =
                       is_in_block
                           ? arena_format(arena, "FROM_FIRST(%s, first_post)[post - first_post]",
                                          print_base(printer, place))
                           : print_expr(printer, place),
                   *amount = print_expr(printer, value);
        if (stmt->fold == FOLD_SUM)
            text_line(out, "%s += %s;", total, amount);
        else
            text_line(out, "%s = %s;", total, fold_scalars(printer, stmt->fold, total, amount));
        return;
    }
    const char *amounts = fresh_name(printer, "amounts");
    text_line(out, "const %s %s = %s;", vector_type(arena, place->type), amounts,
              print_lanes(printer, value));
    if (is_consecutive(printer, index))
        text_line(out, "store_%s(%s + %s, %s, %s);", type_tag(place->type),
                  print_base(printer, place), index->symbol->name,
                  fold_lanes(printer, stmt->fold, place->type, print_expr(printer, place), amounts),
                  printer->mask->name);
    else
        print_scattered(printer, stmt, amounts);
}

static Running running_of(Printer *printer, const Stmt *stmt) {
    return (Running){row_total(printer->arena, stmt), stmt->fold,
                     .type = stmt->operands.items[0]->type};
}

void print_accumulate(Printer *printer, const Stmt *stmt) {
    if (stmt->index == AIM_ROW)
        add_to_running(printer, running_of(printer, stmt), stmt->operands.items[1]);
    else if (printer->is_in_band)
        add_to_running(printer, band_total(printer, stmt), stmt->operands.items[1]);
    else
        print_into_memory(printer, stmt);
}

static void finish_row(Printer *printer, const Stmt *stmt) {
    const Running running = running_of(printer, stmt);
    const char *place = print_expr(printer, stmt->operands.items[0]),
               *result = fresh_name(printer, "of_row");
    text_line(printer->out, "const %s %s = %s;", type_name(running.type), result,
              running_result(printer, running));
    text_line(printer->out, "%s = %s;", place, fold_scalars(printer, running.fold, place, result));
}

static bool lists_targets(const Kernel *kernel) {
    return kernel->storage >= ROWS_SPARSE && kernel->storage != ROWS_DIAGONAL &&
           kernel_uses(kernel, COORDINATE_POST);
}

// What is read along rows that lie anywhere in memory.
static Strings streams_of(Printer *printer) {
    const Kernel *kernel = printer->kernel;
    Strings arrays = {0};
    if (kernel->is_sweep || kernel->storage >= ROWS_MADE) return arrays;
    if (lists_targets(kernel)) PUSH(printer->arena, arrays, "targets");
    const Exprs loads = synapse_loads(printer->arena, kernel);
    EACH (load, loads)
        PUSH(printer->arena, arrays, print_base(printer, *load));
    return arrays;
}

static void print_prefetch(Text *out, Strings streams) {
    if (streams.count == 0) return;
    text_line(out, "if (last - stretch > GENNC_STRETCHES_AHEAD) {");
    text_line(out, "const gennc_stretch *const ahead = stretch + GENNC_STRETCHES_AHEAD;");
    EACH (array, streams)
        text_line(out, "PREFETCH_HEAD(%s, ahead);", *array);
    text_line(out, "}");
}

// Fetching all of a long stretch at once would stall, so that is spread over an earlier one.
static void open_piece_loop(Text *out, Strings streams) {
    text_line(out, "const size_t stop = stretch->first + stretch->count;");
    text_line(out, "for (size_t begin = stretch->first, end; begin < stop; begin = end) {");
    text_line(out, "end = u64_min(begin + GENNC_PIECE, stop);");
    text_line(out, "if (end < stop && last - stretch > 2) {");
    EACH (array, streams)
        text_line(out, "PREFETCH_PIECE(%s, stretch + 2, end - stretch->first);", *array);
    text_line(out, "}");
}

// Unrolled, each run's offset is a constant.
static void open_run_loop(Text *out, const Kernel *kernel) {
    enum { MOST_UNROLLED = 9, LONGEST_UNROLLED = 32 };
    if (kernel->runs <= MOST_UNROLLED && kernel->run_length <= LONGEST_UNROLLED && is_short(kernel))
        text_line(out, "GENNC_UNROLL");
    text_line(out, "for (uint32_t run = 0; run < %u; run++) {", kernel->runs);
    text_line(out, "const size_t begin = 0, end = %u;", kernel->run_length);
}

static const char *post_of_element(Printer *printer, Type target) {
    const Storage storage = printer->kernel->storage;
    if (storage <= ROWS_BITS) return "first_post + (element - begin)";
    // Only sorted rows are cut into blocks, and count their targets from the block's first.
    const char *first = storage != ROWS_SPARSE ? ""
                        : printer->mask        ? "(uint32_t)first_post + "
                                               : "first_post + ";
    return printer->mask ? arena_format(printer->arena, "%s(vu32)load_%s(targets + element)", first,
                                        type_tag(target))
                         : arena_format(printer->arena, "%stargets[element]", first);
}

static void open_row(Printer *printer, Type target) {
    const char *post = post_of_element(printer, target);
    if (printer->kernel->storage != ROWS_BITS) {
        open_element_loop(printer, NULL);
    } else {
        text_line(printer->out,
                  "const uint32_t *const bits = gennc_bits_of(work, stretch->neuron);");
        open_element_loop(printer, arena_format(printer->arena, "load_bits(bits, %s)", post));
        if (!printer->mask)
            text_line(printer->out, "if (!gennc_has_bit(bits, %s)) continue;", post);
    }
    read_coordinate(printer, COORDINATE_POST, post);
    read_coordinate(printer, COORDINATE_ENTRY,
                    printer->mask ? "load_u32(work->entries + element)" : "work->entries[element]");
}

// Only sums across rows depend on their order.
static bool may_skip_rows(const Printer *printer) {
    const Kernel *kernel = printer->kernel;
    return printer->mask && block_count(kernel->body, STMT_STORE) > 0 &&
           accumulations(printer->arena, kernel, AIM_INPUT).count == 0 &&
           accumulations(printer->arena, kernel, AIM_ANYWHERE).count == 0;
}

static void open_stretch_loop(Printer *printer) {
    Text *out = printer->out;
    if (printer->kernel->is_sweep && printer->kernel->storage <= ROWS_BITS) {
        text_line(
            out, "for (gennc_sweep sweep = gennc_begin_sweep(work, %s); gennc_next_row(&sweep);) {",
            may_skip_rows(printer) ? "true" : "false");
        text_line(out, "const gennc_stretch *const stretch = &sweep.row;");
        return;
    }
    text_line(out, "const gennc_stretch *const last = work->stretches + work->stretch_count;");
    text_line(out,
              "for (const gennc_stretch *stretch = work->stretches; stretch < last; stretch++) {");
}

static void print_rows(Printer *printer, const Program *program) {
    Text *out = printer->out;
    const Kernel *kernel = printer->kernel;
    const Type target =
        kernel->storage == ROWS_SPARSE && strategy_is(program->targets, TARGETS_NARROW) ? TYPE_U16
                                                                                        : TYPE_U32;
    if (lists_targets(kernel))
        text_line(out, "const %s *const targets = work->targets;", type_name(target));
    if (kernel->storage == ROWS_BITS ||
        (kernel->storage <= ROWS_SPARSE && kernel_uses(kernel, COORDINATE_POST)))
        text_line(out, "const size_t first_post = work->first_post;");
    read_coordinate(printer, COORDINATE_FIRST_POST, "work->first_post");
    read_coordinate(printer, COORDINATE_POST_COUNT, "work->post_count");
    open_stretch_loop(printer);
    const Strings streams = streams_of(printer);
    const bool has_pieces = streams.count > 0 && kernel->storage >= ROWS_SPARSE;
    print_prefetch(out, streams);
    read_coordinate(printer, COORDINATE_PRE, "stretch->neuron");
    read_coordinate(printer, COORDINATE_ROW_START, "stretch->first");
    read_coordinate(printer, COORDINATE_ROW_LENGTH, "stretch->count");
    const Block totals = accumulations(printer->arena, kernel, AIM_ROW);
    EACH (total, totals) {
        const Running running = running_of(printer, *total);
        start_running(printer, running, fold_identity(running.fold, running.type));
    }
    const Block code = hoist_loads(printer, COORDINATE_PRE);
    if (has_pieces)
        open_piece_loop(out, streams);
    else if (kernel->run_length > 0)
        open_run_loop(out, kernel);
    else
        text_line(out, "const size_t begin = stretch->first, end = begin + stretch->count;");
    open_row(printer, target);
    print_block(printer, code);
    if (has_pieces || kernel->run_length > 0) text_line(out, "}");
    text_line(out, "}");
    EACH (total, totals)
        finish_row(printer, *total);
    text_line(out, "}");
}

// A stretch is part of a column here, and names its postsynaptic neuron.
static void print_columns(Printer *printer) {
    Text *out = printer->out;
    const bool has_lanes = printer->mask, is_dense = printer->kernel->storage == ROWS_DENSE;
    open_stretch_loop(printer);
    text_line(out, "const size_t end = stretch->first + stretch->count;");
    read_coordinate(printer, COORDINATE_POST, "stretch->neuron");
    text_line(out, "for (size_t at = stretch->first; at < end; at%s) {",
              has_lanes ? " += LANES" : "++");
    if (has_lanes) text_line(out, "const vmask live = vmask_first(end - at);");
    const Exprs loads = synapse_loads(printer->arena, printer->kernel);
    EACH (load, loads)
        text_line(out, "prefetch_column(%s, sizeof(%s), work, stretch, at, %s);",
                  print_base(printer, *load), type_name((*load)->type), has_lanes ? "LANES" : "1");
    const char *row = has_lanes ? "vu32_iota((uint32_t)at)" : "(uint32_t)at";
    const char *listed = has_lanes ? "load_u32(work->columns->%s + at)" : "work->columns->%s[at]";
    read_coordinate(printer, COORDINATE_PRE,
                    is_dense ? row : arena_format(printer->arena, listed, "pre"));
    read_coordinate(
        printer, COORDINATE_ELEMENT,
        is_dense ? arena_format(printer->arena, "%s * work->row_length + stretch->neuron", row)
                 : arena_format(printer->arena, listed, "synapse"));
    print_block(printer, printer->kernel->body);
    text_line(out, "}");
    text_line(out, "}");
}

void print_delivery(Printer *printer, const Program *program) {
    if (printer->kernel->by_column)
        print_columns(printer);
    else if (fits_bands(printer))
        print_bands(printer);
    else
        print_rows(printer, program);
}
