// The tables of calls and their arguments. In a model of many groups they are half of all the
// tables, so they have a file of their own, which is compiled beside the rest.
#include "emit/files.h"
#include "emit/printer.h"

static size_t count_bindings(Calls calls) {
    size_t count = 0;
    EACH (call, calls)
        count += (*call)->bindings.count;
    return count;
}

static void print_calls(Text *out, const char *model, Calls calls) {
    text_blank_line(out);
    text_line(out, "const gennc_call %s_calls[] = {", model);
    size_t bindings = 0;
    EACH (item, calls) {
        const Call *call = *item;
        const Kernel *kernel = call->kernel;
        text_line(out, "{%u, .first_binding = %zu, %zu,%s%s .name = %s, %s},", kernel->index,
                  bindings, call->bindings.count, kernel->is_serial ? " .serial = true," : "",
                  kernel->unit == UNIT_INIT ? " .in_init_code = true," : "",
                  c_string_literal(out->arena, call->name),
                  c_string_literal(out->arena, kernel->name));
        bindings += call->bindings.count;
    }
    text_line(out, "};");
}

static void print_binding(Text *out, const Program *program, const Call *call, size_t slot) {
    const Binding *binding = &call->bindings.items[slot];
    const Symbol *argument = call->kernel->arguments.items[slot];
    const bool is_of_source =
        splits_by_neuron(program) && kernel_reads_at_source(call->kernel, argument);
    static const char *const kinds[] = {"CONSTANT", "ADDRESS",        "STRIDE",
                                        "LENGTH",   "RING_MASK",      "ROW_STRIDE",
                                        "KEY",      "FIRST_INSTANCE", "INSTANCES"};
    const Number value = binding->value;
    if (binding->kind == BIND_CONSTANT || binding->kind == BIND_KEY)
        text_line(out, "{GENNC_BIND_%s, .value.%c = %s}, // %s", kinds[binding->kind],
                  argument_field(value.type), c_literal(out->arena, value), argument->name);
    else
        text_line(out, "{GENNC_BIND_%s, .index = %u%s%s}, // %s", kinds[binding->kind],
                  binding->index, argument->written ? ", .is_written = true" : "",
                  is_of_source ? ", .is_of_source = true" : "", argument->name);
}

static void print_bindings(Text *out, const Program *program) {
    text_blank_line(out);
    text_line(out, "const gennc_binding %s_bindings[] = {", program->network.name);
    EACH (call, program->calls) {
        if ((*call)->bindings.count > 0) text_line(out, "// %s", (*call)->name);
        for (size_t slot = 0; slot < (*call)->bindings.count; slot++)
            print_binding(out, program, *call, slot);
    }
    text_line(out, "};");
}

const char *emit_calls(Arena *arena, const Program *program) {
    Text out = begin_file(arena, program, "what each group passes to its kernels");
    text_append(&out, "#include \"gennc/model.h\"\n\n#include <math.h>\n");
    if (program->calls.count > 0) print_calls(&out, program->network.name, program->calls);
    if (count_bindings(program->calls) > 0) print_bindings(&out, program);
    return text_string(&out);
}

static void refer_to_table(Text *data, Text *fields, const char *model, const char *item,
                           size_t count) {
    if (count == 0) return;
    text_line(data, "extern const gennc_%s %s_%ss[];", item, model, item);
    text_line(fields, ".%ss = %s_%ss,", item, model, item);
    text_line(fields, ".%s_count = %zu,", item, count);
}

void refer_to_calls(Text *data, Text *fields, const Program *program) {
    const char *model = program->network.name;
    refer_to_table(data, fields, model, "call", program->calls.count);
    refer_to_table(data, fields, model, "binding", count_bindings(program->calls));
}
