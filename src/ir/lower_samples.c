// Lowers the recording of variables. Frequent samples go into a ring, [slot][batch][element], which
// the runtime empties when it is full. The runtime takes any others itself, between steps.
#include "ir/lower.h"

enum { RARE_STEPS = 64, RING_BYTES = 4 << 20, LEAST_SLOTS = 4, MOST_SLOTS = 4096 };

static uint64_t sample_width(const Sampling *sampling) {
    return sampling->neurons.count > 0 ? sampling->neurons.count
                                       : shape_elements(sampling->buffer->shape);
}

static bool has_repeats(Arena *arena, Numbers neurons) {
    Map seen = {0};
    EACH (neuron, neurons) {
        const char *key = number_text(arena, *neuron);
        if (map_get(&seen, key)) return true;
        map_put(arena, &seen, key, neuron);
    }
    return false;
}

// The population whose step has the variable in hand, and is the last to change it.
static Group *sampling_population(Network *network, const Buffer *buffer) {
    Group *owner = buffer->owner;
    if (owner->kind >= GROUP_UPDATE || !(buffer->shape.axes & AXIS_NEURON) ||
        shape_batches(network, buffer->shape) != network->batch_size ||
        network_update_group(network, "after_step"))
        return NULL;
    Group *population = owner->kind == GROUP_POPULATION           ? owner
                        : member_side(buffer->member) == SIDE_PRE ? owner->source
                                                                  : owner->target;
    return population->model->definition->code.count > 0 ? population : NULL;
}

static void add_ring(Program *program, Sampling *sampling) {
    Arena *arena = program->arena;
    const Buffer *buffer = sampling->buffer;
    const uint64_t values =
        sample_width(sampling) * shape_batches(&program->network, buffer->shape);
    const bool is_uneven =
        (buffer->shape.axes & AXES_SYNAPSE) &&
        (buffer->shape.synapses->wiring != WIRING_DENSE || splits_by_neuron(program));
    if (sampling->every >= RARE_STEPS || is_uneven || has_repeats(arena, sampling->neurons)) return;
    const uint64_t slots = RING_BYTES / (values * type_bytes(buffer->type));
    if (slots < LEAST_SLOTS) return;
    sampling->capacity = slots < MOST_SLOTS ? (uint32_t)slots : MOST_SLOTS;
    sampling->ring = add_slots(program, arena_format(arena, "%s_samples", buffer->name), (Shape){0},
                               number_from_integer(buffer->type, 0), sampling->capacity * values);
    if (sampling->neurons.count > 0)
        sampling->places =
            add_hidden_buffer(program, arena_format(arena, "%s_places", buffer->name),
                              (Shape){.axes = AXIS_NEURON, .neurons = buffer->shape.neurons},
                              number_from_integer(TYPE_U32, 0));
}

void plan_samples(Program *program) {
    Network *network = &program->network;
    bool needs_pass = false;
    EACH (sampling, network->samplings) {
        add_ring(program, sampling);
        if (sampling->ring) sampling->population = sampling_population(network, sampling->buffer);
        needs_pass |= sampling->ring && !sampling->population;
    }
    if (needs_pass) network_after_step(network);
}

// `steps` is how many will have been taken.
static void take_sample(Lowering *lowering, const Sampling *sampling, Expr *steps) {
    Arena *arena = lowering->arena;
    const Buffer *buffer = sampling->buffer;
    Expr *value = expr_symbol(
        arena, copy_in(lowering, buffer->member->symbol->name, buffer, buffer->shape.axes));
    Expr *every = expr_integer(arena, TYPE_U64, (int64_t)sampling->every);
    Expr *slot = expr_binary(arena, OP_REMAINDER, expr_binary(arena, OP_DIVIDE, steps, every),
                             expr_integer(arena, TYPE_U64, sampling->capacity));
    Expr *batches =
        expr_integer(arena, TYPE_U64, shape_batches(&lowering->program->network, buffer->shape));
    Expr *instance = expr_binary(arena, OP_ADD, expr_binary(arena, OP_MULTIPLY, slot, batches),
                                 instance_number(lowering));
    Expr *place =
        place_after(lowering, place_in(lowering, sampling->ring, buffer->shape.axes),
                    expr_binary(arena, OP_MULTIPLY, instance,
                                expr_integer(arena, TYPE_U64, (int64_t)sample_width(sampling))));

    Block store = {0}, due = {0};
    if (sampling->places) {
        Expr *own =
            expr_symbol(arena, declare_local(lowering, &due, "place",
                                             place_in(lowering, sampling->places, AXIS_NEURON)));
        place->operands[2] = own;
        add_store(arena, &store, place, value);
        block_if(arena, &due,
                 expr_binary(arena, OP_NOT_EQUAL, own, expr_integer(arena, TYPE_U32, UINT32_MAX)),
                 store, (Block){0});
    } else {
        add_store(arena, &due, place, value);
    }
    if (sampling->every == 1)
        block_extend(arena, &lowering->body, due);
    else
        block_if(arena, &lowering->body,
                 expr_unary(arena, OP_NOT, expr_binary(arena, OP_REMAINDER, steps, every)), due,
                 (Block){0});
}

void take_samples(Lowering *lowering, const Group *population) {
    EACH (sampling, lowering->program->network.samplings)
        if (sampling->population == population)
            take_sample(lowering, sampling,
                        expr_binary(lowering->arena, OP_ADD, coordinate(lowering, COORDINATE_STEPS),
                                    expr_integer(lowering->arena, TYPE_U64, 1)));
}

static void take_sample_in_pass(Lowering *lowering, const PassPlan *plan) {
    take_sample(lowering, plan->context, coordinate(lowering, COORDINATE_STEPS));
}

void lower_sampling_passes(Program *program, Passes *passes) {
    EACH (sampling, program->network.samplings)
        if (sampling->ring && !sampling->population)
            lower_pass(program,
                       (PassPlan){"take_samples", sampling->ring->name, sampling->buffer->shape,
                                  .lower = take_sample_in_pass, sampling},
                       passes);
}
