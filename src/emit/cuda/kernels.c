// The CUDA back end. Every kernel is a device function for one numbered item of a job;
// cuda/device.cuh has the launches that call it, and says which element an item stands for.
#include "emit/files.h"
#include "emit/printer.h"

static bool is_by_target(const Kernel *kernel) {
    return strategy_is(kernel->strategies[DECIDE_DELIVERY], DELIVER_BY_TARGET);
}

static bool is_by_source(const Kernel *kernel) {
    return strategy_is(kernel->strategies[DECIDE_DELIVERY], DELIVER_BY_SOURCE);
}

static bool is_dense(const Kernel *kernel) {
    return kernel->storage <= ROWS_BITS;
}

static bool takes_rows(const Kernel *kernel) {
    return kernel->kind == KERNEL_DELIVER && !is_by_target(kernel);
}

static void print_accumulate(Printer *printer, const Stmt *stmt) {
    Text *out = printer->out;
    const Kernel *kernel = printer->kernel;
    const Expr *place = stmt->operands.items[0];
    const char *value = print_expr(printer, stmt->operands.items[1]),
               *type = type_name(place->type), *fold = fold_name(stmt->fold);
    if (stmt->index == AIM_ROW && takes_rows(kernel) && !kernel->is_serial) {
        const char *total = row_total(printer->arena, stmt);
        text_line(out, "%s = gennc_combine<%s>(GENNC_%s, %s, %s);", total, type, fold, total,
                  value);
    } else if (stmt->index != AIM_INPUT) {
        text_line(out, "gennc_fold_at<%s>(GENNC_%s, &%s, %s);", type, fold,
                  print_expr(printer, place), value);
    } else if (is_by_target(kernel) && is_dense(kernel)) {
        text_line(out, "sum += %s;", value);
    } else {
        text_line(out, "atomicAdd(&%s, %s);",
                  is_by_target(kernel) ? "sums[post - range.first_post]"
                                       : print_expr(printer, place),
                  value);
    }
}

static void print_effect(Printer *printer, const Stmt *stmt) {
    Text *out = printer->out;
    const Kernel *kernel = printer->kernel;
    Expr *const *operands = stmt->operands.items;
    const char *first = stmt->operands.count > 0 ? print_expr(printer, operands[0]) : NULL;
    switch (stmt->effect) {
    case EFFECT_ACCUMULATE: print_accumulate(printer, stmt); break;
    case EFFECT_SET_BITS:
        text_line(out, "atomicOr(&%s, %s);", first, print_expr(printer, operands[1]));
        break;
    case EFFECT_SPIKE: text_line(out, "gennc_emit_spike(job, now, at, %u);", stmt->index); break;
    case EFFECT_ADD_SYNAPSE:
        text_line(out, "gennc_add_synapse(job, row, %s, %s);", first,
                  stmt->operands.count > 1 ? print_expr(printer, operands[1]) : "0");
        break;
    case EFFECT_YIELD:
        text_line(out, "((%s *)job.out)[stored_at] = %s;", type_name(operands[0]->type), first);
        break;
    case EFFECT_REDUCE: {
        const Reduction *reduction = &kernel->reductions.items[stmt->index];
        text_line(out, "partial%u = gennc_combine<%s>(GENNC_%s, partial%u, %s);", stmt->index,
                  type_name(accumulator_type(reduction)), fold_name(reduction->fold), stmt->index,
                  first);
        break;
    }
    case EFFECT_FAULT:
        text_line(out, "gennc_report_fault(job, now, %s, %s, %s);", first,
                  print_expr(printer, operands[1]), print_expr(printer, operands[2]));
        text_line(out, "goto abandoned;");
        break;
    default:
        // Rows are made twice, first only to be counted.
        if (kernel->kind == KERNEL_WIRING) text_line(out, "if (job.post) {");
        print_printf(printer, "printf", stmt);
        if (kernel->kind == KERNEL_WIRING) text_line(out, "}");
    }
}

static void read_coordinate(Printer *printer, Coordinate coordinate, const char *value) {
    if (!kernel_uses(printer->kernel, coordinate)) return;
    const Symbol *symbol = printer->kernel->coordinates[coordinate];
    text_line(printer->out, "const %s %s = %s;", type_name(symbol->type), symbol->name, value);
}

// A thread that faults skips the rest of its element only: others may wait for it further on.
static void print_body(Printer *printer) {
    const Block body = printer->kernel->body;
    const bool can_fault = block_count_effects(body, EFFECT_FAULT) > 0;
    if (can_fault) text_line(printer->out, "{");
    print_block(printer, body);
    if (!can_fault) return;
    text_line(printer->out, "}");
    text_line(printer->out, "abandoned:;");
}

static void print_elementwise(Printer *printer) {
    text_line(printer->out, "const gennc_place at = gennc_place_of(job, item);");
    const unsigned lists = kernel_list_count(printer->kernel);
    if (lists > 0) text_line(printer->out, "gennc_prepare_spikes(job, now, at, %u);", lists);
    read_coordinate(printer, COORDINATE_BATCH, "at.batch");
    text_line(printer->out, "const uint64_t element = at.element;");
    print_body(printer);
}

// Rows that a launch may itself write cannot be read through the constant cache.
static const char *listed(Printer *printer, const char *list, const char *index) {
    const Storage storage = printer->kernel->storage;
    return arena_format(printer->arena,
                        storage == ROWS_SPARSE ? "__ldg(&job.%s[%s])"
                        : storage == ROWS_MADE ? "made.%s[%s]"
                                               : "job.%s[%s]",
                        list, index);
}

static void print_along_row(Printer *printer, const char *lane) {
    const Kernel *kernel = printer->kernel;
    text_line(printer->out,
              "for (uint64_t element = row.begin + %s; element < row.end; element += job.lanes) {",
              lane);
    if (kernel->storage == ROWS_BITS)
        text_line(printer->out,
                  "if (!gennc_has_synapse(job, spike.neuron, element - row.begin)) continue;");
    read_coordinate(printer, COORDINATE_POST,
                    is_dense(kernel) ? "element - row.begin" : listed(printer, "post", "element"));
    read_coordinate(printer, COORDINATE_ENTRY, listed(printer, "entries", "element"));
    print_body(printer);
    text_line(printer->out, "}");
}

// A whole warp goes along a row, and then folds into each of the row's own places once.
static void finish_row(Printer *printer, const Stmt *stmt) {
    const Expr *place = stmt->operands.items[0];
    const char *total = row_total(printer->arena, stmt), *fold = fold_name(stmt->fold);
    text_line(printer->out, "%s = gennc_fold_team<GENNC_WARP>(GENNC_%s, %s);", total, fold, total);
    text_line(printer->out, "if (spike.lane %% GENNC_WARP == 0) gennc_fold_at(GENNC_%s, &%s, %s);",
              fold, print_expr(printer, place), total);
}

static void print_row(Printer *printer) {
    static const char *const spans[] = {"dense", "dense", "sparse", "padded", "sparse", "diagonal"};
    Text *out = printer->out;
    const Kernel *kernel = printer->kernel;
    read_coordinate(printer, COORDINATE_BATCH, "spike.batch");
    read_coordinate(printer, COORDINATE_PRE, "spike.neuron");
    if (kernel->storage == ROWS_MADE)
        text_line(out, "const gennc_job made = gennc_with_row<make_row>(job, spike);");
    text_line(out, "const gennc_span row = gennc_%s_row(job, spike.neuron);",
              spans[kernel->storage]);
    read_coordinate(printer, COORDINATE_ROW_START, "row.begin");
    read_coordinate(printer, COORDINATE_ROW_LENGTH, "(uint32_t)(row.end - row.begin)");
    if (kernel->storage == ROWS_SPARSE)
        text_line(out, "gennc_prefetch_row(job, job.post, row, spike.lane);");
    const Exprs loads = synapse_loads(printer->arena, kernel);
    EACH (load, loads)
        text_line(out, "gennc_prefetch_row(job, %s, row, spike.lane);", print_base(printer, *load));
    const Block totals =
        kernel->is_serial ? (Block){0} : accumulations(printer->arena, kernel, AIM_ROW);
    EACH (total, totals) {
        const Type type = (*total)->operands.items[0]->type;
        text_line(out, "%s %s = %s;", type_name(type), row_total(printer->arena, *total),
                  c_literal(printer->arena, fold_identity((*total)->fold, type)));
    }
    print_along_row(printer, "spike.lane");
    EACH (total, totals)
        finish_row(printer, *total);
}

static const Expr *input_place(Printer *printer) {
    const Block inputs = accumulations(printer->arena, printer->kernel, AIM_INPUT);
    return inputs.count > 0 ? inputs.items[0]->operands.items[0] : NULL;
}

// The job's rows are the group's columns.
static void print_columns(Printer *printer) {
    Text *out = printer->out;
    const bool dense = is_dense(printer->kernel);
    read_coordinate(printer, COORDINATE_BATCH, "spike.batch");
    read_coordinate(printer, COORDINATE_POST, "spike.neuron");
    text_line(out, "const gennc_span column = %s;",
              dense ? "{0, job.sources}" : "gennc_sparse_row(job, spike.neuron)");
    text_line(out,
              "for (uint64_t at = column.begin + spike.lane; at < column.end; at += job.lanes) {");
    read_coordinate(printer, COORDINATE_PRE,
                    dense ? "(uint32_t)at" : listed(printer, "post", "at"));
    read_coordinate(printer, COORDINATE_ELEMENT,
                    dense ? "at * job.targets + spike.neuron" : listed(printer, "synapses", "at"));
    print_body(printer);
    text_line(out, "}");
}

static void print_delivery_by_neuron(Printer *printer) {
    Text *out = printer->out;
    const Expr *place = input_place(printer);
    text_line(out, "const gennc_target_share share = gennc_target_share_of(job, item, now);");
    read_coordinate(printer, COORDINATE_BATCH, "share.batch");
    text_line(out, "const uint32_t post = share.post;");
    if (place) text_line(out, "%s sum = 0;", type_name(place->type));
    text_line(out, "for (uint32_t spike = 0; spike < share.arrivals.count; spike++) {");
    text_line(out, "const uint32_t pre = share.arrivals.pre[spike];");
    if (printer->kernel->storage == ROWS_BITS)
        text_line(out, "if (!gennc_has_synapse(job, pre, post)) continue;");
    text_line(out, "const uint64_t element = gennc_dense_row(job, pre).begin + post;");
    print_body(printer);
    text_line(out, "}");
    if (place) text_line(out, "if (sum != 0) atomicAdd(&%s, sum);", print_expr(printer, place));
}

static void print_delivery_by_range(Printer *printer) {
    Text *out = printer->out;
    const Expr *place = input_place(printer);
    text_line(out, "const gennc_range range = gennc_range_of(job, item);");
    read_coordinate(printer, COORDINATE_BATCH, "range.batch");
    text_line(out,
              "const gennc_arrivals arrivals = gennc_arriving(job, job.spikes, now, range.batch);");
    if (place)
        text_line(out, "%s *const sums = gennc_clear_sums<%s>();", type_name(place->type),
                  type_name(place->type));
    text_line(
        out, "for (uint32_t spike = range.first; spike < arrivals.count; spike += range.stride) {");
    text_line(out, "const uint32_t pre = arrivals.pre[spike];");
    text_line(out, "const gennc_span row = gennc_sparse_part(job, range, pre);");
    print_along_row(printer, "range.lane");
    text_line(out, "}");
    if (place) text_line(out, "gennc_flush_sums(range, sums, %s);", print_base(printer, place));
}

static void start_reductions(Printer *printer, bool over_elements) {
    const Reductions reductions = printer->kernel->reductions;
    for (unsigned i = 0; i < reductions.count; i++) {
        const Reduction *reduction = &reductions.items[i];
        if (reduction->over_elements == over_elements)
            text_line(
                printer->out, "%s partial%u = %s;", type_name(accumulator_type(reduction)), i,
                c_literal(printer->arena, fold_identity(reduction->fold, reduction->target->type)));
    }
}

// A result goes straight to its target unless other teams have a part in it.
static void finish_reductions(Printer *printer, bool over_elements) {
    Text *out = printer->out;
    const Kernel *kernel = printer->kernel;
    for (unsigned i = 0; i < kernel->reductions.count; i++) {
        const Reduction *reduction = &kernel->reductions.items[i];
        if (reduction->over_elements != over_elements) continue;
        if (over_elements)
            text_line(out, "partial%u = gennc_fold_team<%u>(GENNC_%s, partial%u);", i,
                      kernel_team(kernel), fold_name(reduction->fold), i);
        const char *writer = over_elements ? "share.lane == 0" : "share.first < job.elements";
        if (needs_second_stage(kernel, reduction))
            text_line(out, "if (%s) gennc_partials<%s>(job, %u)[%s] = partial%u;", writer,
                      type_name(accumulator_type(reduction)), i,
                      over_elements ? "batch * job.parts + share.part"
                                    : "share.first * job.chunks + share.chunk",
                      i);
        else
            text_line(out, "if (%s) %s[%s] = (%s)partial%u;", writer,
                      symbol_name(printer, reduction->address),
                      over_elements ? "batch" : "share.first", type_name(reduction->target->type),
                      i);
    }
}

static void print_reducing_pass(Printer *printer) {
    Text *out = printer->out;
    text_line(out, "const gennc_share share = gennc_share_of<%u>(job, item);",
              kernel_team(printer->kernel));
    start_reductions(printer, false);
    text_line(out, "for (uint32_t batch = share.batch; batch < share.batch_end; batch++) {");
    start_reductions(printer, true);
    text_line(
        out,
        "for (uint64_t element = share.first; element < job.elements; element += share.stride) {");
    print_body(printer);
    text_line(out, "}");
    finish_reductions(printer, true);
    text_line(out, "}");
    finish_reductions(printer, false);
}

static void print_row_initialiser(Printer *printer) {
    Text *out = printer->out;
    const bool dense = is_dense(printer->kernel);
    text_line(out, "const uint32_t pre = (uint32_t)(item / job.lanes);");
    text_line(out, "const gennc_span row = gennc_%s_row(job, pre);", dense ? "dense" : "sparse");
    read_coordinate(printer, COORDINATE_ROW_LENGTH, "(uint32_t)(row.end - row.begin)");
    text_line(out, "for (uint64_t element = item %% job.lanes; element < row.end - row.begin; "
                   "element += job.lanes) {");
    text_line(out, "const uint64_t stored_at = row.begin + element;");
    read_coordinate(printer, COORDINATE_POST, dense ? "element" : "job.post[stored_at]");
    read_coordinate(printer, COORDINATE_ENTRY, "job.entries[stored_at]");
    print_body(printer);
    text_line(out, "}");
}

static void print_schedule(Printer *printer) {
    Text *out = printer->out;
    const Kernel *kernel = printer->kernel;
    if (kernel->by_column) {
        print_columns(printer);
    } else if (takes_rows(kernel)) {
        print_row(printer);
    } else if (is_by_target(kernel)) {
        (is_dense(kernel) ? print_delivery_by_neuron : print_delivery_by_range)(printer);
    } else if (kernel->kind == KERNEL_INIT_ROW) {
        print_row_initialiser(printer);
    } else if (kernel->kind == KERNEL_INIT) {
        text_line(out, "const uint64_t element = item, stored_at = item;");
        print_body(printer);
    } else if (kernel->kind == KERNEL_WIRING) {
        text_line(out, "const uint64_t element = job.first_row + item;");
        text_line(out, "gennc_new_row row = gennc_begin_row(job, element);");
        print_body(printer);
        text_line(out, "gennc_end_row(job, row);");
    } else if (kernel->reductions.count > 0) {
        print_reducing_pass(printer);
    } else {
        print_elementwise(printer);
    }
}

static void print_kernel(Text *out, const Kernel *kernel) {
    Printer printer = printer_create(out, kernel, print_effect);
    print_kernel_comment(&printer);
    text_line(out, "GENNC_%sKERNEL(%s) {", takes_rows(kernel) ? "ROW_" : "", kernel->name);
    print_arguments(&printer, "args");
    read_coordinate(&printer, COORDINATE_STEP, "now.step");
    read_coordinate(&printer, COORDINATE_TICK, kernel->is_pass ? "now.update_tick" : "now.tick");
    read_coordinate(&printer, COORDINATE_STEPS, "now.tick");
    print_schedule(&printer);
    text_line(out, "}");
}

static bool has_second_stage(const Kernel *kernel) {
    EACH (reduction, kernel->reductions)
        if (needs_second_stage(kernel, reduction)) return true;
    return false;
}

typedef enum { PHASE_DELIVERY, PHASE_NEURONS, PHASE_PASSES, PHASE_CONSTRUCTION } Phase;

static Phase phase_of(const Kernel *kernel) {
    if (kernel->kind >= KERNEL_INIT) return PHASE_CONSTRUCTION;
    if (kernel->kind == KERNEL_UPDATE || kernel->is_pass) return PHASE_PASSES;
    return kernel->kind == KERNEL_NEURONS ? PHASE_NEURONS : PHASE_DELIVERY;
}

static void print_runtime_case(Text *out, bool is_needed, const char *label, const char *kernel) {
    if (is_needed)
        text_line(out, "case GENNC_%s: gennc_run_tile<gennc_%s, GENNC_PARALLEL>(tile, now); break;",
                  label, kernel);
}

// The runtime's own kernels are compiled only where they are needed.
static void print_runtime_cases(Text *out, const Program *program, Phase phase) {
    bool shares_spikes = false, folds_partials = false, has_columns = false, counts_spikes = false;
    EACH (kernel, program->kernels[UNIT_STEP]) {
        shares_spikes |= is_by_source(*kernel);
        folds_partials |= has_second_stage(*kernel);
        has_columns |= (*kernel)->by_column && !is_dense(*kernel);
    }
    EACH (group, program->network.synapses)
        counts_spikes |= (*group)->spike_count != NULL;
    print_runtime_case(out, phase == PHASE_DELIVERY && shares_spikes, "SHARE_SPIKES",
                       "share_spikes<piece_of_row>");
    if (phase != PHASE_PASSES) return;
    print_runtime_case(out, folds_partials, "FOLD_PARTIALS", "fold_partials");
    print_runtime_case(out, has_columns, "INDEX_COLUMNS", "index_columns");
    print_runtime_case(out, counts_spikes, "COUNT_SPIKES", "count_spikes");
}

static bool follows_neurons(const Program *program, const Kernel *kernel) {
    const Network *network = &program->network;
    if (!program->fuses_after_step) return false;
    EACH (
        pass,
        program->passes[network_update_group(network, "after_step") - network->update_groups.items])
        if (pass->call->kernel == kernel) return true;
    return false;
}

// All the jobs of a phase share one launch, so each of its tiles picks its own kernel.
static void print_dispatch(Text *out, const Program *program, Phase phase) {
    static const char *const names[] = {"delivery_phase", "neuron_phase", "pass_phase",
                                        "construct"};
    text_blank_line(out);
    text_line(out, "GENNC_PHASE(%s) {", names[phase]);
    text_line(out, "switch (tile.kernel) {");
    EACH (item, program->kernels[phase == PHASE_CONSTRUCTION ? UNIT_INIT : UNIT_STEP]) {
        const Kernel *kernel = *item;
        const bool is_guest = phase == PHASE_NEURONS && follows_neurons(program, kernel);
        if ((phase_of(kernel) != phase && !is_guest) || is_by_source(kernel)) continue;
        text_line(out, "case %u: gennc_run_tile<%s, %s>(tile, %s); break;", kernel->index,
                  takes_rows(kernel) ? arena_format(out->arena, "gennc_each_row<%s>", kernel->name)
                                     : kernel->name,
                  kernel->is_serial ? "GENNC_SERIAL" : "GENNC_PARALLEL",
                  is_guest ? "gennc_after_step(now)" : "now");
    }
    print_runtime_cases(out, program, phase);
    text_line(out, "default: break;");
    text_line(out, "}");
    text_line(out, "}");
}

// The snippets of procedural groups, which the kernels after them call.
static void print_row_makers(Text *out, const Program *program) {
    Text cases = {.arena = out->arena, .depth = 2};
    EACH (kernel, program->kernels[UNIT_STEP]) {
        if ((*kernel)->kind != KERNEL_WIRING) continue;
        print_kernel(out, *kernel);
        text_line(&cases, "case %u: %s(job, args, item, now); break;", (*kernel)->index,
                  (*kernel)->name);
    }
    if (cases.length == 0) return;
    text_blank_line(out);
    text_line(out, "GENNC_KERNEL(make_row) {");
    text_line(out, "switch (job.maker) {");
    text_append(out, "%s", text_string(&cases));
    text_line(out, "default: break;");
    text_line(out, "}");
    text_line(out, "}");
}

static void print_piece_dispatch(Text *out, const Program *program) {
    text_blank_line(out);
    text_line(out, "GENNC_ROW_PHASE(piece_of_row) {");
    text_line(out, "switch (tile.kernel) {");
    EACH (kernel, program->kernels[UNIT_STEP])
        if (is_by_source(*kernel))
            text_line(out, "case %u: gennc_run_piece<%s>(tile, spike, now); break;",
                      (*kernel)->index, (*kernel)->name);
    text_line(out, "default: break;");
    text_line(out, "}");
    text_line(out, "}");
}

const char *emit_cuda_kernels(Arena *arena, const Program *program, Unit unit) {
    Text out = begin_file(arena, program,
                          unit == UNIT_STEP ? "the kernels of steps and updates"
                                            : "the kernels that build it");
    bool is_exact = unit == UNIT_INIT;
    EACH (kernel, program->kernels[unit])
        is_exact |= (*kernel)->is_exact;
    if (!is_exact) text_line(&out, "#define GENNC_FAST_MADD");
    text_line(&out, "#include \"cuda/%s.cuh\"", unit_name(unit));
    if (unit == UNIT_STEP) print_row_makers(&out, program);
    EACH (kernel, program->kernels[unit])
        if (unit == UNIT_INIT || (*kernel)->kind != KERNEL_WIRING) print_kernel(&out, *kernel);
    const char *launcher = "gennc_construction_code<construct>()";
    if (unit == UNIT_STEP) {
        print_piece_dispatch(&out, program);
        for (Phase phase = PHASE_DELIVERY; phase <= PHASE_PASSES; phase++)
            print_dispatch(&out, program, phase);
        launcher = arena_format(
            arena, "gennc_%s_code<delivery_phase, %s, gennc_run_chain<pass_phase>>()",
            strategy_is(program->launch, LAUNCH_GRAPH) ? "graph" : "persistent",
            program->fuses_after_step ? "gennc_run_chain<neuron_phase>" : "neuron_phase");
    } else {
        print_dispatch(&out, program, PHASE_CONSTRUCTION);
    }
    text_blank_line(&out);
    text_line(&out, "extern \"C\" const gennc_gpu_code %s_%s_code =", program->network.name,
              unit_name(unit));
    text_line(&out, "    %s;", launcher);
    return text_string(&out);
}
