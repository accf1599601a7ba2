// Questions that passes and back ends ask about a program.
#include "ir/program.h"

#include <math.h>

bool kernel_uses(const Kernel *kernel, Coordinate coordinate) {
    return kernel->coordinates[coordinate] && kernel->coordinates[coordinate]->reads > 0;
}

Symbol *kernel_symbol(Arena *arena, Kernel *kernel, SymbolKind kind, const char *name, Type type) {
    return NEW(arena, Symbol, .kind = kind, .name = name, .type = type,
               .index = kernel->symbol_count++);
}

Symbol *kernel_coordinate(Arena *arena, Kernel *kernel, Coordinate which) {
    static const struct {
        const char *name;
        Type type;
    } coordinates[COORDINATE_COUNT] = {
        {"step", TYPE_U64},       {"tick", TYPE_U64},    {"steps_taken", TYPE_U64},
        {"batch", TYPE_U32},      {"element", TYPE_U64}, {"pre", TYPE_U32},
        {"post", TYPE_U64},       {"entry", TYPE_U32},   {"row_start", TYPE_U64},
        {"row_length", TYPE_U32}, {"part", TYPE_U32},    {"own_first", TYPE_U32},
        {"own_count", TYPE_U32},  {"run", TYPE_U32},
    };
    Symbol **symbol = &kernel->coordinates[which];
    if (!*symbol)
        *symbol = NEW(arena, Symbol, .kind = SYMBOL_COORDINATE, .index = which,
                      .name = coordinates[which].name, .type = coordinates[which].type);
    return *symbol;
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

Type running_type(Fold fold, Type type) {
    if (fold != FOLD_SUM) return type_promoted(type);
    return type_is_real(type) ? TYPE_F64 : type == TYPE_U64 ? TYPE_U64 : TYPE_I64;
}

Type accumulator_type(const Reduction *reduction) {
    return running_type(FOLD_SUM, reduction->target->type);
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

bool pass_is_fused(const Pass *pass) {
    return pass->fusion && !strategy_is(pass->fusion, FUSE_NOTHING);
}

bool buffer_is_bits(const Buffer *buffer) {
    return buffer->owner && buffer->owner->bits == buffer;
}

bool synapses_change(const Group *synapses) {
    const Definition *model = synapses->model->definition;
    EACH (member, model->members)
        if ((*member)->kind == MEMBER_VAR && (*member)->symbol->written) return true;
    return definition_is_serial(model);
}

double expected_synapses(const Group *synapses) {
    if (synapses->snippet) return synapses->mean_row_length * synapses->source->shape.neurons;
    if (synapses->wiring == WIRING_DENSE) return (double)shape_elements(synapses->shape);
    return synapses->edge_pre.kind == FROM_FILE ? -1 : (double)synapses->edge_pre.values.count;
}

double guess_synapses(const Group *synapses) {
    enum { USUAL_ROW_LENGTH = 100 };
    const double rows = synapses->source->shape.neurons, expected = expected_synapses(synapses);
    if (synapses->is_rewired) return fmax(expected, rows * synapses->max_connections / 2);
    return expected < 0 ? rows * fmin(USUAL_ROW_LENGTH, synapses->target->shape.neurons) : expected;
}

uint32_t part_count(const Group *synapses) {
    return synapses->part_size ? (synapses->target->shape.neurons - 1) / synapses->part_size + 1
                               : 1;
}

bool call_interferes(const Call *call, unsigned buffer, bool is_written) {
    for (size_t i = 0; i < call->bindings.count; i++) {
        const Binding *binding = &call->bindings.items[i];
        if (binding->kind == BIND_ADDRESS && binding->index == buffer &&
            (is_written || call->kernel->arguments.items[i]->written))
            return true;
    }
    return false;
}
