// Sums and extremes that are gathered in registers.
#include "emit/c/loops.h"

const char *fold_scalars(Printer *printer, Fold fold, const char *total, const char *value) {
    if (fold == FOLD_SUM) return arena_format(printer->arena, "%s + %s", total, value);
    return arena_format(printer->arena, "%s %c %s ? %s : %s", value, fold == FOLD_MAX ? '>' : '<',
                        total, value, total);
}

// A comparison with NaN fails, so extremes skip it, as fmax and fmin do.
const char *fold_lanes(Printer *printer, Fold fold, Type type, const char *total,
                       const char *value) {
    Arena *arena = printer->arena;
    if (fold == FOLD_SUM) return arena_format(arena, "%s + %s", total, value);
    const char *name = type_is_real(type) ? fold == FOLD_MAX ? "greater" : "lesser"
                       : fold == FOLD_MAX ? "max"
                                          : "min";
    return arena_format(arena, "%s_%s(%s, %s)", vector_type(arena, type), name, value, total);
}

static bool uses_vsum(const Printer *printer, Running running) {
    return printer->mask && running.fold == FOLD_SUM && running.type == TYPE_F64;
}

void start_running_from(Printer *printer, Running running, const Expr *start) {
    if (uses_vsum(printer, running))
        text_line(printer->out, "vsum %s = vsum_of(%s);", running.name,
                  print_lanes(printer, start));
    else if (printer->mask)
        text_line(printer->out, "%s %s = %s;", vector_type(printer->arena, running.type),
                  running.name, print_lanes(printer, start));
    else
        text_line(printer->out, "%s %s = %s;", type_name(running.type), running.name,
                  print_expr(printer, start));
}

void start_running(Printer *printer, Running running, Number identity) {
    Arena *arena = printer->arena;
    start_running_from(printer, running,
                       expr_convert(arena, expr_constant(arena, identity), running.type));
}

void add_to_running(Printer *printer, Running running, Expr *value) {
    Arena *arena = printer->arena;
    const char *name = running.name;
    if (!uses_vsum(printer, running)) value = expr_convert(arena, value, running.type);
    if (!printer->mask) {
        text_line(printer->out, "%s = %s;", name,
                  fold_scalars(printer, running.fold, name, print_expr(printer, value)));
        return;
    }
    // Idle lanes are made harmless first, so that one iteration waits for just one instruction.
    const char *lanes = print_lanes(printer, value);
    if (!running.is_column)
        lanes = arena_format(
            arena, "%s_select(%s, %s, %s)", vector_type(arena, value->type), printer->mask->name,
            lanes,
            print_lanes(printer, expr_constant(arena, fold_identity(running.fold, value->type))));
    if (uses_vsum(printer, running))
        text_line(printer->out, "%s = vsum_add_%s(%s, %s);", name, type_tag(value->type), name,
                  lanes);
    else
        text_line(printer->out, "%s = %s;", name,
                  fold_lanes(printer, running.fold, running.type, name, lanes));
}

const char *running_lanes(Printer *printer, Running running) {
    return uses_vsum(printer, running)
               ? arena_format(printer->arena, "vsum_lanes(%s)", running.name)
               : running.name;
}

const char *running_result(Printer *printer, Running running) {
    static const char *const folds[] = {"sum", "max", "min"};
    if (!printer->mask) return running.name;
    return arena_format(printer->arena, "%s_fold_%s(%s)", vector_type(printer->arena, running.type),
                        folds[running.fold], running_lanes(printer, running));
}
