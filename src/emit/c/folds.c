// Sums and extremes that are gathered in registers.
#include "emit/c/loops.h"

const char *fold_scalars(Printer *printer, Fold fold, const char *total, const char *value) {
    if (fold == FOLD_SUM) return arena_format(printer->arena, "%s + %s", total, value);
    return arena_format(printer->arena, "%s %c %s ? %s : %s", value, fold == FOLD_MAX ? '>' : '<',
                        total, value, total);
}

// A comparison with NaN fails, so extremes skip it, as fmax
// and fmin do.
const char *fold_lanes(Printer *printer, Fold fold, Type type, const char *mask, const char *total,
                       const char *value) {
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

static bool uses_vsum(const Printer *printer, Running running) {
    return printer->mask && running.fold == FOLD_SUM && running.type == TYPE_F64;
}

void start_running(Printer *printer, Running running, Number identity) {
    Arena *arena = printer->arena;
    const Expr *start = expr_convert(arena, expr_constant(arena, identity), running.type);
    if (uses_vsum(printer, running))
        text_line(printer->out, "vsum %s = vsum_zero();", running.name);
    else if (printer->mask)
        text_line(printer->out, "%s %s = %s;", vector_type(arena, running.type), running.name,
                  print_lanes(printer, start));
    else
        text_line(printer->out, "%s %s = %s;", type_name(running.type), running.name,
                  print_expr(printer, start));
}

void add_to_running(Printer *printer, Running running, Expr *value) {
    const char *name = running.name;
    if (uses_vsum(printer, running)) {
        text_line(printer->out, "%s = vsum_add_%s(%s, %s, %s);", name, type_tag(value->type), name,
                  print_lanes(printer, value), printer->mask->name);
        return;
    }
    value = expr_convert(printer->arena, value, running.type);
    text_line(printer->out, "%s = %s;", name,
              printer->mask
                  ? fold_lanes(printer, running.fold, running.type, printer->mask->name, name,
                               print_lanes(printer, value))
                  : fold_scalars(printer, running.fold, name, print_expr(printer, value)));
}

const char *running_result(Printer *printer, Running running) {
    static const char *const folds[] = {"sum", "max", "min"};
    if (!printer->mask) return running.name;
    if (uses_vsum(printer, running))
        return arena_format(printer->arena, "vsum_total(%s)", running.name);
    return arena_format(printer->arena, "%s_fold_%s(%s)", vector_type(printer->arena, running.type),
                        folds[running.fold], running.name);
}
