// Finds the passes that need not wait for each other. Where a pass keeps its batch instances apart,
// whoever has taken an instance through the pass before it can go straight on.
#include "ir/program.h"

// What keeps its batch instances from going their own ways.
static const char *obstacle_to_fusion(const Program *program, const Pass *pass) {
    const bool on_gpu = program->options.backend == BACKEND_CUDA;
    if (pass->kind > (on_gpu ? PASS_FLAT : PASS_ROWS) || pass->call->kernel->is_serial)
        return IRRELEVANT;
    const Kernel *kernel = pass->call->kernel;
    bool reduces_batch = pass->holds_batch, has_stages = false;
    EACH (reduction, kernel->reductions) {
        reduces_batch |= reduction->over_batch;
        has_stages |= on_gpu && needs_second_stage(kernel, reduction);
    }
    if (reduces_batch) return "it reduces over the batch";
    if (has_stages) return "its reduction has a second stage";
    return shape_batches(&program->network, pass->call->shape) == program->network.batch_size
               ? NULL
               : "all instances share its variables";
}

static Job job_of(const Program *program, const Pass *pass) {
    const char *obstacle = obstacle_to_fusion(program, pass);
    if (obstacle) return (Job){.obstacle = obstacle};
    const Call *call = pass->call;
    const double elements = (double)shape_elements(call->shape);
    return (Job){.batches = program->network.batch_size,
                 .elements = elements > 0 ? elements : guess_synapses(call->shape.synapses),
                 .team = call->reductions.count > 0 ? kernel_team(call->kernel) : 0};
}

static bool calls_interfere(const Call *first, const Call *second) {
    for (size_t i = 0; i < first->bindings.count; i++) {
        const Binding *binding = &first->bindings.items[i];
        if (binding->kind == BIND_ADDRESS &&
            call_interferes(second, binding->index, first->kernel->arguments.items[i]->written))
            return true;
    }
    return false;
}

static bool must_precede(const Group *population, Passes passes) {
    EACH (pass, passes)
        if (population->step && calls_interfere(population->step, pass->call)) return true;
    return false;
}

// On a GPU, the neurons that the passes depend on must fit their block. The rest run beside them.
static void fuse_with_neurons(Program *program, Passes passes) {
    Groups populations = {0};
    EACH (population, program->network.populations) {
        if (!must_precede(*population, passes)) continue;
        const Job job = {.batches = program->network.batch_size,
                         .elements = (*population)->shape.neurons};
        if (!strategy_is(choose_strategy(program, DECIDE_FUSION, &job), FUSE_IN_BLOCK)) return;
        PUSH(program->arena, populations, *population);
    }
    program->fuses_after_step = true;
    program->fused_populations = populations;
}

// Serial code may reach into arrays that all instances share.
static bool step_is_serial(const Program *program) {
    EACH (route, program->routes)
        if (route->call->kernel->is_serial) return true;
    EACH (population, program->network.populations)
        if ((*population)->step && (*population)->step->kernel->is_serial) return true;
    return false;
}

static void fuse_after_step(Program *program, Passes passes) {
    EACH (pass, passes)
        if (!pass_is_fused(pass)) return;
    if (passes.count == 0 || step_is_serial(program)) return;
    if (program->options.backend == BACKEND_CUDA)
        fuse_with_neurons(program, passes);
    else
        program->fuses_after_step = true;
}

void fuse_passes(Program *program) {
    const Network *network = &program->network;
    EACH (group, network->update_groups) {
        const Passes passes = program->passes[group - network->update_groups.items];
        const bool follows_steps = group == network_update_group(network, "after_step");
        if (passes.count < 2 && !follows_steps) continue;
        EACH (pass, passes) {
            const Job job = job_of(program, pass);
            pass->fusion = choose_strategy(program, DECIDE_FUSION, &job);
        }
        if (follows_steps) fuse_after_step(program, passes);
    }
}
