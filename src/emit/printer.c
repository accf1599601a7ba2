// Names, literals and declarations in generated code.
#include "emit/printer.h"

#include <math.h>
#include <string.h>

Printer printer_create(Text *out, const Kernel *kernel,
                       void (*print_effect)(Printer *printer, const Stmt *stmt)) {
    Arena *arena = out->arena;
    const size_t count = kernel->symbol_count;
    return (Printer){.arena = arena,
                     .out = out,
                     .kernel = kernel,
                     .print_effect = print_effect,
                     .names = arena_allocate(arena, count * sizeof(const char *)),
                     .varying = arena_allocate(arena, count * sizeof(bool)),
                     .declared_under = arena_allocate(arena, count * sizeof(const Mask *))};
}

void printer_use_lanes(Printer *printer, const char *mask) {
    printer->mask = NEW(printer->arena, Mask, .name = mask);
    find_varying(printer);
}

const char *fresh_name(Printer *printer, const char *stem) {
    // C keeps names that start with an underscore for itself.
    const char *prefix = stem[0] == '_' ? "v" : "";
    const char *plain = arena_format(printer->arena, "%s%s_", prefix, stem), *name = plain;
    unsigned *uses = map_get(&printer->taken_names, plain);
    while (uses && map_get(&printer->taken_names, name))
        name = arena_format(printer->arena, "%s%s%u_", prefix, stem, ++*uses);
    map_put(printer->arena, &printer->taken_names, name, NEW(printer->arena, unsigned, 1));
    return name;
}

const char *symbol_name(Printer *printer, const Symbol *symbol) {
    if (symbol->kind == SYMBOL_COORDINATE) return symbol->name;
    const char **name = &printer->names[symbol->index];
    if (!*name) *name = fresh_name(printer, symbol->name);
    return *name;
}

const char *vector_type(Arena *arena, Type type) {
    return type == TYPE_BOOL ? "vmask" : arena_format(arena, "v%s", type_tag(type_promoted(type)));
}

const char *c_literal(Arena *arena, Number number) {
    const char *digits = number_text(arena, number);
    if (type_is_real(number.type)) {
        const bool single = number.type == TYPE_F32;
        if (isnan(number.real)) return single ? "NAN" : "(double)NAN";
        if (isinf(number.real))
            return arena_format(arena, "%s%s", number.real < 0 ? "-" : "",
                                single ? "INFINITY" : "HUGE_VAL");
        return arena_format(arena, "%s%s%s", digits, strpbrk(digits, ".e") ? "" : ".0",
                            single ? "f" : "");
    }
    if (number.type == TYPE_I32 && number.integer == INT32_MIN) return "INT32_MIN";
    if (number.type == TYPE_I64 && number.integer == INT64_MIN) return "INT64_MIN";
    const char *suffix = number.type == TYPE_U32   ? "u"
                         : number.type == TYPE_I64 ? "l"
                         : number.type == TYPE_U64 ? "ul"
                                                   : "";
    return arena_format(arena, "%s%s", digits, suffix);
}

char argument_field(Type type) {
    return type_is_real(type) ? 'f' : type_is_signed(type) ? 'i' : 'u';
}

const char *argument_value(Arena *arena, const Symbol *argument, const char *args, size_t slot) {
    const char *type = type_name(argument->type);
    if (argument->is_address)
        return arena_format(arena, "(%s%s *)%s[%zu].pointer", argument->written ? "" : "const ",
                            type, args, slot);
    return arena_format(arena, "(%s)%s[%zu].%c", type, args, slot, argument_field(argument->type));
}

void print_kernel_comment(Printer *printer) {
    enum { MOST_NAMES = 4 };
    const Kernel *kernel = printer->kernel;
    Strings names = {0};
    EACH (call, kernel->calls)
        if (names.count < MOST_NAMES) PUSH(printer->arena, names, (*call)->name);
    text_blank_line(printer->out);
    text_line(printer->out, "// For %s%s.", join_strings(printer->arena, names, "; "),
              kernel->calls.count > MOST_NAMES
                  ? arena_format(printer->arena, "; and %zu more", kernel->calls.count - MOST_NAMES)
                  : "");
}

void print_constants(Printer *printer) {
    EACH (constant, printer->kernel->constants)
        text_line(printer->out, "const %s %s = %s;", type_name(constant->value.type),
                  symbol_name(printer, constant->symbol),
                  c_literal(printer->arena, constant->value));
}

void print_arguments(Printer *printer, const char *args) {
    const Kernel *kernel = printer->kernel;
    for (size_t slot = 0; slot < kernel->arguments.count; slot++) {
        const Symbol *argument = kernel->arguments.items[slot];
        text_line(printer->out, "%s%s %s%s = %s;",
                  argument->is_address && argument->written ? "" : "const ",
                  type_name(argument->type), argument->is_address ? "*const " : "",
                  symbol_name(printer, argument),
                  argument_value(printer->arena, argument, args, slot));
    }
    print_constants(printer);
}

void print_printf(Printer *printer, const char *function, const Stmt *stmt) {
    if (!stmt->text[0]) return;
    Text call = {.arena = printer->arena};
    EACH (operand, stmt->operands)
        text_append(&call, (*operand)->type == TYPE_I64 ? ", (long long)(%s)" : ", %s",
                    print_expr(printer, *operand));
    text_line(printer->out, "%s(%s%s);", function, c_string_literal(printer->arena, stmt->text),
              text_string(&call));
}

Text begin_file(Arena *arena, const Program *program, const char *purpose) {
    Text text = {.arena = arena};
    text_line(&text, "// Model %s: %s. Generated by gennc; do not edit.", program->network.name,
              purpose);
    return text;
}
