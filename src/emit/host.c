// Code that runs on the host under every back end: host_init blocks, and the run block, which is a
// client of the C API.
#include "emit/files.h"
#include "emit/sites.h"

typedef struct {
    Printer printer; // first, so that its callback can find the rest
    Sites sites;
} HostPrinter;

static size_t slot_of(const Kernel *kernel, const Symbol *argument) {
    size_t slot = 0;
    while (kernel->arguments.items[slot] != argument)
        slot++;
    return slot;
}

// For a call whose arguments only the runtime can check.
static void print_blamed_call(Printer *printer, Span span, const char *call) {
    text_line(printer->out, "GENNC_TRY(gennc_host_blame(host, (gennc_site)%s,",
              site_literal(printer->arena, span));
    text_line(printer->out, "                           %s));", call);
}

static void print_effect(Printer *printer, const Stmt *stmt) {
    Text *out = printer->out;
    Expr *const *operands = stmt->operands.items;
    const char *text = stmt->text ? c_string_literal(printer->arena, stmt->text) : NULL;
    const char *first = stmt->operands.count > 0 ? print_expr(printer, operands[0]) : NULL;
    const char *result = stmt->symbol ? symbol_name(printer, stmt->symbol) : NULL;
    switch (stmt->effect) {
    case EFFECT_FAULT:
        text_line(out, "host->fault = (gennc_fault){%s, .values = {%s, %s}};", first,
                  print_expr(printer, operands[1]), print_expr(printer, operands[2]));
        text_line(out, "return GENNC_OK;");
        break;
    case EFFECT_ALLOCATE:
        text_line(out, "GENNC_TRY(gennc_host_allocate(host, %zu, %s));",
                  slot_of(printer->kernel, operands[0]->symbol), print_expr(printer, operands[1]));
        break;
    case EFFECT_SET_BITS:
        text_line(out, "%s |= %s;", first, print_expr(printer, operands[1]));
        break;
    case EFFECT_STEP:
    case EFFECT_UPDATE: print_site(printer, ((const HostPrinter *)printer)->sites, stmt); break;
    case EFFECT_PRINT:
        text_line(out, "gennc_host_will_print(host);");
        text_line(out, "GENNC_TRY(gennc_print(host->sim, %s, stdout));", text);
        break;
    case EFFECT_SAVE: text_line(out, "GENNC_TRY(gennc_save(host->sim, %s));", text); break;
    case EFFECT_SET:
        text_line(out, "GENNC_TRY(gennc_set(host->sim, %s, %s, &(%s){%s}, 1));", text,
                  api_type(operands[0]->type), type_name(operands[0]->type), first);
        break;
    case EFFECT_SET_TIME:
        print_blamed_call(printer, stmt->span,
                          arena_format(printer->arena, "gennc_set_time(host->sim, %s)", first));
        break;
    case EFFECT_GET_TIME:
        if (stmt->symbol->reads > 0)
            text_line(out, "%s %s = gennc_time(host->sim);", type_name(stmt->symbol->type), result);
        break;
    case EFFECT_GET:
        text_line(out, "%s %s;", type_name(stmt->symbol->type), result);
        print_blamed_call(printer, stmt->span,
                          arena_format(printer->arena,
                                       "gennc_get_range(host->sim, %s, %s, &%s, %s, 1)", text,
                                       api_type(stmt->symbol->type), result, first));
        break;
    default:
        text_line(out, "gennc_host_will_print(host);");
        print_printf(printer, "gennc_printf", stmt);
    }
}

void begin_host_code(Printer *printer) {
    const Kernel *kernel = printer->kernel;
    Arena *arena = printer->arena;
    // Allocation moves arrays and changes their lengths, so arguments are read at each use.
    for (size_t slot = 0; slot < kernel->arguments.count; slot++) {
        const Symbol *argument = kernel->arguments.items[slot];
        printer->names[argument->index] =
            arena_format(arena, "(%s)", argument_value(arena, argument, "host->args", slot));
    }
    print_constants(printer);
    for (Coordinate clock = COORDINATE_STEP; clock <= COORDINATE_TICK; clock++)
        if (kernel_uses(kernel, clock))
            text_line(printer->out, "const uint64_t %s = host->%s;",
                      kernel->coordinates[clock]->name, kernel->coordinates[clock]->name);
}

static void print_kernel(Text *out, const Kernel *kernel, const Program *program) {
    const bool is_run_block = program->run && program->run->kernel == kernel;
    HostPrinter host = {printer_create(out, kernel, print_effect), find_sites(out->arena, kernel)};
    const bool has_forecast = is_run_block && print_forecast(out, kernel, program->network.dt);
    print_kernel_comment(&host.printer);
    text_line(out, "static gennc_status %s(gennc_host *host) {", kernel->name);
    if (is_run_block)
        text_line(out, "if (host->forecast) return %s;",
                  has_forecast ? "forecast(host)" : "GENNC_OK");
    begin_host_code(&host.printer);
    if (is_run_block)
        print_resumable(&host.printer, host.sites);
    else
        print_block(&host.printer, kernel->body);
    text_line(out, "return GENNC_OK;");
    text_line(out, "}");
}

const char *emit_host_code(Arena *arena, const Program *program) {
    Text out = begin_file(arena, program, "the code that runs on the host");
    text_line(&out, "#include \"gennc/backend.h\"");
    text_line(&out, "#include \"gennc/scalar.h\"");
    EACH (kernel, program->kernels[UNIT_HOST])
        print_kernel(&out, *kernel, program);
    text_blank_line(&out);
    text_line(&out, "gennc_host_kernel *const %s_host_code[] = {", program->network.name);
    EACH (kernel, program->kernels[UNIT_HOST])
        text_line(&out, "%s,", (*kernel)->name);
    text_line(&out, "NULL,");
    text_line(&out, "};");
    return text_string(&out);
}
