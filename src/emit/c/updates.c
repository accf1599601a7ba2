// The loops of a custom update's pass, and its reductions.
#include "emit/c/loops.h"

static const char *accumulator(Printer *printer, unsigned reduction) {
    return arena_format(printer->arena, "partial%u", reduction);
}

static const char *fold_scalars(Printer *printer, Fold fold, const char *total, const char *value) {
    if (fold == FOLD_SUM) return arena_format(printer->arena, "%s + %s", total, value);
    return arena_format(printer->arena, "%s %c %s ? %s : %s", value, fold == FOLD_MAX ? '>' : '<',
                        total, value, total);
}

// Without a mask, all lanes take part. A comparison with NaN fails, so extremes skip it, as fmax
// and fmin do.
static const char *fold_lanes(Printer *printer, Fold fold, Type type, const char *mask,
                              const char *total, const char *value) {
    Arena *arena = printer->arena;
    const char *vector = vector_type(arena, type);
    if (fold == FOLD_SUM) {
        const char *sum = arena_format(arena, "%s + %s", total, value);
        return mask ? arena_format(arena, "%s_select(%s, %s, %s)", vector, mask, sum, total) : sum;
    }
    return arena_format(arena, "%s_select(%s%s%s_%s(%s, %s), %s, %s)", vector, mask ? mask : "",
                        mask ? " & " : "", vector, fold == FOLD_MAX ? "gt" : "lt", value, total,
                        value, total);
}

// Extremes are exact in their own type, where a vector holds the most of them.
static Type lane_accumulator_type(const Reduction *reduction) {
    return reduction->fold == FOLD_SUM ? accumulator_type(reduction)
                                       : type_promoted(reduction->target->type);
}

static bool uses_vsum(const Printer *printer, const Reduction *reduction) {
    return printer->mask && reduction->fold == FOLD_SUM && type_is_real(reduction->target->type);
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
    if (!reduction->over_elements) {
        print_batch_reduction(printer, stmt, reduction);
        return;
    }
    const char *total = accumulator(printer, stmt->index);
    Expr *value = stmt->operands.items[0];
    if (uses_vsum(printer, reduction)) {
        text_line(printer->out, "%s = vsum_add_%s(%s, %s, %s);", total, type_tag(value->type),
                  total, print_lanes(printer, value), printer->mask->name);
        return;
    }
    const Type type = lane_accumulator_type(reduction);
    value = expr_convert(printer->arena, value, type);
    text_line(printer->out, "%s = %s;", total,
              printer->mask
                  ? fold_lanes(printer, reduction->fold, type, printer->mask->name, total,
                               print_lanes(printer, value))
                  : fold_scalars(printer, reduction->fold, total, print_expr(printer, value)));
}

static void start_reduction(Printer *printer, const Reduction *reduction, const char *total) {
    Arena *arena = printer->arena;
    const Type type = lane_accumulator_type(reduction);
    const Expr *identity = expr_convert(
        arena, expr_constant(arena, fold_identity(reduction->fold, reduction->target->type)), type);
    if (uses_vsum(printer, reduction))
        text_line(printer->out, "vsum %s = vsum_zero();", total);
    else if (printer->mask)
        text_line(printer->out, "%s %s = %s;", vector_type(arena, type), total,
                  print_lanes(printer, identity));
    else
        text_line(printer->out, "%s %s = %s;", type_name(type), total,
                  print_expr(printer, identity));
}

static const char *reduction_result(Printer *printer, const Reduction *reduction,
                                    const char *total) {
    static const char *const folds[] = {"sum", "max", "min"};
    if (!printer->mask) return total;
    if (uses_vsum(printer, reduction)) return arena_format(printer->arena, "vsum_total(%s)", total);
    return arena_format(printer->arena, "%s_fold_%s(%s)",
                        vector_type(printer->arena, lane_accumulator_type(reduction)),
                        folds[reduction->fold], total);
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
            start_reduction(printer, &reductions.items[i], accumulator(printer, i));
    print_element_loop(printer);
    for (unsigned i = 0; i < reductions.count; i++)
        if (reductions.items[i].over_elements)
            text_line(out, "((%s *)work->partials[%u])[batch * work->partial_stride] = %s;",
                      type_name(accumulator_type(&reductions.items[i])), i,
                      reduction_result(printer, &reductions.items[i], accumulator(printer, i)));
    text_line(out, "}");
}
