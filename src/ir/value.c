// Turns constant values into what their place of use needs, or says why they will not do.
#include "ir/constant.h"

#include "ir/functions.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

Value value_of_number(Number number, Span span) {
    if (number.type != TYPE_BOOL) number.type = type_is_real(number.type) ? TYPE_F64 : TYPE_I64;
    return (Value){.kind = VALUE_NUMBER, .span = span, .number = number};
}

const char *value_description(const Value *value) {
    static const char *const descriptions[] = {
        [VALUE_ERROR] = "an error",    [VALUE_NUMBER] = "a number",
        [VALUE_STRING] = "a string",   [VALUE_LIST] = "a list",
        [VALUE_CALL] = "a model call", [VALUE_REFERENCE] = "a reference to a variable",
        [VALUE_WORD] = "a name",
    };
    return descriptions[value->kind];
}

static void report_call(Evaluator *evaluator, const Value *call, const char *what) {
    Diagnostics *diagnostics = evaluator->diagnostics;
    Strings names = {0};
    function_names(evaluator->arena, &names);
    if (call->arguments.count > 0 && !call->arguments.items[0].name.text &&
        closest_name(call->text, names) && !function_find(call->text))
        report_error(diagnostics, call->span, "there is no function `%s`", call->text);
    else
        report_error(diagnostics, call->span, "%s must be a number, not a call of `%s`", what,
                     call->text);
    if (function_find(call->text))
        report_help(diagnostics, "give the function its arguments in order, without names");
    else if (strncmp(call->text, "gennrand", strlen("gennrand")) == 0)
        report_help(diagnostics, "only code draws random numbers; for random first values, bind a "
                                 "`var` to an initialiser such as `Uniform(min = 0, max = 1)`");
    else
        suggest(diagnostics, call->text, names);
}

bool value_is_number(Evaluator *evaluator, const Value *value, const char *what) {
    if (value->kind == VALUE_CALL)
        report_call(evaluator, value, what);
    else if (value->kind != VALUE_NUMBER && value->kind != VALUE_ERROR)
        report_error(evaluator->diagnostics, value->span, "%s must be a number, not %s", what,
                     value_description(value));
    return value->kind == VALUE_NUMBER;
}

bool value_as_number(Evaluator *evaluator, const Value *value, Type type, const char *what,
                     Number *number) {
    Diagnostics *diagnostics = evaluator->diagnostics;
    if (!value_is_number(evaluator, value, what)) return false;
    if (isnan(number_as_real(value->number))) {
        report_error(diagnostics, value->span, "%s is not a number (NaN)", what);
    } else if (!number_fits(value->number, type)) {
        report_error(diagnostics, value->span, "%s is %s, which does not fit the type %s", what,
                     number_text(evaluator->arena, value->number), type_name(type));
    } else {
        if (type_is_real(type)) warn_of_lost_fraction(evaluator, value);
        return number_convert(value->number, type, number);
    }
    return false;
}

bool value_as_count(Evaluator *evaluator, const Value *value, int64_t least, int64_t most,
                    const char *what, int64_t *count) {
    Value whole = *value;
    whole.truncation = NULL; // a count is what integer division is for
    Number number;
    if (!value_as_number(evaluator, &whole, TYPE_F64, what, &number)) return false;
    if (number.real != trunc(number.real)) {
        report_error(evaluator->diagnostics, value->span, "%s must be a whole number, but is %s",
                     what, number_text(evaluator->arena, value->number));
        report_help(evaluator->diagnostics, "%s",
                    strstr(what, "steps") && value->is_written_real
                        ? "this counts steps; for a time in ms, write `rint(time / dt)`"
                        : "round it with `rint(...)`");
        return false;
    }
    const bool too_small = number.real < (double)least;
    if (too_small || !number_convert(value->number, TYPE_I64, &number) || number.integer > most) {
        report_error(evaluator->diagnostics, value->span, "%s must be at %s %" PRId64 ", but is %s",
                     what, too_small ? "least" : "most", too_small ? least : most,
                     number_text(evaluator->arena, value->number));
        return false;
    }
    *count = number.integer;
    return true;
}

static bool flatten(Evaluator *evaluator, const Value *value, Type type, const char *what,
                    Dimensions shape, size_t depth, Numbers *numbers) {
    if (depth == shape.count) {
        Number number;
        if (!value_as_number(evaluator, value, type, what, &number)) return false;
        PUSH(evaluator->arena, *numbers, number);
        return true;
    }
    if (value->kind == VALUE_ERROR) return false;
    if (value->kind != VALUE_LIST || value->items.count != shape.items[depth]) {
        report_error(evaluator->diagnostics, value->span,
                     "the rows of %s differ: this should be a list of %" PRIu64 ", like the first",
                     what, shape.items[depth]);
        return false;
    }
    EACH (item, value->items)
        if (!flatten(evaluator, item, type, what, shape, depth + 1, numbers)) return false;
    return true;
}

Type list_type(const Value *list, Type real) {
    if (list->kind == VALUE_NUMBER)
        return type_is_real(list->number.type)       ? real
               : number_fits(list->number, TYPE_I32) ? TYPE_I32
                                                     : TYPE_I64;
    Type type = TYPE_I32;
    if (list->kind == VALUE_LIST)
        EACH (item, list->items)
            type = type_common(type, list_type(item, real));
    return type;
}

bool value_flatten(Evaluator *evaluator, const Value *list, Type type, const char *what,
                   Dimensions *shape, Numbers *numbers) {
    evaluator->listed += list->extent;
    if (evaluator->listed > MAX_LIST_EXTENT) {
        report_error(evaluator->diagnostics, list->span,
                     "the lists that a model uses may have %d entries in all, at most",
                     MAX_LIST_EXTENT);
        report_help(evaluator->diagnostics, "keep large data in a file: `file(\"values.npy\")`");
        return false;
    }
    for (const Value *level = list; level && level->kind == VALUE_LIST; level = level->items.items)
        PUSH(evaluator->arena, *shape, level->items.count);
    if (flatten(evaluator, list, type, what, *shape, 0, numbers)) return true;
    numbers->count = 0;
    return false;
}

void warn_of_lost_fraction(Evaluator *evaluator, const Value *value) {
    if (!value->truncation) return;
    const char *division = span_text(evaluator->arena, value->truncation->span);
    report_warning(evaluator->diagnostics, value->truncation->focus,
                   "`%s` divides integers, so it drops the fraction, but is used as a real",
                   division);
    report_help(evaluator->diagnostics,
                "write an operand as `2.0` or `(scalar)n`; to drop it, cast the result to `int`");
}

void warn_of_near_miss(Evaluator *evaluator, const Value *value) {
    const double real = number_as_real(value->number), nearest = rint(real);
    const double rounding = 2 * (value->number.type == TYPE_F32 ? FLT_EPSILON : DBL_EPSILON);
    if (trunc(real) == nearest || !(fabs(real - nearest) <= rounding * fabs(real))) return;
    report_warning(evaluator->diagnostics, value->span, "this is %s, which is cut to %.0f",
                   number_text(evaluator->arena, value->number), trunc(real));
    report_help(evaluator->diagnostics, "round it with `rint(...)`");
}

void warn_of_time_as_steps(Evaluator *evaluator, const Value *value, const char *what) {
    Value dt;
    evaluator->read_setting(evaluator, "dt", &dt);
    if (!value->is_written_real || value->number.real == 0 || dt.number.real == 1) return;
    report_warning(evaluator->diagnostics, value->span,
                   "%s is written like a time, but %g steps are %g ms", what, value->number.real,
                   value->number.real * dt.number.real);
    report_help(evaluator->diagnostics,
                "for ms, write `rint(time / dt)`; for steps, leave out the decimal point");
}
