// The loops along rows and columns of synapses, and the input that they add to neurons.
#include "emit/c/loops.h"

static void print_addition(Printer *printer, const Expr *place, const Expr *value) {
    Text *out = printer->out;
    const Expr *index = place->operands[2];
    if (!printer->mask) {
        text_line(out, "%s += %s;", print_expr(printer, place), print_expr(printer, value));
        return;
    }
    const char *tag = type_tag(place->type), *base = print_base(printer, place),
               *mask = printer->mask->name;
    const char *amounts = fresh_name(printer, "amounts");
    text_line(out, "const v%s %s = %s;", tag, amounts, print_lanes(printer, value));
    if (is_consecutive(printer, index)) {
        text_line(out, "store_%s(%s + post, %s + %s, %s);", tag, base, print_expr(printer, place),
                  amounts, mask);
    } else if (expr_is_coordinate(index, COORDINATE_POST)) {
        text_line(out, "scatter_add_%s(%s, post, %s, %s);", tag, base, amounts, mask);
    } else {
        const char *places = fresh_name(printer, "places");
        text_line(out, "const %s %s = %s;", vector_type(printer->arena, index->type), places,
                  print_lanes(printer, index));
        text_line(out, "GENNC_EACH_LANE(lane, %s) (%s)[%s[lane]] += %s[lane];", mask, base, places,
                  amounts);
    }
}

// Each sum takes its terms in an order that does not depend on where a row is cut: one by one, or
// for a dense row by whole vectors.
static void print_row_sum(Printer *printer, const Expr *value) {
    Text *out = printer->out;
    if (!printer->mask) {
        text_line(out, "row_sum += %s;", print_expr(printer, value));
        return;
    }
    const char *tag = type_tag(value->type), *mask = printer->mask->name;
    const char *amounts = fresh_name(printer, "amounts");
    text_line(out, "const v%s %s = %s;", tag, amounts, print_lanes(printer, value));
    if (printer->kernel->is_dense)
        text_line(out, "row_sum += vsum_total(vsum_add_%s(vsum_zero(), %s, %s));", tag, amounts,
                  mask);
    else
        text_line(out, "GENNC_EACH_LANE(lane, %s) row_sum += %s[lane];", mask, amounts);
}

void print_accumulate(Printer *printer, const Stmt *stmt) {
    Expr *const *operands = stmt->operands.items;
    if (stmt->index == SIDE_PRE && !printer->kernel->by_column)
        print_row_sum(printer, operands[1]);
    else
        print_addition(printer, operands[0], operands[1]);
}

static void print_prefetch(Printer *printer) {
    Text *out = printer->out;
    const Kernel *kernel = printer->kernel;
    Strings arrays = {0};
    if (!kernel->is_dense) PUSH(printer->arena, arrays, "targets");
    const Exprs loads = synapse_loads(printer->arena, kernel);
    EACH (load, loads)
        PUSH(printer->arena, arrays, print_base(printer, *load));
    if (arrays.count == 0) return;
    text_line(out, "if (last - stretch > GENNC_STRETCHES_AHEAD) {");
    text_line(out, "const gennc_stretch *const ahead = stretch + GENNC_STRETCHES_AHEAD;");
    EACH (array, arrays)
        text_line(out, "PREFETCH_STRETCH(%s, ahead);", *array);
    text_line(out, "}");
}

static const char *own_sum(Printer *printer, const Expr *place) {
    return arena_format(printer->arena, "(%s)[stretch->neuron]", print_base(printer, place));
}

static void print_rows(Printer *printer, const Program *program) {
    Text *out = printer->out;
    const Kernel *kernel = printer->kernel;
    const Type target = strategy_is(program->targets, TARGETS_WIDE) ? TYPE_U32 : TYPE_U16;
    if (!kernel->is_dense)
        text_line(out, "const %s *const targets = work->targets;", type_name(target));
    if (kernel_uses(kernel, COORDINATE_POST))
        text_line(out, "const size_t first_post = work->first_post;");
    text_line(out, "const gennc_stretch *const last = work->stretches + work->stretch_count;");
    text_line(out,
              "for (const gennc_stretch *stretch = work->stretches; stretch < last; stretch++) {");
    print_prefetch(printer);
    text_line(out, "const size_t begin = stretch->first, end = begin + stretch->count;");
    read_coordinate(printer, COORDINATE_PRE, "stretch->neuron");
    const Expr *sums = accumulated_place(kernel, SIDE_PRE);
    if (sums) text_line(out, "%s row_sum = %s;", type_name(sums->type), own_sum(printer, sums));
    open_element_loop(printer);
    read_coordinate(printer, COORDINATE_POST,
                    kernel->is_dense ? "first_post + (element - begin)"
                    : printer->mask
                        ? arena_format(printer->arena,
                                       "(uint32_t)first_post + (vu32)load_%s(targets + element)",
                                       type_tag(target))
                        : "first_post + targets[element]");
    print_block(printer, kernel->body);
    text_line(out, "}");
    if (sums) text_line(out, "%s = row_sum;", own_sum(printer, sums));
    text_line(out, "}");
}

// A stretch is part of a column here, and names its postsynaptic neuron.
static void print_columns(Printer *printer) {
    Text *out = printer->out;
    const bool has_lanes = printer->mask, is_dense = printer->kernel->is_dense;
    text_line(out, "const gennc_stretch *const last = work->stretches + work->stretch_count;");
    text_line(out,
              "for (const gennc_stretch *stretch = work->stretches; stretch < last; stretch++) {");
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
    else
        print_rows(printer, program);
}
