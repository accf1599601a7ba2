// Dense rows or bitmasks, a band at a time. Lanes keep to the same targets while they go down the
// band, so what they read of those neurons, and what they add to them, stays in registers.
#include "emit/c/loops.h"

#include <string.h>

typedef struct {
    Printer *printer;
    Block sums; // the first accumulation into each place
    bool fits;
} Band;

static void survey(void *context, Stmt *stmt) {
    Band *band = context;
    Printer *printer = band->printer;
    if (stmt->kind != STMT_EFFECT || stmt->effect != EFFECT_ACCUMULATE) return;
    const Expr *place = stmt->operands.items[0];
    band->fits &= stmt->index != AIM_ROW && is_of_neuron(place, COORDINATE_POST);
    EACH (known, band->sums) {
        const Expr *other = (*known)->operands.items[0];
        if (other->operands[0]->symbol != place->operands[0]->symbol) continue;
        // Two slots of one ring might turn out to be the same.
        band->fits =
            band->fits && strcmp(print_base(printer, other), print_base(printer, place)) == 0;
        return;
    }
    PUSH(printer->arena, band->sums, stmt);
}

static Band survey_band(Printer *printer) {
    const Kernel *kernel = printer->kernel;
    Band band = {printer, .fits = printer->mask && kernel->storage <= ROWS_BITS &&
                                  !kernel->by_column && !draws_site_words(kernel)};
    if (band.fits) block_visit(kernel->body, survey, &band);
    return band;
}

bool fits_bands(Printer *printer) {
    return survey_band(printer).fits;
}

Running band_total(Printer *printer, const Stmt *stmt) {
    const Expr *place = stmt->operands.items[0];
    return (Running){
        arena_format(printer->arena, "%stotal", symbol_name(printer, place->operands[0]->symbol)),
        stmt->fold, place->type,
        .is_column = !printer->mask->outer && printer->kernel->storage == ROWS_DENSE};
}

// Going down a band defeats the processor's own guesses. A step more likely finds its rows in the
// cache.
static void prefetch_next_band(Printer *printer) {
    const Exprs loads = synapse_loads(printer->arena, printer->kernel);
    EACH (load, loads)
        text_line(printer->out, "__builtin_prefetch(%s + element + 2 * height * spacing, 0, 2);",
                  print_base(printer, *load));
}

void print_bands(Printer *printer) {
    Text *out = printer->out;
    const bool is_sweep = printer->kernel->is_sweep;
    const Block sums = survey_band(printer).sums;
    printer->is_in_band = true;
    text_line(out,
              "const size_t first_post = work->first_post, end = first_post + work->post_count;");
    text_line(out, "const size_t height = gennc_band_height(work);");
    if (is_sweep && (kernel_uses(printer->kernel, COORDINATE_ELEMENT) ||
                     kernel_uses(printer->kernel, COORDINATE_ROW_START)))
        text_line(out, "const size_t spacing = work->row_length;");
    text_line(out, "const size_t rows = work->%s;", is_sweep ? "end" : "stretch_count");
    read_coordinate(printer, COORDINATE_FIRST_POST, "work->first_post");
    read_coordinate(printer, COORDINATE_POST_COUNT, "work->post_count");
    read_coordinate(printer, COORDINATE_ROW_LENGTH, "work->post_count");
    text_line(out, "for (size_t top = %s; top < rows; top += height) {",
              is_sweep ? "work->begin" : "0");
    text_line(out, "const size_t bottom = u64_min(top + height, rows);");
    open_vector_loop(printer, "post", "first_post", NULL);
    const Block code = hoist_loads(printer, COORDINATE_POST);
    EACH (sum, sums)
        start_running_from(printer, band_total(printer, *sum), (*sum)->operands.items[0]);

    const bool has_bits = printer->kernel->storage == ROWS_BITS;
    const char *pre = is_sweep ? "(uint32_t)row" : "work->stretches[row].neuron";
    if (has_bits) text_line(out, "const vmask targets = live;");
    if (is_sweep && !printer->kernel->is_pass && is_short(printer->kernel))
        text_line(out, "UNROLL_BY_4");
    text_line(out, "for (size_t row = top; row < bottom; row++) {");
    if (has_bits)
        text_line(out, "const vmask live = targets & load_bits(gennc_bits_of(work, %s), post);",
                  pre);
    const char *start = is_sweep ? "row * spacing" : "work->stretches[row].first - first_post";
    read_coordinate(printer, COORDINATE_PRE, pre);
    read_coordinate(printer, COORDINATE_ROW_START,
                    arena_format(printer->arena, "%s + first_post", start));
    read_coordinate(printer, COORDINATE_ELEMENT, arena_format(printer->arena, "%s + post", start));
    if (printer->kernel->is_pass) prefetch_next_band(printer);
    print_block(printer, code);
    text_line(out, "}");

    EACH (sum, sums) {
        const Expr *place = (*sum)->operands.items[0];
        text_line(out, "store_%s(%s + post, %s, live);", type_tag(place->type),
                  print_base(printer, place), running_lanes(printer, band_total(printer, *sum)));
    }
    text_line(out, "}");
    text_line(out, "}");
}
