// Gives each synapse group an accumulator in its target. Groups whose postsynaptic models are alike
// and linear share one, since the response to their sum is the sum of their responses.
#include "ir/program.h"

// How a value depends on inSyn. Zero is both free of it and linear in it.
typedef enum { DEGREE_OTHER = 0, DEGREE_FREE = 1, DEGREE_LINEAR = 2, DEGREE_ZERO = 3 } Degree;

static Degree degree_of(const Expr *expr, const Degree *symbols) {
    if (expr->kind == EXPR_CONSTANT) return expr_is_constant(expr, 0) ? DEGREE_ZERO : DEGREE_FREE;
    if (expr->kind == EXPR_SYMBOL) return symbols[expr->symbol->index];
    Degree operands[MAX_OPERANDS] = {0}, common = DEGREE_ZERO;
    for (unsigned i = 0; i < MAX_OPERANDS && expr->operands[i]; i++)
        common &= operands[i] = degree_of(expr->operands[i], symbols);
    if (common & DEGREE_FREE) return DEGREE_FREE;
    if (!type_is_real(expr->type)) return DEGREE_OTHER;
    if (expr->kind == EXPR_CONVERT || expr->op == OP_NEGATE || expr->op == OP_ADD ||
        expr->op == OP_SUBTRACT)
        return common;
    if ((expr->op == OP_MULTIPLY || expr->op == OP_DIVIDE) && (operands[1] & DEGREE_FREE))
        return operands[0] & DEGREE_LINEAR;
    if (expr->op == OP_MULTIPLY && (operands[0] & DEGREE_FREE)) return operands[1] & DEGREE_LINEAR;
    return DEGREE_OTHER;
}

static bool is_linear(Arena *arena, const Definition *model) {
    EACH (member, model->members)
        if ((*member)->kind == MEMBER_VAR || (*member)->kind == MEMBER_ARRAY) return false;
    const Code *code = definition_code(model, "sim");
    if (!code) return true;
    Degree *symbols = arena_allocate(arena, model->symbol_count * sizeof(Degree));
    for (unsigned i = 0; i < model->symbol_count; i++)
        symbols[i] = DEGREE_FREE;
    Degree *in_syn = &symbols[model->builtins[BUILTIN_IN_SYN]->index];
    *in_syn = DEGREE_LINEAR;
    EACH (item, code->body) {
        const Stmt *stmt = *item;
        if (stmt->kind == STMT_DECLARE || stmt->kind == STMT_ASSIGN)
            symbols[stmt->symbol->index] = degree_of(stmt->operands.items[0], symbols);
        else if (stmt->kind != STMT_EFFECT || stmt->effect != EFFECT_INJECT_CURRENT ||
                 !(degree_of(stmt->operands.items[0], symbols) & DEGREE_LINEAR))
            return false;
    }
    return *in_syn & DEGREE_LINEAR;
}

static bool are_alike(const Group *first, const Group *second) {
    const Instance *a = first->postsynaptic, *b = second->postsynaptic;
    if (a->definition != b->definition || first->target_input != second->target_input) return false;
    for (size_t i = 0; i < a->definition->members.count; i++)
        if (a->bound[i].buffer != b->bound[i].buffer ||
            !number_same(a->bound[i].number, b->bound[i].number))
            return false;
    return true;
}

bool has_own_input(const Group *synapses) {
    const bool is_named = (synapses->input && synapses->input->member) ||
                          (synapses->input_ring && synapses->input_ring->member);
    return is_named || synapses->part_size > 0;
}

static Buffer *find_shared(Program *program, const Group *group) {
    EACH (earlier, group->target->incoming) {
        if (*earlier == group || has_own_input(group)) break;
        if (!has_own_input(*earlier) && are_alike(*earlier, group))
            return is_linear(program->arena, group->postsynaptic->definition) ? (*earlier)->input
                                                                              : NULL;
    }
    return NULL;
}

void share_inputs(Program *program) {
    Network *network = &program->network;
    EACH (item, network->synapses) {
        Group *group = *item;
        if (!group->input) group->input = find_shared(program, group);
        if (group->input) continue;
        group->input = network_add_buffer(
            network, (Buffer){.kind = has_own_input(group) ? BUFFER_VARIABLE : BUFFER_INPUT,
                              .name = arena_format(program->arena, "%s.inSyn", group->name),
                              .hidden = true,
                              .type = network->evaluator.scalar,
                              .shape = group->target->shape,
                              .owner = group});
    }
}
