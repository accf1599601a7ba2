// The loops of a custom update's pass, and its reductions.
#include "emit/c/loops.h"

static const char *accumulator(Printer *printer, unsigned reduction) {
    return arena_format(printer->arena, "partial%u", reduction);
}

static Running running_of(Printer *printer, unsigned index) {
    const Reduction *reduction = &printer->kernel->reductions.items[index];
    return (Running){accumulator(printer, index), reduction->fold,
                     running_type(reduction->fold, reduction->target->type)};
}

static void print_batch_reduction(Printer *printer, const Stmt *stmt, const Reduction *reduction) {
    Arena *arena = printer->arena;
    const Type type = accumulator_type(reduction);
    const Expr *value = expr_convert(arena, stmt->operands.items[0], type);
    const char *row = accumulator(printer, stmt->index);
    if (!printer->mask) {
        const char *total = arena_format(arena, "%s[element - begin]", row);
        text_line(printer->out, "%s = %s;", total,
                  fold_scalars(printer, reduction->fold, total, print_expr(printer, value)));
        return;
    }
    const char *total = arena_format(arena, "load_%s(%s + (element - begin))", type_tag(type), row);
    // The runtime leaves room for whole vectors here.
    text_line(printer->out, "store_%s(%s + (element - begin), %s, vmask_splat(true));",
              type_tag(type), row,
              fold_lanes(printer, reduction->fold, type, NULL, total, print_lanes(printer, value)));
}

void print_reduction(Printer *printer, const Stmt *stmt) {
    const Reduction *reduction = &printer->kernel->reductions.items[stmt->index];
    if (reduction->over_elements)
        add_to_running(printer, running_of(printer, stmt->index), stmt->operands.items[0]);
    else
        print_batch_reduction(printer, stmt, reduction);
}

void print_update(Printer *printer) {
    Text *out = printer->out;
    const Reductions reductions = printer->kernel->reductions;
    for (unsigned i = 0; i < reductions.count; i++)
        if (!reductions.items[i].over_elements)
            text_line(out, "%s *const %s = work->partials[%u];",
                      type_name(accumulator_type(&reductions.items[i])), accumulator(printer, i),
                      i);
    text_line(out, "for (uint32_t batch = work->batch; batch < work->batch_end; batch++) {");
    for (unsigned i = 0; i < reductions.count; i++)
        if (reductions.items[i].over_elements)
            start_running(
                printer, running_of(printer, i),
                fold_identity(reductions.items[i].fold, reductions.items[i].target->type));
    print_element_loop(printer);
    for (unsigned i = 0; i < reductions.count; i++)
        if (reductions.items[i].over_elements)
            text_line(out, "((%s *)work->partials[%u])[batch * work->partial_stride] = %s;",
                      type_name(accumulator_type(&reductions.items[i])), i,
                      running_result(printer, running_of(printer, i)));
    text_line(out, "}");
}
