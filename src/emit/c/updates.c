// The loops of a custom update's pass, and its reductions.
#include "emit/c/loops.h"

// Results along the batch stay in registers for this many instances, each a stream from memory.
enum { INSTANCES_AT_ONCE = 8 };

static Running running_of(Printer *printer, const Reduction *reduction) {
    const ptrdiff_t index = reduction - printer->kernel->reductions.items;
    return (Running){arena_format(printer->arena, "partial%td", index), reduction->fold,
                     running_type(reduction->fold, reduction->target->type),
                     .is_column = !reduction->over_elements};
}

void print_reduction(Printer *printer, const Stmt *stmt) {
    add_to_running(printer, running_of(printer, &printer->kernel->reductions.items[stmt->index]),
                   stmt->operands.items[0]);
}

static void start_reductions(Printer *printer, bool over_elements) {
    EACH (reduction, printer->kernel->reductions)
        if (reduction->over_elements == over_elements)
            start_running(printer, running_of(printer, reduction),
                          fold_identity(reduction->fold, reduction->target->type));
}

static void finish_instance(Printer *printer, const Reduction *reduction) {
    Text *out = printer->out;
    const Running running = running_of(printer, reduction);
    const char *result = fresh_name(printer, "result");
    text_line(out, "const %s %s = %s;", type_name(running.type), result,
              running_result(printer, running));
    text_line(out, "if (work->partials) gennc_partials_of(work, batch)[%td].%c = %s;",
              reduction - printer->kernel->reductions.items, argument_field(running.type), result);
    text_line(out, "else %s[batch] = (%s)%s;", symbol_name(printer, reduction->address),
              type_name(reduction->target->type), result);
}

static void finish_instances(Printer *printer) {
    EACH (reduction, printer->kernel->reductions)
        if (reduction->over_elements) finish_instance(printer, reduction);
}

static const char *column_at(Printer *printer, const Reduction *reduction) {
    const Type type = running_of(printer, reduction).type;
    return arena_format(printer->arena, "GENNC_COLUMN(%s, %td)", type_name(type),
                        reduction - printer->kernel->reductions.items);
}

static void store_total(Printer *printer, Type type, const char *place, Running total) {
    const char *own = vector_type(printer->arena, total.type),
               *stored = vector_type(printer->arena, type);
    if (!printer->mask)
        text_line(printer->out, "*(%s) = (%s)%s;", place, type_name(type), total.name);
    else if (type_promoted(type) == total.type)
        text_line(printer->out, "store_%s(%s, %s, live);", type_tag(type), place, total.name);
    else
        text_line(printer->out, "store_%s(%s, %s_from_%s(%s), live);", type_tag(type), place,
                  stored, own, total.name);
}

// Joins these instances' total to that of the ones before. Floats have room to spare in a double;
// doubles carry what rounding takes from them.
static void finish_column(Printer *printer, const Reduction *reduction) {
    Arena *arena = printer->arena;
    Text *out = printer->out;
    Running total = running_of(printer, reduction);
    const char *own = running_lanes(printer, total), *column = column_at(printer, reduction);
    const char *type = printer->mask ? vector_type(arena, total.type) : type_name(total.type);
    const char *before = printer->mask
                             ? arena_format(arena, "load_%s(%s)", type_tag(total.type), column)
                             : arena_format(arena, "*%s", column);
    total.name = fresh_name(printer, "total");
    text_line(out, "%s %s = %s;", type, total.name, own);
    if (total.fold == FOLD_SUM && reduction->target->type == TYPE_F64)
        text_line(out, "%s = %s_add_to_column(%s, %s, first == 0);", total.name,
                  printer->mask ? type : "f64", column, total.name);
    else
        text_line(out, "if (first > 0) %s = %s;", total.name,
                  printer->mask ? fold_lanes(printer, total.fold, total.type, before, total.name)
                                : fold_scalars(printer, total.fold, before, total.name));
    text_line(out, "if (last < work->batch_end) {");
    store_total(printer, total.type, column, total);
    text_line(out, "} else {");
    store_total(printer, reduction->target->type,
                arena_format(arena, "%s + element", symbol_name(printer, reduction->address)),
                total);
    text_line(out, "}");
}

// Whatever is kept for an instance from one element to the next makes the instances go one by one.
static bool keeps_to_instance(const Kernel *kernel) {
    bool found = draws_site_words(kernel);
    EACH (reduction, kernel->reductions)
        found |= reduction->over_elements;
    return found;
}

static void print_columns(Printer *printer) {
    Text *out = printer->out;
    const bool one_by_one = keeps_to_instance(printer->kernel);
    const int at_once = one_by_one ? 1 : INSTANCES_AT_ONCE;
    text_line(out, "for (uint32_t first = 0; first < work->batch_end; first += %d) {", at_once);
    if (one_by_one)
        text_line(out, "const uint32_t batch = first, last = first + 1;");
    else
        text_line(out, "const uint32_t last = u32_min(first + %d, work->batch_end);", at_once);
    start_reductions(printer, true);
    open_element_loop(printer, NULL);
    start_reductions(printer, false);
    if (!one_by_one) text_line(out, "for (uint32_t batch = first; batch < last; batch++) {");
    print_block(printer, printer->kernel->body);
    if (!one_by_one) text_line(out, "}");
    EACH (reduction, printer->kernel->reductions)
        if (!reduction->over_elements) finish_column(printer, reduction);
    text_line(out, "}");
    finish_instances(printer);
    text_line(out, "}");
}

void print_update(Printer *printer) {
    EACH (reduction, printer->kernel->reductions) {
        if (reduction->over_elements) continue;
        print_columns(printer);
        return;
    }
    open_batch_loop(printer);
    start_reductions(printer, true);
    print_element_loop(printer);
    finish_instances(printer);
    text_line(printer->out, "}");
}
