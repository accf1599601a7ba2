// The kinds of matrix: how each is given its synapses, and what code it allows.
#include "ir/binder.h"

#include <inttypes.h>
#include <string.h>

// With the batch and a recording's samples, a kernel's variable has the most axes that any can.
static const Matrix matrices[] = {
    {"DENSE", ROWS_DENSE, WEIGHTS_STORED},
    {"SPARSE", ROWS_SPARSE, WEIGHTS_STORED},
    {"BITMASK", ROWS_BITS, WEIGHTS_NONE},
    {"PROCEDURAL", ROWS_MADE, WEIGHTS_PROCEDURAL},
    {"DENSE_PROCEDURALG", ROWS_DENSE, WEIGHTS_PROCEDURAL},
    {"PROCEDURAL_KERNELG", ROWS_MADE, WEIGHTS_KERNEL},
    {"TOEPLITZ", ROWS_DIAGONAL, WEIGHTS_KERNEL},
};

static const Matrix *find_matrix(Network *network, const Value *word, bool has_connectivity) {
    if (!word) return &matrices[has_connectivity];
    if (word->kind != VALUE_WORD) return NULL;
    Strings names = {0};
    for (const Matrix *matrix = matrices; matrix < matrices + COUNT_OF(matrices); matrix++) {
        if (strcmp(matrix->name, word->text) == 0) return matrix;
        PUSH(network->evaluator.arena, names, matrix->name);
    }
    report_error(network->evaluator.diagnostics, word->span, "there is no kind of matrix `%s`",
                 word->text);
    if (!suggest(network->evaluator.diagnostics, word->text, names))
        report_help(network->evaluator.diagnostics, "there are: %s",
                    join_strings(network->evaluator.arena, names, ", "));
    return NULL;
}

static void bind_edge_side(Network *network, const Value *edges, const char *side,
                           const Group *population, Origin *origin) {
    Evaluator *evaluator = &network->evaluator;
    const Value *value = find_argument(edges->arguments, side);
    const char *what = arena_format(evaluator->arena, "an index in `%s`", side);
    Dimensions shape = {0};
    if (!value || !bind_listed(network, value, TYPE_U32, what, origin, &shape) || shape.count > 1) {
        if (!value || value->kind != VALUE_ERROR)
            report_error(evaluator->diagnostics, (value ? value : edges)->span,
                         "`edges` needs `%s`, as a flat list or a file", side);
        return;
    }
    EACH (index, origin->values) {
        if (index->integer < population->shape.neurons) continue;
        report_error(evaluator->diagnostics, value->items.items[index - origin->values.items].span,
                     "`%s` has no neuron %" PRId64 ": its last is %" PRIu32, population->name,
                     index->integer, population->shape.neurons - 1);
        return;
    }
}

static bool bind_edges(Network *network, Group *group, const Value *edges) {
    Diagnostics *diagnostics = network->evaluator.diagnostics;
    const size_t errors = diagnostics->error_count;
    group->wiring = WIRING_EDGES;
    check_settings(network, edges->arguments, "`edges`", (const char *[]){"pre", "post", NULL});
    if (errors != diagnostics->error_count) return false;
    bind_edge_side(network, edges, "pre", group->source, &group->edge_pre);
    bind_edge_side(network, edges, "post", group->target, &group->edge_post);
    const Origin *pre = &group->edge_pre, *post = &group->edge_post;
    if (pre->kind == FROM_LIST && post->kind == FROM_LIST &&
        pre->values.count != post->values.count)
        report_error(diagnostics, edges->span, "`edges` has %zu values in `pre`, but %zu in `post`",
                     pre->values.count, post->values.count);
    return errors == diagnostics->error_count;
}

static double estimate_row_length(Network *network, const Instance *snippet) {
    const Term *formula = snippet->definition->mean_row_length;
    if (!formula) return -1;
    const Value value = evaluate(&network->evaluator, snippet->scope, formula);
    Number length;
    return value_as_number(&network->evaluator, &value, TYPE_F64, "`mean_row_length`", &length)
               ? length.real
               : -1;
}

static bool measure_kernel(Evaluator *evaluator, Group *group) {
    const Instance *snippet = group->snippet;
    const Value list = evaluate(evaluator, snippet->scope, snippet->definition->kernel_size);
    if (list.kind == VALUE_ERROR) return false;
    if (list.kind != VALUE_LIST || list.items.count == 0 || list.items.count > MAX_KERNEL_RANK) {
        report_error(evaluator->diagnostics, list.span,
                     "`kernel_size` is a list of 1 to %d lengths", MAX_KERNEL_RANK);
        return false;
    }
    int64_t entries = 1, length;
    EACH (item, list.items) {
        if (!value_as_count(evaluator, item, 1, INT32_MAX, "a length in `kernel_size`", &length))
            return false;
        PUSH(evaluator->arena, group->kernel_size, (uint64_t)length);
        entries *= length;
        if (entries <= INT32_MAX) continue;
        report_error(evaluator->diagnostics, snippet->span,
                     "the kernel of `%s` has more than %d entries", group->name, INT32_MAX);
        return false;
    }
    return true;
}

static void check_kernel_indices(void *context, Stmt *stmt) {
    const Binder *binder = context;
    const Group *group = binder->instance->group;
    if (stmt->kind != STMT_EFFECT || stmt->effect != EFFECT_CONNECT ||
        stmt->operands.count == 1 + group->kernel_size.count)
        return;
    report_error(binder->diagnostics, stmt->span,
                 "`addSynapse` takes a neuron and an index for each of the %zu lengths in "
                 "`kernel_size`, but is given %zu",
                 group->kernel_size.count, stmt->operands.count - 1);
}

static bool count_diagonals(Evaluator *evaluator, Group *group) {
    const Value value =
        evaluate(evaluator, group->snippet->scope, group->snippet->definition->max_row_length);
    int64_t count;
    if (!value_as_count(evaluator, &value, 1, INT32_MAX / 16, "`max_row_length`", &count))
        return false;
    group->mean_row_length = group->diagonals = (uint32_t)count;
    return true;
}

static const char *snippet_problem(const Group *group) {
    const Matrix *matrix = group->matrix;
    if (matrix->storage == ROWS_MADE && group->wiring == WIRING_BY_COLUMN)
        return "makes a row for each spike, so it needs a snippet with `row_build`";
    if (matrix->weights == WEIGHTS_KERNEL && group->kernel_size.count == 0)
        return "needs a snippet with `kernel_size`";
    return matrix->weights == WEIGHTS_NONE && group->kernel_size.count > 0
               ? "has no weights, so it takes no snippet with `kernel_size`"
               : NULL;
}

static bool bind_snippet(Network *network, Group *group, const Value *call) {
    Evaluator *evaluator = &network->evaluator;
    const size_t errors = evaluator->diagnostics->error_count;
    const bool is_toeplitz = group->storage == ROWS_DIAGONAL;
    Instance *snippet = group->snippet =
        bind_model(network, group, is_toeplitz ? KIND_TOEPLITZ : KIND_SPARSE, call,
                   arena_format(evaluator->arena, "%s.connectivity", group->name), TYPE_VOID);
    if (!snippet) return false;
    const Definition *model = snippet->definition;
    group->wiring = definition_code(model, "col_build") ? WIRING_BY_COLUMN : WIRING_BY_ROW;
    if (errors != evaluator->diagnostics->error_count) return !model->kernel_size && !is_toeplitz;

    group->mean_row_length = estimate_row_length(network, snippet);
    if (is_toeplitz && !(model->max_row_length && count_diagonals(evaluator, group))) return false;
    if (model->kernel_size && !measure_kernel(evaluator, group)) return false;
    Binder binder = binder_create(network, snippet, call);
    EACH (code, model->code)
        block_visit(code->body, check_kernel_indices, &binder);
    const char *problem = snippet_problem(group);
    if (problem)
        report_error(evaluator->diagnostics, call->span, "a %s matrix %s", group->matrix->name,
                     problem);
    return !problem;
}

bool bind_connectivity(Network *network, Group *synapses) {
    Diagnostics *diagnostics = network->evaluator.diagnostics;
    const Arguments settings = synapses->draft.settings;
    const Value *connectivity = find_argument(settings, "connectivity"),
                *word = find_argument(settings, "matrix"),
                *bound = find_argument(settings, "max_connections");
    const Matrix *matrix = synapses->matrix = find_matrix(network, word, connectivity != NULL);
    if (!matrix) return false;
    synapses->storage = matrix->storage;
    if (bound && matrix->storage != ROWS_SPARSE)
        report_error(diagnostics, bound->span,
                     "`max_connections` bounds sparse rows, but `%s` is %s", synapses->name,
                     matrix->name);

    const bool has_edges = connectivity && is_call_of(connectivity, "edges");
    const char *problem =
        matrix->storage == ROWS_DENSE
            ? (connectivity ? "joins all pairs, so it takes no `connectivity`" : NULL)
        : !connectivity ? "needs `connectivity`"
        : has_edges && matrix->storage >= ROWS_MADE
            ? "stores no synapses, so it needs a snippet in place of `edges`"
            : NULL;
    if (problem) {
        report_error(diagnostics, word->span, "a %s matrix %s", matrix->name, problem);
        return false;
    }
    return !connectivity ||
           (has_edges ? bind_edges : bind_snippet)(network, synapses, connectivity);
}

static void check_variable(Diagnostics *diagnostics, const Instance *model, const Member *member) {
    const Matrix *matrix = model->group->matrix;
    const Symbol *symbol = member->symbol;
    const Bound *bound = instance_bound(model, member);
    const OriginKind origin = bound->buffer->origin.kind;
    if (matrix->weights == WEIGHTS_NONE) {
        report_error(diagnostics, model->span,
                     "a BITMASK has no variables for each synapse, but `%s` has `%s`",
                     model->definition->name.text, symbol->name);
        report_help(diagnostics, "make it a `param`, as StaticPulseConstantWeight does");
    } else if (matrix->weights != WEIGHTS_STORED && symbol->written) {
        report_error(diagnostics, model->span,
                     "`%s` assigns `%s`, but a %s matrix stores nothing for each synapse",
                     model->definition->name.text, symbol->name, matrix->name);
        report_note(diagnostics, symbol->first_write, "it is assigned here");
        if (matrix->weights == WEIGHTS_KERNEL)
            report_help(diagnostics, "add to the kernel's entry with `atomic_add_%s(x)`",
                        symbol->name);
    } else if (matrix->weights != WEIGHTS_KERNEL && member->first_added.source) {
        report_error(diagnostics, model->span, "`atomic_add_%s` is for kernels, but `%s` is %s",
                     symbol->name, model->name, matrix->name);
        report_note(diagnostics, member->first_added, "write `%s += x` here", symbol->name);
    } else if (matrix->weights == WEIGHTS_PROCEDURAL &&
               (origin == FROM_LIST || origin == FROM_FILE)) {
        report_error(diagnostics, bound->span,
                     "a %s matrix stores no values, so `%s` takes a constant or an initialiser",
                     matrix->name, symbol->name);
    }
}

// Only stored rows can be indexed by target, and to make every row in every step defeats the point.
static bool can_run(const Code *code, Storage storage) {
    if (code->place == IN_POST_SYNAPSE) return storage == ROWS_DENSE || storage == ROWS_SPARSE;
    return storage != ROWS_MADE || strcmp(code->name.text, "synapse_dynamics") != 0;
}

void check_weight_update(Network *network, const Instance *model) {
    Diagnostics *diagnostics = network->evaluator.diagnostics;
    const Matrix *matrix = model->group->matrix;
    EACH (member, model->definition->members)
        if ((*member)->kind == MEMBER_VAR && !(*member)->is_faulty)
            check_variable(diagnostics, model, *member);
    EACH (code, model->definition->code) {
        if (can_run(code, matrix->storage)) continue;
        report_error(diagnostics, model->span, "`%s` has `%s`, which a %s matrix cannot run",
                     model->definition->name.text, code->name.text, matrix->name);
        report_help(diagnostics, "use `matrix = SPARSE;`");
    }
}
