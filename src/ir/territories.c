// What the split by neuron asks of a program: where its code reaches beyond a rank's own neurons,
// and what cannot be split so.
#include "ir/program.h"

bool splits_by_neuron(const Program *program) {
    return strategy_is(program->split, SPLIT_NEURON);
}

typedef struct {
    const Symbol *address;
    bool is_found;
} Search;

static void find_load_at_source(void *context, const Expr *expr) {
    Search *search = context;
    search->is_found |= expr->kind == EXPR_LOAD && expr->operands[0]->symbol == search->address &&
                        expr_is_coordinate(expr->operands[2], COORDINATE_PRE);
}

bool kernel_reads_at_source(const Kernel *kernel, const Symbol *address) {
    Search search = {address, false};
    if (kernel->kind == KERNEL_DELIVER)
        block_visit_exprs(kernel->body, find_load_at_source, &search);
    return search.is_found;
}

static bool sets_bits(Block code) {
    return block_count_effects(code, EFFECT_SET_BITS) > 0;
}

static bool drains_partials(const Network *network, const Call *call) {
    EACH (binding, call->bindings)
        if (binding->kind == BIND_ADDRESS && network->buffers.items[binding->index]->is_partial)
            return true;
    return false;
}

// Every rank runs the others whole: each must print, write to its arrays, empty its partial
// results, and refuse a parameter.
bool pass_is_shared_out(const Program *program, const UpdateGroup *group, const Pass *pass) {
    if (!splits_by_neuron(program) || pass->kind > PASS_ROWS) return false;
    const Call *call = pass->call;
    return pass->kind == PASS_ROWS ||
           ((call->shape.axes & AXIS_NEURON) && !call->kernel->is_serial &&
            !sets_bits(call->kernel->body) && !group->derives &&
            !drains_partials(&program->network, call));
}

static bool has_effects(const Instance *instance) {
    if (!instance) return false;
    EACH (code, instance->definition->code)
        if (code->place != IN_HOST_INIT && (code_is_serial(code) || sets_bits(code->body)))
            return true;
    return false;
}

static bool has_effects_on_one_rank(const Group *group) {
    if (group->kind == GROUP_UPDATE && !(group->shape.axes & AXES_SYNAPSE)) return false;
    return has_effects(group->model) || has_effects(group->postsynaptic) ||
           has_effects(group->snippet);
}

static bool transposes(const Group *group) {
    EACH (member, group->model->definition->members)
        if (instance_bound(group->model, *member)->transposed) return true;
    return false;
}

static const char *obstacle_in(const Group *group) {
    if (group->kind == GROUP_REWIRING) return "rewires synapses";
    if (transposes(group)) return "transposes a matrix";
    return has_effects_on_one_rank(group) ? "has code that prints or writes to an array" : NULL;
}

static void refuse(const Network *network, Span span, const char *name, const char *obstacle) {
    Diagnostics *diagnostics = network->evaluator.diagnostics;
    report_error(diagnostics, span, "the model cannot be split by neuron, since `%s` %s", name,
                 obstacle);
    report_help(diagnostics, network->batch_size > 1
                                 ? "`--strategy split=batch` shares out its instances instead"
                                 : "compile it without `--mpi`");
}

void check_neuron_split(const Network *network) {
    EACH (group, network->groups) {
        const char *obstacle = obstacle_in(*group);
        if (obstacle) refuse(network, (*group)->span, (*group)->name, obstacle);
    }
    EACH (buffer, network->buffers)
        if (((*buffer)->shape.axes & AXES_SYNAPSE) && has_effects((*buffer)->origin.initialiser))
            refuse(network, (*buffer)->origin.span, (*buffer)->name,
                   "has an initialiser that prints or writes to an array");
}
