// The C back end: loops over lanes around each kernel's code. gennc/cpu.h describes the `work` that
// the runtime hands to a kernel.
#include "emit/c/loops.h"

static void print_fault(Printer *printer, Expr *const *operands) {
    const bool has_lanes = is_varying(printer, operands[1]) || is_varying(printer, operands[2]);
    if (has_lanes) text_line(printer->out, "const int lane = first_lane(%s);", printer->mask->name);
    text_line(printer->out, "work->fault = (gennc_fault){%s, .values = {%s, %s}};",
              print_expr(printer, operands[0]), print_lane(printer, operands[1], "lane"),
              print_lane(printer, operands[2], "lane"));
    text_line(printer->out, "return;");
}

static void print_add_synapse(Printer *printer, const Stmt *stmt) {
    static const char *const lists[] = {"others", "entries"};
    Text *out = printer->out;
    EACH (operand, stmt->operands) {
        const char *list = lists[operand - stmt->operands.items];
        if (printer->mask)
            text_line(out, "if (is_filling) GENNC_SCATTER(work->%s, cursor, %s, %s);", list,
                      print_lanes(printer, *operand), printer->mask->name);
        else
            text_line(out, "if (is_filling) work->%s[cursor] = %s;", list,
                      print_expr(printer, *operand));
    }
    if (printer->mask)
        text_line(out, "cursor = vu32_select(%s, cursor + 1, cursor);", printer->mask->name);
    else
        text_line(out, "cursor++;");
}

static void print_set_bits(Printer *printer, const Expr *place, const Expr *bits) {
    const char *base = print_base(printer, place);
    if (printer->mask) text_line(printer->out, "GENNC_EACH_LANE(lane, %s) {", printer->mask->name);
    text_line(printer->out, "__atomic_fetch_or(%s + %s, %s, __ATOMIC_RELAXED);", base,
              print_lane(printer, place->operands[2], "lane"), print_lane(printer, bits, "lane"));
    if (printer->mask) text_line(printer->out, "}");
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
    case EFFECT_ACCUMULATE: print_accumulate(printer, stmt); break;
    case EFFECT_SPIKE: print_spike(printer, stmt->index); break;
    case EFFECT_ADD_SYNAPSE: print_add_synapse(printer, stmt); break;
    case EFFECT_SET_BITS: print_set_bits(printer, operands[0], operands[1]); break;
    case EFFECT_YIELD: print_yield(printer, operands[0]); break;
    case EFFECT_REDUCE: print_reduction(printer, stmt); break;
    case EFFECT_FAULT: print_fault(printer, operands); break;
    default:
        // Rows are made twice, first only to be counted.
        if (printer->kernel->kind == KERNEL_WIRING) text_line(out, "if (is_filling) {");
        print_printf(printer, "gennc_printf", stmt);
        if (printer->kernel->kind == KERNEL_WIRING) text_line(out, "}");
    }
}

static bool is_site_word(const Stmt *stmt) {
    return stmt->kind == STMT_DRAW && stmt->sample == SAMPLE_SITE_WORD;
}

static void note_site_word(void *found, Stmt *stmt) {
    *(bool *)found |= is_site_word(stmt);
}

bool draws_site_words(const Kernel *kernel) {
    bool found = false;
    block_visit(kernel->body, note_site_word, &found);
    return found;
}

static void declare_site_words(void *context, Stmt *stmt) {
    Printer *printer = context;
    if (is_site_word(stmt))
        text_line(printer->out, "DECLARE_WORD_TILE(%stile);", symbol_name(printer, stmt->symbol));
}

bool is_short(const Kernel *kernel) {
    enum { MOST_COST = 80 };
    return !kernel->is_exact && block_count(kernel->body, STMT_LOOP) == 0 &&
           block_cost(kernel->body) <= MOST_COST;
}

void open_vector_loop(Printer *printer, const char *at, const char *first, const char *present) {
    const bool has_two = is_short(printer->kernel);
    if (has_two)
        text_line(printer->out, "FOR_WHOLE_VECTORS_FIRST(%s, %s, end) {", at, first);
    else
        text_line(printer->out, "for (size_t %s = %s; %s < end; %s += LANES) {", at, first, at, at);
    text_line(printer->out, "const vmask live = %s(end - %s)%s%s;",
              has_two ? "LIVE_LANES" : "vmask_first", at, present ? " & " : "",
              present ? present : "");
}

void open_element_loop(Printer *printer, const char *present) {
    Text *out = printer->out;
    const Block body = printer->kernel->body;
    if (!printer->mask) {
        if (printer->kernel->kind == KERNEL_DELIVER) text_line(out, "UNROLL_BY_4");
        text_line(out, "for (size_t element = begin; element < end; element++) {");
        return;
    }
    block_visit(body, declare_site_words, printer);
    open_vector_loop(printer, "element", "begin", present);
}

void print_element_loop(Printer *printer) {
    open_element_loop(printer, NULL);
    print_block(printer, printer->kernel->body);
    text_line(printer->out, "}");
}

void open_batch_loop(Printer *printer) {
    text_line(printer->out,
              "for (uint32_t batch = work->batch; batch < work->batch_end; batch++) {");
}

void read_coordinate(Printer *printer, Coordinate coordinate, const char *value) {
    if (!kernel_uses(printer->kernel, coordinate)) return;
    const Symbol *symbol = printer->kernel->coordinates[coordinate];
    const bool is_listed = printer->mask && printer->forms[coordinate] == LANES_LISTED;
    text_line(printer->out, "const %s %s = %s;", is_listed ? "vu32" : type_name(symbol->type),
              symbol->name, value);
}

static void print_neurons(Printer *printer, bool is_batched) {
    Text *out = printer->out;
    const unsigned lists = kernel_list_count(printer->kernel);
    if (is_batched) open_batch_loop(printer);
    const char *batch = is_batched ? "batch" : "work->batch";
    for (unsigned list = 0; list < lists; list++) {
        const char *name = list_name(printer, list);
        text_line(out, "uint32_t *const %s = gennc_list_of(work, %u, %s) + 1, %s_count = 0;", name,
                  list, batch, name);
    }
    print_element_loop(printer);
    for (unsigned list = 0; list < lists; list++)
        text_line(out, "%s[-1] = %s_count;", list_name(printer, list), list_name(printer, list));
    if (is_batched) text_line(out, "}");
}

static void print_initialiser(Printer *printer) {
    const char *form = printer->mask ? "load_u32(work->%s + element)" : "work->%s[element]";
    text_line(printer->out, "void *const out = work->out;");
    read_coordinate(printer, COORDINATE_PRE, "work->pre");
    read_coordinate(printer, COORDINATE_ROW_LENGTH, "work->row_length");
    open_element_loop(printer, NULL);
    read_coordinate(printer, COORDINATE_POST,
                    printer->kernel->storage == ROWS_DENSE
                        ? "element"
                        : arena_format(printer->arena, form, "others"));
    read_coordinate(printer, COORDINATE_ENTRY, arena_format(printer->arena, form, "entries"));
    print_block(printer, printer->kernel->body);
    text_line(printer->out, "}");
}

static void note_unchecked_loop(void *found, Stmt *stmt) {
    *(bool *)found |= stmt->kind == STMT_LOOP &&
                      block_count_effects(stmt->body, EFFECT_ADD_SYNAPSE) > 0 &&
                      block_count_effects(stmt->body, EFFECT_FAULT) == 0;
}

static void print_wiring(Printer *printer) {
    Text *out = printer->out;
    const bool has_lanes = printer->mask;
    // Targets that need no check need not be worked out in order to be counted.
    bool counts_apart = false;
    block_visit(printer->kernel->body, note_unchecked_loop, &counts_apart);
    text_line(out, counts_apart ? "COMPILED_FOR_EACH_CASE(is_filling, work->others != NULL) {"
                                : "const bool is_filling = work->others != NULL;");
    read_coordinate(printer, COORDINATE_FIRST_POST, "work->first_post");
    read_coordinate(printer, COORDINATE_POST_COUNT, "work->post_count");
    text_line(out, "for (size_t at = begin; at < end; at%s) {", has_lanes ? " += LANES" : "++");
    if (has_lanes) text_line(out, "const vmask live = vmask_first(end - at);");
    read_coordinate(printer, COORDINATE_ELEMENT,
                    has_lanes ? "load_u32(work->lines + at)" : "work->lines[at]");
    text_line(out, has_lanes ? "vu32 cursor = load_u32(work->cursors + at);"
                             : "uint32_t cursor = work->cursors[at];");
    print_block(printer, printer->kernel->body);
    text_line(out, has_lanes ? "store_u32(work->cursors + at, cursor, live);"
                             : "work->cursors[at] = cursor;");
    text_line(out, "}");
    if (counts_apart) text_line(out, "}");
}

static bool is_vector(const Kernel *kernel) {
    return !strategy_is(kernel->strategies[DECIDE_LANES], LANES_ONE);
}

static void choose_forms(Printer *printer) {
    const Kernel *kernel = printer->kernel;
    LaneForm *forms = printer->forms;
    if (kernel->by_column) {
        forms[COORDINATE_ELEMENT] = forms[COORDINATE_PRE] = LANES_LISTED;
        return;
    }
    forms[COORDINATE_ELEMENT] = kernel->kind == KERNEL_WIRING ? LANES_LISTED : LANES_CONSECUTIVE;
    forms[COORDINATE_POST] = kernel->storage <= ROWS_BITS ? LANES_CONSECUTIVE : LANES_LISTED;
    forms[COORDINATE_ENTRY] = LANES_LISTED;
    // Neighbouring synapses of a convolution mostly differ in their output channel alone.
    printer->expects_runs =
        kernel->kind == KERNEL_DELIVER &&
        (kernel->storage == ROWS_DIAGONAL || kernel_uses(kernel, COORDINATE_ENTRY));
}

static void print_kernel(Text *out, const Program *program, const Kernel *kernel) {
    Printer printer = printer_create(out, kernel, print_effect);
    choose_forms(&printer);
    // Networks in batches are mostly trained ones, which fire often in their long steps.
    printer.expects_spikes = program->network.batch_size > 1 && program->network.dt >= 1;
    if (is_vector(kernel)) printer_use_lanes(&printer, "live");

    print_kernel_comment(&printer);
    text_line(out, "static void %s(const gennc_arg *args, gennc_work *work) {", kernel->name);
    print_arguments(&printer, "args");
    read_coordinate(&printer, COORDINATE_STEP, "work->step");
    read_coordinate(&printer, COORDINATE_TICK, "work->tick");
    read_coordinate(&printer, COORDINATE_STEPS, "work->steps_taken");
    read_coordinate(&printer, COORDINATE_PART, "work->part");
    const bool takes_cohort = kernel->kind == KERNEL_NEURONS && program->network.batch_size > 1;
    if (kernel->kind != KERNEL_UPDATE && !takes_cohort)
        read_coordinate(&printer, COORDINATE_BATCH, "work->batch");
    if (kernel->kind != KERNEL_DELIVER)
        text_line(out, "const size_t begin = work->begin, end = work->end;");
    switch (kernel->kind) {
    case KERNEL_NEURONS: print_neurons(&printer, takes_cohort); break;
    case KERNEL_DELIVER: print_delivery(&printer, program); break;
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
