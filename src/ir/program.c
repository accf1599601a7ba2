// Questions that passes and back ends ask about a program.
#include "ir/program.h"

Unit kernel_unit(const Kernel *kernel) {
    return kernel->kind == KERNEL_HOST   ? UNIT_HOST
           : kernel->kind >= KERNEL_INIT ? UNIT_INIT
                                         : UNIT_STEP;
}

bool kernel_uses(const Kernel *kernel, Coordinate coordinate) {
    return kernel->coordinates[coordinate] && kernel->coordinates[coordinate]->reads > 0;
}

Symbol *kernel_symbol(Arena *arena, Kernel *kernel, SymbolKind kind, const char *name, Type type) {
    return NEW(arena, Symbol, .kind = kind, .name = name, .type = type,
               .index = kernel->symbol_count++);
}

static void note_list(void *context, Stmt *stmt) {
    unsigned *count = context;
    if (stmt->kind == STMT_EFFECT && stmt->effect == EFFECT_SPIKE && stmt->index >= *count)
        *count = stmt->index + 1;
}

unsigned kernel_list_count(const Kernel *kernel) {
    unsigned count = 0;
    block_visit(kernel->body, note_list, &count);
    return count;
}

Type accumulator_type(const Reduction *reduction) {
    const Type type = reduction->target->type;
    return type_is_real(type) ? TYPE_F64 : type == TYPE_U64 ? TYPE_U64 : TYPE_I64;
}

unsigned kernel_team(const Kernel *kernel) {
    const Strategy *strategy = kernel->strategies[DECIDE_NEURON_REDUCTION];
    return strategy ? strategy->team : 1;
}

// A thread that sums over the batch keeps to one element, however many there turn out to be.
bool kernel_splits_elements(const Kernel *kernel) {
    const Strategy *strategy = kernel->strategies[DECIDE_NEURON_REDUCTION];
    return strategy_is(strategy, REDUCE_MULTI_BLOCK) ||
           (kernel->strategies[DECIDE_BATCH_REDUCTION] && kernel_team(kernel) == 1);
}

bool needs_second_stage(const Kernel *kernel, const Reduction *reduction) {
    if (!reduction->over_elements)
        return strategy_is(kernel->strategies[DECIDE_BATCH_REDUCTION], BATCH_SPLIT);
    return reduction->over_batch || kernel_splits_elements(kernel);
}

bool synapses_change(const Group *synapses) {
    const Definition *model = synapses->model->definition;
    EACH (member, model->members)
        if ((*member)->kind == MEMBER_VAR && (*member)->symbol->written) return true;
    return definition_is_serial(model);
}

double expected_synapses(const Group *synapses) {
    if (synapses->snippet) return synapses->mean_row_length * synapses->source->shape.neurons;
    return synapses->edge_pre.kind == FROM_FILE ? -1 : (double)shape_elements(synapses->shape);
}
