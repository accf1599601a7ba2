// What names mean in code, and who may read and write them.
#include "ir/check.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *spelling;
    WrittenType type;
    unsigned places;
} builtins[BUILTIN_COUNT] = {
#define X(name, spelling, type, places) {spelling, type, places},
    BUILTINS(X)
#undef X
};

Checker checker_create(Evaluator *evaluator, Definition *definition) {
    for (Builtin builtin = 0; builtin < BUILTIN_COUNT; builtin++)
        definition->builtins[builtin] = definition_symbol(
            evaluator->arena, definition, SYMBOL_OUTER, builtins[builtin].spelling,
            resolve_type(evaluator, builtins[builtin].type));
    return (Checker){.evaluator = evaluator,
                     .arena = evaluator->arena,
                     .diagnostics = evaluator->diagnostics,
                     .definition = definition,
                     .pass = -1};
}

const char *modern_name(const Term *term) {
    static const char *const renamed[][2] = {
        {"addToInSyn", "addToPost"},
        {"addToInSynDelay", "addToPostDelay"},
        {"sT", "st"},
        {"sT_pre", "st_pre"},
        {"sT_post", "st_post"},
        {"prev_sT_pre", "prev_st_pre"},
        {"prev_sT_post", "prev_st_post"},
        {"seT_pre", "set_pre"},
        {"prev_seT_pre", "prev_set_pre"},
    };
    if (strcmp(term->text, "DT") == 0) return "dt"; // a macro, which needed no $( )
    for (size_t i = 0; term->dollar && i < COUNT_OF(renamed); i++)
        if (strcmp(renamed[i][0], term->text) == 0) return renamed[i][1];
    return term->text;
}

Symbol *find_local(const Checker *checker, const char *name) {
    if (!map_get(&checker->earlier_locals, name)) return NULL;
    for (size_t i = checker->locals.count; i-- > 0;)
        if (strcmp(checker->locals.items[i]->name, name) == 0) return checker->locals.items[i];
    return NULL;
}

Member *find_member(const Checker *checker, const Term *term) {
    if (term->kind != TERM_NAME) return NULL;
    Member *member = definition_member(checker->definition, term->text);
    // GeNN 4 code tells a member $(x) from a local x.
    return term->dollar || !find_local(checker, term->text) ? member : NULL;
}

static Builtin builtin_named(const char *name) {
    Builtin builtin = 0;
    while (builtin < BUILTIN_COUNT && strcmp(builtins[builtin].spelling, name) != 0)
        builtin++;
    return builtin;
}

static Symbol *find_symbol(const Checker *checker, const Term *term) {
    const Member *member = find_member(checker, term);
    if (member) return member->symbol;
    Symbol *local = find_local(checker, term->text);
    const Builtin builtin = builtin_named(modern_name(term));
    const bool is_builtin =
        builtin < BUILTIN_COUNT && (builtins[builtin].places & checker->code->place);
    return is_builtin && (term->dollar || !local) ? checker->definition->builtins[builtin] : local;
}

bool find_constant(Checker *checker, const Term *term, Value *value) {
    if (term->kind != TERM_NAME || find_symbol(checker, term)) return false;
    const Constant *constant = scope_find(checker->definition->scope, term->text);
    if (!constant && strcmp(term->text, "INFINITY") != 0)
        return checker->evaluator->read_setting(checker->evaluator, modern_name(term), value);
    *value = evaluate(checker->evaluator, checker->definition->scope, term);
    return true;
}

Expr *constant_in_code(Checker *checker, const Value *value, const char *name) {
    if (value->kind == VALUE_NUMBER) {
        Number number = value->number;
        if (type_is_real(number.type))
            number = number_from_real(checker->evaluator->scalar, number.real);
        else if (number.type != TYPE_BOOL && number_fits(number, TYPE_I32))
            number.type = TYPE_I32;
        return expr_labelled(checker->arena, number, name);
    }
    if (value->kind != VALUE_ERROR)
        report_error(checker->diagnostics, value->span, "`%s` is %s, where code needs a number",
                     span_text(checker->arena, value->span), value_description(value));
    return expr_error(checker->arena);
}

void report_misplaced(Checker *checker, Span span, const char *name, unsigned places) {
    static const struct {
        unsigned places;
        const char *description;
    } homes[] = {
        {IN_NEURON, "neuron code"},
        {IN_CURRENT_SOURCE, "current sources"},
        {IN_POSTSYNAPTIC, "postsynaptic models"},
        {IN_PRE_SYNAPSE, "synapse code such as `pre_spike_syn`"},
        {IN_PRE_EVENT, "event thresholds"},
        {IN_UPDATE, "custom updates"},
        {IN_INIT, "initialisers"},
        {IN_ROW, "`row_build`"},
        {IN_COLUMN, "`col_build`"},
        {IN_HOST_INIT, "`host_init`"},
        {IN_DIAGONAL_SYNAPSE, "`for_each_synapse` in `diagonal_build`"},
        {IN_REWIRED_SYNAPSE, "`for_each_synapse` in `row_update`"},
        {IN_ROW_UPDATE, "`row_update`"},
        {IN_RUN, "the run block"},
    };
    // What a whole block has, its loop has too.
    const unsigned implied = places & IN_ROW_UPDATE ? IN_REWIRED_SYNAPSE : 0;
    Strings descriptions = {0};
    for (size_t i = 0; i < COUNT_OF(homes); i++)
        if (homes[i].places & places & ~implied)
            PUSH(checker->arena, descriptions, homes[i].description);
    report_error(checker->diagnostics, span, "`%s` is not available in `%s`", name,
                 checker->code->name.text);
    report_help(checker->diagnostics, "it belongs to %s",
                join_strings(checker->arena, descriptions, ", "));
}

static bool report_out_of_scope(Checker *checker, const Term *term) {
    const Symbol *local = map_get(&checker->earlier_locals, term->text);
    if (!local) return false;
    report_error(checker->diagnostics, term->span, "`%s` is not declared in this scope",
                 term->text);
    report_note(checker->diagnostics, local->declared, "this `%s` ends with the block around it",
                term->text);
    if (checker->code->place == IN_NEURON && strcmp(checker->code->name.text, "sim") != 0)
        report_help(checker->diagnostics, "`%s` sees only the locals at the top level of `sim`",
                    checker->code->name.text);
    else
        report_help(checker->diagnostics, "declare it further out%s",
                    checker->code->place == IN_UPDATE ? "; only a `var` outlasts a pass" : "");
    return true;
}

static void report_unknown(Checker *checker, const Term *term) {
    if (is_lost(checker->evaluator, term->text)) return;
    const Builtin misplaced = builtin_named(modern_name(term));
    if (misplaced < BUILTIN_COUNT) {
        report_misplaced(checker, term->span, term->text, builtins[misplaced].places);
        return;
    }
    if (checker->network && map_get(&checker->network->groups_by_name, term->text)) {
        report_error(checker->diagnostics, term->span, "`%s` is a group, not a value", term->text);
        report_help(checker->diagnostics, "name one of its variables: `%s.name[index]`",
                    term->text);
        return;
    }
    if (report_out_of_scope(checker, term) || checker->evaluator->lacks_file) return;
    report_error(checker->diagnostics, term->span, "`%s` is not declared", term->text);
    Strings names = {0};
    EACH (local, checker->locals)
        PUSH(checker->arena, names, (*local)->name);
    EACH (member, checker->definition->members)
        PUSH(checker->arena, names, (*member)->symbol->name);
    for (Builtin builtin = 0; builtin < BUILTIN_COUNT; builtin++)
        if (builtins[builtin].places & checker->code->place)
            PUSH(checker->arena, names, builtins[builtin].spelling);
    PUSH(checker->arena, names, "dt");
    scope_names(checker->arena, checker->definition->scope, &names);
    if (strncmp(term->text, "gennrand", strlen("gennrand")) == 0 || function_find(term->text))
        report_help(checker->diagnostics, "to call it, write `%s(...)`", term->text);
    else if (!suggest(checker->diagnostics, term->text, names) && checker->code->place != IN_RUN)
        report_help(checker->diagnostics, "declare it as a local, or as a member of `%s`",
                    checker->definition->name.text);
}

static void note_declaration(Checker *checker, const Symbol *symbol) {
    if (symbol->declared.source)
        report_note(checker->diagnostics, symbol->declared, "`%s` is declared here", symbol->name);
}

static bool is_in_reach_of_rewiring(Checker *checker, const Member *member, Span span) {
    const Place place = checker->code->place;
    if (!member->mode || place == IN_REWIRED_SYNAPSE ||
        (place == IN_ROW_UPDATE && member_side(member) == SIDE_PRE))
        return true;
    const char *name = member->symbol->name;
    if (place == IN_ROW_UPDATE)
        report_error(checker->diagnostics, span,
                     "the %s `%s` has a value only inside `for_each_synapse`",
                     member_keyword(member->kind), name);
    else if (member->kind == MEMBER_PRE_VAR || member->kind == MEMBER_POST_VAR)
        report_error(checker->diagnostics, span,
                     "in `host_update`, `%s` is an array: write `%s[index]`", name, name);
    else
        report_error(checker->diagnostics, span, "`host_update` cannot see the %s `%s`",
                     member_keyword(member->kind), name);
    note_declaration(checker, member->symbol);
    return false;
}

// Code that runs once for each neuron of one side sees no synapse, nor the other side.
static bool is_in_reach(Checker *checker, const Member *member, Span span) {
    const Place place = checker->code->place;
    if (place & IN_REWIRING) return is_in_reach_of_rewiring(checker, member, span);
    const SideKind side = place & IN_PRE_SIDE ? SIDE_PRE : SIDE_POST;
    if (!(place & (IN_PRE_SIDE | IN_POST_SIDE)) || !member->mode || member->is_faulty ||
        member_side(member) == side)
        return true;
    const char *prefix = side_name(side);
    report_error(checker->diagnostics, span,
                 "`%s` runs for each %ssynaptic neuron, so it cannot see the %s `%s`",
                 checker->code->name.text, prefix, member_keyword(member->kind),
                 member->symbol->name);
    note_declaration(checker, member->symbol);
    report_help(checker->diagnostics,
                "it sees `%s_var` and `%s_ref` members; `%s_spike_syn` sees all", prefix, prefix,
                prefix);
    return false;
}

static bool may_read(Checker *checker, const Member *member, Span span) {
    if (!is_in_reach(checker, member, span)) return false;
    const char *name = member->symbol->name;
    const Permission permission = member->mode ? member->mode->permission : PERMIT_READ;
    if (member->length) {
        report_error(checker->diagnostics, span, "`%s` is an array", name);
        report_help(checker->diagnostics, "use one of its elements: `%s[index]`", name);
    } else if (permission == PERMIT_WRITE) {
        report_error(checker->diagnostics, span, "`%s` is %s, so it can only be assigned", name,
                     member->mode->name);
    } else if (permission == PERMIT_REDUCE && !is_lost(checker->evaluator, name) &&
               (member->assigning_pass < 0 || member->assigning_pass == checker->pass)) {
        report_error(checker->diagnostics, span,
                     "the result of the reduction into `%s` does not exist yet", name);
        report_help(checker->diagnostics,
                    "read it in an `update` block after the one that assigns it");
    } else {
        return true;
    }
    note_declaration(checker, member->symbol);
    return false;
}

Value check_constant(Checker *checker, const Term *term, const char *need) {
    if (is_constant_term(checker, term))
        return evaluate(checker->evaluator, checker->definition->scope, term);
    if (term->kind == TERM_NAME && !find_symbol(checker, term))
        report_unknown(checker, term);
    else
        report_error(checker->diagnostics, term->span, "%s", need);
    return (Value){.kind = VALUE_ERROR};
}

Expr *check_name(Checker *checker, const Term *term) {
    const Member *member = find_member(checker, term);
    if (member && !may_read(checker, member, term->span)) return expr_error(checker->arena);

    Symbol *symbol = find_symbol(checker, term);
    if (checker->code->place == IN_HOST_UPDATE &&
        symbol == checker->definition->builtins[BUILTIN_ROW_LENGTH]) {
        report_error(checker->diagnostics, term->span,
                     "in `host_update`, `row_length` is an array: write `row_length[index]`");
        return expr_error(checker->arena);
    }
    if (symbol && symbol->pointee) {
        report_error(checker->diagnostics, term->span, "`%s` is a pointer", symbol->name);
        report_help(checker->diagnostics, "use one of its elements: `%s[index]`", symbol->name);
        return expr_error(checker->arena);
    }
    if (symbol) {
        if (!symbol->first_read.source) symbol->first_read = term->span;
        return expr_symbol(checker->arena, symbol);
    }
    Value value;
    if (find_constant(checker, term, &value))
        return constant_in_code(checker, &value, modern_name(term));
    if (term->dollar && strncmp(term->text, "gennrand", strlen("gennrand")) == 0)
        return check_call(checker, term);
    report_unknown(checker, term);
    return expr_error(checker->arena);
}

static bool may_contribute(Checker *checker, Member *member, Span span, bool is_also_read) {
    const char *name = member->symbol->name;
    member->symbol->written = true; // even wrongly, so that it is not also said to be unassigned
    if (is_also_read) {
        report_error(checker->diagnostics, span, "reduction target `%s` takes only a plain `=`",
                     name);
        report_help(checker->diagnostics,
                    "assign this element's contribution; %s then combines them all",
                    member->mode->name);
        return false;
    }
    if (member->assigning_pass >= 0 && member->assigning_pass != checker->pass) {
        report_error(checker->diagnostics, span, "reduction target `%s` is assigned in two passes",
                     name);
        report_note(checker->diagnostics, member->symbol->first_write, "the first is here");
        report_help(checker->diagnostics, "declare a target for each reduction");
        return false;
    }
    member->assigning_pass = checker->pass;
    return true;
}

static bool may_write(Checker *checker, Member *member, Span span, bool is_also_read) {
    Diagnostics *diagnostics = checker->diagnostics;
    const char *name = member->symbol->name;
    const Place place = checker->code->place;
    if (!is_in_reach(checker, member, span)) return false;
    if (!member->mode) {
        report_error(diagnostics, span, "cannot assign to `%s`, which is declared `%s`", name,
                     member_keyword(member->kind));
        report_help(diagnostics, member->length ? "assign to one of its elements"
                                                : "make it a `var`, or copy it to a local");
    } else if (member->mode->permission == PERMIT_REDUCE) {
        return may_contribute(checker, member, span, is_also_read);
    } else if (member->mode->permission == PERMIT_READ) {
        report_error(diagnostics, span, "cannot assign to `%s`, which is %s", name,
                     member->mode->name);
        if (member->mode->dropped & AXIS_NEURON)
            report_help(diagnostics, "all neurons share it along the neuron axis: write it from a "
                                     "custom update, with REDUCE_SUM or REDUCE_MAX");
        else
            report_help(diagnostics, "declare it READ_WRITE");
    } else if (place == IN_REWIRED_SYNAPSE && member_side(member) == SIDE_POST) {
        report_error(diagnostics, span, "`row_update` cannot assign to `%s`, which many rows share",
                     name);
        report_help(diagnostics,
                    "write it in `host_update`, or reduce into it with a custom update");
    } else if (member_is_reference(member) && !(place & (IN_UPDATE | IN_REWIRING))) {
        report_error(diagnostics, span,
                     "cannot assign to `%s`: only updates write through references", name);
    } else if (member->kind != MEMBER_VAR && (place & IN_SYNAPSE)) {
        report_error(diagnostics, span,
                     "synapse code cannot assign to `%s`, which many synapses share", name);
        const char *side = side_name(member_side(member));
        report_help(diagnostics, "write it in `%s_spike` or `%s_dynamics`", side, side);
    } else {
        return !is_also_read || may_read(checker, member, span);
    }
    note_declaration(checker, member->symbol);
    return false;
}

static bool may_write_unlisted(Checker *checker, const Symbol *symbol, Span span) {
    Symbol *const *own = checker->definition->builtins;
    if (symbol->is_const) {
        report_error(checker->diagnostics, span, "cannot assign to `%s`, which is const",
                     symbol->name);
        note_declaration(checker, symbol);
        return false;
    }
    for (size_t i = 0; i < checker->shared_locals; i++) {
        if (checker->locals.items[i] != symbol) continue;
        report_error(
            checker->diagnostics, span,
            "`for_each_synapse` cannot assign to `%s`: a diagonal meets its spikes in any order",
            symbol->name);
        note_declaration(checker, symbol);
        return false;
    }
    if (symbol->kind == SYMBOL_LOCAL || symbol == own[BUILTIN_IN_SYN] ||
        symbol == own[BUILTIN_VALUE])
        return true;
    report_error(checker->diagnostics, span, "cannot assign to the built-in `%s`", symbol->name);
    return false;
}

Symbol *check_assignable(Checker *checker, const Term *term, bool is_also_read) {
    if (term->kind != TERM_NAME) {
        report_error(checker->diagnostics, term->span,
                     "only a variable or an array's element can be assigned");
        return NULL;
    }
    Member *member = find_member(checker, term);
    Symbol *symbol = find_symbol(checker, term);
    Value constant;
    if (!symbol && find_constant(checker, term, &constant))
        report_error(checker->diagnostics, term->span, "cannot assign to the constant `%s`",
                     term->text);
    else if (!symbol)
        report_unknown(checker, term);
    checker->assigns_unknown_name |= !symbol;
    if (symbol && symbol->pointee) {
        check_name(checker, term); // which says that a pointer is not a value
        return NULL;
    }
    if (!symbol || !(member ? may_write(checker, member, term->span, is_also_read)
                            : may_write_unlisted(checker, symbol, term->span)))
        return NULL;
    if (!symbol->first_write.source) symbol->first_write = term->span;
    return symbol;
}
