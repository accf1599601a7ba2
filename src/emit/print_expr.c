// Prints expressions: plain C where lanes share a value, and gennc/vector.h's forms where they do
// not.
#include "emit/printer.h"

enum { BINDS_LOOSELY = 0, BINDS_AS_PREFIX = 14, BINDS_TIGHTLY = 15 };

typedef struct {
    const char *text;
    int binding;
} Printed;

static Printed print(Printer *printer, const Expr *expr);

#define PRINTED(binding, ...) ((Printed){arena_format(printer->arena, __VA_ARGS__), binding})

static const char *bound(Printer *printer, Printed printed, int binding) {
    return printed.binding >= binding ? printed.text
                                      : arena_format(printer->arena, "(%s)", printed.text);
}

static Printed lanes(Printer *printer, const Expr *expr) {
    if (is_varying(printer, expr)) return print(printer, expr);
    return PRINTED(BINDS_TIGHTLY, "%s_splat(%s)", vector_type(printer->arena, expr->type),
                   print_expr(printer, expr));
}

const char *print_expr(Printer *printer, const Expr *expr) {
    return print(printer, expr).text;
}

const char *print_lanes(Printer *printer, const Expr *expr) {
    return lanes(printer, expr).text;
}

const char *print_lane(Printer *printer, const Expr *expr, const char *lane) {
    if (expr->type == TYPE_BOOL) expr = expr_convert(printer->arena, (Expr *)expr, TYPE_I32);
    if (!is_varying(printer, expr)) return print_expr(printer, expr);
    return arena_format(printer->arena, "%s[%s]",
                        bound(printer, print(printer, expr), BINDS_TIGHTLY), lane);
}

static LaneForm form_of(const Printer *printer, const Expr *expr) {
    const bool is_coordinate = expr->symbol && expr->symbol->kind == SYMBOL_COORDINATE;
    return printer->mask && is_coordinate ? printer->forms[expr->symbol->index] : LANES_SHARE;
}

bool is_consecutive(const Printer *printer, const Expr *index) {
    return form_of(printer, index) == LANES_CONSECUTIVE;
}

static Printed print_symbol(Printer *printer, const Expr *expr, Type as) {
    const char *name = symbol_name(printer, expr->symbol);
    if (is_consecutive(printer, expr))
        return PRINTED(BINDS_TIGHTLY, as == TYPE_U32 ? "vu32_iota((uint32_t)%s)" : "vu64_iota(%s)",
                       name);
    if (form_of(printer, expr) == LANES_LISTED && as == TYPE_U64)
        return PRINTED(BINDS_TIGHTLY, "vu64_from_vu32(%s)", name);
    return (Printed){name, BINDS_TIGHTLY};
}

static Printed print_unary(Printer *printer, const Expr *expr) {
    const Printed operand = print(printer, expr->operands[0]);
    if (expr->op == OP_NOT && is_varying(printer, expr))
        return PRINTED(BINDS_TIGHTLY, "vmask_not(%s)", operand.text);
    return PRINTED(BINDS_AS_PREFIX, "%s%s", operator_spelling(expr->op),
                   bound(printer, operand, BINDS_TIGHTLY));
}

static Printed print_infix(Printer *printer, Printed left, Operator op, Printed right) {
    // Among operators looser than arithmetic, parentheses say more than C's precedence does.
    const int binding = operator_precedence(op), sum = operator_precedence(OP_ADD);
    const int least = binding >= sum                ? binding
                      : operator_needs_integers(op) ? BINDS_AS_PREFIX
                      : operator_compares(op)       ? sum
                                                    : operator_precedence(OP_EQUAL);
    return PRINTED(binding, "%s %s %s", bound(printer, left, least), operator_spelling(op),
                   bound(printer, right, binding >= sum ? binding + 1 : least));
}

static Printed print_call_of(Printer *printer, const char *prefix, const char *name,
                             const Expr *expr) {
    const bool as_lanes = is_varying(printer, expr);
    Strings arguments = {0};
    for (unsigned i = 0; i < MAX_OPERANDS && expr->operands[i]; i++) {
        // A table and its length are shared.
        const bool is_shared = !as_lanes || (i > 0 && expr->function == function_named("rank"));
        PUSH(printer->arena, arguments,
             is_shared ? print_expr(printer, expr->operands[i])
                       : print_lanes(printer, expr->operands[i]));
    }
    return PRINTED(BINDS_TIGHTLY, "%s%s(%s)", prefix, name,
                   join_strings(printer->arena, arguments, ", "));
}

// The support headers name an operation after its type: u32_min, vu32_min.
static Printed print_operation(Printer *printer, Type type, const char *name, const Expr *expr) {
    const char *tag =
        is_varying(printer, expr) ? vector_type(printer->arena, type) : type_tag(type);
    return print_call_of(printer, arena_format(printer->arena, "%s_", tag), name, expr);
}

static const char *comparison_name(Operator op) {
    switch (op) {
    case OP_EQUAL: return "eq";
    case OP_NOT_EQUAL: return "ne";
    case OP_LESS: return "lt";
    case OP_LESS_EQUAL: return "le";
    case OP_GREATER: return "gt";
    default: return "ge";
    }
}

static Printed print_binary(Printer *printer, const Expr *expr) {
    const Expr *left = expr->operands[0], *right = expr->operands[1];
    const Operator op = expr->op;
    const bool cannot_trap = right->kind == EXPR_CONSTANT && right->constant.integer > 0;
    if ((op == OP_DIVIDE || op == OP_REMAINDER) && type_is_integer(expr->type) && !cannot_trap)
        return print_operation(printer, expr->type, op == OP_DIVIDE ? "div" : "rem", expr);
    if (is_varying(printer, expr) && operator_compares(op))
        return print_operation(printer, left->type, comparison_name(op), expr);
    if (is_varying(printer, expr) && expr->type == TYPE_BOOL)
        return print_infix(printer, lanes(printer, left), op == OP_AND ? OP_BIT_AND : OP_BIT_OR,
                           lanes(printer, right));
    return print_infix(printer, print(printer, left), op, print(printer, right));
}

static Printed print_select(Printer *printer, const Expr *expr) {
    if (is_varying(printer, expr)) return print_operation(printer, expr->type, "select", expr);
    const char *parts[MAX_OPERANDS];
    for (unsigned i = 0; i < MAX_OPERANDS; i++)
        parts[i] = bound(printer, print(printer, expr->operands[i]), BINDS_LOOSELY + 1);
    return PRINTED(BINDS_LOOSELY, "%s ? %s : %s", parts[0], parts[1], parts[2]);
}

static Printed print_lane_conversion(Printer *printer, const Expr *expr) {
    const Expr *operand = expr->operands[0];
    if (form_of(printer, operand) != LANES_SHARE && expr->type == TYPE_U32)
        return print_symbol(printer, operand, TYPE_U32);
    const Printed value = print(printer, operand);
    // A narrow integer is kept in 32-bit lanes, within its own range.
    if (expr->type < TYPE_I32) {
        const unsigned bits = 8 * type_bytes(expr->type);
        const char *text = bound(printer, value, BINDS_AS_PREFIX);
        return type_is_signed(expr->type)
                   ? PRINTED(BINDS_LOOSELY, "(%s << %u) >> %u", text, 32 - bits, 32 - bits)
                   : PRINTED(BINDS_LOOSELY, "%s & %u", text, (1U << bits) - 1);
    }
    if (operand->type < TYPE_I32 && operand->type != TYPE_BOOL) return value;
    return PRINTED(BINDS_TIGHTLY, "%s_from_%s(%s)", vector_type(printer->arena, expr->type),
                   vector_type(printer->arena, operand->type), value.text);
}

static Printed print_conversion(Printer *printer, const Expr *expr) {
    if (is_varying(printer, expr)) return print_lane_conversion(printer, expr);
    const Expr *operand = expr->operands[0];
    if (type_is_real(operand->type) && type_is_integer(expr->type))
        return PRINTED(BINDS_TIGHTLY, "%s_to_%s(%s)", type_tag(operand->type), type_tag(expr->type),
                       print_expr(printer, operand));
    return PRINTED(BINDS_AS_PREFIX, "(%s)%s", type_name(expr->type),
                   bound(printer, print(printer, operand), BINDS_AS_PREFIX));
}

static Printed print_call(Printer *printer, const Expr *expr) {
    const Function *function = expr->function;
    const Type type = function->family == FUNCTION_EXPONENT ? expr->operands[0]->type : expr->type;
    if (function->family == FUNCTION_SUPPORT || is_varying(printer, expr))
        return print_operation(printer, type, function->name, expr);
    return print_call_of(printer, function->name, type == TYPE_F32 ? "f" : "", expr);
}

const char *print_base(Printer *printer, const Expr *place) {
    const Printed address = print(printer, place->operands[0]);
    if (expr_is_constant(place->operands[1], 0)) return address.text;
    return print_infix(printer, address, OP_ADD, print(printer, place->operands[1])).text;
}

static Printed print_load(Printer *printer, const Expr *place) {
    const Expr *offset = place->operands[1], *index = place->operands[2];
    if (!is_varying(printer, index)) {
        Printed position = print(printer, index);
        if (expr_is_constant(index, 0))
            position = print(printer, offset);
        else if (!expr_is_constant(offset, 0))
            position = print_infix(printer, print(printer, offset), OP_ADD, position);
        return PRINTED(BINDS_TIGHTLY, "%s[%s]", print_expr(printer, place->operands[0]),
                       position.text);
    }
    const char *tag = type_tag(place->type), *base = print_base(printer, place);
    const Printed loaded =
        is_consecutive(printer, index)
            ? PRINTED(BINDS_TIGHTLY, "load_%s(%s + %s)", tag, base, index->symbol->name)
            : PRINTED(BINDS_TIGHTLY, "gather_%s%s(%s, %s, %s)",
                      printer->expects_runs && type_is_real(place->type) ? "runs_" : "", tag, base,
                      form_of(printer, index) == LANES_LISTED ? index->symbol->name
                                                              : print_expr(printer, index),
                      printer->mask->name);
    if (place->type != TYPE_BOOL) return loaded;
    return PRINTED(BINDS_TIGHTLY, "vi32_ne(%s, vi32_splat(0))", loaded.text);
}

static Printed print(Printer *printer, const Expr *expr) {
    switch (expr->kind) {
    case EXPR_CONSTANT: {
        const char *literal = c_literal(printer->arena, expr->constant);
        return (Printed){literal,
                         literal[0] == '-' || literal[0] == '(' ? BINDS_AS_PREFIX : BINDS_TIGHTLY};
    }
    case EXPR_SYMBOL: return print_symbol(printer, expr, expr->type);
    case EXPR_UNARY: return print_unary(printer, expr);
    case EXPR_BINARY: return print_binary(printer, expr);
    case EXPR_SELECT: return print_select(printer, expr);
    case EXPR_CONVERT: return print_conversion(printer, expr);
    case EXPR_CALL: return print_call(printer, expr);
    default: return print_load(printer, expr);
    }
}
