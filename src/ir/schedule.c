// Chooses, by shape, how each kernel is run.
#include "ir/program.h"

#include <math.h>

// Where nothing says how many synapses there are, many is the safer guess.
#define UNKNOWN_SYNAPSES 1e9
// Each step of a window needs a slot in every input's ring.
enum { LONGEST_WINDOW = 16 };

static void choose_for_reductions(Program *program, const Call *call, Job job) {
    Kernel *kernel = call->kernel;
    bool reduces_elements = false;
    EACH (reduction, kernel->reductions) {
        reduces_elements |= reduction->over_elements;
        job.reduces_batch |= !reduction->over_elements;
    }
    job.batches = shape_batches(&program->network, call->shape);
    job.elements = (double)shape_elements(call->shape);
    if (job.elements == 0) {
        // A guess must not make a small team look large enough.
        job.elements = expected_synapses(call->shape.synapses);
        job.elements = job.elements < 0 ? UNKNOWN_SYNAPSES : fmax(job.elements, 1000);
    }
    if (reduces_elements)
        kernel->strategies[DECIDE_NEURON_REDUCTION] =
            choose_strategy(program, DECIDE_NEURON_REDUCTION, &job);
    if (job.reduces_batch)
        kernel->strategies[DECIDE_BATCH_REDUCTION] =
            choose_strategy(program, DECIDE_BATCH_REDUCTION, &job);
}

static bool is_scattered(const Call *call) {
    const Kernel *kernel = call->kernel;
    if (kernel->kind != KERNEL_DELIVER) return false;
    if (kernel->is_pass)
        return kernel->storage == ROWS_SPARSE && !kernel_uses(kernel, COORDINATE_PRE);
    return kernel->storage == ROWS_SPARSE || kernel->by_column ||
           (kernel->storage == ROWS_DENSE && call->shape.synapses->ring);
}

static void choose_for_kernel(Program *program, Call *call) {
    Kernel *kernel = call->kernel;
    const Job job = {.cost = block_cost(kernel->body),
                     .is_serial = kernel->is_serial || kernel->is_scalar ||
                                  kernel->kind == KERNEL_HOST || !(call->shape.axes & AXES_ELEMENT),
                     .is_scattered = is_scattered(call),
                     .obstacle = obstacle_to_batch_lanes(program, call)};
    kernel->strategies[DECIDE_LANES] = choose_strategy(program, DECIDE_LANES, &job);
    if (strategy_is(kernel->strategies[DECIDE_LANES], LANES_BATCH))
        put_batch_on_lanes(program, call);
    if (kernel->reductions.count > 0)
        choose_for_reductions(
            program, call,
            (Job){.is_serial = kernel->is_serial || !(call->shape.axes & AXES_ELEMENT)});
}

static void choose_targets(Program *program) {
    const Network *network = &program->network;
    Job inputs = {0};
    EACH (buffer, network->buffers) {
        if ((*buffer)->kind != BUFFER_INPUT) continue;
        inputs.inputs++;
        inputs.elements += (*buffer)->shape.neurons;
    }
    double rows = 0, synapses = 0;
    EACH (projection, program->projections) {
        rows += (*projection)->members.items[0]->source->shape.neurons;
        EACH (member, (*projection)->members)
            synapses += guess_synapses(*member);
    }
    inputs.row_length = rows > 0 ? synapses / rows : 0;
    program->targets = choose_strategy(program, DECIDE_TARGETS, &inputs);
}

// Synapses that change or that see their neurons must take their spikes step by step.
static unsigned longest_window(const Network *network) {
    if (network->synapses.count == 0 || network_update_group(network, "after_step")) return 1;
    unsigned window = LONGEST_WINDOW;
    EACH (group, network->synapses) {
        if (!is_feedforward((*group)->model->definition) || synapses_change(*group)) return 1;
        const uint32_t delay = (*group)->sides[SIDE_PRE].delay;
        if (delay < window) window = delay + 1;
    }
    return window;
}

static bool reduces_batch(const Group *update) {
    EACH (member, update->model->definition->members)
        if ((*member)->mode && (*member)->mode->permission == PERMIT_REDUCE &&
            (update->shape.axes & ~instance_bound(update->model, *member)->buffer->shape.axes &
             AXIS_BATCH))
            return true;
    return false;
}

// It is the host that starts a reduction between ranks.
static bool has_host_code(const Program *program, const UpdateGroup *group) {
    if (!group) return false;
    EACH (update, group->updates)
        if (definition_code((*update)->model->definition, "host_update") ||
            (batch_is_split(program) && reduces_batch(*update)))
            return true;
    return false;
}

void choose_launch(Program *program) {
    const Network *network = &program->network;
    Job step = {.batches = network->batch_size,
                .window = longest_window(network),
                .waits_for_host =
                    has_host_code(program, network_update_group(network, "after_step"))};
    EACH (population, network->populations)
        step.elements += (*population)->shape.neurons;
    program->launch = choose_strategy(program, DECIDE_LAUNCH, &step);
    program->window = strategy_is(program->launch, LAUNCH_WINDOW) ? step.window : 1;
}

void choose_schedules(Program *program) {
    EACH (call, program->calls)
        choose_for_kernel(program, *call);
    choose_targets(program);
}
