// How ranks share out a model that is compiled with --mpi, and what the split by batch asks of it.
#include "ir/program.h"

void choose_split(Program *program) {
    if (!program->options.mpi) return;
    program->split =
        choose_strategy(program, DECIDE_SPLIT, &(Job){.batches = program->network.batch_size});
    if (splits_by_neuron(program)) check_neuron_split(&program->network);
}

bool batch_is_split(const Program *program) {
    return strategy_is(program->split, SPLIT_BATCH) && program->network.batch_size > 1;
}

static bool is_batched(const Program *program, const Call *call) {
    const KernelKind kind = call->kernel->kind;
    return kind < KERNEL_INIT && shape_batches(&program->network, call->shape) > 1;
}

bool instances_print(const Program *program) {
    EACH (call, program->calls)
        if (batch_is_split(program) && is_batched(program, *call) && (*call)->kernel->is_serial)
            return true;
    return false;
}

// Any other buffer that instances share is only read, or else reduced into.
static const Buffer *array_written(const Program *program, const Call *call) {
    for (size_t i = 0; i < call->bindings.count; i++) {
        const Binding *binding = &call->bindings.items[i];
        if (binding->kind != BIND_ADDRESS || !call->kernel->arguments.items[i]->written) continue;
        const Buffer *buffer = program->network.buffers.items[binding->index];
        if (buffer->kind == BUFFER_ARRAY) return buffer;
    }
    return NULL;
}

static void refuse_shared_writes(const Program *program, const Call *call) {
    const Buffer *buffer = is_batched(program, call) ? array_written(program, call) : NULL;
    if (!buffer) return;
    Diagnostics *diagnostics = program->network.evaluator.diagnostics;
    report_error(diagnostics, buffer->origin.span,
                 "ranks cannot split the batch, since every instance writes the array `%s`",
                 buffer->name);
    report_help(diagnostics, "write a variable instead, or compile without --mpi");
}

static void note_printing(void *found, Stmt *stmt) {
    if (stmt->kind == STMT_EFFECT && stmt->effect == EFFECT_PRINTF) *(const Stmt **)found = stmt;
}

// A device prints straight to its own process's output.
static void refuse_printing_on_device(const Program *program, const Call *call) {
    const Stmt *printing = NULL;
    if (call->kernel->kind != KERNEL_HOST)
        block_visit(call->kernel->body, note_printing, &printing);
    if (printing)
        report_error(program->network.evaluator.diagnostics, printing->span,
                     "with --mpi, code on a GPU cannot use `printf`, as %s does", call->name);
}

// Text is gathered before and after each pass that may print, which keeps it in order.
static Passes with_gathered_output(Program *program, Passes passes) {
    Passes result = {0};
    EACH (pass, passes) {
        const bool may_print = pass->call && pass->call->kernel->is_serial;
        if (may_print) PUSH(program->arena, result, (Pass){.kind = PASS_GATHER_TEXT});
        PUSH(program->arena, result, *pass);
        if (may_print)
            PUSH(program->arena, result,
                 (Pass){.kind =
                            is_batched(program, pass->call) ? PASS_GATHER_TEXT : PASS_PICK_TEXT});
    }
    return result;
}

void split_batch(Program *program) {
    if (!strategy_is(program->split, SPLIT_BATCH)) return;
    EACH (call, program->calls) {
        refuse_shared_writes(program, *call);
        if (program->options.backend == BACKEND_CUDA) refuse_printing_on_device(program, *call);
    }
    for (size_t i = 0; instances_print(program) && i < program->network.update_groups.count; i++)
        program->passes[i] = with_gathered_output(program, program->passes[i]);
}
