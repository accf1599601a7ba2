// Every group gets a copy of its models, so a short file can ask for a vast amount of code. This
// refuses it before any is made.
#include "ir/network.h"
#include "parser/walk.h"

// What it takes to compile these, against one operand or operator.
enum { MEMBER_SIZE = 10 };

static void count_term(void *size, const Term *term) {
    (void)term;
    ++*(size_t *)size;
}

static void count_statement(void *size, const Statement *statement) {
    *(size_t *)size += 1 + statement->declarators.count;
}

static size_t definition_size(Definition *definition) {
    if (definition->size == 0) {
        definition->size = MEMBER_SIZE * definition->syntax->members.count;
        walk_declaration(&(Visitor){count_term, count_statement, &definition->size},
                         definition->syntax);
    }
    return definition->size;
}

// Of the model that a value calls, and of `levels` more among its arguments.
static size_t call_size(const Network *network, const Value *value, int levels) {
    if (value->kind != VALUE_CALL) return 0;
    size_t size = 0;
    for (ModelKind kind = 0; kind < KIND_COUNT; kind++) {
        Definition *definition = map_get(&network->definitions[kind], value->text);
        if (definition && definition_size(definition) > size) size = definition->size;
    }
    for (size_t i = 0; levels > 0 && i < value->arguments.count; i++)
        size += call_size(network, value->arguments.items[i].value, levels - 1);
    return size;
}

bool network_add_code(Network *network, size_t size, Span span) {
    Diagnostics *diagnostics = network->evaluator.diagnostics;
    network->code_size += size;
    if (network->code_size <= MAX_CODE_SIZE) return true;
    report_error(diagnostics, span,
                 "this goes past the limit of %d operands and operators in the code of all groups",
                 MAX_CODE_SIZE);
    report_help(diagnostics, "join like groups into fewer, larger ones");
    return false;
}

bool check_code_size(Network *network) {
    EACH (item, network->groups) {
        const Draft *draft = &(*item)->draft;
        size_t size = call_size(network, &draft->call, 1);
        EACH (setting, draft->settings)
            size += call_size(network, setting->value, 1);
        if (!network_add_code(network, size, (*item)->span)) return false;
    }
    return true;
}
