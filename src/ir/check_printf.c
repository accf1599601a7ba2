// Checks printf's arguments against its format, and rewrites the format so that generated code
// passes only long long, double and int.
#include "ir/check.h"

#include <string.h>

enum { MAX_FIELD_DIGITS = 3 };

typedef struct {
    Checker *checker;
    const Term *call;
    size_t next; // argument
    Text format;
    Exprs operands;
} Printf;

static const Term *next_argument(Printf *printer) {
    if (printer->next < printer->call->arguments.count)
        return printer->call->arguments.items[printer->next++].value;
    report_error(printer->checker->diagnostics, printer->call->focus,
                 "`printf` has fewer arguments than its format needs");
    return NULL;
}

static const char *string_argument(Checker *checker, const Term *term) {
    const char *need = "`printf` needs a constant string here";
    const Value value = check_constant(checker, term, need);
    if (value.kind != VALUE_STRING && value.kind != VALUE_ERROR)
        report_error(checker->diagnostics, term->span, "%s", need);
    return value.kind == VALUE_STRING ? value.text : NULL;
}

// Strings are constants, so they are set into the format itself.
static bool add_string(Printf *printer, const char *field, const Term *term) {
    const char *text = string_argument(printer->checker, term);
    if (!text) return false;
    Arena *arena = printer->checker->arena;
    for (text = arena_format(arena, arena_format(arena, "%ss", field), text); *text; text++)
        text_append(&printer->format, *text == '%' ? "%%%c" : "%c", *text);
    return true;
}

static bool add_conversion(Printf *printer, const char *field, char letter) {
    Checker *checker = printer->checker;
    Arena *arena = checker->arena;
    const Term *term = next_argument(printer);
    if (!term) return false;
    if (letter == 's') return add_string(printer, field, term);

    const bool is_real = strchr("fFeEgGaA", letter) != NULL;
    Expr *value = is_real ? check_value(checker, term)
                          : check_integer(checker, term,
                                          arena_format(arena, "the argument for %%%c", letter));
    if (strchr("uxXo", letter) && type_bytes(value->type) < 8)
        value = expr_convert(arena, value, TYPE_U32);
    const Type passed = is_real ? TYPE_F64 : letter == 'c' ? TYPE_I32 : TYPE_I64;
    PUSH(arena, printer->operands, expr_convert(arena, value, passed));
    text_append(&printer->format, "%s%s%c", field, passed == TYPE_I64 ? "ll" : "", letter);
    return true;
}

static const char *skip_number(const char *text) {
    const size_t digits = strspn(text, "0123456789");
    return text + (digits < MAX_FIELD_DIGITS ? digits : MAX_FIELD_DIGITS);
}

// Returns what follows the conversion at `percent`, or NULL after an error.
static const char *check_conversion(Printf *printer, const char *percent) {
    Checker *checker = printer->checker;
    const char *end = skip_number(percent + 1 + strspn(percent + 1, "-+ #0"));
    if (*end == '.') end = skip_number(end + 1);
    const char *field = arena_substring(checker->arena, percent, (size_t)(end - percent));
    end += strspn(end, "hlzjt");
    if (*end && strchr("diuxXocsfFeEgGaA", *end))
        return add_conversion(printer, field, *end) ? end + 1 : NULL;
    report_error(checker->diagnostics, printer->call->arguments.items[0].value->span,
                 "`%.*s` is not a conversion that `printf` has here", (int)(end - percent + 1),
                 percent);
    report_help(checker->diagnostics, "use %%d, %%u, %%x, %%c, %%s, %%f, %%e, %%g or %%%%, with "
                                      "flags, a width and a precision in digits");
    return NULL;
}

Expr *check_printf(Checker *checker, const Term *call) {
    Printf printer = {.checker = checker, .call = call, .format = {.arena = checker->arena}};
    const Term *first = next_argument(&printer);
    const char *rest = first ? string_argument(checker, first) : NULL;
    while (rest && *rest) {
        const int literal = strncmp(rest, "%%", 2) == 0 ? 2 : (int)strcspn(rest, "%");
        text_append(&printer.format, "%.*s", literal, rest);
        rest = literal > 0 ? rest + literal : check_conversion(&printer, rest);
    }
    if (rest && printer.next < call->arguments.count)
        report_error(checker->diagnostics, call->arguments.items[printer.next].value->span,
                     "the format of `printf` has no conversion for this argument");
    Stmt *stmt = block_effect(checker->arena, checker->block, EFFECT_PRINTF, NULL, NULL);
    stmt->text = text_string(&printer.format);
    stmt->operands = printer.operands;
    return no_value(checker);
}
