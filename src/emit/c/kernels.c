// The C back end: loops over lanes around each kernel's code. gennc/cpu.h describes the `work` that
// the runtime hands to a kernel.
#include "emit/files.h"
#include "emit/printer.h"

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

static void print_reduction(Printer *printer, const Stmt *stmt) {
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

static void print_accumulate(Printer *printer, const Expr *place, const Expr *value) {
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

static void print_fault(Printer *printer, Expr *const *operands) {
    const bool has_lanes = is_varying(printer, operands[1]) || is_varying(printer, operands[2]);
    if (has_lanes) text_line(printer->out, "const int lane = first_lane(%s);", printer->mask->name);
    text_line(printer->out, "work->fault = (gennc_fault){%s, {%s, %s}};",
              print_expr(printer, operands[0]), print_lane(printer, operands[1], "lane"),
              print_lane(printer, operands[2], "lane"));
    text_line(printer->out, "return;");
}

static void print_add_synapse(Printer *printer, const Expr *neuron) {
    if (printer->mask) {
        text_line(printer->out, "add_synapses(others, &cursor, %s, %s);",
                  print_lanes(printer, neuron), printer->mask->name);
        return;
    }
    text_line(printer->out, "if (others) others[cursor] = %s;", print_expr(printer, neuron));
    text_line(printer->out, "cursor++;");
}

static void print_yield(Printer *printer, const Expr *value) {
    const Type type = value->type;
    if (!printer->mask) {
        text_line(printer->out, "((%s *)out)[element] = %s;", type_name(type),
                  print_expr(printer, value));
        return;
    }
    if (type == TYPE_BOOL) value = expr_convert(printer->arena, (Expr *)value, TYPE_I32);
    text_line(printer->out, "store_%s((%s *)out + element, %s, live);", type_tag(type),
              type_name(type), print_lanes(printer, value));
}

static const char *list_name(Printer *printer, unsigned list) {
    return list == 0 ? "spikes" : arena_format(printer->arena, "events%u", list);
}

static void print_spike(Printer *printer, unsigned list) {
    const char *name = list_name(printer, list);
    if (printer->mask)
        text_line(printer->out, "%s_count = append_lanes(%s, %s_count, (uint32_t)element, %s);",
                  name, name, name, printer->mask->name);
    else
        text_line(printer->out, "%s[%s_count++] = (uint32_t)element;", name, name);
}

static void print_effect(Printer *printer, const Stmt *stmt) {
    Text *out = printer->out;
    Expr *const *operands = stmt->operands.items;
    switch (stmt->effect) {
    case EFFECT_ACCUMULATE:
        if (stmt->index == SIDE_PRE && !printer->kernel->by_column)
            print_row_sum(printer, operands[1]);
        else
            print_accumulate(printer, operands[0], operands[1]);
        break;
    case EFFECT_SPIKE: print_spike(printer, stmt->index); break;
    case EFFECT_ADD_SYNAPSE: print_add_synapse(printer, operands[0]); break;
    case EFFECT_YIELD: print_yield(printer, operands[0]); break;
    case EFFECT_REDUCE: print_reduction(printer, stmt); break;
    case EFFECT_FAULT: print_fault(printer, operands); break;
    default:
        // Rows are made twice, first only to be counted.
        if (printer->kernel->kind == KERNEL_WIRING) text_line(out, "if (others) {");
        print_printf(printer, stmt);
        if (printer->kernel->kind == KERNEL_WIRING) text_line(out, "}");
    }
}

static void declare_site_words(void *context, Stmt *stmt) {
    Printer *printer = context;
    if (stmt->kind == STMT_DRAW && stmt->sample == SAMPLE_SITE_WORD)
        text_line(printer->out, "_Alignas(64) uint32_t %stile[64];",
                  symbol_name(printer, stmt->symbol));
}

static void draw_site_words(void *context, Stmt *stmt) {
    Printer *printer = context;
    if (stmt->kind != STMT_DRAW || stmt->sample != SAMPLE_SITE_WORD) return;
    Expr *const *position = stmt->operands.items;
    text_line(printer->out,
              "if (element %% 64 == 0) gennc_site_words(%stile, %s, %s, %s, %u, element);",
              symbol_name(printer, stmt->symbol), print_expr(printer, position[0]),
              print_expr(printer, position[1]), print_expr(printer, position[2]), stmt->index);
}

static void open_element_loop(Printer *printer) {
    Text *out = printer->out;
    const Block body = printer->kernel->body;
    if (!printer->mask) {
        if (printer->kernel->kind == KERNEL_DELIVER) text_line(out, "UNROLL_BY_4");
        text_line(out, "for (size_t element = begin; element < end; element++) {");
        return;
    }
    block_visit(body, declare_site_words, printer);
    text_line(out, "for (size_t element = begin; element < end; element += LANES) {");
    text_line(out, "const vmask live = vmask_first(end - element);");
    block_visit(body, draw_site_words, printer);
}

static void print_element_loop(Printer *printer) {
    open_element_loop(printer);
    print_block(printer, printer->kernel->body);
    text_line(printer->out, "}");
}

static void read_coordinate(Printer *printer, Coordinate coordinate, const char *value) {
    if (!kernel_uses(printer->kernel, coordinate)) return;
    const Symbol *symbol = printer->kernel->coordinates[coordinate];
    const bool is_listed = printer->mask && printer->forms[coordinate] == LANES_LISTED;
    text_line(printer->out, "const %s %s = %s;", is_listed ? "vu32" : type_name(symbol->type),
              symbol->name, value);
}

static void print_neurons(Printer *printer) {
    const unsigned lists = kernel_list_count(printer->kernel);
    for (unsigned list = 0; list < lists; list++) {
        const char *name = list_name(printer, list);
        text_line(printer->out, "uint32_t *const %s = gennc_list_of(work, %u) + 1, %s_count = 0;",
                  name, list, name);
    }
    print_element_loop(printer);
    for (unsigned list = 0; list < lists; list++)
        text_line(printer->out, "*gennc_list_of(work, %u) = %s_count;", list,
                  list_name(printer, list));
}

static void print_prefetch(Printer *printer) {
    Text *out = printer->out;
    const Kernel *kernel = printer->kernel;
    text_line(out, "if (last - stretch > GENNC_STRETCHES_AHEAD) {");
    text_line(out, "const gennc_stretch *const ahead = stretch + GENNC_STRETCHES_AHEAD;");
    if (!kernel->is_dense) text_line(out, "PREFETCH_STRETCH(targets, ahead);");
    EACH (stmt, kernel->body) {
        const Expr *load = synapse_load(*stmt);
        if (load) text_line(out, "PREFETCH_STRETCH(%s, ahead);", print_base(printer, load));
    }
    text_line(out, "}");
}

static const char *own_sum(Printer *printer, const Expr *place) {
    return arena_format(printer->arena, "(%s)[stretch->neuron]", print_base(printer, place));
}

static void print_delivery(Printer *printer, const Program *program) {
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
    EACH (stmt, printer->kernel->body) {
        const Expr *load = synapse_load(*stmt);
        if (load)
            text_line(out, "prefetch_column(%s, sizeof(%s), work, stretch, at, %s);",
                      print_base(printer, load), type_name(load->type), has_lanes ? "LANES" : "1");
    }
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

static void print_update(Printer *printer) {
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

static void print_initialiser(Printer *printer) {
    text_line(printer->out, "void *const out = work->out;");
    read_coordinate(printer, COORDINATE_PRE, "work->pre");
    read_coordinate(printer, COORDINATE_ROW_LENGTH, "(uint32_t)end");
    open_element_loop(printer);
    read_coordinate(printer, COORDINATE_POST,
                    printer->mask ? "load_u32(work->others + element)" : "work->others[element]");
    print_block(printer, printer->kernel->body);
    text_line(printer->out, "}");
}

static void print_wiring(Printer *printer) {
    Text *out = printer->out;
    text_line(out, "uint32_t *const others = work->others;");
    open_element_loop(printer);
    text_line(out, printer->mask ? "vu32 cursor = load_u32(work->cursors + (element - begin));"
                                 : "uint32_t cursor = work->cursors[element - begin];");
    print_block(printer, printer->kernel->body);
    text_line(out, printer->mask ? "store_u32(work->cursors + (element - begin), cursor, live);"
                                 : "work->cursors[element - begin] = cursor;");
    text_line(out, "}");
}

static bool is_vector(const Kernel *kernel) {
    return strategy_is(kernel->strategies[DECIDE_LANES], LANES_VECTOR);
}

static void print_kernel(Text *out, const Program *program, const Kernel *kernel) {
    Printer printer = printer_create(out, kernel, print_effect);
    if (kernel->by_column) {
        printer.forms[COORDINATE_ELEMENT] = printer.forms[COORDINATE_PRE] = LANES_LISTED;
    } else {
        printer.forms[COORDINATE_ELEMENT] = LANES_CONSECUTIVE;
        printer.forms[COORDINATE_POST] =
            kernel->kind == KERNEL_DELIVER && kernel->is_dense ? LANES_CONSECUTIVE : LANES_LISTED;
    }
    if (is_vector(kernel)) printer_use_lanes(&printer, "live");

    print_kernel_comment(&printer);
    text_line(out, "static void %s(const gennc_arg *args, gennc_work *work) {", kernel->name);
    print_arguments(&printer, "args");
    read_coordinate(&printer, COORDINATE_STEP, "work->step");
    read_coordinate(&printer, COORDINATE_TICK, "work->tick");
    if (kernel->kind != KERNEL_UPDATE) read_coordinate(&printer, COORDINATE_BATCH, "work->batch");
    if (kernel->kind != KERNEL_DELIVER)
        text_line(out, "const size_t begin = work->begin, end = work->end;");
    switch (kernel->kind) {
    case KERNEL_NEURONS: print_neurons(&printer); break;
    case KERNEL_DELIVER:
        if (kernel->by_column)
            print_columns(&printer);
        else
            print_delivery(&printer, program);
        break;
    case KERNEL_UPDATE: print_update(&printer); break;
    case KERNEL_WIRING: print_wiring(&printer); break;
    default: print_initialiser(&printer);
    }
    text_line(out, "}");
}

const char *emit_c_kernels(Arena *arena, const Program *program, Unit unit) {
    Text out = begin_file(arena, program,
                          unit == UNIT_STEP ? "the kernels of steps and updates"
                                            : "the kernels that build it");
    const bool has_kernels = program->kernels[unit].count > 0;
    if (has_kernels && unit == UNIT_STEP) text_line(&out, "#define GENNC_FAST_MADD");
    if (has_kernels)
        text_line(&out, "#define GENNC_SCALAR_BYTES %u",
                  type_bytes(program->network.evaluator.scalar));
    text_line(&out, "#include \"gennc/%s.h\"", has_kernels ? "cpu_kernel" : "cpu");
    EACH (kernel, program->kernels[unit])
        print_kernel(&out, program, *kernel);
    text_blank_line(&out);
    text_line(&out, "gennc_kernel *const %s_%s_code[] = {", program->network.name, unit_name(unit));
    EACH (kernel, program->kernels[unit])
        text_line(&out, "%s,", (*kernel)->name);
    text_line(&out, "NULL,");
    text_line(&out, "};");
    return text_string(&out);
}
